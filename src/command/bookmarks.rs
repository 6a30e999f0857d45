//! The command `bookmarks`.

use std::ffi::OsString;

use clap::{Args, Subcommand, ValueHint};
use serde::{Deserialize, Serialize};

use super::Json;
use crate::audio::Speed;

#[derive(Clone, Debug, Args)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct BookmarksArgs {
    #[command(subcommand)]
    pub edit: Option<BookmarksEdit>,
    #[command(flatten)]
    pub view: Json,
}

#[derive(Clone, Debug, Subcommand)]
pub enum BookmarksEdit {
    /// Forget where a source was left, its speed, and which episodes of a feed were heard
    Remove {
        /// A file, a folder, a playlist, a URL or a feed
        #[arg(value_hint = ValueHint::AnyPath)]
        source: OsString,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct BookmarkListing {
    pub path: String,
    pub title: Option<String>,
    pub position: f64,
    pub duration: Option<f64>,
    /// That of its book, if the book has its own.
    pub speed: Option<Speed>,
    /// When it was left, in Unix seconds.
    pub time: Option<f64>,
    /// The folder, list or feed that it was heard in, or else its own file.
    pub book: Option<String>,
}
