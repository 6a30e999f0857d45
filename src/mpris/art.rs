//! A cover as a URL. The desktop reads only files, so one that lies in the tags is written out.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::base::{files, lock};
use crate::source::Location;
use crate::track::cover::{self, Found};

/// A desktop may still be showing those of the last few tracks, and of other players.
const KEPT: usize = 16;

/// The last track that was asked about, with the answer.
static LAST: Mutex<(String, Option<String>)> = Mutex::new((String::new(), None));

pub fn url_for(track: &str) -> Option<String> {
    let mut last = lock(&LAST);
    if last.0 != track {
        *last = (track.into(), file_for(track.as_ref()).map(|file| Location::File(file).to_url()));
    }
    last.1.clone()
}

fn file_for(track: &Path) -> Option<PathBuf> {
    let bytes = match cover::find(track).ok()?? {
        Found::File(file) => return Some(file),
        Found::Embedded(bytes) => bytes,
    };
    let (folder, extension) =
        (files::cache_folder()?.join("covers"), cover::media_type(&bytes)?.strip_prefix("image/")?);
    let file = folder.join(format!("{:08x}.{extension}", crc32fast::hash(&bytes)));
    fs::create_dir_all(&folder).ok()?;
    files::write_atomically(&file, true, |out| out.write_all(&bytes)).ok()?;
    let dated = |found: fs::DirEntry| Some((found.metadata().ok()?.modified().ok()?, found.path()));
    let mut all: Vec<_> = fs::read_dir(&folder).ok()?.flatten().filter_map(dated).collect();
    all.sort();
    all.iter().rev().skip(KEPT).for_each(|(_, old)| drop(fs::remove_file(old)));
    Some(file)
}
