//! The values that commands take, beside TIME and LEVEL.

use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::Between;
use crate::audio::{Level, Time};
use crate::base::{Failure, Outcome, limits};
use crate::queue::ShuffleBy;

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Repeat {
    #[default]
    Off,
    One,
    All,
}

impl Repeat {
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::One => "one",
            Self::All => "all",
        }
    }

    /// What a key goes on to.
    pub fn next(self) -> Self {
        match self {
            Self::Off => Self::All,
            Self::All => Self::One,
            Self::One => Self::Off,
        }
    }
}

/// Whether the music pauses after each track, or under repeat plays it again.
#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Single {
    #[default]
    Off,
    On,
    Once,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

impl Switch {
    pub fn is_on(self) -> bool {
        self == Self::On
    }
}

impl From<bool> for Switch {
    fn from(on: bool) -> Self {
        if on { Self::On } else { Self::Off }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Shuffle {
    #[value(alias = "track")]
    On,
    Off,
    Album,
}

impl Shuffle {
    pub fn by(self) -> Option<ShuffleBy> {
        match self {
            Self::On => Some(ShuffleBy::Track),
            Self::Off => None,
            Self::Album => Some(ShuffleBy::Album),
        }
    }
}

impl From<Option<ShuffleBy>> for Shuffle {
    fn from(by: Option<ShuffleBy>) -> Self {
        match by {
            Some(ShuffleBy::Track) => Self::On,
            Some(ShuffleBy::Album) => Self::Album,
            None => Self::Off,
        }
    }
}

impl From<bool> for Shuffle {
    fn from(on: bool) -> Self {
        if on { Self::On } else { Self::Off }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Crossfade {
    /// Its limit is not a usage error, so it is checked when it is used.
    Length(Time),
    /// Each join is fitted to its two tracks.
    Auto,
}

impl Crossfade {
    /// The overlap at a join that is not fitted.
    pub fn length(self) -> Time {
        if let Self::Length(length) = self { length } else { Time::ZERO }
    }

    pub fn frames(self, rate: u32) -> Outcome<u64> {
        match self.length().frames(rate) {
            frames if frames <= limits::CROSSFADE_SECONDS * u64::from(rate) => Ok(frames),
            _ => Err(Failure::new(format!(
                "the crossfade is past the limit of {} s",
                limits::CROSSFADE_SECONDS
            ))),
        }
    }
}

impl FromStr for Crossfade {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "off" => Ok(Self::Length(Time::ZERO)),
            "auto" => Ok(Self::Auto),
            _ => text.parse().map(Self::Length).map_err(|why| format!("{why}; or `auto` or `off`")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum After {
    Time(Time),
    Track,
    Chapter,
    Off,
}

impl FromStr for After {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "track" => Ok(Self::Track),
            "chapter" => Ok(Self::Chapter),
            "off" => Ok(Self::Off),
            _ => text.parse().map(Self::Time).map_err(|why| format!("{why}; or `track`, `chapter` or `off`")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WaitFor {
    Time(Between<Time>),
    Track,
    Queue,
    Fx,
    Go,
}

impl FromStr for WaitFor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "track" => Ok(Self::Track),
            "queue" => Ok(Self::Queue),
            "fx" => Ok(Self::Fx),
            "go" => Ok(Self::Go),
            _ => text
                .parse()
                .map(Self::Time)
                .map_err(|why| format!("{why}; or `track`, `queue`, `fx` or `go`")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SeekTo {
    At(Time),
    Forward(Time),
    Back(Time),
    Percent(f64),
}

impl FromStr for SeekTo {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some(number) = text.strip_suffix('%') {
            return match number.parse() {
                Ok(percent @ 0.0..=100.0) if !number.starts_with(['+', '-']) => Ok(Self::Percent(percent)),
                _ => Err("a share of the track runs from 0% to 100%, with no sign"),
            };
        }
        match text.split_at_checked(1) {
            Some(("+", time)) => time.parse().map(Self::Forward),
            Some(("-", time)) => time.parse().map(Self::Back),
            _ => text.parse().map(Self::At),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VolumeChange {
    To(Level),
    ByPercent(f64),
    ByDecibels(f64),
}

impl VolumeChange {
    pub fn applied_to(self, current: Level) -> Level {
        let stepped = match self {
            Self::To(level) => return level,
            Self::ByPercent(step) => Level::from_percent(current.percent() + step),
            Self::ByDecibels(step) => current.plus_decibels(step),
        };
        // A step up stops at 100%, but never lowers a level that was set above it.
        let ceiling = if current > Level::FULL { current } else { Level::FULL };
        if stepped > ceiling { ceiling } else { stepped }
    }
}

impl FromStr for VolumeChange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if !text.starts_with(['+', '-']) {
            return text.parse().map(Self::To);
        }
        let text = text.to_ascii_lowercase();
        let step = |number| number_within(number, -200.0, 200.0).map(f64::from);
        match text.strip_suffix("db") {
            Some(decibels) => step(decibels).map(Self::ByDecibels),
            None => step(text.strip_suffix('%').unwrap_or(&text)).map(Self::ByPercent),
        }
    }
}

pub(super) fn number_within(text: &str, least: f32, most: f32) -> Result<f32, String> {
    let number = text.trim().parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("expected a number from {least} to {most}"))
}

#[derive(Clone, Copy, Debug)]
pub struct Xyz(pub [f32; 3]);

impl Xyz {
    pub(super) fn direction(text: &str) -> Result<Self, String> {
        let point: Self = text.parse()?;
        if point.0 == [0.0; 3] { Err("0,0,0 is not a direction".into()) } else { Ok(point) }
    }
}

impl FromStr for Xyz {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let axes =
            text.split(',').map(|axis| number_within(axis, -1e9, 1e9)).collect::<Result<Vec<_>, _>>()?;
        axes.try_into().map(Self).map_err(|_| "expected three numbers, as in 1,0,-2".into())
    }
}
