//! The order of play of a shuffled queue, and the priorities that bend it.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{IdSet, Item, ItemId, ItemList, Places, Queue, albums};
use crate::base::Outcome;

/// What a random order keeps together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShuffleBy {
    #[default]
    Track,
    Album,
}

/// The priority of each item that has one above 0.
pub type Priorities = HashMap<ItemId, u8>;

impl Queue {
    /// Changes only the order of play, with `first` first. It is a setting, which `undo` leaves alone.
    pub fn set_shuffle(&mut self, shuffle: Option<ShuffleBy>, first: Option<&Item>) {
        if shuffle == self.shuffle && shuffle.is_some() == self.contents.shuffled.is_some() {
            return;
        }
        self.shuffle = shuffle;
        let shuffled = shuffle.map(|by| self.in_random_order(by, first));
        self.history.discarded.push(self.contents.clone());
        self.amend(|contents| contents.shuffled = None);
        self.contents_mut().shuffled = shuffled;
        self.heed_priorities(first);
    }

    /// Among shuffled tracks, gives an item the turn after `current`, or without that the first.
    pub fn bring_forward(&mut self, item: &Item, current: Option<&Item>) {
        let (Some(ShuffleBy::Track), Some(from)) = (self.shuffle, self.turn_of(item)) else { return };
        let to = match current.and_then(|current| self.turn_of(current)) {
            Some(turn) if turn < from => turn + 1,
            Some(turn) => turn,
            None => 0,
        };
        if from != to
            && let Some(order) = &mut self.contents_mut().shuffled
        {
            order.remove(&IdSet::of([item].into_iter()));
            order.insert(to, [item.clone()].into_iter());
            self.version += 1;
        }
    }

    pub fn prioritise(&mut self, places: &[Places], priority: u8, current: Option<&Item>) -> Outcome {
        let ids: Vec<ItemId> = self.select(places)?.iter().map(|item| item.id).collect();
        let priorities = Arc::make_mut(&mut self.priorities);
        for id in ids {
            if priority == 0 {
                priorities.remove(&id);
            } else {
                priorities.insert(id, priority);
            }
        }
        self.version += 1;
        self.heed_priorities(current);
        Ok(())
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
        if self.shuffle.is_none() || self.priorities.is_empty() {
            return;
        }
        let current = current.map(|item| item.id);
        let is_urgent = |item: &&Item| self.priorities.contains_key(&item.id) && Some(item.id) != current;
        let mut urgent: Vec<_> = self.order().iter().filter(is_urgent).cloned().collect();
        urgent.sort_by_key(|item| Reverse(self.priorities[&item.id]));
        if let Some(order) = &mut self.contents_mut().shuffled {
            order.remove(&IdSet::of(urgent.iter()));
            let turn = current.and_then(|id| order.find(id, 0)).map_or(0, |turn| turn + 1);
            order.insert(turn, urgent.into_iter());
        }
    }

    /// Spreads new items among those from the turn `first` on.
    pub(super) fn mingle(&mut self, items: Vec<Item>, first: usize) {
        let Some(mut order) = self.contents_mut().shuffled.take() else { return };
        if self.shuffle == Some(ShuffleBy::Album) {
            let mut all: Vec<_> = order.iter().cloned().collect();
            let upcoming = all.split_off(first);
            all.extend(albums::mingled(&all, upcoming, items, &mut self.random));
            order = all.into();
        } else {
            let end = order.len();
            order.insert(end, items.into_iter());
            for new in end..order.len() {
                order.swap(new, self.random.usize(first..=new));
            }
        }
        self.contents_mut().shuffled = Some(order);
    }

    /// New items as a shuffled queue would play them. It is `None` unless the queue is shuffled.
    pub(super) fn in_order_of_play(
        &mut self,
        items: &[Item],
        scattered: bool,
        first: Option<&Item>,
    ) -> Option<Vec<Item>> {
        let by = self.shuffle?;
        let mut items = items.to_vec();
        if scattered {
            match by {
                ShuffleBy::Track => {
                    self.random.shuffle(&mut items);
                    if let Some(turn) =
                        first.and_then(|first| items.iter().position(|item| item.id == first.id))
                    {
                        items.swap(0, turn);
                    }
                }
                ShuffleBy::Album => items = albums::shuffled(&items, first, &mut self.random),
            }
        }
        Some(items)
    }

    pub(super) fn in_random_order(&mut self, by: ShuffleBy, first: Option<&Item>) -> ItemList {
        if self.is_endless() {
            return self.with_additions_shuffled(by, first);
        }
        let mut items: Vec<_> = self.contents.list.iter().cloned().collect();
        if by == ShuffleBy::Album {
            return albums::shuffled(&items, first, &mut self.random).into();
        }
        match first.and_then(|item| self.index_of(item)) {
            Some(index) => {
                items.swap(0, index);
                self.random.shuffle(&mut items[1..]);
            }
            None => self.random.shuffle(&mut items),
        }
        items.into()
    }
}
