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
    /// How many episodes of each feed are taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
    /// Under `--resume`, the folder or the list that the user named, by its real path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub book: Option<Arc<Location>>,
}

impl Options {
    /// These, with those of a playlist where they give none.
    pub fn before(&self, saved: &Self) -> Self {
        // No literal here has a `..`, so that the compiler names an option that is forgotten.
        let track = TrackOptions {
            start: self.track.start.or(saved.track.start),
            end: self.track.end.or(saved.track.end),
            gain: self.track.gain.or(saved.track.gain),
            fade_in: self.track.fade_in.or(saved.track.fade_in),
            fade_out: self.track.fade_out.or(saved.track.fade_out),
            plays: self.track.plays.or(saved.track.plays),
            resume: self.track.resume || saved.track.resume,
        };
        let reading = ReadOptions {
            raw: self.reading.raw.or(saved.reading.raw),
            encoding: self.reading.encoding.or(saved.reading.encoding),
            vorbis: self.reading.vorbis.or(saved.reading.vorbis),
        };
        let standby = match (&self.standby, &saved.standby) {
            (Some(own), Some(saved)) => Some(Arc::new(Standby {
                retries: own.retries,
                fallback: own.fallback.clone().or_else(|| saved.fallback.clone()),
                silence: own.silence.or(saved.silence),
                sort: Sorting { order: own.sort.order.or(saved.sort.order) },
            })),
            (own, saved) => own.clone().or_else(|| saved.clone()),
        };
        Self { track, reading, standby, limit: self.limit.or(saved.limit), book: self.book.clone() }
    }

    /// Whether a command could have given them. A file can hold anything.
    pub fn are_within_limits(&self) -> bool {
        fn reads_back<T: ToString + std::str::FromStr>(value: Option<T>) -> bool {
            value.is_none_or(|value| value.to_string().parse::<T>().is_ok())
        }
        // Every value of the types that are passed over is within limits.
        let TrackOptions { start, end, gain: _, fade_in, fade_out, plays, resume: _ } = self.track;
        let ReadOptions { raw, encoding: _, vorbis: _ } = self.reading;
        let silence = self.standby.as_ref().and_then(|standby| standby.silence);
        [start, end, fade_in, fade_out, silence].into_iter().all(reads_back)
            && !silence.is_some_and(Time::is_zero)
            && self.limit != Some(0)
            && reads_back(plays)
            && reads_back(raw)
    }
}

/// What is done while a stream is away.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Standby {
    pub retries: Retries,
    pub fallback: Option<Location>,
    /// A stream that is silent for this long counts as lost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub silence: Option<Time>,
    /// The order of the fallback's folders.
    #[serde(default)]
    pub sort: Sorting,
}

impl Standby {
    pub fn parse_silence(text: &str) -> Result<Time, String> {
        let time = text.parse::<Time>().map_err(|why| why.to_string())?;
        if time.is_zero() { Err("expected a time longer than 0".into()) } else { Ok(time) }
    }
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
    /// Go on where the file, folder or playlist was left, and leave out the episodes that were heard
    #[arg(long)]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub resume: bool,
}

impl TrackOptions {
    pub fn is_cut(&self) -> bool {
        self.start.is_some() || self.end.is_some()
    }

    /// Whether no cut and no loop is asked for.
    pub fn plays_whole_file_once(&self) -> bool {
        !self.is_cut() && self.plays.is_none()
    }

    /// Refuses a stretch that is empty at every rate.
    pub fn check(&self) -> Outcome {
        let is_empty = match (self.start, self.end) {
            (_, Some(end)) if end.is_zero() => true,
            (Some(Time::Nanos(start)), Some(Time::Nanos(end))) => end <= start,
            (Some(Time::Frames(start)), Some(Time::Frames(end))) => end <= start,
            _ => false,
        };
        if is_empty { Err(Failure::usage("--end must be later than --start")) } else { Ok(()) }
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
