//! The library's three columns. A narrow window shows only the one that has the cursor.

use ratatui_core::layout::Rect;

use super::canvas::{ACCENT, Canvas, Cut, DIM, Listed, PLAIN};
use super::short_path;
use crate::base::text::clock;
use crate::decode::Tag;
use crate::library::Track;
use crate::track::{Listing, year_of};
use crate::ui::app::App;
use crate::ui::views::Library;

const HEADINGS: [&str; 3] = ["Artist", "Album", "Track"];

pub fn draw(canvas: &mut Canvas, app: &App, mut area: Rect) {
    let library = &app.library;
    if library.count() == 0 {
        return empty(canvas, library, area);
    }
    let playing = app.status.as_ref().and_then(|status| status.track.as_ref());
    let whole = u32::from(area.width);
    for (column, share) in [27, 32, 100].into_iter().enumerate() {
        let width = if whole >= 60 {
            whole * share / 100
        } else if column == library.column {
            whole
        } else {
            0
        };
        let mut part = area.take_left(width as u16);
        canvas.text(part.take_heading(8).inset(1), HEADINGS[column], DIM);
        let cursor = &library.cursors[column];
        let has_focus = column == library.column;
        canvas.list(
            part,
            Listed { cursor, len: library.len(column), column, has_focus },
            |canvas, line, row| {
                let Some(&first) = library.tracks(column, row).first() else { return };
                let track = library.index.track(first);
                match column {
                    0 => named(canvas, line, library.artist_name(row), "No artist"),
                    1 => album(canvas, line, track),
                    _ => song(canvas, line, track, playing.is_some_and(|playing| is_same(track, playing))),
                }
            },
        );
    }
}

fn named(canvas: &mut Canvas, line: Rect, name: &str, otherwise: &str) {
    if name.is_empty() { canvas.text(line, otherwise, DIM) } else { canvas.text(line, name, PLAIN) }
}

fn album(canvas: &mut Canvas, mut line: Rect, first: Track) {
    let album = first.album();
    if let Some(year) = year_of(album.date())
        && line.width > 16
    {
        canvas.write(&mut line, &format!("{year} "), DIM);
    }
    named(canvas, line, album.name(), "No album");
}

/// The tracks of a disc image share their path.
fn is_same(track: Track, playing: &Listing) -> bool {
    track.path().as_os_str() == &*playing.path
        && (!track.is_part() || playing.title == track.tags().text(Tag::Title))
}

fn song(canvas: &mut Canvas, mut line: Rect, track: Track, is_playing: bool) {
    let tags = track.tags();
    if line.width > 16 {
        let number = tags.text(Tag::Track).unwrap_or_default();
        canvas.write(&mut line, &format!("{:>2} ", if is_playing { "▶" } else { &number }), DIM);
        canvas.write_right(&mut line, &track.duration().map(clock).unwrap_or_default(), DIM);
    }
    let title = tags.text(Tag::Title).unwrap_or_else(|| track.file_name().display().to_string());
    canvas.write(&mut line, &title, if is_playing { ACCENT } else { PLAIN });
    if let Some(artist) = tags.any_artist()
        && artist != track.album().artist()
        && line.width > 8
    {
        canvas.text(line, &format!(" · {artist}"), DIM);
    }
}

fn empty(canvas: &mut Canvas, library: &Library, area: Rect) {
    let add = (":library add FOLDER", "scan a folder of music");
    match (&library.scanning, &library.offer) {
        _ if !library.is_loaded => {}
        _ if library.index.len() > 0 => {
            canvas.advice(area, "Nothing in the library matches", &[("esc", "shows all of it")])
        }
        (Some(progress), _) => canvas.advice(area, progress, &[]),
        (_, Some(folder)) => canvas.advice(
            area,
            "The library is empty",
            &[("enter", &format!("scan {}", short_path(folder))), add],
        ),
        _ => canvas.advice(area, "The library is empty", &[add]),
    }
}
