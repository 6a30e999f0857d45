//! The tags that follow the audio: APE or an appended ID3v2, and then ID3v1.

use std::io;

use symphonia::core::io::MediaSource;

use super::extras::Extras;
use super::{MAX_BYTES, Tag, Tags, ape, id3, id3v1, look_at};
use crate::source::{Encoding, Input};

#[derive(Default)]
struct Trailing {
    /// From APE or ID3v2.
    full: Tags,
    /// ID3v1 cuts every field at 30 bytes, so any other tag goes before it.
    short: Tags,
}

/// Fills the gaps in `tags` from the tags at the end.
pub fn with_trailing(
    tags: Tags,
    input: &mut Input,
    encoding: Option<Encoding>,
    extras: &mut Extras,
) -> io::Result<Tags> {
    let trailing = read(&tags, input, encoding, extras)?;
    Ok(tags.or(trailing.full).or(trailing.short))
}

/// Corrects what ffmpeg has read. It keeps only the first of an APE item's values, and cannot reach
/// the end of a source that it is fed.
pub fn with_trailing_first(tags: Tags, input: &mut Input) -> io::Result<Tags> {
    let trailing = read(&tags, input, None, &mut Extras::default())?;
    Ok(trailing.full.or(tags).or(trailing.short))
}

/// Over the network this takes two more requests, so there it is done only if no title is `known`.
fn read(
    known: &Tags,
    input: &mut Input,
    encoding: Option<Encoding>,
    extras: &mut Extras,
) -> io::Result<Trailing> {
    let mut found = Trailing::default();
    let is_worth_it = input.is_local() || (input.is_seekable() && !known.has(Tag::Title));
    if !is_worth_it {
        return Ok(found);
    }
    let Some(mut end) = input.length() else { return Ok(found) };
    let count = end.min((id3v1::BYTES + ape::FOOTER_BYTES) as u64);
    let mut tail = look_at(input, end - count, count, |tail| tail.read(count).into_owned())?;
    if let Some(short) = tail.last_chunk().and_then(|tag| id3v1::read(tag, encoding)) {
        found.short = short;
        tail.truncate(tail.len() - id3v1::BYTES);
        end -= id3v1::BYTES as u64;
    }
    let fits = |&size: &u64| size <= end.min(MAX_BYTES);
    if let Some(size) = tail.last_chunk().and_then(ape::size).filter(fits) {
        found.full = look_at(input, end - size, size, |items| ape::read(items, extras))?;
    } else if let Some(size) = tail.last_chunk().and_then(id3::size_by_footer).filter(fits) {
        found.full = look_at(input, end - size, size, |tag| id3::read_id3v2(tag, encoding, extras))?;
    }
    Ok(found)
}
