//! Forgets what is kept of a file, a folder, a list, a URL or a feed.

use std::collections::{BTreeSet, HashSet};

use super::store::{BookmarkStore, location_of};
use crate::base::{Failure, Outcome};
use crate::playlist::heard;
use crate::source::Location;
use crate::track::{lasting_url, split_name};

/// `tracks` are the lasting names of what the source lists, if it is a playlist.
pub fn forget(source: &Location, tracks: &HashSet<String>) -> Outcome {
    if forget_name(&lasting_url(source), tracks)? {
        return Ok(());
    }
    // People are shown a URL without its secrets, and a path without the bytes that are not UTF-8.
    let store = BookmarkStore::load()?;
    let feeds = heard::read()?;
    let urls = store.bookmarks.values().filter_map(|bookmark| bookmark.url.as_ref());
    let names = store.bookmarks.keys().chain(store.books.keys()).chain(feeds.keys()).chain(urls);
    let looks_the_same = |name: &&str| location_of(name).is_some_and(|it| it.to_string() == source.address());
    let meant: BTreeSet<_> = names.map(|name| split_name(name).0).filter(looks_the_same).collect();
    match Vec::from_iter(meant)[..] {
        [name] => forget_name(name, tracks).map(drop),
        [] => Err(Failure::new("it has no bookmark").about(source)),
        _ => Err(Failure::new("several bookmarks look like this; give the `path` from `bookmarks --json`")
            .about(source)),
    }
}

/// Returns whether there was anything to forget.
fn forget_name(source: &str, tracks: &HashSet<String>) -> Outcome<bool> {
    let is_local = source.starts_with("file:");
    let is_within = |name: &String| {
        let rest = name.strip_prefix(source);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('#') || is_local && rest.starts_with('/'))
    };
    let is_meant = |name: &String| is_within(name) || tracks.contains(name);
    let had_bookmark = BookmarkStore::edit(|store| {
        let before = store.clone();
        store.bookmarks.retain(|name, bookmark| {
            !is_meant(name) && !bookmark.book.iter().chain(&bookmark.url).any(is_within)
        });
        store.books.retain(|name, _| !is_within(name));
        for book in store.books.values_mut() {
            book.left_in.take_if(|part| is_meant(&part.name));
        }
        *store != before
    })?;
    Ok(heard::forget(source)? || had_bookmark)
}
