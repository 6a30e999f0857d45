//! The tracks and folders of an index. It never changes, so any thread may read it.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::format::{Sections, TEXT_BITS, TextId, folder, track};
use crate::audio::seconds;
use crate::base::collate::SortName;
use crate::base::files;
use crate::decode::{Survey, Tag, Tags};
use crate::source::Encoding;
use crate::track::{Description, Label, Listing};

/// A file's stamp changes when the file does.
pub(super) fn stamp_of(file: &Metadata) -> u32 {
    crc32fast::hash(files::lasting_stamp(file).map(i64::to_le_bytes).as_flattened())
}

pub(super) fn key_of(path: &Path) -> u32 {
    crc32fast::hash(path.as_os_str().as_bytes())
}

/// What the folders of one root are ordered by.
pub(super) fn tree_order(below_root: &Path) -> Vec<SortName<'static>> {
    below_root.iter().map(|name| SortName::new(name.to_owned())).collect()
}

#[derive(Default)]
pub struct Index(pub(super) Sections);

#[derive(Clone, Copy)]
pub struct Track<'a> {
    pub(super) index: &'a Index,
    /// Tracks are numbered folder by folder.
    pub number: u32,
}

#[derive(Clone, Copy)]
pub struct Folder<'a> {
    index: &'a Index,
    number: u32,
}

impl Index {
    pub fn len(&self) -> u32 {
        self.0.tracks.len()
    }

    pub fn track(&self, number: u32) -> Track<'_> {
        Track { index: self, number }
    }

    pub fn tracks(&self) -> impl Iterator<Item = Track<'_>> {
        (0..self.len()).map(|number| self.track(number))
    }

    pub fn text(&self, id: TextId) -> &str {
        str::from_utf8(self.0.texts.get(id)).unwrap_or_default()
    }

    /// What texts are compared and ordered by.
    pub fn folded(&self, id: TextId) -> &[u8] {
        self.0.folded.get(id)
    }

    fn path(&self, id: TextId) -> &Path {
        OsStr::from_bytes(self.0.texts.get(id)).as_ref()
    }

    /// The folders that the user added.
    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        (0..self.0.roots.ends.len()).map(|root| self.root(root))
    }

    fn root(&self, root: u32) -> &Path {
        OsStr::from_bytes(self.0.roots.get(root)).as_ref()
    }

    /// Each folder comes before those below it.
    pub fn folders(&self) -> impl Iterator<Item = Folder<'_>> {
        (0..self.0.folders.len()).map(|number| Folder { index: self, number })
    }

    pub fn folder_at(&self, root: &Path, below_root: &Path) -> Option<Folder<'_>> {
        let root_number = self.roots().position(|known| known == root)? as u32;
        let wanted = (root_number, tree_order(below_root));
        let folders = &self.0.folders;
        let number =
            folders.first_after(|row| (row[folder::ROOT], tree_order(self.path(row[folder::PATH]))) < wanted);
        let found = Folder { index: self, number };
        let is_it = number < folders.len() && found.root() == root && found.below_root() == below_root;
        if is_it { Some(found) } else { None }
    }

    /// The tracks of a file: one, or those of its CUE sheet.
    pub fn of_file<'a, 'b>(&'a self, path: &'b Path) -> impl Iterator<Item = Track<'a>> + use<'a, 'b> {
        let key = key_of(path);
        let table = &self.0.by_path;
        let rows = table.rows(table.first_after(|[other, _]| other < key), table.len());
        let candidates =
            rows.take_while(move |&[other, _]| other == key).map(|[_, number]| self.track(number));
        candidates.filter(move |track| track.path().as_os_str() == path)
    }
}

impl<'a> Track<'a> {
    pub(super) fn column(self, column: usize) -> u32 {
        self.index.0.tracks.row(self.number)[column]
    }

    pub fn folder(self) -> Folder<'a> {
        Folder { index: self.index, number: self.column(track::FOLDER) }
    }

    pub fn file_name(self) -> &'a Path {
        self.index.path(self.column(track::NAME))
    }

    pub fn path(self) -> PathBuf {
        let folder = self.folder();
        let parts = [folder.root(), folder.below_root(), self.file_name()];
        let mut path = PathBuf::with_capacity(parts.iter().map(|part| part.as_os_str().len() + 1).sum());
        path.extend(parts);
        path
    }

    pub fn values(self) -> impl Iterator<Item = (Tag, TextId)> + Clone + use<'a> {
        let start = self.index.track(self.number.wrapping_sub(1)).column(track::VALUES_END);
        let values = self.index.0.values.rows(start, self.column(track::VALUES_END));
        values.filter_map(|[value]| Some((Tag::at((value >> TEXT_BITS) as usize)?, value % (1 << TEXT_BITS))))
    }

    pub fn ids(self, wanted: Tag) -> impl Iterator<Item = TextId> + Clone + use<'a> {
        self.values().filter(move |&(tag, _)| tag == wanted).map(|(_, id)| id)
    }

    pub fn has(self, tag: Tag) -> bool {
        self.ids(tag).next().is_some()
    }

    /// The first value of a tag or of one that stands in for it, or else the empty text.
    pub fn first(self, tag: Tag) -> TextId {
        tag.with_stand_ins().iter().find_map(|&tag| self.ids(tag).next()).unwrap_or(0)
    }

    pub fn tags(self) -> Tags {
        self.values().map(|(tag, id)| (tag, self.index.text(id).into())).collect()
    }

    pub fn codec(self) -> &'a str {
        self.index.text(self.column(track::CODEC))
    }

    pub fn rate(self) -> u32 {
        self.column(track::RATE)
    }

    pub fn channels(self) -> usize {
        self.column(track::CHANNELS) as usize
    }

    pub(super) fn frames(self) -> Option<u64> {
        let [low, high] = track::FRAMES.map(|column| u64::from(self.column(column)));
        Some(high << 32 | low).filter(|&frames| frames > 0)
    }

    pub fn duration(self) -> Option<f64> {
        self.frames().map(|frames| seconds(frames, self.rate().max(1)))
    }

    /// In Unix seconds.
    pub fn modified(self) -> u32 {
        self.column(track::MODIFIED)
    }

    /// Whether it is one of the tracks of a disc image.
    pub fn is_part(self) -> bool {
        self.column(track::PART) > 0
    }

    /// What its CUE sheet says of it.
    pub fn part(self) -> Option<Label> {
        if !self.is_part() {
            return None;
        }
        serde_json::from_str(self.index.text(self.column(track::PART))).ok()
    }

    /// The code page that the scan read it in.
    pub(super) fn encoding(self) -> Option<Encoding> {
        match self.column(track::ENCODING) {
            0 => None,
            name => self.index.text(name).parse().ok(),
        }
    }

    /// What the scan found in its file.
    pub(super) fn survey(self) -> Survey {
        Survey {
            codec: self.codec().into(),
            rate: self.rate(),
            channels: self.channels(),
            length: self.frames(),
            tags: self.tags(),
        }
    }

    pub fn description(self) -> Description {
        self.survey().into()
    }

    pub fn listing(self) -> Listing {
        Listing::new(self.path().display().to_string(), self.description())
    }
}

impl<'a> Folder<'a> {
    pub(super) fn column(self, column: usize) -> u32 {
        self.index.0.folders.row(self.number)[column]
    }

    pub fn root(self) -> &'a Path {
        self.index.root(self.column(folder::ROOT))
    }

    pub fn below_root(self) -> &'a Path {
        self.index.path(self.column(folder::PATH))
    }

    /// In Unix seconds.
    pub fn modified(self) -> u32 {
        self.column(folder::MODIFIED)
    }

    /// Each folder comes before those below it.
    pub fn and_those_below(self) -> impl Iterator<Item = Self> {
        (self.number..self.column(folder::END).min(self.index.0.folders.len()))
            .map(move |number| Self { number, ..self })
    }

    /// Those right below it.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let end = self.column(folder::END).min(self.index.0.folders.len());
        let at = move |number| if number < end { Some(Self { number, ..self }) } else { None };
        std::iter::successors(at(self.number + 1), move |child| {
            at(child.column(folder::END).max(child.number + 1))
        })
    }

    /// The numbers of its tracks and of all those below it.
    pub fn all_tracks(self) -> Range<u32> {
        self.tracks_up_to(self.column(folder::END))
    }

    /// Whether only its own playlists can be the reason that the library has it.
    pub(super) fn holds_only_playlists(self) -> bool {
        self.own_tracks().is_empty() && self.children().next().is_none()
    }

    /// The numbers of its own tracks.
    pub fn own_tracks(self) -> Range<u32> {
        self.tracks_up_to(self.number + 1)
    }

    fn tracks_up_to(self, number: u32) -> Range<u32> {
        let end = if number < self.index.0.folders.len() {
            Self { number, ..self }.column(folder::FIRST_TRACK)
        } else {
            self.index.len()
        };
        self.column(folder::FIRST_TRACK)..end
    }
}
