//! The lines of `segue run -`, as they come.

use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::lines::{Script, Spot, piped_lines};
use super::schedule::Cue;
use super::statement::Statement;
use crate::base::Outcome;

/// Lines that are piped in together land on one frame, if each follows the last within this time.
pub(super) const SAME_BREATH: Duration = Duration::from_millis(15);

pub(super) enum Arrival {
    /// `None` for a line with nothing to do.
    Line(Outcome<Option<Box<Cue>>>),
    NothingYet,
    End,
}

pub(super) struct Pipe {
    lines: Receiver<Outcome<String>>,
    spot: Spot,
    timeout: Duration,
    /// A slow line, until it has been prepared.
    held: Option<Box<Cue>>,
}

impl Pipe {
    pub fn open() -> Outcome<Self> {
        let spot = Spot { script: Script::piped()?, line: 0 };
        Ok(Self { lines: piped_lines()?, spot, timeout: SAME_BREATH, held: None })
    }

    /// How long the line that was just given may keep time standing.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Time has to move on, so it is given again.
    pub fn hold(&mut self, cue: Box<Cue>) {
        (self.held, self.timeout) = (Some(cue), Duration::ZERO);
    }

    /// Unless time `runs` by itself, it never stops being patient.
    pub fn next(&mut self, runs: bool) -> Arrival {
        if let Some(cue) = self.held.take() {
            return Arrival::Line(Ok(Some(cue)));
        }
        let line = match self.lines.recv_timeout(self.timeout) {
            Ok(line) => line,
            Err(RecvTimeoutError::Disconnected) => return Arrival::End,
            Err(RecvTimeoutError::Timeout) => {
                self.timeout = if runs { Duration::ZERO } else { SAME_BREATH };
                return Arrival::NothingYet;
            }
        };
        (self.spot.line, self.timeout) = (self.spot.line + 1, SAME_BREATH);
        let cue = |text: String| {
            Ok(Statement::parse(&text)?
                .map(|statement| Box::new(Cue { statement, spot: self.spot.clone(), text })))
        };
        Arrival::Line(line.and_then(cue).map_err(|failure| self.spot.blame(failure)))
    }
}
