//! Has a book of many parts start in the one where it was left.
//!
//! Only the disk knows which that is. So the decoder of a book's first part is shown them all, and may name
//! another in its stead. That happens when the book's turn comes, however it got into the queue.

use std::sync::Arc;

use super::messages::BookStart;
use super::{Music, MusicOutput};
use crate::mixer::PlayId;
use crate::queue::{Item, ShuffleBy};

impl Music {
    /// What the decoder of a play has to choose from, if the music comes into a book with it.
    pub fn book_started_by(&self, id: PlayId) -> Option<BookStart> {
        let item = self.plan.item_of(id)?;
        let book = item.entry.part_of()?;
        let is_part = |other: &&Item| other.entry.is_queued_with(&item.entry);
        let turn = self.queue.turn_of(item)?;
        let earlier: Vec<_> = self.plan.items_before_fresh(id)?.collect();
        if self.route.chosen == Some(item.id)
            || self.queue.contents().draws.contains(&item.id)
            || earlier.iter().any(is_part)
            || (0..turn).rev().filter_map(|turn| self.queue.order().get(turn)).any(|other| is_part(&other))
        {
            return None;
        }
        // The order of a later round cannot be changed yet.
        let current_turn = self.route.current.as_ref().and_then(|current| self.queue.turn_of(current));
        if self.queue.shuffle().is_some() && current_turn > Some(turn) {
            return None;
        }
        let after = earlier.iter().rfind(|other| other.entry.part_of() == Some(book));
        Some(BookStart {
            parts: self.queue.contents().list.iter().filter(is_part).cloned().collect(),
            after: after.map(|other| Arc::clone(&other.entry)),
        })
    }

    /// Plays `part` in place of the first part of its book. The earlier parts stay in the queue.
    pub fn start_book_in(&mut self, id: PlayId, part: Item) {
        let Some(first) = self.plan.item_of(id).cloned() else { return };
        let Some(turn) = self.queue.turn_of(&first) else { return };
        // The part may have been removed or moved since the decoder was shown it.
        let is_later = self.queue.turn_of(&part) > Some(turn);
        let part = if is_later { part } else { first };
        if self.queue.shuffle() == Some(ShuffleBy::Track) {
            let before = turn.checked_sub(1).and_then(|turn| self.queue.order().get(turn)).cloned();
            self.queue.bring_forward(&part, before.as_ref());
        }
        self.route.chosen = Some(part.id);
        if self.plan.redirect(id, part.clone(), &self.settings) {
            self.route.current = Some(part);
        } else {
            let earlier = self.queue.order().iter_from(turn).take_while(|item| item.id != part.id);
            let parts = earlier.filter(|item| item.entry.is_queued_with(&part.entry));
            self.route.passed_over.extend(parts.map(|item| item.id));
            self.plan.withdraw_look_ahead_from(id);
        }
        self.outputs.push(MusicOutput::StatusChanged);
    }
}
