//! The shared vocabulary: what a player can be told, and what it says back.
//!
//! One [`Command`] type serves every door, and one parser serves all those that take words. The
//! doc comments on these types are the `--help` text and the man page.

mod add;
mod answer;
mod between;
mod bookmarks;
mod effects;
mod equaliser;
mod event;
mod flags;
mod format;
mod history;
mod info;
mod key;
mod library;
mod line;
mod options;
mod outputs;
mod playlists;
mod settings;
mod status;
mod values;
mod views;

pub use add::Add;
#[cfg(test)]
pub use add::ReplaceAfter;
pub use answer::{Answer, CueListing, LoadedSound, PlayerListing, QueueTime, Reply, VoiceListing};
pub use between::Between;
pub use bookmarks::{BookmarkListing, BookmarksArgs, BookmarksEdit};
pub use effects::{Fire, Fx, Retrigger, VoiceSelection, VoiceShape};
pub use equaliser::{Band, EqSource, Equaliser};
pub use event::{Event, JingleMention, TrackEnd, TrackMention};
pub use flags::{flags_of, set_flag};
pub use history::{HistoryArgs, HistoryEdit, PlayListing, Rating, RatingListing};
pub use info::Info;
pub use key::KeyName;
pub use library::{LibraryCommand, SearchArgs};
pub use line::{built, default_subcommand, grammar, parse, refusal, verbs};
pub use options::{Fade, Selection, Skip, StreamOptions};
pub use outputs::{OutputSwitch, OutputsArgs};
pub use playlists::{PlaylistAdd, PlaylistEdit, PlaylistListing, PlaylistsArgs};
pub use settings::{Set, Settings, SettingsChange};
pub use status::{State, Status};
pub use values::{After, Crossfade, Repeat, SeekTo, Shuffle, Single, Switch, VolumeChange, WaitFor, Xyz};
pub use views::{EventsView, QueueListingOptions, StatusView};

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, Subcommand};

use crate::audio::{Level, Plays, Time};
use crate::decode::ReadOptions;
use crate::library::{Query, QueryParser};
use crate::queue::{Item, MoveTo, Place, Places};
use crate::source::Encoding;
use crate::track::{Entry, TrackOptions};

#[derive(Clone, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Queue music in the background player, and return at once
    ///
    /// If the player is stopped, it starts with the first of them. Without a SOURCE, a list is read
    /// from standard input, split at newlines or NULs.
    Add(Box<Add>),
    /// Play a sound once at the next join, outside the queue
    Insert {
        /// A file, a folder (a random pick) or the name of a sound
        sound: OsString,
        #[command(flatten)]
        track: TrackOptions,
        #[command(flatten)]
        reading: ReadOptions,
    },
    /// Pause the music
    Pause {
        /// Pause later, and so keep the place: after a TIME, after this `track` or `chapter`, or `off` to cancel
        #[arg(long, value_name = "TIME|track|chapter|off", allow_hyphen_values = true)]
        after: Option<After>,
        #[command(flatten)]
        fade: Fade,
    },
    /// Go on with the music, after a restart too
    Resume(Fade),
    /// Pause if playing, else resume
    Toggle(Fade),
    /// Stop the music, and keep the queue
    Stop {
        /// Stop later: after a TIME, after this `track` or `chapter`, or `off` to cancel
        #[arg(long, value_name = "TIME|track|chapter|off", allow_hyphen_values = true)]
        after: Option<After>,
        /// Stop the effects too, and drop a script's lines up to its next `wait go`
        #[arg(long, conflicts_with = "after")]
        all: bool,
        #[command(flatten)]
        fade: Fade,
    },
    /// Skip to the next track or chapter
    Next(Skip),
    /// Go back to the previous track; in one that keeps a bookmark, by a chapter or 30 s
    Prev(Skip),
    /// Play the track at a place in the queue, or the next that matches
    Jump {
        /// The place, from 1, or an id such as @12
        #[arg(value_name = "N", allow_negative_numbers = true, required_unless_present = "search")]
        place: Option<Place>,
        /// The next match after the current track, going round at the end
        #[arg(long, value_name = "QUERY", conflicts_with = "place", value_parser = QueryParser)]
        #[arg(hide_possible_values = true)]
        search: Option<Query>,
        /// N is a chapter of the current track
        #[arg(long, conflicts_with = "search")]
        chapter: bool,
        #[command(flatten)]
        fade: Fade,
    },
    /// Move within the track
    Seek {
        /// A TIME, a step such as +10 or -1m, or a share such as 50%
        #[arg(value_name = "TIME|+TIME|-TIME|PERCENT", allow_hyphen_values = true)]
        to: SeekTo,
        #[command(flatten)]
        fade: Fade,
    },
    /// Set or print the level of the music
    Volume(Volume),
    /// Silence music and effects, or bring them back
    Mute {
        /// Without it, mute toggles
        #[arg(ignore_case = true)]
        switch: Option<Switch>,
        #[command(flatten)]
        fade: Fade,
    },
    /// Change a setting, such as repeat, shuffle, crossfade, speed, replaygain or eq, or the device
    #[command(subcommand)]
    Set(Set),
    /// List the queue
    Queue(QueueListingOptions),
    /// Take tracks out of the queue
    Remove {
        /// Their places, from 1, such as 3 or 2-5, or ids such as @12
        #[arg(value_name = "PLACES", required = true, value_delimiter = ',', allow_negative_numbers = true)]
        places: Vec<Places>,
    },
    /// Move tracks to another place in the queue
    Move {
        /// Their places now, from 1, such as 3 or 2-5, or ids such as @12
        #[arg(value_name = "PLACES", required = true, value_delimiter = ',', allow_negative_numbers = true)]
        places: Vec<Places>,
        /// The place that the first of them will have, or `next` to play them after the current track
        #[arg(value_name = "N|next", allow_negative_numbers = true)]
        to: MoveTo,
    },
    /// Take back the last edit of the queue
    ///
    /// It goes back through up to 20 of add, remove, move, clear and shuffle.
    Undo {
        /// Say what was taken back
        #[arg(long)]
        verbose: bool,
    },
    /// Stop, and empty the queue
    Clear,
    /// Reorder the queue at random
    Shuffle {
        /// Make the order repeatable
        #[arg(long, value_name = "N")]
        seed: Option<u64>,
    },
    /// Write the queue as an M3U8 playlist
    Save {
        /// The playlist to write or replace
        #[arg(value_name = "FILE.m3u8", required_unless_present = "playlist")]
        file: Option<PathBuf>,
        /// Instead of a file, the stored playlist to make or replace
        #[arg(long, value_name = "NAME", conflicts_with = "file")]
        playlist: Option<String>,
    },
    /// List the stored playlists, or edit one
    ///
    /// They are kept by name, and the full screen and MPD's clients show the same ones. `play`, `add`,
    /// `info` and `save` take one as --playlist NAME. Only adding from the queue needs a player.
    Playlists(PlaylistsArgs),
    /// Fire and steer sound effects
    ///
    /// `fx SOUND` is short for `fx play SOUND`.
    #[command(subcommand)]
    Fx(Fx),
    /// Place the listener that effects are heard from
    Listener {
        /// Where the listener is: +x right, +y up, -z ahead
        #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true)]
        xyz: Option<Xyz>,
        /// The direction the listener faces [at first: 0,0,-1]
        #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = Xyz::direction)]
        facing: Option<Xyz>,
        #[command(flatten)]
        fade: Fade,
    },
    /// Show what is playing
    Status(StatusView),
    /// Print what happens, one JSON object a line, until the player quits
    Events(EventsView),
    /// Wait until something has been heard to its end
    Wait {
        /// A TIME or a RANGE of them, this `track`, the whole `queue`, the effects: `fx`; in a script, `go`
        #[arg(value_name = "TIME|track|queue|fx|go", allow_hyphen_values = true)]
        what: WaitFor,
        /// With `fx`, only the voices with this id; with `go`, a label for the cue
        id: Option<String>,
    },
    /// Fire a script's cue: let it go on from its `wait go`
    Go {
        /// Fire this cue, wherever it is; the unique start of its label is enough
        label: Option<String>,
        /// Stand by at the cue before, and fire nothing
        #[arg(long, conflicts_with_all = ["label", "skip"])]
        back: bool,
        /// Stand by at the cue after, and fire nothing
        #[arg(long, conflicts_with = "label")]
        skip: bool,
    },
    /// List a script's cues, and mark the one that `go` fires next
    Cues(Json),
    /// Read a running script again, while its sound goes on
    ///
    /// The script is checked first, and with a mistake nothing changes.
    Reload,
    /// End a script's `at`, `clock` or `every`
    Cancel {
        /// What that line gave as its --id
        id: String,
    },
    /// Give the lines of a script to the running player
    ///
    /// The file is checked whole first. It returns after the last line, so `wait` and `play` hold it.
    /// It cannot have at, clock, every, key or wait go.
    Include {
        /// A script, whose paths start from its own folder
        #[arg(value_hint = clap::ValueHint::FilePath)]
        file: PathBuf,
        /// Go through it COUNT times in all
        #[arg(long = "loop", value_name = "COUNT|forever", allow_hyphen_values = true)]
        plays: Option<Plays>,
    },
    /// End the player
    Quit,
    /// Find music in the library
    ///
    /// A word matches any part of the title, artist, album, album artist, genre or path, whatever the
    /// case and the accents. FIELD:WORD keeps to one of those, or to another tag such as composer.
    /// On a terminal it prints a table, and else one path a line. With no folder added, the first
    /// search scans your music folder.
    Search(SearchArgs),
    /// Choose and scan the folders that `search` looks in
    #[command(subcommand)]
    Library(LibraryCommand),
    /// List what has been played, the newest first
    ///
    /// Every player that plays in real time adds to it, unless the config file has history = false.
    /// Skipped tracks are listed too. A track counts as a play once half of it, or 4 minutes, was heard.
    History(HistoryArgs),
    /// Set or print the rating of sources, or of the current track
    Rating(Rating),
    /// List the books and episodes that are under way, the latest first
    ///
    /// A track keeps a bookmark when it is played with --resume, or is as long as `remember` in the config
    /// file. This needs no player.
    Bookmarks(BookmarksArgs),
    /// Show the tags, length and format of sources
    Info(Info),
    /// List the chapters of a source, or of the current track
    Chapters {
        /// An audio file or a URL
        #[arg(value_hint = clap::ValueHint::FilePath)]
        source: Option<OsString>,
        #[command(flatten)]
        output: Json,
    },
    /// Print the lyrics of a source, or of the current track
    ///
    /// They come from NAME.lrc beside the file, or else from its tags, and never from the network. With a
    /// SOURCE this needs no player. `status --format '{lyric}'` prints the line that is being sung.
    Lyrics {
        /// An audio file
        #[arg(value_hint = clap::ValueHint::FilePath)]
        source: Option<OsString>,
        /// The code page of lyrics that are not Unicode, such as windows-1252
        #[arg(long, value_name = "LABEL", requires = "source")]
        encoding: Option<Encoding>,
        #[command(flatten)]
        output: Json,
    },
    /// List the player's outputs, the device first, or switch one
    Outputs(OutputsArgs),
    /// List the sound devices
    Devices(Json),
    /// List the running players
    Players(Json),

    // The rest have no words. A door builds them from what its clients ask for.
    /// Queues entries that the door has found, and starts nothing.
    #[command(skip)]
    Enqueue { entries: Vec<Arc<Entry>>, at: Destination },
    /// Gives the item of this id another entry.
    #[command(skip)]
    Revise(Item),
    #[command(skip)]
    Swap(Place, Place),
    /// Reorders a stretch of the queue at random.
    #[command(skip)]
    ShuffleWithin(Places),
    /// In a shuffled queue, a higher priority plays sooner.
    #[command(skip)]
    Prioritise { places: Vec<Places>, priority: u8 },
    /// Goes to a time in any track. In a shuffled queue that track takes the next turn, so that no
    /// other is passed over. Unless it `plays`, a pause holds.
    #[command(skip)]
    Select { place: Place, offset: Time, plays: bool },
    /// Stops, and leaves no track current.
    #[command(skip)]
    Deselect,
    #[command(skip)]
    ClearError,
}

impl Command {
    /// A plain `go`, which fires the cue that stands by.
    pub const GO: Self = Self::Go { label: None, back: false, skip: false };

    /// Whether a script's player leaves it to the script's runner.
    pub fn is_for_a_script(&self) -> bool {
        matches!(self, Self::Go { .. } | Self::Reload | Self::Cancel { .. } | Self::Stop { all: true, .. })
    }

    /// Whether all that it does is to change files, which a dry run must not.
    pub fn changes_files(&self) -> bool {
        match self {
            Self::History(history) => history.edit.is_some(),
            Self::Rating(rating) => rating.is_change(),
            Self::Bookmarks(bookmarks) => bookmarks.edit.is_some(),
            Self::Playlists(playlists) => playlists.edit.is_some(),
            other => matches!(other, Self::Save { .. } | Self::Library(_)),
        }
    }

    /// Whether it changes a stored playlist, which a render must not.
    pub fn changes_a_playlist(&self) -> bool {
        matches!(
            self,
            Self::Save { playlist: Some(_), .. } | Self::Playlists(PlaylistsArgs { edit: Some(_), .. })
        )
    }

    /// Whether it can be carried out with no knowledge of the music.
    pub fn is_about_effects(&self) -> bool {
        matches!(self, Self::Fx(_) | Self::Listener { .. } | Self::Wait { what: WaitFor::Fx, .. })
    }
}

impl From<SettingsChange> for Command {
    fn from(change: SettingsChange) -> Self {
        Self::Set(Set::Settings(change))
    }
}

/// Where `Enqueue` puts its entries.
#[derive(Clone, Copy, Debug)]
pub enum Destination {
    End,
    Index(usize),
    /// They follow the current track, in a shuffled queue too.
    Next,
}

#[derive(Clone, Debug, Default, Args)]
#[group(skip)]
pub struct Volume {
    /// A LEVEL, or a step such as +5 or -3dB; steps stop at 100%
    #[arg(value_name = "LEVEL|+STEP|-STEP", allow_hyphen_values = true)]
    pub change: Option<VolumeChange>,
    /// Set this level even if it has a sign, as in --to -6dB
    #[arg(long, value_name = "LEVEL", allow_hyphen_values = true, conflicts_with = "change")]
    pub to: Option<Level>,
    #[command(flatten)]
    pub fade: Fade,
}

impl Volume {
    pub fn changing(change: VolumeChange) -> Self {
        Self { change: Some(change), ..Self::default() }
    }

    /// The level that follows `current`, unless the command only asks.
    pub fn applied_to(&self, current: Level) -> Option<Level> {
        self.to.or(self.change.map(|change| change.applied_to(current)))
    }
}

#[derive(Clone, Copy, Debug, Default, Args)]
pub struct Json {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}
