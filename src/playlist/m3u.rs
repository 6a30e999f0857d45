//! M3U and M3U8: one entry a line, with `#EXTINF` for titles.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use super::options::{self, Directive};
use super::{ParsedRows, decode_lossily, stated_seconds, subscriptions};
use crate::base::text::{numbered_lines, strip_prefix_any_case};
use crate::base::{Failure, Outcome, files};
use crate::decode::Tag;
use crate::source::{Content, Input, Location, sniff};
use crate::track::{Description, Entry, Label};

/// VLC's way to name a stretch of a file, which is how cuts and the tracks of a CUE sheet are saved.
const FROM: &str = "#EXTVLCOPT:start-time=";
const TO: &str = "#EXTVLCOPT:stop-time=";

pub(super) fn parse(text: &str) -> Outcome<ParsedRows> {
    let mut rows = ParsedRows::default();
    let mut label = Label::default();
    let mut directive = None;
    for (number, line) in numbered_lines(text) {
        // Playlists joined with `cat` have a byte order mark in the middle.
        let line = line.trim_start_matches('\u{feff}');
        let trimmed = line.trim();
        let after = |prefix| strip_prefix_any_case(trimmed, prefix);
        if let Some(info) = after("#EXTINF:") {
            let (head, title) = split_outside_quotes(info);
            label.duration = head.split_whitespace().next().and_then(stated_seconds);
            label.tags.set(Tag::Title, title);
        } else if let Some(fields) = after(options::DIRECTIVE) {
            match Directive::read(fields) {
                Ok(read) => directive = Some(read),
                Err(cause) => rows.fault(number, cause)?,
            }
        } else if let Some(time) = after(FROM) {
            label.from = time.parse().ok();
        } else if let Some(time) = after(TO) {
            label.to = time.parse().ok();
        } else if !trimmed.is_empty() && !trimmed.starts_with('#') {
            let options = directive.take().map(|directive| directive.apply_to(&mut label));
            rows.push_with_options(line, std::mem::take(&mut label), options, number)?;
        }
    }
    Ok(rows)
}

/// Splits at the comma before the title. Attributes before it may hold commas in quotes.
fn split_outside_quotes(info: &str) -> (&str, &str) {
    let mut is_quoted = false;
    let outside = info.split_once(|character| {
        is_quoted ^= character == '"';
        character == ',' && !is_quoted
    });
    outside.or(info.split_once(',')).unwrap_or((info, ""))
}

/// Writes the entries as M3U8, so that the file is either all new or all old. `describe` takes an
/// entry's place, and `rate` gives meaning to cuts in frames.
pub fn save(
    path: &Path,
    entries: &[Arc<Entry>],
    describe: impl Fn(usize) -> Description,
    rate: u32,
) -> Outcome {
    check_replaceable(path, entries)?;
    let is_private = entries.iter().any(|entry| entry.has_secret());
    files::write_atomically(path, is_private, |out| {
        writeln!(out, "#EXTM3U")?;
        for (place, entry) in entries.iter().enumerate() {
            write_entry(out, entry, &describe(place), rate)?;
        }
        Ok(())
    })
}

/// Refuses to save these entries where that would destroy what a queue cannot stand for.
pub(super) fn check_replaceable(path: &Path, entries: &[Arc<Entry>]) -> Outcome {
    if holds_something_else(path) {
        let refusal = Failure::new("it is not a playlist, so `save` will not overwrite it");
        return Err(refusal.about(path.display()));
    }
    if let Some(feed) = subscription_lost(path, entries) {
        let refusal = Failure::new(format!("it subscribes to {feed}, so `save` will not overwrite it"));
        return Err(refusal.about(path.display()));
    }
    Ok(())
}

/// One slip of tab completion must not cost a song.
fn holds_something_else(path: &Path) -> bool {
    if !path.metadata().is_ok_and(|old| old.is_file() && old.len() > 0) {
        return false;
    }
    let extension = Location::File(path.into()).extension();
    let content = Input::of_file(path).and_then(|mut input| sniff(&mut input, &extension));
    match content {
        // A queue is no substitute for subscriptions.
        Ok(Content::List(format)) => format.is_of_podcasts(),
        content => content != Ok(Content::Hls),
    }
}

/// A feed that the playlist at `path` names, and that it would no longer name if it held these entries.
fn subscription_lost(path: &Path, entries: &[Arc<Entry>]) -> Option<Location> {
    let size = path.metadata().ok().filter(Metadata::is_file)?.len();
    let bytes = files::read_limited(File::open(path).ok()?, Some(size)).ok()?;
    let rows = parse(&decode_lossily(&bytes, None).0).ok()?.rows;
    let old = rows.into_iter().filter_map(|row| {
        let location = Location::parse(row.target.trim().as_ref(), path.parent()).ok()?;
        Some(Entry::new(location, row.label, None, row.options.map(Arc::from).unwrap_or_default()))
    });
    subscriptions::first_missing(old, entries)
}

pub(super) fn write_entry(
    out: &mut dyn Write,
    entry: &Entry,
    description: &Description,
    rate: u32,
) -> io::Result<()> {
    if entry.location == Location::Stdin {
        return Ok(());
    }
    if let Some(title) = description.tags.text(Tag::Title) {
        let name = match description.tags.any_artist() {
            Some(artist) => format!("{artist} - {title}"),
            None => title,
        };
        let seconds = description.duration.map_or(-1.0, f64::round);
        writeln!(out, "#EXTINF:{seconds},{}", name.replace(char::is_control, " "))?;
    }
    for (directive, time) in [FROM, TO].into_iter().zip(entry.stretch(rate)) {
        if let Some(time) = time {
            writeln!(out, "{directive}{}.{:09}", time.as_secs(), time.subsec_nanos())?;
        }
    }
    if let Some(fields) = options::write(entry) {
        writeln!(out, "{}{fields}", options::DIRECTIVE)?;
    }
    writeln!(out, "{}", line_of(&entry.location))
}

/// A name that a line cannot hold as it is goes in as a URL.
pub(super) fn line_of(location: &Location) -> String {
    match location.path().and_then(Path::to_str) {
        Some(name) if !name.contains(char::is_control) && name.trim() == name => name.into(),
        _ => location.to_url(),
    }
}
