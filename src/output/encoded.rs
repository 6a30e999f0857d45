//! Writes FLAC, and through ffmpeg the lossy formats. The file appears only once it is whole.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::str::FromStr;
use std::sync::LazyLock;

use flac_codec::encode::{FlacSampleWriter, Options};

use super::{SampleFormat, Sink};
use crate::audio::{Frame, SILENCE, quantise};
use crate::base::files::Replacement;
use crate::base::{Failure, Outcome, overwrite};
use crate::source::lowercase_extension;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Flac,
    Lossy(&'static Lossy),
}

#[derive(PartialEq)]
pub struct Lossy {
    extension: &'static str,
    /// These are ffmpeg's words.
    codec: &'static str,
    container: &'static str,
    usual_quality: [&'static str; 2],
}

const LOSSY: [Lossy; 4] = [
    Lossy { extension: "opus", codec: "libopus", container: "opus", usual_quality: ["-b:a", "128k"] },
    Lossy { extension: "ogg", codec: "libvorbis", container: "ogg", usual_quality: ["-q:a", "6"] },
    Lossy { extension: "mp3", codec: "libmp3lame", container: "mp3", usual_quality: ["-q:a", "2"] },
    Lossy { extension: "m4a", codec: "aac", container: "ipod", usual_quality: ["-b:a", "192k"] },
];

impl Format {
    /// `None` is WAV.
    pub fn of(name: &Path) -> Option<Self> {
        let extension = lowercase_extension(name);
        let lossy = LOSSY.iter().find(|lossy| lossy.extension == extension).map(Self::Lossy);
        lossy.or((extension == "flac").then_some(Self::Flac))
    }
}

/// In bits a second.
#[derive(Clone, Copy, Debug)]
pub struct Bitrate(u32);

impl Bitrate {
    pub fn bits(self) -> u32 {
        self.0
    }
}

impl FromStr for Bitrate {
    type Err = &'static str;

    /// A small number can only mean kilobits.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_ascii_lowercase();
        let number = text.trim_end_matches("bps").trim_end_matches('k').parse::<u32>().ok();
        let bits =
            number.map(|it| if text.contains('k') || it < 1000 { it.saturating_mul(1000) } else { it });
        bits.filter(|bits| (6000..=512_000).contains(bits))
            .map(Self)
            .ok_or("expected a bit rate from 6k to 512k")
    }
}

/// An ffmpeg that takes floats on its standard input.
struct Ffmpeg {
    child: Child,
    log: File,
}

impl Ffmpeg {
    /// It is given a path, as MP3 and MP4 state their padding in headers that are written last.
    fn start(format: &Lossy, rate: u32, bitrate: Option<Bitrate>, path: &Path) -> Outcome<Self> {
        let (mut command, rate, log) = (Command::new("ffmpeg"), rate.to_string(), tempfile::tempfile()?);
        command.args(["-v", "error", "-y", "-f", "f32le", "-ar", &rate, "-ac", "2", "-i", "pipe:0"]);
        command.args(["-c:a", format.codec, "-f", format.container]);
        match bitrate {
            Some(Bitrate(bits)) => command.args(["-b:a", &bits.to_string()]),
            None => command.args(format.usual_quality),
        };
        if format.extension == "m4a" && takes_movie_timescale() {
            command.args(["-movie_timescale", &rate]);
        }
        command.arg(std::ffi::OsString::from_iter(["file:".as_ref(), path.as_os_str()]));
        // In a group of its own it does not get the terminal's Ctrl-C, on which it would complete the file.
        command.env_remove("FFREPORT").env("AV_LOG_FORCE_NOCOLOR", "1").process_group(0);
        match command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log.try_clone()?).spawn() {
            Ok(child) => Ok(Self { child, log }),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(Failure::new(format!(
                ".{} is written through ffmpeg, which is not installed; .flac and .wav need nothing",
                format.extension
            ))),
            Err(error) => Err(Failure::io("cannot run ffmpeg", &error)),
        }
    }

    fn write(&mut self, frames: &[Frame]) -> Outcome {
        let bytes = Vec::from_iter(frames.as_flattened().iter().map(|sample| sample.to_le_bytes()));
        match self.child.stdin.as_mut().map(|pipe| pipe.write_all(bytes.as_flattened())) {
            Some(Ok(())) => Ok(()),
            _ => self.finish().and(Err(Failure::new("ffmpeg ended early"))),
        }
    }

    /// It can report a full disk and still exit with 0, so any error that it logs counts.
    fn finish(&mut self) -> Outcome {
        let (status, mut log) = (self.child.wait()?, Vec::new());
        self.log.rewind().and_then(|()| (&self.log).take(4096).read_to_end(&mut log))?;
        match String::from_utf8_lossy(&log)
            .lines()
            .next()
            .map(|line| line.rsplit("] ").next().unwrap_or(line))
        {
            None if status.success() => Ok(()),
            error => Err(Failure::new(format!("ffmpeg failed: {}", error.unwrap_or(&status.to_string())))),
        }
    }
}

/// Without this option an MP4's length is rounded to a millisecond. ffmpeg 4.4 does not know it.
fn takes_movie_timescale() -> bool {
    static ANSWER: LazyLock<bool> = LazyLock::new(|| {
        let help = Command::new("ffmpeg").args(["-h", "muxer=ipod"]).stdin(Stdio::null()).output();
        help.is_ok_and(|help| String::from_utf8_lossy(&help.stdout).contains("-movie_timescale"))
    });
    *ANSWER
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

enum Encoder {
    /// With the bits of a sample.
    Flac(Box<FlacSampleWriter<BufWriter<File>>>, u32),
    Ffmpeg(Ffmpeg),
}

pub struct EncodedFile {
    path: PathBuf,
    /// Until it is finished. The encoder is dropped before its file.
    open: Option<(Encoder, Replacement)>,
}

impl EncodedFile {
    pub fn create(
        path: &Path,
        format: Format,
        samples: SampleFormat,
        rate: u32,
        bitrate: Option<Bitrate>,
    ) -> Outcome<Self> {
        let start = || -> Outcome<_> {
            if path.exists() {
                path.is_file().then_some(()).ok_or(Failure::new("not a regular file"))?;
                File::options().write(true).open(path)?;
            }
            let replacement = Replacement::of(path)?;
            let file = replacement.file.as_file().try_clone()?;
            overwrite::will_write(&file.metadata()?);
            let encoder = match format {
                Format::Flac => {
                    let bits = if samples == SampleFormat::S16 { 16 } else { 24 };
                    let writer =
                        FlacSampleWriter::new(BufWriter::new(file), Options::default(), rate, bits, 2, None);
                    Encoder::Flac(Box::new(writer.map_err(Failure::new)?), bits)
                }
                Format::Lossy(lossy) => {
                    // A trial finds a missing encoder, or a bit rate that it refuses, before a long render does.
                    let mut trial = Ffmpeg::start(lossy, rate, bitrate, "/dev/null".as_ref())?;
                    let outcome = match bitrate {
                        // The encoder would take that instead, and say nothing.
                        Some(Bitrate(320_001..)) if lossy.extension == "mp3" => {
                            Err(Failure::new("MP3 goes up to 320k"))
                        }
                        _ => trial.write(&[SILENCE; 2048]).and_then(|()| trial.finish()),
                    };
                    outcome.map_err(|failure| match bitrate {
                        Some(Bitrate(bits)) => {
                            failure.about(format!("--bitrate {}k at {rate} Hz", bits / 1000))
                        }
                        None => failure,
                    })?;
                    Encoder::Ffmpeg(Ffmpeg::start(lossy, rate, bitrate, replacement.file.path())?)
                }
            };
            Ok((encoder, replacement))
        };
        let mut file = Self { path: path.into(), open: None };
        file.open = Some(start().map_err(|failure| file.blame(failure))?);
        Ok(file)
    }

    fn blame(&self, failure: Failure) -> Failure {
        failure.about(format!("cannot write {}", self.path.display()))
    }
}

impl Sink for EncodedFile {
    fn write(&mut self, frames: &[Frame]) -> Outcome {
        overwrite::check_output()?;
        let written = match &mut self.open {
            Some((Encoder::Flac(writer, bits), _)) => {
                let whole = |&sample: &f32| quantise(sample, *bits);
                writer.write(&Vec::from_iter(frames.as_flattened().iter().map(whole))).map_err(Failure::new)
            }
            Some((Encoder::Ffmpeg(ffmpeg), _)) => ffmpeg.write(frames),
            None => Ok(()),
        };
        written.map_err(|failure| self.blame(failure))
    }

    fn finish(&mut self) -> Outcome {
        overwrite::check_output()?;
        let Some((encoder, replacement)) = self.open.take() else { return Ok(()) };
        let finished = match encoder {
            Encoder::Flac(writer, _) => writer.finalize().map_err(Failure::new),
            Encoder::Ffmpeg(mut ffmpeg) => ffmpeg.finish(),
        };
        finished.and_then(|()| Ok(replacement.commit()?)).map_err(|failure| self.blame(failure))
    }

    /// A part would look like the whole.
    fn interrupt(&mut self) -> Outcome {
        self.open = None;
        Ok(())
    }
}
