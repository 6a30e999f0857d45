//! Narrows and orders the library's tracks by their stats.

use std::cmp::Reverse;

use super::StatsReader;
use crate::base::Outcome;
use crate::library::conditions::Stat;
use crate::library::history;
use crate::library::index::{Index, Track};
use crate::library::query::Query;

impl StatsReader {
    /// Gives one stat of any track of the index, and reads only the file that holds it.
    fn column<'a>(&'a self, index: &Index, stat: Stat) -> impl Fn(Track) -> Option<u32> + use<'a> {
        let ratings = if stat == Stat::Rating { self.all_ratings(index) } else { Vec::new() };
        if matches!(stat, Stat::Plays | Stat::Played) {
            // What this process has just played counts. The player reports a failure to write it.
            let _ = history::flush();
        }
        move |track| match stat {
            Stat::Rating => ratings[track.number as usize].map(u32::from),
            Stat::Plays => self.tally(&track.into()).map(|tally| tally.plays),
            Stat::Played => self.tally(&track.into()).map(|tally| tally.last_played),
            Stat::Added => self.time_added(track),
        }
    }
}

/// The highest or newest comes first, and equals keep their order.
pub fn sort_by_stat(tracks: &mut [Track], stat: Stat) -> Outcome {
    let Some(index) = tracks.first().map(|track| track.index) else { return Ok(()) };
    let reader = StatsReader::default();
    let value = reader.column(index, stat);
    tracks.sort_by_cached_key(|&track| Reverse(value(track)));
    reader.check()
}

/// The tracks that pass both the words of a query and its conditions.
pub fn search<'a>(index: &'a Index, query: &Query) -> Outcome<Vec<Track<'a>>> {
    let mut found = index.search(query);
    let reader = StatsReader::default();
    for condition in &query.conditions {
        let value = reader.column(index, condition.stat);
        let admits = condition.test();
        found.retain(|&track| admits(value(track)));
    }
    reader.check()?;
    Ok(found)
}
