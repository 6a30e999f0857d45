//! The `settings` of versions 1 to 3 of the saved state, which also held the position.

use std::sync::Arc;

use serde::Deserialize;

use crate::audio::{Level, Speed, Time};
use crate::command::{Equaliser, Repeat, Settings, Single};
use crate::decode::ReplayGain;
use crate::player::music::Playback;
use crate::queue::ShuffleBy;

#[derive(Deserialize)]
pub struct OlderSettings {
    index: Option<usize>,
    /// This and `crossfade` are in seconds.
    position: f64,
    volume: Level,
    repeat: Repeat,
    crossfade: f64,
    replaygain: ReplayGain,
    /// Version 1 lacks it.
    #[serde(default)]
    consume: bool,
    /// Versions 1 and 2 lack the rest.
    #[serde(default)]
    shuffle_by: ShuffleBy,
    #[serde(default)]
    single: Single,
    #[serde(default)]
    speed: Speed,
    #[serde(default)]
    preamp: Level,
    #[serde(default)]
    eq: Option<Arc<Equaliser>>,
}

impl OlderSettings {
    /// Only the queue's file showed whether shuffle was on, by holding an order of play.
    pub fn upgrade(self, is_shuffled: bool) -> Playback {
        let settings = Settings {
            volume: self.volume,
            repeat: self.repeat,
            single: if self.repeat == Repeat::One && self.single == Single::Off {
                Single::On
            } else {
                self.single
            },
            shuffle: if is_shuffled { Some(self.shuffle_by) } else { None },
            consume: self.consume,
            crossfade: Time::from_seconds(self.crossfade),
            crossfade_auto: false,
            speed: self.speed,
            replaygain: self.replaygain,
            preamp: self.preamp,
            eq: self.eq,
        };
        Playback { settings, index: self.index, position: self.position, ..Playback::default() }
    }
}
