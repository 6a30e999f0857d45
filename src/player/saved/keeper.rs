//! All that a player writes to disk as it plays. One that keeps nothing has none of the parts.

use super::bookmarks::Bookmarker;
use super::saver::Saver;
use super::undo::UndoFile;
use crate::base::{Failure, Outcome};
use crate::player::clock::Clock;
use crate::player::music::{Departure, Music};
use crate::queue::Queue;

#[derive(Default)]
pub struct Keeper {
    pub saver: Option<Saver>,
    pub bookmarker: Option<Bookmarker>,
    undo_file: Option<UndoFile>,
}

impl Keeper {
    /// The frame of the next write.
    pub fn due(&self) -> Option<u64> {
        let bookmark = self.bookmarker.as_ref().and_then(Bookmarker::due);
        self.saver.as_ref().and_then(Saver::due).into_iter().chain(bookmark).min()
    }

    pub fn write_if_due(&mut self, music: &Music, clock: Clock, has_changed: bool) {
        if let Some(saver) = &mut self.saver {
            saver.save_if_due(music, clock, has_changed);
        }
        if let Some(bookmarker) = &mut self.bookmarker {
            bookmarker.note_if_due(music, clock, has_changed);
        }
    }

    pub fn note_departure(&mut self, departure: Departure, rate: u32) {
        if let Some(bookmarker) = &mut self.bookmarker {
            bookmarker.note(departure, rate);
        }
    }

    /// For after an edit. A large one would leave `undo` holding too much memory.
    pub fn move_heavy_step_to_disk(&mut self, queue: &mut Queue, rate: u32) {
        if let Some(step) = queue.take_heavy_step() {
            self.undo_file = Some(UndoFile::write(step, rate, self.saver.as_ref().map(|saver| &saver.store)));
        } else if !queue.has_step_on_disk() {
            self.undo_file = None;
        }
    }

    /// What the next `undo` has to read from disk.
    pub fn next_undo_file(&self, queue: &Queue) -> Option<UndoFile> {
        if queue.undoes_step_on_disk() { self.undo_file.clone() } else { None }
    }

    pub fn save_last(&mut self, music: &Music, rate: u32, is_by_command: bool) {
        if let Some(saver) = &mut self.saver {
            saver.save_last(music, is_by_command);
        }
        // A track that was moved in while paused has no end to tell of.
        if let Some(departure) = music.departure() {
            self.note_departure(departure, rate);
        }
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
