//! A song as clients see it, whether or not the library has it.

use std::time::{Duration, Instant};

use super::catalogue::MpdCatalogue;
use super::wire::{Answered, Out, unix_seconds};
use crate::decode::Tag;
use crate::library::{Reach, Track, describe};
use crate::player::Snapshot;
use crate::queue::Item;
use crate::track::{AudioFormat, Description, Entry};

/// How long one command may spend on the tags of files outside the library.
const READING_TIME: Duration = Duration::from_secs(2);

/// One bit for each tag that a client wants to be sent.
#[derive(Clone, Copy)]
pub struct TagMask(pub u64);

const _: () = assert!(Tag::COUNT <= u64::BITS as usize, "TagMask has no bit for the new tag");

impl TagMask {
    /// MPD's protocol has no tag that marks a compilation.
    pub const ALL: Self = Self(!(1 << Tag::Compilation as u32));

    pub fn has(self, tag: Tag) -> bool {
        self.0 & (1 << tag as u32) != 0
    }
}

/// A song that the library does not have.
pub struct Loose {
    uri: String,
    description: Description,
    /// In Unix seconds.
    modified: Option<u32>,
    is_stream: bool,
}

pub enum SongSource<'a> {
    /// It is read in place, as a search looks at every song of the library.
    Library(Track<'a>),
    Loose(Box<Loose>),
}

pub struct Song<'a> {
    catalogue: &'a MpdCatalogue,
    pub source: SongSource<'a>,
    /// The seconds at which its entry starts and ends, if it is cut.
    start: Option<f64>,
    end: Option<f64>,
}

/// Turns the entries of one answer into songs.
pub struct Describer<'a> {
    catalogue: &'a MpdCatalogue,
    rate: u32,
    /// Until when it may read files.
    deadline: Option<Instant>,
}

impl<'a> Describer<'a> {
    pub fn new(catalogue: &'a MpdCatalogue, rate: u32, reads_files: bool) -> Self {
        let deadline = if reads_files { Some(Instant::now() + READING_TIME) } else { None };
        Self { catalogue, rate, deadline }
    }

    pub fn entry(&self, entry: &Entry) -> Song<'a> {
        // A track of the library is a song by itself, even if it is a part of a file.
        let (source, stretch) = match self.catalogue.index.track_of(entry) {
            Some(track) => {
                let cut = [entry.options.track.start, entry.options.track.end];
                (SongSource::Library(track), cut.map(|time| Some(time?.duration(self.rate))))
            }
            None => (SongSource::Loose(Box::new(self.loose(entry))), entry.stretch(self.rate)),
        };
        let [start, end] = stretch.map(|time| Some(time?.as_secs_f64()));
        Song { catalogue: self.catalogue, source, start, end }
    }

    /// The item's song, with what a stream says that it is playing now.
    pub fn item(&self, item: &Item, snapshot: &Snapshot) -> Song<'a> {
        let mut song = self.entry(&item.entry);
        if let SongSource::Loose(loose) = &mut song.source
            && let Some(current) = &snapshot.current
            && current.track.item.id == item.id
            && let Some(playing) = current.track.title.as_deref()
        {
            let own = std::mem::take(&mut loose.description.tags);
            loose.description.tags = playing.tags.clone().or(own);
        }
        song
    }

    fn loose(&self, entry: &Entry) -> Loose {
        let Some(path) = entry.location.path() else { return Self::stream(entry) };
        let uri = self.catalogue.path_uri(path);
        if self.deadline.is_none_or(|deadline| Instant::now() >= deadline) {
            return Loose {
                uri,
                description: describe(entry, None, Reach::Memory),
                modified: None,
                is_stream: false,
            };
        }
        let file = path.metadata().ok().filter(|file| file.is_file());
        let modified = file.and_then(|file| file.modified().ok()).map(unix_seconds);
        Loose { uri, description: describe(entry, None, Reach::Headers), modified, is_stream: false }
    }

    fn stream(entry: &Entry) -> Loose {
        let mut description = describe(entry, None, Reach::Memory);
        // Clients look for a station's name in `Name`. segue keeps it as the album.
        if description.format.as_ref().is_some_and(|format| format.is_live) {
            let renamed = |tag| if tag == Tag::Album { Tag::Name } else { tag };
            description.tags =
                description.tags.iter().map(|(tag, value)| (renamed(tag), value.into())).collect();
        }
        Loose { uri: entry.location.address(), description, modified: None, is_stream: true }
    }
}

impl<'a> Song<'a> {
    pub fn of(track: Track<'a>, catalogue: &'a MpdCatalogue) -> Self {
        Self { catalogue, source: SongSource::Library(track), start: None, end: None }
    }

    pub fn uri(&self) -> String {
        match &self.source {
            SongSource::Library(track) => self.catalogue.track_uri(*track),
            SongSource::Loose(loose) => loose.uri.clone(),
        }
    }

    /// Those of its values that are `wanted`, by their tag and by their place among the library's texts.
    pub fn values(
        &self,
        wanted: impl Fn(Tag, Option<u32>) -> bool + Copy,
    ) -> impl Iterator<Item = (Tag, &str)> {
        let (track, loose) = match &self.source {
            SongSource::Library(track) => (Some(*track), None),
            SongSource::Loose(loose) => (None, Some(loose)),
        };
        let indexed =
            track.into_iter().flat_map(Track::values).filter(move |&(tag, id)| wanted(tag, Some(id)));
        let own = loose
            .into_iter()
            .flat_map(|loose| loose.description.tags.iter())
            .filter(move |&(tag, _)| wanted(tag, None));
        indexed.map(|(tag, id)| (tag, self.catalogue.index.text(id))).chain(own)
    }

    pub fn has(&self, tag: Tag) -> bool {
        match &self.source {
            SongSource::Library(track) => track.has(tag),
            SongSource::Loose(loose) => loose.description.tags.has(tag),
        }
    }

    pub fn modified(&self) -> Option<u32> {
        match &self.source {
            SongSource::Library(track) => Some(track.modified()),
            SongSource::Loose(loose) => loose.modified,
        }
    }

    /// When a scan first saw it.
    pub fn added(&self) -> Option<u32> {
        match &self.source {
            SongSource::Library(track) => self.catalogue.stats.time_added(*track),
            SongSource::Loose(_) => None,
        }
    }

    pub fn rate_and_channels(&self) -> Option<(u32, usize)> {
        match &self.source {
            SongSource::Library(track) => Some((track.rate(), track.channels())),
            SongSource::Loose(loose) => {
                // MPD states no format for a stream.
                let format = loose.description.format.as_ref()?;
                if loose.is_stream { None } else { Some((format.rate, format.channels)) }
            }
        }
    }

    /// In seconds, before any cut.
    fn whole_duration(&self) -> Option<f64> {
        match &self.source {
            SongSource::Library(track) => track.duration(),
            SongSource::Loose(loose) => loose.description.format.as_ref().and_then(AudioFormat::duration),
        }
    }

    pub fn write(&self, out: &mut Out, mask: TagMask) -> Answered {
        out.pair("file", self.uri())?;
        let start = self.start.unwrap_or(0.0);
        if let Some(end) = self.end {
            out.pair("Range", format_args!("{start:.3}-{end:.3}"))?;
        } else if self.start.is_some() {
            out.pair("Range", format_args!("{start:.3}-"))?;
        }
        if let Some(time) = self.modified() {
            out.modified(time)?;
        }
        if let Some(time) = self.added() {
            out.time("Added", time)?;
        }
        if let Some((rate, channels)) = self.rate_and_channels() {
            out.pair("Format", format_args!("{rate}:f:{channels}"))?;
        }
        for (tag, value) in self.values(|tag, _| mask.has(tag)) {
            out.pair(tag.name(), value)?;
        }
        if let Some(end) = [self.whole_duration(), self.end].into_iter().flatten().reduce(f64::min) {
            let millis = ((end - start) * 1e3).round() as u64;
            out.pair("Time", (millis + 500) / 1000)?;
            out.pair("duration", format_args!("{}.{:03}", millis / 1000, millis % 1000))?;
        }
        Ok(())
    }
}
