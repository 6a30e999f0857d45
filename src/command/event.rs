//! What `segue events` prints.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    TrackStarted(TrackMention),
    TrackFinished(TrackMention),
    TrackStopped(TrackMention),
    /// A stream named what it is playing now.
    Metadata(TrackMention),
    FxStarted {
        id: String,
        sound: String,
    },
    FxFinished {
        id: String,
        sound: String,
    },
    FxStopped {
        id: String,
        sound: String,
    },
    QueueFinished,
    Paused,
    Resumed,
    Underrun,
    Error {
        error: String,
        path: Option<String>,
    },
    DeviceLost,
    DeviceBack,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TrackMention {
    pub path: String,
    /// Its place in the queue, from 1.
    pub index: usize,
    pub title: Option<String>,
    pub artist: Option<String>,
    pub album: Option<String>,
}

impl TrackMention {
    pub fn name(&self) -> String {
        super::answer::track_name(&self.path, self.artist.as_deref(), self.title.as_deref())
    }
}
