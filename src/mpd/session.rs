//! One connection: its lines, its command lists and its end.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::client::Client;
use super::commands;
use super::hub::Hub;
use super::idle::{Mailbox, SUBSCRIPTION, Subsystems, subsystem_named};
use super::song::TagMask;
use super::wire::{self, Answered, Code, Out, Stop, expected};
use super::writing::Unwritten;
use crate::base::{limits, lock};

const GREETING: &str = "OK MPD 0.23.5";
/// How long a client may leave an answer unread.
pub const WRITE_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a client has to give the password.
const PASSWORD_TIMEOUT: Duration = Duration::from_secs(30);
/// The limit of a line, and of a command list, until the password has been given.
const MAX_BYTES_BEFORE_PASSWORD: usize = 16 << 10;
const WRITE_BUFFER_BYTES: usize = 32 << 10;
/// The size of a picture's pieces, until the client asks for another with `binarylimit`.
const DEFAULT_BINARY_LIMIT: usize = 8192;

/// Reads the socket, and fails once the deadline has passed if there is one.
struct DeadlineReader {
    socket: Arc<File>,
    deadline: Option<Instant>,
}

impl Read for DeadlineReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(deadline) = self.deadline {
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() || !becomes_ready(&self.socket, PollFlags::IN, left) {
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
        self.socket.read(buffer)
    }
}

fn becomes_ready(socket: &File, flags: PollFlags, timeout: Duration) -> bool {
    let timeout = Timespec::try_from(timeout).unwrap_or_default();
    poll(&mut [PollFd::new(socket, flags)], Some(&timeout)) != Ok(0)
}

/// A client that has only finished writing is still there to read.
fn has_hung_up(socket: &File) -> bool {
    let mut watched = [PollFd::new(socket, PollFlags::empty())];
    poll(&mut watched, Some(&Timespec::default())) == Ok(1)
}

/// How far a command list has come.
struct ListProgress {
    confirms_each: bool,
    /// How many lines have succeeded.
    done: usize,
    /// How many of those have had their `list_OK`.
    confirmed: usize,
}

/// A limit on what a client sends, and how a refusal names it.
#[derive(Clone, Copy)]
struct Limit {
    what: &'static str,
    bytes: usize,
}

const LINE_LIMIT: Limit = Limit { what: "a line", bytes: limits::LINE_BYTES };
const LIST_LIMIT: Limit = Limit { what: "the command list", bytes: limits::COMMAND_LIST_BYTES };

struct Session {
    client: Client,
    reader: BufReader<DeadlineReader>,
}

/// Answers one client until its connection ends.
pub fn serve(hub: &Arc<Hub>, mailbox: &Arc<Mailbox>) {
    let _visit = hub.player.visit();
    let client = Client {
        hub: hub.clone(),
        mailbox: mailbox.clone(),
        out: Out(BufWriter::with_capacity(WRITE_BUFFER_BYTES, Box::new(mailbox.socket.clone()))),
        is_admitted: mailbox.is_local || hub.password.is_none(),
        tags: TagMask::ALL,
        binary_limit: DEFAULT_BINARY_LIMIT,
        picture: None,
        additions: Default::default(),
    };
    let deadline = if client.is_admitted { None } else { Some(Instant::now() + PASSWORD_TIMEOUT) };
    let reader = BufReader::new(DeadlineReader { socket: mailbox.socket.clone(), deadline });
    let _ = Session { client, reader }.answer_until_closed();
    hub.leave(mailbox);
    if !lock(&mailbox.mail).channels.is_empty() {
        hub.raise(SUBSCRIPTION);
    }
}

/// A web page can make a browser send HTTP to the port. Such a line ends the connection, so that the
/// request's body is never run.
fn is_another_protocol(line: &str) -> bool {
    !line.starts_with(|first: char| first.is_ascii_lowercase())
        || line.rsplit_once(' ').is_some_and(|(_, last)| last.starts_with("HTTP/"))
}

fn command_name(line: &str) -> &str {
    line.split([' ', '\t']).next().unwrap_or_default()
}

/// The subsystems that a line of `idle` waits for.
fn awaited_subsystems(line: &str) -> Answered<Subsystems> {
    let words = wire::words(line)?;
    let names = &words[1..];
    if names.is_empty() {
        return Ok(Subsystems::MAX);
    }
    let mut subsystems = 0;
    for name in names {
        subsystems |= subsystem_named(name).ok_or_else(|| expected("the name of a subsystem", name))?;
    }
    Ok(subsystems)
}

impl Session {
    fn answer_until_closed(&mut self) -> Answered {
        self.client.out.line(GREETING)?;
        loop {
            self.client.out.0.flush()?;
            let line = self.read_line(LINE_LIMIT.bytes, LINE_LIMIT)?;
            self.answer(&line)?;
            if self.client.is_admitted {
                self.reader.get_mut().deadline = None;
            }
        }
    }

    fn answer(&mut self, line: &str) -> Answered {
        if line == "noidle" {
            self.client.mailbox.stop_waiting();
            return Ok(());
        }
        if self.client.mailbox.is_waiting() || is_another_protocol(line) {
            return Err(Stop::Close);
        }
        if line == "command_list_begin" || line == "command_list_ok_begin" {
            let confirms_each = line == "command_list_ok_begin";
            let list = self.read_list()?;
            self.run(&list, confirms_each)
        } else if self.client.is_admitted && command_name(line) == "idle" {
            self.idle(line).or_else(|stop| self.refuse(stop, 0, line))
        } else {
            self.run(line, false)
        }
    }

    /// A line of more than `room` bytes ends the connection, with a refusal that names the limit.
    fn read_line(&mut self, room: usize, limit: Limit) -> Answered<String> {
        let room = if self.client.is_admitted { room } else { room.min(MAX_BYTES_BEFORE_PASSWORD) };
        let mut bytes = Vec::new();
        self.reader.by_ref().take(room as u64 + 1).read_until(b'\n', &mut bytes)?;
        if bytes.ends_with(b"\n") {
            return Ok(String::from_utf8_lossy(bytes.trim_ascii_end()).into());
        }
        if bytes.len() > room && self.client.is_admitted {
            let message = format!("{} is longer than the limit of {} MiB", limit.what, limit.bytes >> 20);
            self.refuse(Code::Argument.ack(message), 0, "")?;
        }
        Err(Stop::Close)
    }

    /// Reads a command list to its end. A list that never ends is never run.
    fn read_list(&mut self) -> Answered<String> {
        let mut list = String::new();
        loop {
            if !self.client.is_admitted && list.len() > MAX_BYTES_BEFORE_PASSWORD {
                return Err(Stop::Close);
            }
            let room = LIST_LIMIT.bytes.saturating_sub(list.len());
            let line = if room < LINE_LIMIT.bytes {
                self.read_line(room, LIST_LIMIT)?
            } else {
                self.read_line(LINE_LIMIT.bytes, LINE_LIMIT)?
            };
            if line == "command_list_end" {
                return Ok(list);
            }
            if is_another_protocol(&line) {
                return Err(Stop::Close);
            }
            if line != "noidle" {
                list.push_str(&line);
                list.push('\n');
            }
        }
    }

    /// Runs each line, up to the first that is refused. No line is confirmed before it has been stored.
    fn run(&mut self, lines: &str, confirms_each: bool) -> Answered {
        let mut progress = ListProgress { confirms_each, done: 0, confirmed: 0 };
        let ran = lines.lines().try_for_each(|line| self.run_line(line, &mut progress));
        let written = self.write_additions(&mut progress);
        self.confirm(&mut progress)?;
        // What could not be written comes from an earlier line than any other refusal.
        match written.and(ran) {
            Ok(()) => self.client.out.line("OK"),
            Err(stop) => {
                self.refuse(stop, progress.done, lines.lines().nth(progress.done).unwrap_or_default())
            }
        }
    }

    fn run_line(&mut self, line: &str, progress: &mut ListProgress) -> Answered {
        let words = wire::words(line)?;
        if !commands::only_adds_to_files(&words) || self.client.additions.are_due() {
            self.write_additions(progress)?;
        }
        if !self.client.additions.are_waiting() {
            self.confirm(progress)?;
        }
        if commands::is_a_slow_question(command_name(line)) && has_hung_up(&self.client.mailbox.socket) {
            return Err(Stop::Close);
        }
        self.client.additions.line = progress.done;
        commands::run(&mut self.client, &words)?;
        progress.done += 1;
        Ok(())
    }

    /// A failure sets the progress back to the first line that was not stored.
    fn write_additions(&mut self, progress: &mut ListProgress) -> Answered {
        if let Err(Unwritten { line, stop }) = self.client.write_additions() {
            progress.done = line;
            return Err(stop);
        }
        Ok(())
    }

    fn confirm(&mut self, progress: &mut ListProgress) -> Answered {
        while progress.confirms_each && progress.confirmed < progress.done {
            self.client.out.line("list_OK")?;
            progress.confirmed += 1;
        }
        Ok(())
    }

    /// Sends the refusal of a line, whose `place` is that in its command list.
    fn refuse(&mut self, stop: Stop, place: usize, line: &str) -> Answered {
        let Stop::Ack(code, message) = stop else { return Err(stop) };
        let name = if code == Code::Unknown { "" } else { command_name(line) };
        self.client.out.line(format_args!("ACK [{}@{place}] {{{name}}} {message}", code as u8))
    }

    /// Begins an `idle`. The mailbox writes its answer.
    fn idle(&self, line: &str) -> Answered {
        let Client { hub, mailbox, .. } = &self.client;
        let subsystems = awaited_subsystems(line)?;
        hub.keep_watching()?;
        hub.look_for_changes();
        if !becomes_ready(&mailbox.socket, PollFlags::OUT, WRITE_TIMEOUT) {
            return Err(Stop::Close);
        }
        mailbox.wait_for(subsystems);
        Ok(())
    }
}
