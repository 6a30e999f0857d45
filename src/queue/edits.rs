//! The edits of the list.

use std::sync::Arc;

use super::{
    Contents, Edit, IdSet, Item, ItemId, ItemList, Place, Places, Position, Queue, SavedQueue, ShuffleBy,
};
use crate::base::Outcome;
use crate::track::Entry;

/// Where new items go.
pub enum InsertSpot<'a> {
    /// In a shuffled queue they come in a random order, after all the others.
    End,
    /// At an index of the list. In a shuffled queue they are spread among those that follow `current`.
    Mingled { index: usize, current: Option<&'a Item> },
    /// In the list and in the order of play. With `scattered`, a shuffled queue plays them at random.
    After { item: &'a Item, scattered: bool },
    /// In the list and in the order of play. A shuffled queue plays them at random.
    Before(&'a Item),
    /// In place of all the others.
    Alone,
    /// In place of all but this one, which comes first and is outgoing.
    Succeeding(&'a Item),
}

impl Queue {
    /// Returns the first of them to play. `interrupted` is for `undo` to go back to.
    pub fn add(
        &mut self,
        entries: Vec<Arc<Entry>>,
        spot: InsertSpot,
        interrupted: Option<Position>,
    ) -> Option<Item> {
        self.add_from(entries, None, spot, interrupted)
    }

    /// Like `add`, but the entry at the index `chosen` is the first to play. A random order starts with it,
    /// or with its album.
    pub fn add_from(
        &mut self,
        entries: Vec<Arc<Entry>>,
        chosen: Option<usize>,
        spot: InsertSpot,
        interrupted: Option<Position>,
    ) -> Option<Item> {
        let (index, turn, scattered) = match spot {
            InsertSpot::After { item, scattered } => {
                (self.index_of(item)? + 1, self.turn_of(item)? + 1, scattered)
            }
            InsertSpot::Before(item) => (self.index_of(item)?, self.turn_of(item)?, true),
            InsertSpot::End => (self.len(), self.len(), true),
            InsertSpot::Mingled { index, current } => {
                (index, current.and_then(|item| self.turn_of(item)).map_or(0, |turn| turn + 1), true)
            }
            InsertSpot::Alone => (0, 0, true),
            InsertSpot::Succeeding(_) => (1, 1, true),
        };
        let items = self.new_items(entries);
        let chosen = chosen.and_then(|index| items.get(index));
        let shuffled = self.in_order_of_play(&items, scattered, chosen);
        let first = chosen.or(shuffled.as_ref().unwrap_or(&items).first()).cloned();
        if matches!(spot, InsertSpot::Alone | InsertSpot::Succeeding(_)) {
            self.begin_edit(Edit::Replace, interrupted);
            self.empty();
        } else {
            self.begin_edit(Edit::Add(items.len()), interrupted);
        }
        if let InsertSpot::Succeeding(item) = spot {
            for list in self.contents_mut().lists_mut() {
                list.insert(0, std::iter::once(item.clone()));
            }
            self.set_outgoing(item);
        }
        self.contents_mut().list.insert(index, items.into_iter());
        if let Some(shuffled) = shuffled {
            if let InsertSpot::Mingled { current, .. } = spot {
                self.mingle(shuffled, turn);
                self.heed_priorities(current);
            } else if let Some(order) = &mut self.contents_mut().shuffled {
                order.insert(turn, shuffled.into_iter());
            }
        }
        first
    }

    pub fn remove(&mut self, places: &[Places]) -> Outcome {
        let doomed = self.select(places)?;
        let ids = IdSet::of(doomed.iter().copied());
        self.begin_edit(Edit::Remove(doomed.len()), None);
        self.contents_mut().remove(&ids);
        Ok(())
    }

    /// The items keep their order, and the first of them gets the place `to`, or the last that it can.
    pub fn move_to(&mut self, places: &[Places], to: Place) -> Outcome {
        let moved = self.select(places)?.into_iter().cloned().collect();
        let (index, _) = self.locate(to)?;
        self.reinsert(moved, index);
        Ok(())
    }

    /// Puts the items right after `current`, in the list and in the order of play. With no current item
    /// they come first.
    pub fn move_after(&mut self, places: &[Places], current: Option<&Item>) -> Outcome {
        let mut items: Vec<Item> = self.select(places)?.into_iter().cloned().collect();
        items.retain(|item| current.is_none_or(|current| current.id != item.id));
        if items.is_empty() {
            return Ok(());
        }
        self.begin_edit(Edit::Move(items.len()), None);
        let ids = IdSet::of(items.iter());
        for list in self.contents_mut().lists_mut() {
            list.remove(&ids);
            let index = current.and_then(|current| list.find(current.id, 0)).map_or(0, |index| index + 1);
            list.insert(index, items.iter().cloned());
        }
        Ok(())
    }

    fn reinsert(&mut self, items: Vec<Item>, index: usize) {
        self.begin_edit(Edit::Move(items.len()), None);
        let list = &mut self.contents_mut().list;
        list.remove(&IdSet::of(items.iter()));
        list.insert(index.min(list.len()), items.into_iter());
    }

    pub fn clear(&mut self, interrupted: Option<Position>) {
        if self.len() > 0 {
            self.begin_edit(Edit::Clear, interrupted);
            self.empty();
        }
    }

    /// Reorders the list itself, with `first` first.
    pub fn scramble(&mut self, first: Option<&Item>) {
        if self.len() == 0 {
            return;
        }
        let list = self.in_random_order(ShuffleBy::Track, first);
        let shuffled = self.shuffle.map(|by| match by {
            ShuffleBy::Track => list.clone(),
            ShuffleBy::Album => self.in_random_order(by, first),
        });
        self.begin_edit(Edit::Shuffle, None);
        self.replace(Arc::new(Contents { list, shuffled, ..Contents::clone(&self.contents) }));
        self.heed_priorities(first);
    }

    /// Like `scramble`, for a stretch of the list.
    pub fn scramble_within(&mut self, places: Places, first: Option<&Item>) -> Outcome {
        let mut items: Vec<_> = self.select(&[places])?.into_iter().cloned().collect();
        let (start, _) = self.locate(places.first)?;
        self.random.shuffle(&mut items);
        if let Some(index) = first.and_then(|first| items.iter().position(|item| item.id == first.id)) {
            items.swap(0, index);
        }
        self.reinsert(items, start);
        Ok(())
    }

    /// Exchanges two items of the list.
    pub fn swap(&mut self, one: Place, other: Place) -> Outcome {
        let (one, _) = self.locate(one)?;
        let (other, _) = self.locate(other)?;
        self.begin_edit(Edit::Move(2), None);
        self.contents_mut().list.swap(one, other);
        Ok(())
    }

    /// Gives an id another entry. For `undo`, it always had that.
    pub fn revise(&mut self, item: &Item) {
        self.amend(|contents| {
            for list in contents.lists_mut() {
                list.revise(item);
            }
        });
    }

    /// Takes out an item that has been played. `undo` does not bring it back.
    pub fn consume(&mut self, item: &Item) {
        let ids = IdSet::of([item].into_iter());
        self.amend(|contents| contents.remove(&ids));
    }

    pub fn set_outgoing(&mut self, item: &Item) {
        self.outgoing = Some(item.id);
    }

    pub fn is_outgoing(&self, item: &Item) -> bool {
        self.outgoing == Some(item.id)
    }

    /// Takes out the outgoing item and returns it, unless it is the `current` one. That ends the edit
    /// which replaced its queue, so it is no step of `undo`.
    pub fn drop_outgoing(&mut self, current: Option<&Item>) -> Option<Item> {
        if current.is_some_and(|item| self.is_outgoing(item)) {
            return None;
        }
        let id = self.outgoing.take()?;
        let item = self.at(Place::Id(id)).ok()?.clone();
        self.contents_mut().remove(&IdSet::of([&item].into_iter()));
        self.version += 1;
        Some(item)
    }

    /// Puts the entries of a playlist where the item was that turned out to be one, and returns the
    /// first of them to play. For `undo`, they were always there.
    pub fn unfold(&mut self, item: &Item, entries: Vec<Arc<Entry>>) -> Option<Item> {
        let items = self.new_items(entries);
        let shuffled = self.in_order_of_play(&items, true, None);
        let in_order = shuffled.as_ref().unwrap_or(&items);
        let near = self.near_index.get();
        let ids = IdSet::of([item].into_iter());
        self.amend(|contents| {
            for (list, new) in contents.lists_mut().zip([&items, in_order]) {
                if let Some(index) = list.find(item.id, near) {
                    list.insert(index, new.iter().cloned());
                }
            }
            contents.remove(&ids);
        });
        in_order.first().cloned()
    }

    /// Replaces everything, the history too, with a queue from disk. The present way of shuffling stays.
    pub fn restore(&mut self, saved: SavedQueue, last_id: ItemId, first: Option<&Item>) {
        let SavedQueue { items, order, priorities, rotation, draws } = saved;
        self.last_id = items.iter().map(|item| item.id).fold(last_id, ItemId::max);
        let shuffled = order.and_then(|order| arranged(&items, &order));
        self.history.clear();
        self.outgoing = None;
        self.priorities = Arc::new(priorities);
        self.replace(Arc::new(Contents { list: items.into(), shuffled, rotation, draws }));
        self.set_shuffle(self.shuffle, first);
    }

    fn empty(&mut self) {
        self.replace(Arc::new(Contents {
            shuffled: self.shuffle.map(|_| ItemList::default()),
            ..Contents::default()
        }));
        self.priorities = Arc::default();
    }

    fn new_items(&mut self, entries: Vec<Arc<Entry>>) -> Vec<Item> {
        let first = self.last_id + 1;
        self.last_id += entries.len() as u64;
        (first..).zip(entries).map(|(id, entry)| Item { id, entry }).collect()
    }
}

/// The items in an order, unless that fails to hold each index once.
fn arranged(items: &[Item], order: &[usize]) -> Option<ItemList> {
    let mut is_used = vec![false; items.len()];
    let mut arranged = Vec::with_capacity(items.len());
    for &index in order {
        if std::mem::replace(is_used.get_mut(index)?, true) {
            return None;
        }
        arranged.push(items[index].clone());
    }
    if arranged.len() == items.len() { Some(arranged.into()) } else { None }
}
