//! From a playlist's spelling of an entry to the file that it means.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::images::part_number;
use crate::base::{Failure, Outcome, files, text};
use crate::source::{AUDIO_EXTENSIONS, Encoding, Location, clean_path, music_folders, unescaped_path};

/// Where the playlists are that the user keeps by name.
pub fn stored_folder() -> Outcome<PathBuf> {
    files::data_folder().map(|folder| folder.join("playlists"))
}

#[derive(Default)]
pub(super) struct Resolver {
    /// The encoding of the playlists. An old archive unpacks with names in the same code page.
    encoding: Option<Encoding>,
    /// The names in each folder that has been searched, by their folded form.
    listings: HashMap<PathBuf, HashMap<String, Vec<OsString>>>,
    /// The library's folders, once a stored playlist has missed an entry.
    roots: Option<Vec<PathBuf>>,
}

impl Resolver {
    pub fn new(encoding: Option<Encoding>) -> Self {
        Self { encoding, ..Self::default() }
    }

    /// Like [`Self::local`], but `disc.flac/track0002` is found too, wherever `disc.flac` would be.
    pub fn file_or_part(&mut self, folder: &Path, target: &str) -> Outcome<Location> {
        self.local(folder, target, false).or_else(|missing| self.part(folder, target).ok_or(missing))
    }

    fn part(&mut self, folder: &Path, target: &str) -> Option<Location> {
        let (image, name) = unquoted(target).rsplit_once(['/', '\\'])?;
        part_number(name)?;
        match self.local(folder, image, false) {
            Ok(Location::File(image)) if image.is_file() => Some(Location::File(image.join(name))),
            _ => None,
        }
    }

    /// A path that exists as written wins. With `any_format`, as for a CUE sheet, the same name
    /// with another audio extension will do too.
    pub fn local(&mut self, folder: &Path, target: &str, any_format: bool) -> Outcome<Location> {
        let found = |path: PathBuf| Ok(Location::File(clean_path(&path)));
        let written = folder.join(target);
        let missing = match written.metadata() {
            Ok(_) => return found(written),
            Err(error) => error,
        };
        let trimmed = unquoted(target);
        let slashed = trimmed.replace('\\', "/");
        let mut spellings = match Location::from_url(trimmed).transpose()? {
            Some(Location::File(path)) => {
                vec![path, text::strip_prefix_any_case(&slashed, "file://").unwrap_or(&slashed).into()]
            }
            Some(remote) => return Ok(remote),
            None => vec![folder.join(trimmed), folder.join(&slashed), folder.join(unescaped_path(&slashed))],
        };
        if any_format {
            let beside = folder.join(Path::new(&slashed).file_name().unwrap_or_default());
            let places = [folder.join(&slashed), beside.clone()];
            spellings.push(beside);
            spellings.extend(
                places
                    .iter()
                    .flat_map(|place| AUDIO_EXTENSIONS.map(|extension| place.with_extension(extension))),
            );
        }
        if let Some(Encoding(encoding)) = self.encoding {
            let (name, ..) = encoding.encode(&slashed);
            spellings.push(folder.join(OsString::from_vec(name.into())));
        }
        spellings.extend(self.roots_for(folder).iter().map(|root| root.join(trimmed)));
        spellings.dedup();
        if let Some(path) = spellings.iter().find(|path| path.exists()) {
            return found(path.clone());
        }
        for spelling in &spellings {
            if let Some(path) = self.search(spelling)? {
                return found(path);
            }
        }
        Err(missing.into())
    }

    /// A stored playlist may be one of MPD's, which name files from the top of the library.
    fn roots_for(&mut self, folder: &Path) -> &[PathBuf] {
        if !stored_folder().is_ok_and(|stored| stored == folder) {
            return &[];
        }
        self.roots.get_or_insert_with(|| music_folders::load().ok().flatten().unwrap_or_default())
    }

    /// The file whose path differs only in letter case or Unicode form.
    fn search(&mut self, path: &Path) -> Outcome<Option<PathBuf>> {
        let mut found = PathBuf::new();
        for component in path.components() {
            let name = match component {
                Component::Normal(name) if !found.join(name).exists() => name,
                _ => {
                    found.push(component);
                    continue;
                }
            };
            let listing = self.listings.entry(found.clone()).or_insert_with_key(|folder| list(folder));
            let alike = listing.get(&composed(name).to_lowercase()).map_or(&[][..], Vec::as_slice);
            match (alike.iter().find(|other| composed(other) == composed(name)), alike) {
                (Some(only), _) | (None, [only]) => found.push(only),
                (None, []) => return Ok(None),
                (None, [one, other, ..]) => {
                    return Err(Failure::new(format!(
                        "ambiguous: it could be {} or {}",
                        one.display(),
                        other.display()
                    )));
                }
            }
        }
        Ok(if found.exists() { Some(found) } else { None })
    }
}

pub(super) fn unquoted(target: &str) -> &str {
    let trimmed = target.trim();
    trimmed.strip_prefix('"').and_then(|inside| inside.strip_suffix('"')).unwrap_or(trimmed)
}

fn composed(name: &OsStr) -> String {
    name.to_string_lossy().nfc().collect()
}

/// Hidden names count too, as a playlist may name them.
fn list(folder: &Path) -> HashMap<String, Vec<OsString>> {
    let mut names = HashMap::<_, Vec<_>>::new();
    for child in fs::read_dir(folder).into_iter().flatten().flatten() {
        names.entry(composed(&child.file_name()).to_lowercase()).or_default().push(child.file_name());
    }
    names
}
