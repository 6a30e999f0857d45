//! Which track `--endless` draws next.
//!
//! The draws have random numbers of their own. So they come in the same order however early they are
//! made, and whatever else is shuffled meanwhile.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::pool::{ArtistKey, Candidate, Pool, PoolSource, TrackKey};
use crate::track::Entry;

/// So many tracks are tried at random before all of them are looked at.
const RANDOM_TRIES: usize = 32;
/// After so many, the whole source is taken to be away.
const MAX_FAILURES_IN_A_ROW: usize = 1000;
/// Tracks that failed get another try after as many others have started as the pool has, but at least these.
const STARTS_BEFORE_A_RETRY: usize = 100;

#[derive(Clone, Serialize, Deserialize)]
pub struct Rotation {
    source: Arc<PoolSource>,
    /// After a restart there is none until the source has been listed.
    #[serde(skip)]
    pool: Option<Arc<Pool>>,
    seed: u64,
    /// How many draws there have been, and the number of each track's latest.
    count: u64,
    last_drawn: HashMap<TrackKey, u64>,
    last_artist: Option<ArtistKey>,
    #[serde(skip)]
    failures: Failures,
}

#[derive(Clone, Default)]
struct Failures {
    /// They are all in the pool, and are not drawn.
    tracks: HashSet<TrackKey>,
    in_a_row: usize,
    /// How many tracks have started since the first of them.
    starts: usize,
}

impl Rotation {
    pub fn new(pool: Pool, seed: u64) -> Self {
        Self {
            source: pool.source.clone(),
            pool: Some(Arc::new(pool)),
            seed,
            count: 0,
            last_drawn: HashMap::new(),
            last_artist: None,
            failures: Failures::default(),
        }
    }

    pub fn source(&self) -> &Arc<PoolSource> {
        &self.source
    }

    pub fn pool(&self) -> Option<&Arc<Pool>> {
        self.pool.as_ref()
    }

    /// Whether both go back to one command.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source)
    }

    /// Takes a new listing, unless that is of another command's source.
    pub fn renew(&mut self, pool: Pool) {
        if !Arc::ptr_eq(&self.source, &pool.source) {
            return;
        }
        self.carry_over_draws(&pool);
        if !pool.candidates.is_empty() {
            self.last_drawn.retain(|&key, _| pool.with_key(key).is_some());
        }
        self.pool = Some(Arc::new(pool));
        self.forget_failures();
    }

    /// A new track with the file name of one that is gone has probably moved, and waits as that one would.
    /// A listing may see this before any scan does, and a wrong guess only delays a track.
    fn carry_over_draws(&mut self, new: &Pool) {
        let Some(old) = self.pool.clone() else { return };
        let mut draws_of_the_gone = HashMap::new();
        for track in old.candidates.iter().filter(|track| new.with_key(track.key).is_none()) {
            if let Some(&number) = self.last_drawn.get(&track.key) {
                let latest = draws_of_the_gone.entry(file_name(track)).or_insert(number);
                *latest = number.max(*latest);
            }
        }
        for track in new.candidates.iter().filter(|track| old.with_key(track.key).is_none()) {
            if let Some(&number) = draws_of_the_gone.get(&file_name(track)) {
                self.last_drawn.insert(track.key, number);
            }
        }
    }

    pub fn follow_moves(&mut self, new_path: impl Fn(&Path) -> Option<PathBuf>) {
        if let Some(pool) = self.pool.as_ref().and_then(|pool| pool.after_moves(new_path)) {
            self.source = pool.source.clone();
            self.renew(pool);
        }
    }

    /// Makes the next draw follow an entry as if that had been drawn.
    pub fn follow(&mut self, entry: &Entry) {
        if let Some(pool) = self.pool.clone()
            && let Some(candidate) = pool.find(entry)
        {
            self.note_draw(candidate);
        }
    }

    pub(super) fn can_draw(&self) -> bool {
        self.count_playable() > 0 && self.failures.in_a_row < MAX_FAILURES_IN_A_ROW
    }

    fn count_playable(&self) -> usize {
        self.pool.as_ref().map_or(0, |pool| pool.candidates.len() - self.failures.tracks.len())
    }

    pub fn draw(&mut self) -> Option<Arc<Entry>> {
        if !self.can_draw() {
            return None;
        }
        let pool = self.pool.clone()?;
        let mut random = Rng::with_seed(self.seed);
        let chosen = self.choose(&pool, &mut random)?;
        self.seed = random.get_seed();
        self.note_draw(chosen);
        Some(chosen.entry.clone())
    }

    fn choose<'a>(&self, pool: &'a Pool, random: &mut Rng) -> Option<&'a Candidate> {
        let half_of_the_others = self.count_playable() as u64 / 2;
        let last_drawn = |track: &Candidate| self.last_drawn.get(&track.key).copied();
        let is_playable = |track: &Candidate| !self.failures.tracks.contains(&track.key);
        let is_due = |track: &Candidate| {
            let has_waited = |number| self.count.saturating_sub(number) >= half_of_the_others;
            is_playable(track) && last_drawn(track).is_none_or(has_waited)
        };
        let is_by_another = |track: &Candidate| track.artist.is_none() || track.artist != self.last_artist;

        // Two scarce tracks in a row would later leave none to put between two of the main artist's.
        if pool.main_artist.is_some()
            && pool.main_artist != self.last_artist
            && let Some(track) = pick(pool, random, |track| track.artist == pool.main_artist && is_due(track))
        {
            return Some(track);
        }
        pick(pool, random, |track| is_by_another(track) && is_due(track))
            .or_else(|| pick(pool, random, is_due))
            .or_else(|| {
                pool.candidates.iter().filter(|track| is_playable(track)).min_by_key(|it| last_drawn(it))
            })
    }

    fn note_draw(&mut self, track: &Candidate) {
        self.count = self.count.saturating_add(1);
        self.last_drawn.insert(track.key, self.count);
        self.last_artist = track.artist;
    }

    fn key_in_pool(&self, entry: &Entry) -> Option<TrackKey> {
        Some(self.pool.as_ref()?.find(entry)?.key)
    }

    pub fn has_failed(&self, entry: &Entry) -> bool {
        self.key_in_pool(entry).is_some_and(|key| self.failures.tracks.contains(&key))
    }

    pub fn has_failures(&self) -> bool {
        !self.failures.tracks.is_empty()
    }

    pub fn note_failure(&mut self, entry: &Entry) {
        if let Some(key) = self.key_in_pool(entry)
            && self.failures.tracks.insert(key)
        {
            self.failures.in_a_row += 1;
            // It was not heard, so it shortens no other track's wait.
            self.count = self.count.saturating_sub(1);
        }
    }

    pub fn note_start(&mut self) {
        self.failures.in_a_row = 0;
        self.failures.starts += 1;
        if self.failures.starts >= self.count_playable().max(STARTS_BEFORE_A_RETRY) {
            self.forget_failures();
        }
    }

    pub fn forget_failures(&mut self) {
        self.failures = Failures::default();
    }
}

fn file_name(track: &Candidate) -> Option<&OsStr> {
    track.entry.location.path()?.file_name()
}

/// Each track that `suits` is as likely as any other.
fn pick<'a>(pool: &'a Pool, random: &mut Rng, suits: impl Fn(&Candidate) -> bool) -> Option<&'a Candidate> {
    for _ in 0..RANDOM_TRIES {
        let track = random.choice(&pool.candidates)?;
        if suits(track) {
            return Some(track);
        }
    }
    let suitable: Vec<_> = pool.candidates.iter().filter(|track| suits(track)).collect();
    random.choice(suitable)
}
