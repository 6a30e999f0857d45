//! The places at which tracks and books were left, and the speeds of books. All players and commands share
//! one file, and each changes only its own part of it, under a lock.
//!
//! Nothing looks at a user's media while it holds that lock, as their disk may have stalled.

mod changes;
mod forget;
mod parts;
mod under_way;

mod moves;

mod store;

pub use changes::{BookmarkChanges, TrackProgress};
pub use forget::forget;
pub use moves::moved_key;
pub(super) use moves::{add_moved_books, follow_moves};
pub use store::{Bookmark, BookmarkStore, location_of};
pub use under_way::UnderWay;
