//! The order of a fallback's files. Each round reads the source afresh, into a queue of its own.

use std::sync::Arc;

use crate::base::{Failure, Outcome};
use crate::decode::ReadOptions;
use crate::lookup::note_albums;
use crate::playlist::expand;
use crate::queue::{InsertSpot, Item, Queue, ShuffleBy};
use crate::source::Location;
use crate::track::{Entry, Options, Sorting};

pub(super) struct FallbackRounds {
    source: Location,
    sort: Sorting,
    reading: ReadOptions,
    random: fastrand::Rng,
    queue: Queue,
    next_turn: usize,
    /// The last item that gave sound.
    last_played: Option<Item>,
    has_played_this_round: bool,
}

impl FallbackRounds {
    pub fn new(source: Location, sort: Sorting, reading: ReadOptions, seed: u64) -> Self {
        Self {
            source,
            sort,
            reading,
            random: fastrand::Rng::with_seed(seed),
            queue: Queue::default(),
            next_turn: 0,
            last_played: None,
            has_played_this_round: false,
        }
    }

    /// Starts a round, and returns one of the source's problems, if it has any.
    pub fn begin(&mut self, shuffle: Option<ShuffleBy>) -> Option<Failure> {
        let options = Options { reading: self.reading, ..Options::default() };
        let (entries, problem) = match expand(&[self.source.to_url().into()], None, self.sort, options) {
            Ok(mut found) => (found.entries, found.problems.pop()),
            Err(failure) => (Vec::new(), Some(failure)),
        };
        self.begin_with(entries, shuffle);
        problem
    }

    fn begin_with(&mut self, entries: Vec<Arc<Entry>>, shuffle: Option<ShuffleBy>) {
        self.queue = Queue::default();
        self.queue.set_seed(self.random.u64(..));
        self.queue.add(entries, InsertSpot::End, None);
        self.next_turn = 0;
        self.has_played_this_round = false;
        if let Some(by) = shuffle {
            self.note_albums(shuffle);
            let first = self.pick_first(by);
            self.queue.set_shuffle(shuffle, first.as_ref());
        }
    }

    /// A shuffled round does not begin with the file, or the album, that has just played.
    fn pick_first(&mut self, by: ShuffleBy) -> Option<Item> {
        let last = &self.last_played.as_ref()?.entry;
        let is_other = |entry: &Entry| match by {
            ShuffleBy::Track => entry.location != last.location || entry.label != last.label,
            ShuffleBy::Album => entry.album().album != last.album().album,
        };
        let others: Vec<&Item> = self.queue.order().iter().filter(|item| is_other(&item.entry)).collect();
        self.random.choice(others).cloned()
    }

    fn note_albums(&self, shuffle: Option<ShuffleBy>) {
        if shuffle == Some(ShuffleBy::Album) {
            note_albums(self.queue.order().iter().map(|item| &item.entry));
        }
    }

    /// The next item of this round. A new `shuffle` reorders the round as it would the player's queue.
    pub fn next(&mut self, shuffle: Option<ShuffleBy>) -> Option<Item> {
        if shuffle != self.queue.shuffle() && self.peek().is_some() {
            let current = if self.has_played_this_round { self.last_played.as_ref() } else { None };
            self.note_albums(shuffle);
            self.queue.set_shuffle(shuffle, current);
            self.next_turn = current.and_then(|item| self.queue.turn_of(item)).map_or(0, |turn| turn + 1);
        }
        let item = self.peek()?.clone();
        self.next_turn += 1;
        Some(item)
    }

    pub fn peek(&self) -> Option<&Item> {
        self.queue.order().get(self.next_turn)
    }

    pub fn note_played(&mut self, item: &Item) {
        self.last_played = Some(item.clone());
        self.has_played_this_round = true;
    }

    pub fn has_played_this_round(&self) -> bool {
        self.has_played_this_round
    }

    /// Puts the entries of a playlist in the place of `item`, which `next` has just given.
    pub fn unfold(&mut self, item: &Item, entries: Vec<Arc<Entry>>) -> Outcome {
        let shuffle = self.queue.shuffle();
        if self.queue.len() == 1 {
            self.begin_with(entries, shuffle);
            return Ok(());
        }
        self.queue.check_room(entries.len())?;
        if shuffle == Some(ShuffleBy::Album) {
            note_albums(entries.iter());
        }
        self.queue.unfold(item, entries);
        self.queue.take_discarded();
        self.next_turn -= 1;
        Ok(())
    }
}
