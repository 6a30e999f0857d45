//! The modes of the controlling terminal. They are global so that a signal or a panic can undo them.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

use crate::base::lock;

struct Modes {
    /// This is `None` unless keys are read.
    keyboard: Option<Arc<File>>,
    /// How the terminal was, while it is changed.
    original: Option<Termios>,
    engaged: bool,
    cursor_hidden: bool,
}

static MODES: Mutex<Modes> =
    Mutex::new(Modes { keyboard: None, original: None, engaged: false, cursor_hidden: false });

/// Opens the terminal itself, and not standard input, which may be a list or a sound.
pub(super) fn open() -> Option<Arc<File>> {
    let tty = Arc::new(File::open("/dev/tty").ok()?);
    lock(&MODES).keyboard = Some(tty.clone());
    Some(tty)
}

/// A job in the background leaves the terminal to the shell.
pub(super) fn is_foreground() -> bool {
    termios::tcgetpgrp(io::stderr()).ok().is_none_or(|group| group == rustix::process::getpgrp())
}

/// Has keys arrive one by one, unechoed. Ctrl-C and Ctrl-Z still send their signals.
pub(super) fn engage(hide_cursor: bool) {
    let modes = &mut *lock(&MODES);
    if std::mem::replace(&mut modes.engaged, true) {
        return;
    }
    if let Some(tty) = &modes.keyboard
        && let Ok(mut changed) = termios::tcgetattr(tty)
    {
        modes.original.get_or_insert_with(|| changed.clone());
        changed.local_modes.remove(LocalModes::ICANON | LocalModes::ECHO);
        changed.special_codes[SpecialCodeIndex::VMIN] = 1;
        changed.special_codes[SpecialCodeIndex::VTIME] = 0;
        let _ = termios::tcsetattr(tty, OptionalActions::Now, &changed);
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
    if std::mem::take(&mut modes.cursor_hidden) {
        let _ = io::stderr().write_all(b"\x1b[?25h");
    }
}
