//! The commands `history` and `rating`.

use std::ffi::OsString;

use clap::{Args, Subcommand, ValueHint};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::format::Format;
use super::views::with_title;
use crate::base::{Failure, Outcome};
use crate::library::MAX_STARS;
use crate::queue::Places;
use crate::track::Listing;

#[derive(Clone, Debug, Args)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct HistoryArgs {
    #[command(subcommand)]
    pub edit: Option<HistoryEdit>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Print this text for each play, with {field} replaced by that field of the JSON
    #[arg(long, value_name = "TEXT", conflicts_with = "json", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| Format::parse(text, &json!(PlayListing::default()), "`history --json`"))]
    pub format: Option<Format>,
    /// List only the newest N
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub limit: Option<usize>,
}

#[derive(Clone, Copy, Debug, Subcommand)]
pub enum HistoryEdit {
    /// Erase the history, and with it every count of plays
    Clear,
}

impl HistoryArgs {
    pub fn custom_line(&self, play: &PlayListing) -> Option<String> {
        Some(self.format.as_ref()?.fill(&with_title(json!(play))))
    }

    pub fn shows_stats(&self) -> bool {
        self.json || self.format.as_ref().is_some_and(Format::has_stats)
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PlayListing {
    #[serde(flatten)]
    pub track: Listing,
    /// When it started, in Unix seconds.
    pub time: f64,
    /// The seconds of it that were heard.
    pub played: f64,
    pub jingle: bool,
    pub player: String,
}

#[derive(Clone, Debug, Args)]
pub struct Rating {
    /// The stars to give, where 0 removes the rating; without them it is printed
    #[arg(value_name = "0-5", allow_negative_numbers = true, value_hint = ValueHint::AnyPath)]
    first: Option<OsString>,
    /// Audio files, folders or playlists; without any, the current track
    #[arg(value_name = "SOURCE", value_hint = ValueHint::AnyPath)]
    rest: Vec<OsString>,
    /// Instead of sources, tracks of the queue, such as 3, 2-5 or @12
    #[arg(long, value_name = "PLACES", value_delimiter = ',', conflicts_with = "rest")]
    pub queued: Vec<Places>,
}

impl Rating {
    /// The first word, unless that is a source.
    fn number(&self) -> Option<&str> {
        let word = self.first.as_ref()?.to_str()?;
        let is_number = word.contains(|c: char| c.is_ascii_digit())
            && word.chars().all(|c| c.is_ascii_digit() || "+-.,".contains(c));
        if is_number { Some(word) } else { None }
    }

    /// `None` if the command only asks.
    pub fn stars(&self) -> Outcome<Option<u8>> {
        let Some(number) = self.number() else { return Ok(None) };
        match number.parse() {
            Ok(stars @ 0..=MAX_STARS) => Ok(Some(stars)),
            _ => Err(Failure::usage(format!(
                "a rating is a whole number from 0 to {MAX_STARS}; for a source of that name, write ./{number}"
            ))),
        }
    }

    pub fn is_change(&self) -> bool {
        self.number().is_some()
    }

    pub fn add_sources(&mut self, sources: Vec<OsString>) {
        self.rest.extend(sources);
    }

    pub fn sources(&self) -> Vec<OsString> {
        let first = if self.is_change() { None } else { self.first.as_ref() };
        first.into_iter().chain(&self.rest).cloned().collect()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RatingListing {
    pub path: String,
    pub rating: Option<u8>,
}
