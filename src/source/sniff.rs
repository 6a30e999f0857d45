//! What a source holds, by its first bytes. Its name counts only for playlists that are bare lines.

use quick_xml::Reader;
use quick_xml::events::Event;

use super::{Foreign, Input};
use crate::base::{Failure, Kind, Outcome, text};
use crate::source::Encoding;

/// Files with these extensions are taken for audio unread.
pub const AUDIO_EXTENSIONS: [&str; 23] = [
    "flac", "wav", "ogg", "oga", "opus", "mp3", "m4a", "m4b", "aac", "aif", "aiff", "aifc", "mka", "mp2",
    "rf64", "wave", "wma", "ape", "wv", "tta", "tak", "mpc", "oma",
];
/// Within so many bytes, audio shows that it is no text.
const TEXT_SAMPLE: usize = 4096;
/// Within so many bytes, XML comes to its root.
const PROLOGUE_SAMPLE: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ListFormat {
    M3u,
    Pls,
    Xspf,
    Cue,
    /// The sheet in a disc image's own tags.
    InnerCue,
    /// ASX or WPL.
    Microsoft,
    /// The tracks that yt-dlp has found on a web page.
    Page,
    /// RSS or Atom.
    Feed,
    /// A list of feeds.
    Opml,
}

impl ListFormat {
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "m3u" | "m3u8" => Some(Self::M3u),
            "pls" => Some(Self::Pls),
            "xspf" => Some(Self::Xspf),
            "cue" => Some(Self::Cue),
            "asx" | "wax" | "wvx" | "wpl" | "zpl" => Some(Self::Microsoft),
            "rss" | "atom" => Some(Self::Feed),
            "opml" => Some(Self::Opml),
            _ => None,
        }
    }

    pub fn is_cue(self) -> bool {
        matches!(self, Self::Cue | Self::InnerCue)
    }

    pub fn is_of_podcasts(self) -> bool {
        matches!(self, Self::Feed | Self::Opml)
    }

    /// Goes by the root of XML, whatever declarations and comments come before that.
    fn of_root(text: &str) -> Option<Self> {
        let mut reader = Reader::from_str(text);
        let root = loop {
            match reader.read_event().ok()? {
                Event::Start(root) => break root,
                Event::Text(text) if !text.trim().is_empty() => return None,
                Event::Eof => return None,
                _ => {}
            }
        };
        match &*root.local_name().into_inner().to_ascii_lowercase() {
            "rss" | "rdf" | "feed" => Some(Self::Feed),
            "opml" => Some(Self::Opml),
            _ => None,
        }
    }

    fn of_media_type(media_type: &str) -> Option<Self> {
        let marks = [
            ("mpegurl", Self::M3u),
            ("scpls", Self::Pls),
            ("xspf", Self::Xspf),
            ("ms-wax", Self::Microsoft),
            ("ms-asx", Self::Microsoft),
        ];
        marks.into_iter().find(|(mark, _)| media_type.contains(mark)).map(|(_, format)| format)
    }

    /// The format that a playlist's text declares.
    pub fn of_text(text: &str) -> Option<Self> {
        let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let starts = |mark| text::strip_prefix_any_case(text, mark).is_some();
        let has = |mark: &str| {
            text.as_bytes().windows(mark.len()).take(512).any(|it| it.eq_ignore_ascii_case(mark.as_bytes()))
        };
        if starts("#EXTM3U") || starts("#EXTINF") {
            Some(Self::M3u)
        } else if starts("[playlist]") {
            Some(Self::Pls)
        } else if let Some(format) = Self::of_root(text) {
            Some(format)
        } else if text.starts_with('<') && text.contains("xspf.org") {
            Some(Self::Xspf)
        } else if ["[reference]", "<asx", "<?wpl", "<?zpl", "<smil"].into_iter().any(starts)
            || (starts("<?xml") || starts("<!--")) && has("<asx")
        {
            Some(Self::Microsoft)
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
    /// A playlist whose entries are the pieces of one stream.
    Hls,
    /// It may still be audio after some junk, as MP3 often is.
    Unknown,
}

/// Fails for what is known and cannot be played, and says what it is.
pub fn sniff(input: &mut Input, extension: &str) -> Outcome<Content> {
    let named = ListFormat::of_extension(extension).or(ListFormat::of_media_type(input.media_type()));
    // No more than this yet: a pipe may have a short sound in it, and stay open.
    let is_marked = match input.peek(12)? {
        [] if ListFormat::of_extension(extension).is_none() => return Err(Failure::new("the file is empty")),
        [b'M', b'T', b'h', b'd', 0, ..] => {
            return Err(Failure::new("MIDI is not supported: it holds notes, not audio"));
        }
        head => starts_like_audio(head),
    };
    if is_marked && (named.is_none() || is_audio_and_no_text(input.peek(TEXT_SAMPLE)?)) {
        return Ok(Content::Audio);
    }
    if input.peek(1)? == b"G" && is_transport_stream(input.peek(512)?) {
        return Ok(Content::Audio);
    }
    let head = Encoding::text(None, input.peek(512)?).into_owned();
    if head.trim_start().starts_with('<') && is_dash(input.peek(TEXT_SAMPLE)?) {
        return Err(Failure::new("MPEG-DASH is not supported; use the stream's HLS address, if it has one"));
    }
    // Comments, a stylesheet or empty lines may put the root of a feed far in.
    if head.trim_start().chars().next().is_none_or(|first| first == '<')
        && let Some(format) = ListFormat::of_root(&Encoding::text(None, input.peek(PROLOGUE_SAMPLE)?))
    {
        return Ok(Content::List(format));
    }
    Ok(match ListFormat::of_text(&head).or(named) {
        Some(ListFormat::M3u) if is_hls(input.peek(1 << 16)?) => Content::Hls,
        Some(format) => Content::List(format),
        None if is_html(&head, input.media_type()) => {
            return Err(Failure::of_kind(Kind::WebPage, "a web page, not audio"));
        }
        None => Content::Unknown,
    })
}

/// Servers call audio HTML too, so their word counts only for what begins with a tag or with blank lines.
fn is_html(head: &str, media_type: &str) -> bool {
    let head = head.trim_start().to_ascii_lowercase();
    let may_be_markup = head.is_empty() || head.starts_with('<');
    head.starts_with("<!") || head.contains("<html") || may_be_markup && media_type.contains("html")
}

fn is_dash(head: &[u8]) -> bool {
    let text = Encoding::text(None, head);
    text.contains("<MPD") || text.contains(":MPD ")
}

fn is_hls(head: &[u8]) -> bool {
    let marks = ["#EXT-X-TARGETDURATION", "#EXT-X-STREAM-INF", "#EXT-X-MEDIA"];
    let text = String::from_utf8_lossy(head);
    text::numbered_lines(&text).any(|(_, line)| marks.iter().any(|mark| line.trim_start().starts_with(mark)))
}

/// MPEG-TS has no header, only a mark at the start of each packet.
pub fn is_transport_stream(head: &[u8]) -> bool {
    head.len() > 2 * 188 && head.iter().step_by(188).all(|&byte| byte == b'G')
}

/// A list of names may begin with one that spells a mark, such as "MAC OS.mp3". Unlike audio, it has no
/// control codes but those that divide text.
pub fn is_audio_and_no_text(head: &[u8]) -> bool {
    starts_like_audio(head) && head.iter().take(TEXT_SAMPLE).any(|byte| matches!(byte, 1..=8 | 14..=26))
}

fn starts_like_audio(head: &[u8]) -> bool {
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
    mpeg_frame || marks.iter().any(|&(offset, mark)| at(offset, mark)) || Foreign::of(head).is_some()
}
