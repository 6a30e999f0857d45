//! The first half of a scan: which files are there, and with what stamps.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

use super::added::{Traits, digest};
use super::format::{folder, track};
use super::ignore::Ignored;
use super::index::{Folder, Index, stamp_of};
use crate::base::collate::SortName;
use crate::base::files::Identity;
use crate::base::{Failure, Outcome, cause, limits, on_every_core, text};
use crate::playlist::{is_audio, is_playlist, is_sheet, unsorted_children};

/// Folders are listed this many at a time, between reports.
const BATCH: usize = 512;

pub enum ScanProgress {
    /// Another scan has to end first.
    Waiting,
    /// This many files have been found so far.
    Found(usize),
    Read {
        done: usize,
        total: usize,
    },
    Note(String),
    /// The scan goes on.
    Problem(Failure),
}

pub type OnProgress<'a> = &'a (dyn Fn(ScanProgress) + Sync);

/// It is given each folder before that is listed, so that no later change to it is missed.
pub type Watch<'a> = &'a (dyn Fn(&Path) + Sync);

pub(super) struct FoundFile {
    pub name: OsString,
    pub stamp: u32,
    pub modified: u32,
    /// Its length and its tags are not in them yet. A file that is only remembered has none of them.
    pub traits: Traits,
}

#[derive(Default)]
pub(super) struct FoundFolder {
    pub root: usize,
    pub below_root: PathBuf,
    pub modified: u32,
    pub files: Vec<FoundFile>,
    /// The CUE sheets, in the order of their names.
    pub sheets: Vec<PathBuf>,
    pub sheets_stamp: u32,
    pub has_playlists: bool,
    /// It could not be looked at, and this is what the last index says of it.
    pub is_remembered: bool,
}

#[derive(Default)]
pub(super) struct Walked {
    pub found: Vec<FoundFolder>,
    /// The places of the roots that could be listed, even if they were empty.
    pub listed_roots: Vec<usize>,
    /// The folders that are on another file system than the folder above them, or were when last seen.
    pub mounts: BTreeSet<PathBuf>,
    /// The folders that were not looked into.
    out_of_reach: HashSet<PathBuf>,
}

impl Walked {
    /// Accounts for the mounts of the last walk that this one has not met.
    fn carry_over(&mut self, old_mounts: &BTreeSet<PathBuf>) {
        for mount in old_mounts {
            if self.is_out_of_reach(mount) {
                self.mounts.insert(mount.clone());
            } else if !self.mounts.contains(mount) {
                // The folder that a disk was mounted on may go with it, and its files have not moved then.
                self.out_of_reach.insert(mount.clone());
            }
        }
    }

    pub fn is_out_of_reach(&self, path: &Path) -> bool {
        !self.out_of_reach.is_empty() && path.ancestors().any(|folder| self.out_of_reach.contains(folder))
    }
}

/// Where a folder is in the library.
struct FolderSpot {
    /// The root's place among the roots.
    root: usize,
    below_root: PathBuf,
    /// What the folders above it leave out.
    ignored: Ignored,
    /// The file system of the folder above it.
    device_above: Option<u64>,
}

impl FolderSpot {
    fn top(root: usize) -> Self {
        Self { root, below_root: PathBuf::new(), ignored: Ignored::default(), device_above: None }
    }

    fn child(&self, name: PathBuf, ignored: &Ignored, device: u64) -> Self {
        Self {
            root: self.root,
            below_root: self.below_root.join(name),
            ignored: ignored.clone(),
            device_above: Some(device),
        }
    }
}

#[derive(Default)]
struct FolderContents {
    found: FoundFolder,
    device: u64,
    is_empty: bool,
    ignored: Ignored,
    folders: Vec<PathBuf>,
    linked_folders: Vec<PathBuf>,
    unreachable: Vec<(PathBuf, io::Error)>,
}

fn modified(file: &Metadata) -> u32 {
    file.mtime().clamp(0, u32::MAX.into()) as u32
}

/// A link has an identity of its own, apart from that of the `file` that it leads to.
fn traits(name: &OsStr, file: &Metadata, link: Option<&Metadata>) -> Traits {
    let digest_of = |numbers: [u64; 2]| digest(numbers.map(u64::to_le_bytes).as_flattened());
    let contents = digest_of([file.size(), digest_of([file.mtime() as u64, file.mtime_nsec() as u64])]);
    let own = link.unwrap_or(file);
    // The number of a deleted file is soon given to another, so it is not enough.
    let birth = own.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let birth = birth.filter(|time| !time.is_zero()).map_or(contents, |time| time.as_nanos() as u64);
    Traits {
        identity: digest_of([own.ino(), birth]),
        likeness: digest_of([digest(name.as_encoded_bytes()), contents]),
        frames: 0,
    }
}

pub(super) struct Walk<'a> {
    pub roots: &'a [PathBuf],
    pub old: &'a Index,
    pub listener: OnProgress<'a>,
    pub watch: Option<Watch<'a>>,
    /// The folders of the last index, by their root and their path below it.
    old_folders: OnceLock<HashMap<(&'a Path, &'a Path), Folder<'a>>>,
}

impl<'a> Walk<'a> {
    pub fn new(
        roots: &'a [PathBuf],
        old: &'a Index,
        listener: OnProgress<'a>,
        watch: Option<Watch<'a>>,
    ) -> Self {
        Self { roots, old, listener, watch, old_folders: OnceLock::new() }
    }

    /// A root that is not `to_walk` stays as the last index has it. `old_mounts` are those of the last walk.
    pub fn run(&self, to_walk: impl Fn(&Path) -> bool, old_mounts: &BTreeSet<PathBuf>) -> Outcome<Walked> {
        let (walked, resting): (Vec<usize>, Vec<usize>) =
            (0..self.roots.len()).partition(|&root| to_walk(&self.roots[root]));
        let elsewhere: Vec<_> = resting.iter().flat_map(|&root| self.roots[root].canonicalize()).collect();
        let mut all: Vec<_> =
            resting.iter().flat_map(|&root| self.remembered(&FolderSpot::top(root))).collect();
        let mut pending: Vec<_> = walked.iter().map(|&root| FolderSpot::top(root)).collect();
        let mut result = Walked::default();
        result.out_of_reach.extend(resting.iter().map(|&root| self.roots[root].clone()));
        let mut keep = |spot: &FolderSpot, cause: &str, is_fault| {
            result.out_of_reach.insert(self.path(spot));
            self.keep(spot, cause, is_fault)
        };
        let mut links = Vec::new();
        let mut visited = HashSet::new();
        let mut failed = HashSet::new();
        // A root with a `.mpdignore` is no bare mount point, even if that leaves it no music.
        let mut mounted = HashSet::new();
        let mut count: usize = all.iter().map(|found| found.files.len()).sum();
        while !pending.is_empty() || !links.is_empty() {
            // Links wait until no real folder is left, so that a folder goes by its own name.
            if pending.is_empty() {
                let is_known = |target: PathBuf| elsewhere.iter().any(|root| target.starts_with(root));
                pending.extend(
                    links.drain(..).filter(|spot| !self.path(spot).canonicalize().is_ok_and(is_known)),
                );
                pending.sort_by_cached_key(|spot| (spot.root, spot.below_root.clone()));
            }
            let batch: Vec<_> = pending.drain(..pending.len().min(BATCH)).collect();
            let before = all.len();
            for (spot, listing) in batch.iter().zip(on_every_core(&batch, |spot| self.list(spot))) {
                match listing {
                    Ok((identity, _)) if !visited.insert(identity) => {}
                    Ok((_, listing)) if listing.is_empty && old_mounts.contains(&self.path(spot)) => {
                        all.extend(keep(spot, "it is empty, and was on another disk", false));
                    }
                    Ok((_, listing)) => {
                        let below = |name| spot.child(name, &listing.ignored, listing.device);
                        if spot.device_above.is_some_and(|above| above != listing.device) {
                            result.mounts.insert(self.path(spot));
                        }
                        if spot.below_root.as_os_str().is_empty() && !listing.ignored.is_empty() {
                            mounted.insert(spot.root);
                        }
                        pending.extend(listing.folders.into_iter().map(below));
                        links.extend(listing.linked_folders.into_iter().map(below));
                        all.push(listing.found);
                        for (name, error) in listing.unreachable {
                            let is_fault = error.kind() != ErrorKind::NotFound;
                            all.extend(keep(&below(name), &cause(&error), is_fault));
                        }
                    }
                    Err(error) => {
                        failed.insert(spot.root);
                        all.extend(keep(spot, &cause(&error), true));
                    }
                }
            }
            count += all[before..].iter().map(|found| found.files.len()).sum::<usize>();
            if count > limits::LIBRARY_TRACKS {
                return Err(limits::too_many_tracks());
            }
            (self.listener)(ScanProgress::Found(count));
        }
        mounted.extend(all.iter().filter(|found| !found.files.is_empty()).map(|it| it.root));
        result.listed_roots.extend(walked.iter().filter(|root| !failed.contains(root)));
        for root in walked.into_iter().filter(|root| !mounted.contains(root) && !failed.contains(root)) {
            all.retain(|found| found.root != root);
            all.extend(keep(&FolderSpot::top(root), "it holds no music", true));
        }
        result.carry_over(old_mounts);
        Ok(Walked { found: all, ..result })
    }

    fn path(&self, spot: &FolderSpot) -> PathBuf {
        self.roots[spot.root].components().chain(spot.below_root.components()).collect()
    }

    /// Keeps what the last index has of a folder that is out of reach, perhaps only for now. Without
    /// `is_fault`, as for a link that leads nowhere, it is reported only if it had tracks.
    fn keep(&self, spot: &FolderSpot, cause: &str, is_fault: bool) -> Vec<FoundFolder> {
        let kept = self.remembered(spot);
        let count: usize = kept.iter().map(|found| found.files.len()).sum();
        let message = match count {
            0 => cause.into(),
            _ => format!("{cause}; the library keeps what it knew of it, {}", text::counted(count, "file")),
        };
        if is_fault || count > 0 {
            (self.listener)(ScanProgress::Problem(Failure::new(message).about(self.path(spot).display())));
        }
        kept
    }

    fn remembered(&self, spot: &FolderSpot) -> Vec<FoundFolder> {
        let known = self.old_folders.get_or_init(|| {
            self.old.folders().map(|folder| ((folder.root(), folder.below_root()), folder)).collect()
        });
        let top = known.get(&(&*self.roots[spot.root], &*spot.below_root)).copied();
        let within = top.into_iter().flat_map(Folder::and_those_below);
        let found = |folder: Folder| {
            let file = |number| {
                let track = self.old.track(number);
                FoundFile {
                    name: track.file_name().into(),
                    stamp: track.column(track::STAMP),
                    modified: track.modified(),
                    traits: Traits::default(),
                }
            };
            let mut files: Vec<_> = folder.own_tracks().map(file).collect();
            files.sort_by(|one, other| one.name.cmp(&other.name));
            files.dedup_by(|one, other| one.name == other.name);
            FoundFolder {
                root: spot.root,
                below_root: folder.below_root().into(),
                modified: folder.modified(),
                files,
                sheets: Vec::new(),
                sheets_stamp: folder.column(folder::SHEETS),
                has_playlists: folder.holds_only_playlists(),
                is_remembered: true,
            }
        };
        within.map(found).collect()
    }

    fn list(&self, spot: &FolderSpot) -> io::Result<(Identity, FolderContents)> {
        let folder = self.path(spot);
        if let Some(watch) = self.watch {
            watch(&folder);
        }
        let own = folder.metadata()?;
        let found = FoundFolder {
            root: spot.root,
            below_root: spot.below_root.clone(),
            modified: modified(&own),
            ..FoundFolder::default()
        };
        let mut listing = FolderContents {
            found,
            device: own.dev(),
            ignored: spot.ignored.clone(),
            ..FolderContents::default()
        };
        if let Err(failure) = listing.ignored.read(&folder) {
            (self.listener)(ScanProgress::Problem(failure));
        }
        let mut children = unsorted_children(&folder)?.peekable();
        listing.is_empty = children.peek().is_none();
        for child in children {
            let child = child?;
            let path = child.path();
            if listing.ignored.covers(&path) {
                continue;
            }
            if child.kind().is_dir() {
                listing.folders.push(child.name.into());
                continue;
            }
            let target = child.metadata();
            let link = if child.kind().is_symlink() { path.symlink_metadata().ok() } else { None };
            let name = child.name;
            match target {
                Err(error) => listing.unreachable.push((name.into(), error)),
                Ok(target) if target.is_dir() => listing.linked_folders.push(name.into()),
                Ok(file) if !file.is_file() => {}
                Ok(file) if is_sheet(&path) => {
                    listing.found.sheets_stamp = listing.found.sheets_stamp.wrapping_add(stamp_of(&file));
                    listing.found.sheets.push(path);
                }
                Ok(file) if self.old.of_file(&path).next().is_some() || is_audio(&path) => {
                    listing.found.files.push(FoundFile {
                        traits: traits(&name, &file, link.as_ref()),
                        name,
                        stamp: stamp_of(&file),
                        modified: modified(&file),
                    });
                }
                Ok(_) => listing.found.has_playlists |= is_playlist(&path),
            }
        }
        listing
            .found
            .sheets
            .sort_by_cached_key(|sheet| SortName::new(sheet.file_name().unwrap_or_default().to_owned()));
        Ok((Identity::from(&own), listing))
    }
}
