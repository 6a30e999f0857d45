//! Giving stars. Nothing takes a rating back, so the user is asked before several are changed.

use super::{TaskContext, playlists};
use crate::base::Outcome;
use crate::command::Answer;
use crate::ipc::Request;
use crate::library::{self, StatsReader};
use crate::ui::messages::{CommandLine, News, Picked, RatingChange};

impl TaskContext {
    pub(super) fn rate(&self, rating: RatingChange) -> Outcome {
        if !rating.is_confirmed {
            let changed = self.stars_of(&rating.tracks)?.iter().filter(|&&old| old != rating.stars).count();
            if changed > 1 {
                self.tell(News::RatingHeld(rating, changed));
                return Ok(());
            }
        }
        let RatingChange { tracks, stars, .. } = rating;
        let note = match stars {
            0 => format!("No rating for {}", tracks.name()),
            _ => format!("{} for {}", "★".repeat(stars.into()), tracks.name()),
        };
        let digit = stars.to_string();
        match tracks {
            Picked::Sources(sources) => {
                self.send(CommandLine { sources, ..CommandLine::of(&["rating", &digit]).noting(note) });
            }
            Picked::Queued { places, .. } => {
                self.send(CommandLine::of(&["rating", &digit, &format!("--queued={places}")]).noting(note));
            }
            Picked::Rows(rows) => {
                let mut problems = Vec::new();
                library::rate(&playlists::entries(&rows)?, stars, &mut problems)?;
                self.tell_of_files(note);
                self.tell_problems(&problems);
            }
        }
        Ok(())
    }

    /// The stars of those of the tracks that are rated.
    fn stars_of(&self, tracks: &Picked) -> Outcome<Vec<u8>> {
        let mut request = Request { words: vec!["rating".into()], ..Request::default() };
        match tracks {
            Picked::Sources(sources) => request.sources.clone_from(sources),
            Picked::Queued { places, .. } => request.words.push(format!("--queued={places}").into()),
            Picked::Rows(rows) => {
                let stats = StatsReader::default();
                let entries = playlists::entries(rows)?;
                return Ok(entries.iter().filter_map(|entry| stats.of(&**entry).rating).collect());
            }
        }
        let reply = self.link.command(&request);
        match reply.answer {
            Answer::Ratings { ratings } => Ok(ratings.iter().filter_map(|track| track.rating).collect()),
            _ => reply.problems.into_iter().next().map_or(Ok(Vec::new()), Err),
        }
    }
}
