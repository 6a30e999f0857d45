//! What goes into the plan and what comes out of it.

use std::sync::Arc;

use super::play::{Heard, Subject};
use crate::audio::Time;
use crate::base::Failure;
use crate::decode::Tags;
use crate::mixer::{Order, PlayId};
use crate::queue::Item;
use crate::track::Details;

/// What a decoder thread says of its play. Frames are the output's, from the start of the play.
pub enum Decoded {
    /// It has enough frames to start on.
    Opened {
        details: Option<Arc<Details>>,
        length: Option<u64>,
        is_pipe: bool,
    },
    NearingEnd {
        length: u64,
    },
    /// Its last frame is in the ring, and its decoder is freed.
    Finished,
    Titled {
        at: u64,
        tags: Arc<Tags>,
    },
    Measured(Arc<Details>),
    Damaged(Failure),
    Failed(Failure),
}

/// What the plan wants of the decoders and the mixer.
pub enum Request {
    Open {
        play: PlayId,
        subject: Subject,
        offset: Time,
    },
    /// Every play that was opened is closed exactly once.
    Close(PlayId),
    /// This pipe is being heard, so its first bytes need not be kept for another try.
    UseUp(Item),
    /// Give the mixer the ring of a play that has opened.
    LineUp {
        play: PlayId,
        gain: f32,
        fade_in: u64,
        overlaps: bool,
    },
    Order(Order),
}

/// What the plan has to tell, in the order that it happened.
pub(super) enum Announcement {
    /// It is no longer look-ahead, and no edit of the queue will take it back.
    Reached(Subject),
    /// Repeat must not come back to it.
    Unrepeatable(Item),
    Started {
        frame: u64,
        track: Heard,
    },
    Ended {
        frame: u64,
        track: Heard,
        played: u64,
        is_whole: bool,
    },
    Retitled(Heard),
    Damaged(Item, Failure),
    Failed(Option<Item>, Failure),
}
