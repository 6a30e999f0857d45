//! Converts between the frames that the player counts and those that the mixer makes.
//!
//! The player keeps one rate for life, so its timers, positions and saved state know of no other. Under
//! `--rate source` the output has each track's rate instead. Otherwise the two are the same.

use crate::audio::{Ramp, rescale};

#[derive(Clone, Copy)]
pub struct Timebase {
    player_rate: u32,
    pub output_rate: u32,
    /// The moment at which the output took its rate, in both counts.
    player_origin: u64,
    output_origin: u64,
}

impl Timebase {
    pub fn new(rate: u32) -> Self {
        Self { player_rate: rate, output_rate: rate, player_origin: 0, output_origin: 0 }
    }

    /// For an output that has another rate from one of its frames on.
    pub(super) fn changed_at(self, frame: u64, output_rate: u32) -> Self {
        Self { output_rate, player_origin: self.player_frame(frame), output_origin: frame, ..self }
    }

    pub fn player_length(self, output_frames: u64) -> u64 {
        rescale(output_frames, self.output_rate, self.player_rate)
    }

    pub(super) fn output_length(self, player_frames: u64) -> u64 {
        rescale(player_frames, self.player_rate, self.output_rate)
    }

    pub(super) fn output_ramp(self, mut ramp: Ramp) -> Ramp {
        ramp.rescale(self.player_rate, self.output_rate);
        ramp
    }

    pub fn player_frame(self, output_frame: u64) -> u64 {
        self.player_origin + self.player_length(output_frame.saturating_sub(self.output_origin))
    }

    pub fn output_frame(self, player_frame: u64) -> u64 {
        self.output_origin + self.output_length(player_frame.saturating_sub(self.player_origin))
    }

    /// How many of the player's frames pass in one of the output's.
    pub(super) fn ratio(self) -> f64 {
        f64::from(self.player_rate) / f64::from(self.output_rate)
    }
}
