//! The playlists that the user keeps by name: M3U8 files in one folder. Every door reads and edits them
//! through this module.

mod document;
mod edits;

pub use document::{M3uDocument, Size};
pub use edits::{append, delete, edit, move_to, remove, rename, replace, take_out};

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::resolve::stored_folder;
use crate::base::collate::{folded, natural_key};
use crate::base::{Failure, Kind, Outcome, text};
use crate::source::lowercase_extension;

const MAX_NAME_BYTES: usize = 240;

pub struct StoredPlaylist {
    pub name: String,
    pub path: PathBuf,
    pub modified: SystemTime,
}

impl StoredPlaylist {
    /// Files that end in `.m3u`, as MPD's do, count too.
    fn at(path: PathBuf) -> Option<Self> {
        if !matches!(&*lowercase_extension(&path), "m3u8" | "m3u") {
            return None;
        }
        let name = path.file_stem()?.to_str()?.to_owned();
        check_name(&name).ok()?;
        let modified = path.metadata().ok().filter(fs::Metadata::is_file)?.modified().ok()?;
        Some(Self { name, path, modified })
    }
}

/// Lists them by name.
pub fn list() -> Vec<StoredPlaylist> {
    let Ok(Ok(files)) = stored_folder().map(fs::read_dir) else { return Vec::new() };
    let mut all: Vec<_> = files.flatten().filter_map(|file| StoredPlaylist::at(file.path())).collect();
    all.sort_by(|one, other| {
        let by_name = natural_key(&folded(&one.name)).cmp(natural_key(&folded(&other.name)));
        by_name.then(one.name.cmp(&other.name)).then(other.path.cmp(&one.path))
    });
    all.dedup_by(|one, other| one.name == other.name);
    all
}

/// A name is never a path. Its file has an ending after it, so even `..` stays within the folder.
pub fn check_name(name: &str) -> Outcome {
    if !(1..=MAX_NAME_BYTES).contains(&name.len()) || name.contains(|c: char| c == '/' || c.is_control()) {
        return Err(Failure::usage(format!(
            "a playlist's name is 1 to {MAX_NAME_BYTES} bytes, and has no `/` and no control character"
        )));
    }
    Ok(())
}

/// The file of that name, or where a new one goes.
pub fn path_of(name: &str) -> Outcome<PathBuf> {
    check_name(name)?;
    let usual = stored_folder()?.join(format!("{name}.m3u8"));
    if usual.exists() {
        return Ok(usual);
    }
    Ok(list().into_iter().find(|stored| stored.name == name).map_or(usual, |stored| stored.path))
}

/// The file of a playlist that has to exist.
pub fn existing(name: &str) -> Outcome<PathBuf> {
    let path = path_of(name)?;
    check_exists(&path)?;
    Ok(path)
}

fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

fn check_exists(path: &Path) -> Outcome {
    if path.is_file() {
        return Ok(());
    }
    let name = name_of(path);
    let all = list();
    let without_ending = name.trim_end_matches(".m3u8").trim_end_matches(".m3u");
    let hint = match text::closest(without_ending, all.iter().map(|stored| stored.name.as_str())) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "`segue playlists` lists them".into(),
    };
    Err(Failure::of_kind(Kind::NoSuchItem, format!("no playlist is called `{name}`; {hint}")))
}

/// Reads a playlist that has to exist.
pub fn read(path: &Path) -> Outcome<M3uDocument> {
    check_exists(path)?;
    M3uDocument::read(path).map_err(|failure| failure.about(path.display()))
}
