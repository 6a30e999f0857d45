//! Matroska and WebM. symphonia's reader drops the padding's length, and refuses ffmpeg's chapters.
//!
//! Times are rounded to milliseconds here, so frames are counted instead. After a jump the time is
//! rounded to the nearest frame at which a packet can start.

mod metadata;

mod head;
mod track;

mod ebml;
mod id;

pub(super) use head::is_only_audio;
pub(super) use metadata::read_extras;

use std::collections::VecDeque;
use std::io::{Seek, SeekFrom};

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::*;
use symphonia::core::io::MediaSource;
use symphonia::core::units::Duration;

use super::{CUT_SHORT, Container, DAMAGED, Link, Next, OpenedContainer, TimedPacket};
use crate::base::{Failure, Outcome};
use crate::decode::codec::{self, FlacShape, OpusHead, VorbisBlocks};
use crate::decode::tags::Extras;
use crate::source::Input;
use ebml::{ElementHeader, Lacing, all, find, find_number, float, number, unlace, varying};
use head::{AUDIO, MatroskaHead};
use track::{Counter, parameters, stripped_header};

/// What every file starts with.
pub(super) const MAGIC: &[u8] = b"\x1a\x45\xdf\xa3";

/// The elements that a cluster may hold.
const IN_A_CLUSTER: [u64; 9] = [
    id::TIMESTAMP,
    id::SIMPLE_BLOCK,
    id::BLOCK_GROUP,
    id::POSITION,
    id::PREV_SIZE,
    id::ENCRYPTED_BLOCK,
    id::SILENT_TRACKS,
    id::CRC_32,
    id::VOID,
];

struct Block {
    /// This and `padding` are in seconds.
    time: f64,
    padding: f64,
    packets: VecDeque<Vec<u8>>,
}

struct Matroska {
    input: Input,
    head: MatroskaHead,
    track: u64,
    /// The bytes that the writer took off the front of every packet.
    stripped: Vec<u8>,
    rate: f64,
    counter: Counter,
    /// Packets start at multiples of this many frames, if that is coarse enough for a jump.
    grid: Option<u64>,
    first_time: f64,
    cluster_time: u64,
    block: Option<Block>,
    has_jumped: bool,
    damage: Option<&'static str>,
}

pub(super) fn open(mut input: Input) -> Outcome<OpenedContainer> {
    let mut head = MatroskaHead::read(&mut input)?;
    if head.tags.is_empty() {
        head.tags = head.fetch(id::TAGS, &mut input)?;
    }
    if head.chapters.is_empty() {
        head.chapters = head.fetch(id::CHAPTERS, &mut input)?;
    }
    let default = head.tracks(AUDIO).find(|track| find_number(track, &[id::FLAG_DEFAULT]) != Some(0));
    let track = default.or_else(|| head.tracks(AUDIO).next()).ok_or(Failure::no_audio())?.to_vec();
    let parameters = parameters(&track)?;
    let tags = metadata::read_tags(&head, &mut Extras::default());
    let seconds = find(&head.info, &[id::DURATION]).map_or(0.0, float) * head.tick();
    let delay = find_number(&track, &[id::CODEC_DELAY]).unwrap_or(0) as f64 / 1e9;
    let mut matroska = Matroska {
        input,
        head,
        track: find_number(&track, &[id::TRACK_NUMBER]).unwrap_or(1),
        stripped: stripped_header(&track)?,
        rate: 0.0,
        counter: Counter::Unknown,
        grid: None,
        first_time: 0.0,
        cluster_time: 0,
        block: None,
        has_jumped: false,
        damage: None,
    };
    matroska.block = matroska.read_block()?;
    let link = matroska.link(&parameters, delay)?;
    let frames = (seconds * matroska.rate) as u64;
    let length = if (1..1 << 46).contains(&frames) { Some(frames) } else { None };
    Ok((Box::new(matroska), Link { length, estimated: true, tags, ..link }))
}

/// Whether an element can come among the audio. Anything else there is damage.
fn is_expected(header: &ElementHeader) -> bool {
    if matches!(header.id, id::CLUSTER | id::SEGMENT) {
        return true;
    }
    let is_top_level = header.id >> 28 == 1;
    header.size.is_some() && (is_top_level || IN_A_CLUSTER.contains(&header.id))
}

/// Counts the frames of a codec whose packets are all as long as the first.
fn counter_by_trial(parameters: &AudioCodecParameters, first: &[u8]) -> Outcome<Counter> {
    let mut trial = codec::for_parameters(parameters, first, false)?;
    let mut frames = Vec::new();
    match trial.decode(&TimedPacket::new(first.into(), None, None).packet, &mut frames) {
        Ok(()) => Ok(Counter::Always(frames.len() as u64)),
        Err(_) => Ok(Counter::Unknown),
    }
}

impl Matroska {
    /// `delay` is the encoder's, in seconds.
    fn link(&mut self, parameters: &AudioCodecParameters, delay: f64) -> Outcome<Link> {
        let first = self.block.as_ref().and_then(|block| block.packets.front()).cloned().unwrap_or_default();
        let setup = parameters.extra_data.as_deref().unwrap_or_default();
        let codec = codec::for_parameters(parameters, &first, false)?;
        let mut link = Link::new(codec, parameters.sample_rate.unwrap_or(0));
        self.rate = link.rate.into();
        self.first_time = self.block.as_ref().map_or(0.0, |block| block.time);
        link.origin = (delay.min(60.0) * self.rate).round() as i64;
        self.counter = match (parameters.codec, parameters.bits_per_sample) {
            (CODEC_ID_OPUS, _) => {
                link.origin = OpusHead::parse(setup)?.pre_skip.into();
                Counter::Opus
            }
            (CODEC_ID_VORBIS, _) => {
                // Its first packet only primes the decoder, and is all of the stated delay.
                let mut blocks = VorbisBlocks::new(setup)?;
                if let Some(block) = &mut self.block {
                    block.packets.pop_front();
                }
                let primer = TimedPacket::new(first.clone(), None, blocks.frames(&first));
                link.codec.decode(&primer.packet, &mut Vec::new())?;
                link.origin = 0;
                Counter::Vorbis(Box::new(blocks))
            }
            (CODEC_ID_FLAC, _) => Counter::Flac(FlacShape::of_stream(setup)?),
            (CODEC_ID_ALAC, _) => Counter::Unknown,
            (_, Some(bits)) => Counter::FrameBytes(u64::from(bits / 8) * link.codec.channels() as u64),
            _ => counter_by_trial(parameters, &first)?,
        };
        let has_fixed_flac_blocks = first.get(1) == Some(&0xf8);
        let grid = match self.counter {
            Counter::Opus => Some(120),
            Counter::Flac(_) if has_fixed_flac_blocks => self.counter.frames(&first),
            Counter::Always(frames) => Some(frames),
            _ => None,
        };
        let frames_in_a_tick = self.head.tick() * self.rate;
        self.grid = grid.filter(|&grid| grid as f64 > 2.0 * frames_in_a_tick);
        link.countable = !matches!(self.counter, Counter::Unknown);
        Ok(link)
    }

    /// The next block of the track. It enters clusters instead of reading them whole.
    fn read_block(&mut self) -> Outcome<Option<Block>> {
        loop {
            let position = self.input.position();
            let length = self.input.length();
            let bytes = self.input.peek(20)?;
            if bytes.is_empty() || self.head.end.is_some_and(|end| position >= end) {
                if self.head.end.take().is_some_and(|end| position < end) {
                    self.damage.get_or_insert(CUT_SHORT);
                }
                return Ok(None);
            }
            let Some(header) = ElementHeader::parse(bytes).filter(is_expected) else {
                self.find_cluster()?;
                continue;
            };
            let whole = header.whole_size();
            let is_of_track = varying(&bytes[header.bytes..]).is_some_and(|(track, _)| track == self.track);
            match header.id {
                id::CLUSTER | id::SEGMENT => self.input.skip(header.bytes as u64)?,
                _ if length.is_some_and(|length| position + whole > length) => self.find_cluster()?,
                id::TIMESTAMP => self.cluster_time = number(&header.read(&mut self.input)?),
                id::SIMPLE_BLOCK if !is_of_track => self.input.skip(whole)?,
                id::SIMPLE_BLOCK | id::BLOCK_GROUP => {
                    let body = header.read(&mut self.input)?;
                    if body.len() + header.bytes < whole as usize {
                        self.damage = Some(CUT_SHORT);
                    } else if let Some(block) = self.parse_block(&body, header.id == id::BLOCK_GROUP) {
                        return Ok(Some(block));
                    }
                }
                _ => self.input.skip(whole)?,
            }
        }
    }

    fn parse_block(&mut self, body: &[u8], is_group: bool) -> Option<Block> {
        let block = if is_group { find(body, &[id::BLOCK])? } else { body };
        let (track, width) = varying(block)?;
        if track != self.track {
            return None;
        }
        let (&[high, low, flags], laced) = block[width..].split_first_chunk()?;
        let Some(packets) = unlace(Lacing::of_flags(flags), laced) else {
            self.damage.get_or_insert(DAMAGED);
            return None;
        };
        let padding = if is_group { find(body, &[id::DISCARD_PADDING]) } else { None };
        // Negative padding would be at the block's start, and is passed over.
        let padding_nanos = match padding {
            Some(signed @ [..0x80, ..]) => number(signed),
            _ => 0,
        };
        let ticks = self.cluster_time as f64 + f64::from(i16::from_be_bytes([high, low]));
        Some(Block {
            time: ticks * self.head.tick(),
            padding: padding_nanos as f64 / 1e9,
            packets: packets.iter().map(|packet| [&self.stripped[..], packet].concat()).collect(),
        })
    }

    /// Moves past damage to the next cluster, or to the end.
    fn find_cluster(&mut self) -> Outcome {
        const STRIDE: usize = 4096;
        loop {
            let bytes = self.input.peek(STRIDE)?;
            let count = bytes.len();
            if let Some(at) = bytes.windows(4).skip(1).position(|four| number(four) == id::CLUSTER) {
                self.damage = Some(DAMAGED);
                return Ok(self.input.skip(at as u64 + 1)?);
            }
            if count < STRIDE {
                self.damage = Some(CUT_SHORT);
                return Ok(self.input.skip(count as u64)?);
            }
            // An id may lie across the end of these bytes.
            self.input.skip(count as u64 - 4)?;
        }
    }

    /// Where the last cluster starts that the index lists at or before a time.
    fn cluster_before(&self, seconds: f64) -> Option<u64> {
        let ticks = seconds / self.head.tick();
        let is_early =
            |cue: &&[u8]| find_number(cue, &[id::CUE_TIME]).is_some_and(|time| time as f64 <= ticks);
        let place = |cue| find_number(cue, &[id::CUE_TRACK_POSITIONS, id::CUE_CLUSTER_POSITION]);
        all(&self.head.cues, id::CUE_POINT)
            .filter(is_early)
            .filter_map(place)
            .max()?
            .checked_add(self.head.start)
    }
}

impl Container for Matroska {
    fn next(&mut self) -> Outcome<Next> {
        if self.block.as_ref().is_none_or(|block| block.packets.is_empty()) {
            self.block = self.read_block()?;
        }
        if let Some(damage) = self.damage.take() {
            return Ok(Next::Damage(damage));
        }
        let Some(block) = &mut self.block else { return Ok(Next::End) };
        let Some(data) = block.packets.pop_front() else { return Ok(Next::End) };
        let mut at = None;
        if self.has_jumped
            && let Some(grid) = self.grid
        {
            let frame = (block.time - self.first_time) * self.rate;
            at = Some(((frame / grid as f64).round() * grid as f64) as i64);
            self.has_jumped = false;
        }
        let frames = self.counter.frames(&data);
        let mut piece = TimedPacket::new(data, at, frames);
        if block.packets.is_empty() {
            piece.packet.trim_end = Duration::new((block.padding * self.rate).round() as u64);
        }
        Ok(Next::Piece(piece))
    }

    fn jump(&mut self, frame: i64) -> Outcome<bool> {
        if self.grid.is_none() || !self.input.is_seekable() {
            return Ok(false);
        }
        if self.head.cues.is_empty() {
            self.head.cues = self.head.fetch(id::CUES, &mut self.input)?;
        }
        // A cluster that is listed for video may hold audio from a little later.
        let seconds = frame as f64 / self.rate + self.first_time - 1.0;
        let Some(place) = self.cluster_before(seconds) else { return Ok(false) };
        if place <= self.input.position() {
            return Ok(false);
        }
        self.input.seek(SeekFrom::Start(place))?;
        self.block = self.read_block()?;
        self.has_jumped = true;
        match &self.block {
            Some(block) if (block.time - self.first_time) * self.rate <= frame as f64 => Ok(true),
            _ => Err(Failure::new("the seek overshot")),
        }
    }
}
