//! The stored playlists, and the entries of the chosen one.

use std::path::Path;

use super::{List, View, not_here};
use crate::base::Outcome;
use crate::ui::cursor::Step;
use crate::ui::keys::{Action, Hints};
use crate::ui::messages::{ListRow, Task};

#[derive(Default)]
pub struct Playlists {
    /// The names, and the entries.
    pub lists: [List; 2],
    pub column: usize,
    names: Vec<String>,
}

impl Playlists {
    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
    }

    pub fn take_names(&mut self, items: Vec<ListRow>, tasks: &mut Vec<Task>) {
        self.names = items.iter().map(|item| item.name.clone()).collect();
        self.change(tasks, |names| names.fill(items));
    }

    pub fn take_entries(&mut self, playlist: &Path, items: Vec<ListRow>) {
        if self.lists[0].chosen().is_some_and(|chosen| chosen.source == playlist) {
            self.lists[1].fill(items);
        }
    }

    /// Changes the names, and has the entries follow.
    fn change(&mut self, tasks: &mut Vec<Task>, change: impl FnOnce(&mut List)) {
        let before = self.lists[0].chosen().cloned();
        change(&mut self.lists[0]);
        if self.lists[0].chosen() != before.as_ref() {
            (self.lists[1], self.column) = (List::default(), 0);
        }
        tasks.extend(self.lists[0].chosen().map(|item| Task::ReadPlaylist((&item.source).into())));
    }

    fn in_column(&mut self, tasks: &mut Vec<Task>, change: impl FnOnce(&mut List, &mut Vec<Task>)) {
        let mut own = Vec::new();
        match self.column {
            0 => self.change(tasks, |names| change(names, &mut own)),
            _ => change(&mut self.lists[1], &mut own),
        }
        tasks.extend(own);
    }
}

impl View for Playlists {
    fn act(&mut self, action: Action, tasks: &mut Vec<Task>) -> Outcome {
        match action {
            Action::Move(step) => self.in_column(tasks, |list, _| _ = list.step(step)),
            Action::Left => self.column = 0,
            Action::Right => self.column = self.lists[0].len().min(1),
            Action::Play(when) => self.in_column(tasks, |list, tasks| _ = list.queue_picked(when, tasks)),
            _ => return Err(not_here(action)),
        }
        Ok(())
    }

    fn point(&mut self, column: usize, row: usize, tasks: &mut Vec<Task>) -> bool {
        let is_again =
            std::mem::replace(&mut self.column, column) == column && self.lists[column].cursor.at == row;
        let _ = self.act(Action::Move(Step::To(row)), tasks);
        is_again
    }

    fn focus(&mut self, column: usize) {
        self.column = column;
    }

    fn search(&self) -> &str {
        &self.lists[self.column].search
    }

    fn narrow(&mut self, search: &str, tasks: &mut Vec<Task>) {
        self.in_column(tasks, |list, _| list.narrow(search));
    }

    fn hints(&self) -> Hints {
        &[("enter", "play"), ("a", "append"), ("A", "play next"), ("/", "find"), ("w", "save the queue")]
    }
}
