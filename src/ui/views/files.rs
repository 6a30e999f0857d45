//! One folder of the disk at a time.

use std::path::{Path, PathBuf};

use super::{List, View, not_here, nothing_is_current};
use crate::base::{Failure, Outcome};
use crate::keys::Binding;
use crate::source::{ListFormat, lowercase_extension};
use crate::track::Listing;
use crate::ui::cursor::Step;
use crate::ui::keys::{Action, Hints, QueueAt};
use crate::ui::messages::{CommandLine, ListRow, Picked, Task};

#[derive(Default)]
pub struct FilesView {
    pub folder: PathBuf,
    pub list: List,
    pub is_loaded: bool,
    /// The player's current track.
    pub current: Option<Listing>,
    /// Where the cursor goes once the folder has been read.
    landing: Option<Landing>,
}

enum Landing {
    /// The folder that was just left.
    Folder(PathBuf),
    Current(Box<Listing>),
}

impl FilesView {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder, ..Self::default() }
    }

    /// Fails if the cursor was to go to the current track, and the folder does not have that.
    pub fn take(&mut self, folder: &Path, rows: Vec<ListRow>) -> Outcome {
        if folder != self.folder {
            return Ok(());
        }
        self.list.fill(rows);
        self.is_loaded = true;
        match self.landing.take() {
            Some(Landing::Folder(left)) => self.list.choose(|row| row.source == left),
            Some(Landing::Current(track)) => self.choose_track(&track)?,
            None => {}
        }
        Ok(())
    }

    /// The tracks of a disc image lie below its path, and are told apart by their titles.
    fn choose_track(&mut self, track: &Listing) -> Outcome {
        let is_in_file = |row: &ListRow| Path::new(&*row.source.to_string_lossy()).starts_with(&track.path);
        let name = track.title.as_ref().map(|title| format!(" {title} · "));
        let has_title = |row: &ListRow| name.as_ref().is_some_and(|name| row.name.contains(name));
        self.list.choose(is_in_file);
        self.list.choose(|row| is_in_file(row) && has_title(row));
        if !self.list.chosen().is_some_and(is_in_file) {
            return Err(Failure::new("the current track's file is gone or hidden"));
        }
        Ok(())
    }

    fn open(&mut self, folder: PathBuf, landing: Option<Landing>, tasks: &mut Vec<Task>) {
        tasks.push(Task::ListFolder(folder.clone()));
        if folder == self.folder {
            self.list.narrow("");
        } else {
            self.folder = folder;
            self.list = List::default();
            self.is_loaded = false;
        }
        self.landing = landing;
    }

    fn go_up(&mut self, tasks: &mut Vec<Task>) -> Outcome {
        let parent = self.folder.parent().ok_or_else(|| Failure::new("there is no folder above this one"))?;
        self.open(parent.to_owned(), Some(Landing::Folder(self.folder.clone())), tasks);
        Ok(())
    }

    fn open_chosen(&mut self, tasks: &mut Vec<Task>) -> Outcome {
        let folder = self.list.chosen().filter(|row| row.is_folder);
        let folder = folder.ok_or_else(|| Failure::new("only a folder can be opened"))?;
        self.open(PathBuf::from(&folder.source), None, tasks);
        Ok(())
    }

    fn show_current(&mut self, tasks: &mut Vec<Task>) -> Outcome {
        let track = self.current.clone().ok_or_else(nothing_is_current)?;
        let folder = Path::new(&track.path).parent().filter(|folder| folder.is_absolute());
        let folder = folder.ok_or_else(|| Failure::new("the current track is not a file"))?.to_owned();
        self.open(folder, Some(Landing::Current(Box::new(track))), tasks);
        Ok(())
    }

    /// A folder or a playlist plays by itself, and a track among the others of its folder.
    fn play_from_chosen(&mut self, when: QueueAt, tasks: &mut Vec<Task>) -> Outcome {
        let tracks = self.list.all().iter().filter(|row| is_track(row));
        let sources: Vec<_> = tracks.map(|row| row.source.clone()).collect();
        let chosen = self.list.chosen().map(|row| &row.source);
        match sources.iter().position(|source| Some(source) == chosen) {
            Some(place) => tasks.push(Task::Send(CommandLine::playing_from(when, sources, place))),
            None => self.list.queue_picked(when, tasks)?,
        }
        Ok(())
    }
}

fn is_track(row: &ListRow) -> bool {
    !row.is_folder && ListFormat::of_extension(&lowercase_extension(row.source.as_ref())).is_none()
}

impl View for FilesView {
    fn act(&mut self, action: Action, tasks: &mut Vec<Task>) -> Outcome {
        match action {
            Action::Move(step) => {
                self.list.step(step);
                Ok(())
            }
            Action::Left => self.go_up(tasks),
            Action::Right => self.open_chosen(tasks),
            Action::Play(when @ (QueueAt::Now | QueueAt::Instead)) if self.list.marks.is_empty() => {
                self.play_from_chosen(when, tasks)
            }
            Action::Play(when) => self.list.queue_picked(when, tasks),
            Action::Mark => self.list.toggle_mark(),
            Action::ShowCurrent => self.show_current(tasks),
            _ => Err(not_here(action)),
        }
    }

    fn picked(&self) -> Option<Picked> {
        self.list.picked_sources()
    }

    fn marked(&self) -> usize {
        self.list.marks.len()
    }

    fn unmark(&mut self) {
        self.list.marks.clear();
    }

    /// A second click on a folder opens it, and one on a file plays it.
    fn point(&mut self, _column: usize, row: usize, tasks: &mut Vec<Task>) -> bool {
        let has_moved = self.list.step(Step::To(row));
        !has_moved && self.open_chosen(tasks).is_err()
    }

    fn search(&self) -> &str {
        &self.list.search
    }

    fn narrow(&mut self, search: &str, _: &mut Vec<Task>) {
        self.list.narrow(search);
    }

    fn hints(&self) -> Hints {
        &[
            (&[Binding::Right], "open"),
            (&[Binding::Left], "up"),
            (&[Binding::Play], "play"),
            (&[Binding::Append], "append"),
            (&[Binding::PlayNext], "play next"),
            (&[Binding::Find], "find"),
        ]
    }
}
