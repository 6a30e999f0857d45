//! MP3 and MP2 frames. symphonia finds the first; its reader would take the tags between joined
//! files for audio, and pass over damage without a word.

use std::collections::VecDeque;

use symphonia::core::audio::{Channels, Position};
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_MP2, CODEC_ID_MP3};
use symphonia::core::formats::FormatReader;
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};

use super::{CUT_SHORT, Container, DAMAGED, Link, Next, Opened, Piece};
use crate::base::{Failure, Outcome};
use crate::decode::{Tags, codec};
use crate::source::Input;

/// The frames by which every MP3 decoder lags.
const DECODER_DELAY: u64 = 529;
/// Padding is under 4096 frames, so it starts within this many packets of the end.
const PADDED_PACKETS: usize = 8;

/// What must stay the same for one decoder to go on.
#[derive(Clone, Copy, PartialEq)]
struct Shape {
    layer_3: bool,
    rate: u32,
    mono: bool,
}

impl Shape {
    /// The shape and the size in bytes of the packet that starts with these bytes.
    fn parse(bytes: &[u8]) -> Option<(Self, usize)> {
        const MPEG_1_LAYER_2: [u32; 14] = [32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384];
        const MPEG_1_LAYER_3: [u32; 14] = [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320];
        const MPEG_2: [u32; 14] = [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160];
        let &[0xff, kind @ 0xe0..=0xff, speeds, mode] = bytes.first_chunk()? else { return None };
        let divisor = [Some(4), None, Some(2), Some(1)][usize::from(kind >> 3 & 3)]?;
        let layer_3 = [None, Some(true), Some(false), None][usize::from(kind >> 1 & 3)]?;
        let rate = [44_100, 48_000, 32_000].get(usize::from(speeds >> 2 & 3))? / divisor;
        let table = if divisor > 1 {
            MPEG_2
        } else if layer_3 {
            MPEG_1_LAYER_3
        } else {
            MPEG_1_LAYER_2
        };
        let kilobits = table.get(usize::from(speeds >> 4).checked_sub(1)?)?;
        let shape = Self { layer_3, rate, mono: mode >> 6 == 3 };
        Some((shape, (shape.frames() as u32 * 125 * kilobits / rate + u32::from(speeds >> 1 & 1)) as usize))
    }

    fn frames(self) -> u64 {
        if self.layer_3 && self.rate < 32_000 { 576 } else { 1152 }
    }

    fn link(self, part: Part) -> Outcome<Link> {
        let speakers =
            if self.mono { Position::FRONT_LEFT } else { Position::FRONT_LEFT | Position::FRONT_RIGHT };
        let mut parameters = AudioCodecParameters::new();
        parameters
            .for_codec(if self.layer_3 { CODEC_ID_MP3 } else { CODEC_ID_MP2 })
            .with_sample_rate(self.rate)
            .with_channels(Channels::Positioned(speakers));
        // More files may be joined on, so a stated length is never the last word.
        Ok(Link {
            origin: part.delay as i64,
            estimated: true,
            ..Link::new(codec::for_parameters(&parameters, false)?, self.rate)
        })
    }
}

/// What the Xing packet at the start of a file says about it.
#[derive(Clone, Copy, Default)]
struct Part {
    packets: Option<u64>,
    delay: u64,
    padding: u64,
}

impl Part {
    fn parse(shape: Shape, packet: &[u8]) -> Option<Self> {
        let side_info = match (shape.rate >= 32_000, shape.mono) {
            (true, false) => 32,
            (false, true) => 9,
            _ => 17,
        };
        let (&[a, b, c, d, _, _, _, flags], fields) = packet.get(4 + side_info..)?.split_first_chunk()?;
        if !matches!(&[a, b, c, d], b"Xing" | b"Info") {
            return (packet.get(36..40) == Some(b"VBRI")).then(Self::default);
        }
        let packets =
            fields.first_chunk().filter(|_| flags & 1 == 1).map(|&count| u32::from_be_bytes(count).into());
        let field_bytes =
            [4, 4, 100, 4].iter().enumerate().map(|(bit, bytes)| usize::from(flags >> bit & 1) * bytes);
        let encoder = fields
            .get(field_bytes.sum::<usize>()..)
            .filter(|tag| tag.starts_with(b"LAME") || tag.starts_with(b"Lav"));
        let Some(&[high, middle, low]) = encoder.and_then(|tag| tag.get(21..24)) else {
            return Some(Self { packets, ..Self::default() });
        };
        let trims = u64::from(u32::from_be_bytes([0, high, middle, low]));
        Some(Self {
            packets,
            delay: (trims >> 12) + DECODER_DELAY,
            padding: (trims & 0xfff).saturating_sub(DECODER_DELAY),
        })
    }
}

enum Item {
    Audio(Vec<u8>),
    Part(Shape, Part),
    Damage,
    End,
}

struct Mpeg {
    input: Input,
    /// Of the packet that was last read, and of the one that was last given out.
    shape_read: Shape,
    shape: Shape,
    part: Part,
    packets_given: u64,
    ahead: VecDeque<Item>,
}

pub(super) fn open(tags: Tags, reader: Box<dyn FormatReader>) -> Outcome<Opened> {
    let not_audio = || Failure::new("not a known audio format");
    let track = reader.tracks().first().ok_or_else(not_audio)?.clone();
    let mut input = Input::from_reader(reader.into_inner());
    let (shape, _) = Shape::parse(input.peek(4)?).ok_or_else(not_audio)?;
    let mut part = Part {
        packets: None,
        delay: track.delay.unwrap_or(0).into(),
        padding: track.padding.unwrap_or(0).into(),
    };
    // Without a Xing packet there is no delay, and the length is a guess from the bit rate.
    part.packets = track
        .num_frames
        .filter(|_| part.delay > 0)
        .map(|frames| (frames + part.delay + part.padding) / shape.frames());
    if let Some((delay, frames)) = tags.itunes_trim.filter(|_| part.delay == 0) {
        let (delay, packets) =
            (delay + DECODER_DELAY, (delay + DECODER_DELAY + frames).div_ceil(shape.frames()));
        part = Part { packets: Some(packets), delay, padding: packets * shape.frames() - delay - frames };
    }
    let link = Link { length: track.num_frames, tags, ..shape.link(part)? };
    Ok((
        Box::new(Mpeg { input, shape_read: shape, shape, part, packets_given: 0, ahead: VecDeque::new() }),
        link,
    ))
}

impl Mpeg {
    /// Adds at least one item to `ahead`.
    fn read(&mut self) -> Outcome {
        let (mut lost, mut junk) = (false, false);
        loop {
            let head = self.input.peek(32)?;
            let (first, tag) = (head.first().copied(), tag_bytes(head));
            if let Some((shape, size)) = Shape::parse(head) {
                // Any bytes can look like a header, so after a surprise the next one must agree.
                let trusted = !lost && shape == self.shape_read;
                let bytes = self.input.peek(if trusted { size } else { size + 4 })?;
                let confirmed = || {
                    bytes.len() == size || Shape::parse(&bytes[size..]).is_some_and(|(next, _)| next == shape)
                };
                if bytes.len() >= size && (trusted || confirmed()) {
                    let packet = bytes[..size].to_vec();
                    self.input.skip(size as u64)?;
                    self.accept(shape, packet, junk);
                    return Ok(());
                }
            }
            let Some(first) = first else {
                self.ahead.push_back(Item::End);
                return Ok(());
            };
            (lost, junk) = (true, junk || tag.is_none() && first != 0);
            self.input.skip(tag.unwrap_or(1))?;
        }
    }

    fn accept(&mut self, shape: Shape, packet: Vec<u8>, after_junk: bool) {
        let changed = std::mem::replace(&mut self.shape_read, shape) != shape;
        if let Some(part) = Part::parse(shape, &packet) {
            return self.ahead.push_back(Item::Part(shape, part));
        }
        self.ahead.extend(after_junk.then_some(Item::Damage));
        self.ahead.extend(changed.then_some(Item::Part(shape, Part::default())));
        self.ahead.push_back(Item::Audio(packet));
    }

    /// How much of the packet just given is padding. The stated count is believed only if the part
    /// really ends there.
    fn padding(&mut self) -> Outcome<u64> {
        let left = self.part.packets.and_then(|packets| packets.checked_sub(self.packets_given));
        let Some(left) = left.filter(|&left| left < PADDED_PACKETS as u64 && self.part.padding > 0) else {
            return Ok(0);
        };
        while self.ahead.len() <= left as usize {
            self.read()?;
        }
        let ends_there = matches!(self.ahead[left as usize], Item::Part(..) | Item::End);
        Ok(if ends_there { self.part.padding.saturating_sub(left * self.shape.frames()) } else { 0 })
    }
}

/// The size of the ID3 or APE tag that starts here.
fn tag_bytes(head: &[u8]) -> Option<u64> {
    match head {
        [b'I', b'D', b'3', 2..=4, 0, _, size @ ..] if size.len() >= 4 => {
            Some(10 + size[..4].iter().fold(0, |size, &byte| size << 7 | u64::from(byte & 0x7f)))
        }
        [b'T', b'A', b'G', ..] => Some(128),
        _ if head.len() == 32 && head.starts_with(b"APETAGEX") => {
            let is_header = head[23] & 0x20 != 0;
            Some(32 + if is_header { u32::from_le_bytes(*head[12..].first_chunk()?).into() } else { 0 })
        }
        _ => None,
    }
}

impl Container for Mpeg {
    fn next(&mut self) -> Outcome<Next> {
        if self.ahead.is_empty() {
            self.read()?;
        }
        Ok(match self.ahead.pop_front().unwrap_or(Item::End) {
            Item::Audio(data) => {
                self.packets_given += 1;
                let mut packet = Packet::new(0, Timestamp::ZERO, Duration::ZERO, data);
                packet.trim_end = Duration::new(self.padding()?);
                Next::Piece(Piece { packet, at: None, frames: Some(self.shape.frames()) })
            }
            Item::Part(shape, part) => {
                (self.shape, self.part, self.packets_given) = (shape, part, 0);
                Next::Link(Box::new(shape.link(part)?))
            }
            Item::Damage => Next::Damage(DAMAGED),
            // Some encoders count the Xing packet itself.
            Item::End if self.part.packets.take().is_some_and(|packets| self.packets_given + 1 < packets) => {
                Next::Damage(CUT_SHORT)
            }
            Item::End => Next::End,
        })
    }
}
