//! From key presses to commands.

use std::fs::File;
use std::io::Read;
use std::sync::{Arc, Mutex};
use std::thread;

use crossbeam_channel::Sender;

use super::board::Board;
use super::{BACKGROUND_POLL_INTERVAL, Request};
use crate::audio::Time;
use crate::base::{Outcome, lock, spawn};
use crate::command::{Command, Fade, KeyName, SeekTo, SettingsChange, Skip, Status, Volume, VolumeChange};
use crate::player::Remote;

pub(super) const HELP: [&str; 11] = [
    "space pause",
    "←/→ seek",
    "↑/↓ volume",
    "n/p next, previous",
    "{/} chapter",
    "[/] speed",
    "s shuffle",
    "r repeat",
    "m mute",
    "? help",
    "q quit",
];
const SEEK_STEP: Time = Time::millis(5000);
const VOLUME_STEP: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Key {
    Plain(char),
    /// By the last character of its escape sequence: `A` up, `B` down, `C` right, `D` left.
    Arrow(char),
}

/// Where it is within an escape sequence, whose bytes must not be taken for keys.
#[derive(Default)]
enum Scanner {
    #[default]
    Ground,
    Escape,
    Sequence,
}

impl Scanner {
    fn scan(&mut self, letter: char) -> Option<Key> {
        let key;
        (*self, key) = match (&*self, letter) {
            (_, '\x1b') => (Self::Escape, None),
            (Self::Escape, '[' | 'O') | (Self::Sequence, ' '..='?') => (Self::Sequence, None),
            (Self::Sequence, _) => (Self::Ground, Some(Key::Arrow(letter))),
            _ => (Self::Ground, Some(Key::Plain(letter))),
        };
        key
    }
}

fn command(key: Key, status: impl FnOnce() -> Status) -> Option<Command> {
    let fade = Fade::default();
    let volume = |step| Command::Volume(Volume::changing(VolumeChange::ByPercent(step)));
    let key = if let Key::Plain(letter) = key { Key::Plain(letter.to_ascii_lowercase()) } else { key };
    Some(match key {
        Key::Plain('\r' | '\n') => Command::GO,
        Key::Plain(' ') => Command::Toggle(fade),
        Key::Arrow('C') => Command::Seek { to: SeekTo::Forward(SEEK_STEP), fade },
        Key::Arrow('D') => Command::Seek { to: SeekTo::Back(SEEK_STEP), fade },
        Key::Arrow('A') | Key::Plain('+' | '=') => volume(VOLUME_STEP),
        Key::Arrow('B') | Key::Plain('-') => volume(-VOLUME_STEP),
        Key::Plain('n') => Command::Next(Skip::default()),
        Key::Plain('p') => Command::Prev(Skip::default()),
        Key::Plain('}') => Command::Next(Skip { chapter: true, fade }),
        Key::Plain('{') => Command::Prev(Skip { chapter: true, fade }),
        Key::Plain(']') => {
            SettingsChange { speed: Some(status().speed.stepped(1.0)), ..Default::default() }.into()
        }
        Key::Plain('[') => {
            SettingsChange { speed: Some(status().speed.stepped(-1.0)), ..Default::default() }.into()
        }
        Key::Plain('m') => Command::Mute { switch: None, fade },
        Key::Plain('q') => Command::Quit,
        Key::Plain('s') => {
            SettingsChange { shuffle: Some((!status().shuffle).into()), ..Default::default() }.into()
        }
        Key::Plain('r') => {
            SettingsChange { repeat: Some(status().repeat.next()), ..Default::default() }.into()
        }
        _ => return None,
    })
}

pub(super) fn listen(
    tty: Arc<File>,
    player: Remote,
    requests: Sender<Request>,
    board: Arc<Mutex<Board>>,
) -> Outcome {
    let listen = move || {
        let (mut scanner, mut bytes) = (Scanner::default(), [0; 64]);
        loop {
            // In the background, reading fails.
            let count = (&*tty).read(&mut bytes).unwrap_or(0);
            if count == 0 {
                thread::sleep(BACKGROUND_POLL_INTERVAL);
            }
            for key in
                String::from_utf8_lossy(&bytes[..count]).chars().filter_map(|letter| scanner.scan(letter))
            {
                if let Key::Plain(letter) = key
                    && let Some(name) = KeyName::of_character(letter)
                    && lock(&board).press(name)
                {
                    player.wake();
                    continue;
                }
                // A key that cannot apply, such as a seek in radio, does nothing.
                match command(key, || player.status()) {
                    Some(command) => drop(player.command(command)),
                    None if key == Key::Plain('?') => drop(requests.send(Request::ToggleHelp)),
                    None => {}
                }
            }
        }
    };
    spawn("keys", listen).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_byte_of_an_escape_sequence_is_a_key() {
        let mut scanner = Scanner::default();
        let keys: Vec<_> =
            "n\x1b[C\x1bOA\x1b[1;5D\x1bOQq".chars().filter_map(|letter| scanner.scan(letter)).collect();
        let [right, up, left, f2] = ['C', 'A', 'D', 'Q'].map(Key::Arrow);
        assert_eq!(keys, [Key::Plain('n'), right, up, left, f2, Key::Plain('q')]);
        assert!(command(f2, Status::default).is_none());
    }
}
