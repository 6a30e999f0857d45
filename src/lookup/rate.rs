//! The sample rate of a render that was given none.

use std::path::Path;
use std::sync::Arc;

use crate::base::Failure;
use crate::library::{self, Index, Reach};
use crate::playlist::{Expansion, OpenTrack, Tracks};
use crate::track::{Entry, Sorting};

/// The highest rate among the local files and the first source, so that none of them is dulled.
/// The sources before the first that opens are taken out, and their faults given.
pub fn render_rate(entries: &mut Vec<Arc<Entry>>) -> (Option<u32>, Vec<Failure>) {
    let (first_rate, problems) = open_first(entries);
    let index = library::for_many_files(entries.len());
    let later = entries.iter().skip(1).filter(|entry| is_regular_file(entry));
    let highest = later.filter_map(|entry| rate_of_file(entry, index.as_deref())).max();
    (first_rate.max(highest), problems)
}

/// A pipe can be read only once, and a URL may be slow.
fn is_regular_file(entry: &Entry) -> bool {
    entry.location.path().is_some_and(Path::is_file)
}

/// A fault is left for the entry's turn.
fn rate_of_file(entry: &Arc<Entry>, index: Option<&Index>) -> Option<u32> {
    if entry.options.reading.raw.is_none()
        && let Some(format) = library::describe(entry, index, Reach::Headers).format
    {
        return Some(format.rate);
    }
    // It has no header, or it may be a playlist that its name did not give away.
    let mut pending = vec![entry.clone()];
    let mut highest = None;
    while !pending.is_empty() {
        let mut tracks =
            Tracks::new(Expansion { entries: pending, problems: Vec::new() }, Sorting::default());
        while let Some(opened) = tracks.open_next_if(&Arc::default(), is_regular_file) {
            highest = highest.max(opened.ok().map(|track| track.decoder.facts.rate));
        }
        pending = tracks.into_rest().into_iter().filter(|entry| is_regular_file(entry)).collect();
    }
    highest
}

/// The rate of the first source that opens. Those before it are taken out, and their faults given.
fn open_first(entries: &mut Vec<Arc<Entry>>) -> (Option<u32>, Vec<Failure>) {
    // A stream that may come and go is opened by its own thread, and has no rate to go by.
    let may_open = |entry: &Entry| entry.options.standby.is_none() || entry.location.path().is_some();
    let expansion = Expansion { entries: std::mem::take(entries), problems: Vec::new() };
    let mut tracks = Tracks::new(expansion, Sorting::default());
    let mut rate = None;
    let mut problems = Vec::new();
    while let Some(opened) = tracks.open_next_if(&Arc::default(), may_open) {
        match opened {
            Ok(OpenTrack { entry, decoder }) => {
                rate = Some(decoder.facts.rate);
                entry.put_back(decoder);
                entries.push(entry);
                break;
            }
            Err(problem) => problems.push(problem),
        }
    }
    entries.extend(tracks.into_rest());
    (rate, problems)
}
