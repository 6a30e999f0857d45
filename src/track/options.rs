//! How an entry is to be played. The doc comments of the flags are their help texts.

use std::sync::Arc;

use clap::Args;
use serde::{Deserialize, Serialize};

use crate::audio::{Level, Plays, Time};
use crate::base::{Failure, Outcome};
use crate::decode::ReadOptions;
use crate::source::{Location, Retries};

/// What the entries of one command share.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub track: TrackOptions,
    pub reading: ReadOptions,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standby: Option<Arc<Standby>>,
}

impl Options {
    /// These, with those of a playlist where they give none. A playlist keeps its cuts in the label.
    pub fn before(&self, saved: &Self) -> Self {
        let (Self { track, reading, .. }, mut both) = (saved, self.clone());
        (both.track.gain, both.track.plays) =
            (self.track.gain.or(track.gain), self.track.plays.or(track.plays));
        both.track.fade_in = self.track.fade_in.or(track.fade_in);
        both.track.fade_out = self.track.fade_out.or(track.fade_out);
        both.reading.raw = self.reading.raw.or(reading.raw);
        both.reading.encoding = self.reading.encoding.or(reading.encoding);
        both.reading.vorbis = self.reading.vorbis.or(reading.vorbis);
        both
    }

    /// Whether a command could have given them. A file can hold anything.
    pub fn are_within_limits(&self) -> bool {
        fn reads_back<T: ToString + std::str::FromStr>(value: Option<T>) -> bool {
            value.is_none_or(|value| value.to_string().parse::<T>().is_ok())
        }
        let TrackOptions { start, end, fade_in, fade_out, plays, .. } = self.track;
        [start, end, fade_in, fade_out].into_iter().all(reads_back)
            && reads_back(plays)
            && reads_back(self.reading.raw)
    }
}

/// What is done while a stream is away.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Standby {
    pub retries: Retries,
    pub fallback: Option<Location>,
    /// The order of the fallback's folders.
    #[serde(default)]
    pub sort: Sorting,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
#[command(next_help_heading = "Each track")]
pub struct TrackOptions {
    /// Start this far in
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub start: Option<Time>,
    /// End at this point of the track
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub end: Option<Time>,
    /// Its own level, on top of the volume
    #[arg(long, value_name = "LEVEL", allow_hyphen_values = true, hide_short_help = true)]
    pub gain: Option<Level>,
    /// Fade in over this time
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, hide_short_help = true)]
    pub fade_in: Option<Time>,
    /// Fade out over this time
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, hide_short_help = true)]
    pub fade_out: Option<Time>,
    /// Play it COUNT times in all; with loop tags, only that stretch repeats
    #[arg(long = "loop", value_name = "COUNT|forever", allow_hyphen_values = true)]
    pub plays: Option<Plays>,
    /// Start where it was last left under --resume, and keep its place until it has finished
    #[arg(long)]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub resume: bool,
}

impl TrackOptions {
    /// Refuses a stretch that is empty at every rate.
    pub fn check(&self) -> Outcome {
        let empty = match (self.start, self.end) {
            (_, Some(end)) if end.is_zero() => true,
            (Some(Time::Nanos(start)), Some(Time::Nanos(end))) => end <= start,
            (Some(Time::Frames(start)), Some(Time::Frames(end))) => end <= start,
            _ => false,
        };
        if empty { Err(Failure::usage("--end must be later than --start")) } else { Ok(()) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Sorting {
    /// The order within each folder [default: name]
    #[arg(long = "sort", id = "sort", value_name = "ORDER", ignore_case = true, hide_short_help = true)]
    pub order: Option<FolderOrder>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FolderOrder {
    /// By file name, with 2 before 10
    Name,
    /// By the tags of album, disc and number
    Track,
}
