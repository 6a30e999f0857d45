//! APEv2 tags, which follow the audio.

use super::fields::Tags;

pub(super) const FOOTER_BYTES: usize = 32;

/// The size of the items and the footer, if this is a footer.
pub(super) fn size(footer: &[u8; FOOTER_BYTES]) -> Option<u64> {
    Some(u32::from_le_bytes(*footer.strip_prefix(b"APETAGEX")?[4..].first_chunk()?).into())
}

pub(super) fn read(mut items: &[u8]) -> Tags {
    let mut tags = Tags::default();
    while let Some((&[a, b, c, d, flags, ..], rest)) = items.split_first_chunk::<8>()
        && let Some(end) = rest.iter().position(|&byte| byte == 0)
        && let Some((value, after)) =
            rest[end + 1..].split_at_checked(u32::from_le_bytes([a, b, c, d]) as usize)
    {
        let is_text = flags & 6 == 0;
        if is_text {
            tags.add(&String::from_utf8_lossy(&rest[..end]), &String::from_utf8_lossy(value));
        }
        items = after;
    }
    tags
}
