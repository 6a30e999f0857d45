//! What waits for each client between its commands: the subsystems that have changed, and messages.
//!
//! A client in `idle` has its thread waiting on the socket for `noidle`. So whoever raises a change
//! writes the answer. That cannot block, because the answer is short and `idle` has waited for room.

use std::collections::BTreeSet;
use std::fs::File;
use std::sync::{Arc, Mutex};

use rustix::net::{SendFlags, Shutdown};

use crate::base::lock;

/// A set of subsystems, with a bit for each of [`NAMES`].
pub type Subsystems = u16;

const NAMES: [&str; 14] = [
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

/// Finds a subsystem by its name, in any letter case.
pub fn subsystem_named(name: &str) -> Option<Subsystems> {
    let bit = NAMES.iter().position(|known| known.eq_ignore_ascii_case(name))?;
    Some(1 << bit)
}

pub struct ChannelMessage {
    pub channel: String,
    pub text: Arc<str>,
}

#[derive(Default)]
pub struct Mail {
    /// The changes that the client has not been told of.
    changed: Subsystems,
    /// What the client waits for, while it is in `idle`.
    awaited: Option<Subsystems>,
    pub channels: BTreeSet<String>,
    pub messages: Vec<ChannelMessage>,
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
        self.answer_if_due(&mut mail);
    }

    /// Begins an `idle`. The socket must have room for the answer.
    pub fn wait_for(&self, subsystems: Subsystems) {
        let mut mail = lock(&self.mail);
        mail.awaited = Some(subsystems);
        self.answer_if_due(&mut mail);
    }

    pub fn is_waiting(&self) -> bool {
        lock(&self.mail).awaited.is_some()
    }

    /// Ends an `idle`, unless its answer has gone out already.
    pub fn stop_waiting(&self) {
        self.answer(&mut lock(&self.mail));
    }

    fn answer_if_due(&self, mail: &mut Mail) {
        if mail.awaited.is_some_and(|awaited| awaited & mail.changed != 0) {
            self.answer(mail);
        }
    }

    fn answer(&self, mail: &mut Mail) {
        let Some(awaited) = mail.awaited.take() else { return };
        let due = awaited & mail.changed;
        mail.changed &= !due;
        let mut text = String::new();
        for (bit, name) in NAMES.iter().enumerate() {
            if due & (1 << bit) != 0 {
                text += &format!("changed: {name}\n");
            }
        }
        text += "OK\n";
        if rustix::net::send(&self.socket, text.as_bytes(), SendFlags::DONTWAIT) != Ok(text.len()) {
            let _ = rustix::net::shutdown(&self.socket, Shutdown::Both);
        }
    }
}
