//! The lines of `segue run -`, as they come.

use std::io::{self, BufRead, Read};
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::lines::{Script, Spot, decode};
use super::schedule::Cue;
use crate::base::{Outcome, limits, spawn, text};

/// Lines that are piped in together land on one frame, if each follows the last within this time.
pub(super) const SAME_BREATH: Duration = Duration::from_millis(15);

pub(super) enum PipeArrival {
    /// `None` for a line with nothing to do.
    Line(Outcome<Option<Box<Cue>>>),
    NothingYet,
    End,
}

pub(super) struct ScriptPipe {
    lines: Receiver<Outcome<String>>,
    spot: Spot,
    timeout: Duration,
    /// A slow line, until it has been prepared.
    held: Option<Box<Cue>>,
}

impl ScriptPipe {
    pub fn open() -> Outcome<Self> {
        let spot = Spot { script: Script::piped()?, line: 0 };
        Ok(Self { lines: piped_lines()?, spot, timeout: SAME_BREATH, held: None })
    }

    /// How long the line that was just given may keep time standing.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// The number of the line that was given last.
    pub fn line(&self) -> usize {
        self.spot.line
    }

    /// Time has to move on, so it is given again.
    pub fn hold(&mut self, cue: Box<Cue>) {
        self.held = Some(cue);
        self.timeout = Duration::ZERO;
    }

    /// Where time `runs` by itself, it stops waiting for lines once none has come.
    pub fn next(&mut self, runs: bool) -> PipeArrival {
        if let Some(cue) = self.held.take() {
            return PipeArrival::Line(Ok(Some(cue)));
        }
        let line = match self.lines.recv_timeout(self.timeout) {
            Ok(line) => line,
            Err(RecvTimeoutError::Disconnected) => return PipeArrival::End,
            Err(RecvTimeoutError::Timeout) => {
                self.timeout = if runs { Duration::ZERO } else { SAME_BREATH };
                return PipeArrival::NothingYet;
            }
        };
        self.spot.line += 1;
        self.timeout = SAME_BREATH;
        let text = line.map_err(|failure| self.spot.blame(failure));
        PipeArrival::Line(
            text.and_then(|text| Cue::parse(self.spot.clone(), text)).map(|cue| cue.map(Box::new)),
        )
    }
}

/// The lines of standard input as they come. The calling thread is unparked for each.
fn piped_lines() -> Outcome<Receiver<Outcome<String>>> {
    let (sender, lines) = crossbeam_channel::bounded(64);
    let runner = thread::current();
    spawn("script", move || {
        let mut input = io::stdin().lock();
        let mut bytes = Vec::new();
        while input
            .by_ref()
            .take(limits::LINE_BYTES as u64 + 2)
            .read_until(b'\n', &mut bytes)
            .is_ok_and(|count| count > 0)
        {
            let too_long = bytes.len() > limits::LINE_BYTES + 1;
            let _ = match decode(&bytes) {
                _ if too_long => sender.send(Err(limits::line_too_long())),
                Ok(text) => {
                    text::numbered_lines(&text).try_for_each(|(_, line)| sender.send(Ok(line.into())))
                }
                Err((_, failure)) => sender.send(Err(failure)),
            };
            runner.unpark();
            if too_long && !bytes.ends_with(b"\n") {
                let _ = input.skip_until(b'\n');
            }
            bytes.clear();
        }
        drop(sender);
        runner.unpark();
    })?;
    Ok(lines)
}
