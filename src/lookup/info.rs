//! The commands `info` and `chapters`.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use crate::base::{Failure, Outcome};
use crate::command::{Answer, Reply};
use crate::decode::{Decoder, ReadOptions};
use crate::playlist::{Expansion, expand, expand_opened};
use crate::source::{Location, Watch};
use crate::track::{Cut, Entry, Opened, Options, Sorting, loudness};

/// Opens each track of the sources in turn, and returns what went wrong.
fn each_track(
    sources: &[OsString],
    folder: Option<&Path>,
    (sort, reading): (Sorting, ReadOptions),
    mut visit: impl FnMut(&Entry, Box<Decoder>) -> Outcome,
) -> Outcome<Vec<Failure>> {
    let Expansion { entries: mut pending, mut problems } =
        expand(sources, folder, sort, Options { reading, ..Options::default() })?;
    let mut count = 0;
    pending.reverse();
    while let Some(entry) = pending.pop() {
        let mut examine = || match entry.open(&Arc::default())? {
            Opened::Audio(decoder) => visit(&entry, decoder).map(|()| count += 1),
            Opened::List(input, format) => {
                let inner = expand_opened(&entry, *input, format)?.fitting_beside(count + pending.len())?;
                pending.extend(inner.entries.into_iter().rev());
                problems.extend(inner.problems);
                Ok(())
            }
        };
        if let Err(failure) = examine() {
            problems.push(entry.blame(failure));
        }
    }
    Ok(problems)
}

/// The `info` command, which needs no player.
pub fn info(
    sources: &[OsString],
    folder: Option<&Path>,
    how: (Sorting, ReadOptions),
    measures: bool,
) -> Reply {
    let mut tracks = Vec::new();
    let problems = each_track(sources, folder, how, |entry, mut decoder| {
        decoder.measure();
        let rate = decoder.facts.rate;
        let cut = Cut::new(decoder, entry, rate)?;
        entry.remember(cut.details());
        let measured = measures.then(|| loudness::measure(entry, cut.decoder, &Watch::default()));
        tracks.push(entry.listing());
        measured.unwrap_or(Ok(()))
    });
    problems.map_or_else(Reply::from, |problems| Reply { answer: Answer::Info { tracks }, problems })
}

/// The `chapters` of a source, which needs no player.
pub fn chapters(source: &OsString, folder: Option<&Path>) -> Outcome<Answer> {
    let entry = Entry::new(Location::parse(source, folder)?, None, None, Arc::default()).untrimmed();
    let read = || {
        let Opened::Audio(decoder) = entry.open(&Arc::default())? else {
            return Err(Failure::new("a playlist has no chapters; name one of its tracks"));
        };
        entry.examine(decoder, None)?;
        Ok(entry.details().map(|it| it.chapters.clone()).unwrap_or_default().check()?.listing())
    };
    read().map(|chapters| Answer::Chapters { index: None, chapters }).map_err(|failure| entry.blame(failure))
}
