//! From key presses to commands.

use std::fs::File;
use std::io::Read;
use std::sync::Arc;
use std::thread;

use crossbeam_channel::Sender;

use super::{BACKGROUND_GLANCE, Request};
use crate::audio::Time;
use crate::base::{Outcome, spawn};
use crate::command::{Command, Fade, SeekTo, Setting, Skip, Status, Volume, VolumeChange};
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
    Plain(u8),
    /// By the last byte of its escape sequence: `A` up, `B` down, `C` right, `D` left.
    Arrow(u8),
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
    fn scan(&mut self, byte: u8) -> Option<Key> {
        let key;
        (*self, key) = match (&*self, byte) {
            (_, 0x1b) => (Self::Escape, None),
            (Self::Escape, b'[' | b'O') | (Self::Sequence, 0x20..=0x3f) => (Self::Sequence, None),
            (Self::Sequence, _) => (Self::Ground, Some(Key::Arrow(byte))),
            _ => (Self::Ground, Some(Key::Plain(byte.to_ascii_lowercase()))),
        };
        key
    }
}

fn command(key: Key, status: impl FnOnce() -> Status) -> Option<Command> {
    let fade = Fade::default();
    let volume = |step| Command::Volume(Volume::changing(VolumeChange::ByPercent(step)));
    Some(match key {
        Key::Plain(b' ') => Command::Toggle(fade),
        Key::Arrow(b'C') => Command::Seek { to: SeekTo::Forward(SEEK_STEP), fade },
        Key::Arrow(b'D') => Command::Seek { to: SeekTo::Back(SEEK_STEP), fade },
        Key::Arrow(b'A') | Key::Plain(b'+' | b'=') => volume(VOLUME_STEP),
        Key::Arrow(b'B') | Key::Plain(b'-') => volume(-VOLUME_STEP),
        Key::Plain(b'n') => Command::Next(Skip::default()),
        Key::Plain(b'p') => Command::Prev(Skip::default()),
        Key::Plain(b'}') => Command::Next(Skip { chapter: true, fade }),
        Key::Plain(b'{') => Command::Prev(Skip { chapter: true, fade }),
        Key::Plain(b']') => Command::Set(Setting::Speed { ratio: status().speed.stepped(1.0) }),
        Key::Plain(b'[') => Command::Set(Setting::Speed { ratio: status().speed.stepped(-1.0) }),
        Key::Plain(b'm') => Command::Mute { switch: None, fade },
        Key::Plain(b'q') => Command::Quit,
        Key::Plain(b's') => Command::Set(Setting::Shuffle { mode: (!status().shuffle).into() }),
        Key::Plain(b'r') => Command::Set(Setting::Repeat { mode: status().repeat.next() }),
        _ => return None,
    })
}

pub(super) fn listen(tty: Arc<File>, player: Remote, requests: Sender<Request>) -> Outcome {
    let listen = move || {
        let (mut scanner, mut bytes) = (Scanner::default(), [0; 64]);
        loop {
            // In the background, reading fails.
            let count = (&*tty).read(&mut bytes).unwrap_or(0);
            if count == 0 {
                thread::sleep(BACKGROUND_GLANCE);
            }
            for key in bytes[..count].iter().filter_map(|&byte| scanner.scan(byte)) {
                // A key that cannot apply, such as a seek in radio, does nothing.
                match command(key, || player.status()) {
                    Some(command) => drop(player.command(command)),
                    None if key == Key::Plain(b'?') => drop(requests.send(Request::ToggleHelp)),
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
            b"N\x1b[C\x1bOA\x1b[1;5D\x1bOQq".iter().filter_map(|&byte| scanner.scan(byte)).collect();
        let [right, up, left, f2] = [b'C', b'A', b'D', b'Q'].map(Key::Arrow);
        assert_eq!(keys, [Key::Plain(b'n'), right, up, left, f2, Key::Plain(b'q')]);
        assert!(command(f2, Status::default).is_none());
    }
}
