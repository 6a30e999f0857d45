//! The boxes at the start of an MP4 segment of HLS, which symphonia passes over.

use super::boxes::{box_header, children, find, scale, time_width};
use crate::decode::span::Span;

/// Whether these bytes start with a box that a segment may start with.
pub fn starts_a_segment(head: &[u8]) -> bool {
    const NAMES: [&[u8; 4]; 9] =
        [b"styp", b"sidx", b"moof", b"emsg", b"prft", b"ftyp", b"free", b"skip", b"uuid"];
    box_header(head.into()).is_some_and(|(name, ..)| NAMES.contains(&&name))
}

pub fn has_fragment(head: &[u8]) -> bool {
    find(head.into(), &[b"moof"]).is_some()
}

/// The time in seconds at which a segment starts, on the scale that its `header` gives.
pub fn start_seconds(header: &[u8], head: &[u8]) -> Option<f64> {
    let ticks_a_second = scale(find(header.into(), &[b"moov", b"trak", b"mdia", b"mdhd"])?)?;
    let time = find(head.into(), &[b"moof", b"traf", b"tfdt"])?;
    Some(time.big_endian(4, time_width(time))? as f64 / f64::from(ticks_a_second))
}

/// The ID3 tags in its `emsg` boxes.
pub fn id3_messages(head: &[u8]) -> Vec<Vec<u8>> {
    let events = children(head.into()).filter(|(name, _)| name == b"emsg");
    events.filter_map(|(_, event)| message(event)).filter(|message| message.starts_with(b"ID3")).collect()
}

/// An event's message follows two strings and some numbers, in an order that its version decides.
fn message(event: Span) -> Option<Vec<u8>> {
    let bytes = event.read(event.len);
    let (before_strings, after_strings) = if *bytes.first()? == 0 { (4, 16) } else { (24, 0) };
    let rest = bytes.get(before_strings..)?.splitn(3, |&byte| byte == 0).nth(2)?;
    Some(rest.get(after_strings..)?.into())
}
