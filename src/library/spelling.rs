//! Paths as text, which is how stickers and MPD's clients name songs.

use std::borrow::Cow;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::index::{Index, Track};
use crate::source::unescaped_path;

/// A path as a line of UTF-8. Only one that is not such a line already gets percent escapes.
pub fn spelt(path: &Path) -> Cow<'_, str> {
    if let Some(text) = path.to_str().filter(|text| !text.contains(char::is_control)) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in path.as_os_str().as_bytes().utf8_chunks() {
        for letter in chunk.valid().chars() {
            if letter.is_control() || letter == '%' {
                push_escaped(&mut text, letter.encode_utf8(&mut [0; 4]).as_bytes());
            } else {
                text.push(letter);
            }
        }
        push_escaped(&mut text, chunk.invalid());
    }
    text.into()
}

fn push_escaped(text: &mut String, bytes: &[u8]) {
    for byte in bytes {
        let _ = write!(text, "%{byte:02X}");
    }
}

/// What [`spelt`] may have made this text of.
pub fn readings(text: &str) -> impl Iterator<Item = PathBuf> {
    let unescaped = if text.contains('%') { Some(unescaped_path(text)) } else { None };
    std::iter::once(text.into()).chain(unescaped)
}

impl Track<'_> {
    /// The name that its stickers are stored under, whichever other folders the library has.
    pub fn sticker_key(self) -> String {
        spelt(&self.source()).into()
    }
}

impl Index {
    pub fn by_sticker_key(&self, key: &str) -> Option<Track<'_>> {
        readings(key).find_map(|path| self.track_at(&path))
    }
}
