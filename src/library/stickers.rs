//! Stickers: what clients note of songs, such as ratings. They are the user's data, in one JSON file
//! that all players share.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use serde::{Deserialize, Serialize};

use super::index::Index;
use super::moves::moved_keys;
use crate::base::files::{self, Stamp};
use crate::base::{Failure, Outcome, limits, lock};

const FILE_NAME: &str = "stickers.json";
const VERSION: u64 = 1;

/// The stickers' values, by the song's `sticker_key` and then by the sticker's name.
pub type Songs = BTreeMap<String, BTreeMap<String, String>>;

/// The songs are borrowed for writing and owned after reading.
#[derive(Serialize, Deserialize)]
struct StickerFile<S> {
    version: u64,
    songs: S,
}

/// The file as it was last read or written.
struct Cached {
    stamp: Stamp,
    /// The index in which its songs were looked for.
    index: Weak<Index>,
    songs: Arc<Songs>,
}

#[derive(Default)]
pub struct Stickers {
    cache: Mutex<Option<Cached>>,
}

impl Stickers {
    /// Changes whenever any process has changed a sticker.
    pub fn stamp() -> Option<Stamp> {
        Some(Stamp::of(&files::data_folder().ok()?.join(FILE_NAME).metadata().ok()?))
    }

    /// The songs go by the paths that they have in `index`, even if their music folder has moved.
    pub fn read(&self, index: &Arc<Index>) -> Outcome<Arc<Songs>> {
        let path = files::data_folder()?.join(FILE_NAME);
        self.read_from(&path, index).map_err(|failure| failure.about(path.display()))
    }

    fn read_from(&self, path: &Path, index: &Arc<Index>) -> Outcome<Arc<Songs>> {
        let mut cache = lock(&self.cache);
        let file = match File::open(path) {
            Ok(file) => file,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Arc::default()),
            Err(error) => return Err(error.into()),
        };
        let stamp = Stamp::of(&file.metadata()?);
        if let Some(cached) = &*cache
            && cached.stamp == stamp
            && cached.index.as_ptr() == Arc::as_ptr(index)
        {
            return Ok(cached.songs.clone());
        }
        let mut contents: StickerFile<Songs> = files::read_versioned(file, VERSION)?;
        follow_moves(&mut contents.songs, index);
        let songs = Arc::new(contents.songs);
        *cache = Some(Cached { stamp, index: Arc::downgrade(index), songs: songs.clone() });
        Ok(songs)
    }

    /// Reads the file, changes it and writes it back. A file that cannot be read is left as it is.
    pub fn change(&self, index: &Arc<Index>, change: impl FnOnce(&mut Songs)) -> Outcome {
        let folder = files::data_folder()?;
        let _turn = files::take_turn(&folder);
        let shared = self.read(index)?;
        // Once the cache has let go of the songs, they can be changed without a copy.
        *lock(&self.cache) = None;
        let mut songs = Arc::unwrap_or_clone(shared);
        change(&mut songs);
        songs.retain(|_, stickers| !stickers.is_empty());

        let contents = StickerFile { version: VERSION, songs: &songs };
        let text = serde_json::to_vec_pretty(&contents).map_err(Failure::new)?;
        if text.len() as u64 > limits::TEXT_FILE_BYTES {
            return Err(limits::text_too_big().about("the stickers"));
        }
        let path = folder.join(FILE_NAME);
        files::write_atomically(&path, true, |out| out.write_all(&text))?;
        if let Ok(metadata) = path.metadata() {
            let stamp = Stamp::of(&metadata);
            *lock(&self.cache) = Some(Cached { stamp, index: Arc::downgrade(index), songs: Arc::new(songs) });
        }
        Ok(())
    }
}

/// A sticker that a song has been given in its new place wins over the one from the old.
fn follow_moves(songs: &mut Songs, index: &Index) {
    let keys: Vec<_> = songs.keys().map(String::as_str).collect();
    for (old_key, new_key) in moved_keys(&keys, index) {
        let mut stickers = songs.remove(&old_key).unwrap_or_default();
        stickers.extend(songs.remove(&new_key).unwrap_or_default());
        songs.insert(new_key, stickers);
    }
}
