//! Containers: from bytes to packets, each with its place in time.

mod general;
mod mp4;
mod mpeg;
mod wav;

use symphonia::core::packet::Packet;

use super::Tags;
use super::codec::Codec;
use crate::base::Outcome;
use crate::command::ReadOptions;
use crate::source::Input;

pub(super) const DAMAGED: &str = "a damaged stretch was skipped";
pub(super) const CUT_SHORT: &str = "the file is truncated; it played as far as it goes";

pub(super) trait Container: Send {
    fn next(&mut self) -> Outcome<Next>;

    /// Moves to a packet at or before `frame` of the first link, or returns false if the only
    /// exact way there is to read on.
    fn jump(&mut self, _frame: i64) -> Outcome<bool> {
        Ok(false)
    }
}

pub(super) enum Next {
    Piece(Piece),
    /// What follows is a stream of its own, as in a chained Ogg or joined MP3s.
    Link(Box<Link>),
    Damage(&'static str),
    End,
}

pub(super) struct Piece {
    /// Its trims are obeyed; its timestamp is not used.
    pub packet: Packet,
    /// Where its first frame lies, if the container knows that exactly.
    pub at: Option<i64>,
    /// How many frames it decodes to, if that is known without decoding.
    pub frames: Option<u64>,
}

/// A stretch of a source with one codec set-up. Most sources are one link.
pub(super) struct Link {
    pub codec: Box<dyn Codec>,
    pub rate: u32,
    /// The place of the first frame that is meant to be heard, past the encoder's delay.
    pub origin: i64,
    /// Frames from the origin to the end.
    pub length: Option<u64>,
    /// Whether `length` may not be that of the whole source.
    pub estimated: bool,
    /// Frames from the origin after which the codec gives only padding.
    pub end: Option<i64>,
    /// Whether its packets state their lengths.
    pub countable: bool,
    /// Whether the reader drops bad packets without a word, which leaves a gap in their places.
    pub gaps_are_damage: bool,
    pub tags: Tags,
}

impl Link {
    fn new(codec: Box<dyn Codec>, rate: u32) -> Self {
        let tags = Tags::default();
        Self {
            codec,
            rate,
            origin: 0,
            length: None,
            estimated: false,
            end: None,
            countable: true,
            gaps_are_damage: false,
            tags,
        }
    }
}

type Opened = (Box<dyn Container>, Link);

pub(super) fn open(mut input: Input, options: ReadOptions) -> Outcome<Opened> {
    match options.raw {
        Some(format) => Ok(wav::open_raw(input, format)),
        None => match wav::plain_format(&mut input)? {
            Some((format, channel_mask)) => wav::open(input, format, channel_mask),
            None => general::open(input, options),
        },
    }
}
