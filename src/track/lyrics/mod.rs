//! The words of a song, and which of them are being sung.

mod find;
mod lrc;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Course;
use crate::base::Outcome;

/// A seek to a line lands on the nearest frame, which may lie this many seconds before it.
const ROUNDING: f64 = 0.0005;
/// LRC counts hundredths of a second and a CUE sheet 75ths, so the same moment differs by up to this much.
const CUE_ROUNDING: f64 = 0.01;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LyricLine {
    /// In seconds. Plain lyrics have none.
    pub time: Option<f64>,
    pub text: String,
}

/// Either every line has a time in the file, and they are in that order, or none has.
#[derive(Default)]
pub struct Lyrics {
    lines: Vec<LyricLine>,
}

/// Where a play stands among the lines.
#[derive(Default)]
pub struct LyricsPlace<'a> {
    /// The line that has begun last, with its place in the listing from 1.
    pub line: Option<(usize, &'a str)>,
    /// The seconds of the track until another line may take over.
    pub changes_in: Option<f64>,
}

impl Lyrics {
    /// Lines that are all empty are no lyrics.
    fn new(mut lines: Vec<LyricLine>) -> Self {
        if lines.iter().all(|line| line.text.is_empty()) {
            return Self::default();
        }
        // An empty line ends the one before it, so it must not hide one that starts at the same time.
        lines.sort_by(|one, other| match (one.time, other.time) {
            (Some(first), Some(second)) => {
                first.total_cmp(&second).then(one.text.is_empty().cmp(&other.text.is_empty()))
            }
            _ => std::cmp::Ordering::Equal,
        });
        Self { lines }
    }

    /// Reads LRC or plain text.
    pub fn parse(text: &str) -> Outcome<Self> {
        lrc::parse(text).map(Self::new)
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    fn is_timed(&self) -> bool {
        self.lines.first().is_some_and(|line| line.time.is_some())
    }

    fn count_before(&self, time: f64) -> usize {
        self.lines.partition_point(|line| line.time < Some(time))
    }

    /// The line that has begun last by a time in the file. Of several with one time, such as a line and
    /// its translation, it is the first.
    fn begun_at(&self, time: f64) -> Option<usize> {
        let last = self.count_before(time + ROUNDING).checked_sub(1)?;
        Some(self.count_before(self.lines[last].time?))
    }

    /// The lines that a play reaches. One that is under way at `--start` counts, but not one of the track
    /// before it in a disc image.
    fn reached(&self, course: &Course) -> Range<usize> {
        let first_of_track = self.count_before(course.track_start - CUE_ROUNDING);
        let first = self.begun_at(course.stretch.start).unwrap_or(0).max(first_of_track);
        first..self.count_before(course.stretch.end - CUE_ROUNDING).max(first)
    }

    /// The lines of a play, each with the position at which it is first sung.
    pub fn listing(&self, course: &Course) -> Vec<LyricLine> {
        if !self.is_timed() {
            return self.lines.clone();
        }
        let listed = |line: &LyricLine| {
            let position = course.position_of(line.time?)?;
            Some(LyricLine { time: Some((position * 1e3).round() / 1e3), text: line.text.clone() })
        };
        self.lines[self.reached(course)].iter().map_while(listed).collect()
    }

    pub fn place(&self, course: &Course, position: f64) -> LyricsPlace<'_> {
        if !self.is_timed() {
            return LyricsPlace::default();
        }
        let reached = self.reached(course);
        let (time, turns_in) = course.time_in_file(position);
        let begun = self.begun_at(time.min(course.stretch.end - 2.0 * CUE_ROUNDING));
        let current = begun.filter(|place| reached.contains(place));
        let next = self.lines[..reached.end].get(self.count_before(time + ROUNDING));
        let next_in = next.and_then(|line| Some(line.time? - time));
        LyricsPlace {
            line: current.map(|place| (place - reached.start + 1, self.lines[place].text.as_str())),
            changes_in: next_in.into_iter().chain(turns_in).reduce(f64::min),
        }
    }
}
