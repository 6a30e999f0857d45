//! Waits for keys, which crossterm reads.
//!
//! crossterm's own wait would spin on a terminal that has hung up, and would try to read the shell's
//! input from the background. So the long wait is here, and crossterm is asked only once there is input.

use std::fs::File;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyEventKind};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::{BACKGROUND_POLL_INTERVAL, tty};
use crate::command::KeyName;

/// crossterm hands over the keys that it has read already only within a timeout, so this is not zero.
const READ_TIMEOUT: Duration = Duration::from_millis(200);

pub(super) struct Keyboard {
    tty: Arc<File>,
    /// Whether crossterm may have an event. One read can give it several.
    has_input: bool,
}

impl Keyboard {
    pub fn new(tty: Arc<File>) -> Self {
        Self { tty, has_input: false }
    }

    /// Waits for a key, and passes over pasted text. It returns `None` at the deadline, or if the
    /// terminal has gone.
    pub fn next(&mut self, deadline: Option<Instant>) -> Option<KeyName> {
        loop {
            if !self.has_input && !self.wait_for_input(deadline) {
                return None;
            }
            let polled = if tty::is_foreground() { event::poll(READ_TIMEOUT).ok() } else { None };
            self.has_input = polled == Some(true);
            if polled.is_none() {
                // The input is the shell's.
                thread::sleep(BACKGROUND_POLL_INTERVAL);
            } else if self.has_input
                && let Ok(Event::Key(event)) = event::read()
                && event.kind != KeyEventKind::Release
                && let Some(key) = KeyName::of_event(event)
            {
                return Some(key);
            }
        }
    }

    fn wait_for_input(&self, deadline: Option<Instant>) -> bool {
        loop {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let timeout = left.and_then(|left| Timespec::try_from(left).ok());
            let mut watched = [PollFd::new(&self.tty, PollFlags::IN)];
            if poll(&mut watched, timeout.as_ref()) != Err(Errno::INTR) {
                return watched[0].revents() == PollFlags::IN;
            }
        }
    }
}
