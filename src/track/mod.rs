//! One entry of a queue: what is known about it, and the frames that playing it gives.

mod album;
mod chapters;
pub mod cover;
mod cut;
mod entry;
pub mod loudness;

pub use album::AlbumPlace;
pub use chapters::Chapters;
pub use cut::Cut;
pub use entry::{Details, Entry, Label, Listed, Measured, Opened, Options, Origin, Standby};
