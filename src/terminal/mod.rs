//! What a foreground player shows, and the keys that steer it. One thread follows the player's
//! notices and owns the screen; another reads keys and turns them into commands.

mod board;
mod keyboard;
mod keys;
mod presenter;
mod screen;
mod tty;
mod view;

pub use tty::restore;

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use signal_hook::consts::{SIGCONT, SIGTSTP, SIGWINCH};
use signal_hook::iterator::Signals;

use crate::base::{Outcome, lock, spawn, system};
use crate::command::{Command, KeyName};
use crate::keys::Preferences;
use crate::player::{Notice, Remote};
use board::Board;
use keys::{Keymaps, Performer};
use presenter::Presenter;
use screen::Screen;
use view::Panel;

/// A shell sends no signal when it brings a running job to the foreground.
const BACKGROUND_POLL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq)]
pub enum ConsoleMode {
    /// The display, or a line for each track where there is no terminal.
    Player(TrackLog),
    /// A bar for `-o`, toward this many seconds if they are known.
    Progress(Option<f64>),
    /// Only errors and warnings.
    Problems,
}

/// Where the line for each track goes.
#[derive(Clone, Copy, PartialEq)]
pub enum TrackLog {
    Stdout,
    Stderr,
    Off,
}

/// Runs a key's command. It returns what that prints, and its problems and remarks.
type Perform = fn(&Remote, Command) -> (String, Vec<String>);

/// A console that has these reads keys.
pub struct Controls {
    pub preferences: Preferences,
    pub perform: Perform,
}

enum DisplayRequest {
    ToggleHelp,
    /// Prints a message above the display.
    Say(String),
    /// Prints a command's answer above the display.
    Print(String),
    /// Shows a message within the display for a moment, or takes it away.
    Note(Option<String>),
    AskToQuit,
    WithdrawQuestion,
    Redraw,
    Signal(i32),
}

pub struct Console {
    screen: Arc<Mutex<Screen>>,
    board: Arc<Mutex<Board>>,
    requests: Sender<DisplayRequest>,
    thread: Option<JoinHandle<()>>,
}

impl Console {
    pub fn start(
        notices: Receiver<(f64, Notice)>,
        player: Remote,
        show: ConsoleMode,
        controls: Option<Controls>,
    ) -> Outcome<Self> {
        let (sender, requests) = crossbeam_channel::unbounded();
        let board = Arc::<Mutex<Board>>::default();
        let mut panel = Panel::default();
        if io::stderr().is_terminal() {
            system::survive_in_background();
            forward_signals(sender.clone())?;
            if let Some(Controls { preferences, perform }) = controls {
                panel.accent = preferences.accent;
                if let Some(tty) = tty::open() {
                    let keymaps = Arc::new(Keymaps::new(&preferences.keys));
                    let performer = Performer { player: player.clone(), requests: sender.clone(), perform };
                    keys::listen(tty, keymaps.clone(), board.clone(), performer)?;
                    panel.keymaps = Some(keymaps);
                }
            }
        }
        let screen = Arc::new(Mutex::new(Screen::new()));
        let presenter = Presenter::new(screen.clone(), board.clone(), player, show, panel);
        let thread = spawn("console", move || presenter.run(&notices, &requests))?;
        Ok(Self { screen, board, requests: sender, thread: Some(thread) })
    }

    /// Shows what a script has scheduled next, and its keys.
    pub fn set_agenda(&self, agenda: Vec<String>, keys: Vec<(KeyName, String)>) {
        let mut board = lock(&self.board);
        if board.agenda != agenda || board.keys != keys {
            board.agenda = agenda;
            board.keys = keys;
            let _ = self.requests.send(DisplayRequest::Redraw);
        }
    }

    /// One of those keys that has been pressed.
    pub fn take_key(&self) -> Option<KeyName> {
        lock(&self.board).pressed.pop_front()
    }

    /// Runs `print` with the display out of its way.
    pub fn above<T>(&self, print: impl FnOnce() -> T) -> T {
        lock(&self.screen).above(print)
    }
}

/// Waits for the last notices, so the player must be gone by then.
impl Drop for Console {
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
        lock(&self.screen).clear();
        restore();
    }
}

fn forward_signals(requests: Sender<DisplayRequest>) -> Outcome {
    let mut signals = Signals::new([SIGTSTP, SIGCONT, SIGWINCH])?;
    spawn("job-control", move || {
        for signal in signals.forever() {
            if requests.send(DisplayRequest::Signal(signal)).is_err() {
                break;
            }
        }
    })?;
    Ok(())
}
