//! Where the output stands.

use crate::audio::{DECLICK, Time, seconds};

/// In frames of the output.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub rate: u32,
    /// What timers go by. Unlike the others, it runs while the device is released.
    pub now: u64,
    /// Where an order given now takes effect.
    pub mixed: u64,
    /// How far commands take the sound to have come. For a script that is `mixed`.
    pub heard: u64,
    /// How far it has really left the speaker.
    pub audible: u64,
}

impl Clock {
    pub fn new(rate: u32) -> Self {
        Self { rate, ..Self::default() }
    }

    pub fn frames(self, time: Time) -> u64 {
        time.frames(self.rate)
    }

    pub fn seconds(self, frames: u64) -> f64 {
        seconds(frames, self.rate)
    }

    /// The frames that a change takes. By default it is ramped only if it could click.
    pub fn ramp(self, fade: Option<Time>, audible: bool) -> u64 {
        self.frames(fade.unwrap_or(if audible { DECLICK } else { Time::ZERO }))
    }
}
