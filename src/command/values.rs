//! The values that commands take, beside TIME and LEVEL.

use std::fmt::{self, Display};
use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::Between;
use crate::audio::{Level, Time};
use crate::base::{Failure, Outcome, limits};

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

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReplayGain {
    #[default]
    Off,
    Track,
    Album,
    Auto,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Vorbis {
    Symphonia,
    Lewton,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

impl From<bool> for Switch {
    fn from(on: bool) -> Self {
        if on { Self::On } else { Self::Off }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShuffleBy {
    #[default]
    Track,
    Album,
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

impl From<bool> for Shuffle {
    fn from(on: bool) -> Self {
        if on { Self::On } else { Self::Off }
    }
}

/// A place in the queue: typed from 1, held from 0.
#[derive(Clone, Copy, Debug)]
pub struct Place(pub usize);

impl FromStr for Place {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let from_one = text.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        from_one.map(Self).ok_or("expected a place in the queue, from 1")
    }
}

/// One place, or a span of them with both ends.
#[derive(Clone, Copy, Debug)]
pub struct Places {
    pub first: Place,
    pub last: Place,
}

impl FromStr for Places {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match [first, last].map(|place| place.trim().parse::<Place>()) {
            [Ok(first), Ok(last)] if first.0 <= last.0 => Ok(Self { first, last }),
            [Ok(_), Ok(_)] => Err("a span runs from the lower place to the higher, as in 2-5"),
            _ => Err("expected a place in the queue, from 1, or a span such as 2-5"),
        }
    }
}

/// The length of a crossfade. Its limit is not a usage error, so it is checked when it is used.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crossfade(pub Time);

impl Crossfade {
    pub fn frames(self, rate: u32) -> Outcome<u64> {
        match self.0.frames(rate) {
            frames if frames <= limits::CROSSFADE_SECONDS * u64::from(rate) => Ok(frames),
            _ => Err(Failure::new(format!(
                "the crossfade is past the limit of {} s",
                limits::CROSSFADE_SECONDS
            ))),
        }
    }
}

impl FromStr for Crossfade {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("off") { Ok(Self(Time::ZERO)) } else { text.parse().map(Self) }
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

/// How often in a row a lost stream is tried again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Retries {
    Times(u32),
    Forever,
}

impl Retries {
    pub fn are_spent_after(self, count: usize) -> bool {
        matches!(self, Self::Times(most) if count >= most as usize)
    }
}

impl FromStr for Retries {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let forever = text.eq_ignore_ascii_case("forever").then_some(Self::Forever);
        forever.or(text.parse().ok().map(Self::Times)).ok_or("expected a count from 0, or `forever`")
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
            let unsigned = number.parse().ok().filter(|_| !number.starts_with(['+', '-']));
            let percent = unsigned.filter(|percent| (0.0..=100.0).contains(percent));
            return percent
                .map(Self::Percent)
                .ok_or("a share of the track runs from 0% to 100%, with no sign");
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

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SampleEncoding {
    U8,
    S16le,
    S16be,
    U16le,
    S24le,
    S32le,
    F32le,
    F64le,
}

impl Display for SampleEncoding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RawFormat {
    pub encoding: SampleEncoding,
    pub rate: u32,
    pub channels: usize,
}

impl Display for RawFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.encoding, self.rate, self.channels)
    }
}

impl FromStr for RawFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let [encoding, rate, channels] = text.split(':').collect::<Vec<_>>()[..] else {
            return Err("expected FORMAT:RATE:CHANNELS, as in s16le:44100:2".into());
        };
        let (rates, most_channels) = (limits::RATES, limits::CHANNELS);
        Ok(Self {
            encoding: SampleEncoding::from_str(encoding, true)
                .or(Err("the format is one of u8, s16le, s16be, u16le, s24le, s32le, f32le and f64le"))?,
            rate: (rate.parse().ok().filter(|rate| rates.contains(rate))).ok_or(format!(
                "the rate runs from {} to {}",
                rates.start(),
                rates.end()
            ))?,
            channels: (channels.parse().ok().filter(|count| (1..=most_channels).contains(count)))
                .ok_or(format!("there are from 1 to {most_channels} channels"))?,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub struct Encoding(pub &'static encoding_rs::Encoding);

impl Encoding {
    /// Text in the encoding that was asked for, or else in UTF-8.
    pub fn text(asked: Option<Self>, bytes: &[u8]) -> std::borrow::Cow<'_, str> {
        asked.map_or(encoding_rs::UTF_8, |label| label.0).decode(bytes).0
    }
}

impl FromStr for Encoding {
    type Err = &'static str;

    fn from_str(label: &str) -> Result<Self, Self::Err> {
        let known = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        known.map(Self).ok_or("expected a label such as utf-8, windows-1252 or shift_jis")
    }
}

impl TryFrom<String> for Encoding {
    type Error = &'static str;

    fn try_from(label: String) -> Result<Self, Self::Error> {
        label.parse()
    }
}

impl From<Encoding> for &str {
    fn from(encoding: Encoding) -> Self {
        encoding.0.name()
    }
}
