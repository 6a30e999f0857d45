//! The thread of one plug-in. It opens that, feeds it, and opens it again after a failure.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::OutputListing;
use crate::audio::{Frame, Time};
use crate::base::{Failure, Outcome, spawn};
use crate::output::plugins::{Created, NowPlaying, Plugin};

/// An output that falls further behind loses sound, so that it cannot fill the memory.
const MAX_BACKLOG: Time = Time::millis(60_000);
/// How long a player that is ending waits for an output that takes nothing.
const FINISH_TIMEOUT: Duration = Duration::from_secs(5);

pub enum Trouble {
    /// It was working, and is being tried again.
    Lost(Failure),
    /// It is still lost, for a reason that has not been told yet.
    StillLost(Failure),
    Final(Failure),
}

enum Message {
    Frames(Arc<[Frame]>),
    Playing(NowPlaying),
    Enable(bool),
    Finish,
}

struct Shared {
    number: usize,
    news: Sender<(usize, Option<Trouble>)>,
    player: Thread,
    /// The frames that are waiting in the queue.
    backlog: AtomicU64,
    max_backlog: u64,
    is_overflowing: AtomicBool,
    is_connected: AtomicBool,
}

impl Shared {
    fn tell(&self, trouble: Option<Trouble>) {
        let _ = self.news.send((self.number, trouble));
        self.player.unpark();
    }
}

#[derive(Clone)]
pub(super) struct Queue {
    messages: Sender<Message>,
    shared: Arc<Shared>,
}

impl Queue {
    /// After an overflow it takes nothing until the plug-in has caught up, so the sound has one gap.
    pub fn push(&self, block: &Arc<[Frame]>) {
        let shared = &self.shared;
        let backlog = shared.backlog.load(SeqCst);
        if shared.is_overflowing.load(SeqCst) {
            if backlog > 0 {
                return;
            }
            shared.is_overflowing.store(false, SeqCst);
            shared.tell(None);
        } else if backlog > shared.max_backlog {
            shared.is_overflowing.store(true, SeqCst);
            return shared.tell(Some(Trouble::Lost(Failure::new("it has fallen a minute behind"))));
        }
        shared.backlog.fetch_add(block.len() as u64, SeqCst);
        let _ = self.messages.send(Message::Frames(block.clone()));
    }
}

/// The player's handle on the thread.
pub(super) struct Worker {
    pub target: String,
    pub queue: Queue,
    pub is_enabled: bool,
    pub has_failed: bool,
    listeners: Option<Arc<AtomicUsize>>,
    /// It disconnects when the thread ends.
    alive: Receiver<()>,
}

impl Worker {
    pub fn start(
        number: usize,
        target: String,
        created: Created,
        rate: u32,
        news: Sender<(usize, Option<Trouble>)>,
    ) -> Outcome<Self> {
        let shared = Arc::new(Shared {
            number,
            news,
            player: thread::current(),
            backlog: AtomicU64::new(0),
            max_backlog: MAX_BACKLOG.frames(rate),
            is_overflowing: AtomicBool::new(false),
            is_connected: AtomicBool::new(false),
        });
        let (messages, inbox) = crossbeam_channel::unbounded();
        let (life, alive) = crossbeam_channel::bounded(0);
        let feeder = Feeder {
            plugin: created.plugin,
            shared: shared.clone(),
            state: State::Closed { until: Instant::now() },
            playing: NowPlaying::default(),
            causes_told: Vec::new(),
        };
        spawn("output", move || {
            feeder.run(&inbox);
            drop(life);
        })?;
        let queue = Queue { messages, shared };
        Ok(Self { target, queue, is_enabled: true, has_failed: false, listeners: created.listeners, alive })
    }

    pub fn listing(&self, index: usize) -> OutputListing {
        let shared = &self.queue.shared;
        OutputListing {
            index,
            target: self.target.clone(),
            is_device: false,
            enabled: self.is_enabled,
            connected: self.is_enabled
                && shared.is_connected.load(SeqCst)
                && !shared.is_overflowing.load(SeqCst),
            listeners: self.listeners.as_ref().map(|count| count.load(SeqCst)),
        }
    }

    pub fn enable(&mut self, is_enabled: bool) {
        self.is_enabled = is_enabled;
        let _ = self.queue.messages.send(Message::Enable(is_enabled));
    }

    pub fn announce(&self, playing: NowPlaying) {
        let _ = self.queue.messages.send(Message::Playing(playing));
    }

    pub fn ask_to_finish(&self) {
        let _ = self.queue.messages.send(Message::Finish);
    }

    pub fn wait_until_finished(&self) {
        let shared = &self.queue.shared;
        let mut backlog = shared.backlog.load(SeqCst);
        while self.alive.recv_timeout(FINISH_TIMEOUT) == Err(RecvTimeoutError::Timeout) {
            let left = shared.backlog.load(SeqCst);
            if left == backlog {
                // One that is still trying to connect has been reported, and has nothing to complete.
                if shared.is_connected.load(SeqCst) {
                    shared.tell(Some(Trouble::Final(Failure::new("it did not take the end of the sound"))));
                }
                return;
            }
            backlog = left;
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Open,
    /// The first frames after that time open it.
    Closed {
        until: Instant,
    },
    /// It is disabled, or has failed for good.
    Off,
}

struct Feeder {
    plugin: Box<dyn Plugin>,
    shared: Arc<Shared>,
    state: State,
    playing: NowPlaying,
    /// What has been said of the present outage. Each cause is told once.
    causes_told: Vec<String>,
}

impl Feeder {
    fn run(mut self, inbox: &Receiver<Message>) {
        for message in inbox {
            let outcome = match message {
                Message::Frames(frames) => {
                    let outcome = self.write(&frames);
                    self.shared.backlog.fetch_sub(frames.len() as u64, SeqCst);
                    outcome
                }
                Message::Playing(playing) => self.announce(playing),
                Message::Enable(true) if self.state == State::Off => {
                    self.close(State::Closed { until: Instant::now() })
                }
                Message::Enable(true) => Ok(()),
                Message::Enable(false) => self.close(State::Off),
                Message::Finish => break,
            };
            if let Err(failure) = outcome {
                self.fail(failure);
            }
        }
        if let Err(failure) = self.close(State::Off) {
            self.shared.tell(Some(Trouble::Final(failure)));
        }
    }

    fn write(&mut self, frames: &[Frame]) -> Outcome {
        match self.state {
            State::Open => return self.plugin.write(frames),
            State::Closed { until } if until <= Instant::now() => {}
            State::Closed { .. } | State::Off => return Ok(()),
        }
        self.plugin.open(&self.playing)?;
        self.state = State::Open;
        self.shared.is_connected.store(true, SeqCst);
        self.plugin.write(frames)?;
        if !self.causes_told.is_empty() {
            self.causes_told.clear();
            self.shared.tell(None);
        }
        Ok(())
    }

    fn announce(&mut self, playing: NowPlaying) -> Outcome {
        self.playing = playing;
        if self.state == State::Open { self.plugin.announce(&self.playing) } else { Ok(()) }
    }

    fn close(&mut self, next: State) -> Outcome {
        let outcome = if self.state == State::Open { self.plugin.close() } else { Ok(()) };
        self.state = next;
        self.shared.is_connected.store(false, SeqCst);
        outcome
    }

    fn fail(&mut self, failure: Failure) {
        let was_off = self.state == State::Off;
        let _ = self.close(State::Off);
        let is_first = self.causes_told.is_empty();
        let is_new = !self.causes_told.contains(&failure.message);
        if is_new {
            self.causes_told.push(failure.message.clone());
        }
        let Some(delay) = self.plugin.retry_after() else {
            return self.shared.tell(Some(Trouble::Final(failure)));
        };
        if !was_off {
            self.state = State::Closed { until: Instant::now() + delay };
        }
        if is_first {
            self.shared.tell(Some(Trouble::Lost(failure)));
        } else if is_new {
            self.shared.tell(Some(Trouble::StillLost(failure)));
        }
    }
}
