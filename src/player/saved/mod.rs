//! What a player keeps on disk: its state for a restart, one step of `undo`, and the bookmarks.

mod keeper;

mod bookmarks;
mod saver;
mod undo;

mod store;

mod format;

mod older;

pub(super) use bookmarks::{Bookmarker, Bookmarks};
pub(super) use format::Saved;
pub(super) use keeper::Keeper;
pub(super) use saver::Saver;
pub use store::StateStore;
pub(super) use undo::UndoFile;
