//! The tags of MP4: the items of its `ilst` box, which iTunes names by a code and QuickTime by a key.

use symphonia_metadata::utils::id3v1::get_genre_name;

use super::extras::{Extras, TaggedLyrics};
use super::{MAX_BYTES, Tag, Tags};
use crate::decode::span::Span;

/// A `data` box starts with the type of its value and a locale.
const DATA_HEADER_BYTES: u64 = 8;

fn text(span: Span) -> String {
    String::from_utf8_lossy(&span.read(MAX_BYTES)).into_owned()
}

/// `parts` are the boxes within the item.
pub fn read_item<'a>(
    id: [u8; 4],
    parts: impl Iterator<Item = ([u8; 4], Span<'a>)>,
    tags: &mut Tags,
    extras: &mut Extras,
) {
    // A free-form item names itself.
    let mut own_name = String::new();
    for (kind, body) in parts {
        if &kind == b"name" {
            own_name = text(body.after(4));
        }
        if &kind != b"data" {
            continue;
        }
        let value = body.after(DATA_HEADER_BYTES);
        let number = |at| value.big_endian(at, 2).unwrap_or(0);
        match &id {
            b"----" => read_named(&own_name, value, tags, extras),
            b"\xa9lyr" => extras.offer_lyrics(value.len, || Some(TaggedLyrics::Text(text(value)))),
            b"covr" => extras.offer_picture(true, value),
            b"trkn" => tags.add_values(Tag::Track, &number(2).to_string()),
            b"disk" => tags.add_values(Tag::Disc, &number(2).to_string()),
            b"\xa9mvi" => tags.add_values(Tag::MovementNumber, &number(0).to_string()),
            b"cpil" if value.read(8).iter().any(|&byte| byte != 0) => tags.add_values(Tag::Compilation, "1"),
            b"gnre" => {
                let genre = get_genre_name((number(0) as u8).wrapping_sub(1));
                tags.add_values(Tag::Genre, &genre.unwrap_or_default());
            }
            _ => {
                if let Some(tag) = tag_of(&id) {
                    tags.add_values(tag, &text(value));
                }
            }
        }
    }
}

/// `key` is the item's name in the `keys` box, and `data` the body of one of its `data` boxes.
pub fn read_keyed_value(key: Span, data: Span, tags: &mut Tags, extras: &mut Extras) {
    const UTF_8: u64 = 1;
    let key = String::from_utf8_lossy(&key.read(256)).into_owned();
    let value = data.after(DATA_HEADER_BYTES);
    match key.strip_prefix("com.apple.quicktime.").unwrap_or(&key) {
        "artwork" => extras.offer_picture(true, value),
        // ffmpeg copies this from its input, whose padding was another.
        "iTunSMPB" => {}
        name if data.big_endian(0, 4) == Some(UTF_8) => read_named(name, value, tags, extras),
        _ => {}
    }
}

fn read_named(name: &str, value: Span, tags: &mut Tags, extras: &mut Extras) {
    let text = text(value);
    tags.add(name, &text);
    extras.offer_text(name, &text);
}

fn tag_of(id: &[u8; 4]) -> Option<Tag> {
    Some(match id {
        b"\xa9nam" => Tag::Title,
        b"\xa9ART" => Tag::Artist,
        b"\xa9alb" => Tag::Album,
        b"aART" => Tag::AlbumArtist,
        b"\xa9gen" => Tag::Genre,
        b"\xa9day" => Tag::Date,
        b"\xa9wrt" => Tag::Composer,
        b"\xa9con" => Tag::Conductor,
        b"\xa9grp" => Tag::Grouping,
        b"\xa9wrk" => Tag::Work,
        b"\xa9mvn" => Tag::Movement,
        b"\xa9cmt" => Tag::Comment,
        b"soar" => Tag::ArtistSort,
        b"soal" => Tag::AlbumSort,
        b"soaa" => Tag::AlbumArtistSort,
        b"soco" => Tag::ComposerSort,
        _ => return None,
    })
}
