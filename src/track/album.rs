//! Which tracks make one album, and their order in it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::base::collate::folded;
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
        let folder = folder.parent().filter(|_| disc_of_folder.is_some()).unwrap_or(folder);
        let names = [Tag::Album, Tag::AlbumArtist].map(|tag| tags.values(tag).next().map(folded));
        let mut hasher = DefaultHasher::new();
        (names.contains(&None).then_some(folder), &names).hash(&mut hasher);
        let disc = tags.number(Tag::Disc).or(disc_of_folder).unwrap_or(1);
        Self { album: hasher.finish(), disc, number: tags.number(Tag::Track) }
    }

    /// From a name such as `CD2` or `Disc 2`.
    pub(super) fn disc_of(folder: &Path) -> Option<u32> {
        let name = folder.file_name()?.to_str()?.to_ascii_lowercase();
        let rest = ["cd", "disc", "disk"].iter().find_map(|word| name.strip_prefix(word))?;
        rest.trim_start_matches([' ', '_', '-', '.']).split(' ').next()?.parse().ok()
    }
}
