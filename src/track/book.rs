//! The book that an entry belongs to, and the names under which its place is kept.
//!
//! A *book* is what the user named with `--resume`: a folder, a playlist, a CUE sheet or one file. That of
//! an episode is its feed.

use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use super::entry::lasting_url;
use super::{Details, Entry};
use crate::audio::Time;
use crate::source::Location;

/// Finding these takes a look at the disk, so it is done once, by the thread that opens the track.
#[derive(Clone, Debug, PartialEq)]
pub struct BookmarkKey {
    /// The lasting names of the track and of its book.
    pub name: String,
    pub book: String,
    /// It tells a local track from all others, and stays the same when its file is renamed.
    pub fingerprint: Option<String>,
}

/// A lasting name as its file or URL, and the rest: the stretch of a sheet's track, or an episode's `guid`.
pub fn split_name(name: &str) -> (&str, &str) {
    name.split_at(name.find('#').unwrap_or(name.len()))
}

impl BookmarkKey {
    pub fn of(entry: &Entry) -> Self {
        let name = entry.lasting_name();
        let file = entry.location.path().and_then(|path| path.metadata().ok());
        let fingerprint = file.map(|file| {
            let (_, rest) = split_name(&name);
            format!("{}:{}:{}.{}{rest}", file.ino(), file.size(), file.mtime(), file.mtime_nsec())
        });
        Self { name, book: lasting_url(entry.book()), fingerprint }
    }
}

impl Entry {
    /// This does not look at the disk. A track that was named alone is its own book.
    pub fn book(&self) -> &Location {
        match self.episode() {
            Some(episode) => &episode.feed,
            None => self.options.book.as_deref().unwrap_or(&self.location),
        }
    }

    /// A track as long as `remember` has one without `--resume`.
    pub fn keeps_bookmark(&self, details: &Details, remember: Option<Time>, rate: u32) -> bool {
        let is_long = |least: Time| details.duration() >= Some(least.duration(rate).as_secs_f64());
        let options = self.options.track;
        details.can_seek && options.plays.is_none() && (options.resume || remember.is_some_and(is_long))
    }

    /// Whether it plays at the speed of its book, as far as that is known. A pipe or a loop has no
    /// bookmark, but under `--resume` its speed is still not the player's.
    pub fn follows_its_book(&self) -> bool {
        self.options.track.resume || self.bookmark_key().is_some()
    }

    /// Two paths to one book count as the same once both have their keys.
    pub fn is_of_same_book(&self, other: &Self) -> bool {
        let keys = || self.bookmark_key().zip(other.bookmark_key());
        self.book() == other.book() || keys().is_some_and(|(one, other)| one.book == other.book)
    }

    /// Its book, if that is heard in order and so is left in one of its parts. The parts that were
    /// queued together share this very `Arc`.
    pub fn part_of(&self) -> Option<&Arc<Location>> {
        if self.episode().is_some() { None } else { self.options.book.as_ref() }
    }

    /// Whether both are parts of one book, and were queued together.
    pub fn is_queued_with(&self, other: &Self) -> bool {
        self.part_of().zip(other.part_of()).is_some_and(|(one, other)| Arc::ptr_eq(one, other))
    }
}
