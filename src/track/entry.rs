//! An entry: a source, and how it is to be played. It is cheap to make, as nothing is read until
//! it is needed.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::edges::Edges;
use super::page::{open_list, open_track};
use super::{
    AlbumPlace, BookmarkKey, Chapters, Cut, Description, Episode, Label, Listing, Loop, Options, TrackOptions,
};
use crate::audio::{Plays, Time, seconds};
use crate::base::files::Stamp;
use crate::base::{Failure, Outcome, lock, urls};
use crate::decode::{ChapterMarks, Decoder, Facts, Loudness, ReadOptions, Tags, hls_stream};
use crate::source::page::{self, PageContent};
use crate::source::{Content, Input, ListFormat, Location, PageLink, Pipe, ReadContext, USED_UP, sniff};

/// The line of a playlist that named an entry.
#[derive(Clone, Debug)]
pub struct Origin {
    pub playlist: Arc<ParentList>,
    pub line: usize,
}

/// A playlist, and the line that named it in turn.
#[derive(Debug)]
pub struct ParentList {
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
    pub chapters: Chapters,
    pub looped: Option<Box<Loop>>,
}

/// What listening to all of a track has shown.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Measured {
    pub lufs: Option<f64>,
    pub peak: f64,
    pub edges: Option<Edges>,
}

impl Measured {
    /// The ReplayGain that a tagger would have written.
    pub fn replay_gain(self) -> Loudness {
        const TARGET_LUFS: f64 = -18.0;
        Loudness::new(self.lufs.map(|lufs| (TARGET_LUFS - lufs) as f32), self.peak as f32)
    }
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
    /// Most entries of a long queue are never read, so this takes no room until then.
    reading: Mutex<Option<Box<Reading>>>,
}

#[derive(Default)]
struct Reading {
    details: Option<Arc<Details>>,
    /// The file as it was when it was last examined, so that a broken one is not tried over and over.
    examined: Option<Stamp>,
    /// What the next `open` gives, if the source has been opened already.
    opened: Option<Box<Decoder>>,
    /// A pipe is held from when it is first opened until it is heard.
    pipe: Option<Arc<Pipe>>,
    is_used_up: bool,
    /// Where the redirects of its URL last ended, if that was at a file.
    redirected_to: Option<Location>,
    /// The way to its sound, if it is a web page.
    link: Option<Arc<PageLink>>,
    /// Whether it has opened as something other than a web page. HTML in its place is then an error page.
    is_no_page: bool,
    /// The chapters that its feed gives, once they have been needed.
    feed_marks: Option<ChapterMarks>,
    /// This is noted only while albums are shuffled.
    album: Option<AlbumPlace>,
    /// This is noted only for `--endless`. It is folded, and empty if the tags name none.
    artist: Option<Box<str>>,
    /// The loudness, with the file as it was when that was measured.
    measured: Option<(Option<Stamp>, Measured)>,
    /// A track that keeps a bookmark has this once it has been opened, or its book has been given a speed.
    bookmark_key: Option<Arc<BookmarkKey>>,
    /// Why its last play failed.
    failure: Option<Box<str>>,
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
            Content::Hls => Ok(Self::Audio(Box::new(Decoder::open(hls_stream(input)?, reading)?))),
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
        let mut entry = Self { location, label, origin, options, reading: Mutex::default() };
        if entry.has_forbidden_fallback() {
            // Nothing stands by for it, so its turn reports the fault once and moves on.
            Arc::make_mut(&mut entry.options).standby = None;
        }
        // A name that is no encoding is reported when the URL is opened.
        if let Ok(Some(encoding)) = entry.location.charset() {
            Arc::make_mut(&mut entry.options).reading.encoding = Some(encoding);
        }
        entry
    }

    /// Whether a playlist from the network gave it a local file as its fallback.
    fn has_forbidden_fallback(&self) -> bool {
        self.label.as_ref().is_some_and(|label| label.has_local_fallback)
            && self.origin.as_ref().is_some_and(|origin| matches!(origin.playlist.location, Location::Url(_)))
    }

    /// Whether a file that stores it has to be private.
    pub fn has_secret(&self) -> bool {
        let fallback = self.options.standby.as_ref().and_then(|standby| standby.fallback.as_ref());
        [Some(&self.location), fallback, self.options.book.as_deref()]
            .into_iter()
            .flatten()
            .any(Location::has_secret)
            || self.episode().is_some_and(Episode::has_secret)
    }

    /// `change` must be quick: the player's thread takes this lock too.
    fn reading<T>(&self, change: impl FnOnce(&mut Reading) -> T) -> T {
        change(lock(&self.reading).get_or_insert_default())
    }

    pub fn open(&self, context: &Arc<ReadContext>) -> Outcome<Opened> {
        self.open_for(Time::ZERO, context)
    }

    /// Opens it for a play from `offset`. A place within a disc image is kept, so the image is not divided.
    pub fn open_for(&self, offset: Time, context: &Arc<ReadContext>) -> Outcome<Opened> {
        if self.has_forbidden_fallback() {
            return Err(Failure::new("a playlist from the network may not name a local file as a fallback"));
        }
        if let Some(decoder) = self.reading(|reading| reading.opened.take()) {
            return Ok(Opened::Audio(decoder));
        }
        let mut decoder = match self.open_source(offset, context)? {
            Opened::Audio(decoder) => decoder,
            list => return Ok(list),
        };
        let is_regular_file = decoder.facts.stamp.is_some();
        let tags = &mut decoder.facts.tags;
        if let Some(sheet) = tags.cue_sheet.take()
            && is_regular_file
            && offset.is_zero()
            && self.is_whole_file()
        {
            let input = Input::from_reader(std::io::Cursor::new(sheet));
            return Ok(Opened::List(Box::new(input), ListFormat::InnerCue));
        }
        if let Some(label) = &self.label {
            tags.track_loudness = label.tags.track_loudness.or(tags.track_loudness);
            tags.album_loudness = label.tags.album_loudness.or(tags.album_loudness);
        }
        if let Some(episode) = self.episode()
            && tags.chapter_marks().is_empty()
        {
            self.add_feed_chapters(episode, &mut decoder);
        }
        Ok(Opened::Audio(decoder))
    }

    /// Only a URL's answer shows that it is a web page. From then on, the page's link is used.
    fn open_source(&self, offset: Time, context: &Arc<ReadContext>) -> Outcome<Opened> {
        let (link, is_no_page) = self.reading(|reading| (reading.link.clone(), reading.is_no_page));
        if let Some(link) = link {
            return open_track(&link, self.options.reading, context);
        }
        if page::is_numbered_track(&self.location) {
            return self.open_page(page::look_up(&self.location, context)?, context);
        }
        let opened = self
            .open_input(offset, context)
            .and_then(|input| Opened::from_input(input, &self.location.extension(), self.options.reading));
        match opened {
            Err(failure) if !is_no_page && page::may_be_page(&self.location, &failure) => {
                let found = page::look_up(&self.location, context);
                self.open_page(found.map_err(|cause| Failure::new(format!("{failure}; {cause}")))?, context)
            }
            opened => opened.inspect(|_| self.reading(|reading| reading.is_no_page = true)),
        }
    }

    /// The picture that its web page names, once that has been looked up.
    pub fn cover_of_page(&self) -> Option<Location> {
        lock(&self.reading).as_ref()?.link.as_ref()?.sound().about.cover.clone()
    }

    fn open_page(&self, found: PageContent, context: &Arc<ReadContext>) -> Outcome<Opened> {
        match found {
            PageContent::List(tracks) => open_list(&tracks),
            PageContent::Track(link) => {
                self.reading(|reading| reading.link = Some(link.clone()));
                open_track(&link, self.options.reading, context)
            }
        }
    }

    /// Chapters that cannot be fetched cost one warning, and no later seek waits for them again.
    fn add_feed_chapters(&self, episode: &Episode, decoder: &mut Decoder) {
        let known = self.reading(|reading| reading.feed_marks.clone());
        let marks = known.map_or_else(|| episode.marks(), Ok).unwrap_or_else(|failure| {
            decoder.note(&format!("it plays without its chapters: {failure}"));
            ChapterMarks::default()
        });
        self.reading(|reading| reading.feed_marks = Some(marks.clone()));
        decoder.facts.tags.chapters = marks;
    }

    fn open_input(&self, offset: Time, context: &Arc<ReadContext>) -> Outcome<Input> {
        let (pipe, is_used_up) = self.reading(|reading| (reading.pipe.clone(), reading.is_used_up));
        if is_used_up {
            return Err(Failure::new(USED_UP));
        }
        if let Some(pipe) = pipe {
            return Ok(Input::from_pipe(pipe, context));
        }
        if let Location::Url(_) = self.location {
            return self.open_url(offset, context);
        }
        let input = Input::open(&self.location, context)?;
        let Some(pipe) = input.pipe().cloned() else { return Ok(input) };
        // If two threads have opened a pipe at once, they go on with the first.
        let first = self.reading(|reading| reading.pipe.get_or_insert(pipe).clone());
        Ok(Input::from_pipe(first, context))
    }

    /// A podcast's host redirects each visit to an edition with other adverts. So a seek stays with
    /// the edition that was playing, for as long as its link holds.
    fn open_url(&self, offset: Time, context: &Arc<ReadContext>) -> Outcome<Input> {
        if !offset.is_zero()
            && let Some(edition) = self.reading(|reading| reading.redirected_to.clone())
            && let Ok(input) = Input::open(&edition, context)
        {
            return Ok(input);
        }
        let input = Input::open(&self.location, context)?;
        let target = input.location().filter(|target| *target != self.location.normalised());
        let is_a_file = input.length().is_some();
        self.reading(|reading| reading.redirected_to = if is_a_file { target } else { None });
        Ok(input)
    }

    /// A cut or a loop means the file as one, and a sheet's track is not divided again.
    fn is_whole_file(&self) -> bool {
        self.options.track.plays_whole_file_once() && !self.label.as_deref().is_some_and(Label::is_part)
    }

    /// Takes back what `open` gave, unread, which saves a second connection.
    pub fn put_back(&self, decoder: Box<Decoder>) {
        self.reading(|reading| reading.opened = Some(decoder));
    }

    /// Notes that its pipe is being heard, and so cannot be read again.
    pub fn use_up(&self) {
        self.reading(|reading| {
            if let Some(pipe) = reading.pipe.take() {
                pipe.use_up();
            }
            reading.is_used_up = true;
        });
    }

    /// Puts the source's name, and the playlist line that named it, before a cause.
    pub fn blame(&self, failure: Failure) -> Failure {
        let named = match self.location {
            Location::Stdin => failure.about("standard input"),
            _ => failure.about(&self.location),
        };
        match &self.origin {
            Some(origin) => named.about(origin),
            None => named,
        }
    }

    /// The playlists that it lies within, the innermost first.
    pub fn enclosing_playlists(&self) -> impl Iterator<Item = &Location> {
        std::iter::successors(self.origin.as_ref(), |origin| origin.playlist.origin.as_ref())
            .map(|origin| &origin.playlist.location)
    }

    pub fn details(&self) -> Option<Arc<Details>> {
        lock(&self.reading).as_ref()?.details.clone()
    }

    /// A length that was measured is not given up for an estimate, as long as the file is the same.
    pub fn remember(&self, details: Details) -> Arc<Details> {
        let facts = &details.facts;
        let is_better = |known: &Arc<Details>| {
            facts.estimated
                && !known.facts.estimated
                && facts.stamp.is_some()
                && known.facts.stamp == facts.stamp
        };
        let known = self.details().filter(is_better).unwrap_or_else(|| Arc::new(details));
        self.reading(|reading| reading.details.insert(known).clone())
    }

    /// Reads the tags and the length from an opened source. `rate` gives meaning to trims in frames.
    pub fn examine(&self, decoder: Box<Decoder>, rate: Option<u32>) -> Outcome {
        let rate = rate.unwrap_or(decoder.facts.rate);
        let mut cut = Cut::new(decoder, self, rate)?;
        cut.measure();
        self.remember(cut.details());
        Ok(())
    }

    /// Reads the details of a regular file, unless that has been done since it last changed.
    pub fn examine_if_local(&self, rate: u32, context: &Arc<ReadContext>) {
        let Some(Ok(file)) = self.location.path().map(std::fs::metadata) else { return };
        if !file.is_file() {
            return;
        }
        let stamp = Stamp::of(&file);
        let is_known = self.reading(|reading| {
            reading.details.take_if(|details| details.facts.stamp != Some(stamp));
            let is_exact = reading.details.as_ref().is_some_and(|details| !details.facts.estimated);
            is_exact || reading.examined == Some(stamp)
        });
        if is_known {
            return;
        }
        // A fault is reported when the entry's turn comes.
        if let Ok(Opened::Audio(decoder)) = self.open(context) {
            let _ = self.examine(decoder, Some(rate));
        }
        let examined = if context.is_abandoned() { None } else { Some(stamp) };
        self.reading(|reading| reading.examined = examined);
    }

    /// The same track without the trims, fades and loops of its command.
    pub fn untrimmed(&self) -> Self {
        // With a count of plays, a disc image is not divided.
        let track = TrackOptions { plays: Some(Plays::ONCE), ..TrackOptions::default() };
        let options = Options { track, reading: self.options.reading, ..Options::default() };
        let untrimmed = Self::new(self.location.clone(), self.label.clone(), None, Arc::new(options));
        let link = self.reading(|reading| reading.link.clone());
        untrimmed.reading(|reading| reading.link = link);
        untrimmed
    }

    /// The same entry, after its file or its book has moved. The options name the book.
    pub fn moved_to(&self, location: Location, options: Arc<Options>) -> Self {
        let moved = Self::new(location, self.label.clone(), self.origin.clone(), options);
        *lock(&moved.reading) = lock(&self.reading).as_ref().map(|known| {
            Box::new(Reading {
                details: known.details.clone(),
                album: known.album,
                artist: known.artist.clone(),
                redirected_to: known.redirected_to.clone(),
                link: known.link.clone(),
                is_no_page: known.is_no_page,
                ..Reading::default()
            })
        });
        moved
    }

    pub fn episode(&self) -> Option<&Episode> {
        self.label.as_ref()?.episode.as_deref()
    }

    /// Tells this track from all others, by whichever path it is reached. It looks at the disk.
    pub fn lasting_name(&self) -> String {
        let url = match self.episode() {
            Some(episode) => format!("{}#guid={}", lasting_url(&episode.feed), episode.guid),
            None => lasting_url(&self.location),
        };
        let Some(label) = &self.label else { return url };
        if label.from.is_none() && label.to.is_none() {
            return url;
        }
        let spelt = |time: Option<Time>| time.map(|time| time.to_string()).unwrap_or_default();
        format!("{url}#t={},{}", spelt(label.from), spelt(label.to))
    }

    /// Its loudness, if that was measured while the file was as it is in `stamp`.
    pub fn loudness(&self, stamp: Option<Stamp>) -> Option<Measured> {
        let (then, measured) = lock(&self.reading).as_ref()?.measured?;
        if then == stamp { Some(measured) } else { None }
    }

    pub(super) fn note_loudness(&self, stamp: Option<Stamp>, measured: Measured) {
        self.reading(|reading| reading.measured = Some((stamp, measured)));
    }

    /// This does not look at the disk.
    pub fn bookmark_key(&self) -> Option<Arc<BookmarkKey>> {
        lock(&self.reading).as_ref()?.bookmark_key.clone()
    }

    pub fn set_bookmark_key(&self, key: Option<Arc<BookmarkKey>>) {
        self.reading(|reading| reading.bookmark_key = key);
    }

    pub fn failure(&self) -> Option<String> {
        lock(&self.reading).as_ref()?.failure.as_deref().map(String::from)
    }

    pub fn set_failure(&self, failure: Option<&Failure>) {
        self.reading(|reading| reading.failure = failure.map(|failure| failure.message.as_str().into()));
    }

    pub fn noted_artist(&self) -> Option<Box<str>> {
        lock(&self.reading).as_ref()?.artist.clone()
    }

    pub fn note_artist(&self, artist: String) {
        self.reading(|reading| reading.artist = Some(artist.into()));
    }

    pub fn noted_album(&self) -> Option<AlbumPlace> {
        lock(&self.reading).as_ref()?.album
    }

    fn album_by(&self, tags: &Tags) -> AlbumPlace {
        AlbumPlace::of(tags, self.location.address().as_ref())
    }

    /// Its place on its album, by its label and these details of its source.
    pub fn album_of(&self, details: &Details) -> AlbumPlace {
        self.album_by(&self.labelled(details.facts.tags.clone()))
    }

    pub fn note_album(&self, tags: &Tags) {
        let place = self.album_by(tags);
        self.reading(|reading| reading.album = Some(place));
    }

    /// It reads nothing. If no album has been noted, that goes by what a playlist says.
    pub fn album(&self) -> AlbumPlace {
        self.noted_album().unwrap_or_else(|| self.album_by(&self.labelled(Tags::default())))
    }

    /// Where it starts and ends in its file. `--start` and `--end` count from a label's start.
    pub fn stretch(&self, rate: u32) -> [Option<Duration>; 2] {
        let duration = |time: Option<Time>| time.map(|time| time.duration(rate));
        let from = duration(self.label.as_ref().and_then(|label| label.from));
        let to = duration(self.label.as_ref().and_then(|label| label.to));
        let start = duration(self.options.track.start);
        let end = duration(self.options.track.end);
        let in_file = |time: Duration| from.unwrap_or_default() + time;
        [start.map(in_file).or(from), end.map(in_file).into_iter().chain(to).min()]
    }

    /// The playlist's tags, with the file's where it gives none.
    pub fn labelled(&self, file: Tags) -> Tags {
        match &self.label {
            Some(label) => label.before(file),
            None => file,
        }
    }

    /// What its label and these details of its source say. `library::describe` looks further.
    pub fn description(&self, details: Option<&Details>) -> Description {
        let mut description = Description::default();
        if let Some(details) = details {
            description = details.into();
            description.cover = self.cover_of_page();
            description.measured = self.loudness(details.facts.stamp);
        } else if let Some(label) = &self.label {
            description.duration = label.duration;
        }
        if let Some(label) = &self.label
            && let Some(episode) = &label.episode
        {
            description.duration = description.duration.or(label.duration);
            description.cover = episode.cover.clone();
        }
        Description { tags: self.labelled(description.tags), ..description }
    }

    /// What the entry itself knows so far.
    pub fn listing(&self) -> Listing {
        Listing::new(self.location.address(), self.description(self.details().as_deref()))
    }
}

/// The same for every path to a file and every spelling of a URL. It looks at the disk.
pub fn lasting_url(location: &Location) -> String {
    let real = location.path().and_then(|path| path.canonicalize().ok()).map(Location::File);
    urls::without_password(&real.unwrap_or_else(|| location.normalised()).to_url())
}
