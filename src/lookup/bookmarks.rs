//! The command `bookmarks`.

use std::collections::HashSet;
use std::path::Path;

use crate::base::Outcome;
use crate::command::{Answer, BookmarkListing, BookmarksArgs, BookmarksEdit};
use crate::library::bookmarks::{Bookmark, BookmarkStore, forget, location_of};
use crate::playlist::expand;
use crate::source::Location;
use crate::track::{Options, Sorting};

pub fn bookmarks(command: &BookmarksArgs, folder: Option<&Path>) -> Outcome<Answer> {
    let Some(BookmarksEdit::Remove { source }) = &command.edit else { return list() };
    let location = Location::parse(source, folder)?;
    // A playlist's tracks may have been heard by another road.
    let mut tracks = HashSet::new();
    if location.path().is_some_and(Path::is_file) {
        let listed = expand(std::slice::from_ref(source), folder, Sorting::default(), Options::default())?;
        tracks.extend(listed.entries.iter().map(|entry| entry.lasting_name()));
    }
    forget(&location, &tracks).map(|()| Answer::Done)
}

/// The latest comes first.
fn list() -> Outcome<Answer> {
    let store = BookmarkStore::load()?;
    let address = |name: &str| location_of(name).map_or_else(|| name.into(), |location| location.address());
    let listing = |(name, bookmark): (&String, &Bookmark)| BookmarkListing {
        path: bookmark.url.clone().unwrap_or_else(|| address(name)),
        title: bookmark.title.clone(),
        position: bookmark.position,
        duration: bookmark.duration,
        speed: store.speed(bookmark.book.as_ref().unwrap_or(name)),
        time: bookmark.time,
        book: bookmark.book.as_deref().map(address),
    };
    let mut bookmarks: Vec<_> = store.bookmarks().map(listing).collect();
    bookmarks.sort_by(|one, other| other.time.unwrap_or(0.0).total_cmp(&one.time.unwrap_or(0.0)));
    Ok(Answer::Bookmarks { bookmarks })
}
