//! Narrows and orders the library's tracks by their stats.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::StatsReader;
use crate::base::Outcome;
use crate::library::conditions::Stat;
use crate::library::history::{self, part_start};
use crate::library::index::{Index, Track};
use crate::library::query::Query;

/// Spells the paths of many tracks. Neighbours mostly share a folder, and to join that anew for each would
/// cost as much as all the rest of a search.
#[derive(Default)]
struct PathBuffer {
    bytes: Vec<u8>,
    /// The tracks of the folder that `bytes` starts with, and the length of that start.
    tracks: Range<u32>,
    folder_length: usize,
}

impl PathBuffer {
    fn of(&mut self, track: Track) -> &Path {
        let name = track.file_name().as_os_str().as_bytes();
        if self.tracks.contains(&track.number) {
            self.bytes.truncate(self.folder_length);
            self.bytes.extend_from_slice(name);
        } else {
            self.bytes = track.path().into_os_string().into_encoded_bytes();
            self.tracks = track.folder().own_tracks();
            self.folder_length = self.bytes.len().saturating_sub(name.len());
        }
        OsStr::from_bytes(&self.bytes).as_ref()
    }
}

impl StatsReader {
    /// Gives one stat of any track of the index, and reads only the file that holds it.
    fn column<'a>(&'a self, index: &Index, stat: Stat) -> impl FnMut(Track) -> Option<u32> + use<'a> {
        let ratings = if stat == Stat::Rating { self.all_ratings(index) } else { Vec::new() };
        if matches!(stat, Stat::Plays | Stat::Played) {
            // What this process has just played counts. The player reports a failure to write it.
            let _ = history::flush();
        }
        let mut paths = PathBuffer::default();
        move |track| {
            if stat == Stat::Rating {
                return ratings[track.number as usize].map(u32::from);
            }
            let path = paths.of(track);
            if stat == Stat::Added {
                return self.added()?.of(path);
            }
            let tally = self.tallies()?.of(path.as_os_str(), part_start(track.part().as_ref()))?;
            Some(if stat == Stat::Plays { tally.plays } else { tally.last_played })
        }
    }
}

/// The highest or newest comes first, and equals keep their order.
pub fn sort_by_stat(tracks: &mut [Track], stat: Stat) -> Outcome {
    let Some(index) = tracks.first().map(|track| track.index) else { return Ok(()) };
    let reader = StatsReader::default();
    let mut value = reader.column(index, stat);
    tracks.sort_by_cached_key(|&track| Reverse(value(track)));
    reader.check()
}

/// The tracks that pass both the words of a query and its conditions.
pub fn search<'a>(index: &'a Index, query: &Query) -> Outcome<Vec<Track<'a>>> {
    let mut found = index.search(query);
    let reader = StatsReader::default();
    for condition in &query.conditions {
        let mut value = reader.column(index, condition.stat);
        let admits = condition.test();
        found.retain(|&track| admits(value(track)));
    }
    reader.check()?;
    Ok(found)
}
