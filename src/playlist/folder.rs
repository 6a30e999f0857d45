//! The audio files in a folder and below it, in the order in which they play.

use std::collections::{HashMap, HashSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};

use super::children::{Child, children};
use super::images::is_sheet;
use crate::base::files::Identity;
use crate::base::overwrite::is_being_written;
use crate::base::{Failure, Outcome, limits};
use crate::decode::{Decoder, ReadOptions, Tags, is_only_audio};
use crate::source::{AUDIO_EXTENSIONS, Content, Input, ListFormat, lowercase_extension, sniff};
use crate::track::FolderTrack;

/// These are left out unread. Any other file is judged by its content.
pub(super) const OTHER_EXTENSIONS: [&str; 11] =
    ["jpg", "jpeg", "png", "gif", "heic", "avif", "txt", "log", "nfo", "pdf", "wvc"];

/// The files that are found in a folder and below it.
#[derive(Default)]
pub(super) struct FolderFiles {
    pub audio: Vec<PathBuf>,
    pub cue_sheets: Vec<PathBuf>,
}

pub fn audio_files(folder: &Path) -> Outcome<Vec<PathBuf>> {
    scan(folder, &mut Vec::new()).map(|scan| scan.audio)
}

/// A folder inside that cannot be read is added to `problems`.
pub(super) fn scan(folder: &Path, problems: &mut Vec<Failure>) -> Outcome<FolderFiles> {
    let mut folders = read_tree(folder, problems)?;
    let mut found = FolderFiles::default();
    let mut pending = vec![(ChildKind::Folder, folder.to_owned())];
    while let Some((kind, path)) = pending.pop() {
        match kind {
            ChildKind::Audio => found.audio.push(path),
            ChildKind::Sheet => found.cue_sheets.push(path),
            ChildKind::Folder | ChildKind::LinkToFolder => {
                pending.extend(folders.remove(&path).unwrap_or_default().into_iter().rev());
            }
        }
    }
    if found.audio.is_empty() { Err(Failure::new("the folder holds no audio files")) } else { Ok(found) }
}

enum ChildKind {
    Audio,
    Sheet,
    Folder,
    LinkToFolder,
}

/// What plays of one folder, in order.
type Members = Vec<(ChildKind, PathBuf)>;

/// A folder that is reached twice is read once. As in the library, links wait until no real folder is
/// left, so that a folder goes by its own name.
fn read_tree(top: &Path, problems: &mut Vec<Failure>) -> Outcome<HashMap<PathBuf, Members>> {
    let mut folders = HashMap::new();
    let mut visited = HashSet::new();
    let mut pending = VecDeque::from([top.to_owned()]);
    let mut links = Vec::new();
    let mut audio_count = 0;
    while let Some(folder) = pending.pop_front() {
        let members = match read_once(&folder, &mut visited) {
            Ok(members) => members,
            Err(error) if folder == top => return Err(error.into()),
            Err(error) => {
                problems.push(Failure::io(folder.display(), &error));
                Vec::new()
            }
        };
        for (kind, path) in &members {
            match kind {
                ChildKind::Audio => audio_count += 1,
                ChildKind::Sheet => {}
                ChildKind::Folder => pending.push_back(path.clone()),
                ChildKind::LinkToFolder => links.push(path.clone()),
            }
        }
        if audio_count > limits::QUEUE_ENTRIES {
            return Err(limits::too_many_entries());
        }
        folders.insert(folder, members);
        if pending.is_empty() {
            links.sort();
            pending.extend(links.drain(..));
        }
    }
    Ok(folders)
}

fn read_once(folder: &Path, visited: &mut HashSet<Identity>) -> io::Result<Members> {
    let mut members = Vec::new();
    if !visited.insert(Identity::from(&folder.metadata()?)) {
        return Ok(members);
    }
    for child in children(folder)? {
        // A queue holds a million of these paths, so each is made with no room to spare.
        let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + child.name.len());
        path.push(folder);
        path.push(&child.name);
        if let Some(kind) = kind_of(&child, &path) {
            members.push((kind, path));
        }
    }
    Ok(members)
}

fn kind_of(child: &Child, path: &Path) -> Option<ChildKind> {
    if child.kind().is_dir() {
        return Some(ChildKind::Folder);
    }
    let target = if child.kind().is_symlink() { child.metadata().ok()?.file_type() } else { child.kind() };
    if target.is_dir() {
        Some(ChildKind::LinkToFolder)
    } else if !target.is_file() || is_being_written(path) {
        None
    } else if is_sheet(path) {
        Some(ChildKind::Sheet)
    } else {
        if is_audio(path) { Some(ChildKind::Audio) } else { None }
    }
}

/// Judges a file by its extension. A CUE sheet does not count, as its tracks stand for it.
pub fn is_playlist(path: &Path) -> bool {
    ListFormat::of_extension(&lowercase_extension(path)).is_some_and(|format| !format.is_cue())
}

/// Judges a file by its extension, or failing that by its first bytes.
pub fn is_audio(path: &Path) -> bool {
    let extension = lowercase_extension(path);
    if AUDIO_EXTENSIONS.contains(&&*extension) {
        return true;
    }
    if OTHER_EXTENSIONS.contains(&&*extension) || ListFormat::of_extension(&extension).is_some() {
        return false;
    }
    let Ok(mut input) = Input::of_file(path) else { return false };
    sniff(&mut input, "") == Ok(Content::Audio) && is_only_audio(input)
}

/// Orders the files of each folder by album, disc and number, in the places that its files have.
/// Where those are equal or missing, the names decide.
pub(super) fn sort_by_track(files: &mut [PathBuf], reading: ReadOptions) {
    let mut places_by_folder = HashMap::<_, Vec<usize>>::new();
    for (place, file) in files.iter().enumerate() {
        places_by_folder.entry(file.parent().map(Path::to_owned)).or_default().push(place);
    }
    for places in places_by_folder.into_values() {
        let track_at = |&place: &usize| {
            let file = &files[place];
            FolderTrack::new(file.clone(), &tags_of(file, reading), file)
        };
        let sorted = FolderTrack::sorted(places.iter().map(track_at).collect());
        for (place, track) in places.into_iter().zip(sorted) {
            files[place] = track.file;
        }
    }
}

/// A file that does not open has none. Its fault is reported in its turn.
fn tags_of(file: &Path, reading: ReadOptions) -> Tags {
    let decoder = Input::of_file(file).and_then(|input| Decoder::open(input, reading));
    decoder.map(|decoder| decoder.facts.tags).unwrap_or_default()
}
