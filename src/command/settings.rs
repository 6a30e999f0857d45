//! The settings of a player.

use std::sync::Arc;

use super::{Equaliser, Repeat, Single};
use crate::audio::{Level, Speed, Time};
use crate::decode::ReplayGain;
use crate::queue::ShuffleBy;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub volume: Level,
    pub repeat: Repeat,
    pub single: Single,
    pub shuffle: Option<ShuffleBy>,
    pub consume: bool,
    pub crossfade: Time,
    pub speed: Speed,
    pub replaygain: ReplayGain,
    pub preamp: Level,
    pub eq: Option<Arc<Equaliser>>,
}
