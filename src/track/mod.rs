//! One entry of a queue: what is known about it, and the frames that playing it gives.

mod album;
mod chapters;
mod clip;
pub mod cover;
mod cut;
mod entry;
mod frames;
mod listing;
pub mod loudness;
mod options;

pub use album::{AlbumOrder, AlbumPlace};
pub use chapters::{ChapterListing, Chapters, CurrentChapter};
pub use clip::Clip;
pub use cut::Cut;
pub use entry::{Details, Entry, Label, Listed, Measured, Opened, Origin};
pub use frames::{FrameSource, replay_gain};
pub use listing::{Listing, MoreTags, file_name, track_name, year_of};
pub use options::{FolderOrder, Options, Sorting, Standby, TrackOptions};
