//! The settings that a station applies itself, because the music takes all that it plays for one track.

use std::sync::{Arc, Mutex};

use crate::audio::Level;
use crate::decode::{ReplayGain, Tags};
use crate::queue::ShuffleBy;
use crate::track::{Measured, replay_gain};

/// The player writes them at each turn, and a station reads them for each block.
pub(super) type SharedSettings = Arc<Mutex<StationSettings>>;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct StationSettings {
    /// In frames of the output.
    pub crossfade: u64,
    pub crossfade_auto: bool,
    pub replaygain: ReplayGain,
    pub preamp: Level,
    pub shuffle: Option<ShuffleBy>,
}

impl StationSettings {
    pub fn replay_gain(&self, tags: &Tags, measured: Option<Measured>) -> f32 {
        replay_gain(tags, measured, self.replaygain, self.preamp)
    }
}
