//! ID3v1 and ID3v2.2 to 2.4. symphonia does not say which text claimed to be Latin-1, and loses
//! bytes of it, so `--encoding` could not be applied to what it reads.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use symphonia_metadata::utils::id3v1::get_genre_name;

use super::cover::{Covers, FRONT};
use super::{MAX_BYTES, Tags};
use crate::decode::Tag;
use crate::decode::span::Span;
use crate::source::Encoding;

pub(super) const V1_BYTES: usize = 128;

fn latin_1(bytes: &[u8], encoding: Option<Encoding>) -> String {
    encoding.map_or(WINDOWS_1252, |label| label.0).decode(bytes).0.into()
}

pub(super) fn read_id3v1(tag: &[u8; V1_BYTES], encoding: Option<Encoding>) -> Option<Tags> {
    let tag = tag.strip_prefix(b"TAG")?;
    let mut tags = Tags::default();
    for (name, field) in [("title", 0..30), ("artist", 30..60), ("album", 60..90), ("date", 90..94)] {
        tags.add(name, &latin_1(tag[field].split(|&byte| byte == 0).next()?, encoding));
    }
    if tag[122] == 0 {
        tags.add("track", &tag[123].to_string());
    }
    tags.add("genre", &get_genre_name(tag[124]).unwrap_or_default());
    Some(tags)
}

/// A number in big-endian digits of `bits` each.
fn number(bytes: &[u8], bits: u32) -> usize {
    bytes.iter().fold(0, |number, &byte| number << bits | usize::from(byte) & ((1 << bits) - 1))
}

/// The whole size of the tag that starts here.
pub fn id3v2_size(head: &[u8]) -> Option<u64> {
    let &[b'I', b'D', b'3', version @ 2..=4, 0, flags, ref size @ ..] = head.first_chunk::<10>()? else {
        return None;
    };
    Some(number(size, 7) as u64 + if version == 4 && flags & 0x10 != 0 { 20 } else { 10 })
}

/// Takes out the zeros that a writer put in so that no bytes look like the start of an MP3 frame.
fn resynchronised(bytes: &[u8], is_needed: bool) -> Cow<'_, [u8]> {
    let is_padding = |at: usize| at > 0 && bytes[at - 1..=at] == [0xff, 0];
    if !is_needed {
        return bytes.into();
    }
    (0..bytes.len()).filter(|&at| !is_padding(at)).map(|at| bytes[at]).collect()
}

/// In a damaged tag, the frames before the damage count.
pub fn read_id3v2(tag: Span, encoding: Option<Encoding>, covers: &mut Covers) -> Tags {
    let Some([b'I', b'D', b'3', version, _, flags]) = tag.array(0) else { return Tags::default() };
    let is_padded = version < 4 && flags & 0x80 != 0;
    let whole = if is_padded {
        Some(resynchronised(&tag.after(10).read(MAX_BYTES), true).into_owned())
    } else {
        None
    };
    let body = whole.as_deref().map_or(tag.after(10), Span::from);
    let has_extension = flags & 0x40 != 0;
    let extension = match body.array::<4>(0) {
        Some(size) if has_extension && version == 3 => number(&size, 8).saturating_add(4),
        Some(size) if has_extension && version == 4 => number(&size, 7),
        _ => 0,
    };
    read_frames(body.after(extension as u64), Form { version, flags, encoding, is_inner: false }, covers)
}

/// What the frames of a tag have in common.
#[derive(Clone, Copy)]
struct Form {
    version: u8,
    flags: u8,
    encoding: Option<Encoding>,
    /// Within a chapter.
    is_inner: bool,
}

fn read_frames(mut rest: Span, of_tag: Form, covers: &mut Covers) -> Tags {
    let Form { version, flags, encoding, is_inner } = of_tag;
    let mut tags = Tags::default();
    let width = if version == 2 { 3 } else { 4 };
    let header_bytes = if version == 2 { 6 } else { 10 };
    while let header = rest.read(header_bytes)
        && header.len() as u64 == header_bytes
        && header[0] != 0
    {
        let id = &header[..width];
        let after = rest.after(header_bytes);
        // Old iTunes wrote version 4 with the sizes of version 3.
        let sizes =
            [if version == 4 { 7 } else { 8 }, 8].map(|bits| number(&header[width..2 * width], bits) as u64);
        let leads_on = |&size: &u64| {
            after.split(size).is_some_and(|(_, next)| {
                next.read(width as u64).iter().all(|byte| matches!(byte, 0 | b'A'..=b'Z' | b'0'..=b'9'))
            })
        };
        let Some((frame, next)) = after.split(sizes.into_iter().find(leads_on).unwrap_or(sizes[0])) else {
            break;
        };
        rest = next;
        let form = if version == 2 { 0 } else { header[9] };
        // A frame that is compressed or encrypted is passed over.
        let is_sealed = if version == 4 { form & 0x0c != 0 } else { form & 0xc0 != 0 };
        // A group's id takes one byte before the content, and a stated length four.
        let skipped = if version == 4 { form >> 6 & 1 | (form & 1) << 2 } else { form >> 5 & 1 };
        let is_padded = version == 4 && (flags & 0x80 | form & 2) != 0;
        let content = |bytes: &[u8]| resynchronised(bytes, is_padded).get(skipped.into()..).map(Vec::from);
        match id {
            _ if is_sealed => {}
            b"APIC" | b"PIC" => covers.read_wrapped(frame, |bytes, covers| {
                if let Some(frame) = content(bytes) {
                    read_picture(&frame, version, covers);
                }
            }),
            b"CHAP" if !is_inner => {
                if let Some(frame) = content(&frame.read(MAX_BYTES)) {
                    read_chapter(&frame, of_tag, &mut tags);
                }
            }
            [b'T' | b'C' | b'R' | b'U' | b'M', ..] | b"GRP1" => {
                if let Some(frame) = content(&frame.read(MAX_BYTES)) {
                    read_frame(id, &frame, encoding, &mut tags);
                }
            }
            _ => {}
        }
    }
    tags
}

fn read_chapter(frame: &[u8], of_tag: Form, tags: &mut Tags) -> Option<()> {
    let (times, frames) = frame.get(frame.iter().position(|&byte| byte == 0)? + 1..)?.split_at_checked(16)?;
    let [start, end] = [0, 4].map(|at| number(&times[at..at + 4], 8) as f64 / 1e3);
    let own = read_frames(frames.into(), Form { flags: 0, is_inner: true, ..of_tag }, &mut Covers::default());
    tags.chapters.push(start, Some(end), own.text(Tag::Title));
    Some(())
}

fn read_picture(frame: &[u8], version: u8, covers: &mut Covers) -> Option<()> {
    let (&coding, rest) = frame.split_first()?;
    let format_bytes = if version == 2 { 3 } else { rest.iter().position(|&byte| byte == 0)? + 1 };
    let (&kind, described) = rest.get(format_bytes..)?.split_first()?;
    let unit = if matches!(coding, 1 | 2) { 2 } else { 1 };
    let description = described.chunks_exact(unit).position(|unit| unit.iter().all(|&byte| byte == 0))?;
    covers.offer(u64::from(kind) == FRONT, described[(description + 1) * unit..].into());
    Some(())
}

fn read_frame(id: &[u8], frame: &[u8], encoding: Option<Encoding>, tags: &mut Tags) -> Option<()> {
    let (&coding, bytes) = frame.split_first()?;
    let text = |bytes: &[u8]| {
        let text = match coding {
            0 => latin_1(bytes, encoding),
            1 => UTF_16LE.decode(bytes).0.into(),
            2 => UTF_16BE.decode(bytes).0.into(),
            _ => UTF_8.decode(bytes).0.into(),
        };
        // Each of several values has a byte order mark of its own.
        text.replace('\u{feff}', "")
    };
    match id {
        b"UFID" | b"UFI" => {
            let id = frame.strip_prefix(b"http://musicbrainz.org\0")?;
            tags.add("musicbrainz track id", &String::from_utf8_lossy(id));
        }
        b"TCON" | b"TCO" => {
            for value in text(bytes).split('\0') {
                tags.add("genre", &genre(value));
            }
        }
        b"TXXX" | b"TXX" => {
            let both = text(bytes);
            let (name, value) = both.split_once('\0')?;
            tags.add(name, value);
        }
        b"COMM" | b"COM" => tags.add("iTunSMPB", text(bytes.get(3..)?).strip_prefix("iTunSMPB\0")?),
        b"RVA2" => read_volume(frame, tags)?,
        _ => tags.add(name_of(id)?, &text(bytes)),
    }
    Some(())
}

/// The tag that a plain text frame holds.
fn name_of(id: &[u8]) -> Option<&'static str> {
    Some(match id {
        b"TIT2" | b"TT2" => "title",
        b"TPE1" | b"TP1" => "artist",
        b"TALB" | b"TAL" => "album",
        b"TPE2" | b"TP2" => "album artist",
        b"TRCK" | b"TRK" => "track",
        b"TPOS" | b"TPA" => "disc",
        b"TDRC" | b"TYER" | b"TYE" => "date",
        b"TDOR" | b"TORY" | b"TOR" => "original date",
        b"TCOM" | b"TCM" => "composer",
        b"TPE3" | b"TP3" => "conductor",
        b"TPE4" | b"TP4" => "performer",
        b"TIT1" | b"TT1" | b"GRP1" => "grouping",
        b"TPUB" | b"TPB" => "label",
        b"TSOP" | b"TSP" => "artist sort",
        b"TSOA" | b"TSA" => "album sort",
        b"TSO2" | b"TS2" => "album artist sort",
        b"TSOC" | b"TSC" => "composer sort",
        b"MVNM" => "movement",
        b"MVIN" => "movement number",
        _ => return None,
    })
}

/// `17` and `(17)` stand for a genre of ID3v1, and `(17)Indie` refines it.
fn genre(value: &str) -> String {
    let (code, name) = value.strip_prefix('(').and_then(|rest| rest.split_once(')')).unwrap_or((value, ""));
    match code.parse().ok().map(get_genre_name) {
        Some(_) if !name.is_empty() => name.into(),
        Some(known) => known.unwrap_or_default(),
        None => value.into(),
    }
}

fn read_volume(frame: &[u8], tags: &mut Tags) -> Option<()> {
    const MASTER: u8 = 1;
    let (name, channels) = frame.split_at(frame.iter().position(|&byte| byte == 0)?);
    let &[0, MASTER, high, low, bits, ref peak @ ..] = channels else { return None };
    let loudness =
        if name.eq_ignore_ascii_case(b"album") { &mut tags.album_loudness } else { &mut tags.track_loudness };
    loudness.decibels.get_or_insert(f32::from(i16::from_be_bytes([high, low])) / 512.0);
    if !(1..=32).contains(&bits) {
        return None;
    }
    let peak = peak.get(..usize::from(bits.div_ceil(8)))?;
    loudness.peak.get_or_insert(number(peak, 8) as f32 / 2f32.powi(i32::from(bits) - 1));
    Some(())
}
