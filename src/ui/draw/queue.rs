//! The queue, beside the cover and the details of the current track.

use ratatui_core::layout::{Rect, Size};
use ratatui_core::style::Modifier;

use super::canvas::{ACCENT, ALARM, BOLD, Canvas, DIM, Listed, PLAIN, STRONG, SplitArea, tail};
use super::{cover, lists, short_path};
use crate::base::text::clock;
use crate::command::Status;
use crate::decode::Tag;
use crate::keys::Binding;
use crate::track::Listing;
use crate::ui::app::App;
use crate::ui::cover::Cell;
use crate::ui::views::{QueueView, View};

/// The rows that the details keep below the cover.
const DETAIL_ROWS: u16 = 6;
/// A narrower window gives no room to details that have no cover above them.
const MIN_WIDTH_WITHOUT_COVER: u16 = 120;

pub fn draw(canvas: &mut Canvas, app: &App, mut area: Rect, cell: Cell) {
    let Some(status) = &app.status else { return };
    if status.queue_length == 0 {
        return welcome(canvas, app, area);
    }
    if let Some(track) = &status.track
        && area.width >= 70
        && area.height >= 8
    {
        let square = area.height.saturating_sub(DETAIL_ROWS) * cell.pixels.height / cell.pixels.width;
        let mut rest = area;
        let mut side = rest.take_left((area.width * 3 / 10).min(square.max(24)) + 3).inset(1);
        side.take_right(1);
        cover(canvas, app, &mut side, cell);
        if canvas.layout.cover.is_some() || area.width >= MIN_WIDTH_WITHOUT_COVER {
            details(canvas, track, status, side);
            area = rest;
        }
    }
    let queue = &app.queue;
    if queue.total == 0 && !queue.search().is_empty() {
        return canvas.advice(area, "Nothing in the queue matches", &[(Binding::Back, "shows all of it")]);
    }
    let digits = status.queue_length.to_string().len() as u16;
    let columns_of = |line| QueueColumns::of(line, digits, queue.has_ratings);
    if area.height >= 8 {
        let mut heading = columns_of(within_list(area.take_top(1)));
        canvas.text(heading.title, "Title", DIM);
        canvas.text(heading.artist, "Artist", DIM);
        canvas.text(heading.album, "Album", DIM);
        canvas.write_right(&mut heading.time, "Time", DIM);
        footer(canvas, queue, within_list(area.take_bottom(1)));
    }
    let list = Listed { cursor: &queue.cursor, len: queue.total, column: 0, has_focus: true };
    canvas.list(area, list, |canvas, line, row| {
        let Some(track) = queue.get(row) else { return };
        let current = status.track.as_ref().filter(|current| current.id == track.id);
        track_row(canvas, track, current, columns_of(line));
        if queue.is_marked(track) {
            lists::mark(canvas, line);
        }
    });
}

/// The part of a line that the rows of a list take.
fn within_list(mut line: Rect) -> Rect {
    line.take_right(1);
    line.inset(1)
}

/// `current` is the same track as the status has it, if it is the current one.
fn track_row(canvas: &mut Canvas, listed: &Listing, current: Option<&Listing>, mut columns: QueueColumns) {
    // The status knows a radio's title, and a length that has been measured since.
    let track = current.unwrap_or(listed);
    let [strong, plain, dim] = if current.is_some() { [STRONG, ACCENT, ACCENT] } else { [PLAIN, PLAIN, DIM] };
    if let Some(error) = &listed.error {
        canvas.write_right(&mut columns.number, "✗", ALARM);
        canvas.text(columns.title, track.title_or_file_name(), DIM);
        return canvas.text(columns.artist.union(columns.time), error, ALARM.remove_modifier(Modifier::BOLD));
    }
    let number = if current.is_some() { "▶".into() } else { listed.index.unwrap_or(0).to_string() };
    canvas.write_right(&mut columns.number, &number, dim);
    canvas.text(columns.title, track.title_or_file_name(), strong);
    canvas.text(columns.artist, track.artist.as_deref().unwrap_or_default(), plain);
    canvas.text(columns.album, track.album.as_deref().unwrap_or_default(), dim);
    canvas.text(columns.stars, &"★".repeat(listed.stats.values.rating.unwrap_or(0).into()), dim);
    canvas.write_right(&mut columns.time, &track.duration.map(clock).unwrap_or_default(), dim);
}

/// Gives the whole line to the cause if the chosen track has failed, and else says how long the queue is.
fn footer(canvas: &mut Canvas, queue: &QueueView, mut line: Rect) {
    if let Some(error) = queue.get(queue.cursor.at).and_then(|track| track.error.as_ref()) {
        return canvas.text(line, &tail(error, line.width), ALARM);
    }
    if let Some(time) = queue.time
        && queue.shows_time()
    {
        canvas.write_right(&mut line, &format!("Total {time}"), DIM);
    }
}

struct QueueColumns {
    number: Rect,
    title: Rect,
    artist: Rect,
    album: Rect,
    stars: Rect,
    time: Rect,
}

impl QueueColumns {
    /// A narrow list leaves out the album, then the stars, and then the artist.
    fn of(mut line: Rect, digits: u16, has_ratings: bool) -> Self {
        let number = line.take_left(if line.width > 24 { digits } else { 0 });
        line.take_left(if number.width > 0 { 2 } else { 0 });
        let time = line.take_right(if line.width > 24 { 8 } else { 0 });
        let stars_width = if has_ratings && line.width >= 36 { 7 } else { 0 };
        let stars = take_column(&mut line, stars_width);
        let [artist_width, album_width] = match line.width {
            ..28 => [0, 0],
            width @ ..72 => [width * 2 / 5, 0],
            width => [width * 28 / 100, width * 30 / 100],
        };
        let album = take_column(&mut line, album_width);
        let artist = take_column(&mut line, artist_width);
        Self { number, title: line, artist, album, stars, time }
    }
}

/// Takes a column, and the gap before it, off the right of a line.
fn take_column(line: &mut Rect, width: u16) -> Rect {
    let mut column = line.take_right(width);
    column.take_left(2);
    column
}

/// Takes the rows that it uses off `side`.
fn cover(canvas: &mut Canvas, app: &App, side: &mut Rect, cell: Cell) {
    let room = Size::new(side.width, side.height.saturating_sub(DETAIL_ROWS));
    cover::ask_for(canvas, room, cell);
    let Some(picture) = cover::fitting(app, room) else { return };
    cover::draw(canvas, picture, Rect { width: picture.size.width, ..side.take_top(picture.size.height) });
    side.take_top(1);
}

fn details(canvas: &mut Canvas, track: &Listing, status: &Status, mut area: Rect) {
    let joined = |parts: &[Option<String>]| {
        Some(Vec::from_iter(parts.iter().flatten().cloned()).join(" · ")).filter(|text| !text.is_empty())
    };
    let tags = &track.other.tags;
    let year = tags.year().map(|year| year.to_string());
    let number = tags.number(Tag::Track).map(|number| format!("track {number}"));
    let format = [
        track.codec.as_deref().map(str::to_uppercase),
        track.rate.map(|rate| format!("{} kHz", f64::from(rate) / 1e3)),
    ];
    let lines = [
        (Some(track.title_or_file_name().into()), BOLD),
        (track.artist.clone(), ACCENT),
        (track.album.clone(), PLAIN),
        (joined(&[year, tags.text(Tag::Genre), number]), DIM),
        (joined(&format), DIM),
    ];
    for (text, style) in lines {
        if let Some(text) = text {
            canvas.text(area.take_top(1), &text, style);
        }
    }
    if let Some(next) = &status.next
        && area.height >= 3
    {
        area.take_top(1);
        canvas.text(area.take_top(1), "Next", DIM);
        canvas.text(area.take_top(1), &next.name(), PLAIN);
    }
}

fn welcome(canvas: &mut Canvas, app: &App, area: Rect) {
    let offer = if app.offers_scan() { app.library.offer.as_ref() } else { None };
    let scan = offer.map(|folder| format!("scan {} for your library", short_path(folder)));
    let lines = [
        scan.as_deref().map(|scan| (Binding::Play, scan)),
        (app.library.index.len() > 0).then_some((Binding::View(2), "choose from the library")),
        Some((Binding::View(3), "choose from your files")),
        Some((Binding::Command("add SOURCE"), "queue a file, a folder or a URL")),
    ];
    canvas.advice(area, "The queue is empty", &Vec::from_iter(lines.into_iter().flatten()));
}
