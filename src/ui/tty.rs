//! The terminal: its modes, what is typed, and putting a frame on it.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crossbeam_channel::Sender;
use ratatui_core::buffer::Buffer;
use ratatui_core::layout::{Position, Rect, Size};
use ratatui_crossterm::crossterm::{event, terminal};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;

use super::cover::{Cell, Cover, Form, Graphics};
use super::messages::News;
use super::paint;
use crate::base::{Failure, Outcome, spawn};

/// Asks for the alternate screen, no wrapping, clicks and the wheel, and bracketed paste. crossterm would
/// also ask for every move of the mouse, and each would wake this process.
const ENTER: &str = "\x1b[?1049h\x1b[?7l\x1b[?1000h\x1b[?1006h\x1b[?2004h\x1b[?25l";
const LEAVE: &str = "\x1b[?2026l\x1b[0m\x1b[?2004l\x1b[?1006l\x1b[?1000l\x1b[?7h\x1b[?1049l\x1b[?25h";

static IS_ENGAGED: AtomicBool = AtomicBool::new(false);

pub fn check() -> Outcome {
    if !io::stdout().is_terminal() || variable("TERM") == "dumb" {
        return Err(Failure::usage("`ui` needs a terminal; `segue status` and `segue queue` print"));
    }
    Ok(())
}

/// Leaves the terminal as it was found, and returns whether the full screen was up.
pub fn restore() -> bool {
    let was_engaged = IS_ENGAGED.swap(false, Relaxed);
    if was_engaged {
        let _ = rustix::io::write(io::stdout(), LEAVE.as_bytes());
        let _ = terminal::disable_raw_mode();
    }
    was_engaged
}

fn engage() -> io::Result<()> {
    if !IS_ENGAGED.load(Relaxed) {
        terminal::enable_raw_mode()?;
        IS_ENGAGED.store(true, Relaxed);
        send(ENTER.as_bytes())?;
    }
    Ok(())
}

fn send(bytes: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes)?;
    out.flush()
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

fn cell_pixels() -> Option<Size> {
    let window = terminal::window_size().ok()?;
    let width = window.width.checked_div(window.columns)?;
    let height = window.height.checked_div(window.rows)?;
    let plausible = 2..200;
    if plausible.contains(&width) && plausible.contains(&height) {
        Some(Size { width, height })
    } else {
        None
    }
}

fn has_input_within(timeout: Timespec) -> bool {
    poll(&mut [PollFd::new(&io::stdin(), PollFlags::IN)], Some(&timeout)) == Ok(1)
}

/// Asks for the terminal's attributes, among which 4 means sixels. An answer that comes too late is
/// dropped by the reader of keys.
fn has_sixels() -> bool {
    const TIMEOUT: Timespec = Timespec { tv_sec: 0, tv_nsec: 60_000_000 };
    const MAX_ANSWER_BYTES: usize = 200;
    // Reading the answer would swallow any keys that were typed ahead.
    if cell_pixels().is_none() || !io::stdin().is_terminal() || has_input_within(Timespec::default()) {
        return false;
    }
    if send(b"\x1b[c").is_err() {
        return false;
    }
    let mut answer = Vec::new();
    while !answer.ends_with(b"c") && answer.len() < MAX_ANSWER_BYTES && has_input_within(TIMEOUT) {
        let mut byte = [0];
        if rustix::io::read(io::stdin(), &mut byte) != Ok(1) {
            break;
        }
        answer.extend(byte);
    }
    answer.split(|byte| b";c".contains(byte)).skip(1).any(|attribute| attribute == b"4")
}

fn forward_signals(mut signals: Signals, news: &Sender<News>) {
    for signal in signals.forever() {
        if news.send(News::Signal(signal)).is_err() {
            return;
        }
    }
}

fn forward_input(news: &Sender<News>) {
    while let Ok(event) = event::read() {
        if news.send(News::Input(event)).is_err() {
            return;
        }
    }
    // A terminal that cannot be read has been closed.
    let _ = news.send(News::Signal(SIGHUP));
}

pub struct Tty {
    graphics: Graphics,
    shown: Option<Buffer>,
    /// The memory of an earlier frame. Allocating a frame each second would cost more than drawing it.
    spare: Buffer,
    /// The cover that the terminal itself has drawn.
    picture: Option<(Rect, Arc<Cover>)>,
    caret: Option<Position>,
}

impl Tty {
    pub fn open(news: Sender<News>) -> Outcome<Self> {
        let signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT])?;
        engage().map_err(|error| Failure::io("cannot use the terminal", &error))?;
        let tty = Self {
            graphics: Graphics::of(variable, has_sixels),
            shown: None,
            spare: Buffer::default(),
            picture: None,
            caret: None,
        };
        let signal_news = news.clone();
        spawn("signals", move || forward_signals(signals, &signal_news))?;
        spawn("keys", move || forward_input(&news))?;
        Ok(tty)
    }

    pub fn has_colour(&self) -> bool {
        variable("NO_COLOR").is_empty()
    }

    fn area(&self) -> Rect {
        match rustix::termios::tcgetwinsize(io::stdout()) {
            Ok(window) if window.ws_col > 0 && window.ws_row > 0 => {
                Rect::new(0, 0, window.ws_col, window.ws_row)
            }
            _ => Rect::new(0, 0, 80, 24),
        }
    }

    pub fn cell(&self) -> Cell {
        Cell { graphics: self.graphics, pixels: cell_pixels().unwrap_or(Cell::default().pixels) }
    }

    /// Has the next frame drawn whole.
    pub fn forget_screen(&mut self) {
        self.shown = None;
    }

    /// Stops the process, and returns once the shell has continued it.
    pub fn suspend(&mut self) {
        self.leave();
        let _ = signal_hook::low_level::emulate_default_handler(SIGTSTP);
    }

    fn leave(&mut self) {
        let _ = send(self.erase_picture().as_bytes());
        self.forget_screen();
        restore();
    }

    /// Returns what must be sent to erase it. Only kitty's pictures outlast the clearing of the screen.
    fn erase_picture(&mut self) -> &'static str {
        let had_picture = self.picture.take().is_some();
        if had_picture && self.graphics == Graphics::Kitty { Graphics::ERASE_KITTY } else { "" }
    }

    pub fn blank_frame(&mut self) -> Buffer {
        let mut frame = std::mem::take(&mut self.spare);
        frame.resize(self.area());
        frame.reset();
        frame
    }

    /// Sends what differs from the last frame, in one write.
    pub fn paint(
        &mut self,
        frame: Buffer,
        cover: Option<(Rect, Arc<Cover>)>,
        caret: Option<Position>,
    ) -> Outcome {
        engage()?;
        let picture = cover.filter(|(_, cover)| matches!(cover.form, Form::Escapes(_)));
        let mut out = Vec::new();
        let before = match self.shown.take() {
            Some(shown) if shown.area == frame.area && self.picture == picture => shown,
            _ => {
                write!(out, "{}\x1b[0m\x1b[2J", self.erase_picture())?;
                if let Some((area, cover)) = &picture
                    && let Form::Escapes(escapes) = &cover.form
                {
                    paint::move_to(&mut out, area.as_position())?;
                    out.extend(escapes.as_bytes());
                }
                Buffer::empty(frame.area)
            }
        };
        let picture_area = picture.as_ref().map_or(Rect::ZERO, |(area, _)| *area);
        paint::changes(&mut out, &before, &frame, picture_area)?;
        if !out.is_empty() || caret != self.caret {
            if let Some(at) = caret {
                paint::caret(&mut out, &frame, at)?;
            }
            // A terminal that knows synchronised output shows the frame all at once.
            send(&[b"\x1b[?2026h\x1b[?25l", &out[..], b"\x1b[?2026l"].concat())?;
        }
        self.shown = Some(frame);
        self.spare = before;
        self.picture = picture;
        self.caret = caret;
        Ok(())
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        self.leave();
    }
}
