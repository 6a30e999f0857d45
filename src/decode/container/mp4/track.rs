//! What the boxes of one track say about it.

use super::boxes::{children, find, scale, time_width};
use crate::audio::rescale;
use crate::decode::container::Survey;
use crate::decode::span::Span;
use crate::decode::tags::Tags;

/// The name of a track's codec, and its set-up.
pub(super) fn coding(track: Span) -> Option<([u8; 4], Span)> {
    children(find(track, &[b"mdia", b"minf", b"stbl", b"stsd"])?.after(8)).next()
}

pub(super) fn is_enabled(track: Span) -> bool {
    let flags = find(track, &[b"tkhd"]).and_then(|header| header.big_endian(1, 3));
    flags.is_some_and(|flags| flags & 1 == 1)
}

pub(super) fn track_id(track: Span) -> Option<u32> {
    let header = find(track, &[b"tkhd"])?;
    header.array(4 + 2 * time_width(header)).map(u32::from_be_bytes)
}

/// Surveys ALAC, and AAC at a rate that rules out HE-AAC, which only its packets may give away.
pub(super) fn plain_survey(track: Span) -> Option<Survey> {
    const LOW_COMPLEXITY: u64 = 2;
    let (name, entry) = coding(track)?;
    let (codec, rate, channels) = match &name {
        b"alac" => {
            let setup = find(entry.after(28), &[b"alac"])?;
            ("alac", setup.big_endian(24, 4)? as u32, setup.big_endian(13, 1)?)
        }
        b"mp4a" => {
            let stream = descriptor(find(entry.after(28), &[b"esds"])?.after(4), 3)?;
            let decoder = descriptor(stream.after(3), 4).filter(|it| it.array(0) == Some([0x40]))?;
            let bits =
                descriptor(decoder.after(13), 5)?.big_endian(0, 2).filter(|it| it >> 11 == LOW_COMPLEXITY)?;
            let rate = [96_000, 88_200, 64_000, 48_000, 44_100, 32_000].get((bits >> 7 & 15) as usize)?;
            let channels = bits >> 3 & 15;
            if !(1..=6).contains(&channels) {
                return None;
            }
            ("aac", *rate, channels)
        }
        _ => return None,
    };
    let header = find(track, &[b"mdia", b"mdhd"])?;
    let ticks = header.big_endian(8 + 2 * time_width(header), time_width(header))?;
    let length = Some(rescale(ticks.min(1 << 46), scale(header)?, rate));
    Some(Survey { codec: codec.into(), rate, channels: channels as usize, length, tags: Tags::default() })
}

/// What follows the head of the MPEG-4 descriptor that starts here.
fn descriptor(span: Span, kind: u8) -> Option<Span> {
    let head = span.read(5);
    let size_bytes = head.strip_prefix(&[kind])?.iter().position(|&byte| byte < 0x80)? + 1;
    Some(span.after(1 + size_bytes as u64))
}
