//! From the library's tracks to the entries of a queue, and back.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::format::track;
use super::index::{Index, Track, stamp_of};
use crate::decode::{ReadOptions, Tags, survey};
use crate::source::Location;
use crate::track::{Entry, Label, Listing, Options, TrackOptions};

/// A track of a CUE sheet is this and its number, below the name of its file.
const PART: &str = "track";

/// Whether a source is spelt like a track of a CUE sheet.
pub fn names_part(source: &OsStr) -> bool {
    part_number(Path::new(source)).is_some()
}

fn part_number(path: &Path) -> Option<usize> {
    path.file_name()?.to_str()?.strip_prefix(PART)?.parse().ok()
}

impl Track<'_> {
    /// A path that stands for this track alone, even if it shares its file.
    pub fn source(self) -> PathBuf {
        self.below(self.path())
    }

    /// The same, from another spelling of its file's path.
    pub fn below(self, mut file: PathBuf) -> PathBuf {
        if self.is_part() {
            let earlier = self.index.of_file(&self.path()).take_while(|it| it.number != self.number).count();
            file.push(format!("{PART}{:04}", earlier + 1));
        }
        file
    }

    pub fn entry(self, options: &Arc<Options>) -> Arc<Entry> {
        Arc::new(Entry::new(Location::File(self.path()), self.part().map(Box::new), None, options.clone()))
    }

    /// With what the entry's playlist says of it.
    pub fn listing_of(self, entry: &Entry) -> Listing {
        self.listing_with(&entry.labelled(self.tags()))
    }
}

impl Index {
    /// The reverse of [`Track::source`].
    pub fn track_at(&self, path: &Path) -> Option<Track<'_>> {
        self.of_file(path).find(|track| !track.is_part()).or_else(|| {
            self.of_file(path.parent()?)
                .filter(|track| track.is_part())
                .nth(part_number(path)?.checked_sub(1)?)
        })
    }

    /// The track that an entry plays, as it was at the last scan.
    pub fn track_of(&self, entry: &Entry) -> Option<Track<'_>> {
        let stretch = |label: Option<&Label>| label.map_or((None, None), |label| (label.from, label.to));
        let wanted = stretch(entry.label.as_deref());
        self.of_file(entry.location.path()?).find(|track| stretch(track.part().as_ref()) == wanted)
    }

    /// The same, if the file has not changed and no option makes its length or its tags differ.
    pub fn fresh_track_of(&self, entry: &Entry) -> Option<Track<'_>> {
        let Options { track: TrackOptions { start, end, plays, .. }, reading, .. } = *entry.options;
        let is_plain = start.or(end).is_none() && plays.is_none() && reading == ReadOptions::default();
        let track = self.track_of(entry).filter(|_| is_plain)?;
        (stamp_of(&entry.location.path()?.metadata().ok()?) == track.column(track::STAMP)).then_some(track)
    }
}

/// An entry's tags by the quickest way: as they are known, from the index, or from the file's headers.
pub fn tags_of(entry: &Entry, index: Option<&Index>) -> Tags {
    let known = entry.details().map(|details| details.facts.tags.clone());
    let indexed = || Some(index?.fresh_track_of(entry)?.tags());
    let read = || Some(survey(entry.location.path().filter(|path| path.is_file())?).ok()?.tags);
    entry.labelled(known.or_else(indexed).or_else(read).unwrap_or_default())
}
