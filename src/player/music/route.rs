//! The way through the queue: where the music stands in it, and what comes next.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use super::play::Subject;
use crate::command::{Repeat, Settings};
use crate::player::jingle::Jingle;
use crate::queue::{Item, ItemId, Queue};

#[derive(Default)]
pub(super) struct Route {
    /// The last item that was reached, or the one to start with. It is always in the queue.
    pub current: Option<Item>,
    pub jingles: VecDeque<Arc<Jingle>>,
    /// Items that repeat passes over, until a command starts the music and all get another try.
    pub unrepeatable: HashSet<ItemId>,
    /// The parts of a book to come that lie before the one where it was left.
    pub passed_over: HashSet<ItemId>,
    /// An item that is meant for itself, and not as the start of its book.
    pub chosen: Option<ItemId>,
}

/// Whether the end of the queue leads to a round with an order of its own.
fn plays_in_rounds(settings: &Settings) -> bool {
    settings.repeat == Repeat::All && !settings.consume
}

/// An endless queue has no end from which to come round.
fn repeat_in(queue: &Queue, settings: &Settings) -> Repeat {
    if queue.is_endless() && settings.repeat == Repeat::All { Repeat::Off } else { settings.repeat }
}

impl Route {
    fn is_repeatable(&self, item: &Item) -> bool {
        !self.unrepeatable.contains(&item.id)
    }

    /// For a command that moves the music. Within a book, it means the very part that it leads to.
    pub fn go_to(&mut self, item: Item) {
        let is_within_book = |last: &Item| last.id != item.id && last.entry.is_queued_with(&item.entry);
        self.chosen = if self.current.as_ref().is_some_and(is_within_book) { Some(item.id) } else { None };
        self.passed_over.clear();
        self.current = Some(item);
    }

    /// The items that play after `item` if each ends by itself, perhaps without end.
    pub fn items_after<'a>(
        &'a self,
        item: &Item,
        queue: &'a Queue,
        settings: &Settings,
    ) -> Box<dyn Iterator<Item = &'a Item> + 'a> {
        let turn = queue.turn_of(item).unwrap_or(queue.len());
        let is_repeatable = |item: &&Item| {
            self.is_repeatable(item) && !queue.is_outgoing(item) && !self.passed_over.contains(&item.id)
        };
        let mut rest = queue.order().iter_from((turn + 1).min(queue.len())).filter(is_repeatable);
        match (repeat_in(queue, settings), settings.consume) {
            (Repeat::One, false) if queue.is_outgoing(item) => Box::new(rest.next().into_iter().cycle()),
            (Repeat::One, false) => {
                Box::new(queue.order().get(turn).filter(is_repeatable).into_iter().cycle())
            }
            (Repeat::All, false) => {
                let rounds = queue.later_rounds().map(move |order| order.iter().filter(is_repeatable));
                // A round with nothing to play would be followed by more of them for ever.
                Box::new(rest.chain(rounds.take_while(|round| round.clone().next().is_some()).flatten()))
            }
            // What is consumed comes round once.
            (Repeat::All, true) => {
                Box::new(rest.chain(queue.order().iter().take(turn).filter(is_repeatable)))
            }
            (Repeat::Off | Repeat::One, _) => Box::new(rest),
        }
    }

    /// What is to play after the plays that have been reached. Unless the music `goes_on`, that is nothing.
    pub fn subjects<'a>(
        &'a self,
        queue: &'a Queue,
        settings: &Settings,
        goes_on: bool,
    ) -> impl Iterator<Item = Subject> + use<'a> {
        let items = match &self.current {
            Some(current) if goes_on => self.items_after(current, queue, settings),
            _ => Box::new(std::iter::empty()),
        };
        let mut items = items.peekable();
        let has_next = !self.jingles.is_empty() && items.peek().is_some();
        let is_due = move |jingle: &&Arc<Jingle>| goes_on && (has_next || !jingle.only_between_tracks);
        let jingles = self.jingles.iter().take_while(is_due);
        jingles.cloned().map(Subject::Jingle).chain(items.cloned().map(Subject::Item))
    }

    /// Whether what is playing will come round again.
    pub fn repeats(&self, settings: &Settings) -> bool {
        settings.repeat != Repeat::Off
            && !settings.consume
            && self.current.as_ref().is_some_and(|item| self.is_repeatable(item))
    }

    /// Moves on to the first of the items that follow the current one. Returns whether a round has begun.
    pub fn reach(&mut self, item: Item, queue: &mut Queue, settings: &Settings) -> bool {
        let has_wrapped =
            self.current.as_ref().is_some_and(|last| queue.turn_of(&item) <= queue.turn_of(last));
        let begins_round = has_wrapped && plays_in_rounds(settings);
        if begins_round {
            queue.begin_next_round();
        }
        self.chosen.take_if(|chosen| *chosen != item.id);
        if item.entry.part_of().is_some() {
            self.passed_over.clear();
        }
        self.current = Some(item);
        begins_round
    }
}

/// Where `next` leads.
pub(super) fn step_forward(item: &Item, queue: &mut Queue, settings: &Settings) -> Option<Item> {
    if let Some(next) = queue.order().get(queue.turn_of(item)? + 1) {
        return Some(next.clone());
    }
    let first = wrap_around(queue, settings)?;
    if settings.consume && first.id == item.id { None } else { Some(first) }
}

/// Where a skip past the end of the queue leads.
pub(super) fn wrap_around(queue: &mut Queue, settings: &Settings) -> Option<Item> {
    if repeat_in(queue, settings) == Repeat::Off {
        return None;
    }
    if plays_in_rounds(settings) {
        queue.begin_next_round();
    }
    queue.order().get(0).cloned()
}

/// Where `prev` leads. The first track starts again, unless the queue is a circle.
pub(super) fn step_back(
    item: &Item,
    queue: &mut Queue,
    settings: &Settings,
    goes_round: bool,
) -> Option<Item> {
    let turn = match queue.turn_of(item)? {
        0 if repeat_in(queue, settings) == Repeat::All => {
            queue.go_back_a_round();
            queue.len() - 1
        }
        0 if goes_round && settings.repeat == Repeat::One => queue.len() - 1,
        0 => 0,
        turn => turn - 1,
    };
    queue.order().get(turn).cloned()
}
