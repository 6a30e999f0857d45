//! The formats that ffmpeg encodes: Vorbis, MP3 and MP4.

use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::metadata::TagName;
use super::{Bitrate, Chapter, EncoderSettings, FileFormat, Metadata, Purpose};
use crate::base::{Failure, Outcome};
use crate::decode::Tag;
use crate::output::encoders::process::{Process, check_mp3_bitrate, command, command_for_samples};

/// An ffmpeg that takes nothing and writes nothing for this long has hung.
const TIMEOUT: Duration = Duration::from_secs(15);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

fn hung() -> Failure {
    Failure::new(format!("ffmpeg has done nothing for {} s", TIMEOUT.as_secs()))
}

/// With this in front, ffmpeg takes no path for an option or a protocol.
fn as_url(path: &Path) -> OsString {
    OsString::from_iter(["file:".as_ref(), path.as_os_str()])
}

pub(super) struct FfmpegWriter {
    process: Process,
    /// The file that it writes.
    output: PathBuf,
}

impl FfmpegWriter {
    /// It is given a path, as MP3 and MP4 state their padding in headers that are written last.
    pub fn encoder(
        path: &Path,
        format: FileFormat,
        encoding: &EncoderSettings,
        metadata: &Metadata,
        purpose: Purpose,
    ) -> Outcome<Self> {
        let (codec, container, usual_quality) = match format {
            FileFormat::Mp3 => ("libmp3lame", "mp3", ["-q:a", "2"]),
            FileFormat::Mp4 => ("aac", "ipod", ["-b:a", if encoding.is_mono { "96k" } else { "192k" }]),
            _ => ("libvorbis", "ogg", ["-q:a", "6"]),
        };
        let mut command = command_for_samples(encoding.rate, encoding.channels());
        command.args(["-c:a", codec, "-f", container]);
        match encoding.bitrate {
            Some(bitrate) => command.args(["-b:a", &bitrate.bits().to_string()]),
            None => command.args(usual_quality),
        };
        if format == FileFormat::Mp4 {
            keep_exact_length(&mut command, encoding.rate);
        }
        let for_purpose: &[&str] = match (purpose, format) {
            (Purpose::Render, FileFormat::Mp3) => &["-id3v2_version", "0"],
            (Purpose::Render, _) => &[],
            // A plain MP4 cannot be played without the index at its end.
            (Purpose::Recording, FileFormat::Mp4) => &[
                "-flush_packets",
                "1",
                "-movflags",
                "+delay_moov+default_base_moof",
                "-frag_duration",
                "500000",
            ],
            (Purpose::Recording, FileFormat::Vorbis) => &["-flush_packets", "1", "-page_duration", "250000"],
            (Purpose::Recording, _) => &["-flush_packets", "1"],
        };
        command.args(for_purpose);
        for (name, values) in metadata.tags_by_name() {
            command.args(["-metadata", &format!("{}={}", key_of(name), values.join("; "))]);
        }
        command.arg("-y").arg(as_url(path));
        Self::start(command, path)
    }

    /// Finds a missing encoder, or a bit rate that it refuses, before any sound depends on it.
    pub fn try_encoder(format: FileFormat, encoding: &EncoderSettings) -> Outcome {
        if format == FileFormat::Mp3 {
            check_mp3_bitrate(encoding.bitrate.map(Bitrate::bits))?;
        }
        let nowhere = Path::new("/dev/null");
        let mut trial = Self::encoder(nowhere, format, encoding, &Metadata::default(), Purpose::Render)?;
        let outcome = trial.write(&[0.0; 4096]).and_then(|()| trial.finish());
        let Some(bitrate) = encoding.bitrate else { return outcome };
        outcome.map_err(|failure| {
            failure.about(format!("--bitrate {}k at {} Hz", bitrate.bits() / 1000, encoding.rate))
        })
    }

    fn start(command: Command, output: &Path) -> Outcome<Self> {
        Ok(Self { process: Process::start(command, false)?, output: output.into() })
    }

    pub fn write(&mut self, samples: &[f32]) -> Outcome {
        self.send(Vec::from_iter(samples.iter().map(|sample| sample.to_le_bytes())).as_flattened())
    }

    fn send(&mut self, mut bytes: &[u8]) -> Outcome {
        let timeout = Timespec { tv_sec: TIMEOUT.as_secs() as _, tv_nsec: 0 };
        while !bytes.is_empty() {
            let Some(pipe) = &mut self.process.child.stdin else {
                return Err(Failure::new("ffmpeg has ended"));
            };
            match pipe.write(bytes) {
                Ok(count) => bytes = &bytes[count..],
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    match poll(&mut [PollFd::new(pipe, PollFlags::OUT)], Some(&timeout)) {
                        Ok(0) => return Err(hung()),
                        Ok(_) | Err(Errno::INTR) => {}
                        Err(error) => return Err(io::Error::from(error).into()),
                    }
                }
                Err(_) => return self.finish().and(Err(Failure::new("ffmpeg ended early"))),
            }
        }
        Ok(())
    }

    /// It can report a full disk and still exit with 0, so any error that it logs counts.
    pub fn finish(&mut self) -> Outcome {
        let status = self.wait()?;
        match self.process.complaint() {
            Some(failure) => Err(failure),
            None if status.success() => Ok(()),
            None => Err(Failure::new(format!("ffmpeg failed: {status}"))),
        }
    }

    /// Ends its input, and waits for as long as its file keeps growing.
    fn wait(&mut self) -> Outcome<ExitStatus> {
        self.process.child.stdin = None;
        let mut size = 0;
        let mut deadline = Instant::now() + TIMEOUT;
        loop {
            if let Some(status) = self.process.child.try_wait()? {
                return Ok(status);
            }
            if Instant::now() > deadline {
                let new_size = fs::metadata(&self.output).map_or(0, |file| file.len());
                if new_size == size {
                    return Err(hung());
                }
                size = new_size;
                deadline = Instant::now() + TIMEOUT;
            }
            thread::sleep(POLL_INTERVAL);
        }
    }
}

/// Without this option an MP4's length is rounded to a millisecond. ffmpeg 4.4 does not know it.
fn keep_exact_length(command: &mut Command, rate: u32) {
    static HAS_OPTION: LazyLock<bool> =
        LazyLock::new(|| help().is_ok_and(|help| help.contains("-movie_timescale")));
    if *HAS_OPTION {
        command.args(["-movie_timescale", &rate.to_string()]);
    }
}

fn help() -> Outcome<String> {
    let mut command = command();
    command.args(["-h", "muxer=ipod"]);
    let mut ffmpeg = FfmpegWriter::start(command, Path::new("/dev/null"))?;
    ffmpeg.wait()?;
    Ok(ffmpeg.process.read_log()?)
}

/// The name from which ffmpeg finds each format's own.
fn key_of(name: &TagName) -> String {
    match name {
        TagName::Known(Tag::Track) => "track".into(),
        TagName::Known(tag @ (Tag::AlbumArtist | Tag::Disc)) => tag.field().into(),
        other => other.spelt(),
    }
}

/// Copies an MP4's sound to a file that also has these chapters.
pub(super) fn copy_with_chapters(from: &Path, to: &Path, chapters: &[Chapter], rate: u32) -> Outcome {
    let mut list = String::from(";FFMETADATA1\n");
    for Chapter { title, start, end } in chapters {
        list +=
            &format!("[CHAPTER]\nTIMEBASE=1/1000\nSTART={}\nEND={}\n", start.as_millis(), end.as_millis());
        list += &format!("title={}\n", escaped(title.as_deref().unwrap_or_default()));
    }
    let mut command = command();
    command.arg("-i").arg(as_url(from)).args(["-f", "ffmetadata", "-i", "pipe:0"]);
    command.args(["-map", "0:a", "-map_chapters", "1", "-c", "copy", "-f", "ipod"]);
    keep_exact_length(&mut command, rate);
    command.arg("-y").arg(as_url(to));
    let mut ffmpeg = FfmpegWriter::start(command, to)?;
    ffmpeg.send(list.as_bytes())?;
    ffmpeg.finish()
}

/// A value in ffmpeg's metadata file.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars().filter(|&character| character != '\0') {
        if "=;#\\\n\r".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    // ffmpeg joins the next line to one that ends in a backslash, even in an escaped one.
    if escaped.ends_with('\\') {
        escaped.push(' ');
    }
    escaped
}
