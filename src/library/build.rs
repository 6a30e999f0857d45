//! Puts an index together, one folder after another.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::format::{Sections, TEXT_BITS, TextId, album, folder, track};
use super::index::{Index, Track, key_of};
use super::ranking::Ranking;
use crate::base::collate::{SortName, folded};
use crate::base::{Failure, Outcome, limits};
use crate::decode::Survey;
use crate::source::Encoding;
use crate::track::{AlbumPlace, FolderTrack, Label};

/// A longer value is cut, so that one odd file cannot swell the index.
const MAX_VALUE_BYTES: usize = 4096;

pub(super) struct Record {
    pub name: OsString,
    pub stamp: u32,
    pub modified: u32,
    pub part: Option<Label>,
    pub encoding: Option<Encoding>,
    pub survey: Survey,
}

impl From<Track<'_>> for Record {
    fn from(track: Track) -> Self {
        Self {
            name: track.file_name().into(),
            stamp: track.column(track::STAMP),
            modified: track.modified(),
            part: track.part(),
            encoding: track.encoding(),
            survey: track.survey(),
        }
    }
}

#[derive(Default)]
pub(super) struct Builder {
    sections: Sections,
    ids: HashMap<Box<[u8]>, TextId>,
    /// The folders that the last one lies in, and that one itself.
    open: Vec<OpenFolder>,
    /// There is one for each track.
    places: Vec<AlbumPlace>,
}

struct OpenFolder {
    root: usize,
    below_root: PathBuf,
    number: u32,
}

impl Builder {
    pub fn new(roots: &[PathBuf]) -> Self {
        let mut builder = Self::default();
        for root in roots {
            builder.sections.roots.push(root.as_os_str().as_bytes());
        }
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
        mut records: Vec<Record>,
    ) -> Outcome {
        self.close_folders(|open| open.root != root || !below_root.starts_with(&open.below_root));
        let missing: Vec<_> = below_root.ancestors().collect();
        for path in missing.into_iter().rev().skip(self.open.len()) {
            let mut row = [0; folder::COLUMNS];
            row[folder::ROOT] = root as u32;
            row[folder::PATH] = self.text(path.as_os_str().as_bytes());
            row[folder::FIRST_TRACK] = self.sections.tracks.len();
            row[folder::MODIFIED] = modified(path);
            row[folder::SHEETS] = sheets_stamp;
            self.open.push(OpenFolder { root, below_root: path.into(), number: self.sections.folders.len() });
            self.sections.folders.push(row);
        }
        let folder =
            Path::new(std::ffi::OsStr::from_bytes(self.sections.roots.get(root as u32))).join(below_root);
        records.sort_by_cached_key(|record| SortName::new(record.name.clone()));
        let tracks = records
            .iter()
            .map(|record| FolderTrack::new(record, &record.survey.tags, &folder.join(&record.name)));
        for track in FolderTrack::sorted(tracks.collect()) {
            self.places.push(track.place);
            self.add_track(track.file);
        }
        self.check_size()
    }

    fn close_folders(&mut self, is_done: impl Fn(&OpenFolder) -> bool) {
        while let Some(OpenFolder { number, .. }) = self.open.pop_if(|open| is_done(open)) {
            self.sections.folders.set(number, folder::END, self.sections.folders.len());
        }
    }

    fn add_track(&mut self, Record { name, stamp, modified, part, encoding, survey }: &Record) {
        for (tag, value) in survey.tags.iter() {
            let id = self.text(&value.as_bytes()[..value.floor_char_boundary(MAX_VALUE_BYTES)]);
            self.sections.values.push([(tag as u32) << TEXT_BITS | id]);
        }
        let mut row = [0; track::COLUMNS];
        let frames = survey.length.unwrap_or(0);
        row[track::FOLDER] = self.sections.folders.len() - 1;
        row[track::NAME] = self.text(name.as_bytes());
        row[track::VALUES_END] = self.sections.values.len();
        row[track::MODIFIED] = *modified;
        row[track::STAMP] = *stamp;
        row[track::CODEC] = self.text(survey.codec.as_bytes());
        row[track::PART] =
            part.as_ref().and_then(|part| serde_json::to_vec(part).ok()).map_or(0, |json| self.text(&json));
        row[track::ENCODING] = encoding.map_or(0, |label| self.text(label.0.name().as_bytes()));
        row[track::RATE] = survey.rate;
        row[track::CHANNELS] = survey.channels as u32;
        row[track::FRAMES[0]] = frames as u32;
        row[track::FRAMES[1]] = (frames >> 32) as u32;
        self.sections.tracks.push(row);
    }

    fn check_size(&self) -> Outcome {
        let Sections { texts, folded, values, .. } = &self.sections;
        let largest_section = texts.bytes.len().max(folded.bytes.len()).max(4 * values.len() as usize);
        if self.places.len() > limits::LIBRARY_TRACKS {
            Err(limits::too_many_tracks())
        } else if largest_section >= 2 << 30 || self.ids.len() >= 1 << TEXT_BITS {
            Err(Failure::new("more than the limit of 2 GiB of tags in the library"))
        } else {
            Ok(())
        }
    }

    pub fn finish(mut self) -> Index {
        self.close_folders(|_| true);
        let index = Index(std::mem::take(&mut self.sections));
        let ranking = Ranking::of(&index, &self.places);
        let mut by_path: Vec<_> = index.tracks().map(|track| [key_of(&track.path()), track.number]).collect();
        by_path.sort_unstable();
        self.sections = index.0;
        for row in by_path {
            self.sections.by_path.push(row);
        }
        self.add_albums(ranking);
        Index(self.sections)
    }

    fn add_albums(&mut self, Ranking { albums, credits }: Ranking) {
        let mut rank = 0;
        for ranked in albums {
            for number in ranked.tracks {
                self.sections.tracks.set(number, track::RANK, rank);
                rank += 1;
            }
            let mut row = [0; album::COLUMNS];
            row[album::END] = rank;
            row[album::NAME] = ranked.name;
            row[album::ARTIST] = self.text(ranked.artists.join("; ").as_bytes());
            row[album::DATE] = ranked.date;
            self.sections.albums.push(row);
        }
        for (artist, album) in credits {
            let name = self.text(artist.as_bytes());
            self.sections.credits.push([name, album]);
        }
    }
}
