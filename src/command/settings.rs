//! The settings of a player, and the one type of change to them.
//!
//! A flag, a key of the config file, `set`, a client of MPD or MPRIS and the saved state each give a
//! [`SettingsChange`]. The config file and `set` take their names and parsers from its flags.

use std::path::Path;
use std::sync::Arc;

use clap::builder::{NonEmptyStringValueParser, PathBufValueParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Args, FromArgMatches, Subcommand};
use serde::{Deserialize, Serialize};

use super::flags::{flags_of, set_flag};
use super::{Crossfade, EqSource, Equaliser, Repeat, Shuffle, Single, Switch};
use crate::audio::{Level, Speed, Time};
use crate::base::Outcome;
use crate::decode::ReplayGain;
use crate::queue::ShuffleBy;

/// A setting that a saved state lacks has its default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub volume: Level,
    pub repeat: Repeat,
    pub single: Single,
    pub shuffle: Option<ShuffleBy>,
    pub consume: bool,
    /// It is 0 under `crossfade_auto`.
    pub crossfade: Time,
    pub crossfade_auto: bool,
    pub speed: Speed,
    pub replaygain: ReplayGain,
    pub preamp: Level,
    pub eq: Option<Arc<Equaliser>>,
}

// A doc comment here would replace the help text of each command that has these flags.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "The queue")]
pub struct SettingsChange {
    /// Play in a random order, and leave the queue as it is; `album` keeps each album in its order
    #[arg(long, value_name = "BY", ignore_case = true, num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "on")]
    pub shuffle: Option<Shuffle>,
    /// Repeat one track or all of them
    #[arg(long, value_name = "MODE", ignore_case = true)]
    pub repeat: Option<Repeat>,
    /// Pause after each track, or under repeat play it again; `once` pauses only the next time
    #[arg(long, value_name = "MODE", ignore_case = true, num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "on", hide_short_help = true)]
    pub single: Option<Single>,
    /// Take each track out of the queue once it has been played or skipped
    #[arg(long, value_name = "SWITCH", ignore_case = true, num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "on", hide_short_help = true)]
    pub consume: Option<Switch>,
    /// Overlap tracks by this long, up to 30s; 0 joins them with no gap, and `auto` fits each join to its tracks
    #[arg(long, value_name = "TIME|auto", allow_hyphen_values = true)]
    pub crossfade: Option<Crossfade>,
    /// Play faster or slower, from 0.5 to 4, with the pitch kept; a track that keeps a bookmark keeps its own speed
    #[arg(long, value_name = "RATIO", allow_negative_numbers = true)]
    pub speed: Option<Speed>,
    /// Even out loudness by ReplayGain tags; `auto` measures a track that has none
    #[arg(long, value_name = "MODE", ignore_case = true)]
    pub replaygain: Option<ReplayGain>,
    /// Raise or lower whatever ReplayGain applies, as in +3dB
    #[arg(long, value_name = "LEVEL", allow_hyphen_values = true, hide_short_help = true)]
    pub preamp: Option<Level>,
    /// Equalise by peaks such as 100Hz:+3dB,2kHz:-2dB:q1.4, or by a parametric file of AutoEq or Equalizer APO
    #[arg(long, value_name = "BANDS|FILE|off", hide_short_help = true)]
    #[arg(value_parser = PathBufValueParser::new().try_map(EqSource::parse))]
    pub eq: Option<EqSource>,
    /// The level of the music, such as 80% or -6dB
    #[arg(long, value_name = "LEVEL", allow_hyphen_values = true)]
    pub volume: Option<Level>,
}

impl Settings {
    /// The change must have been resolved.
    pub fn apply(&mut self, change: &SettingsChange) {
        let SettingsChange {
            shuffle,
            repeat,
            single,
            consume,
            crossfade,
            speed,
            replaygain,
            preamp,
            eq,
            volume,
        } = change;
        self.apply_repeat_and_single(*repeat, *single);
        self.shuffle = shuffle.map_or(self.shuffle, Shuffle::by);
        self.consume = consume.map_or(self.consume, Switch::is_on);
        if let Some(crossfade) = *crossfade {
            self.crossfade = crossfade.length();
            self.crossfade_auto = crossfade == Crossfade::Auto;
        }
        self.speed = speed.unwrap_or(self.speed);
        self.replaygain = replaygain.unwrap_or(self.replaygain);
        self.preamp = preamp.unwrap_or(self.preamp);
        self.volume = volume.unwrap_or(self.volume);
        if let Some(EqSource::Given(equaliser)) = eq {
            let is_off = **equaliser == Equaliser::default();
            self.eq = if is_off { None } else { Some(equaliser.clone()) };
        }
    }

    /// As in MPD, repeat with single is `repeat one`. So a change of either may move the other.
    fn apply_repeat_and_single(&mut self, repeat: Option<Repeat>, single: Option<Single>) {
        if let Some(repeat) = repeat {
            self.repeat = repeat;
            self.single = if repeat == Repeat::One { Single::On } else { Single::Off };
        }
        if let Some(single) = single {
            self.single = single;
            if self.repeat != Repeat::Off {
                self.repeat = if single == Single::Off { Repeat::All } else { Repeat::One };
            }
        }
    }

    pub fn pauses_after_each_track(&self) -> bool {
        self.single != Single::Off && self.repeat == Repeat::Off
    }
}

/// The change that gives any player these settings.
impl From<Settings> for SettingsChange {
    fn from(settings: Settings) -> Self {
        Self {
            shuffle: Some(settings.shuffle.into()),
            repeat: Some(settings.repeat),
            single: Some(settings.single),
            consume: Some(settings.consume.into()),
            crossfade: Some(if settings.crossfade_auto {
                Crossfade::Auto
            } else {
                Crossfade::Length(settings.crossfade)
            }),
            speed: Some(settings.speed),
            replaygain: Some(settings.replaygain),
            preamp: Some(settings.preamp),
            eq: Some(EqSource::Given(settings.eq.unwrap_or_default())),
            volume: Some(settings.volume),
        }
    }
}

impl SettingsChange {
    /// Reads the equaliser's file, and refuses what does not suit the output's rate.
    pub fn resolve(&mut self, folder: Option<&Path>, rate: u32) -> Outcome {
        if let Some(length) = self.crossfade {
            length.frames(rate)?;
        }
        match &mut self.eq {
            Some(source) => source.resolve(folder, rate),
            None => Ok(()),
        }
    }
}

/// `set NAME VALUE`, which is the flag `--NAME=VALUE` as a command.
#[derive(Clone, Debug)]
pub enum Set {
    Settings(SettingsChange),
    /// The device is no setting, as it is not saved.
    Device(String),
}

const VALUE: &str = "value";
const DEVICE: &str = "device";

impl Subcommand for Set {
    fn augment_subcommands(set: clap::Command) -> clap::Command {
        let device = Arg::new(DEVICE)
            .value_name("NAME")
            .value_parser(NonEmptyStringValueParser::new())
            .help("Move the sound to a device that `segue devices` lists, until the player quits");
        set.subcommands(flags_of::<SettingsChange>().get_arguments().chain([&device]).map(subcommand_of))
    }

    fn augment_subcommands_for_update(set: clap::Command) -> clap::Command {
        Self::augment_subcommands(set)
    }

    fn has_subcommand(name: &str) -> bool {
        name == DEVICE || flags_of::<SettingsChange>().get_arguments().any(|flag| flag.get_id() == name)
    }
}

fn subcommand_of(flag: &Arg) -> clap::Command {
    let value = Arg::new(VALUE)
        .required(true)
        .value_names(flag.get_value_names().unwrap_or_default())
        .value_parser(flag.get_value_parser().clone())
        .ignore_case(true)
        .allow_hyphen_values(true)
        .help("The new value");
    clap::Command::new(flag.get_id().clone()).about(flag.get_help().cloned().unwrap_or_default()).arg(value)
}

impl FromArgMatches for Set {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let (name, arguments) = matches.subcommand().ok_or(clap::Error::new(ErrorKind::MissingSubcommand))?;
        if name == DEVICE {
            return Ok(Self::Device(arguments.get_one::<String>(VALUE).cloned().unwrap_or_default()));
        }
        let mut change = SettingsChange::default();
        for value in arguments.get_raw(VALUE).into_iter().flatten() {
            set_flag(&mut change, name, value)?;
        }
        Ok(Self::Settings(change))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
