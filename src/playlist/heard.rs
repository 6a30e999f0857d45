//! The episodes that were heard to their end under `--resume`. They have a file apart from the bookmarks,
//! as it only grows, and is written only when an episode ends.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::base::{Outcome, files, lock};

const FILE_NAME: &str = "episodes.json";
const VERSION: u64 = 1;

/// The episodes' `guid`s, by the lasting names of their feeds.
type Heard = BTreeMap<String, BTreeSet<String>>;

/// What this process has heard and has yet to write, as pairs of a feed and a `guid`.
static UNWRITTEN: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct EpisodesFile {
    version: u64,
    heard: Heard,
}

impl Default for EpisodesFile {
    fn default() -> Self {
        Self { version: VERSION, heard: Heard::new() }
    }
}

fn add(heard: &mut Heard, episodes: &[(String, String)]) {
    for (feed, guid) in episodes.iter().cloned() {
        heard.entry(feed).or_default().insert(guid);
    }
}

/// It counts at once within this process. This does not look at the disk.
pub fn note(feed: String, guid: String) {
    lock(&UNWRITTEN).push((feed, guid));
}

/// Writes what has been noted.
pub fn write() -> Outcome {
    let episodes = lock(&UNWRITTEN).clone();
    if !episodes.is_empty() {
        files::edit_data(FILE_NAME, VERSION, |file: &mut EpisodesFile| add(&mut file.heard, &episodes))?;
        lock(&UNWRITTEN).retain(|episode| !episodes.contains(episode));
    }
    Ok(())
}
