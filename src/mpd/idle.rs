//! What waits for each client between its commands: the subsystems that have changed, and messages.
//!
//! A client in `idle` has its thread waiting on the socket for `noidle`. So whoever raises a change
//! writes the answer, which is short and has been made room for.

use std::collections::BTreeSet;
use std::fs::File;
use std::sync::{Arc, Mutex};

use rustix::net::{SendFlags, Shutdown};

use crate::base::lock;

/// A set of subsystems, with a bit for each of [`NAMES`].
pub type Subsystems = u16;

pub const NAMES: [&str; 14] = [
    "database",
    "stored_playlist",
    "playlist",
    "player",
    "mixer",
    "output",
    "options",
    "sticker",
    "update",
    "subscription",
    "message",
    "neighbor",
    "mount",
    "partition",
];
pub const DATABASE: Subsystems = 1;
pub const STORED_PLAYLIST: Subsystems = 1 << 1;
pub const PLAYLIST: Subsystems = 1 << 2;
pub const PLAYER: Subsystems = 1 << 3;
pub const MIXER: Subsystems = 1 << 4;
pub const OUTPUT: Subsystems = 1 << 5;
pub const OPTIONS: Subsystems = 1 << 6;
pub const STICKER: Subsystems = 1 << 7;
pub const UPDATE: Subsystems = 1 << 8;
pub const SUBSCRIPTION: Subsystems = 1 << 9;
pub const MESSAGE: Subsystems = 1 << 10;

#[derive(Default)]
pub struct Mail {
    changed: Subsystems,
    /// What the client waits for, while it does.
    awaited: Option<Subsystems>,
    pub channels: BTreeSet<String>,
    /// Each with its channel.
    pub messages: Vec<(String, Arc<str>)>,
}

pub struct Mailbox {
    pub socket: Arc<File>,
    pub is_local: bool,
    pub mail: Mutex<Mail>,
}

impl Mailbox {
    pub fn raise(&self, subsystems: Subsystems) {
        let mut mail = lock(&self.mail);
        mail.changed |= subsystems;
        if mail.awaited.is_some_and(|awaited| awaited & mail.changed != 0) {
            self.answer(&mut mail);
        }
    }

    /// The socket must have room for the answer.
    pub fn wait_for(&self, subsystems: Subsystems) {
        lock(&self.mail).awaited = Some(subsystems);
        self.raise(0);
    }

    pub fn is_waiting(&self) -> bool {
        lock(&self.mail).awaited.is_some()
    }

    /// It does nothing if the answer has gone out already.
    pub fn stop_waiting(&self) {
        self.answer(&mut lock(&self.mail));
    }

    fn answer(&self, mail: &mut Mail) {
        let Some(due) = mail.awaited.take().map(|awaited| awaited & mail.changed) else { return };
        mail.changed &= !due;
        let names = NAMES.iter().enumerate().filter(|(bit, _)| due >> bit & 1 == 1);
        let text = names.fold(String::new(), |text, (_, name)| text + "changed: " + name + "\n") + "OK\n";
        if rustix::net::send(&self.socket, text.as_bytes(), SendFlags::DONTWAIT) != Ok(text.len()) {
            let _ = rustix::net::shutdown(&self.socket, Shutdown::Both);
        }
    }
}
