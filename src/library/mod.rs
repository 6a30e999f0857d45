//! The library: an index of the tags in the user's music folders, which every process shares through one file.
//!
//! Each file imports only from those below it in this list.

// What the doors call: this process's copy of the index, and the scans that renew it.
mod keeper;

mod scan;

mod build;
mod walk;

mod ignore;
mod ranking;

mod artists;

// What users note of songs. It is their data, and is kept apart from the index.
mod stickers;

mod moves;

mod spelling;

// Reading the index.
mod describe;

mod albums;
mod entries;
mod order;
mod search;
mod sorting;

mod index;
mod query;

mod format;

#[cfg(test)]
mod tests;

pub use albums::LibraryListing;
pub use describe::{Finding, Reach, describe};
pub use format::TextId;
pub use ignore::Ignored;
pub use index::{Folder, Index, Track};
pub use keeper::{
    Update, as_it_is, for_many_files, held, last_changed, ready, set_encoding_source, status, update,
};
pub use order::Member;
pub use query::{FIELDS as QUERY_FIELDS, Query, QueryParser, Term};
pub use sorting::{SortOptions, SortOrder};
pub use spelling::{readings, spelt};
pub use stickers::Stickers;
pub use walk::{Listener, Progress};
