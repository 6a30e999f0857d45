//! A decoder thread and the writing end of its ring, for the music and for streamed effects alike.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread::{self, Thread};

use crate::audio::{Frame, Time, rescale};
use crate::base::{Outcome, spawn};
use crate::mixer::ring;
use crate::output::Rates;
use crate::source::ReadContext;

/// A mixer that waits is woken after this many frames, so that a render seldom fills the ring and
/// stops its decoder.
const STRIDE: u64 = 16_384;
/// This many frames last for months, and are few enough that no sum overflows.
const ENDLESS: u64 = 1 << 40;

#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    /// The mixer does not wait, so a track is handed over with this much decoded. `rewind` is how
    /// many frames the mixer may go back.
    Live { head_start: Time, rewind: u64 },
    /// The mixer waits for its decoders, and keeps to the clock on the wall.
    Exact { rewind: u64 },
    /// It waits for them, and goes as fast as they do.
    Offline,
    /// Like `Offline`, but no frame is made of a sound whose length is known.
    Dry,
}

impl Timing {
    pub(super) fn is_exact(self) -> bool {
        !matches!(self, Self::Live { .. })
    }

    pub(super) fn is_real_time(self) -> bool {
        matches!(self, Self::Live { .. } | Self::Exact { .. })
    }

    pub(super) fn head_start(self) -> Time {
        if let Self::Live { head_start, .. } = self { head_start } else { Time::Frames(1) }
    }

    pub(super) fn rewind(self) -> u64 {
        if let Self::Live { rewind, .. } | Self::Exact { rewind } = self { rewind } else { 0 }
    }
}

/// A decoder thread. Dropping this ends it at its next read or write, and nobody waits for that.
pub(super) struct DecoderThread {
    context: Arc<ReadContext>,
    pub thread: Thread,
}

impl DecoderThread {
    pub fn start(context: Arc<ReadContext>, work: impl FnOnce() + Send + 'static) -> Outcome<Self> {
        Ok(Self { context, thread: spawn("decode", work)?.thread().clone() })
    }
}

impl Drop for DecoderThread {
    fn drop(&mut self) {
        self.context.abandon();
        self.thread.unpark();
    }
}

/// What a decoder thread has to know to keep pace with the mixer.
#[derive(Clone)]
pub(super) struct Pacing {
    pub player: Thread,
    pub rate: u32,
    /// What the device takes, if it follows the rates of the tracks.
    pub output_rates: Option<Rates>,
    pub timing: Timing,
    /// The frames of output that the ring holds on top of its 2 s and its past. Whoever changes it
    /// unparks the thread.
    pub reserve: Arc<AtomicU64>,
}

impl Pacing {
    /// Call this on the player's thread.
    pub fn new(rate: u32, timing: Timing) -> Self {
        Self { player: thread::current(), rate, output_rates: None, timing, reserve: Arc::default() }
    }

    /// Writes frames at `rate` into the ring, and sleeps whenever that is full. `on_progress` is told how
    /// many frames the ring has had in all, and whether it is full.
    pub fn write(
        &self,
        ring: &mut ring::Writer,
        mut frames: &[Frame],
        rate: u32,
        context: &ReadContext,
        mut on_progress: impl FnMut(u64, bool),
    ) {
        while !context.is_abandoned() {
            let reserve = self.reserve.load(SeqCst);
            ring.set_reserve(rescale(reserve, self.rate, rate) as usize);
            let stride = ring.written() / STRIDE;
            frames = ring.write(frames);
            let is_full = !frames.is_empty();
            on_progress(ring.written(), is_full);
            if self.timing.is_exact() && (ring.written() / STRIDE > stride || is_full) {
                self.player.unpark();
            }
            if !is_full {
                return;
            }
            ring.sleep(|| context.is_abandoned() || self.reserve.load(SeqCst) != reserve);
        }
    }

    /// Makes a dry run's ring claim to hold so many frames, and then calls `on_ready`. With `None` the ring
    /// is endless, and this returns only once the source is abandoned.
    pub fn pretend(
        &self,
        ring: &mut ring::Writer,
        frames: Option<u64>,
        context: &ReadContext,
        on_ready: impl FnOnce(),
    ) {
        ring.pretend(frames.map_or(ENDLESS, |frames| frames.min(ENDLESS)));
        on_ready();
        self.player.unpark();
        while frames.is_none() && !context.is_abandoned() {
            thread::park();
        }
    }
}
