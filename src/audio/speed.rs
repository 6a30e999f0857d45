//! RATIO values: how fast the music goes through its own time.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// In thousandths, so that sums over frames are exact. However one is made, it lies within the range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "f64", into = "f64")]
pub struct Speed(u16);

impl Speed {
    pub const LEAST: Self = Self(500);
    pub const NORMAL: Self = Self(1000);
    pub const MOST: Self = Self(4000);

    pub fn thousandths(self) -> u64 {
        self.0.into()
    }

    /// How many frames of a track go by in so many of the output.
    pub fn covers(self, output: u64) -> u64 {
        output.saturating_mul(self.thousandths()) / 1000
    }

    /// How many frames of the output it takes for so many of a track to go by.
    pub fn takes(self, track: u64) -> u64 {
        track.saturating_mul(1000).div_ceil(self.thousandths())
    }

    /// What a key goes on to, in tenths.
    pub fn stepped(self, steps: f64) -> Self {
        (f64::from(self) + steps / 10.0).into()
    }
}

impl Default for Speed {
    fn default() -> Self {
        Self::NORMAL
    }
}

impl From<f64> for Speed {
    fn from(ratio: f64) -> Self {
        Self((ratio * 1e3).round() as u16).clamp(Self::LEAST, Self::MOST)
    }
}

impl From<Speed> for f64 {
    fn from(speed: Speed) -> Self {
        Self::from(speed.0) / 1e3
    }
}

impl FromStr for Speed {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let ratio = text.trim_end_matches(['x', 'X']).parse::<f64>().ok();
        let ratio = ratio.filter(|ratio| (Self::LEAST.into()..=Self::MOST.into()).contains(ratio));
        ratio.map(Self::from).ok_or("expected a ratio from 0.5 to 4, as in 1.5")
    }
}
