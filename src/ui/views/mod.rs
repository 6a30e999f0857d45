//! The five views: what each holds, and what the keys do there.

mod files;
mod library;
mod list;
mod playlists;
mod queue;
mod sounds;

pub use files::Files;
pub use library::Library;
pub use list::List;
pub use playlists::Playlists;
pub use queue::Queue;
pub use sounds::Sounds;

use super::keys::{Action, Hints};
use super::messages::Task;

pub trait View {
    fn act(&mut self, action: Action, tasks: &mut Vec<Task>);

    /// Chooses a row as a click does, and returns whether it was chosen already.
    fn point(&mut self, column: usize, row: usize, tasks: &mut Vec<Task>) -> bool;

    /// Moves to the column that the wheel is turned over.
    fn focus(&mut self, _column: usize) {}

    /// What it is narrowed by. Empty, it shows everything.
    fn search(&self) -> &str;

    fn narrow(&mut self, search: &str, tasks: &mut Vec<Task>);

    fn hints(&self) -> Hints;
}
