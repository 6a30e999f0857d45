//! The six views: what each holds, and what the keys do there.

mod files;
mod library;
mod list;
mod marks;
mod now;
mod playlists;
mod queue;
mod sounds;

pub use files::FilesView;
pub use library::{Column, LibraryView};
pub use list::List;
pub use marks::Marks;
pub use now::{NowPlayingView, Pane, PaneKind};
pub use playlists::PlaylistsView;
pub use queue::QueueView;
pub use sounds::SoundsView;

use super::keys::{Action, Hints};
use super::messages::{Picked, Task};
use crate::base::{Failure, Outcome};

pub trait View {
    /// The failure says why the key did nothing, and is shown on the last line.
    fn act(&mut self, action: Action, tasks: &mut Vec<Task>) -> Outcome;

    /// The tracks of the marked rows, or else of the chosen one.
    fn picked(&self) -> Option<Picked> {
        None
    }

    /// How many rows are marked.
    fn marked(&self) -> usize {
        0
    }

    fn unmark(&mut self) {}

    /// Chooses a row as a click does, and returns whether it was chosen already.
    fn point(&mut self, column: usize, row: usize, tasks: &mut Vec<Task>) -> bool;

    /// Moves to the column that the wheel is turned over.
    fn focus(&mut self, _column: usize) {}

    /// What it is narrowed by. Empty, it shows everything.
    fn search(&self) -> &str;

    fn narrow(&mut self, search: &str, tasks: &mut Vec<Task>);

    fn hints(&self) -> Hints;
}

fn nothing_is_current() -> Failure {
    Failure::new("there is no current track")
}

/// Why an action does nothing in a view that has no use for it.
pub fn not_here(action: Action) -> Failure {
    Failure::new(match action {
        Action::Move(_) | Action::Left | Action::Right => "there is nothing on that side",
        Action::Play(_) => "there is nothing here to play",
        Action::Remove | Action::RemoveAll => "only the queue and playlists have rows to remove",
        Action::Shift(_) => "only the queue and playlists have rows to move",
        Action::Mark => "there is nothing here to mark",
        Action::Rename => "only a playlist can be renamed",
        Action::Browse => "only the library can be browsed in another way",
        Action::ShowCurrent => "the current track is not in this view",
        Action::Rescan => "only the library can be scanned",
    })
}
