//! The socket: a command line in, a line of JSON out.
//!
//! Beside commands, a line may hold what only a shell's client knows:
//! - `--cwd FOLDER` before a command says where its relative paths start.
//! - `--attached` before a command says that the rest of the connection is the sound for `-`.
//! - `--sources SOURCE...` as a line of its own adds to the sources of the next command, so that a
//!   piped list is not bound by the length of a line.

mod client;
mod folder;
mod server;
mod session;

pub use client::{Connection, Request, list_players};
pub use folder::{Name, SocketFolder};
pub use server::{Claim, Server};

const CWD: &str = "--cwd";
const ATTACHED: &str = "--attached";
const SOURCES: &str = "--sources";
