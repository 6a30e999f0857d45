//! A sound that plays at a join, outside the queue.

use std::sync::Arc;

use crate::command::JingleMention;
use crate::track::{Clip, Details, Entry, Listing};

/// A sound for the next join. It plays as a track does, but from memory.
pub struct Jingle {
    pub name: String,
    /// Where the sound came from, and the options that it is played with.
    pub entry: Arc<Entry>,
    /// The sound at its own rate.
    pub clip: Clip,
    /// Whether it waits for a track to follow it.
    pub only_between_tracks: bool,
    /// The line of a script that gives it again and again.
    pub repeating_line: Option<String>,
}

impl Jingle {
    /// The jingle for an event, with the details that its play has found.
    pub fn mention(&self, details: Option<&Details>) -> JingleMention {
        let listing = Listing::new(self.entry.location.address(), self.entry.description(details));
        JingleMention::new(listing, self.name.clone())
    }
}
