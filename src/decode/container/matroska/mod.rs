//! Matroska and WebM. symphonia's reader drops the padding's length, and refuses ffmpeg's chapters.
//!
//! Times are rounded to milliseconds here, so frames are counted instead. After a jump the time is
//! rounded to the nearest frame at which a packet can start.

mod head;
mod track;

mod ebml;

pub(super) use head::is_only_audio;

use std::collections::VecDeque;
use std::io::{Seek, SeekFrom};

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::*;
use symphonia::core::io::MediaSource;
use symphonia::core::units::Duration;

use super::{CUT_SHORT, Container, DAMAGED, Link, Next, Opened, Piece};
use crate::base::{Failure, Outcome};
use crate::decode::codec::{self, FlacShape, OpusHead, VorbisBlocks};
use crate::source::Input;
use ebml::{Header, all, find, float, number, unlace, varying};
use head::{AUDIO, CHAPTERS, CLUSTER, CUES, Head, SEGMENT, TAGS};
use track::{Counter, parameters};

const CLUSTER_TIME: u64 = 0xe7;
const SIMPLE_BLOCK: u64 = 0xa3;
const BLOCK_GROUP: u64 = 0xa0;

struct Block {
    /// This and `padding` are in seconds.
    time: f64,
    padding: f64,
    packets: VecDeque<Vec<u8>>,
}

struct Matroska {
    input: Input,
    head: Head,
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

pub(super) fn open(mut input: Input) -> Outcome<Opened> {
    let mut head = Head::read(&mut input)?;
    if head.tags.is_empty() {
        head.tags = head.fetch(TAGS, &mut input)?;
    }
    if head.chapters.is_empty() {
        head.chapters = head.fetch(CHAPTERS, &mut input)?;
    }
    let track = head.tracks(AUDIO).min_by_key(|track| find(track, &[0x88]).map(number) == Some(0));
    let track = track.ok_or(Failure::no_audio())?.to_vec();
    let parameters = parameters(&track)?;
    let stripped = match find(&track, &[0x6d80, 0x6240]) {
        Some(coding) if find(coding, &[0x5035]).is_some() => {
            return Err(Failure::new("it is protected by DRM, which is not supported"));
        }
        Some(coding) => {
            find(coding, &[0x5034, 0x4255]).ok_or(Failure::unsupported("Compressed Matroska"))?.into()
        }
        None => Vec::new(),
    };
    let (tags, seconds) = (head.read_tags(), find(&head.info, &[0x4489]).map_or(0.0, float) * head.tick());
    let mut matroska = Matroska {
        input,
        head,
        track: find(&track, &[0xd7]).map_or(1, number),
        stripped,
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
    let link = matroska.link(&parameters, find(&track, &[0x56aa]).map_or(0, number) as f64 / 1e9)?;
    let length = Some((seconds * matroska.rate) as u64).filter(|frames| (1..1 << 46).contains(frames));
    Ok((Box::new(matroska), Link { length, estimated: true, tags, ..link }))
}

impl Matroska {
    /// `delay` is the encoder's, in seconds.
    fn link(&mut self, parameters: &AudioCodecParameters, delay: f64) -> Outcome<Link> {
        let first = self.block.as_ref().and_then(|block| block.packets.front()).cloned().unwrap_or_default();
        let setup = parameters.extra_data.as_deref().unwrap_or_default();
        let mut link =
            Link::new(codec::for_parameters(parameters, &first, false)?, parameters.sample_rate.unwrap_or(0));
        (self.rate, self.first_time) =
            (link.rate.into(), self.block.as_ref().map_or(0.0, |block| block.time));
        link.origin = (delay.min(60.0) * self.rate).round() as i64;
        self.counter = match (parameters.codec, parameters.bits_per_sample) {
            (CODEC_ID_OPUS, _) => {
                link.origin = OpusHead::parse(setup)?.pre_skip.into();
                Counter::Opus
            }
            (CODEC_ID_VORBIS, _) => {
                // Its first packet only primes the decoder, and is all of the stated delay.
                let mut blocks = VorbisBlocks::new(setup)?;
                self.block.iter_mut().for_each(|block| drop(block.packets.pop_front()));
                link.codec.decode(
                    &Piece::new(first.clone(), None, blocks.frames(&first)).packet,
                    &mut Vec::new(),
                )?;
                link.origin = 0;
                Counter::Vorbis(Box::new(blocks))
            }
            (CODEC_ID_FLAC, _) => Counter::Flac(FlacShape::of_stream(setup)?),
            (CODEC_ID_ALAC, _) => Counter::Unknown,
            (_, Some(bits)) => Counter::FrameBytes(u64::from(bits / 8) * link.codec.channels() as u64),
            _ => {
                let (mut trial, mut frames) = (codec::for_parameters(parameters, &first, false)?, Vec::new());
                let outcome = trial.decode(&Piece::new(first.clone(), None, None).packet, &mut frames);
                outcome.map_or(Counter::Unknown, |()| Counter::Always(frames.len() as u64))
            }
        };
        self.grid = match self.counter {
            Counter::Opus => Some(120),
            Counter::Flac(_) if first.get(1) == Some(&0xf8) => self.counter.frames(&first),
            Counter::Always(frames) => Some(frames),
            _ => None,
        }
        .filter(|&grid| grid as f64 > 2.0 * self.head.tick() * self.rate);
        link.countable = !matches!(self.counter, Counter::Unknown);
        Ok(link)
    }

    /// The next block of the track. It enters clusters instead of reading them whole.
    fn read_block(&mut self) -> Outcome<Option<Block>> {
        loop {
            let (position, length) = (self.input.position(), self.input.length());
            let bytes = self.input.peek(20)?;
            if bytes.is_empty() || self.head.end.is_some_and(|end| position >= end) {
                self.damage =
                    self.damage.or(self.head.end.take().filter(|&end| position < end).map(|_| CUT_SHORT));
                return Ok(None);
            }
            let header = Header::parse(bytes).filter(|header| {
                let is_known = matches!(
                    header.id,
                    0xa7 | 0xab | 0xaf | 0xbf | 0xec | 0x5854 | CLUSTER_TIME | SIMPLE_BLOCK | BLOCK_GROUP
                );
                [CLUSTER, SEGMENT].contains(&header.id)
                    || (is_known || header.id >> 28 == 1) && header.size.is_some()
            });
            let Some(header) = header else {
                self.find_cluster()?;
                continue;
            };
            let whole = header.bytes as u64 + header.size.unwrap_or(0);
            let track = varying(&bytes[header.bytes..]).map(|(track, _)| track);
            match header.id {
                CLUSTER | SEGMENT => self.input.skip(header.bytes as u64)?,
                _ if length.is_some_and(|length| position + whole > length) => self.find_cluster()?,
                CLUSTER_TIME => self.cluster_time = number(&header.read(&mut self.input)?),
                SIMPLE_BLOCK | BLOCK_GROUP if header.id == BLOCK_GROUP || track == Some(self.track) => {
                    let body = header.read(&mut self.input)?;
                    if body.len() + header.bytes < whole as usize {
                        self.damage = Some(CUT_SHORT);
                    } else if let Some(block) = self.parse_block(&body, header.id == BLOCK_GROUP) {
                        return Ok(Some(block));
                    }
                }
                _ => self.input.skip(whole)?,
            }
        }
    }

    fn parse_block(&mut self, body: &[u8], is_group: bool) -> Option<Block> {
        let block = if is_group { find(body, &[0xa1])? } else { body };
        let (_, width) = varying(block).filter(|&(track, _)| track == self.track)?;
        let (&[high, low, flags], laced) = block[width..].split_first_chunk()?;
        let packets = unlace(flags, laced);
        self.damage = self.damage.or(packets.is_none().then_some(DAMAGED));
        let padding = find(body, &[0x75a2]).filter(|it| is_group && it.first() < Some(&0x80));
        Some(Block {
            time: (self.cluster_time as f64 + f64::from(i16::from_be_bytes([high, low]))) * self.head.tick(),
            padding: padding.map_or(0, number) as f64 / 1e9,
            packets: packets?.iter().map(|packet| [&self.stripped[..], packet].concat()).collect(),
        })
    }

    fn find_cluster(&mut self) -> Outcome {
        loop {
            let bytes = self.input.peek(4096)?;
            let (found, count) = (bytes.windows(4).skip(1).position(|id| number(id) == CLUSTER), bytes.len());
            self.input.skip(found.map_or(if count < 4096 { count } else { count - 4 }, |at| at + 1) as u64)?;
            if found.is_some() || count < 4096 {
                self.damage = Some(if found.is_some() { DAMAGED } else { CUT_SHORT });
                return Ok(());
            }
        }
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
        let Some((data, block)) =
            self.block.as_mut().and_then(|block| Some((block.packets.pop_front()?, block)))
        else {
            return Ok(Next::End);
        };
        let grid = self.grid.filter(|_| std::mem::take(&mut self.has_jumped)).map(|grid| grid as f64);
        let at = grid.map(|grid| (((block.time - self.first_time) * self.rate / grid).round() * grid) as i64);
        let frames = self.counter.frames(&data);
        let mut piece = Piece::new(data, at, frames);
        piece.packet.trim_end = Duration::new(if block.packets.is_empty() {
            (block.padding * self.rate).round() as u64
        } else {
            0
        });
        Ok(Next::Piece(piece))
    }

    fn jump(&mut self, frame: i64) -> Outcome<bool> {
        if self.grid.is_none() || !self.input.is_seekable() {
            return Ok(false);
        }
        if self.head.cues.is_empty() {
            self.head.cues = self.head.fetch(CUES, &mut self.input)?;
        }
        // A cluster that is listed for video may hold audio from a little later.
        let ticks = (frame as f64 / self.rate + self.first_time - 1.0) / self.head.tick();
        let earlier = all(&self.head.cues, 0xbb)
            .filter(|cue| find(cue, &[0xb3]).is_some_and(|time| number(time) as f64 <= ticks));
        let place =
            earlier.filter_map(|cue| number(find(cue, &[0xb7, 0xf1])?).checked_add(self.head.start)).max();
        let Some(place) = place.filter(|&place| place > self.input.position()) else { return Ok(false) };
        self.input.seek(SeekFrom::Start(place))?;
        (self.block, self.has_jumped) = (self.read_block()?, true);
        match self
            .block
            .as_ref()
            .is_some_and(|block| (block.time - self.first_time) * self.rate <= frame as f64)
        {
            true => Ok(true),
            false => Err(Failure::new("the seek overshot")),
        }
    }
}
