//! Stickers: what clients note of songs, such as ratings. They are the user's data, in one JSON file
//! that all players share.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::ErrorKind;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use crate::base::files::{self, Stamp};
use crate::base::{Failure, Outcome, limits, lock};

const VERSION: u64 = 1;

/// By the song's lasting name, and then by the sticker's.
pub type Songs = BTreeMap<String, BTreeMap<String, String>>;

#[derive(Serialize, Deserialize)]
struct Stored<Songs> {
    version: u64,
    songs: Songs,
}

/// The file as it was last read.
#[derive(Default)]
pub struct Stickers(Mutex<Option<(Stamp, Arc<Songs>)>>);

impl Stickers {
    pub fn read(&self) -> Outcome<Arc<Songs>> {
        let (path, mut known) = (files::data_folder()?.join("stickers.json"), lock(&self.0));
        let mut read = |file: File| {
            let stamp = Stamp::of(&file.metadata()?);
            if known.as_ref().is_none_or(|(old, _)| *old != stamp) {
                *known =
                    Some((stamp, Arc::new(files::read_versioned::<Stored<Songs>>(file, VERSION)?.songs)));
            }
            Ok(known.as_ref().map(|(_, songs)| songs.clone()).unwrap_or_default())
        };
        match File::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Arc::default()),
            opened => {
                opened.map_err(Failure::from).and_then(&mut read).map_err(|it| it.about(path.display()))
            }
        }
    }

    /// A file that cannot be read is left as it is.
    pub fn change(&self, change: impl FnOnce(&mut Songs)) -> Outcome {
        let folder = files::data_folder()?;
        let _turn = files::take_turn(&folder);
        let mut songs = self.read()?;
        lock(&self.0).take();
        change(Arc::make_mut(&mut songs));
        Arc::make_mut(&mut songs).retain(|_, stickers| !stickers.is_empty());
        let text =
            serde_json::to_vec_pretty(&Stored { version: VERSION, songs: &*songs }).map_err(Failure::new)?;
        if text.len() as u64 > limits::TEXT_FILE_BYTES {
            return Err(limits::text_too_big().about("the stickers"));
        }
        let path = folder.join("stickers.json");
        files::write_atomically(&path, false, |out| out.write_all(&text))?;
        *lock(&self.0) = path.metadata().ok().map(|file| (Stamp::of(&file), songs));
        Ok(())
    }
}
