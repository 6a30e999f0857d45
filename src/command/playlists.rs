//! The command `playlists`.

use std::ffi::OsString;
use std::ops::Range;

use clap::{Args, Subcommand, ValueHint};
use serde::{Deserialize, Serialize};

use super::{Json, Selection, StreamOptions};
use crate::base::Outcome;
use crate::decode::ReadOptions;
use crate::library::{Query, QueryParser, SortOptions};
use crate::playlist::stored;
use crate::queue::{Place, Places};
use crate::track::TrackOptions;

#[derive(Clone, Debug, Args)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct PlaylistsArgs {
    #[command(subcommand)]
    pub edit: Option<PlaylistEdit>,
    #[command(flatten)]
    pub view: Json,
}

#[derive(Clone, Debug, Subcommand)]
#[command(defer = true)]
pub enum PlaylistEdit {
    /// Append sources, the matches of a search, or else the current track
    ///
    /// It makes the playlist if need be. A folder or another playlist is stored as its tracks. A feed is
    /// stored as a feed, and is not fetched. Options such as --gain and --resume are stored with each.
    Add(Box<PlaylistAdd>),
    /// Take tracks out of a playlist
    Remove {
        /// The playlist
        #[arg(value_name = "NAME")]
        playlist: String,
        /// As `info --playlist NAME` numbers them, such as 3 or 2-5
        #[arg(value_name = "PLACES", required = true, value_delimiter = ',', allow_negative_numbers = true)]
        #[arg(value_parser = span)]
        places: Vec<Range<usize>>,
    },
    /// Move tracks to another place in a playlist
    Move {
        /// The playlist
        #[arg(value_name = "NAME")]
        playlist: String,
        /// As `info --playlist NAME` numbers them, such as 3 or 2-5
        #[arg(value_name = "PLACES", required = true, value_delimiter = ',', allow_negative_numbers = true)]
        #[arg(value_parser = span)]
        places: Vec<Range<usize>>,
        /// The place that the first of them will have
        #[arg(value_name = "N", allow_negative_numbers = true, value_parser = place)]
        to: usize,
    },
    /// Give a playlist another name
    Rename {
        /// Its name now
        #[arg(value_name = "OLD")]
        playlist: String,
        /// A name that no playlist has
        new: String,
    },
    /// Delete a playlist; its music is left alone
    Delete {
        /// The playlist
        #[arg(value_name = "NAME")]
        playlist: String,
    },
}

#[derive(Clone, Debug, Args)]
pub struct PlaylistAdd {
    /// The playlist
    #[arg(value_name = "NAME")]
    pub playlist: String,
    /// Audio files, folders, playlists, feeds, OPML files or URLs; in a shell, - reads a list of them
    #[arg(value_name = "SOURCE", value_hint = ValueHint::AnyPath)]
    pub sources: Vec<OsString>,
    /// Instead of sources, what `segue search QUERY` finds
    #[arg(long, value_name = "QUERY", conflicts_with = "sources", value_parser = QueryParser)]
    #[arg(hide_possible_values = true)]
    pub search: Option<Query>,
    /// Instead of sources, tracks of the queue, such as 3, 2-5 or @12
    #[arg(long, value_name = "PLACES", value_delimiter = ',', conflicts_with_all = ["sources", "search"])]
    pub queued: Vec<Places>,
    #[command(flatten)]
    pub sort: SortOptions,
    #[command(flatten)]
    pub track: TrackOptions,
    #[command(flatten)]
    pub reading: ReadOptions,
    #[command(flatten)]
    pub stream: StreamOptions,
}

impl PlaylistAdd {
    /// The same sources and options, as `add` would have them.
    pub fn selection(&self) -> Selection {
        let Self { playlist: _, sources, search, queued: _, sort, track, reading, stream } = self.clone();
        Selection { sources, search, sort, track, reading, stream, ..Selection::default() }
    }

    pub fn takes_from_the_queue(&self) -> bool {
        self.sources.is_empty() && self.search.is_none()
    }
}

impl PlaylistEdit {
    /// The name that the playlist has before the edit.
    pub fn name(&self) -> &str {
        match self {
            Self::Add(add) => &add.playlist,
            Self::Remove { playlist, .. }
            | Self::Move { playlist, .. }
            | Self::Rename { playlist, .. }
            | Self::Delete { playlist } => playlist,
        }
    }

    /// The usage errors that the grammar cannot express.
    pub(super) fn check(&self) -> Outcome {
        stored::check_name(self.name())?;
        match self {
            Self::Add(add) => add.selection().check(),
            Self::Rename { new, .. } => stored::check_name(new),
            _ => Ok(()),
        }
    }
}

impl PlaylistsArgs {
    pub fn needs_a_player(&self) -> bool {
        matches!(&self.edit, Some(PlaylistEdit::Add(add)) if add.takes_from_the_queue())
    }
}

/// It is typed from 1, and held from 0.
fn place(text: &str) -> Result<usize, &'static str> {
    match text.parse() {
        Ok(Place::Index(index)) => Ok(index),
        _ => Err("expected a place in the playlist, from 1"),
    }
}

fn span(text: &str) -> Result<Range<usize>, &'static str> {
    match text.parse() {
        Ok(Places { first: Place::Index(first), last: Place::Index(last) }) => Ok(first..last + 1),
        _ => Err("expected a place in the playlist, from 1, or a span from lower to higher, such as 2-5"),
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PlaylistListing {
    pub name: String,
    /// A feed or a folder counts as one. It is not known of a file that cannot be read.
    pub tracks: Option<usize>,
    pub path: String,
}
