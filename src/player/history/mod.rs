//! Notes what a real-time player plays, for the history and for ListenBrainz. Threads of their own do
//! the writing and the sending.

mod scrobbler;

mod listenbrainz;

mod runs;
mod warnings;

use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender};

pub use listenbrainz::Account;
pub(super) use warnings::Warning;

use super::clock::Clock;
use super::music::Milestone;
use crate::base::{Outcome, spawn};
use crate::library::history::{self, PlayRecord};
use runs::Runs;
use scrobbler::{ListenOutbox, Scrobbler};
use warnings::Warner;

pub(super) struct Recorder {
    runs: Runs,
    keeps_history: bool,
    scrobbler: Option<Scrobbler>,
    /// It starts when the first play has ended.
    writer: Option<(Sender<PlayRecord>, JoinHandle<()>)>,
    warner: Warner,
    warnings: Receiver<Warning>,
}

impl Recorder {
    /// Call this on the player's thread.
    pub fn new(player: String, keeps_history: bool, account: Option<Account>) -> Outcome<Self> {
        let (warner, warnings) = Warner::new();
        let scrobbler = account.map(|account| Scrobbler::start(account, warner.clone())).transpose()?;
        Ok(Self { runs: Runs::new(player), keeps_history, scrobbler, writer: None, warner, warnings })
    }

    pub fn note(&mut self, milestone: Milestone, clock: Clock) {
        let change = self.runs.note(&milestone, clock);
        if let Some(play) = change.ended {
            self.keep(play);
        }
        if let Some(scrobbler) = &self.scrobbler
            && let Some(play) = change.begun
        {
            scrobbler.announce(play);
        }
    }

    fn keep(&mut self, play: PlayRecord) {
        if self.keeps_history {
            history::post(play.clone());
        }
        if self.writer.is_none() {
            let (sender, plays) = crossbeam_channel::unbounded();
            let outbox = self.scrobbler.as_ref().map(Scrobbler::outbox);
            let warner = self.warner.clone();
            let thread = spawn("history", move || write_each(&plays, outbox, warner));
            self.writer = thread.ok().map(|thread| (sender, thread));
        }
        if let Some((sender, _)) = &self.writer {
            let _ = sender.send(play);
        }
    }

    /// The player's thread is unparked for each.
    pub fn take_warning(&self) -> Option<Warning> {
        self.warnings.try_recv().ok()
    }

    /// Waits until all is written, and gives the last warnings.
    pub fn finish(self) -> Vec<Warning> {
        if let Some((sender, thread)) = self.writer {
            drop(sender);
            let _ = thread.join();
        }
        if let Some(scrobbler) = self.scrobbler {
            scrobbler.finish();
        }
        self.warnings.try_iter().collect()
    }
}

/// What fails to be written is tried again with the next play.
fn write_each(plays: &Receiver<PlayRecord>, mut outbox: Option<ListenOutbox>, mut warner: Warner) {
    for play in plays {
        let kept = history::flush().map_err(|failure| failure.about("cannot keep the history"));
        let queued = outbox.as_mut().map_or(Ok(()), |outbox| outbox.add(play));
        match kept.and(queued) {
            Ok(()) => warner.recover(),
            Err(failure) => warner.warn(Warning::passing(failure)),
        }
    }
}
