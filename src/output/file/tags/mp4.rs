//! Sets the tags of an MP4 whose `moov` box is its last, so that no sound has to move.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use super::{cover_of, unexpected_layout};
use crate::decode::Tag;
use crate::output::Metadata;
use crate::output::file::metadata::{TagName, number_and_total};

const HEADER_BYTES: usize = 8;

// The types of an item's value.
const BINARY: u32 = 0;
const UTF_8: u32 = 1;
const JPEG: u32 = 13;
const PNG: u32 = 14;
const INTEGER: u32 = 21;
const BMP: u32 = 27;

fn boxed(kind: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [&((HEADER_BYTES + body.len()) as u32).to_be_bytes()[..], kind, body].concat()
}

/// A box whose body starts with a version and flags, which are 0.
fn full_box(kind: &[u8; 4], body: &[u8]) -> Vec<u8> {
    boxed(kind, &[&[0; 4], body].concat())
}

fn data(value_type: u32, value: &[u8]) -> Vec<u8> {
    boxed(b"data", &[&value_type.to_be_bytes()[..], &[0; 4], value].concat())
}

pub(super) fn set_tags(file: &File, metadata: &Metadata) -> io::Result<()> {
    let (place, size) = last_box(file)?;
    let mut old = vec![0; size as usize];
    file.read_exact_at(&mut old, place)?;
    if !is_kind(&old, b"moov") {
        return Err(unexpected_layout());
    }
    let mut movie = Vec::new();
    let mut user_data = meta(metadata);
    for child in children(&old)? {
        if is_kind(child, b"udta") {
            user_data.extend(children(child)?.into_iter().filter(|other| !is_kind(other, b"meta")).flatten());
        } else {
            movie.extend_from_slice(child);
        }
    }
    movie.extend(boxed(b"udta", &user_data));
    let movie = boxed(b"moov", &movie);
    file.write_all_at(&movie, place)?;
    file.set_len(place + movie.len() as u64)
}

/// Its place in the file, and its size.
fn last_box(file: &File) -> io::Result<(u64, u64)> {
    let length = file.metadata()?.len();
    let mut place = 0;
    loop {
        let mut short = [0; 4];
        file.read_exact_at(&mut short, place)?;
        let mut size = u64::from(u32::from_be_bytes(short));
        if size == 1 {
            let mut long = [0; 8];
            file.read_exact_at(&mut long, place + HEADER_BYTES as u64)?;
            size = u64::from_be_bytes(long);
        }
        if !(HEADER_BYTES as u64..=length - place).contains(&size) {
            return Err(unexpected_layout());
        }
        if place + size == length {
            return Ok((place, size));
        }
        place += size;
    }
}

fn is_kind(whole_box: &[u8], kind: &[u8; 4]) -> bool {
    whole_box[4..HEADER_BYTES] == *kind
}

fn children(whole_box: &[u8]) -> io::Result<Vec<&[u8]>> {
    let mut children = Vec::new();
    let mut rest = &whole_box[HEADER_BYTES..];
    while let Some(&size) = rest.first_chunk() {
        let size = u32::from_be_bytes(size) as usize;
        if !(HEADER_BYTES..=rest.len()).contains(&size) {
            return Err(unexpected_layout());
        }
        children.push(&rest[..size]);
        rest = &rest[size..];
    }
    Ok(children)
}

fn meta(metadata: &Metadata) -> Vec<u8> {
    let mut items = Vec::new();
    for (name, values) in metadata.tags_by_name() {
        items.extend(item(name, &values));
    }
    if let Some((media_type, picture)) = cover_of(metadata) {
        let value_type = match media_type {
            "image/jpeg" => JPEG,
            "image/png" => PNG,
            "image/bmp" => BMP,
            _ => BINARY,
        };
        items.extend(boxed(b"covr", &data(value_type, picture)));
    }
    let handler = full_box(b"hdlr", b"\0\0\0\0mdirappl\0\0\0\0\0\0\0\0\0");
    full_box(b"meta", &[handler, boxed(b"ilst", &items)].concat())
}

fn item(name: &TagName, values: &[&str]) -> Vec<u8> {
    if let TagName::Known(tag @ (Tag::Track | Tag::Disc)) = name
        && let Some([number, total]) = number_and_total(values[0])
    {
        let code = if *tag == Tag::Track { b"trkn" } else { b"disk" };
        return boxed(code, &data(BINARY, [0, number, total, 0].map(u16::to_be_bytes).as_flattened()));
    }
    if *name == TagName::Known(Tag::Compilation) {
        return boxed(b"cpil", &data(INTEGER, &[u8::from(values[0] != "0")]));
    }
    let texts = Vec::from_iter(values.iter().flat_map(|value| data(UTF_8, value.as_bytes())));
    match code_of(name) {
        Some(code) => boxed(code, &texts),
        None => {
            let owner = full_box(b"mean", b"com.apple.iTunes");
            boxed(b"----", &[owner, full_box(b"name", name.spelt().as_bytes()), texts].concat())
        }
    }
}

fn code_of(name: &TagName) -> Option<&'static [u8; 4]> {
    Some(match name {
        TagName::Known(Tag::Title) => b"\xa9nam",
        TagName::Known(Tag::Artist) => b"\xa9ART",
        TagName::Known(Tag::Album) => b"\xa9alb",
        TagName::Known(Tag::AlbumArtist) => b"aART",
        TagName::Known(Tag::Genre) => b"\xa9gen",
        TagName::Known(Tag::Date) => b"\xa9day",
        TagName::Known(Tag::Composer) => b"\xa9wrt",
        TagName::Known(Tag::Grouping) => b"\xa9grp",
        TagName::Known(Tag::Work) => b"\xa9wrk",
        TagName::Known(Tag::Movement) => b"\xa9mvn",
        TagName::Known(Tag::Comment) => b"\xa9cmt",
        TagName::Known(Tag::ArtistSort) => b"soar",
        TagName::Known(Tag::AlbumSort) => b"soal",
        TagName::Known(Tag::AlbumArtistSort) => b"soaa",
        TagName::Known(Tag::ComposerSort) => b"soco",
        TagName::Other(name) if name == "COPYRIGHT" => b"cprt",
        TagName::Other(name) if name == "LYRICS" => b"\xa9lyr",
        _ => return None,
    })
}
