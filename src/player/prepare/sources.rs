//! From the sources or the query that a command names to entries.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use crate::base::{Failure, Outcome};
use crate::command::{Add, Retries, Selection, StreamOptions};
use crate::library;
use crate::player::{finding, inspect};
use crate::playlist::{self, Expansion};
use crate::source::Location;
use crate::track::{Options, Standby};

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
            let faults = inspect::faults_of_all(&found.entries)
                .map(|faults| found.problems.into_iter().chain(faults).next());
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
            standby: retries.map(|retries| Arc::new(Standby { retries, fallback })),
        })
    }
}

impl Add {
    /// The entries for its query, or else for sources that are added with these options.
    pub fn expand(&self, sources: &[OsString], folder: Option<&Path>) -> Outcome<Expansion> {
        let options = self.selection.options(folder)?;
        if let Some(query) = &self.selection.search {
            return finding::entries_matching(query, options, &|_| ())
                .map(|entries| Expansion { entries, problems: Vec::new() });
        }
        Self::check_sources(sources)?;
        let mut all = Expansion::default();
        for run in sources.chunk_by(|one, other| !library::names_part(one) && !library::names_part(other)) {
            let found = match finding::part_named(&run[0], folder, options.clone()) {
                Some(entry) => Expansion { entries: vec![entry], problems: Vec::new() },
                None => playlist::expand(run, folder, self.selection.sort, options.clone())?,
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

    pub fn check_sources(sources: &[OsString]) -> Outcome {
        match without_standard_input(sources)? {
            [] => Err(Failure::usage(
                "`add` needs a SOURCE, a list of them on standard input, or --search QUERY",
            )),
            _ => Ok(()),
        }
    }
}

pub(super) fn without_standard_input(sources: &[OsString]) -> Outcome<&[OsString]> {
    match sources.iter().any(|source| source == "-") {
        true => Err(Failure::usage("audio on standard input plays only in the foreground, with `segue -`")),
        false => Ok(sources),
    }
}
