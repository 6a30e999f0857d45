//! One connection: its lines, its command lists and its end.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::client::Client;
use super::commands;
use super::hub::Hub;
use super::idle::{Mailbox, NAMES, SUBSCRIPTION, Subsystems};
use super::song::TagMask;
use super::wire::{self, Answered, Code, Out, Stop, expected};
use crate::base::{limits, lock};

const GREETING: &str = "OK MPD 0.23.5";
/// How long a client may leave an answer unread.
pub const DEAF: Duration = Duration::from_secs(60);
/// What a client gets before it has given the password.
const STRANGER_TIME: Duration = Duration::from_secs(30);
const STRANGER_BYTES: usize = 16 << 10;

/// The socket, until a deadline if there is one.
struct Inflow {
    socket: Arc<File>,
    deadline: Option<Instant>,
}

fn is_ready(socket: &File, flags: PollFlags, within: Duration) -> bool {
    let within = Timespec::try_from(within).unwrap_or_default();
    poll(&mut [PollFd::new(socket, flags)], Some(&within)) != Ok(0)
}

impl Read for Inflow {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
            Some(left) if left.is_zero() || !is_ready(&self.socket, PollFlags::IN, left) => {
                Err(io::ErrorKind::TimedOut.into())
            }
            _ => self.socket.read(buffer),
        }
    }
}

struct Session {
    client: Client,
    lines: BufReader<Inflow>,
}

pub fn serve(hub: &Arc<Hub>, mailbox: &Arc<Mailbox>) {
    let (_visit, socket) = (hub.player.visit(), &mailbox.socket);
    let client = Client {
        hub: hub.clone(),
        mailbox: mailbox.clone(),
        out: Out(BufWriter::with_capacity(32 << 10, Box::new(socket.clone()))),
        is_admitted: mailbox.is_local || hub.password.is_none(),
        tags: TagMask::ALL,
        binary_limit: 8192,
        picture: None,
        unwritten: Default::default(),
    };
    let deadline = (!client.is_admitted).then(|| Instant::now() + STRANGER_TIME);
    let _ = Session { client, lines: BufReader::new(Inflow { socket: socket.clone(), deadline }) }.converse();
    hub.leave(mailbox);
    if !lock(&mailbox.mail).channels.is_empty() {
        hub.raise(SUBSCRIPTION);
    }
}

/// What a web page can make a browser send to the port starts like this.
fn is_no_command(line: &str) -> bool {
    !line.starts_with(|first: char| first.is_ascii_lowercase())
        || line.rsplit_once(' ').is_some_and(|(_, last)| last.starts_with("HTTP/"))
}

impl Session {
    fn converse(&mut self) -> Answered {
        self.client.out.line(GREETING)?;
        loop {
            self.client.out.0.flush()?;
            let line = self.line(limits::LINE_BYTES, "a line", limits::LINE_BYTES)?;
            match &*line {
                "noidle" => self.client.mailbox.stop_waiting(),
                _ if self.client.mailbox.is_waiting() || is_no_command(&line) => return Err(Stop::Close),
                "command_list_begin" | "command_list_ok_begin" => {
                    let list = self.list()?;
                    self.run(list.lines(), line.contains("_ok_"))?;
                }
                _ if self.client.is_admitted && line.split([' ', '\t']).next() == Some("idle") => {
                    self.idle(&line)?
                }
                _ => self.run([&*line].into_iter(), false)?,
            }
            self.lines.get_mut().deadline.take_if(|_| self.client.is_admitted);
        }
    }

    /// With more than `room` bytes, the connection ends, and the refusal names `what` and its `limit`.
    fn line(&mut self, room: usize, what: &str, limit: usize) -> Answered<String> {
        let room = if self.client.is_admitted { room } else { room.min(STRANGER_BYTES) };
        let mut bytes = Vec::new();
        self.lines.by_ref().take(room as u64 + 1).read_until(b'\n', &mut bytes)?;
        if bytes.pop_if(|last| *last == b'\n').is_some() {
            return Ok(String::from_utf8_lossy(bytes.trim_ascii_end()).into());
        }
        if bytes.len() > room && self.client.is_admitted {
            let refusal =
                Code::Argument.ack(format_args!("{what} is longer than the limit of {} MiB", limit >> 20));
            self.refuse(refusal, 0, "")?;
        }
        Err(Stop::Close)
    }

    /// Its lines, up to its end. One that never ends is never run.
    fn list(&mut self) -> Answered<String> {
        let (mut list, most) = (String::new(), limits::COMMAND_LIST_BYTES);
        loop {
            let line = match most.saturating_sub(list.len()) {
                _ if !self.client.is_admitted && list.len() > STRANGER_BYTES => return Err(Stop::Close),
                room @ ..limits::LINE_BYTES => self.line(room, "the command list", most)?,
                _ => self.line(limits::LINE_BYTES, "a line", limits::LINE_BYTES)?,
            };
            match &*line {
                "command_list_end" => return Ok(list),
                "noidle" => {}
                _ if is_no_command(&line) => return Err(Stop::Close),
                _ => list.extend([&line, "\n"]),
            }
        }
    }

    fn run<'a>(&mut self, lines: impl Iterator<Item = &'a str>, confirms_each: bool) -> Answered {
        let mut lines = lines.enumerate().peekable();
        while let Some((place, line)) = lines.next() {
            let done = wire::words(line).and_then(|words| commands::run(&mut self.client, &words));
            let goes_on =
                done.is_ok() && lines.peek().is_some_and(|(_, next)| commands::only_adds_to_files(next));
            let written = if goes_on { Ok(()) } else { self.client.write_files() };
            match done.and(written) {
                Ok(()) if confirms_each => self.client.out.line("list_OK")?,
                Ok(()) => {}
                Err(stop) => return self.refuse(stop, place, line),
            }
        }
        self.client.out.line("OK")
    }

    fn refuse(&mut self, stop: Stop, place: usize, line: &str) -> Answered {
        let Stop::Ack(code, message) = stop else { return Err(stop) };
        let name = line.split([' ', '\t']).next().filter(|_| code != Code::Unknown).unwrap_or_default();
        self.client.out.line(format_args!("ACK [{}@{place}] {{{name}}} {message}", code as u8))
    }

    fn idle(&mut self, line: &str) -> Answered {
        let bit = |name: &String| {
            let place = NAMES.iter().position(|known| known.eq_ignore_ascii_case(name));
            place.map(|place| 1 << place).ok_or_else(|| expected("the name of a subsystem", name))
        };
        let (hub, mailbox) = (self.client.hub.clone(), self.client.mailbox.clone());
        let named = wire::words(line)
            .and_then(|words| words[1..].iter().try_fold(0, |all, name| Ok(all | bit(name)?)));
        let named: Subsystems = match named.and_then(|named| Ok(hub.keep_watching().map(|()| named)?)) {
            Ok(named) => named,
            Err(stop) => return self.refuse(stop, 0, line),
        };
        hub.snapshot();
        hub.look_at_files();
        is_ready(&mailbox.socket, PollFlags::OUT, DEAF).then_some(()).ok_or(Stop::Close)?;
        mailbox.wait_for(if named == 0 { Subsystems::MAX } else { named });
        Ok(())
    }
}
