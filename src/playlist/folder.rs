//! The audio files in a folder and below it, in natural order.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::overwrite::is_being_written;
use crate::base::{Failure, Outcome, limits};
use crate::source::{Content, Input, ListFormat, Location, lowercase_extension, sniff};

/// These are taken on trust. WMA is among them so that it is named, not silently left out.
pub(super) const AUDIO_EXTENSIONS: [&str; 17] = [
    "flac", "wav", "ogg", "oga", "opus", "mp3", "m4a", "m4b", "aac", "aif", "aiff", "aifc", "mka", "mp2",
    "rf64", "wave", "wma",
];
/// These are left out unread. Any other file is judged by its first bytes.
const OTHER_EXTENSIONS: [&str; 15] = [
    "jpg", "jpeg", "png", "gif", "heic", "avif", "txt", "log", "nfo", "pdf", "mp4", "m4v", "mov", "mkv",
    "webm",
];

/// A folder inside that cannot be read is added to `problems`.
pub fn audio_files(folder: &Path, problems: &mut Vec<Failure>) -> Outcome<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut visited = HashSet::new();
    let mut pending = vec![(folder.to_owned(), true)];
    while let Some((path, is_folder)) = pending.pop() {
        if !is_folder {
            files.push(path.as_path().into());
        } else {
            match children(&path, &mut visited) {
                Ok(children) => pending.extend(children.into_iter().rev()),
                Err(error) if path == folder => return Err(error.into()),
                Err(error) => problems.push(Failure::io(path.display(), &error)),
            }
        }
        if files.len() > limits::QUEUE_ENTRIES {
            return Err(limits::too_many_entries());
        }
    }
    if files.is_empty() { Err(Failure::new("the folder holds no audio files")) } else { Ok(files) }
}

/// Each with whether it is a folder. A folder that links lead to twice is listed once.
fn children(folder: &Path, visited: &mut HashSet<(u64, u64)>) -> std::io::Result<Vec<(PathBuf, bool)>> {
    let identity = folder.metadata()?;
    if !visited.insert((identity.dev(), identity.ino())) {
        return Ok(Vec::new());
    }
    let mut found = Vec::new();
    for child in fs::read_dir(folder)? {
        let child = child?;
        let (name, path) = (child.file_name().to_string_lossy().to_lowercase(), child.path());
        let kind = match child.file_type()? {
            kind if kind.is_symlink() => path.metadata().map_or(kind, |target| target.file_type()),
            kind => kind,
        };
        if !name.starts_with('.')
            && (kind.is_dir() || kind.is_file() && is_audio(&path) && !is_being_written(&path))
        {
            found.push((name, path, kind.is_dir()));
        }
    }
    found.sort_by(|(name, path, _), (other_name, other_path, _)| {
        natural_key(name).cmp(natural_key(other_name)).then(path.cmp(other_path))
    });
    Ok(found.into_iter().map(|(_, path, is_folder)| (path, is_folder)).collect())
}

/// Runs of digits compare as numbers, whatever zeros they are padded with.
fn natural_key(name: &str) -> impl Iterator<Item = (u8, usize, &[u8])> {
    name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|run| {
        let digits = &run[run.iter().take_while(|&&byte| byte == b'0').count()..];
        if run[0].is_ascii_digit() { (b'0', digits.len(), digits) } else { (run[0], 0, &[][..]) }
    })
}

fn is_audio(path: &Path) -> bool {
    let extension = lowercase_extension(path);
    if AUDIO_EXTENSIONS.contains(&&*extension) {
        return true;
    }
    let content = || sniff(&mut Input::open(&Location::File(path.into()), &Arc::default())?, "");
    !OTHER_EXTENSIONS.contains(&&*extension)
        && ListFormat::of_extension(&extension).is_none()
        && content() == Ok(Content::Audio)
}
