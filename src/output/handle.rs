//! What a driver and its speaker share for the life of one stream.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};

use super::{Monitor, Render};
use crate::audio::{DECLICK, Frame, Ramp};
use crate::base::{Outcome, lock};

#[derive(Clone)]
pub(super) struct StreamHandle {
    /// The driver only ever tries this lock.
    source: Arc<Mutex<dyn Render>>,
    monitor: Arc<Monitor>,
    vitals: Arc<Vitals>,
    /// The source's frame at which the stream begins.
    pub start: u64,
    /// What to ask of the device, in frames.
    pub latency: u64,
    /// Whether the device should switch to the rate of the stream, and not resample it.
    pub insists_on_rate: bool,
    rate: u32,
    fade_in: Ramp,
}

struct Vitals {
    /// Counts the times that the device was seen to take sound. The first is that it opened.
    progress: AtomicU64,
    period: AtomicU64,
    is_leaving: AtomicBool,
    /// Once it is set, the stream takes no further frame.
    is_closed: AtomicBool,
    outcome: Mutex<Option<Outcome>>,
    /// A byte into the first wakes the driver, which may be waiting on a socket of its own.
    bell: (UnixStream, UnixStream),
}

impl StreamHandle {
    /// A stream that `breaks_in` on a sound fades in.
    pub fn new(
        source: Arc<Mutex<dyn Render>>,
        monitor: Arc<Monitor>,
        latency: u64,
        breaks_in: bool,
    ) -> io::Result<Self> {
        let bell = UnixStream::pair()?;
        bell.0.set_nonblocking(true)?;
        let vitals = Arc::new(Vitals {
            progress: AtomicU64::new(0),
            period: AtomicU64::new(0),
            is_leaving: AtomicBool::new(false),
            is_closed: AtomicBool::new(false),
            outcome: Mutex::new(None),
            bell,
        });
        let rate = monitor.rate();
        let fade_in = Ramp::between(0.0, 1.0, if breaks_in { DECLICK.frames(rate) } else { 0 });
        let start = lock(&source).frame();
        Ok(Self { source, monitor, vitals, start, latency, insists_on_rate: false, rate, fade_in })
    }

    pub fn rate(&self) -> u32 {
        self.rate
    }

    /// This is the audio callback, whichever the driver. Debug builds, which the tests run, abort
    /// if `work` touches the heap. It is skipped while the speaker's owner holds the source.
    pub fn with_source<T>(&self, work: impl FnOnce(&mut dyn Render) -> T) -> Option<T> {
        assert_no_alloc::assert_no_alloc(|| {
            let mut source = self.source.try_lock().ok()?;
            if self.is_closed() { None } else { Some(work(&mut *source)) }
        })
    }

    /// [`Render::render`], with the fade in and the level taken.
    pub fn render(&self, source: &mut dyn Render, out: &mut [Frame], needed: bool) -> usize {
        let at = source.frame();
        let made = source.render(out, needed);
        let mut fade_in = self.fade_in;
        fade_in.advance(at.saturating_sub(self.start) as usize);
        fade_in.apply(&mut out[..made]);
        self.monitor.measure(at, &out[..made]);
        made
    }

    /// The frame that is heard now, and how far past it a change would take effect.
    pub fn set_clock(&self, heard: i64, lag: u64) {
        self.monitor.set_clock(heard, lag);
    }

    pub fn heard_by_the_clock(&self) -> i64 {
        self.monitor.by_the_clock()
    }

    /// The frame past which nothing can have been heard.
    pub fn set_limit(&self, frame: u64) {
        if !self.is_closed() {
            self.monitor.limit.store(frame, SeqCst);
        }
    }

    pub fn note_progress(&self) {
        // The speaker may be waiting for either of the first two.
        if self.vitals.progress.fetch_add(1, SeqCst) < 2 {
            self.monitor.owner.unpark();
        }
    }

    pub fn progress(&self) -> u64 {
        self.vitals.progress.load(SeqCst)
    }

    /// The most frames that the device takes at once.
    pub fn period(&self) -> u64 {
        self.vitals.period.load(SeqCst)
    }

    pub fn set_period(&self, frames: u64) {
        self.vitals.period.store(frames, SeqCst);
    }

    pub fn title(&self) -> String {
        lock(&self.monitor.title).clone()
    }

    pub fn wake(&self) {
        let _ = (&self.vitals.bell.0).write(&[0]);
    }

    /// Sleeps until `wake` is called or the time is up. Returns true, early, if `socket` has input.
    pub fn sleep(&self, socket: Option<BorrowedFd>, timeout: Option<Duration>) -> bool {
        let mut bell = &self.vitals.bell.1;
        let mut watched = [bell.as_fd(), socket.unwrap_or(bell.as_fd())]
            .map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN));
        let _ = poll(&mut watched, timeout.and_then(|time| time.try_into().ok()).as_ref());
        let [rang, has_input] = watched.map(|it| !it.revents().is_empty());
        if rang {
            let _ = bell.read(&mut [0; 256]);
        }
        has_input && !rang
    }

    /// Asks the driver to fall silent without a click, and to close the stream.
    pub fn leave(&self) {
        if !self.vitals.is_leaving.swap(true, SeqCst) {
            self.wake();
        }
    }

    pub fn is_leaving(&self) -> bool {
        self.vitals.is_leaving.load(SeqCst)
    }

    /// The first outcome is the one that counts.
    pub fn close(&self, outcome: Outcome) {
        if !self.vitals.is_closed.swap(true, SeqCst) {
            *lock(&self.vitals.outcome) = Some(outcome);
            self.wake();
            self.monitor.owner.unpark();
        }
    }

    pub fn is_closed(&self) -> bool {
        self.vitals.is_closed.load(SeqCst)
    }

    /// How it ended, once it has.
    pub fn take_outcome(&self) -> Option<Outcome> {
        lock(&self.vitals.outcome).take()
    }
}
