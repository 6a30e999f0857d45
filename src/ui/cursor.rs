//! The chosen row of a list, and how far the list is scrolled.

use std::cell::Cell;
use std::ops::Range;

/// So many rows stay in sight beyond the chosen one.
const MARGIN: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    By(isize),
    /// `usize::MAX` is the last row.
    To(usize),
}

#[derive(Default)]
pub struct Cursor {
    pub at: usize,
    /// Only drawing knows the height that this depends on.
    top: Cell<usize>,
}

impl Cursor {
    /// Returns whether it moved.
    pub fn step(&mut self, step: Step, len: usize) -> bool {
        let wanted = match step {
            Step::By(rows) => self.at.saturating_add_signed(rows),
            Step::To(row) => row,
        };
        std::mem::replace(&mut self.at, wanted.min(len.saturating_sub(1))) != self.at
    }

    pub fn keep_within(&mut self, len: usize) {
        self.step(Step::By(0), len);
    }

    /// The rows to show. It scrolls as little as it can.
    pub fn window(&self, len: usize, height: usize) -> Range<usize> {
        let margin = MARGIN.min(height.saturating_sub(1) / 2);
        let lowest = (self.at + margin + 1).saturating_sub(height);
        let top =
            self.top.get().max(lowest).min(self.at.saturating_sub(margin)).min(len.saturating_sub(height));
        self.top.set(top);
        top..(top + height).min(len)
    }
}
