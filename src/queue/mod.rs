//! The queue: a list of items with ids, the order in which they play, undo, and the draws of `--endless`.
//! It is plain data.
//!
//! An *index* is a position in the list, and a *turn* is one in the order of play. Both count from 0.

mod albums;
mod change;
mod edits;
mod endless;
mod history;
mod ids;
mod list;
mod order;
mod place;
mod pool;
mod rotation;
mod rounds;
#[cfg(test)]
mod tests;

pub use change::Edit;
pub use edits::InsertSpot;
pub use history::UndoStep;
pub use list::ItemList;
pub use order::{Priorities, ShuffleBy};
pub use place::{MoveTo, Place, Places};
pub use pool::{Batch, Pool, PoolSource};
pub use rotation::Rotation;

use std::cell::Cell;
use std::sync::Arc;

use crate::audio::Time;
use crate::base::{Failure, Kind, Outcome, limits};
use crate::track::Entry;
use history::UndoHistory;
use ids::IdSet;
use rounds::Rounds;

/// An edit that drops or reorders this many items shares little with the states before it, so those
/// are given up.
pub const LARGE: usize = 100_000;

/// Ids count from 1, and a player never uses one twice.
pub type ItemId = u64;

/// An entry in the queue. The same entry twice is two items.
#[derive(Clone)]
pub struct Item {
    pub id: ItemId,
    pub entry: Arc<Entry>,
}

/// A point in the music.
#[derive(Clone)]
pub struct Position {
    pub item: Item,
    pub offset: Time,
}

/// A queue as it comes from disk.
#[derive(Clone, Default)]
pub struct SavedQueue {
    /// No two of them have the same id.
    pub items: Vec<Item>,
    /// The indexes in the order of play. It counts only if it holds each of them once.
    pub order: Option<Vec<usize>>,
    pub priorities: Priorities,
    pub rotation: Option<Arc<Rotation>>,
    pub draws: Vec<ItemId>,
}

/// One state of the queue. It never changes once it is shared, so any thread may read it.
#[derive(Clone, Default)]
pub struct Contents {
    pub list: ItemList,
    /// The same items in the order of play, while that is not the list's.
    pub shuffled: Option<ItemList>,
    /// What tops the queue up, under `--endless`.
    pub rotation: Option<Arc<Rotation>>,
    /// The items that came from there, in the order that they did.
    pub draws: Vec<ItemId>,
}

impl Contents {
    /// An id is looked for outward from the index `near`.
    fn locate(&self, place: Place, near: usize) -> Outcome<(usize, &Item)> {
        let list = &self.list;
        let index = match place {
            Place::Index(index) => index,
            Place::Id(id) => list.find(id, near).ok_or_else(|| {
                Failure::of_kind(Kind::NoSuchItem, format!("the queue has no track with the id {id}"))
            })?,
        };
        let item = list.get(index).ok_or_else(|| {
            let message = format!("there is no track {}: the queue has {}", index + 1, list.len());
            Failure::of_kind(Kind::OutOfRange, message)
        })?;
        Ok((index, item))
    }

    /// The items at those places, each once and in the order of the list.
    pub fn select(&self, places: &[Places], near: usize) -> Outcome<Vec<&Item>> {
        let mut spans = Vec::with_capacity(places.len());
        for span in places {
            let (first, _) = self.locate(span.first, near)?;
            let (last, _) = self.locate(span.last, near)?;
            if first > last {
                return Err(Failure::of_kind(Kind::OutOfRange, place::BACKWARD_SPAN));
            }
            spans.push(first..last + 1);
        }
        spans.sort_unstable_by_key(|span| span.start);
        let mut items = Vec::new();
        let mut taken_until = 0;
        for span in spans {
            let start = span.start.max(taken_until);
            items.extend(self.list.iter_from(start).take(span.end.saturating_sub(start)));
            taken_until = taken_until.max(span.end);
        }
        Ok(items)
    }

    pub fn order(&self) -> &ItemList {
        self.shuffled.as_ref().unwrap_or(&self.list)
    }

    /// The place of each item in the order of play.
    pub fn places_by_turn(&self) -> Vec<usize> {
        let Some(shuffled) = &self.shuffled else { return (0..self.list.len()).collect() };
        let mut places: Vec<_> = self.list.iter().map(|item| item.id).zip(0..).collect();
        places.sort_unstable();
        shuffled.iter().map(|item| places[places.partition_point(|&(id, _)| id < item.id)].1).collect()
    }

    /// As it would come back from disk, but for the priorities.
    pub fn to_saved(&self) -> SavedQueue {
        SavedQueue {
            items: self.list.iter().cloned().collect(),
            order: if self.shuffled.is_some() { Some(self.places_by_turn()) } else { None },
            priorities: Priorities::new(),
            rotation: self.rotation.clone(),
            draws: self.draws.clone(),
        }
    }

    fn remove(&mut self, ids: &IdSet) {
        self.draws.retain(|&id| !ids.contains(id));
        for list in self.lists_mut() {
            list.remove(ids);
        }
    }

    fn lists_mut(&mut self) -> impl Iterator<Item = &mut ItemList> {
        std::iter::once(&mut self.list).chain(&mut self.shuffled)
    }
}

#[derive(Default)]
pub struct Queue {
    contents: Arc<Contents>,
    /// Each change raises it.
    version: u64,
    last_id: ItemId,
    history: UndoHistory,
    random: fastrand::Rng,
    priorities: Arc<Priorities>,
    /// How the order of play was drawn, if it is not the list's.
    shuffle: Option<ShuffleBy>,
    rounds: Rounds,
    /// The last of a queue that was replaced. It stays only until the music moves on from it.
    outgoing: Option<ItemId>,
    /// Where the last searches ended, as the next are likely to be close by.
    near_index: Cell<usize>,
    near_turn: Cell<usize>,
}

impl Queue {
    pub fn contents(&self) -> &Arc<Contents> {
        &self.contents
    }

    pub fn priorities(&self) -> &Arc<Priorities> {
        &self.priorities
    }

    /// The id of the latest item that was added.
    pub fn last_id(&self) -> ItemId {
        self.last_id
    }

    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn len(&self) -> usize {
        self.contents.list.len()
    }

    pub fn order(&self) -> &ItemList {
        self.contents.order()
    }

    pub fn shuffle(&self) -> Option<ShuffleBy> {
        self.shuffle
    }

    /// The seed from which the random orders go on.
    pub fn seed(&self) -> u64 {
        self.random.get_seed()
    }

    pub fn set_seed(&mut self, seed: u64) {
        self.random.seed(seed);
        self.rounds = Rounds::default();
    }

    /// The index and the item that a command means.
    pub fn locate(&self, place: Place) -> Outcome<(usize, &Item)> {
        self.contents.locate(place, self.near_index.get())
    }

    pub fn at(&self, place: Place) -> Outcome<&Item> {
        self.locate(place).map(|(_, item)| item)
    }

    pub fn index_of(&self, item: &Item) -> Option<usize> {
        self.contents.list.find(item.id, self.near_index.get()).inspect(|&index| self.near_index.set(index))
    }

    pub fn turn_of(&self, item: &Item) -> Option<usize> {
        self.order().find(item.id, self.near_turn.get()).inspect(|&turn| self.near_turn.set(turn))
    }

    pub fn contains(&self, item: &Item) -> bool {
        self.turn_of(item).is_some()
    }

    /// Of the items that followed `item` in an earlier state, the first that is still here.
    pub fn survivor_after(&self, item: &Item, earlier: &Contents) -> Option<Item> {
        let turn = earlier.order().find(item.id, self.near_turn.get())?;
        let mut following = earlier.order().iter_from(turn + 1).peekable();
        if self.contains(following.peek()?) {
            return following.next().cloned();
        }
        let here = IdSet::of(self.contents.list.iter());
        following.find(|item| here.contains(item.id)).cloned()
    }

    pub fn check_room(&self, count: usize) -> Outcome {
        if self.len() + count > limits::QUEUE_ENTRIES { Err(limits::too_many_entries()) } else { Ok(()) }
    }

    /// Every change in place goes through here, so that no later round is drawn from a stale list.
    fn contents_mut(&mut self) -> &mut Contents {
        self.rounds = Rounds::default();
        Arc::make_mut(&mut self.contents)
    }

    fn replace(&mut self, contents: Arc<Contents>) {
        self.rounds = Rounds::default();
        self.history.discarded.push(std::mem::replace(&mut self.contents, contents));
        self.version += 1;
    }

    /// Makes a change that is no step of `undo`, as it is made in every earlier state too.
    fn amend(&mut self, change: impl Fn(&mut Contents)) {
        for state in self.history.states() {
            change(Arc::make_mut(state));
        }
        change(self.contents_mut());
        self.version += 1;
    }

    /// The items at the places, each once and in the list's order.
    fn select(&self, places: &[Places]) -> Outcome<Vec<&Item>> {
        self.contents.select(places, self.near_index.get())
    }
}
