//! What a command gives back, and its form as JSON on the socket.

use serde::{Deserialize, Serialize};

use super::{Band, Repeat, ReplayGain, ShuffleBy, Term};
use crate::audio::Speed;
use crate::base::{Exit, Failure, Outcome, text};

/// An answer, and what went wrong on the way to it: `add` queues what it can and names the rest.
#[derive(Debug, Default)]
pub struct Reply {
    pub answer: Answer,
    pub problems: Vec<Failure>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Answer {
    #[default]
    Done,
    /// Done, with something that a person should know.
    Note {
        note: String,
    },
    Added {
        added: usize,
        /// Of the first of them. The others have those that follow.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<u64>,
    },
    Status(Box<Status>),
    Volume {
        volume: f64,
    },
    Queue {
        index: Option<usize>,
        queue: Vec<Listing>,
        /// How many local files there was no time to read the tags of.
        #[serde(default)]
        unread: usize,
        /// How many tracks there would be without `--rows`.
        #[serde(default)]
        total: usize,
    },
    Fired {
        id: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        warning: Option<String>,
    },
    Effects {
        voices: Vec<VoiceListing>,
        loaded: Vec<LoadedSound>,
    },
    Info {
        tracks: Vec<Listing>,
    },
    Found {
        tracks: Vec<Listing>,
    },
    Chapters {
        /// The one that is playing, from 1.
        index: Option<usize>,
        chapters: Vec<ChapterListing>,
    },
    Library(LibraryListing),
    Devices {
        devices: Vec<DeviceListing>,
    },
    Players {
        players: Vec<PlayerListing>,
    },
}

impl Answer {
    /// What a person should be told beside the answer itself.
    pub fn remark(&self) -> Option<String> {
        match self {
            Self::Note { note } => Some(note.clone()),
            Self::Fired { warning: Some(warning), .. } => Some(format!("warning: {warning}")),
            Self::Queue { unread: unread @ 1.., .. } => {
                Some(format!("warning: the tags of {unread} files were not read in time, and are left out"))
            }
            _ => None,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Wire {
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit: Option<i32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    problems: Vec<String>,
    #[serde(flatten)]
    answer: Answer,
}

impl Reply {
    /// The outcome of a command that met other problems on its way.
    pub fn after(problems: Vec<Failure>, outcome: Outcome<Answer>) -> Self {
        let mut reply = Self::from(outcome);
        reply.problems.splice(..0, problems);
        reply
    }

    pub fn exit(&self) -> Exit {
        self.problems.iter().map(|problem| problem.exit).max().unwrap_or_default()
    }

    pub fn into_json(self) -> String {
        let exit = (!self.problems.is_empty()).then(|| self.exit() as i32);
        let problems: Vec<_> = self.problems.into_iter().map(|problem| problem.message).collect();
        let error = exit.map(|_| problems.join("; "));
        text::json(&Wire { ok: exit.is_none(), error, exit, problems, answer: self.answer })
    }

    pub fn from_json(line: &str) -> Outcome<Self> {
        let wire: Wire = serde_json::from_str(line)
            .map_err(|error| Failure::new(format!("the player's answer cannot be read: {error}")))?;
        let exit = Exit::of_failure(wire.exit.unwrap_or(1));
        let problems = wire.problems.into_iter().map(|problem| Failure::with_exit(exit, problem)).collect();
        Ok(Self { answer: wire.answer, problems })
    }
}

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Self {
        Self { answer, problems: Vec::new() }
    }
}

impl From<Failure> for Reply {
    fn from(failure: Failure) -> Self {
        Self { answer: Answer::Done, problems: vec![failure] }
    }
}

impl From<Outcome<Answer>> for Reply {
    fn from(outcome: Outcome<Answer>) -> Self {
        outcome.map_or_else(Self::from, Self::from)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Playing,
    Paused,
    #[default]
    Stopped,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Playing => "playing",
            Self::Paused => "paused",
            Self::Stopped => "stopped",
        }
    }
}

/// A player of an earlier release sends fewer fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    pub state: State,
    /// In seconds, as it is being heard.
    pub position: f64,
    pub duration: Option<f64>,
    pub index: Option<usize>,
    pub queue_length: usize,
    /// Each change of the queue raises it.
    pub queue_version: u64,
    /// It rises when the library or a stored playlist may have changed.
    pub files_version: u64,
    pub track: Option<Listing>,
    pub next: Option<Listing>,
    pub chapter: Option<CurrentChapter>,
    pub volume: f64,
    pub muted: bool,
    pub shuffle: bool,
    pub shuffle_by: Option<ShuffleBy>,
    pub repeat: Repeat,
    pub consume: bool,
    pub crossfade: f64,
    pub speed: Speed,
    pub replaygain: ReplayGain,
    /// In decibels.
    pub preamp: Option<f64>,
    pub eq: Option<Vec<Band>>,
    /// The seconds left on each sleep timer.
    pub stops_in: Option<f64>,
    pub stops_after_track: bool,
    pub stops_after_chapter: bool,
    pub pauses_in: Option<f64>,
    pub pauses_after_track: bool,
    pub pauses_after_chapter: bool,
    /// The label of the `wait go` that a script stands at.
    pub waiting_for: Option<String>,
    pub voices: usize,
    pub underruns: u64,
    pub device_lost: bool,
    pub last_error: Option<String>,
    pub name: String,
    pub pid: Option<u32>,
}

impl Status {
    /// A few words for each thing that is not as it is at first.
    pub fn modes(&self) -> impl Iterator<Item = String> {
        let by_album = self.shuffle_by == Some(ShuffleBy::Album);
        let modes = [
            self.shuffle.then(|| if by_album { "shuffle albums" } else { "shuffle" }.into()),
            (self.repeat != Repeat::Off).then(|| format!("repeat {}", self.repeat.name())),
            self.consume.then(|| "consume".into()),
            (self.speed != Speed::NORMAL).then(|| format!("speed {}", f64::from(self.speed))),
            self.eq.as_ref().map(|_| "eq".into()),
            (self.crossfade > 0.0).then(|| format!("crossfade {:.1} s", self.crossfade)),
            self.stops_in.map(|seconds| format!("stops in {}", text::clock(seconds))),
            self.stops_after_track.then(|| "stops after this track".into()),
            self.stops_after_chapter.then(|| "stops after this chapter".into()),
            self.pauses_in.map(|seconds| format!("pauses in {}", text::clock(seconds))),
            self.pauses_after_track.then(|| "pauses after this track".into()),
            self.pauses_after_chapter.then(|| "pauses after this chapter".into()),
            (self.voices > 0).then(|| format!("effects sounding: {}", self.voices)),
            self.device_lost.then(|| "the sound device is gone".into()),
        ];
        modes.into_iter().flatten()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CurrentChapter {
    /// From 1.
    pub index: usize,
    pub title: Option<String>,
}

impl CurrentChapter {
    /// Safe to print.
    pub fn name(&self) -> String {
        let title = self.title.as_ref().map(|title| format!(": {}", text::printable(title)));
        format!("chapter {}{}", self.index, title.unwrap_or_default())
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ChapterListing {
    pub title: Option<String>,
    /// In seconds.
    pub start: f64,
    pub end: Option<f64>,
}

/// A track, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub path: String,
    pub title: Option<String>,
    pub artist: Option<String>,
    pub album: Option<String>,
    pub duration: Option<f64>,
    pub codec: Option<String>,
    pub rate: Option<u32>,
    pub channels: Option<usize>,
    /// In LUFS, and with full scale at 1. Only of a track that has been measured.
    pub loudness: Option<f64>,
    pub peak: Option<f64>,
    #[serde(flatten)]
    pub more: MoreTags,
    /// Only of a track in the queue.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
    /// Its place, from 1. Only in a listing of the queue.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
}

/// The tags that do not name a track.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MoreTags {
    pub number: Option<u32>,
    pub disc: Option<u32>,
    pub date: Option<String>,
    pub genre: Option<String>,
    pub album_artist: Option<String>,
}

impl MoreTags {
    pub fn year(&self) -> Option<String> {
        Some(Term::year_of(self.date.as_ref()?)?.to_string())
    }
}

impl Listing {
    /// "Artist - Title", safe to print.
    pub fn name(&self) -> String {
        track_name(&self.path, self.artist.as_deref(), self.title.as_deref())
    }

    pub fn title_or_file_name(&self) -> &str {
        self.title.as_deref().unwrap_or(file_name(&self.path))
    }
}

pub(super) fn track_name(path: &str, artist: Option<&str>, title: Option<&str>) -> String {
    let title = title.unwrap_or(file_name(path));
    text::printable(&artist.map_or(title.into(), |artist| format!("{artist} - {title}")))
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(path)
}

#[derive(Debug, Serialize, Deserialize)]
pub struct VoiceListing {
    pub id: String,
    pub sound: String,
    /// `playing`, `paused`, or `queued` behind another voice.
    pub state: String,
    pub position: f64,
    /// Not known of a pipe.
    pub duration: Option<f64>,
    #[serde(default)]
    pub group: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct LoadedSound {
    pub sound: String,
    pub duration: f64,
    pub bytes: usize,
    pub pinned: bool,
    /// How many voices use it.
    pub voices: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct DeviceListing {
    /// What `--device` takes.
    pub name: String,
    pub description: String,
    pub default: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PlayerListing {
    pub name: String,
    pub pid: Option<u32>,
    /// As in the status, or `suspended`.
    pub state: String,
    pub track: Option<Listing>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct LibraryListing {
    pub tracks: usize,
    pub albums: usize,
    pub artists: usize,
    pub folders: Vec<String>,
}
