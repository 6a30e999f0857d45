//! The commands that fill the queue, or bring an earlier one back.

use super::{Preparation, Prepared, action, answering, doing};
use crate::base::Outcome;
use crate::command::{Add, Answer, Fade, State, WaitFor};
use crate::lookup;
use crate::player::music::Stored;
use crate::player::state::Player;
use crate::playlist::Expansion;

impl Preparation<'_> {
    pub(super) fn add(&mut self, mut add: Box<Add>) -> Outcome<Prepared> {
        add.selection.queue.resolve(self.caller.folder, self.shared.rate)?;
        let sources = std::mem::take(&mut add.selection.sources);
        let Expansion { entries, problems } =
            self.caller.expansion.take().map_or_else(|| add.expand(&sources, self.caller.folder), Ok)?;
        self.problems.extend(problems);
        // A queue is not given up for nothing.
        let faults = add.replace.then(|| lookup::faults_of_all(&entries)).flatten();
        if entries.is_empty() || faults.is_some() {
            self.problems.extend(faults.into_iter().flatten());
            return Ok(Prepared::Answer(Answer::Added { added: 0, id: None }));
        }
        self.note_albums(add.selection.queue.shuffle, &entries);
        Ok(action(move |player| {
            let (added, id) = (entries.len(), Some(player.music.queue.next_id()));
            player.music.add(&add, entries)?;
            Ok((Answer::Added { added, id }, add.then_wait.then(|| player.until(WaitFor::Queue, None))))
        }))
    }

    /// An untouched queue gives way to the saved one.
    pub(super) fn resume(&mut self, Fade { time: fade }: Fade, toggles: bool) -> Outcome<Prepared> {
        let store = self.shared.store.get().filter(|_| self.shared.latest().is_untouched);
        let saved = store.map(|store| store.load(self.problems)).transpose()?.flatten();
        Ok(answering(move |Player { music, .. }| {
            match saved.filter(|saved: &Stored| music.queue.version() == 0 && !saved.entries.is_empty()) {
                Some(saved) => music.restore(saved, fade)?,
                None if toggles && music.transport.state == State::Playing => music.transport.pause(fade),
                None if music.resume(fade) => {}
                None => {
                    return Ok(Answer::Note {
                        note: "there is nothing to resume; queue music with `segue add`".into(),
                    });
                }
            }
            Ok(Answer::Done)
        }))
    }

    pub(super) fn undo(&self) -> Outcome<Prepared> {
        let shelved = self
            .shared
            .latest()
            .shelf
            .clone()
            .map(|shelf| shelf.read().map(|stored| (shelf, stored)))
            .transpose()?;
        Ok(doing(|player| match shelved {
            Some((shelf, stored))
                if player.shelf == Some(shelf.clone()) && player.music.queue.undoes_shelved_step() =>
            {
                player.music.undo_stored(stored)
            }
            _ => player.music.undo(),
        }))
    }
}
