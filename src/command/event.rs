//! What `segue events` prints.

use serde::Serialize;
use serde_json::{Value, json};

use crate::track::Listing;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    TrackStarted(TrackMention),
    TrackFinished(TrackEnd),
    TrackStopped(TrackEnd),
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
    /// Only a stream with `--retry` or `--fallback` has this event.
    StreamLost {
        path: String,
        error: String,
    },
    StreamBack {
        path: String,
    },
    DeviceLost,
    DeviceBack,
}

impl Event {
    pub(super) const NAMES: [&str; 16] = [
        "track_started",
        "track_finished",
        "track_stopped",
        "metadata",
        "fx_started",
        "fx_finished",
        "fx_stopped",
        "queue_finished",
        "paused",
        "resumed",
        "underrun",
        "error",
        "stream_lost",
        "stream_back",
        "device_lost",
        "device_back",
    ];
    /// The fields that events have beside those of a track's listing.
    pub(super) const FIELDS: [&str; 7] = ["event", "time", "index", "id", "played", "sound", "error"];

    /// `time` is in Unix seconds.
    pub fn to_json(&self, time: f64) -> Value {
        let mut event = json!(self);
        event["time"] = time.into();
        event
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TrackEnd {
    #[serde(flatten)]
    pub track: TrackMention,
    /// The seconds of it that were heard, across any seeks.
    pub played: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TrackMention {
    #[serde(flatten)]
    pub listing: Box<Listing>,
    /// Its place in the queue, from 1.
    pub index: usize,
    pub id: u64,
}

impl TrackMention {
    pub fn name(&self) -> String {
        self.listing.name()
    }
}
