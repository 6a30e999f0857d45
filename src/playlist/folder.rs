//! The audio files in a folder and below it, in natural order.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::collate::natural_key;
use crate::base::files::Identity;
use crate::base::overwrite::is_being_written;
use crate::base::{Failure, Outcome, limits};
use crate::decode::{Decoder, ReadOptions, Tag, is_only_audio};
use crate::source::{Content, Input, ListFormat, lowercase_extension, sniff};

/// These are taken on trust.
pub const AUDIO_EXTENSIONS: [&str; 23] = [
    "flac", "wav", "ogg", "oga", "opus", "mp3", "m4a", "m4b", "aac", "aif", "aiff", "aifc", "mka", "mp2",
    "rf64", "wave", "wma", "ape", "wv", "tta", "tak", "mpc", "oma",
];
/// These are left out unread. Any other file is judged by its content.
const OTHER_EXTENSIONS: [&str; 11] =
    ["jpg", "jpeg", "png", "gif", "heic", "avif", "txt", "log", "nfo", "pdf", "wvc"];

/// The files that are found in a folder and below it.
#[derive(Default)]
pub(super) struct Scan {
    pub audio: Vec<PathBuf>,
    pub cue_sheets: Vec<PathBuf>,
}

pub fn audio_files(folder: &Path) -> Outcome<Vec<PathBuf>> {
    scan(folder, &mut Vec::new()).map(|scan| scan.audio)
}

/// A folder inside that cannot be read is added to `problems`.
pub(super) fn scan(folder: &Path, problems: &mut Vec<Failure>) -> Outcome<Scan> {
    let mut found = Scan::default();
    let mut visited = HashSet::new();
    let mut pending = vec![(folder.to_owned(), true)];
    while let Some((path, is_folder)) = pending.pop() {
        if !is_folder {
            let files =
                if lowercase_extension(&path) == "cue" { &mut found.cue_sheets } else { &mut found.audio };
            files.push(path.as_path().into());
        } else {
            match children(&path, &mut visited) {
                Ok(children) => pending.extend(children.into_iter().rev()),
                Err(error) if path == folder => return Err(error.into()),
                Err(error) => problems.push(Failure::io(path.display(), &error)),
            }
        }
        if found.audio.len() > limits::QUEUE_ENTRIES {
            return Err(limits::too_many_entries());
        }
    }
    if found.audio.is_empty() { Err(Failure::new("the folder holds no audio files")) } else { Ok(found) }
}

/// Each with whether it is a folder. A folder that links lead to twice is listed once.
fn children(folder: &Path, visited: &mut HashSet<Identity>) -> std::io::Result<Vec<(PathBuf, bool)>> {
    if !visited.insert(Identity::from(&folder.metadata()?)) {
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
            && (kind.is_dir()
                || kind.is_file() && (name.ends_with(".cue") || is_audio(&path)) && !is_being_written(&path))
        {
            found.push((name, path, kind.is_dir()));
        }
    }
    found.sort_by(|(name, path, _), (other_name, other_path, _)| {
        natural_key(name).cmp(natural_key(other_name)).then(path.cmp(other_path))
    });
    Ok(found.into_iter().map(|(_, path, is_folder)| (path, is_folder)).collect())
}

/// By its extension, or failing that by its first bytes.
pub fn is_audio(path: &Path) -> bool {
    let extension = lowercase_extension(path);
    if AUDIO_EXTENSIONS.contains(&&*extension) {
        return true;
    }
    let judge = || {
        let mut input = Input::of_file(path)?;
        Outcome::Ok(sniff(&mut input, "")? == Content::Audio && is_only_audio(input))
    };
    !OTHER_EXTENSIONS.contains(&&*extension)
        && ListFormat::of_extension(&extension).is_none()
        && judge() == Ok(true)
}

/// Orders the files of each folder by album, disc and number, in the places that its files have.
/// Where those are equal or missing, the names decide.
pub(super) fn sort_by_track(files: &mut [PathBuf], reading: ReadOptions) {
    let tags = |file: &PathBuf| {
        let input = Input::of_file(file);
        let tags =
            input.and_then(|input| Decoder::open(input, reading)).map(|it| it.facts.tags).unwrap_or_default();
        (
            tags.text(Tag::Album).map(|album| album.to_lowercase()),
            tags.number(Tag::Disc).unwrap_or(1),
            tags.number(Tag::Track),
        )
    };
    let mut places = HashMap::<_, Vec<_>>::new();
    files
        .iter()
        .enumerate()
        .for_each(|(place, file)| places.entry(file.parent().map(Path::to_owned)).or_default().push(place));
    for places in places.into_values() {
        let mut own: Vec<_> = places
            .iter()
            .map(|&place| std::mem::take(&mut files[place]))
            .map(|file| (tags(&file), file))
            .collect();
        own.sort_by(|((album, disc, number), _), ((other, other_disc, other_number), _)| {
            let [album, other] =
                [album, other].map(|album| natural_key(album.as_deref().unwrap_or_default()));
            album.cmp(other).then((disc, number).cmp(&(other_disc, other_number)))
        });
        places.into_iter().zip(own).for_each(|(place, (_, file))| files[place] = file);
    }
}
