//! Tags, from whichever scheme a file keeps them in. Every scheme gives names and values to [`Tags`].

mod ape;
mod id3;
mod itunes;
mod vorbis;

mod stored;

mod cover;
mod fields;

mod playback;

mod chapters;
mod tag;

pub use chapters::Marks;
pub(super) use cover::Covers;
pub use fields::Tags;
pub(super) use id3::{id3v2_size, read_id3v2};
pub(super) use itunes::read_item;
pub use playback::{Loudness, ReplayGain};
pub use tag::Tag;
pub(super) use vorbis::{read_comments, read_picture};

use std::io;

use symphonia::core::io::MediaSource;

use super::span::{Span, Window};
use crate::source::{Encoding, Input};

/// The most that is read of one tag. Only covers are larger.
pub(super) const MAX_BYTES: u64 = 16 << 20;

/// Shows `read` a stretch of the input, which stays where it is. Of a local file only what is looked
/// at is read. A stream can show only what lies ahead.
pub(super) fn look_at<T>(
    input: &mut Input,
    at: u64,
    len: u64,
    read: impl FnOnce(Span) -> T,
) -> io::Result<T> {
    if let Some(window) = input.file().zip(input.length()).map(|(file, length)| Window::new(file, length)) {
        let found = read(window.span().part(at, len));
        return window.check().map(|()| found);
    }
    let count = len.min(MAX_BYTES) as usize;
    Ok(if at == input.position() {
        read(input.peek(count)?.into())
    } else {
        read(input.bytes_at(at, count)?[..].into())
    })
}

/// Moves past any ID3v2 tags, and gives what they hold.
pub(super) fn read_leading(
    input: &mut Input,
    encoding: Option<Encoding>,
    covers: &mut Covers,
) -> io::Result<Tags> {
    let mut tags = Tags::default();
    while let Some(size) = id3v2_size(input.peek(10)?) {
        tags = look_at(input, input.position(), size, |tag| read_id3v2(tag, encoding, covers))?.or(tags);
        input.skip(size)?;
        // Some taggers leave padding that the size does not count.
        while input.peek(1)? == [0] {
            input.skip(1)?;
        }
    }
    Ok(tags)
}

/// Fills the gaps in `tags` from the APE and ID3v1 tags at the end. Over the network that takes two
/// more requests, so there it is done only for want of a title.
pub(super) fn with_trailing(
    tags: Tags,
    input: &mut Input,
    encoding: Option<Encoding>,
    covers: &mut Covers,
) -> io::Result<Tags> {
    let is_worth_it = input.is_local() || input.is_seekable() && !tags.has(Tag::Title);
    if !is_worth_it {
        return Ok(tags);
    }
    let Some(length) = input.length() else { return Ok(tags) };
    let count = length.min((id3::V1_BYTES + ape::FOOTER_BYTES) as u64);
    let tail = look_at(input, length - count, count, |tail| tail.read(count).into_owned())?;
    let old = tail.last_chunk().and_then(|tag| id3::read_id3v1(tag, encoding));
    let after = if old.is_some() { id3::V1_BYTES } else { 0 };
    let size = tail[..tail.len() - after].last_chunk().and_then(ape::size).filter(|&size| size <= MAX_BYTES);
    let ape = match size.and_then(|size| Some((length.checked_sub(size + after as u64)?, size))) {
        Some((start, size)) => look_at(input, start, size, |items| ape::read(items, covers))?,
        None => Tags::default(),
    };
    // ID3v1 cuts every field at 30 bytes, so it comes last.
    Ok(tags.or(ape).or(old.unwrap_or_default()))
}
