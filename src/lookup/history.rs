//! The commands `history` and `rating`.

use std::path::Path;
use std::sync::Arc;

use super::entries::without_standard_input;
use crate::base::{Failure, Outcome};
use crate::command::{Answer, PlayListing, Rating, RatingListing};
use crate::library::{self, StatsReader, history};
use crate::playlist::expand;
use crate::track::{Entry, Options, Sorting};

/// The newest plays first. Their tracks have stats only if there is a `reader`.
pub fn plays(
    limit: Option<usize>,
    reader: Option<StatsReader>,
) -> Outcome<impl Iterator<Item = PlayListing>> {
    Ok(history::newest(limit)?.map(move |play| {
        let mut track = play.listing();
        if let Some(reader) = &reader {
            reader.fill(&mut track, &play);
        }
        PlayListing { track, time: play.time, played: play.played, jingle: play.jingle, player: play.player }
    }))
}

/// `queued` has the tracks that are meant if the command names no source.
pub fn rating(
    command: &Rating,
    queued: Vec<Arc<Entry>>,
    folder: Option<&Path>,
    problems: &mut Vec<Failure>,
) -> Outcome<Answer> {
    let sources = command.sources();
    let entries = if sources.is_empty() {
        if queued.is_empty() {
            return Err(Failure::new("nothing is playing; name a SOURCE"));
        }
        queued
    } else if !command.queued.is_empty() {
        return Err(Failure::usage("--queued takes the place of a SOURCE"));
    } else {
        let found =
            expand(without_standard_input(&sources)?, folder, Sorting::default(), Options::default())?;
        problems.extend(found.problems);
        found.entries
    };
    if let Some(stars) = command.stars()? {
        library::rate(&entries, stars, problems)?;
        return Ok(Answer::Done);
    }
    // With the index in memory, the stickers of a music folder that has moved are found too.
    library::as_it_is();
    let reader = StatsReader::default();
    let list = |entry: &Arc<Entry>| RatingListing {
        path: entry.location.address(),
        rating: reader.of(&**entry).rating,
    };
    let ratings = entries.iter().map(list).collect();
    reader.check()?;
    Ok(Answer::Ratings { ratings })
}
