//! The audio callback, and the clock that it publishes.
//!
//! Nothing in [`Pump::fill`] may allocate, free, wait, log or panic. Debug builds, which the tests
//! run, abort if it touches the heap.

use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::Thread;
use std::time::{Duration, Instant};

use cpal::{FromSample, SizedSample};

use super::Render;
use crate::audio::{Frame, SILENCE, seconds};
use crate::base::{Failure, lock, system};

const BLOCK: usize = 1024;
/// Integer formats have no +1, and some wrap it.
const BELOW_FULL_SCALE: f32 = 1.0 - f32::EPSILON;

/// What outlives every stream.
pub(super) struct Shared<R> {
    /// The callback only ever tries this lock.
    pub source: Mutex<R>,
    pub owner: Thread,
    pub rate: u32,
    pub mixed: AtomicU64,
    epoch: Instant,
    /// When frame 0 would have sounded, had every frame since followed on time: microseconds
    /// after `epoch`. With `mixed`, this one number is the whole clock, so it cannot be torn.
    origin: AtomicI64,
}

impl<R> Shared<R> {
    pub fn new(source: R, rate: u32) -> Self {
        let (mixed, origin) = Default::default();
        Self {
            source: Mutex::new(source),
            owner: std::thread::current(),
            rate,
            mixed,
            epoch: Instant::now(),
            origin,
        }
    }

    /// The frame that leaves the speaker now, if the stream has kept up.
    pub fn frame_by_the_clock(&self) -> u64 {
        let micros = self.epoch.elapsed().as_micros() as i64 - self.origin.load(SeqCst);
        (micros as f64 * f64::from(self.rate) / 1e6) as u64
    }
}

/// The state of one stream.
#[derive(Default)]
pub(super) struct Vitals {
    pub callbacks: AtomicU64,
    /// Set when it has failed or been let go. It then plays nothing more.
    pub closed: AtomicBool,
    pub failure: Mutex<Option<Failure>>,
}

impl Vitals {
    pub fn fail(&self, failure: Failure, owner: &Thread) {
        lock(&self.failure).get_or_insert(failure);
        self.closed.store(true, SeqCst);
        owner.unpark();
    }
}

pub(super) struct Pump<R> {
    shared: Arc<Shared<R>>,
    vitals: Arc<Vitals>,
    channels: usize,
    block: Vec<Frame>,
    has_run: bool,
}

impl<R: Render> Pump<R> {
    pub fn new(shared: Arc<Shared<R>>, vitals: Arc<Vitals>, channels: u16) -> Self {
        Self { shared, vitals, channels: channels.max(1).into(), block: vec![SILENCE; BLOCK], has_run: false }
    }

    /// `latency` is how long the first frame of `out` will take to be heard, or 0 if unknown.
    pub fn fill<T: SizedSample + FromSample<f32>>(&mut self, out: &mut [T], latency: Duration) {
        assert_no_alloc::assert_no_alloc(|| {
            out.fill(T::EQUILIBRIUM);
            if self.vitals.closed.load(SeqCst) {
                return;
            }
            let first = !std::mem::replace(&mut self.has_run, true);
            if first {
                system::ask_for_real_time();
            }
            let Ok(mut source) = self.shared.source.try_lock() else { return };
            // Asked again under the lock, so that a stream that was let go takes no further frame.
            if self.vitals.closed.load(SeqCst) {
                return;
            }
            let sounds_at = self.shared.epoch.elapsed() + latency;
            let mut made = 0;
            for piece in out.chunks_mut(BLOCK * self.channels) {
                let block = &mut self.block[..piece.len() / self.channels];
                let count = source.render(block);
                spread(&block[..count], piece, self.channels);
                made += count as u64;
                if count < block.len() {
                    break;
                }
            }
            self.publish(made, sounds_at, first || !latency.is_zero());
            if first {
                self.shared.owner.unpark();
            }
        });
    }

    /// Without a latency to trust, frames are taken to follow those before them.
    fn publish(&self, made: u64, sounds_at: Duration, trusted: bool) {
        let shared = &self.shared;
        let origin =
            sounds_at.as_micros() as i64 - (seconds(shared.mixed.load(SeqCst), shared.rate) * 1e6) as i64;
        if made > 0 && (trusted || origin > shared.origin.load(SeqCst)) {
            shared.origin.store(origin, SeqCst);
        }
        self.vitals.callbacks.fetch_add(1, SeqCst);
        shared.mixed.fetch_add(made, SeqCst);
    }
}

/// Stereo goes to the first two channels, or as its mean to a single one.
fn spread<T: SizedSample + FromSample<f32>>(frames: &[Frame], out: &mut [T], channels: usize) {
    let convert = |sample: f32| {
        T::from_sample(if T::FORMAT.is_float() { sample } else { sample.min(BELOW_FULL_SCALE) })
    };
    for (slots, &[left, right]) in out.chunks_exact_mut(channels).zip(frames) {
        match slots {
            [first, second, ..] => (*first, *second) = (convert(left), convert(right)),
            [only] => *only = convert((left + right) / 2.0),
            [] => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use cpal::I24;

    use super::*;

    #[test]
    fn any_sample_format_and_channel_count_is_filled() {
        let frames = [[1.0, -1.0], [0.5, 0.25]];
        let mut mono = [0u8; 2];
        spread(&frames, &mut mono, 1);
        assert_eq!(mono, [128, 176]);
        let mut quad = [0i16; 8];
        spread(&frames, &mut quad, 4);
        assert_eq!(quad, [32767, -32768, 0, 0, 16384, 8192, 0, 0]);
        let mut deep = [I24::new_unchecked(0); 2];
        spread(&frames, &mut deep, 2);
        assert_eq!(deep.map(I24::inner), [(1 << 23) - 1, -(1 << 23)]);
    }

    struct Constant;

    impl Render for Constant {
        fn render(&mut self, out: &mut [Frame]) -> usize {
            out.fill([0.5; 2]);
            out.len()
        }
    }

    #[test]
    fn the_callback_plays_silence_rather_than_wait_for_the_source() {
        let shared = Arc::new(Shared::new(Constant, 8000));
        let mut pump = Pump::new(shared.clone(), Arc::default(), 2);
        let mut out = [1f32; 6000];
        let held = lock(&shared.source);
        pump.fill(&mut out, Duration::ZERO);
        assert_eq!((out, shared.mixed.load(SeqCst)), ([0.0; 6000], 0));
        drop(held);
        pump.fill(&mut out, Duration::ZERO);
        assert_eq!((out, shared.mixed.load(SeqCst)), ([0.5; 6000], 3000));
    }
}
