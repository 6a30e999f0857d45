//! The commands `info` and `chapters`.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::asker::Asker;
use crate::base::{Failure, Outcome};
use crate::command::{Answer, Info, Reply};
use crate::decode::Decoder;
use crate::library::StatsReader;
use crate::playlist::{OpenTrack, Tracks, expand, split_part, stored};
use crate::source::{Location, ReadContext};
use crate::track::{Cut, Entry, Listing, Opened, Options, Sorting, loudness};

/// The `info` command, which needs no player.
pub fn info(command: &Info, folder: Option<&Path>, asker: &Asker) -> Outcome<Reply> {
    let Some(name) = &command.playlist else {
        return list_sources(&command.sources, command, folder, asker, |_| None);
    };
    let path = stored::existing(name)?;
    // A file that needs `--encoding` still plays, but has no places to edit it by.
    let document = stored::read(&path).ok();
    if document.as_ref().is_some_and(|document| document.blocks.is_empty()) {
        return Ok(Answer::Info { tracks: Vec::new() }.into());
    }
    // All the tracks of a feed or a folder have the place of the line that names it.
    let place_of = |entry: &Entry| {
        let origins = std::iter::successors(entry.origin.as_ref(), |origin| origin.playlist.origin.as_ref());
        Some(document.as_ref()?.place_of_line(origins.last()?.line)? + 1)
    };
    list_sources(&[path.into()], command, folder, asker, place_of)
}

fn list_sources(
    sources: &[OsString],
    command: &Info,
    folder: Option<&Path>,
    asker: &Asker,
    place_of: impl Fn(&Entry) -> Option<usize>,
) -> Outcome<Reply> {
    let Info { sort, reading, limit, loudness: measures, .. } = *command;
    let expansion = expand(sources, folder, sort, Options { reading, limit, ..Options::default() })?;
    let mut pending = Tracks::new(expansion, sort);
    let mut tracks = Vec::new();
    let mut problems = Vec::new();
    let reader = StatsReader::default();
    let mut list = |entry: &Entry| {
        let mut listing = Listing { index: place_of(entry), ..entry.listing() };
        reader.fill(&mut listing, entry);
        tracks.push(listing);
    };
    // A feed may have thousands of episodes, and their hosts count each request as a download.
    let may_open = |entry: &Entry| measures || entry.episode().is_none();
    while let Some(context) = asker.next_context() {
        match pending.open_next_if(&context, may_open) {
            Some(Ok(OpenTrack { entry, decoder })) => {
                if let Err(failure) = list_track(&entry, decoder, measures, &context, &mut list) {
                    problems.push(entry.blame(failure));
                }
            }
            Some(Err(problem)) => problems.push(problem),
            None => match pending.take_unopened() {
                Some(episode) => list(&episode),
                None => break,
            },
        }
    }
    Ok(Reply { answer: Answer::Info { tracks }, problems })
}

/// A track whose loudness cannot be measured is still listed.
fn list_track(
    entry: &Entry,
    mut decoder: Box<Decoder>,
    measures: bool,
    context: &ReadContext,
    list: impl FnOnce(&Entry),
) -> Outcome {
    decoder.measure();
    let rate = decoder.facts.rate;
    let cut = Cut::new(decoder, entry, rate)?;
    entry.remember(cut.details());
    let measured = if measures { loudness::measure(entry, cut.source, context) } else { Ok(()) };
    list(entry);
    measured
}

/// The `chapters` of a source, which needs no player.
pub fn chapters(source: &OsString, folder: Option<&Path>, asker: &Asker) -> Outcome<Answer> {
    let entry = sole_entry(source, folder, Options::default())?.untrimmed();
    let context = asker.next_context().ok_or(Failure::new("the client has left"))?;
    read_chapters(&entry, &context).map_err(|failure| entry.blame(failure))
}

/// Only the track of a disc image is looked up, as a folder or a playlist has no chapters or lyrics.
pub(super) fn sole_entry(source: &OsString, folder: Option<&Path>, options: Options) -> Outcome<Arc<Entry>> {
    let location = Location::parse(source, folder)?;
    if location.path().and_then(split_part).is_none() {
        return Ok(Arc::new(Entry::new(location, None, None, Arc::new(options))));
    }
    let mut found = expand(std::slice::from_ref(source), folder, Sorting::default(), options)?;
    found.entries.pop().ok_or_else(|| found.problems.pop().unwrap_or(Failure::no_audio()))
}

fn read_chapters(entry: &Entry, context: &Arc<ReadContext>) -> Outcome<Answer> {
    let Opened::Audio(decoder) = entry.open(context)? else {
        return Err(Failure::new("a playlist has no chapters; name one of its tracks"));
    };
    entry.examine(decoder, None)?;
    let chapters = entry.details().map(|details| details.chapters.clone()).unwrap_or_default();
    Ok(Answer::Chapters { index: None, chapters: chapters.check()?.listing() })
}
