//! Puts a view on the terminal with indicatif, and takes it off again.

use console::Term;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::view::View;

pub(super) struct Screen {
    shown: Option<Drawing>,
}

struct Drawing {
    bar: ProgressBar,
    view: View,
    /// The terminal had this width when the view was drawn.
    width: usize,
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
    pub fn draw(&mut self, view: View) {
        self.resize();
        if self.shown.as_ref().is_some_and(|shown| shown.view == view) {
            return;
        }
        // This target has no limit on its rate, which could drop the last frame before a pause.
        let fresh = || {
            ProgressBar::with_draw_target(
                None,
                ProgressDrawTarget::term_like(Box::new(Term::buffered_stderr())),
            )
        };
        let bar = self.shown.take().map_or_else(fresh, |shown| shown.bar);
        let template = if view.bar_width > 0 {
            format!("{{before}}{{bar:{}}}{{after}}", view.bar_width)
        } else {
            "{before}{after}".into()
        };
        let Ok(style) = ProgressStyle::with_template(&template) else { return };
        let text = |text: String| {
            move |_: &indicatif::ProgressState, out: &mut dyn std::fmt::Write| _ = out.write_str(&text)
        };
        bar.set_style(
            style
                .progress_chars("━─")
                .with_key("before", text(view.before.clone()))
                .with_key("after", text(view.after.clone())),
        );
        bar.update(|state| {
            // The bar is filled by half a cell more, so that rounding cannot lose one.
            state.set_len(2 * view.bar_width.max(1) as u64);
            state.set_pos(2 * view.bar_filled as u64 + 1);
        });
        self.shown = Some(Drawing { bar, view, width: Self::width() });
    }

    /// When the window narrows, the terminal wraps what was drawn, and indicatif would clear too
    /// few rows. It pads the last line to the whole width.
    pub fn resize(&mut self) {
        let width = Self::width().max(1);
        let Some(shown) = self.shown.take_if(|shown| shown.width != width) else {
            return;
        };
        let mut lines = shown.view.line_widths();
        if let Some(last) = lines.last_mut() {
            *last = shown.width;
        }
        let rows: usize = lines.iter().map(|line| line.div_ceil(width).max(1)).sum();
        shown.bar.set_draw_target(ProgressDrawTarget::hidden());
        let terminal = Term::stderr();
        let _ =
            terminal.move_cursor_up(rows.saturating_sub(1)).and_then(|()| terminal.clear_to_end_of_screen());
    }

    pub fn above<T>(&mut self, print: impl FnOnce() -> T) -> T {
        match &self.shown {
            Some(shown) => shown.bar.suspend(print),
            None => print(),
        }
    }

    pub fn clear(&mut self) {
        if let Some(shown) = self.shown.take() {
            shown.bar.finish_and_clear();
        }
    }

    /// Forgets what was drawn, without touching a screen that is now the shell's.
    pub fn abandon(&mut self) {
        if let Some(shown) = self.shown.take() {
            shown.bar.set_draw_target(ProgressDrawTarget::hidden());
        }
    }
}
