//! A source on a sound device, through streams that come and go.
//!
//! None of its methods waits for the device, except [`Speaker::drain`]. The thread that made it
//! is unparked when a stream starts or fails.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::backend::Backend;
use super::device::no_device;
use super::pump::{Shared, Vitals};
use super::{Device, Render};
use crate::audio::{Time, seconds};
use crate::base::{Failure, lock, spawn};

/// A frozen server reports nothing, so callbacks are counted this often.
const WATCH: Duration = Duration::from_millis(400);
/// Counts in a row with no progress that make a stall. One is not enough: this process may have
/// been stopped itself.
const STRIKES: u32 = 3;
/// A sink that was idle can take 2 s to start.
const WARM_UP: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_millis(500);
/// A stalled stream loses nothing if it comes back, so another is tried only this rarely.
const RETRY_BESIDE_STALL: Duration = Duration::from_secs(10);
const DRAIN_MARGIN: Time = Time::millis(15);

struct Stream {
    vitals: Arc<Vitals>,
    keeper: Option<Thread>,
    buffer: u32,
    opened: Instant,
    counted: u64,
    strikes: u32,
    /// When a count last came so late that this process must have been stopped, as by Ctrl-Z.
    continued: Option<Instant>,
}

impl Stream {
    fn has_started(&self) -> bool {
        self.vitals.callbacks.load(SeqCst) > 0
    }

    fn is_stalled(&self) -> bool {
        self.strikes >= STRIKES && self.vitals.callbacks.load(SeqCst) == self.counted
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.vitals.closed.store(true, SeqCst);
        if let Some(keeper) = &self.keeper {
            keeper.unpark();
        }
    }
}

pub struct Speaker<R> {
    shared: Arc<Shared<R>>,
    device: Device,
    stream: Option<Stream>,
    /// Being opened to take the place of a stalled one.
    rival: Option<Stream>,
    retry_at: Instant,
    watch_at: Instant,
    heard: u64,
}

impl<R: Render> Speaker<R> {
    pub fn new(device: Device, source: R) -> Self {
        let (shared, now) = (Arc::new(Shared::new(source, device.rate)), Instant::now());
        Self { shared, device, stream: None, rival: None, retry_at: now, watch_at: now, heard: 0 }
    }

    /// The buffer of the stream that is open or opening.
    pub fn buffer(&self) -> Option<u32> {
        self.stream.as_ref().map(|stream| stream.buffer)
    }

    pub fn is_running(&self) -> bool {
        self.stream.as_ref().is_some_and(|stream| stream.has_started() && !stream.is_stalled())
    }

    pub fn mixed(&self) -> u64 {
        self.shared.mixed.load(SeqCst)
    }

    /// The frames that have left the speaker. Those that went down with a stream count as well.
    pub fn heard(&mut self) -> u64 {
        let mixed = self.mixed();
        let streaming = self.stream.as_ref().is_some_and(Stream::has_started);
        self.heard =
            self.heard.max(if streaming { self.shared.frame_by_the_clock().min(mixed) } else { mixed });
        self.heard
    }

    /// Reaches the source directly. Use it only while no stream runs, which would go silent.
    pub fn with_source(&self, change: impl FnOnce(&mut R)) {
        change(&mut lock(&self.shared.source));
    }

    /// Starts opening a stream, unless a sound one is open or the last try was too recent.
    pub fn keep_open(&mut self, buffer: u32) {
        if Instant::now() < self.retry_at {
            return;
        }
        match &self.stream {
            None => self.stream = Some(self.start(buffer)),
            Some(stream) if stream.is_stalled() => {
                self.retry_at = Instant::now() + RETRY_BESIDE_STALL;
                self.rival = Some(self.start(buffer));
            }
            Some(_) => {}
        }
    }

    pub fn release(&mut self) {
        (self.stream, self.rival, self.retry_at) = (None, None, Instant::now());
        // A callback that is under way finishes its block first.
        drop(lock(&self.shared.source));
    }

    fn start(&mut self, buffer: u32) -> Stream {
        let vitals = Arc::<Vitals>::default();
        let backend = Backend { shared: self.shared.clone(), vitals: vitals.clone(), buffer };
        let (address, found) = (self.device.address.clone(), self.device.found.take());
        let keeper = spawn("stream", move || backend.run(address, found));
        let keeper = keeper.map_err(|failure| vitals.fail(failure, &self.shared.owner)).ok();
        let keeper = keeper.map(|keeper| keeper.thread().clone());
        Stream { vitals, keeper, buffer, opened: Instant::now(), counted: 0, strikes: 0, continued: None }
    }

    /// Looks after the stream. Reports each try that fails, and each count that finds it stalled.
    pub fn check(&mut self) -> Option<Failure> {
        if let Some(rival) = self.rival.take_if(|rival| rival.has_started()) {
            self.stream = Some(rival);
        }
        let now = Instant::now();
        let stream = self.stream.as_mut()?;
        if now > self.watch_at.max(stream.opened) + WATCH {
            stream.continued = Some(now);
        }
        let failure = lock(&stream.vitals.failure).take();
        if failure.is_some() {
            // cpal's PulseAudio host hangs up when a stopped process goes on. The device is still there.
            let by_the_stop = stream.has_started() && stream.continued.is_some_and(|at| now < at + WATCH);
            self.release();
            if by_the_stop {
                self.shared.owner.unpark();
                return None;
            }
            self.retry_at = now + RETRY;
            return failure;
        }
        if now < self.watch_at {
            return None;
        }
        let period = Duration::from_secs_f64(seconds(stream.buffer.into(), self.shared.rate));
        self.watch_at = now + WATCH.max(period);
        let callbacks = stream.vitals.callbacks.load(SeqCst);
        let warming_up = callbacks < 4 && stream.opened.elapsed() < WARM_UP;
        if std::mem::replace(&mut stream.counted, callbacks) != callbacks || warming_up {
            (stream.strikes, self.rival) = (0, None);
            return None;
        }
        stream.strikes += 1;
        if stream.strikes == STRIKES {
            self.retry_at = now + RETRY_BESIDE_STALL;
        }
        stream.is_stalled().then(|| no_device("it has stopped taking sound"))
    }

    /// How long the owner may sleep before `check` or `keep_open` is due.
    pub fn patience(&self) -> Option<Duration> {
        let due = if self.stream.is_some() { self.watch_at } else { self.retry_at };
        let left = due.saturating_duration_since(Instant::now());
        (self.stream.is_some() || !left.is_zero()).then_some(left)
    }

    /// Waits until the frame `mark` is sure to have been heard: dropping a stream drops its buffers.
    pub fn drain(&mut self, mark: u64) {
        let (Some(buffer), begun) = (self.buffer(), Instant::now()) else { return };
        let margin = DRAIN_MARGIN.frames(self.shared.rate);
        // The clock is a guess at first; that the device asks for more is proof.
        let consumed = mark + 2 * u64::from(buffer);
        while (self.heard() < mark + margin || self.mixed() < consumed) && begun.elapsed() < WARM_UP {
            if self.check().is_some() || self.stream.as_ref().is_none_or(Stream::is_stalled) {
                break;
            }
            thread::sleep(Duration::from_millis(3));
        }
    }
}
