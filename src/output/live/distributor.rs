//! The thread that takes final frames from the audio callback, and makes up silence while there are none.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{RecvTimeoutError, Sender};
use rtrb::{Consumer, Producer, RingBuffer};

use super::Fanout;
use crate::audio::{Frame, SILENCE, Time};
use crate::base::{Outcome, spawn};
use crate::output::Monitor;

/// How often the plug-ins get frames.
pub(super) const INTERVAL: Time = Time::millis(50);
/// It holds all that a driver can make final at once, with time to spare for a busy machine.
const RING: Time = Time::millis(8000);
/// A stream that gives nothing for this long has stalled. Icecast drops a source after 10 s.
const STALL: Duration = Duration::from_secs(2);
/// After the process itself was stopped, it makes up for no more than this.
const MAX_SILENCE: Duration = Duration::from_secs(5);

pub(super) struct Distributor {
    /// The thread ends when this is dropped.
    presence: Sender<()>,
    thread: JoinHandle<()>,
}

impl Distributor {
    pub fn start(fanout: Fanout, monitor: Arc<Monitor>) -> Outcome<(Self, Producer<Frame>)> {
        let rate = monitor.rate();
        let (producer, ring) = RingBuffer::new(RING.frames(rate) as usize);
        let (presence, owner) = crossbeam_channel::bounded(0);
        let mut flow =
            DistributorFlow { ring, fanout, monitor, covered_until: Instant::now(), is_silent: true };
        let thread = spawn("distributor", move || {
            while owner.recv_timeout(INTERVAL.duration(rate)) == Err(RecvTimeoutError::Timeout) {
                if !flow.pass_on_sound() {
                    flow.make_up_silence();
                }
            }
            flow.pass_on_sound();
        })?;
        Ok((Self { presence, thread }, producer))
    }

    pub fn finish(self) {
        drop(self.presence);
        let _ = self.thread.join();
    }
}

struct DistributorFlow {
    ring: Consumer<Frame>,
    fanout: Fanout,
    monitor: Arc<Monitor>,
    /// The time up to which the plug-ins have been given sound or silence.
    covered_until: Instant,
    is_silent: bool,
}

impl DistributorFlow {
    /// Returns whether there was any.
    fn pass_on_sound(&mut self) -> bool {
        let frames = Vec::from_iter(std::iter::from_fn(|| self.ring.pop().ok()));
        if frames.is_empty() {
            return false;
        }
        self.fanout.send(&frames);
        self.covered_until = Instant::now();
        self.is_silent = false;
        true
    }

    /// While a stream plays, its frames are only late, and silence would be a gap in them.
    fn make_up_silence(&mut self) {
        let owed = self.covered_until.elapsed();
        if !self.is_silent && self.monitor.has_stream.load(SeqCst) && owed < STALL {
            return;
        }
        let count = Time::from(owed.min(MAX_SILENCE)).frames(self.monitor.rate());
        self.fanout.send(&vec![SILENCE; count as usize]);
        self.covered_until += owed;
        self.is_silent = true;
    }
}
