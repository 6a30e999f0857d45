//! The pads of the soundboard, above the voices.

use ratatui_core::layout::Rect;
use ratatui_core::style::Style;

use super::canvas::{ACCENT, BOLD, CHOSEN, Canvas, DIM, PLAIN, STRONG, SplitArea};
use super::short_path;
use crate::base::text::clock;
use crate::keys::Binding;
use crate::player::sounds_folder;
use crate::track::file_name;
use crate::ui::messages::ClickTarget;
use crate::ui::views::SoundsView;

const PAD_WIDTH: u16 = 19;

pub fn draw(canvas: &mut Canvas, sounds: &SoundsView, area: Rect) {
    let mut area = area.inset(1);
    let below = area.take_bottom(if area.height >= 9 { (area.height / 3).min(10) } else { 0 });
    voices(canvas, sounds, below);
    if sounds.pads.len() == 0 && !sounds.pads.search.is_empty() {
        return canvas.advice(area, "No sound matches", &[(Binding::Back, "shows all")]);
    }
    let columns = (area.width / PAD_WIDTH).max(1);
    let width = area.width / columns;
    let height = if area.height >= 6 { 3 } else { 1 };
    let across = usize::from(columns);
    let down = usize::from(area.height / height);
    canvas.layout.pads = across;
    canvas.layout.page = down;
    // The pads turn page by page, so that each stays where the hand knows it.
    let first = sounds.pads.cursor.at / (across * down).max(1) * across * down;
    for row in 0..down {
        let mut line = area.take_top(height);
        for number in (first + row * across..).take(across) {
            let Some(item) = sounds.pads.get(number) else { return };
            let mut pad = line.take_left(width);
            let is_chosen = number == sounds.pads.cursor.at;
            canvas.target(pad, ClickTarget::Row { column: 0, row: number });
            let is_lit = sounds.is_sounding(&item.name);
            if height > 1 {
                let unlit = if is_chosen { BOLD } else { DIM };
                pad = border(canvas, pad, if is_lit { STRONG } else { unlit });
            }
            let name = if is_lit { format!("♪ {}", item.name) } else { item.name.clone() };
            canvas.centred(pad, &name, if is_lit { STRONG } else { PLAIN });
            if sounds.pads.is_marked(number) {
                canvas.text(pad, "•", STRONG);
            }
            canvas.buffer.set_style(pad, if is_chosen { CHOSEN } else { PLAIN });
        }
    }
}

/// Returns what is inside.
fn border(canvas: &mut Canvas, mut area: Rect, style: Style) -> Rect {
    let top = area.take_top(1);
    let bottom = area.take_bottom(1);
    for (mut line, [left, middle, right]) in
        [(top, ["╭", "─", "╮"]), (area, ["│", "", "│"]), (bottom, ["╰", "─", "╯"])]
    {
        canvas.fill(line.take_left(1), left, style);
        canvas.fill(line.take_right(1), right, style);
        if !middle.is_empty() {
            canvas.fill(line, middle, style);
        }
    }
    area.inset(1)
}

fn voices(canvas: &mut Canvas, sounds: &SoundsView, mut area: Rect) {
    let mut heading = area.take_top(1);
    if sounds.voices.is_empty() {
        canvas.text(heading, "Nothing is sounding", DIM);
        let hint = sounds_folder().map(|folder| format!("Files in {} become pads", short_path(&folder)));
        return canvas.text(area.take_top(1), &hint.unwrap_or_default(), DIM);
    }
    canvas.write(&mut heading, &format!("Sounding: {}", sounds.voices.len()), DIM);
    for voice in sounds.voices.iter().take(area.height.into()) {
        let mut line = area.take_top(1);
        let name = file_name(&voice.sound);
        canvas.text(line.take_left((line.width / 3).min(32)), name, BOLD);
        let time = match &*voice.state {
            "playing" => format!(
                "{} / {}",
                clock(voice.position),
                voice.duration.map_or("-:--".into(), |duration| clock(duration.ceil()))
            ),
            other => other.into(),
        };
        canvas.write_right(&mut line, &time, DIM);
        canvas.bar(line.inset(1), voice.duration.map_or(0.0, |duration| voice.position / duration), ACCENT);
    }
}
