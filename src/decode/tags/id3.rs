//! ID3v2.2 to 2.4. symphonia does not say which text claimed to be Latin-1, and loses bytes of it,
//! so `--encoding` could not be applied to what it reads.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use super::extras::{Extras, FRONT, TaggedLyrics};
use super::id3v1::{genres, latin_1};
use super::{MAX_BYTES, Tag, Tags};
use crate::decode::span::Span;
use crate::source::Encoding;

/// The size of a tag's header, and of its footer.
const HEADER_BYTES: u64 = 10;

// The flags of a tag.
const UNSYNCHRONISED: u8 = 0x80;
const HAS_EXTENSION: u8 = 0x40;
const HAS_FOOTER: u8 = 0x10;

/// Reads a number in big-endian digits of `bits` each.
fn number(bytes: &[u8], bits: u32) -> u64 {
    let mask = (1 << bits) - 1;
    bytes.iter().fold(0, |number, &byte| (number << bits) | (u64::from(byte) & mask))
}

/// The whole size of the tag that starts here.
pub fn id3v2_size(head: &[u8]) -> Option<u64> {
    let &[b'I', b'D', b'3', version @ 2..=4, 0, flags, ref size @ ..] = head.first_chunk::<10>()? else {
        return None;
    };
    let footer = if version == 4 && flags & HAS_FOOTER != 0 { HEADER_BYTES } else { 0 };
    Some(HEADER_BYTES + number(size, 7) + footer)
}

/// The whole size of the tag that ends with these bytes, if they are a footer.
pub(super) fn size_by_footer(footer: &[u8; HEADER_BYTES as usize]) -> Option<u64> {
    let [b'3', b'D', b'I', 4, 0, _, size @ ..] = footer else { return None };
    Some(number(size, 7) + 2 * HEADER_BYTES)
}

/// Takes out the zeros that a writer put in so that no bytes look like the start of an MP3 frame.
fn resynchronised(bytes: &[u8]) -> Vec<u8> {
    let is_padding = |at: usize| at > 0 && bytes[at - 1..=at] == [0xff, 0];
    (0..bytes.len()).filter(|&at| !is_padding(at)).map(|at| bytes[at]).collect()
}

/// In a damaged tag, the frames before the damage count.
pub fn read_id3v2(tag: Span, encoding: Option<Encoding>, extras: &mut Extras) -> Tags {
    let Some([b'I', b'D', b'3', version, _, flags]) = tag.array(0) else { return Tags::default() };
    let is_unsynchronised = flags & UNSYNCHRONISED != 0;
    let restored;
    let mut body = tag.after(HEADER_BYTES);
    // Before version 4, the zeros are put into the tag as a whole, and not into each frame.
    if is_unsynchronised && version < 4 {
        restored = resynchronised(&body.read(MAX_BYTES));
        body = Span::from(&restored[..]);
    }
    if flags & HAS_EXTENSION != 0
        && let Some(size) = body.array::<4>(0)
    {
        match version {
            3 => body = body.after(4 + number(&size, 8)),
            4 => body = body.after(number(&size, 7)),
            _ => {}
        }
    }
    read_frames(body, TagFormat { version, is_unsynchronised, encoding, is_in_chapter: false }, extras)
}

/// What the frames of a tag have in common.
#[derive(Clone, Copy)]
struct TagFormat {
    version: u8,
    is_unsynchronised: bool,
    encoding: Option<Encoding>,
    is_in_chapter: bool,
}

struct Id3Frame<'a> {
    id: Vec<u8>,
    body: Span<'a>,
    /// Whether it is compressed or encrypted.
    is_unreadable: bool,
    is_unsynchronised: bool,
    /// The bytes before the content: one for a group's id, and four for a stated length.
    prefix_bytes: usize,
}

impl<'a> Id3Frame<'a> {
    /// The frame that starts here, and what follows it.
    fn split_off(span: Span<'a>, format: TagFormat) -> Option<(Self, Span<'a>)> {
        let width = if format.version == 2 { 3 } else { 4 };
        let header_bytes = if format.version == 2 { 6 } else { 10 };
        let header = span.read(header_bytes);
        if header.len() as u64 != header_bytes || header[0] == 0 {
            return None;
        }
        let after = span.after(header_bytes);
        let (body, rest) = after.split(frame_size(&header[width..2 * width], after, format.version))?;
        // Some taggers put the three letters of version 2 into a later tag, and pad them.
        let id = match &header[..width] {
            [short @ .., 0 | b' '] => short.to_vec(),
            id => id.to_vec(),
        };
        let mut frame = Self { id, body, is_unreadable: false, is_unsynchronised: false, prefix_bytes: 0 };
        let has_flag = |mask: u8| header[9] & mask != 0;
        if format.version == 4 {
            frame.is_unreadable = has_flag(0x0c);
            frame.is_unsynchronised = format.is_unsynchronised || has_flag(0x02);
            frame.prefix_bytes = usize::from(has_flag(0x40)) + if has_flag(0x01) { 4 } else { 0 };
        } else if format.version != 2 {
            frame.is_unreadable = has_flag(0xc0);
            frame.prefix_bytes = usize::from(has_flag(0x20));
        }
        Some((frame, rest))
    }

    /// `body` is this frame's, once it has been read.
    fn content(&self, body: &[u8]) -> Vec<u8> {
        let mut bytes = if self.is_unsynchronised { resynchronised(body) } else { body.to_vec() };
        bytes.drain(..self.prefix_bytes.min(bytes.len()));
        bytes
    }

    fn read(&self) -> Vec<u8> {
        self.content(&self.body.read(MAX_BYTES))
    }
}

/// Old iTunes wrote version 4 with the sizes of version 3, so the size that leads to a frame is taken.
fn frame_size(digits: &[u8], after_header: Span, version: u8) -> u64 {
    let plain = number(digits, 8);
    if version != 4 {
        return plain;
    }
    let leads_to_a_frame = |size: u64| {
        let Some((_, next)) = after_header.split(size) else { return false };
        let id = next.read(4);
        id.strip_suffix(b" ").unwrap_or(&id).iter().all(|byte| matches!(byte, 0 | b'A'..=b'Z' | b'0'..=b'9'))
    };
    let synchsafe = number(digits, 7);
    if !leads_to_a_frame(synchsafe) && leads_to_a_frame(plain) { plain } else { synchsafe }
}

fn read_frames(mut rest: Span, format: TagFormat, extras: &mut Extras) -> Tags {
    let mut tags = Tags::default();
    while let Some((frame, after)) = Id3Frame::split_off(rest, format) {
        rest = after;
        if frame.is_unreadable {
            continue;
        }
        match &frame.id[..] {
            b"APIC" | b"PIC" => extras.read_wrapped_picture(frame.body, |body, extras| {
                read_picture(&frame.id, &frame.content(body), extras);
            }),
            b"CHAP" if !format.is_in_chapter => {
                read_chapter(&frame.read(), format, &mut tags);
            }
            b"RVA2" => {
                read_volume(&frame.read(), &mut tags);
            }
            b"UFID" | b"UFI" => {
                if let Some(id) = frame.read().strip_prefix(b"http://musicbrainz.org\0") {
                    tags.add_values(Tag::TrackId, &String::from_utf8_lossy(id));
                }
            }
            b"COMM" | b"COM" => {
                read_comment(&frame.read(), format.encoding, &mut tags);
            }
            b"USLT" | b"ULT" => {
                extras.offer_lyrics(frame.body.len, || read_lyrics(&frame.read(), format.encoding));
            }
            b"SYLT" | b"SLT" => {
                extras.offer_lyrics(frame.body.len, || read_synchronised(&frame.read(), format.encoding));
            }
            [b'T' | b'M' | b'X', ..] | b"GRP1" => {
                read_text(&frame.id, &frame.read(), format.encoding, &mut tags, extras);
            }
            _ => {}
        }
    }
    tags
}

fn read_chapter(content: &[u8], format: TagFormat, tags: &mut Tags) -> Option<()> {
    let after_id = &content[memchr::memchr(0, content)? + 1..];
    let (times, frames) = after_id.split_at_checked(16)?;
    let start = number(&times[..4], 8) as f64 / 1e3;
    let end = number(&times[4..8], 8) as f64 / 1e3;
    let format = TagFormat { is_unsynchronised: false, is_in_chapter: true, ..format };
    let own = read_frames(frames.into(), format, &mut Extras::default());
    tags.chapters.push(start, Some(end), own.text(Tag::Title));
    Some(())
}

fn read_picture(id: &[u8], content: &[u8], extras: &mut Extras) -> Option<()> {
    let (&coding, rest) = content.split_first()?;
    let format_bytes = if id == b"PIC" { 3 } else { memchr::memchr(0, rest)? + 1 };
    let (&kind, described) = rest.get(format_bytes..)?.split_first()?;
    let (_description, picture) = split_text(coding, described)?;
    extras.offer_picture(u64::from(kind) == FRONT, picture.into());
    Some(())
}

/// The text up to its terminator, and what follows that.
fn split_text(coding: u8, bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let unit = if matches!(coding, 1 | 2) { 2 } else { 1 };
    let length = unit * bytes.chunks_exact(unit).position(|unit| unit.iter().all(|&byte| byte == 0))?;
    Some((&bytes[..length], &bytes[length + unit..]))
}

fn read_lyrics(content: &[u8], encoding: Option<Encoding>) -> Option<TaggedLyrics> {
    let (&coding, rest) = content.split_first()?;
    let (_description, text) = split_text(coding, rest.get(3..)?)?;
    Some(TaggedLyrics::Text(decode(coding, text, encoding)))
}

fn read_synchronised(content: &[u8], encoding: Option<Encoding>) -> Option<TaggedLyrics> {
    const MPEG_FRAMES: u8 = 1;
    // The kinds of content above 2 are not words, but such things as chords.
    let &[coding, _, _, _, unit, 0..=2, ref described @ ..] = content else { return None };
    let (_description, mut rest) = split_text(coding, described)?;
    let mut pieces = Vec::new();
    while let Some((text, after_text)) = split_text(coding, rest)
        && let Some((time, after_time)) = after_text.split_first_chunk()
    {
        pieces.push((u32::from_be_bytes(*time), decode(coding, text, encoding)));
        rest = after_time;
    }
    Some(TaggedLyrics::Synchronised {
        lines: joined_syllables(pieces),
        counts_mpeg_frames: unit == MPEG_FRAMES,
    })
}

/// The standard times each syllable and marks the ends of lines. Most taggers time whole lines, and mark none.
fn joined_syllables(pieces: Vec<(u32, String)>) -> Vec<(u32, String)> {
    const LINE_ENDS: [char; 2] = ['\n', '\r'];
    let breaks_between =
        |before: &str, after: &str| before.ends_with(LINE_ENDS) || after.starts_with(LINE_ENDS);
    if !pieces.windows(2).any(|pair| breaks_between(&pair[0].1, &pair[1].1)) {
        return pieces;
    }
    let mut lines: Vec<(u32, String)> = Vec::new();
    for (time, text) in pieces {
        match lines.last_mut() {
            Some((_, line)) if !breaks_between(line, &text) => line.push_str(&text),
            _ => lines.push((time, text)),
        }
    }
    lines
}

fn decode(coding: u8, bytes: &[u8], encoding: Option<Encoding>) -> String {
    let text = match coding {
        0 => latin_1(bytes, encoding),
        1 => UTF_16LE.decode(bytes).0.into(),
        2 => UTF_16BE.decode(bytes).0.into(),
        _ => UTF_8.decode(bytes).0.into(),
    };
    // Each of several values has a byte order mark of its own.
    text.replace('\u{feff}', "")
}

/// A comment with a description holds some program's data, and is not meant for people.
fn read_comment(content: &[u8], encoding: Option<Encoding>, tags: &mut Tags) -> Option<()> {
    let (&coding, rest) = content.split_first()?;
    let after_language = decode(coding, rest.get(3..)?, encoding);
    let (description, text) = after_language.split_once('\0')?;
    match description {
        "" | "Comment" | "comment" | "ID3v1 Comment" => tags.add_values(Tag::Comment, text),
        "iTunSMPB" | "iTunNORM" => tags.add(description, text),
        _ => {}
    }
    Some(())
}

fn read_text(
    id: &[u8],
    content: &[u8],
    encoding: Option<Encoding>,
    tags: &mut Tags,
    extras: &mut Extras,
) -> Option<()> {
    let (&coding, bytes) = content.split_first()?;
    let text = decode(coding, bytes, encoding);
    match id {
        b"TCON" | b"TCO" => {
            for genre in text.split('\0').flat_map(genres) {
                tags.add_values(Tag::Genre, &genre);
            }
        }
        b"TXXX" | b"TXX" => {
            let (name, value) = text.split_once('\0')?;
            tags.add(name, value);
            extras.offer_text(name, value);
        }
        _ => tags.add_values(tag_of(id)?, &text),
    }
    Some(())
}

/// The tag that a plain text frame holds. The names of every version count in any other.
fn tag_of(id: &[u8]) -> Option<Tag> {
    Some(match id {
        b"TIT2" | b"TT2" => Tag::Title,
        b"TPE1" | b"TP1" => Tag::Artist,
        b"TALB" | b"TAL" => Tag::Album,
        b"TPE2" | b"TP2" => Tag::AlbumArtist,
        b"TRCK" | b"TRK" => Tag::Track,
        b"TPOS" | b"TPA" => Tag::Disc,
        b"TDRC" | b"TYER" | b"TYE" => Tag::Date,
        b"TDOR" | b"XDOR" | b"TORY" | b"TOR" => Tag::OriginalDate,
        b"TCOM" | b"TCM" => Tag::Composer,
        b"TPE3" | b"TP3" => Tag::Conductor,
        b"TPE4" | b"TP4" => Tag::Performer,
        b"TIT1" | b"TT1" | b"GRP1" => Tag::Grouping,
        b"TPUB" | b"TPB" => Tag::Label,
        b"TSOP" | b"XSOP" | b"TSP" => Tag::ArtistSort,
        b"TSOA" | b"XSOA" | b"TSA" => Tag::AlbumSort,
        b"TSO2" | b"TS2" => Tag::AlbumArtistSort,
        b"TSOC" | b"TSC" => Tag::ComposerSort,
        b"TCMP" | b"TCP" => Tag::Compilation,
        b"MVNM" => Tag::Movement,
        b"MVIN" => Tag::MovementNumber,
        _ => return None,
    })
}

fn read_volume(content: &[u8], tags: &mut Tags) -> Option<()> {
    const MASTER: u8 = 1;
    let (name, channels) = content.split_at(memchr::memchr(0, content)?);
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
