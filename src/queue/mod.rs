//! The queue: a list of items with ids, the order in which they play, and undo. It is plain data.
//!
//! A *place* is a position in the list, and a *turn* is one in the order of play. Both count from 0.

mod albums;
mod history;
mod list;
mod order;
mod place;
#[cfg(test)]
mod tests;

pub use history::Step;
pub use list::List;
pub use order::{Priorities, ShuffleBy};
pub use place::{Place, Places};

use std::cell::Cell;
use std::sync::Arc;

use crate::audio::Time;
use crate::base::{Failure, Kind, Outcome, limits};
use crate::track::Entry;
use history::History;
use list::IdSet;

/// An edit that drops or reorders this many items shares little with the states before it, so those
/// are given up.
pub const LARGE: usize = 100_000;

/// From 1, and never used twice by one player.
pub type ItemId = u64;

/// An entry in the queue. The same entry twice is two items.
#[derive(Clone)]
pub struct Item {
    pub id: ItemId,
    pub entry: Arc<Entry>,
}

/// One state of the queue. It never changes once it is shared, so any thread may read it.
#[derive(Clone, Default)]
pub struct Contents {
    pub list: List,
    /// The same items in the order of play, while that is not the list's.
    pub shuffled: Option<List>,
}

impl Contents {
    pub fn order(&self) -> &List {
        self.shuffled.as_ref().unwrap_or(&self.list)
    }

    /// The place of each item in the order of play.
    pub fn places_by_turn(&self) -> Vec<usize> {
        let Some(shuffled) = &self.shuffled else { return (0..self.list.len()).collect() };
        let mut places: Vec<_> = self.list.iter().map(|item| item.id).zip(0..).collect();
        places.sort_unstable();
        shuffled.iter().map(|item| places[places.partition_point(|&(id, _)| id < item.id)].1).collect()
    }

    fn remove(&mut self, ids: &IdSet) {
        std::iter::once(&mut self.list).chain(&mut self.shuffled).for_each(|list| list.remove(ids));
    }
}

/// Where new items go.
pub enum Spot<'a> {
    /// In a shuffled queue they come in a random order, after all the others.
    End,
    /// At a place of the list. In a shuffled queue they are spread among those that follow `current`.
    Mingled { place: usize, current: Option<&'a Item> },
    /// In the list and in the order of play. With `scattered`, a shuffled queue plays them at random.
    After { item: &'a Item, scattered: bool },
    /// In place of all the others.
    Alone,
}

#[derive(Default)]
pub struct Queue {
    contents: Arc<Contents>,
    /// Each change raises it. It stays 0 until the queue has held something.
    version: u64,
    last_id: ItemId,
    history: History,
    pub random: fastrand::Rng,
    priorities: Arc<Priorities>,
    /// What a random order keeps together.
    pub shuffle_by: ShuffleBy,
    /// Where the last searches ended, as the next are likely to be close by.
    near_place: Cell<usize>,
    near_turn: Cell<usize>,
}

impl Queue {
    pub fn contents(&self) -> &Arc<Contents> {
        &self.contents
    }

    pub fn priorities(&self) -> &Arc<Priorities> {
        &self.priorities
    }

    /// That of the next item to be added.
    pub fn next_id(&self) -> ItemId {
        self.last_id + 1
    }

    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn len(&self) -> usize {
        self.contents.list.len()
    }

    fn is_shuffled(&self) -> bool {
        self.contents.shuffled.is_some()
    }

    pub fn shuffle(&self) -> Option<ShuffleBy> {
        self.is_shuffled().then_some(self.shuffle_by)
    }

    pub fn order(&self) -> &List {
        self.contents.order()
    }

    pub fn at(&self, Place(place): Place) -> Outcome<&Item> {
        let missing = || {
            Failure::of_kind(
                Kind::OutOfRange,
                format!("there is no track {}: the queue has {}", place + 1, self.len()),
            )
        };
        self.contents.list.get(place).ok_or_else(missing)
    }

    pub fn with_id(&self, id: ItemId) -> Outcome<&Item> {
        let found = self.contents.list.find(id, self.near_place.get());
        self.at(Place(found.ok_or(Failure::of_kind(Kind::NoSuchItem, "that track is not in the queue"))?))
    }

    pub fn place_of(&self, item: &Item) -> Option<usize> {
        self.contents.list.find(item.id, self.near_place.get()).inspect(|&place| self.near_place.set(place))
    }

    pub fn turn_of(&self, item: &Item) -> Option<usize> {
        self.order().find(item.id, self.near_turn.get()).inspect(|&turn| self.near_turn.set(turn))
    }

    /// Of the items that followed `item` in an earlier state, the first that is still here.
    pub fn survivor_after(&self, item: &Item, earlier: &Contents, wraps: bool) -> Option<Item> {
        let turn = earlier.order().find(item.id, self.near_turn.get())?;
        let again = earlier.order().iter().take(if wraps { turn } else { 0 });
        let mut following = earlier.order().iter_from(turn + 1).chain(again).peekable();
        if self.turn_of(following.peek()?).is_some() {
            return following.next().cloned();
        }
        let here = IdSet::of(self.contents.list.iter());
        following.find(|item| here.contains(item.id)).cloned()
    }

    pub fn check_room(&self, count: usize) -> Outcome {
        if self.len() + count > limits::QUEUE_ENTRIES { Err(limits::too_many_entries()) } else { Ok(()) }
    }

    /// Returns the first of them to play. `interrupted` is for `undo` to go back to.
    pub fn add(
        &mut self,
        entries: Vec<Arc<Entry>>,
        spot: Spot,
        interrupted: Option<(Item, Time)>,
    ) -> Option<Item> {
        let (place, turn, scattered) = match spot {
            Spot::After { item, scattered } => (self.place_of(item)? + 1, self.turn_of(item)? + 1, scattered),
            Spot::End => (self.len(), self.len(), true),
            Spot::Mingled { place, current } => {
                (place, current.and_then(|item| self.turn_of(item)).map_or(0, |turn| turn + 1), true)
            }
            Spot::Alone => (0, 0, true),
        };
        let is_alone = matches!(spot, Spot::Alone);
        let items = self.new_items(entries);
        let in_order = self.in_order_of_play(&items, scattered);
        let first = in_order.as_ref().unwrap_or(&items).first().cloned();
        self.begin_edit(if is_alone { self.len() } else { 0 }, interrupted);
        if is_alone {
            self.empty();
        }
        let contents = Arc::make_mut(&mut self.contents);
        contents.list.insert(place, items.into_iter());
        match (spot, &mut contents.shuffled, in_order) {
            (Spot::Mingled { current, .. }, _, Some(items)) => {
                self.mingle(items, turn);
                self.heed_priorities(current);
            }
            (_, Some(order), Some(items)) => order.insert(turn, items.into_iter()),
            _ => {}
        }
        first
    }

    pub fn remove(&mut self, places: &[Places]) -> Outcome {
        let doomed = self.select(places)?;
        let ids = IdSet::of(doomed.iter().copied());
        self.begin_edit(doomed.len(), None);
        Arc::make_mut(&mut self.contents).remove(&ids);
        Ok(())
    }

    /// The items keep their order, and the first of them gets the place `to`, or the last that it can.
    pub fn move_to(&mut self, places: &[Places], to: Place) -> Outcome {
        let moved: Vec<_> = self.select(places)?.into_iter().cloned().collect();
        self.at(to)?;
        self.begin_edit(moved.len(), None);
        let list = &mut Arc::make_mut(&mut self.contents).list;
        list.remove(&IdSet::of(moved.iter()));
        list.insert(to.0.min(list.len()), moved.into_iter());
        Ok(())
    }

    pub fn clear(&mut self, interrupted: Option<(Item, Time)>) {
        if self.len() > 0 {
            self.begin_edit(self.len(), interrupted);
            self.empty();
        }
    }

    /// Reorders the list itself, with `first` first.
    pub fn scramble(&mut self, first: Option<&Item>) {
        if self.len() > 0 {
            let list = self.in_random_order(ShuffleBy::Track, first);
            let shuffled = self.shuffle().map(|by| {
                if by == ShuffleBy::Track { list.clone() } else { self.in_random_order(by, first) }
            });
            self.begin_edit(self.len(), None);
            self.contents = Arc::new(Contents { list, shuffled });
            self.heed_priorities(first);
        }
    }

    /// Exchanges the items at two places of the list.
    pub fn swap(&mut self, one: Place, other: Place) -> Outcome {
        self.at(one).and(self.at(other))?;
        self.begin_edit(2, None);
        Arc::make_mut(&mut self.contents).list.swap(one.0, other.0);
        Ok(())
    }

    /// Like `scramble`, for a stretch of the list.
    pub fn scramble_within(&mut self, places: Places, first: Option<&Item>) -> Outcome {
        let mut items: Vec<_> = self.select(&[places])?.into_iter().cloned().collect();
        self.random.shuffle(&mut items);
        if let Some(place) = items.iter().position(|item| Some(item.id) == first.map(|it| it.id)) {
            items.swap(0, place);
        }
        self.begin_edit(items.len(), None);
        let list = &mut Arc::make_mut(&mut self.contents).list;
        list.remove(&IdSet::of(items.iter()));
        list.insert(places.first.0, items.into_iter());
        Ok(())
    }

    /// Gives an id another entry. For `undo`, it always had that.
    pub fn revise(&mut self, item: &Item) {
        self.amend(|contents| {
            std::iter::once(&mut contents.list).chain(&mut contents.shuffled).for_each(|it| it.revise(item))
        });
    }

    /// Takes out an item that has been played. `undo` does not bring it back.
    pub fn consume(&mut self, item: &Item) {
        let ids = IdSet::of([item].into_iter());
        self.amend(|contents| contents.remove(&ids));
    }

    /// Puts the entries of a playlist where the item was that turned out to be one, and returns the
    /// first of them to play. For `undo`, they were always there.
    pub fn unfold(&mut self, item: &Item, entries: Vec<Arc<Entry>>) -> Option<Item> {
        let items = self.new_items(entries);
        let in_order = self.in_order_of_play(&items, true);
        let in_order = in_order.as_ref().unwrap_or(&items);
        let (near, ids) = (self.near_place.get(), IdSet::of([item].into_iter()));
        self.amend(|contents| {
            for (list, new) in [(&mut contents.list, &items)]
                .into_iter()
                .chain(contents.shuffled.as_mut().zip(Some(in_order)))
            {
                list.find(item.id, near)
                    .into_iter()
                    .for_each(|place| list.insert(place, new.iter().cloned()));
            }
            contents.remove(&ids);
        });
        in_order.first().cloned()
    }

    /// Takes back the last edit that is in memory, and returns the track that it had interrupted.
    pub fn undo(&mut self, current: Option<&Item>) -> Outcome<Option<(Item, Time)>> {
        let Step { contents, interrupted } =
            self.history.pop().ok_or(Failure::new("there is nothing to undo"))?;
        let shuffle = self.shuffle();
        self.replace(contents);
        self.set_shuffle(shuffle, current);
        Ok(interrupted.filter(|(item, _)| self.place_of(item).is_some()))
    }

    /// Replaces everything, history too, with a queue from disk. Without `ids` the entries get new
    /// ones. An `order` counts only if it holds each place once.
    pub fn restore(&mut self, entries: Vec<Arc<Entry>>, ids: Option<Vec<ItemId>>, order: Option<&[usize]>) {
        let items = match ids {
            Some(ids) => ids.into_iter().zip(entries).map(|(id, entry)| Item { id, entry }).collect(),
            None => self.new_items(entries),
        };
        let shuffled = order.filter(|order| order.len() == items.len()).and_then(|order| {
            let mut is_used = vec![false; items.len()];
            let take = |&place: &usize| {
                (!std::mem::replace(is_used.get_mut(place)?, true)).then(|| items[place].clone())
            };
            order.iter().map(take).collect::<Option<Vec<_>>>()
        });
        self.history.clear();
        self.replace(Arc::new(Contents { list: items.into(), shuffled: shuffled.map(List::from) }));
    }

    pub fn has_shelved_step(&self) -> bool {
        self.history.has_shelved_step
    }

    /// Whether the next `undo` is of the step that the owner keeps on disk.
    pub fn undoes_shelved_step(&self) -> bool {
        self.history.has_shelved_step && self.history.last().is_none()
    }

    /// Hands over the last step for the owner to keep, and forgets those before it.
    pub fn shelve_last_step(&mut self) -> Option<Step> {
        let step = self.history.pop()?;
        self.history.clear();
        self.history.has_shelved_step = true;
        Some(step)
    }

    /// Whether the last step alone holds so many entries that it should go to disk.
    pub fn is_last_step_heavy(&self) -> bool {
        let is_gone = |item: Option<&Item>| item.is_some_and(|item| self.place_of(item).is_none());
        self.history.last().map(|step| &step.contents.list).is_some_and(|before| {
            before.len() >= LARGE
                && (self.len() < before.len() / 2
                    || [0, before.len() / 2].iter().all(|&at| is_gone(before.get(at))))
        })
    }

    /// States that are no longer needed, for the owner to free where it has time.
    pub fn take_discarded(&mut self) -> Vec<Arc<Contents>> {
        std::mem::take(&mut self.history.discarded)
    }

    /// `weight` is how many items the edit drops or moves.
    fn begin_edit(&mut self, weight: usize, interrupted: Option<(Item, Time)>) {
        if weight >= LARGE {
            self.history.clear();
        }
        self.history.push(Step { contents: self.contents.clone(), interrupted });
        self.version += 1;
    }

    /// Makes a change that is no step of its own: in every state alike.
    fn amend(&mut self, change: impl Fn(&mut Contents)) {
        self.history.states().chain([&mut self.contents]).for_each(|state| change(Arc::make_mut(state)));
        self.version += u64::from(self.version > 0);
    }

    fn replace(&mut self, contents: Arc<Contents>) {
        self.history.discarded.push(std::mem::replace(&mut self.contents, contents));
        self.version += 1;
    }

    fn empty(&mut self) {
        let shuffled = self.is_shuffled().then(List::default);
        self.contents = Arc::new(Contents { list: List::default(), shuffled });
        self.priorities = Arc::default();
    }

    fn new_items(&mut self, entries: Vec<Arc<Entry>>) -> Vec<Item> {
        let first = self.next_id();
        self.last_id += entries.len() as u64;
        (first..).zip(entries).map(|(id, entry)| Item { id, entry }).collect()
    }

    /// The items at the places, each once and in the list's order.
    fn select(&self, places: &[Places]) -> Outcome<Vec<&Item>> {
        let mut spans: Vec<_> = places.iter().map(|span| (span.first.0, span.last.0)).collect();
        spans.sort_unstable();
        let (mut items, mut next) = (Vec::new(), 0);
        for (first, last) in spans {
            self.at(Place(first)).and(self.at(Place(last)))?;
            items.extend(
                self.contents
                    .list
                    .iter_from(first.max(next))
                    .take((last + 1).saturating_sub(first.max(next))),
            );
            next = next.max(last + 1);
        }
        Ok(items)
    }
}
