//! The tags of MP4: the items of its `ilst` box.

use symphonia_metadata::utils::id3v1::get_genre_name;

use super::cover::Covers;
use super::{MAX_BYTES, Tags};
use crate::decode::span::Span;

/// `parts` are the boxes within the item.
pub fn read_item<'a>(
    id: [u8; 4],
    parts: impl Iterator<Item = ([u8; 4], Span<'a>)>,
    tags: &mut Tags,
    covers: &mut Covers,
) {
    let text = |span: Span| String::from_utf8_lossy(&span.read(MAX_BYTES)).into_owned();
    let mut name = name_of(&id).map(String::from);
    for (kind, body) in parts {
        let value = body.after(8);
        let number = |at| value.big_endian(at, 2).unwrap_or(0);
        match (&kind, &id, &name) {
            // A free-form item names itself.
            (b"name", b"----", _) => name = Some(text(body.after(4))),
            (b"data", b"covr", _) => covers.offer(true, value),
            (b"data", b"trkn", _) => tags.add("track", &number(2).to_string()),
            (b"data", b"disk", _) => tags.add("disc", &number(2).to_string()),
            (b"data", b"\xa9mvi", _) => tags.add("movement number", &number(0).to_string()),
            (b"data", b"gnre", _) => {
                tags.add("genre", &get_genre_name((number(0) as u8).wrapping_sub(1)).unwrap_or_default());
            }
            (b"data", _, Some(name)) => tags.add(name, &text(value)),
            _ => {}
        }
    }
}

fn name_of(id: &[u8; 4]) -> Option<&'static str> {
    Some(match id {
        b"\xa9nam" => "title",
        b"\xa9ART" => "artist",
        b"\xa9alb" => "album",
        b"aART" => "album artist",
        b"\xa9gen" => "genre",
        b"\xa9day" => "date",
        b"\xa9wrt" => "composer",
        b"\xa9con" => "conductor",
        b"\xa9grp" => "grouping",
        b"\xa9wrk" => "work",
        b"\xa9mvn" => "movement",
        b"soar" => "artist sort",
        b"soal" => "album sort",
        b"soaa" => "album artist sort",
        b"soco" => "composer sort",
        _ => return None,
    })
}
