//! The commands `library` and `search`.

use std::path::{Path, PathBuf};

use crate::base::{Failure, Outcome};
use crate::command::{Answer, LibraryCommand};
use crate::library::{self, Index, OnProgress, Query, SortOptions, Track, Update};
use crate::source::Location;

/// `folder` is where relative paths start.
pub fn tend_library(
    command: &LibraryCommand,
    folder: Option<&Path>,
    listener: OnProgress,
) -> Outcome<Answer> {
    let absolute = |paths: &[PathBuf]| {
        paths.iter().map(|path| Location::absolute(path, folder)).collect::<Outcome<Vec<_>>>()
    };
    let index = match command {
        LibraryCommand::Status(_) => return library::status(listener).map(Answer::Library),
        LibraryCommand::Changed => return Ok(Answer::Done),
        LibraryCommand::Scan => library::update(Update::Scan { distrusted: None }, listener),
        LibraryCommand::Add { folders } => library::update(Update::Add(&absolute(folders)?), listener),
        LibraryCommand::Remove { folders } => library::update(Update::Remove(&absolute(folders)?), listener),
    };
    Ok(Answer::Library(index?.listing()))
}

/// No match is a failure.
pub fn matches<'a>(index: &'a Index, query: &Query) -> Outcome<Vec<Track<'a>>> {
    if index.roots().next().is_none() {
        return Err(Failure::new("the library is empty; fill it with `segue library add FOLDER`"));
    }
    if index.len() == 0 {
        return Err(Failure::new(
            "the library is empty; fill it with `segue library add FOLDER` or `segue library scan`",
        ));
    }
    let found = library::search(index, query)?;
    if found.is_empty() {
        let advice = "if the music is new, run `segue library scan`";
        return Err(Failure::new(query.no_match("library", Some(advice))));
    }
    Ok(found)
}

/// The matches that `--sort` and `--limit` choose.
pub fn sorted_matches<'a>(
    index: &'a Index,
    query: &Query,
    sort: SortOptions,
    seed: Option<u64>,
) -> Outcome<Vec<Track<'a>>> {
    let mut found = matches(index, query)?;
    sort.apply(&mut found, seed)?;
    Ok(found)
}
