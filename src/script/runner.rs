//! Runs a script: mix up to the next cue, apply it, go on.
//!
//! On one frame, `at` and `clock` cues go first, then the script's lines, then `every` cues.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

use super::ahead::FRESH;
use super::calendar::{LocalTime, day_and_time};
use super::check::{Checker, Venue};
use super::endless::EndlessCheck;
use super::lines::{Script, Spot};
use super::passes::{Passes, Step};
use super::pipe::{Arrival, Pipe, SAME_BREATH};
use super::rehearsal::{Fate, Rehearsal};
use super::schedule::{Appointment, Cue, Schedule, WallClock};
use super::statement::{Statement, When};
use crate::audio::{Time, seconds};
use crate::base::text::without_passwords;
use crate::base::{Exit, Failure, Kind, Outcome};
use crate::command::{Answer, Command, WaitFor};
use crate::mixer::VoiceId;
use crate::player::{Caller, Stepper, Until};

const DAY: Time = Time::millis(24 * 3_600_000);
const CUES_ON_THE_AGENDA: usize = 3;
/// How often it looks for slow lines to come, while no line runs.
const LOOK_AHEAD: Duration = Duration::from_secs(5);

/// Those who are told how a script is going, and who may press its keys.
pub trait Audience {
    fn answer(&mut self, command: &Command, answer: Answer);
    /// A line of a dry run's timeline, with the time of day if the script goes by that.
    fn timeline(&mut self, seconds: f64, time_of_day: Option<String>, place: &str, what: &str);
    /// The next cues, and what each key does.
    fn agenda(&mut self, cues: Vec<String>, keys: Vec<(char, String)>);
    fn take_key(&mut self) -> Option<char>;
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

    fn has_lines(&self) -> bool {
        self.wait.is_some() || self.passes.depth() > 0 || self.pipe.is_some()
    }

    /// Returns whether nothing is left that keeps the script alive. From then on `every` is silent.
    fn wind_down_if_done(&mut self) -> bool {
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
    fn end_of_days(&self) -> Option<u64> {
        let may_quit = || self.schedule.may_quit() || self.has_lines() && self.checker.findings.has_quit;
        let days = || if may_quit() { 8 } else { u64::from(self.checker.venue == Venue::DryRun) };
        (self.stepper.needs_an_end() && self.schedule.only_recurs()).then(|| days() * DAY.frames(self.rate))
    }

    fn refuse_if_endless(&mut self) -> Outcome {
        let now = self.stepper.now();
        if let Some(end) = self.end_of_days() {
            return if now >= end { Err(Stepper::endless()) } else { Ok(()) };
        }
        let until = match &self.wait {
            _ if !self.stepper.needs_an_end() || self.schedule.has_appointments() => return Ok(()),
            Some(Wait::Clock) => return Ok(()),
            Some(Wait::For(until)) => Some(until),
            None => None,
        };
        let voices_hold = self.voices_hold();
        match self.endless.is_endless(&self.stepper.player, until, voices_hold, &self.schedule, now) {
            true => Err(Stepper::endless()),
            false => Ok(()),
        }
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
    fn is_prepared(&mut self, cue: &Cue, patience: Duration) -> bool {
        let commands = self.checker.commands_in(&cue.statement, &cue.spot.script);
        let until = Instant::now() + patience;
        let is_ready = |(command, folder): &(Command, PathBuf)| {
            self.checker.ahead.want(command, folder, until.saturating_duration_since(Instant::now()))
        };
        // Not `all`: each of them has to be started.
        commands.iter().map(is_ready).filter(|is_ready| !is_ready).count() == 0
    }

    fn take_pressed(&mut self) -> Option<Cue> {
        let new = self.audience.take_key().and_then(|key| self.schedule.keys().get(&key).cloned());
        let patience = if new.is_some() { SAME_BREATH } else { Duration::ZERO };
        self.pressed.extend(new);
        let first = self.pressed.pop_front()?;
        if self.is_prepared(&first, patience) {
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
            Arrival::Line(Ok(Some(cue))) if is_real_time && !self.is_prepared(&cue, pipe.patience()) => {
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

    fn perform_line(&mut self, Cue { statement, spot, text }: Cue) -> Outcome {
        self.endless = EndlessCheck::default();
        // Lines may follow each other more quickly than it is worth looking ahead.
        self.look_ahead_at = self.look_ahead_at.min(Instant::now() + LOOK_AHEAD / 50);
        let statement = match self.rehearsal.fate_of(statement) {
            Fate::Run(statement) => statement,
            Fate::Skip => return Ok(()),
            Fate::Configure(mut options) => {
                let resolved = options.resolve(Some(&spot.script.folder), self.rate);
                return resolved
                    .and_then(|()| self.stepper.player.configure(options))
                    .map_err(|it| spot.blame(it));
            }
        };
        match statement {
            Statement::Command(Command::Wait { what: WaitFor::Time(times), .. }) => {
                self.show(&spot.to_string(), &text);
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

    fn keep(&mut self, appointment: Appointment) -> Outcome {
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

    fn repeat(&mut self, cue: Cue, by_tracks: bool) -> Outcome {
        let before = self.stepper.player.last_voice();
        self.fire(cue, by_tracks)?;
        let player = &self.stepper.player;
        self.repeated.retain(|&voice| !player.is_over(&Until::Voices(vec![voice])));
        self.repeated.extend((before.0 + 1..=player.last_voice().0).map(VoiceId));
        Ok(())
    }

    /// Performs a cue that was scheduled, which waits for nothing, with all of any file that it includes.
    fn fire(&mut self, cue: Cue, only_between_tracks: bool) -> Outcome {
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
        if self.has_quit || is_dry && writes || matches!(command, Command::Go) && !self.is_real_time() {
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

    fn set(&mut self, when: When, cue: Cue) {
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

    fn report(&mut self, failure: Failure) {
        self.has_errors = true;
        self.stepper.player.report(failure);
    }

    fn show(&mut self, place: &str, what: &str) {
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

    fn show_what_has_started(&mut self) {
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
