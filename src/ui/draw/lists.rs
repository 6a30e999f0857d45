//! The views that are plain lists: files, and stored playlists.

use ratatui_core::layout::Rect;

use super::canvas::{ACCENT, Canvas, Cut, DIM, Listed, PLAIN, STRONG};
use super::short_path;
use crate::ui::views::{Files, List, Playlists};

pub fn files(canvas: &mut Canvas, files: &Files, mut area: Rect) {
    canvas.text(area.take_heading(4).inset(1), &short_path(&files.folder), DIM);
    match files.list.len() {
        0 if files.is_loaded && files.list.search.is_empty() => {
            canvas.advice(area, "There is no music in this folder", &[("←", "goes up")])
        }
        _ => list(canvas, &files.list, area, 0, true),
    }
}

pub fn playlists(canvas: &mut Canvas, Playlists { lists, column, .. }: &Playlists, mut area: Rect) {
    if lists[0].len() == 0 && lists[0].search.is_empty() {
        return canvas.advice(area, "There are no playlists yet", &[("w", "saves the queue as one")]);
    }
    let names = area.take_left(if area.width >= 50 {
        area.width / 3
    } else if *column == 0 {
        area.width
    } else {
        0
    });
    for (number, (mut part, heading)) in [(names, "Playlist"), (area, "Track")].into_iter().enumerate() {
        canvas.text(part.take_heading(8).inset(1), heading, DIM);
        list(canvas, &lists[number], part, number, number == *column);
    }
}

/// Shows that a row of `Canvas::list` is marked, in the margin at its left.
pub fn mark(canvas: &mut Canvas, line: Rect) {
    if !line.is_empty() {
        canvas.text(Rect { x: line.x - 1, width: 1, ..line }, "•", STRONG);
    }
}

fn list(canvas: &mut Canvas, list: &List, area: Rect, column: usize, has_focus: bool) {
    if list.len() == 0 && !list.search.is_empty() {
        return canvas.advice(area, "Nothing matches", &[("esc", "shows all")]);
    }
    canvas.list(
        area,
        Listed { cursor: &list.cursor, len: list.len(), column, has_focus },
        |canvas, mut line, row| {
            let Some(item) = list.get(row) else { return };
            if list.is_marked(row) {
                mark(canvas, line);
            }
            if line.width > 24 {
                canvas.write_right(&mut line, &item.detail, DIM);
            }
            canvas.write(&mut line, &item.name, if item.is_folder { ACCENT } else { PLAIN });
            canvas.text(line, if item.is_folder { "/" } else { "" }, DIM);
        },
    );
}
