//! The commands that fill the queue, bring an earlier one back, or read it out.

use std::path::Path;
use std::sync::Arc;

use super::{Preparation, Prepared, action, answering, doing};
use crate::base::Outcome;
use crate::command::{Add, Answer, Fade, Listing, QueueView, State, WaitFor};
use crate::player::finding;
use crate::player::inspect::{self, Known, Patience};
use crate::player::music::Stored;
use crate::player::snapshot::Snapshot;
use crate::player::state::Player;
use crate::playlist::{self, Expansion};
use crate::queue::Item;
use crate::source::{ListFormat, Location, lowercase_extension};

impl Preparation<'_> {
    pub(super) fn add(&mut self, mut add: Box<Add>) -> Outcome<Prepared> {
        add.selection.queue.resolve(self.caller.folder, self.shared.rate)?;
        let sources = std::mem::take(&mut add.selection.sources);
        let Expansion { entries, problems } =
            self.caller.expansion.take().map_or_else(|| add.expand(&sources, self.caller.folder), Ok)?;
        self.problems.extend(problems);
        // A queue is not given up for nothing.
        let faults = add.replace.then(|| inspect::faults_of_all(&entries)).flatten();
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

    fn patience(&self, waits_for_all: bool) -> Patience<'_> {
        match (self.caller.in_a_hurry, waits_for_all) {
            (true, _) => Patience::Glance,
            (_, true) => Patience::WhileTheyCome(self.caller.presence),
            _ => Patience::Second,
        }
    }

    pub(super) fn list_queue(&self, snapshot: &Snapshot, view: &QueueView) -> Answer {
        let (places, total) = finding::listed_places(snapshot, view);
        let items: Vec<&Item> = places.iter().filter_map(|&place| snapshot.queue.list.get(place)).collect();
        let entries = view.shows_tags().then(|| items.iter().map(|item| item.entry.clone()).collect());
        // A screen would rather draw at once, and ask again.
        let patience = if view.rows.is_some() && !view.all_tags {
            Patience::Glance
        } else {
            self.patience(view.all_tags)
        };
        let known = entries.map(|all| Known::gather(all, Some(self.shared.rate), patience));
        let listing = |(row, (item, place)): (usize, (&Item, usize))| Listing {
            id: Some(item.id),
            index: Some(place + 1),
            ..known.as_ref().map_or_else(|| item.entry.listing(), |known| known.listing(row))
        };
        let unread = known.as_ref().map_or(0, |known| known.unread());
        let index = snapshot.current.as_ref().map(|current| current.place + 1);
        Answer::Queue {
            index,
            queue: items.into_iter().zip(places).enumerate().map(listing).collect(),
            unread,
            total,
        }
    }

    pub(super) fn save(&self, file: &Path) -> Outcome<Answer> {
        let entries: Vec<Arc<_>> =
            self.shared.latest().queue.list.iter().map(|item| item.entry.clone()).collect();
        let known = Known::gather(entries, Some(self.shared.rate), self.patience(false));
        let path = Location::absolute(file, self.caller.folder)?;
        playlist::save(&path, &known.entries, |place| known.listing(place), self.shared.rate)?;
        Ok(match ListFormat::of_extension(&lowercase_extension(file)) {
            None | Some(ListFormat::M3u) => Answer::Done,
            Some(_) => Answer::Note {
                note: format!("warning: {} is an M3U8 playlist, whatever its name", file.display()),
            },
        })
    }
}
