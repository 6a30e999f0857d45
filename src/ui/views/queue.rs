//! The queue. Only the rows around the cursor are held, so its length costs nothing.

use super::{View, not_here};
use crate::base::Outcome;
use crate::command::Status;
use crate::track::Listing;
use crate::ui::cursor::{Cursor, Step};
use crate::ui::keys::{Action, Hints, When};
use crate::ui::messages::{CommandLine, Rows, Task, Window};

#[derive(Default)]
pub struct Queue {
    pub cursor: Cursor,
    /// How many rows there are, as it is narrowed.
    pub total: usize,
    search: String,
    /// The row of the first track that is held.
    first: usize,
    tracks: Vec<Listing>,
    /// The place of the current track, from 0.
    current: Option<usize>,
    version: Option<u64>,
    asked: Window,
    is_stale: bool,
    /// Keys that came before the rows that they are about.
    waiting: Vec<Action>,
    is_waiting: bool,
}

impl Queue {
    pub fn get(&self, row: usize) -> Option<&Listing> {
        self.tracks.get(row.checked_sub(self.first)?)
    }

    /// The place in the whole queue, from 1.
    fn place(&self) -> Option<usize> {
        match self.search.is_empty() {
            true => (self.cursor.at < self.total).then_some(self.cursor.at + 1),
            false => self.get(self.cursor.at)?.index,
        }
    }

    /// The track under the cursor for a command. Its id holds if another client edits the queue meanwhile.
    fn target(&self, place: usize) -> String {
        match self.get(self.cursor.at).and_then(|track| track.id) {
            Some(id) => format!("@{id}"),
            None => place.to_string(),
        }
    }

    /// A cursor that is on the current track goes along with it.
    pub fn follow(&mut self, status: &Status) {
        let current = status.index.map(|index| index - 1);
        let is_edited = self.version.replace(status.queue_version) != Some(status.queue_version);
        let was = std::mem::replace(&mut self.current, current);
        self.is_stale |= is_edited || was != current;
        if self.search.is_empty() {
            let follows = was.is_none() || !is_edited && was == Some(self.cursor.at);
            self.total = status.queue_length;
            self.cursor.step(current.filter(|_| follows).map_or(Step::By(0), Step::To), self.total);
        }
    }

    pub fn mark_stale(&mut self) {
        self.is_stale = true;
    }

    /// Asks for the rows within two pages of the cursor, unless those within one are at hand.
    pub fn fetch(&mut self, page: usize, tasks: &mut Vec<Task>) {
        let around = |reach: usize| self.cursor.at.saturating_sub(reach)..self.cursor.at + reach + 1;
        let (needed, held) = (around(page), &self.asked.rows);
        if std::mem::take(&mut self.is_stale) || needed.start < held.start || needed.end > held.end {
            let (serial, search) = (self.asked.serial + 1, self.search.clone());
            self.asked = Window { serial, rows: around(2 * page), search };
            tasks.push(Task::Rows(self.asked.clone()));
        }
    }

    pub fn take(&mut self, Rows { window, tracks, total, unread }: Rows, tasks: &mut Vec<Task>) {
        if window != self.asked || window.search != self.search {
            return;
        }
        (self.first, self.tracks, self.total, self.is_waiting) = (window.rows.start, tracks, total, false);
        self.cursor.keep_within(total);
        tasks.extend((unread > 0).then_some(Task::ReadTags(window)));
        std::mem::take(&mut self.waiting).into_iter().for_each(|action| _ = self.act(action, tasks));
    }

    /// The edit shows at once, and rows that were asked for before it are of no use.
    fn edit(&mut self, words: &[&str], tasks: &mut Vec<Task>) {
        tasks.push(Task::Send(CommandLine::of(words)));
        (self.asked.serial, self.is_stale) = (self.asked.serial + 1, true);
    }

    fn remove(&mut self, place: usize, tasks: &mut Vec<Task>) {
        self.edit(&["remove", &self.target(place)], tasks);
        self.tracks.retain(|track| track.index != Some(place));
        self.tracks.iter_mut().flat_map(|it| &mut it.index).for_each(|it| *it -= usize::from(*it > place));
        self.total -= 1;
        self.cursor.keep_within(self.total);
    }

    fn shift(&mut self, place: usize, by: isize, tasks: &mut Vec<Task>) {
        let from = self.cursor.at;
        let target = self.target(place);
        if self.search.is_empty() && self.cursor.step(Step::By(by), self.total) {
            self.edit(&["move", &target, &(self.cursor.at + 1).to_string()], tasks);
            let upper = from.min(self.cursor.at).checked_sub(self.first);
            if let Some([one, other, ..]) = upper.and_then(|upper| self.tracks.get_mut(upper..)) {
                std::mem::swap(one, other);
                std::mem::swap(&mut one.index, &mut other.index);
            }
        }
    }
}

impl View for Queue {
    fn act(&mut self, action: Action, tasks: &mut Vec<Task>) -> Outcome {
        if self.is_waiting {
            self.waiting.push(action);
            return Ok(());
        }
        match (action, self.place()) {
            (Action::Move(step), _) => _ = self.cursor.step(step, self.total),
            (Action::ShowCurrent, _) => {
                self.narrow("", tasks);
                self.cursor.at = self.current.unwrap_or(self.cursor.at);
            }
            (Action::RemoveAll, Some(_)) if self.search.is_empty() => self.edit(&["clear"], tasks),
            (Action::Remove, Some(place)) => self.remove(place, tasks),
            (Action::Shift(by), Some(place)) => self.shift(place, by, tasks),
            (Action::Play(When::Now), Some(place)) => {
                tasks.push(Task::Send(CommandLine::of(&["jump", &self.target(place)])))
            }
            (Action::Play(When::Next), Some(place)) if self.current != Some(place - 1) => {
                let to = self.current.map_or(1, |current| current + 1 + usize::from(place > current));
                self.edit(&["move", &self.target(place), &to.to_string()], tasks);
            }
            _ => return Err(not_here(action)),
        }
        Ok(())
    }

    fn point(&mut self, _column: usize, row: usize, _: &mut Vec<Task>) -> bool {
        !self.cursor.step(Step::To(row), self.total)
    }

    fn search(&self) -> &str {
        &self.search
    }

    fn narrow(&mut self, search: &str, _: &mut Vec<Task>) {
        if search != self.search {
            self.cursor.at = self.place().filter(|_| search.is_empty()).map_or(0, |place| place - 1);
            (self.search, self.is_stale, self.is_waiting) = (search.into(), true, true);
        }
    }

    fn hints(&self) -> Hints {
        match (self.total, self.search.is_empty()) {
            (0, true) => &[("2", "library"), ("3", "files"), ("u", "undo"), (":", "command")],
            (_, true) => &[
                ("enter", "play"),
                ("space", "pause"),
                ("d", "remove"),
                ("J/K", "move"),
                ("u", "undo"),
                ("/", "find"),
                ("A", "play next"),
                ("w", "save"),
                (":", "command"),
            ],
            _ => &[("enter", "play"), ("A", "play next"), ("d", "remove"), ("u", "undo")],
        }
    }
}
