//! Makes a file or a pipe take its frames in real time.

use std::time::Instant;

use super::Sink;
use crate::audio::{Frame, Time};
use crate::base::Outcome;

/// How far it runs ahead of the clock, so that a reader in real time is never left waiting.
const LEAD: Time = Time::millis(100);
/// It writes no less than this at a time.
const STEP: Time = Time::millis(15);
/// After a stall it makes up for no more than this, which a stream's listeners have in hand.
const MOST_BEHIND: Time = Time::millis(5000);

pub struct Paced<'a> {
    sink: &'a mut dyn Sink,
    rate: u32,
    begun: Instant,
    /// With the frames that it did not make up for.
    written: u64,
}

impl<'a> Paced<'a> {
    pub fn new(sink: &'a mut dyn Sink, rate: u32) -> Self {
        Self { sink, rate, begun: Instant::now(), written: 0 }
    }
}

impl Sink for Paced<'_> {
    fn room(&mut self) -> Outcome<usize> {
        let due = Time::from(self.begun.elapsed()).frames(self.rate) + LEAD.frames(self.rate);
        self.written = self.written.max(due.saturating_sub(MOST_BEHIND.frames(self.rate)));
        Ok(Some(due - self.written).filter(|&room| room >= STEP.frames(self.rate)).unwrap_or(0) as usize)
    }

    fn write(&mut self, frames: &[Frame]) -> Outcome {
        self.written += frames.len() as u64;
        if frames.is_empty() { Ok(()) } else { self.sink.write(frames).and_then(|()| self.sink.pass_on()) }
    }

    /// A signal is how a broadcast ends, so its recording is kept then too.
    fn finish(&mut self) -> Outcome {
        self.sink.finish()
    }
}
