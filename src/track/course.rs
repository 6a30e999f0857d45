//! The way that one play takes through its file, for turning a time in the file into a position and back.

use std::ops::Range;

use super::{Details, Entry};

/// The stretch of a file that is played more than once, in seconds. It is not empty, and it has an end.
#[derive(Clone, Debug)]
pub struct Loop {
    pub stretch: Range<f64>,
    /// How many turns follow the first. It is infinite under `--loop forever`.
    pub more_turns: f64,
}

/// Its times are seconds in the file.
pub struct Course {
    /// Where the track starts in a disc image, whatever `--start` leaves out.
    pub(super) track_start: f64,
    /// Its end may be infinite.
    pub(super) stretch: Range<f64>,
    looped: Option<Loop>,
}

impl Course {
    /// Without `details` it knows of no loop. `rate` gives meaning to trims in frames.
    pub fn of(entry: &Entry, details: Option<&Details>, rate: u32) -> Self {
        let [start, end] = entry.stretch(rate).map(|time| time.map(|time| time.as_secs_f64()));
        let from = entry.label.as_ref().and_then(|label| label.from);
        Self {
            track_start: from.map_or(0.0, |from| from.duration(rate).as_secs_f64()),
            stretch: start.unwrap_or(0.0)..end.unwrap_or(f64::INFINITY),
            looped: details.and_then(|details| details.looped.as_deref().cloned()),
        }
    }

    /// The position at which a time in the file is first heard. What follows an endless loop has none.
    pub(super) fn position_of(&self, time: f64) -> Option<f64> {
        let mut position = (time - self.stretch.start).max(0.0);
        if let Some(Loop { stretch, more_turns }) = &self.looped
            && time >= stretch.end
        {
            position += more_turns * (stretch.end - stretch.start);
        }
        if position.is_finite() { Some(position) } else { None }
    }

    /// The time in the file at a position, and the seconds until the loop next turns, if it will.
    pub(super) fn time_in_file(&self, position: f64) -> (f64, Option<f64>) {
        let unlooped = self.stretch.start + position;
        let Some(Loop { stretch, more_turns }) = &self.looped else { return (unlooped, None) };
        let length = stretch.end - stretch.start;
        let turns = ((unlooped - stretch.start) / length).floor().clamp(0.0, *more_turns);
        let time = unlooped - turns * length;
        (time, if turns < *more_turns { Some(stretch.end - time) } else { None })
    }
}
