//! What `play`, `run` and `serve` do alike to make a player and open its doors.

use std::io::{self, IsTerminal};
use std::path::Path;

use super::config::Config;
use super::grammar::{DeviceOptions, Foreground};
use super::{endings, environment};
use crate::audio::Time;
use crate::base::{Exit, Failure, Outcome, overwrite, text};
use crate::ipc::{Claim, Folder, Name, Server, list_players};
use crate::mixer::Mixer;
use crate::output::{Device, DeviceRequest, EncodedFile, Format, Paced, SampleFormat, Sink, WavFile};
use crate::player::{Player, Remote, Setup, Timing};
use crate::source::lowercase_extension;
use crate::terminal::{Show, TrackLog};

const DEFAULT_VOICES: u16 = 64;

impl DeviceOptions {
    /// `player` is the name that the user gave, if any.
    pub fn find(&self, config: &Config, player: Option<&Name>) -> Outcome<Device> {
        let player = player.filter(|&name| *name != Name::main());
        Device::find(DeviceRequest {
            name: self
                .device
                .clone()
                .or_else(|| environment("SEGUE_DEVICE"))
                .or_else(|| config.device.device.clone()),
            rate: self.rate.or(config.device.rate),
            latency: self.latency.or(config.device.latency).unwrap_or_default(),
            application: player.map_or("segue".into(), |name| format!("segue {name}")),
        })
    }

    pub fn player(&self, config: &Config, name: &Name, rate: u32, timing: Timing) -> (Player, Mixer) {
        let voices = self.voices.or(config.device.voices).unwrap_or(DEFAULT_VOICES).into();
        Player::new(Setup { name: name.to_string(), rate, voices, timing, list_players })
    }
}

pub fn live_timing(device: &Device) -> Timing {
    Timing::Live { head_start: Time::Frames(device.head_start()), rewind: device.reach() }
}

impl Foreground {
    fn format(&self) -> Option<Format> {
        Format::of(&lowercase_extension(self.output.as_ref()?))
    }

    /// Makes the file that `-o` would replace no source. It refuses to pour samples into a terminal.
    pub fn guard_output(&self) -> Outcome {
        if self.bitrate.is_some() && !matches!(self.format(), Some(Format::Lossy(_))) {
            return Err(Failure::usage("--bitrate is for -o FILE.opus, .ogg, .mp3 and .m4a"));
        }
        match (self.format(), self.sample_format) {
            (Some(Format::Lossy(_)), Some(_)) => {
                text::complain("warning: --sample-format is for WAV and FLAC")
            }
            (Some(Format::Flac), Some(SampleFormat::F32)) => {
                text::complain("warning: FLAC holds no f32, so the samples will be s24")
            }
            _ => {}
        }
        match self.output.as_deref() {
            Some(path) if path == "-" && io::stdout().is_terminal() => {
                return Err(Failure::usage("-o - writes a WAV file; pipe it somewhere"));
            }
            Some(path) if path == "-" => overwrite::will_replace(Path::new("/dev/stdout")),
            Some(path) => {
                let kind = lowercase_extension(path);
                if ["oga", "aac", "m4b", "aiff", "aif"].contains(&kind.as_str()) && !path.exists() {
                    text::complain(format!(
                        "warning: {} will be a WAV file; only .flac, .opus, .ogg, .mp3 and .m4a pick another format",
                        path.display()
                    ));
                }
                overwrite::will_replace(path);
            }
            None => {}
        }
        Ok(())
    }

    /// The timing of a player that writes to `-o`.
    pub fn timing(&self) -> Timing {
        if self.live { Timing::Exact { rewind: 0 } } else { Timing::Offline }
    }

    /// `lists_on_stdout` is false for a script, whose standard output holds the answers of its lines.
    pub fn show(&self, rate: u32, lists_on_stdout: bool) -> Show {
        if self.quiet {
            return Show::Problems;
        }
        match &self.output {
            Some(_) if self.live => Show::Player(TrackLog::Off),
            Some(_) => Show::Progress(self.duration.map(|time| time.duration(rate).as_secs_f64())),
            None if lists_on_stdout => Show::Player(TrackLog::Stdout),
            None => Show::Player(TrackLog::Stderr),
        }
    }

    /// Renders into the file of `-o`. A new file that could not be completed is removed.
    pub fn write_file(
        &self,
        path: &Path,
        rate: u32,
        render: impl FnOnce(&mut dyn Sink) -> Outcome<Exit>,
    ) -> Outcome<Exit> {
        let render =
            |file: &mut dyn Sink| if self.live { render(&mut Paced::new(file, rate)) } else { render(file) };
        let samples = self.sample_format.unwrap_or_default();
        if let Some(format) = self.format() {
            return render(&mut EncodedFile::create(path, format, samples, rate, self.bitrate)?);
        }
        let mut file = WavFile::new(path, samples, rate);
        render(&mut file).inspect_err(|_| file.discard())
    }
}

/// Gives a foreground player its socket. Unless it was named, it can play without one.
pub fn listen(player: &Player, name: Option<&Name>) -> Outcome<Option<Server>> {
    endings::quit_on_signals(Remote::of(player))?;
    let own = name.cloned().unwrap_or_else(Name::of_this_process);
    let claim =
        Folder::open().and_then(|folder| Claim::take(folder, &own)?.ok_or_else(|| Claim::taken(&own)));
    match claim.and_then(|claim| Server::start(claim, Remote::of(player))) {
        Err(failure) if name.is_none() => {
            text::complain(format!("warning: {failure}; this player takes no commands"));
            Ok(None)
        }
        server => server.map(Some),
    }
}

pub fn offer_to_desktop(player: &Player) {
    #[cfg(target_os = "linux")]
    crate::mpris::offer(Remote::of(player));
    let _ = player;
}
