//! The list of the library's folders. It is the user's data, so a file that cannot be read is never
//! written over.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Location, clean_path};
use crate::base::{Failure, Outcome, files, text, words};
use crate::source::Encoding;

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct FoldersFile<Folders> {
    version: u64,
    folders: Folders,
}

fn file() -> Outcome<PathBuf> {
    files::data_folder().map(|folder| folder.join("library.json"))
}

/// `None` until a folder has been added.
pub fn load() -> Outcome<Option<Vec<PathBuf>>> {
    let path = file()?;
    let read = |file| {
        let FoldersFile::<Vec<Location>> { folders, .. } = files::read_versioned(file, VERSION)?;
        let path = |folder: &Location| {
            folder.path().map(clean_path).ok_or(Failure::new("not a folder").about(folder))
        };
        folders.iter().map(path).collect()
    };
    match File::open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        opened => {
            opened.map_err(Failure::from).and_then(read).map(Some).map_err(|it| it.about(path.display()))
        }
    }
}

pub fn are_chosen() -> Outcome<bool> {
    Ok(load()?.is_some())
}

pub fn save(folders: &[PathBuf]) -> Outcome {
    let path = file()?;
    let spelt = |folder: &PathBuf| {
        folder.to_str().map_or_else(|| Location::File(folder.clone()).to_url(), String::from)
    };
    let stored = FoldersFile { version: VERSION, folders: folders.iter().map(spelt).collect::<Vec<_>>() };
    if let Some(folder) = path.parent() {
        // If this fails, so does the write, which reports it.
        let _ = fs::create_dir_all(folder);
    }
    files::write_atomically(&path, false, |out| writeln!(out, "{}", serde_json::to_string_pretty(&stored)?))
}

/// The path with its links followed, if it exists.
pub fn real(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or(folder.into())
}

/// Returns the listed folder that now contains `new`. Listed folders inside `new` are replaced by it.
pub fn add(folders: &mut Vec<PathBuf>, new: &Path) -> Outcome<PathBuf> {
    fs::read_dir(new).map_err(|error| Failure::io(new.display(), &error))?;
    let target = real(new);
    if let Some(outer) = folders.iter().find(|folder| target.starts_with(real(folder))) {
        return Ok(outer.clone());
    }
    // A link keeps its name, as it may lead elsewhere tomorrow.
    let new = if new.components().any(|part| part == Component::ParentDir) {
        target.clone()
    } else {
        clean_path(new)
    };
    folders.retain(|folder| !real(folder).starts_with(&target));
    folders.push(new.clone());
    Ok(new)
}

pub fn remove(folders: &mut Vec<PathBuf>, old: &Path) -> Outcome {
    let place = folders.iter().position(|folder| folder == old || real(folder) == real(old));
    let Some(place) = place else {
        let failure = Failure::new("not a folder of the library; `segue library status` lists them");
        return Err(failure.about(old.display()));
    };
    folders.remove(place);
    Ok(())
}

/// `XDG_MUSIC_DIR` from the environment or from `user-dirs.dirs`, or else `~/Music`.
pub fn usual() -> Option<PathBuf> {
    let home = std::env::home_dir()?;
    let from_file = || {
        let bytes = fs::read(files::xdg_folder("XDG_CONFIG_HOME", ".config")?.join("user-dirs.dirs")).ok()?;
        let text = Encoding::text(None, &bytes);
        let value = text::numbered_lines(&text)
            .filter_map(|(_, line)| line.trim().strip_prefix("XDG_MUSIC_DIR="))
            .last();
        let path = PathBuf::from(words::split(value?.as_bytes()).ok()?.pop()?);
        Some(path.strip_prefix("$HOME").map_or(path.clone(), |rest| home.join(rest)))
    };
    let named =
        std::env::var_os("XDG_MUSIC_DIR").filter(|it| !it.is_empty()).map(PathBuf::from).or_else(from_file);
    // The home folder itself is how a desktop says that there is none.
    Some(named.filter(|folder| folder.is_absolute() && *folder != home).unwrap_or_else(|| home.join("Music")))
}
