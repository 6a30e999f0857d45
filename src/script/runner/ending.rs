//! Whether a script is over, or never will be.

use super::{Runner, Wait};
use crate::audio::Time;
use crate::base::Outcome;
use crate::player::Stepper;
use crate::script::check::Venue;

const DAY: Time = Time::millis(24 * 3_600_000);

impl Runner<'_> {
    fn has_lines(&self) -> bool {
        self.wait.is_some() || !self.passes.is_done() || self.pipe.is_some()
    }

    /// Returns whether nothing is left that keeps the script alive. From then on `every` is silent.
    pub(super) fn wind_down_if_done(&mut self) -> bool {
        let done = !self.has_lines()
            && !self.schedule.has_appointments()
            && !self.stepper.player.is_playing_music()
            && !self.voices_hold();
        if done {
            self.schedule.stop_repeating();
            if let Some((spot, _)) =
                self.last_standing.take().filter(|&(_, frame)| frame == self.stepper.now())
            {
                let advice =
                    "the script ends before this can fire; put `every` or `key` above a line that takes time";
                self.stepper.player.warn(format!("{spot}: {advice}"));
            }
        }
        done
    }

    /// Whether an effect keeps the script alive.
    fn voices_hold(&self) -> bool {
        self.stepper.player.sounding_voices().any(|voice| !self.repeated.contains(&voice))
    }

    /// Where a script whose days come round for ever is given up. A dry run shows the first, and a `quit`
    /// gets a week to come.
    pub(super) fn end_of_days(&self) -> Option<u64> {
        if !self.stepper.needs_an_end() || !self.schedule.only_recurs() {
            return None;
        }
        let findings = &self.checker.findings;
        let days = if self.schedule.may_quit() || self.has_lines() && findings.has_quit_or_cancel {
            8
        } else if self.checker.venue == Venue::DryRun {
            1
        } else {
            0
        };
        Some(days * DAY.frames(self.rate))
    }

    pub(super) fn refuse_if_endless(&mut self) -> Outcome {
        let now = self.stepper.now();
        if let Some(end) = self.end_of_days() {
            return if now >= end { Err(Stepper::endless()) } else { Ok(()) };
        }
        let until = match &self.wait {
            _ if !self.stepper.needs_an_end() || self.schedule.has_appointments() => return Ok(()),
            Some(Wait::Clock | Wait::Go { .. }) => return Ok(()),
            Some(Wait::For(until)) => Some(until),
            None => None,
        };
        let voices_hold = self.voices_hold();
        if self.endless.is_endless(&self.stepper.player, until, voices_hold, &self.schedule, now) {
            return Err(Stepper::endless());
        }
        Ok(())
    }
}
