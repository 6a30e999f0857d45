//! One running ffmpeg: what it is fed, what it logs, and how long it is waited for.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::base::{Failure, Outcome, cause, lock, spawn};
use crate::decode::container::{OpenedContainer, matroska};
use crate::source::{Input, ReadContext};

const READERS: &str = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,dtshd,eac3,flac,flv,iff,libopenmpt,loas,matroska,mlp,\
                       mov,mp3,mpc,mpc8,mpeg,mpegts,ogg,oma,rm,shn,spdif,tak,truehd,tta,voc,w64,wav,wv,xwma";
/// An ffmpeg that neither reads nor writes for so long, though it could, has hung.
const TIMEOUT: Duration = Duration::from_secs(15);
pub(super) const HUNG: &str = "ffmpeg has not answered for 15 s";
/// The wait is counted in polls, so that the time for which segue was suspended is left out.
const POLLS_A_SECOND: u32 = 5;
const POLL_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 1_000_000_000 / POLLS_A_SECOND as i64 };

/// What ffmpeg is to decode of its input.
#[derive(Clone, Copy, Default)]
pub(super) struct DecodeRequest {
    /// The reader to use, where ffmpeg is not to guess.
    pub reader: Option<&'static str>,
    /// It counts the audio streams only.
    pub stream: usize,
    pub start_second: i64,
}

/// What ffmpeg says of its input before it writes anything.
#[derive(Default)]
pub(super) struct InputSummary {
    pub seconds: Option<f64>,
    /// There is one for each audio stream.
    pub codecs: Vec<String>,
}

/// What the threads around one ffmpeg share.
#[derive(Default)]
struct Shared {
    /// The first error that ffmpeg logged.
    decoding_error: Mutex<Option<String>>,
    /// The error of the source that is being copied to it.
    reading_error: Mutex<Option<String>>,
    /// While the source is waited for, it is no fault of ffmpeg's that it is silent.
    awaits_source: AtomicBool,
    /// The polls of its output since it last read or wrote.
    idle_polls: AtomicU32,
}

pub(super) struct Process {
    child: Child,
    shared: Arc<Shared>,
    listener: Option<JoinHandle<()>>,
}

impl Drop for Process {
    fn drop(&mut self) {
        // The whole group goes, as `ffmpeg` may be a script that has started the real one.
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

impl Process {
    /// Returns once ffmpeg has begun to write. Abandoning `context` ends any wait for its output.
    pub fn start(
        input: Input,
        request: DecodeRequest,
        context: &Arc<ReadContext>,
    ) -> Outcome<(Self, OpenedContainer, InputSummary)> {
        let child = command(&input, request)?.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => Failure::unsupported("ffmpeg is not installed"),
            _ => Failure::io("cannot run ffmpeg", &error),
        })?;
        let mut process = Self { child, shared: Arc::default(), listener: None };
        let (Some(stdout), Some(log)) = (process.child.stdout.take(), process.child.stderr.take()) else {
            return Err(Failure::new("cannot run ffmpeg"));
        };
        let (sender, summary) = crossbeam_channel::bounded(1);
        let shared = process.shared.clone();
        process.listener = Some(spawn("ffmpeg log", move || listen(log, sender, &shared))?);
        if let Some(mut stdin) = process.child.stdin.take() {
            let shared = process.shared.clone();
            spawn("ffmpeg input", move || {
                // The error is noted before ffmpeg sees the end of its input.
                if let Err(error) = feed(input, &mut stdin, &shared) {
                    *lock(&shared.reading_error) = Some(cause(&error));
                }
                shared.awaits_source.store(false, SeqCst);
            })?;
        }
        let mut output = Input::from_reader(FfmpegStdout {
            stdout,
            shared: process.shared.clone(),
            context: context.clone(),
        });
        if output.peek(1)?.is_empty() {
            process.finish()?;
            return Err(Failure::new("ffmpeg found no audio in it"));
        }
        let opened = matroska::open(output)?;
        Ok((process, opened, summary.recv_timeout(TIMEOUT).unwrap_or_default()))
    }

    /// For when its output has ended. Returns whether it went past any damage.
    pub fn finish(&mut self) -> Outcome<bool> {
        let begun = Instant::now();
        let status = loop {
            let is_log_read = self.listener.as_ref().is_none_or(JoinHandle::is_finished);
            if is_log_read && let Some(status) = self.child.try_wait()? {
                break status;
            }
            if begun.elapsed() > TIMEOUT {
                return Err(Failure::new(HUNG));
            }
            thread::sleep(Duration::from_millis(2));
        };
        if let Some(error) = lock(&self.shared.reading_error).take() {
            return Err(Failure::new(error));
        }
        let error = lock(&self.shared.decoding_error).take();
        if status.success() {
            Ok(error.is_some())
        } else {
            Err(Failure::new(format!("ffmpeg failed: {}", error.unwrap_or(status.to_string()))))
        }
    }
}

fn command(input: &Input, request: DecodeRequest) -> Outcome<Command> {
    let mut command = Command::new("ffmpeg");
    command.args(["-nostdin", "-nostats", "-hide_banner", "-loglevel", "level+info"]);
    command.args(["-format_whitelist", READERS]);
    if let Some(reader) = request.reader {
        command.args(["-f", reader]);
    }
    if request.start_second > 0 {
        command.args(["-ss", &request.start_second.to_string()]);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    if let Some(file) = input.file() {
        command.args(["-protocol_whitelist", "file", "-i", "file:/dev/stdin"]).stdin(file.try_clone()?);
    } else if input.length().is_some() {
        // Some formats cannot be read in order.
        command.args(["-protocol_whitelist", "cache,pipe", "-read_ahead_limit", "-1", "-i", "cache:pipe:0"]);
    } else {
        command.args(["-protocol_whitelist", "pipe", "-i", "pipe:0"]);
    }
    command.args(["-map", &format!("0:a:{}", request.stream), "-map_chapters", "-1"]);
    command.args(["-c:a", "pcm_f32le", "-f", "matroska", "pipe:1"]);
    command.env_remove("FFREPORT").env("AV_LOG_FORCE_NOCOLOR", "1");
    // In a group of its own it does not get the terminal's Ctrl-C, so the music can fade.
    command.process_group(0);
    Ok(command)
}

/// ffmpeg's standard output, whose reads fail once it has hung or the source is abandoned.
struct FfmpegStdout {
    stdout: ChildStdout,
    shared: Arc<Shared>,
    context: Arc<ReadContext>,
}

impl Read for FfmpegStdout {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.shared.idle_polls.store(0, SeqCst);
        loop {
            if self.context.is_abandoned() {
                return Err(io::Error::other("no longer wanted"));
            }
            if poll(&mut [PollFd::new(&self.stdout, PollFlags::IN)], Some(&POLL_INTERVAL)) == Ok(1) {
                return self.stdout.read(buffer);
            }
            if self.shared.awaits_source.load(SeqCst) {
                continue;
            }
            let idle_polls = self.shared.idle_polls.fetch_add(1, SeqCst) + 1;
            if u64::from(idle_polls / POLLS_A_SECOND) >= TIMEOUT.as_secs() {
                return Err(io::Error::other(HUNG));
            }
        }
    }
}

/// Copies the source to ffmpeg until either ends. Only the source's failure is an error.
fn feed(mut input: Input, stdin: &mut ChildStdin, shared: &Shared) -> io::Result<()> {
    shared.awaits_source.store(true, SeqCst);
    let is_wavpack = input.peek(4)? == b"wvpk";
    let mut buffer = [0; 8192];
    loop {
        // On a pipe, ffmpeg takes the tag after WavPack's blocks for damage.
        let block_bytes = match input.peek(if is_wavpack { 16 } else { 0 })? {
            [b'w', b'v', b'p', b'k', a, b, c, d, ..] => 8 + u64::from(u32::from_le_bytes([*a, *b, *c, *d])),
            [b'A', b'P', b'E', b'T', b'A', b'G', ..] | [b'T', b'A', b'G', ..] => return Ok(()),
            _ => u64::MAX,
        };
        let mut block = (&mut input).take(block_bytes);
        while block.limit() > 0 {
            let count = block.read(&mut buffer)?;
            shared.awaits_source.store(false, SeqCst);
            if count == 0 || stdin.write_all(&buffer[..count]).is_err() {
                return Ok(());
            }
            shared.idle_polls.store(0, SeqCst);
            shared.awaits_source.store(true, SeqCst);
        }
    }
}

/// Lines look like `[wv @ 0x55] [error] text` and `[info]   Duration: 00:03:20.50, …`.
fn listen(log: ChildStderr, sender: Sender<InputSummary>, shared: &Shared) {
    let mut summary = InputSummary::default();
    for line in BufReader::new(log).split(b'\n').map_while(io::Result::ok) {
        let line = String::from_utf8_lossy(&line);
        if line.starts_with("[info] Stream mapping") {
            let _ = sender.try_send(std::mem::take(&mut summary));
        } else if let Some(info) = line.strip_prefix("[info] ") {
            summary.note(info);
        } else if line.starts_with("[cache @") {
            // It has looked for the end of a pipe, and does without.
        } else if let Some((_, error)) = line.split_once("[error] ").or(line.split_once("[fatal] ")) {
            let error = error.rsplit(": ").next().unwrap_or(error).trim();
            lock(&shared.decoding_error).get_or_insert(error.into());
        }
    }
}

impl InputSummary {
    fn note(&mut self, line: &str) {
        let word_after = |mark| line.split_once(mark)?.1.split([' ', ',']).next();
        if line.starts_with("  Duration: ") {
            let mut parts = word_after("Duration: ").unwrap_or_default().split(':');
            self.seconds = parts.try_fold(0.0, |sum, part| Some(60.0 * sum + part.parse::<f64>().ok()?));
        } else if line.trim_start().starts_with("Stream #0")
            && let Some(codec) = word_after("Audio: ")
        {
            self.codecs.push(codec.into());
        }
    }
}
