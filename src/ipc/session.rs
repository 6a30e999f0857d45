//! One client's connection, from the player's side.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Cursor, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Weak;
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;
use rustix::event::{PollFd, PollFlags, Timespec};

use super::{ATTACHED, CWD, SOURCES};
use crate::base::{Failure, Outcome, limits, text};
use crate::command::{self, Answer, Command, Reply, State, Status, words};
use crate::player::{Caller, Notice, Remote};
use crate::source::Input;

pub(super) struct Session {
    player: Remote,
    busy: Weak<()>,
    /// For the next `add`.
    sources: Vec<OsString>,
    source_bytes: u64,
}

struct Line {
    command: Command,
    folder: Option<PathBuf>,
    attached: bool,
}

impl Session {
    pub fn new(player: Remote, busy: Weak<()>) -> Self {
        Self { player, busy, sources: Vec::new(), source_bytes: 0 }
    }

    /// Answers each line until the client is done. An error is only ever the connection's.
    pub fn serve(mut self, stream: &UnixStream) -> io::Result<()> {
        let (mut reader, mut bytes) = (BufReader::new(stream), Vec::new());
        loop {
            bytes.clear();
            if reader.by_ref().take(limits::LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? == 0 {
                return Ok(());
            }
            if bytes.pop_if(|last| *last == b'\n').is_none() && bytes.len() > limits::LINE_BYTES {
                send(stream, Reply::from(limits::line_too_long()).into_json())?;
                reader.skip_until(b'\n')?;
                continue;
            }
            let _busy = self.busy.upgrade();
            let reply = match self.parse(&bytes) {
                Err(failure) => failure.into(),
                Ok(None) => Answer::Done.into(),
                Ok(Some(Line { command: Command::Events, .. })) => return self.stream_events(stream),
                Ok(Some(Line { command: Command::Status { follow: true, format, .. }, .. })) => {
                    return self
                        .stream_status(stream, format.is_some_and(|format| format.contains("{position}")));
                }
                Ok(Some(Line { command, folder, attached })) => {
                    let rest = || {
                        stream
                            .try_clone()
                            .map(|rest| Input::from_pipe(Cursor::new(reader.buffer().to_vec()).chain(rest)))
                    };
                    let caller = Caller {
                        folder: folder.as_deref(),
                        piped: attached.then(rest).transpose()?,
                        ..Caller::default()
                    };
                    let reply = self.player.run(command, caller, || has_left(stream));
                    if attached {
                        return send(stream, reply.into_json());
                    }
                    reply
                }
            };
            send(stream, reply.into_json())?;
        }
    }

    /// `None` for a line that holds no command.
    fn parse(&mut self, bytes: &[u8]) -> Outcome<Option<Line>> {
        let mut words =
            words::split(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))?.into_iter().peekable();
        if words.next_if(|word| word == SOURCES).is_some() {
            self.source_bytes += bytes.len() as u64;
            if self.sources.len() + words.len() > limits::QUEUE_ENTRIES {
                return Err(limits::too_many_entries());
            }
            if self.source_bytes > limits::TEXT_FILE_BYTES {
                return Err(limits::text_too_big().about("the list of sources"));
            }
            self.sources.extend(words);
            return Ok(None);
        }
        if words.peek().is_none() {
            return Ok(None);
        }
        let no_folder = || Failure::usage(format!("{CWD} needs a folder"));
        let folder =
            words.next_if(|word| word == CWD).map(|_| words.next().ok_or_else(no_folder)).transpose()?;
        let attached = words.next_if(|word| word == ATTACHED).is_some();
        // An `add` that is refused uses them up too, or the one after it would play them.
        let mut sources = Vec::new();
        if words.peek().is_some_and(|verb| verb == "add" || verb == "play") {
            (sources, self.source_bytes) = (std::mem::take(&mut self.sources), 0);
        }
        let mut command = command::parse(words.collect())?;
        if let Command::Add(add) = &mut command {
            add.selection.sources.extend(sources);
        }
        Ok(Some(Line { command, folder: folder.map(PathBuf::from), attached }))
    }

    fn stream_events(&self, stream: &UnixStream) -> io::Result<()> {
        // Jobs run in order, so whatever the client does after this answer is among the notices.
        let notices = self.player.subscribe();
        send(stream, Reply::default().into_json())?;
        loop {
            match notices.recv_timeout(Remote::PATIENCE) {
                Ok(Notice::Event(event)) => send(stream, text::json(&event))?,
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) if !has_left(stream) => {}
                Err(_) => return Ok(()),
            }
        }
    }

    fn stream_status(&self, stream: &UnixStream, with_position: bool) -> io::Result<()> {
        let notices = self.player.subscribe();
        let mut last = None;
        while let Ok(status) = self.player.status() {
            let ticking = with_position && status.state == State::Playing;
            let still = Status { position: 0.0, stops_in: status.stops_in.and(Some(0.0)), ..status.clone() };
            if last.replace(still.clone()) != Some(still) {
                send(stream, Reply::from(Answer::Status(Box::new(status))).into_json())?;
            }
            match notices.recv_timeout(if ticking { Duration::from_secs(1) } else { Remote::PATIENCE }) {
                Ok(first) => last = last.filter(|_| !Notice::drain_finds_seek(first, &notices)),
                Err(RecvTimeoutError::Timeout) if !has_left(stream) => last = last.filter(|_| !ticking),
                Err(_) => break,
            }
        }
        Ok(())
    }
}

fn send(mut stream: &UnixStream, line: String) -> io::Result<()> {
    stream.write_all((line + "\n").as_bytes())
}

/// A client that has only finished writing is still there to read.
fn has_left(stream: &UnixStream) -> bool {
    let mut watched = [PollFd::new(stream, PollFlags::empty())];
    rustix::event::poll(&mut watched, Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
}
