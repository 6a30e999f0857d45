//! What Tab has found, in the room that the prompt leaves on its line.

use ratatui_core::layout::Rect;

use super::canvas::{ACCENT, Canvas, DIM};
use crate::base::text::printable;
use crate::ui::app::Offers;

pub fn offers(canvas: &mut Canvas, offers: &Offers, mut line: Rect) {
    if offers.words.is_empty() {
        canvas.write(&mut line, "   nothing to complete", DIM);
    }
    for (place, word) in offers.words.iter().enumerate().skip(offers.chosen.unwrap_or(0)) {
        if line.width <= 3 {
            break;
        }
        // The line shows the folder already.
        let name = &word[word.trim_end_matches('/').rfind('/').map_or(0, |slash| slash + 1)..];
        let style = if offers.chosen == Some(place) { ACCENT } else { DIM };
        canvas.write(&mut line, &format!("   {}", printable(name)), style);
    }
}
