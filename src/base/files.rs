//! The user's folders, and writing a file so that a crash or a full disk leaves the old one.

use std::fs::{self, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tempfile::NamedTempFile;

use super::{Failure, Outcome, limits};

/// The folder in an XDG variable, or its default under the home folder.
pub fn xdg_folder(variable: &str, under_home: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    named.or_else(|| Some(std::env::home_dir()?.join(under_home)))
}

/// A file that will take the place of another once it is complete, and is removed otherwise.
pub struct Replacement {
    pub file: NamedTempFile,
    target: PathBuf,
}

impl Replacement {
    pub fn of(path: &Path) -> io::Result<Self> {
        // Through a symbolic link, the file that it names is replaced and the link stays.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(Path::new("/"));
        fs::metadata(folder)?;
        let permissions =
            fs::metadata(&target).map_or(Permissions::from_mode(0o666), |old| old.permissions());
        let file = tempfile::Builder::new().prefix(".segue-").permissions(permissions).tempfile_in(folder)?;
        Ok(Self { file, target })
    }

    pub fn commit(self) -> io::Result<()> {
        self.file.as_file().sync_data()?;
        self.file.persist(&self.target).map(drop).map_err(|failed| failed.error)
    }
}

pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    let attempt = || {
        if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
            return Err(io::Error::other("not a regular file"));
        }
        let replacement = Replacement::of(path)?;
        let mut writer = BufWriter::new(replacement.file.as_file());
        write(&mut writer)?;
        writer.flush()?;
        drop(writer);
        replacement.commit()
    };
    attempt().map_err(|error| Failure::io(format!("cannot write {}", path.display()), &error))
}

/// Tells whether a path, by any spelling or link, is one particular file.
#[derive(Clone, Copy, PartialEq)]
pub struct Identity(u64, u64);

/// The file that `-o` is writing. To read it would be to chase its end until the disk is full.
static BEING_WRITTEN: OnceLock<Identity> = OnceLock::new();

pub fn mark_as_being_written(file: &fs::Metadata) {
    let _ = BEING_WRITTEN.set(Identity(file.dev(), file.ino()));
}

pub fn is_being_written(path: &Path) -> bool {
    BEING_WRITTEN.get().is_some_and(|&output| Identity::of(path) == Some(output))
}

impl Identity {
    /// `None` unless it is a regular file.
    pub fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(fs::Metadata::is_file).map(|file| Self(file.dev(), file.ino()))
    }

    /// For the file that `-o` is about to replace.
    pub fn refuse_as_source(self, source: &Path) -> Outcome {
        match Self::of(source) == Some(self) {
            true => Err(Failure::usage(format!(
                "{}: -o would overwrite this source; choose another file",
                source.display()
            ))),
            false => Ok(()),
        }
    }
}

/// Changes when a file is rewritten or replaced.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp(Identity, u64, i64, i64);

impl Stamp {
    pub fn of(file: &fs::Metadata) -> Self {
        Self(Identity(file.dev(), file.ino()), file.len(), file.ctime(), file.ctime_nsec())
    }
}

/// All of a playlist or script. A stated size past the limit is refused without reading.
pub fn read_limited(reader: impl Read, stated_size: Option<u64>) -> Outcome<Vec<u8>> {
    if stated_size.is_some_and(|size| size > limits::TEXT_FILE_BYTES) {
        return Err(limits::text_too_big());
    }
    let mut bytes = Vec::new();
    match reader.take(limits::TEXT_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 {
        size if size > limits::TEXT_FILE_BYTES => Err(limits::text_too_big()),
        _ => Ok(bytes),
    }
}
