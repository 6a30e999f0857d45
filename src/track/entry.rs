//! An entry: a source, and how it is to be played. It is cheap to make, as nothing is read until
//! it is needed.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{AlbumPlace, Chapters, Cut, Listing, MoreTags, Options, TrackOptions};
use crate::audio::{Plays, Time, seconds};
use crate::base::files::Stamp;
use crate::base::text::without_passwords;
use crate::base::{Failure, Outcome, lock};
use crate::decode::{Decoder, Facts, Loudness, ReadOptions, Tag, Tags};
use crate::source::{Content, Input, ListFormat, Location, Pipe, USED_UP, Watch, hls, sniff};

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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sheet: Option<Box<SheetTags>>,
}

/// What only a CUE sheet says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SheetTags {
    #[serde(flatten)]
    more: MoreTags,
    track_loudness: Loudness,
    album_loudness: Loudness,
}

impl Label {
    pub fn of_sheet(tags: Tags) -> Self {
        let Listing { title, artist, album, more, .. } = tags.listing();
        let sheet =
            SheetTags { more, track_loudness: tags.track_loudness, album_loudness: tags.album_loudness };
        Self { title, artist, album, sheet: Some(Box::new(sheet)), ..Self::default() }
    }

    /// A playlist's word goes before the file's tags.
    pub fn before(&self, file: Tags) -> Tags {
        let more = self.sheet.as_ref().map(|sheet| sheet.more.clone()).unwrap_or_default();
        let artist = self.artist.clone().or_else(|| file.any_artist());
        let own = [
            (Tag::Title, self.title.as_ref().map(|title| without_artist(title, artist.as_deref()).into())),
            (Tag::Artist, self.artist.clone()),
            (Tag::Album, self.album.clone()),
            (Tag::AlbumArtist, more.album_artist),
            (Tag::Track, more.number.map(|number| number.to_string())),
            (Tag::Disc, more.disc.map(|disc| disc.to_string())),
            (Tag::Date, more.date),
            (Tag::Genre, more.genre),
        ];
        own.into_iter().filter_map(|(tag, value)| Some((tag, value?))).collect::<Tags>().or(file)
    }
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
    pub chapters: Chapters,
}

/// What listening to all of a track has shown.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Measured {
    pub lufs: Option<f64>,
    pub peak: f64,
}

impl Measured {
    /// As a tagger would have written it.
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
    /// From when it is first opened until it is heard.
    pipe: Option<Arc<Pipe>>,
    is_used_up: bool,
    /// Only while albums are shuffled.
    album: Option<AlbumPlace>,
    /// With the file as it was then.
    measured: Option<(Option<Stamp>, Measured)>,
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
            Content::Hls => Ok(Self::Audio(Box::new(Decoder::open(hls::open(input)?, reading)?))),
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
        Self { location, label, origin, options, reading: Mutex::default() }
    }

    /// `change` must be quick: the player's thread takes this lock too.
    fn reading<T>(&self, change: impl FnOnce(&mut Reading) -> T) -> T {
        change(lock(&self.reading).get_or_insert_default())
    }

    pub fn open(&self, watch: &Arc<Watch>) -> Outcome<Opened> {
        self.open_for(Time::ZERO, watch)
    }

    /// For a play from `offset`. A place within a disc image is kept, so the image is not divided.
    pub fn open_for(&self, offset: Time, watch: &Arc<Watch>) -> Outcome<Opened> {
        let input = match self.reading(|it| (it.opened.take(), it.pipe.clone(), it.is_used_up)) {
            (Some(decoder), ..) => return Ok(Opened::Audio(decoder)),
            (_, _, true) => return Err(Failure::new(USED_UP)),
            (_, Some(pipe), _) => Input::from_pipe(pipe, watch),
            _ => Input::open(&self.location, watch)?,
        };
        // If two threads have opened a pipe at once, they go on with the first.
        let input = match input.pipe().cloned() {
            Some(pipe) => Input::from_pipe(self.reading(|it| it.pipe.get_or_insert(pipe).clone()), watch),
            None => input,
        };
        let mut decoder = match Opened::from_input(input, &self.location.extension(), self.options.reading)? {
            Opened::Audio(decoder) => decoder,
            list => return Ok(list),
        };
        let tags = &mut decoder.facts.tags;
        if let Some(sheet) = tags
            .cue_sheet
            .take()
            .filter(|_| decoder.facts.stamp.is_some() && offset.is_zero() && self.is_whole_file())
        {
            return Ok(Opened::List(
                Box::new(Input::from_reader(std::io::Cursor::new(sheet))),
                ListFormat::InnerCue,
            ));
        }
        if let Some(sheet) = self.label.as_ref().and_then(|label| label.sheet.as_ref()) {
            tags.track_loudness = sheet.track_loudness.or(tags.track_loudness);
            tags.album_loudness = sheet.album_loudness.or(tags.album_loudness);
        }
        Ok(Opened::Audio(decoder))
    }

    /// A cut or a loop means the file as one, and a sheet's track is not divided again.
    fn is_whole_file(&self) -> bool {
        let TrackOptions { start, end, plays, .. } = self.options.track;
        let is_part = |label: &Label| label.from.or(label.to).is_some() || label.sheet.is_some();
        start.or(end).is_none() && plays.is_none() && !self.label.as_deref().is_some_and(is_part)
    }

    /// Takes back what `open` gave, unread, which saves a second connection.
    pub fn put_back(&self, decoder: Box<Decoder>) {
        self.reading(|it| it.opened = Some(decoder));
    }

    /// For a pipe that is being heard.
    pub fn use_up(&self) {
        self.reading(|it| {
            it.pipe.take().into_iter().for_each(|pipe| pipe.use_up());
            it.is_used_up = true;
        });
    }

    /// Puts the source's name, and the playlist line that named it, before a cause.
    pub fn blame(&self, failure: Failure) -> Failure {
        let named = match self.location {
            Location::Stdin => failure.about("standard input"),
            _ => failure.about(&self.location),
        };
        self.origin.iter().fold(named, Failure::about)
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
        self.reading(|it| it.details.insert(known).clone())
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
    pub fn examine_if_local(&self, rate: u32, watch: &Arc<Watch>) {
        let file =
            self.location.path().and_then(|path| path.metadata().ok()).filter(std::fs::Metadata::is_file);
        let Some(stamp) = file.as_ref().map(Stamp::of) else { return };
        let is_known = self.reading(|it| {
            it.details.take_if(|details| details.facts.stamp != Some(stamp));
            it.examined == Some(stamp) || it.details.as_ref().is_some_and(|details| !details.facts.estimated)
        });
        if is_known {
            return;
        }
        // A fault is reported when the entry's turn comes.
        if let Ok(Opened::Audio(decoder)) = self.open(watch) {
            let _ = self.examine(decoder, Some(rate));
        }
        self.reading(|it| it.examined = Some(stamp).filter(|_| !watch.is_abandoned()));
    }

    /// The same track without the trims, fades and loops of its command.
    pub fn untrimmed(&self) -> Self {
        let options = Options { reading: self.options.reading, ..Options::default() };
        // With a count of plays, a disc image is not divided.
        let options =
            Options { track: TrackOptions { plays: Some(Plays::ONCE), ..options.track }, ..options };
        Self::new(self.location.clone(), self.label.clone(), None, Arc::new(options))
    }

    /// Tells this track from all others, by whichever path it is reached. It looks at the disk.
    pub fn lasting_name(&self) -> String {
        let real = self.location.path().and_then(|path| path.canonicalize().ok()).map(Location::File);
        let url = without_passwords(&real.as_ref().unwrap_or(&self.location).to_url());
        let [from, to] = self.label.as_ref().map_or([None; 2], |label| [label.from, label.to]);
        match [from, to].map(|time| time.map(|time| time.to_string()).unwrap_or_default()) {
            _ if from.or(to).is_none() => url,
            [from, to] => format!("{url}#t={from},{to}"),
        }
    }

    /// If it was measured while the file was as it is in `stamp`.
    pub fn loudness(&self, stamp: Option<Stamp>) -> Option<Measured> {
        lock(&self.reading)
            .as_ref()?
            .measured
            .filter(|(then, _)| *then == stamp)
            .map(|(_, measured)| measured)
    }

    pub(super) fn note_loudness(&self, stamp: Option<Stamp>, measured: Measured) {
        self.reading(|it| it.measured = Some((stamp, measured)));
    }

    pub fn noted_album(&self) -> Option<AlbumPlace> {
        lock(&self.reading).as_ref()?.album
    }

    fn album_by(&self, tags: &Tags) -> AlbumPlace {
        AlbumPlace::of(tags, self.location.to_string().as_ref())
    }

    pub fn note_album(&self, tags: &Tags) {
        let place = self.album_by(tags);
        self.reading(|it| it.album = Some(place));
    }

    /// It reads nothing. If no album has been noted, that goes by what a playlist says.
    pub fn album(&self) -> AlbumPlace {
        self.noted_album().unwrap_or_else(|| self.album_by(&self.labelled(Tags::default())))
    }

    /// Where it starts and ends in its file. `--start` and `--end` count from a label's start.
    pub fn stretch(&self, rate: u32) -> [Option<Duration>; 2] {
        let (label, cut) = (self.label.as_deref(), self.options.track);
        let [from, to, start, end] =
            [label.and_then(|label| label.from), label.and_then(|label| label.to), cut.start, cut.end]
                .map(|time| time.map(|time| time.duration(rate)));
        let in_file = |time: Duration| from.unwrap_or_default() + time;
        [start.map(in_file).or(from), end.map(in_file).into_iter().chain(to).min()]
    }

    /// What is known so far.
    pub fn listing(&self) -> Listing {
        self.listing_with(self.details().as_deref())
    }

    /// The file's tags, behind what a playlist says.
    pub fn labelled(&self, file: Tags) -> Tags {
        self.label.iter().fold(file, |file, label| label.before(file))
    }

    pub fn listing_with(&self, details: Option<&Details>) -> Listing {
        let facts = details.map(|details| &details.facts);
        let measured = facts.and_then(|facts| self.loudness(facts.stamp));
        Listing {
            loudness: measured.and_then(|it| it.lufs),
            peak: measured.map(|it| it.peak),
            path: self.location.to_string(),
            duration: details.map_or(self.label.as_ref().and_then(|label| label.duration), Details::duration),
            codec: facts.map(|facts| facts.codec.clone()),
            rate: facts.map(|facts| facts.rate),
            channels: facts.map(|facts| facts.channels),
            ..self.labelled(facts.map(|facts| facts.tags.clone()).unwrap_or_default()).listing()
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
