//! What any thread may know of the speaker, through streams that come and go: the frame being
//! heard and its level.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, AtomicU64, Ordering::SeqCst};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::audio::{Frame, peak};

/// The level is kept for slices of this share of a second, and for more of them than are ever unheard.
const SLICES_A_SECOND: u32 = 25;
const SLICES: usize = 256;
/// The longest that a stream may take to fall silent.
const HUSH: Duration = Duration::from_millis(400);

pub struct Monitor {
    rate: AtomicU32,
    /// The thread that tends the speaker.
    pub(super) owner: Thread,
    epoch: Instant,
    /// The frame that would have sounded at `epoch`, had every frame since followed on time. This
    /// one number is the whole clock, so it cannot be torn.
    origin: AtomicI64,
    /// How often the clock has been set.
    pub(super) times_set: AtomicU64,
    /// The clock stops here.
    pub(super) limit: AtomicU64,
    /// How far past the frame being heard a change takes effect.
    pub(super) lag: AtomicU64,
    /// The bits of positive floats, which order as the numbers do.
    peaks: [AtomicU32; SLICES],
    pub(super) title: Mutex<String>,
    pub(super) is_hushed: AtomicBool,
    pub(super) has_stream: AtomicBool,
}

impl Monitor {
    /// Call this on the thread that will tend the speaker.
    pub fn new(rate: u32) -> Self {
        Self {
            rate: rate.into(),
            owner: thread::current(),
            epoch: Instant::now(),
            origin: AtomicI64::new(0),
            times_set: AtomicU64::new(0),
            limit: AtomicU64::new(0),
            lag: AtomicU64::new(0),
            peaks: [const { AtomicU32::new(0) }; SLICES],
            title: Mutex::default(),
            is_hushed: AtomicBool::new(false),
            has_stream: AtomicBool::new(false),
        }
    }

    pub(super) fn rate(&self) -> u32 {
        self.rate.load(SeqCst)
    }

    /// For when no stream runs.
    pub(super) fn set_rate(&self, rate: u32) {
        self.rate.store(rate, SeqCst);
        self.set_clock(self.limit.load(SeqCst) as i64, 0);
    }

    fn elapsed(&self) -> i64 {
        (self.epoch.elapsed().as_secs_f64() * f64::from(self.rate())) as i64
    }

    pub(super) fn set_clock(&self, heard: i64, lag: u64) {
        self.origin.store(heard - self.elapsed(), SeqCst);
        self.lag.store(lag, SeqCst);
        self.times_set.fetch_add(1, SeqCst);
    }

    /// The frame that leaves the speaker now, if the stream has kept up.
    pub(super) fn by_the_clock(&self) -> i64 {
        self.origin.load(SeqCst) + self.elapsed()
    }

    pub fn heard(&self) -> u64 {
        self.limit.load(SeqCst).min(self.by_the_clock().max(0) as u64)
    }

    fn slice_length(&self) -> u64 {
        (self.rate() / SLICES_A_SECOND).into()
    }

    /// Takes the level of frames that start at the number `at`.
    pub(super) fn measure(&self, mut at: u64, mut frames: &[Frame]) {
        let length = self.slice_length();
        while !frames.is_empty() {
            let (piece, rest) = frames.split_at(frames.len().min((length - at % length) as usize));
            let slot = &self.peaks[(at / length) as usize % SLICES];
            let so_far = if at.is_multiple_of(length) { 0 } else { slot.load(SeqCst) };
            slot.store(peak(piece).to_bits().max(so_far), SeqCst);
            at += piece.len() as u64;
            frames = rest;
        }
    }

    /// The highest sample of the last moment that was heard.
    pub fn level(&self) -> f32 {
        let slice = (self.heard() / self.slice_length()) as usize;
        let recent = (slice.saturating_sub(3)..slice).map(|slice| self.peaks[slice % SLICES].load(SeqCst));
        f32::from_bits(recent.max().unwrap_or(0))
    }

    /// Runs `work` with the speaker silent, and what had been sent to it taken back. Without this, a
    /// process that stops itself would be heard for another second.
    pub fn hushed(&self, work: impl FnOnce()) {
        self.is_hushed.store(true, SeqCst);
        self.owner.unpark();
        let begun = Instant::now();
        while self.has_stream.load(SeqCst) && begun.elapsed() < HUSH {
            thread::sleep(Duration::from_millis(2));
        }
        work();
        self.is_hushed.store(false, SeqCst);
        self.owner.unpark();
    }
}
