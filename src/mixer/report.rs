//! What the mixer tells the player, each stamped with the frame on which it happened, as the player counts.

use std::collections::VecDeque;
use std::sync::Arc;

use rtrb::{Consumer, Producer, PushError, RingBuffer};

use super::track::MixerTracks;
use super::{MixerTrack, PlayId, Timebase, VoiceId, VoiceLink};
use crate::audio::Speed;

pub struct Report {
    pub frame: u64,
    pub what: Happening,
    /// A track that has ended, on its way back to be freed.
    _memory: Option<Box<MixerTrack>>,
}

pub enum Happening {
    TrackStarted(PlayId),
    /// A track stopped, or began to move at a speed, `played` frames into it.
    TrackFlow {
        track: PlayId,
        played: u64,
        speed: Option<Speed>,
    },
    /// At an exact pace, the mixer stops once before a crossfade of so many frames, so that a script can
    /// still choose what follows.
    CrossfadeDue {
        track: PlayId,
        frames: u64,
    },
    Underrun,
    /// Every track that was appended has exactly one of these.
    TrackEnded {
        track: PlayId,
        by_itself: bool,
    },
    LimitReached,
    VoiceStarted(VoiceId),
    /// Every voice that was started has exactly one of these.
    VoiceEnded {
        link: Arc<VoiceLink>,
        by_itself: bool,
    },
    /// This only carries memory back to be freed.
    Spent(#[expect(dead_code, reason = "held only to be dropped")] Arc<VoiceLink>),
}

impl Happening {
    pub(super) fn is_of_a_voice(&self) -> bool {
        matches!(self, Self::VoiceStarted(_) | Self::VoiceEnded { .. } | Self::Spent(_))
    }
}

/// This many reports can wait for the player, on top of the slots that are reserved.
const BACKLOG: usize = 1024;

/// Holds each report until the frames before it are final.
pub(super) struct Reporter {
    pub held: VecDeque<Report>,
    /// How many came before those that are held.
    pub released: u64,
    queue: Producer<Report>,
    /// Slots kept free so that everything in the mixer can still report its start and its end.
    reserved: usize,
    /// New reports are stamped with this frame of the output.
    pub frame: u64,
    pub timebase: Timebase,
    /// Whether a report has been released since the driver last asked.
    pub news: bool,
}

impl Reporter {
    pub fn new(rate: u32, max_sources: usize) -> (Self, Consumer<Report>) {
        let reserved = 2 * max_sources + 8;
        let (queue, reports) = RingBuffer::new(reserved + BACKLOG);
        let held = VecDeque::with_capacity(reserved + BACKLOG);
        (
            Self { held, released: 0, queue, reserved, frame: 0, timebase: Timebase::new(rate), news: false },
            reports,
        )
    }

    /// While the player lags this far behind, the mixer takes no new orders.
    pub fn has_room(&self) -> bool {
        self.queue.slots() > self.reserved + self.held.len()
    }

    /// How many there have been, released or not.
    pub fn count(&self) -> u64 {
        self.released + self.held.len() as u64
    }

    /// Nothing that is held starts or ends twice, so there is room for it.
    pub fn send(&mut self, what: Happening) {
        self.held.push_back(Report { frame: self.timebase.player_frame(self.frame), what, _memory: None });
    }

    /// Forgets all but the first `count`.
    pub fn take_back(&mut self, count: u64) {
        self.held.truncate(count.saturating_sub(self.released) as usize);
    }

    /// Gives the player the first `count`.
    pub fn release(&mut self, count: u64, tracks: &mut MixerTracks) {
        while self.released < count
            && let Some(mut report) = self.held.pop_front()
        {
            self.released += 1;
            self.news = true;
            match report.what {
                Happening::TrackEnded { track, .. } => report._memory = tracks.take(track),
                // These can repeat without bound, and the player can do without them.
                Happening::TrackFlow { .. } | Happening::Underrun if !self.has_room() => continue,
                _ => {}
            }
            if let Err(PushError::Full(report)) = self.queue.push(report) {
                // `reserved` rules this out; a leak would still be better than a free in the callback.
                std::mem::forget(report);
            }
        }
    }
}
