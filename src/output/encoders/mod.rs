//! Encoders that give their bytes as the sound goes on.

mod ffmpeg;
mod flac;
pub(super) mod ogg;
pub(super) mod opus;
pub(super) mod process;

use std::path::Path;
use std::time::Instant;

use super::{Bitrate, EncoderSettings, SampleFormat};
use crate::audio::{Frame, SILENCE};
use crate::base::{Failure, Outcome};
use crate::source::{Backoff, lowercase_extension};
use ffmpeg::FfmpegEncoder;
use flac::OggFlac;
use opus::{OpusOptions, OpusWriter};

const USUAL_MP3_BITRATE: u32 = 192_000;

/// Makes one stream of MP3, or one link of an Ogg chain. Ogg comes in whole pages.
trait Encoder: Send {
    /// Returns the bytes that are ready, which may be none.
    fn encode(&mut self, frames: &[Frame]) -> Outcome<Vec<u8>>;

    fn finish(self: Box<Self>) -> Outcome<Vec<u8>>;
}

impl Encoder for OpusWriter<Vec<u8>> {
    fn encode(&mut self, frames: &[Frame]) -> Outcome<Vec<u8>> {
        self.write(frames)?;
        Ok(std::mem::take(self.sink()))
    }

    fn finish(self: Box<Self>) -> Outcome<Vec<u8>> {
        OpusWriter::finish(*self)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum StreamCodec {
    Mp3,
    Opus,
    Vorbis,
    Flac,
}

#[derive(Clone)]
pub(super) struct StreamFormat {
    codec: StreamCodec,
    encoding: EncoderSettings,
}

impl StreamFormat {
    /// The format that a stream's name chooses, if it can be encoded.
    pub fn of(name: &str, encoding: &EncoderSettings) -> Outcome<Self> {
        let codec = match lowercase_extension(Path::new(name)).as_str() {
            "mp3" => StreamCodec::Mp3,
            "opus" => StreamCodec::Opus,
            "ogg" => StreamCodec::Vorbis,
            "flac" => StreamCodec::Flac,
            _ => return Err(Failure::usage("a stream's name must end in .mp3, .opus, .ogg or .flac")),
        };
        let format = Self { codec, encoding: encoding.clone() };
        // A trial finds a missing encoder, or a rate that it refuses, before the player starts.
        let mut trial = format.start(&[])?;
        trial.encode(&[SILENCE; 2048]).and_then(|_| trial.finish()).map_err(|failure| {
            let bitrate = format.bitrate().map(|bits| format!(" with --bitrate {}k", bits / 1000));
            failure.about(format!("cannot encode {} Hz{}", encoding.rate, bitrate.unwrap_or_default()))
        })?;
        Ok(format)
    }

    pub fn is_ogg(&self) -> bool {
        self.codec != StreamCodec::Mp3
    }

    pub fn media_type(&self) -> &'static str {
        if self.is_ogg() { "audio/ogg" } else { "audio/mpeg" }
    }

    pub fn rate(&self) -> u32 {
        self.encoding.rate
    }

    fn bitrate(&self) -> Option<u32> {
        self.encoding.bitrate.map(Bitrate::bits)
    }

    fn start(&self, comments: &[String]) -> Outcome<Box<dyn Encoder>> {
        let rate = self.rate();
        let bitrate = self.bitrate();
        Ok(match self.codec {
            StreamCodec::Mp3 => {
                process::check_mp3_bitrate(bitrate)?;
                Box::new(FfmpegEncoder::mp3(rate, bitrate.unwrap_or(USUAL_MP3_BITRATE))?)
            }
            StreamCodec::Vorbis => Box::new(FfmpegEncoder::vorbis(rate, bitrate, comments)?),
            StreamCodec::Opus => {
                let comments = comments.to_vec();
                let options = OpusOptions { rate, is_mono: false, bitrate, comments, is_stream: true };
                Box::new(OpusWriter::new(Vec::new(), options)?)
            }
            StreamCodec::Flac => {
                let bits = if self.encoding.sample_format == Some(SampleFormat::S16) { 16 } else { 24 };
                Box::new(OggFlac::new(rate, bits, comments))
            }
        })
    }
}

/// A stream's encoder. One that dies is replaced, so that the listeners stay.
pub(super) struct StreamEncoder {
    format: StreamFormat,
    comments: Vec<String>,
    encoder: Box<dyn Encoder>,
    started: Instant,
}

impl StreamEncoder {
    /// Each comment is `NAME=value`. MP3 has no place for them.
    pub fn start(format: &StreamFormat, comments: Vec<String>) -> Outcome<Self> {
        let encoder = format.start(&comments)?;
        Ok(Self { format: format.clone(), comments, encoder, started: Instant::now() })
    }

    /// The headers of a link of Ogg are always at the start of what it returns.
    pub fn encode(&mut self, frames: &[Frame]) -> Outcome<Vec<u8>> {
        let has_worked = self.started.elapsed() > Backoff::STEADY;
        match self.encoder.encode(frames) {
            Err(_) if has_worked => {
                *self = Self::start(&self.format, self.comments.clone())?;
                self.encoder.encode(frames)
            }
            outcome => outcome,
        }
    }

    pub fn finish(self) -> Outcome<Vec<u8>> {
        self.encoder.finish()
    }
}
