//! A queue that is topped up from a [`Rotation`]. A *draw* is an item that came from there.
//!
//! Topping up and trimming are no steps of `undo`, so they are also done to the earlier states that have
//! the same rotation.

use std::sync::Arc;

use super::{Contents, IdSet, Item, ItemId, ItemList, Queue, Rotation, ShuffleBy, albums};

const MAX_FINISHED: usize = 100;

impl Queue {
    pub fn rotation(&self) -> Option<&Rotation> {
        self.contents.rotation.as_deref()
    }

    /// It may copy the rotation, so call it only to make a change.
    pub fn rotation_mut(&mut self) -> Option<&mut Rotation> {
        self.rotation()?;
        Arc::make_mut(&mut self.contents).rotation.as_mut().map(Arc::make_mut)
    }

    pub fn is_endless(&self) -> bool {
        self.rotation().is_some()
    }

    pub fn is_draw(&self, item: &Item) -> bool {
        self.contents.draws.contains(&item.id)
    }

    /// A seed for a rotation, which follows the queue's own.
    pub fn draw_seed(&mut self) -> u64 {
        self.random.u64(..)
    }

    /// Completes the edit that has added `first`, the rotation's first draw. What an earlier rotation had
    /// drawn to follow `current` is taken out.
    pub fn make_endless(&mut self, rotation: Rotation, first: &Item, current: Option<&Item>) {
        let stale: Vec<_> = current.into_iter().flat_map(|item| self.draws_after(item)).cloned().collect();
        let contents = self.contents_mut();
        contents.remove(&IdSet::of(stale.iter()));
        contents.rotation = Some(Arc::new(rotation));
        // One that was put ahead of other items is like any of them.
        let is_last = contents.order().get(contents.list.len() - 1).is_some_and(|last| last.id == first.id);
        contents.draws = if is_last { vec![first.id] } else { Vec::new() };
    }

    /// The draws that are to play after an item, in the order that they were drawn.
    pub fn draws_after<'a>(&'a self, item: &Item) -> impl DoubleEndedIterator<Item = &'a Item> + use<'a> {
        let turn = self.turn_of(item).unwrap_or(self.len());
        let order = self.order();
        let turns = self.contents.draws.iter().filter_map(move |&id| order.find(id, turn));
        turns.filter(move |&other| other > turn).filter_map(move |other| order.get(other))
    }

    /// Puts one more draw at the end, unless there is nothing to draw.
    pub fn draw(&mut self) -> Option<Item> {
        if !self.rotation()?.can_draw() || self.check_room(1).is_err() {
            return None;
        }
        let entry = self.rotation_mut()?.draw()?;
        self.last_id += 1;
        let item = Item { id: self.last_id, entry };
        self.amend_rotation(|contents| {
            for list in contents.lists_mut() {
                list.insert(list.len(), std::iter::once(item.clone()));
            }
            contents.draws.push(item.id);
        });
        Some(item)
    }

    /// Takes out the oldest of the items before `current` if they are too many, except those that are
    /// `spared`. Returns whether it took any.
    pub fn trim(&mut self, current: &Item, spared: &[Option<ItemId>]) -> bool {
        let excess = self.turn_of(current).unwrap_or(0).saturating_sub(MAX_FINISHED);
        let oldest = self.order().iter().take(excess).filter(|item| !spared.contains(&Some(item.id)));
        if oldest.clone().next().is_none() {
            return false;
        }
        let ids = IdSet::of(oldest);
        self.amend_rotation(|contents| contents.remove(&ids));
        true
    }

    fn amend_rotation(&mut self, change: impl Fn(&mut Contents)) {
        let Some(present) = self.contents.rotation.clone() else { return };
        for state in self.history.states() {
            if state.rotation.as_ref().is_some_and(|rotation| rotation.is_same(&present)) {
                let state = Arc::make_mut(state);
                state.rotation = Some(present.clone());
                change(state);
            }
        }
        change(self.contents_mut());
        self.version += 1;
    }

    /// The list, with only what was added to follow `current` in a random order. What has finished stays
    /// behind, and the draws stay last and as they were drawn.
    pub(super) fn with_additions_shuffled(&mut self, by: ShuffleBy, current: Option<&Item>) -> ItemList {
        let mut items: Vec<_> = self.contents.list.iter().cloned().collect();
        let upcoming =
            items.split_off(current.and_then(|item| self.index_of(item)).map_or(0, |index| index + 1));
        let (draws, mut additions): (Vec<_>, Vec<_>) =
            upcoming.into_iter().partition(|item| self.is_draw(item));
        match by {
            ShuffleBy::Track => self.random.shuffle(&mut additions),
            ShuffleBy::Album => additions = albums::shuffled(&additions, current, &mut self.random),
        }
        items.extend(additions);
        items.extend(draws);
        items.into()
    }
}
