//! The views that are plain lists: files, and stored playlists.

use ratatui_core::layout::Rect;

use super::canvas::{ACCENT, Canvas, DIM, Listed, MARKED, PLAIN, SplitArea};
use super::short_path;
use crate::base::text::counted;
use crate::keys::Binding;
use crate::ui::views::{FilesView, List, PlaylistsView};

pub fn files(canvas: &mut Canvas, files: &FilesView, mut area: Rect) {
    canvas.text(area.take_heading(4).inset(1), &short_path(&files.folder), DIM);
    match files.list.len() {
        0 if files.is_loaded && files.list.search.is_empty() => {
            canvas.advice(area, "There is no music in this folder", &[(Binding::Left, "goes up")])
        }
        _ => list(canvas, &files.list, area, 0, true),
    }
}

pub fn playlists(canvas: &mut Canvas, playlists: &PlaylistsView, mut area: Rect) {
    let PlaylistsView { names, rows, column, .. } = playlists;
    if names.all().is_empty() {
        let lines = [
            (Binding::AddToPlaylist, "adds a track to a new one, in any view"),
            (Binding::SaveQueue, "saves the queue as one"),
        ];
        return canvas.advice(area, "There are no playlists yet", &lines);
    }
    let names_width = if area.width >= 50 {
        (area.width / 3).min(40)
    } else if *column == 0 {
        area.width
    } else {
        0
    };
    let mut side = area.take_left(names_width);
    canvas.text(side.take_heading(8).inset(1), "Playlist", DIM);
    list(canvas, names, side, 0, *column == 0);

    let mut heading = area.take_heading(8);
    heading.take_right(1);
    heading = heading.inset(1);
    if !rows.all().is_empty() {
        canvas.write_right(&mut heading, &counted(rows.all().len(), "track"), DIM);
    }
    canvas.text(heading, "Track", DIM);
    if playlists.has_rows && rows.all().is_empty() {
        return canvas.advice(
            area,
            "This playlist is empty",
            &[(Binding::AddToPlaylist, "adds a track to it")],
        );
    }
    list(canvas, rows, area, 1, *column == 1);
}

/// Shows that a row of `Canvas::list` is marked, in the margin at its left.
pub fn mark(canvas: &mut Canvas, line: Rect) {
    if !line.is_empty() {
        canvas.text(Rect { x: line.x - 1, width: 1, ..line }, "•", MARKED);
        canvas.buffer.set_style(line, MARKED);
    }
}

pub fn list(canvas: &mut Canvas, list: &List, area: Rect, column: usize, has_focus: bool) {
    if list.len() == 0 && !list.search.is_empty() {
        return canvas.advice(area, "Nothing matches", &[(Binding::Back, "shows all")]);
    }
    canvas.list(
        area,
        Listed { cursor: &list.cursor, len: list.len(), column, has_focus },
        |canvas, whole_line, row| {
            let mut line = whole_line;
            let Some(item) = list.get(row) else { return };
            if line.width > 24 {
                canvas.write_right(&mut line, &item.detail, DIM);
            }
            canvas.write(&mut line, &item.name, if item.is_folder { ACCENT } else { PLAIN });
            canvas.text(line, if item.is_folder { "/" } else { "" }, DIM);
            if list.is_marked(row) {
                mark(canvas, whole_line);
            }
        },
    );
}
