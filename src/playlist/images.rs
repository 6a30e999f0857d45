//! Disc images: files that a CUE sheet divides into parts, which have names such as `disc.flac/track0002`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::children::children;
use super::list::ParsedList;
use super::resolve::Resolver;
use super::{cue, inner_tracks};
use crate::base::{Failure, Outcome, text};
use crate::decode::survey;
use crate::source::{Encoding, Input, ListFormat, Location};
use crate::track::{Entry, Label, Origin};

/// One track of a disc image.
#[derive(Clone)]
pub struct ImageTrack {
    pub label: Box<Label>,
    /// A sheet in the image's own tags has no lines to point to.
    pub(super) origin: Option<Origin>,
}

/// The files that some sheets divide.
#[derive(Default)]
pub struct Images {
    pub parts: HashMap<PathBuf, Vec<ImageTrack>>,
    pub faults: Vec<Failure>,
}

impl Images {
    /// Of two sheets for one file, the first counts.
    pub fn read(sheets: &[PathBuf], encoding: Option<Encoding>) -> Self {
        let mut images = Self::default();
        let mut resolver = Resolver::new(encoding);
        for sheet in sheets {
            let entry = Entry::new(Location::File(sheet.clone()), None, None, Arc::default());
            let list = Input::open(&entry.location, &Arc::default())
                .and_then(|input| ParsedList::read(&entry, input, ListFormat::Cue, encoding));
            let faults = match list {
                Ok(mut list) => {
                    images.divide(&mut list, &mut resolver);
                    list.faults
                }
                Err(failure) => vec![entry.blame(failure)],
            };
            // Many sheets in music folders divide nothing, and their faults do not concern the listener.
            if !faults.is_empty() && cue::is_of_an_image(sheet) {
                images.faults.extend(faults);
            }
        }
        images
    }

    /// Takes the parts of a file, if a sheet divides it.
    pub(super) fn take(&mut self, file: &Path) -> Option<Vec<ImageTrack>> {
        // Most folders have no image, and hashing each of their paths would slow a large `add`.
        if self.parts.is_empty() { None } else { self.parts.remove(file) }
    }

    /// A file that the sheet names and that is gone is passed over.
    fn divide(&mut self, sheet: &mut ParsedList, resolver: &mut Resolver) {
        let mut files = HashMap::<PathBuf, Vec<ImageTrack>>::new();
        for row in std::mem::take(&mut sheet.rows) {
            if let Ok(Location::File(file)) = sheet.locate(&row.target, resolver) {
                let part =
                    ImageTrack { label: row.label.unwrap_or_default(), origin: Some(sheet.origin(row.line)) };
                files.entry(file).or_default().push(part);
            }
        }
        for (file, parts) in files {
            if parts.len() > 1 {
                self.parts.entry(file).or_insert(parts);
            }
        }
    }
}

pub fn is_sheet(file: &Path) -> bool {
    let ending = file.as_os_str().as_encoded_bytes().last_chunk::<4>();
    ending.is_some_and(|ending| ending.eq_ignore_ascii_case(b".cue"))
}

/// The number in a name such as `track0002`.
pub fn part_number(name: &str) -> Option<usize> {
    let digits = name.strip_prefix("track")?;
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    // A number that is too large to hold is still one that no sheet has.
    Some(digits.parse().unwrap_or(usize::MAX))
}

/// The file and the number that a path such as `disc.flac/track0002` names, if there is such a file.
pub fn split_part(path: &Path) -> Option<(&Path, usize)> {
    let number = part_number(path.file_name()?.to_str()?)?;
    let image = path.parent()?;
    if image.is_file() { Some((image, number)) } else { None }
}

/// Finds parts by their numbers, and reads each sheet only once.
#[derive(Default)]
pub(super) struct PartFinder {
    /// What the sheets in each folder divide.
    folders: HashMap<PathBuf, Images>,
}

impl PartFinder {
    /// Parts count from 1 within their file. As in the library, a sheet beside the image goes before
    /// one in its tags.
    pub fn find(&mut self, image: &Path, number: usize, encoding: Option<Encoding>) -> Outcome<ImageTrack> {
        let folder = image.parent().unwrap_or(image);
        let beside =
            self.folders.entry(folder.into()).or_insert_with(|| Images::read(&sheets_in(folder), encoding));
        if !beside.parts.contains_key(image) {
            beside.parts.insert(image.into(), parts_by_tags(image)?);
        }
        let parts = &beside.parts[image];
        if parts.is_empty() {
            return Err(Failure::new(match beside.faults.first() {
                Some(fault) => format!("no CUE sheet that can be read divides the file ({fault})"),
                None => "no CUE sheet divides the file, neither beside it nor in its tags".into(),
            }));
        }
        let part = number.checked_sub(1).and_then(|place| parts.get(place));
        part.cloned().ok_or_else(|| {
            let count = text::counted(parts.len(), "track");
            Failure::new(format!("no such track: the CUE sheet divides the file into {count}"))
        })
    }
}

fn sheets_in(folder: &Path) -> Vec<PathBuf> {
    let paths = children(folder).unwrap_or_default().into_iter().map(|child| child.path());
    paths.filter(|path| is_sheet(path) && path.is_file()).collect()
}

fn parts_by_tags(image: &Path) -> Outcome<Vec<ImageTrack>> {
    let Some(sheet) = survey(image, None)?.tags.cue_sheet.take() else { return Ok(Vec::new()) };
    Ok(inner_tracks(&sheet)
        .into_iter()
        .map(|label| ImageTrack { label: Box::new(label), origin: None })
        .collect())
}
