//! A command from the shell: finds its player, sends it, and prints the answer.

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::thread;
use std::time::Duration;

use super::{input, print};
use crate::base::{Exit, Failure, Outcome, text};
use crate::command::{Add, Answer, Command, Fx, Json, Reply, Status, WaitFor};
use crate::ipc::{Connection, Folder, Name, Request};
use crate::output::list_devices;
use crate::player;

/// How often `status --follow` looks for a player to change to.
const FOLLOW_GLANCE: Duration = Duration::from_millis(400);

pub fn send(command: Command, words: Vec<OsString>, name: Option<Name>) -> Outcome<Exit> {
    command.check()?;
    let reply = match &command {
        Command::Info { sources, reading, .. } => {
            player::info(sources, std::env::current_dir().ok().as_deref(), *reading)
        }
        Command::Devices(_) => Answer::Devices { devices: list_devices()? }.into(),
        _ => {
            let (request, players) = (request(&command, words)?, Players { folder: Folder::open()?, name });
            match &command {
                Command::Status { follow: true, json, format } => {
                    return players.follow(&request, *json, format.as_deref());
                }
                Command::Add(add) => players.add(add, &command, &request)?,
                _ => players.ask(&command, &request)?,
            }
        }
    };
    let exit = reply.exit();
    reply.problems.iter().for_each(text::complain);
    match print::to_stdout(|out| print::answer(out, &command, reply.answer)) {
        Err(failure) if failure.exit != Exit::Done => Err(failure),
        _ => Ok(exit),
    }
}

fn request(command: &Command, words: Vec<OsString>) -> Outcome<Request> {
    let mut request = Request { words, ..Request::default() };
    match command {
        Command::Add(add) => {
            if add.selection.sources.is_empty() {
                request.sources = input::piped_list()?;
            }
            // Wrong usage should start no player.
            Add::check_sources(if request.sources.is_empty() {
                &add.selection.sources
            } else {
                &request.sources
            })?;
        }
        Command::Fx(Fx::Play(fire)) => request.attach = fire.sound == "-",
        Command::Insert { sound, .. } => request.attach = sound == "-",
        _ => {}
    }
    Ok(request)
}

struct Players {
    folder: Folder,
    /// The one that the user named.
    name: Option<Name>,
}

impl Players {
    /// A file that cannot be played now is still queued, as it may be whole when its turn comes.
    fn add(&self, add: &Add, command: &Command, request: &Request) -> Outcome<Reply> {
        let sources = if request.sources.is_empty() { &add.selection.sources } else { &request.sources };
        let faults = || player::plainly_unplayable(sources, add.selection.reading, add.replace);
        // A queue is not given up for nothing.
        if let Some(problems) = add.replace.then(faults).filter(|faults| faults.len() == sources.len()) {
            return Ok(Reply { problems, ..Reply::default() });
        }
        let reply = self.ask(command, request)?;
        if matches!(reply.answer, Answer::Added { added: 1.. }) {
            faults().iter().for_each(|fault| text::complain(format!("warning: {fault}")));
        }
        Ok(reply)
    }

    fn ask(&self, command: &Command, request: &Request) -> Outcome<Reply> {
        let starts_one = matches!(
            command,
            Command::Add(_) | Command::Resume(_) | Command::Fx(Fx::Play(_) | Fx::Load { .. })
        );
        let mut tries = 0;
        let (mut connection, reply) = loop {
            let name = self.name.clone().unwrap_or_else(Name::main);
            let mut connection = match self.find(command)? {
                Some(connection) => connection,
                None if starts_one && self.folder.suspended(&name).is_none() => {
                    Connection::to_new(&self.folder, &name)?
                }
                None => return Err(self.why_none(&name)),
            };
            tries += 1;
            // A player that was just quitting has carried out nothing, so the next one is asked.
            match connection.ask(request).unwrap_or_else(Reply::from) {
                reply if reply.exit() == Exit::NoPlayer && starts_one && !request.attach && tries < 3 => {
                    while let Ok(Some(_)) = connection.line() {}
                }
                reply => break (connection, reply),
            }
        };
        match command {
            Command::Events if reply.problems.is_empty() => {
                while let Ok(Some(line)) = connection.line() {
                    print::to_stdout(|out| writeln!(out, "{line}"))?;
                }
            }
            // The connection ends when the process does.
            Command::Quit => while let Ok(Some(_)) = connection.line() {},
            _ => {}
        }
        Ok(reply)
    }

    /// Why no player was found, where `name` was the last resort.
    fn why_none(&self, name: &Name) -> Failure {
        let others = if self.name.is_none() { self.folder.by_latest_music() } else { Vec::new() };
        let suspended = |name| Some((name, self.folder.suspended(name)?));
        if let Some((name, pid)) = std::iter::once(name).chain(&others).find_map(suspended) {
            return Failure::new(format!(
                "the player `{name}` is suspended; `fg` or `kill -CONT {pid}` lets it go on"
            ));
        }
        let message = match self.name {
            Some(_) => {
                format!("no player called `{name}` is running; `segue add --name {name} SOURCE` starts one")
            }
            None => "no player is running; `segue add SOURCE` starts one".into(),
        };
        Failure::with_exit(Exit::NoPlayer, message)
    }

    fn find(&self, command: &Command) -> Outcome<Option<Connection>> {
        let (id, every_voice) = match command {
            Command::Fx(fx) => (fx.id(), false),
            Command::Wait { what: WaitFor::Fx, id } => (id.as_deref(), true),
            _ => (None, false),
        };
        match (&self.name, command) {
            (Some(name), _) => Connection::to(&self.folder, name),
            (None, Command::Add(_)) => Connection::to(&self.folder, &Name::main()),
            (None, _) if id.is_none() && !every_voice => Connection::to_latest(&self.folder),
            (None, _) => {
                self.owner_of(id).map_or_else(|| Connection::to_latest(&self.folder), |owner| Ok(Some(owner)))
            }
        }
    }

    /// The player with a voice of that id, or failing that one that remembers the id.
    fn owner_of(&self, id: Option<&str>) -> Option<Connection> {
        let mut players: Vec<_> = Connection::to_each(&self.folder).collect();
        if players.len() < 2 {
            return players.pop();
        }
        let ask = |player: &mut Connection, words: &[&str]| {
            player.ask(&Request { words: words.iter().map(OsString::from).collect(), ..Request::default() })
        };
        let has_voice = |player: &mut Connection| match ask(player, &["fx", "list"]).map(|reply| reply.answer)
        {
            Ok(Answer::Effects { voices, .. }) => {
                voices.iter().any(|voice| id.is_none_or(|id| voice.id == id))
            }
            _ => false,
        };
        // No player has such a voice by then, so stopping it only asks whether the id is known.
        let remembers = |player: &mut Connection| {
            id.is_some_and(|id| {
                ask(player, &["fx", "stop", "--", id]).is_ok_and(|reply| reply.problems.is_empty())
            })
        };
        let place =
            players.iter_mut().position(has_voice).or_else(|| players.iter_mut().position(remembers))?;
        Some(players.swap_remove(place))
    }

    fn follow(&self, request: &Request, json: bool, format: Option<&str>) -> Outcome<Exit> {
        let mut last = None;
        let mut show = |status: &Status| {
            let line = print::status_line(status, json, format);
            if last.replace(line.clone()).as_ref() == Some(&line) {
                Ok(())
            } else {
                print::to_stdout(|out| writeln!(out, "{line}"))
            }
        };
        let choose = || self.find(&Command::Queue(Json { json: false }));
        loop {
            let Some((mut player, mut reply)) =
                choose()?.and_then(|mut player| player.ask(request).ok().map(|reply| (player, reply)))
            else {
                show(&Status::default())?;
                thread::sleep(FOLLOW_GLANCE);
                continue;
            };
            player.set_patience(FOLLOW_GLANCE)?;
            loop {
                if let Answer::Status(status) = std::mem::take(&mut reply.answer) {
                    show(&status)?;
                }
                match player.line() {
                    Ok(Some(line)) => reply = Reply::from_json(&line)?,
                    Err(error) if error.kind() == ErrorKind::WouldBlock && self.stays_with(&player.name) => {}
                    _ => break,
                }
            }
        }
    }

    fn stays_with(&self, followed: &Name) -> bool {
        self.folder.suspended(followed).is_none()
            && (self.name.is_some() || !Connection::is_overtaken(&self.folder, followed))
    }
}
