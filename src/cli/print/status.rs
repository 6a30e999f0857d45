//! The status, on one line or in full.

use crate::base::text::{self, clock, printable};
use crate::command::{Status, StatusView};

/// The status on one line.
pub fn status_line(status: &Status, view: &StatusView) -> String {
    if view.json {
        return text::json(status);
    }
    match (view.custom_line(status), &status.track) {
        (Some(line), _) => line,
        (None, Some(track)) => format!("{}: {}", status.state.name(), track.name()),
        (None, None) => status.state.name().into(),
    }
}

pub fn status_report(status: &Status) -> String {
    let mut place = match (status.index, status.queue_length) {
        (Some(index), length) => format!(
            "track {index} of {length}, {} of {}{}",
            clock(status.position),
            status.duration.map_or("?".into(), clock),
            status.chapter.as_ref().map(|chapter| format!(", {}", chapter.name())).unwrap_or_default()
        ),
        (None, 0) => "the queue is empty".into(),
        (None, length) => format!("{length} in the queue"),
    };
    if let Some(label) = &status.waiting_for {
        place += format!("\nwaiting for go {}", printable(label)).trim_end();
    }
    let mut settings = vec![format!("volume {:.0}%", status.volume)];
    if status.muted {
        settings.push("muted".into());
    }
    settings.extend(status.modes());
    let mut lines = vec![status_line(status, &StatusView::default()), place, settings.join(", ")];
    if let Some(error) = &status.last_error {
        lines.push(format!("last error: {}", printable(error)));
    }
    lines.join("\n")
}
