//! The one reader of folders: it decides what is hidden, and in what order the rest comes.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirEntry, FileType, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use crate::base::collate::SortName;

/// Where network disks and Windows keep deleted files and thumbnails.
const BINS: [&str; 4] = ["#recycle", "@Recycle", "@eaDir", "$RECYCLE.BIN"];

/// A file, a folder or a link within a folder.
pub struct Child {
    pub name: OsString,
    entry: DirEntry,
    kind: FileType,
}

impl Child {
    pub fn path(&self) -> PathBuf {
        self.entry.path()
    }

    /// Its own type, without following a link. This does not look at the disk.
    pub fn kind(&self) -> FileType {
        self.kind
    }

    /// For a link, this describes what the link leads to.
    pub fn metadata(&self) -> io::Result<Metadata> {
        if self.kind.is_symlink() { self.path().metadata() } else { self.entry.metadata() }
    }
}

/// What a folder holds that is not hidden, with files and folders together in the order of their names.
pub fn children(folder: &Path) -> io::Result<Vec<Child>> {
    let mut children = unsorted_children(folder)?.collect::<io::Result<Vec<_>>>()?;
    children.sort_by_cached_key(|child| SortName::new(child.name.clone()));
    Ok(children)
}

/// The same children, for a caller that has no use for their order.
pub fn unsorted_children(folder: &Path) -> io::Result<impl Iterator<Item = io::Result<Child>> + use<>> {
    Ok(fs::read_dir(folder)?.filter_map(|entry| entry.and_then(unless_hidden).transpose()))
}

/// Several dots are an ellipsis, with which the names of songs and albums do start.
pub fn is_hidden(name: &OsStr) -> bool {
    let bytes = name.as_encoded_bytes();
    let starts_with_one_dot = bytes.starts_with(b".") && !bytes.starts_with(b"..");
    starts_with_one_dot || BINS.iter().any(|bin| name.eq_ignore_ascii_case(bin))
}

fn unless_hidden(entry: DirEntry) -> io::Result<Option<Child>> {
    let name = entry.file_name();
    if is_hidden(&name) {
        return Ok(None);
    }
    Ok(Some(Child { name, kind: entry.file_type()?, entry }))
}
