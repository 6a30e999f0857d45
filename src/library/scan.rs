//! The second half of a scan: reading the files that are new or changed, and keeping the rest.
//!
//! Each track records the code page that it was read in. Its entry takes that as its `--encoding`, so a
//! play shows the same tags.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::build::{Builder, Record};
use super::format::{folder, track};
use super::index::{Index, Track, tree_order};
use super::unfinished::Unfinished;
use super::walk::{FoundFile, FoundFolder, ScanProgress, Walk};
use crate::base::{Outcome, on_every_core};
use crate::decode::{Survey, survey};
use crate::playlist::{Images, inner_tracks};
use crate::source::Encoding;
use crate::track::Label;

/// Files are read this many at a time, so that only the compact index grows with the library.
const BATCH: usize = 2048;

pub(super) struct Scan<'a> {
    pub walk: Walk<'a>,
    /// The files below this are read even if they seem unchanged.
    pub distrusted: Option<&'a Path>,
    /// Whether the last index is on disk.
    pub is_stored: bool,
    /// The code page of sheets and tags that are not Unicode.
    pub encoding: Option<Encoding>,
}

/// The tracks of each file that a sheet beside it divides.
type SheetLabels = HashMap<PathBuf, Vec<Label>>;

impl Scan<'_> {
    /// `None` if the last index still holds.
    pub fn run(&self, found: &mut [FoundFolder]) -> Outcome<Option<Index>> {
        let Walk { roots, old, listener, .. } = self.walk;
        sort_as_a_tree(found);
        let found = &*found;
        let mut kept = 0;
        let mut total = 0;
        let mut with_sheets_to_read = Vec::new();
        for folder in found {
            let total_before = total;
            for file in &folder.files {
                match self.unchanged(folder, file).len() {
                    0 => total += 1,
                    tracks => kept += tracks,
                }
            }
            if total > total_before && !folder.sheets.is_empty() {
                with_sheets_to_read.push(folder);
            }
        }
        let has_lost_nothing = self.is_stored
            && kept == old.len() as usize
            && old.roots().eq(roots)
            && self.has_same_playlist_folders(found);
        if has_lost_nothing && total == 0 {
            return Ok(None);
        }
        let parts: SheetLabels =
            on_every_core(&with_sheets_to_read, |folder| self.parts(folder)).into_iter().flatten().collect();
        let times: HashMap<_, _> = found.iter().map(|it| ((it.root, &*it.below_root), it.modified)).collect();
        let mut builder = Builder::new(roots);
        let done = AtomicUsize::new(0);
        let unfinished = Unfinished::new(self.walk.watch.is_some());
        let records_of = |&(folder, file): &(&FoundFolder, &FoundFile)| {
            let unchanged = self.unchanged(folder, file);
            if !unchanged.is_empty() {
                return unchanged.into_iter().map(Record::from).collect();
            }
            let path = self.path(folder, file);
            let records = read(&path, file, &parts, self.encoding);
            listener(ScanProgress::Read { done: done.fetch_add(1, Relaxed) + 1, total });
            records.unwrap_or_else(|failure| {
                if !unfinished.includes(&path, file.stamp) {
                    listener(ScanProgress::Problem(failure.about(path.display())));
                } else if self.walk.watch.is_none() {
                    listener(ScanProgress::Note(format!("{} is still being written", path.display())));
                }
                Vec::new()
            })
        };
        let mut files = found.iter().flat_map(|folder| folder.files.iter().map(move |file| (folder, file)));
        let batches = std::iter::repeat_with(|| files.by_ref().take(BATCH).collect::<Vec<_>>());
        let mut each_file =
            batches.take_while(|batch| !batch.is_empty()).flat_map(|batch| on_every_core(&batch, records_of));
        for folder in found {
            let records: Vec<_> = each_file.by_ref().take(folder.files.len()).flatten().collect();
            if !records.is_empty() || folder.has_playlists {
                let modified = |path: &Path| times.get(&(folder.root, path)).copied().unwrap_or(0);
                builder.add_folder(
                    (folder.root, &folder.below_root),
                    folder.sheets_stamp,
                    modified,
                    records,
                )?;
            }
        }
        // Files that could not be read are tried at each scan, and change nothing.
        let new = builder.finish();
        if has_lost_nothing && new.len() == old.len() { Ok(None) } else { Ok(Some(new)) }
    }

    /// Whether the last index has each folder that holds playlists, and none that has lost its last one.
    fn has_same_playlist_folders(&self, found: &[FoundFolder]) -> bool {
        let Walk { roots, old, .. } = self.walk;
        let with_playlists = found.iter().filter(|folder| folder.has_playlists);
        let now: HashSet<_> =
            with_playlists.map(|folder| (&*roots[folder.root], &*folder.below_root)).collect();
        let mut before = old.folders().filter(|folder| folder.holds_only_playlists());
        before.all(|folder| now.contains(&(folder.root(), folder.below_root())))
            && now.iter().all(|(root, below_root)| old.folder_at(root, below_root).is_some())
    }

    fn path(&self, folder: &FoundFolder, file: &FoundFile) -> PathBuf {
        [&*self.walk.roots[folder.root], &folder.below_root, file.name.as_ref()].into_iter().collect()
    }

    /// The file's tracks in the last index, unless it has to be read.
    fn unchanged(&self, folder: &FoundFolder, file: &FoundFile) -> Vec<Track<'_>> {
        let path = self.path(folder, file);
        let is_trusted = folder.is_remembered || self.distrusted.is_none_or(|below| !path.starts_with(below));
        if !is_trusted {
            return Vec::new();
        }
        let is_same = |track: &Track| {
            track.column(track::STAMP) == file.stamp
                && track.folder().column(folder::SHEETS) == folder.sheets_stamp
                && (folder.is_remembered || track.encoding() == self.encoding)
        };
        self.walk.old.of_file(&path).filter(is_same).collect()
    }

    fn parts(&self, folder: &FoundFolder) -> SheetLabels {
        let images = Images::read(&folder.sheets, self.encoding);
        for fault in images.faults {
            (self.walk.listener)(ScanProgress::Problem(fault));
        }
        let mut labels = SheetLabels::new();
        for (image, parts) in images.parts {
            labels.insert(image, parts.into_iter().map(|part| *part.label).collect());
        }
        labels
    }
}

/// Each folder comes before those below it, and neighbours come in the order of their names.
fn sort_as_a_tree(found: &mut [FoundFolder]) {
    found.sort_by_cached_key(|folder| (folder.root, tree_order(&folder.below_root)));
}

fn read(
    path: &Path,
    file: &FoundFile,
    beside: &SheetLabels,
    encoding: Option<Encoding>,
) -> Outcome<Vec<Record>> {
    let mut whole = survey(path, encoding)?;
    let record = |part, survey| Record {
        name: file.name.clone(),
        stamp: file.stamp,
        modified: file.modified,
        part,
        encoding,
        survey,
    };
    let inner = whole.tags.cue_sheet.take().map(|sheet| inner_tracks(&sheet));
    let Some(parts) = beside.get(path).cloned().or(inner).filter(|parts| !parts.is_empty()) else {
        return Ok(vec![record(None, whole)]);
    };
    let part = |label: Label| {
        let [from, to] = [label.from, label.to].map(|time| time.map(|time| time.frames(whole.rate)));
        let length =
            to.into_iter().chain(whole.length).min().map(|end| end.saturating_sub(from.unwrap_or(0)));
        let survey =
            Survey { length, tags: label.before(whole.tags.clone()), codec: whole.codec.clone(), ..whole };
        record(Some(label), survey)
    };
    Ok(parts.into_iter().map(part).collect())
}
