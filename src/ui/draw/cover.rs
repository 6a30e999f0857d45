//! The cover, for the views that show one.

use ratatui_core::layout::{Rect, Size};

use super::canvas::Canvas;
use crate::ui::app::App;
use crate::ui::cover::{Cell, Cover, CoverBox, Form};

/// A lower cover is not worth its room.
const MIN_ROWS: u16 = 4;

/// Has the current track's cover made ready for this much room.
pub fn ask_for(canvas: &mut Canvas, room: Size, cell: Cell) {
    if room.height >= MIN_ROWS {
        canvas.layout.frame = Some(CoverBox { size: room, cell });
    }
}

/// The cover at hand, which may have been made for other room.
pub fn fitting(app: &App, room: Size) -> Option<&Cover> {
    app.cover.as_deref().filter(|cover| cover.size.width <= room.width && cover.size.height <= room.height)
}

/// The area has the cover's size. A picture that the terminal draws itself is only given its place.
pub fn draw(canvas: &mut Canvas, cover: &Cover, area: Rect) {
    canvas.layout.cover = Some(area);
    if let Form::Blocks(pixels) = &cover.form {
        let width = usize::from(area.width);
        for (number, at) in area.positions().enumerate() {
            let upper = number + number / width * width;
            canvas.buffer[at].set_symbol("▀").set_fg(pixels[upper]).set_bg(pixels[upper + width]);
        }
    }
}
