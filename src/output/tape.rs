//! A loop of frames that one thread writes, and may write over, while the audio callback reads it.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread::{self, Thread};

use super::Render;
use crate::audio::{DECLICK, Frame, SILENCE};

const UNCHANGED: u64 = u64::MAX;

/// Frames here are numbered as they were written.
pub(super) struct Tape {
    /// A frame is one atomic, so the reader gets either the old one or the new.
    frames: Box<[AtomicU64]>,
    declick: u64,
    writer: Thread,
    written: AtomicU64,
    changed_from: AtomicU64,
    pub has_ended: AtomicBool,
    /// How many frames the reader waits for, at the start and after an underrun.
    pub refill: AtomicU64,
    /// Set while the writer waits for the driver to look at the device.
    pub is_awaited: AtomicBool,
    /// How much silence the reader has put in, and the frame before which it last did.
    silence: AtomicU64,
    silence_at: AtomicU64,
    pub underruns: AtomicU64,
}

impl Tape {
    /// Call this on the thread that will write.
    pub fn new(rate: u32, length: u64) -> Self {
        Self {
            frames: (0..length).map(|_| AtomicU64::new(0)).collect(),
            declick: DECLICK.frames(rate),
            writer: thread::current(),
            written: AtomicU64::new(0),
            changed_from: AtomicU64::new(UNCHANGED),
            has_ended: AtomicBool::new(false),
            refill: AtomicU64::new(0),
            is_awaited: AtomicBool::new(false),
            silence: AtomicU64::new(0),
            silence_at: AtomicU64::new(0),
            underruns: AtomicU64::new(0),
        }
    }

    fn slots(&self, from: u64) -> impl Iterator<Item = &AtomicU64> {
        let (before, after) = self.frames.split_at((from % self.frames.len() as u64) as usize);
        after.iter().chain(before)
    }

    pub fn written(&self) -> u64 {
        self.written.load(SeqCst)
    }

    /// Writes at a frame no later than the end, and drops whatever followed.
    pub fn write(&self, at: u64, frames: &[Frame]) {
        for (slot, [left, right]) in self.slots(at).zip(frames) {
            slot.store(u64::from(left.to_bits()) << 32 | u64::from(right.to_bits()), Relaxed);
        }
        if self.written.swap(at + frames.len() as u64, SeqCst) > at {
            self.changed_from.fetch_min(at, SeqCst);
        }
    }

    pub fn read(&self, at: u64, out: &mut [Frame]) {
        for (slot, frame) in self.slots(at).zip(out) {
            let bits = slot.load(Relaxed);
            *frame = [bits >> 32, bits].map(|half| f32::from_bits(half as u32));
        }
    }

    /// The tape's frame at one of the reader's. It errs early while an underrun is being heard.
    pub fn frame_at(&self, output: u64) -> u64 {
        output.saturating_sub(self.silence.load(SeqCst))
    }

    /// Like `frame_at`, but it errs late.
    pub fn frame_from(&self, output: u64) -> u64 {
        self.frame_at(output).max(self.silence_at.load(SeqCst))
    }

    /// The reader's frame at one of the tape's that lies after every underrun.
    pub fn output_at(&self, frame: u64) -> u64 {
        frame + self.silence.load(SeqCst)
    }
}

/// The reading end. When the tape runs out it fades, waits for its refill, and fades in again.
pub(super) struct TapeTap {
    tape: Arc<Tape>,
    /// The next frame to read. It and the other fields count the tape's frames.
    cursor: u64,
    /// It does not go back past this.
    floor: u64,
    /// Where it is to wait.
    stop: Option<u64>,
    /// Where it last ran out. The level dips to nothing there.
    dip: Option<u64>,
}

impl TapeTap {
    pub fn new(tape: Arc<Tape>) -> Self {
        Self { tape, cursor: 0, floor: 0, stop: Some(0), dip: None }
    }

    fn copy(&mut self, out: &mut [Frame]) {
        self.tape.read(self.cursor, out);
        if let Some(dip) = self.dip.filter(|dip| self.cursor < dip + self.tape.declick) {
            for (at, frame) in (self.cursor..).zip(&mut *out) {
                let gain = (at.abs_diff(dip) as f32 / self.tape.declick as f32).min(1.0);
                *frame = frame.map(|sample| sample * gain);
            }
        }
        self.cursor += out.len() as u64;
    }
}

impl Render for TapeTap {
    fn frame(&self) -> u64 {
        self.tape.output_at(self.cursor)
    }

    fn render(&mut self, out: &mut [Frame], needed: bool) -> usize {
        let has_ended = self.tape.has_ended.load(SeqCst);
        let written = self.tape.written();
        let mut done = 0;
        while done < out.len() {
            let is_refilled = written > self.cursor + self.tape.refill.load(SeqCst);
            if has_ended || (self.stop == Some(self.cursor) && is_refilled) {
                self.stop = None;
            }
            let end = match self.stop {
                Some(stop) => stop,
                None if has_ended => written,
                // The frames of a fade are kept back for as long as more may come.
                None => written.saturating_sub(self.tape.declick),
            };
            let ready = end.saturating_sub(self.cursor) as usize;
            let rest = &mut out[done..];
            if ready > 0 {
                let count = ready.min(rest.len());
                self.copy(&mut rest[..count]);
                done += count;
            } else if has_ended {
                // Silence after the end counts, so that the clock runs on past the last frame.
                rest.fill(SILENCE);
                self.cursor += rest.len() as u64;
                done = out.len();
            } else if !needed {
                break;
            } else if self.stop.is_none() {
                self.stop = Some(written.max(self.cursor));
                self.dip = self.stop;
                self.tape.underruns.fetch_add(1, SeqCst);
            } else {
                rest.fill(SILENCE);
                self.tape.silence.fetch_add(rest.len() as u64, SeqCst);
                self.tape.silence_at.store(self.cursor, SeqCst);
                self.floor = self.cursor;
                done = out.len();
            }
        }
        done
    }

    fn revise(&mut self, taken: u64, _: u64) -> bool {
        if self.tape.is_awaited.load(SeqCst) {
            self.tape.writer.unpark();
        }
        let changed_from = self.tape.changed_from.swap(UNCHANGED, SeqCst);
        self.cursor = self.cursor.min(changed_from.max(self.tape.frame_from(taken)).max(self.floor));
        changed_from != UNCHANGED
    }

    fn rewind(&mut self, frame: u64) {
        self.cursor = self.cursor.min(self.tape.frame_at(frame).max(self.floor));
    }

    fn finalize(&mut self, frame: u64) {
        self.floor = self.floor.max(self.tape.frame_at(frame).min(self.cursor));
    }

    fn due(&self) -> Option<u64> {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// At 500 Hz a fade is 4 frames.
    fn left(tap: &mut TapeTap, count: usize, needed: bool) -> Vec<f32> {
        let mut out = vec![[9.0; 2]; count];
        let made = assert_no_alloc::assert_no_alloc(|| tap.render(&mut out, needed));
        out[..made].iter().map(|frame| frame[0]).collect()
    }

    #[test]
    fn an_underrun_fades_out_waits_for_its_refill_and_fades_in() {
        let tape = Arc::new(Tape::new(500, 16));
        let mut tap = TapeTap::new(tape.clone());
        tape.refill.store(5, SeqCst);
        tape.write(0, &[[4.0; 2]; 6]);
        assert_eq!(left(&mut tap, 9, false), [4.0; 2]);
        assert_eq!(left(&mut tap, 6, true), [4.0, 3.0, 2.0, 1.0, 0.0, 0.0]);
        tape.write(6, &[[4.0; 2]; 5]);
        assert_eq!(left(&mut tap, 1, true), [0.0]);
        tape.write(11, &[[4.0; 2]; 7]);
        assert_eq!(left(&mut tap, 6, true), [0.0, 1.0, 2.0, 3.0, 4.0, 4.0]);
        assert_eq!((tap.frame(), tape.frame_at(15), tape.underruns.load(SeqCst)), (15, 12, 1));
    }

    #[test]
    fn a_change_is_played_from_the_first_frame_that_was_not_taken() {
        let tape = Arc::new(Tape::new(500, 16));
        let mut tap = TapeTap::new(tape.clone());
        tape.write(0, &[[1.0; 2]; 12]);
        assert_eq!((left(&mut tap, 8, true), tap.revise(0, 0)), (vec![1.0; 8], false));
        tape.write(2, &[[2.0; 2]; 10]);
        assert_eq!((tap.revise(5, 7), tap.frame(), left(&mut tap, 2, true)), (true, 5, vec![2.0; 2]));
    }
}
