//! TIME values. They stay exact until a sample rate turns them into frames.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

const NANOS: u64 = 1_000_000_000;
/// About 31 years: far past any use, and small enough that sums of frames cannot overflow.
const MAX_SECONDS: u64 = 1_000_000_000;
const SPELLINGS: &str = "expected a time such as 90, 1.5s, 250ms, 2m, 1h30m, 7d, 1:30 or 4410f";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Time {
    Nanos(u64),
    /// Frames of the output.
    Frames(u64),
}

impl Default for Time {
    fn default() -> Self {
        Self::ZERO
    }
}

impl Time {
    pub const ZERO: Self = Self::Nanos(0);

    pub const fn millis(millis: u64) -> Self {
        Self::Nanos(millis * 1_000_000)
    }

    pub fn from_seconds(seconds: f64) -> Self {
        Self::Nanos((seconds.min(MAX_SECONDS as f64) * 1e9).round() as u64)
    }

    pub fn is_zero(self) -> bool {
        matches!(self, Self::Nanos(0) | Self::Frames(0))
    }

    /// In billionths of a frame, which add up without drift.
    pub fn nanoframes(self, rate: u32) -> u128 {
        match self {
            Self::Nanos(nanos) => u128::from(nanos) * u128::from(rate),
            Self::Frames(frames) => u128::from(frames) * u128::from(NANOS),
        }
    }

    pub fn nearest_frame(nanoframes: u128) -> u64 {
        ((nanoframes + u128::from(NANOS / 2)) / u128::from(NANOS)) as u64
    }

    pub fn frames(self, rate: u32) -> u64 {
        Self::nearest_frame(self.nanoframes(rate))
    }

    /// The same time in frames of a source, whose rate may not be the output's.
    pub fn source_frames(self, source_rate: u32, output_rate: u32) -> u64 {
        match self {
            Self::Nanos(_) => self.frames(source_rate),
            Self::Frames(frames) => rescale(frames, output_rate, source_rate),
        }
    }

    pub fn duration(self, rate: u32) -> Duration {
        Duration::from_nanos(u64::try_from(self.nanoframes(rate) / u128::from(rate)).unwrap_or(u64::MAX))
    }
}

impl From<Duration> for Time {
    fn from(duration: Duration) -> Self {
        Self::Nanos(duration.as_nanos() as u64)
    }
}

/// A count of frames at one rate as the nearest count at another.
pub fn rescale(frames: u64, from_rate: u32, to_rate: u32) -> u64 {
    let scaled =
        (u128::from(frames) * u128::from(to_rate) + u128::from(from_rate / 2)) / u128::from(from_rate);
    u64::try_from(scaled).unwrap_or(u64::MAX)
}

pub fn seconds(frames: u64, rate: u32) -> f64 {
    frames as f64 / f64::from(rate)
}

/// As `from_str` reads it back.
impl Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Frames(frames) => write!(formatter, "{frames}f"),
            Self::Nanos(nanos) => {
                let seconds = format!("{}.{:09}", nanos / NANOS, nanos % NANOS);
                write!(formatter, "{}s", seconds.trim_end_matches('0').trim_end_matches('.'))
            }
        }
    }
}

impl FromStr for Time {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const TOO_LONG: &str = "a time is at most 1000000000 seconds";
        let text = text.to_ascii_lowercase();
        if let Some(count) = text.strip_suffix('f') {
            let frames = digits(count).ok_or(SPELLINGS)?;
            return if frames <= u128::from(MAX_SECONDS) * 1000 {
                Ok(Self::Frames(frames as u64))
            } else {
                Err(TOO_LONG)
            };
        }
        let nanos = if text.contains(':') {
            with_colons(&text)
        } else {
            decimal(&text, NANOS).or_else(|| with_units(&text))
        };
        match nanos.ok_or(SPELLINGS)? {
            nanos if nanos <= u128::from(MAX_SECONDS * NANOS) => Ok(Self::Nanos(nanos as u64)),
            _ => Err(TOO_LONG),
        }
    }
}

fn digits(text: &str) -> Option<u128> {
    let plain = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if plain { Some(text.parse::<u64>().unwrap_or(u64::MAX).into()) } else { None }
}

/// A decimal number of `unit`s in nanoseconds, without the rounding of a float.
fn decimal(text: &str, unit: u64) -> Option<u128> {
    let unit = u128::from(unit);
    let Some((whole, fraction)) = text.split_once('.') else { return Some(digits(text)? * unit) };
    digits(fraction)?;
    let fraction = &fraction[..fraction.len().min(15)];
    let scale = 10u128.pow(fraction.len() as u32);
    let whole = if whole.is_empty() { 0 } else { digits(whole)? };
    Some(whole * unit + (digits(fraction)? * unit + scale / 2) / scale)
}

fn with_colons(text: &str) -> Option<u128> {
    let minute = u128::from(60 * NANOS);
    let (minutes, seconds) = text.rsplit_once(':')?;
    let seconds = decimal(seconds, NANOS).filter(|&nanos| nanos < minute)?;
    let minutes = match minutes.split_once(':') {
        Some((hours, minutes)) => digits(hours)? * 60 + digits(minutes).filter(|&minutes| minutes < 60)?,
        None => digits(minutes)?,
    };
    Some(minutes * minute + seconds)
}

/// `1h30m`: each unit at most once, the largest first.
fn with_units(mut text: &str) -> Option<u128> {
    let mut units =
        [("d", 86_400 * NANOS), ("h", 3600 * NANOS), ("m", 60 * NANOS), ("s", NANOS), ("ms", NANOS / 1000)]
            .into_iter();
    let mut total = None;
    while !text.is_empty() {
        let (number, rest) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
        let (name, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(rest.len()));
        let (_, unit) = units.find(|&(known, _)| known == name)?;
        total = Some(total.unwrap_or(0) + decimal(number, unit)?);
        text = rest;
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_exact() {
        let spellings = [
            ("90", 90_000),
            ("1.5s", 1500),
            ("250ms", 250),
            ("2M", 120_000),
            ("1h30m", 5_400_000),
            ("7d", 604_800_000),
            ("1d12h", 129_600_000),
            ("1:30", 90_000),
            ("1:02:03.5", 3_723_500),
            (".5", 500),
        ];
        for (text, millis) in spellings {
            assert_eq!(text.parse(), Ok(Time::millis(millis)), "{text}");
        }
        assert_eq!("4410f".parse(), Ok(Time::Frames(4410)));
    }

    #[test]
    fn nonsense_is_refused() {
        for text in [
            "",
            "-1",
            "nan",
            "inf",
            "1e3",
            "1:75",
            "1:2:3:4",
            "30m1h",
            "1m30",
            "1.5f",
            "s",
            "1,5",
            "99999999999999999999h",
        ] {
            assert!(text.parse::<Time>().is_err(), "{text}");
        }
    }

    #[test]
    fn frames_are_those_of_the_output() {
        assert_eq!(Time::Frames(48_000).source_frames(44_100, 48_000), 44_100);
        assert_eq!(Time::millis(10).source_frames(44_100, 48_000), 441);
    }
}
