//! Runs a script: mix up to the next cue, apply it, go on.
//!
//! On one frame, `at` and `clock` cues go first, then the script's lines, then `every` cues.

mod ending;
mod perform;
mod timeline;

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

use super::ahead::FRESH;
use super::calendar::LocalTime;
use super::check::{Checker, Venue};
use super::endless::EndlessCheck;
use super::lines::{Script, Spot};
use super::passes::{Passes, Step};
use super::pipe::{Arrival, Pipe, SAME_BREATH};
use super::rehearsal::Rehearsal;
use super::schedule::{Cue, Schedule, WallClock};
use crate::audio::Time;
use crate::base::{Exit, Failure, Kind, Outcome};
use crate::command::{Answer, Command, KeyName};
use crate::mixer::VoiceId;
use crate::player::{Stepper, Until};

const CUES_ON_THE_AGENDA: usize = 3;
/// How often it looks for slow lines to come, while no line runs.
const LOOK_AHEAD: Duration = Duration::from_secs(5);

/// Those who are told how a script is going, and who may press its keys.
pub trait Audience {
    fn answer(&mut self, command: &Command, answer: Answer);
    /// A line of a dry run's timeline, with the time of day if the script goes by that.
    fn timeline(&mut self, seconds: f64, time_of_day: Option<String>, place: &str, what: &str);
    /// The next cues, and what each key does.
    fn agenda(&mut self, cues: Vec<String>, keys: Vec<(KeyName, String)>);
    fn take_key(&mut self) -> Option<KeyName>;
}

/// Where and when a script begins.
pub struct Outset {
    /// Of a `wait go`.
    pub label: Option<String>,
    pub now: Option<LocalTime>,
}

enum Wait {
    Clock,
    For(Until),
}

pub struct Runner<'a> {
    stepper: Stepper<'a>,
    checker: Checker,
    audience: &'a mut dyn Audience,
    rate: u32,
    begun: Timestamp,
    /// How far the pretended time of day lies from the real one.
    pretence: Option<SignedDuration>,
    /// The script's clock in nanoframes. While it waits for a time, it is ahead of the output.
    clock: u128,
    passes: Passes,
    pipe: Option<Pipe>,
    rehearsal: Rehearsal,
    wait: Option<Wait>,
    schedule: Schedule,
    /// The cues of keys, until they have been prepared.
    pressed: VecDeque<Cue>,
    /// When to look for slow lines next.
    look_ahead_at: Instant,
    endless: EndlessCheck,
    /// The lines of `at` that came too late, each of which is warned of once.
    late: HashSet<String>,
    /// The latest `every` or `key`, and the frame on which it was set.
    last_standing: Option<(Spot, u64)>,
    /// Voices that an `every` fired, which do not keep the script alive.
    repeated: Vec<VoiceId>,
    tracks_shown: u64,
    has_quit: bool,
    has_errors: bool,
}

impl<'a> Runner<'a> {
    /// `script` has passed `checker`. Without one, lines are read from standard input.
    pub fn new(
        (script, checker): (Option<Rc<Script>>, Checker),
        Outset { label, now }: Outset,
        stepper: Stepper<'a>,
        audience: &'a mut dyn Audience,
    ) -> Outcome<Self> {
        Ok(Self {
            pipe: script.is_none().then(Pipe::open).transpose()?,
            passes: Passes::of(script),
            rehearsal: Rehearsal::from(label),
            rate: stepper.player.rate(),
            stepper,
            checker,
            audience,
            begun: now.map_or_else(Timestamp::now, |now| now.0),
            pretence: now.map(|now| now.0.duration_since(Timestamp::now())),
            clock: 0,
            wait: None,
            schedule: Schedule::default(),
            pressed: VecDeque::new(),
            look_ahead_at: Instant::now(),
            endless: EndlessCheck::default(),
            late: HashSet::new(),
            last_standing: None,
            repeated: Vec::new(),
            tracks_shown: 0,
            has_quit: false,
            has_errors: false,
        })
    }

    pub fn run(mut self) -> Outcome<Exit> {
        match self.play() {
            Err(failure) if failure.kind == Kind::Endless && self.checker.venue == Venue::DryRun => {
                let standing = Vec::from_iter(self.schedule.standing().cloned());
                standing.iter().for_each(|cue| {
                    self.show(&cue.spot.to_string(), &format!("again and again: {}", cue.text.trim()))
                });
                self.show("", "and so on, for ever")
            }
            outcome => outcome.map(|()| {
                self.show("", if self.stepper.is_interrupted() { "interrupted" } else { "the end" })
            })?,
        }
        let exit = self.stepper.finish()?;
        Ok(if self.has_errors { exit.max(Exit::Usage) } else { exit })
    }

    fn is_real_time(&self) -> bool {
        self.checker.venue == Venue::RealTime
    }

    fn play(&mut self) -> Outcome {
        while !self.has_quit && !self.stepper.must_end() {
            if self.stepper.is_opening() {
                self.stepper.step(None)?;
                continue;
            }
            self.show_what_has_started();
            let (now, wall) = (self.stepper.now(), self.wall_clock());
            if let Some(appointment) = self.schedule.take_appointment(now, wall) {
                self.keep(appointment)?;
            } else if self.end_wait_if_over() && self.read_on()? {
                self.stepper.serve();
            } else if let Some(cue) = self.schedule.take_catch_up().or_else(|| self.take_pressed()) {
                self.fire(cue, false)?;
            } else if self.wind_down_if_done() && self.stepper.player.sounding_voices().next().is_none() {
                break;
            } else if let Some((cue, by_tracks)) = self.take_repeat(now) {
                self.repeat(cue, by_tracks)?;
            } else {
                self.refuse_if_endless()?;
                self.look_ahead(wall);
                let line = matches!(self.wait, Some(Wait::Clock)).then(|| Time::nearest_frame(self.clock));
                let goals = [self.schedule.next_frame(wall), line, self.end_of_days()];
                self.stepper.step(goals.into_iter().flatten().min())?;
            }
        }
        Ok(())
    }

    fn wall_clock(&mut self) -> WallClock {
        let (time, frame) = match self.is_real_time() && (self.pretence.is_none() || self.stepper.now() > 0) {
            true => (
                Timestamp::now().saturating_add(self.pretence.unwrap_or_default()).ok(),
                self.stepper.audible(),
            ),
            false => (None, 0),
        };
        WallClock { time: time.unwrap_or(self.begun), frame, rate: self.rate }
    }

    /// Returns whether the next line may run. The clock keeps its fraction of a frame only across timed waits.
    fn end_wait_if_over(&mut self) -> bool {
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

    /// Has slow lines prepared before they come, and tells the audience what is to come.
    fn look_ahead(&mut self, wall: WallClock) {
        if !self.is_real_time() {
            return;
        }
        if std::mem::take(&mut self.schedule.has_changed) {
            let keys = self.schedule.keys().iter().map(|(&key, cue)| (key, cue.gist())).collect();
            self.audience.agenda(self.schedule.agenda(wall, CUES_ON_THE_AGENDA), keys);
        }
        if self.look_ahead_at <= Instant::now() {
            self.look_ahead_at = Instant::now() + LOOK_AHEAD;
            let checker = &self.checker;
            let of_cues = self
                .schedule
                .due_within(FRESH, wall)
                .flat_map(|it| checker.commands_in(&it.statement, &it.spot.script));
            let all = self.passes.cursors().flat_map(|cursor| checker.commands_after(cursor)).chain(of_cues);
            for (command, folder) in
                Vec::from_iter(all.filter(|(command, _)| matches!(command, Command::Add(_))).take(16))
            {
                self.checker.ahead.want(&command, &folder, Duration::ZERO);
            }
        }
    }

    /// Whether a cue that came from a person can run with no delay. Otherwise it is being prepared.
    fn is_prepared(&mut self, cue: &Cue, timeout: Duration) -> bool {
        let commands = self.checker.commands_in(&cue.statement, &cue.spot.script);
        let until = Instant::now() + timeout;
        let is_ready = |(command, folder): &(Command, PathBuf)| {
            self.checker.ahead.want(command, folder, until.saturating_duration_since(Instant::now()))
        };
        // Not `all`: each of them has to be started.
        commands.iter().map(is_ready).filter(|is_ready| !is_ready).count() == 0
    }

    fn take_pressed(&mut self) -> Option<Cue> {
        let new = self.audience.take_key().and_then(|key| self.schedule.keys().get(&key).cloned());
        let timeout = if new.is_some() { SAME_BREATH } else { Duration::ZERO };
        self.pressed.extend(new);
        let first = self.pressed.pop_front()?;
        if self.is_prepared(&first, timeout) {
            return Some(first);
        }
        self.pressed.push_front(first);
        None
    }

    fn take_repeat(&mut self, now: u64) -> Option<(Cue, bool)> {
        let (player, rate) = (&mut self.stepper.player, self.rate);
        self.schedule.take_repeat(now, player.track_counts(), |period| player.draw(period).nanoframes(rate))
    }

    /// Takes a step through the lines. Returns false if there is none to take, and the clock has to run.
    fn read_on(&mut self) -> Outcome<bool> {
        if self.passes.depth() == 0 {
            return self.read_pipe();
        }
        match self.passes.step(self.stepper.now(), !self.rehearsal.is_skipping())? {
            // It would pile up.
            Step::Line(cue) if self.passes.is_in_endless_loop() && self.schedule.repeats(&cue) => {}
            Step::Line(cue) => self.perform_line(*cue)?,
            Step::EndlessTurn
                if self.stepper.needs_an_end()
                    && !self.schedule.may_quit()
                    && !self.schedule.only_recurs() =>
            {
                return Err(Stepper::endless());
            }
            _ => {}
        }
        Ok(true)
    }

    fn read_pipe(&mut self) -> Outcome<bool> {
        let (Some(mut pipe), is_real_time) = (self.pipe.take(), self.is_real_time()) else {
            return Ok(false);
        };
        let (mut has_read, mut due) = (true, None);
        match pipe.next(is_real_time) {
            Arrival::End => return Ok(true),
            Arrival::NothingYet => has_read = !is_real_time,
            Arrival::Line(Err(failure)) => self.report(failure),
            Arrival::Line(Ok(Some(cue))) if is_real_time && !self.is_prepared(&cue, pipe.timeout()) => {
                pipe.hold(cue);
                has_read = false;
            }
            Arrival::Line(Ok(cue)) => due = cue,
        }
        self.pipe = Some(pipe);
        if let Some(cue) = due {
            match self.checker.check_one(&cue.statement, &cue.spot) {
                errors if errors.is_empty() => self.perform_line(*cue)?,
                errors => errors.into_iter().for_each(|error| self.report(error)),
            }
        }
        Ok(has_read)
    }

    fn report(&mut self, failure: Failure) {
        self.has_errors = true;
        self.stepper.player.report(failure);
    }
}
