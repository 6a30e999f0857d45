//! A random order that keeps each album together.

use std::collections::HashMap;

use super::Item;
use crate::track::AlbumPlace;

/// Each album is in its own order, and the albums are in the order of their first items.
fn grouped(items: impl Iterator<Item = Item>) -> Vec<Vec<Item>> {
    let mut albums: Vec<Vec<Item>> = Vec::new();
    let mut places = HashMap::new();
    for item in items {
        let place = *places.entry(item.entry.album().album).or_insert(albums.len());
        albums.resize_with(albums.len().max(place + 1), Vec::new);
        albums[place].push(item);
    }
    for album in &mut albums {
        album.sort_by_cached_key(|item| {
            let AlbumPlace { disc, number, .. } = item.entry.album();
            (disc, number)
        });
    }
    albums
}

fn place_of(albums: &[Vec<Item>], item: &Item) -> Option<usize> {
    let wanted = item.entry.album().album;
    albums.iter().position(|album| album[0].entry.album().album == wanted)
}

/// The album of `first` comes first.
pub(super) fn shuffled(items: Vec<Item>, first: Option<&Item>, random: &mut fastrand::Rng) -> Vec<Item> {
    let mut albums = grouped(items.into_iter());
    match first.and_then(|item| place_of(&albums, item)) {
        Some(place) => {
            albums.swap(0, place);
            random.shuffle(&mut albums[1..]);
        }
        None => random.shuffle(&mut albums),
    }
    albums.into_iter().flatten().collect()
}

/// A new item joins its album if that is yet to play. New albums land at random, once the album of
/// the current item is over.
pub(super) fn mingled(
    upcoming: Vec<Item>,
    new: Vec<Item>,
    current: Option<&Item>,
    random: &mut fastrand::Rng,
) -> Vec<Item> {
    let old = grouped(upcoming.iter().cloned()).len();
    let mut albums = grouped(upcoming.into_iter().chain(new));
    let (settled, first_new) = match current.and_then(|item| place_of(&albums, item)) {
        Some(place) if place < old => (place + 1, old),
        Some(place) => {
            albums[..=place].rotate_right(1);
            (1, old + 1)
        }
        None => (0, old),
    };
    for new in first_new..albums.len() {
        albums.swap(new, random.usize(settled..=new));
    }
    albums.into_iter().flatten().collect()
}
