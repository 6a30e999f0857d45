//! How the threads that write and send tell of their failures. None of them is a failure of the music,
//! so none changes the exit code.

use std::fmt::Display;
use std::thread::{self, Thread};

use crossbeam_channel::{Receiver, Sender};

#[derive(Clone, PartialEq)]
pub struct Warning {
    pub message: String,
    /// Whether only the user can mend it, so that the status should show it too.
    pub needs_user: bool,
}

impl Warning {
    pub(super) fn passing(message: impl Display) -> Self {
        Self { message: message.to_string(), needs_user: false }
    }
}

#[derive(Clone)]
pub(super) struct Warner {
    sender: Sender<Warning>,
    player: Thread,
    last: Option<Warning>,
}

impl Warner {
    /// Call this on the player's thread.
    pub fn new() -> (Self, Receiver<Warning>) {
        let (sender, warnings) = crossbeam_channel::unbounded();
        (Self { sender, player: thread::current(), last: None }, warnings)
    }

    /// The same warning is not given twice in a row.
    pub fn warn(&mut self, warning: Warning) {
        if self.last.as_ref() != Some(&warning) {
            self.last = Some(warning.clone());
            let _ = self.sender.send(warning);
            self.player.unpark();
        }
    }

    pub fn recover(&mut self) {
        self.last = None;
    }
}
