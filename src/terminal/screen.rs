//! Puts a view on the terminal, and takes it off again.

use std::io::{self, Write};

use console::Term;

use super::view::StatusLines;

/// A terminal that draws a line wider than it was measured must not wrap it, or its rows could not be counted.
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";
const CLEAR_TO_END_OF_LINE: &str = "\x1b[K";
const CLEAR_TO_END_OF_SCREEN: &str = "\x1b[J";

pub(super) struct Screen {
    shown: Option<Drawing>,
}

struct Drawing {
    view: StatusLines,
    /// The terminal had this width when the view was drawn.
    width: usize,
}

impl Drawing {
    /// Returns what moves the cursor from the end of the view to its start. If the window has narrowed
    /// since, the terminal has wrapped the lines.
    fn rewind(&self) -> String {
        let width = Screen::width().max(1);
        let rows: usize = self.view.line_widths().iter().map(|line| line.div_ceil(width).max(1)).sum();
        if rows > 1 { format!("\r\x1b[{}A", rows - 1) } else { "\r".into() }
    }
}

impl Screen {
    pub fn new() -> Self {
        Self { shown: None }
    }

    pub fn width() -> usize {
        Term::stderr().size().1.into()
    }

    pub fn height() -> usize {
        Term::stderr().size().0.into()
    }

    /// A view that is on the screen already is not drawn again.
    pub fn draw(&mut self, view: StatusLines) {
        self.resize();
        let rewind = match &self.shown {
            Some(shown) if shown.view == view => return,
            Some(shown) => shown.rewind(),
            None => String::new(),
        };
        let lines = view.text().replace('\n', &format!("{CLEAR_TO_END_OF_LINE}\r\n"));
        send(&format!("{rewind}{WRAP_OFF}{lines}{CLEAR_TO_END_OF_SCREEN}{WRAP_ON}"));
        self.shown = Some(Drawing { view, width: Self::width() });
    }

    /// Takes off a view that was drawn for another width.
    pub fn resize(&mut self) {
        if self.shown.as_ref().is_some_and(|shown| shown.width != Self::width()) {
            self.clear();
        }
    }

    pub fn above<T>(&mut self, print: impl FnOnce() -> T) -> T {
        self.resize();
        let view = self.shown.as_ref().map(|shown| shown.view.clone());
        self.clear();
        let result = print();
        if let Some(view) = view {
            self.draw(view);
        }
        result
    }

    pub fn clear(&mut self) {
        if let Some(shown) = self.shown.take() {
            send(&(shown.rewind() + CLEAR_TO_END_OF_SCREEN));
        }
    }

    /// Forgets what was drawn, without touching a screen that is now the shell's.
    pub fn abandon(&mut self) {
        self.shown = None;
    }
}

/// Nothing can be done if the terminal has been closed.
fn send(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
