//! A short ring between a driver that mixes ahead and a callback that only copies.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::{self, Thread};

use rtrb::{Consumer, Producer, RingBuffer};

use super::{Device, Latency, Render, Sink, Speaker};
use crate::audio::{Frame, SILENCE, Time};
use crate::base::Outcome;

/// How far ahead of the device the driver may get, and so how long it may pause.
const LEAD: Time = Time::millis(150);

struct Tap {
    ring: Consumer<Frame>,
    driver: Thread,
    is_dry: bool,
    underruns: Arc<AtomicU64>,
}

impl Render for Tap {
    fn render(&mut self, out: &mut [Frame]) -> usize {
        let ended = self.ring.is_abandoned();
        let (copied, rest) = self.ring.pop_partial_slice(out);
        rest.fill(SILENCE);
        self.driver.unpark();
        let was_dry = std::mem::replace(&mut self.is_dry, !rest.is_empty() && !ended);
        self.underruns.fetch_add(u64::from(self.is_dry && !was_dry), Relaxed);
        // Silence after the end counts, so that the clock runs on past the last frame.
        copied.len() + if ended { rest.len() } else { 0 }
    }
}

pub struct Relay {
    ring: Option<Producer<Frame>>,
    speaker: Speaker<Tap>,
    buffer: u32,
    capacity: u64,
    written: u64,
    lost: bool,
    underruns: Arc<AtomicU64>,
}

impl Relay {
    /// Call this on the thread that will write.
    pub fn new(device: Device, latency: Latency) -> Self {
        let buffer = latency.buffer(Latency::SCRIPTED, device.rate);
        let capacity = LEAD.frames(device.rate).max(3 * u64::from(buffer));
        let (ring, tap) = RingBuffer::new(capacity as usize);
        let underruns = Arc::<AtomicU64>::default();
        let tap = Tap { ring: tap, driver: thread::current(), is_dry: false, underruns: underruns.clone() };
        let speaker = Speaker::new(device, tap);
        Self { ring: Some(ring), speaker, buffer, capacity, written: 0, lost: false, underruns }
    }

    /// A device that fails before it has played anything is an error. Later it is waited for.
    fn tend(&mut self) -> Outcome {
        self.speaker.keep_open(self.buffer);
        match self.speaker.check() {
            Some(failure) if self.speaker.mixed() == 0 => return Err(failure),
            Some(_) => self.lost = true,
            None => self.lost &= !self.speaker.is_running(),
        }
        Ok(())
    }
}

impl Sink for Relay {
    fn room(&mut self) -> Outcome<usize> {
        // A new stream asks for much at once, so it is opened on a full ring.
        if self.written >= self.capacity {
            self.tend()?;
        }
        Ok(self.ring.as_ref().map_or(0, Producer::slots))
    }

    fn write(&mut self, frames: &[Frame]) -> Outcome {
        if let Some(ring) = &mut self.ring {
            self.written += ring.push_partial_slice(frames).0.len() as u64;
        }
        Ok(())
    }

    fn backlog(&mut self) -> u64 {
        self.written.saturating_sub(self.speaker.heard())
    }

    fn take_underruns(&mut self) -> u64 {
        self.underruns.swap(0, Relaxed)
    }

    fn is_lost(&self) -> bool {
        self.lost
    }

    fn finish(&mut self) -> Outcome {
        self.ring = None;
        while self.backlog() > 0 && !self.lost {
            self.tend()?;
            thread::park_timeout(std::time::Duration::from_millis(20));
        }
        self.speaker.drain(self.written);
        Ok(())
    }
}
