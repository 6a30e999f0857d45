//! One run of yt-dlp: what it may do, how long it is waited for, and what it says when it fails.
//!
//! yt-dlp has a process group of its own, and inherits a pipe from segue that is never written to. The
//! kernel signals that group when the pipe closes, so nothing outlives a player that is killed.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use percent_encoding::percent_decode_str;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use url::Url;

use crate::base::{Failure, Outcome, limits, system, text, urls};
use crate::source::ReadContext;
use crate::source::context::NO_SOUND_TIMEOUT;

const OPTIONS: [&str; 11] = [
    // A config file could have it download, write files or run commands.
    "--ignore-config",
    "--no-cache-dir",
    "--simulate",
    // To check a format, it would download a piece to a file.
    "--no-check-formats",
    "--no-warnings",
    "--socket-timeout=10",
    // A video that was opened from a list means that video.
    "--no-playlist",
    "--flat-playlist",
    "-J",
    "--quiet",
    // Every user of the machine can read its arguments, and a URL may hold a login or a token.
    "--batch-file=-",
];
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// So much is kept of the end of its log.
const MAX_LOG_BYTES: usize = 64 << 10;
const MAX_ERROR_CHARACTERS: usize = 300;

struct Process {
    child: Child,
    /// If segue is killed, this closes, and that ends the group.
    _lifeline: PipeWriter,
}

impl Drop for Process {
    fn drop(&mut self) {
        // What it has started goes too, even if yt-dlp itself has ended.
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}

impl Process {
    fn start(page: &str) -> io::Result<Self> {
        let (watched, lifeline) = io::pipe()?;
        let mut command = Command::new("yt-dlp");
        command.args(OPTIONS).process_group(0);
        system::pass_on(&mut command, watched.try_clone()?.into());
        let child = command.stdin(line_with(page)?).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        system::end_group_on_close(watched.as_fd(), child.id());
        Ok(Self { child, _lifeline: lifeline })
    }
}

/// A pipe that holds the URL as one line, and then ends.
fn line_with(page: &str) -> io::Result<PipeReader> {
    let (reader, mut writer) = io::pipe()?;
    // Nobody reads yet, so a URL that overfills the pipe has to fail.
    rustix::io::ioctl_fionbio(&writer, true)?;
    writeln!(writer, "{}", page.replace(char::is_control, "").replace(' ', "%20"))?;
    Ok(reader)
}

/// One of its two outputs, and what has been read from it.
struct Capture {
    /// `None` once it has ended.
    pipe: Option<OwnedFd>,
    bytes: Vec<u8>,
}

impl Capture {
    fn new(pipe: Option<impl Into<OwnedFd>>) -> Self {
        Self { pipe: pipe.map(Into::into), bytes: Vec::new() }
    }

    /// Takes what is there, without waiting. Returns whether anything was.
    fn read(&mut self) -> io::Result<bool> {
        let Some(pipe) = &self.pipe else { return Ok(false) };
        if poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&Timespec::default())) != Ok(1) {
            return Ok(false);
        }
        let mut piece = [0; 16 << 10];
        match rustix::io::read(pipe, &mut piece[..])? {
            0 => self.pipe = None,
            count => self.bytes.extend(&piece[..count]),
        }
        Ok(true)
    }

    /// Waits a moment for more. Returns how long, less any time for which segue was suspended.
    fn wait(&self) -> Duration {
        let begun = Instant::now();
        let mut pipes = Vec::from_iter(self.pipe.iter().map(|pipe| PollFd::new(pipe, PollFlags::IN)));
        let _ = poll(&mut pipes, Some(&Timespec::try_from(POLL_INTERVAL).unwrap_or_default()));
        begun.elapsed().min(POLL_INTERVAL)
    }
}

/// What yt-dlp says about the page, in JSON.
pub(super) fn run(page: &str, context: &ReadContext) -> Outcome<Vec<u8>> {
    let mut process = Process::start(page).map_err(|error| match error.kind() {
        ErrorKind::NotFound => Failure::unsupported("pages play through yt-dlp, which is not installed"),
        _ => Failure::io("cannot run yt-dlp", &error),
    })?;
    let mut answer = Capture::new(process.child.stdout.take());
    let mut log = Capture::new(process.child.stderr.take());
    let mut waited = Duration::ZERO;
    let mut logged = 0;
    let status = loop {
        context.check_wanted()?;
        // Its exit is looked for first, so that all it wrote before is read.
        let exit = process.child.try_wait()?;
        let has_read_answer = answer.read()?;
        let has_read_log = log.read()?;
        logged += log.bytes.drain(..log.bytes.len().saturating_sub(MAX_LOG_BYTES)).len();
        limits::check_page(answer.bytes.len() + logged)?;
        if has_read_answer || has_read_log {
            continue;
        }
        if let Some(status) = exit {
            break status;
        }
        if waited >= NO_SOUND_TIMEOUT {
            return Err(Failure::new(format!(
                "yt-dlp has not answered for {} s",
                NO_SOUND_TIMEOUT.as_secs()
            )));
        }
        waited += answer.wait();
    };
    // It fails if one track of a list does, and still gives the others.
    if status.success() || answer.bytes.starts_with(b"{") {
        return Ok(answer.bytes);
    }
    let error = error_in(&String::from_utf8_lossy(&log.bytes), page).unwrap_or(status.to_string());
    Err(Failure::new(format!("yt-dlp: {error}")))
}

/// The line that tells best why it failed, without the secrets of any URL.
fn error_in(log: &str, page: &str) -> Option<String> {
    let stated = log.lines().rev().find_map(|line| line.strip_prefix("ERROR:"));
    let line = stated.or(log.lines().rfind(|line| !line.trim().is_empty()))?;
    let mut line = urls::redact_all(line);
    // It also quotes pieces of the page's URL by themselves.
    if let Ok(url) = Url::parse(page) {
        let secrets = [("?", url.query()), ("", url.password())];
        for secret in secrets.into_iter().filter_map(|(mark, secret)| Some(format!("{mark}{}", secret?))) {
            line = line.replace(&secret, "").replace(&*percent_decode_str(&secret).decode_utf8_lossy(), "");
        }
    }
    let words = line.split_whitespace().map(|word| match word.split_once('?') {
        Some((path, query)) if !query.is_empty() => path,
        _ => word,
    });
    let line: String = Vec::from_iter(words).join(" ").chars().take(MAX_ERROR_CHARACTERS).collect();
    Some(text::printable(&line))
}
