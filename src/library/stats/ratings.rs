//! Ratings. One is the sticker `rating` of MPD's clients, which counts half stars.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::{StatsReader, TrackId};
use crate::base::{Failure, Outcome};
use crate::decode::survey;
use crate::library::entries::part_path;
use crate::library::history::part_start;
use crate::library::index::{Index, Track};
use crate::library::keeper::{as_it_is, held};
use crate::library::roots::Roots;
use crate::library::spelling::spelt;
use crate::library::stickers::{Songs, Stickers};
use crate::track::Entry;

pub const MAX_STARS: u8 = 5;
const STICKER: &str = "rating";

static STICKERS: LazyLock<Stickers> = LazyLock::new(Stickers::default);

/// A process that has had no use for the index does not read it for this.
pub(super) fn stickers() -> Outcome<Arc<Songs>> {
    static NO_INDEX: LazyLock<Arc<Index>> = LazyLock::new(Arc::default);
    STICKERS.read(&held().unwrap_or_else(|| NO_INDEX.clone()))
}

/// Half a star is rounded up.
fn stars(stickers: &BTreeMap<String, String>) -> Option<u8> {
    let halves: u8 = stickers.get(STICKER)?.trim().parse().ok()?;
    if (1..=2 * MAX_STARS).contains(&halves) { Some(halves.div_ceil(2)) } else { None }
}

/// The sticker key of a track of a disc image. Outside the library, it goes by the track's number.
fn part_key(index: &Index, path: &Path, id: &TrackId) -> Option<String> {
    match index.of_file(path).find(|track| part_start(track.part().as_ref()) == id.part) {
        Some(track) => Some(track.sticker_key()),
        None => Some(spelt(&part_path(path.into(), id.number? as usize)).into()),
    }
}

impl StatsReader {
    pub(super) fn rating(&self, id: &TrackId) -> Option<u8> {
        let songs = self.stickers().filter(|songs| !songs.is_empty())?;
        let path = id.location.path()?;
        let key = spelt(path);
        let below = format!("{key}/");
        let has_parts = songs.range(below.clone()..).next().is_some_and(|(key, _)| key.starts_with(&below));
        if has_parts {
            stars(songs.get(&part_key(self.index(), path, id)?)?)
        } else {
            stars(songs.get(&*key)?)
        }
    }

    /// The stars of every track, by its number. Few tracks are rated, so this starts from the stickers.
    pub fn all_ratings(&self, index: &Index) -> Vec<Option<u8>> {
        let mut ratings = vec![None; index.len() as usize];
        for (key, stickers) in self.stickers().into_iter().flatten() {
            if let Some(stars) = stars(stickers)
                && let Some(track) = index.by_sticker_key(key)
            {
                ratings[track.number as usize] = Some(stars);
            }
        }
        ratings
    }
}

/// The sticker keys of an entry. A whole disc image has those of all its tracks.
fn keys_of(entry: &Entry, index: &Index, roots: &Roots) -> Outcome<Vec<String>> {
    let path = entry.location.path().ok_or(Failure::new("only a local file can have a rating"))?;
    let path = roots.resolve(path);
    let is_part = entry.label.as_ref().is_some_and(|label| label.from.is_some() || label.to.is_some());
    if is_part && let Some(key) = part_key(index, &path, &entry.into()) {
        return Ok(vec![key]);
    }
    let keys: Vec<_> = index.of_file(&path).map(Track::sticker_key).collect();
    if !keys.is_empty() {
        return Ok(keys);
    }
    if !path.metadata()?.is_file() {
        return Err(Failure::new("only a regular file can have a rating"));
    }
    survey(&path, None)?;
    Ok(vec![spelt(&path).into()])
}

/// No stars remove the rating. The entries that cannot have one go into `problems`.
pub fn rate(entries: &[Arc<Entry>], stars: u8, problems: &mut Vec<Failure>) -> Outcome {
    let (index, _) = as_it_is();
    let roots = Roots::load();
    let mut keys = Vec::new();
    for entry in entries {
        match keys_of(entry, &index, &roots) {
            Ok(own) => keys.extend(own),
            Err(failure) => problems.push(entry.blame(failure)),
        }
    }
    if keys.is_empty() {
        return Ok(());
    }
    STICKERS.change(&index, |songs| {
        for key in keys {
            let stickers = songs.entry(key).or_default();
            if stars == 0 {
                stickers.remove(STICKER);
            } else {
                stickers.insert(STICKER.into(), (2 * stars).to_string());
            }
        }
    })
}
