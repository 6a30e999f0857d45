//! Sound effects: the sounds in memory, and the voices that play them.

mod cache;
mod catalogue;
mod voices;

pub use cache::{Sound, Sounds};
pub(super) use voices::Effects;
