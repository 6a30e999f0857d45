//! The second half of a scan: reading the files that are new or changed, and keeping the rest.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::build::{Builder, Record};
use super::format::{folder, track};
use super::index::{Index, Track};
use super::walk::{File, Found, Progress, Walk};
use crate::base::collate::{folded, natural_key};
use crate::base::{Outcome, on_every_core};
use crate::decode::{Survey, survey};
use crate::playlist::{inner_tracks, tracks_of_images};
use crate::track::Label;

/// Files are read this many at a time, so that only the compact index grows with the library.
const BATCH: usize = 2048;

pub(super) struct Scan<'a> {
    pub walk: Walk<'a>,
    /// The files below this are read even if they seem unchanged.
    pub distrusted: Option<&'a Path>,
    /// Whether the last index is on disk.
    pub is_stored: bool,
}

type Images = HashMap<PathBuf, Vec<Label>>;

impl Scan<'_> {
    /// `None` if the last index still holds.
    pub fn run(&self, mut found: Vec<Found>) -> Outcome<Option<Index>> {
        let Walk { roots, old, listener, .. } = self.walk;
        let (mut total, mut kept, mut stale) = (0, 0, Vec::new());
        sort_as_a_tree(&mut found);
        for (place, folder) in found.iter().enumerate() {
            let counts = folder.files.iter().map(|file| self.unchanged(folder, file).len());
            let unread = counts.inspect(|count| kept += count).filter(|&count| count == 0).count();
            total += unread;
            stale.extend((unread > 0 && !folder.sheets.is_empty()).then_some(place));
        }
        let has_lost_nothing = self.is_stored && kept == old.len() as usize && old.roots().eq(roots);
        if has_lost_nothing && total == 0 {
            return Ok(None);
        }
        let images: Images =
            on_every_core(&stale, |&place| self.images(&found[place])).into_iter().flatten().collect();
        let times: HashMap<_, _> = found.iter().map(|it| ((it.root, &*it.below_root), it.modified)).collect();
        let (mut builder, done) = (Builder::new(roots), AtomicUsize::new(0));
        let records_of = |&(folder, file): &(&Found, &File)| match self.unchanged(folder, file) {
            none if none.is_empty() => {
                let path = self.path(folder, file);
                let read = read(&path, file, &images).map_err(|failure| failure.about(path.display()));
                listener(Progress::Read { done: done.fetch_add(1, Relaxed) + 1, total });
                read.map_err(|failure| listener(Progress::Problem(failure))).unwrap_or_default()
            }
            tracks => tracks.into_iter().map(Record::from).collect(),
        };
        let mut files = found.iter().flat_map(|folder| folder.files.iter().map(move |file| (folder, file)));
        let batches = std::iter::repeat_with(|| files.by_ref().take(BATCH).collect::<Vec<_>>());
        let mut each_file =
            batches.take_while(|batch| !batch.is_empty()).flat_map(|batch| on_every_core(&batch, records_of));
        for folder in &found {
            let records: Vec<_> = each_file.by_ref().take(folder.files.len()).flatten().collect();
            if !records.is_empty() {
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
        Ok(Some(builder.finish()).filter(|new| !has_lost_nothing || new.len() != old.len()))
    }

    fn path(&self, folder: &Found, file: &File) -> PathBuf {
        [&*self.walk.roots[folder.root], &folder.below_root, file.name.as_ref()].into_iter().collect()
    }

    /// The file's tracks in the last index, unless it has to be read.
    fn unchanged(&self, folder: &Found, file: &File) -> Vec<Track<'_>> {
        let path = self.path(folder, file);
        let is_trusted = folder.is_remembered || self.distrusted.is_none_or(|below| !path.starts_with(below));
        let is_same = |track: &Track| {
            track.column(track::STAMP) == file.stamp
                && track.folder().column(folder::SHEETS) == folder.sheets_stamp
        };
        self.walk.old.of_file(&path).filter(|track| is_trusted && is_same(track)).collect()
    }

    /// The files that a folder's sheets divide. Of two sheets for one file, the first by name counts.
    fn images(&self, folder: &Found) -> Images {
        let (mut sheets, mut images) = (folder.sheets.clone(), Images::new());
        sheets.sort();
        for (divided, faults) in sheets.into_iter().map(tracks_of_images) {
            faults.into_iter().for_each(|fault| (self.walk.listener)(Progress::Problem(fault)));
            for (image, tracks) in divided {
                let labels = tracks.iter().filter_map(|entry| entry.label.as_deref().cloned());
                images.entry(image).or_insert_with(|| labels.collect());
            }
        }
        images
    }
}

/// Each folder before those below it, and neighbours as a person would order their names.
fn sort_as_a_tree(found: &mut Vec<Found>) {
    let keyed = |found: Found| {
        let names = found.below_root.iter().map(|name| (folded(&name.to_string_lossy()), name.to_owned()));
        (names.collect::<Vec<_>>(), found)
    };
    let mut keyed: Vec<_> = found.drain(..).map(keyed).collect();
    keyed.sort_by(|(names, one), (other_names, other)| {
        let by_name = names.iter().zip(other_names).find(|(name, other)| name != other);
        one.root.cmp(&other.root).then_with(|| match by_name {
            Some((name, other)) => natural_key(&name.0).cmp(natural_key(&other.0)).then(name.1.cmp(&other.1)),
            None => names.len().cmp(&other_names.len()),
        })
    });
    found.extend(keyed.into_iter().map(|(_, found)| found));
}

fn read(path: &Path, file: &File, images: &Images) -> Outcome<Vec<Record>> {
    let mut whole = survey(path)?;
    let record = |part, survey| Record {
        name: file.name.clone(),
        stamp: file.stamp,
        modified: file.modified,
        part,
        survey,
    };
    let inner = whole.tags.cue_sheet.take().map(|sheet| inner_tracks(&sheet));
    let Some(parts) = images.get(path).cloned().or(inner).filter(|parts| !parts.is_empty()) else {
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
