//! What the display says, as plain functions of the status and the width.

use console::{Style, measure_text_width, truncate_str};

use super::board::Board;
use super::keys::HELP;
use crate::base::text::{clock, printable};
use crate::command::Status;

const SEPARATOR: &str = " · ";
const METER: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const METER_DECIBELS: f32 = 40.0;
/// Wider than this, a line is hard to follow.
const MAX_WIDTH: usize = 100;
/// A display that is taller than the window cannot be drawn over.
const MAX_KEY_LINES: usize = 10;

/// Lines with one bar among them: `before` runs up to the bar, and `after` goes on from it.
#[derive(Clone, Default, PartialEq)]
pub(super) struct View {
    pub before: String,
    pub bar_width: usize,
    pub bar_filled: usize,
    pub after: String,
}

impl View {
    fn with_bar(left: &str, share: f64, right: &str, width: usize) -> Self {
        match width
            .checked_sub(measure_text_width(left) + measure_text_width(right) + 2)
            .filter(|&room| room >= 4)
        {
            None => Self { before: fit(format!("{left} {right}").trim_end(), width), ..Self::default() },
            Some(bar_width) => {
                let bar_filled = (share.clamp(0.0, 1.0) * bar_width as f64) as usize;
                Self { before: format!("{left} "), bar_width, bar_filled, after: format!(" {right}") }
            }
        }
    }

    pub fn line_widths(&self) -> Vec<usize> {
        [&self.before, &" ".repeat(self.bar_width), &self.after]
            .map(String::as_str)
            .concat()
            .lines()
            .map(measure_text_width)
            .collect()
    }
}

/// The last column stays free: writing to it makes some terminals wrap.
fn usable(width: usize) -> usize {
    width.saturating_sub(1).clamp(1, MAX_WIDTH)
}

fn fit(text: &str, width: usize) -> String {
    truncate_str(text, width, "…").into()
}

fn paint(style: Style, text: &str, width: usize) -> String {
    style.for_stderr().apply_to(fit(text, width)).to_string()
}

pub(super) fn finished(name: &str, width: usize) -> String {
    paint(Style::new().dim(), &format!("✓ {name}"), usable(width))
}

pub(super) fn player(status: &Status, board: &Board, level: f32, help: bool, width: usize) -> View {
    let width = usable(width);
    let mut above = Vec::new();
    if let Some(track) = &status.track {
        above.push(paint(Style::new().bold(), &printable(track.title_or_file_name()), width));
        let chapter = status.chapter.as_ref().map(|chapter| chapter.name());
        let credits: Vec<_> = [&chapter, &track.artist, &track.album]
            .into_iter()
            .flatten()
            .map(|text| printable(text))
            .collect();
        if !credits.is_empty() {
            above.push(paint(Style::new().cyan(), &credits.join(SEPARATOR), width));
        }
    }
    let share = status.duration.map_or(0.0, |duration| status.position / duration);
    let mut view =
        View::with_bar(&clock(status.position), share, &status.duration.map_or("-:--".into(), clock), width);

    let mut below = vec![settings(status, level, width)];
    if let Some(next) = &status.next {
        below.push(paint(Style::new().dim(), &format!("Next: {}", next.name()), width));
    }
    if let Some(label) = &status.waiting_for {
        let cue =
            if label.is_empty() { "Waiting".into() } else { format!("Waiting for {}", printable(label)) };
        below.push(paint(Style::new().bold().yellow(), &format!("{cue}: Enter to go"), width));
    }
    below.extend(board.cues.iter().map(|cue| paint(Style::new().dim(), &printable(cue), width)));
    let keys = Vec::from_iter(board.keys.iter().map(|(key, what)| printable(&format!("[{key}] {what}"))));
    below.extend(
        wrap(&Vec::from_iter(keys.iter().map(String::as_str)), width).into_iter().take(MAX_KEY_LINES),
    );
    if help {
        below.extend(wrap(&HELP, width));
    }
    view.before = above.into_iter().map(|line| line + "\n").chain([view.before]).collect();
    view.after = std::iter::once(view.after).chain(below).collect::<Vec<_>>().join("\n");
    view
}

/// In a narrow window the parts at the end are left out.
fn settings(status: &Status, level: f32, width: usize) -> String {
    let state = if status.device_lost { "no device" } else { status.state.name() };
    let lit = ((20.0 * level.log10() / METER_DECIBELS + 1.0) * METER.len() as f32).ceil() as usize;
    let meter: String =
        METER.iter().enumerate().map(|(step, &bar)| if step < lit { bar } else { '·' }).collect();
    let always = [
        status.index.map_or(state.into(), |index| format!("{state} {index}/{}", status.queue_length)),
        if status.muted { "muted".into() } else { format!("volume {:.0}%", status.volume) },
    ];
    let parts: Vec<_> = always.into_iter().chain(status.modes()).collect();
    let text = wrap(&parts.iter().map(String::as_str).collect::<Vec<_>>(), width).swap_remove(0);
    match width.checked_sub(measure_text_width(&text) + METER.len()).filter(|&gap| gap > 0) {
        Some(gap) => text + &" ".repeat(gap) + &paint(Style::new().green(), &meter, width),
        None => text,
    }
}

fn wrap(parts: &[&str], width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for part in parts {
        match lines.last_mut() {
            Some(line) if measure_text_width(&format!("{line}{SEPARATOR}{part}")) <= width => {
                *line += &format!("{SEPARATOR}{part}")
            }
            _ => lines.push(fit(part, width)),
        }
    }
    lines
}

/// Without a `total` in seconds, the bar goes by the place in the queue.
pub(super) fn progress(status: &Status, written: f64, total: Option<f64>, width: usize) -> View {
    let within = status.duration.map_or(0.0, |duration| status.position / duration);
    let by_tracks =
        status.index.map_or(0.0, |index| ((index - 1) as f64 + within) / status.queue_length as f64);
    let place = status.index.map(|index| format!("{index}/{}", status.queue_length)).unwrap_or_default();
    View::with_bar(
        &format!("{} written", clock(written)),
        total.map_or(by_tracks, |total| written / total),
        &place,
        usable(width),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::track::Listing;

    #[test]
    fn every_line_fits_at_every_width_and_tags_stay_text() {
        let text = |text: &str| Some(text.repeat(9));
        let track = Listing {
            title: text("音楽\x1b[2J\n"),
            artist: text("Ünï "),
            album: text("🎵"),
            ..Listing::default()
        };
        let (track, next) = (Some(track.clone()), Some(track));
        let status = Status {
            track,
            next,
            index: Some(2),
            duration: Some(4000.0),
            position: 3700.0,
            shuffle: true,
            ..Status::default()
        };
        let line = "音\x1b[2J".repeat(30);
        let board = Board {
            cues: vec![line.clone()],
            keys: vec![(crate::command::KeyName::Character('a'), line)],
            ..Board::default()
        };
        for width in 2..130 {
            for view in [player(&status, &board, 0.5, true, width), progress(&status, 9.0, None, width)] {
                assert!(
                    view.line_widths().iter().all(|&line| line < width),
                    "at {width}: {:?}",
                    view.line_widths()
                );
                assert!(!view.before.contains("\x1b[2J") && !view.after.contains("\x1b[2J"));
            }
        }
        assert_eq!(player(&status, &Board::default(), 0.5, false, 80).line_widths().len(), 5);
    }
}
