//! Finds the songs of stickers again after a whole music folder has moved.
//!
//! Stickers name songs by their whole paths. After a move those lie outside the library, and end as
//! the paths below one of its folders do. Nothing has to be recorded beforehand, so it does not matter
//! which program moved the folder, or when.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use super::index::{Index, Track};
use super::spelling::{readings, spelt};

/// A folder that may have become one of the library's.
struct Move<'a> {
    /// It is the start of some keys, and ends in a slash.
    from: &'a str,
    to: &'a Path,
    /// The keys whose songs are there now.
    found: Vec<&'a str>,
}

impl Move<'_> {
    fn keeps_name(&self) -> bool {
        Path::new(self.from).file_name() == self.to.file_name()
    }

    /// Two folders can hold songs of the same names. So while the old files are still there, only a
    /// folder of the same name is taken for their copy.
    fn is_likely(&self) -> bool {
        let is_still_there = |key: &&str| {
            // The key of a CUE sheet's track goes on below its file.
            readings(key).any(|path| path.ancestors().take(2).any(Path::is_file))
        };
        self.keeps_name() || !self.found.iter().all(is_still_there)
    }
}

fn lies_in(key: &str, root: &Path) -> bool {
    readings(key).any(|path| path.starts_with(root))
}

fn track_below<'a>(index: &'a Index, root: &Path, rest: &str) -> Option<Track<'a>> {
    readings(rest).find_map(|below| index.track_at(&root.join(below)))
}

/// Every move that would explain some of the `strays`, with the best first.
fn possible_moves<'a>(keys: &[&str], strays: &[&'a str], index: &'a Index) -> Vec<Move<'a>> {
    let roots: Vec<_> = index.roots().collect();
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for &key in strays {
        for (slash, _) in key.match_indices('/') {
            let (from, rest) = key.split_at(slash + 1);
            for (number, root) in roots.iter().enumerate() {
                if track_below(index, root, rest).is_some() {
                    // Of roots that fit equally well, the one that was added last comes first.
                    found.entry((from, Reverse(number))).or_default().push(key);
                }
            }
        }
    }
    let with_stickers: Vec<_> =
        roots.iter().filter(|root| keys.iter().any(|key| lies_in(key, root))).collect();
    let mut moves = Vec::new();
    for ((from, Reverse(number)), found) in found {
        moves.push(Move { from, to: roots[number], found });
    }
    moves.sort_by_key(|it| (Reverse(it.found.len()), !it.keeps_name(), with_stickers.contains(&&it.to)));
    moves
}

/// The new key for each of the keys whose folder has moved.
pub(super) fn moved_keys(keys: &[&str], index: &Index) -> BTreeMap<String, String> {
    let is_stray = |key: &&str| !index.roots().any(|root| lies_in(key, root));
    let strays: Vec<_> = keys.iter().copied().filter(is_stray).collect();
    let mut moved = BTreeMap::new();
    if strays.is_empty() {
        return moved;
    }
    for candidate in possible_moves(keys, &strays, index) {
        if candidate.found.iter().all(|&key| moved.contains_key(key)) || !candidate.is_likely() {
            continue;
        }
        let within: Vec<_> = strays.iter().filter(|key| key.starts_with(candidate.from)).collect();
        // Songs that are missing go along with a whole folder, but not with a few that were copied from it.
        let has_moved_whole = 2 * candidate.found.len() > within.len();
        for &key in within {
            let rest = &key[candidate.from.len()..];
            let new_key = match track_below(index, candidate.to, rest) {
                Some(track) => track.sticker_key(),
                None if has_moved_whole => spelt(&candidate.to.join(rest)).into(),
                None => key.into(),
            };
            moved.entry(key.into()).or_insert(new_key);
        }
    }
    moved
}
