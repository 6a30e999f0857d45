//! Text, bars and lists on a buffer. Any area may be too small, or empty, and nothing spills from it.

use ratatui_core::buffer::Buffer;
use ratatui_core::layout::Rect;
use ratatui_core::style::{Color, Modifier, Style};
use unicode_segmentation::UnicodeSegmentation;

use crate::base::text::printable;
use crate::base::width;
use crate::keys::{Binding, Keymap};
use crate::ui::cursor::Cursor;
use crate::ui::messages::{ClickTarget, Layout};

// Only the terminal's own colours, so that its theme holds.
pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().add_modifier(Modifier::BOLD);
pub const DIM: Style = Style::new().add_modifier(Modifier::DIM);
pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const STRONG: Style = ACCENT.add_modifier(Modifier::BOLD);
pub const ALARM: Style = Style::new().fg(Color::Red).add_modifier(Modifier::BOLD);
pub const CHOSEN: Style = ACCENT.remove_modifier(Modifier::DIM).add_modifier(Modifier::REVERSED);
pub const MARKED: Style = BOLD.fg(Color::Magenta);

/// A tag can be megabytes long, so only this much of a text is measured and drawn.
const MAX_BYTES: usize = 4096;

fn safe(text: &str) -> String {
    printable(&text[..text.floor_char_boundary(MAX_BYTES)])
}

pub fn width(text: &str) -> u16 {
    width::of(&safe(text)) as u16
}

/// Returns the end of a text that is too long for `columns`.
pub fn tail(text: &str, columns: u16) -> String {
    let end = &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_BYTES))..];
    width::keep_end(&printable(end), columns.into()).into_owned()
}

/// Cuts an area into parts. Each `take` returns a part, and leaves the rest in `self`.
pub trait SplitArea {
    fn take_top(&mut self, rows: u16) -> Rect;
    fn take_bottom(&mut self, rows: u16) -> Rect;
    fn take_left(&mut self, columns: u16) -> Rect;
    fn take_right(&mut self, columns: u16) -> Rect;

    /// Takes a row for a heading, but only if there are `min_height` rows. Otherwise the part is empty.
    fn take_heading(&mut self, min_height: u16) -> Rect;

    /// Returns the area without so many columns at either side.
    fn inset(self, columns: u16) -> Rect;
}

impl SplitArea for Rect {
    fn take_top(&mut self, rows: u16) -> Rect {
        let part = Rect { height: rows.min(self.height), ..*self };
        self.y += part.height;
        self.height -= part.height;
        part
    }

    fn take_heading(&mut self, min_height: u16) -> Rect {
        self.take_top(if self.height >= min_height { 1 } else { 0 })
    }

    fn take_bottom(&mut self, rows: u16) -> Rect {
        let rest = self.take_top(self.height.saturating_sub(rows));
        std::mem::replace(self, rest)
    }

    fn take_left(&mut self, columns: u16) -> Rect {
        let part = Rect { width: columns.min(self.width), ..*self };
        self.x += part.width;
        self.width -= part.width;
        part
    }

    fn take_right(&mut self, columns: u16) -> Rect {
        let rest = self.take_left(self.width.saturating_sub(columns));
        std::mem::replace(self, rest)
    }

    fn inset(mut self, columns: u16) -> Rect {
        self.take_left(columns);
        self.take_right(columns);
        self
    }
}

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub keymap: &'a Keymap,
    pub layout: Layout,
}

/// What `Canvas::list` needs to know of a list.
pub struct Listed<'a> {
    pub cursor: &'a Cursor,
    pub len: usize,
    pub column: usize,
    pub has_focus: bool,
}

impl Canvas<'_> {
    /// Writes at the left of a line, and takes that part off it.
    pub fn write(&mut self, line: &mut Rect, text: &str, style: Style) -> Rect {
        let text = safe(text);
        let area = line.take_left(width::of(&text) as u16);
        if area.is_empty() {
            return area;
        }
        let mut rest = area;
        for grapheme in width::keep_start(&text, area.width.into()).graphemes(true) {
            // A grapheme with no width, such as a mark of direction, gets no cell and is left out.
            let cells = rest.take_left(width::of_grapheme(grapheme) as u16);
            for at in cells.positions() {
                self.buffer[at].set_symbol(if at.x == cells.x { grapheme } else { " " }).set_style(style);
            }
        }
        area
    }

    pub fn text(&mut self, mut line: Rect, text: &str, style: Style) {
        self.write(&mut line, text, style);
    }

    /// Writes at the right of a line, and takes that part and a gap off it.
    pub fn write_right(&mut self, line: &mut Rect, text: &str, style: Style) -> Rect {
        let area = line.take_right(width(text));
        self.text(area, text, style);
        if !text.is_empty() {
            line.take_right(2);
        }
        area
    }

    pub fn centred(&mut self, mut line: Rect, text: &str, style: Style) {
        line.take_left(line.width.saturating_sub(width(text)) / 2);
        self.text(line, text, style);
    }

    pub fn fill(&mut self, area: Rect, symbol: &str, style: Style) {
        for at in area.positions() {
            self.buffer[at].set_symbol(symbol).set_style(style);
        }
    }

    /// The bar grows by halves of a cell.
    pub fn bar(&mut self, mut line: Rect, share: f64, style: Style) {
        let halves = (share.clamp(0.0, 1.0) * f64::from(line.width) * 2.0) as u16;
        self.fill(line.take_left(halves / 2), "━", style);
        self.fill(line.take_left(halves % 2), "╸", style);
        self.fill(line, "─", DIM);
    }

    pub fn target(&mut self, area: Rect, target: ClickTarget) {
        self.layout.targets.push((area, target));
    }

    /// Has `draw` fill each row in sight, and marks the chosen one and how far the list is scrolled.
    pub fn list(&mut self, mut area: Rect, list: Listed, mut draw: impl FnMut(&mut Self, Rect, usize)) {
        let scrollbar = area.take_right(1);
        let height = usize::from(area.height);
        let rows = list.cursor.window(list.len, height);
        self.layout.page = self.layout.page.max(height);
        self.scrollbar(scrollbar, rows.start, height, list.len);
        for row in rows {
            let line = area.take_top(1);
            draw(self, line.inset(1), row);
            self.target(line, ClickTarget::Row { column: list.column, row });
            if row == list.cursor.at {
                self.highlight(line, list.has_focus);
            }
        }
    }

    /// Without the focus, a chosen row gets a pointer and no colour, which would say that it is playing.
    fn highlight(&mut self, mut line: Rect, has_focus: bool) {
        if has_focus {
            return self.buffer.set_style(line, CHOSEN);
        }
        let margin = line.take_left(1);
        let is_marked = margin.positions().any(|at| self.buffer[at].symbol() != " ");
        if !is_marked {
            self.text(margin, "›", STRONG);
        }
        self.buffer.set_style(line, BOLD.remove_modifier(Modifier::DIM));
    }

    /// Shows which part of `len` rows is in sight, unless all of them are.
    pub fn scrollbar(&mut self, area: Rect, first_row: usize, rows_in_sight: usize, len: usize) {
        let height = usize::from(area.height);
        if len <= rows_in_sight || height == 0 {
            return;
        }
        let thumb_height = (height * rows_in_sight / len).max(1);
        let offset = (height - thumb_height) * first_row / (len - rows_in_sight);
        self.fill(Rect { y: area.y + offset as u16, height: thumb_height as u16, ..area }, "▐", DIM);
    }

    /// Fills an empty view with a heading, and with keys and what they do.
    pub fn advice(&mut self, mut area: Rect, heading: &str, offers: &[(Binding, &str)]) {
        let lines: Vec<_> =
            offers.iter().filter_map(|&(binding, what)| Some((self.keymap.way_to(binding)?, what))).collect();
        area.take_top(area.height.saturating_sub(lines.len() as u16 + 2) / 2);
        self.centred(area.take_top(1), heading, BOLD);
        if area.height > lines.len() as u16 {
            area.take_top(1);
        }
        let keys = lines.iter().map(|(key, _)| width(key)).max().unwrap_or(0);
        let words = lines.iter().map(|(_, what)| width(what)).max().unwrap_or(0);
        area.take_left(area.width.saturating_sub(keys + 2 + words) / 2);
        for (key, what) in lines {
            let mut line = area.take_top(1);
            self.write_right(&mut line.take_left(keys), &key, STRONG);
            line.take_left(2);
            self.text(line, what, PLAIN);
        }
    }
}
