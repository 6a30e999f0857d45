//! What the mixer tells the player, each stamped with the frame on which it happened.

use std::sync::Arc;

use rtrb::{Consumer, Producer, PushError, RingBuffer};

use super::{PlayId, Track, VoiceId, VoiceLink};

pub struct Report {
    pub frame: u64,
    pub what: Happening,
}

pub enum Happening {
    TrackStarted(PlayId),
    /// A track stopped or began moving again, `played` frames into it.
    TrackFlow {
        track: PlayId,
        played: u64,
        moving: bool,
    },
    Underrun,
    /// Every track that was appended comes back in exactly one of these.
    TrackEnded {
        track: Box<Track>,
        by_itself: bool,
    },
    AllowanceSpent,
    VoiceStarted(VoiceId),
    /// Likewise every voice.
    VoiceEnded {
        link: Arc<VoiceLink>,
        by_itself: bool,
    },
    /// Only carries memory back to be freed.
    Spent(#[expect(dead_code, reason = "held only to be dropped")] Arc<VoiceLink>),
}

pub(super) struct Reporter {
    queue: Producer<Report>,
    /// Slots kept free so that everything in the mixer can still report its start and its end.
    reserved: usize,
    pub frame: u64,
    pub news: bool,
}

impl Reporter {
    pub fn new(most_sources: usize) -> (Self, Consumer<Report>) {
        let reserved = 2 * most_sources + 8;
        let (queue, reports) = RingBuffer::new(reserved + 1024);
        (Self { queue, reserved, frame: 0, news: false }, reports)
    }

    /// While the player lags this far behind, the mixer takes no new orders.
    pub fn has_room(&self) -> bool {
        self.queue.slots() > self.reserved
    }

    pub fn send(&mut self, what: Happening) {
        self.news = true;
        if let Err(PushError::Full(report)) = self.queue.push(Report { frame: self.frame, what }) {
            // `reserved` rules this out; a leak would still be better than a free in the callback.
            std::mem::forget(report);
        }
    }

    /// For reports that can repeat without bound and that the player can do without.
    pub fn send_if_room(&mut self, what: Happening) {
        if self.has_room() {
            self.send(what);
        }
    }
}
