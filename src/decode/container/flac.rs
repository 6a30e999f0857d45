//! Native FLAC. symphonia's reader stops where the format changes, drops the last packet before a
//! trailing tag, and refuses or misplaces what old encoders wrote.

use std::fmt::Write;
use std::io::{Seek, SeekFrom};

use symphonia::core::checksum::Crc16Ansi;
use symphonia::core::io::{MediaSource, Monitor};

use super::{CUT_SHORT, Container, DAMAGED, Link, Next, OpenedContainer, TimedPacket};
use crate::base::{Failure, Outcome};
use crate::decode::ReadOptions;
use crate::decode::codec::FlacShape;
use crate::decode::tags::{self, Extras, Tags, look_at, read_comments, read_picture};
use crate::source::Input;

const HEADER_BYTES: usize = 16;
const STRIDE: usize = 8192;
/// A search among false headers is given up after this many bytes, as each costs a packet's length.
const MAX_SEARCHED_BYTES: usize = 256 << 20;

/// A packet whose checksum holds.
#[derive(Clone, Copy)]
struct CheckedPacket {
    shape: FlacShape,
    number: u64,
    frames: u64,
    bytes: usize,
    /// Whether the header says that `number` counts frames of audio, or the next packet shows it.
    counts_frames: bool,
}

/// A byte of the file, and the frame of audio that starts there.
struct SeekPoint {
    byte: u64,
    frame: u64,
}

struct Flac {
    input: Input,
    shape: FlacShape,
    /// The frames that one step in the packets' numbers stands for.
    step: u64,
    /// The place of the first packet, the stated end, and where the next packet should be.
    origin: u64,
    end: Option<u64>,
    expected: u64,
    /// How much the current search for a packet has looked through.
    searched_bytes: usize,
    /// Whether bytes have been passed over that began like a packet.
    has_lost: bool,
}

/// What the blocks before the audio say.
pub(super) struct FlacHead {
    pub shape: FlacShape,
    /// In frames; 0 if the encoder did not know it.
    pub length: Option<u64>,
    pub tags: Tags,
}

/// Moves on to the audio.
pub(super) fn read_head(input: &mut Input, options: ReadOptions, extras: &mut Extras) -> Outcome<FlacHead> {
    let mut info = Vec::new();
    let mut tags = Tags::default();
    let mut sheet = Vec::new();
    input.skip(4)?;
    while let Some(&[kind @ ..=0xfe, high, middle, low]) = input.peek(4)?.first_chunk() {
        let size = u64::from(u32::from_be_bytes([0, high, middle, low]));
        input.skip(4)?;
        let at = input.position();
        match kind & 0x7f {
            0 if info.is_empty() => info = input.peek(size as usize)?.into(),
            4 => tags = tags.or(look_at(input, at, size, |block| read_comments(block, extras))?),
            5 => sheet = input.peek(size as usize)?.into(),
            6 if input.is_local() => _ = look_at(input, at, size, |block| read_picture(block, extras))?,
            _ => {}
        }
        input.skip(size)?;
        if kind >= 0x80 {
            break;
        }
    }
    let shape = FlacShape::of_stream(&info)?;
    let length = info
        .get(10..)
        .and_then(<[u8]>::first_chunk)
        .map(|&bytes| u64::from_be_bytes(bytes) & ((1 << 36) - 1));
    tags.cue_sheet = tags.cue_sheet.take().or_else(|| sheet_as_text(&sheet, shape.rate));
    if input.is_local() {
        tags = tags::with_trailing(tags, input, options.encoding, extras)?;
    }
    Ok(FlacHead { shape, length, tags })
}

pub(super) fn open(mut input: Input, options: ReadOptions) -> Outcome<OpenedContainer> {
    let FlacHead { shape, length, tags } = read_head(&mut input, options, &mut Extras::default())?;
    let first_byte = input.position();
    let mut flac =
        Flac { input, shape, step: 1, origin: 0, end: None, expected: 0, searched_bytes: 0, has_lost: false };
    let link = match flac.find()? {
        // Packets that are lost at the very start still count.
        Some(first) => flac.link(first, flac.input.position() == first_byte || length == Some(0))?,
        None => Link::new(shape.codec()?, shape.rate),
    };
    let length = length.filter(|&length| length > 0);
    flac.end = length.map(|length| flac.origin + length);
    Ok((Box::new(flac), Link { length, tags, ..link }))
}

/// A CUESHEET block, which has only the places of the tracks.
fn sheet_as_text(block: &[u8], rate: u32) -> Option<String> {
    let mut rest = block.get(396..)?;
    let mut text = String::from("FILE image WAVE\n");
    while let Some((track, after)) = rest.split_first_chunk::<36>() {
        let (indices, after) = after.split_at_checked(12 * usize::from(track[35]))?;
        let is_audio = track[21] < 0x80;
        if is_audio && let Some(index) = indices.as_chunks::<12>().0.iter().find(|index| index[8] == 1) {
            let frame = u64::from_be_bytes(*track.first_chunk()?)
                .checked_add(u64::from_be_bytes(*index.first_chunk()?))?;
            let sector = frame.checked_mul(75)?.checked_div(rate.into())?;
            let minutes = sector / 4500;
            let seconds = sector / 75 % 60;
            writeln!(text, "TRACK {} AUDIO\nINDEX 01 {minutes}:{seconds}:{}", track[8], sector % 75).ok()?;
        }
        rest = after;
    }
    Some(text)
}

fn sync_marks(bytes: &[u8]) -> impl Iterator<Item = usize> {
    bytes.windows(2).enumerate().filter(|(_, pair)| pair[0] == 0xff && pair[1] | 1 == 0xf9).map(|(at, _)| at)
}

impl Flac {
    fn link(&mut self, first: CheckedPacket, starts_here: bool) -> Outcome<Link> {
        self.shape = first.shape;
        self.step = if first.counts_frames { 1 } else { first.frames };
        self.origin = if starts_here { first.number * self.step } else { 0 };
        self.expected = self.origin;
        Ok(Link {
            origin: self.origin as i64,
            gaps_are_damage: true,
            ..Link::new(self.shape.codec()?, self.shape.rate)
        })
    }

    /// The packet that starts where the input stands. It has no stated size: it ends at the header
    /// before which its checksum holds.
    fn packet(&mut self) -> Outcome<Option<CheckedPacket>> {
        let Some((header, shape)) = self.shape.header(self.input.peek(HEADER_BYTES)?) else {
            return Ok(None);
        };
        let number = header.frame_number.0;
        let frames = u64::from(u16::from(header.block_size));
        let found =
            CheckedPacket { shape, number, frames, bytes: 0, counts_frames: header.blocking_strategy };
        // Plain samples take a quarter of this, but not every encoder falls back on them.
        let most = frames as usize * usize::from(shape.channels) * shape.bits as usize / 2 + 1024;
        let mut checksum = Crc16Ansi::new(0);
        let mut summed = 0;
        let mut searched = 1;
        while searched < most {
            let bytes = self.input.peek(searched + STRIDE + HEADER_BYTES)?;
            let stride_end = bytes.len().min(searched + STRIDE + 1);
            for mark in sync_marks(&bytes[searched..stride_end]) {
                let at = searched + mark;
                checksum.process_buf_bytes(&bytes[summed..at]);
                summed = at;
                if checksum.crc() == 0
                    && let Some((next, _)) = shape.header(&bytes[at..])
                {
                    let counts_frames = found.counts_frames || next.frame_number.0 == number + frames;
                    return Ok(Some(CheckedPacket { bytes: at, counts_frames, ..found }));
                }
            }
            searched += STRIDE;
            if bytes.len() <= searched {
                break;
            }
        }
        // It is the last, or it or the next is damaged.
        let bytes = self.input.peek(most)?;
        self.searched_bytes += bytes.len();
        let found = shape.packet_bytes(bytes).map(|bytes| CheckedPacket { bytes, ..found });
        if found.is_none() && shape == self.shape && number * self.step == self.expected {
            self.has_lost = true;
        }
        Ok(found)
    }

    /// Moves on to the next undamaged packet.
    fn find(&mut self) -> Outcome<Option<CheckedPacket>> {
        self.searched_bytes = 0;
        while self.searched_bytes < MAX_SEARCHED_BYTES {
            if let Some(found) = self.packet()? {
                return Ok(Some(found));
            }
            let bytes = self.input.peek(512)?;
            if bytes.len() < 2 {
                return Ok(None);
            }
            let next = sync_marks(&bytes[1..]).next().map_or(bytes.len() - 1, |at| at + 1);
            self.input.skip(next as u64)?;
        }
        Err(Failure::new("it is too damaged to go on"))
    }
}

impl Container for Flac {
    fn next(&mut self) -> Outcome<Next> {
        let Some(found) = self.find()? else {
            return Ok(if std::mem::take(&mut self.has_lost) { Next::Damage(CUT_SHORT) } else { Next::End });
        };
        if std::mem::take(&mut self.has_lost) {
            return Ok(Next::Damage(DAMAGED));
        }
        let at = found.number * self.step;
        // Files that were joined start their numbers again.
        if found.shape != self.shape || at < self.expected {
            self.end = None;
            return Ok(Next::Link(Box::new(self.link(found, true)?)));
        }
        let data = self.input.peek(found.bytes)?.to_vec();
        self.input.skip(found.bytes as u64)?;
        self.expected = at + found.frames;
        Ok(Next::Piece(TimedPacket::new(data, Some(at as i64), Some(found.frames))))
    }

    /// Guesses a byte from the two nearest packets that are known, and so closes in.
    fn jump(&mut self, frame: i64) -> Outcome<bool> {
        let (Some(length), Some(end)) = (self.input.length(), self.end) else { return Ok(false) };
        if !self.input.is_seekable() {
            return Ok(false);
        }
        let frame = (frame.max(0) as u64).min(end - 1);
        let second = u64::from(self.shape.rate);
        let mut low = SeekPoint { byte: self.input.position(), frame: self.expected };
        let mut high = SeekPoint { byte: length, frame: end };
        while frame > low.frame + 2 * second && high.byte > low.byte + STRIDE as u64 {
            let share = (frame - second - low.frame) as f64 / high.frame.saturating_sub(low.frame) as f64;
            let guess = low.byte + ((high.byte - low.byte) as f64 * share.clamp(0.01, 0.99)) as u64;
            self.input.seek(SeekFrom::Start(guess))?;
            let Some(found) = self.find()? else {
                high.byte = guess;
                continue;
            };
            let at = found.number * self.step;
            if found.shape != self.shape || at < low.frame {
                return Err(Failure::new("it is a chain"));
            }
            if at <= frame {
                low = SeekPoint { byte: self.input.position(), frame: at };
            } else {
                high = SeekPoint { byte: guess, frame: at };
            }
        }
        self.input.seek(SeekFrom::Start(low.byte))?;
        self.expected = low.frame;
        self.has_lost = false;
        Ok(true)
    }
}
