//! The order of play of a shuffled queue, and the priorities that bend it.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{Item, ItemId, List, Queue, albums};

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShuffleBy {
    #[default]
    Track,
    Album,
}

/// Of the items that have one above 0.
pub type Priorities = HashMap<ItemId, u8>;

impl Queue {
    /// Changes only the order of play, with `first` first. It is a setting, which `undo` leaves alone.
    pub fn set_shuffle(&mut self, by: Option<ShuffleBy>, first: Option<&Item>) {
        if by != self.shuffle() {
            self.shuffle_by = by.unwrap_or_default();
            let shuffled = by.map(|by| self.in_random_order(by, first));
            self.history.discarded.push(self.contents.clone());
            self.amend(|contents| contents.shuffled = None);
            Arc::make_mut(&mut self.contents).shuffled = shuffled;
            self.heed_priorities(first);
        }
    }

    /// Among shuffled tracks, gives an item the turn after `current`, or without that the first.
    pub fn bring_forward(&mut self, item: &Item, current: Option<&Item>) {
        let (Some(ShuffleBy::Track), Some(from)) = (self.shuffle(), self.turn_of(item)) else { return };
        let to = current.and_then(|it| self.turn_of(it)).map_or(0, |turn| turn + usize::from(turn < from));
        if let Some(order) = Arc::make_mut(&mut self.contents).shuffled.as_mut().filter(|_| from != to) {
            order.remove(&super::IdSet::of([item].into_iter()));
            order.insert(to, [item.clone()].into_iter());
            self.version += 1;
        }
    }

    pub fn prioritise(&mut self, ids: impl Iterator<Item = ItemId>, priority: u8, current: Option<&Item>) {
        let priorities = Arc::make_mut(&mut self.priorities);
        for id in ids {
            if priority == 0 {
                priorities.remove(&id)
            } else {
                priorities.insert(id, priority)
            };
        }
        self.version += u64::from(self.version > 0);
        self.heed_priorities(current);
    }

    /// A priority lasts until its item plays.
    pub fn spend_priority(&mut self, item: &Item) {
        if self.priorities.contains_key(&item.id) {
            Arc::make_mut(&mut self.priorities).remove(&item.id);
            self.version += 1;
        }
    }

    /// Puts the items that have a priority right after `current`, the highest first.
    pub(super) fn heed_priorities(&mut self, current: Option<&Item>) {
        let Some(order) = self.contents.shuffled.as_ref().filter(|_| !self.priorities.is_empty()) else {
            return;
        };
        let current = current.map(|item| item.id);
        let is_urgent = |item: &&Item| self.priorities.contains_key(&item.id) && Some(item.id) != current;
        let mut urgent: Vec<_> = order.iter().filter(is_urgent).cloned().collect();
        urgent.sort_by_key(|item| Reverse(self.priorities[&item.id]));
        if let Some(order) = &mut Arc::make_mut(&mut self.contents).shuffled {
            order.remove(&super::IdSet::of(urgent.iter()));
            order.insert(
                current.and_then(|id| order.find(id, 0)).map_or(0, |turn| turn + 1),
                urgent.into_iter(),
            );
        }
    }

    /// Spreads new items among those from the turn `first` on.
    pub(super) fn mingle(&mut self, items: Vec<Item>, first: usize) {
        let Some(order) = &mut Arc::make_mut(&mut self.contents).shuffled else { return };
        if self.shuffle_by == ShuffleBy::Album {
            let mut all: Vec<_> = order.iter().cloned().collect();
            let upcoming = all.split_off(first);
            all.extend(albums::mingled(upcoming, items, all.last(), &mut self.random));
            *order = all.into();
        } else {
            let end = order.len();
            order.insert(end, items.into_iter());
            (end..order.len()).for_each(|new| order.swap(new, self.random.usize(first..=new)));
        }
    }

    /// `None` unless the queue is shuffled.
    pub(super) fn in_order_of_play(&mut self, items: &[Item], scattered: bool) -> Option<Vec<Item>> {
        let mut items = self.is_shuffled().then(|| items.to_vec())?;
        match self.shuffle_by {
            _ if !scattered => {}
            ShuffleBy::Track => self.random.shuffle(&mut items),
            ShuffleBy::Album => items = albums::shuffled(items, None, &mut self.random),
        }
        Some(items)
    }

    pub(super) fn in_random_order(&mut self, by: ShuffleBy, first: Option<&Item>) -> List {
        let mut items: Vec<_> = self.contents.list.iter().cloned().collect();
        if by == ShuffleBy::Album {
            return albums::shuffled(items, first, &mut self.random).into();
        }
        let first = first.and_then(|item| self.place_of(item)).inspect(|&place| items.swap(0, place));
        self.random.shuffle(&mut items[usize::from(first.is_some())..]);
        items.into()
    }
}
