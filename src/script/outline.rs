//! Finds the marked lines of a checked script in the order of play, through its includes.

use std::sync::Arc;

use super::lines::{LineCursor, LineMarks, MarkKind, Script, Spot};
use crate::audio::Plays;
use crate::base::{Failure, Outcome};

/// Includes within includes can multiply a few lines into any number.
const MAX_PLACES: usize = 1_000_000;

/// The number of a line, after those of the `include` lines that lead to it. Paths sort in the order of play.
pub(super) type LinePath = Vec<usize>;

/// A file that is open, read up to and including one of its lines.
#[derive(Clone)]
pub(super) struct IncludeLevel {
    pub cursor: LineCursor,
    pub plays: Plays,
}

/// A line of a file that is included twice has two places.
pub struct LinePlace {
    /// The outermost file comes first.
    pub(super) levels: Vec<IncludeLevel>,
    pub(super) spot: Spot,
    /// The label of a `wait go`.
    pub(super) label: Option<String>,
}

impl LinePlace {
    pub(super) fn path(&self) -> LinePath {
        self.levels.iter().map(|level| level.cursor.spot().line).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Cues,
    StandingLines,
}

impl Wanted {
    fn count_in(self, marks: &LineMarks) -> usize {
        match self {
            Self::Cues => marks.cues,
            Self::StandingLines => marks.standing_lines,
        }
    }
}

/// A loop counts once.
pub(super) fn places(script: &Arc<Script>, wanted: Wanted) -> Outcome<Vec<LinePlace>> {
    if wanted.count_in(script.marks()) > MAX_PLACES {
        let cause = "more than the limit of 1,000,000 cues, with those that it includes";
        return Err(Failure::usage(cause).about(script.name.display()));
    }
    let mut found = Vec::new();
    collect(script, Plays::ONCE, &[], wanted, &mut found);
    Ok(found)
}

fn collect(
    script: &Arc<Script>,
    plays: Plays,
    outer: &[IncludeLevel],
    wanted: Wanted,
    found: &mut Vec<LinePlace>,
) {
    if wanted.count_in(script.marks()) == 0 {
        return;
    }
    for mark in &script.marks().list {
        let cursor = LineCursor::after(script.clone(), mark);
        let spot = cursor.spot();
        let levels = || [outer, &[IncludeLevel { cursor, plays }]].concat();
        match (&mark.kind, wanted) {
            (MarkKind::Cue { label }, Wanted::Cues) => {
                found.push(LinePlace { levels: levels(), spot, label: label.clone() })
            }
            (MarkKind::Standing, Wanted::StandingLines) => {
                found.push(LinePlace { levels: levels(), spot, label: None })
            }
            (MarkKind::Include { script, plays }, _) => collect(script, *plays, &levels(), wanted, found),
            _ => {}
        }
    }
}
