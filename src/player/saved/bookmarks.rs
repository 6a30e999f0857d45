//! The place at which each long file was left. All players share one file, and each changes only the
//! places that it has moved, under a lock. One that cannot be read is never written over.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, Sender};
use serde::{Deserialize, Serialize};

use crate::audio::{Time, seconds};
use crate::base::{Failure, Outcome, files, lock, spawn};
use crate::command::State;
use crate::library::Moves;
use crate::player::clock::Clock;
use crate::player::music::{Departure, Music};
use crate::source::Location;
use crate::track::{Details, Entry};

const VERSION: u64 = 1;
const AFTER_A_CHANGE: Time = Time::millis(300);
/// A crash loses no more than this.
const WHILE_PLAYING: Time = Time::millis(3000);

#[derive(Serialize, Deserialize)]
struct BookmarksFile {
    version: u64,
    /// In seconds, by the lasting name of the track.
    bookmarks: BTreeMap<String, f64>,
}

fn file() -> Outcome<PathBuf> {
    files::data_folder().map(|folder| folder.join("bookmarks.json"))
}

fn load() -> Outcome<BookmarksFile> {
    let path = file()?;
    match File::open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Ok(BookmarksFile { version: VERSION, bookmarks: BTreeMap::new() })
        }
        opened => opened.map_err(Failure::from).and_then(|file| files::read_versioned(file, VERSION)),
    }
    .map_err(|failure| failure.about(path.display()))
}

#[derive(Clone)]
struct Change {
    entry: Arc<Entry>,
    /// The second of its file at which it was left, unless it has finished.
    place: Option<f64>,
}

impl PartialEq for Change {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.entry, &other.entry) && self.place == other.place
    }
}

fn write(changes: &[Change]) -> Outcome {
    edit(|bookmarks| {
        for Change { entry, place } in changes {
            match place {
                Some(place) => bookmarks.insert(entry.lasting_name(), *place),
                None => bookmarks.remove(&entry.lasting_name()),
            };
        }
    })
}

/// Has the bookmarks follow files that have moved.
pub fn move_bookmarks(moves: &Moves) -> Outcome {
    let new_name = |name: &str| {
        // The name of a CUE sheet's track goes on after its file.
        let (url, stretch) = name.split_at(name.find('#').unwrap_or(name.len()));
        let path = moves.new_path(Location::from_url(url)?.ok()?.path()?)?;
        Some(Location::File(path.canonicalize().unwrap_or(path)).to_url() + stretch)
    };
    edit(|bookmarks| {
        let moved: Vec<_> = bookmarks.extract_if(.., |name, _| new_name(name).is_some()).collect();
        bookmarks.extend(moved.into_iter().map(|(name, place)| (new_name(&name).unwrap_or(name), place)));
    })
}

fn edit(change: impl FnOnce(&mut BTreeMap<String, f64>)) -> Outcome {
    let path = file()?;
    let folder = files::data_folder()?;
    fs::create_dir_all(&folder).map_err(|error| Failure::io(folder.display(), &error))?;
    let _turn = files::take_turn(&folder);
    let mut stored = load()?;
    let before = stored.bookmarks.clone();
    change(&mut stored.bookmarks);
    if stored.bookmarks == before {
        return Ok(());
    }
    files::write_atomically(&path, true, |out| writeln!(out, "{}", serde_json::to_string_pretty(&stored)?))
}

/// A bookmark counts from the start of the file, and a position from `--start`.
fn trimmed(entry: &Entry, rate: u32) -> f64 {
    entry.options.track.start.map_or(0.0, |start| start.duration(rate).as_secs_f64())
}

/// What the decoder threads share with the player.
#[derive(Default)]
pub struct Bookmarks {
    /// A file of this length has a bookmark without `--resume`.
    remember: Option<Time>,
    /// The oldest first.
    unwritten: Mutex<Vec<Change>>,
}

impl Bookmarks {
    pub fn new(remember: Option<Time>) -> Arc<Self> {
        Arc::new(Self { remember, ..Self::default() })
    }

    fn apply_to(&self, entry: &Entry, details: &Details, rate: u32) -> bool {
        let is_long = |least: Time| details.duration() >= Some(least.duration(rate).as_secs_f64());
        let options = entry.options.track;
        details.can_seek && options.plays.is_none() && (options.resume || self.remember.is_some_and(is_long))
    }

    /// The offset to start a track from. It reads the disk.
    pub fn find(&self, entry: &Entry, details: &Details, rate: u32) -> Outcome<Option<Time>> {
        if !self.apply_to(entry, details, rate) {
            return Ok(None);
        }
        let name = entry.lasting_name();
        let unwritten = lock(&self.unwritten).clone();
        let place = match unwritten.iter().rfind(|change| change.entry.lasting_name() == name) {
            Some(change) => change.place,
            None => load()?.bookmarks.remove(&name),
        };
        let is_within = |offset: &f64| *offset > 0.0 && details.duration().is_none_or(|end| *offset < end);
        Ok(place.map(|place| place - trimmed(entry, rate)).filter(is_within).map(Time::from_seconds))
    }
}

/// Notes where tracks are left. A thread of its own does the writing.
pub struct Bookmarker {
    bookmarks: Arc<Bookmarks>,
    /// The frame of `now` at which to look at the current track next, and where that was last.
    due: Option<u64>,
    last: Option<Change>,
    writer: Option<WriterThread>,
}

struct WriterThread {
    bell: Sender<()>,
    failures: Receiver<Failure>,
    thread: JoinHandle<()>,
}

impl Bookmarker {
    pub fn new(bookmarks: Arc<Bookmarks>) -> Self {
        Self { bookmarks, due: None, last: None, writer: None }
    }

    pub fn due(&self) -> Option<u64> {
        self.due
    }

    pub fn note_if_due(&mut self, music: &Music, clock: Clock, has_changed: bool) {
        let is_due = self.due.is_some_and(|due| due <= clock.now);
        if !is_due && !has_changed {
            return;
        }
        if is_due {
            self.due = None;
        }
        let Some(change) = music.departure().and_then(|departure| self.change(departure, clock.rate)) else {
            return;
        };
        if is_due {
            self.due = (music.state() == State::Playing).then(|| clock.now + clock.frames(WHILE_PLAYING));
            self.post(change);
        } else {
            self.due = Some(self.due.unwrap_or(u64::MAX).min(clock.now + clock.frames(AFTER_A_CHANGE)));
        }
    }

    pub fn note(&mut self, departure: Departure, rate: u32) {
        if let Some(change) = self.change(departure, rate) {
            self.post(change);
        }
    }

    fn change(&self, departure: Departure, rate: u32) -> Option<Change> {
        let Departure { entry, details, position } = departure;
        let place = position.map(|frames| seconds(frames, rate) + trimmed(&entry, rate));
        self.bookmarks.apply_to(&entry, &details, rate).then_some(Change { entry, place })
    }

    /// A place that has not moved is not written again, as another player may have gone on from it.
    fn post(&mut self, change: Change) {
        if self.last.as_ref() == Some(&change) {
            return;
        }
        self.last = Some(change.clone());
        let mut unwritten = lock(&self.bookmarks.unwritten);
        unwritten.retain(|other| !Arc::ptr_eq(&other.entry, &change.entry));
        unwritten.push(change);
        if self.writer.is_none() {
            self.writer = self.start_writer().ok();
        }
        if let Some(writer) = &self.writer {
            let _ = writer.bell.try_send(());
        }
    }

    fn start_writer(&self) -> Outcome<WriterThread> {
        let (bell, rings) = crossbeam_channel::bounded(1);
        let (failed, failures) = crossbeam_channel::unbounded();
        let bookmarks = self.bookmarks.clone();
        let player = thread::current();
        let thread = spawn("bookmarks", move || {
            write_at_each(&rings, &bookmarks, |failure| {
                let _ = failed.send(failure);
                player.unpark();
            })
        })?;
        Ok(WriterThread { bell, failures, thread })
    }

    /// The player's thread is unparked for each.
    pub fn take_failure(&self) -> Option<Failure> {
        self.writer.as_ref()?.failures.try_recv().ok()
    }

    /// Waits until all is written, or has failed.
    pub fn finish(self) -> Outcome {
        let Some(WriterThread { bell, failures, thread }) = self.writer else { return Ok(()) };
        drop(bell);
        let _ = thread.join();
        failures.try_recv().map_or(Ok(()), Err)
    }
}

/// What fails to be written is tried again with the next change. Only the first failure of a row is told.
fn write_at_each(rings: &Receiver<()>, bookmarks: &Bookmarks, tell: impl Fn(Failure)) {
    let mut was_failing = false;
    for () in rings {
        let changes = lock(&bookmarks.unwritten).clone();
        let outcome = write(&changes);
        let is_failing = outcome.is_err();
        match outcome {
            Ok(()) => lock(&bookmarks.unwritten).retain(|change| !changes.contains(change)),
            Err(failure) if !was_failing => tell(failure.about("cannot keep the bookmark")),
            Err(_) => {}
        }
        was_failing = is_failing;
    }
}
