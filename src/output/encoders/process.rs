//! An ffmpeg that encodes, for a stream or for a file.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::io::ioctl_fionbio;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::base::{Failure, Outcome};

const MAX_LOG_BYTES: u64 = 64 << 10;
const MAX_MP3_BITRATE: u32 = 320_000;

pub fn command() -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error"]).env_remove("FFREPORT").env("AV_LOG_FORCE_NOCOLOR", "1");
    // In a group of its own it does not get the terminal's Ctrl-C, on which it would complete a file.
    command.process_group(0);
    command
}

/// A command that reads floats from its standard input.
pub fn command_for_samples(rate: u32, channels: u8) -> Command {
    let mut command = command();
    // Left to probe its input, it would hold back the first seconds.
    command.args(["-probesize", "32", "-analyzeduration", "0", "-filter_threads", "1"]);
    command.args(["-f", "f32le", "-ar", &rate.to_string(), "-ac", &channels.to_string(), "-i", "pipe:0"]);
    command
}

/// The encoder would take its highest bit rate instead, and say nothing.
pub fn check_mp3_bitrate(bitrate: Option<u32>) -> Outcome {
    if bitrate > Some(MAX_MP3_BITRATE) { Err(Failure::new("MP3 goes up to 320k")) } else { Ok(()) }
}

/// It is killed if it is dropped.
pub struct Process {
    /// Its pipes never block.
    pub child: Child,
    log: File,
}

impl Process {
    /// Its standard output is a pipe if it `pipes_output`, and otherwise goes to its log.
    pub fn start(mut command: Command, pipes_output: bool) -> Outcome<Self> {
        let log = tempfile::tempfile()?;
        let output = if pipes_output { Stdio::piped() } else { log.try_clone()?.into() };
        command.stdin(Stdio::piped()).stdout(output).stderr(log.try_clone()?);
        let child = command.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => Failure::new(
                "this format is encoded by ffmpeg, which is not installed; .opus and .flac need nothing",
            ),
            _ => Failure::io("cannot run ffmpeg", &error),
        })?;
        let process = Self { child, log };
        if let Some(input) = &process.child.stdin {
            ioctl_fionbio(input, true).map_err(io::Error::from)?;
        }
        if let Some(output) = &process.child.stdout {
            ioctl_fionbio(output, true).map_err(io::Error::from)?;
        }
        Ok(process)
    }

    pub fn read_log(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.log.rewind()?;
        (&self.log).take(MAX_LOG_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The first error that it has logged.
    pub fn complaint(&mut self) -> Option<Failure> {
        let log = self.read_log().ok()?;
        let words = log.lines().next()?.rsplit("] ").next()?;
        Some(Failure::new(format!("ffmpeg failed: {words}")))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            // The whole group goes, as `ffmpeg` may be a script that has started the real one.
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}
