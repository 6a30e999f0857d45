//! The thread that follows the player's notices and owns the screen.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, at, never, select};
use signal_hook::consts::{SIGCONT, SIGTSTP};
use signal_hook::low_level::emulate_default_handler;

use super::board::Board;
use super::screen::Screen;
use super::view::{self, Panel, StatusLines};
use super::{BACKGROUND_POLL_INTERVAL, ConsoleMode, DisplayRequest, TrackLog, tty};
use crate::base::{lock, text, urls};
use crate::command::{Event, State, Status, TrackMention};
use crate::player::{Notice, Remote};

const FRAME_INTERVAL: Duration = Duration::from_millis(125);
/// Changes that come faster than this are drawn together.
const MIN_FRAME_INTERVAL: Duration = Duration::from_millis(25);
/// A render that ends sooner gets no bar.
const LONG_RENDER: Duration = Duration::from_millis(400);
const NOTE_TIME: Duration = Duration::from_secs(3);

pub(super) struct Presenter {
    screen: Arc<Mutex<Screen>>,
    board: Arc<Mutex<Board>>,
    player: Remote,
    show: ConsoleMode,
    in_terminal: bool,
    can_draw: bool,
    next_draw: Option<Instant>,
    panel: Panel,
    /// When the panel's note goes.
    note_end: Option<Instant>,
}

impl Presenter {
    pub fn new(
        screen: Arc<Mutex<Screen>>,
        board: Arc<Mutex<Board>>,
        player: Remote,
        show: ConsoleMode,
        panel: Panel,
    ) -> Self {
        let in_terminal = io::stderr().is_terminal();
        let can_draw = in_terminal && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb");
        let delay = if matches!(show, ConsoleMode::Progress(_)) { LONG_RENDER } else { Duration::ZERO };
        let next_draw = if in_terminal { Some(Instant::now() + delay) } else { None };
        Self { screen, board, player, show, in_terminal, can_draw, next_draw, panel, note_end: None }
    }

    pub fn run(mut self, notices: &Receiver<(f64, Notice)>, requests: &Receiver<DisplayRequest>) {
        let follows_changes = self.in_terminal && matches!(self.show, ConsoleMode::Player(_));
        let mut changes = if follows_changes { self.player.watch() } else { never() };
        loop {
            if self.next_draw.is_some_and(|time| time <= Instant::now()) {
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
                recv(requests) -> request => if let Ok(request) = request {
                    self.grant(request);
                },
                recv(self.next_draw.map_or_else(never, at)) -> _ => {}
            }
        }
    }

    fn draw_soon(&mut self) {
        if self.in_terminal {
            let soon = Instant::now() + MIN_FRAME_INTERVAL;
            self.next_draw = Some(self.next_draw.map_or(soon, |time| time.min(soon)));
        }
    }

    fn has_display(&self) -> bool {
        self.can_draw && matches!(self.show, ConsoleMode::Player(_))
    }

    fn present(&self, notice: Notice) {
        let event = match notice {
            Notice::Event(event) => event,
            Notice::Warning(warning) => return self.say(&format!("warning: {warning}")),
            Notice::Dropped(_) => return,
        };
        match event {
            Event::TrackFinished(end) if self.has_display() && tty::is_foreground() => {
                self.print(&view::finished(&end.track.name(), Screen::width()));
            }
            Event::TrackStarted(track) | Event::Metadata(track) if !self.can_draw => self.log(&track),
            Event::Error { error, .. } => self.say(&error),
            Event::DeviceLost => self.say("the sound device is gone; waiting for it to come back"),
            Event::StreamLost { path, error } => {
                self.say(&format!("warning: {} is away: {error}", urls::redact(&path)))
            }
            Event::StreamBack { path } => self.say(&format!("{} is back", urls::redact(&path))),
            Event::OutputLost { target, error, .. } => {
                self.say(&format!("the output {target} is lost: {error}"))
            }
            Event::OutputBack { target, .. } => self.say(&format!("the output {target} is back")),
            _ => {}
        }
    }

    fn log(&self, track: &TrackMention) {
        // The line is written in one piece, as a script prints its own beside it.
        let line = format!("{}. {}\n", track.index, track.name());
        let _ = match self.show {
            ConsoleMode::Player(TrackLog::Stdout) => io::stdout().write_all(line.as_bytes()),
            ConsoleMode::Player(TrackLog::Stderr) => io::stderr().write_all(line.as_bytes()),
            _ => Ok(()),
        };
    }

    fn say(&self, message: &str) {
        lock(&self.screen).above(|| text::complain(message));
    }

    fn print(&self, text: &str) {
        let _ = lock(&self.screen).above(|| writeln!(io::stderr(), "{}", text.trim_end()));
    }

    fn grant(&mut self, request: DisplayRequest) {
        match request {
            DisplayRequest::ToggleHelp => self.panel.shows_help = !self.panel.shows_help,
            DisplayRequest::Say(message) => self.say(&message),
            DisplayRequest::Print(text) => self.print(&text),
            DisplayRequest::Note(Some(note)) if !self.has_display() => self.say(&note),
            DisplayRequest::Note(note) => {
                self.note_end = note.as_ref().map(|_| Instant::now() + NOTE_TIME);
                self.panel.note = note;
            }
            DisplayRequest::AskToQuit if self.has_display() => self.panel.asks_to_quit = true,
            DisplayRequest::AskToQuit => self.say(view::QUIT_QUESTION),
            DisplayRequest::WithdrawQuestion => self.panel.asks_to_quit = false,
            DisplayRequest::Redraw => {}
            DisplayRequest::Signal(SIGTSTP) => {
                lock(&self.screen).clear();
                tty::restore();
                self.player.monitor().hushed(|| drop(emulate_default_handler(SIGTSTP)));
            }
            // The shell has had the terminal meanwhile, and may have reset it.
            DisplayRequest::Signal(SIGCONT) => tty::assume_reset(),
            DisplayRequest::Signal(_) => lock(&self.screen).resize(),
        }
        self.draw_soon();
    }

    fn draw(&mut self) {
        if !tty::is_foreground() {
            lock(&self.screen).abandon();
            self.next_draw = Some(Instant::now() + BACKGROUND_POLL_INTERVAL);
            return;
        }
        let draws = self.can_draw && self.show != ConsoleMode::Problems;
        tty::engage(draws, self.can_draw);
        self.next_draw = None;
        if !draws {
            return;
        }
        if self.note_end.take_if(|end| *end <= Instant::now()).is_some() {
            self.panel.note = None;
        }
        let mut is_paused = false;
        let view = if let ConsoleMode::Progress(total) = self.show {
            let snapshot = self.player.snapshot();
            view::progress(&snapshot.status(), snapshot.elapsed(), total, &self.panel, Screen::width())
        } else {
            self.player.examine_upcoming();
            let status = self.player.status();
            is_paused = status.state == State::Paused;
            self.player_view(&status)
        };
        lock(&self.screen).draw(view);
        self.next_draw = if is_paused { self.note_end } else { Some(Instant::now() + FRAME_INTERVAL) };
    }

    fn player_view(&mut self, status: &Status) -> StatusLines {
        let is_sounding =
            status.state == State::Playing || status.state == State::Stopped && status.voices > 0;
        // The meter jumps up and sinks slowly, which is easier on the eye.
        let peak = self.player.monitor().level();
        self.panel.level = if is_sounding { peak.max(self.panel.level * 0.6) } else { 0.0 };
        self.panel.set_cues(self.player.latest().cues.clone());
        view::player(status, &lock(&self.board), &self.panel, Screen::width(), Screen::height())
    }
}
