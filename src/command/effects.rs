//! The `fx` commands.

use std::ffi::OsString;

use clap::{ArgGroup, Args, Subcommand, ValueEnum, ValueHint};

use super::values::number_within;
use super::{Between, Fade, Json, Volume, Xyz};
use crate::audio::{Level, Plays, SincFilter, Time};
use crate::decode::ReadOptions;
use crate::track::TrackOptions;

#[derive(Clone, Debug, Subcommand)]
#[command(defer = true)]
pub enum Fx {
    /// Play a sound over the music, and return at once
    Play(Box<Fire>),
    /// Change voices while they play
    Set {
        /// The id that they were started with
        id: String,
        #[command(flatten)]
        shape: VoiceShape,
        #[command(flatten)]
        fade: Fade,
    },
    /// Pause voices
    Pause(VoiceSelection),
    /// Go on with paused voices
    Resume(VoiceSelection),
    /// Stop voices
    Stop {
        #[command(flatten)]
        voices: VoiceSelection,
        /// Succeed in silence if there is no player, or no such id
        #[arg(long)]
        optional: bool,
    },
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
    /// Set or print the level of all effects, or of a group
    Volume {
        #[command(flatten)]
        volume: Volume,
        /// Only of this group's voices, now and later
        #[arg(long, value_name = "NAME", value_parser = group)]
        group: Option<String>,
    },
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
    /// Fail unless the player has had a voice with this id, and change nothing
    #[command(hide = true)]
    Knows { id: String },
}

impl Fx {
    /// The id of the voices that the command is about.
    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Set { id, .. } | Self::Seek { id, .. } => Some(id),
            Self::Pause(voices) | Self::Resume(voices) | Self::Stop { voices, .. } => voices.id.as_deref(),
            _ => None,
        }
    }

    pub fn group(&self) -> Option<&str> {
        match self {
            Self::Volume { group, .. } => group.as_deref(),
            Self::Pause(voices) | Self::Resume(voices) | Self::Stop { voices, .. } => voices.group.as_deref(),
            _ => None,
        }
    }

    pub fn is_optional(&self) -> bool {
        matches!(self, Self::Stop { optional: true, .. }) || matches!(self, Self::Play(fire) if fire.optional)
    }
}

#[derive(Clone, Debug, Args)]
pub struct Fire {
    /// A file, a folder (a random pick), `-` for standard input, or a name: ding, success, error, click
    #[arg(value_hint = ValueHint::AnyPath)]
    pub sound: OsString,
    #[command(flatten)]
    pub shape: VoiceShape,
    /// The place is relative to the listener, not in the world
    #[arg(long, requires = "xyz")]
    pub relative: bool,
    /// Start this far into the sound
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub start: Option<Time>,
    /// End at this point of the sound
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub end: Option<Time>,
    /// Play it COUNT times in all, with no seam
    #[arg(long = "loop", value_name = "COUNT|forever", allow_hyphen_values = true)]
    pub plays: Option<Plays>,
    /// Fade in over this time
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub fade: Option<Time>,
    /// Fade out over this time, at its end
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub fade_out: Option<Time>,
    /// Hold the music at this level while it sounds
    #[arg(long, value_name = "LEVEL", allow_hyphen_values = true, value_parser = duck)]
    pub duck: Option<Level>,
    /// What --duck lowers instead: groups, of which `music` is one
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', requires = "duck", value_parser = group)]
    pub duck_group: Vec<String>,
    /// A group to steer it with, and to duck it with
    #[arg(long, value_name = "NAME", value_parser = group)]
    pub group: Option<String>,
    /// Decode it as it plays, as is done with a file over 20 seconds; from - it starts at once
    #[arg(long)]
    pub stream: bool,
    /// Succeed in silence if there is no sound device
    #[arg(long)]
    pub optional: bool,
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

impl Fire {
    /// With `--end` or `--fade-out`, the sound is trimmed and looped as a track with these options is.
    pub fn cut(&self) -> Option<TrackOptions> {
        let Self { start, end, fade_out, plays, .. } = *self;
        let options = TrackOptions { start, end, fade_out, plays, ..TrackOptions::default() };
        if end.is_some() || fade_out.is_some() { Some(options) } else { None }
    }

    /// How far into its frames the voice starts. Those of a cut begin at `--start`.
    pub fn offset(&self) -> Time {
        if self.cut().is_some() { Time::ZERO } else { self.start.unwrap_or(Time::ZERO) }
    }
}

#[derive(Clone, Copy, Debug, Args)]
pub struct VoiceShape {
    /// Its level, such as 80% or -6dB; this and the next two may be a RANGE, such as 60..80
    #[arg(long, value_name = "LEVEL", allow_hyphen_values = true)]
    pub volume: Option<Between<Level>>,
    /// From -1 (left) to 1 (right)
    #[arg(long, allow_hyphen_values = true, value_parser = |text: &str| numbers(text, -1.0, 1.0))]
    pub pan: Option<Between<f32>>,
    /// Its speed, from 0.0625 to 16: 2 is an octave up and half as long
    #[arg(long, value_name = "RATIO", allow_hyphen_values = true, value_parser = pitch)]
    pub pitch: Option<Between<f32>>,
    /// Its place: +x right, +y up, -z ahead; the level falls as 1/distance beyond 1
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true)]
    pub xyz: Option<Xyz>,
}

#[derive(Clone, Debug, Default, Args)]
#[command(group = ArgGroup::new("which").required(true))]
pub struct VoiceSelection {
    /// The id that they were started with
    #[arg(group = "which")]
    pub id: Option<String>,
    /// The voices of a group
    #[arg(long, value_name = "NAME", group = "which", value_parser = group)]
    pub group: Option<String>,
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
    Toggle,
}

fn numbers(text: &str, least: f32, most: f32) -> Result<Between<f32>, String> {
    Between::parse(text, |end| number_within(end, least, most), f64::from)
}

fn pitch(text: &str) -> Result<Between<f32>, String> {
    numbers(text, 1.0 / SincFilter::MAX_PITCH, SincFilter::MAX_PITCH)
}

fn group(text: &str) -> Result<String, &'static str> {
    let name = Some(text.trim()).filter(|name| !name.is_empty() && !name.contains(','));
    name.map(String::from).ok_or("expected a name, with no comma in it")
}

fn duck(text: &str) -> Result<Level, String> {
    match text.parse()? {
        level if level <= Level::FULL => Ok(level),
        _ => Err("ducking runs from 0% to 100%, or up to 0dB, as in -12dB".into()),
    }
}
