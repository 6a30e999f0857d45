//! Bare frames of MP3, MP2 and AAC (ADTS). symphonia's reader would take the tags between joined
//! files for audio, pass over damage without a word, and distrust the header that ffmpeg gives mono.

mod header;

pub(super) use header::parameters_of;

use std::collections::VecDeque;
use std::io::{Seek, SeekFrom};
use std::sync::Arc;

use symphonia::core::codecs::audio::well_known::{CODEC_ID_AAC, CODEC_ID_MP3};
use symphonia::core::io::MediaSource;
use symphonia::core::units::Duration;

use super::{CUT_SHORT, Container, DAMAGED, Link, Next, OpenedContainer, TimedPacket, UNKNOWN};
use crate::base::{Failure, Outcome};
use crate::decode::codec;
use crate::decode::tags::{Tags, id3v2_size};
use crate::source::Input;
use header::{DECODER_DELAY, MpegShape, XingInfo};

/// How far into a source its first packet is looked for.
const MAX_JUNK_BYTES: usize = 1 << 20;
/// Any bytes can look like a header, so this many must follow each other.
const CONVINCING_PACKETS: usize = 4;
/// A nearer place on the network is reached by reading up to it, which is exact at any bit rate.
const LEAST_JUMP_BYTES: f64 = 1e6;
/// Up to here a file is so quickly read again that a checkpoint is not worth keeping.
const LEAST_CHECKPOINT_BYTES: u64 = 4 << 20;
/// Padding is under 4096 frames, so it starts within this many packets of the end.
const PADDED_PACKETS: usize = 8;

enum MpegUnit {
    Audio(Vec<u8>),
    Part(MpegShape, XingInfo),
    Damage(&'static str),
    End,
}

/// All that a reader has learnt by reading up to one packet.
#[derive(Clone)]
pub(in crate::decode) struct MpegCheckpoint {
    position: u64,
    shape: MpegShape,
    part: XingInfo,
    first_packet: Arc<[u8]>,
    packets_given: u64,
}

struct Mpeg {
    input: Input,
    /// Of the packet that was last read, and of the one that was last given out.
    shape_read: MpegShape,
    shape: MpegShape,
    part: XingInfo,
    /// The codec is set up by the first packet of the part, as only that shows what kind of AAC it is.
    first_packet: Arc<[u8]>,
    packets_given: u64,
    ahead: VecDeque<MpegUnit>,
    /// What a packet decodes to, which for HE-AAC is twice what its header says.
    packet_frames: u64,
    /// Where the first part's audio starts, and the size of a packet in it on average.
    layout: Option<(u64, f64)>,
    has_jumped: bool,
}

/// The size of the packets from `at` on, with their count, as far as they agree and up to `most`.
fn run(input: &mut Input, at: usize, most: usize) -> Outcome<(usize, usize)> {
    let mut end = at;
    let mut first = None;
    for count in 0..most {
        match MpegShape::parse(input.peek(end + 8)?.get(end..).unwrap_or_default()) {
            Some((shape, size)) if *first.get_or_insert(shape) == shape => end += size,
            _ => return Ok((end - at, count)),
        }
    }
    Ok((end - at, most))
}

/// Whether the source holds only its first `count` packets, which fill `bytes`, and perhaps a tag.
fn is_whole_source(input: &mut Input, bytes: usize, count: usize) -> Outcome<bool> {
    if count == 0 {
        return Ok(false);
    }
    Ok(match input.peek(bytes + 32)?.get(bytes..) {
        Some(rest) => rest.is_empty() || tag_bytes(rest).is_some(),
        // The last packet is cut short.
        None => count > 1,
    })
}

/// Moves to the first packet, if there is one.
pub(super) fn find_start(input: &mut Input) -> Outcome<bool> {
    for at in 0..MAX_JUNK_BYTES {
        match input.peek(at + 1)?.get(at) {
            None => break,
            Some(0xff) => {}
            Some(_) => continue,
        }
        let (bytes, count) = run(input, at, CONVINCING_PACKETS)?;
        if count == CONVINCING_PACKETS || (at == 0 && is_whole_source(input, bytes, count)?) {
            input.skip(at as u64)?;
            return Ok(true);
        }
    }
    Ok(false)
}

/// `input` stands at the first packet.
pub(super) fn open(tags: Tags, mut input: Input) -> Outcome<OpenedContainer> {
    let (shape, size) = MpegShape::parse(input.peek(8)?).ok_or(Failure::unsupported(UNKNOWN))?;
    let stated = XingInfo::parse(shape, input.peek(size)?);
    if stated.is_some() {
        input.skip(size as u64)?;
    }
    let mut part = stated.unwrap_or_default();
    if let Some((encoder_delay, frames)) = tags.itunes_trim
        && part.delay == 0
        && shape.codec == CODEC_ID_MP3
    {
        let delay = encoder_delay + DECODER_DELAY;
        let packets = (delay + frames).div_ceil(shape.frames());
        part = XingInfo {
            packets: Some(packets),
            delay,
            padding: packets * shape.frames() - delay - frames,
            ..part
        };
    }
    let bytes = input.length().map(|length| length.saturating_sub(input.position()) as f64);
    let (sample, count) = run(&mut input, 0, if bytes.is_some() { 49 } else { 0 })?;
    let sampled = if count > 0 { Some(sample as f64 / count as f64) } else { None };
    let is_constant = part.contents.is_none() && sampled.is_some_and(|mean| (mean - size as f64).abs() < 1.0);
    let counted = match (bytes, part.packets) {
        (Some(bytes), Some(packets)) if packets > 0 => Some(bytes / packets as f64),
        _ => None,
    };
    let mean = if is_constant { sampled } else { counted.or(sampled) };
    let packets = part.packets.or(bytes.zip(mean).map(|(bytes, mean)| (bytes / mean) as u64));
    let layout = mean.map(|mean| (input.position(), mean));
    let mut mpeg = Mpeg {
        input,
        shape_read: shape,
        shape,
        part,
        first_packet: Arc::default(),
        packets_given: 0,
        ahead: VecDeque::new(),
        packet_frames: 0,
        layout,
        has_jumped: false,
    };
    let link = mpeg.begin_part()?;
    let length =
        packets.map(|packets| (packets * mpeg.packet_frames).saturating_sub(part.delay + part.padding));
    Ok((Box::new(mpeg), Link { length, tags, ..link }))
}

impl Mpeg {
    fn begin_part(&mut self) -> Outcome<Link> {
        if self.ahead.is_empty() {
            self.read()?;
        }
        self.first_packet = match self.ahead.front() {
            Some(MpegUnit::Audio(packet)) => packet[..].into(),
            _ => Arc::default(),
        };
        self.link()
    }

    fn link(&mut self) -> Outcome<Link> {
        let codec = codec::for_parameters(&self.shape.parameters(), &self.first_packet, false)?;
        let link = Link::new(codec, self.shape.rate);
        self.packet_frames = self.shape.frames() * u64::from(link.rate / self.shape.rate);
        // More files may be joined on, so a stated length is never the last word.
        Ok(Link { origin: self.part.delay as i64, estimated: true, ..link })
    }

    /// Adds at least one item to `ahead`.
    fn read(&mut self) -> Outcome {
        let mut lost = self.has_jumped;
        let mut junk = false;
        loop {
            let head = self.input.peek(32)?;
            let first = head.first().copied();
            let tag = tag_bytes(head);
            if let Some((shape, size)) = MpegShape::parse(head) {
                // Any bytes can look like a header, so after a surprise the next one must agree.
                let trusted = !lost && shape == self.shape_read;
                let bytes = self.input.peek(if trusted { size } else { size + 8 })?;
                let confirmed = || {
                    bytes.len() == size
                        || MpegShape::parse(&bytes[size..]).is_some_and(|(next, _)| next == shape)
                };
                if bytes.len() < size && trusted {
                    self.ahead.push_back(MpegUnit::Damage(CUT_SHORT));
                } else if bytes.len() >= size && (trusted || confirmed()) {
                    let packet = bytes[..size].to_vec();
                    self.input.skip(size as u64)?;
                    self.accept(shape, packet, junk && !self.has_jumped);
                    return Ok(());
                }
            }
            let Some(first) = first else {
                self.ahead.push_back(MpegUnit::End);
                return Ok(());
            };
            lost = true;
            // Tags and zeros between packets are not damage.
            if tag.is_none() && first != 0 {
                junk = true;
            }
            self.input.skip(tag.unwrap_or(1))?;
        }
    }

    fn accept(&mut self, shape: MpegShape, packet: Vec<u8>, after_junk: bool) {
        let changed = shape != self.shape_read;
        self.shape_read = shape;
        if shape.codec != CODEC_ID_AAC
            && let Some(part) = XingInfo::parse(shape, &packet)
        {
            self.ahead.push_back(MpegUnit::Part(shape, part));
            return;
        }
        if after_junk {
            self.ahead.push_back(MpegUnit::Damage(DAMAGED));
        }
        if changed {
            self.ahead.push_back(MpegUnit::Part(shape, XingInfo::default()));
        }
        self.ahead.push_back(MpegUnit::Audio(packet));
    }

    /// How much of the packet just given is padding. The stated count is believed only if the part
    /// really ends there.
    fn padding(&mut self) -> Outcome<u64> {
        let left = self.part.packets.and_then(|packets| packets.checked_sub(self.packets_given));
        let Some(left) = left else { return Ok(0) };
        if left >= PADDED_PACKETS as u64 || self.part.padding == 0 {
            return Ok(0);
        }
        while self.ahead.len() <= left as usize {
            self.read()?;
        }
        let ends_there = matches!(self.ahead[left as usize], MpegUnit::Part(..) | MpegUnit::End);
        Ok(if ends_there { self.part.padding.saturating_sub(left * self.shape.frames()) } else { 0 })
    }
}

/// The size of the ID3 or APE tag that starts here.
fn tag_bytes(head: &[u8]) -> Option<u64> {
    match head {
        [b'I', b'D', b'3', ..] => id3v2_size(head),
        [b'T', b'A', b'G', ..] => Some(128),
        _ if head.len() == 32 && head.starts_with(b"APETAGEX") => {
            let is_header = head[23] & 0x20 != 0;
            let body = if is_header { u32::from_le_bytes(*head[12..].first_chunk()?) } else { 0 };
            Some(32 + u64::from(body))
        }
        _ => None,
    }
}

impl Container for Mpeg {
    fn next(&mut self) -> Outcome<Next> {
        if self.ahead.is_empty() {
            self.read()?;
        }
        Ok(match self.ahead.pop_front().unwrap_or(MpegUnit::End) {
            MpegUnit::Audio(data) => {
                self.packets_given += 1;
                let blocks =
                    if self.shape.codec == CODEC_ID_AAC { rusty_aac::adts_raw_blocks(&data) + 1 } else { 1 };
                let at = if self.has_jumped {
                    Some(((self.packets_given - 1) * self.packet_frames) as i64)
                } else {
                    None
                };
                self.has_jumped = false;
                let mut piece = TimedPacket::new(data, at, Some(self.packet_frames * u64::from(blocks)));
                piece.packet.trim_end = Duration::new(self.padding()?);
                Next::Piece(piece)
            }
            MpegUnit::Part(shape, part) => {
                self.shape = shape;
                self.part = part;
                self.packets_given = 0;
                self.layout = None;
                Next::Link(Box::new(self.begin_part()?))
            }
            MpegUnit::Damage(what) => Next::Damage(what),
            // Some encoders count the Xing packet itself.
            MpegUnit::End
                if self.part.packets.take().is_some_and(|packets| self.packets_given + 1 < packets) =>
            {
                Next::Damage(CUT_SHORT)
            }
            MpegUnit::End => Next::End,
        })
    }

    fn checkpoint(&self) -> Option<MpegCheckpoint> {
        let position = self.input.position();
        if !self.input.is_local() || position < LEAST_CHECKPOINT_BYTES || !self.ahead.is_empty() {
            return None;
        }
        Some(MpegCheckpoint {
            position,
            shape: self.shape,
            part: self.part,
            first_packet: self.first_packet.clone(),
            packets_given: self.packets_given,
        })
    }

    fn restore(&mut self, checkpoint: &MpegCheckpoint) -> Outcome<Link> {
        self.input.seek(SeekFrom::Start(checkpoint.position))?;
        self.ahead.clear();
        self.shape = checkpoint.shape;
        self.shape_read = checkpoint.shape;
        self.part = checkpoint.part;
        self.first_packet = checkpoint.first_packet.clone();
        self.packets_given = checkpoint.packets_given;
        self.link()
    }

    /// Only on the network. At a constant bit rate it is exact; otherwise it is a guess.
    fn jump(&mut self, frame: i64) -> Outcome<bool> {
        let packet = frame as u64 / self.packet_frames.max(1);
        let is_remote = self.input.is_seekable() && !self.input.is_local();
        let Some((start, mean)) = self.layout else { return Ok(false) };
        let is_far = packet.saturating_sub(self.packets_given) as f64 * mean > LEAST_JUMP_BYTES;
        if !is_remote || !is_far {
            return Ok(false);
        }
        // This is how many packets of the mean size come before the one that is wanted.
        let mean_packets = match (self.part.contents, self.part.packets) {
            (Some(contents), Some(packets)) if packet < packets => {
                let percent = 100.0 * packet as f64 / packets as f64;
                let entry = |index: usize| contents.get(index).map_or(256.0, |&share| f64::from(share));
                let low = entry(percent as usize);
                let high = entry(percent as usize + 1);
                (low + (high - low) * percent.fract()) / 256.0 * packets as f64
            }
            _ => packet as f64,
        };
        // Half a packet early, so that the next header is the right one however sizes are rounded.
        self.input.seek(SeekFrom::Start(start + ((mean_packets - 0.5) * mean) as u64))?;
        self.ahead.clear();
        self.packets_given = packet;
        self.has_jumped = true;
        // A guess must not make the end look early.
        if self.part.contents.is_some() {
            self.part.packets = None;
        }
        Ok(true)
    }
}
