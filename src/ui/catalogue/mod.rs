//! The library as the screen browses it: groups, such as artists or genres, each with albums of tracks.
//!
//! A worker makes the catalogue, as that looks at every track and reads the user's ratings.

mod grouping;
mod tree;

pub use tree::{Group, Tree};

use std::collections::HashMap;
use std::sync::Arc;

use crate::decode::Tag;
use crate::library::{Index, Query, StatsReader, Track};
use crate::track::Listing;

/// What the library is browsed by.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Artist,
    Album,
    Genre,
    Composer,
    Added,
    Rating,
}

impl Mode {
    pub fn next(self) -> Self {
        match self {
            Self::Artist => Self::Album,
            Self::Album => Self::Genre,
            Self::Genre => Self::Composer,
            Self::Composer => Self::Added,
            Self::Added => Self::Rating,
            Self::Rating => Self::Artist,
        }
    }

    /// The other modes list all the albums as one group, which has no column.
    pub fn has_groups(self) -> bool {
        !matches!(self, Self::Album | Self::Added)
    }
}

#[derive(Default)]
pub struct Catalogue {
    pub index: Arc<Index>,
    pub mode: Mode,
    pub tree: Arc<Tree>,
    albums: WholeAlbums,
    /// The stars of each rated track, by its number.
    ratings: HashMap<u32, u8>,
    /// When each album last gained a track, in Unix seconds. Only `Mode::Added` reads these.
    times_added: Vec<Option<u32>>,
}

/// Every album, whole. The tracks of one folder that have no album tag count as an album too.
#[derive(Default)]
struct WholeAlbums {
    /// The numbers of each album's tracks.
    tracks: Vec<Vec<u32>>,
    /// The id of each track's album, by the track's number. An id is an index of `tracks`.
    ids: Vec<u32>,
}

impl WholeAlbums {
    /// `ranked` is every track, in the order of search results.
    fn of(index: &Index, ranked: &[Track]) -> Self {
        let mut tracks: Vec<Vec<u32>> = Vec::new();
        let mut loose = Vec::new();
        for album in index.albums() {
            let numbers = album.among(ranked).iter().map(|track| track.number);
            if album.name().is_empty() {
                loose.extend(numbers);
            } else {
                tracks.push(numbers.collect());
            }
        }
        // Tracks are numbered folder by folder.
        loose.sort_unstable();
        let share_a_folder = |&one: &u32, other: &u32| index.track(one).folder().own_tracks().contains(other);
        tracks.extend(loose.chunk_by(share_a_folder).map(<[u32]>::to_vec));

        let mut ids = vec![0; index.len() as usize];
        for (id, album) in (0..).zip(&tracks) {
            for &number in album {
                ids[number as usize] = id;
            }
        }
        Self { tracks, ids }
    }
}

impl Catalogue {
    /// What `stats` cannot read counts as unknown.
    pub fn new(index: Arc<Index>, mode: Mode, stats: &StatsReader) -> Self {
        let ranked = index.search(&Query::default());
        let albums = WholeAlbums::of(&index, &ranked);
        let ratings = (0..)
            .zip(stats.all_ratings(&index))
            .filter_map(|(number, stars)| Some((number, stars?)))
            .collect();
        let mut times_added = Vec::new();
        if mode == Mode::Added {
            let time_added = |&number: &u32| stats.time_added(index.track(number));
            times_added.extend(albums.tracks.iter().map(|album| album.iter().filter_map(time_added).max()));
        }
        let mut catalogue =
            Self { index: Arc::clone(&index), mode, tree: Arc::default(), albums, ratings, times_added };
        catalogue.tree = Arc::new(grouping::tree_of(&catalogue, &ranked));
        catalogue
    }

    /// The id of a track's album.
    pub fn album_of(&self, track: u32) -> u32 {
        self.albums.ids[track as usize]
    }

    /// All the tracks of an album, also those that a group or a search leaves out.
    pub fn whole_album(&self, id: u32) -> &[u32] {
        &self.albums.tracks[id as usize]
    }

    pub fn rating(&self, track: u32) -> Option<u8> {
        self.ratings.get(&track).copied()
    }

    pub fn time_added(&self, album: u32) -> Option<u32> {
        *self.times_added.get(album as usize)?
    }

    /// The number that a track of an earlier catalogue has in this one.
    pub fn same_track(&self, earlier: &Self, track: u32) -> Option<u32> {
        Some(self.index.track_at(&earlier.index.track(track).source())?.number)
    }

    /// The number of the track that the player lists so.
    pub fn find(&self, listing: &Listing) -> Option<u32> {
        let mut candidates: Vec<_> = self.index.of_file(listing.path.as_ref()).collect();
        if candidates.is_empty() {
            // The player may have reached the file through a link, or have a name for it that is not its bytes.
            let is_alike = |track: &Track| {
                listing.path.ends_with(&*track.file_name().to_string_lossy())
                    && listing.path.ends_with(&format!(
                        "/{}/{}",
                        folder_name(*track),
                        track.file_name().display()
                    ))
            };
            candidates.extend(self.index.tracks().filter(is_alike));
        }
        let part = candidates.iter().find(|track| has_same_name(**track, listing));
        Some(part.or(candidates.first())?.number)
    }
}

/// The tracks of a disc image share their path, and only this tells them apart.
pub fn has_same_name(track: Track, listing: &Listing) -> bool {
    let tags = track.tags();
    listing.title == tags.text(Tag::Title) && listing.other.tags.number(Tag::Track) == tags.number(Tag::Track)
}

/// It stands in for the name of an album.
pub fn folder_name(track: Track) -> String {
    let folder = track.folder();
    folder.below_root().file_name().or(folder.root().file_name()).unwrap_or_default().display().to_string()
}
