//! Has bookmarks and books follow the files that have moved.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::store::{BookmarkStore, location_of};
use crate::base::Outcome;
use crate::library::journal::Moves;
use crate::source::Location;
use crate::track::{BookmarkKey, split_name};

pub(super) fn path_of(name: &str) -> Option<PathBuf> {
    Some(location_of(name)?.path()?.into())
}

fn with_path(name: &str, path: PathBuf) -> String {
    Location::File(path).to_url() + split_name(name).1
}

/// This does not look at the disk.
pub fn moved_key(key: &BookmarkKey, moves: &Moves) -> BookmarkKey {
    let moved = |name: &String| match path_of(name).and_then(|old| moves.new_path(&old)) {
        Some(path) => with_path(name, path),
        None => name.clone(),
    };
    BookmarkKey { name: moved(&key.name), book: moved(&key.book), fingerprint: key.fingerprint.clone() }
}

/// A scan finds only the moves of audio files. A folder, a playlist or a sheet has gone along with the part
/// in which it was left, if it is no longer where it was, and lies as it did from that part.
pub fn add_moved_books(moves: &mut Moves) -> Outcome {
    for (name, book) in BookmarkStore::load()?.books {
        if let Some(old) = path_of(&name)
            && let Some(part) = book.left_in.and_then(|part| path_of(&part.name))
            && let Some(new) = place_beside(&old, &part, moves)
            && !old.exists()
            && new.exists()
        {
            moves.add(old, new);
        }
    }
    Ok(())
}

fn place_beside(book: &Path, part: &Path, moves: &Moves) -> Option<PathBuf> {
    let moved = moves.new_path(part)?;
    let mut folders = part.ancestors().zip(moved.ancestors());
    folders.find_map(|(old, new)| Some(new.join(book.strip_prefix(old).ok()?).components().collect()))
}

pub fn follow_moves(moves: &Moves) -> Outcome {
    let new_name = |name: &String| {
        let path = moves.new_path(&path_of(name)?)?;
        Some((name.clone(), with_path(name, path.canonicalize().unwrap_or(path))))
    };
    let mut new_names = HashMap::new();
    BookmarkStore::load()?.rename_each(|name| {
        if let Some((old, new)) = new_name(name) {
            new_names.insert(old, new);
        }
    });
    if new_names.is_empty() {
        return Ok(());
    }
    BookmarkStore::edit(|store| {
        store.rename_each(|name| {
            if let Some(new) = new_names.get(name) {
                name.clone_from(new);
            }
        })
    })
}

impl BookmarkStore {
    fn rename_each(&mut self, mut rename: impl FnMut(&mut String)) {
        for book in self.bookmarks.values_mut().filter_map(|bookmark| bookmark.book.as_mut()) {
            rename(book);
        }
        for part in self.books.values_mut().filter_map(|book| book.left_in.as_mut()) {
            rename(&mut part.name);
        }
        rename_keys(&mut self.bookmarks, &mut rename);
        rename_keys(&mut self.books, &mut rename);
    }
}

/// What has moved takes the place of what was there.
fn rename_keys<T>(map: &mut BTreeMap<String, T>, rename: &mut impl FnMut(&mut String)) {
    for (old, value) in std::mem::take(map) {
        let mut new = old.clone();
        rename(&mut new);
        if new != old || !map.contains_key(&new) {
            map.insert(new, value);
        }
    }
}
