//! The groups of options that several commands share.

use std::ffi::OsString;

use clap::{Args, ValueHint};

use super::SettingsChange;
use crate::audio::Time;
use crate::base::Outcome;
use crate::decode::ReadOptions;
use crate::library::{Query, QueryParser, SortOptions};
use crate::playlist::stored;
use crate::source::Retries;
use crate::track::{Standby, TrackOptions};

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
    /// Whether the last track comes before the first under `repeat one` too, as it does for MPD's clients.
    #[arg(skip)]
    pub goes_round: bool,
}

// Sources, and how they are to be played. A doc comment here would replace the command's own.
#[derive(Clone, Debug, Default, Args)]
pub struct Selection {
    /// Audio files, folders, playlists (M3U, PLS, XSPF, CUE, ASX, WPL), podcasts (RSS, Atom, OPML) or URLs
    #[arg(value_name = "SOURCE", value_hint = ValueHint::AnyPath)]
    pub sources: Vec<OsString>,
    /// Instead of sources, what `segue search QUERY` finds
    #[arg(long, value_name = "QUERY", conflicts_with = "sources", value_parser = QueryParser)]
    #[arg(hide_possible_values = true)]
    pub search: Option<Query>,
    /// Instead of sources, a stored playlist
    #[arg(long, value_name = "NAME", conflicts_with_all = ["sources", "search"])]
    pub playlist: Option<String>,
    #[command(flatten)]
    pub sort: SortOptions,
    #[command(flatten)]
    pub settings: SettingsChange,
    /// Keep the queue topped up at random from these sources or this search
    #[arg(long, help_heading = "The queue")]
    pub endless: bool,
    /// Make the random order repeatable
    #[arg(long, value_name = "N", help_heading = "The queue")]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub track: TrackOptions,
    #[command(flatten)]
    pub reading: ReadOptions,
    #[command(flatten)]
    pub stream: StreamOptions,
}

impl Selection {
    /// What its flags change in the player. Under `--resume`, the speed belongs to the books.
    pub fn player_settings(&self) -> SettingsChange {
        let speed = if self.track.resume { None } else { self.settings.speed };
        SettingsChange { speed, ..self.settings.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty() && self.search.is_none() && self.playlist.is_none()
    }

    /// The usage errors that the grammar cannot express.
    pub fn check(&self) -> Outcome {
        if self.search.is_none() {
            self.sort.check_for_sources()?;
        }
        if let Some(name) = &self.playlist {
            stored::check_name(name)?;
        }
        self.track.check()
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
    /// With --retry or --fallback: a stream that is silent for this long counts as lost
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, hide_short_help = true)]
    #[arg(value_parser = Standby::parse_silence)]
    pub silence: Option<Time>,
}
