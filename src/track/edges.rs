//! Where a track's sound begins, dies away and ends, judged against the track's own loudness.

use serde::{Deserialize, Serialize};

/// The loudness is noted in steps of this length.
pub(super) const STEP_MILLIS: u32 = 50;
/// The 400 ms of R128's momentary loudness, which a lone click does not lift far.
const WINDOW_STEPS: usize = 8;
const STEPS_A_SECOND: usize = 1000 / STEP_MILLIS as usize;

// These four are in LU below the track's loudness.
const SILENT: u8 = 42;
const FAINT: u8 = 20;
const RISEN: u8 = 14;
const DYING: u8 = 8;

/// An ending that lasts longer is followed further down before it counts as dying away.
pub const MAX_TAIL_SECONDS: u64 = 15;
/// A faint ending that lasts longer is a piece of its own, such as a hidden track.
const MAX_FAINT_TAIL_SECONDS: u64 = 30;

/// All are frames of the track's source, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edges {
    /// Only silence comes before this.
    pub start: u64,
    /// Here it first comes near its level.
    pub risen: u64,
    /// From here on it dies away.
    pub dying: u64,
    /// Only silence follows.
    pub end: u64,
    pub length: u64,
}

/// The power of each step of a track, as a share of the track's loudness.
struct Levels(Vec<f32>);

impl Levels {
    fn is_loud(&self, window: usize, threshold: f32) -> bool {
        self.0[window..][..WINDOW_STEPS].iter().sum::<f32>() >= threshold * WINDOW_STEPS as f32
    }

    fn windows(&self) -> std::ops::Range<usize> {
        0..(self.0.len() + 1).saturating_sub(WINDOW_STEPS)
    }

    /// The first step that reaches a level, in a window that reaches it too.
    fn first_above(&self, lu_below: u8) -> Option<usize> {
        let threshold = power(-f64::from(lu_below));
        let window = self.windows().find(|&window| self.is_loud(window, threshold))?;
        (window..self.0.len()).find(|&step| self.0[step] >= threshold)
    }

    /// The step after the last such one.
    fn end_above(&self, lu_below: u8) -> Option<usize> {
        let threshold = power(-f64::from(lu_below));
        let window = self.windows().rfind(|&window| self.is_loud(window, threshold))?;
        Some((0..window + WINDOW_STEPS).rfind(|&step| self.0[step] >= threshold)? + 1)
    }

    fn dying(&self, end: usize) -> Option<usize> {
        (DYING..=SILENT).find_map(|lu_below| {
            let seconds = if lu_below < FAINT { MAX_TAIL_SECONDS } else { MAX_FAINT_TAIL_SECONDS };
            self.end_above(lu_below)
                .filter(|&step| end.saturating_sub(step) <= seconds as usize * STEPS_A_SECOND)
        })
    }
}

fn power(decibels: f64) -> f32 {
    10_f64.powf(decibels / 10.0) as f32
}

impl Edges {
    /// `steps` has the loudness of each whole step of `step_frames`, and `lufs` is that of all `length` frames.
    pub(super) fn find(mut steps: Vec<f32>, step_frames: u64, lufs: f64, length: u64) -> Option<Self> {
        for step in &mut steps {
            *step = power(f64::from(*step) - lufs);
        }
        let count = steps.len();
        let levels = Levels(steps);
        // The frames after the last whole step go with that step.
        let frame = |step: usize| if step == count { length } else { step as u64 * step_frames };
        let end = levels.end_above(SILENT)?;
        Some(Self {
            // An attack may begin in the step before the one that it makes loud.
            start: frame(levels.first_above(SILENT)?.saturating_sub(1)),
            risen: frame(levels.first_above(RISEN)?),
            dying: frame(levels.dying(end)?),
            end: frame(end),
            length,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The edges in steps, of stretches that are each so many seconds at so many LU.
    fn edges(stretches: &[(usize, f32)]) -> [u64; 4] {
        let steps: Vec<f32> =
            stretches.iter().flat_map(|&(seconds, level)| vec![level; seconds * STEPS_A_SECOND]).collect();
        let length = steps.len() as u64;
        let Edges { start, risen, dying, end, .. } = Edges::find(steps, 1, 0.0, length).unwrap();
        [start, risen, dying, end]
    }

    #[test]
    fn the_edges_lie_where_the_level_passes_each_threshold() {
        assert_eq!(edges(&[(10, 0.0)]), [0, 0, 200, 200]);
        assert_eq!(edges(&[(2, -60.0), (1, -30.0), (7, 0.0), (5, -12.0), (5, -60.0)]), [39, 60, 200, 300]);
    }

    #[test]
    fn a_long_quiet_ending_and_a_hidden_track_are_not_taken_for_a_tail() {
        assert_eq!(edges(&[(10, 0.0), (40, -12.0), (5, -30.0)]), [0, 0, 1000, 1100]);
        assert_eq!(edges(&[(10, 0.0), (60, f32::NEG_INFINITY), (10, -30.0), (5, -60.0)]), [0, 0, 1600, 1600]);
    }
}
