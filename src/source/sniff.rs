//! What a source holds, by its first bytes. Its name counts only for playlists that are bare lines.

use super::Input;
use crate::base::{Failure, Outcome, text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ListFormat {
    M3u,
    Pls,
    Xspf,
    Cue,
}

impl ListFormat {
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "m3u" | "m3u8" => Some(Self::M3u),
            "pls" => Some(Self::Pls),
            "xspf" => Some(Self::Xspf),
            "cue" => Some(Self::Cue),
            _ => None,
        }
    }

    fn of_media_type(media_type: &str) -> Option<Self> {
        let marks = [("mpegurl", Self::M3u), ("scpls", Self::Pls), ("xspf", Self::Xspf)];
        marks.into_iter().find(|(mark, _)| media_type.contains(mark)).map(|(_, format)| format)
    }

    /// The format that a playlist's text declares.
    pub fn of_text(text: &str) -> Option<Self> {
        let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let starts = |mark| text::strip_prefix_any_case(text, mark).is_some();
        if starts("#EXTM3U") || starts("#EXTINF") {
            Some(Self::M3u)
        } else if starts("[playlist]") {
            Some(Self::Pls)
        } else if text.starts_with('<') && text.contains("xspf.org") {
            Some(Self::Xspf)
        } else {
            None
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// It starts like a format of audio.
    Audio,
    List(ListFormat),
    /// It may still be audio after some junk, as MP3 often is.
    Unknown,
}

/// Fails for what is known and cannot be played, and says what it is.
pub fn sniff(input: &mut Input, extension: &str) -> Outcome<Content> {
    // No more than this yet: a pipe may have a short sound in it, and stay open.
    match input.peek(12)? {
        [] if ListFormat::of_extension(extension).is_none() => return Err(Failure::new("the file is empty")),
        [0x30, 0x26, 0xb2, 0x75, ..] => return Err(Failure::new("WMA (ASF) is not supported")),
        [b'M', b'A', b'C', b' ', _, 0x0f, ..] => {
            return Err(Failure::new("Monkey's Audio (APE) is not supported"));
        }
        [b'w', b'v', b'p', b'k', ..] => return Err(Failure::new("WavPack is not supported")),
        [b'M', b'T', b'h', b'd', 0, ..] => {
            return Err(Failure::new("MIDI is not supported: it holds notes, not audio"));
        }
        [0x0b, 0x77, ..] => return Err(Failure::new("AC-3 is not supported")),
        head if is_audio(head) => return Ok(Content::Audio),
        _ => {}
    }
    let named = ListFormat::of_extension(extension).or(ListFormat::of_media_type(input.media_type()));
    let (head, ..) = encoding_rs::UTF_8.decode(input.peek(512)?);
    Ok(match ListFormat::of_text(&head).or(named) {
        Some(format) => Content::List(format),
        None if head.trim_start().starts_with("<!") || head.contains("<html") => {
            return Err(Failure::new("a web page, not audio"));
        }
        None => Content::Unknown,
    })
}

fn is_audio(head: &[u8]) -> bool {
    let at = |offset: usize, mark: &[u8]| head.get(offset..).is_some_and(|rest| rest.starts_with(mark));
    // 0xff 0xfe is also the mark of UTF-16, and only MPEG layer I, which is not decoded.
    let mpeg_frame = matches!(head, [0xff, 0xe0..=0xfd, ..]);
    let marks: [(usize, &[u8]); 9] = [
        (0, b"OggS\0"),
        (0, b"fLaC"),
        (0, b"ID3\x02"),
        (0, b"ID3\x03"),
        (0, b"ID3\x04"),
        (0, b"\x1a\x45\xdf\xa3"),
        (4, b"ftyp"),
        (8, b"WAVE"),
        (8, b"AIF"),
    ];
    mpeg_frame || marks.iter().any(|&(offset, mark)| at(offset, mark))
}
