//! The plan's part in `--crossfade auto`: when tracks are measured, and when the next one is opened.

use std::time::Duration;

use super::Plan;
use crate::audio::Time;
use crate::command::Settings;
use crate::mixer::Order;
use crate::player::joins::{Fit, Outlining, Predecessor};
use crate::player::music::messages::PlanRequest;
use crate::player::music::play::{Play, Stage, Subject};

/// The next track is opened this long before it could have to start.
const NEAR_THE_JOIN: Time = Time::millis(10_000);
/// A live player stops waiting for a measurement this long before the join, to open the track in time.
const OPENING_MARGIN: Duration = Duration::from_secs(1);

impl Play {
    /// How far it can play before what follows has to be known, in its own frames.
    fn safe_frames(&self, rate: u32) -> Option<u64> {
        let position = self.outlining.safe_until(self.source.details.as_ref()?, rate)?;
        Some(position.saturating_sub(self.offset.frames(rate)))
    }

    /// The frame of the output from which the track after it should be open.
    pub(super) fn nears_join_at(&self, rate: u32) -> Option<u64> {
        self.outlining.outro()?;
        self.progress.reaches(self.safe_frames(rate)?.saturating_sub(NEAR_THE_JOIN.frames(rate)))
    }
}

impl Plan {
    /// The play that the next one to be opened will follow.
    fn last_playable(&self) -> Option<&Play> {
        self.planned().rfind(|play| !play.is_spent())
    }

    /// Whether nothing may be opened after this play until its track has been measured.
    pub(super) fn awaits_outline(&self, play: &Play) -> bool {
        self.hold.is_exact && play.stage == Stage::InMixer && play.outlining.is_pending()
    }

    /// Whether it is time to open what follows the last play that is planned.
    pub(super) fn is_time_for(&self, next: &Subject) -> bool {
        let Some(last) = self.planned().next_back() else { return true };
        let nears_join = last.nears_join_at(self.clock.rate).is_some_and(|frame| frame <= self.clock.mixed);
        !self.awaits_outline(last) && (nears_join || last.makes_way_for(next))
    }

    /// What the decoder of the next play needs to fit its start, if the play before it allows that.
    pub(super) fn fit(&self, settings: &Settings) -> Option<Fit> {
        if !settings.crossfade_auto {
            return None;
        }
        let last = self.last_playable()?;
        if last.item().is_none() {
            return Some(Fit { after: None, timeout: Duration::ZERO });
        }
        let rate = self.clock.rate;
        let outro = last.outlining.outro()?;
        let album = last.subject.entry().album_of(last.source.details.as_deref()?);
        let left = outro.dying.saturating_sub(last.position(self.clock.mixed, rate));
        Some(Fit {
            after: Some(Predecessor { play: last.id, offset: last.offset.frames(rate), outro, album }),
            timeout: Time::Frames(last.speed(settings).takes(left))
                .duration(rate)
                .saturating_sub(OPENING_MARGIN),
        })
    }

    /// Has the tracks in the mixer measured, and tells the mixer how far each can play with no successor.
    pub(super) fn prepare_joins(&mut self, settings: &Settings) {
        for play in self.current.iter_mut().chain(&mut self.upcoming) {
            if play.stage != Stage::InMixer || play.item().is_none() {
                continue;
            }
            if !settings.crossfade_auto {
                play.outlining = Outlining::Unasked;
            } else if let Some(details) = &play.source.details
                && play.outlining.begin(details)
            {
                let entry = play.subject.entry().clone();
                self.requests.push(PlanRequest::Outline { play: play.id, entry, details: details.clone() });
            }
            let played = play.safe_frames(self.clock.rate);
            if play.awaits_next_at != played {
                play.awaits_next_at = played;
                self.orders.push(PlanRequest::Order(Order::AwaitNext { track: play.id, played }));
            }
        }
    }

    /// Withdraws the tracks that are dying away under a fitted join. No command asked for that fade, and
    /// they may still be at their full level.
    pub(super) fn withdraw_overlapped(&mut self, fade: u64) {
        for play in std::mem::take(&mut self.leaving) {
            if self.current.iter().any(|later| later.join.is_some_and(|join| join.after == play.id)) {
                self.withdraw(play, fade);
            } else {
                self.leaving.push(play);
            }
        }
    }
}
