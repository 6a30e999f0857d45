//! The rows of the library's three columns, and the cursor in each.

use std::sync::Arc;

use crate::ui::catalogue::{Group, Tree};
use crate::ui::cursor::{Cursor, Step};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Column {
    #[default]
    Groups,
    Albums,
    Tracks,
}

impl Column {
    pub const ALL: [Self; 3] = [Self::Groups, Self::Albums, Self::Tracks];
}

/// Names a row however the library is narrowed. A group's row for all of its tracks has the group's id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowId {
    pub group: usize,
    pub album: Option<u32>,
    pub track: Option<u32>,
}

/// The groups, the chosen group's albums, and the chosen album's tracks.
#[derive(Default)]
pub struct Columns {
    pub tree: Arc<Tree>,
    /// Whether the groups are shown. One that has several albums then has a row for all of its tracks.
    pub has_groups: bool,
    cursors: [Cursor; 3],
}

impl Columns {
    pub fn cursor(&self, column: Column) -> &Cursor {
        &self.cursors[column as usize]
    }

    pub fn chosen_row(&self, column: Column) -> usize {
        self.cursor(column).at
    }

    pub fn chosen_group(&self) -> Option<&Group> {
        self.tree.groups.get(self.chosen_row(Column::Groups))
    }

    pub fn chosen_track(&self) -> Option<u32> {
        self.tracks(Column::Tracks, self.chosen_row(Column::Tracks)).first().copied()
    }

    /// The albums start below the row for all tracks, if there is one.
    fn first_album_row(&self) -> usize {
        let has_several = self.chosen_group().is_some_and(|group| self.tree.albums(group).len() > 1);
        if self.has_groups && has_several { 1 } else { 0 }
    }

    /// Whether this row of the albums is the one for all tracks.
    pub fn is_all_tracks(&self, row: usize) -> bool {
        row < self.first_album_row()
    }

    pub fn shows_all_tracks(&self) -> bool {
        self.is_all_tracks(self.chosen_row(Column::Albums))
    }

    pub fn len(&self, column: Column) -> usize {
        let Some(group) = self.chosen_group() else { return 0 };
        match column {
            Column::Groups => self.tree.groups.len(),
            Column::Albums => self.first_album_row() + self.tree.albums(group).len(),
            Column::Tracks => self.tracks(Column::Albums, self.chosen_row(Column::Albums)).len(),
        }
    }

    /// The numbers of the tracks that a row stands for.
    pub fn tracks(&self, column: Column, row: usize) -> &[u32] {
        let tree = &self.tree;
        let Some(group) = self.chosen_group() else { return &[] };
        let tracks = match column {
            Column::Groups => tree.groups.get(row).map(|group| tree.group_tracks(group)),
            Column::Albums if self.is_all_tracks(row) => Some(tree.group_tracks(group)),
            Column::Albums => {
                tree.albums(group).get(row - self.first_album_row()).map(|album| tree.album_tracks(album))
            }
            Column::Tracks => self.tracks(Column::Albums, self.chosen_row(Column::Albums)).get(row..=row),
        };
        tracks.unwrap_or_default()
    }

    /// Returns whether the cursor moved. The columns to its right then start afresh.
    pub fn step(&mut self, column: Column, step: Step) -> bool {
        let len = self.len(column);
        if !self.cursors[column as usize].step(step, len) {
            return false;
        }
        self.restart_after(column);
        true
    }

    fn restart_after(&mut self, column: Column) {
        self.cursors[column as usize + 1..].fill_with(Cursor::default);
        if column == Column::Groups {
            self.cursors[Column::Albums as usize].at = self.first_album_row();
        }
    }

    pub fn go_to_top(&mut self) {
        self.cursors[Column::Groups as usize] = Cursor::default();
        self.restart_after(Column::Groups);
    }

    /// Chooses a group, and leaves the other cursors as near as they can be to their rows.
    pub fn stay_in(&mut self, group_row: usize) {
        self.cursors[Column::Groups as usize].step(Step::To(group_row), self.tree.groups.len());
        for column in [Column::Albums, Column::Tracks] {
            let len = self.len(column);
            self.cursors[column as usize].keep_within(len);
        }
    }

    /// The row of a group that has the track. That of `preferred` goes before the others.
    pub fn group_with(&self, track: u32, preferred: Option<usize>) -> Option<usize> {
        let mut rows = preferred.into_iter().chain(0..self.tree.groups.len());
        rows.find(|&row| self.tree.group_tracks(&self.tree.groups[row]).contains(&track))
    }

    /// Chooses a track of a group: in its album, or else `among_all` of the group's tracks.
    pub fn go_to(&mut self, group_row: usize, track: u32, among_all: bool) {
        self.cursors[Column::Groups as usize].at = group_row;
        let first_row = if among_all { 0 } else { self.first_album_row() };
        for album_row in first_row..self.len(Column::Albums) {
            if let Some(row) = self.tracks(Column::Albums, album_row).iter().position(|&other| other == track)
            {
                self.cursors[Column::Albums as usize].at = album_row;
                self.cursors[Column::Tracks as usize].at = row;
                return;
            }
        }
    }
}
