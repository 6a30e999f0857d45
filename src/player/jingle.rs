//! A sound that plays at a join, outside the queue.

use std::sync::Arc;

use crate::audio::Frame;
use crate::track::Entry;

/// A sound for the next join.
pub struct Jingle {
    pub name: String,
    pub entry: Arc<Entry>,
    /// At the output's rate.
    pub frames: Arc<Vec<Frame>>,
    /// Whether it waits for a track to follow it.
    pub only_between_tracks: bool,
}
