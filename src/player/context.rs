//! What the music and the effects share: the time, the way to the mixer, and the way to listeners.

use std::collections::VecDeque;

use crossbeam_channel::{Receiver, Sender};

use crate::audio::{DECLICK, Time};
use crate::base::Failure;
use crate::base::files::Identity;
use crate::command::Event;
use crate::mixer::Order;

/// A subscriber this far behind is dropped.
const MOST_BACKLOG: usize = 10_000;

/// Where the output stands, in its frames.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    /// The clock of timers. Unlike the others, it runs while the device is released.
    pub now: u64,
    /// Where an order given now takes effect.
    pub mixed: u64,
    /// How far commands take the sound to have come. For a script that is `mixed`.
    pub heard: u64,
    /// How far it has really left the speaker.
    pub audible: u64,
}

#[derive(Clone, Debug)]
pub enum Notice {
    Event(Event),
    /// For a person, such as damage that was skipped.
    Warning(String),
    /// The position jumped.
    Seeked,
    /// Something in the status may be different.
    Changed,
}

impl Notice {
    /// For those who read the status afresh anyway: takes all that has come, and tells of a seek.
    pub fn drain_finds_seek(first: Self, more: &Receiver<Self>) -> bool {
        std::iter::once(first)
            .chain(more.try_iter())
            .fold(false, |seen, notice| seen | matches!(notice, Self::Seeked))
    }
}

struct Subscriber {
    sender: Sender<Notice>,
    /// Whether it must get everything, however slow it is.
    essential: bool,
}

#[derive(Default)]
pub(super) struct Context {
    pub rate: u32,
    pub moment: Moment,
    /// On their way to the mixer.
    pub orders: VecDeque<Order>,
    pub changed: bool,
    pub failures: usize,
    /// Since a command last started a track.
    pub last_error: Option<String>,
    /// The file that `-o` will replace, and the refusal if a source turns out to be that file.
    pub replaced_file: Option<Identity>,
    pub refusal: Option<Failure>,
    /// Notices in order, each waiting for its frame to be heard.
    timeline: VecDeque<(u64, Notice)>,
    subscribers: Vec<Subscriber>,
}

impl Context {
    pub fn new(rate: u32) -> Self {
        Self { rate, ..Self::default() }
    }

    /// The frames that a change takes. By default it is ramped only if it could click.
    pub fn ramp(&self, fade: Option<Time>, audible: bool) -> u64 {
        fade.unwrap_or(if audible { DECLICK } else { Time::ZERO }).frames(self.rate)
    }

    pub fn subscribe(&mut self, sender: Sender<Notice>, essential: bool) {
        self.subscribers.push(Subscriber { sender, essential });
    }

    pub fn announce_at(&mut self, frame: u64, notice: Notice) {
        self.timeline.push_back((frame.max(self.timeline.back().map_or(0, |last| last.0)), notice));
    }

    /// For what a command did, which is heard after all that is mixed already.
    pub fn announce(&mut self, event: Event) {
        self.announce_at(self.moment.mixed, Notice::Event(event));
    }

    pub fn fail(&mut self, failure: Failure, path: Option<String>) {
        self.failures += 1;
        self.last_error = Some(failure.message.clone());
        self.announce(Event::Error { error: failure.message, path });
    }

    pub fn next_notice_at(&self) -> Option<u64> {
        self.timeline.front().map(|&(frame, _)| frame)
    }

    /// Sends the notices up to a frame. Returns whether anything has changed since the last call.
    pub fn release(&mut self, up_to: u64) -> bool {
        while let Some((_, notice)) = self.timeline.pop_front_if(|(frame, _)| *frame <= up_to) {
            self.broadcast(&notice);
        }
        if self.changed {
            self.broadcast(&Notice::Changed);
        }
        std::mem::take(&mut self.changed)
    }

    pub fn broadcast(&mut self, notice: &Notice) {
        self.changed = true;
        self.subscribers.retain(|subscriber| {
            (subscriber.essential || subscriber.sender.len() < MOST_BACKLOG)
                && subscriber.sender.send(notice.clone()).is_ok()
        });
    }
}
