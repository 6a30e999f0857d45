//! Cue scripts: the shell's commands, one a line, on a clock that counts frames.

mod check;
mod endless;
mod lines;
mod runner;
mod schedule;
mod statement;
#[cfg(test)]
mod tests;

pub use check::{Checker, Venue};
pub use lines::Script;
pub use runner::{Audience, Runner};
