//! What an edit did, so that `undo` can say what it takes back.

use std::fmt;

use crate::base::text::counted;

/// The numbers count tracks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    Add(usize),
    Replace,
    Remove(usize),
    Move(usize),
    Clear,
    Shuffle,
}

impl fmt::Display for Edit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Add(count) => write!(formatter, "adding {}", counted(count, "track")),
            Self::Replace => formatter.write_str("replacing the queue"),
            Self::Remove(count) => write!(formatter, "removing {}", counted(count, "track")),
            Self::Move(count) => write!(formatter, "moving {}", counted(count, "track")),
            Self::Clear => formatter.write_str("clearing the queue"),
            Self::Shuffle => formatter.write_str("shuffling the queue"),
        }
    }
}
