//! The queue. Only the rows around the cursor are held, so its length costs nothing.
//!
//! Every command names its tracks by their ids, which hold if another client edits the queue meanwhile.

use super::list::{move_together, shift_target};
use super::{Marks, View, not_here, nothing_is_current};
use crate::base::text::counted;
use crate::base::{Failure, Outcome};
use crate::command::{QueueTime, State, Status};
use crate::keys::Binding;
use crate::queue::{ItemId, LARGE};
use crate::track::Listing;
use crate::ui::cursor::{Cursor, Step};
use crate::ui::keys::{Action, Hints, QueueAt};
use crate::ui::messages::{CommandLine, Picked, QueueRows, Task, Window, places};

#[derive(Default)]
pub struct QueueView {
    pub cursor: Cursor,
    /// How many rows there are, as it is narrowed.
    pub total: usize,
    pub marks: Marks<ItemId>,
    /// Of the whole queue.
    pub time: Option<QueueTime>,
    /// It stays true once a rating has been seen, so that the columns keep still while one scrolls.
    pub has_ratings: bool,
    search: String,
    /// The row of the first track that is held.
    first: usize,
    tracks: Vec<Listing>,
    /// The place of the current track, from 0.
    current: Option<usize>,
    state: State,
    version: Option<u64>,
    asked: Window,
    is_stale: bool,
    /// The tracks that are held belong to an earlier search.
    is_narrowing: bool,
    /// Keys that came before the rows that they are about.
    waiting: Vec<Action>,
}

impl QueueView {
    pub fn get(&self, row: usize) -> Option<&Listing> {
        self.tracks.get(row.checked_sub(self.first)?)
    }

    pub fn is_marked(&self, track: &Listing) -> bool {
        track.id.is_some_and(|id| self.marks.contains(&id))
    }

    fn chosen_id(&self) -> Option<ItemId> {
        if self.is_narrowing { None } else { self.get(self.cursor.at)?.id }
    }

    fn picked_ids(&self) -> Vec<ItemId> {
        self.marks.or_chosen(self.chosen_id())
    }

    fn move_cursor_to(&mut self, id: Option<ItemId>) {
        if let Some(held) = self.tracks.iter().position(|track| id.is_some() && track.id == id) {
            self.cursor.at = self.first + held;
        }
    }

    /// A cursor that is on the current track goes along with it.
    pub fn follow(&mut self, status: &Status) {
        let current = status.index.map(|index| index - 1);
        let is_edited = self.version != Some(status.queue_version);
        if is_edited || current != self.current || status.state != self.state {
            self.is_stale = true;
        }
        if status.queue_length == 0 {
            self.marks.clear();
        }
        if self.search.is_empty() {
            let goes_along = self.current.is_none() || !is_edited && self.current == Some(self.cursor.at);
            if goes_along && let Some(current) = current {
                self.cursor.at = current;
            }
            self.total = status.queue_length;
            self.cursor.keep_within(self.total);
        }
        self.version = Some(status.queue_version);
        self.current = current;
        self.state = status.state;
    }

    pub fn mark_stale(&mut self) {
        self.is_stale = true;
    }

    /// Asks for the rows within two pages of the cursor, unless those within one are at hand.
    pub fn fetch(&mut self, page: usize, tasks: &mut Vec<Task>) {
        let around = |reach: usize| self.cursor.at.saturating_sub(reach)..self.cursor.at + reach + 1;
        let needed = around(page);
        if self.is_stale || needed.start < self.asked.rows.start || needed.end > self.asked.rows.end {
            self.asked =
                Window { serial: self.asked.serial + 1, rows: around(2 * page), search: self.search.clone() };
            tasks.push(Task::Rows(self.asked.clone()));
        }
        if self.is_stale && self.shows_time() {
            tasks.push(Task::AddUpTime);
        }
        self.is_stale = false;
    }

    /// The lengths of a very long queue would cost too much to add up after each edit.
    pub fn shows_time(&self) -> bool {
        self.search.is_empty() && (1..LARGE).contains(&self.total)
    }

    /// The cursor stays on its track. The failure is that of a key that had to wait for these rows.
    pub fn take(&mut self, rows: QueueRows, tasks: &mut Vec<Task>) -> Outcome {
        let QueueRows { window, tracks, total, unread } = rows;
        if window != self.asked || window.search != self.search {
            return Ok(());
        }
        let chosen = self.chosen_id();
        self.has_ratings |= tracks.iter().any(|track| track.stats.values.rating.is_some());
        self.first = window.rows.start;
        self.tracks = tracks;
        self.total = total;
        self.is_narrowing = false;
        self.move_cursor_to(chosen);
        self.cursor.keep_within(total);
        if unread > 0 {
            tasks.push(Task::ReadTags(window));
        }
        let mut outcome = Ok(());
        for action in std::mem::take(&mut self.waiting) {
            outcome = self.act(action, tasks);
        }
        outcome
    }

    fn has_rows_for(&self, action: Action) -> bool {
        let has = |row: usize| row >= self.total || self.get(row).is_some();
        match action {
            _ if self.is_narrowing => false,
            Action::Shift(by) => has(self.cursor.at) && has(self.cursor.at.saturating_add_signed(by)),
            Action::Play(_) | Action::Remove | Action::Mark => has(self.cursor.at),
            _ => true,
        }
    }

    /// Rows that were asked for before an edit are of no use.
    fn edit(&mut self, task: Task, tasks: &mut Vec<Task>) {
        tasks.push(task);
        self.asked.serial += 1;
        self.is_stale = true;
    }

    /// Takes tracks off the screen at once, before the player has answered.
    fn forget(&mut self, ids: &[ItemId]) {
        let mut removed = 0;
        let mut removed_above = 0;
        let mut row = self.first;
        self.tracks.retain_mut(|track| {
            let is_removed = track.id.is_some_and(|id| ids.contains(&id));
            track.index = track.index.map(|index| index - removed);
            if is_removed {
                removed += 1;
                if row < self.cursor.at {
                    removed_above += 1;
                }
            }
            row += 1;
            !is_removed
        });
        self.total = self.total.saturating_sub(removed);
        self.cursor.step(Step::By(-removed_above), self.total);
    }

    fn remove(&mut self, tasks: &mut Vec<Task>) {
        let ids = self.picked_ids();
        self.edit(Task::Send(CommandLine::of(&["remove", &places(&ids)])), tasks);
        self.forget(&ids);
        self.marks.clear();
    }

    fn remove_all(&mut self, tasks: &mut Vec<Task>) {
        let task = if self.search.is_empty() {
            Task::Send(CommandLine::of(&["clear"]).noting("Cleared the queue".into()))
        } else {
            Task::RemoveMatches(self.search.clone())
        };
        self.edit(task, tasks);
        self.marks.clear();
    }

    /// In a narrowed queue the track moves past the next match. The marks stay, for the next step.
    fn shift(&mut self, by: isize, tasks: &mut Vec<Task>) -> Outcome {
        let ids = self.picked_ids();
        let is_picked = |held: &usize| self.tracks[*held].id.is_some_and(|id| ids.contains(&id));
        let picked: Vec<usize> = (0..self.tracks.len()).filter(is_picked).collect();
        if picked.len() < ids.len() {
            return Err(Failure::new("some of the marked rows are too far away to move with these"));
        }
        let to = shift_target(&picked, by, self.tracks.len(), !self.search.is_empty())?;
        let neighbour = places(self.tracks[to].id.as_slice());
        self.edit(Task::Send(CommandLine::of(&["move", &places(&ids), &neighbour])), tasks);

        let chosen = self.chosen_id();
        let indexes: Vec<_> = self.tracks.iter().map(|track| track.index).collect();
        move_together(&mut self.tracks, &picked, to);
        for (track, index) in self.tracks.iter_mut().zip(indexes) {
            track.index = index;
        }
        self.move_cursor_to(chosen);
        Ok(())
    }

    fn play_next(&mut self, tasks: &mut Vec<Task>) -> Outcome {
        let ids = self.picked_ids();
        let chosen_place = self.get(self.cursor.at).and_then(|track| track.index).map(|index| index - 1);
        if self.marks.is_empty() && chosen_place == self.current {
            return Err(Failure::new("this is the current track"));
        }
        let note = format!("Playing next: {}", self.picked_name());
        self.edit(Task::Send(CommandLine::of(&["move", &places(&ids), "next"]).noting(note)), tasks);
        self.marks.clear();
        // The cursor stays among the rows that the track has left.
        let chosen = self.chosen_id();
        if chosen.is_some_and(|id| ids.contains(&id)) && !self.cursor.step(Step::By(1), self.total) {
            self.cursor.step(Step::By(-1), self.total);
        }
        Ok(())
    }

    fn picked_name(&self) -> String {
        match self.get(self.cursor.at) {
            Some(track) if self.marks.is_empty() => track.title_or_file_name().into(),
            _ => counted(self.marks.len().max(1), "track"),
        }
    }
}

impl View for QueueView {
    fn act(&mut self, action: Action, tasks: &mut Vec<Task>) -> Outcome {
        if !self.waiting.is_empty() || !self.has_rows_for(action) {
            self.waiting.push(action);
            self.is_stale = true;
            return Ok(());
        }
        match action {
            Action::Move(step) => _ = self.cursor.step(step, self.total),
            Action::ShowCurrent => {
                let current = self.current.ok_or_else(nothing_is_current)?;
                self.narrow("", tasks);
                self.cursor.at = current;
            }
            Action::Play(_) | Action::Remove | Action::RemoveAll | Action::Shift(_) | Action::Mark
                if self.total == 0 =>
            {
                let why = if self.search.is_empty() { "the queue is empty" } else { "nothing matches" };
                return Err(Failure::new(why));
            }
            Action::Mark => {
                if let Some(id) = self.chosen_id() {
                    self.marks.toggle(id);
                }
                self.cursor.step(Step::By(1), self.total);
            }
            Action::Remove => self.remove(tasks),
            Action::RemoveAll => self.remove_all(tasks),
            Action::Shift(by) => self.shift(by, tasks)?,
            Action::Play(QueueAt::Now) => {
                tasks.push(Task::Send(CommandLine::of(&["jump", &places(self.chosen_id().as_slice())])));
            }
            Action::Play(QueueAt::Next) => self.play_next(tasks)?,
            Action::Play(QueueAt::Last | QueueAt::Instead) => {
                return Err(Failure::new("this is in the queue already"));
            }
            _ => return Err(not_here(action)),
        }
        Ok(())
    }

    fn picked(&self) -> Option<Picked> {
        let ids = self.picked_ids();
        let places = if !ids.is_empty() {
            places(&ids)
        } else if self.search.is_empty() && self.cursor.at < self.total {
            // The row has not been drawn yet, so its place is all that the user can have meant.
            (self.cursor.at + 1).to_string()
        } else {
            return None;
        };
        Some(Picked::Queued { places, name: self.picked_name() })
    }

    fn marked(&self) -> usize {
        self.marks.len()
    }

    fn unmark(&mut self) {
        self.marks.clear();
    }

    fn point(&mut self, _column: usize, row: usize, _: &mut Vec<Task>) -> bool {
        !self.cursor.step(Step::To(row), self.total)
    }

    fn search(&self) -> &str {
        &self.search
    }

    /// A new search starts at its first match, and widening keeps the track that was found.
    fn narrow(&mut self, search: &str, _: &mut Vec<Task>) {
        if search == self.search {
            return;
        }
        let place = self.get(self.cursor.at).and_then(|track| track.index);
        self.cursor.at = match place {
            Some(place) if search.is_empty() => place - 1,
            _ => 0,
        };
        self.search = search.into();
        self.is_stale = true;
        self.is_narrowing = true;
    }

    fn hints(&self) -> Hints {
        &[
            (&[Binding::Play], "play"),
            (&[Binding::Remove], "remove"),
            (&[Binding::MoveDown, Binding::MoveUp], "move"),
            (&[Binding::Command("undo")], "undo"),
            (&[Binding::Mark], "mark"),
            (&[Binding::Find], "find"),
        ]
    }
}
