//! ID3v1, the last 128 bytes of a file, and its numbered genres, which later schemes use too.

use encoding_rs::WINDOWS_1252;
use symphonia_metadata::utils::id3v1::get_genre_name;

use super::{Tag, Tags};
use crate::source::Encoding;

pub(super) const BYTES: usize = 128;

/// Decodes text that claims to be Latin-1, unless the user has named its real code page.
pub(super) fn latin_1(bytes: &[u8], encoding: Option<Encoding>) -> String {
    encoding.map_or(WINDOWS_1252, |label| label.0).decode(bytes).0.into()
}

pub(super) fn read(tag: &[u8; BYTES], encoding: Option<Encoding>) -> Option<Tags> {
    let tag = tag.strip_prefix(b"TAG")?;
    let fields = [
        (Tag::Title, 0..30),
        (Tag::Artist, 30..60),
        (Tag::Album, 60..90),
        (Tag::Date, 90..94),
        (Tag::Comment, 94..124),
    ];
    let mut tags = Tags::default();
    for (name, field) in fields {
        let text = tag[field].split(|&byte| byte == 0).next()?;
        tags.add_values(name, &latin_1(text, encoding));
    }
    // Version 1.1 ends the comment early to make room for the track's number.
    if tag[122] == 0 {
        tags.add_values(Tag::Track, &tag[123].to_string());
    }
    tags.add_values(Tag::Genre, &get_genre_name(tag[124]).unwrap_or_default());
    Some(tags)
}

/// Spells out one value of ID3v2's genre frame. `17` and `(17)` stand for a numbered genre, and
/// `(17)(8)` for two. Text after them, as in `(17)Indie`, refines the last and takes its place.
pub(super) fn genres(value: &str) -> Vec<String> {
    let mut rest = value.trim();
    if let Some(name) = genre_of_code(rest) {
        return vec![name];
    }
    let mut names = Vec::new();
    while let Some((code, after)) = rest.strip_prefix('(').and_then(|inside| inside.split_once(')'))
        && let Some(name) = genre_of_code(code)
    {
        names.push(name);
        rest = after.trim_start();
    }
    if !rest.is_empty() {
        names.pop();
        // A bracket that starts the text is written twice.
        names.push(if rest.starts_with("((") { &rest[1..] } else { rest }.into());
    }
    names
}

/// A number that stands for no genre has an empty name.
fn genre_of_code(code: &str) -> Option<String> {
    match code {
        "RX" => Some("Remix".into()),
        "CR" => Some("Cover".into()),
        _ => Some(get_genre_name(code.parse().ok()?).unwrap_or_default()),
    }
}
