//! What a shell can say beyond the commands that every door shares.

use std::ffi::OsStr;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use clap::{Args, Parser, Subcommand, ValueHint};

use super::completions::Completions;
use super::help::{EXAMPLES, USAGE, VALUES, overview};
use crate::audio::Time;
use crate::base::limits;
use crate::command::{Command, Selection, SettingsChange, Switch};
use crate::ipc::Name;
use crate::mpd;
use crate::output::{Bitrate, Latency, Rate, SampleFormat, TagValue, Target};
use crate::script::LocalTime;

/// Play music, cue scripts and sound effects, exact to the frame
#[derive(Parser)]
#[command(name = "segue", version, override_usage = USAGE, max_term_width = 110)]
#[command(help_template = overview(), after_help = EXAMPLES)]
pub struct Cli {
    /// The player to start or to talk to [env: SEGUE_NAME]
    #[arg(long, global = true, help_heading = None, display_order = 900)]
    pub name: Option<Name>,
    #[command(subcommand)]
    pub verb: Verb,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Play in the foreground; the word `play` may be left out
    ///
    /// It returns when the last frame has been heard. Without a SOURCE, a list is read from standard
    /// input, split at newlines or NULs; with nothing piped, `play` is `resume`.
    #[command(after_long_help = VALUES)]
    Play(Box<PlayArgs>),
    /// Run a cue script
    ///
    /// A script holds one command a line, and may also use `at`, `clock`, `every`, `key` and
    /// `wait go`.
    /// Each command lands on its exact frame. The file is checked whole before any sound.
    Run(Box<RunArgs>),
    /// Show the player, the queue and the library on the full screen
    ///
    /// It starts a background player if none runs, and the music goes on when you leave with q. The
    /// keys 1 to 5 choose a view, and ? lists the rest.
    Ui,
    #[command(flatten)]
    Command(Command),
    /// Run the background player attached, as for systemd
    ///
    /// Like any background player, it takes MPD's clients on $XDG_RUNTIME_DIR/segue/NAME.mpd.
    Serve(Box<Serve>),
    /// Print the completions for a shell
    ///
    /// Those for bash, zsh and fish also offer the names of your sounds, players, devices and playlists.
    Completions(Completions),
    /// Print the man page
    #[command(hide = true)]
    Manual,
}

#[derive(Args)]
pub struct PlayArgs {
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub foreground: Foreground,
}

#[derive(Args)]
pub struct RunArgs {
    /// The script, or - to read lines from standard input as they come
    #[arg(value_hint = ValueHint::FilePath)]
    pub script: PathBuf,
    /// Print the timeline instead of playing it
    #[arg(long, conflicts_with = "targets")]
    pub dry_run: bool,
    /// Make shuffles and random picks repeatable
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Start at the `wait go` with this label; settings before it apply, and sounds do not
    #[arg(long, value_name = "LABEL")]
    pub from: Option<String>,
    /// Pretend that this is the local time, to rehearse; `clock` then works with -o
    #[arg(long, value_name = "'YYYY-MM-DD HH:MM:SS'")]
    pub now: Option<LocalTime>,
    #[command(flatten)]
    pub foreground: Foreground,
}

#[derive(Args)]
pub struct Serve {
    /// Detach, and exit after a long time unused
    #[arg(long, hide = true)]
    pub on_demand: bool,
    /// If a player of this name is running, wait for it to end and then take its place
    #[arg(long)]
    pub wait: bool,
    /// Take MPD clients on TCP too; any address but loopback needs mpd-password in the config file
    #[arg(long, value_name = "HOST:PORT")]
    pub mpd: Option<mpd::TcpAddress>,
    /// Go on playing, if the music was playing when a signal or a crash ended the player
    #[arg(long, value_name = "SWITCH", ignore_case = true, num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "on")]
    pub autoplay: Option<Switch>,
    #[command(flatten)]
    pub settings: SettingsChange,
    #[command(flatten)]
    pub output: OutputOptions,
    #[command(flatten)]
    pub device: DeviceOptions,
}

#[derive(Args)]
#[command(next_help_heading = "The output")]
pub struct Foreground {
    #[command(flatten)]
    pub output: OutputOptions,
    /// Write that in real time, take commands meanwhile, and end as on a device; --device then plays it too
    #[arg(long, requires = "targets")]
    pub live: bool,
    /// Stop after this long; an endless -o needs it
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub duration: Option<Time>,
    /// Show nothing but errors and warnings
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub device: DeviceOptions,
}

#[derive(Args)]
#[command(next_help_heading = "The output")]
pub struct OutputOptions {
    /// Send the sound here; it may be given several times
    ///
    /// A file is .flac, .opus, .ogg, .mp3, .m4a, .m4b, or else WAV, and - is standard output. It is written as
    /// fast as possible, or with --live and by `serve` as a recording, in whose name %Y, %m, %d, %H, %M and %S
    /// stand for the time. These are always live:
    /// icecast://USER:PASSWORD@HOST:PORT/MOUNT.EXT, listen://HOST:PORT/NAME.EXT and pipe:PATH.
    #[arg(short = 'o', long = "output", value_name = "FILE|TARGET", value_hint = ValueHint::FilePath)]
    #[arg(value_parser = TargetParser)]
    pub targets: Vec<Target>,
    /// The bit rate of a lossy file or stream, such as 128k
    #[arg(long, value_name = "RATE", hide_short_help = true)]
    pub bitrate: Option<Bitrate>,
    /// The samples of a WAV or FLAC file [default: f32; for FLAC s24]
    #[arg(long, value_name = "FORMAT", ignore_case = true, hide_short_help = true)]
    pub sample_format: Option<SampleFormat>,
    /// Give a file one channel, the mean of the two
    #[arg(long, hide_short_help = true)]
    pub mono: bool,
    /// Set a tag of an encoded file; it may be given several times, and no VALUE removes the tag
    #[arg(long = "tag", value_name = "NAME=VALUE", hide_short_help = true)]
    pub tags: Vec<TagValue>,
}

#[derive(Default, Args)]
#[command(next_help_heading = "The output")]
pub struct DeviceOptions {
    /// One that `segue devices` lists, or alsa:NAME; null keeps time and makes no sound [env: SEGUE_DEVICE]
    #[arg(long, value_name = "NAME")]
    pub device: Option<String>,
    /// How much the device buffers; on a sound server, the latency of the sink [default: auto]
    #[arg(long, value_name = "TIME|auto", allow_hyphen_values = true, hide_short_help = true)]
    pub latency: Option<Latency>,
    /// How many effects can sound at once [default: 64]
    #[arg(long, value_name = "COUNT", allow_negative_numbers = true, hide_short_help = true)]
    #[arg(value_parser = |text: &str| whole_number(text, 1..=limits::VOICES))]
    pub voices: Option<u16>,
    /// The sample rate, or the nearest that the device takes [default: the device's; with -o the highest among the files; 48000 for a script or null]
    ///
    /// With `source` the device is opened at each track's own rate, so that a lossless file arrives bit for bit.
    /// That is not for a script, nor beside -o.
    #[arg(long, value_name = "HZ|source", allow_negative_numbers = true, hide_short_help = true)]
    #[arg(value_parser = rate)]
    pub rate: Option<Rate>,
}

fn rate(text: &str) -> Result<Rate, String> {
    if text.eq_ignore_ascii_case("source") {
        return Ok(Rate::Source);
    }
    whole_number(text, limits::RATES).map(Rate::Hertz).map_err(|why| format!("{why}, or `source`"))
}

fn whole_number<T: FromStr + PartialOrd + Display>(
    text: &str,
    range: RangeInclusive<T>,
) -> Result<T, String> {
    match text.parse() {
        Ok(number) if range.contains(&number) => Ok(number),
        _ => Err(format!("expected a whole number from {} to {}", range.start(), range.end())),
    }
}

/// clap's own parsers repeat a value that they refuse, and this one may hold a password.
#[derive(Clone)]
struct TargetParser;

impl TypedValueParser for TargetParser {
    type Value = Target;

    fn parse_ref(
        &self,
        _: &clap::Command,
        _: Option<&clap::Arg>,
        text: &OsStr,
    ) -> Result<Target, clap::Error> {
        let refusal = |cause| clap::Error::raw(ErrorKind::ValueValidation, format!("-o: {cause}"));
        Target::parse(text.into()).map_err(refusal)
    }
}
