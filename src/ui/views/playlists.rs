//! The stored playlists, and the rows of the chosen one.

use std::path::PathBuf;

use super::{List, View, not_here};
use crate::base::text::counted;
use crate::base::{Failure, Outcome};
use crate::keys::Binding;
use crate::ui::cursor::Step;
use crate::ui::keys::{Action, Hints, QueueAt};
use crate::ui::messages::{CommandLine, ListRow, Picked, PlaylistRows, RowsJob, SeenRow, Task};

const NAMES: usize = 0;
const ROWS: usize = 1;

#[derive(Default)]
pub struct PlaylistsView {
    pub names: List,
    pub rows: List,
    pub column: usize,
    /// Whether `rows` has been read since its playlist was chosen.
    pub has_rows: bool,
    is_stale: bool,
    /// The rows show an edit that the file may not have yet.
    is_edited: bool,
    /// Tells the rows that were asked for last from those of earlier questions.
    serial: u64,
    /// The name that the cursor goes to once it is listed.
    awaited: Option<String>,
}

impl PlaylistsView {
    pub fn has(&self, name: &str) -> bool {
        self.names.all().iter().any(|row| row.name == name)
    }

    /// The names of the playlists that a key acts on. There are none while the cursor is among the rows.
    pub fn picked_names(&self) -> Vec<String> {
        let picked = if self.column == NAMES { self.names.picked() } else { Vec::new() };
        picked.into_iter().map(|row| row.name.clone()).collect()
    }

    pub fn await_name(&mut self, name: String) {
        self.awaited = Some(name);
    }

    pub fn take_names(&mut self, names: Vec<ListRow>) {
        let awaited = self.awaited.take_if(|name| names.iter().any(|row| row.name == *name));
        self.change_names(|list| {
            list.fill(names);
            list.choose(|row| Some(&row.name) == awaited.as_ref());
        });
        self.is_stale = true;
    }

    pub fn take_rows(&mut self, serial: u64, rows: Vec<ListRow>) {
        if serial == self.serial {
            self.rows.fill(rows);
            self.has_rows = true;
        }
    }

    /// Asks for the rows of the chosen playlist, if they may have changed. An edit has to be done first, or
    /// they would undo it on the screen.
    pub fn fetch(&mut self, are_commands_done: bool, tasks: &mut Vec<Task>) {
        if self.is_edited && !are_commands_done {
            return;
        }
        self.is_edited = false;
        if self.is_stale
            && let Some(playlist) = self.chosen_path()
        {
            self.serial += 1;
            tasks.push(Task::ReadPlaylist { playlist, serial: self.serial });
        }
        self.is_stale = false;
    }

    fn chosen_path(&self) -> Option<PathBuf> {
        self.names.chosen().map(|row| PathBuf::from(&row.source))
    }

    /// Rows that are still on their way are of no use.
    fn mark_stale(&mut self) {
        self.serial += 1;
        self.is_stale = true;
    }

    /// If that chooses another playlist, the rows follow.
    fn change_names<T>(&mut self, change: impl FnOnce(&mut List) -> T) -> T {
        let before = self.chosen_path();
        let result = change(&mut self.names);
        if self.chosen_path() != before {
            self.rows = List::default();
            self.has_rows = false;
            self.column = NAMES;
            self.mark_stale();
        }
        result
    }

    fn in_column<T>(&mut self, change: impl FnOnce(&mut List) -> T) -> T {
        if self.column == NAMES { self.change_names(change) } else { change(&mut self.rows) }
    }

    fn list(&self) -> &List {
        if self.column == NAMES { &self.names } else { &self.rows }
    }

    fn seen(&self, place: usize) -> SeenRow {
        SeenRow { place, fingerprint: self.rows.all()[place].fingerprint }
    }

    fn picked_rows(&self) -> Outcome<PlaylistRows> {
        let places = self.rows.picked_places();
        let name = match places[..] {
            [] => return Err(Failure::new("there is no track here")),
            [only] => self.rows.all()[only].name.clone(),
            _ => counted(places.len(), "track"),
        };
        let rows = places.into_iter().map(|place| self.seen(place)).collect();
        Ok(PlaylistRows { playlist: self.chosen_path().unwrap_or_default(), rows, name })
    }

    /// The player reads the rows from the file, so that each keeps all that is stored with it.
    fn play_rows(&mut self, when: QueueAt, tasks: &mut Vec<Task>) -> Outcome {
        let picked = self.picked_rows()?;
        let sources = vec![picked.playlist.clone().into()];
        let line = if self.rows.marks.is_empty() && matches!(when, QueueAt::Now | QueueAt::Instead) {
            CommandLine::playing_from(when, sources, picked.rows[0].place)
        } else {
            let numbers: Vec<_> = picked.rows.iter().map(|row| (row.place + 1).to_string()).collect();
            let mut line = CommandLine::adding(when, sources);
            line.words.push(format!("--rows={}", numbers.join(",")).into());
            line
        };
        tasks.push(Task::OnRows(picked, RowsJob::Send(line)));
        self.rows.finish_queueing(when);
        Ok(())
    }

    /// An edit shows at once, so that a quick second key means the row that is seen.
    fn remove_rows(&mut self, tasks: &mut Vec<Task>) -> Outcome {
        tasks.push(Task::OnRows(self.picked_rows()?, RowsJob::Remove));
        self.rows.remove_picked();
        self.is_edited = true;
        self.mark_stale();
        Ok(())
    }

    fn shift_rows(&mut self, by: isize, tasks: &mut Vec<Task>) -> Outcome {
        let picked = self.picked_rows()?;
        let to = self.rows.shift_target(by)?;
        tasks.push(Task::OnRows(picked, RowsJob::MoveTo(self.seen(to))));
        self.rows.move_picked(to);
        self.is_edited = true;
        self.mark_stale();
        Ok(())
    }
}

impl View for PlaylistsView {
    /// Renaming and deleting ask first, so they are not done here.
    fn act(&mut self, action: Action, tasks: &mut Vec<Task>) -> Outcome {
        match action {
            Action::Move(step) => _ = self.in_column(|list| list.step(step)),
            _ if self.names.len() == 0 => return Err(Failure::new("there is no playlist here")),
            Action::Left if self.column == ROWS => self.column = NAMES,
            Action::Right if self.column == NAMES => self.column = ROWS,
            Action::Mark => self.in_column(List::toggle_mark)?,
            Action::Play(when) if self.column == NAMES => {
                self.change_names(|names| names.queue_picked(when, tasks))?
            }
            Action::Play(when) => self.play_rows(when, tasks)?,
            Action::Remove => self.remove_rows(tasks)?,
            Action::Shift(_) if self.column == NAMES => {
                return Err(Failure::new("playlists are listed by name; only their tracks can be moved"));
            }
            Action::Shift(by) => self.shift_rows(by, tasks)?,
            Action::RemoveAll => {
                return Err(Failure::new("a playlist is not emptied; remove its name to delete it"));
            }
            _ => return Err(not_here(action)),
        }
        Ok(())
    }

    fn picked(&self) -> Option<Picked> {
        if self.column == NAMES {
            self.names.picked_sources()
        } else {
            self.picked_rows().ok().map(Picked::Rows)
        }
    }

    fn marked(&self) -> usize {
        self.list().marks.len()
    }

    fn unmark(&mut self) {
        self.in_column(|list| list.marks.clear());
    }

    fn point(&mut self, column: usize, row: usize, _: &mut Vec<Task>) -> bool {
        let had_focus = self.column == column;
        self.column = column;
        let has_moved = self.in_column(|list| list.step(Step::To(row)));
        had_focus && !has_moved
    }

    fn focus(&mut self, column: usize) {
        self.column = column;
    }

    fn search(&self) -> &str {
        &self.list().search
    }

    fn narrow(&mut self, search: &str, _: &mut Vec<Task>) {
        self.in_column(|list| list.narrow(search));
    }

    fn hints(&self) -> Hints {
        &[
            (&[Binding::Play], "play"),
            (&[Binding::Append], "append"),
            (&[Binding::Remove], "remove"),
            (&[Binding::MoveDown, Binding::MoveUp], "move"),
            (&[Binding::Rename], "rename"),
            (&[Binding::Find], "find"),
        ]
    }
}
