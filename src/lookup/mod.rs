//! What can be found out with no player: the entries that sources or a query stand for, and their tags.

mod asker;
mod bookmarks;
mod entries;
mod history;
mod info;
mod known;
mod library;
mod lyrics;
mod playlists;
mod pool;
mod rate;
mod turns;
mod unplayable;

pub use asker::Asker;
pub use bookmarks::bookmarks;
pub use entries::without_standard_input;
pub use history::{plays, rating};
pub use info::{chapters, info};
pub use known::{KnownEntries, TagTimeout, is_unread, matcher, note_albums};
pub use library::{matches, sorted_matches, tend_library};
pub use lyrics::{LYRICS_TIMEOUT, LyricsReading, lyrics};
pub use playlists::{Adder, playlists};
pub use pool::{list_again, note_artists, renewed_pool};
pub use rate::render_rate;
pub use unplayable::{faults_of_all, plainly_unplayable};
