//! The terminal: its modes, what is typed, and putting a frame on it.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crossbeam_channel::Sender;
use ratatui_core::backend::Backend;
use ratatui_core::buffer::Buffer;
use ratatui_core::layout::{Position, Rect, Size};
use ratatui_crossterm::CrosstermBackend;
use ratatui_crossterm::crossterm::{event, terminal};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;

use super::cover::{Cell, Cover, Form, Graphics};
use super::messages::News;
use crate::base::{Failure, Outcome, spawn};

/// The other screen, no wrapping, clicks and the wheel, and marks around pasted text. crossterm would
/// also ask for every move of the mouse, and each would wake this process.
const ENTER: &str = "\x1b[?1049h\x1b[?7l\x1b[?1000h\x1b[?1006h\x1b[?2004h\x1b[?25l";
const LEAVE: &str = "\x1b[?2026l\x1b[0m\x1b[?2004l\x1b[?1006l\x1b[?1000l\x1b[?7h\x1b[?1049l\x1b[?25h";

static IS_ENGAGED: AtomicBool = AtomicBool::new(false);

pub fn check() -> Outcome {
    match io::stdout().is_terminal() && variable("TERM") != "dumb" {
        true => Ok(()),
        false => Err(Failure::usage("`ui` needs a terminal; `segue status` and `segue queue` print")),
    }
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
    out.write_all(bytes).and_then(|()| out.flush())
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

fn cell_pixels() -> Option<Size> {
    let window = terminal::window_size().ok()?;
    let size = Size::new(window.width.checked_div(window.columns)?, window.height.checked_div(window.rows)?);
    ((2..200).contains(&size.width) && (2..200).contains(&size.height)).then_some(size)
}

/// Asks for the terminal's attributes, among which 4 means sixels. An answer that comes too late is
/// dropped by the reader of keys.
fn has_sixels() -> bool {
    const TIMEOUT: Timespec = Timespec { tv_sec: 0, tv_nsec: 60_000_000 };
    let (input, mut answer, mut byte) = (io::stdin(), Vec::new(), [0]);
    let is_ready = |timeout| poll(&mut [PollFd::new(&input, PollFlags::IN)], Some(&timeout)) == Ok(1);
    // Keys that were typed ahead are worth more than a sharper cover.
    if cell_pixels().is_some()
        && input.is_terminal()
        && !is_ready(Timespec::default())
        && send(b"\x1b[c").is_ok()
    {
        while byte != *b"c"
            && answer.len() < 200
            && is_ready(TIMEOUT)
            && rustix::io::read(&input, &mut byte) == Ok(1)
        {
            answer.extend(byte);
        }
    }
    answer.split(|byte| b";c".contains(byte)).skip(1).any(|attribute| attribute == b"4")
}

pub struct Tty {
    graphics: Graphics,
    shown: Option<Buffer>,
    /// The frame before that. To map a new one each second would cost more than drawing it.
    spare: Buffer,
    /// The cover that the terminal itself has drawn.
    picture: Option<(Rect, Arc<Cover>)>,
    caret: Option<Position>,
}

impl Tty {
    pub fn open(news: Sender<News>) -> Outcome<Self> {
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT])?;
        engage().map_err(|error| Failure::io("cannot use the terminal", &error))?;
        let tty = Self {
            graphics: Graphics::of(variable, has_sixels),
            shown: None,
            spare: Buffer::default(),
            picture: None,
            caret: None,
        };
        let its_news = news.clone();
        spawn("signals", move || drop(signals.forever().try_for_each(|it| its_news.send(News::Signal(it)))))?;
        spawn("keys", move || {
            while event::read().is_ok_and(|event| news.send(News::Input(event)).is_ok()) {}
            let _ = news.send(News::Signal(SIGHUP));
        })?;
        Ok(tty)
    }

    pub fn has_colour(&self) -> bool {
        variable("NO_COLOR").is_empty()
    }

    fn area(&self) -> Rect {
        let window =
            rustix::termios::tcgetwinsize(io::stdout()).ok().filter(|it| it.ws_col > 0 && it.ws_row > 0);
        window.map_or(Rect::new(0, 0, 80, 24), |window| Rect::new(0, 0, window.ws_col, window.ws_row))
    }

    pub fn cell(&self) -> Cell {
        Cell { graphics: self.graphics, pixels: cell_pixels().unwrap_or(Cell::default().pixels) }
    }

    /// The next frame is drawn whole.
    pub fn forget_screen(&mut self) {
        self.shown = None;
    }

    /// Returns when the shell has let it go on.
    pub fn suspend(&mut self) {
        self.leave();
        let _ = signal_hook::low_level::emulate_default_handler(SIGTSTP);
    }

    fn leave(&mut self) {
        let _ = send(self.erase_picture().as_bytes());
        self.forget_screen();
        restore();
    }

    fn erase_picture(&mut self) -> &'static str {
        self.picture.take().filter(|_| self.graphics == Graphics::Kitty).map_or("", |_| Graphics::ERASE_KITTY)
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
        let is_same = |shown: &Buffer| shown.area == frame.area && self.picture == picture;
        let (before, mut out) = (self.shown.take().filter(is_same), Vec::new());
        let is_whole = before.is_none();
        if is_whole {
            write!(out, "{}\x1b[0m\x1b[2J", self.erase_picture())?;
        }
        let before = before.unwrap_or_else(|| Buffer::empty(frame.area));
        let [old, new] = from_first_change(&before, &frame);
        let changes = old.diff(&new);
        if is_whole || !changes.is_empty() || caret != self.caret {
            CrosstermBackend::new(&mut out).draw(changes.into_iter())?;
            if let Some((area, cover)) = picture.as_ref().filter(|_| is_whole)
                && let Form::Escapes(escapes) = &cover.form
            {
                write!(out, "\x1b[{};{}H{escapes}", area.y + 1, area.x + 1)?;
            }
            caret.iter().try_for_each(|at| write!(out, "\x1b[{};{}H\x1b[?25h", at.y + 1, at.x + 1))?;
            // A terminal that knows these marks shows the frame all at once.
            send(&[b"\x1b[?2026h\x1b[?25l", &out[..], b"\x1b[?2026l"].concat())?;
        }
        (self.shown, self.spare, self.picture, self.caret) = (Some(frame), before, picture, caret);
        Ok(())
    }
}

/// `diff` measures the width of every cell, and most frames change only the bar at the bottom.
fn from_first_change(before: &Buffer, after: &Buffer) -> [Buffer; 2] {
    let (area, width) = (after.area, usize::from(after.area.width).max(1));
    let rows = before.content.chunks(width).zip(after.content.chunks(width));
    let same = rows.take_while(|(old, new)| old == new).count();
    let area = Rect { y: area.y + same as u16, height: area.height - same as u16, ..area };
    [before, after].map(|it| Buffer { area, content: it.content[same * width..].to_vec() })
}

impl Drop for Tty {
    fn drop(&mut self) {
        self.leave();
    }
}
