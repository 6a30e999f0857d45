//! Sound effects: the sounds in memory or on their way, and the voices that play them.
//!
//! Each file imports only from those below it in this list.

mod voices;

mod voice;

mod groups;
mod stream;

mod cache;

mod heads;

mod sound;

mod supply;

mod reader;

mod recipe;

mod catalogue;

pub use cache::Sounds;
pub use catalogue::{sound_names, sounds_folder};
pub use sound::{Frames, Loading, Sound, SoundForm};
pub(super) use voices::Effects;
