//! The chosen row of a list, and how far the list is scrolled.

use std::cell::Cell;
use std::ops::Range;

/// This many rows stay in sight beyond the chosen one.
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
    /// The first row in sight. It depends on the height, so drawing sets it.
    top: Cell<usize>,
}

impl Cursor {
    /// Returns whether it moved.
    pub fn step(&mut self, step: Step, len: usize) -> bool {
        let wanted = match step {
            Step::By(rows) => self.at.saturating_add_signed(rows),
            Step::To(row) => row,
        };
        let before = self.at;
        self.at = wanted.min(len.saturating_sub(1));
        self.at != before
    }

    pub fn keep_within(&mut self, len: usize) {
        self.step(Step::By(0), len);
    }

    /// Returns the rows to show. It scrolls as little as it can.
    pub fn window(&self, len: usize, height: usize) -> Range<usize> {
        let margin = MARGIN.min(height.saturating_sub(1) / 2);
        let min_top = (self.at + margin + 1).saturating_sub(height);
        let max_top = self.at.saturating_sub(margin).min(len.saturating_sub(height));
        let top = self.top.get().max(min_top).min(max_top);
        self.top.set(top);
        top..(top + height).min(len)
    }
}
