//! The units and the signal processing that the other layers share. Nothing here does I/O.

mod cycle;
mod filter;
mod level;
mod ramp;
mod resampler;
mod speed;
mod time;

pub use filter::{Planes, SincFilter, Tap};
pub use level::Level;
pub use ramp::Ramp;
pub use resampler::{Conversion, Converter, Phase, Resampler};
pub use speed::Speed;
pub use time::{Time, rescale, seconds};

/// One instant of sound: left and right, with full scale at 1.
pub type Frame = [f32; 2];

pub const SILENCE: Frame = [0.0; 2];

/// How long a change takes that would click if it were sudden.
pub const DECLICK: Time = Time::millis(8);

/// The highest sample, or NaN if there is one.
pub fn peak(frames: &[Frame]) -> f32 {
    // Without its sign a float orders like its bits, with NaN on top; and integers vectorise.
    let bits = frames.as_flattened().iter().map(|sample| sample.abs().to_bits() as i32).max();
    f32::from_bits(bits.unwrap_or(0) as u32)
}

/// A sample as a whole number of at most 24 bits. There is no dither, so that a lossless source comes
/// out as it went in.
pub fn quantise(sample: f32, bits: u32) -> i32 {
    let scale = (1 << (bits - 1)) as f32;
    (sample * scale).round().clamp(-scale, scale - 1.0) as i32
}

/// How many times something plays in all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Plays {
    Times(u32),
    Forever,
}

impl Plays {
    pub const ONCE: Self = Self::Times(1);

    pub fn count(self) -> Option<u64> {
        match self {
            Self::Times(count) => Some(count.into()),
            Self::Forever => None,
        }
    }
}

impl std::fmt::Display for Plays {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.count().map_or("forever".into(), |count| count.to_string()))
    }
}

impl std::str::FromStr for Plays {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse() {
            Ok(count @ 1..) => Ok(Self::Times(count)),
            _ if text.eq_ignore_ascii_case("forever") => Ok(Self::Forever),
            _ => Err("expected a count of plays from 1 to 4294967295, or `forever`"),
        }
    }
}
