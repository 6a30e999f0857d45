//! What the player tells those who listen, each thing when it is heard.

use std::collections::VecDeque;

use crossbeam_channel::{Sender, TrySendError};

use crate::base::{Failure, unix_time};
use crate::command::Event;

/// A subscriber this far behind is dropped.
const MAX_BACKLOG: usize = 10_000;
/// Kept for a follower that finds a new player a moment after it has started.
const MAX_RECENT: usize = 64;

#[derive(Clone, Debug)]
pub enum Notice {
    Event(Event),
    /// For a person, such as damage that was skipped.
    Warning(String),
    /// The last word to a subscriber that is dropped.
    Dropped(Failure),
}

#[derive(Clone, Copy, Default)]
pub struct Subscription {
    /// Whether it must get everything, however slow it is.
    pub is_essential: bool,
    /// It first gets the recent notices from this time on, in Unix seconds.
    pub since: Option<f64>,
}

#[derive(Default)]
pub(super) struct Notices {
    /// In order, each waiting for its frame to be heard.
    timeline: VecDeque<(u64, Notice)>,
    recent: VecDeque<(f64, Notice)>,
    subscribers: Vec<(Sender<(f64, Notice)>, Subscription)>,
    watchers: Vec<Sender<()>>,
}

impl Notices {
    /// Each notice comes with the time at which it was heard, in Unix seconds.
    pub fn subscribe(&mut self, sender: Sender<(f64, Notice)>, subscription: Subscription) {
        let missed =
            self.recent.iter().filter(|(time, _)| subscription.since.is_some_and(|since| *time >= since));
        for notice in missed {
            let _ = sender.send(notice.clone());
        }
        self.subscribers.push((sender, subscription));
    }

    /// `bell` holds one ring, so changes that nobody has looked at yet do not pile up.
    pub fn watch(&mut self, bell: Sender<()>) {
        let _ = bell.try_send(());
        self.watchers.push(bell);
    }

    pub fn ring_watchers(&mut self) {
        self.watchers.retain(|bell| !matches!(bell.try_send(()), Err(TrySendError::Disconnected(()))));
    }

    pub fn send_at(&mut self, frame: u64, notice: Notice) {
        self.timeline.push_back((frame.max(self.timeline.back().map_or(0, |last| last.0)), notice));
    }

    pub fn next_frame(&self) -> Option<u64> {
        self.timeline.front().map(|&(frame, _)| frame)
    }

    /// The notices up to a frame, which are then the caller's to `send`.
    pub fn take_due(&mut self, heard: u64) -> Vec<Notice> {
        std::iter::from_fn(|| self.timeline.pop_front_if(|(frame, _)| *frame <= heard))
            .map(|(_, it)| it)
            .collect()
    }

    pub fn send(&mut self, notice: Notice) {
        let time = unix_time().as_millis() as f64 / 1e3;
        self.subscribers.retain(|(sender, subscription)| {
            if !subscription.is_essential && sender.len() >= MAX_BACKLOG {
                let cause = Failure::new("the reader fell more than the limit of 10,000 events behind");
                let _ = sender.send((time, Notice::Dropped(cause)));
                return false;
            }
            sender.send((time, notice.clone())).is_ok()
        });
        if self.recent.len() == MAX_RECENT {
            self.recent.pop_front();
        }
        self.recent.push_back((time, notice));
    }
}
