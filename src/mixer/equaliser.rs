//! A chain of filters for the music. A new chain fades in beside the old one, so a change cannot click.

use biquad::{Biquad, Coefficients, DirectForm2Transposed};

use crate::audio::{Frame, Ramp};
use crate::base::limits;

/// Far below what a sample can hold. It keeps a filter that rings out from slow, subnormal numbers.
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
        // One sample that is no number would stay in the filters for good.
        let widen =
            |sample: f32| if sample.is_finite() { f64::from(sample) * self.gain + FLOOR } else { FLOOR };
        for frame in frames {
            let through = |[left, right]: [f64; 2], pair: &mut Pair| [pair[0].run(left), pair[1].run(right)];
            *frame = self.filters.iter_mut().fold(frame.map(widen), through).map(|sample| sample as f32);
        }
    }
}

#[derive(Clone)]
pub(super) struct Equaliser {
    old: Chain,
    current: Chain,
    /// From the old chain to the current one.
    change: Ramp,
    /// It waits for a change that is under way, and then takes this many frames.
    next: Chain,
    next_fade: Option<u64>,
}

impl Equaliser {
    pub fn new() -> Self {
        let [old, current, next] = [(); 3].map(|()| Chain::flat());
        Self { old, current, change: Ramp::steady(1.0), next, next_fade: None }
    }

    /// Becomes a copy of `other` without touching the heap.
    pub fn copy_from(&mut self, other: &Self) {
        self.old.copy_from(&other.old);
        self.current.copy_from(&other.current);
        self.next.copy_from(&other.next);
        (self.change, self.next_fade) = (other.change, other.next_fade);
    }

    pub fn lists(&mut self) -> [&mut Vec<Pair>; 3] {
        [&mut self.old.filters, &mut self.current.filters, &mut self.next.filters]
    }

    pub fn set(&mut self, sections: impl Iterator<Item = Section>, gain: f64, fade: u64) {
        self.next.filters.clear();
        self.next.filters.extend(sections.map(|section| [DirectForm2Transposed::new(section); 2]));
        (self.next.gain, self.next_fade) = (gain, Some(fade));
    }

    /// Starts a change that is due, and returns how many frames can be made before another may be.
    pub fn prepare(&mut self) -> usize {
        if let Some(fade) = self.next_fade.take_if(|_| !self.change.is_moving()) {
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
            return self.current.apply(frames);
        }
        scratch.copy_from_slice(frames);
        self.old.apply(scratch);
        self.current.apply(frames);
        for (index, (new, old)) in frames.iter_mut().zip(&*scratch).enumerate() {
            *new = [0, 1].map(|side| old[side] + (new[side] - old[side]) * self.change.ahead(index));
        }
        self.change.advance(frames.len());
    }
}
