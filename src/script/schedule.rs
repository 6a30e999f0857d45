//! The cues that `at`, `clock`, `every` and `key` have set, in the order they fall due.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::path::PathBuf;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::calendar::{Times, day_and_time};
use super::lines::Spot;
use super::statement::Statement;
use crate::audio::{Time, seconds};
use crate::base::text::{self, without_passwords};
use crate::command::{self, Between, Command, KeyName};
use crate::player::TrackCounts;

/// A `clock` cue that is later than this, as after a suspend, is missed.
const GRACE: SignedDuration = SignedDuration::from_secs(60);
/// No cue is this far off, unless the system's clock has been set back.
const OVER_A_WEEK: SignedDuration = SignedDuration::from_hours(8 * 24);

/// What an `every` may count: frames, and the starts, the joins and the ends of tracks.
const FRAMES: usize = 0;
const STARTS: usize = 1;
const JOINS: usize = 2;
const ENDS: usize = 3;

#[derive(Clone)]
pub(super) struct Cue {
    pub statement: Statement,
    pub spot: Spot,
    pub text: String,
}

impl Cue {
    /// Its line from its command on, for a person to read.
    pub fn gist(&self) -> String {
        let line = self.text.trim();
        let verbs = command::verbs();
        let mut commands = line.match_indices(' ').map(|(at, _)| line[at..].trim_start());
        let is_verb = |rest: &&str| verbs.iter().any(|verb| rest.split(' ').next() == Some(verb));
        without_passwords(commands.find(is_verb).unwrap_or(line))
    }
}

enum Beat {
    /// In nanoframes, which add up without drift.
    Time {
        next: u128,
        period: Between<Time>,
        /// The longest period, in frames.
        longest: u64,
    },
    Tracks {
        next: u64,
        period: u64,
    },
}

/// How far a script has come, in both of the units that an `every` may count.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    pub frame: u64,
    pub tracks: u64,
}

/// What an `every` has set.
pub(super) struct Repeating {
    beat: Beat,
    pub cue: Cue,
    /// What it does, each with its folder: its own command, or the first few of the file that it includes.
    pub commands: Vec<(Command, PathBuf)>,
    /// Kept for the check on endless scripts, which has to read files to know it.
    pub music_share: OnceCell<f64>,
}

impl Repeating {
    pub fn counts_tracks(&self) -> bool {
        matches!(self.beat, Beat::Tracks { .. })
    }

    /// In tracks or in frames, and never 0.
    pub fn period(&self) -> u64 {
        match self.beat {
            Beat::Time { longest, .. } => longest,
            Beat::Tracks { period, .. } => period,
        }
    }

    /// It has fired at least this often.
    pub fn turns_between(&self, from: Progress, to: Progress) -> u64 {
        (if self.counts_tracks() { to.tracks - from.tracks } else { to.frame - from.frame }) / self.period()
    }
}

/// Ties the time of day to the output.
#[derive(Clone, Copy)]
pub(super) struct WallClock {
    pub time: Timestamp,
    /// The frame that is heard at that time.
    pub frame: u64,
    pub rate: u32,
}

impl WallClock {
    fn frame_at(self, time: Timestamp) -> u64 {
        self.frame + Time::from_seconds(time.duration_since(self.time).as_secs_f64()).frames(self.rate)
    }

    pub fn time_at(self, frame: u64) -> Timestamp {
        let later = Time::Frames(frame.saturating_sub(self.frame)).duration(self.rate);
        self.time.saturating_add(later).unwrap_or(self.time)
    }
}

/// What a `clock` has to say when its time has come.
pub(super) enum Appointment {
    Due(Cue),
    /// With when it was due.
    Missed(Cue, Timestamp),
}

#[derive(Default)]
pub(super) struct Schedule {
    /// By frame, and then in the order they were set.
    once: BTreeMap<(u64, u64), Cue>,
    /// These stay times of day until they are due, because a sound card's clock drifts.
    timed: BTreeMap<(Timestamp, u64), (Times, Cue)>,
    /// When a line marked `--catch-up` was last due, and the lines of that time that have yet to run.
    catching_up: Option<(Timestamp, VecDeque<Cue>)>,
    repeating: Vec<Repeating>,
    repeating_lines: HashSet<String>,
    /// When each of those is next due and its place among them, for each thing that they may count.
    due: [BTreeSet<(u64, usize)>; 4],
    keys: BTreeMap<KeyName, Cue>,
    /// Whether a cue that comes again and again may end the script.
    has_quit: bool,
    count: u64,
    /// Set by each change, for the caller to take.
    pub has_changed: bool,
}

fn quits(commands: &[(Command, PathBuf)]) -> bool {
    commands.iter().any(|(command, _)| matches!(command, Command::Quit))
}

/// The moment of a track at which an `every COUNT tracks` with these commands runs.
fn track_counter(commands: &[(Command, PathBuf)]) -> usize {
    let empties_queue = |command: &Command| match command {
        Command::Add(add) => add.replace,
        other => matches!(other, Command::Clear),
    };
    if commands.iter().any(|(command, _)| matches!(command, Command::Insert { .. })) {
        // A jingle has to be lined up while the track before it plays.
        STARTS
    } else if commands.iter().any(|(command, _)| empties_queue(command)) {
        // At the end of a crossfade, the track that is taken away would have been heard already.
        JOINS
    } else {
        ENDS
    }
}

impl Schedule {
    fn serial(&mut self) -> u64 {
        (self.count, self.has_changed) = (self.count + 1, true);
        self.count
    }

    pub fn at(&mut self, frame: u64, cue: Cue) {
        let serial = self.serial();
        self.once.insert((frame, serial), cue);
    }

    /// From the first such time after `present`. A line that is reached again, as in a loop, is set once.
    pub fn clock(&mut self, times: Times, present: Timestamp, cue: Cue, commands: &[(Command, PathBuf)]) {
        let is_set = |(_, other): &(Times, Cue)| other.spot.is(&cue.spot);
        if times.repeats() && self.timed.values().any(is_set) {
            return;
        }
        self.has_quit |= times.repeats() && quits(commands);
        if let Some(last) = times.last_by(present, &TimeZone::system()).filter(|_| times.catches_up) {
            self.catch_up(last, Some(cue.clone()));
        }
        let serial = self.serial();
        self.timed
            .extend(times.next_after(present, &TimeZone::system()).map(|due| ((due, serial), (times, cue))));
    }

    fn catch_up(&mut self, due: Timestamp, cue: Option<Cue>) {
        self.catching_up.take_if(|(known, _)| *known < due);
        let (known, owed) = self.catching_up.get_or_insert((due, VecDeque::new()));
        owed.extend(cue.filter(|_| *known == due));
    }

    pub fn take_catch_up(&mut self) -> Option<Cue> {
        self.catching_up.as_mut()?.1.pop_front()
    }

    /// `first` is when it is first due, in nanoframes.
    pub fn every(
        &mut self,
        first: u128,
        (period, rate): (Between<Time>, u32),
        cue: Cue,
        commands: Vec<(Command, PathBuf)>,
    ) {
        let longest = period.most.frames(rate).max(period.least.frames(rate));
        self.repeat(Beat::Time { next: first, period, longest }, cue, commands);
    }

    /// A track that is playing counts as the first.
    pub fn every_tracks(
        &mut self,
        tracks: TrackCounts,
        period: u64,
        cue: Cue,
        commands: Vec<(Command, PathBuf)>,
    ) {
        let past = if track_counter(&commands) == JOINS { tracks.at_join } else { tracks.ended };
        self.repeat(Beat::Tracks { next: past.saturating_add(period), period }, cue, commands);
    }

    fn repeat(&mut self, beat: Beat, cue: Cue, commands: Vec<(Command, PathBuf)>) {
        self.has_quit |= quits(&commands);
        self.repeating_lines.insert(cue.spot.to_string());
        self.repeating.push(Repeating { beat, cue, commands, music_share: OnceCell::new() });
        self.enter(self.repeating.len() - 1);
    }

    /// Whether this is a line whose `every` has been set.
    pub fn repeats(&self, line: &Cue) -> bool {
        matches!(line.statement, Statement::Scheduled(..))
            && self.repeating_lines.contains(&line.spot.to_string())
    }

    fn enter(&mut self, place: usize) {
        let Repeating { beat, commands, .. } = &self.repeating[place];
        let (counter, next) = match *beat {
            Beat::Time { next, .. } => (FRAMES, Time::nearest_frame(next)),
            Beat::Tracks { next, .. } => (track_counter(commands), next),
        };
        self.due[counter].insert((next, place));
        self.has_changed = true;
    }

    pub fn bind(&mut self, key: KeyName, cue: Cue) {
        self.keys.insert(key, cue);
        self.has_changed = true;
    }

    pub fn keys(&self) -> &BTreeMap<KeyName, Cue> {
        &self.keys
    }

    /// Whether an `at` or a `clock` is pending.
    pub fn has_appointments(&self) -> bool {
        !self.once.is_empty() || !self.timed.is_empty()
    }

    /// Whether there are appointments, and each of them comes again and again.
    pub fn only_recurs(&self) -> bool {
        self.once.is_empty()
            && !self.timed.is_empty()
            && self.timed.values().all(|(times, _)| times.repeats())
    }

    pub fn stop_repeating(&mut self) {
        self.has_changed |= !self.repeating.is_empty();
        (self.repeating, self.repeating_lines, self.due, self.has_quit) = Default::default();
    }

    pub fn take_appointment(&mut self, now: u64, wall: WallClock) -> Option<Appointment> {
        if let Some(first) = self.once.first_entry().filter(|first| first.key().0 <= now) {
            self.has_changed = true;
            return Some(Appointment::Due(first.remove()));
        }
        let present = wall.time_at(now);
        while let Some(last) =
            self.timed.last_entry().filter(|last| last.key().0.duration_since(present) > OVER_A_WEEK)
        {
            let ((_, serial), (times, cue)) = last.remove_entry();
            self.timed.extend(
                times.next_after(present, &TimeZone::system()).map(|due| ((due, serial), (times, cue))),
            );
        }
        let ((due, serial), (times, cue)) =
            self.timed.first_entry().filter(|first| wall.frame_at(first.key().0) <= now)?.remove_entry();
        let (zone, is_missed) = (TimeZone::system(), present.duration_since(due) > GRACE);
        let next = times.next_after(due.max(present), &zone).filter(|_| times.repeats());
        self.timed.extend(next.map(|next| ((next, serial), (times, cue.clone()))));
        if let Some(last) = times.last_by(due.max(present), &zone).filter(|_| times.catches_up) {
            self.catch_up(last, is_missed.then(|| cue.clone()));
        }
        self.has_changed = true;
        Some(if is_missed { Appointment::Missed(cue, due) } else { Appointment::Due(cue) })
    }

    /// The cue, and whether it is counted in tracks. `draw` gives the next period, in nanoframes.
    pub fn take_repeat(
        &mut self,
        now: u64,
        tracks: TrackCounts,
        draw: impl FnOnce(Between<Time>) -> u128,
    ) -> Option<(Cue, bool)> {
        let counts = [(FRAMES, now), (STARTS, tracks.started), (JOINS, tracks.at_join), (ENDS, tracks.ended)];
        let first_due = |(counter, count): (usize, u64)| {
            self.due[counter].first().filter(|(next, _)| *next <= count).map(|&(_, place)| (place, counter))
        };
        let (place, counter) = counts.into_iter().filter_map(first_due).min()?;
        self.due[counter].pop_first();
        match &mut self.repeating[place].beat {
            Beat::Time { next, period, .. } => *next += draw(*period),
            Beat::Tracks { next, period } => *next = next.saturating_add(*period),
        }
        self.enter(place);
        Some((self.repeating[place].cue.clone(), counter != FRAMES))
    }

    /// The first few of each kind that goes by time: the frame, the time of day of a `clock`, and the cue.
    fn coming(&self, wall: WallClock, count: usize) -> impl Iterator<Item = (u64, Option<Timestamp>, &Cue)> {
        let once = self.once.iter().map(|(&(frame, _), cue)| (frame, None, cue));
        let timed =
            self.timed.iter().map(move |(&(time, _), (_, cue))| (wall.frame_at(time), Some(time), cue));
        let beats = self.due[FRAMES].iter().map(|&(frame, place)| (frame, None, &self.repeating[place].cue));
        once.take(count).chain(timed.take(count)).chain(beats.take(count))
    }

    pub fn next_frame(&self, wall: WallClock) -> Option<u64> {
        self.coming(wall, 1).map(|(frame, ..)| frame).min()
    }

    /// Those that are due within a time, and those that count tracks.
    pub fn due_within(&self, time: Duration, wall: WallClock) -> impl Iterator<Item = &Cue> {
        let end = wall.frame + Time::from(time).frames(wall.rate);
        let timed = self.coming(wall, 8).filter(move |&(frame, ..)| frame <= end).map(|(.., cue)| cue);
        timed.chain(self.repeating.iter().filter(|it| it.counts_tracks()).map(|it| &it.cue).take(8))
    }

    /// A line for each of the next few cues.
    pub fn agenda(&self, wall: WallClock, count: usize) -> Vec<String> {
        let mut coming = Vec::from_iter(self.coming(wall, count));
        coming.sort_by_key(|&(frame, ..)| frame);
        let when = |frame, time: Option<_>| {
            time.map_or_else(|| text::clock(seconds(frame, wall.rate)), day_and_time)
        };
        coming
            .into_iter()
            .take(count)
            .map(|(frame, time, cue)| format!("{}  {}", when(frame, time), cue.gist()))
            .collect()
    }

    /// Those of `every`, and of `clock` with days.
    pub fn standing(&self) -> impl Iterator<Item = &Cue> {
        let clocks = self.timed.values().filter(|(times, _)| times.repeats()).map(|(_, cue)| cue);
        self.repeating.iter().map(|repeating| &repeating.cue).chain(clocks)
    }

    pub fn each_every(&self) -> std::slice::Iter<'_, Repeating> {
        self.repeating.iter()
    }

    pub fn repeating(&self) -> impl Iterator<Item = (&Repeating, &Command)> {
        self.repeating
            .iter()
            .flat_map(|repeating| repeating.commands.iter().map(move |(command, _)| (repeating, command)))
    }

    /// Whether a cue might yet end the script.
    pub fn may_quit(&self) -> bool {
        self.has_appointments() && !self.only_recurs() || self.has_quit
    }
}
