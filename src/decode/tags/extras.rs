//! What is too large to keep with a track's tags: its pictures and its lyrics.

use crate::base::{Outcome, limits};
use crate::decode::span::Span;

/// The picture type that ID3 and FLAC give a front cover.
pub(super) const FRONT: u64 = 3;
/// A file may have lyrics in several languages and schemes. No more than these are looked at.
const MAX_LYRICS: usize = 8;

/// Lyrics as a tag holds them.
pub enum TaggedLyrics {
    /// Plain text or LRC.
    Text(String),
    /// The lines of ID3's SYLT frame. Their times are in milliseconds, unless they count MPEG frames.
    Synchronised { lines: Vec<(u32, String)>, counts_mpeg_frames: bool },
}

/// Keeps what is wanted of the pictures and lyrics that a reader of tags comes across. By default it
/// wants neither, and neither is read.
#[derive(Default)]
pub struct Extras {
    wants_cover: bool,
    cover: Option<Outcome<Vec<u8>>>,
    wants_lyrics: bool,
    lyrics: Vec<Outcome<TaggedLyrics>>,
}

impl Extras {
    pub fn wanting_cover() -> Self {
        Self { wants_cover: true, ..Self::default() }
    }

    pub fn wanting_lyrics() -> Self {
        Self { wants_lyrics: true, ..Self::default() }
    }

    pub fn into_cover(self) -> Outcome<Option<Vec<u8>>> {
        self.cover.transpose()
    }

    pub fn into_lyrics(self) -> Outcome<Vec<TaggedLyrics>> {
        self.lyrics.into_iter().collect()
    }

    /// For a picture whose head has to be decoded before it can be offered.
    pub(super) fn read_wrapped_picture(&mut self, wrapped: Span, unwrap: impl FnOnce(&[u8], &mut Self)) {
        if !self.wants_cover {
            return;
        }
        if wrapped.len / 2 > limits::COVER_BYTES {
            // It is too large in any wrapping, which the offer reports.
            self.offer_picture(false, wrapped);
        } else {
            unwrap(&wrapped.read(wrapped.len), self);
        }
    }

    /// The first front cover wins, and failing that the first picture.
    pub fn offer_picture(&mut self, is_front: bool, picture: Span) {
        if self.wants_cover && picture.len > 0 && (is_front || self.cover.is_none()) {
            self.cover = Some(limits::check_cover(picture.len).map(|()| picture.read(picture.len).into()));
            self.wants_cover = !is_front;
        }
    }

    /// Calls `read` only if lyrics are wanted and their `size` is within the limit.
    pub(super) fn offer_lyrics(&mut self, size: u64, read: impl FnOnce() -> Option<TaggedLyrics>) {
        if !self.wants_lyrics || self.lyrics.len() == MAX_LYRICS {
            return;
        }
        if size > limits::LYRICS_BYTES {
            self.lyrics.push(Err(limits::lyrics_too_large()));
        } else if let Some(lyrics) = read() {
            self.lyrics.push(Ok(lyrics));
        }
    }

    /// Takes a tag of a scheme that names its tags freely, if its name is one for lyrics.
    pub fn offer_text(&mut self, name: &str, text: &str) {
        if self.wants_lyrics && is_name_of_lyrics(name) {
            self.offer_lyrics(text.len() as u64, || Some(TaggedLyrics::Text(text.into())));
        }
    }
}

fn is_name_of_lyrics(name: &str) -> bool {
    // A language may follow, as in `lyrics-eng`.
    let name = name.split(['-', ':']).next().unwrap_or(name).to_ascii_uppercase().replace(['_', ' '], "");
    // ffmpeg writes `USLT` as the name of a free-form frame.
    matches!(name.as_str(), "LYRICS" | "UNSYNCEDLYRICS" | "SYNCEDLYRICS" | "USLT")
}
