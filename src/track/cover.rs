//! The picture that goes with a track: the one in its tags, or a file beside it.

use std::fs;
use std::path::{Path, PathBuf};

use super::AlbumPlace;
use crate::base::{Outcome, limits};
use crate::source::lowercase_extension;

pub use crate::decode::embedded_cover as embedded;

/// The better ones first.
const NAMES: [&str; 5] = ["cover", "folder", "front", "album", "albumart"];
const EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "webp", "bmp"];

pub enum Found {
    Embedded(Vec<u8>),
    File(PathBuf),
}

impl Found {
    /// Its bytes, and the file that holds them.
    pub fn read(self, track: &Path) -> Outcome<(PathBuf, Vec<u8>)> {
        match self {
            Self::Embedded(bytes) => Ok((track.into(), bytes)),
            Self::File(file) => {
                Ok((file.clone(), read(&file).map_err(|failure| failure.about(file.display()))?))
            }
        }
    }
}

/// The track's own, or else its folder's. What is not a file, such as a stream, has none.
pub fn find(track: &Path) -> Outcome<Option<Found>> {
    if !track.is_file() {
        return Ok(None);
    }
    match (embedded(track), || track.parent().and_then(in_folder).map(Found::File)) {
        (Ok(own), beside) => Ok(own.map(Found::Embedded).or_else(beside)),
        (Err(failure), beside) => beside().map(Some).ok_or(failure.about(track.display())),
    }
}

/// In any letter case. A folder such as `CD1` that has none takes that of the one above it.
pub fn in_folder(folder: &Path) -> Option<PathBuf> {
    let rank = |path: &Path| {
        let (name, extension) = (path.file_stem()?, lowercase_extension(path));
        let name = NAMES.iter().position(|known| name.eq_ignore_ascii_case(known))?;
        Some((name, EXTENSIONS.iter().position(|known| *known == extension)?)).filter(|_| path.is_file())
    };
    let best = |folder: &Path| {
        let paths = fs::read_dir(folder).ok()?.flatten().map(|found| found.path());
        paths.filter_map(|path| Some((rank(&path)?, path))).min().map(|(_, path)| path)
    };
    best(folder).or_else(|| best(folder.parent().filter(|_| AlbumPlace::disc_of(folder).is_some())?))
}

pub fn read(picture: &Path) -> Outcome<Vec<u8>> {
    limits::check_cover(picture.metadata()?.len())?;
    Ok(fs::read(picture)?)
}

/// By its first bytes, as tags often name the wrong one.
pub fn media_type(picture: &[u8]) -> Option<&'static str> {
    let marks: [(&[u8], _); 5] = [
        (b"\x89PNG", "image/png"),
        (b"\xff\xd8\xff", "image/jpeg"),
        (b"GIF8", "image/gif"),
        (b"RIFF", "image/webp"),
        (b"BM", "image/bmp"),
    ];
    marks.into_iter().find(|(mark, _)| picture.starts_with(mark)).map(|(_, name)| name)
}
