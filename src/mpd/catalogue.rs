//! The library as a tree of URIs.
//!
//! A URI is only ever looked up in the index, never on the disk. That is why no `..` leads out of the
//! library.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::wire::{Answered, Code};
use crate::library::{Folder, Index, StatsReader, Track, readings, spelt};

pub struct MpdCatalogue {
    pub index: Arc<Index>,
    pub stats: StatsReader,
    /// Each root with its name at the top of the tree. A sole root is the top, and has none.
    roots: Vec<(PathBuf, PathBuf)>,
}

#[derive(Clone, Copy)]
pub enum UriNode<'a> {
    /// Above several roots, or in an empty library.
    Top,
    Folder(Folder<'a>),
    Track(Track<'a>),
}

impl MpdCatalogue {
    pub fn new(index: Arc<Index>) -> Self {
        let mut roots: Vec<(PathBuf, PathBuf)> = Vec::new();
        for root in index.roots() {
            let own = root.file_name().unwrap_or("root".as_ref());
            let numbered = (2..).map(|number| OsString::from_iter([own, format!(" ({number})").as_ref()]));
            let mut names = [own.to_owned()].into_iter().chain(numbered).map(PathBuf::from);
            let name = names.find(|name| roots.iter().all(|(_, taken)| taken != name));
            roots.push((root.into(), name.unwrap_or_default()));
        }
        if let [(_, name)] = &mut roots[..] {
            name.clear();
        }
        Self { index, stats: StatsReader::default(), roots }
    }

    /// Where the tree starts on the disk, if it does so in one place.
    pub fn sole_root(&self) -> Option<&Path> {
        if let [(root, _)] = &self.roots[..] { Some(root) } else { None }
    }

    fn in_tree(&self, root: &Path, below: [&Path; 2]) -> PathBuf {
        let name = self
            .roots
            .iter()
            .find(|(path, _)| path.as_os_str() == root)
            .map_or(Path::new(""), |(_, name)| name);
        [name].into_iter().chain(below).filter(|part| !part.as_os_str().is_empty()).collect()
    }

    pub fn folder_uri(&self, folder: Folder) -> String {
        spelt(&self.in_tree(folder.root(), [folder.below_root(), "".as_ref()])).into()
    }

    pub fn track_uri(&self, track: Track) -> String {
        let folder = track.folder();
        spelt(&track.below(self.in_tree(folder.root(), [folder.below_root(), track.file_name()]))).into()
    }

    /// The URI of any file. One that lies outside the library goes by its whole path.
    pub fn path_uri(&self, path: &Path) -> String {
        let within =
            self.roots.iter().find_map(|(root, name)| Some(name.join(path.strip_prefix(root).ok()?)));
        spelt(within.as_deref().unwrap_or(path)).into()
    }

    pub fn top_folders(&self) -> impl Iterator<Item = Folder<'_>> {
        self.index.roots().filter_map(|root| self.index.folder_at(root, Path::new("")))
    }

    pub fn find(&self, uri: &str) -> Answered<UriNode<'_>> {
        if matches!(uri, "" | "/") {
            if self.roots.len() != 1 {
                return Ok(UriNode::Top);
            }
            return Ok(self.top_folders().next().map_or(UriNode::Top, UriNode::Folder));
        }
        let within = |path: PathBuf| {
            let (root, below) =
                self.roots.iter().find_map(|(root, name)| Some((root, path.strip_prefix(name).ok()?)))?;
            self.index
                .track_at(&root.join(below))
                .map(UriNode::Track)
                .or_else(|| self.index.folder_at(root, below).map(UriNode::Folder))
        };
        let found = readings(uri).filter(|path| path.is_relative()).find_map(within);
        found.ok_or_else(|| Code::Missing.ack("the library has no such file or folder"))
    }

    pub fn track(&self, uri: &str) -> Answered<Track<'_>> {
        match self.find(uri)? {
            UriNode::Track(track) => Ok(track),
            _ => Err(Code::Missing.ack("that is a folder, not a song")),
        }
    }

    /// The numbers of the tracks at and below a node.
    pub fn tracks_of(&self, node: UriNode) -> Range<u32> {
        match node {
            UriNode::Top => 0..self.index.len(),
            UriNode::Folder(folder) => folder.all_tracks(),
            UriNode::Track(track) => track.number..track.number + 1,
        }
    }
}
