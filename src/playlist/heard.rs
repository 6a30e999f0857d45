//! The episodes that were heard to their end under `--resume`. They have a file apart from the bookmarks,
//! as it only grows, and is written only when an episode ends.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use crate::base::{Failure, Outcome, files, lock};
use crate::track::{Entry, Episode, lasting_url};

const FILE_NAME: &str = "episodes.json";
const VERSION: u64 = 1;

/// The episodes' `guid`s, by the lasting names of their feeds.
type HeardEpisodes = BTreeMap<String, BTreeSet<String>>;

/// What this process has heard and has yet to write, as pairs of a feed and a `guid`.
static UNWRITTEN: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct EpisodesFile {
    version: u64,
    heard: HeardEpisodes,
}

impl Default for EpisodesFile {
    fn default() -> Self {
        Self { version: VERSION, heard: HeardEpisodes::new() }
    }
}

fn add(heard: &mut HeardEpisodes, episodes: &[(String, String)]) {
    for (feed, guid) in episodes.iter().cloned() {
        heard.entry(feed).or_default().insert(guid);
    }
}

/// It counts at once within this process. This does not look at the disk.
pub fn note(feed: String, guid: String) {
    lock(&UNWRITTEN).push((feed, guid));
}

pub fn read() -> Outcome<HeardEpisodes> {
    let unwritten = lock(&UNWRITTEN).clone();
    let mut file: EpisodesFile = files::read_data(FILE_NAME, VERSION)?;
    add(&mut file.heard, &unwritten);
    Ok(file.heard)
}

/// Returns whether any episode of that feed had been heard.
pub fn forget(feed: &str) -> Outcome<bool> {
    lock(&UNWRITTEN).retain(|(other, _)| other != feed);
    files::edit_data(FILE_NAME, VERSION, |file: &mut EpisodesFile| file.heard.remove(feed).is_some())
}

pub fn resumed_episode(entry: &Entry) -> Option<&Episode> {
    if entry.options.track.resume { entry.episode() } else { None }
}

/// Takes out the episodes with `--resume` that were heard, and gives one remark on the feeds that have no other.
pub(super) fn leave_out(entries: &mut Vec<Arc<Entry>>) -> Outcome<Option<Failure>> {
    if !entries.iter().any(|entry| resumed_episode(entry).is_some()) {
        return Ok(None);
    }
    let heard = read()?;
    let mut spent = Vec::new();
    let mut kept = Vec::with_capacity(entries.len());
    let feed_of = |entry: &Entry| resumed_episode(entry).map(|episode| episode.feed.clone());
    for group in entries.chunk_by(|one, other| feed_of(one) == feed_of(other)) {
        let feed = feed_of(&group[0]);
        let guids = feed.as_ref().and_then(|feed| heard.get(&lasting_url(feed)));
        let is_new = |entry: &&Arc<Entry>| {
            guids.zip(entry.episode()).is_none_or(|(guids, episode)| !guids.contains(&episode.guid))
        };
        let before = kept.len();
        kept.extend(group.iter().filter(is_new).cloned());
        if let Some(feed) = feed
            && kept.len() == before
        {
            spent.push(feed);
        }
    }
    *entries = kept;
    Ok(match &spent[..] {
        [] => None,
        [feed] => Some(Failure::remark("nothing is new; its episodes have been heard").about(feed)),
        _ => Some(Failure::remark(format!("nothing is new in {} feeds", spent.len()))),
    })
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
