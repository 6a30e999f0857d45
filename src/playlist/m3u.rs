//! M3U and M3U8: one entry a line, with `#EXTINF` for titles.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use super::{Rows, non_empty, options, stated_seconds};
use crate::base::text::{numbered_lines, strip_prefix_any_case};
use crate::base::{Failure, Outcome, files};
use crate::source::{Content, Input, Location, sniff};
use crate::track::{Entry, Label, Listing};

/// VLC's way to name a stretch of a file, which is how cuts and the tracks of a CUE sheet are saved.
const FROM: &str = "#EXTVLCOPT:start-time=";
const TO: &str = "#EXTVLCOPT:stop-time=";

pub(super) fn parse(text: &str) -> Outcome<Rows> {
    let mut rows = Rows::default();
    let (mut label, mut saved_options) = (Label::default(), None);
    for (number, line) in numbered_lines(text) {
        // Playlists joined with `cat` have a byte order mark in the middle.
        let line = line.trim_start_matches('\u{feff}');
        let directive = |name| strip_prefix_any_case(line.trim(), name);
        if let Some(info) = directive("#EXTINF:") {
            let (head, title) = split_outside_quotes(info);
            label.duration = head.split_whitespace().next().and_then(stated_seconds);
            label.title = non_empty(title);
        } else if let Some(text) = directive(options::DIRECTIVE) {
            match options::read(text) {
                Ok(options) => saved_options = Some(Box::new(options)),
                Err(cause) => rows.fault(number, cause)?,
            }
        } else if let Some(time) = directive(FROM) {
            label.from = time.parse().ok();
        } else if let Some(time) = directive(TO) {
            label.to = time.parse().ok();
        } else if directive("#").is_none() && !line.trim().is_empty() {
            rows.push(line, std::mem::take(&mut label), number)?;
            rows.rows.last_mut().into_iter().for_each(|row| row.options = saved_options.take());
        }
    }
    Ok(rows)
}

/// At the comma before the title. Attributes before it may hold commas in quotes.
fn split_outside_quotes(info: &str) -> (&str, &str) {
    let mut quoted = false;
    let outside = info.split_once(|character| {
        quoted ^= character == '"';
        character == ',' && !quoted
    });
    outside.or(info.split_once(',')).unwrap_or((info, ""))
}

/// Writes the entries as M3U8, so that the file is either all new or all old. `rate` gives meaning
/// to cuts in frames.
pub fn save(path: &Path, entries: &[Arc<Entry>], listing: impl Fn(usize) -> Listing, rate: u32) -> Outcome {
    if holds_something_else(path) {
        return Err(
            Failure::new("it is not a playlist, so `save` will not overwrite it").about(path.display())
        );
    }
    files::write_atomically(path, entries.iter().any(|entry| entry.location.has_password()), |out| {
        writeln!(out, "#EXTM3U")?;
        entries
            .iter()
            .enumerate()
            .try_for_each(|(place, entry)| write_entry(out, entry, listing(place), rate))
    })
}

/// One slip of tab completion is not to cost a song.
fn holds_something_else(path: &Path) -> bool {
    let location = Location::File(path.into());
    let content = || sniff(&mut Input::open(&location, &Arc::default())?, &location.extension());
    path.metadata().is_ok_and(|old| old.is_file() && old.len() > 0)
        && !matches!(content(), Ok(Content::List(_) | Content::Hls))
}

pub(super) fn write_entry(out: &mut dyn Write, entry: &Entry, listing: Listing, rate: u32) -> io::Result<()> {
    if entry.location == Location::Stdin {
        return Ok(());
    }
    if let Some(title) = listing.title {
        let name = listing.artist.map_or(title.clone(), |artist| format!("{artist} - {title}"));
        let seconds = listing.duration.map_or(-1.0, f64::round);
        writeln!(out, "#EXTINF:{seconds},{}", name.replace(char::is_control, " "))?;
    }
    for (directive, time) in [FROM, TO].into_iter().zip(entry.stretch(rate)) {
        if let Some(time) = time {
            writeln!(out, "{directive}{}.{:09}", time.as_secs(), time.subsec_nanos())?;
        }
    }
    if let Some(fields) = options::write(&entry.options) {
        writeln!(out, "{}{fields}", options::DIRECTIVE)?;
    }
    // A name that a line cannot hold as it is goes in as a URL.
    let plain = |name: &&str| !name.contains(char::is_control) && name.trim() == *name;
    match entry.location.path().and_then(Path::to_str).filter(plain) {
        Some(name) => writeln!(out, "{name}"),
        None => writeln!(out, "{}", entry.location.to_url()),
    }
}
