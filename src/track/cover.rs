//! The picture that goes with a track: the one in its tags, a file beside it, or the one that its feed or page names.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{AlbumPlace, episode};
use crate::base::{Failure, Outcome, limits};
use crate::source::{Location, lowercase_extension};

pub use crate::decode::embedded_cover as embedded;

/// The better ones first.
const NAMES: [&str; 5] = ["cover", "folder", "front", "album", "albumart"];
const EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "webp", "bmp"];
/// For the whole of a picture on the network, however slowly its bytes keep coming.
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);

pub enum CoverSource {
    Embedded(Vec<u8>),
    File(PathBuf),
}

impl CoverSource {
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
pub fn find(track: &Path) -> Outcome<Option<CoverSource>> {
    if !track.is_file() {
        return Ok(None);
    }
    let own = embedded(track);
    if let Ok(Some(bytes)) = own {
        return Ok(Some(CoverSource::Embedded(bytes)));
    }
    if let Some(file) = track.parent().and_then(in_folder) {
        return Ok(Some(CoverSource::File(file)));
    }
    match own {
        Ok(_) => Ok(None),
        Err(failure) => Err(failure.about(track.display())),
    }
}

/// A folder such as `CD1` that has no picture takes that of the one above it.
pub fn in_folder(folder: &Path) -> Option<PathBuf> {
    let own = best_in(folder);
    if own.is_none() && AlbumPlace::disc_of(folder).is_some() { best_in(folder.parent()?) } else { own }
}

fn best_in(folder: &Path) -> Option<PathBuf> {
    let paths = fs::read_dir(folder).ok()?.flatten().map(|found| found.path());
    paths.filter_map(|path| Some((rank(&path)?, path))).min().map(|(_, path)| path)
}

/// The places of a picture's name and extension in their lists, in any letter case.
fn rank(path: &Path) -> Option<(usize, usize)> {
    let stem = path.file_stem()?;
    let name_rank = NAMES.iter().position(|known| stem.eq_ignore_ascii_case(known))?;
    let extension = lowercase_extension(path);
    let extension_rank = EXTENSIONS.iter().position(|known| *known == extension)?;
    if path.is_file() { Some((name_rank, extension_rank)) } else { None }
}

pub fn read(picture: &Path) -> Outcome<Vec<u8>> {
    limits::check_cover(picture.metadata()?.len())?;
    Ok(fs::read(picture)?)
}

/// The picture that a feed or a web page names.
pub fn fetch(url: &Location) -> Outcome<Vec<u8>> {
    match episode::fetch(url, limits::COVER_BYTES, FETCH_TIMEOUT) {
        Ok(picture) if media_type(&picture).is_some() => Ok(picture),
        Ok(_) => Err(Failure::new("the cover is not a picture").about(url)),
        Err(failure) => Err(failure.about(url)),
    }
}

/// It goes by the first bytes, as tags often name the wrong type.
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
