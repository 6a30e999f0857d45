//! A source on a sound device, through streams that come and go.
//!
//! None of its methods waits for the device, except `drain` and `refresh_clock`. The monitor's owner is
//! unparked when a stream starts or ends.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::driver::no_device;
use super::handle::StreamHandle;
use super::live::Tee;
use super::{Device, Intake, Monitor, Render};
use crate::audio::Time;
use crate::base::{Failure, Outcome, lock, spawn};

/// A frozen device reports nothing, so its progress is looked at this often.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);
/// Looks in a row with no progress that make a stall. An idle sink that a stream starts on, or is
/// moved to, can take 2 s to wake. Time would be no measure: this process may have been stopped itself.
const STRIKES: u32 = 6;
const RETRY: Duration = Duration::from_millis(500);
/// While the thread of a stalled stream hangs, another is started only this rarely.
const RETRY_BESIDE_STALL: Duration = Duration::from_secs(10);
const CLOCK_TIMEOUT: Duration = Duration::from_millis(10);
const LONGEST_DRAIN: Duration = Duration::from_secs(3);
const DRAIN_MARGIN: Time = Time::millis(15);

struct RunningStream {
    handle: StreamHandle,
    thread: JoinHandle<()>,
    counted: u64,
    strikes: u32,
    /// Whether it was asked to make way for another, so that its failure no longer matters.
    is_dismissed: bool,
}

pub struct Speaker<R> {
    source: Arc<Mutex<Tee<R>>>,
    monitor: Arc<Monitor>,
    device: Device,
    stream: Option<RunningStream>,
    /// The last stream that stalled, until one has taken sound again.
    stalled: Option<(JoinHandle<()>, Instant)>,
    /// Why the last stream could not be started.
    refusal: Option<Failure>,
    /// Whether the last stream was cut off, perhaps in the middle of a sound.
    was_cut: bool,
    retry_at: Instant,
    watch_at: Instant,
    heard: u64,
}

impl<R: Render> Speaker<R> {
    pub fn new(device: Device, monitor: Arc<Monitor>, source: R, intake: Option<Intake>) -> Self {
        let now = Instant::now();
        Self {
            source: Arc::new(Mutex::new(Tee::new(source, intake, &device))),
            monitor,
            device,
            stream: None,
            stalled: None,
            refusal: None,
            was_cut: false,
            retry_at: now,
            watch_at: now,
            heard: 0,
        }
    }

    /// After a stall, that a stream opens is no proof that it plays.
    pub fn is_running(&self) -> bool {
        let least_progress = if self.stalled.is_some() { 2 } else { 1 };
        self.stream.as_ref().is_some_and(|stream| stream.handle.progress() >= least_progress)
    }

    /// The most frames that the device takes at once, once a stream has found that out.
    pub fn period(&self) -> u64 {
        self.stream_period().max(self.device.latency())
    }

    fn stream_period(&self) -> u64 {
        self.stream.as_ref().map_or(0, |stream| stream.handle.period())
    }

    /// The frames that have left the speaker. It goes back only when a stream ends.
    pub fn heard(&mut self) -> u64 {
        if self.is_running() {
            self.heard = self.heard.max(self.monitor.heard());
        }
        self.heard
    }

    /// About the first frame that a change to the source would reach.
    pub fn edge(&mut self) -> u64 {
        let heard = self.heard();
        if !self.is_running() {
            return heard;
        }
        let edge = heard + self.monitor.lag.load(SeqCst);
        edge.min(self.monitor.limit.load(SeqCst)).max(heard)
    }

    /// How much past the edge the device may take at any moment. A card takes a whole period at once.
    pub fn next_bite(&self) -> u64 {
        if self.device.writes_ahead() { 0 } else { self.stream_period() }
    }

    /// Has the driver look at the device, and waits a moment for that.
    pub fn refresh_clock(&self) {
        if !self.device.writes_ahead() {
            return;
        }
        let begun = Instant::now();
        let times_set = self.monitor.times_set.load(SeqCst);
        self.wake();
        while self.is_running()
            && self.monitor.times_set.load(SeqCst) == times_set
            && begun.elapsed() < CLOCK_TIMEOUT
        {
            thread::park_timeout(CLOCK_TIMEOUT / 10);
        }
    }

    /// Has the driver take up a change to the source.
    pub fn wake(&self) {
        if let Some(stream) = &self.stream {
            stream.handle.wake();
        }
    }

    /// Names what is playing, for the desktop's mixer.
    pub fn set_title(&self, title: String) {
        let mut shown = lock(&self.monitor.title);
        if *shown != title {
            *shown = title;
            self.wake();
        }
    }

    /// Reaches the source directly. Use it only while no stream runs, which would go silent.
    pub fn with_source<T>(&self, change: impl FnOnce(&mut R) -> T) -> T {
        change(&mut lock(&self.source).source)
    }

    /// Starts opening a stream, unless one is open or the last try was too recent.
    pub fn keep_open(&mut self) {
        if self.stream.is_some() || Instant::now() < self.retry_at || self.monitor.is_hushed.load(SeqCst) {
            return;
        }
        let hangs = |(thread, since): &(JoinHandle<()>, Instant)| {
            !thread.is_finished() && since.elapsed() < RETRY_BESIDE_STALL
        };
        if self.stalled.as_ref().is_some_and(hangs) {
            self.retry_at = Instant::now() + RETRY;
        } else if let Err(failure) = self.start() {
            self.refusal = Some(no_device(failure));
            self.monitor.owner.unpark();
        }
    }

    fn start(&mut self) -> Outcome {
        lock(&self.source).begin_stream();
        let mut handle = StreamHandle::new(
            self.source.clone(),
            self.monitor.clone(),
            self.device.latency(),
            self.was_cut,
        )?;
        handle.insists_on_rate = self.device.follows_tracks();
        let driver = self.device.driver.clone();
        let driver_handle = handle.clone();
        let thread = spawn("stream", move || driver_handle.close(driver.play(&driver_handle)))?;
        self.stream = Some(RunningStream { handle, thread, counted: 0, strikes: 0, is_dismissed: false });
        self.monitor.has_stream.store(true, SeqCst);
        Ok(())
    }

    /// Lets go of the device, which must be playing silence.
    pub fn release(&mut self) {
        self.end_stream();
        self.was_cut = false;
        self.retry_at = Instant::now();
    }

    /// Asks the stream to end without a click. It has let go of the device once `has_stream` is false, which
    /// a card that takes one stream at a time needs. The next one fades in if the source `is_sounding`.
    pub fn dismiss(&mut self, is_sounding: bool) {
        self.was_cut = is_sounding && (self.was_cut || self.is_running());
        if let Some(stream) = &mut self.stream {
            stream.is_dismissed = true;
            stream.handle.leave();
        }
    }

    pub fn has_stream(&self) -> bool {
        self.stream.is_some()
    }

    /// The next stream is opened on this device, at the rate that the source has.
    pub fn move_to(&mut self, mut device: Device, is_sounding: bool) {
        self.dismiss(is_sounding);
        device.rate = self.device.rate;
        self.device = device;
        self.stalled = None;
        self.retry_at = Instant::now();
    }

    /// For when there is no stream, and the source has changed to this rate.
    pub fn set_rate(&mut self, rate: u32) {
        self.device.rate = rate;
        self.monitor.set_rate(rate);
    }

    /// What the stream had not been heard to play is taken back, for the next one.
    fn end_stream(&mut self) -> Option<JoinHandle<()>> {
        self.was_cut |= self.is_running() && self.stream.as_ref().is_some_and(|it| !it.is_dismissed);
        let stream = self.stream.take()?;
        stream.handle.close(Ok(()));
        // A callback that is under way finishes its block first.
        let mut source = lock(&self.source);
        source.rewind(0);
        self.heard = source.frame();
        source.finalize(self.heard);
        self.monitor.limit.store(self.heard, SeqCst);
        self.monitor.has_stream.store(false, SeqCst);
        Some(stream.thread)
    }

    /// Looks after the stream. Reports each one that fails or stalls.
    pub fn check(&mut self) -> Option<Failure> {
        let failure = self.refusal.take().or_else(|| self.watch())?;
        self.retry_at = Instant::now() + RETRY;
        Some(failure)
    }

    fn watch(&mut self) -> Option<Failure> {
        let now = Instant::now();
        let period = Time::Frames(self.period()).duration(self.device.rate);
        let stream = self.stream.as_mut()?;
        let is_dismissed = stream.is_dismissed;
        if let Some(outcome) = stream.handle.take_outcome() {
            self.end_stream();
            self.monitor.owner.unpark();
            return if is_dismissed { None } else { outcome.err() };
        }
        if self.monitor.is_hushed.load(SeqCst) {
            stream.handle.leave();
        }
        if now < self.watch_at {
            return None;
        }
        self.watch_at = now + WATCH_INTERVAL.max(period);
        let progress = stream.handle.progress();
        stream.strikes = if progress == stream.counted { stream.strikes + 1 } else { 0 };
        stream.counted = progress;
        if stream.strikes < STRIKES {
            if progress > 1 {
                self.stalled = None;
            }
            return None;
        }
        let thread = self.end_stream();
        if is_dismissed {
            self.monitor.owner.unpark();
            return None;
        }
        self.stalled = thread.map(|thread| (thread, now));
        Some(no_device("it has stopped taking sound"))
    }

    /// How long the owner may sleep before `check` or `keep_open` is due.
    pub fn time_until_due(&self) -> Option<Duration> {
        let due = if self.stream.is_some() { self.watch_at } else { self.retry_at };
        let left = due.saturating_duration_since(Instant::now());
        if self.stream.is_none() && left.is_zero() { None } else { Some(left) }
    }

    /// Whether the frame `mark` is sure to have been heard.
    pub fn has_played(&mut self, mark: u64) -> bool {
        // A card's clock is a guess at first; that it asks for more is proof.
        let is_replaced = self.monitor.limit.load(SeqCst) >= mark + 2 * self.stream_period();
        is_replaced && self.heard() >= mark + DRAIN_MARGIN.frames(self.device.rate)
    }

    /// Waits until the frame `mark` is sure to have been heard: dropping a stream drops its buffers.
    pub fn drain(&mut self, mark: u64) {
        let begun = Instant::now();
        while !self.has_played(mark) && begun.elapsed() < LONGEST_DRAIN {
            if self.check().is_some() || self.stream.is_none() {
                break;
            }
            thread::sleep(Duration::from_millis(3));
        }
        // The other outputs get the last frames, too.
        lock(&self.source).finalize(mark);
    }
}

impl<R> Drop for Speaker<R> {
    fn drop(&mut self) {
        if let Some(stream) = &self.stream {
            stream.handle.close(Ok(()));
        }
    }
}
