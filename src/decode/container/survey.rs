//! What a local file says of itself, for those who will not play it: its tags and length, or its cover.

use std::io::Seek;
use std::path::Path;

use super::{flac, mp4, ogg};
use crate::base::{Failure, Outcome};
use crate::decode::ReadOptions;
use crate::decode::codec::check_shape;
use crate::decode::guard::guarded;
use crate::decode::span::Span;
use crate::decode::tags::{self, Covers, Tags, look_at, read_id3v2};
use crate::source::{Content, Input, lowercase_extension, sniff};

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
pub fn survey(path: &Path) -> Outcome<Survey> {
    guarded(|| {
        let mut input = open_file(path)?;
        if let Content::List(_) | Content::Hls = sniff(&mut input, &lowercase_extension(path))? {
            return Err(Failure::new("a playlist, not audio"));
        }
        if let Some(found) = from_headers(&mut input, &mut Covers::default())?
            && found.length > Some(0)
        {
            check_shape(found.rate, found.channels)?;
            return Ok(found);
        }
        input.rewind()?;
        let (_, link) = super::open(input, ReadOptions::default())?;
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

/// `None` where it takes a decoder to tell.
fn from_headers(input: &mut Input, covers: &mut Covers) -> Outcome<Option<Survey>> {
    Ok(match input.peek(8)? {
        [b'f', b'L', b'a', b'C', ..] => {
            let flac::Head { shape, length, tags } = flac::read_head(input, ReadOptions::default(), covers)?;
            Some(Survey {
                codec: "flac".into(),
                rate: shape.rate,
                channels: shape.channels.into(),
                length,
                tags,
            })
        }
        [b'O', b'g', b'g', b'S', ..] => look_at(input, 0, u64::MAX, |file| ogg::survey(file, covers))?,
        _ => mp4::read_index(input, covers)?.and_then(mp4::Index::survey),
    })
}

/// The bytes of the picture in the file's tags.
pub fn embedded_cover(path: &Path) -> Outcome<Option<Vec<u8>>> {
    guarded(|| {
        let mut input = open_file(path)?;
        let mut covers = Covers::wanted();
        tags::read_leading(&mut input, None, &mut covers)?;
        from_headers(&mut input, &mut covers)?;
        look_at(&mut input, 0, u64::MAX, |file| {
            id3_chunk(file).map(|tag| read_id3v2(tag, None, &mut covers))
        })?;
        tags::with_trailing(Tags::default(), &mut input, None, &mut covers)?;
        covers.best()
    })
}

/// The ID3 tag of a WAV or an AIFF.
fn id3_chunk(file: Span) -> Option<Span> {
    const MAX_CHUNKS: usize = 64;
    let size = match &file.array(0)? {
        b"RIFF" => u32::from_le_bytes,
        b"FORM" => u32::from_be_bytes,
        _ => return None,
    };
    let next = |chunk: &Span<'_>| Some(8 + u64::from(size(chunk.array(4)?)).next_multiple_of(2));
    let chunks = std::iter::successors(Some(file.after(12)), |chunk| Some(chunk.after(next(chunk)?)));
    chunks
        .take(MAX_CHUNKS)
        .find(|chunk| chunk.read(4).eq_ignore_ascii_case(b"id3 "))
        .map(|chunk| chunk.after(8))
}
