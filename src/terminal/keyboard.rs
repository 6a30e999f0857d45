//! Waits for keys, which crossterm reads.
//!
//! crossterm's own wait would spin on a terminal that has hung up, and would try to read the shell's
//! input from the background. So the long wait is here, and crossterm is asked only once there is input.

use std::fs::File;
use std::iter;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::{BACKGROUND_POLL_INTERVAL, tty};
use crate::command::KeyName;

/// crossterm hands over the keys that it has read already only within a timeout, so this is not zero.
const READ_TIMEOUT: Duration = Duration::from_millis(200);
/// How long an Esc waits to see whether it is the start of another key's sequence.
const ESCAPE_TIMEOUT: Duration = Duration::from_millis(50);

pub(super) struct Keyboard {
    tty: Arc<File>,
    /// Whether crossterm may have an event. One read can give it several.
    has_input: bool,
    /// The key that came right after an Esc.
    held: Option<KeyEvent>,
}

impl Keyboard {
    pub fn new(tty: Arc<File>) -> Self {
        Self { tty, has_input: false, held: None }
    }

    /// Waits for a key, and passes over pasted text. It returns `None` at the deadline, or if the
    /// terminal has gone.
    pub fn next(&mut self, deadline: Option<Instant>) -> Option<KeyName> {
        loop {
            let event = self.held.take().or_else(|| self.next_event(deadline))?;
            let whole = if event.code == KeyCode::Esc { self.after_escape(event) } else { Some(event) };
            if let Some(key) = whole.and_then(KeyName::of_event) {
                return Some(key);
            }
        }
    }

    fn next_event(&mut self, deadline: Option<Instant>) -> Option<KeyEvent> {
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
                && let Some(event) = read_key()
            {
                return Some(event);
            }
        }
    }

    /// A slow link can split a key's sequence after its first byte, which crossterm then takes for Esc.
    /// That would stop a show.
    fn after_escape(&mut self, escape: KeyEvent) -> Option<KeyEvent> {
        let following = key_soon();
        if let Some(KeyCode::Char('[' | 'O')) = following.map(|event| event.code) {
            return key_of_sequence(iter::from_fn(|| key_soon()?.code.as_char())).map(KeyEvent::from);
        }
        self.held = following;
        Some(escape)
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

fn read_key() -> Option<KeyEvent> {
    match event::read() {
        Ok(Event::Key(event)) if event.kind != KeyEventKind::Release => Some(event),
        _ => None,
    }
}

fn key_soon() -> Option<KeyEvent> {
    if tty::is_foreground() && event::poll(ESCAPE_TIMEOUT).ok()? { read_key() } else { None }
}

/// Takes the rest of a sequence, up to its last character. A plain arrow counts, and other keys are dropped.
fn key_of_sequence(mut rest: impl Iterator<Item = char>) -> Option<KeyCode> {
    let is_last = |character: char| character.is_ascii_alphabetic() || character == '~';
    match rest.next()? {
        'A' => return Some(KeyCode::Up),
        'B' => return Some(KeyCode::Down),
        'C' => return Some(KeyCode::Right),
        'D' => return Some(KeyCode::Left),
        first if is_last(first) => {}
        _ => _ = rest.find(|&character| is_last(character)),
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rest_of_a_split_sequence_is_taken_and_no_more() {
        let cases = [
            ("A", Some(KeyCode::Up)),
            ("D", Some(KeyCode::Left)),
            ("P", None),
            ("15~", None),
            ("1;5C", None),
            ("[B", None),
        ];
        for (sequence, key) in cases {
            let typed = format!("{sequence}n");
            let mut rest = typed.chars();
            assert_eq!(key_of_sequence(&mut rest), key, "{sequence}");
            assert_eq!(rest.as_str(), "n", "{sequence}");
        }
    }
}
