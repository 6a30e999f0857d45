//! One entry of a queue: what is known about it, and the frames that playing it gives.

mod album;
pub mod cover;
mod cut;
mod entry;

pub use album::AlbumPlace;
pub use cut::Cut;
pub use entry::{Details, Entry, Label, Listed, Opened, Options, Origin};
