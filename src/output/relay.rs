//! A speaker for a thread that mixes by itself, a little ahead of the sound.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use super::driver::GUARD;
use super::tape::{Tap, Tape};
use super::{Device, Monitor, Sink, Speaker};
use crate::audio::{DECLICK, Frame, Ramp, SILENCE, Time};
use crate::base::Outcome;

/// How far the writer may get past what the device needs, and so how long it may pause.
const LEAD: Time = Time::millis(150);
/// Allowed for a change to be mixed and to reach the driver.
const HANDING_OVER: Time = Time::millis(2);

pub struct Relay {
    tape: Arc<Tape>,
    speaker: Speaker<Tap>,
    rate: u32,
    reach: u64,
    heard: u64,
    is_lost: bool,
}

impl Relay {
    /// Call this on the thread that will write.
    pub fn new(device: Device, monitor: Arc<Monitor>) -> Self {
        let (rate, reach) = (device.rate, device.reach());
        let tape = Arc::new(Tape::new(rate, 2 * reach));
        let speaker = Speaker::new(device, monitor, Tap::new(tape.clone()));
        Self { tape, speaker, rate, reach, heard: 0, is_lost: false }
    }

    /// How far back a change may go.
    pub fn reach(&self) -> u64 {
        self.reach
    }

    /// How many of the frames written are yet to be heard.
    pub fn backlog(&mut self) -> u64 {
        self.heard = self.heard.max(self.tape.frame_at(self.speaker.heard()));
        self.tape.written().saturating_sub(self.heard)
    }

    /// The first frame that a `rewrite` is in time for.
    pub fn edge(&mut self) -> u64 {
        self.speaker.refresh_clock();
        let edge = self.tape.frame_from(self.speaker.edge()).max(self.tape.edge.load(SeqCst));
        self.tape.written().min(edge + HANDING_OVER.frames(self.rate))
    }

    /// Replaces all that was written from a frame on.
    pub fn rewrite(&mut self, at: u64, frames: &[Frame]) {
        self.tape.write(at, frames);
        self.speaker.wake();
    }

    /// Ends with a fade as soon as the device allows, and drops what was to follow.
    pub fn cut_short(&mut self) {
        let at = self.edge();
        let length = DECLICK.frames(self.rate).min(self.tape.written() - at);
        let mut frames = vec![SILENCE; length as usize];
        self.tape.read(at, &mut frames);
        Ramp::between(1.0, 0.0, length).apply(&mut frames);
        self.tape.has_ended.store(true, SeqCst);
        self.rewrite(at, &frames);
    }

    pub fn set_title(&self, title: String) {
        self.speaker.set_title(title);
    }

    /// How often the device has run out of frames since the last call.
    pub fn take_underruns(&mut self) -> u64 {
        self.tape.underruns.swap(0, SeqCst)
    }

    /// Whether the device has stopped taking frames.
    pub fn is_lost(&self) -> bool {
        self.is_lost
    }

    /// A device that fails before it has played anything is an error. Later it is waited for.
    fn tend(&mut self) -> Outcome {
        self.speaker.keep_open();
        match self.speaker.check() {
            Some(failure) if self.speaker.heard() == 0 => return Err(failure),
            Some(_) => self.is_lost = true,
            None => self.is_lost &= !self.speaker.is_running(),
        }
        Ok(())
    }
}

impl Sink for Relay {
    fn room(&mut self) -> Outcome<usize> {
        let (period, written) = (self.speaker.period(), self.tape.written());
        let lead = self.reach.min(period + GUARD.frames(self.rate) + LEAD.frames(self.rate).max(2 * period));
        self.tape.refill.store(lead * 3 / 4, SeqCst);
        // A new stream asks for much at once, so the first is opened on a full tape.
        if written >= lead || self.speaker.is_running() {
            self.tend()?;
        }
        Ok((self.tape.edge.load(SeqCst) + lead).saturating_sub(written) as usize)
    }

    fn write(&mut self, frames: &[Frame]) -> Outcome {
        self.tape.write(self.tape.written(), frames);
        Ok(())
    }

    fn finish(&mut self) -> Outcome {
        self.tape.has_ended.store(true, SeqCst);
        while self.backlog() > 0 && !self.is_lost {
            self.tend()?;
            thread::park_timeout(Duration::from_millis(5));
        }
        self.speaker.drain(self.tape.output_at(self.tape.written()));
        Ok(())
    }

    fn as_relay(&mut self) -> Option<&mut Relay> {
        Some(self)
    }
}
