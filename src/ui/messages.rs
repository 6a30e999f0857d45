//! What passes between the state and the world around it.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use ratatui_core::layout::{Position, Rect};
use ratatui_crossterm::crossterm::event::Event;

use super::catalogue::{Catalogue, Mode};
use super::cover::{Cover, CoverBox, CoverSubject};
use super::keys::{QueueAt, Tab};
use crate::base::Exit;
use crate::base::text::counted;
use crate::command::{CueListing, QueueTime, Status, VoiceListing};
use crate::library::Index;
use crate::queue::ItemId;
use crate::source::{AUDIO_EXTENSIONS, lowercase_extension};
use crate::track::{ChapterListing, Listing, LyricLine, file_name};

pub enum News {
    Input(Event),
    Signal(i32),
    Tick(Instant),
    Attached,
    Detached,
    Status(Box<Status>),
    /// The oldest task that `is_answered` and was still out is done.
    Answered,
    Note(String),
    Problem(String),
    /// What a typed command printed.
    Printed {
        command: String,
        text: String,
    },
    /// It was not given, because it would change this many ratings.
    RatingHeld(RatingChange, usize),
    Rows(QueueRows),
    /// The tags that some rows lacked have been read.
    TagsRead,
    QueueTime(QueueTime),
    Library(LoadedLibrary),
    Catalogue(Box<Catalogue>),
    /// How a scan is going, until it ends.
    Scanning(Option<String>),
    Folder(PathBuf, Vec<ListRow>),
    Playlists(Vec<ListRow>),
    Playlist {
        serial: u64,
        rows: Vec<ListRow>,
    },
    Sounds(Vec<ListRow>),
    /// What may stand for the last word of that line.
    Offers(String, Vec<String>),
    VoicesChanged,
    Voices(Vec<VoiceListing>),
    TrackTexts(TrackTexts),
    Cues(Vec<CueListing>),
    Cover(Option<Arc<Cover>>),
}

#[derive(Debug, PartialEq)]
pub enum Task {
    Send(CommandLine),
    /// Takes all that matches a search out of the queue.
    RemoveMatches(String),
    OnRows(PlaylistRows, RowsJob),
    Rate(RatingChange),
    /// A line from the prompt.
    Type(String),
    /// The line of the prompt up to the caret.
    Complete(String),
    Save(String),
    Rows(Window),
    ReadTags(Window),
    AddUpTime,
    LoadLibrary,
    MakeCatalogue(Mode),
    Scan,
    ListFolder(PathBuf),
    ListPlaylists,
    ReadPlaylist {
        playlist: PathBuf,
        serial: u64,
    },
    ListSounds,
    ListVoices,
    ReadTrackTexts,
    ListCues,
    Cover(CoverSubject, CoverBox),
    Repaint,
    Suspend,
    Leave(Exit),
}

impl Task {
    /// Whether `News::Answered` follows it.
    pub fn is_answered(&self) -> bool {
        matches!(self, Self::Send(_) | Self::RemoveMatches(_) | Self::OnRows(..) | Self::Rate(_))
    }

    /// Whether it changes something. Such tasks are carried out one after another.
    pub fn is_command(&self) -> bool {
        self.is_answered() || matches!(self, Self::Type(_) | Self::Save(_))
    }
}

/// A command for the player.
#[derive(Debug, Default, PartialEq)]
pub struct CommandLine {
    pub words: Vec<OsString>,
    pub sources: Vec<OsString>,
    /// What the screen says if it succeeds.
    pub note: Option<String>,
}

impl CommandLine {
    pub fn of(words: &[&str]) -> Self {
        Self { words: words.iter().map(OsString::from).collect(), ..Self::default() }
    }

    pub fn noting(self, note: String) -> Self {
        Self { note: Some(note), ..self }
    }

    /// Whatever has a bookmark starts from it.
    pub fn adding(when: QueueAt, sources: Vec<OsString>) -> Self {
        let words: &[&str] = match when {
            QueueAt::Now => &["add", "--bookmarked", "--now"],
            QueueAt::Next => &["add", "--bookmarked", "--next"],
            QueueAt::Last => &["add", "--bookmarked"],
            QueueAt::Instead => &["add", "--bookmarked", "--replace"],
        };
        Self { sources, ..Self::of(words) }
    }

    /// Queues all the sources, and plays the one at `place`. With only one, such as a playlist, `place` counts
    /// its rows. It is for a `when` of `Now` or `Instead`.
    pub fn playing_from(when: QueueAt, sources: Vec<OsString>, place: usize) -> Self {
        let mut line = Self::adding(when, sources);
        line.words.push(format!("--from={}", place + 1).into());
        line
    }
}

/// Ids of the queue, as a command takes them.
pub fn places(ids: &[ItemId]) -> String {
    let places: Vec<_> = ids.iter().map(|id| format!("@{id}")).collect();
    places.join(",")
}

/// The tracks that a key acts on.
#[derive(Debug, PartialEq)]
pub enum Picked {
    /// Files, folders or URLs, as `add` takes them.
    Sources(Vec<OsString>),
    /// Tracks of the queue, with their places as a command takes them.
    Queued {
        places: String,
        name: String,
    },
    Rows(PlaylistRows),
}

impl Picked {
    /// What a message calls them.
    pub fn name(&self) -> String {
        match self {
            Self::Sources(sources) => match &sources[..] {
                [only] => file_name(&only.to_string_lossy()).into(),
                _ if sources.iter().all(|source| is_track(source.as_ref())) => {
                    counted(sources.len(), "track")
                }
                _ => counted(sources.len(), "source"),
            },
            Self::Queued { name, .. } | Self::Rows(PlaylistRows { name, .. }) => name.clone(),
        }
    }
}

/// A track of a disc image has a path below that of the image.
fn is_track(source: &Path) -> bool {
    source.ancestors().take(2).any(|path| AUDIO_EXTENSIONS.contains(&&*lowercase_extension(path)))
}

/// Rows of a stored playlist, in its order.
#[derive(Debug, PartialEq)]
pub struct PlaylistRows {
    pub playlist: PathBuf,
    pub rows: Vec<SeenRow>,
    /// What a message calls them.
    pub name: String,
}

/// A row as the screen showed it. Nothing is done to it if the file now has another in its place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeenRow {
    pub place: usize,
    pub fingerprint: u64,
}

#[derive(Debug, PartialEq)]
pub enum RowsJob {
    /// A command that names the rows by their numbers.
    Send(CommandLine),
    Remove,
    /// The first of them takes the place of this row.
    MoveTo(SeenRow),
    CopyTo {
        playlist: String,
        note: String,
    },
}

/// Stars for some tracks, where 0 removes their ratings.
#[derive(Debug, PartialEq)]
pub struct RatingChange {
    pub tracks: Picked,
    pub stars: u8,
    /// Whether the user has agreed to change several ratings.
    pub is_confirmed: bool,
}

/// Some rows of the queue, as it is narrowed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Window {
    /// Tells an answer from those to earlier questions.
    pub serial: u64,
    pub rows: Range<usize>,
    pub search: String,
}

pub struct QueueRows {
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
    /// For a row of a playlist, the hash of its lines in the file.
    pub fingerprint: u64,
    pub is_folder: bool,
}

/// The lyrics and chapters of the current track.
#[derive(Default)]
pub struct TrackTexts {
    pub lyrics: Vec<LyricLine>,
    /// Why the lyrics could not be read.
    pub fault: Option<String>,
    pub chapters: Vec<ChapterListing>,
}

/// What a click can hit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClickTarget {
    Tab(Tab),
    Row { column: usize, row: usize },
    Bar,
    Toggle,
    Volume,
}

/// What drawing has found out.
#[derive(Default)]
pub struct Layout {
    pub targets: Vec<(Rect, ClickTarget)>,
    /// How many rows a list shows, and how many pads a row of sounds has.
    pub page: usize,
    pub pads: usize,
    /// How far a page of text can be scrolled.
    pub hidden_lines: usize,
    /// The room for a cover, and where the one at hand is.
    pub frame: Option<CoverBox>,
    pub cover: Option<Rect>,
    pub caret: Option<Position>,
}
