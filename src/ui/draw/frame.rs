//! What is always on the screen: the tabs, the track, its bar, and the line of keys.

use ratatui_core::layout::{Position, Rect};
use ratatui_core::style::Modifier;

use super::canvas::{ACCENT, ALARM, BOLD, Canvas, DIM, PLAIN, STRONG, SplitArea, tail, width};
use crate::base::text::{clock, counted};
use crate::command::{State, Status};
use crate::keys::Binding;
use crate::ui::app::{App, Message, Prompt, PromptKind};
use crate::ui::keys::Tab;
use crate::ui::messages::ClickTarget;

/// The tabs leave this much room for a count such as "100000 tracks" before they spread out.
const SUMMARY_WIDTH: u16 = 13;

/// The gaps between the tabs narrow first, and then all but the shown tab lose their titles.
pub fn tabs(canvas: &mut Canvas, app: &App, mut line: Rect, mut rule: Rect) {
    let summary = summary(app);
    let width_with_gaps = |gap: u16| -> u16 { Tab::ALL.iter().map(|tab| 2 + width(tab.title()) + gap).sum() };
    let has_titles = width_with_gaps(2) <= line.width;
    let gap = if width_with_gaps(3) + SUMMARY_WIDTH <= line.width { 3 } else { 2 };
    for (number, tab) in (1..).zip(Tab::ALL) {
        let is_shown = tab == app.tab;
        let key = app.keymap.hint(&[Binding::View(number)]).unwrap_or_default();
        let mut area = canvas.write(&mut line, &key, if is_shown { STRONG } else { DIM });
        if has_titles || is_shown {
            let style = if is_shown { STRONG } else { PLAIN };
            area = area.union(canvas.write(&mut line, &format!(" {}", tab.title()), style));
        }
        canvas.target(area, ClickTarget::Tab(tab));
        if is_shown {
            let underline = Rect { x: area.x, width: area.width, ..rule };
            canvas.fill(underline, "━", ACCENT.remove_modifier(Modifier::DIM));
        }
        line.take_left(gap);
    }
    if width(&summary) <= line.width {
        canvas.write_right(&mut line, &summary, DIM);
    } else {
        // A long count, or the progress of a scan, stands in the rule below.
        canvas.write_right(&mut rule, &format!(" {summary} "), DIM);
    }
}

fn summary(app: &App) -> String {
    let noun = if app.view().search().is_empty() { "track" } else { "hit" };
    match (&app.library.scanning, app.tab) {
        (Some(progress), _) => progress.clone(),
        (_, Tab::Queue) if app.queue.total > 0 => counted(app.queue.total, noun),
        (_, Tab::Library) if app.library.count() > 0 => counted(app.library.count(), noun),
        _ => String::new(),
    }
}

pub fn track(canvas: &mut Canvas, app: &App, mut line: Rect) {
    let Some(status) = &app.status else {
        if app.is_detached {
            canvas.text(line, "The player has gone. Play something, and a new one starts.", ALARM);
        }
        return;
    };
    let icon = match status.state {
        State::Playing => "▶",
        State::Paused => "‖",
        State::Stopped => "■",
    };
    let area = canvas.write(&mut line, icon, STRONG);
    canvas.target(area.union(line.take_left(1)), ClickTarget::Toggle);
    settings(canvas, status, &mut line);
    let Some(track) = &status.track else { return canvas.text(line, "Nothing is playing", DIM) };
    canvas.write(&mut line, track.title_or_file_name(), BOLD);
    let chapter = status.chapter.as_ref().map(|chapter| chapter.name());
    for (credit, style) in [(&chapter, ACCENT), (&track.artist, PLAIN), (&track.album, DIM)] {
        if let Some(credit) = credit
            && line.width > 8
        {
            canvas.write(&mut line, " · ", DIM);
            canvas.write(&mut line, credit, style);
        }
    }
}

/// Writes the volume and the modes at the right of the line, and leaves half of it to the title.
fn settings(canvas: &mut Canvas, status: &Status, line: &mut Rect) {
    let title_width = line.width / 2;
    if line.width > 24 {
        let area = if status.muted {
            canvas.write_right(line, "muted", ALARM)
        } else {
            canvas.write_right(line, &format!("vol {:.0}%", status.volume), DIM)
        };
        canvas.target(area, ClickTarget::Volume);
    }
    for mode in status.modes() {
        if line.width > title_width + width(&mode) {
            canvas.write_right(line, &mode, if status.device_lost { ALARM } else { ACCENT });
        }
    }
    if status.state == State::Paused && line.width > title_width + width("paused") {
        canvas.write_right(line, "paused", BOLD);
    }
}

pub fn bar(canvas: &mut Canvas, app: &App, mut line: Rect) {
    let status = app.status.as_ref().filter(|status| status.track.is_some());
    let position = status.map_or(0.0, |status| status.position);
    let duration = status.and_then(|status| status.duration);
    if line.width > 16 {
        canvas.write(&mut line, &format!("{} ", clock(position)), if status.is_some() { PLAIN } else { DIM });
        let end = format!(" {}", duration.map_or("-:--".into(), clock));
        canvas.text(line.take_right(width(&end)), &end, DIM);
    }
    let is_playing = status.is_some_and(|status| status.state == State::Playing);
    let share = duration.map_or(0.0, |duration| position / duration);
    canvas.bar(line, share, if is_playing { ACCENT } else { PLAIN });
    if duration.is_some() {
        canvas.target(line, ClickTarget::Bar);
    }
}

pub fn last_line(canvas: &mut Canvas, app: &App, line: Rect) {
    match (&app.prompt, &app.message) {
        (Some(prompt), _) => ask(canvas, prompt, line),
        (None, Some(Message::Problem(problem))) => canvas.text(line, &tail(problem, line.width), ALARM),
        (None, Some(Message::Note(note, _))) => canvas.text(line, note, ACCENT),
        (None, None) => keys(canvas, app, line),
    }
}

/// The search comes first, the key for help keeps the right corner, and the hints take what is left.
fn keys(canvas: &mut Canvas, app: &App, mut line: Rect) {
    let search = app.view().search();
    let is_narrowed = !search.is_empty() && app.page.is_none();
    if is_narrowed {
        canvas.write(&mut line, &format!("/{search}  "), BOLD);
    }
    if line.width > 24
        && let Some(key) = app.keymap.hint(&[Binding::Help])
    {
        let key = format!("  {key}");
        let mut corner = line.take_right(width(&key) + width(" keys"));
        hint(canvas, &mut corner, &key, "keys");
    }
    for (keys, what) in hints(app, is_narrowed) {
        if width(&keys) + width(what) >= line.width {
            break;
        }
        hint(canvas, &mut line, &keys, what);
    }
}

/// Keys with what they do: the way out of a search, then the view's, and then the user's commands.
fn hints(app: &App, is_narrowed: bool) -> Vec<(String, &str)> {
    let mut hints = Vec::new();
    if is_narrowed {
        hints.extend(app.keymap.hint(&[Binding::Back]).map(|key| (key, "all")));
    }
    for &(bindings, what) in app.hints() {
        hints.extend(app.keymap.hint(bindings).map(|keys| (keys, what)));
    }
    for (key, binding) in app.keymap.own_keys() {
        let is_listed = app.hints().iter().any(|(bindings, _)| bindings.contains(&binding));
        if !is_listed && let Binding::Command(command) = binding {
            hints.push((key.symbol(), command));
        }
    }
    hints
}

fn hint(canvas: &mut Canvas, line: &mut Rect, keys: &str, what: &str) {
    canvas.write(line, keys, ACCENT);
    canvas.write(line, &format!(" {what}"), DIM);
    line.take_left(2);
}

fn ask(canvas: &mut Canvas, prompt: &Prompt, mut line: Rect) {
    let (label, end) = match prompt.purpose {
        PromptKind::Narrow => ("/", ""),
        PromptKind::Command => (":", ""),
        PromptKind::Save => ("Save the queue as: ", ""),
        PromptKind::Replace => ("Replace the playlist ", "? (y/n)"),
    };
    canvas.write(&mut line, label, STRONG);
    let before = tail(&prompt.before, line.width.saturating_sub(1));
    canvas.write(&mut line, &before, PLAIN);
    if line.height > 0 && end.is_empty() {
        canvas.layout.caret = Some(Position { x: line.x, y: line.y });
    }
    canvas.write(&mut line, &prompt.after, PLAIN);
    if let Some(offers) = &prompt.offers {
        super::offers::offers(canvas, offers, line);
    }
    canvas.text(line, end, STRONG);
}
