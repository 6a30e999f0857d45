//! RANGE values, such as `0.9..1.1`, from which a value is drawn afresh at each use.

use std::fmt::Display;
use std::str::FromStr;

use fastrand::Rng;

use crate::audio::{Level, Time};

/// A plain value has both ends alike, and takes nothing from the random numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Between<T> {
    pub least: T,
    pub most: T,
}

impl<T: Copy> Between<T> {
    /// `size` orders the values that `end` reads.
    pub(super) fn parse<E: Display>(
        text: &str,
        end: impl Fn(&str) -> Result<T, E>,
        size: impl Fn(T) -> f64,
    ) -> Result<Self, String> {
        let (least, most) = text.split_once("..").unwrap_or((text, text));
        let least = end(least).map_err(|why| why.to_string())?;
        let most = end(most).map_err(|why| why.to_string())?;
        if size(least) > size(most) {
            return Err(
                "a range runs from the lower value to the higher, each with its unit, as in 100ms..2s".into(),
            );
        }
        Ok(Self { least, most })
    }
}

impl Between<f32> {
    pub fn draw(self, random: &mut Rng) -> f32 {
        if self.least == self.most {
            self.least
        } else {
            self.least + (self.most - self.least) * random.f32()
        }
    }
}

impl Between<Level> {
    /// Evenly on the scale of percentages, which is near to how it is heard.
    pub fn draw(self, random: &mut Rng) -> Level {
        let [least, most] = [self.least, self.most].map(Level::percent);
        if least == most { self.least } else { Level::from_percent(least + (most - least) * random.f64()) }
    }
}

impl Between<Time> {
    pub fn draw(self, random: &mut Rng, rate: u32) -> Time {
        let [one, other] = [self.least, self.most].map(|time| time.frames(rate));
        if one == other { self.least } else { Time::Frames(random.u64(one.min(other)..=one.max(other))) }
    }
}

impl FromStr for Between<Level> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text, str::parse, Level::percent)
    }
}

impl FromStr for Between<Time> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text, str::parse, |time: Time| time.nanoframes(48_000) as f64)
    }
}
