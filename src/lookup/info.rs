//! The commands `info` and `chapters`.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::asker::Asker;
use crate::base::{Failure, Outcome};
use crate::command::{Answer, Reply};
use crate::decode::{Decoder, ReadOptions};
use crate::library::StatsReader;
use crate::playlist::{OpenTrack, Tracks, expand, split_part};
use crate::source::{Location, ReadContext};
use crate::track::{Cut, Entry, Listing, Opened, Options, Sorting, loudness};

/// The `info` command, which needs no player.
pub fn info(
    sources: &[OsString],
    folder: Option<&Path>,
    (sort, reading, limit): (Sorting, ReadOptions, Option<u32>),
    measures: bool,
    asker: &Asker,
) -> Reply {
    let mut pending = match expand(sources, folder, sort, Options { reading, limit, ..Options::default() }) {
        Ok(expansion) => Tracks::new(expansion, sort),
        Err(failure) => return failure.into(),
    };
    let mut tracks = Vec::new();
    let mut problems = Vec::new();
    let reader = StatsReader::default();
    // A feed may have thousands of episodes, and their hosts count each request as a download.
    let may_open = |entry: &Entry| measures || entry.episode().is_none();
    while let Some(context) = asker.next_context() {
        match pending.open_next_if(&context, may_open) {
            Some(Ok(OpenTrack { entry, decoder })) => {
                if let Err(failure) = list_track(&entry, decoder, measures, &context, &reader, &mut tracks) {
                    problems.push(entry.blame(failure));
                }
            }
            Some(Err(problem)) => problems.push(problem),
            None => match pending.take_unopened() {
                Some(episode) => tracks.push(listing_of(&episode, &reader)),
                None => break,
            },
        }
    }
    Reply { answer: Answer::Info { tracks }, problems }
}

/// A track whose loudness cannot be measured is still listed.
fn list_track(
    entry: &Entry,
    mut decoder: Box<Decoder>,
    measures: bool,
    context: &ReadContext,
    reader: &StatsReader,
    tracks: &mut Vec<Listing>,
) -> Outcome {
    decoder.measure();
    let rate = decoder.facts.rate;
    let cut = Cut::new(decoder, entry, rate)?;
    entry.remember(cut.details());
    let measured = if measures { loudness::measure(entry, cut.source, context) } else { Ok(()) };
    tracks.push(listing_of(entry, reader));
    measured
}

fn listing_of(entry: &Entry, reader: &StatsReader) -> Listing {
    let mut listing = entry.listing();
    reader.fill(&mut listing, entry);
    listing
}

/// The `chapters` of a source, which needs no player.
pub fn chapters(source: &OsString, folder: Option<&Path>, asker: &Asker) -> Outcome<Answer> {
    let entry = sole_entry(source, folder)?.untrimmed();
    let context = asker.next_context().ok_or(Failure::new("the client has left"))?;
    read_chapters(&entry, &context).map_err(|failure| entry.blame(failure))
}

/// Only the track of a disc image is looked up, as a folder or a playlist has no chapters.
fn sole_entry(source: &OsString, folder: Option<&Path>) -> Outcome<Arc<Entry>> {
    let location = Location::parse(source, folder)?;
    if location.path().and_then(split_part).is_none() {
        return Ok(Arc::new(Entry::new(location, None, None, Arc::default())));
    }
    let mut found = expand(std::slice::from_ref(source), folder, Sorting::default(), Options::default())?;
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
