//! The options of `status`, `queue` and `events`, and the fields that their `--format`s have.

use std::ops::Range;
use std::str::FromStr;

use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::{Value, json};

use super::format::Format;
use super::{Event, State, Status};
use crate::library::{Query, QueryParser};
use crate::track::{Listing, file_name};

#[derive(Clone, Debug, Default, Args)]
pub struct StatusView {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Print this text, with {field} replaced by that field of the JSON; {position:clock} is 1:05
    #[arg(long, value_name = "TEXT", conflicts_with = "json", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| Format::parse(text, &StatusView::sample(), "`status --json`"))]
    pub format: Option<Format>,
    /// Print this instead when the music is stopped or no player runs
    #[arg(long, value_name = "TEXT", conflicts_with = "json", allow_hyphen_values = true)]
    pub idle: Option<String>,
    /// Print a line at each change, through players coming and going
    #[arg(long)]
    pub follow: bool,
    /// With --follow, keep an idle background player from ending
    #[arg(long, requires = "follow", hide_short_help = true)]
    pub keep: bool,
}

impl StatusView {
    /// The text of `--idle` or `--format`, if one applies.
    pub fn custom_line(&self, status: &Status) -> Option<String> {
        if status.state == State::Stopped && self.idle.is_some() {
            return self.idle.clone();
        }
        Some(self.format.as_ref()?.fill(&Self::fields(status)))
    }

    /// Whether it shows something that changes as time passes.
    pub fn ticks(&self, status: &Status) -> bool {
        let ticks = |field| match field {
            "position" | "remaining" | "percent" => status.state == State::Playing,
            "stops_in" => status.stops_in.is_some(),
            "pauses_in" => status.pauses_in.is_some(),
            _ => false,
        };
        self.format.iter().flat_map(Format::fields).any(ticks)
    }

    pub fn shows_lyric(&self) -> bool {
        self.json
            || self
                .format
                .iter()
                .flat_map(Format::fields)
                .any(|field| matches!(field, "lyric" | "lyric_index"))
    }

    fn sample() -> Value {
        let track = Some(Listing { id: Some(1), ..Listing::default() });
        Self::fields(&Status {
            next: track.clone(),
            track,
            chapter: Some(Default::default()),
            ..Status::default()
        })
    }

    fn fields(status: &Status) -> Value {
        let mut fields = json!(status);
        fields["remaining"] = json!(status.duration.map(|duration| (duration - status.position).max(0.0)));
        let share =
            status.duration.filter(|&duration| duration > 0.0).map(|duration| status.position / duration);
        fields["percent"] = json!(share.map(|share| (100.0 * share).min(100.0).floor()));
        if let Value::Object(track) = with_title(json!(status.track)) {
            for (name, value) in track {
                fields[format!("track.{name}")] = value.clone();
                if fields.get(&name).is_none() {
                    fields[name] = value;
                }
            }
        }
        fields
    }
}

#[derive(Clone, Debug, Default, Args)]
pub struct QueueListingOptions {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Print this text for each track, with {field} replaced by that field of the JSON
    #[arg(long, value_name = "TEXT", conflicts_with = "json", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| Format::parse(text, &QueueListingOptions::sample(), "`queue --json`"))]
    pub format: Option<Format>,
    /// List only the tracks that are yet to play, in the order of play
    #[arg(long)]
    pub upcoming: bool,
    /// List only the tracks that match
    #[arg(long, value_name = "QUERY", value_parser = QueryParser, hide_possible_values = true)]
    #[arg(allow_hyphen_values = true)]
    pub search: Option<Query>,
    /// List only these rows of the list, from 1, such as 20-39
    #[arg(long, value_name = "ROWS", allow_negative_numbers = true)]
    pub rows: Option<Rows>,
    /// Print how long they last together, instead of listing them
    #[arg(long, conflicts_with_all = ["json", "format"])]
    pub time: bool,
    /// Wait for the tags of local files for as long as they keep coming, as when the list is piped
    #[arg(long, hide_short_help = true)]
    pub all_tags: bool,
}

impl QueueListingOptions {
    pub fn custom_line(&self, track: Listing) -> Option<String> {
        Some(track_line(self.format.as_ref()?, track))
    }

    pub fn shows_tags(&self) -> bool {
        self.format
            .as_ref()
            .is_none_or(|format| format.fields().any(|field| !["path", "id", "index"].contains(&field)))
    }

    pub fn shows_stats(&self) -> bool {
        self.format.as_ref().is_none_or(Format::has_stats)
    }

    fn sample() -> Value {
        json!(Listing { id: Some(1), index: Some(1), error: Some(String::new()), ..Listing::default() })
    }
}

#[derive(Clone, Debug, Default, Args)]
pub struct EventsView {
    /// Go on through players coming and going, and print those of all of them unless one is named
    #[arg(long)]
    pub follow: bool,
    /// Print only these events
    #[arg(long, value_name = "EVENT,...", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(Event::NAMES))]
    pub only: Vec<String>,
    /// Print this text for each event, with {field} replaced by that field of the JSON
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| Format::parse(text, &EventsView::sample(), "any event"))]
    pub format: Option<Format>,
    /// Begin with the recent events from this Unix time on
    #[arg(long, hide = true)]
    pub since: Option<f64>,
}

impl EventsView {
    pub fn admits(&self, event: &Value) -> bool {
        let name = event["event"].as_str().unwrap_or_default();
        self.only.is_empty() || self.only.iter().any(|only| only.eq_ignore_ascii_case(name))
    }

    pub fn line(&self, event: Value) -> String {
        match &self.format {
            Some(format) => format.fill(&with_title(event)),
            None => crate::base::text::json(&event),
        }
    }

    fn sample() -> Value {
        let mut sample = json!(Listing::default());
        for field in Event::FIELDS {
            sample[field] = Value::Null;
        }
        sample
    }
}

pub(super) fn track_line(format: &Format, track: Listing) -> String {
    // A field that is left out is filled in as one that is `null`.
    format.fill(&with_title(json!(track.brief())))
}

/// A track with no title goes by the name of its file.
pub(super) fn with_title(mut track: Value) -> Value {
    if let (Some(Value::Null), Some(path)) = (track.get("title"), track["path"].as_str()) {
        track["title"] = file_name(path).into();
    }
    track
}

/// Rows of a list: typed from 1 with both ends, held from 0.
#[derive(Clone, Debug)]
pub struct Rows(pub Range<usize>);

impl FromStr for Rows {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match [first, last].map(|row| row.trim().parse::<usize>()) {
            [Ok(first @ 1..), Ok(last)] if first <= last => Ok(Self(first - 1..last)),
            _ => Err("expected a row, from 1, or a span from the lower to the higher, such as 20-39"),
        }
    }
}
