//! WAV and RF64. symphonia's reader fails on what recorders and pipes write: RF64, sizes that were
//! never filled in, and MP3 inside.

use std::io::{Read, Seek, SeekFrom};

use super::samples::{PLACEHOLDER_SIZE, open_pcm};
use super::{Link, OpenedContainer, general, mpeg};
use crate::base::{Failure, Outcome};
use crate::decode::codec::check_shape;
use crate::decode::span::Span;
use crate::decode::tags::{Extras, MAX_BYTES, Tags, look_at, read_id3v2};
use crate::decode::{RawFormat, ReadOptions, SampleEncoding};
use crate::source::{Encoding, Input};

/// The chunks after the audio that are searched for tags.
const MAX_TRAILING_CHUNKS: usize = 64;

enum Coding {
    /// With the channel mask.
    Plain(RawFormat, u32),
    Mpeg,
    Other,
}

fn number(bytes: &[u8], at: usize, width: usize) -> u64 {
    bytes.iter().skip(at).take(width).rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn is_chunk_name(bytes: &[u8]) -> bool {
    bytes.len() >= 4 && bytes[..4].iter().all(|byte| (b' '..=b'~').contains(byte))
}

/// Odd chunks are padded to an even length, except by the writers that forget to.
fn padding(size: u64, following: &[u8]) -> u64 {
    let is_name_next = following.first().is_some_and(u8::is_ascii_alphabetic);
    if size % 2 == 1 && !is_name_next { 1 } else { 0 }
}

/// Finds how the samples are coded, without moving `input`.
fn coding(input: &mut Input) -> Outcome<Coding> {
    if !matches!(input.peek(4)?, b"RIFF" | b"RF64" | b"BW64") {
        return Ok(Coding::Other);
    }
    let mut at = 12;
    let format = loop {
        let head = input.peek(at + 8)?.get(at..).unwrap_or_default();
        let size = number(head, 4, 4);
        if head.len() < 8 || at as u64 + size > MAX_BYTES {
            return Err(Failure::new("its WAV header is truncated or damaged: it has no format chunk"));
        }
        if head.starts_with(b"fmt ") {
            break &input.peek(at + 8 + size as usize)?[at + 8..];
        }
        at += 8 + size as usize;
        at += padding(size, input.peek(at + 1)?.get(at..).unwrap_or_default()) as usize;
    };
    let channels = number(format, 2, 2) as usize;
    let rate = number(format, 4, 4) as u32;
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
        (0x50 | 0x55, _) => return Ok(Coding::Mpeg),
        (1 | 3, _) => {
            return Err(Failure::unsupported(format!(
                "WAV with {}-bit samples packed this way",
                number(format, 14, 2)
            )));
        }
        (0x160..=0x163, _) => return Err(Failure::unsupported("WMA")),
        _ => return Ok(Coding::Other),
    };
    Ok(Coding::Plain(RawFormat { encoding, rate, channels }, channel_mask))
}

pub(super) fn open(mut input: Input, options: ReadOptions) -> Outcome<OpenedContainer> {
    let coding = coding(&mut input)?;
    if matches!(coding, Coding::Other) {
        return open_compressed(input, options);
    }
    let (tags, size) = read_chunks(&mut input, options)?;
    let start = input.position();
    let Coding::Plain(format, channel_mask) = coding else {
        // Only a size keeps the chunks after the audio from being taken for damage.
        let has_more = size.zip(input.length()).is_some_and(|(size, length)| start + size + 1 < length);
        return mpeg::open(
            tags,
            if has_more { Input::from_reader(input.take(size.unwrap_or(0))) } else { input },
        );
    };
    let (container, link) = open_pcm(input, format, channel_mask, size);
    Ok((container, Link { tags, ..link }))
}

/// symphonia decodes A-law, ADPCM and the like, but misses most of their tags.
fn open_compressed(mut input: Input, options: ReadOptions) -> Outcome<OpenedContainer> {
    let again = if input.peek(4)? == b"RIFF" { input.again() } else { None };
    let chunks = again.and_then(|mut again| read_chunks(&mut again, options).ok());
    let (container, mut link) = general::open(input, options)?;
    if let Some((tags, _)) = chunks {
        link.tags = tags.or(link.tags);
    }
    Ok((container, link))
}

/// Moves to the audio. Gives the tags, and the audio's size if that is known.
fn read_chunks(input: &mut Input, options: ReadOptions) -> Outcome<(Tags, Option<u64>)> {
    let stated_length = number(input.peek(8)?, 4, 4) + 8;
    input.skip(12)?;
    let mut tags = Tags::default();
    let mut long_size = None;
    let size = loop {
        let Some((name, size)) = next_chunk(input)? else {
            return Err(Failure::new("its WAV header is truncated or damaged: it has no data chunk"));
        };
        match &name {
            b"data" => break size,
            b"ds64" => long_size = Some(number(input.peek(16)?, 8, 8)),
            _ => {}
        }
        pass_chunk(input, name, size, options.encoding, &mut tags)?;
    };
    let start = input.position();
    let fits = |size: u64| input.length().is_some_and(|length| start.saturating_add(size) <= length);
    let is_finished = input.length() == Some(stated_length);
    let size = if size == u64::from(u32::MAX) {
        // RF64 states the size in its `ds64` chunk instead.
        long_size.filter(|size| (1..1 << 62).contains(size))
    } else if size == 0 {
        // An empty file that was finished may have tags where the audio would be.
        if is_finished && is_chunk_name(input.peek(4)?) { Some(0) } else { None }
    } else if size < PLACEHOLDER_SIZE || (is_finished && fits(size)) {
        Some(size)
    } else {
        None
    };
    if let Some(size) = size
        && input.is_local()
    {
        pass_chunk(input, *b"data", size, options.encoding, &mut tags)?;
        for _ in 0..MAX_TRAILING_CHUNKS {
            let Some((name, size)) = next_chunk(input)? else { break };
            pass_chunk(input, name, size, options.encoding, &mut tags)?;
        }
        input.seek(SeekFrom::Start(start))?;
    }
    Ok((tags, size))
}

fn next_chunk(input: &mut Input) -> Outcome<Option<([u8; 4], u64)>> {
    let head = input.peek(8)?;
    let chunk = match head.first_chunk() {
        Some(&name) if head.len() == 8 && is_chunk_name(head) => Some((name, number(head, 4, 4))),
        _ => None,
    };
    input.skip(8)?;
    Ok(chunk)
}

/// Moves past a chunk's body, and takes any tags in it. Damaged tags are no reason not to play.
fn pass_chunk(
    input: &mut Input,
    name: [u8; 4],
    size: u64,
    encoding: Option<Encoding>,
    tags: &mut Tags,
) -> Outcome {
    match &name {
        b"LIST" if size <= MAX_BYTES => read_info(input.peek(size as usize)?, encoding, tags),
        b"id3 " | b"ID3 " if size <= MAX_BYTES => {
            let read = |tag: Span| read_id3v2(tag, encoding, &mut Extras::default());
            *tags = look_at(input, input.position(), size, read)?.or(tags.clone())
        }
        _ => {}
    }
    input.skip(size)?;
    let padding = if size % 2 == 1 { padding(size, input.peek(1)?) } else { 0 };
    Ok(input.skip(padding)?)
}

fn read_info(list: &[u8], encoding: Option<Encoding>, tags: &mut Tags) {
    let mut found = Tags::default();
    let mut rest = list.strip_prefix(b"INFO").unwrap_or_default();
    while let Some(&name) = rest.first_chunk::<4>()
        && let Some((text, after)) =
            rest.get(8..).and_then(|body| body.split_at_checked(number(rest, 4, 4) as usize))
    {
        let name = match &name {
            b"INAM" => "title",
            b"IART" => "artist",
            b"IPRD" => "album",
            b"ITRK" | b"IPRT" => "track",
            b"ICRD" => "date",
            b"IGNR" => "genre",
            b"ICMT" => "comment",
            _ => "",
        };
        found.add(name, &Encoding::text(encoding, text));
        rest = after.get(padding(text.len() as u64, after) as usize..).unwrap_or_default();
    }
    *tags = std::mem::take(tags).or(found);
}
