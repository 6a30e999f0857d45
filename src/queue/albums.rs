//! A random order that keeps each album together.

use std::path::Path;

use super::Item;
use crate::track::albums_of;

/// Items, divided into albums of their indices. The albums are in the order of their first items.
struct Albums {
    members: Vec<Vec<usize>>,
    /// The place of the album of the last item that was heard, if any of that album is left.
    current: Option<usize>,
}

impl Albums {
    /// What was `heard` is in no album of the result. It shows which copy of an album the rest is from.
    fn of(items: &[Item], heard: &[Item]) -> Self {
        let entries = items.iter().chain(heard).map(|item| &item.entry);
        let tracks: Vec<_> =
            entries.map(|entry| (entry.album(), entry.location.path().and_then(Path::parent))).collect();
        let mut albums = Self { members: Vec::new(), current: None };
        for mut album in albums_of(&tracks) {
            let is_current = !heard.is_empty() && album.contains(&(tracks.len() - 1));
            album.retain(|&index| index < items.len());
            if album.is_empty() {
                continue;
            }
            if is_current {
                albums.current = Some(albums.members.len());
            }
            albums.members.push(album);
        }
        albums
    }

    fn into_order(self, items: &[Item]) -> Vec<Item> {
        self.members.into_iter().flatten().map(|index| items[index].clone()).collect()
    }
}

/// The album of `first` comes first.
pub(super) fn shuffled(items: &[Item], first: Option<&Item>, random: &mut fastrand::Rng) -> Vec<Item> {
    let mut albums = Albums::of(items, first.map(std::slice::from_ref).unwrap_or_default());
    match albums.current {
        Some(place) => {
            albums.members.swap(0, place);
            random.shuffle(&mut albums.members[1..]);
        }
        None => random.shuffle(&mut albums.members),
    }
    albums.into_order(items)
}

/// The album of `last`, which was just played, goes to the end if it would come first.
pub(super) fn shuffled_after(items: &[Item], last: Option<&Item>, random: &mut fastrand::Rng) -> Vec<Item> {
    let mut albums = Albums::of(items, last.map(std::slice::from_ref).unwrap_or_default());
    let just_played = albums.current.map(|place| albums.members[place][0]);
    random.shuffle(&mut albums.members);
    if albums.members.first().is_some_and(|album| Some(album[0]) == just_played) {
        albums.members.rotate_left(1);
    }
    albums.into_order(items)
}

/// A new item joins its album if that is yet to play. New albums land at random, once the album of
/// the current item is over. That item is the last of `heard`.
pub(super) fn mingled(
    heard: &[Item],
    mut upcoming: Vec<Item>,
    new: Vec<Item>,
    random: &mut fastrand::Rng,
) -> Vec<Item> {
    let old_items = upcoming.len();
    upcoming.extend(new);
    let mut albums = Albums::of(&upcoming, heard);
    let old = albums.members.iter().filter(|album| album.iter().any(|&index| index < old_items)).count();
    let (settled, first_new) = match albums.current {
        Some(place) if place < old => (place + 1, old),
        Some(place) => {
            albums.members[..=place].rotate_right(1);
            (1, old + 1)
        }
        None => (0, old),
    };
    for new in first_new..albums.members.len() {
        albums.members.swap(new, random.usize(settled..=new));
    }
    albums.into_order(&upcoming)
}
