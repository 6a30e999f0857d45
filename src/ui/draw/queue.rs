//! The queue, beside the cover and the details of the current track.

use ratatui_core::layout::{Rect, Size};

use super::canvas::{ACCENT, BOLD, Canvas, Cut, DIM, Listed, PLAIN, STRONG};
use super::short_path;
use crate::base::text::clock;
use crate::command::Status;
use crate::decode::Tag;
use crate::track::Listing;
use crate::ui::app::App;
use crate::ui::cover::{Cell, Form, Frame};
use crate::ui::views::View;

/// The rows that the details keep below the cover.
const DETAIL_ROWS: u16 = 6;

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
        let mut side = area.take_left((area.width * 3 / 10).min(square.max(24)) + 3).inset(1);
        side.take_right(1);
        cover(canvas, app, &mut side, cell);
        details(canvas, track, status, side);
    }
    let queue = &app.queue;
    if queue.total == 0 && !queue.search().is_empty() {
        return canvas.advice(area, "Nothing in the queue matches", &[("esc", "shows all of it")]);
    }
    let digits = status.queue_length.to_string().len() as u16;
    let mut heading = area.take_heading(8);
    heading.take_right(1);
    let [_, title, artist, album, mut time] = columns(heading.inset(1), digits);
    canvas.text(title, "Title", DIM);
    canvas.text(artist, "Artist", DIM);
    canvas.text(album, "Album", DIM);
    canvas.write_right(&mut time, "Time", DIM);
    let current = status.track.as_ref().and_then(|track| track.id);
    let list = Listed { cursor: &queue.cursor, len: queue.total, column: 0, has_focus: true };
    canvas.list(area, list, |canvas, line, row| {
        let Some(track) = queue.get(row) else { return };
        let is_current = track.id == current;
        let place = track.index.unwrap_or(0).to_string();
        // The status knows a radio's title, and a length that has been measured since.
        let track = if is_current { status.track.as_ref().unwrap_or(track) } else { track };
        let [strong, plain, dim] = if is_current { [STRONG, ACCENT, ACCENT] } else { [PLAIN, PLAIN, DIM] };
        let [mut number, title, artist, album, mut time] = columns(line, digits);
        canvas.write_right(&mut number, if is_current { "▶" } else { &place }, dim);
        canvas.text(title, track.title_or_file_name(), strong);
        canvas.text(artist, track.artist.as_deref().unwrap_or_default(), plain);
        canvas.text(album, track.album.as_deref().unwrap_or_default(), dim);
        canvas.write_right(&mut time, &track.duration.map(clock).unwrap_or_default(), dim);
    });
}

/// The place, title, artist, album and length. A narrow list leaves out the album, and then the artist.
fn columns(mut line: Rect, digits: u16) -> [Rect; 5] {
    let number = line.take_left(if line.width > 24 { digits } else { 0 });
    line.take_left(2 * number.width.min(1));
    let time = line.take_right(if line.width > 24 { 8 } else { 0 });
    let [artist, album] = match line.width {
        ..30 => [0, 0],
        width @ ..64 => [width * 2 / 5, 0],
        width => [width * 28 / 100, width * 30 / 100],
    };
    let [album, artist] = [album, artist].map(|width| {
        let mut column = line.take_right(width);
        column.take_left(2);
        column
    });
    [number, line, artist, album, time]
}

/// Takes the rows that it uses off `side`.
fn cover(canvas: &mut Canvas, app: &App, side: &mut Rect, cell: Cell) {
    let room = Size::new(side.width, side.height.saturating_sub(DETAIL_ROWS));
    if room.height >= 4 {
        canvas.layout.frame = Some(Frame { size: room, cell });
    }
    let fits = |size: Size| size.width <= room.width && size.height <= room.height;
    let Some(cover) = app.cover.as_ref().filter(|cover| fits(cover.size)) else { return };
    let area = Rect { width: cover.size.width, ..side.take_top(cover.size.height) };
    side.take_top(1);
    canvas.layout.cover = Some(area);
    if let Form::Blocks(pixels) = &cover.form {
        let width = usize::from(area.width);
        for (number, at) in area.positions().enumerate() {
            let upper = number + number / width * width;
            canvas.buffer[at].set_symbol("▀").set_fg(pixels[upper]).set_bg(pixels[upper + width]);
        }
    }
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
        scan.as_deref().map(|scan| ("enter", scan)),
        (app.library.index.len() > 0).then_some(("2", "choose from the library")),
        Some(("3", "choose from your files")),
        Some((":add SOURCE", "queue a file, a folder or a URL")),
    ];
    canvas.advice(area, "The queue is empty", &Vec::from_iter(lines.into_iter().flatten()));
}
