//! Tags, from whichever scheme a file keeps them in. Every scheme gives names and values to [`Tags`].

mod ape;
mod id3;

mod fields;

pub use fields::{Loudness, Tags};
pub(super) use id3::{id3v2_size, read_id3v2};

use std::io::{self, Read};

use symphonia::core::io::MediaSource;

use crate::command::Encoding;
use crate::source::Input;

/// The most that is read of one tag. Only covers are larger.
pub(super) const MOST_BYTES: u64 = 16 << 20;

/// Moves past any ID3v2 tags, and gives what they hold.
pub(super) fn read_leading(input: &mut Input, encoding: Option<Encoding>) -> io::Result<Tags> {
    let mut tags = Tags::default();
    while let Some(size) = id3v2_size(input.peek(10)?) {
        let (mut bytes, end) = (Vec::new(), input.position() + size);
        input.take(size.min(MOST_BYTES)).read_to_end(&mut bytes)?;
        input.skip(end - input.position())?;
        tags = read_id3v2(&bytes, encoding).or(tags);
        // Some taggers leave padding that the size does not count.
        while input.peek(1)? == [0] {
            input.skip(1)?;
        }
    }
    Ok(tags)
}

/// Fills the gaps in `tags` from the APE and ID3v1 tags at the end. Over the network that takes two
/// more requests, so there it is done only for want of a title.
pub(super) fn with_trailing(tags: Tags, input: &mut Input, encoding: Option<Encoding>) -> io::Result<Tags> {
    let is_worth_it = input.is_local() || input.is_seekable() && tags.title.is_none();
    let Some(length) = input.length().filter(|_| is_worth_it) else { return Ok(tags) };
    let count = length.min((id3::V1_BYTES + ape::FOOTER_BYTES) as u64);
    let tail = input.bytes_at(length - count, count as usize)?;
    let old = tail.last_chunk().and_then(|tag| id3::read_id3v1(tag, encoding));
    let after = if old.is_some() { id3::V1_BYTES } else { 0 };
    let size = tail[..tail.len() - after].last_chunk().and_then(ape::size).filter(|&size| size <= MOST_BYTES);
    let ape = match size.and_then(|size| Some((length.checked_sub(size + after as u64)?, size))) {
        Some((start, size)) => ape::read(&input.bytes_at(start, size as usize)?),
        None => Tags::default(),
    };
    // ID3v1 cuts every field at 30 bytes, so it comes last.
    Ok(tags.or(ape).or(old.unwrap_or_default()))
}
