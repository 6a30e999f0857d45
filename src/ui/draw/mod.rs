//! From the state to a buffer of cells. It needs no terminal.

mod frame;
mod library;
mod lists;
mod now;
mod offers;
mod page;
mod question;
mod queue;
mod sounds;

mod cover;
mod lyrics;

mod canvas;

use std::path::Path;

use ratatui_core::buffer::Buffer;
use ratatui_core::style::Color;

use super::app::{App, Question};
use super::cover::Cell;
use super::keys::Tab;
use super::messages::Layout;
use crate::base::colour::Colour;
use canvas::{ACCENT, Canvas, DIM, SplitArea};

pub fn screen(app: &App, buffer: &mut Buffer, cell: Cell) -> Layout {
    let mut area = buffer.area;
    let height = area.height;
    let mut canvas = Canvas { buffer, keymap: &app.keymap, layout: Layout::default() };
    // As a window gets lower, its parts are left out in this order: the rules, the tabs, the bar, the view, the keys.
    let row_from = |min_height: u16| if height >= min_height { 1 } else { 0 };
    let is_asking = app.prompt.is_some() || app.question.is_some() || app.message.is_some();
    let keys = area.take_bottom(row_from(if is_asking { 1 } else { 2 }));
    let bar = area.take_bottom(row_from(4));
    let track = area.take_bottom(1);
    let tabs = area.take_top(row_from(7));
    let top_rule = area.take_top(row_from(12));
    let bottom_rule = area.take_bottom(row_from(12));
    canvas.fill(top_rule, "─", DIM);
    canvas.fill(bottom_rule, "─", DIM);
    frame::tabs(&mut canvas, app, tabs.inset(1), top_rule);
    frame::track(&mut canvas, app, track.inset(if track.width > 4 { 1 } else { 0 }));
    frame::bar(&mut canvas, app, bar.inset(1));
    match &app.question {
        Some(asked) => question::line(&mut canvas, asked, keys.inset(1)),
        None => frame::last_line(&mut canvas, app, keys.inset(1)),
    }
    match (&app.page, app.tab) {
        _ if matches!(app.question, Some(Question::Playlist { .. })) => {
            question::choices(&mut canvas, app, area)
        }
        (Some((page, top)), _) => page::draw(&mut canvas, page, *top, area),
        (_, Tab::Queue) => queue::draw(&mut canvas, app, area, cell),
        (_, Tab::Library) => library::draw(&mut canvas, &app.library, area),
        (_, Tab::Files) => lists::files(&mut canvas, &app.files, area),
        (_, Tab::Playlists) => lists::playlists(&mut canvas, &app.playlists, area),
        (_, Tab::Sounds) => sounds::draw(&mut canvas, &app.sounds, area),
        (_, Tab::NowPlaying) => now::draw(&mut canvas, app, area, cell),
    }
    if let Some(accent) = app.accent {
        recolour(canvas.buffer, accent);
    }
    if !app.has_colour {
        for cell in &mut canvas.buffer.content {
            cell.fg = Color::Reset;
            cell.bg = Color::Reset;
        }
    }
    canvas.layout
}

/// Puts the user's accent in place of the one that the styles have.
fn recolour(buffer: &mut Buffer, accent: Colour) {
    let colour = match accent {
        Colour::Indexed(index) => Color::Indexed(index),
        Colour::Rgb([red, green, blue]) => Color::Rgb(red, green, blue),
    };
    for cell in &mut buffer.content {
        if Some(cell.fg) == ACCENT.fg {
            cell.fg = colour;
        }
    }
}

/// The path, with `~` for the home folder.
fn short_path(path: &Path) -> String {
    let home = std::env::home_dir();
    match home.and_then(|home| path.strip_prefix(home).ok()) {
        Some(rest) if rest.as_os_str().is_empty() => "~".into(),
        Some(rest) => format!("~/{}", rest.display()),
        None => path.components().as_path().display().to_string(),
    }
}
