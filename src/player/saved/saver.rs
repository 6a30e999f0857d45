//! Decides when to save. A thread of its own does the writing.

use std::sync::Arc;
use std::thread::{self, JoinHandle, Thread};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::format::PositionFile;
use super::store::StateStore;
use crate::audio::Time;
use crate::base::{Failure, Outcome, spawn, system};
use crate::command::State;
use crate::player::clock::Clock;
use crate::player::music::{Music, Playback};
use crate::queue::{self, Contents, Priorities};

/// Long enough for a burst of commands to be one write, and for a pause to have been heard.
const AFTER_A_CHANGE: Time = Time::millis(300);
const WHILE_PLAYING: Time = Time::millis(9000);
const AFTER_A_FAILURE: Duration = Duration::from_secs(10);

/// What there is to write.
struct StateWrite {
    playback: Playback,
    queue_length: usize,
    /// It is there only if the queue has changed.
    queue: Option<(Arc<Contents>, Arc<Priorities>)>,
}

pub struct Saver {
    pub(super) store: StateStore,
    /// The generation of the queue that the player started with.
    generation: u64,
    /// The frame of `now` at which to look at the player next.
    due: Option<u64>,
    is_done: bool,
    /// What is on disk, or on its way there.
    queue_version: u64,
    playback: Playback,
    writer: Option<WriterThread>,
}

struct WriterThread {
    changes: Sender<StateWrite>,
    outcomes: Receiver<Outcome>,
    thread: JoinHandle<()>,
}

impl Saver {
    /// The music has just been restored from `store`, and so there is nothing to write yet.
    pub fn new(store: StateStore, generation: u64, music: &Music, was_playing: bool) -> Self {
        let playback = Playback { playing: was_playing, ..music.playback() };
        let queue_version = music.queue.version();
        Self { store, generation, due: None, is_done: false, queue_version, playback, writer: None }
    }

    pub fn due(&self) -> Option<u64> {
        self.due
    }

    pub fn save_if_due(&mut self, music: &Music, clock: Clock, has_changed: bool) {
        if has_changed && !self.is_done {
            let soon = clock.now + clock.frames(AFTER_A_CHANGE);
            self.due = Some(self.due.map_or(soon, |due| due.min(soon)));
        }
        if self.due.is_some_and(|due| due <= clock.now) {
            self.due = if music.state() == State::Playing {
                Some(clock.now + clock.frames(WHILE_PLAYING))
            } else {
                None
            };
            self.save(music, music.playback());
        }
    }

    /// What the player does after this, such as stopping, is not saved. Music that the user ended is not
    /// saved as playing, so that `autoplay` leaves it alone.
    pub fn save_last(&mut self, music: &Music, is_by_command: bool) {
        let mut playback = music.playback();
        playback.playing &= !is_by_command;
        self.save(music, playback);
        self.due = None;
        self.is_done = true;
    }

    fn save(&mut self, music: &Music, playback: Playback) {
        let is_edited = music.queue.version() != self.queue_version;
        if !is_edited && playback == self.playback {
            return;
        }
        if self.writer.is_none() {
            self.writer = self.start_writer().ok();
        }
        let Some(writer) = &self.writer else { return };
        self.queue_version = music.queue.version();
        self.playback = playback.clone();
        let queue = if is_edited {
            Some((music.queue.contents().clone(), music.queue.priorities().clone()))
        } else {
            None
        };
        let _ = writer.changes.send(StateWrite { playback, queue_length: music.queue.len(), queue });
    }

    fn start_writer(&self) -> Outcome<WriterThread> {
        let (changes, inbox) = crossbeam_channel::unbounded();
        let (outbox, outcomes) = crossbeam_channel::unbounded();
        let writer = StateWriter {
            store: self.store.clone(),
            outcomes: outbox,
            player: thread::current(),
            generation: self.generation,
            unwritten: None,
        };
        Ok(WriterThread { changes, outcomes, thread: spawn("save", move || writer.run(&inbox))? })
    }

    /// The player's thread is unparked for each.
    pub fn take_failure(&self) -> Option<Failure> {
        self.writer.as_ref()?.outcomes.try_recv().ok()?.err()
    }

    /// Waits until all is written, or has failed once more.
    pub fn finish(self) -> Outcome {
        let Some(WriterThread { changes, outcomes, thread }) = self.writer else { return Ok(()) };
        drop(changes);
        let _ = thread.join();
        outcomes.try_iter().last().unwrap_or(Ok(()))
    }
}

struct StateWriter {
    store: StateStore,
    /// It gets the first failure of a row, and at the end how the last write went.
    outcomes: Sender<Outcome>,
    player: Thread,
    /// That of the queue on disk.
    generation: u64,
    unwritten: Option<StateWrite>,
}

impl StateWriter {
    fn run(mut self, changes: &Receiver<StateWrite>) {
        let mut was_failing = false;
        loop {
            let first = if was_failing {
                changes.recv_timeout(AFTER_A_FAILURE)
            } else {
                changes.recv().map_err(Into::into)
            };
            let is_last = matches!(first, Err(RecvTimeoutError::Disconnected));
            for mut change in first.into_iter().chain(changes.try_iter()) {
                change.queue = change.queue.or_else(|| self.unwritten.take()?.queue);
                self.unwritten = Some(change);
            }
            let outcome = self.write();
            let is_failing = outcome.is_err();
            if is_last || is_failing && !was_failing {
                let _ = self.outcomes.send(outcome);
                self.player.unpark();
            }
            if is_last {
                return;
            }
            was_failing = is_failing;
        }
    }

    fn write(&mut self) -> Outcome {
        let Some(change) = &mut self.unwritten else { return Ok(()) };
        if let Some((contents, priorities)) = &change.queue {
            self.generation = self.store.write_queue(contents, priorities, change.playback.clone())?;
            change.queue = None;
            if change.queue_length >= queue::LARGE {
                system::give_back_memory();
            }
        }
        self.store.write_position(&PositionFile::new(
            change.playback.clone(),
            self.generation,
            change.queue_length,
        ))?;
        self.unwritten = None;
        Ok(())
    }
}
