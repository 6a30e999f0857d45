//! The last step of building an index: finding its albums, and putting them in the order of search results.

use std::collections::HashMap;
use std::ffi::OsString;

use super::artists::{SortNames, artists_of};
use super::format::{TextId, track};
use super::index::{Index, Track};
use crate::base::collate::{SortName, folded};
use crate::decode::Tag;
use crate::track::{AlbumPlace, albums_of, year_of};

pub(super) struct Ranking {
    pub albums: Vec<RankedAlbum>,
    /// Each artist of each album, with the album's place, in the order of the artists.
    pub credits: Vec<(String, u32)>,
}

pub(super) struct RankedAlbum {
    pub name: TextId,
    pub artists: Vec<String>,
    pub date: TextId,
    pub tracks: Vec<u32>,
}

impl Ranking {
    /// There is a place for each track of the index.
    pub fn of(index: &Index, places: &[AlbumPlace]) -> Self {
        let sort_names = SortNames::of(index);
        let mut albums: Vec<_> =
            grouped(index, places).iter().map(|tracks| RankedAlbum::of(tracks)).collect();
        albums.sort_by_cached_key(|album| {
            let artists: Vec<_> = album.artists.iter().map(|artist| sort_names.key(artist)).collect();
            let date = index.text(album.date);
            let name = index.text(index.track(album.tracks[0]).first(Tag::AlbumSort));
            (artists, year_of(date), date, SortName::new(OsString::from(folded(name))))
        });

        let mut credits = Vec::new();
        for (number, album) in (0..).zip(&albums) {
            if album.artists.is_empty() {
                credits.push((String::new(), number));
            }
            credits.extend(album.artists.iter().map(|artist| (artist.clone(), number)));
        }
        // An album that an artist shares takes its place by date among the artist's own.
        credits.sort_by_cached_key(|(artist, number): &(String, u32)| {
            (sort_names.key(artist), year_of(index.text(albums[*number as usize].date)))
        });
        credits.dedup_by_key(|(artist, number)| (folded(artist), *number));
        Self { albums, credits }
    }
}

impl RankedAlbum {
    fn of(tracks: &[Track]) -> Self {
        let name = tracks[0].first(Tag::Album);
        Self {
            name,
            artists: artists_of(tracks).into_iter().map(String::from).collect(),
            date: if name > 0 { date_of(tracks) } else { 0 },
            tracks: tracks.iter().map(|track| track.number).collect(),
        }
    }
}

/// The tracks of each album. Those of no album are gathered by artist, and stay folder by folder.
fn grouped<'a>(index: &'a Index, places: &[AlbumPlace]) -> Vec<Vec<Track<'a>>> {
    let (of_albums, loose): (Vec<_>, Vec<_>) =
        index.tracks_in_order().partition(|track| track.has(Tag::Album));
    let placed: Vec<_> =
        of_albums.iter().map(|track| (places[track.number as usize], track.column(track::FOLDER))).collect();
    let mut groups: Vec<Vec<Track>> = Vec::new();
    for album in albums_of(&placed) {
        groups.push(album.into_iter().map(|place| of_albums[place]).collect());
    }
    let mut by_artists = HashMap::<Vec<String>, Vec<Track>>::new();
    for track in loose {
        by_artists.entry(artists_of(&[track]).into_iter().map(folded).collect()).or_default().push(track);
    }
    groups.extend(by_artists.into_values());
    groups
}

/// The date that most of the tracks have. Among equals it is the latest, as a best-of is no older than that.
fn date_of(tracks: &[Track]) -> TextId {
    let mut dates: Vec<_> = tracks.iter().map(|track| track.first(Tag::Date)).filter(|&id| id > 0).collect();
    dates.sort_unstable();
    let most_common = dates.chunk_by(|one, other| one == other).max_by_key(|same| {
        let date = tracks[0].index.text(same[0]);
        (same.len(), year_of(date), date)
    });
    most_common.map_or(0, |same| same[0])
}
