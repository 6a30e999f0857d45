//! MP3 and Vorbis, from an ffmpeg between two pipes.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::ioctl_fionbio;
use rustix::process::{Pid, Signal, kill_process_group};

use super::{Encoder, ogg};
use crate::audio::Frame;
use crate::base::{Failure, Outcome};

/// One that takes longer over a block has hung. Another can then start before Icecast drops the source.
const TIMEOUT: Duration = Duration::from_secs(4);
const POLL_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };

pub(super) struct Ffmpeg {
    child: Child,
    /// It is closed to end the stream.
    input: Option<ChildStdin>,
    output: ChildStdout,
    log: File,
    is_ogg: bool,
    received: Vec<u8>,
}

fn command(rate: u32) -> Command {
    let mut command = Command::new("ffmpeg");
    // Left to probe its input, it would hold back the first seconds.
    command.args(["-v", "error", "-probesize", "32", "-analyzeduration", "0", "-filter_threads", "1"]);
    command.args(["-f", "f32le", "-ar", &rate.to_string(), "-ac", "2", "-i", "pipe:0"]);
    command
}

impl Ffmpeg {
    pub fn mp3(rate: u32, bitrate: u32) -> Outcome<Self> {
        let mut command = command(rate);
        command.args(["-c:a", "libmp3lame", "-b:a", &bitrate.to_string()]);
        command.args(["-f", "mp3", "-write_xing", "0", "-id3v2_version", "0"]);
        Self::start(command, false)
    }

    pub fn vorbis(rate: u32, bitrate: Option<u32>, comments: &[String]) -> Outcome<Self> {
        let mut command = command(rate);
        command.args(["-c:a", "libvorbis", "-f", "ogg", "-page_duration", "100000"]);
        match bitrate {
            Some(bits) => command.args(["-b:a", &bits.to_string()]),
            None => command.args(["-q:a", "6"]),
        };
        for comment in comments {
            command.args(["-metadata:s:a", comment]);
        }
        Self::start(command, true)
    }

    fn start(mut command: Command, is_ogg: bool) -> Outcome<Self> {
        let log = tempfile::tempfile()?;
        command.args(["-flush_packets", "1", "pipe:1"]);
        // In a group of its own it does not get the terminal's Ctrl-C.
        command.env_remove("FFREPORT").env("AV_LOG_FORCE_NOCOLOR", "1").process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.try_clone()?);
        let mut child = command.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => Failure::new(
                ".mp3 and .ogg are encoded by ffmpeg, which is not installed; .opus and .flac need nothing",
            ),
            _ => Failure::io("cannot run ffmpeg", &error),
        })?;
        let input = child.stdin.take().expect("it is piped");
        let output = child.stdout.take().expect("it is piped");
        let unblocked = ioctl_fionbio(&input, true).and(ioctl_fionbio(&output, true));
        let ffmpeg = Self { child, input: Some(input), output, log, is_ogg, received: Vec::new() };
        unblocked.map(|()| ffmpeg).map_err(Failure::new)
    }

    /// Takes what it has written, and returns whether that was the end.
    fn receive(&mut self) -> bool {
        !self.output.read_to_end(&mut self.received).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }

    /// Returns when it may have read or written.
    fn wait(&self, begun: Instant) -> Outcome {
        if begun.elapsed() > TIMEOUT {
            return Err(Failure::new(format!("ffmpeg has not answered for {} s", TIMEOUT.as_secs())));
        }
        let mut pipes = vec![PollFd::new(&self.output, PollFlags::IN)];
        pipes.extend(self.input.iter().map(|input| PollFd::new(input, PollFlags::OUT)));
        let _ = poll(&mut pipes, Some(&POLL_INTERVAL));
        Ok(())
    }

    /// The first error that it has logged.
    fn complaint(&mut self) -> Option<Failure> {
        let mut log = Vec::new();
        self.log.rewind().and_then(|()| (&self.log).take(4096).read_to_end(&mut log)).ok()?;
        let log = String::from_utf8_lossy(&log);
        let words = log.lines().next()?.rsplit("] ").next()?;
        Some(Failure::new(format!("ffmpeg failed: {words}")))
    }

    fn cause_of_end(&mut self) -> Failure {
        self.complaint().unwrap_or_else(|| Failure::new("ffmpeg ended early"))
    }
}

impl Encoder for Ffmpeg {
    fn encode(&mut self, frames: &[Frame]) -> Outcome<Vec<u8>> {
        let samples = Vec::from_iter(frames.as_flattened().iter().map(|sample| sample.to_le_bytes()));
        let mut rest = samples.as_flattened();
        let begun = Instant::now();
        while let Some(input) = &mut self.input {
            match input.write(rest) {
                Ok(count) => rest = &rest[count..],
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(_) => return Err(self.cause_of_end()),
            }
            if self.receive() {
                return Err(self.cause_of_end());
            }
            if rest.is_empty() {
                break;
            }
            self.wait(begun)?;
        }
        let ready =
            if self.is_ogg { ogg::length_of_whole_pages(&self.received) } else { self.received.len() };
        Ok(self.received.drain(..ready).collect())
    }

    fn finish(mut self: Box<Self>) -> Outcome<Vec<u8>> {
        self.input = None;
        let begun = Instant::now();
        while !self.receive() {
            self.wait(begun)?;
        }
        match self.complaint() {
            Some(failure) => Err(failure),
            None => Ok(std::mem::take(&mut self.received)),
        }
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        // The whole group goes, as `ffmpeg` may be a script that has started the real one.
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}
