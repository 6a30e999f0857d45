//! The rounds of a shuffled queue that repeats. Each has an order of its own.
//!
//! The player looks ahead into rounds that have not begun. So a round is drawn when it is first looked
//! at, from a copy of the random numbers, and is the same however early that is.

use std::cell::OnceCell;
use std::sync::Arc;

use fastrand::Rng;

use super::{Item, ItemList, Queue, ShuffleBy, albums};

/// The rounds beside the present one. Any change of the queue forgets them.
#[derive(Default)]
pub(super) struct Rounds {
    previous: Option<Round>,
    next: OnceCell<Box<Round>>,
}

struct Round {
    order: ItemList,
    /// The random numbers as they are during this round.
    random: Rng,
    next: OnceCell<Box<Round>>,
}

impl Queue {
    fn has_rounds(&self) -> bool {
        self.shuffle.is_some() && self.len() > 1
    }

    /// The order of each round after the present one, without end.
    pub fn later_rounds(&self) -> impl Iterator<Item = &ItemList> {
        let mut order = self.order();
        let mut random = &self.random;
        let mut next = &self.rounds.next;
        std::iter::repeat_with(move || {
            if self.has_rounds() {
                let round = next.get_or_init(|| self.draw_round(order, random));
                order = &round.order;
                random = &round.random;
                next = &round.next;
            }
            order
        })
    }

    pub fn begin_next_round(&mut self) {
        if self.has_rounds() {
            let round =
                self.rounds.next.take().unwrap_or_else(|| self.draw_round(self.order(), &self.random));
            self.rounds.previous = Some(self.enter(*round));
        }
    }

    /// Lets `prev` find the track that was just heard. Only one round is remembered.
    pub fn go_back_a_round(&mut self) {
        if let Some(round) = self.rounds.previous.take() {
            self.enter(round);
        }
    }

    /// Returns the round that was left.
    fn enter(&mut self, round: Round) -> Round {
        let order = Arc::make_mut(&mut self.contents).shuffled.replace(round.order).unwrap_or_default();
        let random = std::mem::replace(&mut self.random, round.random);
        self.rounds.next = round.next;
        self.version += 1;
        Round { order, random, next: OnceCell::new() }
    }

    fn draw_round(&self, before: &ItemList, random: &Rng) -> Box<Round> {
        let mut random = Rng::with_seed(random.get_seed());
        let mut items: Vec<Item> = self.contents.list.iter().cloned().collect();
        let last = before.get(before.len() - 1);
        if self.shuffle == Some(ShuffleBy::Album) {
            items = albums::shuffled_after(&items, last, &mut random);
        } else {
            random.shuffle(&mut items);
            // The track that was just played goes to the end if it would come first.
            if last.zip(items.first()).is_some_and(|(last, first)| last.id == first.id) {
                items.rotate_left(1);
            }
        }
        Box::new(Round { order: items.into(), random, next: OnceCell::new() })
    }
}
