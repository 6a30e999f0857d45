//! WAV, RF64 and headerless PCM. symphonia's reader fails on what recorders and pipes write:
//! RF64, and sizes that were never filled in.

use std::io::{Read, Seek, SeekFrom};

use symphonia::core::io::{BufReader, MediaSource};
use symphonia::core::meta::well_known::METADATA_ID_WAVE;
use symphonia::core::meta::{MetadataBuilder, MetadataInfo};
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};
use symphonia::default::meta::embedded::riff;

use super::{Container, Link, Next, Opened, Piece};
use crate::base::{Failure, Outcome};
use crate::command::{RawFormat, SampleEncoding};
use crate::decode::Tags;
use crate::decode::codec::{Pcm, check_shape};
use crate::source::Input;

const PACKET_FRAMES: usize = 4096;
/// Writers that cannot seek back state a size this large or larger.
const PLACEHOLDER_SIZE: u64 = 0x7fff_0000;
/// The most that is read of one chunk of tags, or searched for the format.
const MOST_CHUNK_BYTES: u64 = 16 << 20;
/// The chunks after the audio that are searched for tags.
const MOST_TRAILING_CHUNKS: usize = 64;

struct Samples {
    input: Input,
    frame_bytes: usize,
    start: u64,
    end: Option<u64>,
}

impl Container for Samples {
    fn next(&mut self) -> Outcome<Next> {
        let position = self.input.position();
        let left = self.end.map_or(u64::MAX, |end| end.saturating_sub(position));
        let mut data = vec![0; left.min((PACKET_FRAMES * self.frame_bytes) as u64) as usize];
        // One read and the rest of its last frame: a slow pipe is played as it comes.
        let mut filled = 0;
        while filled < data.len() && (filled == 0 || filled % self.frame_bytes != 0) {
            match self.input.read(&mut data[filled..])? {
                0 => break,
                read => filled += read,
            }
        }
        let frames = filled / self.frame_bytes;
        if frames == 0 {
            return Ok(Next::End);
        }
        data.truncate(frames * self.frame_bytes);
        Ok(Next::Piece(Piece {
            packet: Packet::new(0, Timestamp::ZERO, Duration::ZERO, data),
            at: Some(((position - self.start) / self.frame_bytes as u64) as i64),
            frames: Some(frames as u64),
        }))
    }

    fn jump(&mut self, frame: i64) -> Outcome<bool> {
        let seekable = self.input.is_seekable();
        if seekable {
            self.input.seek(SeekFrom::Start(self.start + frame as u64 * self.frame_bytes as u64))?;
        }
        Ok(seekable)
    }
}

pub(super) fn open_raw(input: Input, format: RawFormat) -> Opened {
    samples(input, format, 0, None)
}

/// The audio from where `input` stands, `size` bytes of it or else all.
fn samples(input: Input, format: RawFormat, channel_mask: u32, size: Option<u64>) -> Opened {
    let codec = Pcm::new(format, channel_mask);
    let (frame_bytes, start) = (codec.frame_bytes(), input.position());
    let present = input.length().map(|length| length.saturating_sub(start));
    let link = Link {
        length: size.or(present).map(|bytes| bytes / frame_bytes as u64),
        ..Link::new(Box::new(codec), format.rate)
    };
    (Box::new(Samples { input, frame_bytes, start, end: size.map(|size| start.saturating_add(size)) }), link)
}

fn number(bytes: &[u8], at: usize, width: usize) -> u64 {
    bytes.iter().skip(at).take(width).rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn is_chunk_name(bytes: &[u8]) -> bool {
    bytes.len() >= 4 && bytes[..4].iter().all(|byte| (b' '..=b'~').contains(byte))
}

/// Odd chunks are padded to an even length, except by the writers that forget to.
fn padding(size: u64, following: &[u8]) -> u64 {
    u64::from(size % 2 == 1 && !following.first().is_some_and(u8::is_ascii_alphabetic))
}

/// The format and channel mask, if this is a WAV of plain samples. It only peeks.
pub(super) fn plain_format(input: &mut Input) -> Outcome<Option<(RawFormat, u32)>> {
    match input.peek(12)?.split_at_checked(8) {
        Some((
            [b'R', b'I', b'F', b'F', ..] | [b'R', b'F', b'6', b'4', ..] | [b'B', b'W', b'6', b'4', ..],
            b"WAVE",
        )) => {}
        _ => return Ok(None),
    }
    let mut at = 12;
    let format = loop {
        let head = input.peek(at + 8)?.get(at..).unwrap_or_default();
        let size = number(head, 4, 4);
        if head.len() < 8 || at as u64 + size > MOST_CHUNK_BYTES {
            return Err(Failure::new("its WAV header is truncated or damaged: it has no format chunk"));
        }
        if head.starts_with(b"fmt ") {
            break &input.peek(at + 8 + size as usize)?[at + 8..];
        }
        at += 8 + size as usize;
        at += padding(size, input.peek(at + 1)?.get(at..).unwrap_or_default()) as usize;
    };
    let (channels, rate) = (number(format, 2, 2) as usize, number(format, 4, 4) as u32);
    check_shape(rate, channels)?;
    let (tag, channel_mask) = match number(format, 0, 2) {
        0xfffe => (number(format, 24, 2), number(format, 20, 4) as u32),
        tag => (tag, 0),
    };
    let encoding = match (tag, number(format, 14, 2).div_ceil(8)) {
        (1, 1) => SampleEncoding::U8,
        (1, 2) => SampleEncoding::S16le,
        (1, 3) if number(format, 12, 2) != 4 * channels as u64 => SampleEncoding::S24le,
        (1, 4) => SampleEncoding::S32le,
        (3, 4) => SampleEncoding::F32le,
        (3, 8) => SampleEncoding::F64le,
        (1 | 3, _) => {
            return Err(Failure::new(format!(
                "WAV with {}-bit samples packed this way is not supported",
                number(format, 14, 2)
            )));
        }
        (0x160..=0x163, _) => return Err(Failure::new("WMA is not supported")),
        _ => return Ok(None),
    };
    Ok(Some((RawFormat { encoding, rate, channels }, channel_mask)))
}

pub(super) fn open(mut input: Input, format: RawFormat, channel_mask: u32) -> Outcome<Opened> {
    let stated_length = number(input.peek(8)?, 4, 4) + 8;
    input.skip(12)?;
    let mut tags = Tags::default();
    let mut long_size = None;
    let size = loop {
        let Some((name, size)) = next_chunk(&mut input)? else {
            return Err(Failure::new("its WAV header is truncated or damaged: it has no data chunk"));
        };
        match &name {
            b"data" => break size,
            b"ds64" => long_size = Some(number(input.peek(16)?, 8, 8)),
            _ => {}
        }
        pass_chunk(&mut input, name, size, &mut tags)?;
    };
    let start = input.position();
    let fits = |size: u64| input.length().is_some_and(|length| start.saturating_add(size) <= length);
    let size = match (long_size.filter(|_| size == u64::from(u32::MAX)), size) {
        (Some(size), _) => Some(size).filter(|size| (1..1 << 62).contains(size)),
        // An empty file that was finished may have tags where the audio would be.
        (None, 0) => (input.length() == Some(stated_length) && is_chunk_name(input.peek(4)?)).then_some(0),
        (None, size) => Some(size).filter(|&size| {
            size < PLACEHOLDER_SIZE
                || size < u64::from(u32::MAX) && fits(size) && input.length() == Some(stated_length)
        }),
    };
    if let Some(size) = size.filter(|_| input.is_local()) {
        pass_chunk(&mut input, *b"data", size, &mut tags)?;
        for _ in 0..MOST_TRAILING_CHUNKS {
            let Some((name, size)) = next_chunk(&mut input)? else { break };
            pass_chunk(&mut input, name, size, &mut tags)?;
        }
        input.seek(SeekFrom::Start(start))?;
    }
    let (container, link) = samples(input, format, channel_mask, size);
    Ok((container, Link { tags, ..link }))
}

fn next_chunk(input: &mut Input) -> Outcome<Option<([u8; 4], u64)>> {
    let head = input.peek(8)?;
    let chunk = head
        .first_chunk()
        .filter(|_| head.len() == 8 && is_chunk_name(head))
        .map(|&name| (name, number(head, 4, 4)));
    input.skip(8)?;
    Ok(chunk)
}

/// Moves past a chunk's body, and takes any tags in it. Damaged tags are no reason not to play.
fn pass_chunk(input: &mut Input, name: [u8; 4], size: u64, tags: &mut Tags) -> Outcome {
    match &name {
        b"LIST" if size <= MOST_CHUNK_BYTES => read_info(input.peek(size as usize)?, tags),
        b"id3 " | b"ID3 " if size <= MOST_CHUNK_BYTES => {
            if let Ok(revision) =
                riff::read_riff_id3_chunk(&mut BufReader::new(input.peek(size as usize)?), &mut Vec::new())
            {
                tags.fill_from(&revision);
            }
        }
        _ => {}
    }
    input.skip(size)?;
    let padding = if size % 2 == 1 { padding(size, input.peek(1)?) } else { 0 };
    Ok(input.skip(padding)?)
}

fn read_info(list: &[u8], tags: &mut Tags) {
    let mut builder =
        MetadataBuilder::new(MetadataInfo { metadata: METADATA_ID_WAVE, short_name: "", long_name: "" });
    let mut rest = list.strip_prefix(b"INFO").unwrap_or_default();
    while let Some(&name) = rest.first_chunk()
        && let Some((text, after)) =
            rest.get(8..).and_then(|body| body.split_at_checked(number(rest, 4, 4) as usize))
    {
        let _ = riff::parse_riff_info_chunk(name, text, &mut builder);
        rest = after.get(padding(text.len() as u64, after) as usize..).unwrap_or_default();
    }
    tags.fill_from(&builder.build());
}
