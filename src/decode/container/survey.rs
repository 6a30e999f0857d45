//! What a local file says of itself, for those who will not play it: its tags and length, its cover, or
//! its lyrics.

use std::io::Seek;
use std::path::Path;

use super::{flac, matroska, mp4, ogg};
use crate::base::{Failure, Outcome};
use crate::decode::ReadOptions;
use crate::decode::codec::check_shape;
use crate::decode::guard::guarded;
use crate::decode::span::Span;
use crate::decode::tags::{self, Extras, TaggedLyrics, Tags, look_at, read_id3v2};
use crate::source::{Content, Encoding, Input, lowercase_extension, sniff};

pub struct Survey {
    pub codec: String,
    pub rate: u32,
    pub channels: usize,
    /// In frames, as the headers state it.
    pub length: Option<u64>,
    pub tags: Tags,
}

fn open_file(path: &Path) -> Outcome<Input> {
    let input = Input::of_file(path)?;
    if input.is_local() { Ok(input) } else { Err(Failure::new("not a regular file")) }
}

/// It reads no cover. Of the formats that most music comes in, it reads no audio either, but for
/// the first packets of MP3.
pub fn survey(path: &Path, encoding: Option<Encoding>) -> Outcome<Survey> {
    let options = ReadOptions { encoding, ..ReadOptions::default() };
    guarded(|| {
        let mut input = open_file(path)?;
        if let Content::List(_) | Content::Hls = sniff(&mut input, &lowercase_extension(path))? {
            return Err(Failure::new("a playlist, not audio"));
        }
        if let Some(found) = from_headers(&mut input, options, &mut Extras::default())?
            && found.length.is_some_and(|frames| frames > 0)
        {
            check_shape(found.rate, found.channels)?;
            return Ok(found);
        }
        input.rewind()?;
        let (_, link) = super::open(input, options)?;
        let codec = link.name.unwrap_or(link.codec.name().into());
        Ok(Survey {
            codec,
            rate: link.rate,
            channels: link.codec.channels(),
            length: link.length,
            tags: link.tags,
        })
    })
}

/// Gives `None` where it takes a decoder to tell.
fn from_headers(input: &mut Input, options: ReadOptions, extras: &mut Extras) -> Outcome<Option<Survey>> {
    Ok(match input.peek(8)? {
        [b'f', b'L', b'a', b'C', ..] => {
            let flac::FlacHead { shape, length, tags } = flac::read_head(input, options, extras)?;
            Some(Survey {
                codec: "flac".into(),
                rate: shape.rate,
                channels: shape.channels.into(),
                length,
                tags,
            })
        }
        [b'O', b'g', b'g', b'S', ..] => look_at(input, 0, u64::MAX, |file| ogg::survey(file, extras))?,
        _ => mp4::read_index(input, extras)?.and_then(mp4::Mp4Index::survey),
    })
}

/// The bytes of the picture in the file's tags.
pub fn embedded_cover(path: &Path) -> Outcome<Option<Vec<u8>>> {
    read_extras(path, None, Extras::wanting_cover())?.into_cover()
}

/// All the lyrics in the file's tags.
pub fn embedded_lyrics(path: &Path, encoding: Option<Encoding>) -> Outcome<Vec<TaggedLyrics>> {
    read_extras(path, encoding, Extras::wanting_lyrics())?.into_lyrics()
}

fn read_extras(path: &Path, encoding: Option<Encoding>, mut extras: Extras) -> Outcome<Extras> {
    guarded(|| {
        let mut input = open_file(path)?;
        tags::read_leading(&mut input, encoding, &mut extras)?;
        if input.peek(4)? == matroska::MAGIC {
            matroska::read_extras(&mut input, &mut extras)?;
        } else {
            from_headers(&mut input, ReadOptions { encoding, ..ReadOptions::default() }, &mut extras)?;
        }
        look_at(&mut input, 0, u64::MAX, |file| {
            ogg::read_flac_comments(file, &mut extras);
            if let Some(tag) = id3_chunk(file) {
                read_id3v2(tag, encoding, &mut extras);
            }
        })?;
        tags::with_trailing(Tags::default(), &mut input, encoding, &mut extras)?;
        Ok(extras)
    })
}

/// The ID3 tag of a WAV or an AIFF.
fn id3_chunk(file: Span) -> Option<Span> {
    const MAX_CHUNKS: usize = 64;
    let size_of = match &file.array(0)? {
        b"RIFF" => u32::from_le_bytes,
        b"FORM" => u32::from_be_bytes,
        _ => return None,
    };
    let mut chunk = file.after(12);
    for _ in 0..MAX_CHUNKS {
        let body = chunk.after(8);
        if chunk.read(4).eq_ignore_ascii_case(b"id3 ") {
            return Some(body);
        }
        let size = u64::from(size_of(chunk.array(4)?));
        chunk = body.after(size.next_multiple_of(2));
    }
    None
}
