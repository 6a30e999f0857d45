//! What `resume` brings back beside the queue.

use serde::{Deserialize, Serialize};

use crate::audio::{Level, Time};
use crate::base::limits;
use crate::command::{Crossfade, QueueOptions, Repeat, ReplayGain, ShuffleBy, Single};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The current track's place, from 0.
    pub index: Option<usize>,
    /// This and `crossfade` are in seconds.
    pub position: f64,
    pub volume: Level,
    pub repeat: Repeat,
    pub crossfade: f64,
    pub replaygain: ReplayGain,
    /// Version 1 of the saved state lacks it.
    #[serde(default)]
    pub consume: bool,
    /// Versions 1 and 2 lack these two.
    #[serde(default)]
    pub shuffle_by: ShuffleBy,
    #[serde(default)]
    pub single: Single,
}

impl Settings {
    /// A file can hold any number, so the crossfade is brought within its limit.
    pub fn options(&self) -> QueueOptions {
        QueueOptions {
            repeat: Some(self.repeat),
            crossfade: Some(Crossfade(Time::from_seconds(
                self.crossfade.min(limits::CROSSFADE_SECONDS as f64),
            ))),
            replaygain: Some(self.replaygain),
            volume: Some(self.volume),
            consume: self.consume,
            ..QueueOptions::default()
        }
    }
}
