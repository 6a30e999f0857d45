//! From frames to the bytes of one file, in any format.

use std::borrow::Cow;
use std::fs::File;
use std::path::Path;

use super::ffmpeg::FfmpegWriter;
use super::flac::FlacWriter;
use super::wav::WavWriter;
use super::{Bitrate, EncoderSettings, FileFormat, Metadata, Purpose, is_stream, tags};
use crate::audio::Frame;
use crate::base::overwrite::BeingWritten;
use crate::base::{Failure, Outcome};
use crate::output::encoders::opus::{OpusOptions, OpusWriter};

enum FileEncoder {
    Wav(WavWriter),
    Flac(Box<FlacWriter>),
    Opus(Box<OpusWriter<File>>),
    Ffmpeg(FfmpegWriter),
}

/// After a failure it is to be dropped. What it wrote until then stays as it is.
pub struct AudioWriter {
    encoder: FileEncoder,
    is_mono: bool,
    _being_written: BeingWritten,
}

impl AudioWriter {
    /// Refuses a file that could not be written at any time.
    pub fn check(name: &Path, encoding: &EncoderSettings) -> Outcome {
        let format = FileFormat::of(name);
        if name != "-" && name.is_dir() {
            return Err(Failure::new("it is a directory"));
        }
        if format != FileFormat::Wav && is_stream(name) {
            return Err(Failure::new("not a regular file"));
        }
        match format {
            FileFormat::Wav | FileFormat::Flac | FileFormat::Opus => Ok(()),
            FileFormat::Vorbis | FileFormat::Mp3 | FileFormat::Mp4 => {
                FfmpegWriter::try_encoder(format, encoding)
            }
        }
    }

    /// `file` is open at `path`, and empty.
    pub(in crate::output) fn new(
        file: File,
        path: &Path,
        format: FileFormat,
        encoding: &EncoderSettings,
        purpose: Purpose,
    ) -> Outcome<Self> {
        let being_written = BeingWritten::new(&file.metadata()?);
        let metadata = match purpose {
            Purpose::Render => Metadata::default(),
            Purpose::Recording => Metadata::default().with_tags(&encoding.tags),
        };
        let encoder = match format {
            FileFormat::Wav => FileEncoder::Wav(WavWriter::new(file, encoding, purpose)?),
            FileFormat::Flac => FileEncoder::Flac(Box::new(FlacWriter::new(file, encoding, &metadata)?)),
            FileFormat::Opus => {
                let options = OpusOptions {
                    rate: encoding.rate,
                    is_mono: encoding.is_mono,
                    bitrate: encoding.bitrate.map(Bitrate::bits),
                    comments: tags::comments(&metadata),
                    is_stream: false,
                };
                FileEncoder::Opus(Box::new(OpusWriter::new(file, options)?))
            }
            FileFormat::Vorbis | FileFormat::Mp3 | FileFormat::Mp4 => {
                FileEncoder::Ffmpeg(FfmpegWriter::encoder(path, format, encoding, &metadata, purpose)?)
            }
        };
        Ok(Self { encoder, is_mono: encoding.is_mono, _being_written: being_written })
    }

    pub fn write(&mut self, frames: &[Frame]) -> Outcome {
        let is_mono = self.is_mono;
        match &mut self.encoder {
            FileEncoder::Wav(wav) => wav.write(&samples(frames, is_mono)),
            FileEncoder::Flac(flac) => flac.write(&samples(frames, is_mono)),
            FileEncoder::Opus(opus) => opus.write(frames),
            FileEncoder::Ffmpeg(ffmpeg) => ffmpeg.write(&samples(frames, is_mono)),
        }
    }

    pub fn finish(self) -> Outcome {
        match self.encoder {
            FileEncoder::Wav(wav) => wav.finish(),
            FileEncoder::Flac(flac) => flac.finish(),
            FileEncoder::Opus(opus) => opus.finish().map(drop),
            FileEncoder::Ffmpeg(mut ffmpeg) => ffmpeg.finish(),
        }
    }
}

fn samples(frames: &[Frame], is_mono: bool) -> Cow<'_, [f32]> {
    if is_mono {
        frames.iter().map(|[left, right]| (left + right) / 2.0).collect()
    } else {
        Cow::Borrowed(frames.as_flattened())
    }
}
