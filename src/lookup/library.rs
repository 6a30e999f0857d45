//! The commands `library` and `search`.

use std::path::{Path, PathBuf};

use crate::base::{Failure, Outcome};
use crate::command::{Answer, Library};
use crate::library::{self, Index, Listener, Query, Track, Update};
use crate::source::Location;

/// `folder` is where relative paths start.
pub fn tend_library(command: &Library, folder: Option<&Path>, listener: Listener) -> Outcome<Answer> {
    let absolute = |paths: &[PathBuf]| {
        paths.iter().map(|path| Location::absolute(path, folder)).collect::<Outcome<Vec<_>>>()
    };
    let index = match command {
        Library::Status(_) => return library::status(listener).map(Answer::Library),
        Library::Changed => return Ok(Answer::Done),
        Library::Scan => library::update(Update::Scan { distrusted: None }, listener),
        Library::Add { folders } => library::update(Update::Add(&absolute(folders)?), listener),
        Library::Remove { folders } => library::update(Update::Remove(&absolute(folders)?), listener),
    };
    Ok(Answer::Library(index?.listing()))
}

/// No match is a failure.
pub fn matches<'a>(index: &'a Index, query: &Query) -> Outcome<Vec<Track<'a>>> {
    match index.search(query) {
        _ if index.roots().next().is_none() => {
            Err(Failure::new("the library is empty; fill it with `segue library add FOLDER`"))
        }
        _ if index.len() == 0 => Err(Failure::new(
            "the library is empty; fill it with `segue library add FOLDER` or `segue library scan`",
        )),
        none if none.is_empty() => Err(Failure::new(query.no_match("library"))),
        found => Ok(found),
    }
}
