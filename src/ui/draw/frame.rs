//! What is always on the screen: the tabs, the track, its bar, and the line of keys.

use ratatui_core::layout::{Position, Rect};

use super::canvas::{ACCENT, ALARM, BOLD, Canvas, Cut, DIM, PLAIN, STRONG, tail, width};
use crate::base::text::{clock, counted};
use crate::command::State;
use crate::ui::app::{App, Message, Prompt, Purpose};
use crate::ui::keys::Tab;
use crate::ui::messages::Target;

pub fn tabs(canvas: &mut Canvas, app: &App, mut line: Rect) {
    let has_room = line.width >= 68;
    for (number, tab) in (1..).zip(Tab::ALL) {
        let is_shown = tab == app.tab;
        let mut area = canvas.write(&mut line, &format!("{number}"), if is_shown { STRONG } else { DIM });
        if has_room || is_shown {
            let title =
                canvas.write(&mut line, &format!(" {}", tab.title()), if is_shown { STRONG } else { PLAIN });
            area = area.union(title);
        }
        canvas.target(area, Target::Tab(tab));
        if is_shown && !area.is_empty() && canvas.buffer.area.height >= 12 {
            canvas.fill(Rect { y: area.y + 1, ..area }, "━", ACCENT.remove_modifier(DIM.add_modifier));
        }
        line.take_left(if canvas.buffer.area.width >= 90 { 3 } else { 2 });
    }
    let noun = if app.view().search().is_empty() { "track" } else { "hit" };
    let summary = match (&app.library.scanning, app.tab) {
        (Some(progress), _) => progress.clone(),
        (_, Tab::Queue) if app.queue.total > 0 => counted(app.queue.total, noun),
        (_, Tab::Library) if app.library.count() > 0 => counted(app.library.count(), noun),
        _ => String::new(),
    };
    if width(&summary) <= line.width {
        canvas.write_right(&mut line, &summary, DIM);
    } else if canvas.buffer.area.height >= 12 {
        // The tabs leave it no room, so it stands in the rule below them.
        let mut rule = Rect { y: line.y + 1, height: 1, ..canvas.buffer.area };
        canvas.write_right(&mut rule, &format!(" {summary} "), DIM);
    }
}

pub fn track(canvas: &mut Canvas, app: &App, mut line: Rect) {
    let Some(status) = &app.status else {
        let text =
            if app.is_detached { "The player has gone. Play something, and a new one starts." } else { "" };
        return canvas.text(line, text, ALARM);
    };
    let icon = match status.state {
        State::Playing => "▶",
        State::Paused => "‖",
        State::Stopped => "■",
    };
    let area = canvas.write(&mut line, icon, STRONG);
    canvas.target(area.union(line.take_left(1)), Target::Toggle);
    // The title keeps half of the line.
    let least = line.width / 2;
    if line.width > 24 {
        let (text, style) = if status.muted {
            ("muted".into(), ALARM)
        } else {
            (format!("vol {:.0}%", status.volume), PLAIN)
        };
        let area = canvas.write_right(&mut line, &text, style);
        canvas.target(area, Target::Volume);
    }
    for mode in status.modes() {
        if line.width > least + width(&mode) {
            canvas.write_right(&mut line, &mode, if status.device_lost { ALARM } else { ACCENT });
        }
    }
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
    canvas.bar(
        line,
        duration.map_or(0.0, |duration| position / duration),
        if is_playing { ACCENT } else { PLAIN },
    );
    if duration.is_some() {
        canvas.target(line, Target::Bar);
    }
}

pub fn last_line(canvas: &mut Canvas, app: &App, mut line: Rect) {
    match (&app.prompt, &app.message) {
        (Some(prompt), _) => return ask(canvas, prompt, line),
        (_, Some(Message::Problem(problem))) => return canvas.text(line, &tail(problem, line.width), ALARM),
        (_, Some(Message::Note(note, _))) => return canvas.text(line, note, ACCENT),
        _ => {}
    }
    let search = app.view().search();
    let mut widen = None;
    if !search.is_empty() && app.page.is_none() {
        canvas.write(&mut line, &format!("/{search}  "), BOLD);
        widen = Some(("esc", "all"));
    }
    let mut help = line.take_right(if line.width > 24 { 8 } else { 0 });
    for (line, hints) in
        [(&mut line, Vec::from_iter(widen.iter().chain(app.hints()))), (&mut help, vec![&("  ?", "keys")])]
    {
        for (key, what) in hints {
            if width(key) + width(what) >= line.width {
                break;
            }
            canvas.write(line, key, ACCENT);
            canvas.write(line, &format!(" {what}"), DIM);
            line.take_left(2);
        }
    }
}

fn ask(canvas: &mut Canvas, prompt: &Prompt, mut line: Rect) {
    let (label, end) = match prompt.purpose {
        Purpose::Narrow => ("/", ""),
        Purpose::Command => (":", ""),
        Purpose::Save => ("Save the queue as: ", ""),
        Purpose::Replace => ("Replace the playlist ", "? (y/n)"),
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
