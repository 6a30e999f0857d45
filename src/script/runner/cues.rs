//! Sets the cues of `at`, `clock`, `every` and `key`, and fires them.

use jiff::SignedDuration;

use super::Runner;
use super::perform::CommandOrigin;
use crate::audio::Time;
use crate::base::{Failure, Outcome};
use crate::command::Command;
use crate::mixer::VoiceId;
use crate::player::Until;
use crate::script::calendar::day_and_time;
use crate::script::passes::{PassStep, Passes};
use crate::script::schedule::{Appointment, Cue, EveryTurn};
use crate::script::statement::{Statement, When};
use crate::script::{catch_up, rehearsal};

/// Why a cue fires.
#[derive(Clone, Copy)]
pub(super) enum Occasion {
    Key,
    Appointment,
    EveryTime,
    EveryTracks,
    CatchUp {
        /// Otherwise a later programme has taken its place, and it queues nothing.
        is_heard: bool,
        /// Otherwise there is nothing to fade from, and levels are set at once.
        was_playing: bool,
    },
}

impl Runner<'_> {
    pub(super) fn set(&mut self, when: When, cue: Cue) {
        self.pin_clock();
        let now = self.stepper.now();
        match when {
            When::At(time) => {
                let frame = time.frames(self.rate);
                if frame < now && self.late.insert(cue.spot.to_string()) {
                    let advice =
                        "that time has passed, so it runs now; put `at` above the lines that take time";
                    self.stepper.player.warn(format!("{}: {advice}", cue.spot));
                }
                self.schedule.at(frame, cue)
            }
            When::EveryTracks(count) => {
                self.last_standing = Some((cue.spot.clone(), now));
                self.schedule.every_tracks(self.stepper.player.track_counts(), count, cue)
            }
            When::Every(period) => {
                self.last_standing = Some((cue.spot.clone(), now));
                let is_on_the_clock = Time::nearest_frame(self.clock) == now;
                let start =
                    if is_on_the_clock { self.clock } else { Time::Frames(now).nanoframes(self.rate) };
                let first = start + self.stepper.player.draw(period).nanoframes(self.rate);
                self.schedule.every(first, period, self.rate, cue);
            }
            When::Clock(times) => {
                let mut present = self.wall_clock().time_at(now);
                // A rehearsal that starts on the very second of a cue is meant to hear it.
                if now == 0 && !times.catches_up {
                    present = present.saturating_sub(SignedDuration::from_nanos(1)).unwrap_or(present);
                }
                self.schedule.clock(times, present, times.catches_up, cue);
            }
            When::Key(key) => {
                if self.is_real_time() {
                    self.last_standing = Some((cue.spot.clone(), now));
                }
                self.show(&cue.spot, &cue.text);
                self.schedule.bind(key, cue);
            }
        }
    }

    pub(super) fn keep(&mut self, appointment: Appointment) -> Outcome {
        match appointment {
            Appointment::Due(cue) => self.fire(cue, Occasion::Appointment)?,
            Appointment::Missed(cue, due) => {
                let cause =
                    format!("missed at {}, as the clock was set or the machine slept", day_and_time(due));
                self.stepper.player.report(Failure::new(cause).about(&cue.spot));
            }
        }
        Ok(())
    }

    pub(super) fn take_repeat(&mut self, now: u64) -> Option<EveryTurn> {
        let player = &mut self.stepper.player;
        self.schedule
            .take_repeat(now, player.track_counts(), |period| player.draw(period).nanoframes(self.rate))
    }

    pub(super) fn repeat(&mut self, turn: EveryTurn) -> Outcome {
        let before = self.stepper.player.last_voice();
        self.fire(turn.cue, if turn.counts_tracks { Occasion::EveryTracks } else { Occasion::EveryTime })?;
        let player = &self.stepper.player;
        self.repeated.retain(|&voice| !player.is_over(&Until::Voices(vec![voice])));
        self.repeated.extend((before.0 + 1..=player.last_voice().0).map(VoiceId));
        Ok(())
    }

    pub(super) fn catch_up(&mut self) -> Outcome {
        let owed = self.schedule.take_lines_to_catch_up();
        let was_playing = self.stepper.player.is_playing_music();
        let queue_version = self.stepper.player.status().queue_version;
        let first_heard = catch_up::first_heard(&owed);
        for (index, line) in owed.iter().enumerate() {
            self.fire(line.cue.clone(), Occasion::CatchUp { is_heard: index >= first_heard, was_playing })?;
        }
        // Where the files of the last programme are missing, the one before it would have played on.
        for index in (0..first_heard).rev().filter(|&index| catch_up::adds_music(&owed[index])) {
            if self.stepper.player.status().queue_version != queue_version {
                break;
            }
            let later_lines = owed[index + 1..].iter().filter(|line| !catch_up::adds_music(line));
            self.fire(owed[index].cue.clone(), Occasion::CatchUp { is_heard: true, was_playing })?;
            // The programme must not undo a later `stop`.
            for line in later_lines.filter(|line| catch_up::halts_music(line)) {
                self.fire(line.cue.clone(), Occasion::CatchUp { is_heard: true, was_playing })?;
            }
        }
        Ok(())
    }

    /// Performs a cue, which waits for nothing, with all of any file that it includes.
    pub(super) fn fire(&mut self, cue: Cue, occasion: Occasion) -> Outcome {
        let cue_spot = cue.spot.clone();
        let mut passes = Passes::default();
        let mut count = 0;
        let mut next = Some(cue);
        while !self.has_quit && (next.is_some() || !passes.is_done()) {
            let Some(Cue { statement, spot, text, id }) = next.take() else {
                if let PassStep::Line(line) = passes.step(self.stepper.now(), true)?
                    && !self.schedule.has_set(&line, false)
                {
                    next = Some(*line);
                }
                continue;
            };
            let mut command = match statement {
                Statement::Command(command) => command,
                Statement::Scheduled { when, id: own_id, inner } => {
                    self.set(when, Cue { statement: *inner, spot, text, id: own_id.or(id) });
                    continue;
                }
                Statement::Include { file, plays } => {
                    if let Some(script) = self.included(&file, &spot) {
                        passes.include(script, plays, spot, self.stepper.now())?;
                    }
                    continue;
                }
            };
            count += 1;
            let origin = match occasion {
                Occasion::Key => CommandOrigin::Key,
                Occasion::Appointment | Occasion::CatchUp { .. } => CommandOrigin::Appointment,
                Occasion::EveryTime => CommandOrigin::EveryTime { name: format!("{cue_spot}:{count}") },
                Occasion::EveryTracks => CommandOrigin::EveryTracks,
            };
            if let Occasion::CatchUp { is_heard, was_playing } = occasion {
                match &mut command {
                    Command::Add(add) if !is_heard => {
                        self.apply_settings_of(add, &spot);
                        continue;
                    }
                    command if !is_heard && self.lacks_music_for(command) => continue,
                    _ if was_playing => {}
                    Command::Stop { after: None, fade, .. } | Command::Pause { after: None, fade } => {
                        fade.time = Some(Time::ZERO)
                    }
                    command => rehearsal::remove_fade(command),
                }
            }
            self.perform(command, &spot, &text, origin)?;
        }
        Ok(())
    }
}
