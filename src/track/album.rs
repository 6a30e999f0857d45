//! Which tracks make one album, and their order in it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::base::collate::{SortName, folded};
use crate::decode::{Tag, Tags};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AlbumPlace {
    /// The same for all the tracks of an album.
    pub album: u64,
    pub disc: u32,
    pub number: Option<u32>,
}

impl AlbumPlace {
    /// An album is a name and an album artist. Where either is missing, the folder stands in, which
    /// keeps a compilation together and two "Greatest Hits" apart.
    pub fn of(tags: &Tags, file: &Path) -> Self {
        let folder = file.parent().unwrap_or(file);
        let disc_of_folder = Self::disc_of(folder);
        let folder = if disc_of_folder.is_some() { folder.parent().unwrap_or(folder) } else { folder };
        let names = [Tag::Album, Tag::AlbumArtist].map(|tag| tags.values(tag).next().map(folded));
        let mut hasher = DefaultHasher::new();
        names.hash(&mut hasher);
        if names.contains(&None) {
            folder.hash(&mut hasher);
        }
        let disc = tags.number(Tag::Disc).or(disc_of_folder).unwrap_or(1);
        Self { album: hasher.finish(), disc, number: tags.number(Tag::Track) }
    }

    /// Whether it is the next track of the same album, on the same disc or at the start of the next.
    pub fn follows(self, before: Self) -> bool {
        let (Some(number), Some(number_before)) = (self.number, before.number) else { return false };
        let is_next_on_disc = self.disc == before.disc && number.checked_sub(number_before) == Some(1);
        let opens_next_disc = self.disc.checked_sub(before.disc) == Some(1)
            && (number == 1 || number.checked_sub(number_before) == Some(1));
        self.album == before.album && (is_next_on_disc || opens_next_disc)
    }

    /// The number of the disc, if the folder has a name such as `CD2` or `Disc 2`.
    pub(super) fn disc_of(folder: &Path) -> Option<u32> {
        let name = folder.file_name()?.to_str()?.to_ascii_lowercase();
        let rest = ["cd", "disc", "disk"].iter().find_map(|word| name.strip_prefix(word))?;
        rest.trim_start_matches([' ', '_', '-', '.']).split(' ').next()?.parse().ok()
    }
}

/// Puts tracks in order by album, disc and number. Albums come by name, and those of one name as they
/// were first met.
#[derive(Default)]
pub struct AlbumOrder {
    ranks: HashMap<u64, usize>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct TrackKey {
    album_name: SortName<'static>,
    album_rank: usize,
    disc: u32,
    number: Option<u32>,
}

impl AlbumOrder {
    pub fn key(&mut self, tags: &Tags, file: &Path) -> TrackKey {
        let AlbumPlace { album, disc, number } = AlbumPlace::of(tags, file);
        let next_rank = self.ranks.len();
        let album_rank = *self.ranks.entry(album).or_insert(next_rank);
        // The name is folded first, or else two spellings of it would split the album.
        let name = folded(tags.values(Tag::Album).next().unwrap_or_default());
        TrackKey { album_name: SortName::new(OsString::from(name)), album_rank, disc, number }
    }
}
