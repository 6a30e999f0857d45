//! A question on the last line, and the playlists that it offers in place of the view.

use ratatui_core::layout::{Position, Rect};

use super::canvas::{Canvas, DIM, PLAIN, STRONG, SplitArea, tail};
use super::lists;
use crate::ui::app::{App, Question};

pub fn line(canvas: &mut Canvas, question: &Question, mut line: Rect) {
    canvas.write(&mut line, &question.text(), STRONG);
    let Some(typed) = question.typed() else { return };
    let before = tail(&typed.before, line.width.saturating_sub(1));
    canvas.write(&mut line, &before, PLAIN);
    if line.height > 0 {
        canvas.layout.caret = Some(Position { x: line.x, y: line.y });
    }
    canvas.text(line, &typed.after, PLAIN);
}

pub fn choices(canvas: &mut Canvas, app: &App, mut area: Rect) {
    let Some(Question::Playlist { tracks, choices, .. }) = &app.question else { return };
    if choices.len() == 0 {
        return canvas.advice(area, "Type a name for your first playlist, or press Esc", &[]);
    }
    let mut heading = area.take_heading(4).inset(1);
    if heading.width >= 70 {
        canvas.write_right(&mut heading, "type a name, or choose with ↑ ↓", DIM);
    }
    canvas.text(heading, &format!("Add {} to", tracks.name()), DIM);
    lists::list(canvas, choices, area, 0, true);
}
