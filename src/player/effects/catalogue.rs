//! From what a user types for a SOUND to the file or the built-in sound that it means.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use crate::base::{Failure, Outcome, files, text};
use crate::source::Location;

const BUILT_IN: [(&str, &[u8]); 4] = [
    ("click", include_bytes!("../../../samples/sounds/click.wav")),
    ("ding", include_bytes!("../../../samples/sounds/ding.wav")),
    ("error", include_bytes!("../../../samples/sounds/error.wav")),
    ("success", include_bytes!("../../../samples/sounds/success.wav")),
];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum SoundAddress {
    /// The place in [`BUILT_IN`].
    BuiltIn(usize),
    /// A file, a folder, a URL or standard input.
    At(Location),
}

impl SoundAddress {
    /// Relative paths start from `folder`.
    pub fn of(word: &OsStr, folder: Option<&Path>) -> Outcome<Self> {
        let is_name =
            word != "-" && !word.as_encoded_bytes().contains(&b'/') && Path::new(word).extension().is_none();
        if !is_name || word.is_empty() || word == "." || word == ".." {
            return Location::parse(word, folder).map(Self::At);
        }
        let name = word.to_string_lossy();
        let file_in = |folders: Vec<PathBuf>| {
            let (_, path) = named_files(folders).find(|(stem, _)| *stem == name)?;
            Some(Self::At(Location::File(path)))
        };
        let built_in = || BUILT_IN.iter().position(|(known, _)| *known == name).map(Self::BuiltIn);
        file_in(own_folders())
            .or_else(built_in)
            .or_else(|| file_in(theme_folders()))
            .ok_or_else(|| unknown(&name, folder))
    }

    pub fn built_in_bytes(place: usize) -> &'static [u8] {
        BUILT_IN[place].1
    }

    pub fn is_pipe(&self) -> bool {
        matches!(self, Self::At(location) if location.is_pipe())
    }

    pub fn path(&self) -> Option<&Path> {
        if let Self::At(location) = self { location.path() } else { None }
    }
}

/// The name that tells a sound from others. A URL keeps its query in it.
impl Display for SoundAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::BuiltIn(place) => formatter.write_str(BUILT_IN[*place].0),
            Self::At(location) => formatter.write_str(&location.address()),
        }
    }
}

/// Where the user's own sounds are.
pub fn sounds_folder() -> Option<PathBuf> {
    files::data_folder().ok().map(|folder| folder.join("sounds"))
}

fn own_folders() -> Vec<PathBuf> {
    Vec::from_iter(sounds_folder())
}

fn theme_folders() -> Vec<PathBuf> {
    let system = std::env::var_os("XDG_DATA_DIRS").filter(|folders| !folders.is_empty());
    let system = system.unwrap_or("/usr/local/share:/usr/share".into());
    let all =
        files::xdg_folder("XDG_DATA_HOME", ".local/share").into_iter().chain(std::env::split_paths(&system));
    all.map(|data| data.join("sounds/freedesktop/stereo")).collect()
}

/// Each file or folder in the folders, with the name that stands for it.
fn named_files(folders: Vec<PathBuf>) -> impl Iterator<Item = (String, PathBuf)> {
    folders.into_iter().filter_map(|folder| folder.read_dir().ok()).flat_map(|listing| {
        let paths = listing.flatten().map(|found| found.path());
        let mut named: Vec<_> =
            paths.filter_map(|path| Some((path.file_stem()?.to_str()?.to_owned(), path))).collect();
        named.sort();
        named
    })
}

/// The user's own, then those that are built in, then the desktop's.
pub fn sound_names() -> Vec<String> {
    let stems = |folders| named_files(folders).map(|(stem, _)| stem);
    let all = stems(own_folders()).chain(BUILT_IN.map(|(name, _)| name.into())).chain(stems(theme_folders()));
    let mut seen = HashSet::new();
    all.filter(|name| !name.contains('.') && seen.insert(name.clone())).collect()
}

fn unknown(name: &str, folder: Option<&Path>) -> Failure {
    let names = sound_names();
    let built_in = BUILT_IN.map(|(name, _)| name);
    let hint = match text::closest(name, names.iter().map(String::as_str)) {
        _ if folder.is_some_and(|folder| folder.join(name).exists()) => {
            format!("for the file or folder, write ./{name}")
        }
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the built-in sounds are {}", built_in.join(", ")),
    };
    Failure::new(format!("no sound is called `{name}`; {hint}"))
}
