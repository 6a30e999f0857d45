//! One line of the history.

use serde::{Deserialize, Serialize};

use crate::audio::Time;
use crate::base::text;
use crate::decode::Tags;
use crate::source::Location;
use crate::track::{Description, Label, Listing};

/// One hearing of a track, a jingle or a station's song, whole or not.
#[derive(Clone, Serialize, Deserialize)]
pub struct PlayRecord {
    /// When it started, in Unix seconds.
    pub time: f64,
    /// When it ended. The lines are in this order.
    pub ended: f64,
    /// The seconds of it that were heard.
    pub played: f64,
    /// Whether enough was heard for it to count as a play.
    pub counts: bool,
    pub jingle: bool,
    pub player: String,
    /// A URL lacks its password.
    pub source: Location,
    /// See [`part_start`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Time>,
    pub tags: Tags,
    pub duration: Option<f64>,
    pub codec: Option<String>,
    pub rate: Option<u32>,
    pub channels: Option<usize>,
}

impl PlayRecord {
    /// `None` for a line that is no play, such as one that a crash has torn.
    pub fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }

    pub(super) fn to_line(&self) -> Vec<u8> {
        text::json(self).into_bytes()
    }

    /// The track as it was when it played.
    pub fn listing(&self) -> Listing {
        let description =
            Description { tags: self.tags.clone(), duration: self.duration, ..Description::default() };
        Listing {
            codec: self.codec.clone(),
            rate: self.rate,
            channels: self.channels,
            ..Listing::new(self.source.address(), description)
        }
    }
}

/// The fields of a [`PlayRecord`] that a pass over the whole file needs. They are far quicker to read.
#[derive(Deserialize)]
pub(super) struct PlaySummary {
    pub time: f64,
    pub ended: f64,
    pub counts: bool,
    pub source: Location,
    #[serde(default)]
    pub part: Option<Time>,
}

impl PlaySummary {
    pub fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }
}

/// Tells the tracks of a disc image apart, by where they start. One that starts with its file has none.
pub fn part_start(label: Option<&Label>) -> Option<Time> {
    label?.from.filter(|from| !from.is_zero())
}
