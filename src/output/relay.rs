//! A speaker for a thread that mixes by itself, ahead of the sound. Frames here are that thread's.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::{Duration, Instant};

use super::driver::GUARD;
use super::tape::{Tape, TapeTap};
use super::{Device, Intake, Monitor, Speaker};
use crate::audio::{DECLICK, Frame, Ramp, SILENCE, Time};
use crate::base::Outcome;

/// How far the writer stays past what the device needs, and so how long it may pause.
const LEAD: Time = Time::millis(150);
/// How far ahead it may write while nothing changes.
const LONGEST_LEAD: Time = Time::millis(1000);
/// Allowed for a change to be mixed and to reach the driver.
const HANDING_OVER: Time = Time::millis(2);
/// A move to another device begins this early, so that what follows its frame does not go to the old one.
const MOVE_MARGIN: Time = Time::millis(30);
const FIRST_SOUND_TIMEOUT: Duration = Duration::from_millis(500);

pub struct Relay {
    tape: Arc<Tape>,
    speaker: Speaker<TapeTap>,
    rate: u32,
    reach: u64,
    begun: Instant,
    heard: u64,
    is_lost: bool,
    /// New frames for the tape from `change_at` on. A change drops all that followed, so it is held back
    /// until it is long enough for the device not to run out.
    change: Vec<Frame>,
    change_at: u64,
    /// Whether the tape has grown since the driver was last woken.
    has_grown: bool,
    /// The devices to move to, each with the edge at which that is due.
    moves: VecDeque<(u64, Device)>,
}

impl Relay {
    /// Call this on the thread that will write.
    pub fn new(device: Device, monitor: Arc<Monitor>, intake: Option<Intake>) -> Self {
        let rate = device.rate;
        let reach = device.reach();
        let tape = Arc::new(Tape::new(rate, 2 * reach));
        Self {
            speaker: Speaker::new(device, monitor, TapeTap::new(tape.clone()), intake),
            tape,
            rate,
            reach,
            begun: Instant::now(),
            heard: 0,
            is_lost: false,
            change: Vec::new(),
            change_at: 0,
            has_grown: false,
            moves: VecDeque::new(),
        }
    }

    /// How far past the edge the device may ask for frames at any moment.
    fn needed(&self) -> u64 {
        self.speaker.period() + GUARD.frames(self.rate) + 2 * DECLICK.frames(self.rate)
    }

    /// How far past the edge the writer has to be, to stand a busy machine.
    pub fn lead(&self) -> u64 {
        self.reach.min(self.needed() + LEAD.frames(self.rate).max(2 * self.speaker.period()))
    }

    pub fn longest_lead(&self) -> u64 {
        LONGEST_LEAD.frames(self.rate).min(self.reach * 3 / 4).max(self.lead())
    }

    /// Whether the tape is about to run out, or its first sound is overdue.
    pub fn is_running_low(&mut self) -> bool {
        if self.speaker.is_running() {
            self.tape.written() < self.edge() + self.lead() / 2
        } else {
            self.begun.elapsed() > FIRST_SOUND_TIMEOUT
        }
    }

    /// The frame that is leaving the speaker.
    pub fn audible(&mut self) -> u64 {
        self.heard = self.heard.max(self.tape.frame_at(self.speaker.heard()));
        self.heard.min(self.tape.written())
    }

    /// About the first frame that a change is in time for.
    pub fn edge(&mut self) -> u64 {
        self.tape.written().min(self.tape.frame_from(self.speaker.edge()))
    }

    /// Like `edge`, but it asks the device, and leaves time for the change to be made.
    pub fn fresh_edge(&mut self) -> u64 {
        if !self.speaker.is_running() {
            return self.edge();
        }
        self.tape.is_awaited.store(true, SeqCst);
        self.speaker.refresh_clock();
        self.tape.is_awaited.store(false, SeqCst);
        self.tape.written().min(self.edge() + self.speaker.next_bite() + HANDING_OVER.frames(self.rate))
    }

    /// Writes at a frame no later than the end, and drops whatever followed.
    pub fn write(&mut self, at: u64, frames: &[Frame]) {
        if self.change.is_empty() && at == self.tape.written() {
            self.tape.write(at, frames);
            self.has_grown = true;
            return;
        }
        if self.change.is_empty() || at < self.change_at {
            self.change_at = at;
        }
        self.change.truncate((at - self.change_at) as usize);
        self.change.extend(frames);
        let end = self.change_at + self.change.len() as u64;
        if end >= self.tape.written().min(self.edge() + self.needed()) {
            self.pass_on_change();
        }
    }

    fn pass_on_change(&mut self) {
        if !self.change.is_empty() {
            self.tape.write(self.change_at, &self.change);
            self.change.clear();
            self.speaker.wake();
        }
    }

    /// Ends with a fade as soon as the device allows, and drops what was to follow.
    pub fn cut_short(&mut self) {
        self.pass_on_change();
        let at = self.fresh_edge();
        let length = DECLICK.frames(self.rate).min(self.tape.written() - at);
        let mut frames = vec![SILENCE; length as usize];
        self.tape.read(at, &mut frames);
        Ramp::between(1.0, 0.0, length).apply(&mut frames);
        self.tape.has_ended.store(true, SeqCst);
        self.tape.write(at, &frames);
        self.speaker.wake();
    }

    /// Goes on with another device once the sound has come to a frame.
    pub fn move_at(&mut self, frame: u64, device: Device) {
        self.moves.push_back((frame.saturating_sub(MOVE_MARGIN.frames(self.rate)), device));
    }

    /// The edge at which `tend` has a move to make.
    pub fn next_move(&self) -> Option<u64> {
        self.moves.front().map(|(frame, _)| *frame)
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

    /// Looks after the device, and tells it of new frames. Call it after each round of writes.
    pub fn tend(&mut self) -> Outcome {
        // A source has stalled in the middle of a change, and the old sound must not play on.
        if self.edge() > self.change_at + self.needed() {
            self.pass_on_change();
        }
        if std::mem::take(&mut self.has_grown) {
            self.speaker.wake();
        }
        self.tape.refill.store(self.lead() * 3 / 4, SeqCst);
        // A new stream asks for much at once, so the first is opened on a full tape.
        if self.tape.written() >= self.lead() || self.speaker.is_running() {
            self.keep_open()
        } else {
            Ok(())
        }
    }

    /// A device that fails before it has played anything is an error. Later it is waited for.
    fn keep_open(&mut self) -> Outcome {
        let edge = self.edge();
        // A device that is lost comes no nearer to the frame.
        while let Some((_, device)) = self.moves.pop_front_if(|(frame, _)| self.is_lost || *frame <= edge) {
            self.speaker.move_to(device, true);
        }
        self.speaker.keep_open();
        match self.speaker.check() {
            Some(failure) if self.speaker.heard() == 0 => return Err(failure),
            Some(_) => self.is_lost = true,
            None => self.is_lost &= !self.speaker.is_running(),
        }
        Ok(())
    }

    /// Ends at a frame, unless it was cut short, and returns once all has been heard.
    pub fn finish(&mut self, end: u64) -> Outcome {
        if !self.tape.has_ended.load(SeqCst) {
            self.pass_on_change();
            self.tape.has_ended.store(true, SeqCst);
            self.tape.write(end.min(self.tape.written()), &[]);
            self.speaker.wake();
        }
        while self.audible() < self.tape.written() && !self.is_lost {
            self.keep_open()?;
            thread::park_timeout(Duration::from_millis(5));
        }
        self.speaker.drain(self.tape.output_at(self.tape.written()));
        Ok(())
    }
}
