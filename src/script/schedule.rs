//! The cues that `at`, `clock` and `every` have set, in the order they fall due.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use jiff::{Timestamp, ZonedDateTime};

use super::lines::Spot;
use super::statement::Statement;
use crate::audio::Time;
use crate::base::{Failure, Outcome};
use crate::command::Command;
use crate::player::Tally;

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
    /// Kept for the outlook, which has to read files to know it.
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
    pub fn every_tracks(&mut self, tally: Tally, period: u64, cue: Cue) {
        self.repeat(Beat::Tracks { next: tally.ended.saturating_add(period), period }, cue);
    }

    fn repeat(&mut self, beat: Beat, cue: Cue) {
        self.repeating.push(Repeating { beat, cue, music_share: OnceCell::new() });
    }

    /// Whether an `at` or a `clock` is pending.
    pub fn has_appointments(&self) -> bool {
        !self.once.is_empty() || !self.timed.is_empty()
    }

    pub fn stop_repeating(&mut self) {
        self.repeating.clear();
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
    pub fn take_repeat(&mut self, now: u64, tally: Tally) -> Option<(Cue, bool)> {
        self.repeating.iter_mut().find_map(|Repeating { beat, cue, .. }| match beat {
            Beat::Time { next, period } if Time::nearest_frame(*next) <= now => {
                *next += *period;
                Some((cue.clone(), false))
            }
            Beat::Tracks { next, period } => {
                // A jingle has to be lined up while the track before it plays.
                let early = matches!(cue.statement.command(), Some(Command::Insert { .. }));
                (*next <= if early { tally.started } else { tally.ended }).then(|| {
                    *next = next.saturating_add(*period);
                    (cue.clone(), true)
                })
            }
            Beat::Time { .. } => None,
        })
    }

    pub fn next_frame(&self, wall: impl FnOnce() -> WallClock) -> Option<u64> {
        let beat = |Repeating { beat, .. }: &Repeating| {
            if let Beat::Time { next, .. } = beat { Some(Time::nearest_frame(*next)) } else { None }
        };
        let timed = self.timed.keys().next().map(|&(time, _)| wall().frame_at(time));
        self.repeating
            .iter()
            .filter_map(beat)
            .chain(self.once.keys().next().map(|key| key.0))
            .chain(timed)
            .min()
    }

    pub fn repeating(&self) -> impl Iterator<Item = (&Repeating, &Command)> {
        self.repeating.iter().filter_map(|repeating| Some((repeating, repeating.cue.statement.command()?)))
    }

    /// Whether a cue might yet end the script.
    pub fn may_quit(&self) -> bool {
        self.has_appointments() || self.repeating().any(|(_, command)| matches!(command, Command::Quit))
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
