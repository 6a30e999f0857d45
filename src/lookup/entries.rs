//! From the sources or the query that a command names to entries.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::library::sorted_matches;
use super::unplayable::{faults_of_all, without_missing};
use crate::base::{Failure, Outcome, limits, overwrite};
use crate::command::{Add, Selection, StreamOptions};
use crate::library::{self, OnProgress, Query};
use crate::playlist::{self, Expansion, stored};
use crate::source::{Location, Retries};
use crate::track::{Entry, Options, Standby};

impl Selection {
    /// What its entries share. A fallback that has nothing to play is refused now, not when it is needed.
    pub fn options(&self, folder: Option<&Path>) -> Outcome<Options> {
        let StreamOptions { retry, fallback, silence } = &self.stream;
        if silence.is_some() && retry.is_none() && fallback.is_none() {
            return Err(Failure::usage("--silence needs --retry or --fallback"));
        }
        let fallback = match fallback {
            Some(source) => {
                Some(self.locate_fallback(source, folder).map_err(|failure| failure.about("--fallback"))?)
            }
            None => None,
        };
        let retries = if fallback.is_some() { retry.or(Some(Retries::Forever)) } else { *retry };
        let standby = retries.map(|retries| Standby {
            retries,
            fallback,
            silence: *silence,
            sort: self.sort.of_folders(),
        });
        // A search applies its own limit.
        let limit = if self.search.is_some() { None } else { self.sort.limit };
        Ok(Options {
            track: self.track,
            reading: self.reading,
            standby: standby.map(Arc::new),
            limit,
            book: None,
        })
    }

    fn locate_fallback(&self, source: &OsString, folder: Option<&Path>) -> Outcome<Location> {
        let sources = without_standard_input(std::slice::from_ref(source))?;
        let options = Options { reading: self.reading, ..Options::default() };
        let found = playlist::expand(sources, folder, self.sort.of_folders(), options)?;
        let Some(faults) = faults_of_all(&found.entries) else { return Location::parse(source, folder) };
        let first = found.problems.into_iter().chain(faults).next();
        Err(first.unwrap_or(Failure::new("it has nothing to play")))
    }

    /// The entries for its query or its stored playlist, or else for sources that are played with these options.
    pub fn expand(
        &self,
        sources: &[OsString],
        folder: Option<&Path>,
        listener: OnProgress,
    ) -> Outcome<Expansion> {
        self.expand_with(self.options(folder)?, sources, folder, listener)
    }

    pub(super) fn expand_with(
        &self,
        options: Options,
        sources: &[OsString],
        folder: Option<&Path>,
        listener: OnProgress,
    ) -> Outcome<Expansion> {
        match &self.search {
            Some(query) => Ok(Expansion {
                entries: entries_matching(query, self, options, listener)?,
                problems: Vec::new(),
            }),
            None => playlist::expand(&self.or_playlist(sources)?, folder, self.sort.of_folders(), options),
        }
    }

    /// Under `--playlist`, the file of that playlist is the one source.
    pub(super) fn or_playlist<'a>(&self, sources: &'a [OsString]) -> Outcome<Cow<'a, [OsString]>> {
        Ok(match &self.playlist {
            Some(name) => Cow::Owned(vec![stored::existing(name)?.into()]),
            None => Cow::Borrowed(sources),
        })
    }
}

impl Add {
    /// The library may be out of date, and `add` returns before the turn of its matches comes. So those
    /// that are gone are named now, as sources that are missing are.
    pub fn expand(&self, sources: &[OsString], folder: Option<&Path>) -> Outcome<Expansion> {
        if self.selection.search.is_some() {
            let matches = self.selection.expand(sources, folder, &|_| ())?;
            return Ok(without_missing(matches.entries));
        }
        if self.selection.playlist.is_none() {
            Self::check_sources(sources)?;
        }
        if self.rows.is_empty() {
            return self.selection.expand(sources, folder, &|_| ());
        }
        let rows = self.rows.iter().map(|rows| rows.0.clone()).collect();
        let sources = self.selection.or_playlist(sources)?;
        playlist::expand_rows(
            &sources,
            folder,
            self.selection.sort.of_folders(),
            self.selection.options(folder)?,
            rows,
        )
    }

    /// Does what `expand` does, and under `--from` finds `first_entry`. That stays unset if there is no such entry.
    pub fn expand_and_find_first(
        &mut self,
        sources: &[OsString],
        folder: Option<&Path>,
    ) -> Outcome<Expansion> {
        let Some(number) = self.from else { return self.expand(sources, folder) };
        let place = number as usize - 1;
        let sources = &*self.selection.or_playlist(sources)?;
        let (expansion, index) = if sources.is_empty() {
            (self.expand(sources, folder)?, Some(place))
        } else {
            Self::check_sources(sources)?;
            let options = self.selection.options(folder)?;
            playlist::expand_from(sources, folder, self.selection.sort.of_folders(), options, place)?
        };
        self.first_entry = index.filter(|&index| index < expansion.entries.len());
        Ok(expansion)
    }

    pub fn check_sources(sources: &[OsString]) -> Outcome {
        match without_standard_input(sources)? {
            [] => Err(Failure::usage(
                "`add` needs a SOURCE, a list of them on standard input, --search QUERY or --playlist NAME",
            )),
            _ => Ok(()),
        }
    }
}

pub fn without_standard_input(sources: &[OsString]) -> Outcome<&[OsString]> {
    if sources.iter().any(|source| source == "-") {
        return Err(Failure::usage("audio on standard input plays only in the foreground, with `segue -`"));
    }
    Ok(sources)
}

fn entries_matching(
    query: &Query,
    selection: &Selection,
    options: Options,
    listener: OnProgress,
) -> Outcome<Vec<Arc<Entry>>> {
    let index = library::ready(listener)?;
    let options = Arc::new(options);
    let found = sorted_matches(&index, query, selection.sort, selection.seed)?;
    if found.len() > limits::QUEUE_ENTRIES {
        return Err(limits::too_many_entries());
    }
    let mut entries = Vec::with_capacity(found.len());
    for track in found {
        let entry = track.entry(&options);
        if let Some(path) = entry.location.path() {
            overwrite::check_named(path).map_err(|failure| entry.blame(failure))?;
        }
        entries.push(entry);
    }
    Ok(entries)
}
