//! Where an MP4 keeps its tags.

use super::boxes::{children, find};
use crate::decode::span::Span;
use crate::decode::tags::{Extras, Tags, read_item, read_keyed_value};

/// No more keys than this are looked up.
const MAX_KEYS: usize = 4096;

/// iTunes and ffmpeg put the `meta` box among the user's data, and QuickTime puts it in the movie.
pub(super) fn read(movie: Span, extras: &mut Extras) -> Tags {
    let mut tags = Tags::default();
    for parent in [find(movie, &[b"udta"]), Some(movie)].into_iter().flatten() {
        for (name, meta) in children(parent) {
            if &name == b"meta" {
                tags = tags.or(read_meta(meta, extras));
            }
        }
    }
    tags
}

fn read_meta(meta: Span, extras: &mut Extras) -> Tags {
    // QuickTime leaves out the version that comes first in MP4.
    let child = |name: &[u8; 4]| find(meta.after(4), &[name]).or_else(|| find(meta, &[name]));
    let mut tags = Tags::default();
    let Some(list) = child(b"ilst") else { return tags };
    let keys: Vec<Span> = match child(b"keys") {
        Some(keys) => children(keys.after(8)).take(MAX_KEYS).map(|(_, key)| key).collect(),
        None => Vec::new(),
    };
    for (id, item) in children(list) {
        // An item that has a key is named by the key's place, from 1.
        let place = (u32::from_be_bytes(id) as usize).wrapping_sub(1);
        let Some(&key) = keys.get(place) else {
            read_item(id, children(item), &mut tags, extras);
            continue;
        };
        for (kind, data) in children(item) {
            if &kind == b"data" {
                read_keyed_value(key, data, &mut tags, extras);
            }
        }
    }
    tags
}
