//! The null device: a sink that takes frames by the clock, and has no latency.

use std::time::{Duration, Instant};

use super::Driver;
use super::ahead::{self, Buffer, Progress};
use crate::audio::{Frame, Time};
use crate::base::Outcome;
use crate::output::feed::Feed;

pub struct Null;

impl Driver for Null {
    fn play(&self, feed: &Feed) -> Outcome {
        ahead::play(Clock { rate: feed.rate(), begun: Instant::now(), written: 0, missed: 0 }, feed)
    }
}

struct Clock {
    rate: u32,
    begun: Instant,
    written: u64,
    /// The time that it stood with nothing to take, which it does not make up for.
    missed: u64,
}

impl Buffer for Clock {
    fn progress(&mut self) -> Outcome<Progress> {
        let due = Time::from(self.begun.elapsed()).frames(self.rate) - self.missed;
        self.missed += due.saturating_sub(self.written);
        Ok(Progress { taken: due.min(self.written), unheard: 0, burst: 0, capacity: u64::MAX })
    }

    fn write(&mut self, at: u64, frames: &[Frame]) -> Outcome {
        self.written = at + frames.len() as u64;
        Ok(())
    }

    fn wait(&mut self, feed: &Feed, timeout: Duration) -> Outcome {
        feed.sleep(None, Some(timeout));
        Ok(())
    }
}
