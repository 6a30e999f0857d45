//! Puts an index together, one folder after another.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::format::{Sections, TEXT_BITS, TextId, folder, track};
use super::index::{Index, Track, key_of};
use crate::base::collate::{folded, natural_key};
use crate::base::{Failure, Outcome, limits};
use crate::decode::{Survey, Tag};
use crate::track::{AlbumPlace, Label};

/// A longer value is cut, so that one odd file cannot swell the index.
const MOST_VALUE_BYTES: usize = 4096;

pub(super) struct Record {
    pub name: OsString,
    pub stamp: u32,
    pub modified: u32,
    pub part: Option<Label>,
    pub survey: Survey,
}

impl From<Track<'_>> for Record {
    fn from(track: Track) -> Self {
        Self {
            name: track.file_name().into(),
            stamp: track.column(track::STAMP),
            modified: track.modified(),
            part: track.part(),
            survey: track.survey(),
        }
    }
}

#[derive(Default)]
pub(super) struct Builder {
    sections: Sections,
    ids: HashMap<Box<[u8]>, TextId>,
    /// The folders that the last one lies in, and that one itself, each with its number.
    open: Vec<(usize, PathBuf, u32)>,
    /// Of each track: the checksum of its path, and its disc and number.
    keys: Vec<(u32, (u32, Option<u32>))>,
}

impl Builder {
    pub fn new(roots: &[PathBuf]) -> Self {
        let mut builder = Self::default();
        roots.iter().for_each(|root| builder.sections.roots.push(root.as_os_str().as_bytes()));
        builder.text(b"");
        builder
    }

    fn text(&mut self, text: &[u8]) -> TextId {
        self.ids.get(text).copied().unwrap_or_else(|| {
            let id = self.ids.len() as TextId;
            self.sections.texts.push(text);
            self.sections.folded.push(folded(&String::from_utf8_lossy(text)).as_bytes());
            self.ids.insert(text.into(), id);
            id
        })
    }

    /// Each folder comes before those below it. `modified` gives that time for those on the way to it,
    /// which are added only now that they have music.
    pub fn add_folder(
        &mut self,
        (root, below_root): (usize, &Path),
        sheets_stamp: u32,
        modified: impl Fn(&Path) -> u32,
        records: Vec<Record>,
    ) -> Outcome {
        self.close_folders(|open_root, open| open_root != root || !below_root.starts_with(open));
        let missing: Vec<_> = below_root.ancestors().collect();
        for path in missing.into_iter().rev().skip(self.open.len()) {
            let mut row = [0; folder::COLUMNS];
            row[folder::ROOT] = root as u32;
            row[folder::PATH] = self.text(path.as_os_str().as_bytes());
            row[folder::FIRST_TRACK] = self.sections.tracks.len();
            row[folder::MODIFIED] = modified(path);
            row[folder::SHEETS] = sheets_stamp;
            self.open.push((root, path.into(), self.sections.folders.len()));
            self.sections.folders.push(row);
        }
        let folder =
            Path::new(std::ffi::OsStr::from_bytes(self.sections.roots.get(root as u32))).join(below_root);
        let keyed = |record: Record| {
            let (tags, path) = (&record.survey.tags, folder.join(&record.name));
            let place = AlbumPlace::of(tags, &path);
            let names = [tags.values(Tag::Album).next().unwrap_or_default(), &record.name.to_string_lossy()];
            (names.map(folded), (key_of(&path), (place.disc, place.number)), record)
        };
        let mut records: Vec<_> = records.into_iter().map(keyed).collect();
        records.sort_by(
            |([album, name], (_, place), one), ([other_album, other_name], (_, other_place), other)| {
                let by_name =
                    || natural_key(name).cmp(natural_key(other_name)).then(one.name.cmp(&other.name));
                (album, place).cmp(&(other_album, other_place)).then_with(by_name)
            },
        );
        for (_, keys, record) in records {
            self.keys.push(keys);
            self.add_track(&record);
        }
        self.check_size()
    }

    fn close_folders(&mut self, is_done: impl Fn(usize, &Path) -> bool) {
        while let Some((.., number)) = self.open.pop_if(|(root, path, _)| is_done(*root, path)) {
            self.sections.folders.set(number, folder::END, self.sections.folders.len());
        }
    }

    fn add_track(&mut self, Record { name, stamp, modified, part, survey }: &Record) {
        for (tag, value) in survey.tags.iter() {
            let id = self.text(&value.as_bytes()[..value.floor_char_boundary(MOST_VALUE_BYTES)]);
            self.sections.values.push([(tag as u32) << TEXT_BITS | id]);
        }
        let (mut row, frames) = ([0; track::COLUMNS], survey.length.unwrap_or(0));
        row[track::FOLDER] = self.sections.folders.len() - 1;
        row[track::NAME] = self.text(name.as_bytes());
        row[track::VALUES_END] = self.sections.values.len();
        row[track::MODIFIED] = *modified;
        row[track::STAMP] = *stamp;
        row[track::CODEC] = self.text(survey.codec.as_bytes());
        row[track::PART] =
            part.as_ref().and_then(|part| serde_json::to_vec(part).ok()).map_or(0, |it| self.text(&it));
        row[track::RATE] = survey.rate;
        row[track::CHANNELS] = survey.channels as u32;
        [row[track::FRAMES[0]], row[track::FRAMES[1]]] = [frames as u32, (frames >> 32) as u32];
        self.sections.tracks.push(row);
    }

    fn check_size(&self) -> Outcome {
        let Sections { texts, folded, values, .. } = &self.sections;
        let largest_section = texts.bytes.len().max(folded.bytes.len()).max(4 * values.len() as usize);
        if self.keys.len() > limits::LIBRARY_TRACKS {
            Err(limits::too_many_tracks())
        } else if largest_section >= 2 << 30 || self.ids.len() >= 1 << TEXT_BITS {
            Err(Failure::new("more than the limit of 2 GiB of tags in the library"))
        } else {
            Ok(())
        }
    }

    pub fn finish(mut self) -> Index {
        self.close_folders(|_, _| true);
        let Self { sections, keys, ids, .. } = self;
        drop(ids);
        let mut index = Index(sections);
        let mut ranked = index.numbers_in_order();
        ranked.sort_by_cached_key(|&number| {
            let names = [Tag::AlbumArtist, Tag::Date, Tag::Album].map(|tag| index.track(number).first(tag));
            // Tracks of no album stay folder by folder.
            (names.map(|id| index.folded(id)), (names[2] > 0).then_some(keys[number as usize].1))
        });
        (0..).zip(ranked).for_each(|(rank, number)| index.0.tracks.set(number, track::RANK, rank));
        let mut by_path: Vec<_> = keys.into_iter().zip(0..).map(|((key, _), number)| [key, number]).collect();
        by_path.sort_unstable();
        by_path.into_iter().for_each(|row| index.0.by_path.push(row));
        index
    }
}
