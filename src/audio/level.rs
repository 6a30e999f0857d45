//! LEVEL values: percentages on the cubic curve of PulseAudio and mpv, or decibels.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MOST: f64 = 8.0;
const RANGE: &str = "a level runs from 0% to 200%, or up to +18dB";

/// An amplitude: 1 leaves a sound as it is. However one is made, it lies within the range.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(from = "f64")]
pub struct Level(f64);

impl From<f64> for Level {
    fn from(amplitude: f64) -> Self {
        Self(if amplitude > 0.0 { amplitude.min(MOST) } else { 0.0 })
    }
}

impl Default for Level {
    fn default() -> Self {
        Self::FULL
    }
}

/// As `from_str` reads it back.
impl Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.decibels() {
            decibels if decibels.is_finite() && self.0 < MOST * 0.999 => write!(formatter, "{decibels}dB"),
            _ => write!(formatter, "{}%", self.percent()),
        }
    }
}

impl Level {
    pub const FULL: Self = Self(1.0);

    pub fn from_percent(percent: f64) -> Self {
        (percent / 100.0).powi(3).into()
    }

    pub fn amplitude(self) -> f32 {
        self.0 as f32
    }

    /// Rounded, so that 50% reads back as 50.
    pub fn percent(self) -> f64 {
        (self.0.cbrt() * 1e5).round() / 1e3
    }

    /// Rounded, so that -6dB reads back as -6.
    pub fn decibels(self) -> f64 {
        (20e9 * self.0.log10()).round() / 1e9
    }

    pub fn plus_decibels(self, decibels: f64) -> Self {
        (self.0 * 10f64.powf(decibels / 20.0)).into()
    }
}

impl FromStr for Level {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_ascii_lowercase();
        let number = |digits: &str| {
            let value = digits.trim().parse::<f64>().ok().filter(|value| value.is_finite());
            value.ok_or(format!("expected a level such as 80% or -6dB; {RANGE}"))
        };
        let amplitude = if let Some(decibels) = lower.strip_suffix("db") {
            10f64.powf(number(decibels)? / 20.0)
        } else {
            let percent = number(lower.strip_suffix('%').unwrap_or(&lower))?;
            if percent < 0.0 {
                return Err(format!("{RANGE}; for decibels write {percent}dB"));
            }
            if !lower.ends_with('%')
                && percent > 0.0
                && (percent <= 1.0 || percent < 2.0 && percent.fract() > 0.0)
            {
                let share = (percent * 1e4).round() / 100.0;
                let decibels = 20.0 * percent.log10();
                return Err(format!(
                    "{text} is ambiguous: write {share}% or {text}% for a percentage, or {decibels:.0}dB for that amplitude"
                ));
            }
            (percent / 100.0).powi(3)
        };
        if amplitude <= MOST { Ok(Self(amplitude)) } else { Err(RANGE.into()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn amplitude(text: &str) -> f32 {
        text.parse::<Level>().unwrap().amplitude()
    }

    #[test]
    fn percentages_are_cubic() {
        assert_eq!(
            [amplitude("50%"), amplitude("100"), amplitude("200"), amplitude("0")],
            [0.125, 1.0, 8.0, 0.0]
        );
        assert!((amplitude("-6dB") - 0.501_187).abs() < 1e-6);
    }

    #[test]
    fn a_bare_fraction_is_ambiguous() {
        let message = "0.5".parse::<Level>().unwrap_err();
        assert!(message.contains("50%") && message.contains("-6dB"), "{message}");
        for text in ["1", "201", "nan", "infdB", "-5", "19dB", ""] {
            assert!(text.parse::<Level>().is_err(), "{text}");
        }
    }
}
