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

/// An M3U file as its entries, each with the comments above it. An edit keeps the text of all that
/// it does not touch, and entries whose files are missing.
#[derive(Default)]
pub struct Document {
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
            if !plain.is_empty() && !plain.eq_ignore_ascii_case("#EXTM3U") {
                document.tail.extend([line, "\n"]);
                if !plain.starts_with('#') {
                    document.blocks.push(std::mem::take(&mut document.tail));
                }
            }
            document.check_size()?;
        }
        Ok(document)
    }

    fn check_size(&self) -> Outcome {
        if self.blocks.len() > limits::QUEUE_ENTRIES { Err(limits::too_many_entries()) } else { Ok(()) }
    }

    /// `rate` gives meaning to cuts in frames.
    pub fn block_of(entry: &Entry, description: &Description, rate: u32) -> String {
        let mut block = Vec::new();
        let _ = m3u::write_entry(&mut block, entry, description, rate);
        String::from_utf8_lossy(&block).into()
    }

    pub fn write(&self, path: &Path) -> Outcome {
        self.check_size()?;
        if self.blocks.iter().map(String::len).sum::<usize>() as u64 > limits::TEXT_FILE_BYTES {
            return Err(limits::text_too_big());
        }
        let is_private = self.blocks.iter().chain([&self.tail]).any(|lines| urls::has_secret(lines));
        files::write_atomically(path, is_private, |out| {
            out.write_all(b"#EXTM3U\n")?;
            for block in &self.blocks {
                out.write_all(block.as_bytes())?;
            }
            out.write_all(self.tail.as_bytes())
        })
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
