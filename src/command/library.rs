//! The `library` commands, and the options of `search`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueHint};
use serde_json::json;

use super::Json;
use super::format::Format;
use super::views::track_line;
use crate::library::{Query, QueryParser, SortOptions};
use crate::track::Listing;

#[derive(Clone, Debug, Subcommand)]
#[command(defer = true)]
pub enum LibraryCommand {
    /// Remember folders, and scan them
    Add {
        /// Folders of music
        #[arg(value_name = "FOLDER", required = true, value_hint = ValueHint::DirPath)]
        folders: Vec<PathBuf>,
    },
    /// Forget folders; their files are left alone
    Remove {
        /// As `library status` lists them
        #[arg(value_name = "FOLDER", required = true, value_hint = ValueHint::DirPath)]
        folders: Vec<PathBuf>,
    },
    /// Read the files that are new or changed, and forget those that are gone
    ///
    /// Queues, stored playlists, stickers, bookmarks and the history follow a file that has moved.
    /// A folder that is missing or empty, as an unmounted disk is, is reported and keeps its tracks.
    Scan,
    /// Count the tracks, albums and artists, and list the folders
    Status(Json),
    /// Tell a player that another process has scanned
    #[command(hide = true)]
    Changed,
}

#[derive(Clone, Debug, Args)]
pub struct SearchArgs {
    /// Words, FIELD:WORD as in artist:bjork, date:1990-1999 or not:live; with none, all is listed
    #[arg(value_name = "QUERY", value_parser = QueryParser, hide_possible_values = true)]
    words: Vec<Query>,
    #[command(flatten)]
    pub sort: SortOptions,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Print this text for each track, with {field} replaced by that field of the JSON
    #[arg(long, value_name = "TEXT", conflicts_with = "json", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| Format::parse(text, &json!(Listing::default()), "`search --json`"))]
    pub format: Option<Format>,
}

impl SearchArgs {
    pub fn query(&self) -> Query {
        Query::joined(&self.words)
    }

    pub fn shows_stats(&self) -> bool {
        self.json || self.format.as_ref().is_some_and(Format::has_stats)
    }

    pub fn custom_line(&self, track: Listing) -> Option<String> {
        Some(track_line(self.format.as_ref()?, track))
    }
}
