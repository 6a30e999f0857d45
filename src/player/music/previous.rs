//! Where `prev` leads: to the track before, or in a track that keeps a bookmark, a step back within it.

use super::play::{Play, Stage};
use super::{Music, route};
use crate::audio::Time;
use crate::base::Outcome;
use crate::command::{SeekTo, Skip};
use crate::track::Entry;

/// The step in a book that has no chapters.
const STEP: Time = Time::millis(30_000);
/// A track is at its start for this much of the listener's time, so that a second press can leave it.
const VERY_START: Time = Time::millis(2000);

impl Music {
    pub fn previous(&mut self, skip: Skip) -> Outcome {
        let fade = skip.fade.time;
        if let Some(play) = self.plan.track().filter(|play| self.may_open_at_bookmark(play)) {
            self.plan.put_off_step_back(play.id, skip);
            return Ok(());
        }
        let Some(item) = self.current_or_first() else { return Ok(()) };
        let is_book = self.keeps_bookmark(&item.entry);
        if is_book {
            if let Some(target) = self.step_back_in(&item.entry) {
                return self.go_back_within(target, fade);
            }
        } else if skip.chapter {
            let (chapters, begun) = self.chapters_begun()?;
            if let Some(start) = chapters.start(begun.saturating_sub(2)) {
                return self.seek(SeekTo::At(if begun > 1 { start } else { Time::ZERO }), fade);
            }
        }
        let previous = route::step_back(&item, &mut self.queue, &self.settings, skip.goes_round);
        let starts_again = previous.as_ref().is_some_and(|previous| previous.id == item.id);
        if starts_again && is_book && self.plan.track().is_some() {
            return self.seek(SeekTo::At(Time::ZERO), fade);
        }
        self.skip_to(previous, Time::ZERO, fade);
        Ok(())
    }

    /// Until its source has been read, only `--resume` says so.
    pub(super) fn keeps_bookmark(&self, entry: &Entry) -> bool {
        match entry.details() {
            Some(details) => entry.keeps_bookmark(&details, self.remember, self.clock().rate),
            None => entry.options.track.resume,
        }
    }

    /// A URL that is not known to be a book does not count, as it may never answer.
    pub(super) fn may_keep_bookmark(&self, entry: &Entry) -> bool {
        self.remember.is_some() && entry.location.path().is_some() || self.keeps_bookmark(entry)
    }

    /// Whether only its decoder can tell its place and its chapters.
    fn may_open_at_bookmark(&self, play: &Play) -> bool {
        play.stage == Stage::Opening
            && play.source.details.is_none()
            && self.may_keep_bookmark(play.subject.entry())
    }

    /// Where a step back leads in the current track, unless that is at its very start.
    fn step_back_in(&self, entry: &Entry) -> Option<Time> {
        let clock = self.clock();
        let position = self.frames_played(clock.heard);
        let chapters = entry.details().map(|details| details.chapters.clone()).unwrap_or_default();
        let begun = chapters.begun(position, clock.rate);
        if begun > 1 {
            return chapters.start(begun - 2);
        }
        if position < self.track_speed().unwrap_or_default().covers(clock.frames(VERY_START)) {
            return None;
        }
        // A lone chapter is the whole track, which may be hours long.
        let step = if chapters.len() > 1 { position } else { clock.frames(STEP) };
        Some(Time::Frames(position.saturating_sub(step)))
    }

    /// After a restart no track is open, and it is the place to go on from that moves.
    fn go_back_within(&mut self, target: Time, fade: Option<Time>) -> Outcome {
        let has_no_track = self.plan.track().is_none();
        match &mut self.kept_position {
            Some(kept) if has_no_track => {
                // From an offset of 0 it would go on at its bookmark.
                kept.offset = if target.is_zero() { Time::Frames(1) } else { target };
                Ok(())
            }
            _ => self.seek(SeekTo::At(target), fade),
        }
    }
}
