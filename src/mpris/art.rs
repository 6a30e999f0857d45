//! A cover as a URL. The desktop reads only files, so one that lies in the tags is written out.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::base::{files, lock};
use crate::source::Location;
use crate::track::cover::{self, CoverSource};

/// A desktop may still be showing the covers of the last few tracks, and those of other players.
const MAX_WRITTEN_COVERS: usize = 16;

struct Lookup {
    track: String,
    url: Option<String>,
}

/// The desktop asks about the same track again and again, so the last answer is kept.
static LAST_LOOKUP: Mutex<Lookup> = Mutex::new(Lookup { track: String::new(), url: None });

pub fn url_for(track: &str) -> Option<String> {
    let mut last = lock(&LAST_LOOKUP);
    if last.track != track {
        let url = file_for(Path::new(track)).map(|file| Location::File(file).to_url());
        *last = Lookup { track: track.into(), url };
    }
    last.url.clone()
}

fn file_for(track: &Path) -> Option<PathBuf> {
    match cover::find(track) {
        Ok(Some(CoverSource::File(file))) => Some(file),
        Ok(Some(CoverSource::Embedded(picture))) => write_to_cache(&picture),
        Ok(None) | Err(_) => None,
    }
}

fn write_to_cache(picture: &[u8]) -> Option<PathBuf> {
    let folder = files::cache_folder()?.join("covers");
    let extension = cover::media_type(picture)?.strip_prefix("image/")?;
    let file = folder.join(format!("{:08x}.{extension}", crc32fast::hash(picture)));
    fs::create_dir_all(&folder).ok()?;
    files::write_atomically(&file, true, |out| out.write_all(picture)).ok()?;
    remove_old_covers(&folder);
    Some(file)
}

fn remove_old_covers(folder: &Path) {
    let Ok(listing) = fs::read_dir(folder) else { return };
    let mut covers = Vec::new();
    for entry in listing.flatten() {
        if let Ok(modified) = entry.metadata().and_then(|metadata| metadata.modified()) {
            covers.push((modified, entry.path()));
        }
    }
    covers.sort();
    for (_, old) in covers.iter().rev().skip(MAX_WRITTEN_COVERS) {
        let _ = fs::remove_file(old);
    }
}
