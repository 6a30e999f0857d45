//! The cues that `at`, `clock`, `every` and `key` have set, in the order they fall due.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::calendar::{Times, day_and_time};
use super::lines::Spot;
use super::preview::{Commands, commands_in};
use super::statement::{Statement, When};
use crate::audio::{Time, seconds};
use crate::base::{Outcome, text, urls};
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

/// Counts up as cues are set. Of two that are due together, the lower goes first.
type Serial = u64;

#[derive(Clone)]
pub(super) struct Cue {
    pub statement: Statement,
    pub spot: Spot,
    pub text: String,
    /// The `--id` of the line that has scheduled it.
    pub id: Option<String>,
}

impl Cue {
    /// Gives `None` for a line with nothing to do.
    pub fn parse(spot: Spot, text: String) -> Outcome<Option<Self>> {
        let statement = Statement::parse(&text).map_err(|failure| spot.blame(failure))?;
        Ok(statement.map(|statement| Self { statement, spot, text, id: None }))
    }

    /// Its line from its command on, for a person to read.
    pub fn gist(&self) -> String {
        let line = self.text.trim();
        let verbs = command::verbs();
        let starts_with_verb = |at: &usize| {
            let word = line[*at..].split_whitespace().next().unwrap_or_default();
            verbs.iter().any(|verb| verb == word) && !line[..*at].trim_end().ends_with("--id")
        };
        let start = line.match_indices(' ').map(|(at, _)| at).find(starts_with_verb);
        urls::redact_all(line[start.unwrap_or(0)..].trim_start())
    }

    fn commands(&self) -> Commands {
        commands_in(&self.statement, &self.spot.script)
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
pub(super) struct ScriptProgress {
    pub frame: u64,
    pub tracks: u64,
}

/// What an `every` has set.
pub(super) struct Repeating {
    beat: Beat,
    pub cue: Cue,
    /// What it does: its own command, or the first few of the file that it includes.
    pub commands: Commands,
    /// The check on endless scripts keeps this here, as it has to read files to know it.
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
    pub fn turns_between(&self, from: ScriptProgress, to: ScriptProgress) -> u64 {
        (if self.counts_tracks() { to.tracks - from.tracks } else { to.frame - from.frame }) / self.period()
    }

    fn counter(&self) -> usize {
        if self.counts_tracks() { track_counter(&self.commands) } else { FRAMES }
    }

    /// The count of its counter at which it is due.
    fn next(&self) -> u64 {
        match self.beat {
            Beat::Time { next, .. } => Time::nearest_frame(next),
            Beat::Tracks { next, .. } => next,
        }
    }
}

/// An `every` whose time has come.
pub(super) struct EveryTurn {
    pub cue: Cue,
    pub counts_tracks: bool,
}

/// A line marked `--catch-up` that has yet to run.
pub(super) struct Owed {
    /// When it was last due.
    pub due: Timestamp,
    pub cue: Cue,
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
    /// The cues of `at`, by frame.
    once: BTreeMap<(u64, Serial), Cue>,
    /// The cues of `clock` stay times of day until they are due, because a sound card's clock drifts.
    timed: BTreeMap<(Timestamp, Serial), (Times, Cue)>,
    owed: BTreeMap<(Timestamp, Serial), Cue>,
    repeating: BTreeMap<Serial, Repeating>,
    repeating_lines: HashSet<String>,
    /// When each of those is next due, for each thing that they may count.
    due: [BTreeSet<(u64, Serial)>; 4],
    keys: BTreeMap<KeyName, Cue>,
    /// Every id that a cue has had.
    ids: HashSet<String>,
    /// Whether a cue that comes again and again may end the script.
    has_quit: bool,
    last_serial: Serial,
    /// Each change sets this, for the caller to take.
    pub has_changed: bool,
}

fn quits(commands: &Commands) -> bool {
    commands.iter().any(|(command, _)| matches!(command, Command::Quit))
}

/// The moment of a track at which an `every COUNT tracks` with these commands runs.
fn track_counter(commands: &Commands) -> usize {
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
    /// Makes room for a new cue, which replaces any other with its id.
    fn admit(&mut self, cue: &Cue) -> Serial {
        if let Some(id) = &cue.id
            && !self.ids.insert(id.clone())
        {
            self.cancel(id);
        }
        self.has_changed = true;
        self.last_serial += 1;
        self.last_serial
    }

    pub fn at(&mut self, frame: u64, cue: Cue) {
        let serial = self.admit(&cue);
        self.once.insert((frame, serial), cue);
    }

    /// From the first such time after `present`. A line that is reached again, as in a loop, is set once.
    pub fn clock(&mut self, times: Times, present: Timestamp, catches_up: bool, cue: Cue) {
        if times.repeats() && self.timed.values().any(|(_, other)| other.spot.is(&cue.spot)) {
            return;
        }
        let serial = self.admit(&cue);
        self.has_quit |= times.repeats() && quits(&cue.commands());
        if catches_up {
            self.owe(times, present, serial, cue.clone());
        }
        self.set_clock_after(present, times, serial, cue);
    }

    fn set_clock_after(&mut self, present: Timestamp, times: Times, serial: Serial, cue: Cue) {
        if let Some(due) = times.next_after(present, &TimeZone::system()) {
            self.timed.insert((due, serial), (times, cue));
        }
    }

    fn owe(&mut self, times: Times, present: Timestamp, serial: Serial, cue: Cue) {
        if let Some(due) = times.last_by(present, &TimeZone::system()) {
            self.owed.insert((due, serial), cue);
        }
    }

    pub fn has_lines_to_catch_up(&self) -> bool {
        !self.owed.is_empty()
    }

    /// They come in the order in which each was last due.
    pub fn take_lines_to_catch_up(&mut self) -> Vec<Owed> {
        std::mem::take(&mut self.owed).into_iter().map(|((due, _), cue)| Owed { due, cue }).collect()
    }

    /// `first` is when it is first due, in nanoframes.
    pub fn every(&mut self, first: u128, period: Between<Time>, rate: u32, cue: Cue) {
        let longest = period.most.frames(rate).max(period.least.frames(rate));
        self.repeat(Beat::Time { next: first, period, longest }, cue);
    }

    /// A track that is playing counts as the first.
    pub fn every_tracks(&mut self, tracks: TrackCounts, period: u64, cue: Cue) {
        let past = if track_counter(&cue.commands()) == JOINS { tracks.at_join } else { tracks.ended };
        self.repeat(Beat::Tracks { next: past.saturating_add(period), period }, cue);
    }

    fn repeat(&mut self, beat: Beat, cue: Cue) {
        let serial = self.admit(&cue);
        self.enter(serial, Repeating { beat, commands: cue.commands(), cue, music_share: OnceCell::new() });
    }

    fn enter(&mut self, serial: Serial, repeating: Repeating) {
        self.has_quit |= quits(&repeating.commands);
        self.repeating_lines.insert(repeating.cue.spot.to_string());
        self.due[repeating.counter()].insert((repeating.next(), serial));
        self.repeating.insert(serial, repeating);
    }

    /// Whether this line's `every` is running, or with `or_appointment` its `at` or `clock` is pending.
    pub fn has_set(&self, line: &Cue, or_appointment: bool) -> bool {
        let Statement::Scheduled { when, .. } = line.statement else { return false };
        let is_its_cue = |cue: &Cue| cue.spot.is(&line.spot);
        self.repeating_lines.contains(&line.spot.to_string())
            || or_appointment
                && matches!(when, When::At(_) | When::Clock(_))
                && self.pending().any(is_its_cue)
    }

    pub fn bind(&mut self, key: KeyName, mut cue: Cue) {
        cue.id = None;
        self.keys.insert(key, cue);
        self.has_changed = true;
    }

    pub fn keys(&self) -> &BTreeMap<KeyName, Cue> {
        &self.keys
    }

    pub fn has_had(&self, id: &str) -> bool {
        self.ids.contains(id)
    }

    /// Returns whether a cue had that id.
    pub fn cancel(&mut self, id: &str) -> bool {
        let has_id = |cue: &Cue| cue.id.as_deref() == Some(id);
        if !self.pending().any(has_id) {
            return false;
        }
        self.owed.retain(|_, cue| !has_id(cue));
        self.retain(|cue| !has_id(cue));
        true
    }

    /// Moves each cue to the line that `new_spot` gives, or ends it if there is none. It stays due when it was.
    pub fn revise(&mut self, mut new_spot: impl FnMut(&Cue) -> Option<Spot>) {
        self.retain(|cue| {
            let Some(spot) = new_spot(cue) else { return false };
            cue.spot = spot;
            true
        });
    }

    fn retain(&mut self, mut keep: impl FnMut(&mut Cue) -> bool) {
        self.once.retain(|_, cue| keep(cue));
        self.timed.retain(|_, (_, cue)| keep(cue));
        self.keys.retain(|_, cue| keep(cue));
        let repeating = std::mem::take(&mut self.repeating);
        self.stop_repeating();
        self.has_quit = self.timed.values().any(|(times, cue)| times.repeats() && quits(&cue.commands()));
        for (serial, mut repeating) in repeating {
            if keep(&mut repeating.cue) {
                // The file that it includes may have been read again.
                repeating.commands = repeating.cue.commands();
                self.enter(serial, repeating);
            }
        }
        self.has_changed = true;
    }

    /// Every cue that may yet fire.
    pub fn pending(&self) -> impl Iterator<Item = &Cue> {
        let clocks = self.timed.values().map(|(_, cue)| cue);
        let repeating = self.repeating.values().map(|repeating| &repeating.cue);
        self.once.values().chain(clocks).chain(repeating).chain(self.keys.values())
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
        self.repeating.clear();
        self.repeating_lines.clear();
        self.due = Default::default();
        self.has_quit = false;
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
            self.set_clock_after(present, times, serial, cue);
        }
        loop {
            let ((due, serial), (times, cue)) =
                self.timed.first_entry().filter(|first| wall.frame_at(first.key().0) <= now)?.remove_entry();
            self.has_changed = true;
            if times.repeats() {
                self.set_clock_after(due.max(present), times, serial, cue.clone());
            }
            let is_missed = present.duration_since(due) > GRACE;
            // A marked line that is on time takes its turn among those that were missed.
            let is_owed = times.catches_up && (is_missed || self.has_lines_to_catch_up());
            if is_owed {
                self.owe(times, due.max(present), serial, cue.clone());
            }
            if is_missed {
                return Some(Appointment::Missed(cue, due));
            } else if !is_owed {
                return Some(Appointment::Due(cue));
            }
        }
    }

    /// `draw` gives the next period, in nanoframes.
    pub fn take_repeat(
        &mut self,
        now: u64,
        tracks: TrackCounts,
        draw: impl FnOnce(Between<Time>) -> u128,
    ) -> Option<EveryTurn> {
        let counts = [(FRAMES, now), (STARTS, tracks.started), (JOINS, tracks.at_join), (ENDS, tracks.ended)];
        let first_due = |(counter, count): (usize, u64)| {
            self.due[counter].first().filter(|(next, _)| *next <= count).map(|&(_, serial)| (serial, counter))
        };
        let (serial, counter) = counts.into_iter().filter_map(first_due).min()?;
        self.due[counter].pop_first();
        let repeating = self.repeating.get_mut(&serial)?;
        match &mut repeating.beat {
            Beat::Time { next, period, .. } => *next += draw(*period),
            Beat::Tracks { next, period } => *next = next.saturating_add(*period),
        }
        self.due[counter].insert((repeating.next(), serial));
        self.has_changed = true;
        Some(EveryTurn { cue: repeating.cue.clone(), counts_tracks: repeating.counts_tracks() })
    }

    /// The first few of each kind that goes by time: the frame, the time of day of a `clock`, and the cue.
    fn coming(&self, wall: WallClock, count: usize) -> impl Iterator<Item = (u64, Option<Timestamp>, &Cue)> {
        let once = self.once.iter().map(|(&(frame, _), cue)| (frame, None, cue));
        let timed =
            self.timed.iter().map(move |(&(time, _), (_, cue))| (wall.frame_at(time), Some(time), cue));
        let beats =
            self.due[FRAMES].iter().map(|(frame, serial)| (*frame, None, &self.repeating[serial].cue));
        once.take(count).chain(timed.take(count)).chain(beats.take(count))
    }

    pub fn next_frame(&self, wall: WallClock) -> Option<u64> {
        self.coming(wall, 1).map(|(frame, ..)| frame).min()
    }

    /// Those that are due within a time, and those that count tracks.
    pub fn due_within(&self, time: Duration, wall: WallClock) -> impl Iterator<Item = &Cue> {
        let end = wall.frame + Time::from(time).frames(wall.rate);
        let timed = self.coming(wall, 8).filter(move |&(frame, ..)| frame <= end).map(|(.., cue)| cue);
        timed.chain(self.each_every().filter(|it| it.counts_tracks()).map(|it| &it.cue).take(8))
    }

    /// A line for each of the next few cues.
    pub fn agenda(&self, wall: WallClock, count: usize) -> Vec<String> {
        let mut coming: Vec<_> = self.coming(wall, count).collect();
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
        self.each_every().map(|repeating| &repeating.cue).chain(clocks)
    }

    pub fn each_every(&self) -> impl ExactSizeIterator<Item = &Repeating> {
        self.repeating.values()
    }

    pub fn repeating(&self) -> impl Iterator<Item = (&Repeating, &Command)> {
        self.each_every()
            .flat_map(|repeating| repeating.commands.iter().map(move |(command, _)| (repeating, command)))
    }

    /// Whether a cue might yet end the script.
    pub fn may_quit(&self) -> bool {
        self.has_appointments() && !self.only_recurs() || self.has_quit
    }
}
