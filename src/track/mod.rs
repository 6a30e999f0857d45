//! One entry of a queue: what is known about it, and the frames that playing it gives.

mod album;
mod book;
mod chapters;
mod clip;
pub mod cover;
mod cut;
mod description;
mod edges;
mod entry;
mod episode;
mod frames;
mod label;
mod listing;
pub mod loudness;
mod options;
mod outline;
mod page;
mod stats;

pub use album::{AlbumPlace, FolderTrack, albums_of, names_in};
pub use book::{BookmarkKey, split_name};
pub use chapters::{ChapterListing, Chapters, CurrentChapter};
pub use clip::Clip;
pub use cut::Cut;
pub use description::{AudioFormat, Description};
pub use entry::{Details, Entry, Listed, Measured, Opened, Origin, lasting_url};
pub use episode::{Episode, EpisodeChapter};
pub use frames::{FrameSource, Title, replay_gain};
pub use label::Label;
pub use listing::{Listing, file_name, year_of};
pub use options::{FolderOrder, Options, Sorting, Standby, TrackOptions};
pub use outline::{Outline, Outro, Overlap, safe_from_joins};
pub use page::PageRow;
pub use stats::Stats;
