//! An entry: a source, and how it is to be played. It is cheap to make, as nothing is read until
//! it is needed.

use std::path::Path;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::Cut;
use crate::audio::{Time, seconds};
use crate::base::{Failure, Outcome, lock};
use crate::command::{Listing, ReadOptions, TrackOptions};
use crate::decode::{Decoder, Facts};
use crate::source::{Content, Input, ListFormat, Location, Watch, sniff};

/// What the entries of one command share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub track: TrackOptions,
    pub reading: ReadOptions,
}

/// What a playlist says about an entry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub title: Option<String>,
    pub artist: Option<String>,
    pub album: Option<String>,
    pub duration: Option<f64>,
    /// The stretch of the file that is this track, as a CUE sheet has it.
    pub from: Option<Time>,
    pub to: Option<Time>,
}

/// The line of a playlist that named an entry.
#[derive(Clone, Debug)]
pub struct Origin {
    pub playlist: Arc<Listed>,
    pub line: usize,
}

/// A playlist, and the line that named it in turn.
#[derive(Debug)]
pub struct Listed {
    pub location: Location,
    pub origin: Option<Origin>,
}

impl std::fmt::Display for Origin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.playlist.location, self.line)
    }
}

/// What reading the source has shown.
#[derive(Clone, Debug)]
pub struct Details {
    pub facts: Facts,
    /// Frames of the source that one play of the entry lasts, with its trims and loops.
    pub length: Option<u64>,
    pub can_seek: bool,
    pub endless: bool,
}

impl Details {
    pub fn duration(&self) -> Option<f64> {
        self.length.map(|frames| seconds(frames, self.facts.rate))
    }
}

pub struct Entry {
    pub location: Location,
    pub label: Option<Box<Label>>,
    pub origin: Option<Origin>,
    pub options: Arc<Options>,
    details: Mutex<Option<Arc<Details>>>,
    /// What the next `open` gives, if the source has been opened already.
    opened: Mutex<Option<Box<Decoder>>>,
}

pub enum Opened {
    Audio(Box<Decoder>),
    /// It turned out to be a playlist.
    List(Box<Input>, ListFormat),
}

impl Opened {
    pub fn from_input(mut input: Input, extension: &str, reading: ReadOptions) -> Outcome<Self> {
        let content = if reading.raw.is_some() { Content::Audio } else { sniff(&mut input, extension)? };
        match content {
            Content::List(format) => Ok(Self::List(Box::new(input), format)),
            Content::Unknown if matches!(extension, "raw" | "pcm") => {
                Err(Failure::new("it has no header; give its format, as in --raw s16le:44100:2"))
            }
            Content::Unknown if extension == "segue" => {
                Err(Failure::new("a script, not audio; `segue run` runs it"))
            }
            _ => Ok(Self::Audio(Box::new(Decoder::open(input, reading)?))),
        }
    }
}

impl Entry {
    pub fn new(
        location: Location,
        label: Option<Box<Label>>,
        origin: Option<Origin>,
        options: Arc<Options>,
    ) -> Self {
        Self { location, label, origin, options, details: Mutex::default(), opened: Mutex::default() }
    }

    pub fn open(&self, watch: &Arc<Watch>) -> Outcome<Opened> {
        if let Some(decoder) = lock(&self.opened).take() {
            return Ok(Opened::Audio(decoder));
        }
        Opened::from_input(
            Input::open(&self.location, watch)?,
            &self.location.extension(),
            self.options.reading,
        )
    }

    /// Takes back what `open` gave, unread. A pipe could not be opened again.
    pub fn put_back(&self, decoder: Box<Decoder>) {
        *lock(&self.opened) = Some(decoder);
    }

    /// Puts the source's name, and the playlist line that named it, before a cause.
    pub fn blame(&self, failure: Failure) -> Failure {
        let named = match self.location {
            Location::Stdin => failure.about("standard input"),
            _ => failure.about(&self.location),
        };
        self.origin.iter().fold(named, Failure::about)
    }

    /// The files that it is read from and named in.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let own = if self.location == Location::Stdin {
            Some(Path::new("/dev/stdin"))
        } else {
            self.location.path()
        };
        own.into_iter().chain(self.enclosing_playlists().filter_map(Location::path))
    }

    /// The playlists that it lies within, the innermost first.
    pub fn enclosing_playlists(&self) -> impl Iterator<Item = &Location> {
        std::iter::successors(self.origin.as_ref(), |origin| origin.playlist.origin.as_ref())
            .map(|origin| &origin.playlist.location)
    }

    pub fn details(&self) -> Option<Arc<Details>> {
        lock(&self.details).clone()
    }

    /// A length that was measured is not given up for an estimate.
    pub fn remember(&self, details: Details) -> Arc<Details> {
        let mut known = lock(&self.details);
        let measured = known.take().filter(|known| details.facts.estimated && !known.facts.estimated);
        known.insert(measured.unwrap_or_else(|| Arc::new(details))).clone()
    }

    /// Reads the tags and the length from an opened source. `rate` gives meaning to trims in frames.
    pub fn examine(&self, decoder: Box<Decoder>, rate: Option<u32>) -> Outcome {
        let rate = rate.unwrap_or(decoder.facts.rate);
        let mut cut = Cut::new(decoder, self, rate)?;
        cut.measure();
        self.remember(cut.details());
        Ok(())
    }

    /// Reads the details if they are unknown or estimated, and reading is quick and harmless.
    pub fn examine_if_local(&self, rate: u32) {
        if self.details().is_none_or(|details| details.facts.estimated)
            && self.location.path().is_some_and(|path| path.is_file())
            && let Ok(Opened::Audio(decoder)) = self.open(&Arc::default())
        {
            // A fault is reported when the entry's turn comes.
            let _ = self.examine(decoder, Some(rate));
        }
    }

    /// What is known so far. A playlist's word goes before the file's tags.
    pub fn listing(&self) -> Listing {
        let details = self.details();
        let facts = details.as_ref().map(|details| &details.facts);
        let tags = facts.map(|facts| &facts.tags);
        let label = self.label.as_deref().cloned().unwrap_or_default();
        let artist = label.artist.or_else(|| tags?.any_artist().cloned());

        Listing {
            path: self.location.to_string(),
            title: label
                .title
                .map(|title| without_artist(&title, artist.as_deref()).into())
                .or_else(|| tags?.title.clone()),
            album: label.album.or_else(|| tags?.album.clone()),
            artist,
            duration: details.as_ref().map_or(label.duration, |details| details.duration()),
            codec: facts.map(|facts| facts.codec.into()),
            rate: facts.map(|facts| facts.rate),
            channels: facts.map(|facts| facts.channels),
        }
    }
}

/// An M3U's title is usually "Artist - Title", and the artist is not always spelt as in the tag.
fn without_artist<'a>(title: &'a str, artist: Option<&str>) -> &'a str {
    let plain = |name: &str| name.to_lowercase().trim_start_matches("the ").to_owned();
    let Some(artist) = artist else { return title };
    // An artist's name may itself hold dashes.
    let own_dashes = artist.matches(" - ").count();
    match title.match_indices(" - ").nth(own_dashes) {
        Some((at, dash)) if plain(&title[..at]) == plain(artist) => &title[at + dash.len()..],
        _ => title,
    }
}
