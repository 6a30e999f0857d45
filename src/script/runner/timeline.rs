//! What a dry run prints.

use super::Runner;
use crate::audio::seconds;
use crate::base::text::without_passwords;
use crate::script::calendar::day_and_time;
use crate::script::check::Venue;

impl Runner<'_> {
    pub(super) fn show(&mut self, place: &str, what: &str) {
        if self.checker.venue == Venue::DryRun {
            let (now, goes_by_day) =
                (self.stepper.now(), self.pretence.is_some() || self.checker.findings.has_repeating_clock);
            let time_of_day = goes_by_day.then(|| day_and_time(self.wall_clock().time_at(now + 1)));
            self.audience.timeline(
                seconds(now, self.rate),
                time_of_day,
                place,
                &without_passwords(what.trim()),
            );
        }
    }

    pub(super) fn show_what_has_started(&mut self) {
        if self.checker.venue != Venue::DryRun {
            return;
        }
        if let Some(jingle) = self.stepper.player.take_jingle() {
            self.show("", &format!("* {}", jingle.rsplit('/').next().unwrap_or_default()));
        }
        let started = self.stepper.player.track_counts().started;
        if std::mem::replace(&mut self.tracks_shown, started) != started {
            let name = self.stepper.player.status().track.map(|track| track.name()).unwrap_or_default();
            self.show("", &format!("> {name}"));
        }
    }
}
