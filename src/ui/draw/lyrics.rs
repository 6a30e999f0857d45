//! Lyrics, centred and wrapped. Only the lines in sight are measured.

use ratatui_core::layout::Rect;
use ratatui_core::style::Style;
use unicode_segmentation::UnicodeSegmentation;

use super::canvas::{CHOSEN, Canvas, DIM, PLAIN, STRONG, SplitArea, width};
use crate::ui::messages::ClickTarget;
use crate::ui::views::{NowPlayingView, Pane, PaneKind};

/// No window holds more of one line.
const MAX_LINE_BYTES: usize = 4096;
const COLUMN: usize = PaneKind::Lyrics as usize;

pub fn draw(canvas: &mut Canvas, now: &NowPlayingView, area: Rect, has_focus: bool) {
    let pane = now.pane(PaneKind::Lyrics);
    canvas.layout.page = canvas.layout.page.max(area.height.into());
    if pane.len() == 0 {
        canvas.advice(area, "No line matches", &[]);
    } else if pane.has_times() {
        timed(canvas, pane, area, has_focus);
    } else {
        now.last_top.set(plain(canvas, pane, area));
    }
    canvas.target(area, ClickTarget::Row { column: COLUMN, row: pane.cursor.at });
}

/// The rows that a text takes. It is broken at spaces, and within a word that is longer than a row.
pub fn wrapped(text: &str, columns: u16) -> Vec<String> {
    let mut rows = Vec::new();
    let mut row = String::new();
    let mut used = 0;
    for word in text[..text.floor_char_boundary(MAX_LINE_BYTES)].split_inclusive(' ') {
        let word_width = width(word.trim_end());
        if used > 0 && used + word_width > columns {
            rows.push(std::mem::take(&mut row));
            used = 0;
        }
        if word_width <= columns {
            row.push_str(word);
            used += width(word);
            continue;
        }
        for letter in word.graphemes(true) {
            let letter_width = width(letter);
            if used > 0 && used + letter_width > columns && letter != " " {
                rows.push(std::mem::take(&mut row));
                used = 0;
            }
            row.push_str(letter);
            used += letter_width;
        }
    }
    rows.push(row);
    rows.iter().map(|row| row.trim_end().into()).collect()
}

fn rows_of(pane: &Pane, row: usize, columns: u16) -> Vec<String> {
    pane.get(row).map_or(Vec::new(), |(_, line)| wrapped(&line.text, columns))
}

/// Writes a line at the top of the area, and takes its rows off that.
fn write(canvas: &mut Canvas, area: &mut Rect, rows: &[String], style: Style) -> Rect {
    let taken = area.take_top(rows.len() as u16);
    let mut rest = taken;
    for row in rows {
        canvas.centred(rest.take_top(1), row, style);
    }
    taken
}

/// The cursor's line stays a little above the middle, and the others move past it.
fn timed(canvas: &mut Canvas, pane: &Pane, area: Rect, has_focus: bool) {
    let sung = pane.current_row().and_then(|line| line.time);
    let draw_line = |canvas: &mut Canvas, area: &mut Rect, row: usize, mut rows: Vec<String>| {
        let Some((_, line)) = pane.get(row) else { return };
        // A translation has the time of its line, and is lit with it.
        let style = if line.time == sung {
            STRONG
        } else if line.time < sung {
            DIM
        } else {
            PLAIN
        };
        if line.text.is_empty() && line.time == sung {
            rows = vec!["· · ·".into()];
        }
        let taken = write(canvas, area, &rows, style);
        canvas.target(taken, ClickTarget::Row { column: COLUMN, row });
        if has_focus && pane.is_moved && row == pane.cursor.at {
            canvas.buffer.set_style(taken, CHOSEN);
        }
    };
    // A tall window has room for air between the lines.
    let gap = if area.height >= 30 { 1 } else { 0 };
    let columns = area.inset(1).width;
    let mut below = area;
    let mut above = below.take_top(area.height * 2 / 5);
    for row in (0..pane.cursor.at).rev() {
        above.take_bottom(gap);
        let rows = rows_of(pane, row, columns);
        if rows.len() > above.height.into() {
            break;
        }
        draw_line(canvas, &mut above.take_bottom(rows.len() as u16), row, rows);
    }
    for row in pane.cursor.at..pane.len() {
        if below.height == 0 {
            break;
        }
        draw_line(canvas, &mut below, row, rows_of(pane, row, columns));
        below.take_top(gap);
    }
}

/// The cursor's line is the top one. Returns the line that is at the top when the last is in sight.
fn plain(canvas: &mut Canvas, pane: &Pane, mut area: Rect) -> usize {
    let rail = area.take_right(1);
    let columns = area.inset(1).width;
    let mut last_top = pane.len() - 1;
    let mut used = rows_of(pane, last_top, columns).len();
    while last_top > 0 {
        let with_one_more = used + rows_of(pane, last_top - 1, columns).len();
        if with_one_more > area.height.into() {
            break;
        }
        used = with_one_more;
        last_top -= 1;
    }
    let top = pane.cursor.at.min(last_top);
    canvas.scrollbar(rail, top, pane.len() - last_top, pane.len());
    if last_top == 0 {
        area.take_top(area.height.saturating_sub(used as u16) / 2);
    }
    for row in top..pane.len() {
        if area.height == 0 {
            break;
        }
        write(canvas, &mut area, &rows_of(pane, row, columns), PLAIN);
    }
    last_top
}
