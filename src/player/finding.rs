//! The commands that look for music: in the library, which needs no player, and in the queue.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::snapshot::Snapshot;
use crate::base::{Failure, Outcome, limits, on_every_core, overwrite};
use crate::command::{Answer, Library, Query, QueueView, Repeat};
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
    on_every_core(&unnoted, |entry| entry.note_album(&library::tags_of(entry, index.as_deref())));
}

/// The track of a CUE sheet that a source such as `disc.flac/track0002` stands for.
pub(super) fn part_named(source: &OsStr, folder: Option<&Path>, options: Options) -> Option<Arc<Entry>> {
    let path = Location::absolute(Path::new(source), folder).ok().filter(|_| library::names_part(source))?;
    Some(library::as_it_is().0.track_at(&path)?.entry(&Arc::new(options)))
}

/// Tells whether an entry of a queue of `length` matches.
fn matcher(query: &Query, length: usize) -> impl Fn(&Entry) -> bool {
    let index = library::for_many_files(length);
    let mut is_found = vec![false; index.as_ref().map_or(0, |index| index.len() as usize)];
    index.iter().flat_map(|index| index.search(query)).for_each(|it| is_found[it.number as usize] = true);
    move |entry| {
        // Looking at each file would be too slow for a queue that narrows as one types.
        let index = index.as_deref();
        if let Some(track) = index.filter(|_| entry.label.is_none()).and_then(|it| it.track_of(entry)) {
            return is_found[track.number as usize];
        }
        let whole = PathBuf::from(entry.location.to_string());
        let below_root =
            index.iter().flat_map(|index| index.roots()).find_map(|root| whole.strip_prefix(root).ok());
        // Elsewhere, the folders of the artist and the album count, and not `home` or `Music`.
        let near = whole.ancestors().nth(3).and_then(|above| whole.strip_prefix(above).ok());
        let path = below_root.or(near).unwrap_or(&whole).to_string_lossy();
        query.admits(library::tags_of(entry, index).iter(), &path)
    }
}

/// The first match after the current track, which itself comes last.
pub(super) fn next_match(snapshot: &Snapshot, query: &Query) -> Outcome<ItemId> {
    let (list, first) =
        (&snapshot.queue.list, snapshot.current.as_ref().map_or(0, |current| current.place + 1));
    let is_match = matcher(query, list.len());
    let found = list.iter_from(first).chain(list.iter().take(first)).find(|item| is_match(&item.entry));
    found.map(|item| item.id).ok_or_else(|| Failure::new(query.no_match("queue")))
}

/// The places that `queue` lists, and how many there would be without `--rows`.
pub(super) fn listed_places(snapshot: &Snapshot, view: &QueueView) -> (Vec<usize>, usize) {
    let list = &snapshot.queue.list;
    let within = |total: usize| {
        let rows = view.rows.map_or(0..total, |rows| rows.first.0..rows.last.0.saturating_add(1));
        rows.start.min(total)..rows.end.min(total)
    };
    let mut places = match (view.upcoming, &view.search) {
        (false, None) => return (within(list.len()).collect(), list.len()),
        (false, Some(_)) => (0..list.len()).collect(),
        (true, _) => upcoming_places(snapshot),
    };
    if let Some(query) = &view.search {
        let is_match = matcher(query, list.len());
        let are_matches: Vec<_> = list.iter().map(|item| is_match(&item.entry)).collect();
        places.retain(|&place| are_matches[place]);
    }
    (places[within(places.len())].into(), places.len())
}

/// The places of the tracks that are yet to play, once each, in the order of play.
fn upcoming_places(snapshot: &Snapshot) -> Vec<usize> {
    let mut places = snapshot.queue.places_by_turn();
    let Some(current) = &snapshot.current else { return places };
    let mut upcoming = places.split_off(current.turn + usize::from(current.play.is_some()));
    if snapshot.status.repeat == Repeat::All {
        upcoming.extend(&places[..current.turn]);
    }
    upcoming
}
