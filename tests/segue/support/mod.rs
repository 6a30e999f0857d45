pub mod beats;
pub mod collection;
pub mod icecast;
pub mod mpd;
pub mod pulse;
pub mod sandbox;
pub mod sound;
mod terminal;
pub mod web;

pub use pulse::{Pulse, Server};
pub use sandbox::{Process, Sandbox, until};
pub use sound::*;
pub use terminal::Terminal;

pub const SEGUE: &str = env!("CARGO_BIN_EXE_segue");
pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
