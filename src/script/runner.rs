//! Runs a script: mix up to the next cue, apply it, go on.
//!
//! On one frame, `at` and `clock` cues go first, then the script's lines, then `every` cues.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use jiff::Timestamp;

use super::check::{Checker, Venue, timeless_loop};
use super::endless::EndlessCheck;
use super::lines::{Cursor, Script, Spot, piped_lines};
use super::schedule::{Cue, Schedule, WallClock, next_time_of_day};
use super::statement::{Statement, When};
use crate::audio::{Plays, Time, seconds};
use crate::base::{Exit, Failure, Kind, Outcome};
use crate::command::{Answer, Command, WaitFor};
use crate::mixer::VoiceId;
use crate::player::{Caller, Stepper, Until};

/// A wait in an endless loop may find nothing to wait for, as when all of its tracks fail.
const MOST_TIMELESS_PASSES: u32 = 100;
/// Loops within loops could otherwise hold one frame for ages.
const MOST_PASSES_AT_ONCE: u32 = 100_000;
/// Lines that are piped in together land on one frame, if each follows the last within this time.
const SAME_BREATH: Duration = Duration::from_millis(15);

/// Those who are told how a script is going.
pub trait Audience {
    fn answer(&mut self, command: &Command, answer: Answer);
    /// A line of a dry run's timeline.
    fn timeline(&mut self, seconds: f64, place: &str, what: &str);
}

/// One file that is being read.
struct Pass {
    cursor: Cursor,
    plays: Plays,
    /// The `include` that asked for it, and the frame on which this pass began.
    origin: Option<(Spot, u64)>,
    /// How many passes in a row before this one took no time.
    timeless: u32,
}

impl Pass {
    fn new(script: Rc<Script>, plays: Plays) -> Self {
        Self { cursor: Cursor::new(script), plays, origin: None, timeless: 0 }
    }
}

enum Wait {
    Clock,
    For(Until),
}

/// Lines from standard input.
struct Pipe {
    lines: Receiver<Outcome<String>>,
    spot: Spot,
    patience: Duration,
}

pub struct Runner<'a> {
    stepper: Stepper<'a>,
    checker: Checker,
    audience: &'a mut dyn Audience,
    rate: u32,
    begun: Timestamp,
    /// The script's clock in nanoframes. While it waits for a time, it is ahead of the output.
    clock: u128,
    passes: Vec<Pass>,
    pipe: Option<Pipe>,
    wait: Option<Wait>,
    schedule: Schedule,
    endless: EndlessCheck,
    /// The lines of `at` that came too late, each of which is warned of once.
    late: HashSet<String>,
    /// The latest `every`, and the frame on which it was set.
    last_every: Option<(Spot, u64)>,
    /// Voices that an `every` fired, which do not keep the script alive.
    repeated: Vec<VoiceId>,
    /// The frame on which a pass last began, and how many did.
    passes_at: (u64, u32),
    tracks_shown: u64,
    has_quit: bool,
    has_errors: bool,
}

impl<'a> Runner<'a> {
    /// `script` has passed `checker`. Without one, lines are read from standard input.
    pub fn new(
        script: Option<Rc<Script>>,
        checker: Checker,
        stepper: Stepper<'a>,
        audience: &'a mut dyn Audience,
    ) -> Outcome<Self> {
        let pipe = || {
            Outcome::Ok(Pipe {
                lines: piped_lines()?,
                spot: Spot { script: Script::piped()?, line: 0 },
                patience: SAME_BREATH,
            })
        };
        Ok(Self {
            pipe: script.is_none().then(pipe).transpose()?,
            passes: script.map(|script| Pass::new(script, Plays::ONCE)).into_iter().collect(),
            rate: stepper.player.rate(),
            stepper,
            checker,
            audience,
            begun: Timestamp::now(),
            clock: 0,
            wait: None,
            schedule: Schedule::default(),
            endless: EndlessCheck::default(),
            late: HashSet::new(),
            last_every: None,
            repeated: Vec::new(),
            passes_at: (0, 0),
            tracks_shown: 0,
            has_quit: false,
            has_errors: false,
        })
    }

    pub fn run(mut self) -> Outcome<Exit> {
        let outcome = self.play();
        match (outcome, self.checker.venue) {
            (Err(failure), Venue::DryRun) if failure.kind == Kind::Endless => {
                self.show("", "and so on, for ever")
            }
            (outcome, _) => outcome.map(|()| self.show("", "the end"))?,
        }

        let exit = self.stepper.finish()?;
        Ok(if self.has_errors { exit.max(Exit::Usage) } else { exit })
    }

    fn play(&mut self) -> Outcome {
        while !self.has_quit && !self.stepper.must_end() {
            if self.stepper.is_opening() {
                self.stepper.step(None)?;
                continue;
            }
            self.show_new_track();
            let (now, wall) = (self.stepper.now(), self.wall_clock());
            if let Some(cue) = self.schedule.take_appointment(now, || wall) {
                self.perform(cue, false)?;
            } else if self.is_free() && (!self.passes.is_empty() || self.pipe.is_some()) && self.read_on()? {
                self.stepper.serve();
            } else if self.is_done() && self.stepper.player.sounding_voices().next().is_none() {
                break;
            } else if let Some((cue, by_tracks)) =
                self.schedule.take_repeat(now, self.stepper.player.track_counts())
            {
                self.repeat(cue, by_tracks)?;
            } else {
                self.refuse_if_endless()?;
                let line = matches!(self.wait, Some(Wait::Clock)).then(|| Time::nearest_frame(self.clock));
                self.stepper.step(self.schedule.next_frame(|| wall).into_iter().chain(line).min())?;
            }
        }
        Ok(())
    }

    fn wall_clock(&mut self) -> WallClock {
        match self.checker.venue {
            Venue::Device => {
                WallClock { time: Timestamp::now(), frame: self.stepper.audible(), rate: self.rate }
            }
            _ => WallClock { time: self.begun, frame: 0, rate: self.rate },
        }
    }

    /// Whether the next line may run. The clock keeps its fraction of a frame only across timed waits.
    fn is_free(&mut self) -> bool {
        let now = self.stepper.now();
        self.wait.take_if(|wait| match wait {
            Wait::Clock => Time::nearest_frame(self.clock) <= now,
            Wait::For(until) => self.stepper.player.is_over(until),
        });
        if self.wait.is_none() && Time::nearest_frame(self.clock) != now {
            self.clock = Time::Frames(now).nanoframes(self.rate);
        }
        self.wait.is_none()
    }

    /// Whether nothing is left that keeps the script alive. From then on `every` is silent.
    fn is_done(&mut self) -> bool {
        let has_lines = self.wait.is_some() || !self.passes.is_empty() || self.pipe.is_some();
        let done = !has_lines
            && !self.schedule.has_appointments()
            && !self.stepper.player.is_playing_music()
            && !self.voices_hold();
        if done {
            self.schedule.stop_repeating();
            if let Some((spot, _)) = self.last_every.take().filter(|&(_, frame)| frame == self.stepper.now())
            {
                let advice = "the script ends before this can fire; put `every` above a line that takes time";
                self.stepper.player.warn(format!("{spot}: {advice}"));
            }
        }
        done
    }

    /// Whether an effect keeps the script alive.
    fn voices_hold(&self) -> bool {
        self.stepper.player.sounding_voices().any(|voice| !self.repeated.contains(&voice))
    }

    fn needs_an_end(&self) -> bool {
        self.checker.venue != Venue::Device && !self.stepper.has_limit()
    }

    fn refuse_if_endless(&mut self) -> Outcome {
        let until = match &self.wait {
            _ if !self.needs_an_end() || self.schedule.has_appointments() => return Ok(()),
            Some(Wait::Clock) => return Ok(()),
            Some(Wait::For(until)) => Some(until),
            None => None,
        };
        let (now, voices_hold) = (self.stepper.now(), self.voices_hold());
        match self.endless.is_endless(&self.stepper.player, until, voices_hold, &self.schedule, now) {
            true => Err(Stepper::endless()),
            false => Ok(()),
        }
    }

    /// Takes a step through the lines. Returns false if it has to wait for a pipe, with the clock running.
    fn read_on(&mut self) -> Outcome<bool> {
        let Some(pass) = self.passes.last_mut() else { return self.read_pipe() };
        match pass.cursor.next() {
            Some((spot, text)) => {
                if let Some(statement) = Statement::parse(&text).map_err(|failure| spot.blame(failure))? {
                    self.perform_line(Cue { statement, spot, text })?;
                }
            }
            None => self.end_pass()?,
        }
        Ok(true)
    }

    fn end_pass(&mut self) -> Outcome {
        let (Some(mut pass), now) = (self.passes.pop(), self.stepper.now()) else { return Ok(()) };
        let Some((spot, began)) = pass.origin.take().filter(|_| pass.plays != Plays::ONCE) else {
            return Ok(());
        };
        pass.plays = match pass.plays {
            Plays::Times(count) => Plays::Times(count - 1),
            Plays::Forever if self.needs_an_end() && !self.schedule.may_quit() && began < now => {
                return Err(Stepper::endless());
            }
            Plays::Forever => Plays::Forever,
        };
        pass.timeless = if began == now { pass.timeless + 1 } else { 0 };
        if pass.plays == Plays::Forever && pass.timeless > MOST_TIMELESS_PASSES {
            return Err(spot.blame(timeless_loop()));
        }
        pass.cursor.rewind();
        self.begin_pass(pass, spot)
    }

    fn begin_pass(&mut self, pass: Pass, spot: Spot) -> Outcome {
        let now = self.stepper.now();
        self.passes_at = (now, if self.passes_at.0 == now { self.passes_at.1 + 1 } else { 1 });

        if self.passes_at.1 > MOST_PASSES_AT_ONCE {
            return Err(
                spot.blame(Failure::new("more than the limit of 100,000 includes with no time passing"))
            );
        }
        self.passes.push(Pass { origin: Some((spot, now)), ..pass });
        Ok(())
    }

    fn read_pipe(&mut self) -> Outcome<bool> {
        let Some(pipe) = &mut self.pipe else { return Ok(true) };
        let line = match pipe.lines.recv_timeout(pipe.patience) {
            Ok(line) => line,
            Err(RecvTimeoutError::Disconnected) => {
                self.pipe = None;
                return Ok(true);
            }
            Err(RecvTimeoutError::Timeout) if self.checker.venue != Venue::Device => return Ok(true),
            Err(RecvTimeoutError::Timeout) => {
                pipe.patience = Duration::ZERO;
                return Ok(false);
            }
        };
        (pipe.spot.line, pipe.patience) = (pipe.spot.line + 1, SAME_BREATH);
        let spot = pipe.spot.clone();
        match line.and_then(|text| Ok((Statement::parse(&text)?, text))) {
            Err(failure) => self.report(spot.blame(failure)),
            Ok((None, _)) => {}
            Ok((Some(statement), text)) => match self.checker.check_one(&statement, &spot) {
                errors if errors.is_empty() => self.perform_line(Cue { statement, spot, text })?,
                errors => errors.into_iter().for_each(|error| self.report(error)),
            },
        }
        Ok(true)
    }

    fn perform_line(&mut self, cue: Cue) -> Outcome {
        self.endless = EndlessCheck::default();
        if let Statement::Command(Command::Wait { what: WaitFor::Time(time), .. }) = cue.statement {
            self.show(&cue.spot.to_string(), &cue.text);
            self.clock += time.nanoframes(self.rate);
            self.wait = Some(Wait::Clock);
        } else {
            self.wait = self.perform(cue, false)?.map(Wait::For);
        }
        Ok(())
    }

    fn repeat(&mut self, cue: Cue, by_tracks: bool) -> Outcome {
        let before = self.stepper.player.last_voice();
        self.perform(cue, by_tracks)?;
        let player = &self.stepper.player;
        self.repeated.retain(|&voice| !player.is_over(&Until::Voices(vec![voice])));
        self.repeated.extend(Some(player.last_voice()).filter(|&voice| voice != before));
        Ok(())
    }

    /// Returns what a line would have to wait for. Scheduled cues wait for nothing.
    fn perform(&mut self, cue: Cue, only_between_tracks: bool) -> Outcome<Option<Until>> {
        let Cue { statement, spot, text } = cue;
        let command = match statement {
            Statement::Command(command) => command,
            Statement::Scheduled(when, inner) => {
                return self.set(when, Cue { statement: *inner, spot, text }).map(|()| None);
            }
            Statement::Include { file, plays } => {
                let script = self.checker.included(&file, &spot).map_err(|failure| spot.blame(failure))?;
                return self.begin_pass(Pass::new(script, plays), spot).map(|()| None);
            }
        };
        self.show(&spot.to_string(), &text);
        let is_dry = self.checker.venue == Venue::DryRun;
        self.has_quit |= matches!(command, Command::Quit);
        if self.has_quit || is_dry && matches!(command, Command::Save { .. } | Command::Library(_)) {
            return Ok(None);
        }
        let in_a_hurry = self.checker.venue == Venue::Device;
        let caller = Caller {
            folder: Some(&spot.script.folder),
            only_between_tracks,
            in_a_hurry,
            ..Caller::default()
        };
        let (reply, until) = self.stepper.run(command.clone(), caller);
        reply.problems.into_iter().for_each(|problem| self.report(spot.blame(problem)));
        if !is_dry {
            self.audience.answer(&command, reply.answer);
        }
        Ok(until)
    }

    fn set(&mut self, when: When, cue: Cue) -> Outcome {
        let now = self.stepper.now();
        if matches!(when, When::Every(_) | When::EveryTracks(_)) {
            self.last_every = Some((cue.spot.clone(), now));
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
                self.schedule.every_tracks(self.stepper.player.track_counts(), count, cue)
            }
            When::Every(period) => {
                let clock = Some(self.clock).filter(|&clock| Time::nearest_frame(clock) == now);
                self.schedule.every(
                    clock.unwrap_or(Time::Frames(now).nanoframes(self.rate)),
                    period.nanoframes(self.rate),
                    cue,
                );
            }
            When::Clock(time) => {
                let wall = self.wall_clock();
                let present = wall
                    .time
                    .saturating_add(Time::Frames(now - wall.frame).duration(self.rate))
                    .unwrap_or(wall.time);
                let due =
                    next_time_of_day(&jiff::ZonedDateTime::new(present, jiff::tz::TimeZone::system()), time);
                self.schedule.at_time(due.map_err(|failure| cue.spot.blame(failure))?, cue);
            }
        }
        Ok(())
    }

    fn report(&mut self, failure: Failure) {
        self.has_errors = true;
        self.stepper.player.report(failure);
    }

    fn show(&mut self, place: &str, what: &str) {
        if self.checker.venue == Venue::DryRun {
            self.audience.timeline(
                seconds(self.stepper.now(), self.rate),
                place,
                &crate::base::text::without_passwords(what.trim()),
            );
        }
    }

    fn show_new_track(&mut self) {
        let started = self.stepper.player.track_counts().started;
        if self.checker.venue == Venue::DryRun
            && std::mem::replace(&mut self.tracks_shown, started) != started
        {
            let name = self.stepper.player.status().track.map(|track| track.name()).unwrap_or_default();
            self.show("", &format!("> {name}"));
        }
    }
}
