//! Tells a file that is still being written from one that is damaged.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::index::stamp_of;
use crate::base::unix_time;

/// A file that has not changed for this long is finished.
const SETTLED_SECONDS: i64 = 60;

pub(super) struct Unfinished {
    /// A scan that nobody asked for runs while files come in, so it doubts every recent one.
    is_automatic: bool,
    open_for_writing: OnceLock<HashSet<PathBuf>>,
}

impl Unfinished {
    pub fn new(is_automatic: bool) -> Self {
        Self { is_automatic, open_for_writing: OnceLock::new() }
    }

    /// `stamp` is the one that the file had before it was read.
    pub fn includes(&self, path: &Path, stamp: u32) -> bool {
        let Ok(file) = path.metadata() else { return self.is_automatic };
        if stamp_of(&file) != stamp {
            return true;
        }
        let is_recent = unix_time().as_secs() as i64 - file.ctime() < SETTLED_SECONDS;
        let is_open = |real: PathBuf| self.open_for_writing.get_or_init(open_for_writing).contains(&real);
        is_recent && (self.is_automatic || path.canonicalize().is_ok_and(is_open))
    }
}

/// The files that the user's programs are writing. Linux shows each as a link that its owner may write to.
fn open_for_writing() -> HashSet<PathBuf> {
    let children = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    children("/proc".into())
        .flat_map(|process| children(process.path().join("fd")))
        .filter(|link| link.metadata().is_ok_and(|link| link.mode() & 0o200 != 0))
        .filter_map(|link| link.path().read_link().ok())
        .collect()
}
