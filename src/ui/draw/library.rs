//! The library's columns. A narrow window shows only the one that has the cursor.

use ratatui_core::layout::Rect;

use super::canvas::{ACCENT, BOLD, Canvas, DIM, Listed, PLAIN, SplitArea};
use super::lists::mark;
use super::short_path;
use crate::base::text::{clock, local_time};
use crate::decode::Tag;
use crate::keys::Binding;
use crate::library::Track;
use crate::track::{Listing, year_of};
use crate::ui::catalogue::{Catalogue, Mode, folder_name, has_same_name};
use crate::ui::views::{Column, LibraryView};

/// A narrower window shows one column.
const MIN_WIDTH_FOR_COLUMNS: u16 = 60;
/// A narrower row shows only a name.
const MIN_WIDTH_FOR_DETAILS: u16 = 17;

pub fn draw(canvas: &mut Canvas, library: &LibraryView, mut area: Rect) {
    if library.count() == 0 {
        return empty(canvas, library, area);
    }
    let whole_width = area.width;
    for column in Column::ALL {
        let mut part = area.take_left(width_of(column, library, whole_width));
        if part.is_empty() {
            continue;
        }
        heading(canvas, part.take_heading(4).inset(1), library, column);
        let listed = Listed {
            cursor: library.columns.cursor(column),
            len: library.columns.len(column),
            column: column as usize,
            has_focus: column == library.focus,
        };
        canvas.list(part, listed, |canvas, line, number| row(canvas, line, library, column, number));
    }
}

fn width_of(column: Column, library: &LibraryView, whole: u16) -> u16 {
    if whole < MIN_WIDTH_FOR_COLUMNS {
        return if column == library.focus { whole } else { 0 };
    }
    let percent = match (column, library.catalogue.mode) {
        (Column::Groups, Mode::Album | Mode::Added) => 0,
        (Column::Albums, Mode::Album | Mode::Added) => 54,
        (Column::Groups, Mode::Artist | Mode::Composer) => 25,
        (Column::Albums, Mode::Artist | Mode::Composer) => 31,
        (Column::Groups, Mode::Genre | Mode::Rating) => 18,
        (Column::Albums, Mode::Genre | Mode::Rating) => 38,
        (Column::Tracks, _) => 100,
    };
    (u32::from(whole) * percent / 100) as u16
}

/// That of the first column says what the library is browsed by.
fn heading(canvas: &mut Canvas, line: Rect, library: &LibraryView, column: Column) {
    if column != library.first_column() {
        return canvas.text(line, if column == Column::Albums { "Album" } else { "Track" }, DIM);
    }
    let title = match library.catalogue.mode {
        Mode::Artist => "By artist",
        Mode::Album => "By album",
        Mode::Genre => "By genre",
        Mode::Composer => "By composer",
        Mode::Added => "Recently added",
        Mode::Rating => "By rating",
    };
    canvas.text(line, title, BOLD);
}

fn row(canvas: &mut Canvas, mut line: Rect, library: &LibraryView, column: Column, row: usize) {
    let LibraryView { catalogue, columns, .. } = library;
    let tracks = columns.tracks(column, row);
    let Some(&first) = tracks.first() else { return };
    if library.is_marked(column, row) {
        mark(canvas, line);
    }
    match column {
        Column::Groups => group(canvas, line, &columns.tree.groups[row].name, catalogue.mode),
        Column::Albums if columns.is_all_tracks(row) => {
            canvas.write(&mut line, "All tracks", PLAIN);
            canvas.text(line, &format!(" · {}", tracks.len()), DIM);
        }
        Column::Albums => album(canvas, line, catalogue, catalogue.index.track(first)),
        Column::Tracks => track(canvas, line, library, catalogue.index.track(first)),
    }
}

fn group(canvas: &mut Canvas, line: Rect, name: &str, mode: Mode) {
    if !name.is_empty() {
        return canvas.text(line, name, PLAIN);
    }
    let stand_in = match mode {
        Mode::Genre => "No genre",
        Mode::Composer => "No composer",
        Mode::Rating => "Not rated",
        Mode::Artist | Mode::Album | Mode::Added => "No artist",
    };
    canvas.text(line, stand_in, DIM);
}

fn album(canvas: &mut Canvas, mut line: Rect, catalogue: &Catalogue, first: Track) {
    let album = first.album();
    if line.width >= MIN_WIDTH_FOR_DETAILS {
        let year = year_of(album.date());
        if let Some(time) = catalogue.time_added(catalogue.album_of(first.number)) {
            canvas.write(&mut line, &format!("{} ", local_time(time.into()).date()), DIM);
        } else if let Some(year) = year
            && catalogue.mode == Mode::Artist
        {
            canvas.write(&mut line, &format!("{year} "), DIM);
        } else if let Some(year) = year
            && catalogue.mode == Mode::Album
        {
            canvas.write_right(&mut line, &year.to_string(), DIM);
        }
    }
    if album.name().is_empty() {
        canvas.write(&mut line, &folder_name(first), PLAIN);
        return canvas.text(line, "/", DIM);
    }
    canvas.write(&mut line, album.name(), PLAIN);
    if catalogue.mode != Mode::Artist {
        aside(canvas, line, album.artist());
    }
}

fn track(canvas: &mut Canvas, mut line: Rect, library: &LibraryView, track: Track) {
    let tags = track.tags();
    let is_current = library.current.as_ref().is_some_and(|current| is_same(track, current));
    if line.width >= MIN_WIDTH_FOR_DETAILS {
        let number = if is_current { "▶".into() } else { tags.text(Tag::Track).unwrap_or_default() };
        canvas.write(&mut line, &format!("{number:>2} "), if is_current { ACCENT } else { DIM });
        canvas.write_right(&mut line, &track.duration().map(clock).unwrap_or_default(), DIM);
        if let Some(stars) = library.catalogue.rating(track.number) {
            canvas.write_right(&mut line, &"★".repeat(stars.into()), ACCENT);
        }
    }
    let title = tags.text(Tag::Title).unwrap_or_else(|| track.file_name().display().to_string());
    canvas.write(&mut line, &title, if is_current { ACCENT } else { PLAIN });

    // The row adds what the columns to its left do not say.
    let album = track.album();
    let artist = tags.any_artist().unwrap_or_default();
    let is_among_all = library.columns.shows_all_tracks();
    let is_album_artist_shown =
        library.catalogue.mode == Mode::Artist || !is_among_all && !album.name().is_empty();
    if artist != album.artist() || !is_album_artist_shown {
        aside(canvas, line, &artist);
    } else if is_among_all {
        aside(canvas, line, album.name());
    }
}

fn is_same(track: Track, current: &Listing) -> bool {
    track.path().as_os_str() == &*current.path && (!track.is_part() || has_same_name(track, current))
}

/// Follows a name with a lesser one, if a word of that has room.
fn aside(canvas: &mut Canvas, line: Rect, text: &str) {
    if !text.is_empty() && line.width > 8 {
        canvas.text(line, &format!(" · {text}"), DIM);
    }
}

fn empty(canvas: &mut Canvas, library: &LibraryView, mut area: Rect) {
    let add = (Binding::Command("library add FOLDER"), "scan a folder of music");
    match (&library.scanning, &library.offer) {
        _ if !library.is_loaded() => {}
        _ if library.index.len() > 0 => {
            heading(canvas, area.take_heading(4).inset(1), library, library.first_column());
            canvas.advice(area, "Nothing in the library matches", &[(Binding::Back, "shows all of it")])
        }
        (Some(progress), _) => canvas.advice(area, progress, &[]),
        (_, Some(folder)) => canvas.advice(
            area,
            "The library is empty",
            &[(Binding::Play, &format!("scan {}", short_path(folder))), add],
        ),
        _ => canvas.advice(area, "The library is empty", &[add]),
    }
}
