//! What covers the view for a moment: the keys, or what a command printed.

use ratatui_core::layout::Rect;

use super::canvas::{ACCENT, BOLD, Canvas, PLAIN, SplitArea, width};
use crate::keys::{Binding, HelpGroup};
use crate::ui::app::Overlay;

const MIN_COLUMN_WIDTH: u16 = 37;
const MAX_COLUMN_WIDTH: u16 = 50;
const GAP: u16 = 2;

pub fn draw(canvas: &mut Canvas, page: &Overlay, top: usize, area: Rect) {
    let mut area = area.inset(1);
    let lines = match page {
        Overlay::Help => help(canvas, top, area),
        Overlay::Printed { command, lines } => {
            canvas.text(area.take_top(1), &format!(":{command}"), ACCENT);
            for (text, line) in lines.iter().skip(top).zip(area.rows()) {
                canvas.text(line, text, PLAIN);
            }
            lines.len()
        }
    };
    canvas.layout.page = area.height.into();
    canvas.layout.hidden_lines = lines.saturating_sub(area.height.into());
}

/// Draws two columns where there is room. Returns the lines of the longer.
fn help(canvas: &mut Canvas, top: usize, mut area: Rect) -> usize {
    let groups = canvas.keymap.help(|binding| match binding {
        Binding::Leave => Some("leave the music playing"),
        _ => None,
    });
    let count = (area.width / MIN_COLUMN_WIDTH).clamp(1, 2);
    let longer = |split: &usize| height(&groups[..*split]).max(height(&groups[*split..]));
    let split = if count == 1 { groups.len() } else { (0..=groups.len()).min_by_key(longer).unwrap_or(0) };
    let lines = longer(&split);
    if lines < usize::from(area.height) {
        area.take_top(1);
    }
    let column_width = (area.width / count).min(MAX_COLUMN_WIDTH);
    area.take_left((area.width - count * column_width) / 2);
    area.width = count * column_width;
    let (left, right) = groups.split_at(split);
    // The right column gives the left one the room that it does not need.
    let spare = column_width.saturating_sub(column_width_of(right));
    let left_width = (column_width_of(left) + GAP).clamp(column_width, column_width + spare);
    help_column(canvas, left, top, area.take_left(left_width));
    help_column(canvas, right, top, area);
    lines
}

/// Each group has a title, and an empty line parts it from the next.
fn height(groups: &[HelpGroup]) -> usize {
    groups.iter().map(|group| group.lines.len() + 2).sum::<usize>().saturating_sub(1)
}

fn keys_width_of(groups: &[HelpGroup]) -> u16 {
    let widest = groups.iter().flat_map(|group| &group.lines).map(|(keys, _)| width(keys)).max();
    widest.unwrap_or(0) + GAP
}

/// The width at which `help_column` cuts off nothing.
fn column_width_of(groups: &[HelpGroup]) -> u16 {
    let widest = groups.iter().flat_map(|group| &group.lines).map(|(_, what)| width(what)).max();
    keys_width_of(groups) + widest.unwrap_or(0) + 1
}

fn help_column(canvas: &mut Canvas, groups: &[HelpGroup], top: usize, mut area: Rect) {
    area.take_right(1);
    let keys_width = keys_width_of(groups);
    let mut lines = Vec::new();
    for group in groups {
        lines.push((None, group.title));
        lines.extend(group.lines.iter().map(|(keys, what)| (Some(keys), what.as_str())));
        lines.push((None, ""));
    }
    for ((keys, text), mut line) in lines.into_iter().skip(top).zip(area.rows()) {
        match keys {
            Some(keys) => {
                canvas.text(line.take_left(keys_width), keys, ACCENT);
                canvas.text(line, text, PLAIN);
            }
            None => canvas.text(line, text, BOLD),
        }
    }
}
