//! From the bytes that a terminal sends to keys. It knows the sequences of xterm, tmux, rxvt and the
//! Linux console.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::BACKGROUND_POLL_INTERVAL;
use crate::command::KeyName;

/// A terminal sends a sequence in one piece, so an escape that nothing follows for this long is the Esc key.
const ESCAPE_TIMEOUT: Duration = Duration::from_millis(25);
/// A sequence that stays unfinished for this long is dropped, so that it does not swallow the next key.
const SEQUENCE_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Key {
    /// A script can bind this key.
    Named(KeyName),
    Up,
    Down,
    Left,
    Right,
    Escape,
}

pub(super) struct Keyboard {
    tty: Arc<File>,
    scanner: Scanner,
    pressed: VecDeque<Key>,
}

impl Keyboard {
    pub fn new(tty: Arc<File>) -> Self {
        Self { tty, scanner: Scanner::Ground, pressed: VecDeque::new() }
    }

    /// Waits for a key. It returns `None` if nothing is typed within the timeout.
    pub fn next(&mut self, timeout: Option<Duration>) -> Option<Key> {
        while self.pressed.is_empty() {
            if self.has_input(self.scanner.timeout().or(timeout)) {
                self.read();
            } else {
                match std::mem::replace(&mut self.scanner, Scanner::Ground) {
                    Scanner::Ground => return None,
                    Scanner::Escape => return Some(Key::Escape),
                    _ => {}
                }
            }
        }
        self.pressed.pop_front()
    }

    /// With no timeout, the wait is left to `read`.
    fn has_input(&self, timeout: Option<Duration>) -> bool {
        let Some(timeout) = timeout else { return true };
        let timeout = Timespec::try_from(timeout).unwrap_or_default();
        loop {
            match poll(&mut [PollFd::new(&self.tty, PollFlags::IN)], Some(&timeout)) {
                Err(Errno::INTR) => {}
                ready => return ready == Ok(1),
            }
        }
    }

    fn read(&mut self) {
        let mut bytes = [0; 64];
        // Reading fails while the job is in the background.
        let count = self.tty.read(&mut bytes).unwrap_or(0);
        if count == 0 {
            thread::sleep(BACKGROUND_POLL_INTERVAL);
        }
        for character in String::from_utf8_lossy(&bytes[..count]).chars() {
            self.pressed.extend(self.scanner.scan(character));
        }
    }
}

/// The place within an escape sequence, whose bytes must not be taken for keys.
#[derive(Clone, Copy)]
enum Scanner {
    Ground,
    Escape,
    /// The sequence's first number is being read.
    Number(u8),
    /// What follows the number tells of Shift, Alt and Ctrl, which make no other key here.
    Modifiers {
        number: u8,
    },
    /// The Linux console sends `ESC [ [ A` to `ESC [ [ E` for F1 to F5.
    LinuxFunction,
}

impl Scanner {
    fn timeout(self) -> Option<Duration> {
        match self {
            Self::Ground => None,
            Self::Escape => Some(ESCAPE_TIMEOUT),
            _ => Some(SEQUENCE_TIMEOUT),
        }
    }

    /// Returns the key that this character completes.
    fn scan(&mut self, character: char) -> Option<Key> {
        match (std::mem::replace(self, Self::Ground), character) {
            (_, '\x1b') => *self = Self::Escape,
            (Self::Escape, '[' | 'O') => *self = Self::Number(0),
            // Alt puts an escape before its key.
            (Self::Ground | Self::Escape, _) => return KeyName::of_character(character).map(Key::Named),
            (Self::Number(0), '[') => *self = Self::LinuxFunction,
            (Self::Number(number), '0'..='9') => {
                *self = Self::Number(number.saturating_mul(10).saturating_add(character as u8 - b'0'));
            }
            // rxvt ends a sequence with `$` for Shift.
            (Self::Number(number), '$') => return numbered_key(number),
            (Self::Number(number) | Self::Modifiers { number }, ' '..='?') => {
                *self = Self::Modifiers { number }
            }
            (Self::Number(number) | Self::Modifiers { number }, '~') => return numbered_key(number),
            (Self::Number(_) | Self::Modifiers { .. }, _) => return lettered_key(character),
            (Self::LinuxFunction, 'A'..='E') => return Some(function_key(character as u8 - b'A' + 1)),
            (Self::LinuxFunction, _) => {}
        }
        None
    }
}

fn function_key(number: u8) -> Key {
    Key::Named(KeyName::Function(number))
}

/// The key of `ESC [ NUMBER ~`.
fn numbered_key(number: u8) -> Option<Key> {
    match number {
        5 => Some(Key::Named(KeyName::PageUp)),
        6 => Some(Key::Named(KeyName::PageDown)),
        11..=15 => Some(function_key(number - 10)),
        17..=21 => Some(function_key(number - 11)),
        23 | 24 => Some(function_key(number - 12)),
        _ => None,
    }
}

/// The key of `ESC [ LETTER` and `ESC O LETTER`.
fn lettered_key(letter: char) -> Option<Key> {
    match letter {
        'A' => Some(Key::Up),
        'B' => Some(Key::Down),
        'C' => Some(Key::Right),
        'D' => Some(Key::Left),
        // This is the Enter of the keypad.
        'M' => Some(Key::Named(KeyName::Enter)),
        'P'..='S' => Some(function_key(letter as u8 - b'P' + 1)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys_of(typed: &str) -> Vec<Key> {
        let mut scanner = Scanner::Ground;
        typed.chars().filter_map(|character| scanner.scan(character)).collect()
    }

    #[test]
    fn no_byte_of_an_escape_sequence_is_a_key() {
        let [n, q] = ['n', 'q'].map(|character| Key::Named(KeyName::Character(character)));
        let unknown = "\x1b[3~\x1b[H\x1b[200~\x1b[99999~\x1b[[Z\x1b[3$\x1b[?1;2c";
        assert_eq!(
            keys_of(&format!("n\x1b[C\x1bOA\x1b[1;5D\x1b\x1b[B{unknown}q")),
            [n, Key::Right, Key::Up, Key::Left, Key::Down, q]
        );
    }

    #[test]
    fn each_terminal_has_its_twelve_function_keys() {
        let from_f6 = "\x1b[17~\x1b[18~\x1b[19~\x1b[20~\x1b[21~\x1b[23~\x1b[24~";
        for (terminal, up_to_f5) in [
            ("xterm and tmux", "\x1bOP\x1bOQ\x1bOR\x1bOS\x1b[15~"),
            ("xterm with Shift", "\x1b[1;2P\x1b[1;2Q\x1b[1;2R\x1b[1;2S\x1b[15;2~"),
            ("rxvt", "\x1b[11~\x1b[12~\x1b[13~\x1b[14~\x1b[15~"),
            ("the Linux console", "\x1b[[A\x1b[[B\x1b[[C\x1b[[D\x1b[[E"),
        ] {
            let all: Vec<_> = (1..=12).map(function_key).collect();
            assert_eq!(keys_of(&format!("{up_to_f5}{from_f6}")), all, "{terminal}");
        }
        let named = [KeyName::PageUp, KeyName::PageDown, KeyName::Enter, KeyName::Enter, KeyName::Space];
        assert_eq!(keys_of("\x1b[5~\x1b[6~\x1bOM\n "), named.map(Key::Named));
    }
}
