//! MPD's ways to name songs of the queue, and its rules for them. They are looked up in a snapshot.

use std::ops::Range;

use super::wire::{self, Answered, Code, Stop};
use crate::player::Snapshot;
use crate::queue::{Item, ItemId, Place, Places};

/// Songs as a client names them.
pub enum Pick {
    /// It may reach past the end, but not start there.
    Range(Range<usize>),
    Id(ItemId),
}

/// Reads a word as a pick. Most commands come in pairs, one by position and one by id.
pub type PickParser = fn(&str) -> Answered<Pick>;

pub fn at(word: &str) -> Answered<Pick> {
    wire::place(word).map(|index| Pick::Range(index..index + 1))
}

pub fn within(word: &str) -> Answered<Pick> {
    wire::range(word).map(Pick::Range)
}

pub fn with_id(word: &str) -> Answered<Pick> {
    wire::number::<u32>(word).map(|id| Pick::Id(id.into()))
}

pub fn out_of_range() -> Stop {
    Code::Argument.ack("the queue has no such place")
}

pub fn not_playing() -> Stop {
    Code::NotPlaying.ack("nothing is playing")
}

impl Pick {
    pub const ALL: Self = Self::Range(0..usize::MAX);

    pub fn indexes(&self, snapshot: &Snapshot) -> Answered<Range<usize>> {
        let list = &snapshot.queue.list;
        match self {
            Self::Range(range) if range.start > list.len() => Err(out_of_range()),
            Self::Range(range) => Ok(range.start..range.end.min(list.len())),
            Self::Id(id) => {
                let index =
                    list.find(*id, 0).ok_or_else(|| Code::Missing.ack("that track is not in the queue"))?;
                Ok(index..index + 1)
            }
        }
    }

    pub fn item<'a>(&self, snapshot: &'a Snapshot) -> Answered<&'a Item> {
        snapshot.queue.list.get(self.indexes(snapshot)?.start).ok_or_else(out_of_range)
    }

    /// For a command about one song. The player looks it up, and refuses it if there is none.
    pub fn place(&self) -> Place {
        match self {
            Self::Range(range) => Place::Index(range.start),
            Self::Id(id) => Place::Id(*id),
        }
    }

    /// It is `None` for a range with no song in it.
    pub fn places(&self, snapshot: &Snapshot) -> Answered<Option<Places>> {
        let range = self.indexes(snapshot)?;
        Ok(match self {
            Self::Id(_) => Some(self.place().into()),
            Self::Range(_) if range.is_empty() => None,
            Self::Range(_) => {
                Some(Places { first: Place::Index(range.start), last: Place::Index(range.end - 1) })
            }
        })
    }
}

/// Where songs are to go.
#[derive(Clone, Copy, PartialEq)]
pub enum InsertAt {
    Index(usize),
    /// With this many songs between it and the current one.
    After(usize),
    Before(usize),
}

impl InsertAt {
    pub fn parse(word: &str) -> Answered<Self> {
        match word.split_at_checked(1) {
            Some(("+", between)) => wire::place(between).map(Self::After),
            Some(("-", between)) => wire::place(between).map(Self::Before),
            _ => wire::place(word).map(Self::Index),
        }
    }

    /// Its index in the list as that is without the songs that are being `moved`.
    pub fn index(self, snapshot: &Snapshot, moved: &Range<usize>) -> Answered<usize> {
        let current = || match snapshot.current.as_ref().ok_or_else(not_playing)?.place {
            index if moved.contains(&index) => Err(out_of_range()),
            index if index >= moved.end => Ok(index - moved.len()),
            index => Ok(index),
        };
        let index = match self {
            Self::Index(index) => Some(index),
            Self::After(between) => between.checked_add(current()? + 1),
            Self::Before(between) => current()?.checked_sub(between),
        };
        index.filter(|&index| index <= snapshot.queue.list.len() - moved.len()).ok_or_else(out_of_range)
    }
}
