//! Compressed sound that poses as PCM: a DTS CD, or AC-3 and its kin in S/PDIF frames (IEC 61937).
//!
//! No header tells of it, and as PCM it is loud noise. Any lossless format can be its carrier, so it
//! is looked for in the first decoded samples. Those then go to ffmpeg, as 16-bit words.

use std::io::{self, Read};
use std::sync::{Arc, Mutex};

use super::lookahead::Lookahead;
use super::{Container, Link, Next, OpenedContainer, TimedPacket, ffmpeg, open_as_labelled};
use crate::audio::{Frame, SILENCE, rescale};
use crate::base::{Outcome, lock};
use crate::decode::ReadOptions;
use crate::decode::codec::Codec;
use crate::source::{Input, ReadContext};

/// So many frames hold the starts of two packets of any of these formats.
const SAMPLE_FRAMES: usize = 4096;
/// How much digital silence a track may have before its first packet.
const MAX_SILENT_FRAMES: usize = 1 << 18;
/// A nearer place is reached by decoding up to it.
const LEAST_JUMP_SECONDS: i64 = 20;

#[derive(Clone, Copy, PartialEq)]
struct BitstreamFormat {
    name: &'static str,
    /// ffmpeg's name for its reader.
    reader: &'static str,
}

impl BitstreamFormat {
    /// Of the packet that starts with these words, if one does.
    fn of(words: [u16; 3]) -> Option<Self> {
        let is_dts = |words: [u16; 3]| {
            matches!(words, [0x1fff, 0xe800, 0x07f0..=0x07ff] | [0x7ffe, 0x8001, 0xfc00..=0xffff])
        };
        if is_dts(words) || is_dts(words.map(u16::swap_bytes)) {
            return Some(Self { name: "DTS", reader: "dts" });
        }
        let [0xf872, 0x4e1f, burst_info] = words else { return None };
        let name = match burst_info & 0x1f {
            1 => "AC-3 in S/PDIF frames",
            4..=9 => "MPEG audio in S/PDIF frames",
            11..=13 => "DTS in S/PDIF frames",
            _ => return None,
        };
        Some(Self { name, reader: "spdif" })
    }
}

/// The first packet in a carrier.
struct FirstPacket {
    format: BitstreamFormat,
    /// The carrier's words before it.
    words_before: usize,
}

fn words(frames: &[Frame]) -> impl Iterator<Item = u16> {
    frames.as_flattened().iter().map(|sample| (sample * 32_768.0) as i16 as u16)
}

/// The samples that may hide a bitstream.
struct Carrier {
    pieces: Lookahead,
    codec: Box<dyn Codec>,
}

impl Carrier {
    /// It only looks ahead. Without `may_wait` it goes no further than the first piece.
    fn find_start(&mut self, may_wait: bool) -> Option<FirstPacket> {
        let mut sample = Vec::new();
        let mut silent_frames = 0;
        let max_pieces = if may_wait { SAMPLE_FRAMES } else { 1 };
        for count in 0..max_pieces {
            let Some(piece) = self.pieces.piece(count) else { break };
            if self.codec.decode(&piece.packet, &mut sample).is_err() {
                break;
            }
            let silence = sample.iter().take_while(|&&frame| frame == SILENCE).count();
            sample.drain(..silence);
            silent_frames += silence;
            if sample.len() >= SAMPLE_FRAMES || silent_frames >= MAX_SILENT_FRAMES {
                break;
            }
        }
        self.codec.reset();

        let words: Vec<u16> = words(&sample).collect();
        let mut starts = words.windows(3).enumerate().filter_map(|(index, window)| {
            let format = BitstreamFormat::of(*window.first_chunk()?)?;
            Some(FirstPacket { format, words_before: 2 * silent_frames + index })
        });
        // Loud music could spell one mark by chance.
        let first = starts.next()?;
        if starts.any(|start| start.format == first.format) { Some(first) } else { None }
    }

    /// The next words as little-endian bytes, or none at the end. ffmpeg reports any damage.
    fn next_bytes(&mut self) -> Outcome<Vec<u8>> {
        let mut frames = Vec::new();
        while frames.is_empty() {
            match self.pieces.next()? {
                Next::Piece(piece) => _ = self.codec.decode(&piece.packet, &mut frames),
                Next::Link(link) => self.codec = link.codec,
                Next::Damage(_) | Next::Lost(_) | Next::Song(_) => {}
                Next::End => break,
            }
        }
        Ok(words(&frames).flat_map(u16::to_le_bytes).collect())
    }

    fn decode_from(self, start: &FirstPacket, context: &Arc<ReadContext>) -> Outcome<OpenedContainer> {
        let mut input =
            Input::from_reader(Bytes { carrier: Mutex::new(self), unread: io::Cursor::default() });
        input.skip(2 * start.words_before as u64)?;
        ffmpeg::open_bare(input, start.format.name, start.format.reader, context)
    }
}

/// A carrier as a stream of bytes.
struct Bytes {
    /// An `Input` must be `Sync`, and a container is not.
    carrier: Mutex<Carrier>,
    unread: io::Cursor<Vec<u8>>,
}

impl Read for Bytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.position() == self.unread.get_ref().len() as u64 {
            let bytes =
                lock(&self.carrier).next_bytes().map_err(|failure| io::Error::other(failure.message))?;
            self.unread = io::Cursor::new(bytes);
        }
        self.unread.read(buffer)
    }
}

/// A packet decodes to as many frames as it takes up in the carrier, so the two keep one time, and a
/// CUE sheet of the disc holds for both.
struct Bitstream {
    decoded: Box<dyn Container>,
    /// The frame at which `decoded` starts. What comes before the first packet is silence.
    offset: i64,
    cursor: i64,
    /// ffmpeg gives a float for each channel.
    frame_bytes: usize,
    rate: u32,
    /// For a jump.
    source: Option<Input>,
    options: ReadOptions,
}

/// Opens a source as its header says, unless its samples turn out to be a bitstream.
pub(super) fn open(input: Input, options: ReadOptions) -> Outcome<OpenedContainer> {
    let source = input.second_reader();
    let context = input.context().clone();
    // A pipe is played as it comes, so it is not held up for a longer look.
    let may_wait = input.length().is_some();
    let (container, link) = open_as_labelled(input, options)?;
    let is_lossless = ["pcm", "flac", "alac"].contains(&link.codec.name());
    if !is_lossless || link.codec.channels() != 2 || ![32_000, 44_100, 48_000].contains(&link.rate) {
        return Ok((container, link));
    }
    let mut carrier = Carrier { pieces: Lookahead::new(container), codec: link.codec };
    let Some(start) = carrier.find_start(may_wait) else {
        return Ok((Box::new(carrier.pieces), Link { codec: carrier.codec, ..link }));
    };

    let (decoded, inner) = carrier.decode_from(&start, &context)?;
    let bitstream = Bitstream {
        decoded,
        offset: rescale(start.words_before as u64 / 2, link.rate, inner.rate) as i64,
        cursor: 0,
        frame_bytes: size_of::<f32>() * inner.codec.channels(),
        rate: inner.rate,
        source: if inner.rate == link.rate { source } else { None },
        options,
    };
    let length = link.length.map(|length| rescale(length, link.rate, inner.rate));
    Ok((Box::new(bitstream), Link { length, estimated: true, tags: link.tags, ..inner }))
}

impl Container for Bitstream {
    fn next(&mut self) -> Outcome<Next> {
        let mut next = if self.cursor < self.offset {
            let frames = ((self.offset - self.cursor) as usize).min(SAMPLE_FRAMES);
            Next::Piece(TimedPacket::new(vec![0; frames * self.frame_bytes], None, Some(frames as u64)))
        } else {
            self.decoded.next()?
        };
        if let Next::Piece(piece) = &mut next {
            piece.at = Some(self.cursor);
            self.cursor += piece.frames.unwrap_or(0) as i64;
        }
        Ok(next)
    }

    /// It lands a second early, for the codec to settle.
    fn jump(&mut self, frame: i64) -> Outcome<bool> {
        let second = i64::from(self.rate);
        if frame < self.cursor + LEAST_JUMP_SECONDS * second {
            return Ok(false);
        }
        let Some(input) = self.source.as_ref().and_then(Input::second_reader) else { return Ok(false) };
        let context = input.context().clone();
        let (mut container, link) = open_as_labelled(input, self.options)?;
        if !container.jump(link.origin + frame - second)? {
            return Ok(false);
        }
        let mut carrier = Carrier { pieces: Lookahead::new(container), codec: link.codec };
        let Some(landed) = carrier.pieces.piece(0).and_then(|piece| piece.at) else { return Ok(false) };
        let Some(start) = carrier.find_start(true) else { return Ok(false) };
        self.cursor = landed - link.origin;
        self.offset = self.cursor + start.words_before as i64 / 2;
        (self.decoded, _) = carrier.decode_from(&start, &context)?;
        Ok(true)
    }
}
