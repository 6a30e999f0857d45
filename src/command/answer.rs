//! What a command gives back, and its form as JSON on the socket.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{BookmarkListing, PlayListing, PlaylistListing, RatingListing, Status};
use crate::base::{Exit, Failure, Kind, Outcome, text};
use crate::library::LibraryListing;
use crate::output::{DeviceListing, OutputListing};
use crate::track::{ChapterListing, Listing, LyricLine};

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
        unread: usize,
        /// How many tracks there would be without `--rows`.
        total: usize,
    },
    QueueTime(QueueTime),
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
    History {
        history: Vec<PlayListing>,
    },
    Bookmarks {
        bookmarks: Vec<BookmarkListing>,
    },
    Playlists {
        playlists: Vec<PlaylistListing>,
    },
    Ratings {
        ratings: Vec<RatingListing>,
    },
    Chapters {
        /// The one that is playing, from 1.
        index: Option<usize>,
        chapters: Vec<ChapterListing>,
    },
    Lyrics {
        /// The line that is being sung, from 1.
        index: Option<usize>,
        lyrics: Vec<LyricLine>,
    },
    Library(LibraryListing),
    Devices {
        devices: Vec<DeviceListing>,
    },
    Outputs {
        outputs: Vec<OutputListing>,
    },
    Players {
        players: Vec<PlayerListing>,
    },
    Cues {
        cues: Vec<CueListing>,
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
struct AnswerJson {
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit: Option<i32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    problems: Vec<String>,
    #[serde(flatten)]
    answer: Answer,
    version: String,
}

/// A player outlives an upgrade of the program, so each answer says which version gave it.
const VERSION: &str = env!("CARGO_PKG_VERSION");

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
        let exit = if self.problems.is_empty() { None } else { Some(self.exit() as i32) };
        let problems: Vec<_> = self.problems.into_iter().map(|problem| problem.message).collect();
        let error = exit.map(|_| problems.join("; "));
        text::json(&AnswerJson {
            ok: exit.is_none(),
            error,
            exit,
            problems,
            answer: self.answer,
            version: VERSION.into(),
        })
    }

    pub fn from_json(line: &str) -> Outcome<Self> {
        #[derive(Deserialize)]
        struct AnyVersion {
            version: Option<String>,
        }
        let wire = match serde_json::from_str::<AnswerJson>(line) {
            Ok(wire) if wire.version == VERSION => wire,
            Ok(_) => return Err(other_version()),
            Err(error) => {
                return Err(match serde_json::from_str::<AnyVersion>(line) {
                    Ok(any) if any.version.as_deref() != Some(VERSION) => other_version(),
                    _ => Failure::new(format!("the player's answer cannot be read: {error}")),
                });
            }
        };
        let exit = Exit::of_failure(wire.exit.unwrap_or(1));
        let problems = wire.problems.into_iter().map(|problem| Failure::with_exit(exit, problem)).collect();
        Ok(Self { answer: wire.answer, problems })
    }
}

fn other_version() -> Failure {
    let message = "the running player is another version of segue; run `segue quit`, and then `segue resume`";
    Failure::of_kind(Kind::OtherVersion, message)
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

/// How long the tracks of a queue last together.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct QueueTime {
    pub seconds: f64,
    /// How many tracks are left out, as their length is not known.
    pub unknown: usize,
}

impl fmt::Display for QueueTime {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&text::clock(self.seconds))?;
        if self.unknown > 0 {
            write!(formatter, " and {} of unknown length", text::counted(self.unknown, "track"))?;
        }
        Ok(())
    }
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

/// A `wait go` of a script.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CueListing {
    pub label: Option<String>,
    /// The script that has the line, which may be an included one.
    pub file: String,
    pub line: usize,
    /// Whether `go` fires this one next.
    pub standby: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PlayerListing {
    pub name: String,
    pub pid: Option<u32>,
    /// As in the status, or `suspended`, or `outdated` for a player of another version.
    pub state: String,
    pub track: Option<Listing>,
}
