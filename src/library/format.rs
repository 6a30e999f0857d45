//! The index on disk: a mark, a version, and sections that each have a length and a checksum.
//!
//! The sections are used as they are read, with no parsing. Every distinct text is stored once, and
//! once more folded, so a search is one pass of `memmem` and a list of albums compares numbers.
//!
//! That is quicker than SQLite's trigram index, which is four times the size and misses words of two
//! letters.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};

use crate::base::{Failure, Outcome};
use crate::decode::Tag;

const MARK: &[u8; 12] = b"segue index\n";
/// Raise it when the layout, the folding of text or the reading of tags changes. An index of any
/// other version is rebuilt.
const VERSION: u32 = 3;
const _: () = assert!(Tag::COUNT == 32, "an older index lacks the new tag: raise VERSION, and this count");

/// Rows of `N` numbers each.
#[derive(Default)]
pub(super) struct Table<const N: usize>(Vec<u8>);

impl<const N: usize> Table<N> {
    pub fn len(&self) -> u32 {
        (self.0.len() / (4 * N)) as u32
    }

    /// A row past the end is all zeros, so that no file can cause a panic.
    pub fn row(&self, number: u32) -> [u32; N] {
        let row = self.0.as_chunks::<4>().0.as_chunks::<N>().0.get(number as usize);
        row.map_or([0; N], |row| row.map(u32::from_le_bytes))
    }

    pub fn rows(&self, from: u32, to: u32) -> impl Iterator<Item = [u32; N]> + Clone {
        let rows = self.0.as_chunks::<4>().0.as_chunks::<N>().0.get(from as usize..to as usize);
        rows.unwrap_or_default().iter().map(|row| row.map(u32::from_le_bytes))
    }

    /// The first row that is not `is_before`, in a table that is sorted so.
    pub fn first_after(&self, is_before: impl Fn([u32; N]) -> bool) -> u32 {
        let rows = self.0.as_chunks::<4>().0.as_chunks::<N>().0;
        rows.partition_point(|row| is_before(row.map(u32::from_le_bytes))) as u32
    }

    pub fn push(&mut self, row: [u32; N]) {
        self.0.extend(row.map(u32::to_le_bytes).as_flattened());
    }

    pub fn set(&mut self, number: u32, column: usize, value: u32) {
        self.0.as_chunks_mut().0[number as usize * N + column] = value.to_le_bytes();
    }
}

/// A text's place in [`Texts`]. The empty text is 0.
pub type TextId = u32;

#[derive(Default)]
pub(super) struct Texts {
    pub bytes: Vec<u8>,
    pub ends: Table<1>,
}

impl Texts {
    pub fn get(&self, id: TextId) -> &[u8] {
        let [start] = self.ends.row(id.wrapping_sub(1));
        let [end] = self.ends.row(id);
        self.bytes.get(start as usize..end as usize).unwrap_or_default()
    }

    pub fn push(&mut self, text: &[u8]) {
        self.bytes.extend(text);
        self.ends.push([self.bytes.len() as u32]);
    }
}

/// The columns of a track. `VALUES_END` is where its values end, and those of the next begin.
pub(super) mod track {
    pub const FOLDER: usize = 0;
    pub const NAME: usize = 1;
    pub const VALUES_END: usize = 2;
    pub const MODIFIED: usize = 3;
    pub const STAMP: usize = 4;
    /// Its place in the order of search results.
    pub const RANK: usize = 5;
    pub const CODEC: usize = 6;
    /// For a track of a CUE sheet, its label as JSON.
    pub const PART: usize = 7;
    pub const RATE: usize = 8;
    pub const CHANNELS: usize = 9;
    /// The length in frames, in two halves; 0 if it is not known.
    pub const FRAMES: [usize; 2] = [10, 11];
    /// The name of the code page that it was read in, or no text.
    pub const ENCODING: usize = 12;
    pub const COLUMNS: usize = 13;
}

/// The columns of a folder. Those below it follow it, up to `END`, and their tracks follow its own.
pub(super) mod folder {
    pub const ROOT: usize = 0;
    /// Below its root.
    pub const PATH: usize = 1;
    pub const FIRST_TRACK: usize = 2;
    pub const END: usize = 3;
    pub const MODIFIED: usize = 4;
    /// One stamp for all of its CUE sheets.
    pub const SHEETS: usize = 5;
    pub const COLUMNS: usize = 6;
}

/// The columns of an album. Albums are in the order of search results.
pub(super) mod album {
    /// The rank at which its tracks end, and those of the next begin.
    pub const END: usize = 0;
    pub const NAME: usize = 1;
    pub const ARTIST: usize = 2;
    pub const DATE: usize = 3;
    pub const COLUMNS: usize = 4;
}

/// A value is a text's id in these low bits, and a tag's place in as many high bits as the tags need.
pub(super) const TEXT_BITS: u32 = (Tag::COUNT as u32 - 1).leading_zeros();

#[derive(Default)]
pub(super) struct Sections {
    /// The library's own folders, as absolute paths.
    pub roots: Texts,
    pub texts: Texts,
    pub folded: Texts,
    pub values: Table<1>,
    pub tracks: Table<{ track::COLUMNS }>,
    pub folders: Table<{ folder::COLUMNS }>,
    /// The checksum of each track's absolute path, and the track, sorted.
    pub by_path: Table<2>,
    pub albums: Table<{ album::COLUMNS }>,
    /// The name of each artist of each album, and the album, in the order of the artists.
    pub credits: Table<2>,
}

impl Sections {
    fn each(&mut self) -> [&mut Vec<u8>; 12] {
        let Self { roots, texts, folded, values, tracks, folders, by_path, albums, credits } = self;
        [
            &mut roots.bytes,
            &mut roots.ends.0,
            &mut texts.bytes,
            &mut texts.ends.0,
            &mut folded.bytes,
            &mut folded.ends.0,
            &mut values.0,
            &mut tracks.0,
            &mut folders.0,
            &mut by_path.0,
            &mut albums.0,
            &mut credits.0,
        ]
    }

    pub fn write(&mut self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&[&MARK[..], &VERSION.to_le_bytes()].concat())?;
        self.each().into_iter().try_for_each(|section| {
            section.shrink_to_fit();
            out.write_all(
                [section.len() as u32, crc32fast::hash(section)].map(u32::to_le_bytes).as_flattened(),
            )?;
            out.write_all(section)
        })
    }

    pub fn read(mut file: File) -> Outcome<Self> {
        let damaged = || Failure::new("it is damaged");
        let failed = |error: io::Error| {
            if error.kind() == ErrorKind::UnexpectedEof { damaged() } else { error.into() }
        };
        let size = file.metadata()?.len();
        let mut head = [0; 16];
        file.read_exact(&mut head).map_err(failed)?;
        if head.strip_prefix(MARK).ok_or_else(damaged)? != VERSION.to_le_bytes() {
            return Err(Failure::new("it is of another version"));
        }
        let mut sections = Self::default();
        let mut expected = head.len() as u64;
        for section in sections.each() {
            let mut head = [[0; 4]; 2];
            file.read_exact(head.as_flattened_mut()).map_err(failed)?;
            let [length, checksum] = head.map(u32::from_le_bytes);
            expected += 8 + u64::from(length);
            if expected > size {
                return Err(damaged());
            }
            *section = vec![0; length as usize];
            file.read_exact(section).map_err(failed)?;
            if crc32fast::hash(section) != checksum {
                return Err(damaged());
            }
        }
        if expected == size { Ok(sections) } else { Err(damaged()) }
    }
}
