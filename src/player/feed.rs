//! A decoder thread and the writing end of its ring, for the music and for streamed effects alike.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread::{self, Thread};

use crate::audio::{Frame, Time, rescale};
use crate::base::{Outcome, spawn};
use crate::mixer::ring;
use crate::source::Watch;

/// A mixer that waits is woken after this many frames, so that a render seldom fills the ring and
/// stops its decoder.
const STRIDE: u64 = 16_384;
/// Months, and little enough that no sum of frames overflows.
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
pub(super) struct Feed {
    watch: Arc<Watch>,
    pub thread: Thread,
}

impl Feed {
    pub fn start(watch: Arc<Watch>, work: impl FnOnce() + Send + 'static) -> Outcome<Self> {
        Ok(Self { watch, thread: spawn("decode", work)?.thread().clone() })
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.watch.abandon();
        self.thread.unpark();
    }
}

/// What a decoder thread has to know to keep pace with the mixer.
#[derive(Clone)]
pub(super) struct Pacing {
    pub player: Thread,
    pub rate: u32,
    pub timing: Timing,
    /// The frames of output that the ring holds on top of its 2 s and its past. Whoever changes it
    /// unparks the thread.
    pub reserve: Arc<AtomicU64>,
}

impl Pacing {
    /// Call this on the player's thread.
    pub fn new(rate: u32, timing: Timing) -> Self {
        Self { player: thread::current(), rate, timing, reserve: Arc::default() }
    }

    /// Writes frames of a `rate` into the ring, and sleeps whenever that is full. `note` hears how many
    /// it has had in all, and whether it is full.
    pub fn write(
        &self,
        ring: &mut ring::Writer,
        mut frames: &[Frame],
        rate: u32,
        watch: &Watch,
        mut note: impl FnMut(u64, bool),
    ) {
        while !watch.is_abandoned() {
            let reserve = self.reserve.load(SeqCst);
            ring.set_reserve(rescale(reserve, self.rate, rate) as usize);
            let stride = ring.written() / STRIDE;
            frames = ring.write(frames);
            note(ring.written(), !frames.is_empty());
            if self.timing.is_exact() && (ring.written() / STRIDE > stride || !frames.is_empty()) {
                self.player.unpark();
            }
            if frames.is_empty() {
                return;
            }
            ring.sleep(|| watch.is_abandoned() || self.reserve.load(SeqCst) != reserve);
        }
    }

    /// For a dry run: says that the ring holds so many frames, or has no end. `note` hears of it, and
    /// then it returns, for an endless one only once that is given up.
    pub fn pretend(&self, ring: &mut ring::Writer, frames: Option<u64>, watch: &Watch, note: impl FnOnce()) {
        ring.pretend(frames.map_or(ENDLESS, |frames| frames.min(ENDLESS)));
        note();
        self.player.unpark();
        while frames.is_none() && !watch.is_abandoned() {
            thread::park();
        }
    }
}
