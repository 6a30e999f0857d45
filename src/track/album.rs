//! Which tracks make one album, and their order in it. The library, the queue and folders all go by this.

use std::collections::HashSet;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::base::collate::{SortName, folded};
use crate::decode::{Side, Tag, Tags};

/// What one track says of its album. Only [`albums_of`] can tell two copies of an album apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AlbumPlace {
    /// The same for all the tracks of an album, and for those of its namesakes.
    pub album: u64,
    /// Stands for the track's folder, or for the one above a disc's folder.
    home: u64,
    position: DiscPosition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct DiscPosition {
    disc: u32,
    /// The letter of a record's side.
    side: Option<u8>,
    number: Option<u32>,
}

impl AlbumPlace {
    /// An album is a name and its album artists. Where either is missing, the folder stands in, which
    /// keeps a compilation together and two "Greatest Hits" apart.
    pub fn of(tags: &Tags, file: &Path) -> Self {
        let folder = file.parent().unwrap_or(file);
        let disc_of_folder = Self::disc_of(folder);
        let home = hash_of(if disc_of_folder.is_some() { folder.parent().unwrap_or(folder) } else { folder });
        let name = tags.values(Tag::Album).next().map(folded);
        let mut artists: Vec<_> = tags.values(Tag::AlbumArtist).flat_map(names_in).map(folded).collect();
        artists.sort();
        let stand_in = if name.is_none() || artists.is_empty() { Some(home) } else { None };

        let side_in = |tag| tags.values(tag).next().and_then(Side::parse);
        let side = side_in(Tag::Track).or_else(|| side_in(Tag::Disc));
        let position = DiscPosition {
            disc: tags.number(Tag::Disc).or(disc_of_folder).unwrap_or(1),
            side: side.map(|side| side.letter),
            // A side with one track has only its letter.
            number: tags.number(Tag::Track).or(side.map(|side| side.number.unwrap_or(1))),
        };
        Self { album: hash_of((name, artists, stand_in)), home, position }
    }

    /// Whether it is the next track of the same album, or opens its next disc or side.
    pub fn follows(self, before: Self) -> bool {
        let this = self.position;
        let last = before.position;
        let (Some(number), Some(last_number)) = (this.number, last.number) else { return false };
        let counts_on = number.checked_sub(last_number) == Some(1);
        let is_next_disc = this.disc.checked_sub(last.disc) == Some(1);
        let is_next_side = this.side.is_some() && this.side == last.side.map(|letter| letter + 1);
        let is_next = if is_next_disc || is_next_side {
            number == 1 || counts_on
        } else {
            this.disc == last.disc && this.side == last.side && counts_on
        };
        self.album == before.album && is_next
    }

    /// The number of the disc, if the folder has a name such as `CD2` or `Disc 2 - Live`.
    pub fn disc_of(folder: &Path) -> Option<u32> {
        let name = folder.file_name()?.to_str()?.to_ascii_lowercase();
        let rest = ["cd", "disc", "disk"].iter().find_map(|word| name.strip_prefix(word))?;
        let separators = [' ', '_', '-', '.', ':'];
        rest.trim_start_matches(separators).split(separators).next()?.parse().ok()
    }
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Some formats and taggers keep several artists in one value.
pub fn names_in(value: &str) -> impl Iterator<Item = &str> {
    value.split(';').map(str::trim).filter(|name| !name.is_empty())
}

/// Divides tracks, each given with its folder, into albums of their indices. A disc and number that
/// repeats in another folder begins another album. Each album is in its own order, and the albums are
/// in the order in which they were first met.
pub fn albums_of<Folder: Ord>(tracks: &[(AlbumPlace, Folder)]) -> Vec<Vec<usize>> {
    let place = |track: usize| tracks[track].0;
    let folder = |track: usize| &tracks[track].1;
    let position = |track: usize| place(track).position;
    let mut sorted: Vec<usize> = (0..tracks.len()).collect();
    sorted.sort_by_key(|&track| (place(track).album, folder(track)));
    let mut albums = Vec::new();
    for namesakes in sorted.chunk_by(|&one, &other| place(one).album == place(other).album) {
        // The discs of one set are joined first, so that none fills a gap in another copy.
        let mut sets = Vec::new();
        for set in namesakes.chunk_by(|&one, &other| place(one).home == place(other).home) {
            let folders = set.chunk_by(|&one, &other| folder(one) == folder(other));
            sets.extend(joined(folders.map(<[usize]>::to_vec).collect(), position));
        }
        albums.extend(joined(sets, position));
    }
    for album in &mut albums {
        album.sort_by_key(|&track| position(track));
    }
    albums.sort_by_cached_key(|album| album.iter().min().copied());
    albums
}

/// Each part joins the album before it, unless that has one of its numbers already.
fn joined(parts: Vec<Vec<usize>>, position: impl Fn(usize) -> DiscPosition) -> Vec<Vec<usize>> {
    if parts.len() == 1 {
        return parts;
    }
    let mut albums: Vec<Vec<usize>> = Vec::new();
    let mut taken = HashSet::new();
    for part in parts {
        let numbered = part.iter().map(|&track| position(track)).filter(|at| at.number.is_some());
        let positions: HashSet<_> = numbered.collect();
        match albums.last_mut() {
            Some(album) if positions.is_disjoint(&taken) => {
                album.extend(part);
                taken.extend(positions);
            }
            _ => {
                albums.push(part);
                taken = positions;
            }
        }
    }
    albums
}

/// A file, with what `--sort track` needs to know of it.
pub struct FolderTrack<File> {
    pub file: File,
    pub place: AlbumPlace,
    /// It is folded, or else two spellings of one name would come apart.
    album_name: OsString,
}

impl<File> FolderTrack<File> {
    pub fn new(file: File, tags: &Tags, path: &Path) -> Self {
        let name = Tag::AlbumSort.with_stand_ins().iter().find_map(|&tag| tags.values(tag).next());
        Self { file, place: AlbumPlace::of(tags, path), album_name: folded(name.unwrap_or_default()).into() }
    }

    /// Orders the tracks of one folder by album, disc and number. Albums come by name. Where all that
    /// is equal, the tracks stay as they were given.
    pub fn sorted(tracks: Vec<Self>) -> Vec<Self> {
        let places: Vec<_> = tracks.iter().map(|track| (track.place, ())).collect();
        let mut albums = albums_of(&places);
        albums.sort_by_cached_key(|album| SortName::new(tracks[album[0]].album_name.as_os_str()));
        let mut tracks: Vec<_> = tracks.into_iter().map(Some).collect();
        albums.into_iter().flatten().filter_map(|track| tracks[track].take()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(number: &str) -> AlbumPlace {
        let mut tags = Tags::default();
        tags.add("album", "Tides");
        tags.add("track", number);
        AlbumPlace::of(&tags, Path::new("/m/a.flac"))
    }

    #[test]
    fn the_next_side_of_a_record_follows_the_last() {
        for (before, after) in [("1", "2"), ("A1", "a2"), ("A4", "B1"), ("A4", "B5"), ("A", "B")] {
            assert!(place(after).follows(place(before)), "{before} {after}");
        }
        for (before, after) in [("1", "3"), ("A1", "A1"), ("A4", "B2"), ("A4", "C1"), ("B1", "A2")] {
            assert!(!place(after).follows(place(before)), "{before} {after}");
        }
    }
}
