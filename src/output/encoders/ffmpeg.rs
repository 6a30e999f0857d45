//! MP3 and Vorbis, from an ffmpeg between two pipes.

use std::io::{ErrorKind, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::process::{Process, command_for_samples};
use super::{Encoder, ogg};
use crate::audio::Frame;
use crate::base::{Failure, Outcome};

/// One that takes longer over a block has hung. Another can then start before Icecast drops the source.
const TIMEOUT: Duration = Duration::from_secs(4);
const POLL_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };

pub(super) struct FfmpegEncoder {
    process: Process,
    /// It is closed to end the stream.
    input: Option<ChildStdin>,
    output: ChildStdout,
    is_ogg: bool,
    received: Vec<u8>,
}

impl FfmpegEncoder {
    pub fn mp3(rate: u32, bitrate: u32) -> Outcome<Self> {
        let mut command = command_for_samples(rate, 2);
        command.args(["-c:a", "libmp3lame", "-b:a", &bitrate.to_string()]);
        command.args(["-f", "mp3", "-write_xing", "0", "-id3v2_version", "0"]);
        Self::start(command, false)
    }

    pub fn vorbis(rate: u32, bitrate: Option<u32>, comments: &[String]) -> Outcome<Self> {
        let mut command = command_for_samples(rate, 2);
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
        command.args(["-flush_packets", "1", "pipe:1"]);
        let mut process = Process::start(command, true)?;
        let input = process.child.stdin.take();
        let output = process.child.stdout.take().expect("it is piped");
        Ok(Self { process, input, output, is_ogg, received: Vec::new() })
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

    fn cause_of_end(&mut self) -> Failure {
        self.process.complaint().unwrap_or_else(|| Failure::new("ffmpeg ended early"))
    }
}

impl Encoder for FfmpegEncoder {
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
        match self.process.complaint() {
            Some(failure) => Err(failure),
            None => Ok(std::mem::take(&mut self.received)),
        }
    }
}
