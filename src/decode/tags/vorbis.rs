//! Vorbis comments, as FLAC, Vorbis and Opus have them, and FLAC's picture block.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::extras::{Extras, FRONT};
use super::{MAX_BYTES, Tags};
use crate::decode::span::Span;

const PICTURE: &[u8] = b"METADATA_BLOCK_PICTURE=";
/// An older way to hold a cover, which is passed over.
const BARE_PICTURE: &[u8] = b"COVERART=";

/// Of damaged comments, those before the damage count.
pub fn read_comments(block: Span, extras: &mut Extras) -> Tags {
    fn counted(span: Span) -> Option<(Span, Span)> {
        span.after(4).split(u32::from_le_bytes(span.array(0)?).into())
    }
    let mut tags = Tags::default();
    let Some((_vendor, list)) = counted(block) else { return tags };
    let mut rest = list.after(4);
    for _ in 0..list.array(0).map_or(0, u32::from_le_bytes) {
        let Some((comment, after)) = counted(rest) else { break };
        rest = after;
        let head = comment.read(PICTURE.len() as u64).to_ascii_uppercase();
        if head == PICTURE {
            extras.read_wrapped_picture(comment.after(PICTURE.len() as u64), |text, extras| {
                read_picture(STANDARD.decode(text).unwrap_or_default()[..].into(), extras);
            });
        } else if !head.starts_with(BARE_PICTURE)
            && let Some((name, value)) = String::from_utf8_lossy(&comment.read(MAX_BYTES)).split_once('=')
        {
            tags.add(name, value);
            extras.offer_text(name, value);
        }
    }
    tags
}

pub fn read_picture(block: Span, extras: &mut Extras) -> Option<()> {
    fn counted(span: Span) -> Option<(Span, Span)> {
        span.after(4).split(span.big_endian(0, 4)?)
    }
    let (_media_type, rest) = counted(block.after(4))?;
    let (_description, rest) = counted(rest)?;
    extras.offer_picture(block.big_endian(0, 4)? == FRONT, counted(rest.after(16))?.0);
    Some(())
}
