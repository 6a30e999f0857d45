//! The way through the queue: where the music stands in it, and what comes next.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use super::play::Subject;
use crate::command::{Repeat, Single};
use crate::player::jingle::Jingle;
use crate::queue::{Item, ItemId, Queue};

#[derive(Default)]
pub(super) struct Route {
    /// The last item that was reached, or the one to start with. It is always in the queue.
    pub current: Option<Item>,
    pub repeat: Repeat,
    pub consume: bool,
    /// It halts the music only while `repeat` is off.
    pub single: Single,
    pub jingles: VecDeque<Arc<Jingle>>,
    /// Items that repeat passes over, until a command starts the music and all get another try.
    pub unrepeatable: HashSet<ItemId>,
}

impl Route {
    /// The items that play after `item` if each ends by itself, perhaps without end.
    pub fn items_after<'a>(
        &'a self,
        item: &Item,
        queue: &'a Queue,
    ) -> impl Iterator<Item = &'a Item> + use<'a> {
        let turn = queue.turn_of(item).unwrap_or(queue.len());
        let (order, last) = (queue.order(), queue.len());
        let (first_lap, lap) = match (self.repeat, self.consume) {
            (Repeat::One, false) => (0..0, turn..last.min(turn + 1)),
            (Repeat::All, false) => (turn + 1..last, 0..last),
            (Repeat::All, true) => (turn + 1..last, 0..turn),
            (Repeat::Off | Repeat::One, _) => (turn + 1..last, 0..0),
        };
        let items = move |turns: std::ops::Range<usize>| {
            order
                .iter_from(turns.start)
                .take(turns.len())
                .filter(|item| !self.unrepeatable.contains(&item.id))
        };
        // What is consumed comes round once. A cycle over nothing ends.
        let laps = items(lap.clone()).cycle().take(if self.consume { 0 } else { usize::MAX });
        items(first_lap).chain(laps).chain(items(if self.consume { lap } else { 0..0 }))
    }

    /// What is to play after the plays that have been reached.
    pub fn subjects<'a>(
        &'a self,
        queue: &'a Queue,
        goes_on: bool,
    ) -> impl Iterator<Item = Subject> + use<'a> {
        let current = self.current.as_ref().filter(|_| goes_on);
        let mut items = current.into_iter().flat_map(|item| self.items_after(item, queue)).peekable();
        let has_next = !self.jingles.is_empty() && items.peek().is_some();
        let jingles = self
            .jingles
            .iter()
            .take_while(move |jingle| goes_on && (has_next || !jingle.only_between_tracks));
        jingles.cloned().map(Subject::Jingle).chain(items.cloned().map(Subject::Item))
    }

    pub fn halts_after_each_track(&self) -> bool {
        self.single != Single::Off && self.repeat == Repeat::Off
    }

    /// Whether what is playing will come round again.
    pub fn repeats(&self) -> bool {
        let is_repeatable = |item: &Item| !self.unrepeatable.contains(&item.id);
        self.repeat != Repeat::Off && !self.consume && self.current.as_ref().is_some_and(is_repeatable)
    }

    /// Where `next` leads.
    pub fn next(&self, item: &Item, queue: &Queue) -> Option<Item> {
        let wrapped = || {
            queue
                .order()
                .get(0)
                .filter(|first| self.repeat != Repeat::Off && !(self.consume && first.id == item.id))
        };
        queue.order().get(queue.turn_of(item)? + 1).or_else(wrapped).cloned()
    }

    /// Where `prev` leads. The first track starts again, unless the queue is a circle.
    pub fn previous(&self, item: &Item, queue: &Queue) -> Option<Item> {
        let wrapped = if self.repeat == Repeat::All { queue.len().saturating_sub(1) } else { 0 };
        queue.order().get(queue.turn_of(item)?.checked_sub(1).unwrap_or(wrapped)).cloned()
    }
}
