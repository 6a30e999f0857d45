//! The commands that fill the queue, go on with it, or bring an earlier one back.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Preparation, Prepared, action, answering, on_music};
use crate::audio::Time;
use crate::base::{Failure, Outcome, lock};
use crate::command::{Add, Answer, Destination, Skip, State, WaitFor};
use crate::library::bookmarks::UnderWay;
use crate::lookup;
use crate::playlist::{Expansion, heard};
use crate::queue::Batch;
use crate::source::Location;
use crate::track::Entry;

impl Preparation<'_> {
    pub(super) fn add(&mut self, mut add: Box<Add>) -> Outcome<Prepared> {
        add.selection.settings.resolve(self.caller.folder, self.shared.rate)?;
        add.selection.fix_random_choice();
        let sources = std::mem::take(&mut add.selection.sources);
        let Expansion { mut entries, mut problems } = match self.caller.expansion.take() {
            Some(expansion) if add.from.is_none() => expansion,
            _ => add.expand_and_find_first(&sources, self.caller.folder)?,
        };
        let is_at_the_end = !(add.replace || add.now || add.next);
        if is_at_the_end
            && !add.then_wait
            && !add.selection.endless
            && add.from.is_none()
            && let Some(remark) = self.leave_out_waiting_episodes(&mut entries)
        {
            problems.push(remark);
        }
        let (faults, remarks): (Vec<_>, Vec<_>) = problems.into_iter().partition(Failure::is_fault);
        self.problems.extend(faults);
        if entries.is_empty() && !remarks.is_empty() {
            let note = remarks.iter().map(Failure::to_string).collect::<Vec<_>>().join("; ");
            return Ok(Prepared::Answer(Answer::Note { note }));
        }
        let nothing = Prepared::Answer(Answer::Added { added: 0, id: None });
        if entries.is_empty() {
            return Ok(nothing);
        }
        if let Some(number) = add.from
            && add.first_entry.is_none()
        {
            self.problems.push(Failure::new(format!("there is no track {number} to start from")));
            return Ok(nothing);
        }
        if add.bookmarked {
            match UnderWay::load() {
                Ok(mut under_way) => under_way.resume(&mut entries),
                Err(failure) => self.problems.push(failure),
            }
        }
        // A queue is not given up for nothing.
        if add.replace
            && let Some(faults) = lookup::faults_of_all(&entries)
        {
            self.problems.extend(faults);
            return Ok(nothing);
        }
        let batch = add.selection.batch(entries, &sources, self.caller.folder)?;
        let new: &[Arc<Entry>] = if let Batch::Once(entries) = &batch { entries } else { &[] };
        self.note_albums(add.selection.settings.shuffle, new);
        let count = new.len();
        Ok(action(move |player| {
            let last_id = player.music.queue.last_id();
            player.music.add(&add, batch)?;
            let drawn = (player.music.queue.last_id() - last_id) as usize;
            let added = if add.selection.endless { drawn } else { count };
            let answer = Answer::Added { added, id: Some(last_id + 1) };
            let until = if add.then_wait { Some(player.until(WaitFor::Queue, None)) } else { None };
            Ok((answer, until))
        }))
    }

    /// Whoever asks again for what is new does not want to hear an episode twice. Gives a remark if any
    /// was left out.
    fn leave_out_waiting_episodes(&self, entries: &mut Vec<Arc<Entry>>) -> Option<Failure> {
        fn name(entry: &Entry) -> Option<(&Location, &str)> {
            heard::resumed_episode(entry).map(|episode| (&episode.feed, episode.guid.as_str()))
        }
        entries.iter().find_map(|entry| name(entry))?;
        let snapshot = self.shared.latest();
        // A stopped player starts with what is added, and so passes over all that it has.
        let current = snapshot.current.as_ref().filter(|current| current.play.is_some())?;
        let to_come = snapshot.queue.order().iter_from(current.turn);
        let waiting: HashSet<_> = to_come.filter_map(|item| name(&item.entry)).collect();
        let count = entries.len();
        entries.retain(|entry| name(entry).is_none_or(|name| !waiting.contains(&name)));
        if entries.len() < count {
            Some(Failure::remark("what you have not heard is in the queue already"))
        } else {
            None
        }
    }

    pub(super) fn enqueue(&self, entries: Vec<Arc<Entry>>, at: Destination) -> Prepared {
        self.note_albums(None, &entries);
        answering(move |player| {
            let answer = Answer::Added { added: entries.len(), id: Some(player.music.queue.last_id() + 1) };
            player.music.enqueue(entries, at)?;
            Ok(answer)
        })
    }

    /// Whoever first asks to go on is told what could not be restored.
    pub(super) fn resume(&mut self, fade: Option<Time>, toggles: bool) -> Prepared {
        self.problems.append(&mut lock(&self.shared.restart_problems));
        answering(move |player| {
            if toggles && player.music.state() == State::Playing {
                player.music.pause(fade);
            } else if !player.music.resume(fade) {
                let note = "there is nothing to resume; queue music with `segue add`".into();
                return Ok(Answer::Note { note });
            }
            Ok(Answer::Done)
        })
    }

    pub(super) fn previous(&self, skip: Skip) -> Prepared {
        // After a restart there is a place in a track that no decoder has read.
        if let Some(current) = &self.shared.latest().current
            && current.may_keep_bookmark
            && current.play.is_none()
            && current.position > 0
        {
            current.track.item.entry.examine_if_local(self.shared.rate, &Arc::default());
        }
        if skip.chapter {
            self.once_open(move |music| music.previous(skip))
        } else {
            on_music(move |music| music.previous(skip))
        }
    }

    pub(super) fn undo(&self, is_verbose: bool) -> Outcome<Prepared> {
        let file = self.shared.latest().undo_file.clone();
        let saved = file.as_ref().map(|file| file.read()).transpose()?;
        Ok(answering(move |player| {
            let edit = player.music.queue.last_edit();
            match saved {
                // Another edit may have come while the file was read.
                Some(saved) if player.next_undo_file() == file => {
                    player.music.undo_from_disk(saved.queue, &saved.playback)?
                }
                _ => player.music.undo()?,
            }
            Ok(match edit {
                _ if !is_verbose => Answer::Done,
                Some(edit) => Answer::Note { note: format!("Undid {edit}") },
                None => Answer::Note { note: "Brought back the earlier queue".into() },
            })
        }))
    }
}
