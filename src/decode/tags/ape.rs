//! APEv2 tags, which follow the audio.

use super::extras::Extras;
use super::{MAX_BYTES, Tags};
use crate::decode::span::Span;

pub(super) const FOOTER_BYTES: usize = 32;

/// The size of the items and the footer, if this is a footer.
pub(super) fn size(footer: &[u8; FOOTER_BYTES]) -> Option<u64> {
    let after_version = &footer.strip_prefix(b"APETAGEX")?[4..];
    Some(u32::from_le_bytes(*after_version.first_chunk()?).into())
}

pub(super) fn read(mut items: Span, extras: &mut Extras) -> Tags {
    /// A key or a file's name, and what follows its end.
    fn named(span: Span) -> Option<(String, Span)> {
        let head = span.read(256);
        let end = head.iter().position(|&byte| byte == 0)?;
        Some((String::from_utf8_lossy(&head[..end]).into(), span.after(end as u64 + 1)))
    }
    let mut tags = Tags::default();
    while let Some([a, b, c, d, flags]) = items.array(0)
        && let Some((key, rest)) = named(items.after(8))
        && let Some((value, after)) = rest.split(u32::from_le_bytes([a, b, c, d]).into())
    {
        let is_text = flags & 6 == 0;
        if is_text {
            let bytes = value.read(MAX_BYTES);
            let text = String::from_utf8_lossy(&bytes);
            tags.add(&key, &text);
            extras.offer_text(&key, &text);
        } else if let Some(side) = key.to_ascii_lowercase().strip_prefix("cover art")
            && let Some((_, picture)) = named(value)
        {
            extras.offer_picture(side.contains("front"), picture);
        }
        items = after;
    }
    tags
}
