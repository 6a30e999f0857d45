//! The values that an argument may have: the user's names, the grammar's choices, and paths.

use std::path::{Path, PathBuf};

use clap::{Arg, Command, ValueHint};

use crate::base::collate::folded;
use crate::base::files;
use crate::ipc::{Connection, Name, SocketFolder};
use crate::output::list_devices;
use crate::player::sound_names;
use crate::playlist::stored;

#[derive(Clone, Copy, PartialEq)]
pub enum Names {
    Sounds,
    Players,
    Devices,
    Playlists,
}

impl Names {
    /// It goes by the name of the argument's field.
    pub fn taken_by(command: &Command, argument: &Arg) -> Option<Self> {
        match (command.get_name(), argument.get_id().as_str()) {
            (_, "sound" | "sounds") => Some(Self::Sounds),
            (_, "name") => Some(Self::Players),
            (_, "device") | ("device", "value") => Some(Self::Devices),
            (_, "playlist") => Some(Self::Playlists),
            _ => None,
        }
    }

    /// What cannot be listed is simply not offered.
    pub fn list(self) -> Vec<String> {
        match self {
            Self::Sounds => sound_names(),
            Self::Players => running_players(),
            Self::Devices => {
                list_devices().unwrap_or_default().into_iter().map(|device| device.name).collect()
            }
            Self::Playlists => stored::list().into_iter().map(|playlist| playlist.name).collect(),
        }
    }
}

/// It asks them nothing, so a busy player does not hold it up.
fn running_players() -> Vec<String> {
    let Ok(folder) = SocketFolder::open() else { return Vec::new() };
    let is_running = |name: &&Name| matches!(Connection::to(&folder, name), Ok(Some(_)));
    let mut names: Vec<_> = folder.players().iter().filter(is_running).map(Name::to_string).collect();
    names.sort();
    names
}

pub fn choices(argument: &Arg) -> Vec<String> {
    let values = argument.get_possible_values();
    values.iter().filter(|value| !value.is_hide_set()).map(|value| value.get_name().into()).collect()
}

/// Keeps those that start with `typed`. If none does, letter case and accents do not count.
pub fn keep_matches(words: &mut Vec<String>, typed: &str) {
    if words.iter().any(|word| word.starts_with(typed)) {
        words.retain(|word| word.starts_with(typed));
    } else {
        let typed = folded(typed);
        words.retain(|word| folded(word).starts_with(&typed));
    }
}

/// Each keeps its folder as it was typed, and that of a folder ends in `/`.
pub fn paths(hint: ValueHint, typed: &str) -> Vec<String> {
    if !matches!(hint, ValueHint::AnyPath | ValueHint::FilePath | ValueHint::DirPath) {
        return Vec::new();
    }
    if typed == "~" {
        return vec!["~/".into()];
    }
    let (typed_folder, start) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let folder = files::under_home(Path::new(typed_folder)).unwrap_or(PathBuf::from(".").join(typed_folder));
    let children = folder.read_dir().into_iter().flatten().flatten();
    let mut names: Vec<_> = children.filter_map(|child| child.file_name().into_string().ok()).collect();
    names.retain(|name| start.starts_with('.') || !name.starts_with('.'));
    keep_matches(&mut names, start);
    names.sort_by_cached_key(|name| folded(name));
    let mut paths = Vec::new();
    for name in names {
        // A name that starts with a dash would be read as an option.
        let lead = if typed_folder.is_empty() && name.starts_with('-') { "./" } else { typed_folder };
        if folder.join(&name).is_dir() {
            paths.push(format!("{lead}{name}/"));
        } else if hint != ValueHint::DirPath {
            paths.push(format!("{lead}{name}"));
        }
    }
    paths
}
