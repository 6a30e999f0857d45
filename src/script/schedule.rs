//! The cues that `at`, `clock` and `every` have set, in the order they fall due.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use jiff::{Timestamp, ZonedDateTime};

use super::lines::Spot;
use super::statement::Statement;
use crate::audio::Time;
use crate::base::{Failure, Outcome};
use crate::command::Command;
use crate::player::TrackCounts;

/// What an `every` may count: frames, and the starts and the ends of tracks.
const FRAMES: usize = 0;
const STARTS: usize = 1;
const ENDS: usize = 2;

#[derive(Clone)]
pub(super) struct Cue {
    pub statement: Statement,
    pub spot: Spot,
    pub text: String,
}

enum Beat {
    /// In nanoframes, which add up without drift.
    Time {
        next: u128,
        period: u128,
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
            Beat::Time { period, .. } => Time::nearest_frame(period),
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
}

#[derive(Default)]
pub(super) struct Schedule {
    /// By frame, and then in the order they were set.
    once: BTreeMap<(u64, u64), Cue>,
    /// These stay times of day until they are due, because a sound card's clock drifts.
    timed: BTreeMap<(Timestamp, u64), Cue>,
    repeating: Vec<Repeating>,
    /// When each of those is next due and its place among them, for each thing that they may count.
    due: [BTreeSet<(u64, usize)>; 3],
    has_quit: bool,
    count: u64,
}

impl Schedule {
    pub fn at(&mut self, frame: u64, cue: Cue) {
        self.count += 1;
        self.once.insert((frame, self.count), cue);
    }

    pub fn at_time(&mut self, time: Timestamp, cue: Cue) {
        self.count += 1;
        self.timed.insert((time, self.count), cue);
    }

    pub fn every(&mut self, clock: u128, period: u128, cue: Cue) {
        self.repeat(Beat::Time { next: clock + period, period }, cue);
    }

    /// A track that is playing counts as the first.
    pub fn every_tracks(&mut self, tracks: TrackCounts, period: u64, cue: Cue) {
        self.repeat(Beat::Tracks { next: tracks.ended.saturating_add(period), period }, cue);
    }

    fn repeat(&mut self, beat: Beat, cue: Cue) {
        self.has_quit |= matches!(cue.statement.command(), Some(Command::Quit));
        self.repeating.push(Repeating { beat, cue, music_share: OnceCell::new() });
        self.enter(self.repeating.len() - 1);
    }

    fn enter(&mut self, place: usize) {
        let Repeating { beat, cue, .. } = &self.repeating[place];
        let (counter, next) = match *beat {
            Beat::Time { next, .. } => (FRAMES, Time::nearest_frame(next)),
            // A jingle has to be lined up while the track before it plays.
            Beat::Tracks { next, .. } if matches!(cue.statement.command(), Some(Command::Insert { .. })) => {
                (STARTS, next)
            }
            Beat::Tracks { next, .. } => (ENDS, next),
        };
        self.due[counter].insert((next, place));
    }

    /// Whether an `at` or a `clock` is pending.
    pub fn has_appointments(&self) -> bool {
        !self.once.is_empty() || !self.timed.is_empty()
    }

    pub fn stop_repeating(&mut self) {
        (self.repeating, self.due, self.has_quit) = Default::default();
    }

    pub fn take_appointment(&mut self, now: u64, wall: impl FnOnce() -> WallClock) -> Option<Cue> {
        if let Some(first) = self.once.first_entry().filter(|first| first.key().0 <= now) {
            return Some(first.remove());
        }
        self.timed
            .first_entry()
            .filter(|first| wall().frame_at(first.key().0) <= now)
            .map(|first| first.remove())
    }

    /// The cue, and whether it is counted in tracks.
    pub fn take_repeat(&mut self, now: u64, tracks: TrackCounts) -> Option<(Cue, bool)> {
        let counts = [(FRAMES, now), (STARTS, tracks.started), (ENDS, tracks.ended)];
        let first_due = |(counter, count): (usize, u64)| {
            self.due[counter].first().filter(|(next, _)| *next <= count).map(|&(_, place)| (place, counter))
        };
        let (place, counter) = counts.into_iter().filter_map(first_due).min()?;
        self.due[counter].pop_first();
        match &mut self.repeating[place].beat {
            Beat::Time { next, period } => *next += *period,
            Beat::Tracks { next, period } => *next = next.saturating_add(*period),
        }
        self.enter(place);
        Some((self.repeating[place].cue.clone(), counter != FRAMES))
    }

    pub fn next_frame(&self, wall: impl FnOnce() -> WallClock) -> Option<u64> {
        let timed = self.timed.keys().next().map(|&(time, _)| wall().frame_at(time));
        let (beat, once) =
            (self.due[FRAMES].first().map(|due| due.0), self.once.keys().next().map(|key| key.0));
        [beat, once, timed].into_iter().flatten().min()
    }

    pub fn count_repeating(&self) -> usize {
        self.repeating.len()
    }

    pub fn repeating(&self) -> impl Iterator<Item = (&Repeating, &Command)> {
        self.repeating.iter().filter_map(|repeating| Some((repeating, repeating.cue.statement.command()?)))
    }

    /// Whether a cue might yet end the script.
    pub fn may_quit(&self) -> bool {
        self.has_appointments() || self.has_quit
    }
}

/// The next time that the local clock shows `time`. One that summer time skips comes an hour later.
pub(super) fn next_time_of_day(after: &ZonedDateTime, time: jiff::civil::Time) -> Outcome<Timestamp> {
    let on = |day: jiff::civil::Date| after.time_zone().to_ambiguous_timestamp(day.to_datetime(time));
    let candidates = |day| [on(day).compatible(), on(day).later()];
    let days = [Some(after.date()), after.date().tomorrow().ok()];
    let next =
        days.into_iter().flatten().flat_map(candidates).flatten().find(|&time| time > after.timestamp());
    next.ok_or(Failure::new("that time of day does not come again"))
}
