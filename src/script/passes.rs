//! The files that are being read, one within another, and their loops.

use std::sync::Arc;

use super::lines::{LineCursor, MarkKind, Script, Spot};
use super::outline::{LinePath, LinePlace};
use super::schedule::Cue;
use super::sheet::CueSheet;
use crate::audio::Plays;
use crate::base::{Failure, Outcome};

/// A wait in an endless loop may find nothing to wait for, as when all of its tracks fail.
const MAX_TIMELESS_PASSES: u32 = 100;
/// Loops within loops could otherwise hold one moment for ages.
const MAX_PASSES_AT_ONCE: u32 = 100_000;

struct Pass {
    cursor: LineCursor,
    plays: Plays,
    /// The `include` that asked for it. The script itself has none.
    origin: Option<Spot>,
    began_at: u64,
    /// How many passes in a row before this one took no time.
    timeless: u32,
}

pub(super) enum PassStep {
    Line(Box<Cue>),
    /// An empty line, or the end of a file.
    Nothing,
    /// A loop with no end has gone round once more, and that took time.
    EndlessTurn,
}

/// A moment is any count that rises as time passes.
#[derive(Default)]
pub(super) struct Passes {
    open: Vec<Pass>,
    /// The moment at which a pass last began.
    last_moment: u64,
    passes_in_that_moment: u32,
}

impl Passes {
    pub fn of(script: Arc<Script>) -> Self {
        let pass = Pass {
            cursor: LineCursor::new(script),
            plays: Plays::ONCE,
            origin: None,
            began_at: 0,
            timeless: 0,
        };
        Self { open: vec![pass], ..Self::default() }
    }

    pub fn is_done(&self) -> bool {
        self.open.is_empty()
    }

    pub fn is_in_endless_loop(&self) -> bool {
        self.open.iter().any(|pass| pass.plays == Plays::Forever)
    }

    /// The line that was read last. Once all are done, it sorts after every line.
    pub fn path(&self) -> LinePath {
        if self.is_done() {
            return vec![usize::MAX];
        }
        self.open.iter().map(|pass| pass.cursor.spot().line).collect()
    }

    /// Where reading will go on, the nearest first. A file that loops is there from its start too.
    pub fn cursors(&self) -> Vec<LineCursor> {
        let mut cursors = Vec::new();
        for pass in self.open.iter().rev() {
            cursors.push(pass.cursor.clone());
            if pass.plays != Plays::ONCE {
                cursors.push(LineCursor::new(pass.cursor.spot().script));
            }
        }
        cursors
    }

    /// The cue that reading on would reach first, which in a loop may be an earlier one. It is the length of
    /// the sheet if there is none.
    pub fn next_cue(&self, sheet: &CueSheet) -> usize {
        let path = self.path();
        let next = sheet.first_from(&path);
        for depth in (1..self.open.len()).rev() {
            let include = &path[..depth];
            let is_within = |cue: usize| cue < sheet.len() && sheet[cue].path().starts_with(include);
            let first = sheet.first_from(include);
            if is_within(next) {
                break;
            } else if self.open[depth].plays != Plays::ONCE && is_within(first) {
                return first;
            }
        }
        next
    }

    /// The standing lines that reading on would come to before a `wait go`. Each cursor has just read one.
    pub fn standing_lines_before_cue(&self) -> Vec<LineCursor> {
        let mut lines = Vec::new();
        for pass in self.open.iter().rev() {
            if !collect_standing_lines(&pass.cursor.spot(), &mut lines) {
                break;
            }
        }
        lines
    }

    /// Leaves out all up to and including the next `wait go` of the open files, and gives its label. It is for
    /// files that are on no sheet.
    pub fn skip_to_cue(&mut self) -> Option<Option<String>> {
        while let Some(pass) = self.open.last_mut() {
            let Spot { script, line } = pass.cursor.spot();
            for mark in script.marks().list.iter().filter(|mark| mark.line() > line) {
                if let MarkKind::Cue { label } = &mark.kind {
                    pass.cursor = LineCursor::after(script.clone(), mark);
                    return Some(label.clone());
                }
            }
            self.open.pop();
        }
        None
    }

    /// Reading goes on after that line. A loop that it does not leave keeps its count.
    pub fn seek(&mut self, place: &LinePlace, now: u64) {
        let mut before = std::mem::take(&mut self.open).into_iter();
        let mut origin = None;
        let mut is_same_pass = true;
        for level in &place.levels {
            let spot = level.cursor.spot();
            let earlier = before.next();
            let mut plays = level.plays;
            match earlier {
                Some(pass) if is_same_pass && Arc::ptr_eq(&pass.cursor.spot().script, &spot.script) => {
                    plays = pass.plays;
                    is_same_pass = pass.cursor.spot().line == spot.line;
                }
                _ => is_same_pass = false,
            }
            self.open.push(Pass { cursor: level.cursor.clone(), plays, origin, began_at: now, timeless: 0 });
            origin = Some(spot);
        }
    }

    pub fn include(&mut self, script: Arc<Script>, plays: Plays, spot: Spot, now: u64) -> Outcome {
        self.count_pass(&spot, now)?;
        self.open.push(Pass {
            cursor: LineCursor::new(script),
            plays,
            origin: Some(spot),
            began_at: now,
            timeless: 0,
        });
        Ok(())
    }

    fn count_pass(&mut self, origin: &Spot, now: u64) -> Outcome {
        if self.last_moment != now {
            self.last_moment = now;
            self.passes_in_that_moment = 0;
        }
        self.passes_in_that_moment += 1;
        if self.passes_in_that_moment > MAX_PASSES_AT_ONCE {
            return Err(
                origin.blame(Failure::new("more than the limit of 100,000 includes with no time passing"))
            );
        }
        Ok(())
    }

    /// Unless it `loops`, a file is left after one pass.
    pub fn step(&mut self, now: u64, loops: bool) -> Outcome<PassStep> {
        if let Some((spot, text)) = self.open.last_mut().and_then(|pass| pass.cursor.next()) {
            return Ok(Cue::parse(spot, text)?.map_or(PassStep::Nothing, |cue| PassStep::Line(Box::new(cue))));
        }
        let Some(mut pass) = self.open.pop() else { return Ok(PassStep::Nothing) };
        let Some(origin) = &pass.origin else { return Ok(PassStep::Nothing) };
        if !loops || pass.plays == Plays::ONCE {
            return Ok(PassStep::Nothing);
        }
        pass.timeless = if pass.began_at == now { pass.timeless + 1 } else { 0 };
        match pass.plays {
            Plays::Times(count) => pass.plays = Plays::Times(count - 1),
            Plays::Forever if pass.timeless > MAX_TIMELESS_PASSES => {
                return Err(origin.blame(timeless_loop()));
            }
            Plays::Forever => {}
        }
        let is_endless_turn = pass.plays == Plays::Forever && pass.began_at < now;
        self.count_pass(origin, now)?;
        pass.cursor.rewind();
        pass.began_at = now;
        self.open.push(pass);
        Ok(if is_endless_turn { PassStep::EndlessTurn } else { PassStep::Nothing })
    }
}

/// Adds those below a line. Returns false if it has come to a `wait go`.
fn collect_standing_lines(after: &Spot, lines: &mut Vec<LineCursor>) -> bool {
    for mark in after.script.marks().list.iter().filter(|mark| mark.line() > after.line) {
        match &mark.kind {
            MarkKind::Cue { .. } => return false,
            MarkKind::Standing => lines.push(LineCursor::after(after.script.clone(), mark)),
            MarkKind::Include { script, .. } => {
                if !collect_standing_lines(&Spot { script: script.clone(), line: 0 }, lines) {
                    return false;
                }
            }
        }
    }
    true
}

pub(super) fn timeless_loop() -> Failure {
    Failure::new("an endless loop that takes no time; put a `wait` or a `play` in it")
}
