//! Changes to stored playlists. Each holds the folder's lock from its read to its write, so none is lost,
//! and replaces the file by a rename, so a reader sees all of it or none.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::{M3uDocument, Size, existing, name_of, path_of, read};
use crate::base::files::{self, Identity};
use crate::base::{Failure, Kind, Outcome};
use crate::playlist::{m3u, stored_folder};
use crate::track::Entry;

/// Changes the entries of the playlist at `path`. With `may_create`, it need not be there.
pub fn edit<E: From<Failure>>(
    path: &Path,
    may_create: bool,
    change: impl FnOnce(&mut Vec<String>) -> Result<(), E>,
) -> Result<Size, E> {
    let turn = files::take_turn(&stored_folder()?);
    let mut document = if may_create && !path.exists() { M3uDocument::default() } else { read(path)? };
    change(&mut document.blocks)?;
    let size = document.write(path)?;
    // Players watch the folder's time, which a write through a link to another folder does not change.
    if let Some(folder) = turn {
        let _ = folder.set_modified(SystemTime::now());
    }
    Ok(size)
}

/// It makes the playlist if need be. The blocks are those of [`M3uDocument::block_of`].
pub fn append(name: &str, new: Vec<String>) -> Outcome {
    let change = |blocks: &mut Vec<String>| {
        blocks.extend(new);
        Ok(())
    };
    edit(&path_of(name)?, true, change).map(drop)
}

/// Stores the blocks of these entries. A playlist that exists keeps its heading, and never loses a feed.
pub fn replace(name: &str, entries: &[Arc<Entry>], new: Vec<String>) -> Outcome {
    let path = path_of(name)?;
    let change = |blocks: &mut Vec<String>| {
        *blocks = new;
        m3u::check_replaceable(&path, entries)
    };
    edit(&path, true, change).map(drop)
}

/// Places count from 0.
pub fn remove(name: &str, places: &[Range<usize>]) -> Outcome {
    edit(&path_of(name)?, false, |blocks| take_out(blocks, places, name).map(drop)).map(drop)
}

/// Puts the entries together, with the first of them at `to` or as near to it as they fit.
pub fn move_to(name: &str, places: &[Range<usize>], to: usize) -> Outcome {
    let change = |blocks: &mut Vec<String>| {
        check_place(to, blocks.len(), name)?;
        let moved = take_out(blocks, places, name)?;
        let to = to.min(blocks.len());
        blocks.splice(to..to, moved);
        Ok(())
    };
    edit(&path_of(name)?, false, change).map(drop)
}

fn check_place(place: usize, count: usize, name: &str) -> Outcome {
    if place >= count {
        let message =
            format!("there is no track {}: the playlist `{name}` has {count}", place.saturating_add(1));
        return Err(Failure::of_kind(Kind::OutOfRange, message));
    }
    Ok(())
}

/// Returns them in the playlist's order, each once.
pub fn take_out(blocks: &mut Vec<String>, places: &[Range<usize>], name: &str) -> Outcome<Vec<String>> {
    let mut is_chosen = vec![false; blocks.len()];
    for span in places.iter().filter(|span| !span.is_empty()) {
        check_place(span.end - 1, blocks.len(), name)?;
        is_chosen[span.clone()].fill(true);
    }
    let mut is_chosen = is_chosen.into_iter();
    Ok(blocks.extract_if(.., |_| is_chosen.next() == Some(true)).collect())
}

/// Returns the old path and the new one. It never replaces another playlist.
pub fn rename(old_name: &str, new_name: &str) -> Outcome<(PathBuf, PathBuf)> {
    let _turn = files::take_turn(&stored_folder()?);
    let new = path_of(new_name)?;
    let old = existing(old_name)?;
    if new.exists() && !is_change_of_case(&old, &new) {
        return Err(Failure::of_kind(Kind::NameTaken, format!("a playlist is called `{new_name}` already")));
    }
    fs::rename(&old, &new).map_err(|error| Failure::io(old.display(), &error))?;
    Ok((old, new))
}

/// On a disk that ignores letter case, such a new name seems to be taken.
fn is_change_of_case(old: &Path, new: &Path) -> bool {
    old != new
        && name_of(old).to_lowercase() == name_of(new).to_lowercase()
        && Identity::of(old) == Identity::of(new)
        && !old.is_symlink()
}

pub fn delete(name: &str) -> Outcome {
    let _turn = files::take_turn(&stored_folder()?);
    let path = existing(name)?;
    fs::remove_file(&path).map_err(|error| Failure::io(path.display(), &error))
}
