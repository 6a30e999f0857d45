//! A track's rating, its plays and when it was added: in listings, in queries and in sorts.
//!
//! They are the user's data, so the index holds none of them, and each file is read only when it is needed.

mod ratings;
mod select;

use std::cell::OnceCell;
use std::sync::Arc;

pub use ratings::{MAX_STARS, rate};
pub use select::{search, sort_by_stat};

use super::added::Added;
use super::history::{PlayRecord, Tallies, name_of, part_start};
use super::index::{Index, Track};
use super::keeper::as_it_is;
use super::roots::Roots;
use super::stickers::Songs;
use crate::audio::Time;
use crate::base::Outcome;
use crate::decode::Tag;
use crate::source::Location;
use crate::track::{Entry, Label, Listing, Stats};

/// What tells a track from all others.
#[derive(Clone, Debug, PartialEq)]
pub struct TrackId {
    location: Location,
    part: Option<Time>,
    /// Its number on a CUE sheet.
    number: Option<u32>,
}

impl TrackId {
    fn new(location: Location, label: Option<&Label>) -> Self {
        Self { location, part: part_start(label), number: label.and_then(|it| it.tags.number(Tag::Track)) }
    }
}

impl From<&Entry> for TrackId {
    fn from(entry: &Entry) -> Self {
        Self::new(entry.location.clone(), entry.label.as_deref())
    }
}

impl From<Track<'_>> for TrackId {
    fn from(track: Track) -> Self {
        Self::new(Location::File(track.path()), track.part().as_ref())
    }
}

impl From<&PlayRecord> for TrackId {
    fn from(play: &PlayRecord) -> Self {
        Self { location: play.source.clone(), part: play.part, number: play.tags.number(Tag::Track) }
    }
}

/// Looks tracks up, in the files as they were when it first needed each. Make one for each answer.
#[derive(Default)]
pub struct StatsReader {
    stickers: OnceCell<Outcome<Arc<Songs>>>,
    tallies: OnceCell<Outcome<Arc<Tallies>>>,
    added: OnceCell<Outcome<Arc<Added>>>,
    roots: OnceCell<Roots>,
    index: OnceCell<Arc<Index>>,
}

impl StatsReader {
    fn stickers(&self) -> Option<&Songs> {
        self.stickers.get_or_init(ratings::stickers).as_deref().ok()
    }

    fn tallies(&self) -> Option<&Tallies> {
        self.tallies.get_or_init(Tallies::current).as_deref().ok()
    }

    fn added(&self) -> Option<&Added> {
        self.added.get_or_init(Added::current).as_deref().ok()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| as_it_is().0)
    }

    /// Fails if a file that was needed could not be read. What it holds was then given as unknown.
    pub fn check(&self) -> Outcome {
        let failures = [
            self.stickers.get().and_then(|it| it.as_ref().err()),
            self.tallies.get().and_then(|it| it.as_ref().err()),
            self.added.get().and_then(|it| it.as_ref().err()),
        ];
        failures.into_iter().flatten().next().map_or(Ok(()), |failure| Err(failure.clone()))
    }

    /// When a scan first saw a track of the library, in Unix seconds.
    pub fn time_added(&self, track: Track) -> Option<u32> {
        self.added()?.of(&track.path())
    }

    pub fn of(&self, id: impl Into<TrackId>) -> Stats {
        let mut id = id.into();
        let mut stats = Stats::default();
        if let Location::File(path) = &mut id.location {
            *path = self.roots.get_or_init(Roots::load).respell(path);
            stats.added = self.added().and_then(|added| added.of(path));
            stats.rating = self.rating(&id);
        }
        if let Some(tallies) = self.tallies() {
            let tally = tallies.of(&name_of(&id.location), id.part);
            stats.plays = Some(tally.map_or(0, |tally| tally.plays));
            stats.last_played = tally.map(|tally| tally.last_played);
        }
        stats
    }

    pub fn listing(&self, track: Track) -> Listing {
        let mut listing = track.listing();
        self.fill(&mut listing, track);
        listing
    }

    /// Gives a track's listing its stats.
    pub fn fill(&self, listing: &mut Listing, id: impl Into<TrackId>) {
        listing.stats.values = self.of(id);
    }
}
