//! The commands that look for music: in the library, which needs no player, and in the queue.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::snapshot::Snapshot;
use crate::base::{Failure, Outcome, limits, on_every_core, overwrite};
use crate::command::{Answer, Library, Query};
use crate::library::{self, Index, Listener, Track, Update};
use crate::queue::ItemId;
use crate::source::Location;
use crate::track::{Entry, Options};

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
        _ if index.len() == 0 => Err(Failure::new(
            "the library is empty; fill it with `segue library add FOLDER` or `segue library scan`",
        )),
        none if none.is_empty() => Err(Failure::new(query.no_match("library"))),
        found => Ok(found),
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

/// Shuffling by album happens on the player's thread, which reads no tags. So they are read first.
pub fn note_albums<'a>(entries: impl Iterator<Item = &'a Arc<Entry>>) {
    let unnoted: Vec<_> = entries.filter(|entry| entry.noted_album().is_none()).collect();
    let index = library::for_many_files(unnoted.len());
    on_every_core(&unnoted, |entry| _ = entry.note_album(&library::tags_of(entry, index.as_deref())));
}

/// The first match after the current track, which itself comes last.
pub(super) fn next_match(snapshot: &Snapshot, query: &Query) -> Outcome<ItemId> {
    let (list, first) =
        (&snapshot.queue.list, snapshot.current.as_ref().map_or(0, |current| current.place + 1));
    let index = library::for_many_files(list.len());
    let is_match = |entry: &Entry| {
        let whole = PathBuf::from(entry.location.to_string());
        let below_root =
            index.iter().flat_map(|index| index.roots()).find_map(|root| whole.strip_prefix(root).ok());
        // Elsewhere, the folders of the artist and the album count, and not `home` or `Music`.
        let near = whole.ancestors().nth(3).and_then(|above| whole.strip_prefix(above).ok());
        let path = below_root.or(near).unwrap_or(&whole).to_string_lossy();
        query.admits(library::tags_of(entry, index.as_deref()).iter(), &path)
    };
    let found = list.iter_from(first).chain(list.iter().take(first)).find(|item| is_match(&item.entry));
    found.map(|item| item.id).ok_or_else(|| Failure::new(query.no_match("queue")))
}
