//! What covers the view for a moment: the keys, or what a command printed.

use ratatui_core::layout::Rect;

use super::canvas::{ACCENT, BOLD, Canvas, Cut, PLAIN};
use crate::ui::app::Page;
use crate::ui::keys::HELP;

const COLUMN: u16 = 37;

pub fn draw(canvas: &mut Canvas, page: &Page, top: usize, area: Rect) {
    let mut area = area.inset(1);
    let lines = match page {
        Page::Help => help(canvas, top, area),
        Page::Printed { command, lines } => {
            canvas.text(area.take_top(1), &format!(":{command}"), ACCENT);
            for (text, line) in lines.iter().skip(top).zip(area.rows()) {
                canvas.text(line, text, PLAIN);
            }
            lines.len()
        }
    };
    canvas.layout.page = area.height.into();
    canvas.layout.hidden_lines = lines.saturating_sub(area.height.into());
}

/// Draws two columns where there is room. Returns the lines of the longer.
fn help(canvas: &mut Canvas, top: usize, mut area: Rect) -> usize {
    let columns = (area.width / COLUMN).clamp(1, 2);
    area.take_left(area.width.saturating_sub(columns * COLUMN) / 2);
    let column = |groups: &[(&'static str, crate::ui::keys::Hints)]| {
        let lines = groups
            .iter()
            .flat_map(|&(title, keys)| [("", ""), (title, "")].into_iter().chain(keys.iter().copied()));
        // A low window does without the empty line at the top.
        let lines = Vec::from_iter(lines.skip(if area.height < 18 { 1 } else { 0 }));
        let part = area.take_left(COLUMN);
        for (&(key, what), mut line) in lines.iter().skip(top).zip(part.rows()) {
            canvas.text(line.take_left(11), key, if what.is_empty() { BOLD } else { ACCENT });
            canvas.text(line, what, PLAIN);
        }
        lines.len()
    };
    HELP.chunks(HELP.len() / usize::from(columns)).map(column).max().unwrap_or(0)
}
