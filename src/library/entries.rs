//! From the library's tracks to the entries of a queue, and back.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::describe::Finding;
use super::format::track;
use super::index::{Index, Track, stamp_of};
use crate::decode::ReadOptions;
use crate::source::{Encoding, Location};
use crate::track::{Entry, Label, Listing, Options};

/// A track of a CUE sheet is this and its number, below the name of its file.
const PART: &str = "track";

fn part_number(path: &Path) -> Option<usize> {
    path.file_name()?.to_str()?.strip_prefix(PART)?.parse().ok()
}

/// The path that stands for a track of a disc image. They count from 1.
pub fn part_path(mut file: PathBuf, number: usize) -> PathBuf {
    file.push(format!("{PART}{number:04}"));
    file
}

impl Track<'_> {
    /// A path that stands for this track alone, even if it shares its file.
    pub fn source(self) -> PathBuf {
        self.below(self.path())
    }

    /// The same, from another spelling of its file's path.
    pub fn below(self, file: PathBuf) -> PathBuf {
        if !self.is_part() {
            return file;
        }
        let earlier =
            self.index.of_file(&self.path()).take_while(|track| track.number != self.number).count();
        part_path(file, earlier + 1)
    }

    pub fn entry(self, options: &Arc<Options>) -> Arc<Entry> {
        let mut options = options.clone();
        if options.reading.encoding.is_none()
            && let Some(encoding) = self.needed_encoding()
        {
            Arc::make_mut(&mut options).reading.encoding = Some(encoding);
        }
        Arc::new(Entry::new(Location::File(self.path()), self.part().map(Box::new), None, options))
    }

    /// The code page in which a play reads the tags that the scan did. ASCII is the same in any.
    fn needed_encoding(self) -> Option<Encoding> {
        let encoding = self.encoding()?;
        if self.values().all(|(_, id)| self.index.text(id).is_ascii()) { None } else { Some(encoding) }
    }

    /// Its listing, with what the entry's playlist says of it.
    pub fn listing_of(self, entry: &Entry) -> Listing {
        let description = Finding::Index(self.number).describe(entry, Some(self.index));
        Listing::new(entry.location.address(), description)
    }
}

impl Index {
    /// The reverse of [`Track::source`].
    pub fn track_at(&self, path: &Path) -> Option<Track<'_>> {
        if let Some(whole) = self.of_file(path).find(|track| !track.is_part()) {
            return Some(whole);
        }
        let place = part_number(path)?.checked_sub(1)?;
        self.of_file(path.parent()?).filter(|track| track.is_part()).nth(place)
    }

    /// The track that an entry plays, as it was at the last scan.
    pub fn track_of(&self, entry: &Entry) -> Option<Track<'_>> {
        let stretch = |label: Option<&Label>| label.map_or((None, None), |label| (label.from, label.to));
        let wanted = stretch(entry.label.as_deref());
        self.of_file(entry.location.path()?).find(|track| stretch(track.part().as_ref()) == wanted)
    }

    /// The same, if the file has not changed and no option makes its length or its tags differ.
    pub(super) fn fresh_track_of(&self, entry: &Entry) -> Option<Track<'_>> {
        if !entry.options.track.plays_whole_file_once() {
            return None;
        }
        let track = self.track_of(entry)?;
        if entry.options.reading
            != (ReadOptions { encoding: track.needed_encoding(), ..ReadOptions::default() })
        {
            return None;
        }
        let file = entry.location.path()?.metadata().ok()?;
        if stamp_of(&file) == track.column(track::STAMP) { Some(track) } else { None }
    }
}
