//! The files that are being read, one within another, and their loops.

use std::rc::Rc;

use super::check::timeless_loop;
use super::lines::{Cursor, Script, Spot};
use super::schedule::Cue;
use super::statement::Statement;
use crate::audio::Plays;
use crate::base::{Failure, Outcome};

/// A wait in an endless loop may find nothing to wait for, as when all of its tracks fail.
const MAX_TIMELESS_PASSES: u32 = 100;
/// Loops within loops could otherwise hold one moment for ages.
const MAX_PASSES_AT_ONCE: u32 = 100_000;

struct Pass {
    cursor: Cursor,
    plays: Plays,
    /// The `include` that asked for it, and the moment at which this pass began.
    origin: Option<(Spot, u64)>,
    /// How many passes in a row before this one took no time.
    timeless: u32,
}

pub(super) enum Step {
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
    /// The moment at which a pass last began, and how many did.
    begun: (u64, u32),
}

impl Passes {
    pub fn of(script: Option<Rc<Script>>) -> Self {
        let pass =
            |script| Pass { cursor: Cursor::new(script), plays: Plays::ONCE, origin: None, timeless: 0 };
        Self { open: Vec::from_iter(script.map(pass)), ..Self::default() }
    }

    /// How many files are open.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn is_in_endless_loop(&self) -> bool {
        self.open.iter().any(|pass| pass.plays == Plays::Forever)
    }

    /// Where reading will go on, the nearest first. A file that loops is there from its start too.
    pub fn cursors(&self) -> impl Iterator<Item = Cursor> {
        self.open.iter().rev().flat_map(|pass| {
            let mut again = Some(pass.cursor.clone()).filter(|_| pass.plays != Plays::ONCE);
            again.iter_mut().for_each(Cursor::rewind);
            [pass.cursor.clone()].into_iter().chain(again)
        })
    }

    pub fn include(&mut self, script: Rc<Script>, plays: Plays, spot: Spot, now: u64) -> Outcome {
        self.begin(Pass { cursor: Cursor::new(script), plays, origin: None, timeless: 0 }, spot, now)
    }

    fn begin(&mut self, pass: Pass, spot: Spot, now: u64) -> Outcome {
        self.begun = (now, if self.begun.0 == now { self.begun.1 + 1 } else { 1 });
        if self.begun.1 > MAX_PASSES_AT_ONCE {
            return Err(
                spot.blame(Failure::new("more than the limit of 100,000 includes with no time passing"))
            );
        }
        self.open.push(Pass { origin: Some((spot, now)), ..pass });
        Ok(())
    }

    /// Unless it `loops`, a file is left after one pass.
    pub fn step(&mut self, now: u64, loops: bool) -> Outcome<Step> {
        if let Some((spot, text)) = self.open.last_mut().and_then(|pass| pass.cursor.next()) {
            let statement = Statement::parse(&text).map_err(|failure| spot.blame(failure))?;
            return Ok(statement
                .map_or(Step::Nothing, |statement| Step::Line(Box::new(Cue { statement, spot, text }))));
        }
        let Some(mut pass) = self.open.pop().filter(|pass| loops && pass.plays != Plays::ONCE) else {
            return Ok(Step::Nothing);
        };
        let Some((spot, began)) = pass.origin.take() else { return Ok(Step::Nothing) };
        pass.timeless = if began == now { pass.timeless + 1 } else { 0 };
        match pass.plays {
            Plays::Times(count) => pass.plays = Plays::Times(count - 1),
            Plays::Forever if pass.timeless > MAX_TIMELESS_PASSES => return Err(spot.blame(timeless_loop())),
            Plays::Forever => {}
        }
        let step =
            if pass.plays == Plays::Forever && began < now { Step::EndlessTurn } else { Step::Nothing };
        pass.cursor.rewind();
        self.begin(pass, spot, now).map(|()| step)
    }
}
