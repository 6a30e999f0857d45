//! Groups of albums of tracks, in three flat lists, so that any row is found at once.

use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub struct Tree {
    pub groups: Vec<Group>,
    albums: Vec<AlbumRow>,
    /// A track may be in several groups.
    tracks: Vec<u32>,
}

pub struct Group {
    /// Its place in the tree that is not narrowed.
    pub id: usize,
    /// The tracks that lack the tag are in a group with no name.
    pub name: Arc<str>,
    albums: Range<usize>,
    tracks: Range<usize>,
}

/// The part of an album that is in one group.
pub struct AlbumRow {
    pub id: u32,
    tracks: Range<usize>,
}

impl Tree {
    /// The tracks of each album have to be neighbours. `album_ids` has the album of every track.
    pub(super) fn push(&mut self, name: &str, tracks: &[u32], album_ids: &[u32]) {
        let album_of = |track: &u32| album_ids[*track as usize];
        for album in tracks.chunk_by(|one, other| album_of(one) == album_of(other)) {
            self.tracks.extend(album);
            self.end_album(album_of(&album[0]));
        }
        self.end_group(self.groups.len(), name.into());
    }

    /// Makes an album of the tracks since the last one, if there are any.
    fn end_album(&mut self, id: u32) {
        let tracks = self.albums.last().map_or(0, |last| last.tracks.end)..self.tracks.len();
        if !tracks.is_empty() {
            self.albums.push(AlbumRow { id, tracks });
        }
    }

    /// Makes a group of the albums since the last one, if there are any.
    fn end_group(&mut self, id: usize, name: Arc<str>) {
        let albums = self.groups.last().map_or(0, |last| last.albums.end)..self.albums.len();
        let tracks = self.groups.last().map_or(0, |last| last.tracks.end)..self.tracks.len();
        if !albums.is_empty() {
            self.groups.push(Group { id, name, albums, tracks });
        }
    }

    /// The tree of only those tracks whose numbers are marked in `is_kept`.
    pub fn narrowed(&self, is_kept: &[bool]) -> Self {
        let mut narrowed = Self::default();
        for group in &self.groups {
            for album in self.albums(group) {
                narrowed
                    .tracks
                    .extend(self.album_tracks(album).iter().filter(|&&track| is_kept[track as usize]));
                narrowed.end_album(album.id);
            }
            narrowed.end_group(group.id, Arc::clone(&group.name));
        }
        narrowed
    }

    /// The row of the group that has this id.
    pub fn row_of(&self, id: usize) -> Option<usize> {
        self.groups.binary_search_by_key(&id, |group| group.id).ok()
    }

    pub fn albums(&self, group: &Group) -> &[AlbumRow] {
        &self.albums[group.albums.clone()]
    }

    pub fn group_tracks(&self, group: &Group) -> &[u32] {
        &self.tracks[group.tracks.clone()]
    }

    pub fn album_tracks(&self, album: &AlbumRow) -> &[u32] {
        &self.tracks[album.tracks.clone()]
    }
}
