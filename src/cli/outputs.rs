//! From `-o` to the files of a render, or to a real-time player's outputs.

use std::io::{self, IsTerminal};
use std::path::Path;

use super::grammar::{Foreground, OutputOptions};
use crate::base::{Exit, Failure, Outcome, limits, overwrite, text};
use crate::output::{
    EncoderSettings, FileFormat, NameTemplate, Outputs, Paced, RenderedFiles, SampleFormat, Sink, Target,
};
use crate::player::{Player, Timing};
use crate::terminal::{ConsoleMode, TrackLog};

impl OutputOptions {
    fn encoding(&self, rate: u32) -> EncoderSettings {
        EncoderSettings {
            rate,
            bitrate: self.bitrate,
            sample_format: self.sample_format,
            is_mono: self.mono,
            tags: self.tags.clone(),
        }
    }

    fn files(&self) -> impl Iterator<Item = &Path> {
        self.targets.iter().filter_map(Target::file)
    }

    pub fn has_file_with_tags(&self) -> bool {
        self.files().any(|name| FileFormat::of(name) != FileFormat::Wav)
    }

    pub fn has_standard_output(&self) -> bool {
        self.targets.iter().any(Target::is_standard_output)
    }

    /// Makes the files that `-o` would replace no sources. It refuses to pour samples into a terminal.
    pub fn guard(&self, is_live: bool) -> Outcome {
        limits::check_outputs(self.targets.len())?;
        self.check_encoding()?;
        for (place, target) in self.targets.iter().enumerate() {
            if self.targets[..place].contains(target) {
                return Err(Failure::usage(format!("-o names {target} twice")));
            }
            if target.is_standard_output() {
                if io::stdout().is_terminal() {
                    return Err(Failure::usage("-o - writes a WAV file; pipe it somewhere"));
                }
                overwrite::will_replace(Path::new("/dev/stdout"));
            } else if let Some(path) = target.file() {
                FileFormat::check_name(path)?;
                if is_live {
                    guard_recording(path);
                } else {
                    overwrite::will_replace(path);
                }
            }
        }
        Ok(())
    }

    fn check_encoding(&self) -> Outcome {
        let formats = Vec::from_iter(self.targets.iter().filter_map(Target::name).map(FileFormat::of));
        let is_lossy = |format: &FileFormat| format.is_lossy();
        if self.mono && self.files().next().is_none() {
            return Err(Failure::usage("--mono is for -o FILE"));
        }
        if !self.tags.is_empty() && !self.has_file_with_tags() {
            return Err(Failure::usage("--tag is for -o FILE.flac, .opus, .ogg, .mp3, .m4a and .m4b"));
        }
        if self.bitrate.is_some() && !formats.iter().any(is_lossy) {
            return Err(Failure::usage("--bitrate is for -o FILE.opus, .ogg, .mp3 and .m4a"));
        }
        if self.sample_format.is_some() && !formats.is_empty() && formats.iter().all(is_lossy) {
            text::complain("warning: --sample-format is for WAV and FLAC");
        }
        if self.sample_format == Some(SampleFormat::F32) && formats.contains(&FileFormat::Flac) {
            text::complain("warning: FLAC holds no f32, so the samples will be s24");
        }
        Ok(())
    }

    /// Call this once the player has its name, or it might take the recording of one that is running.
    pub fn start(&self, player: &mut Player, device: Option<String>) -> Outcome {
        overwrite::check_output()?;
        overwrite::will_replace_nothing();
        player.set_outputs(Outputs::start(device, &self.targets, &self.encoding(player.rate()))?);
        Ok(())
    }
}

fn guard_recording(name: &Path) {
    let template = NameTemplate::new(name);
    if let Some(letter) = template.unknown_letter() {
        text::complain(format!(
            "warning: {}: %{letter} stays as it is; only %Y, %m, %d, %H, %M and %S stand for the time",
            name.display()
        ));
    }
    overwrite::will_replace(&template.now());
}

impl Foreground {
    pub fn has_targets(&self) -> bool {
        !self.output.targets.is_empty()
    }

    /// Whether `-o` is written in real time.
    pub fn is_live(&self) -> bool {
        self.live || self.output.targets.iter().any(Target::implies_live)
    }

    pub fn uses_device(&self) -> bool {
        !self.has_targets() || self.is_live() && self.device.device.is_some()
    }

    /// The timing of a player that has no device.
    pub fn timing(&self) -> Timing {
        if self.is_live() { Timing::Exact { rewind: 0 } } else { Timing::Offline }
    }

    /// `track_log` applies only if there is no `-o`.
    pub fn show(&self, rate: u32, track_log: TrackLog) -> ConsoleMode {
        if self.quiet {
            ConsoleMode::Problems
        } else if !self.has_targets() {
            ConsoleMode::Player(track_log)
        } else if self.is_live() {
            ConsoleMode::Player(TrackLog::Off)
        } else {
            ConsoleMode::Progress(self.duration.map(|time| time.duration(rate).as_secs_f64()))
        }
    }

    /// Has a player with no device write to `-o`. A new file that a render could not complete is removed.
    pub fn write(
        &self,
        mut player: Player,
        play: impl FnOnce(Player, &mut dyn Sink) -> Outcome<Exit>,
    ) -> Outcome<Exit> {
        let encoding = self.output.encoding(player.rate());
        if self.is_live() {
            self.output.start(&mut player, None)?;
            let mut fanout = player.fanout();
            return play(player, &mut Paced::new(&mut fanout, encoding.rate));
        }
        let mut files = RenderedFiles::create(self.output.files(), encoding)?;
        play(player, &mut files).inspect_err(|_| files.discard())
    }
}
