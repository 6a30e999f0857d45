//! The `fx` commands.

use std::ffi::OsString;

use clap::{ArgGroup, Args, Subcommand, ValueEnum, ValueHint};

use super::values::number_within;
use super::{Fade, Json, ReadOptions, Volume, Xyz};
use crate::audio::{Filter, Level, Plays, Time};

#[derive(Clone, Debug, Subcommand)]
pub enum Fx {
    /// Play a sound over the music, and return at once
    Play(Box<Fire>),
    /// Change voices while they play
    Set {
        /// The id that they were started with
        id: String,
        #[command(flatten)]
        shape: Shape,
        #[command(flatten)]
        fade: Fade,
    },
    /// Pause voices
    Pause(Voices),
    /// Go on with paused voices
    Resume(Voices),
    /// Stop voices
    Stop(Voices),
    /// Move voices within their sound
    Seek {
        /// The id that they were started with
        id: String,
        /// From the start of the sound
        #[arg(value_name = "TIME", allow_hyphen_values = true)]
        to: Time,
        #[command(flatten)]
        fade: Fade,
    },
    /// Set or print the level of all effects
    Volume(Volume),
    /// Decode sounds now and keep them, so that they start at once
    Load {
        /// Files, folders or names
        #[arg(value_name = "SOUND", required = true, value_hint = ValueHint::AnyPath)]
        sounds: Vec<OsString>,
        #[command(flatten)]
        reading: ReadOptions,
    },
    /// Free sounds, each once its last voice has ended
    Unload {
        /// Files, folders or names
        #[arg(value_name = "SOUND", required = true, value_hint = ValueHint::AnyPath)]
        sounds: Vec<OsString>,
    },
    /// List the voices and the sounds in memory
    List(Json),
}

impl Fx {
    /// The id of the voices that the command is about.
    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Set { id, .. } | Self::Seek { id, .. } => Some(id),
            Self::Pause(voices) | Self::Resume(voices) | Self::Stop(voices) => voices.id.as_deref(),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Args)]
pub struct Fire {
    /// A file, a folder (a random pick), `-` for standard input, or a name: ding, success, error, click
    #[arg(value_hint = ValueHint::AnyPath)]
    pub sound: OsString,
    #[command(flatten)]
    pub shape: Shape,
    /// The place is relative to the listener, not in the world
    #[arg(long, requires = "xyz")]
    pub relative: bool,
    /// Start this far into the sound
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub start: Option<Time>,
    /// Play it COUNT times in all, with no seam
    #[arg(long = "loop", value_name = "COUNT|forever", allow_hyphen_values = true)]
    pub plays: Option<Plays>,
    /// Fade in over this time
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub fade: Option<Time>,
    /// Hold the music at this level while it sounds
    #[arg(long, value_name = "LEVEL", allow_hyphen_values = true, value_parser = duck)]
    pub duck: Option<Level>,
    /// A name to steer it by; several voices may share one
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub id: Option<String>,
    /// Print the id, which is made up if none is given
    #[arg(long)]
    pub print_id: bool,
    /// What to do if this id, or without one this sound, is playing
    #[arg(long, value_name = "WHAT", default_value = "overlap", ignore_case = true)]
    pub retrigger: Retrigger,
    /// Do nothing if it last started less than TIME ago
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub cooldown: Option<Time>,
    /// Return only once it has been heard
    #[arg(long)]
    pub wait: bool,
    #[command(flatten)]
    pub reading: ReadOptions,
}

#[derive(Clone, Copy, Debug, Args)]
pub struct Shape {
    /// Its level, such as 80% or -6dB
    #[arg(long, value_name = "LEVEL", allow_hyphen_values = true)]
    pub volume: Option<Level>,
    /// From -1 (left) to 1 (right)
    #[arg(long, allow_hyphen_values = true, value_parser = |text: &str| number_within(text, -1.0, 1.0))]
    pub pan: Option<f32>,
    /// Its speed: 2 is an octave up and half as long
    #[arg(long, value_name = "RATIO", allow_hyphen_values = true, value_parser = pitch)]
    pub pitch: Option<f32>,
    /// Its place: +x right, +y up, -z ahead; the level falls as 1/distance beyond 1
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true)]
    pub xyz: Option<Xyz>,
}

#[derive(Clone, Debug, Args)]
#[command(group = ArgGroup::new("which").required(true))]
pub struct Voices {
    /// The id that they were started with
    #[arg(group = "which")]
    pub id: Option<String>,
    /// Every voice
    #[arg(long, group = "which")]
    pub all: bool,
    #[command(flatten)]
    pub fade: Fade,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Retrigger {
    Overlap,
    Restart,
    Skip,
    Queue,
}

fn pitch(text: &str) -> Result<f32, String> {
    number_within(text, 1.0 / Filter::MOST_PITCH, Filter::MOST_PITCH)
}

fn duck(text: &str) -> Result<Level, String> {
    match text.parse()? {
        level if level <= Level::FULL => Ok(level),
        _ => Err("ducking runs from 0% to 100%, or up to 0dB, as in -12dB".into()),
    }
}
