//! What a dry run prints.

use std::fmt::Display;

use super::Runner;
use crate::audio::{Time, seconds};
use crate::base::{text, urls};
use crate::script::calendar::day_and_time;
use crate::script::check::Venue;
use crate::track::file_name;

/// A silence that is longer than this is marked.
const LONG_SILENCE: Time = Time::millis(5000);

impl Runner<'_> {
    pub(super) fn show(&mut self, place: impl Display, what: &str) {
        if self.checker.venue != Venue::DryRun {
            return;
        }
        let now = self.stepper.now();
        let goes_by_day = self.pretence.is_some() || self.checker.findings.has_repeating_clock;
        let time_of_day =
            if goes_by_day { Some(day_and_time(self.wall_clock().time_at(now + 1))) } else { None };
        let what = urls::redact_all(what.trim());
        self.audience.timeline(seconds(now, self.rate), time_of_day, &place.to_string(), &what);
    }

    pub(super) fn show_what_has_started(&mut self) {
        if self.checker.venue != Venue::DryRun {
            return;
        }
        if self.stepper.player.is_sounding() {
            self.show_end_of_silence();
        } else {
            self.silent_since.get_or_insert(self.stepper.now());
        }
        if let Some(jingle) = self.stepper.player.take_jingle() {
            self.show("", &format!("* {}", file_name(&jingle)));
        }
        let started = self.stepper.player.track_counts().started;
        if std::mem::replace(&mut self.tracks_shown, started) != started {
            let name = self.stepper.player.status().track.map(|track| track.name()).unwrap_or_default();
            self.show("", &format!("> {name}"));
        }
    }

    fn show_end_of_silence(&mut self) {
        let Some(since) = self.silent_since.take() else { return };
        let length = self.stepper.now() - since;
        if length > LONG_SILENCE.frames(self.rate) {
            let [length, since] = [length, since].map(|frames| text::clock(seconds(frames, self.rate)));
            self.show("", &format!("! silence for {length}, since {since}"));
        }
    }

    pub(super) fn show_end(&mut self) {
        self.show_end_of_silence();
        self.show("", if self.stepper.is_interrupted() { "interrupted" } else { "the end" });
    }

    pub(super) fn show_what_never_ends(&mut self) {
        self.show_end_of_silence();
        let standing: Vec<_> = self.schedule.standing().cloned().collect();
        for cue in standing {
            self.show(&cue.spot, &format!("again and again: {}", cue.text.trim()));
        }
        self.show("", "and so on, for ever");
    }
}
