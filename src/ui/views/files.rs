//! One folder of the disk at a time.

use std::path::{Path, PathBuf};

use super::{List, View, not_here};
use crate::base::Outcome;
use crate::source::{ListFormat, lowercase_extension};
use crate::ui::cursor::Step;
use crate::ui::keys::{Action, Hints, When};
use crate::ui::messages::{CommandLine, ListRow, Picked, Task};

#[derive(Default)]
pub struct Files {
    pub folder: PathBuf,
    pub list: List,
    pub is_loaded: bool,
    /// The folder that was left last, on which the cursor lands.
    left: PathBuf,
}

impl Files {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder, ..Self::default() }
    }

    pub fn take(&mut self, folder: &Path, items: Vec<ListRow>) {
        if folder == self.folder {
            self.list.fill(items);
            let left = std::mem::take(&mut self.left);
            self.list.choose(|item| item.source == left);
            self.is_loaded = true;
        }
    }

    /// A folder or a playlist plays by itself, and a track among the others of its folder.
    fn play_from_chosen(&mut self, when: When, tasks: &mut Vec<Task>) -> Outcome {
        let tracks = self.list.all().iter().filter(|row| is_track(row));
        let sources: Vec<_> = tracks.map(|row| row.source.clone()).collect();
        let chosen = self.list.chosen().map(|row| &row.source);
        match sources.iter().position(|source| Some(source) == chosen) {
            Some(place) => tasks.push(Task::Send(CommandLine::playing_from(when, sources, place))),
            None => self.list.queue_picked(when, tasks)?,
        }
        Ok(())
    }

    fn enter(&mut self, folder: Option<PathBuf>, tasks: &mut Vec<Task>) {
        if let Some(folder) = folder {
            tasks.push(Task::ListFolder(folder.clone()));
            *self = Self { left: std::mem::take(&mut self.folder), ..Self::at(folder) };
        }
    }
}

fn is_track(row: &ListRow) -> bool {
    !row.is_folder && ListFormat::of_extension(&lowercase_extension(row.source.as_ref())).is_none()
}

impl View for Files {
    fn act(&mut self, action: Action, tasks: &mut Vec<Task>) -> Outcome {
        match action {
            Action::Move(step) => _ = self.list.step(step),
            Action::Left => self.enter(self.folder.parent().map(Into::into), tasks),
            Action::Right => {
                self.enter(self.list.chosen().filter(|it| it.is_folder).map(|it| (&it.source).into()), tasks)
            }
            Action::Play(when @ (When::Now | When::Instead)) if self.list.marks.is_empty() => {
                self.play_from_chosen(when, tasks)?
            }
            Action::Play(when) => self.list.queue_picked(when, tasks)?,
            Action::Mark => self.list.toggle_mark()?,
            _ => return Err(not_here(action)),
        }
        Ok(())
    }

    fn picked(&self) -> Option<Picked> {
        let sources: Vec<_> = self.list.picked().iter().map(|row| row.source.clone()).collect();
        if sources.is_empty() { None } else { Some(Picked::Sources(sources)) }
    }

    fn marked(&self) -> usize {
        self.list.marks.len()
    }

    fn unmark(&mut self) {
        self.list.marks.clear();
    }

    /// A second click on a folder opens it.
    fn point(&mut self, _column: usize, row: usize, tasks: &mut Vec<Task>) -> bool {
        let has_moved = self.list.step(Step::To(row));
        if has_moved {
            return false;
        }
        if self.list.chosen().is_some_and(|item| item.is_folder) {
            let _ = self.act(Action::Right, tasks);
            return false;
        }
        true
    }

    fn search(&self) -> &str {
        &self.list.search
    }

    fn narrow(&mut self, search: &str, _: &mut Vec<Task>) {
        self.list.narrow(search);
    }

    fn hints(&self) -> Hints {
        &[("→", "open"), ("←", "up"), ("enter", "play"), ("a", "append"), ("A", "play next"), ("/", "find")]
    }
}
