//! The commands that have no words in the shell: what MPD's clients ask for beyond the others.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::audio::Time;

#[derive(Clone, Debug)]
pub enum Wordless {
    /// Queues the caller's entries, at the end unless it says where. It starts nothing.
    Insert(Option<Target>),
    /// Gives the item with this id the caller's entry.
    Revise(u64),
    Delete(Pick),
    Move(Pick, Target),
    Swap(Pick, Pick),
    Scramble(Pick),
    /// In a shuffled queue, a higher one plays sooner.
    Prioritise(Vec<Pick>, u8),
    /// In a shuffled queue it takes the next turn, so that no other is passed over.
    Play(Pick),
    /// Unlike `next` and `prev`, these play after a pause and are refused after a stop.
    Next,
    Previous,
    /// To a time in any item. A pause holds.
    Seek(Pick, Time),
    /// Repeats all, or under `Single` one.
    Repeat(bool),
    Single(Single),
    /// Enables or disables the output, or with `None` toggles it.
    Output(Option<bool>),
    ClearError,
}

/// Items of the queue. Places count from 0.
#[derive(Clone, Debug)]
pub enum Pick {
    /// It may reach past the end, but not start there.
    Places(Range<usize>),
    Id(u64),
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    Place(usize),
    /// With this many items between it and the current one.
    After(usize),
    Before(usize),
}

/// Whether the music pauses after each track, or under repeat plays it again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Single {
    #[default]
    Off,
    On,
    /// It is off again once it has paused the music.
    Once,
}
