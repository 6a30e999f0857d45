//! Sound effects: the sounds in memory, and the voices that play them.

mod cache;
mod catalogue;
mod voices;

pub use cache::{Sound, Sounds};
pub use catalogue::sound_names;
pub(super) use voices::Effects;
