//! From keys to commands.

use std::fs::File;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;

use super::Request;
use super::board::Board;
use super::keyboard::{Key, Keyboard};
use crate::audio::Time;
use crate::base::{Outcome, lock, spawn};
use crate::command::{Command, Fade, KeyName, SeekTo, SettingsChange, Skip, Volume, VolumeChange};
use crate::player::{Caller, Remote};

const SEEK_STEP: Time = Time::millis(5000);
const VOLUME_STEP: f64 = 5.0;
/// An Enter that follows another this closely is a slip of the finger, or a key that is held down.
const DOUBLE_ENTER: Duration = Duration::from_millis(300);
/// The question whether to quit is withdrawn after this long, so that it cannot swallow a later GO.
const QUESTION_TIMEOUT: Duration = Duration::from_secs(10);

/// What `?` shows.
pub(super) fn help(has_cues: bool) -> Vec<&'static str> {
    let first: &[&str] = if has_cues {
        &["Enter go (not twice in 300 ms)", "↑/↓ cue back, skip", "+/- volume"]
    } else {
        &["↑/↓ volume"]
    };
    let common = [
        "Esc stop all",
        "space pause",
        "←/→ seek",
        "n/p next, previous",
        "{/} chapter",
        "[/] speed",
        "s shuffle",
        "r repeat",
        "m mute",
        "? help",
        if has_cues { "q quit (asks first)" } else { "q quit" },
    ];
    [first, &common].concat()
}

pub(super) fn listen(
    tty: Arc<File>,
    player: Remote,
    requests: Sender<Request>,
    board: Arc<Mutex<Board>>,
) -> Outcome {
    let mut listener = Listener { keyboard: Keyboard::new(tty), player, requests, board, last_enter: None };
    spawn("keys", move || {
        while let Some(key) = listener.keyboard.next(None) {
            listener.obey(key);
        }
    })?;
    Ok(())
}

struct Listener {
    keyboard: Keyboard,
    player: Remote,
    requests: Sender<Request>,
    board: Arc<Mutex<Board>>,
    last_enter: Option<Instant>,
}

impl Listener {
    fn obey(&mut self, key: Key) {
        if let Key::Named(name) = key
            && lock(&self.board).press(name)
        {
            self.player.wake();
            return;
        }
        match key {
            Key::Named(KeyName::Enter) => self.enter(),
            Key::Up if self.has_cues() => self.operate(Command::Go { label: None, back: true, skip: false }),
            Key::Down if self.has_cues() => {
                self.operate(Command::Go { label: None, back: false, skip: true })
            }
            Key::Named(KeyName::Character('q' | 'Q')) if self.has_cues() => self.ask_before_quitting(),
            Key::Named(KeyName::Character('?')) => self.request(Request::ToggleHelp),
            _ => {
                if let Some(command) = command(key, &self.player) {
                    // A key that cannot apply, such as a seek in radio, does nothing.
                    let _ = self.player.command(command);
                }
            }
        }
    }

    fn has_cues(&self) -> bool {
        !self.player.latest().cues.is_empty()
    }

    fn enter(&mut self) {
        if self.last_enter.is_none_or(|last| last.elapsed() >= DOUBLE_ENTER) {
            self.operate(Command::GO);
        }
        // The time is taken afterwards, because an Enter that came during a slow GO is read only now.
        self.last_enter = Some(Instant::now());
    }

    /// Sends a form of `go`. The operator of a show is told if it did nothing.
    fn operate(&self, go: Command) {
        let reply = self.player.run(go, Caller::default());
        if !self.has_cues() {
            return;
        }
        for message in reply.problems.iter().map(ToString::to_string).chain(reply.answer.remark()) {
            self.request(Request::Say(message));
        }
    }

    /// The key that answers does nothing else, so that an Esc for "no" does not stop the sound.
    fn ask_before_quitting(&mut self) {
        self.request(Request::AskToQuit);
        let answer = self.keyboard.next(Some(QUESTION_TIMEOUT));
        self.request(Request::WithdrawQuestion);
        if matches!(answer, Some(Key::Named(KeyName::Character('y' | 'Y' | 'q' | 'Q')))) {
            let _ = self.player.command(Command::Quit);
        }
    }

    fn request(&self, request: Request) {
        let _ = self.requests.send(request);
    }
}

/// The keys that every foreground player has.
fn command(key: Key, player: &Remote) -> Option<Command> {
    let fade = Fade::default();
    match key {
        Key::Escape => Some(Command::Stop { after: None, all: true, fade }),
        Key::Right => Some(Command::Seek { to: SeekTo::Forward(SEEK_STEP), fade }),
        Key::Left => Some(Command::Seek { to: SeekTo::Back(SEEK_STEP), fade }),
        Key::Up => Some(change_volume(VOLUME_STEP)),
        Key::Down => Some(change_volume(-VOLUME_STEP)),
        Key::Named(KeyName::Space) => Some(Command::Toggle(fade)),
        Key::Named(KeyName::Character(character)) => command_of_character(character, player),
        Key::Named(_) => None,
    }
}

fn command_of_character(character: char, player: &Remote) -> Option<Command> {
    let fade = Fade::default();
    let unchanged = SettingsChange::default();
    Some(match character.to_ascii_lowercase() {
        '+' | '=' => change_volume(VOLUME_STEP),
        '-' => change_volume(-VOLUME_STEP),
        'n' => Command::Next(Skip::default()),
        'p' => Command::Prev(Skip::default()),
        '}' => Command::Next(Skip { chapter: true, fade, ..Skip::default() }),
        '{' => Command::Prev(Skip { chapter: true, fade, ..Skip::default() }),
        ']' => SettingsChange { speed: Some(player.status().speed.stepped(1.0)), ..unchanged }.into(),
        '[' => SettingsChange { speed: Some(player.status().speed.stepped(-1.0)), ..unchanged }.into(),
        's' => SettingsChange { shuffle: Some((!player.status().shuffle).into()), ..unchanged }.into(),
        'r' => SettingsChange { repeat: Some(player.status().repeat.next()), ..unchanged }.into(),
        'm' => Command::Mute { switch: None, fade },
        'q' => Command::Quit,
        _ => return None,
    })
}

fn change_volume(percent: f64) -> Command {
    Command::Volume(Volume::changing(VolumeChange::ByPercent(percent)))
}
