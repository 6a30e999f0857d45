//! The nested boxes that MP4 is written in.

use crate::decode::span::Span;

/// A box's name, the size of its header, and its whole size.
pub(super) fn box_header(span: Span) -> Option<([u8; 4], u64, u64)> {
    let (header, size) = match span.big_endian(0, 4)? {
        1 => (16, span.big_endian(8, 8)?),
        size => (8, size),
    };
    let name = span.array(4)?;
    if size >= header { Some((name, header, size)) } else { None }
}

pub(super) fn children(mut span: Span) -> impl Iterator<Item = ([u8; 4], Span)> {
    std::iter::from_fn(move || {
        let (name, header, size) = box_header(span)?;
        let (whole, rest) = span.split(size)?;
        span = rest;
        Some((name, whole.after(header)))
    })
}

pub(super) fn find<'a>(span: Span<'a>, path: &[&[u8; 4]]) -> Option<Span<'a>> {
    path.iter()
        .try_fold(span, |span, &wanted| children(span).find(|(name, _)| name == wanted).map(|(_, body)| body))
}

/// The width in bytes of the times in a box that starts with its version.
pub(super) fn time_width(full_box: Span) -> u64 {
    if full_box.array(0) == Some([1]) { 8 } else { 4 }
}

/// The ticks in a second, from the header of a movie or of a track's media.
pub(super) fn scale(header: Span) -> Option<u32> {
    header.big_endian(4 + 2 * time_width(header), 4).filter(|&scale| scale > 0).map(|scale| scale as u32)
}
