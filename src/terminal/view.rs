//! What the display says, as plain functions of the status and the width.

use std::sync::Arc;

use console::{Style, measure_text_width, strip_ansi_codes};

use super::board::Board;
use super::keys::Keymaps;
use crate::base::colour::Colour;
use crate::base::text::{clock, printable};
use crate::base::width;
use crate::command::{CueListing, Status};
use crate::keys::{Binding, Keymap};

pub(super) const QUIT_QUESTION: &str = "Quit the show? y quits, and any other key goes back";
const SEPARATOR: &str = " · ";
const METER: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const METER_DECIBELS: f32 = 40.0;
/// Wider than this, a line is hard to follow.
const MAX_WIDTH: usize = 100;
const MIN_BAR_WIDTH: usize = 4;
const MAX_KEY_LINES: usize = 10;
/// The display lists this many cues, from the one before the standby.
const CUE_LINES: usize = 5;

/// What the display shows beside the player's status and the script's board.
#[derive(Default)]
pub(super) struct Panel {
    /// The meter's level, with full scale at 1.
    pub level: f32,
    pub shows_help: bool,
    pub asks_to_quit: bool,
    /// Why the last key did nothing.
    pub note: Option<String>,
    pub accent: Option<Colour>,
    /// This is `None` unless keys are read.
    pub keymaps: Option<Arc<Keymaps>>,
    cues: Arc<[CueListing]>,
    /// The list stays around this cue while none stands by.
    last_standby: usize,
}

impl Panel {
    pub fn set_cues(&mut self, cues: Arc<[CueListing]>) {
        if let Some(standby) = cues.iter().position(|cue| cue.standby) {
            self.last_standby = standby;
        }
        self.cues = cues;
    }

    fn accent_style(&self) -> Style {
        match self.accent.map(Colour::for_terminal) {
            None => Style::new().cyan(),
            Some(Colour::Indexed(index)) => Style::new().color256(index),
            Some(Colour::Rgb([red, green, blue])) => Style::new().true_color(red, green, blue),
        }
    }

    /// The player's keys, less those that the script has taken.
    fn keymap(&self, board: &Board) -> Option<Keymap> {
        Some(self.keymaps.as_ref()?.get(!self.cues.is_empty()).without(|key| board.binds(key)))
    }

    fn cues_around_standby(&self) -> impl Iterator<Item = &CueListing> {
        let first = self.last_standby.saturating_sub(1).min(self.cues.len().saturating_sub(CUE_LINES));
        self.cues[first..].iter().take(CUE_LINES)
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct StatusLines {
    pub lines: Vec<String>,
}

impl StatusLines {
    pub fn text(&self) -> String {
        self.lines.join("\n")
    }

    pub fn line_widths(&self) -> Vec<usize> {
        self.lines.iter().map(|line| width::of(&strip_ansi_codes(line))).collect()
    }
}

/// A bar between two texts, which is left out if there is no room.
fn bar_line(left: &str, share: f64, right: &str, panel: &Panel, width: usize) -> String {
    let bar_width = width.saturating_sub(measure_text_width(left) + measure_text_width(right) + 2);
    if bar_width < MIN_BAR_WIDTH {
        return fit(format!("{left} {right}").trim_end(), width);
    }
    let filled = (share.clamp(0.0, 1.0) * bar_width as f64) as usize;
    let done = paint(panel.accent_style(), &"━".repeat(filled), width);
    format!("{left} {done}{} {right}", "─".repeat(bar_width - filled))
}

/// The last column stays free: writing to it makes some terminals wrap.
fn usable(width: usize) -> usize {
    width.saturating_sub(1).clamp(1, MAX_WIDTH)
}

fn fit(text: &str, width: usize) -> String {
    width::keep_start(text, width).into()
}

fn paint(style: Style, text: &str, width: usize) -> String {
    style.for_stderr().apply_to(fit(text, width)).to_string()
}

pub(super) fn finished(name: &str, width: usize) -> String {
    paint(Style::new().dim(), &format!("✓ {name}"), usable(width))
}

pub(super) fn player(
    status: &Status,
    board: &Board,
    panel: &Panel,
    width: usize,
    height: usize,
) -> StatusLines {
    let width = usable(width);
    let mut lines = track_lines(status, panel, width);
    let share = status.duration.map_or(0.0, |duration| status.position / duration);
    let length = status.duration.map_or("-:--".into(), clock);
    lines.push(bar_line(&clock(status.position), share, &length, panel, width));

    let mut below = vec![settings(status, panel.level, width)];
    if let Some(next) = &status.next {
        below.push(paint(Style::new().dim(), &format!("Next: {}", next.name()), width));
    }
    if let Some(note) = &panel.note {
        below.push(paint(Style::new().yellow(), &printable(note), width));
    }
    if panel.asks_to_quit {
        below.push(paint(Style::new().bold().red(), QUIT_QUESTION, width));
    } else if let Some(label) = &status.waiting_for {
        below.push(paint(Style::new().bold().yellow(), &waiting_line(label, panel.keymap(board)), width));
    } else if !panel.cues.is_empty() {
        // This line keeps the list below it from jumping at each GO.
        below.push(paint(Style::new().dim(), "No cue is waiting", width));
    }
    below.extend(panel.cues_around_standby().map(|cue| cue_line(cue, width)));
    if panel.shows_help
        && let Some(keymap) = panel.keymap(board)
    {
        below.extend(wrap(&help(&keymap, !panel.cues.is_empty()), width));
    }
    below.extend(board.agenda.iter().map(|line| paint(Style::new().dim(), &printable(line), width)));
    let keys: Vec<_> = board.keys.iter().map(|(key, what)| printable(&format!("[{key}] {what}"))).collect();
    below.extend(wrap(&keys, width).into_iter().take(MAX_KEY_LINES));
    // A display that is taller than the window cannot be drawn over.
    below.truncate(height.saturating_sub(lines.len() + 1));
    lines.extend(below);
    StatusLines { lines }
}

fn help(keymap: &Keymap, has_cues: bool) -> Vec<String> {
    let groups = keymap.help(|binding| match binding {
        Binding::Leave if has_cues => Some("quit (asks first)"),
        Binding::Command("go") if !has_cues => Some("go, in a script"),
        _ => None,
    });
    let lines = groups.into_iter().flat_map(|group| group.lines);
    lines.map(|(keys, what)| printable(&format!("{} {what}", as_pair(keys)))).collect()
}

/// Two keys are joined by a slash. More are easier to read with their spaces.
fn as_pair(keys: String) -> String {
    if keys.split(' ').count() == 2 { keys.replace(' ', "/") } else { keys }
}

fn track_lines(status: &Status, panel: &Panel, width: usize) -> Vec<String> {
    let Some(track) = &status.track else { return Vec::new() };
    let mut lines = vec![paint(Style::new().bold(), &printable(track.title_or_file_name()), width)];
    let chapter = status.chapter.as_ref().map(|chapter| chapter.name());
    let credits: Vec<_> =
        [&chapter, &track.artist, &track.album].into_iter().flatten().map(|text| printable(text)).collect();
    if !credits.is_empty() {
        lines.push(paint(panel.accent_style(), &credits.join(SEPARATOR), width));
    }
    lines
}

fn waiting_line(label: &str, keymap: Option<Keymap>) -> String {
    let mut line = String::from("Waiting");
    if !label.is_empty() {
        line += &format!(" for {}", printable(label));
    }
    if let Some(key) = keymap.and_then(|keymap| keymap.hint(&[Binding::Command("go")])) {
        let name = if key == "enter" { "Enter" } else { &key };
        line += &format!(": {name} to go");
    }
    line
}

fn cue_line(cue: &CueListing, width: usize) -> String {
    let name = match &cue.label {
        Some(label) => printable(label),
        None => format!("(line {})", cue.line),
    };
    if cue.standby {
        paint(Style::new().bold(), &format!("> {name}"), width)
    } else {
        fit(&format!("  {name}"), width)
    }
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
    let text = wrap(&parts, width).swap_remove(0);
    let gap = width.saturating_sub(measure_text_width(&text) + METER.len());
    if gap == 0 {
        return text;
    }
    text + &" ".repeat(gap) + &paint(Style::new().green(), &meter, width)
}

fn wrap(parts: &[impl AsRef<str>], width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for part in parts.iter().map(AsRef::as_ref) {
        match lines.last_mut() {
            Some(line) if width::of(&format!("{line}{SEPARATOR}{part}")) <= width => {
                *line += &format!("{SEPARATOR}{part}")
            }
            _ => lines.push(fit(part, width)),
        }
    }
    lines
}

/// Without a `total` in seconds, the bar goes by the place in the queue.
pub(super) fn progress(
    status: &Status,
    written: f64,
    total: Option<f64>,
    panel: &Panel,
    width: usize,
) -> StatusLines {
    let within = status.duration.map_or(0.0, |duration| status.position / duration);
    let by_tracks =
        status.index.map_or(0.0, |index| ((index - 1) as f64 + within) / status.queue_length as f64);
    let place = status.index.map(|index| format!("{index}/{}", status.queue_length)).unwrap_or_default();
    let share = total.map_or(by_tracks, |total| written / total);
    StatusLines {
        lines: vec![bar_line(&format!("{} written", clock(written)), share, &place, panel, usable(width))],
    }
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
        let status = Status {
            track: Some(track.clone()),
            next: Some(track),
            index: Some(2),
            duration: Some(4000.0),
            position: 3700.0,
            shuffle: true,
            ..Status::default()
        };
        let line = "音\x1b[2J".repeat(30);
        let cue = CueListing { label: Some(line.clone()), file: String::new(), line: 1, standby: true };
        let mut panel = Panel { level: 0.5, shows_help: true, asks_to_quit: true, ..Panel::default() };
        panel.note = Some(line.clone());
        panel.keymaps = Some(Arc::new(Keymaps::new(&Default::default())));
        panel.set_cues(Arc::new([cue]));
        let keys = vec![("space".parse().unwrap(), line.clone())];
        let board = Board { agenda: vec![line], keys, ..Board::default() };
        for width in 2..130 {
            for view in
                [player(&status, &board, &panel, width, 50), progress(&status, 9.0, None, &panel, width)]
            {
                assert!(
                    view.line_widths().iter().all(|&line| line < width),
                    "at {width}: {:?}",
                    view.line_widths()
                );
                assert!(!view.lines.concat().contains("\x1b[2J"));
            }
        }
        assert_eq!(player(&status, &Board::default(), &Panel::default(), 80, 24).line_widths().len(), 5);
        assert_eq!(player(&status, &board, &panel, 80, 8).line_widths().len(), 7);
    }

    #[test]
    fn the_list_of_cues_follows_the_standby_and_stays_while_there_is_none() {
        let mut panel = Panel::default();
        for (count, standby, first, last) in
            [(30, 1, 1, 5), (30, 9, 8, 12), (30, 0, 8, 12), (30, 30, 26, 30), (2, 0, 1, 2)]
        {
            let cue = |line| CueListing { label: None, file: String::new(), line, standby: line == standby };
            panel.set_cues((1..=count).map(cue).collect());
            let listed: Vec<_> = panel.cues_around_standby().map(|cue| cue.line).collect();
            assert_eq!(listed, Vec::from_iter(first..=last));
        }
    }
}
