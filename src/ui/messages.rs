//! What passes between the state and the world around it.

use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use ratatui_core::layout::{Position, Rect};
use ratatui_crossterm::crossterm::event::Event;

use super::catalogue::{Catalogue, Mode};
use super::cover::{Cover, Frame, Subject};
use super::keys::{Tab, When};
use crate::base::Exit;
use crate::command::{Status, VoiceListing};
use crate::library::Index;
use crate::track::Listing;

pub enum News {
    Input(Event),
    Signal(i32),
    Tick(Instant),
    Attached,
    Detached,
    Status(Box<Status>),
    /// The oldest `Task::Send` that was still out has been answered.
    Answered,
    Note(String),
    Problem(String),
    /// What a typed command printed.
    Printed {
        command: String,
        text: String,
    },
    Rows(Rows),
    /// The tags that some rows lacked have been read.
    TagsRead,
    Library(LoadedLibrary),
    Catalogue(Box<Catalogue>),
    /// How a scan is going, until it ends.
    Scanning(Option<String>),
    Folder(PathBuf, Vec<ListRow>),
    Playlists(Vec<ListRow>),
    Playlist(PathBuf, Vec<ListRow>),
    Sounds(Vec<ListRow>),
    /// What may stand for the last word of that line.
    Offers(String, Vec<String>),
    VoicesChanged,
    Voices(Vec<VoiceListing>),
    Cover(Option<Arc<Cover>>),
}

#[derive(Debug, PartialEq)]
pub enum Task {
    /// These go to the player one after another.
    Send(CommandLine),
    /// A line from the prompt.
    Type(String),
    /// The line of the prompt up to the caret.
    Complete(String),
    Save(String),
    Rows(Window),
    ReadTags(Window),
    LoadLibrary,
    MakeCatalogue(Mode),
    Scan,
    ListFolder(PathBuf),
    ListPlaylists,
    ReadPlaylist(PathBuf),
    ListSounds,
    ListVoices,
    Cover(Subject, Frame),
    Repaint,
    Suspend,
    Leave(Exit),
}

/// A command for the player.
#[derive(Debug, Default, PartialEq)]
pub struct CommandLine {
    pub words: Vec<OsString>,
    pub sources: Vec<OsString>,
}

impl CommandLine {
    pub fn of(words: &[&str]) -> Self {
        Self { words: words.iter().map(OsString::from).collect(), sources: Vec::new() }
    }

    /// Whatever has a bookmark starts from it.
    pub fn adding(when: When, sources: Vec<OsString>) -> Self {
        let words: &[&str] = match when {
            When::Now => &["add", "--bookmarked", "--now"],
            When::Next => &["add", "--bookmarked", "--next"],
            When::Last => &["add", "--bookmarked"],
            When::Instead => &["add", "--bookmarked", "--replace"],
        };
        Self { sources, ..Self::of(words) }
    }

    /// Queues all the sources, and plays the one at `place`. With only one, such as a playlist, `place` counts
    /// its rows. It is for a `when` of `Now` or `Instead`.
    pub fn playing_from(when: When, sources: Vec<OsString>, place: usize) -> Self {
        let mut line = Self::adding(when, sources);
        line.words.push(format!("--from={}", place + 1).into());
        line
    }
}

/// The tracks that a key acts on.
#[derive(Debug, PartialEq)]
pub enum Picked {
    /// Files, folders or URLs, as `add` takes them.
    Sources(Vec<OsString>),
}

/// Some rows of the queue, as it is narrowed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Window {
    /// Tells an answer from those to earlier questions.
    pub serial: u64,
    pub rows: Range<usize>,
    pub search: String,
}

pub struct Rows {
    pub window: Window,
    pub tracks: Vec<Listing>,
    pub total: usize,
    pub unread: usize,
}

pub struct LoadedLibrary {
    pub index: Arc<Index>,
    /// The music folder, if it exists and the library has no folder yet.
    pub offer: Option<PathBuf>,
}

/// A row of a plain list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ListRow {
    pub name: String,
    /// What stands at the right of the row.
    pub detail: String,
    pub source: OsString,
    /// The options that go with the source.
    pub options: Vec<String>,
    pub is_folder: bool,
}

/// What a click can hit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Tab(Tab),
    Row { column: usize, row: usize },
    Bar,
    Toggle,
    Volume,
}

/// What drawing has found out.
#[derive(Default)]
pub struct Layout {
    pub targets: Vec<(Rect, Target)>,
    /// How many rows a list shows, and how many pads a row of sounds has.
    pub page: usize,
    pub pads: usize,
    /// How far a page of text can be scrolled.
    pub hidden_lines: usize,
    /// The room for a cover, and where the one at hand is.
    pub frame: Option<Frame>,
    pub cover: Option<Rect>,
    pub caret: Option<Position>,
}
