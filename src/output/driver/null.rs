//! The null device: a sink that takes frames by the clock, and has no latency.

use std::time::{Duration, Instant};

use super::Driver;
use super::ahead::{self, Buffer, SinkProgress};
use crate::audio::{Frame, Time};
use crate::base::Outcome;
use crate::output::handle::StreamHandle;

pub struct Null;

impl Driver for Null {
    fn play(&self, handle: &StreamHandle) -> Outcome {
        ahead::play(NullSink { rate: handle.rate(), begun: Instant::now(), written: 0, missed: 0 }, handle)
    }
}

struct NullSink {
    rate: u32,
    begun: Instant,
    written: u64,
    /// The time that it stood with nothing to take, which it does not make up for.
    missed: u64,
}

impl Buffer for NullSink {
    fn progress(&mut self) -> Outcome<SinkProgress> {
        let due = Time::from(self.begun.elapsed()).frames(self.rate) - self.missed;
        self.missed += due.saturating_sub(self.written);
        Ok(SinkProgress { taken: due.min(self.written), unheard: 0, burst: 0, capacity: u64::MAX })
    }

    fn write(&mut self, at: u64, frames: &[Frame]) -> Outcome {
        self.written = at + frames.len() as u64;
        Ok(())
    }

    fn wait(&mut self, handle: &StreamHandle, timeout: Duration) -> Outcome {
        handle.sleep(None, Some(timeout));
        Ok(())
    }
}
