//! The tracks that `--endless` draws from, and where they were found.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::source::Location;
use crate::track::{Entry, Options};

/// What an `add` gives to the queue.
pub enum Batch {
    /// Each of them plays once. There is at least one.
    Once(Vec<Arc<Entry>>),
    Endless(Pool),
}

impl Batch {
    /// The first entry of each book, among those that have `--resume`.
    pub fn books(&self) -> Vec<&Arc<Entry>> {
        let has_resume = |entry: &&Arc<Entry>| entry.options.track.resume;
        let mut entries: Vec<_> = match self {
            Self::Once(entries) => entries.iter().filter(has_resume).collect(),
            Self::Endless(pool) => pool.entries().filter(has_resume).collect(),
        };
        entries.dedup_by(|later, first| later.book() == first.book());
        entries
    }
}

/// What a command named. It is listed again from time to time, and after a restart.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PoolSource {
    pub locations: Vec<Location>,
    /// A query as it was typed, which takes the place of locations.
    pub search: Option<String>,
    /// The values of `--sort`, `--limit` and `--seed`, which choose among a search's matches.
    pub sort: Option<String>,
    pub limit: Option<u32>,
    pub seed: Option<u64>,
    pub options: Options,
}

/// Tells a track from the others in any listing of its source.
pub(super) type TrackKey = u64;
pub(super) type ArtistKey = u64;

pub(super) struct Candidate {
    pub entry: Arc<Entry>,
    pub key: TrackKey,
    pub artist: Option<ArtistKey>,
}

/// One listing of a source. A track that is named twice is in it once.
pub struct Pool {
    pub(super) source: Arc<PoolSource>,
    pub(super) candidates: Vec<Candidate>,
    places: HashMap<TrackKey, usize>,
    /// An artist who has so many of the tracks that the others are scarce.
    pub(super) main_artist: Option<ArtistKey>,
}

/// Another build may hash differently, and then a restart only forgets what was drawn lately.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn key_of(entry: &Entry) -> TrackKey {
    let part = entry.label.as_ref().map_or([None, None], |label| [label.from, label.to]);
    hash((&entry.location, part, entry.options.track.start, entry.options.track.end))
}

impl Pool {
    /// It reads nothing. A track has the artist that is noted on its entry, or else the one that it has
    /// in an `earlier` listing.
    pub fn new(source: Arc<PoolSource>, entries: Vec<Arc<Entry>>, earlier: Option<&Self>) -> Self {
        let mut candidates = Vec::with_capacity(entries.len());
        let mut places = HashMap::with_capacity(entries.len());
        for entry in entries {
            let key = key_of(&entry);
            if *places.entry(key).or_insert(candidates.len()) < candidates.len() {
                continue;
            }
            let artist = match entry.noted_artist() {
                Some(name) if name.is_empty() => None,
                Some(name) => Some(hash(name)),
                None => earlier.and_then(|pool| pool.with_key(key)?.artist),
            };
            candidates.push(Candidate { entry, key, artist });
        }
        Self { source, main_artist: main_artist(&candidates), candidates, places }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.candidates.iter().map(|candidate| &candidate.entry)
    }

    pub fn has(&self, entry: &Entry) -> bool {
        self.find(entry).is_some()
    }

    pub fn has_same_tracks(&self, other: &Self) -> bool {
        self.places.len() == other.places.len()
            && self.places.keys().all(|key| other.places.contains_key(key))
    }

    /// The pool after some of its files have moved, if any has. A source that moved whole is followed too.
    pub(super) fn after_moves(&self, new_path: impl Fn(&Path) -> Option<PathBuf>) -> Option<Self> {
        let moved = |entry: &Entry| new_path(entry.location.path()?);
        if !self.entries().any(|entry| moved(entry).is_some()) {
            return None;
        }
        let mut source = PoolSource::clone(&self.source);
        for location in &mut source.locations {
            if let Some(path) = location.path().and_then(|old| self.where_all_went(old, &new_path)) {
                *location = Location::File(path);
            }
        }
        let follow = |entry: &Arc<Entry>| {
            moved(entry).map_or(entry.clone(), |path| {
                entry.moved_to(Location::File(path), entry.options.clone()).into()
            })
        };
        Some(Self::new(Arc::new(source), self.entries().map(follow).collect(), Some(self)))
    }

    /// The new name of a file or a folder, if every track in it has moved there.
    fn where_all_went(&self, old: &Path, new_path: impl Fn(&Path) -> Option<PathBuf>) -> Option<PathBuf> {
        let mut found: Option<PathBuf> = None;
        for path in self.entries().filter_map(|entry| entry.location.path()) {
            let Ok(below) = path.strip_prefix(old) else { continue };
            let new = new_path(path).filter(|new| new.ends_with(below))?;
            let top = new.ancestors().nth(below.components().count())?;
            if found.get_or_insert_with(|| top.into()) != top {
                return None;
            }
        }
        found
    }

    pub(super) fn find(&self, entry: &Entry) -> Option<&Candidate> {
        self.with_key(key_of(entry))
    }

    pub(super) fn with_key(&self, key: TrackKey) -> Option<&Candidate> {
        self.candidates.get(*self.places.get(&key)?)
    }
}

/// The others are scarce if all of their tracks can be among those that have to wait, which are half.
fn main_artist(candidates: &[Candidate]) -> Option<ArtistKey> {
    let mut counts: HashMap<ArtistKey, usize> = HashMap::new();
    for artist in candidates.iter().filter_map(|candidate| candidate.artist) {
        *counts.entry(artist).or_default() += 1;
    }
    let total = candidates.len();
    counts.into_iter().find(|&(_, count)| total - count < total / 2).map(|(artist, _)| artist)
}
