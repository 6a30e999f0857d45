//! Reaching a player: choosing it, starting it if need be, and speaking to it.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::process::{self, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use super::{ATTACHED, CWD, Name, SOURCES, SocketFolder};
use crate::base::{Exit, Failure, Kind, Outcome, limits, spawn, text, words};
use crate::command::{Answer, PlayerListing, Reply};

const START_TIMEOUT: Duration = Duration::from_secs(5);
/// Sources are sent in lines of about this size.
const SOURCE_LINE_BYTES: usize = 64 << 10;

/// A command as a shell gave it.
#[derive(Default)]
pub struct Request {
    pub words: Vec<OsString>,
    /// These come from a piped list.
    pub sources: Vec<OsString>,
    /// Whether standard input goes along as the sound.
    pub attach: bool,
}

pub struct Connection {
    pub name: Name,
    reader: BufReader<UnixStream>,
    /// The start of a line whose end had not come in time.
    partial: Vec<u8>,
}

impl Connection {
    /// `None` if no such player is running. One that is suspended would accept, and never answer.
    pub fn to(folder: &SocketFolder, name: &Name) -> Outcome<Option<Self>> {
        if folder.suspended(name).is_some() {
            return Ok(None);
        }
        let path = folder.socket(name);
        match UnixStream::connect(&path) {
            Ok(stream) => {
                Ok(Some(Self { name: name.clone(), reader: BufReader::new(stream), partial: Vec::new() }))
            }
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::NotFound | ErrorKind::ConnectionRefused | ErrorKind::NotADirectory
                ) =>
            {
                Ok(None)
            }
            Err(error) => Err(Failure::io(format!("cannot connect to {}", path.display()), &error)),
        }
    }

    /// The running player that last started music, else `main`.
    pub fn to_latest(folder: &SocketFolder) -> Outcome<Option<Self>> {
        for name in folder.by_latest_music() {
            if let Some(connection) = Self::to_or_forget(folder, &name)? {
                return Ok(Some(connection));
            }
        }
        Self::to(folder, &Name::main())
    }

    /// The running players of scripts, by name.
    pub fn to_scripts(folder: &SocketFolder) -> Outcome<Vec<Self>> {
        let mut scripts = Vec::new();
        for name in folder.scripts() {
            if let Some(script) = Self::to_or_forget(folder, &name)? {
                scripts.push(script);
            }
        }
        Ok(scripts)
    }

    /// Clears away the files of a foreground player that has died, as no other will take its name.
    fn to_or_forget(folder: &SocketFolder, name: &Name) -> Outcome<Option<Self>> {
        let connection = Self::to(folder, name)?;
        if connection.is_none() && name.pid().is_some() && folder.suspended(name).is_none() {
            folder.forget(name);
        }
        Ok(connection)
    }

    /// Whether another running player has started music since this one did. A script gives way to any other.
    pub fn is_overtaken(folder: &SocketFolder, name: &Name) -> bool {
        if folder.is_script(name) {
            return matches!(Self::to_latest(folder), Ok(Some(other)) if other.name != *name);
        }
        let mut later = folder.by_latest_music().into_iter().take_while(|other| other != name);
        later.any(|other| matches!(Self::to(folder, &other), Ok(Some(_))))
    }

    /// Every running player but those of scripts, the likeliest first.
    pub fn to_each(folder: &SocketFolder) -> impl Iterator<Item = Self> {
        let mut names = folder.by_latest_music();
        for name in
            std::iter::once(Name::main()).chain(folder.players()).filter(|name| !folder.is_script(name))
        {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names.into_iter().filter_map(|name| Self::to(folder, &name).ok().flatten())
    }

    /// Asks a question that has no sources and no sound.
    pub fn ask_words(&mut self, words: &[&str]) -> Outcome<Reply> {
        self.ask(&Request { words: words.iter().map(OsString::from).collect(), ..Request::default() })
    }

    /// Sends a line and leaves, with no wait for its answer.
    pub fn tell(mut self, line: &str) {
        let _ = self.send(line);
    }

    /// Starts a background player. Of several that race for the name, all but one leave quietly.
    pub fn to_new(folder: &SocketFolder, name: &Name) -> Outcome<Self> {
        let begun = Instant::now();
        loop {
            launch(name)?;
            for _ in 0..20 {
                if let Some(connection) = Self::to(folder, name)? {
                    return Ok(connection);
                }
                thread::sleep(Duration::from_millis(5));
            }
            if begun.elapsed() > START_TIMEOUT {
                return Err(Failure::new(format!("the player `{name}` holds its lock but does not answer")));
            }
        }
    }

    pub fn ask(&mut self, request: &Request) -> Outcome<Reply> {
        let mut line = String::new();
        for (place, source) in request.sources.iter().enumerate() {
            line += &format!(" {}", words::quote(source));
            if line.len() > SOURCE_LINE_BYTES || place + 1 == request.sources.len() {
                self.send(&format!("{SOURCES}{}", std::mem::take(&mut line)))?;
                if let Some(problem) = self.reply()?.problems.pop() {
                    return Err(problem);
                }
            }
        }
        let mut all: Vec<OsString> = Vec::new();
        if let Ok(folder) = std::env::current_dir() {
            all.extend([CWD.into(), folder.into()]);
        }
        if request.attach {
            all.push(ATTACHED.into());
        }
        all.extend_from_slice(&request.words);
        self.send(&words::join(&all))?;
        if request.attach {
            // The player may refuse the sound half way, so the answer is read meanwhile.
            let mut stream = self.reader.get_ref().try_clone()?;
            spawn("attach", move || {
                let _ = io::copy(&mut io::stdin(), &mut stream);
                let _ = stream.shutdown(Shutdown::Write);
            })?;
        }
        self.reply()
    }

    fn send(&mut self, line: &str) -> Outcome {
        if line.len() > limits::LINE_BYTES {
            return Err(limits::line_too_long());
        }
        // If the player has closed the connection, its last word or the lack of one says why.
        let _ = self.reader.get_ref().write_all(format!("{line}\n").as_bytes());
        Ok(())
    }

    fn reply(&mut self) -> Outcome<Reply> {
        let gone = || Failure::with_exit(Exit::NoPlayer, "the player has quit");
        Reply::from_json(&self.line().ok().flatten().ok_or_else(gone)?)
    }

    /// The next line, or `None` once the player has gone.
    pub fn line(&mut self) -> io::Result<Option<String>> {
        self.reader.read_until(b'\n', &mut self.partial)?;
        let mut line = std::mem::take(&mut self.partial);
        if line.pop() != Some(b'\n') {
            return Ok(None);
        }
        Ok(Some(String::from_utf8_lossy(&line).into()))
    }

    /// The lines end when the player has gone.
    pub fn into_lines(mut self) -> impl Iterator<Item = String> {
        std::iter::from_fn(move || self.line().ok().flatten())
    }

    /// A second handle, with which another thread can end the connection.
    pub fn socket(&self) -> Outcome<UnixStream> {
        Ok(self.reader.get_ref().try_clone()?)
    }

    /// Makes `line` give up with an error after this long. It can then be called again.
    pub fn set_timeout(&self, timeout: Duration) -> Outcome {
        Ok(self.reader.get_ref().set_read_timeout(Some(timeout))?)
    }
}

/// The `players` command: every running player, by name.
pub fn list_players() -> Outcome<Vec<PlayerListing>> {
    let folder = SocketFolder::open()?;
    let describe = |name: Name| {
        if let Some(pid) = folder.suspended(&name) {
            return Some(PlayerListing {
                name: name.to_string(),
                pid: Some(pid),
                state: "suspended".into(),
                track: None,
            });
        }
        let mut player = Connection::to(&folder, &name).ok()??;
        player.set_timeout(START_TIMEOUT).ok()?;
        let status = match player.ask_words(&["status"]).map(|reply| reply.answer) {
            Ok(Answer::Status(status)) => status,
            Err(failure) if failure.kind == Kind::OtherVersion => {
                let state = "outdated".into();
                return Some(PlayerListing { name: name.to_string(), pid: None, state, track: None });
            }
            _ => return None,
        };
        Some(PlayerListing {
            name: name.to_string(),
            pid: status.pid,
            state: status.state.name().into(),
            track: status.track,
        })
    };
    let mut players: Vec<_> = folder.players().into_iter().filter_map(describe).collect();
    players.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(players)
}

/// Runs `segue serve` detached, until it is listening or has given up. Its standard error is a pipe
/// that it closes once it is ready, so that the cause of a failure reaches the caller.
fn launch(name: &Name) -> Outcome {
    let cannot = |error| Failure::io("cannot start the player", &error);
    let mut serve = process::Command::new(std::env::current_exe().map_err(cannot)?);
    serve.args(["serve", "--on-demand", "--name", &name.to_string()]).current_dir("/");
    let mut child =
        serve.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().map_err(cannot)?;
    let mut said = String::new();
    if let Some(mut pipe) = child.stderr.take() {
        pipe.read_to_string(&mut said).map_err(cannot)?;
    }
    let lines: Vec<_> = said.lines().map(|line| line.strip_prefix("segue: ").unwrap_or(line)).collect();
    // A player that only warns is running, and has no terminal of its own to say it on.
    if lines.iter().all(|line| line.starts_with("warning: ")) {
        for warning in lines {
            text::complain(warning);
        }
        return Ok(());
    }
    let exit = Exit::of_failure(child.wait().map_err(cannot)?.code().unwrap_or(1));
    Err(Failure::with_exit(exit, lines.join("; ")))
}
