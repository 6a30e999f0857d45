//! What goes into the music and what comes out of it.

use std::sync::Arc;

use super::play::{Departure, Milestone, Subject};
use crate::audio::{Speed, Time};
use crate::base::Failure;
use crate::command::{Event, JingleMention};
use crate::mixer::{Order, PlayId, Treatment};
use crate::player::heard::HeardItem;
use crate::player::joins::{Fit, Fitted};
use crate::player::notices::Notice;
use crate::queue::{Item, Position};
use crate::track::{Details, Entry, Measured, Outline, Title};

#[derive(Default)]
pub struct Opening {
    pub details: Option<Arc<Details>>,
    pub length: Option<u64>,
    pub is_pipe: bool,
    /// Where it starts instead of its offset: at a bookmark, or past its silence.
    pub moved_to: Option<Time>,
    /// The speed that is kept for its book.
    pub book_speed: Option<Speed>,
    pub measured: Option<Measured>,
    pub fitted: Fitted,
    /// The rate that the mixer must have to play its ring.
    pub output_rate: Option<u32>,
}

/// Where a play starts, and what else its decoder is to do first.
#[derive(Clone, Copy)]
pub struct PlayStart {
    pub offset: Time,
    /// Whether a bookmark may take the place of the offset.
    pub may_resume: bool,
    /// Whether its loudness is wanted, unless it has tags for that.
    pub measures: bool,
    pub fit: Option<Fit>,
}

/// A book that the music is coming into.
pub struct BookStart {
    /// In the order of the list.
    pub parts: Vec<Item>,
    /// A part of the same book that was queued apart, and plays just before them.
    pub after: Option<Arc<Entry>>,
}

/// What a decoder thread says of its play. Frames are the output's, from the start of the play.
pub enum Decoded {
    /// It has enough frames to start on.
    Opened(Opening),
    NearingEnd {
        length: u64,
    },
    /// Its last frame is in the ring, and its decoder is freed.
    Finished,
    /// Its sound has ended before the track did.
    CutShort,
    Titled {
        at: u64,
        title: Arc<Title>,
    },
    Measured(Arc<Details>),
    /// The answer to [`PlanRequest::Outline`].
    Outlined(Option<Outline>),
    Event(Event),
    Damaged(Failure),
    Failed(Failure),
}

/// All that the music has to say to the player.
pub enum MusicOutput {
    Request(PlanRequest),
    /// It is for listeners, once this frame of the output has been heard.
    Notice {
        frame: u64,
        notice: Notice,
    },
    Left(Departure),
    /// The book of this entry has been given a speed.
    BookSpeed(Arc<Entry>, Speed),
    Passed(Milestone),
    /// A command set the music going.
    MusicStarted {
        is_new_track: bool,
    },
    TrackStarted {
        frame: u64,
        track: HeardItem,
    },
    JingleStarted(String),
    /// It is no fault, but tells why something does not play.
    Remark(String),
    /// The source of an endless queue is to be listed again.
    ListPool,
    /// The status may differ in more than time passing.
    StatusChanged,
}

/// What the plan wants of the decoders and the mixer.
pub enum PlanRequest {
    Open {
        play: PlayId,
        subject: Subject,
        play_start: PlayStart,
    },
    /// Measure the track of a play that is open, for the join at its end.
    Outline {
        play: PlayId,
        entry: Arc<Entry>,
        details: Arc<Details>,
    },
    /// Every play that was opened is closed exactly once.
    Close(PlayId),
    /// This pipe is being heard, so its first bytes need not be kept for another try.
    UseUp(Item),
    /// Give the mixer the ring of a play that has opened.
    LineUp {
        play: PlayId,
        treatment: Treatment,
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
        track: HeardItem,
    },
    Ended {
        frame: u64,
        track: HeardItem,
        played: u64,
        is_whole: bool,
    },
    Left(Departure),
    Passed(Milestone),
    JingleStarted {
        frame: u64,
        jingle: JingleMention,
    },
    JingleEnded {
        frame: u64,
        jingle: JingleMention,
        played: u64,
        is_whole: bool,
    },
    Event(Event),
    Retitled(HeardItem),
    Damaged(Item, Failure),
    Failed(Subject, Failure),
    /// A failure has kept the music from going on here.
    BrokeOff(Position),
}
