//! What `resume` brings back beside the queue.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::audio::{Level, Speed, Time};
use crate::base::limits;
use crate::command::{Crossfade, EqSource, Equaliser, QueueOptions, Repeat, Single};
use crate::decode::ReplayGain;
use crate::queue::ShuffleBy;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    /// Versions 1 and 2 lack the rest.
    #[serde(default)]
    pub shuffle_by: ShuffleBy,
    #[serde(default)]
    pub single: Single,
    #[serde(default)]
    pub speed: Speed,
    #[serde(default)]
    pub preamp: Level,
    #[serde(default)]
    pub eq: Option<Arc<Equaliser>>,
}

impl Settings {
    /// A file can hold any number, so the crossfade is brought within its limit. An equaliser that
    /// does not suit this rate is left out.
    pub fn options(&self, rate: u32) -> QueueOptions {
        QueueOptions {
            repeat: Some(self.repeat),
            crossfade: Some(Crossfade(Time::from_seconds(
                self.crossfade.min(limits::CROSSFADE_SECONDS as f64),
            ))),
            replaygain: Some(self.replaygain),
            volume: Some(self.volume),
            speed: Some(self.speed),
            preamp: Some(self.preamp),
            eq: self.eq.clone().filter(|eq| eq.design(rate).is_ok()).map(EqSource::Given),
            ..QueueOptions::default()
        }
    }
}
