//! An effect that comes through a ring, as music does, instead of lying in memory.

use std::any::Any;
use std::ops::Range;
use std::sync::Mutex;
use std::thread::Thread;

use super::Pace;
use super::ring::{Reader, Writer, ring};
use crate::audio::{Frame, Ramp, SincFilter};

/// How far a pitch's filter reads to either side.
pub const REACH: u64 = SincFilter::MAX_PITCH_TAPS as u64 / 2 + 2;

/// Its frames are at the player's rate, and are numbered along all the plays laid end to end.
pub struct EffectStream {
    /// Only the mixer takes this lock, so trying it never fails.
    ring: Mutex<Reader>,
    /// The number of the ring's first frame.
    origin: u64,
    rewind: u64,
    /// Whether a mixer at an exact pace waits for it.
    is_awaited: bool,
    /// Dropping this ends the decoder.
    _decoder_thread: Box<dyn Any + Send + Sync>,
}

pub struct StreamSetup {
    pub rate: u32,
    pub origin: u64,
    /// How far the mixer may go back.
    pub rewind: u64,
    pub is_awaited: bool,
    pub writer: Thread,
}

impl EffectStream {
    pub fn new(setup: StreamSetup, decoder_thread: impl Any + Send + Sync) -> (Writer, Self) {
        let StreamSetup { rate, origin, rewind, is_awaited, writer } = setup;
        let (writer, reader) = ring(rate, (rewind + REACH) as usize, 0, writer);
        let stream = Self {
            ring: Mutex::new(reader),
            origin,
            rewind,
            is_awaited,
            _decoder_thread: Box::new(decoder_thread),
        };
        // On some systems a lock allocates when it is first taken.
        stream.with_ring(|_| ());
        (writer, stream)
    }

    /// How many more frames its ring has to keep behind a voice that has been at this pitch.
    pub fn extra_past(highest_pitch: f32, rewind: u64) -> u64 {
        (highest_pitch.ceil() as u64).saturating_sub(1) * rewind
    }

    fn with_ring(&self, work: impl FnOnce(&mut Reader)) {
        if let Ok(mut ring) = self.ring.try_lock() {
            work(&mut ring);
        }
    }

    pub(super) fn origin(&self) -> u64 {
        self.origin
    }

    pub(super) fn look(&self, progress: &mut StreamProgress) {
        self.with_ring(|ring| {
            let (written, has_ended) = ring.look();
            progress.end = self.origin + written;
            progress.has_ended = has_ended;
        });
    }

    pub(super) fn peek(&self, frames: Range<u64>, sink: &mut dyn FnMut(&[Frame])) {
        self.with_ring(|ring| ring.peek(frames.start - self.origin..frames.end - self.origin, sink));
    }

    pub(super) fn consume(&self, position: u64, highest_pitch: f32) {
        let kept = self.origin + Self::extra_past(highest_pitch, self.rewind);
        self.with_ring(|ring| ring.consume_up_to(position.saturating_sub(kept)));
    }

    /// Returns how many frames may be mixed before it is asked again, when `ready` of them have arrived. It
    /// keeps `declick` frames back to fade out on. `None` asks the caller to wait.
    pub(super) fn prepare(
        &self,
        progress: &mut StreamProgress,
        ready: usize,
        declick: usize,
        pace: Pace,
    ) -> Option<usize> {
        let may_wait = pace == Pace::Ahead || (pace.is_exact() && self.is_awaited);
        let flow = &mut progress.flow;
        let has_run_dry = flow.target() == 0.0;
        if has_run_dry {
            if flow.is_moving() && ready > 0 {
                return Some(flow.remaining().min(ready));
            }
            flow.finish();
            // It needs enough frames to fade in and out again.
            if !progress.has_ended && ready <= 2 * declick {
                return if may_wait { None } else { Some(usize::MAX) };
            }
            // The first frames are the sound's attack, so only a restart fades in.
            let fade = if progress.has_flowed { declick as u64 } else { 0 };
            flow.glide(1.0, fade);
            progress.has_flowed = true;
        }
        if progress.has_ended {
            return Some(usize::MAX);
        }
        if ready > declick {
            return Some(ready - declick);
        }
        if may_wait {
            return None;
        }
        flow.glide(0.0, ready as u64);
        Some(if ready == 0 { usize::MAX } else { ready })
    }
}

/// What a voice last saw of its stream. It is kept so that mixing again gives the same.
#[derive(Clone, Copy)]
pub(super) struct StreamProgress {
    /// The number of the first frame that has not been written.
    pub end: u64,
    pub has_ended: bool,
    /// This gain goes to 0 when the ring runs dry.
    pub flow: Ramp,
    has_flowed: bool,
}

impl StreamProgress {
    pub fn new(stream: &EffectStream) -> Self {
        Self { end: stream.origin, has_ended: false, flow: Ramp::steady(0.0), has_flowed: false }
    }
}
