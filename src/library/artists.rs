//! Whose an album is, and the names by which artists are ordered.

use std::collections::HashMap;
use std::ffi::OsString;

use super::index::{Index, Track};
use crate::base::collate::{SortName, folded};
use crate::decode::Tag;
use crate::track::names_in;

const VARIOUS: &str = "Various Artists";
/// What follows one of these is a guest.
const BEFORE_GUESTS: [&str; 7] = [" feat.", " ft.", " featuring ", " (feat", " (ft.", " [feat", " (with "];
/// These may also be part of one name, as in "Simon & Garfunkel".
const BETWEEN_PARTNERS: [&str; 9] = [" & ", ", ", " and ", " with ", " x ", " vs", "/", " feat ", " ft "];

fn names(track: Track<'_>, tag: Tag) -> impl Iterator<Item = &str> {
    track.ids(tag).flat_map(move |id| names_in(track.index.text(id)))
}

/// The album artists, or else the artist that most tracks start with. Untagged tracks have none.
pub(super) fn artists_of<'a>(album: &[Track<'a>]) -> Vec<&'a str> {
    let tagged: Vec<_> = album.iter().take(1).flat_map(|&track| names(track, Tag::AlbumArtist)).collect();
    if !tagged.is_empty() {
        return tagged;
    }
    if album.iter().any(|track| track.has(Tag::Compilation)) {
        return vec![VARIOUS];
    }
    let leads = album.iter().filter_map(|&track| names(track, Tag::Artist).next());
    let leads: Vec<_> = leads.map(|name| before(name, &BEFORE_GUESTS)).collect();
    if leads.is_empty() { Vec::new() } else { vec![main_artist(leads).unwrap_or(VARIOUS)] }
}

/// The name that more than half of these start with.
fn main_artist(names: Vec<&str>) -> Option<&str> {
    let mut names: Vec<_> = names.into_iter().map(|name| (folded(name), name)).collect();
    names.sort_unstable();
    // Names with one start are neighbours now, so the middle one belongs to any majority.
    let (folded_middle, middle) = names.get(names.len() / 2)?;
    let (_, shortest) = names.iter().find(|(name, _)| starts_with_words(folded_middle, name))?;
    [*shortest, before(middle, &BETWEEN_PARTNERS)].into_iter().find(|candidate| {
        let start = folded(candidate);
        names.iter().filter(|(name, _)| starts_with_words(name, &start)).count() > names.len() / 2
    })
}

fn starts_with_words(name: &str, start: &str) -> bool {
    name.strip_prefix(start).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// The part of a name before the first of these marks, in any letter case.
fn before<'a>(name: &'a str, marks: &[&str]) -> &'a str {
    let lowercase = name.to_ascii_lowercase();
    let end = marks.iter().filter_map(|mark| lowercase.find(mark)).filter(|&end| end > 0).min();
    name[..end.unwrap_or(name.len())].trim_end()
}

/// The sort name of each artist, by its folded name. One track that has it is enough, so an artist's
/// albums stay together however few of them are tagged so.
pub struct SortNames<'a>(HashMap<String, &'a str>);

/// The folded name keeps two artists with one sort name apart.
pub type ArtistSortKey = (SortName<'static>, String);

impl<'a> SortNames<'a> {
    pub fn of(index: &'a Index) -> Self {
        Self::of_tags(index, &[(Tag::AlbumArtist, Tag::AlbumArtistSort), (Tag::Artist, Tag::ArtistSort)])
    }

    /// Takes tags of names, each with the tag of its sort names.
    pub fn of_tags(index: &'a Index, tags: &[(Tag, Tag)]) -> Self {
        let mut known = HashMap::new();
        for &(tag, sort_tag) in tags {
            for track in index.tracks() {
                for (sort_name, name) in names(track, sort_tag).zip(names(track, tag)) {
                    known.entry(folded(name)).or_insert(sort_name);
                }
            }
        }
        Self(known)
    }

    pub fn key(&self, artist: &str) -> ArtistSortKey {
        let name = folded(artist);
        let sort_name = self.0.get(&name).map_or_else(|| name.clone(), |sort_name| folded(sort_name));
        (SortName::new(OsString::from(sort_name)), name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_main_artist_is_the_one_that_most_names_start_with() {
        let cases: [(&[&str], _); 6] = [
            (&["Ann & Bob", "Ann", "Ann, Eve", "Zed"], Some("Ann")),
            (&["Ann & Bob", "Ann & Eve", "Ann with Zed"], Some("Ann")),
            (
                &["Simon & Garfunkel", "Simon & Garfunkel", "Simon & Eve", "Simon & Garfunkel"],
                Some("Simon & Garfunkel"),
            ),
            (&["Ann", "Anna", "Annie"], None),
            (&["The Ants", "The Bees", "The Cats"], None),
            (&["Ann", "Bob"], None),
        ];
        for (names, main) in cases {
            assert_eq!(main_artist(names.to_vec()), main, "{names:?}");
        }
    }
}
