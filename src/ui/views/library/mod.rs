//! The library view: what its keys do, and how it keeps its place while the library changes.

mod columns;

pub use columns::Column;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Marks, View, not_here, nothing_is_current};
use crate::base::{Failure, Outcome};
use crate::keys::Binding;
use crate::library::{self, Index, Query};
use crate::track::Listing;
use crate::ui::catalogue::{Catalogue, Mode, Tree};
use crate::ui::cursor::Step;
use crate::ui::keys::{Action, Hints, QueueAt};
use crate::ui::messages::{CommandLine, LoadedLibrary, Picked, Task};
use columns::{Columns, RowId};

#[derive(Default)]
pub struct LibraryView {
    /// The latest one. The catalogue may still have the one before.
    pub index: Arc<Index>,
    pub offer: Option<PathBuf>,
    pub scanning: Option<String>,
    /// The player's current track.
    pub current: Option<Listing>,
    pub catalogue: Catalogue,
    pub columns: Columns,
    pub focus: Column,
    /// The catalogue has the mode before until a worker has made the new one.
    wanted_mode: Mode,
    has_catalogue: bool,
    /// Whether `o` was pressed while the next mode's catalogue was being made.
    owes_current: bool,
    search: String,
    /// How many tracks match.
    count: usize,
    marks: Marks<RowId>,
}

impl LibraryView {
    /// Ratings may have changed even if the index has not, so this always asks for a new catalogue.
    pub fn take_index(&mut self, loaded: LoadedLibrary, tasks: &mut Vec<Task>) {
        self.index = loaded.index;
        self.offer = loaded.offer;
        tasks.push(Task::MakeCatalogue(self.wanted_mode));
    }

    pub fn take_catalogue(&mut self, catalogue: Catalogue) {
        if catalogue.mode != self.wanted_mode {
            return;
        }
        self.has_catalogue = true;
        let old = std::mem::replace(&mut self.catalogue, catalogue);
        if old.mode != self.catalogue.mode || self.count == 0 && self.marks.is_empty() {
            self.apply_search();
            self.columns.go_to_top();
            self.marks.clear();
            if old.mode != self.catalogue.mode {
                self.focus = self.first_column();
            }
            if std::mem::take(&mut self.owes_current) {
                // The key has said so already if the library lacks the track.
                let _ = self.show_current();
            }
            return;
        }
        let group = self.columns.chosen_group().and_then(|group| self.group_named(&group.name));
        let track = self.columns.chosen_track().and_then(|track| self.catalogue.same_track(&old, track));
        self.show_again(group, track);
        for mark in std::mem::take(&mut self.marks).or_chosen(None) {
            if let Some(mark) = self.same_row(&old, mark) {
                self.marks.toggle(mark);
            }
        }
    }

    /// Whether the rows are those of the latest index.
    pub fn is_loaded(&self) -> bool {
        self.has_catalogue && (self.index.len() == 0 || self.catalogue.index.len() > 0)
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn first_column(&self) -> Column {
        if self.catalogue.mode.has_groups() { Column::Groups } else { Column::Albums }
    }

    pub fn is_marked(&self, column: Column, row: usize) -> bool {
        self.row_id(column, row).is_some_and(|id| self.marks.contains(&id))
    }

    fn row_id(&self, column: Column, row: usize) -> Option<RowId> {
        let track = *self.columns.tracks(column, row).first()?;
        let group = self.columns.chosen_group()?.id;
        let album = Some(self.catalogue.album_of(track));
        Some(match column {
            Column::Groups => RowId { group: self.columns.tree.groups[row].id, album: None, track: None },
            Column::Albums if self.columns.is_all_tracks(row) => RowId { group, album: None, track: None },
            Column::Albums => RowId { group, album, track: None },
            Column::Tracks => RowId { group, album, track: Some(track) },
        })
    }

    fn chosen_id(&self) -> Option<RowId> {
        self.row_id(self.focus, self.columns.chosen_row(self.focus))
    }

    fn group_named(&self, name: &str) -> Option<usize> {
        self.catalogue.tree.groups.iter().position(|group| *group.name == *name)
    }

    /// The id that a row of an earlier catalogue has now.
    fn same_row(&self, old: &Catalogue, id: RowId) -> Option<RowId> {
        let group = self.group_named(&old.tree.groups[id.group].name)?;
        let Some(album) = id.album else { return Some(RowId { group, ..id }) };
        let tracks = if id.track.is_some() { id.track.as_slice() } else { old.whole_album(album) };
        let survivor = tracks.iter().find_map(|&track| self.catalogue.same_track(old, track))?;
        Some(RowId {
            group,
            album: Some(self.catalogue.album_of(survivor)),
            track: id.track.map(|_| survivor),
        })
    }

    /// The cursors are out of place afterwards.
    fn apply_search(&mut self) {
        let Catalogue { index, tree, mode, .. } = &self.catalogue;
        self.columns.has_groups = mode.has_groups();
        if self.search.trim().is_empty() {
            self.count = index.len() as usize;
            self.columns.tree = Arc::clone(tree);
            return;
        }
        let found = library::search(index, &Query::new(&self.search)).unwrap_or_default();
        let mut is_found = vec![false; index.len() as usize];
        for track in &found {
            is_found[track.number as usize] = true;
        }
        self.count = found.len();
        self.columns.tree = Arc::new(tree.narrowed(&is_found));
    }

    /// Makes the rows anew, and puts the cursors back on a track of the group with that id. If the track has
    /// left the group, as it does when it is rated, they stay in the group.
    fn show_again(&mut self, group: Option<usize>, track: Option<u32>) {
        let among_all = self.columns.shows_all_tracks();
        self.apply_search();
        let own_row = group.and_then(|id| self.columns.tree.row_of(id));
        if let Some(track) = track
            && let Some(row) = self.columns.group_with(track, own_row)
            && own_row.is_none_or(|own_row| own_row == row)
        {
            self.columns.go_to(row, track, among_all);
        } else {
            self.columns.stay_in(own_row.unwrap_or(self.columns.chosen_row(Column::Groups)));
        }
    }

    /// It drops a search that hides the track.
    fn show_current(&mut self) -> Outcome {
        let current = self.current.as_ref().ok_or_else(nothing_is_current)?;
        let track = self
            .catalogue
            .find(current)
            .ok_or_else(|| Failure::new("the current track is not in the library"))?;
        self.owes_current = self.wanted_mode != self.catalogue.mode;
        if self.columns.group_with(track, None).is_none() {
            self.narrow("", &mut Vec::new());
        }
        let chosen = self.columns.chosen_group().map(|_| self.columns.chosen_row(Column::Groups));
        if let Some(row) = self.columns.group_with(track, chosen) {
            self.columns.go_to(row, track, Some(row) == chosen && self.columns.shows_all_tracks());
            self.focus = Column::Tracks;
        }
        Ok(())
    }

    /// The tracks of the marked rows, each once, or else of the chosen row. A marked row that the search hides
    /// counts whole.
    fn picked_tracks(&self) -> Vec<u32> {
        let mut tracks = Vec::new();
        for id in self.marks.or_chosen(self.chosen_id()) {
            let shown = tracks_in(&self.columns.tree, &id);
            tracks.extend(shown.or_else(|| tracks_in(&self.catalogue.tree, &id)).unwrap_or_default());
        }
        if self.marks.len() > 1 {
            let mut seen = HashSet::new();
            tracks.retain(|&track| seen.insert(track));
        }
        tracks
    }

    fn sources(&self, tracks: &[u32]) -> Vec<OsString> {
        tracks.iter().map(|&track| self.catalogue.index.track(track).source().into()).collect()
    }

    fn play(&mut self, when: QueueAt, tasks: &mut Vec<Task>) -> Outcome {
        if matches!(when, QueueAt::Now | QueueAt::Instead)
            && self.focus == Column::Tracks
            && self.marks.is_empty()
            && let Some(track) = self.columns.chosen_track()
        {
            tasks.push(Task::Send(self.playing_from(track, when)));
            return Ok(());
        }
        let tracks = self.picked_tracks();
        if tracks.is_empty() {
            return Err(not_here(Action::Play(when)));
        }
        tasks.push(Task::Send(CommandLine::adding(when, self.sources(&tracks))));
        // Appending moves on, so that a held key queues one row after another.
        if when == QueueAt::Last && self.marks.is_empty() {
            self.columns.step(self.focus, Step::By(1));
        }
        self.marks.clear();
        Ok(())
    }

    /// Plays a track's whole album from there, or the list of all tracks if that is what is shown.
    fn playing_from(&self, track: u32, when: QueueAt) -> CommandLine {
        let tracks = if self.columns.shows_all_tracks() {
            self.columns.tracks(Column::Albums, self.columns.chosen_row(Column::Albums))
        } else {
            self.catalogue.whole_album(self.catalogue.album_of(track))
        };
        let place = tracks.iter().position(|&other| other == track).unwrap_or(0);
        CommandLine::playing_from(when, self.sources(tracks), place)
    }

    fn move_focus(&mut self, action: Action) -> Outcome {
        self.focus = match (action, self.focus) {
            (Action::Left, Column::Albums) if self.catalogue.mode.has_groups() => Column::Groups,
            (Action::Left, Column::Tracks) | (Action::Right, Column::Groups) => Column::Albums,
            (Action::Right, Column::Albums) => Column::Tracks,
            _ => return Err(not_here(action)),
        };
        Ok(())
    }
}

/// The tracks of a row, if the tree has that row.
fn tracks_in<'a>(tree: &'a Tree, id: &'a RowId) -> Option<&'a [u32]> {
    if id.track.is_some() {
        return Some(id.track.as_slice());
    }
    let group = &tree.groups[tree.row_of(id.group)?];
    let Some(wanted) = id.album else { return Some(tree.group_tracks(group)) };
    tree.albums(group).iter().find(|album| album.id == wanted).map(|album| tree.album_tracks(album))
}

impl View for LibraryView {
    fn act(&mut self, action: Action, tasks: &mut Vec<Task>) -> Outcome {
        match action {
            Action::Move(step) => {
                self.columns.step(self.focus, step);
            }
            Action::Left | Action::Right => self.move_focus(action)?,
            Action::Play(QueueAt::Now) if self.offer.is_some() && self.scanning.is_none() => {
                tasks.push(Task::Scan)
            }
            Action::Play(when) => self.play(when, tasks)?,
            Action::Mark => {
                self.marks.toggle(self.chosen_id().ok_or_else(|| not_here(action))?);
                self.columns.step(self.focus, Step::By(1));
            }
            Action::Browse if self.index.len() == 0 => return Err(Failure::new("the library is empty")),
            Action::Browse => {
                self.wanted_mode = self.wanted_mode.next();
                tasks.push(Task::MakeCatalogue(self.wanted_mode));
            }
            Action::ShowCurrent => self.show_current()?,
            _ => return Err(not_here(action)),
        }
        Ok(())
    }

    fn picked(&self) -> Option<Picked> {
        let tracks = self.picked_tracks();
        if tracks.is_empty() { None } else { Some(Picked::Sources(self.sources(&tracks))) }
    }

    fn marked(&self) -> usize {
        self.marks.len()
    }

    fn unmark(&mut self) {
        self.marks.clear();
    }

    fn point(&mut self, column: usize, row: usize, _: &mut Vec<Task>) -> bool {
        let had_focus = self.focus == Column::ALL[column];
        self.focus = Column::ALL[column];
        let has_moved = self.columns.step(self.focus, Step::To(row));
        had_focus && !has_moved
    }

    fn focus(&mut self, column: usize) {
        self.focus = Column::ALL[column];
    }

    fn search(&self) -> &str {
        &self.search
    }

    /// A new search starts at its first match, and widening keeps the track that was found.
    fn narrow(&mut self, search: &str, _: &mut Vec<Task>) {
        self.search = search.into();
        if search.is_empty() {
            self.show_again(self.columns.chosen_group().map(|group| group.id), self.columns.chosen_track());
        } else {
            self.apply_search();
            self.columns.go_to_top();
        }
    }

    fn hints(&self) -> Hints {
        match self.index.len() {
            0 if self.offer.is_some() => {
                &[(&[Binding::Play], "scan"), (&[Binding::View(3)], "files"), (&[Binding::Prompt], "command")]
            }
            0 => &[(&[Binding::View(3)], "files"), (&[Binding::Prompt], "command")],
            _ => &[
                (&[Binding::Play], "play"),
                (&[Binding::Append], "append"),
                (&[Binding::PlayNext], "play next"),
                (&[Binding::Find], "find"),
                (&[Binding::Browse], "browse by"),
                (&[Binding::Left, Binding::Right], "column"),
                (&[Binding::Scan], "scan"),
            ],
        }
    }
}
