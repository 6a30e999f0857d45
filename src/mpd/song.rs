//! A song as clients see it, whether or not the library has it.

use std::time::{Duration, Instant};

use super::catalogue::Catalogue;
use super::wire::{Answered, Out, unix_seconds};
use crate::audio::seconds;
use crate::decode::{Tag, Tags, survey};
use crate::library::Track;
use crate::player::Snapshot;
use crate::queue::Item;
use crate::source::Location;
use crate::track::Entry;

/// How long one command may spend on the tags of files outside the library.
const READING_TIME: Duration = Duration::from_secs(2);

/// One bit for each tag that a client wants to be sent.
#[derive(Clone, Copy)]
pub struct TagMask(pub u32);

impl TagMask {
    pub const ALL: Self = Self(u32::MAX);

    pub fn has(self, tag: Tag) -> bool {
        self.0 >> tag as u32 & 1 == 1
    }
}

#[derive(Default)]
pub struct Loose {
    uri: String,
    tags: Tags,
    /// Of the whole file.
    duration: Option<f64>,
    modified: Option<u32>,
    shape: Option<(u32, usize)>,
}

pub enum Source<'a> {
    Library(Track<'a>),
    Loose(Box<Loose>),
}

pub struct Song<'a> {
    catalogue: &'a Catalogue,
    pub source: Source<'a>,
    /// The seconds at which its entry starts and ends, if it is cut.
    cut: Option<(f64, Option<f64>)>,
}

/// Describes the entries of one answer.
pub struct Describer<'a> {
    catalogue: &'a Catalogue,
    rate: u32,
    /// Until when it may read files.
    deadline: Option<Instant>,
}

impl<'a> Describer<'a> {
    pub fn new(catalogue: &'a Catalogue, rate: u32, reads_files: bool) -> Self {
        Self { catalogue, rate, deadline: reads_files.then(|| Instant::now() + READING_TIME) }
    }

    pub fn entry(&self, entry: &Entry) -> Song<'a> {
        // A track of the library is a song by itself, even if it is a part of a file.
        let (source, stretch) = match self.catalogue.index.track_of(entry) {
            Some(track) => {
                let cut = [entry.options.track.start, entry.options.track.end];
                (Source::Library(track), cut.map(|time| Some(time?.duration(self.rate))))
            }
            None => (Source::Loose(Box::new(self.loose(entry))), entry.stretch(self.rate)),
        };
        let [start, end] = stretch.map(|time| Some(time?.as_secs_f64()));
        Song { catalogue: self.catalogue, source, cut: start.or(end).map(|_| (start.unwrap_or(0.0), end)) }
    }

    /// With what a stream says that it is playing now.
    pub fn item(&self, item: &Item, snapshot: &Snapshot) -> Song<'a> {
        let mut song = self.entry(&item.entry);
        let heard =
            snapshot.current.as_ref().map(|current| &current.track).filter(|it| it.item.id == item.id);
        if let (Source::Loose(loose), Some(title)) =
            (&mut song.source, heard.and_then(|it| it.title.as_deref()))
        {
            loose.tags = title.clone().or(std::mem::take(&mut loose.tags));
        }
        song
    }

    fn loose(&self, entry: &Entry) -> Loose {
        let Location::File(path) = &entry.location else { return Self::stream(entry) };
        let mut loose = Loose { uri: self.catalogue.path_uri(path), ..Loose::default() };
        let may_read = self.deadline.is_some_and(|deadline| Instant::now() < deadline);
        let file = may_read.then(|| path.metadata().ok()).flatten().filter(|file| file.is_file());
        loose.modified = file.as_ref().and_then(|file| file.modified().ok()).map(unix_seconds);
        let known = entry
            .details()
            .map(|it| (it.facts.tags.clone(), it.facts.length, it.facts.rate, it.facts.channels));
        let read =
            || file.and_then(|_| survey(path).ok()).map(|it| (it.tags, it.length, it.rate, it.channels));
        if let Some((tags, length, rate, channels)) = known.or_else(read) {
            (loose.tags, loose.duration, loose.shape) =
                (tags, length.map(|it| seconds(it, rate)), Some((rate, channels)));
        }
        Loose { tags: entry.labelled(loose.tags), ..loose }
    }

    /// Clients look for a station's name in `Name`. segue keeps it as the album.
    fn stream(entry: &Entry) -> Loose {
        let details = entry.details();
        let facts = details.as_ref().map(|details| &details.facts);
        let tags = entry.labelled(facts.map(|facts| facts.tags.clone()).unwrap_or_default());
        let is_live = facts.is_some_and(|facts| facts.live);
        let renamed = |(tag, value): (Tag, &str)| {
            (if tag == Tag::Album && is_live { Tag::Name } else { tag }, value.into())
        };
        Loose {
            uri: entry.location.to_string(),
            tags: tags.iter().map(renamed).collect(),
            duration: facts.and_then(|facts| Some(seconds(facts.length?, facts.rate))),
            ..Loose::default()
        }
    }
}

impl<'a> Song<'a> {
    pub fn of(track: Track<'a>, catalogue: &'a Catalogue) -> Self {
        Self { catalogue, source: Source::Library(track), cut: None }
    }

    pub fn uri(&self) -> String {
        match &self.source {
            Source::Library(track) => self.catalogue.track_uri(*track),
            Source::Loose(loose) => loose.uri.clone(),
        }
    }

    /// Those of its values that are `wanted`, by their tag and by their place among the library's texts.
    pub fn values(
        &self,
        wanted: impl Fn(Tag, Option<u32>) -> bool + Copy,
    ) -> impl Iterator<Item = (Tag, &str)> {
        let (track, loose) = match &self.source {
            Source::Library(track) => (Some(*track), None),
            Source::Loose(loose) => (None, Some(loose)),
        };
        let indexed =
            track.into_iter().flat_map(Track::values).filter(move |&(tag, id)| wanted(tag, Some(id)));
        let own =
            loose.into_iter().flat_map(|loose| loose.tags.iter()).filter(move |&(tag, _)| wanted(tag, None));
        indexed.map(|(tag, id)| (tag, self.catalogue.index.text(id))).chain(own)
    }

    pub fn has(&self, tag: Tag) -> bool {
        match &self.source {
            Source::Library(track) => track.has(tag),
            Source::Loose(loose) => loose.tags.has(tag),
        }
    }

    pub fn modified(&self) -> Option<u32> {
        match &self.source {
            Source::Library(track) => Some(track.modified()),
            Source::Loose(loose) => loose.modified,
        }
    }

    /// Its rate and its channels.
    pub fn shape(&self) -> Option<(u32, usize)> {
        match &self.source {
            Source::Library(track) => Some((track.rate(), track.channels())),
            Source::Loose(loose) => loose.shape,
        }
    }

    pub fn write(&self, out: &mut Out, mask: TagMask) -> Answered {
        out.pair("file", self.uri())?;
        match self.cut {
            Some((start, Some(end))) => out.pair("Range", format_args!("{start:.3}-{end:.3}"))?,
            Some((start, None)) => out.pair("Range", format_args!("{start:.3}-"))?,
            None => {}
        }
        self.modified().map(|time| out.modified(time)).transpose()?;
        self.shape()
            .map(|(rate, channels)| out.pair("Format", format_args!("{rate}:f:{channels}")))
            .transpose()?;
        self.values(|tag, _| mask.has(tag)).try_for_each(|(tag, value)| out.pair(tag.name(), value))?;
        let whole = match &self.source {
            Source::Library(track) => track.duration(),
            Source::Loose(loose) => loose.duration,
        };
        let (start, end) = self.cut.unwrap_or_default();
        if let Some(end) = whole.into_iter().chain(end).reduce(f64::min) {
            let millis = ((end - start) * 1e3).round() as u64;
            out.pair("Time", (millis + 500) / 1000)?;
            out.pair("duration", format_args!("{}.{:03}", millis / 1000, millis % 1000))?;
        }
        Ok(())
    }
}
