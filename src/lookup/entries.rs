//! From the sources or the query that a command names to entries.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::library::matches;
use super::unplayable::faults_of_all;
use crate::base::{Failure, Outcome, limits, overwrite};
use crate::command::{Add, Selection, StreamOptions};
use crate::library::{self, Listener, Query, Track};
use crate::playlist::{self, Expansion, OpenTrack, Tracks};
use crate::source::{Location, Retries};
use crate::track::{Entry, Options, Sorting, Standby};
use std::ffi::OsStr;

impl Selection {
    /// What its entries share. A fallback that has nothing to play is refused now, not when it is needed.
    pub fn options(&self, folder: Option<&Path>) -> Outcome<Options> {
        let StreamOptions { retry, fallback } = &self.stream;
        let locate = |source: &OsString| {
            let found = playlist::expand(
                without_standard_input(std::slice::from_ref(source))?,
                folder,
                self.sort,
                Options::default(),
            )?;
            let faults =
                faults_of_all(&found.entries).map(|faults| found.problems.into_iter().chain(faults).next());
            faults.map_or_else(
                || Location::parse(source, folder),
                |fault| Err(fault.unwrap_or(Failure::new("it has nothing to play"))),
            )
        };
        let fallback =
            fallback.as_ref().map(locate).transpose().map_err(|failure| failure.about("--fallback"))?;
        let retries = retry.or(fallback.as_ref().map(|_| Retries::Forever));
        Ok(Options {
            track: self.track,
            reading: self.reading,
            standby: retries.map(|retries| Arc::new(Standby { retries, fallback, sort: self.sort })),
        })
    }
}

impl Selection {
    /// The entries for its query, or else for sources that are played with these options.
    pub fn expand(
        &self,
        sources: &[OsString],
        folder: Option<&Path>,
        listener: Listener,
    ) -> Outcome<Expansion> {
        let options = self.options(folder)?;
        if let Some(query) = &self.search {
            return entries_matching(query, options, listener)
                .map(|entries| Expansion { entries, problems: Vec::new() });
        }
        let mut all = Expansion::default();
        for run in sources.chunk_by(|one, other| !library::names_part(one) && !library::names_part(other)) {
            let found = match part_named(&run[0], folder, options.clone()) {
                Some(entry) => Expansion { entries: vec![entry], problems: Vec::new() },
                None => playlist::expand(run, folder, self.sort, options.clone())?,
            };
            if run.len() == sources.len() {
                return Ok(found);
            }
            let found = found.fitting_beside(all.entries.len())?;
            all.entries.extend(found.entries);
            all.problems.extend(found.problems);
        }
        Ok(all)
    }
}

impl Add {
    pub fn expand(&self, sources: &[OsString], folder: Option<&Path>) -> Outcome<Expansion> {
        if self.selection.search.is_none() {
            Self::check_sources(sources)?;
        }
        self.selection.expand(sources, folder, &|_| ())
    }

    pub fn check_sources(sources: &[OsString]) -> Outcome {
        match without_standard_input(sources)? {
            [] => Err(Failure::usage(
                "`add` needs a SOURCE, a list of them on standard input, or --search QUERY",
            )),
            _ => Ok(()),
        }
    }
}

pub fn without_standard_input(sources: &[OsString]) -> Outcome<&[OsString]> {
    match sources.iter().any(|source| source == "-") {
        true => Err(Failure::usage("audio on standard input plays only in the foreground, with `segue -`")),
        false => Ok(sources),
    }
}

pub fn entries_matching(query: &Query, options: Options, listener: Listener) -> Outcome<Vec<Arc<Entry>>> {
    let (index, options) = (library::ready(listener)?, Arc::new(options));
    let found = matches(&index, query)?;
    if found.len() > limits::QUEUE_ENTRIES {
        return Err(limits::too_many_entries());
    }
    let entry = |track: Track| {
        let entry = track.entry(&options);
        let spared = entry.location.path().map_or(Ok(()), overwrite::check_named);
        spared.map_err(|failure| entry.blame(failure)).map(|()| entry)
    };
    found.into_iter().map(entry).collect()
}

/// The track of a CUE sheet that a source such as `disc.flac/track0002` stands for.
pub fn part_named(source: &OsStr, folder: Option<&Path>, options: Options) -> Option<Arc<Entry>> {
    let path = Location::absolute(Path::new(source), folder).ok().filter(|_| library::names_part(source))?;
    Some(library::as_it_is().0.track_at(&path)?.entry(&Arc::new(options)))
}

/// The rate of the first source that opens. Those before it are taken out, and their faults given.
pub fn open_first(entries: &mut Vec<Arc<Entry>>) -> (Option<u32>, Vec<Failure>) {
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
