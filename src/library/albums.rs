//! The albums of an index, as a scan has worked them out.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::format::{TextId, album, track};
use super::index::{Index, Track};
use crate::decode::Tag;

/// An album, or with no name all the tracks of an artist that are on none.
#[derive(Clone, Copy)]
pub struct Album<'a> {
    index: &'a Index,
    /// Albums are numbered in the order of search results.
    pub number: u32,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct LibraryListing {
    pub tracks: usize,
    pub albums: usize,
    pub artists: usize,
    pub folders: Vec<String>,
}

impl Index {
    pub fn albums(&self) -> impl Iterator<Item = Album<'_>> {
        (0..self.0.albums.len()).map(|number| Album { index: self, number })
    }

    /// Each album once for each of its artists, in the order of the artists' sort names.
    pub fn credits(&self) -> impl Iterator<Item = (TextId, Album<'_>)> {
        let credits = &self.0.credits;
        credits.rows(0, credits.len()).map(|[artist, number]| (artist, Album { index: self, number }))
    }

    pub fn listing(&self) -> LibraryListing {
        let albums = self.albums().filter(|album| !album.name().is_empty()).count();
        let artists: HashSet<_> = self.tracks().flat_map(|track| track.ids(Tag::Artist)).collect();
        let folders = self.roots().map(|root| root.display().to_string()).collect();
        LibraryListing { tracks: self.len() as usize, albums, artists: artists.len(), folders }
    }
}

impl<'a> Track<'a> {
    pub fn album(self) -> Album<'a> {
        let rank = self.column(track::RANK);
        Album { index: self.index, number: self.index.0.albums.first_after(|row| row[album::END] <= rank) }
    }
}

impl<'a> Album<'a> {
    fn column(self, column: usize) -> u32 {
        self.index.0.albums.row(self.number)[column]
    }

    pub fn name(self) -> &'a str {
        self.index.text(self.column(album::NAME))
    }

    /// All of its artists as one text.
    pub fn artist(self) -> &'a str {
        self.index.text(self.column(album::ARTIST))
    }

    pub fn date(self) -> &'a str {
        self.index.text(self.column(album::DATE))
    }

    /// Those of its tracks that are among the results of [`Index::search`].
    pub fn among<'b>(self, found: &'b [Track<'a>]) -> &'b [Track<'a>] {
        let end_of =
            |album: Self| found.partition_point(|track| track.column(track::RANK) < album.column(album::END));
        let before = Self { number: self.number.wrapping_sub(1), ..self };
        found.get(end_of(before)..end_of(self)).unwrap_or_default()
    }
}
