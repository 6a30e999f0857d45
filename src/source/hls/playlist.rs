//! The text of an HLS playlist (RFC 8216). m3u8-rs ends a title at its first comma, refuses a target
//! duration with a fraction, and holds a kilobyte for each segment, so the text is read here.

use std::sync::Arc;

use crate::base::text::numbered_lines;
use crate::base::{Failure, Outcome, limits};
use crate::source::Encoding;

pub enum Playlist {
    Master(MasterPlaylist),
    Media(Media),
}

/// A playlist that lists other playlists.
#[derive(Default)]
pub struct MasterPlaylist {
    pub variants: Vec<Variant>,
    pub renditions: Vec<Rendition>,
}

pub struct Variant {
    pub uri: String,
    pub bandwidth: u64,
    /// In lower case, and empty if it states none.
    pub codecs: String,
    pub has_resolution: bool,
    pub audio_group: Option<String>,
}

/// Sound that variants refer to by its group. With no URI, it lies within the variant.
pub struct Rendition {
    pub uri: Option<String>,
    pub group: String,
    pub is_default: bool,
}

/// A playlist that lists segments.
#[derive(Default)]
pub struct Media {
    pub segments: Vec<SegmentInfo>,
    /// The number of the first segment.
    pub first_number: u64,
    pub target_seconds: f64,
    pub seconds: f64,
    pub has_ended: bool,
    /// The index of the first segment whose timestamps do not go on from those before it.
    pub first_discontinuity: Option<usize>,
}

/// What a playlist says of one segment.
pub struct SegmentInfo {
    pub resource: Resource,
    /// Seconds from the start of the playlist.
    pub start: f64,
    pub title: Option<Box<str>>,
    /// What a decoder has to read first, from `EXT-X-MAP`.
    pub header: Option<Arc<Resource>>,
    /// Whether the server says that it does not have it.
    pub is_gap: bool,
}

/// Bytes to fetch.
#[derive(PartialEq)]
pub struct Resource {
    pub uri: Box<str>,
    /// The first byte and the count, if it is only a part of its file.
    pub range: Option<(u64, u64)>,
    pub key: Option<Arc<AesKey>>,
}

/// For AES-128.
#[derive(PartialEq)]
pub struct AesKey {
    pub uri: String,
    /// Without one, each segment's number is used.
    pub iv: Option<u128>,
}

#[derive(Default)]
enum Encryption {
    #[default]
    Clear,
    Aes(Arc<AesKey>),
    /// It holds the name of the method.
    Unsupported(String),
}

/// What the tags since the last URI have said about the next one.
#[derive(Default)]
struct PendingTags {
    seconds: Option<f64>,
    title: Option<Box<str>>,
    range: Option<(u64, u64)>,
    is_gap: bool,
    has_usable_key: bool,
    variant: Option<Variant>,
}

#[derive(Default)]
struct PlaylistParser {
    master: MasterPlaylist,
    media: Media,
    pending: PendingTags,
    encryption: Encryption,
    header: Option<Arc<Resource>>,
    /// Where a byte range that states no offset starts.
    next_byte: u64,
}

pub fn parse(bytes: &[u8]) -> Outcome<Playlist> {
    let text = Encoding::text(None, bytes);
    let mut lines = numbered_lines(&text)
        .map(|(number, line)| (number, line.trim()))
        .filter(|(_, line)| !line.is_empty());
    if !lines.next().is_some_and(|(_, line)| line.to_ascii_uppercase().starts_with("#EXTM3U")) {
        return Err(Failure::new("it is not a valid HLS playlist"));
    }
    let mut parser = PlaylistParser::default();
    for (number, line) in lines {
        parser.read_line(line).map_err(|failure| failure.about(format!("line {number}")))?;
        if parser.count() > limits::HLS_SEGMENTS {
            return Err(limits::too_many_segments());
        }
    }
    let PlaylistParser { master, media, .. } = parser;
    let lists_playlists = !master.variants.is_empty() || !master.renditions.is_empty();
    if lists_playlists && media.segments.is_empty() {
        Ok(Playlist::Master(master))
    } else {
        Ok(Playlist::Media(media))
    }
}

impl PlaylistParser {
    fn count(&self) -> usize {
        self.media.segments.len() + self.master.variants.len() + self.master.renditions.len()
    }

    fn read_line(&mut self, line: &str) -> Outcome {
        let Some(tag) = line.strip_prefix('#') else { return self.read_uri(line) };
        let (name, value) = tag.split_once(':').unwrap_or((tag, ""));
        let value = value.trim();
        match name.trim_end().to_ascii_uppercase().as_str() {
            "EXTINF" => {
                let (duration, title) = value.split_once(',').unwrap_or((value, ""));
                self.pending.seconds = seconds(duration);
                let title = title.trim();
                self.pending.title = if title.is_empty() { None } else { Some(title.into()) };
            }
            "EXT-X-BYTERANGE" => self.pending.range = Some(byte_range(value, self.next_byte)?),
            "EXT-X-GAP" => self.pending.is_gap = true,
            "EXT-X-KEY" => self.read_key(value)?,
            "EXT-X-MAP" => self.read_map(value)?,
            "EXT-X-DISCONTINUITY" if !self.media.segments.is_empty() => {
                self.media.first_discontinuity.get_or_insert(self.media.segments.len());
            }
            "EXT-X-TARGETDURATION" => self.media.target_seconds = seconds(value).unwrap_or_default(),
            "EXT-X-MEDIA-SEQUENCE" => {
                self.media.first_number = value.parse().or(Err(Failure::new("expected a whole number")))?;
            }
            "EXT-X-ENDLIST" => self.media.has_ended = true,
            "EXT-X-PLAYLIST-TYPE" if value.eq_ignore_ascii_case("VOD") => self.media.has_ended = true,
            "EXT-X-STREAM-INF" => self.pending.variant = Some(variant(value)),
            "EXT-X-MEDIA" if has_word(value, "TYPE", "AUDIO") => self.master.renditions.push(Rendition {
                uri: attribute(value, "URI").map(String::from),
                group: attribute(value, "GROUP-ID").unwrap_or_default().into(),
                is_default: has_word(value, "DEFAULT", "YES"),
            }),
            _ => {}
        }
        Ok(())
    }

    fn read_uri(&mut self, uri: &str) -> Outcome {
        let pending = std::mem::take(&mut self.pending);
        if let Some(variant) = pending.variant {
            self.master.variants.push(Variant { uri: uri.into(), ..variant });
            return Ok(());
        }
        // In a master playlist, a line that no tag introduces means nothing.
        if pending.seconds.is_none() && !self.master.variants.is_empty() {
            return Ok(());
        }
        self.next_byte = pending.range.map_or(0, |(first, count)| first.saturating_add(count));
        let row = SegmentInfo {
            resource: Resource { uri: uri.into(), range: pending.range, key: self.key()? },
            start: self.media.seconds,
            title: pending.title,
            header: self.header.clone(),
            is_gap: pending.is_gap,
        };
        self.media.segments.push(row);
        self.media.seconds += pending.seconds.unwrap_or(self.media.target_seconds);
        Ok(())
    }

    fn read_key(&mut self, list: &str) -> Outcome {
        let method = attribute(list, "METHOD").unwrap_or_default().to_ascii_uppercase();
        let is_open = attribute(list, "KEYFORMAT").is_none_or(|format| format == "identity");
        if method == "NONE" {
            self.encryption = Encryption::Clear;
        } else if method == "AES-128" && is_open {
            let uri = attribute(list, "URI").ok_or(Failure::new("the key has no URI"))?;
            let iv = attribute(list, "IV").map(hexadecimal).transpose()?;
            self.encryption = Encryption::Aes(Arc::new(AesKey { uri: uri.into(), iv }));
            self.pending.has_usable_key = true;
        } else if !self.pending.has_usable_key {
            // One key may be offered in several forms, of which one is enough.
            self.encryption = Encryption::Unsupported(if is_open { method } else { "DRM".into() });
        }
        Ok(())
    }

    fn read_map(&mut self, list: &str) -> Outcome {
        let uri = attribute(list, "URI").ok_or(Failure::new("the map has no URI"))?;
        let range = attribute(list, "BYTERANGE").map(|range| byte_range(range, 0)).transpose()?;
        self.header = Some(Arc::new(Resource { uri: uri.into(), range, key: self.key()? }));
        Ok(())
    }

    fn key(&self) -> Outcome<Option<Arc<AesKey>>> {
        match &self.encryption {
            Encryption::Clear => Ok(None),
            Encryption::Aes(key) => Ok(Some(key.clone())),
            Encryption::Unsupported(method) => {
                Err(Failure::new(format!("HLS that is encrypted with {method} is not supported; AES-128 is")))
            }
        }
    }
}

/// Its URI is on a later line.
fn variant(list: &str) -> Variant {
    Variant {
        uri: String::new(),
        bandwidth: attribute(list, "BANDWIDTH").and_then(|bits| bits.parse::<f64>().ok()).unwrap_or(0.0)
            as u64,
        codecs: attribute(list, "CODECS").unwrap_or_default().to_ascii_lowercase(),
        has_resolution: attribute(list, "RESOLUTION").is_some(),
        audio_group: attribute(list, "AUDIO").map(String::from),
    }
}

fn seconds(text: &str) -> Option<f64> {
    text.split_whitespace().next()?.parse().ok().filter(|seconds| (0.0..1e9).contains(seconds))
}

fn hexadecimal(text: &str) -> Outcome<u128> {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    u128::from_str_radix(digits, 16).or(Err(Failure::new("the IV is not a hexadecimal number of 128 bits")))
}

/// The first byte and the count in `COUNT[@FIRST]`.
fn byte_range(text: &str, next_byte: u64) -> Outcome<(u64, u64)> {
    let number = |text: &str| text.trim().parse::<u64>().or(Err(Failure::new("the byte range is not valid")));
    match text.split_once('@') {
        Some((count, first)) => Ok((number(first)?, number(count)?)),
        None => Ok((next_byte, number(text)?)),
    }
}

/// The value of `name` in a list such as `A=1,B="x,y"`, without its quotes.
pub fn attribute<'a>(mut list: &'a str, name: &str) -> Option<&'a str> {
    loop {
        let (key, rest) = list.split_once('=')?;
        let rest = rest.trim_start();
        let (value, after) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
            None => rest.split_once(',').unwrap_or((rest, "")),
        };
        if key.trim_matches([',', ' ', '\t']).eq_ignore_ascii_case(name) {
            return Some(value.trim());
        }
        list = after;
    }
}

fn has_word(list: &str, name: &str, word: &str) -> bool {
    attribute(list, name).is_some_and(|value| value.eq_ignore_ascii_case(word))
}
