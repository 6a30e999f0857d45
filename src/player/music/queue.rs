//! The list of entries, and the order in which they play.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use crate::base::{Failure, Outcome, limits};
use crate::command::{Place, Repeat};
use crate::track::Entry;

/// An entry at one place in the queue. The same entry twice is two items.
pub struct Item {
    pub entry: Arc<Entry>,
    /// Once it is removed, these stay as they last were.
    place: Cell<usize>,
    turn: Cell<usize>,
    removed: Cell<bool>,
    /// The round in which it proved that it cannot play again.
    dropped_out: Cell<Option<u64>>,
    /// A pipe that has been opened.
    pub used_up: Cell<bool>,
    pub warned: Cell<bool>,
}

impl Item {
    fn new(entry: Arc<Entry>) -> Rc<Self> {
        let (place, turn, removed, dropped_out, used_up, warned) = Default::default();
        Rc::new(Self { entry, place, turn, removed, dropped_out, used_up, warned })
    }

    /// In the list, from 0.
    pub fn place(&self) -> usize {
        self.place.get()
    }

    pub fn is_removed(&self) -> bool {
        self.removed.get()
    }
}

#[derive(Default)]
pub struct Queue {
    listed: Vec<Rc<Item>>,
    /// The same items in the order of play, while that is not the list's.
    shuffled: Option<Vec<Rc<Item>>>,
    /// The last item that was committed to, or the one to start with.
    pub current: Option<Rc<Item>>,
    pub repeat: Repeat,
    pub random: fastrand::Rng,
    /// Counts the edits since it first held anything.
    pub revision: u64,
    /// Each start by a command is a new round, in which every item gets another try.
    round: u64,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.listed.len()
    }

    pub fn is_shuffled(&self) -> bool {
        self.shuffled.is_some()
    }

    pub fn entries(&self) -> Vec<Arc<Entry>> {
        self.listed.iter().map(|item| item.entry.clone()).collect()
    }

    /// The places of the items in the order of play, if that is shuffled.
    pub fn shuffled_places(&self) -> Option<Vec<usize>> {
        Some(self.shuffled.as_ref()?.iter().map(|item| item.place()).collect())
    }

    fn order(&self) -> &[Rc<Item>] {
        self.shuffled.as_ref().unwrap_or(&self.listed)
    }

    pub fn at(&self, Place(place): Place) -> Outcome<Rc<Item>> {
        let missing =
            || Failure::new(format!("there is no track {}: the queue has {}", place + 1, self.len()));
        self.listed.get(place).cloned().ok_or_else(missing)
    }

    pub fn first(&self) -> Option<Rc<Item>> {
        self.order().first().cloned()
    }

    /// What plays when `item` ends by itself.
    pub fn after(&self, item: &Item) -> Option<Rc<Item>> {
        let from = item.turn.get() + usize::from(self.repeat != Repeat::One);
        let (before, after) = self.order().split_at_checked(from)?;
        let again = if self.repeat == Repeat::All { before } else { &[] };
        after.iter().chain(again).find(|item| item.dropped_out.get() != Some(self.round)).cloned()
    }

    /// Whether what is playing will come round again.
    pub fn repeats(&self) -> bool {
        self.repeat != Repeat::Off && self.current.as_ref().is_some_and(|item| !item.used_up.get())
    }

    /// Where `next` leads.
    pub fn next(&self, item: &Item) -> Option<Rc<Item>> {
        let wrapped = || self.first().filter(|_| self.repeat != Repeat::Off);
        self.order().get(item.turn.get() + 1).cloned().or_else(wrapped)
    }

    /// Where `prev` leads. The first track starts again, unless the queue is a circle.
    pub fn previous(&self, item: &Item) -> Option<Rc<Item>> {
        let wrapped = if self.repeat == Repeat::All { self.len().saturating_sub(1) } else { 0 };
        self.order().get(item.turn.get().checked_sub(1).unwrap_or(wrapped)).cloned()
    }

    /// Keeps repeat from coming back to an item that cannot play.
    pub fn drop_out(&self, item: &Item) {
        item.dropped_out.set(Some(self.round));
    }

    pub fn begin_round(&mut self) {
        self.round += 1;
    }

    pub fn check_room(&self, count: usize) -> Outcome {
        if self.len() + count > limits::QUEUE_ENTRIES { Err(limits::too_many_entries()) } else { Ok(()) }
    }

    /// Adds entries after an item or at the end, and returns the first of them to play. With
    /// `scatter`, a shuffled queue gets them in a random order.
    pub fn insert(
        &mut self,
        entries: Vec<Arc<Entry>>,
        after: Option<&Item>,
        scatter: bool,
    ) -> Option<Rc<Item>> {
        let (place, turn) =
            after.map_or((self.len(), self.len()), |item| (item.place() + 1, item.turn.get() + 1));
        let mut items: Vec<_> = entries.into_iter().map(Item::new).collect();
        self.listed.splice(place..place, items.iter().cloned());
        if let Some(order) = &mut self.shuffled {
            if scatter {
                self.random.shuffle(&mut items);
            }
            order.splice(turn..turn, items.iter().cloned());
        }
        self.renumber(place.min(turn));
        items.into_iter().next()
    }

    /// Spreads the last `count` items of a shuffled order among those that have yet to play.
    pub fn mingle_last(&mut self, count: usize) {
        let (Some(order), Some(current)) = (&mut self.shuffled, &self.current) else { return };
        for turn in order.len() - count..order.len() {
            let other = self.random.usize(current.turn.get() + 1..=turn);
            order.swap(turn, other);
            [turn, other].into_iter().for_each(|turn| order[turn].turn.set(turn));
        }
    }

    pub fn remove(&mut self, item: &Item) {
        item.removed.set(true);
        self.listed.remove(item.place());
        if let Some(order) = &mut self.shuffled {
            order.remove(item.turn.get());
        }
        self.renumber(item.place().min(item.turn.get()));
    }

    pub fn relocate(&mut self, from: usize, to: usize) {
        let item = self.listed.remove(from);
        self.listed.insert(to, item);
        self.renumber(from.min(to));
    }

    pub fn clear(&mut self) {
        std::mem::take(&mut self.listed).iter().for_each(|item| item.removed.set(true));
        self.shuffled = self.shuffled.take().map(|_| Vec::new());
        self.current = None;
        self.renumber(0);
    }

    pub fn set_shuffle(&mut self, on: bool) {
        if on != self.is_shuffled() {
            self.shuffled = on.then(|| self.in_random_order());
            self.renumber(0);
        }
    }

    /// Takes an order that was saved, if it holds each place once.
    pub fn set_order(&mut self, places: &[usize]) {
        let mut unused: Vec<_> = self.listed.iter().cloned().map(Some).collect();
        let order: Option<Vec<_>> = places.iter().map(|&place| unused.get_mut(place)?.take()).collect();
        self.shuffled = order.filter(|order| order.len() == self.len());
        self.renumber(0);
    }

    /// Reorders the list itself.
    pub fn scramble(&mut self) {
        self.listed = self.in_random_order();
        self.shuffled = self.shuffled.take().map(|_| self.listed.clone());
        self.renumber(0);
    }

    /// The current item comes first, so that all the others are still to play.
    fn in_random_order(&mut self) -> Vec<Rc<Item>> {
        let mut items = self.listed.clone();
        if let Some(item) = &self.current {
            items.swap(0, item.place());
        }
        self.random.shuffle(&mut items[usize::from(self.current.is_some())..]);
        items
    }

    fn renumber(&mut self, from: usize) {
        self.revision += u64::from(self.revision > 0 || !self.listed.is_empty());
        self.listed.iter().enumerate().skip(from).for_each(|(place, item)| item.place.set(place));
        self.order().iter().enumerate().skip(from).for_each(|(turn, item)| item.turn.set(turn));
    }
}
