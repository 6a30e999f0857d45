//! The rate that a user asks for, and those that a device takes.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::base::limits;

/// Effects are resampled to the output's rate as they play, and a lower one is too far from theirs.
const LOWEST_FOLLOWED: u32 = 8000;
/// Older versions of PulseAudio refuse a stream above this.
const HIGHEST_ON_A_SERVER: u32 = 384_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Rate {
    Hertz(u32),
    /// Each track's own.
    Source,
}

impl Rate {
    pub fn hertz(self) -> Option<u32> {
        if let Self::Hertz(rate) = self { Some(rate) } else { None }
    }
}

#[derive(Clone)]
pub struct Rates(Arc<[RangeInclusive<u32>]>);

impl Rates {
    pub(super) fn new(ranges: impl IntoIterator<Item = RangeInclusive<u32>>) -> Self {
        Self(ranges.into_iter().collect())
    }

    pub(super) fn of_a_server() -> Self {
        Self::new([LOWEST_FOLLOWED..=HIGHEST_ON_A_SERVER])
    }

    /// A higher rate is preferred, as it loses nothing.
    pub(super) fn nearest(&self, wanted: u32) -> Option<u32> {
        let rates = self.0.iter().map(|range| wanted.min(*range.end()).max(*range.start()));
        let usable = rates.filter(|rate| limits::RATES.contains(rate));
        usable.min_by_key(|&rate| (rate < wanted, rate.abs_diff(wanted)))
    }

    /// The one to play a track of this rate at.
    pub fn for_track(&self, rate: u32) -> Option<u32> {
        self.nearest(rate.max(LOWEST_FOLLOWED)).filter(|&rate| rate >= LOWEST_FOLLOWED)
    }
}
