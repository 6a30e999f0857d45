//! Runs a script: mix up to the next cue, apply it, go on.
//!
//! On one frame, `at` and `clock` cues go first, then the script's lines, then `every` cues.

mod cues;
mod ending;
mod operator;
mod perform;
mod prepare;
mod reload;
mod timeline;

use std::collections::{HashSet, VecDeque};
use std::time::Instant;

use crossbeam_channel::Receiver;
use jiff::{SignedDuration, Timestamp};

use super::calendar::LocalTime;
use super::check::{Checker, Venue};
use super::endless::EndlessCheck;
use super::lines::Spot;
use super::outline::LinePath;
use super::passes::{PassStep, Passes};
use super::pipe::{PipeArrival, ScriptPipe};
use super::rehearsal::ChangedSettings;
use super::schedule::{Cue, Schedule, WallClock};
use super::sheet::CueSheet;
use crate::audio::Time;
use crate::base::{Exit, Failure, Kind, Outcome};
use crate::command::{Answer, Command, KeyName};
use crate::mixer::VoiceId;
use crate::player::{OperatorRequest, Stepper, Until};
use reload::{OldText, Reloads};

/// Those who are told how a script is going, and who may press its keys.
pub trait Audience {
    fn answer(&mut self, command: &Command, answer: Answer);
    /// A line of a dry run's timeline, with the time of day if the script goes by that.
    fn timeline(&mut self, seconds: f64, time_of_day: Option<String>, place: &str, what: &str);
    /// The next cues, and what each key does.
    fn agenda(&mut self, cues: Vec<String>, keys: Vec<(KeyName, String)>);
    fn take_key(&mut self) -> Option<KeyName>;
}

/// What a script begins with.
pub struct ScriptStart {
    /// What `checker` has made of the script. Without it, lines are read from standard input.
    pub sheet: Option<CueSheet>,
    pub checker: Checker,
    /// The label of the cue to begin at.
    pub from: Option<String>,
    pub now: Option<LocalTime>,
    pub requests: Receiver<OperatorRequest>,
}

/// What the lines are waiting for.
enum Wait {
    Clock,
    For(Until),
    Go { label: Option<String> },
}

/// The cue up to which lines are passed over.
enum SkipTarget {
    Path(LinePath),
    /// The cues of a pipe are not known ahead.
    Label(String),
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
    /// The furthest frame on which cues have fired. On a device, `now` may have gone back since.
    furthest_frame: u64,

    sheet: Option<CueSheet>,
    passes: Passes,
    pipe: Option<ScriptPipe>,
    wait: Option<Wait>,
    schedule: Schedule,

    incoming: Receiver<OperatorRequest>,
    requests: VecDeque<OperatorRequest>,
    /// The cues of keys, until they have been prepared.
    pressed: VecDeque<Cue>,
    skipping_to: Option<SkipTarget>,
    /// Whether lines have been passed over, so that what they would have started is not there.
    has_moved: bool,
    /// Whether lines may be reached a second time, though they are in no loop.
    has_gone_back: bool,
    /// Whether the settings may differ from those that the lines above the standby give.
    has_missed_settings: bool,
    changed_settings: ChangedSettings,
    reloads: Reloads,
    old_text: Option<OldText>,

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
    /// The frame since which a dry run has had no sound.
    silent_since: Option<u64>,
    has_quit: bool,
    /// The exit code that lines which failed have earned. It stands even if the operator quits.
    exit: Exit,
}

impl<'a> Runner<'a> {
    pub fn new(
        script_start: ScriptStart,
        stepper: Stepper<'a>,
        audience: &'a mut dyn Audience,
    ) -> Outcome<Self> {
        let ScriptStart { sheet, checker, from, now, requests } = script_start;
        let skipping_to = match (from, &sheet) {
            (Some(label), Some(sheet)) => Some(SkipTarget::Path(sheet[sheet.find(&label, 0)?].path())),
            (Some(label), None) => Some(SkipTarget::Label(label)),
            (None, _) => None,
        };
        Ok(Self {
            rate: stepper.player.rate(),
            stepper,
            checker,
            audience,
            begun: now.map_or_else(Timestamp::now, |now| now.0),
            pretence: now.map(|now| now.0.duration_since(Timestamp::now())),
            clock: 0,
            furthest_frame: 0,
            passes: sheet.as_ref().map(|sheet| Passes::of(sheet.script.clone())).unwrap_or_default(),
            pipe: if sheet.is_none() { Some(ScriptPipe::open()?) } else { None },
            sheet,
            wait: None,
            schedule: Schedule::default(),
            incoming: requests,
            requests: VecDeque::new(),
            pressed: VecDeque::new(),
            has_moved: skipping_to.is_some(),
            has_gone_back: false,
            skipping_to,
            has_missed_settings: false,
            changed_settings: ChangedSettings::default(),
            reloads: Reloads::default(),
            old_text: None,
            look_ahead_at: Instant::now(),
            endless: EndlessCheck::default(),
            late: HashSet::new(),
            last_standing: None,
            repeated: Vec::new(),
            tracks_shown: 0,
            silent_since: None,
            has_quit: false,
            exit: Exit::Done,
        })
    }

    pub fn run(mut self) -> Outcome<Exit> {
        self.pass_on_warnings();
        self.show_cues();
        match self.play() {
            Ok(()) => self.show_end(),
            Err(failure) if failure.kind == Kind::Endless && self.checker.venue == Venue::DryRun => {
                self.show_what_never_ends()
            }
            Err(failure) => return Err(failure),
        }
        Ok(self.stepper.finish()?.max(self.exit))
    }

    fn is_real_time(&self) -> bool {
        self.checker.venue == Venue::RealTime
    }

    fn play(&mut self) -> Outcome {
        while !self.has_quit && !self.stepper.must_end() {
            if self.stepper.is_opening() {
                if !self.obey_if_urgent()? {
                    self.stepper.step(None)?;
                }
                continue;
            }
            self.show_what_has_started();
            let now = self.stepper.now();
            let wall = self.wall_clock();
            self.furthest_frame = self.furthest_frame.max(now);
            if let Some(appointment) = self.schedule.take_appointment(now, wall) {
                self.keep(appointment)?;
            } else if self.end_wait_if_over() && self.read_on()? {
                self.stepper.serve();
                // A pipe may never run dry.
                if self.pipe.is_some() {
                    self.obey_if_urgent()?;
                }
            } else if self.schedule.has_lines_to_catch_up() {
                self.catch_up()?;
            } else if self.obey_operator()? || self.finish_reload() {
                self.put_off_looking_ahead();
            } else if self.wind_down_if_done() && self.stepper.player.sounding_voices().next().is_none() {
                break;
            } else if let Some(turn) = self.take_repeat(now) {
                self.repeat(turn)?;
            } else {
                self.refuse_if_endless()?;
                self.look_ahead(wall);
                let line = if matches!(self.wait, Some(Wait::Clock)) {
                    Some(Time::nearest_frame(self.clock))
                } else {
                    None
                };
                let goals = [self.schedule.next_frame(wall), line, self.end_of_days()];
                self.stepper.step(goals.into_iter().flatten().min())?;
            }
        }
        Ok(())
    }

    fn wall_clock(&mut self) -> WallClock {
        // A pretended time stands still until the sound has begun.
        if self.is_real_time() && (self.pretence.is_none() || self.stepper.now() > 0) {
            let time = Timestamp::now().saturating_add(self.pretence.unwrap_or_default());
            WallClock { time: time.unwrap_or(self.begun), frame: self.stepper.audible(), rate: self.rate }
        } else {
            WallClock { time: self.begun, frame: 0, rate: self.rate }
        }
    }

    /// Returns whether the next line may run. The clock keeps its fraction of a frame only across timed waits.
    fn end_wait_if_over(&mut self) -> bool {
        let now = self.stepper.now();
        self.wait.take_if(|wait| match wait {
            Wait::Clock => Time::nearest_frame(self.clock) <= now,
            Wait::For(until) => self.stepper.player.is_over(until),
            Wait::Go { .. } => false,
        });
        self.move_clock_to(now);
        self.wait.is_none()
    }

    /// What is timed from here counts from the frame on which the lines before it really land.
    fn pin_clock(&mut self) {
        let now = self.stepper.pinned_now();
        self.move_clock_to(now);
    }

    fn move_clock_to(&mut self, frame: u64) {
        if self.wait.is_none() && Time::nearest_frame(self.clock) != frame {
            self.clock = Time::Frames(frame).nanoframes(self.rate);
        }
    }

    /// Takes a step through the lines. Returns false if there is none to take, and the clock has to run.
    fn read_on(&mut self) -> Outcome<bool> {
        if self.passes.is_done() {
            if self.leave_old_text() {
                return Ok(true);
            }
            return self.read_pipe();
        }
        match self.passes.step(self.stepper.now(), self.skipping_to.is_none())? {
            PassStep::Line(cue) => self.perform_line(*cue)?,
            PassStep::EndlessTurn
                if self.stepper.needs_an_end()
                    && !self.schedule.may_quit()
                    && !self.schedule.only_recurs() =>
            {
                return Err(Stepper::endless());
            }
            PassStep::EndlessTurn | PassStep::Nothing => {}
        }
        Ok(true)
    }

    fn read_pipe(&mut self) -> Outcome<bool> {
        let Some(mut pipe) = self.pipe.take() else { return Ok(false) };
        let is_real_time = self.is_real_time();
        let mut has_read = true;
        let mut due = None;
        match pipe.next(is_real_time) {
            PipeArrival::End => return Ok(true),
            PipeArrival::NothingYet => has_read = !is_real_time,
            PipeArrival::Line(Err(failure)) => self.report(failure),
            PipeArrival::Line(Ok(Some(cue))) if is_real_time && !self.is_prepared(&cue, pipe.timeout()) => {
                pipe.hold(cue);
                has_read = false;
            }
            PipeArrival::Line(Ok(cue)) => due = cue,
        }
        self.pipe = Some(pipe);
        if let Some(cue) = due {
            let errors = self.checker.check_piped(&cue.statement, &cue.spot);
            self.pass_on_warnings();
            if errors.is_empty() {
                self.perform_line(*cue)?;
            }
            for error in errors {
                self.report(error);
            }
        }
        Ok(has_read)
    }

    fn pass_on_warnings(&mut self) {
        for warning in self.checker.take_warnings() {
            self.stepper.player.warn(warning);
        }
    }

    /// Reports a mistake in the script, which makes the exit code 2.
    fn report(&mut self, failure: Failure) {
        self.exit = Exit::Usage;
        self.stepper.player.report(failure);
    }
}
