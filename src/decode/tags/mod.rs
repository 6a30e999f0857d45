//! Tags, from whichever scheme a file keeps them in. Every scheme gives names and values to [`Tags`].

mod trailing;

mod ape;
mod id3;
mod itunes;
mod vorbis;

mod id3v1;
mod stored;

mod extras;
mod fields;

mod playback;

mod chapters;
mod side;
mod tag;

pub use chapters::ChapterMarks;
pub(super) use extras::Extras;
pub use extras::TaggedLyrics;
pub use fields::Tags;
pub(super) use id3::{id3v2_size, read_id3v2};
pub(super) use itunes::{read_item, read_keyed_value};
pub use playback::{Loudness, ReplayGain};
pub use side::Side;
pub use tag::Tag;
pub(super) use trailing::{with_trailing, with_trailing_first};
pub(super) use vorbis::{read_comments, read_picture};

use std::io;

use super::span::{FileWindow, Span};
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
    if let Some(file) = input.file()
        && let Some(length) = input.length()
    {
        let window = FileWindow::new(file, length);
        let found = read(window.span().part(at, len));
        window.check()?;
        return Ok(found);
    }
    let count = len.min(MAX_BYTES) as usize;
    Ok(if at == input.position() {
        read(input.peek(count)?.into())
    } else {
        read(input.bytes_at(at, count)?[..].into())
    })
}

/// Moves past any ID3v2 tags, and gives what they hold. Taggers edit only the first of several, or put
/// a new one in front, so a later one only fills its gaps.
pub(super) fn read_leading(
    input: &mut Input,
    encoding: Option<Encoding>,
    extras: &mut Extras,
) -> io::Result<Tags> {
    let mut tags = Tags::default();
    while let Some(size) = id3v2_size(input.peek(10)?) {
        tags = tags.or(look_at(input, input.position(), size, |tag| read_id3v2(tag, encoding, extras))?);
        input.skip(size)?;
        // Some taggers leave padding that the size does not count.
        while input.peek(1)? == [0] {
            input.skip(1)?;
        }
    }
    Ok(tags)
}
