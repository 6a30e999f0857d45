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

pub enum OutputTrouble {
    /// It was working, and is being tried again.
    Lost(Failure),
    /// It is still lost, for a reason that has not been told yet.
    StillLost(Failure),
    Final(Failure),
}

enum WorkerMessage {
    Frames(Arc<[Frame]>),
    Playing(NowPlaying),
    Enable(bool),
    Finish,
}

struct Shared {
    number: usize,
    news: Sender<(usize, Option<OutputTrouble>)>,
    player: Thread,
    /// The frames that are waiting in the queue.
    backlog: AtomicU64,
    max_backlog: u64,
    is_overflowing: AtomicBool,
    is_connected: AtomicBool,
}

impl Shared {
    fn tell(&self, trouble: Option<OutputTrouble>) {
        let _ = self.news.send((self.number, trouble));
        self.player.unpark();
    }
}

#[derive(Clone)]
pub(super) struct WorkerQueue {
    messages: Sender<WorkerMessage>,
    shared: Arc<Shared>,
}

impl WorkerQueue {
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
            return shared.tell(Some(OutputTrouble::Lost(Failure::new("it has fallen a minute behind"))));
        }
        shared.backlog.fetch_add(block.len() as u64, SeqCst);
        let _ = self.messages.send(WorkerMessage::Frames(block.clone()));
    }
}

/// The player's handle on the thread.
pub(super) struct Worker {
    pub target: String,
    pub queue: WorkerQueue,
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
        news: Sender<(usize, Option<OutputTrouble>)>,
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
            state: PluginState::Closed { until: Instant::now() },
            playing: NowPlaying::default(),
            causes_told: Vec::new(),
        };
        spawn("output", move || {
            feeder.run(&inbox);
            drop(life);
        })?;
        let queue = WorkerQueue { messages, shared };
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
        let _ = self.queue.messages.send(WorkerMessage::Enable(is_enabled));
    }

    pub fn announce(&self, playing: NowPlaying) {
        let _ = self.queue.messages.send(WorkerMessage::Playing(playing));
    }

    pub fn ask_to_finish(&self) {
        let _ = self.queue.messages.send(WorkerMessage::Finish);
    }

    pub fn wait_until_finished(&self) {
        let shared = &self.queue.shared;
        let mut backlog = shared.backlog.load(SeqCst);
        while self.alive.recv_timeout(FINISH_TIMEOUT) == Err(RecvTimeoutError::Timeout) {
            let left = shared.backlog.load(SeqCst);
            if left == backlog {
                // One that is still trying to connect has been reported, and has nothing to complete.
                if shared.is_connected.load(SeqCst) {
                    shared.tell(Some(OutputTrouble::Final(Failure::new(
                        "it did not take the end of the sound",
                    ))));
                }
                return;
            }
            backlog = left;
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum PluginState {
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
    state: PluginState,
    playing: NowPlaying,
    /// What has been said of the present outage. Each cause is told once.
    causes_told: Vec<String>,
}

impl Feeder {
    fn run(mut self, inbox: &Receiver<WorkerMessage>) {
        for message in inbox {
            let outcome = match message {
                WorkerMessage::Frames(frames) => {
                    let outcome = self.write(&frames);
                    self.shared.backlog.fetch_sub(frames.len() as u64, SeqCst);
                    outcome
                }
                WorkerMessage::Playing(playing) => self.announce(playing),
                WorkerMessage::Enable(true) if self.state == PluginState::Off => {
                    self.close(PluginState::Closed { until: Instant::now() })
                }
                WorkerMessage::Enable(true) => Ok(()),
                WorkerMessage::Enable(false) => self.close(PluginState::Off),
                WorkerMessage::Finish => break,
            };
            if let Err(failure) = outcome {
                self.fail(failure);
            }
        }
        if let Err(failure) = self.close(PluginState::Off) {
            self.shared.tell(Some(OutputTrouble::Final(failure)));
        }
    }

    fn write(&mut self, frames: &[Frame]) -> Outcome {
        match self.state {
            PluginState::Open => return self.plugin.write(frames),
            PluginState::Closed { until } if until <= Instant::now() => {}
            PluginState::Closed { .. } | PluginState::Off => return Ok(()),
        }
        self.plugin.open(&self.playing)?;
        self.state = PluginState::Open;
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
        if self.state == PluginState::Open { self.plugin.announce(&self.playing) } else { Ok(()) }
    }

    fn close(&mut self, next: PluginState) -> Outcome {
        let outcome = if self.state == PluginState::Open { self.plugin.close() } else { Ok(()) };
        self.state = next;
        self.shared.is_connected.store(false, SeqCst);
        outcome
    }

    fn fail(&mut self, failure: Failure) {
        let was_off = self.state == PluginState::Off;
        let _ = self.close(PluginState::Off);
        let is_first = self.causes_told.is_empty();
        let is_new = !self.causes_told.contains(&failure.message);
        if is_new {
            self.causes_told.push(failure.message.clone());
        }
        let Some(delay) = self.plugin.retry_after() else {
            return self.shared.tell(Some(OutputTrouble::Final(failure)));
        };
        if !was_off {
            self.state = PluginState::Closed { until: Instant::now() + delay };
        }
        if is_first {
            self.shared.tell(Some(OutputTrouble::Lost(failure)));
        } else if is_new {
            self.shared.tell(Some(OutputTrouble::StillLost(failure)));
        }
    }
}
