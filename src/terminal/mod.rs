//! What a foreground player shows, and the keys that steer it. One thread follows the player's
//! notices and owns the screen; another reads keys and turns them into commands.

mod board;
mod keys;
mod screen;
mod tty;
mod view;

pub use tty::restore;

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, at, never, select};
use signal_hook::consts::{SIGCONT, SIGTSTP, SIGWINCH};
use signal_hook::iterator::Signals;

use crate::base::{Outcome, lock, spawn, system, text};
use crate::command::{Event, KeyName, State};
use crate::player::{Notice, Remote};
use board::Board;
use screen::Screen;
use view::View;

const FRAME: Duration = Duration::from_millis(125);
/// Changes that come faster than this are drawn together.
const LEAST_FRAME: Duration = Duration::from_millis(25);
/// A render that ends sooner gets no bar.
const LONG_RENDER: Duration = Duration::from_millis(400);
/// A shell sends no signal when it brings a running job to the foreground.
const BACKGROUND_POLL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq)]
pub enum Show {
    /// The display in a terminal, and elsewhere a line for each track if `list` is set.
    Player { list: bool },
    /// A bar for `-o`, toward this many seconds if they are known.
    Progress(Option<f64>),
    /// Only errors and warnings.
    Problems,
}

enum Request {
    ToggleHelp,
    Redraw,
    Signal(i32),
}

pub struct Console {
    screen: Arc<Mutex<Screen>>,
    board: Arc<Mutex<Board>>,
    requests: Sender<Request>,
    thread: Option<JoinHandle<()>>,
}

impl Console {
    pub fn start(
        notices: Receiver<(f64, Notice)>,
        player: Remote,
        show: Show,
        with_keys: bool,
    ) -> Outcome<Self> {
        let in_terminal = io::stderr().is_terminal();
        let can_draw = in_terminal && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb");
        let ((sender, requests), board) = (crossbeam_channel::unbounded(), Arc::<Mutex<Board>>::default());
        if in_terminal {
            system::survive_in_background();
            forward_signals(sender.clone())?;
            if with_keys && let Some(tty) = tty::open() {
                keys::listen(tty, player.clone(), sender.clone(), board.clone())?;
            }
        }
        let screen = Arc::new(Mutex::new(Screen::new()));
        let due = in_terminal.then(|| {
            Instant::now() + if matches!(show, Show::Progress(_)) { LONG_RENDER } else { Duration::ZERO }
        });
        let presenter = Presenter {
            screen: screen.clone(),
            player,
            show,
            in_terminal,
            can_draw,
            due,
            help: false,
            level: 0.0,
            board: board.clone(),
        };
        let thread = spawn("console", move || presenter.run(&notices, &requests))?;
        Ok(Self { screen, board, requests: sender, thread: Some(thread) })
    }

    /// Shows a script's next cues and its keys.
    pub fn set_agenda(&self, cues: Vec<String>, keys: Vec<(KeyName, String)>) {
        let mut board = lock(&self.board);
        if (&board.cues, &board.keys) != (&cues, &keys) {
            (board.cues, board.keys) = (cues, keys);
            let _ = self.requests.send(Request::Redraw);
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
        self.thread.take().map(JoinHandle::join);
        lock(&self.screen).clear();
        restore();
    }
}

fn forward_signals(requests: Sender<Request>) -> Outcome {
    let mut signals = Signals::new([SIGTSTP, SIGCONT, SIGWINCH])?;
    spawn("job-control", move || {
        drop(signals.forever().try_for_each(|signal| requests.send(Request::Signal(signal))))
    })
    .map(drop)
}

struct Presenter {
    screen: Arc<Mutex<Screen>>,
    player: Remote,
    show: Show,
    in_terminal: bool,
    can_draw: bool,
    /// When to draw next.
    due: Option<Instant>,
    help: bool,
    level: f32,
    board: Arc<Mutex<Board>>,
}

impl Presenter {
    fn run(mut self, notices: &Receiver<(f64, Notice)>, requests: &Receiver<Request>) {
        let is_drawn = self.in_terminal && matches!(self.show, Show::Player { .. });
        let mut changes = if is_drawn { self.player.watch() } else { never() };
        loop {
            if self.due.is_some_and(|due| due <= Instant::now()) {
                self.draw();
            }
            select! {
                recv(notices) -> notice => match notice {
                    Ok((_, notice)) => self.present(notice),
                    Err(_) => return,
                },
                recv(changes) -> change => match change {
                    Ok(()) => self.draw_soon(),
                    Err(_) => changes = never(),
                },
                recv(requests) -> request => request.into_iter().for_each(|request| self.grant(request)),
                recv(self.due.map_or_else(never, at)) -> _ => {}
            }
        }
    }

    fn draw_soon(&mut self) {
        let soon = Instant::now() + LEAST_FRAME;
        self.due = Some(self.due.map_or(soon, |due| due.min(soon))).filter(|_| self.in_terminal);
    }

    fn present(&mut self, notice: Notice) {
        let Show::Player { list } = self.show else {
            return self.complain(notice);
        };
        match notice {
            Notice::Event(Event::TrackFinished(end)) if self.can_draw && tty::is_foreground() => {
                let line = view::finished(&end.track.name(), Screen::width());
                lock(&self.screen).above(|| drop(writeln!(io::stderr(), "{line}")));
            }
            Notice::Event(Event::TrackStarted(track) | Event::Metadata(track)) if list && !self.can_draw => {
                let _ = writeln!(io::stdout(), "{}. {}", track.index, track.name());
            }
            other => self.complain(other),
        }
    }

    fn complain(&self, notice: Notice) {
        let message = match notice {
            Notice::Event(Event::Error { error, .. }) => error,
            Notice::Event(Event::DeviceLost) => {
                "the sound device is gone; waiting for it to come back".into()
            }
            Notice::Event(Event::StreamLost { path, error }) => format!("warning: {path} is away: {error}"),
            Notice::Event(Event::StreamBack { path }) => format!("{path} is back"),
            Notice::Warning(warning) => format!("warning: {warning}"),
            _ => return,
        };
        lock(&self.screen).above(|| text::complain(message));
    }

    fn grant(&mut self, request: Request) {
        match request {
            Request::ToggleHelp => self.help = !self.help,
            Request::Redraw => {}
            Request::Signal(SIGTSTP) => {
                lock(&self.screen).clear();
                restore();
                self.player
                    .monitor()
                    .hushed(|| drop(signal_hook::low_level::emulate_default_handler(SIGTSTP)));
            }
            // The shell has had the terminal meanwhile, and may have reset it.
            Request::Signal(SIGCONT) => tty::assume_reset(),
            Request::Signal(_) => lock(&self.screen).resize(),
        }
        self.draw_soon();
    }

    fn draw(&mut self) {
        if !tty::is_foreground() {
            lock(&self.screen).abandon();
            self.due = Some(Instant::now() + BACKGROUND_POLL_INTERVAL);
            return;
        }
        let draws = self.can_draw && self.show != Show::Problems;
        tty::engage(draws);
        self.due = None;
        if draws {
            let (view, moving) = self.view();
            lock(&self.screen).draw(view);
            self.due = moving.then(|| Instant::now() + FRAME);
        }
    }

    /// Also whether it changes by itself.
    fn view(&mut self) -> (View, bool) {
        if let Show::Progress(total) = self.show {
            let now = self.player.snapshot();
            return (view::progress(&now.status(), now.elapsed(), total, Screen::width()), true);
        }
        self.player.examine_upcoming();
        let status = self.player.status();
        let moving = status.state == State::Playing || status.state == State::Stopped && status.voices > 0;
        // The meter jumps up and sinks slowly, which is easier on the eye.
        let peak = self.player.monitor().level();
        self.level = if moving { peak.max(self.level * 0.6) } else { 0.0 };
        (
            view::player(&status, &lock(&self.board), self.level, self.help, Screen::width()),
            moving || status.state == State::Stopped,
        )
    }
}
