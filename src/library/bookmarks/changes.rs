//! What a player has to tell the store, and what that does to a bookmark.

use std::collections::HashMap;
use std::sync::Arc;

use super::store::{Bookmark, BookmarkStore, Part};
use crate::audio::Speed;
use crate::track::BookmarkKey;

/// In seconds. Two lengths of one file may differ by this much.
const TOLERANCE: f64 = 1.0;

/// What a player has yet to write.
#[derive(Clone, Default)]
pub struct BookmarkChanges {
    /// The oldest first.
    tracks: Vec<TrackProgress>,
    /// By the lasting names of books. One command may name thousands.
    speeds: HashMap<String, Speed>,
}

/// How far a track has been heard.
#[derive(Clone, PartialEq)]
pub struct TrackProgress {
    pub key: Arc<BookmarkKey>,
    pub bookmark: Bookmark,
    /// Whether it has played to the end of all that its file has now.
    pub has_finished: bool,
    /// The last second that this playing can reach, unless that is unknown or may be any.
    pub reach: Option<f64>,
    /// Whether the listener chose the place, by a seek.
    pub is_sought: bool,
    /// Whether its book is left in this part.
    pub is_part: bool,
    /// A track that is no longer playing does not bring back a bookmark that was removed.
    pub only_updates: bool,
}

impl BookmarkChanges {
    pub fn is_empty(&self) -> bool {
        self.tracks.is_empty() && self.speeds.is_empty()
    }

    pub fn note_progress(&mut self, progress: TrackProgress) {
        self.tracks.retain(|old| old.key != progress.key || (progress.only_updates && !old.only_updates));
        self.tracks.push(progress);
    }

    pub fn note_speed(&mut self, book: String, speed: Speed) {
        self.speeds.insert(book, speed);
    }

    /// Keeps only what has been noted since `written` was copied from it.
    pub fn remove(&mut self, written: &Self) {
        self.tracks.retain(|progress| !written.tracks.contains(progress));
        self.speeds.retain(|book, speed| written.speeds.get(book) != Some(speed));
    }
}

impl TrackProgress {
    /// Whether its file has lost some of its sound since `old` was noted, as one does while it is copied.
    fn is_shorter_than(&self, old: &Bookmark) -> bool {
        let sizes = self.bookmark.size.zip(old.size);
        let durations = self.bookmark.duration.zip(old.duration);
        sizes.is_some_and(|(now, then)| now < then)
            && durations.is_some_and(|(now, then)| now + TOLERANCE < then)
    }

    /// What is to stand in the place of `old`. Only a seek gives up a place that is out of reach for now.
    fn outcome(&self, old: Option<Bookmark>) -> Option<Bookmark> {
        let largest = old.as_ref().and_then(Bookmark::largest_size);
        let former_size = if largest > self.bookmark.size { largest } else { None };
        let new = Bookmark { former_size, ..self.bookmark.clone() };
        match old {
            Some(old) if !self.is_sought && self.reach.is_some_and(|end| old.position > end + TOLERANCE) => {
                Some(old)
            }
            Some(old) if self.is_shorter_than(&old) && !self.is_sought => {
                Some(Bookmark { size: old.size, duration: old.duration, ..new })
            }
            _ if self.has_finished => None,
            _ => Some(new),
        }
    }
}

impl BookmarkStore {
    pub fn apply(&mut self, changes: &BookmarkChanges) {
        for progress in &changes.tracks {
            self.note(progress);
        }
        for (book, speed) in &changes.speeds {
            self.books.entry(book.clone()).or_default().speed = Some(*speed);
        }
    }

    fn note(&mut self, progress: &TrackProgress) {
        let BookmarkKey { name, book, fingerprint } = (*progress.key).clone();
        let old = self.stored_name(&progress.key).cloned().and_then(|name| self.bookmarks.remove(&name));
        if old.is_none() && progress.only_updates {
            return;
        }
        let new = progress.outcome(old);
        if progress.is_part {
            let part = Part {
                name: name.clone(),
                fingerprint,
                finished: new.is_none(),
                time: progress.bookmark.time,
            };
            self.books.entry(book).or_default().left_in = Some(part);
        }
        if let Some(bookmark) = new {
            self.bookmarks.insert(name, bookmark);
        }
    }
}
