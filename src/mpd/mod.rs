//! The MPD protocol, so that MPD's clients drive the background player.
//!
//! Like every door, it sends `Command`s, and reads the snapshot and the library. Each client has a
//! thread, and writes to its socket with no lock held, so a slow client holds up no other.
//!
//! Each file imports only from those below it in this list.

// Sockets, and the lines and lists on one of them.
mod listener;
mod session;

// The table of commands, and what each does.
mod commands;

// What a command has to work with: its own client's state, and what all clients share.
mod writing;

mod client;

mod hub;

mod additions;
mod changes;
mod filter;
mod idle;

mod song;

mod catalogue;

mod places;

mod wire;

pub use listener::{Door, TcpAddress};

#[cfg(feature = "fuzzing")]
pub fn fuzz(bytes: &[u8]) {
    let catalogue = catalogue::MpdCatalogue::new(std::sync::Arc::default());
    if let Ok(words) = wire::words(&String::from_utf8_lossy(bytes))
        && let Some((_, arguments)) = words.split_first()
    {
        let _ = filter::FilterParser::new(&catalogue, true).parse(arguments);
    }
}
