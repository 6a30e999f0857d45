//! LEVEL values: percentages on the cubic curve of PulseAudio and mpv, or decibels.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

const RANGE: &str = "a level runs from 0% to 200%, or up to +18dB";

/// An amplitude: 1 leaves a sound as it is.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Level(f64);

impl Level {
    pub const FULL: Self = Self(1.0);
    pub const MOST: Self = Self(8.0);

    pub fn from_percent(percent: f64) -> Self {
        Self((percent.max(0.0) / 100.0).powi(3))
    }

    pub fn amplitude(self) -> f32 {
        self.0 as f32
    }

    /// Rounded, so that 50% reads back as 50.
    pub fn percent(self) -> f64 {
        (self.0.cbrt() * 1e5).round() / 1e3
    }

    pub fn plus_decibels(self, decibels: f64) -> Self {
        Self(self.0 * 10f64.powf(decibels.min(1000.0) / 20.0))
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
        let level = if let Some(decibels) = lower.strip_suffix("db") {
            Self::FULL.plus_decibels(number(decibels)?)
        } else {
            let percent = number(lower.strip_suffix('%').unwrap_or(&lower))?;
            if percent < 0.0 {
                return Err(format!("{RANGE}; for decibels write {percent}dB"));
            }
            if !lower.ends_with('%')
                && percent > 0.0
                && (percent <= 1.0 || percent < 2.0 && percent.fract() > 0.0)
            {
                let (share, decibels) = ((percent * 1e4).round() / 100.0, 20.0 * percent.log10());
                return Err(format!(
                    "{text} is ambiguous: write {share}% or {text}% for a percentage, or {decibels:.0}dB for that amplitude"
                ));
            }
            Self::from_percent(percent)
        };
        if level <= Self::MOST { Ok(level) } else { Err(RANGE.into()) }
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
