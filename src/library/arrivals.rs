//! Holds what a scan has found against the ledger: which files are new, and which have only moved.
//!
//! The ledger is compared and not the last index, so a move is found even if the index was lost, or if a
//! scan was killed before everything had followed.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::added::{KnownFile, Ledger, Traits, digest};
use super::index::{Index, Track};
use super::walk::Walked;
use crate::base::unix_time;

/// A file that the ledger does not have at its path.
struct Arrival {
    path: OsString,
    traits: Traits,
    /// The time that it gets if it turns out to be new.
    added: u32,
}

#[derive(Default)]
pub(super) struct ScanChanges {
    /// The old and the new path of each file. They all happen at once, so two files may change places.
    pub moves: Vec<(PathBuf, PathBuf)>,
    pub has_changed_ledger: bool,
}

/// `index` is the one that was made of `walked`.
pub(super) fn note(ledger: &mut Ledger, walked: &Walked, index: &Index) -> ScanChanges {
    let roots: Vec<_> = index.roots().collect();
    let now = unix_time().as_secs() as u32;
    let mut has_changed_ledger = false;
    let mut unseen = HashMap::with_capacity(ledger.files.len());
    std::mem::swap(&mut unseen, &mut ledger.files);
    let mut arrivals = Vec::new();
    for folder in walked.found.iter().filter(|folder| !folder.is_remembered) {
        let folder_path = roots[folder.root].join(&folder.below_root);
        let is_first_scan = !ledger.roots.iter().any(|root| folder_path.starts_with(root));
        for file in &folder.files {
            let path = folder_path.join(&file.name);
            let Some(track) = index.of_file(&path).next() else { continue };
            let traits = with_contents(file.traits, track);
            let path = path.into_os_string();
            let is_same = |known: &KnownFile| {
                known.traits.identity == traits.identity || known.traits.likeness == traits.likeness
            };
            if unseen.get(&path).is_some_and(is_same)
                && let Some(known) = unseen.remove(&path)
            {
                has_changed_ledger |= known.traits != traits || !known.is_present;
                ledger.files.insert(path, KnownFile { traits, is_present: true, ..known });
            } else {
                let added = if is_first_scan { file.modified.min(now) } else { now };
                arrivals.push(Arrival { path, traits, added });
            }
        }
    }

    let was_looked_for = |path: &OsStr| {
        let path = Path::new(path);
        roots.iter().any(|root| path.starts_with(root)) && !walked.is_out_of_reach(path)
    };
    let origins =
        Matcher { seen: &ledger.files, unseen: &unseen, was_looked_for: &was_looked_for }.run(&arrivals);
    let mut take = |path: &OsString| unseen.remove(path).or_else(|| ledger.files.remove(path));
    let moved: Vec<_> = origins.iter().map(|origin| origin.as_ref().and_then(&mut take)).collect();
    has_changed_ledger |= !arrivals.is_empty();
    let mut moves = Vec::new();
    for ((arrival, origin), moved) in arrivals.into_iter().zip(origins).zip(moved) {
        // A file that takes the place of another, as a better rip does, is not new to the user.
        let replaced = unseen.remove(&arrival.path);
        let added = moved.into_iter().chain(replaced).map(|known| known.added).min().unwrap_or(arrival.added);
        if let Some(origin) = origin {
            moves.push((origin.into(), PathBuf::from(&arrival.path)));
        }
        ledger.files.insert(arrival.path, KnownFile { added, traits: arrival.traits, is_present: true });
    }
    for (path, mut known) in unseen {
        if known.is_present && was_looked_for(&path) {
            known.is_present = false;
            has_changed_ledger = true;
        }
        ledger.files.insert(path, known);
    }
    has_changed_ledger |= note_folders(ledger, walked, &roots);
    ScanChanges { moves, has_changed_ledger }
}

/// An encoder passes on its source's time of change, so a name, a size and that time are not enough.
fn with_contents(traits: Traits, track: Track) -> Traits {
    let tags = track.values().map(|(_, id)| digest(track.index.text(id).as_bytes()));
    let likeness = tags.fold(traits.likeness, u64::wrapping_add);
    Traits { likeness, frames: track.frames().unwrap_or(0), ..traits }
}

/// Returns whether anything has changed.
fn note_folders(ledger: &mut Ledger, walked: &Walked, roots: &[&Path]) -> bool {
    let mut has_changed = ledger.mounts != walked.mounts;
    ledger.mounts.clone_from(&walked.mounts);
    for &root in &walked.listed_roots {
        has_changed |= ledger.roots.insert(roots[root].into());
    }
    has_changed
}

/// Finds where arrivals have come from, but only where there can be no doubt.
struct Matcher<'a> {
    /// The known files that the scan found in their places, and those that it did not.
    seen: &'a HashMap<OsString, KnownFile>,
    unseen: &'a HashMap<OsString, KnownFile>,
    was_looked_for: &'a dyn Fn(&OsStr) -> bool,
}

/// The known files and the arrivals that have something in common.
#[derive(Default)]
struct MatchGroup<'a> {
    known: Vec<&'a OsString>,
    arrivals: Vec<usize>,
}

impl<'a> Matcher<'a> {
    /// The old path of each arrival that has moved.
    fn run(&self, arrivals: &[Arrival]) -> Vec<Option<OsString>> {
        let mut origins = vec![None; arrivals.len()];
        let mut taken = HashSet::new();
        // A file may be renamed while the scan goes by, or out of a folder that now looks unmounted.
        let has_left = |path: &OsStr, known: &KnownFile| self.is_missed(path, known) || is_absent(path);
        for (path, arrival) in self.sole_pairs(arrivals, |it| (it.identity, it.frames), has_left) {
            origins[arrival] = Some(path);
            taken.insert(path);
        }
        // Any twin counts here, even one that is still in its place, as the arrival may be its copy.
        let is_present = |_: &OsStr, known: &KnownFile| known.is_present;
        for (path, arrival) in self.sole_pairs(arrivals, |it| (it.likeness, it.frames), is_present) {
            let is_missed = self.unseen.get(path).is_some_and(|known| self.is_missed(path, known));
            if is_missed && is_absent(path) && origins[arrival].is_none() && !taken.contains(path) {
                origins[arrival] = Some(path);
            }
        }

        // A tagger may set the old file aside and write a new one with the same sound in its place.
        let newcomers = arrivals.iter().zip(&origins).filter(|(_, origin)| origin.is_none());
        let lengths: HashMap<_, _> = newcomers.map(|(it, _)| (&it.path, it.traits.frames)).collect();
        let unless_set_aside = |(arrival, origin): (&Arrival, Option<&OsString>)| {
            origin.filter(|path| lengths.get(path) != Some(&arrival.traits.frames)).cloned()
        };
        arrivals.iter().zip(origins).map(unless_set_aside).collect()
    }

    /// Whether the last scan found it, and this one would have.
    fn is_missed(&self, path: &OsStr, known: &KnownFile) -> bool {
        known.is_present && self.unseen.contains_key(path) && (self.was_looked_for)(path)
    }

    /// Each known file and arrival that share a key with each other, and with no third file that `counts`.
    fn sole_pairs(
        &self,
        arrivals: &[Arrival],
        key: fn(Traits) -> (u64, u64),
        counts: impl Fn(&OsStr, &KnownFile) -> bool,
    ) -> Vec<(&'a OsString, usize)> {
        let mut groups = HashMap::<_, MatchGroup>::new();
        for (place, arrival) in arrivals.iter().enumerate() {
            groups.entry(key(arrival.traits)).or_default().arrivals.push(place);
        }
        for (path, known) in self.seen.iter().chain(self.unseen) {
            if let Some(group) = groups.get_mut(&key(known.traits))
                && counts(path, known)
            {
                group.known.push(path);
            }
        }
        let sole = groups.into_values().filter(|group| group.known.len() == 1 && group.arrivals.len() == 1);
        sole.map(|group| (group.known[0], group.arrivals[0])).collect()
    }
}

fn is_absent(path: &OsStr) -> bool {
    let found = Path::new(path).symlink_metadata();
    found.is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
}
