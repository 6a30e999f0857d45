//! The orders that are not final yet, each stamped with its frame, so that they can be applied again.

use std::collections::VecDeque;

use super::{ORDERS, Order};

struct Stamped {
    frame: u64,
    order: Order,
}

/// Orders are counted from the first that the mixer ever took, as its checkpoints count them.
pub(super) struct Timeline {
    /// In the order in which they apply.
    kept: VecDeque<Stamped>,
    /// How many are final, and no longer kept.
    forgotten: usize,
    /// How many of them the mixer's state has had.
    pub applied: usize,
}

impl Timeline {
    pub fn new() -> Self {
        Self { kept: VecDeque::with_capacity(2 * ORDERS), forgotten: 0, applied: 0 }
    }

    pub fn is_full(&self) -> bool {
        self.kept.len() == self.kept.capacity()
    }

    fn first_pending(&self) -> usize {
        self.applied - self.forgotten
    }

    /// Adds an order at the mixer's present frame. If an earlier order about the same thing is stamped
    /// with a later frame, the new one waits for that, or the earlier one would undo it.
    pub fn add(&mut self, frame: u64, order: Order) {
        let first = self.first_pending();
        // A panic is for now, and must not leave out the effects that were about to start.
        if matches!(order, Order::StopVoices { .. }) {
            self.hasten(frame);
        }
        let goes_first = |other: &Stamped| other.frame <= frame || order.must_follow(&other.order);
        match self.kept.range(first..).rposition(goes_first) {
            Some(offset) => {
                let frame = frame.max(self.kept[first + offset].frame);
                self.kept.insert(first + offset + 1, Stamped { frame, order });
            }
            None => self.kept.insert(first, Stamped { frame, order }),
        }
    }

    /// Moves the pending orders to no later than a frame.
    pub fn hasten(&mut self, frame: u64) {
        for stamped in self.kept.range_mut(self.applied - self.forgotten..) {
            stamped.frame = stamped.frame.min(frame);
        }
    }

    /// Moves the pending orders to no sooner than a frame.
    pub fn postpone(&mut self, frame: u64) {
        for stamped in self.kept.range_mut(self.applied - self.forgotten..) {
            stamped.frame = stamped.frame.max(frame);
        }
    }

    pub fn next_frame(&self) -> Option<u64> {
        Some(self.kept.get(self.first_pending())?.frame)
    }

    /// The next order, if it is due by this frame. It counts as applied from then on.
    pub fn take_due(&mut self, frame: u64) -> Option<Order> {
        let next = self.kept.get(self.first_pending()).filter(|next| next.frame <= frame)?;
        self.applied += 1;
        Some(next.order.clone())
    }

    /// This lets go of their sounds, which the reports of their ends must be the last to hold.
    pub fn forget_first(&mut self, count: usize) {
        self.kept.drain(..count - self.forgotten);
        self.forgotten = count;
    }
}
