//! How each mode divides the library into groups, and orders them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ffi::OsString;

use super::{Catalogue, Mode, Tree, folder_name};
use crate::base::collate::{SortName, folded};
use crate::decode::Tag;
use crate::library::{MAX_STARS, SortNames, TextId, Track};
use crate::track::names_in;

struct NamedTracks {
    name: String,
    /// Album by album.
    tracks: Vec<u32>,
}

impl NamedTracks {
    fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), tracks: Vec::new() }
    }
}

/// `ranked` is every track, in the order of search results.
pub(super) fn tree_of(catalogue: &Catalogue, ranked: &[Track]) -> Tree {
    let groups = match catalogue.mode {
        Mode::Artist => by_artist(catalogue, ranked),
        Mode::Album => all_albums(catalogue, |id| sort_name_of_album(catalogue, id)),
        Mode::Genre => by_tag(catalogue, Tag::Genre, &[]),
        Mode::Composer => by_tag(catalogue, Tag::Composer, &[(Tag::Composer, Tag::ComposerSort)]),
        Mode::Added => all_albums(catalogue, |id| Reverse(catalogue.time_added(id))),
        Mode::Rating => by_rating(catalogue),
    };
    let mut tree = Tree::default();
    for group in groups {
        tree.push(&group.name, &group.tracks, &catalogue.albums.ids);
    }
    tree
}

/// The index has the artists in the order of their sort names. A shared album is under each of its artists.
fn by_artist(catalogue: &Catalogue, ranked: &[Track]) -> Vec<NamedTracks> {
    let index = &catalogue.index;
    let credits: Vec<_> = index.credits().collect();
    let mut groups = Vec::new();
    for own in credits.chunk_by(|(one, _), (other, _)| index.folded(*one) == index.folded(*other)) {
        let (name, _) = own[0];
        let mut group = NamedTracks::named(index.text(name));
        for (_, album) in own {
            let start = group.tracks.len();
            group.tracks.extend(album.among(ranked).iter().map(|track| track.number));
            if album.name().is_empty() {
                // That puts the tracks of each folder together.
                group.tracks[start..].sort_unstable();
            }
        }
        groups.push(group);
    }
    // As in the other modes, the tracks that lack the tag come last.
    groups.sort_by_key(|group| group.name.is_empty());
    groups
}

fn all_albums<Key: Ord>(catalogue: &Catalogue, key: impl Fn(u32) -> Key) -> Vec<NamedTracks> {
    let mut ids: Vec<u32> = (0..catalogue.albums.tracks.len() as u32).collect();
    ids.sort_by_cached_key(|&id| key(id));
    let tracks = ids.into_iter().flat_map(|id| catalogue.whole_album(id)).copied().collect();
    vec![NamedTracks { name: String::new(), tracks }]
}

fn sort_name_of_album(catalogue: &Catalogue, id: u32) -> Option<SortName<'static>> {
    let first = catalogue.index.track(*catalogue.whole_album(id).first()?);
    let name = match catalogue.index.text(first.first(Tag::AlbumSort)) {
        "" => folder_name(first),
        name => name.into(),
    };
    Some(SortName::new(OsString::from(name)))
}

/// A track is under each of its values, and those that have none come last.
fn by_tag(catalogue: &Catalogue, tag: Tag, sort_tags: &[(Tag, Tag)]) -> Vec<NamedTracks> {
    let index = &catalogue.index;
    let mut groups: Vec<NamedTracks> = Vec::new();
    let mut untagged = NamedTracks::named("");
    let mut places_by_name = HashMap::new();
    // Many tracks share a text, which is split and folded only once.
    let mut places_by_text = HashMap::<TextId, Vec<usize>>::new();
    for &number in catalogue.albums.tracks.iter().flatten() {
        let mut is_tagged = false;
        for text in index.track(number).ids(tag) {
            let places = places_by_text.entry(text).or_insert_with(|| {
                let place_of = |name: &str| {
                    *places_by_name.entry(folded(name)).or_insert_with(|| {
                        groups.push(NamedTracks::named(name));
                        groups.len() - 1
                    })
                };
                names_in(index.text(text)).map(place_of).collect()
            });
            for &place in places.iter() {
                let tracks = &mut groups[place].tracks;
                if tracks.last() != Some(&number) {
                    tracks.push(number);
                }
                is_tagged = true;
            }
        }
        if !is_tagged {
            untagged.tracks.push(number);
        }
    }
    let sort_names = SortNames::of_tags(index, sort_tags);
    groups.sort_by_cached_key(|group| sort_names.key(&group.name));
    groups.push(untagged);
    groups
}

/// The most stars come first.
fn by_rating(catalogue: &Catalogue) -> Vec<NamedTracks> {
    let mut groups: Vec<_> =
        (0..=usize::from(MAX_STARS)).map(|stars| NamedTracks::named("★".repeat(stars))).collect();
    for &number in catalogue.albums.tracks.iter().flatten() {
        groups[usize::from(catalogue.rating(number).unwrap_or(0))].tracks.push(number);
    }
    groups.reverse();
    groups
}
