//! Additions to stored playlists and stickers, which a command list may make by the thousand.
//!
//! In a run of such lines, the first addition to each file is written at once. That shows whether the
//! file can be read and written, and how full it is. The later ones wait and are written together, and
//! the session confirms no line before that.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::playlist::stored::Size;

/// Once this much text waits, it is written.
const MAX_WAITING_BYTES: usize = 32 << 20;

pub struct Sticker {
    pub song: String,
    pub name: String,
    pub value: String,
}

/// The additions that wait for one file, and the place in the command list of the first of them.
pub struct PendingAdditions<T> {
    pub first_line: usize,
    pub items: Vec<T>,
}

impl<T> PendingAdditions<T> {
    pub fn at(first_line: usize) -> Self {
        Self { first_line, items: Vec::new() }
    }
}

#[derive(Default)]
pub struct Additions {
    /// The place in its command list of the line that is running.
    pub line: usize,
    /// The playlists that this run has written, each with the size that it has once all is written.
    pub sizes: HashMap<PathBuf, Size>,
    pub has_written_stickers: bool,
    pub blocks: HashMap<PathBuf, PendingAdditions<String>>,
    pub stickers: Option<PendingAdditions<Sticker>>,
    pub waiting_bytes: usize,
}

impl Additions {
    pub fn are_waiting(&self) -> bool {
        !self.blocks.is_empty() || self.stickers.is_some()
    }

    pub fn are_due(&self) -> bool {
        self.waiting_bytes > MAX_WAITING_BYTES
    }
}
