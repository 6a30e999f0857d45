//! ID3v1 and ID3v2.2 to 2.4. symphonia does not say which text claimed to be Latin-1, and loses
//! bytes of it, so `--encoding` could not be applied to what it reads.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use symphonia_metadata::utils::id3v1::get_genre_name;

use super::cover::{Covers, FRONT};
use super::{MOST_BYTES, Tags};
use crate::decode::Tag;
use crate::decode::span::Span;
use crate::source::Encoding;

pub(super) const V1_BYTES: usize = 128;

fn latin_1(bytes: &[u8], encoding: Option<Encoding>) -> String {
    encoding.map_or(WINDOWS_1252, |label| label.0).decode(bytes).0.into()
}

pub(super) fn read_id3v1(tag: &[u8; V1_BYTES], encoding: Option<Encoding>) -> Option<Tags> {
    let (tag, mut tags) = (tag.strip_prefix(b"TAG")?, Tags::default());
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
    match is_needed {
        true => (0..bytes.len()).filter(|&at| !is_padding(at)).map(|at| bytes[at]).collect(),
        false => bytes.into(),
    }
}

/// Of a damaged tag, the frames before the damage count.
pub fn read_id3v2(tag: Span, encoding: Option<Encoding>, covers: &mut Covers) -> Tags {
    let Some([b'I', b'D', b'3', version, _, flags]) = tag.array(0) else { return Tags::default() };
    let is_padded = version < 4 && flags & 0x80 != 0;
    let whole = is_padded.then(|| resynchronised(&tag.after(10).read(MOST_BYTES), true).into_owned());
    let body = whole.as_deref().map_or(tag.after(10), Span::from);
    let extension = match (version, body.array::<4>(0).filter(|_| flags & 0x40 != 0)) {
        (3, Some(size)) => number(&size, 8).saturating_add(4),
        (4, Some(size)) => number(&size, 7),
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
    let (Form { version, flags, encoding, is_inner }, mut tags) = (of_tag, Tags::default());
    let (width, header_bytes) = if version == 2 { (3, 6) } else { (4, 10) };
    while let header = rest.read(header_bytes)
        && header.len() as u64 == header_bytes
        && header[0] != 0
    {
        let (id, after) = (&header[..width], rest.after(header_bytes));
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
        let (is_sealed, skipped) = match version {
            4 => (form & 0x0c != 0, form >> 6 & 1 | (form & 1) << 2),
            _ => (form & 0xc0 != 0, form >> 5 & 1),
        };
        let is_padded = version == 4 && (flags & 0x80 | form & 2) != 0;
        let content = |bytes: &[u8]| resynchronised(bytes, is_padded).get(skipped.into()..).map(Vec::from);
        match id {
            _ if is_sealed => {}
            b"APIC" | b"PIC" => covers.read_wrapped(frame, |bytes, covers| {
                content(bytes).and_then(|frame| read_picture(&frame, version, covers));
            }),
            b"CHAP" if !is_inner => {
                _ = content(&frame.read(MOST_BYTES)).and_then(|it| read_chapter(&it, of_tag, &mut tags))
            }
            [b'T' | b'C' | b'R' | b'U' | b'M', ..] | b"GRP1" => {
                content(&frame.read(MOST_BYTES))
                    .and_then(|frame| read_frame(id, &frame, encoding, &mut tags));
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
    let name = match id {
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
        b"UFID" | b"UFI" => {
            let id = frame.strip_prefix(b"http://musicbrainz.org\0");
            return id.map(|id| tags.add("musicbrainz track id", &String::from_utf8_lossy(id)));
        }
        b"TCON" | b"TCO" => {
            text(bytes).split('\0').for_each(|value| tags.add("genre", &genre(value)));
            return None;
        }
        b"TXXX" | b"TXX" => return text(bytes).split_once('\0').map(|(name, value)| tags.add(name, value)),
        b"COMM" | b"COM" => {
            return text(bytes.get(3..)?).strip_prefix("iTunSMPB\0").map(|value| tags.add("iTunSMPB", value));
        }
        b"RVA2" => return read_volume(frame, tags),
        _ => return None,
    };
    tags.add(name, &text(bytes));
    Some(())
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
    let peak = peak.get(..usize::from(bits.div_ceil(8))).filter(|_| (1..=32).contains(&bits))?;
    loudness.peak.get_or_insert(number(peak, 8) as f32 / 2f32.powi(i32::from(bits) - 1));
    Some(())
}
