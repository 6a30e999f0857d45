//! The modes of the controlling terminal. They are global so that a signal or a panic can undo them.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex};

use rustix::termios::{self, InputModes, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

use crate::base::lock;

struct Modes {
    /// This is `None` unless keys are read.
    keyboard: Option<Arc<File>>,
    /// How the terminal was, while it is changed.
    original: Option<Termios>,
    engaged: bool,
    cursor_hidden: bool,
    marks_pastes: bool,
}

static MODES: Mutex<Modes> = Mutex::new(Modes {
    keyboard: None,
    original: None,
    engaged: false,
    cursor_hidden: false,
    marks_pastes: false,
});

/// Opens the terminal that crossterm reads. That is not standard input where this is a list or a sound.
pub(super) fn open() -> Option<Arc<File>> {
    // A process with no controlling terminal reads no keys, as they are another's.
    let mut tty = File::open("/dev/tty").ok()?;
    if io::stdin().is_terminal() {
        tty = io::stdin().as_fd().try_clone_to_owned().ok()?.into();
    }
    let tty = Arc::new(tty);
    lock(&MODES).keyboard = Some(tty.clone());
    Some(tty)
}

/// A job in the background leaves the terminal to the shell.
pub(super) fn is_foreground() -> bool {
    termios::tcgetpgrp(io::stderr()).ok().is_none_or(|group| group == rustix::process::getpgrp())
}

/// Has keys arrive one by one, unechoed. Ctrl-C and Ctrl-Z still send their signals.
pub(super) fn engage(hide_cursor: bool, takes_escapes: bool) {
    let modes = &mut *lock(&MODES);
    if modes.engaged {
        return;
    }
    modes.engaged = true;
    if let Some(tty) = &modes.keyboard
        && let Ok(mut changed) = termios::tcgetattr(tty)
    {
        modes.original.get_or_insert_with(|| changed.clone());
        changed.local_modes.remove(LocalModes::ICANON | LocalModes::ECHO);
        // Ctrl-S and Ctrl-Q are keys like any other.
        changed.input_modes.remove(InputModes::IXON);
        changed.special_codes[SpecialCodeIndex::VMIN] = 1;
        changed.special_codes[SpecialCodeIndex::VTIME] = 0;
        let _ = termios::tcsetattr(tty, OptionalActions::Now, &changed);
        modes.marks_pastes = takes_escapes && io::stderr().write_all(b"\x1b[?2004h").is_ok();
    }
    modes.cursor_hidden = hide_cursor && io::stderr().write_all(b"\x1b[?25l").is_ok();
}

/// Makes the next `engage` set the modes again.
pub(super) fn assume_reset() {
    lock(&MODES).engaged = false;
}

/// Leaves the terminal as it was found.
pub fn restore() {
    let modes = &mut *lock(&MODES);
    modes.engaged = false;
    if let Some(original) = modes.original.take()
        && let Some(tty) = &modes.keyboard
        && is_foreground()
    {
        let _ = termios::tcsetattr(tty, OptionalActions::Now, &original);
    }
    if std::mem::take(&mut modes.marks_pastes) && is_foreground() {
        let _ = io::stderr().write_all(b"\x1b[?2004l");
    }
    if std::mem::take(&mut modes.cursor_hidden) {
        let _ = io::stderr().write_all(b"\x1b[?25h");
    }
}
