//! Keeps the time for live outputs that have no device to follow.

use std::time::{Duration, Instant};

use super::Sink;
use crate::audio::{DECLICK, Frame, Ramp, SILENCE, Time};
use crate::base::Outcome;

/// How far it runs ahead of the clock, so that a reader in real time is never left waiting.
const LEAD: Time = Time::millis(100);
/// It writes no less than this at a time, as each write wakes the thread of every output.
const STEP: Time = Time::millis(60);
/// After a stall it makes up for no more than this, which a stream's listeners have in hand.
const MAX_BEHIND: Time = Time::millis(5000);
/// A source that stalls for longer is covered with silence, as a server drops a feed that stops.
const LONGEST_STALL: Duration = Duration::from_secs(1);

pub struct Paced<'a> {
    sink: &'a mut dyn Sink,
    rate: u32,
    begun: Instant,
    /// With the frames that it did not make up for.
    written: u64,
    /// Since when it has had room, and has been given nothing.
    stalled: Option<Instant>,
    last: Frame,
    fade_in: Ramp,
}

impl<'a> Paced<'a> {
    pub fn new(sink: &'a mut dyn Sink, rate: u32) -> Self {
        Self {
            sink,
            rate,
            begun: Instant::now(),
            written: 0,
            stalled: None,
            last: SILENCE,
            fade_in: Ramp::steady(1.0),
        }
    }

    fn owed(&mut self) -> usize {
        let due = Time::from(self.begun.elapsed()).frames(self.rate) + LEAD.frames(self.rate);
        self.written = self.written.max(due.saturating_sub(MAX_BEHIND.frames(self.rate)));
        let owed = due - self.written;
        if owed < STEP.frames(self.rate) { 0 } else { owed as usize }
    }

    fn send(&mut self, frames: &[Frame]) -> Outcome {
        self.written += frames.len() as u64;
        self.last = *frames.last().unwrap_or(&self.last);
        self.sink.write(frames)
    }
}

impl Sink for Paced<'_> {
    fn room(&mut self) -> usize {
        self.owed()
    }

    fn time_until_room(&self) -> Duration {
        let next_step = (self.written + STEP.frames(self.rate)).saturating_sub(LEAD.frames(self.rate));
        Time::Frames(next_step + 1).duration(self.rate).saturating_sub(self.begun.elapsed())
    }

    fn write(&mut self, frames: &[Frame]) -> Outcome {
        if !frames.is_empty() {
            let mut frames = frames.to_vec();
            self.fade_in.apply(&mut frames);
            self.stalled = None;
            return self.send(&frames);
        }
        let owed = self.owed();
        let fade = DECLICK.frames(self.rate);
        if owed > 0 && self.stalled.get_or_insert_with(Instant::now).elapsed() > LONGEST_STALL {
            let mut filling = vec![self.last; owed];
            Ramp::between(1.0, 0.0, fade).apply(&mut filling);
            self.fade_in = Ramp::between(0.0, 1.0, fade);
            self.send(&filling)?;
        }
        Ok(())
    }
}
