//! The lyrics of the current track. They are read when someone first asks, so a player that nobody asks
//! reads none, and it never keeps more than one track's.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::music::Current;
use crate::base::{Failure, Outcome, lock};
use crate::command::{Answer, State, Status};
use crate::lookup::LyricsReading;
use crate::mixer::PlayId;
use crate::track::Course;

/// How long a status waits for lyrics, and how soon a follower asks again if they were late.
const STATUS_TIMEOUT: Duration = Duration::from_millis(200);
/// A follower wakes this long after a line is due, so that the position has surely reached it.
const WAKE_MARGIN: Duration = Duration::from_millis(15);

#[derive(Default)]
pub(super) struct CurrentLyrics {
    kept: Mutex<Option<(PlayId, Arc<LyricsReading>)>>,
}

impl CurrentLyrics {
    /// Puts the line into the status. Returns how long it will hold, unless that is until the next snapshot.
    pub fn fill(&self, status: &mut Status, current: Option<&Current>, rate: u32) -> Option<Duration> {
        let current = current?;
        let entry = &current.track.item.entry;
        let details = current.track.details.as_deref()?;
        let play = current.play?;
        entry.location.path()?;
        let reading = {
            let mut kept = lock(&self.kept);
            kept.take_if(|(known, _)| *known != play);
            kept.get_or_insert_with(|| (play, Arc::new(LyricsReading::start(entry.clone())))).1.clone()
        };
        let Some(outcome) = reading.wait(STATUS_TIMEOUT) else { return Some(STATUS_TIMEOUT) };
        // The command `lyrics` says what is wrong with them.
        let lyrics = outcome.as_ref().ok()?;
        let place = lyrics.place(&Course::of(entry, Some(details), rate), status.position);
        if let Some((index, text)) = place.line {
            status.lyric_index = Some(index);
            status.lyric = if text.is_empty() { None } else { Some(text.into()) };
        }
        // The position may not move yet, just after a resume, and no follower is woken when it starts to.
        if status.state != State::Playing {
            return None;
        }
        let seconds = place.changes_in?.max(0.0) / f64::from(status.speed);
        Some(Duration::try_from_secs_f64(seconds).ok()? + WAKE_MARGIN)
    }

    /// Reads them anew, as the file may have been written since. The status then follows the new ones.
    pub fn list(
        &self,
        current: Option<&Current>,
        position: f64,
        rate: u32,
        timeout: Duration,
    ) -> Outcome<Answer> {
        let current = current.ok_or(Failure::new("nothing is playing; name a SOURCE"))?;
        let entry = &current.track.item.entry;
        let reading = Arc::new(LyricsReading::start(entry.clone()));
        let course = Course::of(entry, current.track.details.as_deref(), rate);
        let answer = reading.answer(&course, current.play.and(Some(position)), timeout);
        *lock(&self.kept) = current.play.map(|play| (play, reading));
        answer
    }
}
