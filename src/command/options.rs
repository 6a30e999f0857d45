//! The groups of options that several commands share.

use std::ffi::OsString;
use std::path::Path;

use clap::{Args, ValueHint};

use super::{Crossfade, EqSource, Repeat};
use crate::audio::{Level, Speed, Time};
use crate::base::Outcome;
use crate::decode::{ReadOptions, ReplayGain};
use crate::library::{Query, QueryParser};
use crate::queue::ShuffleBy;
use crate::source::Retries;
use crate::track::{Sorting, TrackOptions};

#[derive(Clone, Copy, Debug, Default, Args)]
pub struct Fade {
    /// Take this long over the change; 0 cuts [default: 8ms]
    #[arg(long = "fade", id = "fade", value_name = "TIME", allow_hyphen_values = true)]
    pub time: Option<Time>,
}

#[derive(Clone, Copy, Debug, Default, Args)]
pub struct Skip {
    /// Go by chapters, in a track that has them
    #[arg(long)]
    pub chapter: bool,
    #[command(flatten)]
    pub fade: Fade,
}

// Sources, and how they are to be played. A doc comment here would replace the command's own.
#[derive(Clone, Debug, Default, Args)]
pub struct Selection {
    /// Audio files, folders, playlists (M3U, PLS, XSPF, CUE, ASX, WPL) or URLs
    #[arg(value_name = "SOURCE", value_hint = ValueHint::AnyPath)]
    pub sources: Vec<OsString>,
    /// Instead of sources, what `segue search QUERY` finds
    #[arg(long, value_name = "QUERY", conflicts_with = "sources", value_parser = QueryParser)]
    #[arg(hide_possible_values = true)]
    pub search: Option<Query>,
    #[command(flatten)]
    pub sort: Sorting,
    #[command(flatten)]
    pub queue: QueueOptions,
    #[command(flatten)]
    pub track: TrackOptions,
    #[command(flatten)]
    pub reading: ReadOptions,
    #[command(flatten)]
    pub stream: StreamOptions,
}

impl Selection {
    pub fn is_empty(&self) -> bool {
        self.sources.is_empty() && self.search.is_none()
    }
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "The queue")]
pub struct QueueOptions {
    /// Play in a random order; --shuffle=album keeps each album in its order
    #[arg(long, value_name = "BY", ignore_case = true, num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "track")]
    pub shuffle: Option<ShuffleBy>,
    /// Make the random order repeatable
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Repeat one track or all of them
    #[arg(long, value_name = "MODE", ignore_case = true)]
    pub repeat: Option<Repeat>,
    /// Take each track out of the queue once it has been played or skipped
    #[arg(long, hide_short_help = true)]
    pub consume: bool,
    /// Overlap tracks by this long, up to 30s
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub crossfade: Option<Crossfade>,
    /// Play faster or slower, from 0.5 to 4, with the pitch kept
    #[arg(long, value_name = "RATIO", allow_negative_numbers = true)]
    pub speed: Option<Speed>,
    /// Even out loudness by ReplayGain tags; `auto` measures a track that has none
    #[arg(long, value_name = "MODE", ignore_case = true)]
    pub replaygain: Option<ReplayGain>,
    /// Added to whatever ReplayGain applies, as in +3dB
    #[arg(long, value_name = "LEVEL", allow_hyphen_values = true, hide_short_help = true)]
    pub preamp: Option<Level>,
    /// Equalise by peaks such as 100Hz:+3dB,2kHz:-2dB:q1.4, or by a parametric file of AutoEq
    #[arg(long, value_name = "BANDS|FILE", value_parser = super::eq_parser(), hide_short_help = true)]
    pub eq: Option<EqSource>,
    /// The level of the music, such as 80% or -6dB
    #[arg(long, value_name = "LEVEL", allow_hyphen_values = true)]
    pub volume: Option<Level>,
}

impl QueueOptions {
    /// Reads the equaliser's file, and refuses what does not suit the output's rate.
    pub fn resolve(&mut self, folder: Option<&Path>, rate: u32) -> Outcome {
        self.crossfade.map(|length| length.frames(rate)).transpose()?;
        self.eq.iter_mut().try_for_each(|source| source.resolve(folder, rate))
    }
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Radio")]
pub struct StreamOptions {
    /// How often in a row a lost stream is tried again [default: for 9s]
    #[arg(long, value_name = "COUNT|forever", allow_negative_numbers = true, hide_short_help = true)]
    pub retry: Option<Retries>,
    /// What plays while a stream is away; it implies --retry forever
    #[arg(long, value_name = "SOURCE", value_hint = ValueHint::AnyPath, hide_short_help = true)]
    pub fallback: Option<OsString>,
}
