//! The queue and the position on disk, for `resume` and for the one step of `undo` that is kept there;
//! and the bookmarks.

mod keeper;

mod bookmarks;
mod saver;
mod shelf;

mod store;

mod format;

pub(super) use bookmarks::{Bookmarker, Bookmarks};
pub(super) use keeper::Keeper;
pub(super) use saver::Saver;
pub(super) use shelf::Shelf;
pub use store::Store;
