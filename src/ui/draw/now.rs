//! Now playing: the cover and the track's names, beside its lyrics and chapters and a script's cues.

use ratatui_core::layout::{Rect, Size};
use ratatui_core::style::Style;

use super::canvas::{ACCENT, ALARM, BOLD, Canvas, DIM, Listed, PLAIN, STRONG, SplitArea};
use super::{cover, lyrics};
use crate::base::text::clock;
use crate::command::Status;
use crate::keys::Binding;
use crate::track::Listing;
use crate::ui::app::App;
use crate::ui::cover::Cell;
use crate::ui::messages::ClickTarget;
use crate::ui::views::{NowPlayingView, PaneKind};

/// The rows that the names keep below a cover, with the gap above them.
const NAME_ROWS: u16 = 5;
/// A wider column is hard to read across.
const MAX_COLUMN_WIDTH: u16 = 72;
/// Lyrics and lists stand side by side if each gets this many columns.
const MIN_COLUMN_WIDTH: u16 = 44;

pub fn draw(canvas: &mut Canvas, app: &App, mut area: Rect, cell: Cell) {
    let Some(status) = app.status.as_deref().filter(|_| app.now.is_ready) else { return };
    let has_parts = !app.now.parts().is_empty();
    if area.height >= 16 {
        area.take_top(1);
        area.take_bottom(area.height / 24);
    }
    let mut area = area.inset(1);
    if let Some(fault) = &app.now.fault {
        let rows = lyrics::wrapped(fault, area.width);
        let mut below = area.take_bottom((rows.len() as u16).min(area.height / 3));
        for row in rows {
            canvas.centred(below.take_top(1), &row, ALARM);
        }
    }
    let Some(track) = &status.track else {
        if has_parts {
            parts(canvas, &app.now, area);
        } else {
            canvas.advice(
                area,
                "Nothing is playing",
                &[(Binding::View(1), "the queue"), (Binding::View(2), "choose from the library")],
            );
        }
        return;
    };
    let names = names(track, status);
    if !has_parts {
        let room = Size::new(area.width, area.height.saturating_sub(NAME_ROWS));
        cover::ask_for(canvas, room, cell);
        return sleeve(canvas, app, &names, area, room);
    }
    let cover_rows = area.height.saturating_sub(NAME_ROWS);
    let square = cover_rows.saturating_mul(cell.pixels.height) / cell.pixels.width;
    let room = Size::new(square.min(area.width * 3 / 8), cover_rows);
    let has_room = area.width >= 60 && room.height >= 6;
    if has_room {
        cover::ask_for(canvas, room, cell);
    }
    if has_room && app.cover.is_some() {
        let side = area.take_left(room.width + 2 * (area.width / 24));
        sleeve(canvas, app, &names, side, room);
    } else if area.height >= 10 {
        heading(canvas, track, area.take_top(3));
    }
    parts(canvas, &app.now, area);
}

fn joined(parts: impl IntoIterator<Item = Option<String>>) -> String {
    Vec::from_iter(parts.into_iter().flatten()).join(" · ")
}

/// What is said of the track, the most important first.
fn names(track: &Listing, status: &Status) -> Vec<(String, Style)> {
    let year = track.other.tags.year().map(|year| year.to_string());
    let codec = track.codec.as_deref().map(str::to_uppercase);
    let rate = track.rate.map(|rate| format!("{} kHz", f64::from(rate) / 1e3));
    let stars = track.stats.values.rating.map(|stars| "★".repeat(stars.into()));
    let mut names = vec![
        (track.title_or_file_name().into(), BOLD),
        (track.artist.clone().unwrap_or_default(), ACCENT),
        (joined([track.album.clone(), year]), PLAIN),
        (joined([codec, rate, stars]), DIM),
    ];
    names.retain(|(text, _)| !text.is_empty());
    if let Some(next) = &status.next {
        names.extend([(String::new(), PLAIN), (format!("Next: {}", next.name()), DIM)]);
    }
    names
}

/// The cover, if one fits `room`, above the names. Together they stand in the middle of the area.
fn sleeve(canvas: &mut Canvas, app: &App, names: &[(String, Style)], mut area: Rect, room: Size) {
    let picture = cover::fitting(app, room);
    // The cover stays in its place when the next track has more or fewer names.
    let height = picture.map_or(names.len() as u16, |picture| picture.size.height + NAME_ROWS + 2);
    area.take_top(area.height.saturating_sub(height) / 2);
    if let Some(picture) = picture {
        let rows = area.take_top(picture.size.height);
        cover::draw(canvas, picture, middle(rows, picture.size.width));
        area.take_top(1);
    }
    for (text, style) in names {
        canvas.centred(area.take_top(1).inset(1), text, *style);
    }
}

/// The track's names where there is no cover to put them under.
fn heading(canvas: &mut Canvas, track: &Listing, mut area: Rect) {
    canvas.centred(area.take_top(1), track.title_or_file_name(), BOLD);
    canvas.centred(area.take_top(1), &joined([track.artist.clone(), track.album.clone()]), DIM);
}

fn middle(mut area: Rect, width: u16) -> Rect {
    area.take_left(area.width.saturating_sub(width) / 2);
    area.take_left(width)
}

/// The lists stand beside the lyrics if there is room, and else below them.
fn parts(canvas: &mut Canvas, now: &NowPlayingView, mut area: Rect) {
    let mut lists = now.parts();
    let has_lyrics = lists.first() == Some(&PaneKind::Lyrics);
    lists.retain(|&part| part != PaneKind::Lyrics);
    // Each list has a heading, and a gap above that.
    let wanted_rows = |part: PaneKind| now.pane(part).len().clamp(1, 1000) as u16 + 2;
    if has_lyrics {
        let for_lists = if lists.is_empty() {
            Rect::default()
        } else if area.width >= 2 * MIN_COLUMN_WIDTH {
            area.take_right(MIN_COLUMN_WIDTH.max(area.width / 3))
        } else {
            let wanted: u16 = lists.iter().map(|&part| wanted_rows(part)).sum();
            area.take_bottom(wanted.min(area.height / 2))
        };
        let has_focus = now.focused() == Some(PaneKind::Lyrics);
        lyrics::draw(canvas, now, middle(area, MAX_COLUMN_WIDTH), has_focus);
        area = for_lists;
    }
    area = middle(area, MAX_COLUMN_WIDTH);
    let wanted: u16 = lists.iter().map(|&part| wanted_rows(part)).sum();
    area.take_top(area.height.saturating_sub(wanted + 1) / 2);
    for (place, &part) in lists.iter().enumerate() {
        let wanted_below: u16 = lists[place + 1..].iter().map(|&part| wanted_rows(part)).sum();
        let rows = wanted_rows(part).min(area.height - wanted_below.min(area.height / 2));
        list(canvas, now, part, area.take_top(rows));
    }
}

fn list(canvas: &mut Canvas, now: &NowPlayingView, part: PaneKind, mut area: Rect) {
    let pane = now.pane(part);
    area.take_heading(3);
    let mut heading = area.take_heading(2);
    canvas.target(heading, ClickTarget::Row { column: part as usize, row: pane.cursor.at });
    heading.take_right(1);
    heading = heading.inset(1);
    canvas.write(&mut heading, if part == PaneKind::Cues { "Cues " } else { "Chapters " }, DIM);
    canvas.fill(heading, "─", DIM);
    if pane.len() == 0 {
        return canvas.text(area.take_top(1).inset(1), "Nothing matches", DIM);
    }
    let digits = pane.get(pane.len() - 1).map_or(1, |(place, _)| (place + 1).to_string().len()) as u16;
    let has_focus = now.focused() == Some(part);
    let listed = Listed { cursor: &pane.cursor, len: pane.len(), column: part as usize, has_focus };
    canvas.list(area, listed, |canvas, mut line, row| {
        let Some((place, row)) = pane.get(row) else { return };
        let is_current = pane.current == Some(place);
        let number = if is_current { "▶".into() } else { (place + 1).to_string() };
        canvas.write_right(&mut line.take_left(digits), &number, if is_current { ACCENT } else { DIM });
        line.take_left(2);
        if line.width > 24 {
            let detail = row.origin.clone().or(row.time.map(clock)).unwrap_or_default();
            canvas.write_right(&mut line, &detail, DIM);
        }
        if is_current && part == PaneKind::Cues {
            canvas.write_right(&mut line, "standby", STRONG);
        }
        let text = if row.text.is_empty() { "(no label)" } else { &row.text };
        canvas.text(line, text, if is_current { STRONG } else { PLAIN });
    });
}
