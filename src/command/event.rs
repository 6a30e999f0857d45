//! What `segue events` prints.

use serde::Serialize;
use serde_json::{Value, json};

use crate::library::{StatsReader, TrackId};
use crate::track::Listing;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    TrackStarted(TrackMention),
    TrackFinished(TrackEnd),
    TrackStopped(TrackEnd),
    /// A stream named what it is playing now.
    Metadata(TrackMention),
    JingleStarted(JingleMention),
    JingleFinished(TrackEnd<JingleMention>),
    JingleStopped(TrackEnd<JingleMention>),
    /// A script's cue was fired.
    Go {
        label: Option<String>,
    },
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
    /// `index` is its number in the list of outputs.
    OutputLost {
        index: usize,
        target: String,
        error: String,
    },
    OutputBack {
        index: usize,
        target: String,
    },
}

impl Event {
    pub(super) const NAMES: [&str; 22] = [
        "track_started",
        "track_finished",
        "track_stopped",
        "metadata",
        "jingle_started",
        "jingle_finished",
        "jingle_stopped",
        "go",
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
        "output_lost",
        "output_back",
    ];
    /// The fields that events have beside those of a track's listing.
    pub(super) const FIELDS: [&str; 9] =
        ["event", "time", "index", "id", "played", "sound", "label", "target", "error"];

    /// `time` is in Unix seconds. It reads a track's stats, so it is not for the player's thread.
    pub fn into_json(mut self, time: f64) -> Value {
        if let Self::TrackStarted(track)
        | Self::Metadata(track)
        | Self::TrackFinished(TrackEnd { track, .. })
        | Self::TrackStopped(TrackEnd { track, .. }) = &mut self
            && let Some(id) = track.track_id.take()
        {
            StatsReader::default().fill(&mut track.listing, *id);
        }
        let mut event = json!(self);
        event["time"] = time.into();
        event
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TrackEnd<Mention = TrackMention> {
    #[serde(flatten)]
    pub track: Mention,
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
    /// What its stats are found by.
    #[serde(skip)]
    pub track_id: Option<Box<TrackId>>,
}

impl TrackMention {
    pub fn name(&self) -> String {
        self.listing.name()
    }
}

/// It has the fields of a track's mention. A jingle is not in the queue, so `index` and `id` are `null`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JingleMention {
    #[serde(flatten)]
    listing: Box<Listing>,
    index: Option<usize>,
    id: Option<u64>,
    /// The name that an effect's event would give it.
    pub sound: String,
}

impl JingleMention {
    pub fn new(listing: Listing, sound: String) -> Self {
        Self { listing: Box::new(listing), index: None, id: None, sound }
    }
}
