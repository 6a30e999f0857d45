//! The library: an index of the tags in the user's music folders, which every process shares through one file.
//!
//! Each file imports only from those below it in this list.

// Scans whenever the disk has changed.
mod watch;

#[cfg_attr(not(target_os = "linux"), path = "no_inotify.rs")]
mod inotify;

mod sorting;

// Ratings, plays and times added, for listings, queries and sorts.
mod stats;

// What the doors call: this process's copy of the index, and the scans that renew it.
mod keeper;

mod arrivals;
mod follow;
mod scan;

mod build;
mod unfinished;
mod walk;

mod ignore;
mod ranking;

mod artists;

// What users note of songs. It is their data, and is kept apart from the index.
mod added;
pub mod bookmarks;
pub mod history;
mod journal;
mod stickers;

mod moves;

mod roots;
mod spelling;

// Reading the index.
mod albums;
mod entries;
mod order;
mod search;

mod describe;

mod index;
mod query;

mod conditions;
mod format;

#[cfg(test)]
mod tests;

pub use albums::LibraryListing;
pub use artists::SortNames;
pub use describe::{Finding, Reach, describe, known_duration};
pub use entries::part_path;
pub use follow::rename_playlist;
pub use format::TextId;
pub use ignore::Ignored;
pub use index::{Folder, Index, Track};
pub use journal::Moves;
pub use keeper::{
    Update, as_it_is, for_many_files, held, last_changed, ready, set_announcer, set_encoding_source, status,
    update,
};
pub use order::Member;
pub use query::{FIELDS as QUERY_FIELDS, Query, QueryParser, Term};
pub use sorting::{SortOptions, SortOrder};
pub use spelling::{readings, spelt};
pub use stats::{MAX_STARS, StatsReader, TrackId, rate, search};
pub use stickers::Stickers;
pub use walk::{OnProgress, ScanProgress};
pub use watch::{Interest, Watcher};
