//! Decides when to save. A thread of its own does the writing.

use std::sync::Arc;
use std::thread::{self, JoinHandle, Thread};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::store::Store;
use crate::audio::Time;
use crate::base::{Failure, Outcome, spawn, system};
use crate::command::State;
use crate::player::clock::Clock;
use crate::player::music::{Music, Settings};
use crate::queue::{self, Contents};

/// Long enough for a burst of commands to be one write, and for a pause to have been heard.
const AFTER_A_CHANGE: Time = Time::millis(300);
const WHILE_PLAYING: Time = Time::millis(9000);
const AFTER_A_FAILURE: Duration = Duration::from_secs(10);

/// The settings, with the queue if that has changed too.
type Change = (Settings, Option<Arc<Contents>>);

pub struct Saver {
    store: Store,
    /// The frame of `now` at which to look at the player next.
    due: Option<u64>,
    is_done: bool,
    /// The version of the queue and the settings, as the writer last got them.
    last: (u64, Settings),
    writer: Option<(Sender<Change>, Receiver<Outcome>, JoinHandle<()>)>,
}

impl Saver {
    pub fn new(store: Store, settings: Settings) -> Self {
        Self { store, due: None, is_done: false, last: (0, settings), writer: None }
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
            self.due =
                (music.transport.state == State::Playing).then(|| clock.now + clock.frames(WHILE_PLAYING));
            self.save(music);
        }
    }

    /// What the player does after this, such as stopping, is not saved.
    pub fn save_last(&mut self, music: &Music) {
        self.save(music);
        (self.due, self.is_done) = (None, true);
    }

    /// A player whose queue was never touched leaves the saved one alone, and saves only its volume.
    fn save(&mut self, music: &Music) {
        let (version, settings) = (music.queue.version(), music.settings());
        let (last_version, last) = std::mem::replace(&mut self.last, (version, settings.clone()));
        if version == last_version && (settings == last || version == 0 && settings.volume == last.volume) {
            return;
        }
        if self.writer.is_none() {
            let ((sender, changes), (verdicts, outcomes)) =
                (crossbeam_channel::unbounded(), crossbeam_channel::unbounded());
            let writer = Writer {
                store: self.store.clone(),
                verdicts,
                player: thread::current(),
                queue: None,
                saved: None,
            };
            self.writer =
                spawn("save", move || writer.run(&changes)).ok().map(|thread| (sender, outcomes, thread));
        }
        if let Some((sender, ..)) = &self.writer {
            let _ =
                sender.send((settings, (version != last_version).then(|| music.queue.contents().clone())));
        }
    }

    /// The player's thread is unparked for each.
    pub fn take_failure(&self) -> Option<Failure> {
        self.writer.as_ref()?.1.try_recv().ok()?.err()
    }

    /// Waits until all is written, or has failed once more.
    pub fn finish(self) -> Outcome {
        let Some((sender, outcomes, thread)) = self.writer else { return Ok(()) };
        drop(sender);
        let _ = thread.join();
        outcomes.try_iter().last().unwrap_or(Ok(()))
    }
}

struct Writer {
    store: Store,
    /// The first failure of a row, and at the end how the last write went.
    verdicts: Sender<Outcome>,
    player: Thread,
    /// Until it is written.
    queue: Option<Arc<Contents>>,
    /// The generation and the length of the queue that this player has written.
    saved: Option<(u64, usize)>,
}

impl Writer {
    fn run(mut self, changes: &Receiver<Change>) {
        self.store.keep_aside_if_unreadable().into_iter().for_each(|failure| self.report(Err(failure)));
        let (mut unwritten, mut is_failing) = (None, false);
        loop {
            let first = if is_failing {
                changes.recv_timeout(AFTER_A_FAILURE)
            } else {
                changes.recv().map_err(Into::into)
            };
            let is_last = matches!(first, Err(RecvTimeoutError::Disconnected));
            for (settings, queue) in first.into_iter().chain(changes.try_iter()) {
                (unwritten, self.queue) = (Some(settings), queue.or(self.queue.take()));
            }
            let outcome = unwritten.clone().map_or(Ok(()), |settings| self.write(settings));
            unwritten.take_if(|_| outcome.is_ok());
            if is_last {
                return self.report(outcome);
            }
            if !std::mem::replace(&mut is_failing, outcome.is_err()) && is_failing {
                self.report(outcome);
            }
        }
    }

    fn write(&mut self, settings: Settings) -> Outcome {
        if let Some(queue) = &self.queue {
            let length = queue.list.len();
            self.saved = Some((self.store.write_queue(queue, settings.clone())?, length));
            self.queue = None;
            if length >= queue::LARGE {
                system::give_back_memory();
            }
        }
        match self.saved {
            Some((generation, length)) => self.store.write_position(generation, length, settings),
            None => self.store.write_volume(settings.volume),
        }
    }

    fn report(&self, outcome: Outcome) {
        let _ = self.verdicts.send(outcome);
        self.player.unpark();
    }
}
