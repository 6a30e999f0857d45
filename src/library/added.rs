//! When each file was added to the library. It is the user's data, so it is kept apart from the index,
//! and a file that cannot be read is never written over.
//!
//! The file has a mark, a version, and four sections that each have a length and a checksum. The first
//! is a sorted table of times, which is all that a search reads. The others are for the next scan.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::base::files::{self, Stamp};
use crate::base::{Failure, Outcome, lock};

const MARK: &[u8; 12] = b"segue added\n";
const VERSION: u32 = 1;
/// A row of the table is the digest of a path, and then its time.
const ROW_BYTES: usize = 12;

/// FNV-1a. Digests are stored, so this can never change.
pub(super) fn digest(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0xcbf2_9ce4_8422_2325, |sum, &byte| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// The time at which each file was added.
#[derive(Default)]
pub struct Added {
    table: Vec<u8>,
}

impl Added {
    /// The same as [`Self::load`], but the file is read only if it has changed.
    pub fn current() -> Outcome<Arc<Self>> {
        static HELD: Mutex<Option<(Option<Stamp>, Arc<Added>)>> = Mutex::new(None);
        let mut held = lock(&HELD);
        let stamp = file_path()?.metadata().ok().as_ref().map(Stamp::of);
        match &*held {
            Some((known, added)) if *known == stamp => Ok(added.clone()),
            _ => Ok(held.insert((stamp, Arc::new(Self::load()?))).1.clone()),
        }
    }

    /// It is empty before the first scan.
    pub fn load() -> Outcome<Self> {
        read(|file| Ok(Self { table: next_section(file)? }))
    }

    /// In Unix seconds. The path is that of a file, as the library spells it.
    pub fn of(&self, path: &Path) -> Option<u32> {
        let rows = self.table.as_chunks().0;
        let place = rows.binary_search_by_key(&digest(path.as_os_str().as_bytes()), |row| split_row(row).0);
        Some(split_row(&rows[place.ok()?]).1)
    }
}

fn split_row(row: &[u8; ROW_BYTES]) -> (u64, u32) {
    let [key @ .., a, b, c, d] = *row;
    (u64::from_le_bytes(key), u32::from_le_bytes([a, b, c, d]))
}

/// What a file is known by under another name.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Traits {
    /// It stays through a rename and through a change of tags, and no copy has it.
    pub identity: u64,
    /// It stays through a move to another disk, but a faithful copy has it too.
    pub likeness: u64,
    /// The length of its first track, or 0.
    pub frames: u64,
}

pub(super) struct KnownFile {
    pub added: u32,
    pub traits: Traits,
    /// A file that has gone is still known, as it may come back.
    pub is_present: bool,
}

/// All that the file holds.
#[derive(Default)]
pub(super) struct Ledger {
    pub files: HashMap<OsString, KnownFile>,
    /// The music folders that have had their first scan.
    pub roots: BTreeSet<PathBuf>,
    /// The folders that were on another file system than the folder above them.
    pub mounts: BTreeSet<PathBuf>,
}

impl Ledger {
    pub fn load() -> Outcome<Self> {
        read(|file| {
            let table = next_section(file)?;
            let details = next_section(file)?;
            Ok(Self {
                files: parse_files(&table, &details).ok_or_else(damaged)?,
                roots: parse_paths(&next_section(file)?),
                mounts: parse_paths(&next_section(file)?),
            })
        })
    }

    pub fn save(&self) -> Outcome {
        let mut sorted: Vec<_> =
            self.files.iter().map(|(path, known)| (digest(path.as_bytes()), path, known)).collect();
        sorted.sort_unstable_by_key(|&(key, ..)| key);
        let mut table = Vec::with_capacity(sorted.len() * ROW_BYTES);
        let mut details = Vec::new();
        for (key, path, KnownFile { added, traits, is_present }) in sorted {
            table.extend(key.to_le_bytes());
            table.extend(added.to_le_bytes());
            details.extend(
                [traits.identity, traits.likeness, traits.frames].map(u64::to_le_bytes).as_flattened(),
            );
            details.push(u8::from(*is_present));
            details.extend(terminated(path));
        }
        let [roots, mounts] = [&self.roots, &self.mounts]
            .map(|paths| paths.iter().flat_map(|path| terminated(path.as_os_str())).collect::<Vec<u8>>());
        // If this fails, so does the write, which reports it.
        let _ = fs::create_dir_all(files::data_folder()?);
        files::write_atomically(&file_path()?, true, |out| {
            out.write_all(MARK)?;
            out.write_all(&VERSION.to_le_bytes())?;
            for section in [table, details, roots, mounts] {
                out.write_all(&(section.len() as u64).to_le_bytes())?;
                out.write_all(&crc32fast::hash(&section).to_le_bytes())?;
                out.write_all(&section)?;
            }
            Ok(())
        })
    }
}

fn file_path() -> Outcome<PathBuf> {
    Ok(files::data_folder()?.join("added"))
}

fn damaged() -> Failure {
    Failure::new("it is damaged; restore it, or delete it to start afresh")
}

/// `parse` gets the file at its first section.
fn read<T: Default>(parse: impl FnOnce(&mut File) -> Outcome<T>) -> Outcome<T> {
    let path = file_path()?;
    let attempt = || {
        let mut file = match File::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(T::default()),
            opened => opened?,
        };
        if next_bytes(&mut file)? != *MARK {
            return Err(damaged());
        }
        files::check_version(u32::from_le_bytes(next_bytes(&mut file)?).into(), VERSION.into())?;
        parse(&mut file)
    };
    attempt().map_err(|failure| failure.about(path.display()))
}

fn next_bytes<const N: usize>(file: &mut File) -> Outcome<[u8; N]> {
    let mut bytes = [0; N];
    match file.read_exact(&mut bytes) {
        Ok(()) => Ok(bytes),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(damaged()),
        Err(error) => Err(error.into()),
    }
}

fn next_section(file: &mut File) -> Outcome<Vec<u8>> {
    let length = u64::from_le_bytes(next_bytes(file)?);
    let checksum = u32::from_le_bytes(next_bytes(file)?);
    let mut section = Vec::with_capacity(length.min(file.metadata()?.len()) as usize);
    file.take(length).read_to_end(&mut section)?;
    if crc32fast::hash(&section) == checksum { Ok(section) } else { Err(damaged()) }
}

fn terminated(path: &OsStr) -> impl Iterator<Item = u8> {
    path.as_bytes().iter().copied().chain([0])
}

fn parse_paths(section: &[u8]) -> BTreeSet<PathBuf> {
    let paths = section.split(|&byte| byte == 0).filter(|path| !path.is_empty());
    paths.map(|path| OsStr::from_bytes(path).into()).collect()
}

/// The details come in the order of the table's rows.
fn parse_files(table: &[u8], mut details: &[u8]) -> Option<HashMap<OsString, KnownFile>> {
    let mut files = HashMap::with_capacity(table.len() / ROW_BYTES);
    for row in table.as_chunks().0 {
        let mut number = || Some(u64::from_le_bytes(details.split_off(..8)?.try_into().ok()?));
        let traits = Traits { identity: number()?, likeness: number()?, frames: number()? };
        let is_present = *details.split_off_first()? == 1;
        let (path, rest) = details.split_at(memchr::memchr(0, details)?);
        details = &rest[1..];
        files.insert(
            OsStr::from_bytes(path).into(),
            KnownFile { added: split_row(row).1, traits, is_present },
        );
    }
    Some(files)
}
