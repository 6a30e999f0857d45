//! What the player says of its tracks, with what the library and the files add to a snapshot.

use std::time::Duration;

use super::snapshot::{Shared, Snapshot};
use crate::base::{Failure, Outcome};
use crate::command::{Answer, QueueListingOptions, Repeat, Status, StatusView};
use crate::library::{self, Query, StatsReader};
use crate::lookup::{KnownEntries, TagTimeout, is_unread, matcher};
use crate::queue::{Item, ItemId};
use crate::track::Listing;

/// The status, with the library's word on tracks that have not been opened, if the library is in use.
pub fn status(snapshot: &Snapshot) -> Status {
    let mut status = snapshot.status();
    if let Some(current) = &snapshot.current {
        complete_from_library(&mut status.track, &current.track.item);
    }
    if let Some(following) = &snapshot.following {
        complete_from_library(&mut status.next, following);
    }
    status.duration = status.track.as_ref().and_then(|track| track.duration);
    status
}

/// The status for programs, which has the tracks' stats and the lyric. With it comes the time until the
/// lyric changes, if the view follows that.
pub(super) fn full_status(
    shared: &Shared,
    snapshot: &Snapshot,
    view: &StatusView,
) -> (Status, Option<Duration>) {
    let mut status = status(snapshot);
    let reader = StatsReader::default();
    let current = snapshot.current.as_ref().map(|current| &current.track.item);
    for (listing, item) in [(&mut status.track, current), (&mut status.next, snapshot.following.as_ref())] {
        if let (Some(listing), Some(item)) = (listing, item) {
            reader.fill(listing, &*item.entry);
        }
    }
    if view.format.is_some() && !view.shows_lyric() {
        return (status, None);
    }
    let lyric_holds = shared.lyrics.fill(&mut status, snapshot.current.as_ref(), shared.rate);
    (status, if view.shows_lyric() { lyric_holds } else { None })
}

fn complete_from_library(listing: &mut Option<Listing>, item: &Item) {
    if is_unread(&item.entry) && library::held().is_some() {
        let known = KnownEntries::gather(vec![item.entry.clone()], None, TagTimeout::Brief);
        *listing = Some(Listing { id: Some(item.id), ..known.listing(0) });
    }
}

pub(super) fn current_chapters(snapshot: &Snapshot) -> Outcome<Answer> {
    let Some(current) = snapshot.current.as_ref().filter(|current| current.play.is_some()) else {
        return Err(Failure::new("nothing is playing; name a SOURCE"));
    };
    let entry = &current.track.item.entry;
    let chapters = snapshot.chapters().cloned().unwrap_or_default();
    let chapters = chapters.check().map_err(|failure| entry.blame(failure))?.listing();
    Ok(Answer::Chapters { index: snapshot.status().chapter.map(|chapter| chapter.index), chapters })
}

/// The first match after the current track, which itself comes last.
pub(super) fn next_match(snapshot: &Snapshot, query: &Query) -> Outcome<ItemId> {
    let list = &snapshot.queue.list;
    let first = snapshot.current.as_ref().map_or(0, |current| current.place + 1);
    let is_match = matcher(query, list.len());
    let found = list.iter_from(first).chain(list.iter().take(first)).find(|item| is_match(&item.entry));
    found.map(|item| item.id).ok_or_else(|| Failure::new(query.no_match("queue", None)))
}

/// The places that `queue` lists, and how many there would be without `--rows`.
pub(super) fn listed_places(snapshot: &Snapshot, view: &QueueListingOptions) -> (Vec<usize>, usize) {
    let list = &snapshot.queue.list;
    let within = |total: usize| {
        let rows = view.rows.clone().map_or(0..total, |rows| rows.0);
        rows.start.min(total)..rows.end.min(total)
    };
    if !view.upcoming && view.search.is_none() {
        return (within(list.len()).collect(), list.len());
    }
    let mut places = if view.upcoming { upcoming_places(snapshot) } else { (0..list.len()).collect() };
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
    let first = if current.play.is_some() { current.turn + 1 } else { current.turn };
    let mut upcoming = places.split_off(first);
    if snapshot.status.repeat == Repeat::All {
        upcoming.extend(&places[..current.turn]);
    }
    upcoming
}
