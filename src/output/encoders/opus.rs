//! Opus in Ogg, for files and streams alike.

use std::io::Write;

use opus_pure::{Application, MAX_PACKET_BYTES, OggOpusWriter, OpusEncoder, OpusHead, OpusTags, RateControl};

use crate::audio::{Conversion, Frame, SILENCE};
use crate::base::{Failure, Outcome};

const RATE: u32 = 48_000;
const PACKET_FRAMES: usize = 960;
const USUAL_BITRATE: u32 = 128_000;
/// Pages end by time and not by size, so that a quiet passage is not held back.
const PACKETS_IN_A_STREAMS_PAGE: u64 = 5;
const PACKETS_IN_A_FILES_PAGE: u64 = 50;

pub struct OpusOptions {
    /// That of the frames that it is given.
    pub rate: u32,
    /// One channel, the mean of the two.
    pub is_mono: bool,
    /// In bits a second.
    pub bitrate: Option<u32>,
    /// Each is `NAME=value`.
    pub comments: Vec<String>,
    /// A stream has short pages, a random serial number, and a constant bit rate, as players wait for
    /// a number of bytes. A file is the same each time.
    pub is_stream: bool,
}

/// It writes whole pages, and the headers at once.
pub struct OpusWriter<W: Write> {
    conversion: Conversion,
    /// Frames at 48 kHz that do not fill a packet yet.
    waiting: Vec<Frame>,
    packets: Packets<W>,
}

struct Packets<W: Write> {
    encoder: Box<OpusEncoder>,
    ogg: OggOpusWriter<W>,
    count: u64,
    in_a_page: u64,
}

fn in_words(error: opus_pure::Error) -> Failure {
    match error {
        opus_pure::Error::Io(error) => error.into(),
        other => Failure::new(other),
    }
}

impl<W: Write> OpusWriter<W> {
    pub fn new(sink: W, options: OpusOptions) -> Outcome<Self> {
        let channels = if options.is_mono { 1 } else { 2 };
        let encoder = OpusEncoder::new(RATE as i32, channels, Application::Audio).map_err(in_words)?;
        let mut encoder = Box::new(encoder);
        encoder.bitrate_bps = options.bitrate.unwrap_or(USUAL_BITRATE) as i32;
        let head = OpusHead::for_encoder(&encoder, options.rate);
        let mut tags = OpusTags::new();
        tags.comments = options.comments;
        let (ogg, in_a_page) = if options.is_stream {
            encoder.rate_control = RateControl::Cbr;
            (OggOpusWriter::with_serial(sink, head, tags, fastrand::u32(..)), PACKETS_IN_A_STREAMS_PAGE)
        } else {
            (OggOpusWriter::with_tags(sink, head, tags), PACKETS_IN_A_FILES_PAGE)
        };
        let packets = Packets { encoder, ogg: ogg.map_err(in_words)?, count: 0, in_a_page };
        Ok(Self { conversion: Conversion::new(options.rate, RATE), waiting: Vec::new(), packets })
    }

    pub fn write(&mut self, frames: &[Frame]) -> Outcome {
        self.conversion.push(frames, &mut self.waiting);
        let whole = self.waiting.len() - self.waiting.len() % PACKET_FRAMES;
        let written = self.packets.write(&self.waiting[..whole]);
        self.waiting.drain(..whole);
        written
    }

    pub fn sink(&mut self) -> &mut W {
        self.packets.ogg.get_mut().expect("only `finish` takes the sink")
    }

    /// The last page states where the sound ends, so that it decodes to the length that went in.
    pub fn finish(mut self) -> Outcome<W> {
        self.conversion.finish(&mut self.waiting);
        self.waiting.resize(self.waiting.len() + self.packets.encoder.lookahead(), SILENCE);
        self.packets.write(&self.waiting)?;
        self.packets.ogg.finish().map_err(in_words)
    }
}

impl<W: Write> Packets<W> {
    /// A last packet that is not full is padded, and counts only for its frames.
    fn write(&mut self, frames: &[Frame]) -> Outcome {
        let mut packet = [0; MAX_PACKET_BYTES];
        for block in frames.chunks(PACKET_FRAMES) {
            let mut samples = match self.encoder.channels() {
                1 => Vec::from_iter(block.iter().map(|[left, right]| (left + right) / 2.0)),
                _ => block.as_flattened().to_vec(),
            };
            samples.resize(PACKET_FRAMES * self.encoder.channels(), 0.0);
            let length = self.encoder.encode(&samples, PACKET_FRAMES, &mut packet).map_err(in_words)?;
            let starts_page = self.count.is_multiple_of(self.in_a_page);
            self.ogg.set_page_target(if starts_page { 1 } else { usize::MAX });
            self.ogg.write_packet_with_duration(&packet[..length], block.len() as u32).map_err(in_words)?;
            self.count += 1;
        }
        Ok(())
    }
}
