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
use crate::player::clock::Clock;
use crate::player::music::{Departure, Transport};
use crate::track::{Details, Entry};

const VERSION: u64 = 1;
const AFTER_A_CHANGE: Time = Time::millis(300);
/// A crash loses no more than this.
const WHILE_PLAYING: Time = Time::millis(3000);

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u64,
    /// In seconds, by the lasting name of the track.
    bookmarks: BTreeMap<String, f64>,
}

fn file() -> Outcome<PathBuf> {
    files::data_folder().map(|folder| folder.join("bookmarks.json"))
}

fn load() -> Outcome<Stored> {
    let path = file()?;
    match File::open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Ok(Stored { version: VERSION, bookmarks: BTreeMap::new() })
        }
        opened => opened.map_err(Failure::from).and_then(|file| files::read_versioned(file, VERSION)),
    }
    .map_err(|failure| failure.about(path.display()))
}

/// A track, and the second of its file at which it was left.
type Change = (Arc<Entry>, Option<f64>);

fn write(changes: &[Change]) -> Outcome {
    let (path, folder) = (file()?, files::data_folder()?);
    fs::create_dir_all(&folder).map_err(|error| Failure::io(folder.display(), &error))?;
    let _turn = files::take_turn(&folder);
    let mut stored = load()?;
    let before = stored.bookmarks.clone();
    for (entry, place) in changes {
        match place {
            Some(place) => stored.bookmarks.insert(entry.lasting_name(), *place),
            None => stored.bookmarks.remove(&entry.lasting_name()),
        };
    }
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
        let (name, unwritten) = (entry.lasting_name(), lock(&self.unwritten).clone());
        let place = match unwritten.iter().rfind(|(other, _)| other.lasting_name() == name) {
            Some((_, place)) => *place,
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
    writer: Option<(Sender<()>, Receiver<Failure>, JoinHandle<()>)>,
}

impl Bookmarker {
    pub fn new(bookmarks: Arc<Bookmarks>) -> Self {
        Self { bookmarks, due: None, last: None, writer: None }
    }

    pub fn due(&self) -> Option<u64> {
        self.due
    }

    pub fn note_if_due(&mut self, transport: &Transport, clock: Clock, has_changed: bool) {
        let current = || self.change(transport.place()?, clock.rate);
        if self.due.is_some_and(|due| due <= clock.now) {
            let change = current();
            let moves = change.is_some() && transport.state == State::Playing;
            self.due = moves.then(|| clock.now + clock.frames(WHILE_PLAYING));
            change.into_iter().for_each(|change| self.post(change));
        } else if has_changed && current().is_some() {
            self.due = Some(self.due.unwrap_or(u64::MAX).min(clock.now + clock.frames(AFTER_A_CHANGE)));
        }
    }

    pub fn note(&mut self, departure: Departure, rate: u32) {
        self.change(departure, rate).into_iter().for_each(|change| self.post(change));
    }

    fn change(&self, (track, position): Departure, rate: u32) -> Option<Change> {
        let entry = track.item.entry;
        let place = position.map(|frames| seconds(frames, rate) + trimmed(&entry, rate));
        self.bookmarks.apply_to(&entry, &*track.details?, rate).then_some((entry, place))
    }

    /// A place that has not moved is not written again, as another player may have gone on from it.
    fn post(&mut self, change: Change) {
        let last = self.last.replace(change.clone());
        if last.is_some_and(|(entry, place)| Arc::ptr_eq(&entry, &change.0) && place == change.1) {
            return;
        }
        let mut unwritten = lock(&self.bookmarks.unwritten);
        unwritten.retain(|(entry, _)| !Arc::ptr_eq(entry, &change.0));
        unwritten.push(change);
        if self.writer.is_none() {
            let ((bell, rings), (failed, failures)) =
                (crossbeam_channel::bounded(1), crossbeam_channel::unbounded());
            let (bookmarks, player) = (self.bookmarks.clone(), thread::current());
            let run = move || {
                write_at_each(&rings, &bookmarks, |failure| {
                    let _ = failed.send(failure);
                    player.unpark();
                })
            };
            self.writer = spawn("bookmarks", run).ok().map(|thread| (bell, failures, thread));
        }
        self.writer.iter().for_each(|(bell, ..)| _ = bell.try_send(()));
    }

    /// The player's thread is unparked for each.
    pub fn take_failure(&self) -> Option<Failure> {
        self.writer.as_ref()?.1.try_recv().ok()
    }

    /// Waits until all is written, or has failed.
    pub fn finish(self) -> Outcome {
        let Some((bell, failures, thread)) = self.writer else { return Ok(()) };
        drop(bell);
        let _ = thread.join();
        failures.try_recv().map_or(Ok(()), Err)
    }
}

/// What fails to be written is tried again with the next change. Only the first failure of a row is told.
fn write_at_each(rings: &Receiver<()>, bookmarks: &Bookmarks, tell: impl Fn(Failure)) {
    let mut is_failing = false;
    for () in rings {
        let changes = lock(&bookmarks.unwritten).clone();
        let outcome = write(&changes);
        let was_failing = std::mem::replace(&mut is_failing, outcome.is_err());
        let is_among =
            |(entry, place): &Change| changes.iter().any(|it| Arc::ptr_eq(&it.0, entry) && it.1 == *place);
        match outcome {
            Ok(()) => lock(&bookmarks.unwritten).retain(|change| !is_among(change)),
            Err(failure) if !was_failing => tell(failure.about("cannot keep the bookmark")),
            Err(_) => {}
        }
    }
}
