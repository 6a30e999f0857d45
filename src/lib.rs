//! segue plays music, cue scripts and sound effects. `docs/architecture.md` is the map.
//!
//! Each module imports only from those below it in this list.

#[cfg(feature = "fuzzing")]
pub mod fuzz;

// The doors.
mod cli;

mod ui;

mod completion;

mod ipc;

mod mpd;
#[cfg(target_os = "linux")]
mod mpris;
mod script;
mod terminal;

mod keys;

// What they lead to.
mod player;

mod lookup;

// What every door can say.
mod command;

mod library;

mod output;
mod playlist;
mod queue;

mod track;

mod decode;

mod mixer;
mod source;

// What all of them share.
mod audio;

mod base;

/// In debug builds, and so in every test, touching the heap in the audio callback aborts.
#[cfg(debug_assertions)]
#[global_allocator]
static ALLOCATOR: assert_no_alloc::AllocDisabler = assert_no_alloc::AllocDisabler;

/// The whole program. This is a library only so that the fuzz targets can link to it.
pub fn run() -> std::process::ExitCode {
    (cli::run() as u8).into()
}
