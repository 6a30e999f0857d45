//! Copies the frames of a device to the other outputs, once they are final. It runs in the audio callback.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use rtrb::Producer;

use super::distributor::INTERVAL;
use crate::audio::{DECLICK, Frame, Ramp, SILENCE};
use crate::output::{Device, Render};

/// The audio callback's end of the way to the other outputs.
pub struct Intake {
    pub(super) ring: Producer<Frame>,
    pub(super) is_device_enabled: Arc<AtomicBool>,
}

pub(in crate::output) struct Tee<R> {
    pub source: R,
    /// A player with only a device has none.
    branch: Option<Branch>,
}

struct Branch {
    intake: Intake,
    /// A loop of the frames from `sent` on, which the source may yet make again.
    provisional: Box<[Frame]>,
    sent: u64,
    revised_at: u64,
    interval: u64,
    declick: u64,
    /// The level of the device alone, which is silent while it is disabled, and the frame where that ramp starts.
    device_gain: Ramp,
    switched_at: u64,
}

impl Branch {
    fn wanted_gain(&self) -> f32 {
        if self.intake.is_device_enabled.load(SeqCst) { 1.0 } else { 0.0 }
    }

    fn slot(&mut self, frame: u64) -> &mut Frame {
        let length = self.provisional.len() as u64;
        &mut self.provisional[(frame % length) as usize]
    }

    fn keep(&mut self, first: u64, frames: &[Frame]) {
        let end = first + frames.len() as u64;
        self.send_up_to(end.saturating_sub(self.provisional.len() as u64).min(first));
        for (number, frame) in (first..).zip(frames) {
            *self.slot(number) = *frame;
        }
    }

    fn send_up_to(&mut self, end: u64) {
        while self.sent < end {
            let frame = *self.slot(self.sent);
            let _ = self.intake.ring.push(frame);
            self.sent += 1;
        }
    }
}

impl<R: Render> Tee<R> {
    pub fn new(source: R, intake: Option<Intake>, device: &Device) -> Self {
        let branch = intake.map(|intake| Branch {
            intake,
            provisional: vec![SILENCE; 2 * device.reach() as usize].into(),
            sent: source.frame(),
            revised_at: 0,
            interval: INTERVAL.frames(device.rate),
            declick: DECLICK.frames(device.rate),
            device_gain: Ramp::steady(1.0),
            switched_at: 0,
        });
        Self { source, branch }
    }

    /// A device that was switched while it was closed needs no ramp.
    pub fn begin_stream(&mut self) {
        if let Some(branch) = &mut self.branch {
            branch.device_gain = Ramp::steady(branch.wanted_gain());
        }
    }
}

impl<R: Render> Render for Tee<R> {
    fn frame(&self) -> u64 {
        self.source.frame()
    }

    fn render(&mut self, out: &mut [Frame], needed: bool) -> usize {
        let first = self.source.frame();
        let made = self.source.render(out, needed);
        if let Some(branch) = &mut self.branch {
            branch.keep(first, &out[..made]);
            let mut gain = branch.device_gain;
            gain.advance(first.saturating_sub(branch.switched_at) as usize);
            gain.apply(&mut out[..made]);
        }
        made
    }

    fn revise(&mut self, taken: u64, edge: u64) -> bool {
        let mut has_changed = self.source.revise(taken, edge);
        let Some(branch) = &mut self.branch else { return has_changed };
        let gain = branch.wanted_gain();
        if gain != branch.device_gain.target() {
            self.source.rewind(edge);
            branch.device_gain = Ramp::between(1.0 - gain, gain, branch.declick);
            branch.switched_at = self.source.frame();
            has_changed = true;
        }
        branch.revised_at = self.source.frame();
        has_changed
    }

    fn postpone(&mut self, taken: u64, edge: u64) -> bool {
        let is_postponed = self.source.postpone(taken, edge);
        // The copy has the change at its first frame, so all from there on is made again.
        if is_postponed && let Some(branch) = &self.branch {
            self.source.rewind(branch.revised_at);
        }
        is_postponed
    }

    fn confirm(&mut self) {
        self.source.confirm();
    }

    fn rewind(&mut self, frame: u64) {
        self.source.rewind(frame);
    }

    fn finalize(&mut self, frame: u64) {
        self.source.finalize(frame);
        if let Some(branch) = &mut self.branch {
            branch.send_up_to(frame.min(self.source.frame()));
        }
    }

    fn due(&self) -> Option<u64> {
        let next_copy = self.branch.as_ref().map(|branch| branch.sent + branch.interval);
        self.source.due().into_iter().chain(next_copy).min()
    }
}
