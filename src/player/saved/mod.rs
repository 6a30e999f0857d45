//! The queue and the position on disk, for `resume`. A thread of its own does the writing.

mod store;

pub use store::Store;

use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender};

use super::Remote;
use super::context::Context;
use super::music::{Music, Settings};
use crate::audio::Time;
use crate::base::spawn;
use crate::command::State;
use store::Saved;

/// Long enough for a burst of commands to be one write, and for a pause to have been heard.
const AFTER_A_CHANGE: Time = Time::millis(300);
const WHILE_PLAYING: Time = Time::millis(9000);

enum Snapshot {
    Whole(Saved),
    Position(Settings),
}

pub(super) struct Saver {
    pub store: Store,
    /// The frame of `now` at which to look at the player next.
    pub due: Option<u64>,
    writer: Option<(Sender<Snapshot>, JoinHandle<()>)>,
    remote: Remote,
    last: Option<(u64, Settings)>,
}

impl Saver {
    pub fn new(store: Store, remote: Remote) -> Self {
        Self { store, due: None, writer: None, remote, last: None }
    }

    pub fn note_change(&mut self, cx: &Context) {
        let soon = cx.moment.now + AFTER_A_CHANGE.frames(cx.rate);
        self.due = Some(self.due.map_or(soon, |due| due.min(soon)));
    }

    pub fn save_if_due(&mut self, music: &Music, cx: &Context) {
        if self.due.is_some_and(|due| due <= cx.moment.now) {
            self.due = (music.state == State::Playing).then(|| cx.moment.now + WHILE_PLAYING.frames(cx.rate));
            self.save(music, cx);
        }
    }

    /// A player whose queue was never touched leaves the saved one alone.
    fn save(&mut self, music: &Music, cx: &Context) {
        let (revision, settings) = (music.queue.revision, music.settings(cx));
        let snapshot = match self.last.replace((revision, settings)) {
            _ if revision == 0 => return,
            Some(last) if last == (revision, settings) => return,
            Some((last, _)) if last == revision => Snapshot::Position(settings),
            _ => Snapshot::Whole(Saved {
                entries: music.queue.entries(),
                order: music.queue.shuffled_places(),
                settings,
            }),
        };
        if self.writer.is_none() {
            let (sender, snapshots) = crossbeam_channel::unbounded();
            let (store, remote) = (self.store.clone(), self.remote.clone());
            self.writer =
                spawn("save", move || write(&store, &snapshots, &remote)).ok().map(|thread| (sender, thread));
        }
        if let Some((sender, _)) = &self.writer {
            let _ = sender.send(snapshot);
        }
    }

    /// Saves once more, and waits until that is written.
    pub fn finish(mut self, music: &Music, cx: &Context) {
        self.save(music, cx);
        if let Some((sender, thread)) = self.writer {
            drop(sender);
            let _ = thread.join();
        }
    }
}

fn write(store: &Store, snapshots: &Receiver<Snapshot>, player: &Remote) {
    let report = |failure| player.post(|player| player.report(failure));
    store.keep_aside_if_unreadable().into_iter().for_each(report);
    // A queue that could not be written is tried again with the next position.
    let (mut unwritten, mut generation, mut failing) = (None::<Saved>, 0, false);
    while let Ok(first) = snapshots.recv() {
        let mut position = None;
        for snapshot in std::iter::once(first).chain(snapshots.try_iter()) {
            match (snapshot, &mut unwritten) {
                (Snapshot::Whole(saved), _) => unwritten = Some(saved),
                (Snapshot::Position(settings), Some(saved)) => saved.settings = settings,
                (Snapshot::Position(settings), None) => position = Some(settings),
            }
        }
        let outcome = match (&unwritten, position) {
            (Some(saved), _) => {
                store.write_queue(saved).map(|written| (generation, unwritten) = (written, None))
            }
            (None, position) => {
                position.map_or(Ok(()), |settings| store.write_position(generation, settings))
            }
        };
        if !std::mem::replace(&mut failing, outcome.is_err()) {
            outcome.unwrap_or_else(report);
        }
    }
}
