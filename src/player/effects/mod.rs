//! Sound effects: the sounds in memory or on their way, and the voices that play them.
//!
//! Each file imports only from those below it in this list.

mod voices;

mod voice;

mod groups;
mod stream;

mod cache;

mod catalogue;

pub use cache::{Frames, Sound, Sounds, Streaming};
pub use catalogue::{sound_names, sounds_folder};
pub(super) use voices::Effects;
