//! From keys to commands.

use std::fs::File;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;

use super::board::Board;
use super::keyboard::Keyboard;
use super::{DisplayRequest, Perform};
use crate::base::{Outcome, lock, spawn};
use crate::command::{Command, KeyName, SettingsChange};
use crate::keys::{Binding, KeyScope, Keymap, OwnKeys, TypedCommand};
use crate::player::Remote;

/// A GO that follows another this closely is a slip of the finger, or a key that is held down.
const DOUBLE_GO: Duration = Duration::from_millis(300);
/// The question whether to quit is withdrawn after this long, so that it cannot swallow a later GO.
const QUESTION_TIMEOUT: Duration = Duration::from_secs(10);

/// A script can gain or lose its cues while it runs, so both sets of keys are kept.
pub(super) struct Keymaps {
    plain: Keymap,
    with_cues: Keymap,
}

impl Keymaps {
    pub fn new(own: &OwnKeys) -> Self {
        Self { plain: Keymap::new(KeyScope::Foreground, own), with_cues: Keymap::new(KeyScope::Cues, own) }
    }

    pub fn get(&self, has_cues: bool) -> &Keymap {
        if has_cues { &self.with_cues } else { &self.plain }
    }
}

/// Runs the commands of keys, and tells the user what came of them.
#[derive(Clone)]
pub(super) struct Performer {
    pub player: Remote,
    pub requests: Sender<DisplayRequest>,
    pub perform: Perform,
}

impl Performer {
    fn run(&self, command: Command) {
        let (printed, remarks) = (self.perform)(&self.player, command);
        if !printed.is_empty() {
            self.request(DisplayRequest::Print(printed));
        }
        if !remarks.is_empty() {
            self.remark(remarks);
        }
    }

    /// The operator of a show keeps a record above the display, and so does a list of problems.
    fn remark(&self, mut remarks: Vec<String>) {
        if remarks.len() == 1 && !self.has_cues() {
            return self.request(DisplayRequest::Note(remarks.pop()));
        }
        for remark in remarks {
            self.request(DisplayRequest::Say(remark));
        }
    }

    fn has_cues(&self) -> bool {
        !self.player.latest().cues.is_empty()
    }

    fn request(&self, request: DisplayRequest) {
        let _ = self.requests.send(request);
    }
}

pub(super) fn listen(
    tty: Arc<File>,
    keymaps: Arc<Keymaps>,
    board: Arc<Mutex<Board>>,
    performer: Performer,
) -> Outcome {
    let mut listener = KeyListener { keyboard: Keyboard::new(tty), board, performer, last_go: None };
    spawn("keys", move || {
        while let Some(key) = listener.keyboard.next(None) {
            let keymap = keymaps.get(listener.performer.has_cues());
            if let Err(failure) = listener.obey(key, keymap) {
                listener.performer.remark(vec![failure.message]);
            }
        }
    })?;
    Ok(())
}

struct KeyListener {
    keyboard: Keyboard,
    board: Arc<Mutex<Board>>,
    performer: Performer,
    last_go: Option<Instant>,
}

impl KeyListener {
    fn obey(&mut self, key: KeyName, keymap: &Keymap) -> Outcome {
        self.performer.request(DisplayRequest::Note(None));
        if self.give_to_script(key) || (!keymap.knows(key) && self.give_to_script(key.without_modifiers())) {
            return Ok(());
        }
        match keymap.get(key) {
            Some(Binding::Command(line)) => self.run(TypedCommand::parse(line)?, keymap)?,
            Some(Binding::Help) => self.performer.request(DisplayRequest::ToggleHelp),
            Some(Binding::Leave) => self.quit(keymap),
            other => match other.and_then(|action| self.change_of_settings(action)) {
                Some(change) => self.performer.run(change.into()),
                None => self.performer.request(DisplayRequest::Note(Some(keymap.why_nothing(key)))),
            },
        }
        Ok(())
    }

    /// Returns whether the key is the script's.
    fn give_to_script(&self, key: KeyName) -> bool {
        let is_taken = lock(&self.board).press(key);
        if is_taken {
            self.performer.player.wake();
        }
        is_taken
    }

    fn run(&mut self, typed: TypedCommand, keymap: &Keymap) -> Outcome {
        // A slow list must not hold up the key that stops everything.
        let takes_long = typed.takes_long() || matches!(typed.command, Command::Add(_));
        match typed.command {
            Command::Quit => self.quit(keymap),
            Command::Go { label: None, back: false, skip: false } => self.go(),
            command if takes_long => {
                let performer = self.performer.clone();
                spawn("key-command", move || performer.run(command))?;
            }
            command => self.performer.run(command),
        }
        Ok(())
    }

    fn change_of_settings(&self, action: Binding) -> Option<SettingsChange> {
        let status = self.performer.player.status();
        let mut change = SettingsChange::default();
        match action {
            Binding::Faster => change.speed = Some(status.speed.stepped(1.0)),
            Binding::Slower => change.speed = Some(status.speed.stepped(-1.0)),
            Binding::ToggleShuffle => change.shuffle = Some((!status.shuffle).into()),
            Binding::CycleRepeat => change.repeat = Some(status.repeat.next()),
            _ => return None,
        }
        Some(change)
    }

    fn go(&mut self) {
        if self.last_go.is_none_or(|last| last.elapsed() >= DOUBLE_GO) {
            self.performer.run(Command::GO);
        }
        // The time is taken afterwards, because a key that came during a slow GO is read only now.
        self.last_go = Some(Instant::now());
    }

    fn quit(&mut self, keymap: &Keymap) {
        if !self.performer.has_cues() || self.confirms_quitting(keymap) {
            let _ = self.performer.player.command(Command::Quit);
        }
    }

    /// The key that answers does nothing else, so that an Esc for "no" does not stop the sound.
    fn confirms_quitting(&mut self, keymap: &Keymap) -> bool {
        self.performer.request(DisplayRequest::AskToQuit);
        let answer = self.keyboard.next(Some(Instant::now() + QUESTION_TIMEOUT));
        self.performer.request(DisplayRequest::WithdrawQuestion);
        answer.is_some_and(|key| {
            matches!(key.character(), Some('y' | 'Y')) || keymap.get(key) == Some(Binding::Leave)
        })
    }
}
