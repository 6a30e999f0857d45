//! A player's side of the bookmarks: its decoders look places and speeds up, and a thread of its own writes
//! them down. Neither that thread nor the player's looks at a track's file.

use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use crate::audio::{Speed, Time, seconds};
use crate::base::{Failure, Outcome, lock, spawn, unix_time};
use crate::command::State;
use crate::decode::Tag;
use crate::library::bookmarks::{Bookmark, BookmarkChanges, BookmarkStore, TrackProgress};
use crate::player::clock::Clock;
use crate::player::music::{BookStart, Departure, Music};
use crate::playlist::heard;
use crate::queue::Item;
use crate::track::{BookmarkKey, Details, Entry};

const AFTER_A_CHANGE: Time = Time::millis(300);
/// A crash loses no more than this.
const WHILE_PLAYING: Time = Time::millis(3000);
const AFTER_A_FAILURE: Duration = Duration::from_secs(3);

fn in_seconds(time: Time, rate: u32) -> f64 {
    time.duration(rate).as_secs_f64()
}

/// A bookmark counts from the start of the track, and a position from `--start`.
fn trimmed(entry: &Entry, rate: u32) -> f64 {
    entry.options.track.start.map_or(0.0, |start| in_seconds(start, rate))
}

/// The seconds that a track would last without `--start` and `--end`.
fn whole_duration(entry: &Entry, details: &Details, rate: u32) -> Option<f64> {
    let [from, to] = entry.label.as_ref().map_or([None, None], |label| [label.from, label.to]);
    let of_file = details.facts.length.map(|frames| seconds(frames, details.facts.rate));
    let end = to.map(|to| in_seconds(to, rate)).into_iter().chain(of_file).reduce(f64::min)?;
    Some(end - from.map_or(0.0, |from| in_seconds(from, rate)))
}

/// What the decoder threads share with the player.
#[derive(Default)]
pub struct Bookmarks {
    /// A file of this length has a bookmark without `--resume`.
    remember: Option<Time>,
    unwritten: Mutex<BookmarkChanges>,
}

impl Bookmarks {
    pub fn new(remember: Option<Time>) -> Arc<Self> {
        Arc::new(Self { remember, ..Self::default() })
    }

    /// Gives a track that keeps a bookmark its key, without which nothing is found or noted for it. This
    /// is for the thread that opens it.
    pub fn identify(&self, entry: &Entry, details: &Details, rate: u32) {
        let key = if entry.keeps_bookmark(details, self.remember, rate) {
            Some(Arc::new(BookmarkKey::of(entry)))
        } else {
            None
        };
        entry.set_bookmark_key(key);
    }

    /// The store as it will be once this player has written all. It reads the disk.
    fn store(&self) -> Outcome<BookmarkStore> {
        let unwritten = lock(&self.unwritten).clone();
        let mut store = BookmarkStore::load()?;
        store.apply(&unwritten);
        Ok(store)
    }

    /// The offset to start a track from. It reads the disk.
    pub fn find(&self, entry: &Entry, details: &Details, rate: u32) -> Outcome<Option<Time>> {
        let Some(key) = entry.bookmark_key() else { return Ok(None) };
        let offset = self.store()?.bookmark(&key).map(|bookmark| bookmark.position - trimmed(entry, rate));
        let is_within = |offset: &f64| *offset > 0.0 && details.duration().is_none_or(|end| *offset < end);
        Ok(offset.filter(is_within).map(Time::from_seconds))
    }

    /// The most bytes that a track's file has had while it has had its bookmark. It reads the disk.
    pub fn largest_size(&self, key: &BookmarkKey) -> Outcome<Option<u64>> {
        Ok(self.store()?.bookmark(key).and_then(Bookmark::largest_size))
    }

    /// The speed of a track's book, if the track keeps a bookmark and the book has one. It reads the disk.
    pub fn speed(&self, entry: &Entry) -> Outcome<Option<Speed>> {
        let Some(key) = entry.bookmark_key() else { return Ok(None) };
        Ok(self.store()?.speed(&key.book))
    }

    /// Gives a speed to the book of a track that has its key. Only a [`Bookmarker`] writes it down.
    pub fn note_speed(&self, entry: &Entry, speed: Speed) {
        if let Some(key) = entry.bookmark_key() {
            lock(&self.unwritten).note_speed(key.book.clone(), speed);
        }
    }

    /// The part in which a book goes on. It reads the disk.
    pub fn part_to_resume<'a>(&self, book: &'a BookStart) -> Outcome<Option<&'a Item>> {
        let parts = book.parts.iter().map(|item| &*item.entry);
        Ok(self.store()?.part_to_resume(parts, book.after.as_deref()).and_then(|index| book.parts.get(index)))
    }

    fn write(&self) -> Outcome {
        // An episode that has lost its bookmark must count as heard, so that comes first.
        let episodes = heard::write();
        let changes = lock(&self.unwritten).clone();
        if !changes.is_empty() {
            BookmarkStore::edit(|store| store.apply(&changes))?;
            lock(&self.unwritten).remove(&changes);
        }
        episodes
    }
}

/// Notes where tracks are left, and the speeds of books.
pub struct Bookmarker {
    bookmarks: Arc<Bookmarks>,
    /// The frame of `now` at which to look at the current track next.
    due: Option<u64>,
    last: Option<Departure>,
    writer: Option<WriterThread>,
}

struct WriterThread {
    bell: Sender<()>,
    outcomes: Receiver<Outcome>,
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
        let Some(departure) = music.departure().filter(|it| it.entry.bookmark_key().is_some()) else {
            return;
        };
        if is_due {
            self.due = if music.state() == State::Playing {
                Some(clock.now + clock.frames(WHILE_PLAYING))
            } else {
                None
            };
            self.note_place(departure, clock.rate, music.state() == State::Playing);
        } else {
            self.due = Some(self.due.unwrap_or(u64::MAX).min(clock.now + clock.frames(AFTER_A_CHANGE)));
        }
    }

    /// For a track that the music has left.
    pub fn note(&mut self, departure: Departure, rate: u32) {
        self.note_place(departure, rate, false);
    }

    /// A place that has not moved is not written again, as another player may have gone on from it.
    fn note_place(&mut self, departure: Departure, rate: u32, is_playing: bool) {
        let Some(key) = departure.entry.bookmark_key() else { return };
        let last = self.last.as_ref().filter(|last| Arc::ptr_eq(&last.entry, &departure.entry));
        if last
            .is_some_and(|last| (last.position, last.has_ended) == (departure.position, departure.has_ended))
        {
            return;
        }
        let has_bookmark = last.is_some_and(|last| !last.has_ended);
        let only_updates = has_bookmark && !is_playing;
        let progress = TrackProgress { only_updates, ..progress(key, &departure, rate) };
        if progress.has_finished
            && let Some(episode) = departure.entry.episode()
        {
            heard::note(progress.key.book.clone(), episode.guid.clone());
        }
        self.last = Some(departure);
        lock(&self.bookmarks.unwritten).note_progress(progress);
        self.write_soon();
    }

    /// Has all that was noted written down.
    pub fn write_soon(&mut self) {
        if self.writer.is_none() {
            self.writer = self.start_writer().ok();
        }
        if let Some(writer) = &self.writer {
            let _ = writer.bell.try_send(());
        }
    }

    fn start_writer(&self) -> Outcome<WriterThread> {
        let (bell, rings) = crossbeam_channel::bounded(1);
        let (told, outcomes) = crossbeam_channel::unbounded();
        let bookmarks = self.bookmarks.clone();
        let player = thread::current();
        let thread = spawn("bookmarks", move || {
            write_at_each(&rings, &bookmarks, |outcome| {
                let _ = told.send(outcome);
                player.unpark();
            })
        })?;
        Ok(WriterThread { bell, outcomes, thread })
    }

    /// The player's thread is unparked for each.
    pub fn take_failure(&self) -> Option<Failure> {
        self.writer.as_ref()?.outcomes.try_recv().ok()?.err()
    }

    /// Waits for a last try at all that is unwritten.
    pub fn finish(self) -> Outcome {
        let Some(WriterThread { bell, outcomes, thread }) = self.writer else { return Ok(()) };
        drop(bell);
        let _ = thread.join();
        outcomes.try_iter().last().unwrap_or(Ok(()))
    }
}

fn progress(key: Arc<BookmarkKey>, departure: &Departure, rate: u32) -> TrackProgress {
    let Departure { entry, details, .. } = departure;
    let duration = whole_duration(entry, details, rate);
    let end = entry.options.track.end.map(|end| in_seconds(end, rate));
    let early_end = end.filter(|&end| duration.is_none_or(|whole| end < whole));
    let size = details.facts.stamp.map(|stamp| stamp.size());
    let bookmark = Bookmark {
        position: seconds(departure.position, rate) + trimmed(entry, rate),
        duration,
        title: entry.description(Some(details)).tags.text(Tag::Title),
        time: Some(unix_time().as_millis() as f64 / 1e3),
        book: Some(key.book.clone()),
        url: entry.episode().map(|_| entry.location.address()),
        size,
        former_size: None,
        fingerprint: key.fingerprint.clone(),
    };
    TrackProgress {
        key,
        bookmark,
        has_finished: departure.has_ended && early_end.is_none(),
        // Only a local file may be short for a while. On the network, a shorter edition is there to stay.
        reach: if size.is_some() { early_end.or(duration) } else { early_end },
        is_sought: departure.is_sought,
        is_part: entry.part_of().is_some(),
        only_updates: false,
    }
}

/// What fails to be written is tried again, and a last time once the bell is gone. Only the first failure
/// of a row is told, and the outcome of the last try.
fn write_at_each(rings: &Receiver<()>, bookmarks: &Bookmarks, tell: impl Fn(Outcome)) {
    let mut was_failing = false;
    loop {
        let is_last = if was_failing {
            rings.recv_timeout(AFTER_A_FAILURE) == Err(RecvTimeoutError::Disconnected)
        } else {
            rings.recv().is_err()
        };
        let outcome = bookmarks.write().map_err(|failure| failure.about("cannot keep the bookmark"));
        if is_last {
            return tell(outcome);
        }
        let is_failing = outcome.is_err();
        if is_failing && !was_failing {
            tell(outcome);
        }
        was_failing = is_failing;
    }
}
