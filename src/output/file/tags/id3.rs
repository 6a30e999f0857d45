//! ID3v2.4, for MP3.

use super::{FRONT_COVER, cover_of};
use crate::decode::Tag;
use crate::output::file::metadata::TagName;
use crate::output::{Chapter, Metadata};

const UTF_8: u8 = 3;
/// A table of contents counts its entries in one byte.
const MAX_ENTRIES: usize = 255;
// The flags of a table of contents.
const ORDERED: u8 = 1;
const TOP_LEVEL: u8 = 2;

/// A size, in four digits of seven bits.
fn size_of_body(body: &[u8]) -> [u8; 4] {
    [21, 14, 7, 0].map(|shift| ((body.len() >> shift) & 0x7f) as u8)
}

fn frame(id: &str, body: &[u8]) -> Vec<u8> {
    [id.as_bytes(), &size_of_body(body), &[0, 0], body].concat()
}

fn text_frame(id: &str, text: &str) -> Vec<u8> {
    frame(id, &[&[UTF_8], text.as_bytes()].concat())
}

pub(super) fn tag(metadata: &Metadata) -> Vec<u8> {
    let mut frames = Vec::new();
    for (name, values) in metadata.tags_by_name() {
        frames.extend(match id_of(name) {
            // These start with a language, which is unknown, and an empty description.
            Some(id @ ("COMM" | "USLT")) => text_frame(id, &format!("XXX\0{}", values.join("\n"))),
            Some(id) => text_frame(id, &values.join("\0")),
            None => text_frame("TXXX", &format!("{}\0{}", name.spelt(), values.join("\0"))),
        });
    }
    frames.extend(chapter_frames(&metadata.chapters));
    if let Some((media_type, picture)) = cover_of(metadata) {
        frames.extend(frame(
            "APIC",
            &[&[UTF_8], media_type.as_bytes(), &[0, FRONT_COVER, 0], picture].concat(),
        ));
    }
    [&b"ID3\x04\0\0"[..], &size_of_body(&frames), &frames].concat()
}

fn chapter_frames(chapters: &[Chapter]) -> Vec<u8> {
    let mut frames = Vec::new();
    let mut ids = Vec::from_iter((0..chapters.len()).map(|place| format!("ch{place}\0")));
    for (chapter, id) in chapters.iter().zip(&ids) {
        let mut body = id.clone().into_bytes();
        for time in [chapter.start, chapter.end] {
            body.extend(u32::try_from(time.as_millis()).unwrap_or(u32::MAX).to_be_bytes());
        }
        // Its places in bytes are not stated.
        body.extend([0xff; 8]);
        if let Some(title) = &chapter.title {
            body.extend(text_frame("TIT2", title));
        }
        frames.extend(frame("CHAP", &body));
    }
    if ids.len() > MAX_ENTRIES {
        let mut table_ids = Vec::new();
        for (place, entries) in ids.chunks(MAX_ENTRIES).enumerate() {
            let id = format!("toc{place}\0");
            frames.extend(table_of_contents(&id, ORDERED, entries));
            table_ids.push(id);
        }
        ids = table_ids;
    }
    if !ids.is_empty() {
        frames.extend(table_of_contents("toc\0", TOP_LEVEL | ORDERED, &ids));
    }
    frames
}

fn table_of_contents(id: &str, flags: u8, entries: &[String]) -> Vec<u8> {
    frame("CTOC", &[id.as_bytes(), &[flags, entries.len() as u8], entries.concat().as_bytes()].concat())
}

fn id_of(name: &TagName) -> Option<&'static str> {
    Some(match name {
        TagName::Known(Tag::Title) => "TIT2",
        TagName::Known(Tag::Artist) => "TPE1",
        TagName::Known(Tag::Album) => "TALB",
        TagName::Known(Tag::AlbumArtist) => "TPE2",
        TagName::Known(Tag::Track) => "TRCK",
        TagName::Known(Tag::Disc) => "TPOS",
        TagName::Known(Tag::Date) => "TDRC",
        TagName::Known(Tag::OriginalDate) => "TDOR",
        TagName::Known(Tag::Genre) => "TCON",
        TagName::Known(Tag::Composer) => "TCOM",
        TagName::Known(Tag::Conductor) => "TPE3",
        TagName::Known(Tag::Grouping) => "TIT1",
        TagName::Known(Tag::Label) => "TPUB",
        TagName::Known(Tag::ArtistSort) => "TSOP",
        TagName::Known(Tag::AlbumSort) => "TSOA",
        TagName::Known(Tag::AlbumArtistSort) => "TSO2",
        TagName::Known(Tag::ComposerSort) => "TSOC",
        TagName::Known(Tag::Comment) => "COMM",
        TagName::Known(Tag::Compilation) => "TCMP",
        TagName::Other(name) if name == "COPYRIGHT" => "TCOP",
        TagName::Other(name) if name == "LYRICS" => "USLT",
        _ => return None,
    })
}
