//! All that a player writes to disk as it plays. One that keeps nothing has neither part.

use super::bookmarks::Bookmarker;
use super::saver::Saver;
use crate::base::{Failure, Outcome};
use crate::player::clock::Clock;
use crate::player::music::Music;

#[derive(Default)]
pub struct Keeper {
    pub saver: Option<Saver>,
    pub bookmarker: Option<Bookmarker>,
}

impl Keeper {
    /// The frame of the next write.
    pub fn due(&self) -> Option<u64> {
        let bookmark = self.bookmarker.as_ref().and_then(Bookmarker::due);
        self.saver.as_ref().and_then(Saver::due).into_iter().chain(bookmark).min()
    }

    pub fn write_if_due(&mut self, music: &Music, clock: Clock, has_changed: bool) {
        self.saver.iter_mut().for_each(|it| it.save_if_due(music, clock, has_changed));
        self.bookmarker.iter_mut().for_each(|it| it.note_if_due(&music.transport, clock, has_changed));
    }

    pub fn note_departures(&mut self, music: &mut Music, rate: u32) {
        for departure in std::mem::take(&mut music.transport.departures) {
            if let Some(bookmarker) = &mut self.bookmarker {
                bookmarker.note(departure, rate);
            }
        }
    }

    pub fn save_last(&mut self, music: &Music) {
        self.saver.iter_mut().for_each(|it| it.save_last(music));
    }

    pub fn take_failure(&self) -> Option<Failure> {
        self.saver.as_ref().and_then(Saver::take_failure).or_else(|| self.bookmarker.as_ref()?.take_failure())
    }

    /// Waits for the last writes.
    pub fn finish(self) -> Outcome {
        let saved = self.saver.map_or(Ok(()), Saver::finish);
        saved.and(self.bookmarker.map_or(Ok(()), Bookmarker::finish))
    }
}
