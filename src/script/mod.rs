//! Cue scripts: the shell's commands, one a line, on a clock that counts frames.
//!
//! Each file imports only from those below it in this list.

mod runner;
mod scene;

mod catch_up;
mod endless;
mod pipe;
mod rehearsal;
mod revision;

mod check;

mod passes;
mod sheet;

mod schedule;

mod ahead;
mod outline;
mod preview;

mod lines;
mod statement;

mod calendar;

#[cfg(test)]
mod tests;

pub use calendar::LocalTime;
pub use check::{Checker, Venue};
pub use lines::Script;
pub use runner::{Audience, Runner, ScriptStart};
pub use scene::give_scene;
