//! Carries out one line or cue.

use std::time::Instant;

use jiff::SignedDuration;

use super::{LOOK_AHEAD, Runner, Wait};
use crate::audio::Time;
use crate::base::{Failure, Outcome};
use crate::command::{Command, WaitFor};
use crate::mixer::VoiceId;
use crate::player::{Caller, Until};
use crate::script::calendar::day_and_time;
use crate::script::check::Venue;
use crate::script::endless::EndlessCheck;
use crate::script::passes::Step;
use crate::script::rehearsal::Fate;
use crate::script::schedule::{Appointment, Cue};
use crate::script::statement::{Statement, When};

impl Runner<'_> {
    pub(super) fn perform_line(&mut self, Cue { statement, spot, text }: Cue) -> Outcome {
        self.endless = EndlessCheck::default();
        // Lines may follow each other more quickly than it is worth looking ahead.
        self.look_ahead_at = self.look_ahead_at.min(Instant::now() + LOOK_AHEAD / 50);
        let statement = match self.rehearsal.fate_of(statement) {
            Fate::Run(statement) => statement,
            Fate::Skip => return Ok(()),
            Fate::Configure { mut change, seed } => {
                let resolved = change.resolve(Some(&spot.script.folder), self.rate);
                return resolved
                    .and_then(|()| self.stepper.player.configure(&change, seed))
                    .map_err(|it| spot.blame(it));
            }
        };
        match statement {
            Statement::Command(Command::Wait { what: WaitFor::Time(times), .. }) => {
                self.show(&spot.to_string(), &text);
                self.pin_clock();
                self.clock += self.stepper.player.draw(times).nanoframes(self.rate);
                self.wait = Some(Wait::Clock);
            }
            Statement::Command(Command::Wait { what: WaitFor::Go, id }) => {
                self.show(&spot.to_string(), &text);
                self.wait = self
                    .is_real_time()
                    .then(|| Wait::For(self.stepper.player.wait_for_go(id.unwrap_or_default())));
            }
            statement => self.wait = self.perform(Cue { statement, spot, text }, false)?.map(Wait::For),
        }
        Ok(())
    }

    pub(super) fn keep(&mut self, appointment: Appointment) -> Outcome {
        match appointment {
            Appointment::Due(cue) => self.fire(cue, false)?,
            Appointment::Missed(cue, due) => {
                let cause =
                    format!("missed at {}, as the clock was set or the machine slept", day_and_time(due));
                self.stepper.player.report(Failure::new(cause).about(&cue.spot));
            }
        }
        Ok(())
    }

    pub(super) fn repeat(&mut self, cue: Cue, by_tracks: bool) -> Outcome {
        let before = self.stepper.player.last_voice();
        self.fire(cue, by_tracks)?;
        let player = &self.stepper.player;
        self.repeated.retain(|&voice| !player.is_over(&Until::Voices(vec![voice])));
        self.repeated.extend((before.0 + 1..=player.last_voice().0).map(VoiceId));
        Ok(())
    }

    /// Performs a cue that was scheduled, which waits for nothing, with all of any file that it includes.
    pub(super) fn fire(&mut self, cue: Cue, only_between_tracks: bool) -> Outcome {
        let (depth, mut next) = (self.passes.depth(), Some(cue));
        while !self.has_quit && (next.is_some() || self.passes.depth() > depth) {
            let Some(Cue { statement, spot, text }) = next.take() else {
                if let Step::Line(cue) = self.passes.step(self.stepper.now(), true)? {
                    next = Some(*cue).filter(|cue| !self.schedule.repeats(cue));
                }
                continue;
            };
            if let Fate::Run(statement) = self.rehearsal.fate_of(statement) {
                self.perform(Cue { statement, spot, text }, only_between_tracks)?;
            }
        }
        Ok(())
    }

    /// Returns what a line would have to wait for.
    fn perform(
        &mut self,
        Cue { statement, spot, text }: Cue,
        only_between_tracks: bool,
    ) -> Outcome<Option<Until>> {
        let command = match statement {
            Statement::Command(command) => command,
            Statement::Scheduled(when, inner) => {
                self.set(when, Cue { statement: *inner, spot, text });
                return Ok(None);
            }
            Statement::Include { file, plays } => {
                let script = self.checker.included(&file, &spot).map_err(|failure| spot.blame(failure))?;
                return self.passes.include(script, plays, spot, self.stepper.now()).map(|()| None);
            }
        };
        self.show(&spot.to_string(), &text);
        let (is_dry, writes) = (
            self.checker.venue == Venue::DryRun,
            matches!(command, Command::Save { .. } | Command::Library(_)),
        );
        self.has_quit |= matches!(command, Command::Quit);
        // Where no `wait go` waits, there is none for a `go` to end.
        if self.has_quit || is_dry && writes || matches!(command, Command::Go { .. }) && !self.is_real_time()
        {
            return Ok(None);
        } else if writes {
            self.checker.ahead.forget();
        }
        let folder = &spot.script.folder;
        let expansion = self.checker.ahead.expansion(&command, folder).and_then(Result::ok);
        let in_a_hurry = self.is_real_time();
        let caller =
            Caller { folder: Some(folder), expansion, only_between_tracks, in_a_hurry, ..Caller::default() };
        let (reply, until) = self.stepper.run(command.clone(), caller);
        reply.problems.into_iter().for_each(|problem| self.report(spot.blame(problem)));
        if !is_dry {
            self.audience.answer(&command, reply.answer);
        }
        Ok(until)
    }

    /// What is timed from here counts from the frame on which the lines before it really land.
    fn pin_clock(&mut self) {
        let now = self.stepper.pinned_now();
        if self.wait.is_none() && Time::nearest_frame(self.clock) != now {
            self.clock = Time::Frames(now).nanoframes(self.rate);
        }
    }

    fn set(&mut self, when: When, cue: Cue) {
        self.pin_clock();
        let (now, commands) =
            (self.stepper.now(), self.checker.commands_in(&cue.statement, &cue.spot.script));
        if matches!(when, When::Every(_) | When::EveryTracks(_))
            || matches!(when, When::Key(_)) && self.is_real_time()
        {
            self.last_standing = Some((cue.spot.clone(), now));
        }
        match when {
            When::At(time) => {
                if time.frames(self.rate) < now && self.late.insert(cue.spot.to_string()) {
                    let advice =
                        "that time has passed, so it runs now; put `at` above the lines that take time";
                    self.stepper.player.warn(format!("{}: {advice}", cue.spot));
                }
                self.schedule.at(time.frames(self.rate), cue)
            }
            When::EveryTracks(count) => {
                self.schedule.every_tracks(self.stepper.player.track_counts(), count, cue, commands)
            }
            When::Every(period) => {
                let clock = Some(self.clock).filter(|&clock| Time::nearest_frame(clock) == now);
                let first = clock.unwrap_or(Time::Frames(now).nanoframes(self.rate))
                    + self.stepper.player.draw(period).nanoframes(self.rate);
                self.schedule.every(first, (period, self.rate), cue, commands);
            }
            When::Clock(times) => {
                // A rehearsal that starts on the very second of a cue is meant to hear it.
                let is_inclusive = now == 0 && !times.catches_up;
                let present = self.wall_clock().time_at(now);
                let present = present
                    .saturating_sub(SignedDuration::from_nanos(is_inclusive.into()))
                    .unwrap_or(present);
                self.schedule.clock(times, present, cue, &commands);
            }
            When::Key(key) => {
                self.show(&cue.spot.to_string(), &cue.text);
                self.schedule.bind(key, cue);
            }
        }
    }
}
