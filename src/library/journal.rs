//! The moves that scans have found, and the renamings of stored playlists. Each scan or renaming has one
//! file, named by its time.
//!
//! Only its own player may change a queue, and that may not be running. So each queue notes the time up to
//! which it has followed, and takes the later moves from here.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::{Failure, Outcome, files, unix_time};
use crate::playlist::part_number;
use crate::source::{Location, without_parent_steps};

const VERSION: u64 = 1;
const KEPT_FOR: Duration = Duration::from_secs(366 * 24 * 60 * 60);

#[derive(Serialize, Deserialize)]
struct MovesFile {
    version: u64,
    moves: Vec<(Location, Location)>,
}

/// The files that one scan found to have moved.
pub struct Moves {
    /// In Unix microseconds. Each scan's is later than the last one's.
    pub time: u64,
    new_paths: HashMap<PathBuf, PathBuf>,
}

impl Moves {
    /// A music folder may be reached through a link, so each file is also listed by its real path.
    pub(super) fn new(pairs: Vec<(PathBuf, PathBuf)>) -> Self {
        let mut real_folders = HashMap::new();
        let mut real = |file: &Path| {
            let folder = real_folders.entry(file.parent()?.to_owned()).or_insert_with_key(|it| real_path(it));
            Some(folder.join(file.file_name()?))
        };
        let mut new_paths: HashMap<_, _> =
            pairs.iter().filter_map(|(old, new)| Some((real(old)?, real(new)?))).collect();
        new_paths.extend(pairs);
        new_paths.retain(|old, new| old != new);
        Self { time: Self::now(), new_paths }
    }

    /// The time up to which a queue that is made now has nothing to follow.
    pub fn now() -> u64 {
        unix_time().as_micros() as u64
    }

    pub(super) fn add(&mut self, old: PathBuf, new: PathBuf) {
        self.new_paths.insert(old, new);
    }

    pub fn is_empty(&self) -> bool {
        self.new_paths.is_empty()
    }

    pub(super) fn pairs(&self) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        self.new_paths.iter().map(|(old, new)| (old.clone(), new.clone()))
    }

    /// Where a file is now, or a track such as `disc.flac/track0002`. It does not look at the disk.
    pub fn new_path(&self, old: &Path) -> Option<PathBuf> {
        let old = without_parent_steps(old);
        if let Some(new) = self.new_paths.get(&old) {
            return Some(new.clone());
        }
        let name = old.file_name()?.to_str()?;
        part_number(name)?;
        Some(self.new_paths.get(old.parent()?)?.join(name))
    }

    /// Those after a time, the earliest first. What cannot be read goes into `problems`.
    pub fn since(time: u64, problems: &mut Vec<Failure>) -> Vec<Self> {
        let mut all = Vec::new();
        for (time, path) in stored().into_iter().filter(|(other, _)| *other > time) {
            let new_paths = read(&path).unwrap_or_else(|failure| {
                problems.push(failure.about(path.display()));
                HashMap::new()
            });
            all.push(Self { time, new_paths });
        }
        all
    }

    pub(super) fn record(&mut self) -> Outcome {
        let folder = folder().ok_or(Failure::new("there is no home folder; set HOME"))?;
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        made.map_err(|error| Failure::io(folder.display(), &error))?;
        let oldest_kept = self.time.saturating_sub(KEPT_FOR.as_micros() as u64);
        for (time, path) in stored() {
            self.time = self.time.max(time.saturating_add(1));
            if time < oldest_kept {
                let _ = fs::remove_file(path);
            }
        }
        let moves = self.pairs().map(|(old, new)| (Location::File(old), Location::File(new))).collect();
        files::write_atomically(&folder.join(format!("{}.json", self.time)), true, |out| {
            Ok(serde_json::to_writer(out, &MovesFile { version: VERSION, moves })?)
        })
    }
}

/// Resolves the links in as much of a path as still exists.
fn real_path(path: &Path) -> PathBuf {
    let resolved = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.into())
}

fn folder() -> Option<PathBuf> {
    Some(files::xdg_folder("XDG_STATE_HOME", ".local/state")?.join("segue/moves"))
}

/// The time and the path of each file, the earliest first.
fn stored() -> Vec<(u64, PathBuf)> {
    let timed = |found: fs::DirEntry| {
        let time = found.file_name().to_str()?.strip_suffix(".json")?.parse().ok()?;
        Some((time, found.path()))
    };
    let mut all: Vec<_> =
        folder().iter().flat_map(fs::read_dir).flatten().flatten().filter_map(timed).collect();
    all.sort();
    all
}

fn read(path: &Path) -> Outcome<HashMap<PathBuf, PathBuf>> {
    let MovesFile { moves, .. } = files::read_versioned(File::open(path)?, VERSION)?;
    Ok(moves.iter().filter_map(|(old, new)| Some((old.path()?.into(), new.path()?.into()))).collect())
}
