//! The one path under which a file's plays and rating are kept, by whichever path it was reached.

use std::cell::OnceCell;
use std::path::{Component, Path, PathBuf};

use crate::source::music_folders;

/// The library's folders.
pub(super) struct Roots {
    listed: Vec<PathBuf>,
    /// The same folders, with their links followed.
    real: OnceCell<Vec<PathBuf>>,
}

impl Roots {
    pub fn load() -> Self {
        Self { listed: music_folders::load().ok().flatten().unwrap_or_default(), real: OnceCell::new() }
    }

    /// The path as the library spells it, if it lies in one of the folders.
    fn within(&self, path: &Path) -> Option<PathBuf> {
        if self.listed.iter().any(|root| path.starts_with(root)) {
            return Some(path.into());
        }
        let real =
            self.real.get_or_init(|| self.listed.iter().map(|root| music_folders::real(root)).collect());
        real.iter().zip(&self.listed).find_map(|(real, root)| Some(root.join(path.strip_prefix(real).ok()?)))
    }

    /// For listings, which must not wait for a track's disk. It looks there only to follow a `..`.
    pub fn respell(&self, path: &Path) -> PathBuf {
        if path.components().any(|part| part == Component::ParentDir) {
            let real = music_folders::real(path);
            return self.within(&real).unwrap_or(real);
        }
        self.within(path).unwrap_or_else(|| path.into())
    }

    /// The same, and it also follows a link that leads into the library from outside.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        let path = self.respell(path);
        self.within(&path).or_else(|| self.within(&music_folders::real(&path))).unwrap_or(path)
    }
}
