//! The playlists that the user keeps by name: M3U8 files in one folder.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::resolve::{Resolver, stored_folder};
use super::{Row, decode, m3u};
use crate::base::collate::{folded, natural_key};
use crate::base::{Failure, Outcome, files, limits, text, urls};
use crate::source::{Input, Location, lowercase_extension, tidy};
use crate::track::{Description, Entry, Options};

pub struct StoredPlaylist {
    pub name: String,
    pub path: PathBuf,
    pub modified: SystemTime,
}

/// Lists them by name. Those that end in `.m3u`, as MPD's do, count too.
pub fn list() -> Vec<StoredPlaylist> {
    let stored = |found: fs::DirEntry| {
        let path = Some(found.path()).filter(|path| matches!(&*lowercase_extension(path), "m3u8" | "m3u"))?;
        let modified = path.metadata().ok().filter(fs::Metadata::is_file)?.modified().ok()?;
        Some(StoredPlaylist {
            name: path.file_stem()?.to_str().filter(|name| is_a_name(name))?.into(),
            path,
            modified,
        })
    };
    let mut all: Vec<_> =
        stored_folder().iter().flat_map(fs::read_dir).flatten().flatten().filter_map(stored).collect();
    all.sort_by(|one, other| {
        let by_name = natural_key(&folded(&one.name)).cmp(natural_key(&folded(&other.name)));
        by_name.then(one.name.cmp(&other.name)).then(other.path.cmp(&one.path))
    });
    all.dedup_by(|one, other| one.name == other.name);
    all
}

fn is_a_name(name: &str) -> bool {
    (1..=240).contains(&name.len()) && !name.contains(|c: char| c == '/' || c.is_control())
}

/// The file of that name, or where a new one goes.
pub fn path_of(name: &str) -> Outcome<PathBuf> {
    if !is_a_name(name) {
        return Err(Failure::usage("a playlist's name is 1 to 240 bytes, and has no `/`"));
    }
    let usual = stored_folder()?.join(format!("{name}.m3u8"));
    let other = || list().into_iter().find(|stored| stored.name == name).map(|stored| stored.path);
    Ok(if usual.exists() { usual } else { other().unwrap_or(usual) })
}

/// The directives that describe the entry below them.
const ENTRY_DIRECTIVES: [&str; 6] = ["#EXTINF", "#EXTVLCOPT", "#EXTSEGUE", "#EXTGRP", "#EXTBYT", "#KODIPROP"];
/// The directives that describe the whole playlist, wherever they stand.
const LIST_DIRECTIVES: [&str; 2] = ["#PLAYLIST:", "#EXTENC:"];
const MARK: &str = "#EXTM3U";

fn starts_with_any(line: &str, directives: &[&str]) -> bool {
    directives.iter().any(|directive| text::strip_prefix_any_case(line, directive).is_some())
}

/// How much a playlist holds, which has to stay within what can be read again.
#[derive(Clone, Copy)]
pub struct Size {
    entries: usize,
    bytes: usize,
}

impl Size {
    /// The size with these blocks added. It is refused past a limit.
    pub fn with(self, blocks: &[String]) -> Outcome<Self> {
        let entries = self.entries + blocks.len();
        let bytes = self.bytes + blocks.iter().map(String::len).sum::<usize>();
        if entries > limits::QUEUE_ENTRIES {
            return Err(limits::too_many_entries());
        }
        if bytes as u64 > limits::TEXT_FILE_BYTES {
            return Err(limits::text_too_big());
        }
        Ok(Self { entries, bytes })
    }
}

/// An M3U file as its heading and its entries, each with the comments above it. An edit keeps the text
/// of all that it does not touch, and entries whose files are missing.
#[derive(Default)]
pub struct Document {
    /// The comments before the first entry's own directives. They stay at the top through every edit.
    heading: String,
    pub blocks: Vec<String>,
    /// The comments after the last entry.
    tail: String,
}

impl Document {
    pub fn read(path: &Path) -> Outcome<Self> {
        let input = Input::of_file(path)?;
        let size = input.length().ok_or(Failure::new("not a regular file"))?;
        let bytes = files::read_limited(input, Some(size))?;
        let mut document = Self::default();
        for (_, line) in text::numbered_lines(&decode(&bytes, None)?) {
            let plain = line.trim_start_matches('\u{feff}').trim();
            if plain.is_empty() || plain.eq_ignore_ascii_case(MARK) {
                continue;
            }
            if document.belongs_to_heading(plain) {
                document.heading.extend([plain, "\n"]);
                continue;
            }
            document.tail.extend([line, "\n"]);
            if !plain.starts_with('#') {
                document.blocks.push(std::mem::take(&mut document.tail));
            }
            if document.blocks.len() > limits::QUEUE_ENTRIES {
                return Err(limits::too_many_entries());
            }
        }
        Ok(document)
    }

    /// Judges the line that follows those which have been read.
    fn belongs_to_heading(&self, line: &str) -> bool {
        let is_at_top = self.blocks.is_empty() && self.tail.is_empty();
        let is_comment = line.starts_with('#') && !starts_with_any(line, &ENTRY_DIRECTIVES);
        (is_at_top && is_comment) || starts_with_any(line, &LIST_DIRECTIVES)
    }

    /// It is refused past a limit.
    fn size(&self) -> Outcome<Size> {
        let bytes = MARK.len() + 1 + self.heading.len() + self.tail.len();
        Size { entries: 0, bytes }.with(&self.blocks)
    }

    /// `rate` gives meaning to cuts in frames.
    pub fn block_of(entry: &Entry, description: &Description, rate: u32) -> String {
        let mut block = Vec::new();
        let _ = m3u::write_entry(&mut block, entry, description, rate);
        String::from_utf8_lossy(&block).into()
    }

    /// Returns the size of what it wrote.
    pub fn write(&self, path: &Path) -> Outcome<Size> {
        let size = self.size()?;
        let mut parts = self.blocks.iter().chain([&self.heading, &self.tail]);
        let is_private = parts.any(|lines| urls::has_secret(lines));
        files::write_atomically(path, is_private, |out| {
            // A mark that has attributes is the first line of the heading.
            if !starts_with_any(&self.heading, &[MARK]) {
                writeln!(out, "{MARK}")?;
            }
            out.write_all(self.heading.as_bytes())?;
            for block in &self.blocks {
                out.write_all(block.as_bytes())?;
            }
            out.write_all(self.tail.as_bytes())
        })?;
        Ok(size)
    }

    /// One entry for each block in the range. A name that means no file from `folder` is tried with
    /// `elsewhere`, and failing that kept as it is written.
    pub fn entries(
        &self,
        range: Range<usize>,
        folder: &Path,
        elsewhere: impl Fn(&str) -> Option<PathBuf>,
    ) -> Vec<Arc<Entry>> {
        let mut resolver = Resolver::default();
        let plain = Arc::<Options>::default();
        let entry = |block: &String| {
            let Row { target, label, options, .. } = m3u::parse(block).ok()?.rows.pop()?;
            let found = resolver
                .local(folder, &target, false)
                .ok()
                .or_else(|| elsewhere(target.trim()).map(Location::File));
            let as_written = || {
                Location::from_url(&target)
                    .and_then(Result::ok)
                    .unwrap_or(Location::File(tidy(&folder.join(&target))))
            };
            Some(Arc::new(Entry::new(
                found.unwrap_or_else(as_written),
                label,
                None,
                options.map_or(plain.clone(), Arc::from),
            )))
        };
        self.blocks.iter().take(range.end).skip(range.start).filter_map(entry).collect()
    }
}
