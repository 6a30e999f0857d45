//! A chain of filters for the music. A new chain fades in beside the old one, so a change cannot click.

use biquad::{Biquad, Coefficients, DirectForm2Transposed};

use crate::audio::{Frame, Ramp};
use crate::base::limits;

/// This offset is far below what a sample can hold. It keeps a filter that rings out away from subnormal
/// numbers, which are slow.
const FLOOR: f64 = 1e-60;

/// In f32 a low band would err by -42 dB.
pub type Section = Coefficients<f64>;

/// A band's filter for each side.
pub(super) type Pair = [DirectForm2Transposed<f64>; 2];

#[derive(Clone)]
struct Chain {
    gain: f64,
    filters: Vec<Pair>,
}

impl Chain {
    fn flat() -> Self {
        Self { gain: 1.0, filters: Vec::with_capacity(limits::BANDS) }
    }

    fn copy_from(&mut self, other: &Self) {
        self.gain = other.gain;
        self.filters.clone_from(&other.filters);
    }

    fn apply(&mut self, frames: &mut [Frame]) {
        if self.gain == 1.0 && self.filters.is_empty() {
            return;
        }
        // One sample that is not finite would stay in the filters for good.
        let widen =
            |sample: f32| if sample.is_finite() { f64::from(sample) * self.gain + FLOOR } else { FLOOR };
        for frame in frames {
            let [mut left, mut right] = frame.map(widen);
            for [left_filter, right_filter] in &mut self.filters {
                left = left_filter.run(left);
                right = right_filter.run(right);
            }
            *frame = [left as f32, right as f32];
        }
    }
}

#[derive(Clone)]
pub(super) struct EqualiserStage {
    old: Chain,
    current: Chain,
    /// This fades from the old chain to the current one.
    change: Ramp,
    /// This chain waits until the change that is under way has ended.
    next: Chain,
    /// The length of the fade to `next`, if that is waiting.
    next_fade: Option<u64>,
}

impl EqualiserStage {
    pub fn new() -> Self {
        Self {
            old: Chain::flat(),
            current: Chain::flat(),
            change: Ramp::steady(1.0),
            next: Chain::flat(),
            next_fade: None,
        }
    }

    /// Becomes a copy of `other` without touching the heap.
    pub fn copy_from(&mut self, other: &Self) {
        self.old.copy_from(&other.old);
        self.current.copy_from(&other.current);
        self.next.copy_from(&other.next);
        self.change = other.change;
        self.next_fade = other.next_fade;
    }

    pub fn lists(&mut self) -> [&mut Vec<Pair>; 3] {
        [&mut self.old.filters, &mut self.current.filters, &mut self.next.filters]
    }

    pub fn set(&mut self, sections: impl Iterator<Item = Section>, gain: f64, fade: u64) {
        self.next.filters.clear();
        self.next.filters.extend(sections.map(|section| [DirectForm2Transposed::new(section); 2]));
        self.next.gain = gain;
        self.next_fade = Some(fade);
    }

    /// Starts a change that is due, and returns how many frames can be made before another may be.
    pub fn prepare(&mut self) -> usize {
        if !self.change.is_moving()
            && let Some(fade) = self.next_fade.take()
        {
            std::mem::swap(&mut self.old, &mut self.current);
            std::mem::swap(&mut self.current, &mut self.next);
            self.change = Ramp::between(0.0, 1.0, fade);
        }
        if self.change.is_moving() { self.change.remaining() } else { usize::MAX }
    }

    pub fn finish_fade(&mut self) {
        self.change.finish();
    }

    pub fn apply(&mut self, frames: &mut [Frame], scratch: &mut [Frame]) {
        if !self.change.is_moving() {
            self.current.apply(frames);
            return;
        }
        scratch.copy_from_slice(frames);
        self.old.apply(scratch);
        self.current.apply(frames);
        for (index, (new, old)) in frames.iter_mut().zip(&*scratch).enumerate() {
            let share = self.change.ahead(index);
            *new = [0, 1].map(|side| old[side] + (new[side] - old[side]) * share);
        }
        self.change.advance(frames.len());
    }
}
