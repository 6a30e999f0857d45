//! Vorbis comments, as FLAC, Vorbis and Opus have them, and FLAC's picture block.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::cover::{Covers, FRONT};
use super::{MAX_BYTES, Tags};
use crate::decode::span::Span;

const PICTURE: &[u8] = b"METADATA_BLOCK_PICTURE=";
/// An older way to hold a cover, which is passed over.
const BARE_PICTURE: &[u8] = b"COVERART=";

/// Of damaged comments, those before the damage count.
pub fn read_comments(block: Span, covers: &mut Covers) -> Tags {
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
            covers.read_wrapped(comment.after(PICTURE.len() as u64), |text, covers| {
                read_picture(STANDARD.decode(text).unwrap_or_default()[..].into(), covers);
            });
        } else if !head.starts_with(BARE_PICTURE)
            && let Some((name, value)) = String::from_utf8_lossy(&comment.read(MAX_BYTES)).split_once('=')
        {
            tags.add(name, value);
        }
    }
    tags
}

pub fn read_picture(block: Span, covers: &mut Covers) -> Option<()> {
    fn counted(span: Span) -> Option<(Span, Span)> {
        span.after(4).split(span.big_endian(0, 4)?)
    }
    let (_media_type, rest) = counted(block.after(4))?;
    let (_description, rest) = counted(rest)?;
    covers.offer(block.big_endian(0, 4)? == FRONT, counted(rest.after(16))?.0);
    Some(())
}
