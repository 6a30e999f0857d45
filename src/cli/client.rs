//! A command from the shell: finds its player, sends it, and prints the answer.

use std::ffi::OsString;
use std::io::{self, IsTerminal};

use super::{follow, input, library, print};
use crate::base::{Exit, Failure, Kind, Outcome, text};
use crate::command::{Add, Answer, Command, Fx, Reply, WaitFor};
use crate::ipc::{Connection, Folder, Name, Request, list_players};
use crate::lookup;
use crate::output::list_devices;
use crate::player::Store;

pub fn send(command: Command, words: Vec<OsString>, name: Option<Name>) -> Outcome<Exit> {
    command.check()?;
    let is_excused = |exit| {
        matches!(&command, Command::Fx(fx) if fx.is_optional())
            && matches!(exit, Exit::NoPlayer | Exit::NoDevice)
    };
    let reply = match &command {
        Command::Info { sources, sort, reading, loudness, .. } => {
            lookup::info(sources, std::env::current_dir().ok().as_deref(), (*sort, *reading), *loudness)
        }
        Command::Chapters { source: Some(source), .. } => {
            lookup::chapters(source, std::env::current_dir().ok().as_deref()).into()
        }
        Command::Devices(_) => Answer::Devices { devices: list_devices()? }.into(),
        Command::Players(_) => Answer::Players { players: list_players()? }.into(),
        _ => {
            let (request, players) = (request(&command, words)?, Players { folder: Folder::open()?, name });
            let (folder, name) = (&players.folder, players.name.as_ref());
            match &command {
                Command::Status(view) if view.follow => return follow::status(folder, name, &request, view),
                Command::Events(view) if view.follow => return follow::events_of_all(folder, name, view),
                Command::Status(view) if view.idle.is_some() && players.find(&command)?.is_none() => {
                    Answer::Status(Box::default()).into()
                }
                Command::Add(add) => players.add(add, &command, &request)?,
                _ => match players.ask(&command, &request).unwrap_or_else(Reply::from) {
                    reply if is_excused(reply.exit()) => Reply::default(),
                    reply => reply,
                },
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
        // Any first scan is shown here, and a query that finds nothing starts no player.
        Command::Add(add) if add.selection.search.is_some() => {
            let index = library::showing_progress(crate::library::ready).0?;
            add.selection.search.iter().try_for_each(|query| lookup::matches(&index, query).map(drop))?;
        }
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
        Command::Include { file, .. } => {
            file.metadata().map_err(|error| Failure::usage(Failure::io(file.display(), &error)))?;
        }
        Command::Fx(Fx::Play(fire)) => request.attach = fire.sound == "-",
        Command::Insert { sound, .. } => request.attach = sound == "-",
        Command::Queue(view) if !view.all_tags && !io::stdout().is_terminal() => {
            request.words.insert(1, "--all-tags".into())
        }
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
        let mut reply = self.ask(command, request)?;
        if matches!(reply.answer, Answer::Added { added: 0, .. }) {
            reply.problems.extend(library::suggest_a_search("add ", sources));
        }
        if matches!(reply.answer, Answer::Added { added: 1.., .. }) {
            lookup::plainly_unplayable(sources, add.selection.reading)
                .iter()
                .for_each(|fault| text::complain(format!("warning: {fault}")));
        }
        Ok(reply)
    }

    fn ask(&self, command: &Command, request: &Request) -> Outcome<Reply> {
        let name = self.name.clone().unwrap_or_else(Name::main);
        let starts_one = || match command {
            Command::Toggle(_) => Store::has_queue(&name.to_string()),
            _ => matches!(
                command,
                Command::Add(_)
                    | Command::Resume(_)
                    | Command::Include { .. }
                    | Command::Fx(Fx::Play(_) | Fx::Load { .. })
            ),
        };
        let mut tries = 0;
        let (mut connection, reply) = loop {
            let mut connection = match self.find(command)? {
                Some(connection) => connection,
                None if starts_one() && self.folder.suspended(&name).is_none() => {
                    Connection::to_new(&self.folder, &name)?
                }
                None => return Err(self.why_none(&name)),
            };
            tries += 1;
            // A player that was just quitting has carried out nothing, so the next one is asked.
            match connection.ask(request).unwrap_or_else(Reply::from) {
                reply if reply.exit() == Exit::NoPlayer && starts_one() && !request.attach && tries < 3 => {
                    while let Ok(Some(_)) = connection.line() {}
                }
                // Every version knows `quit`, which is the way out of a player of another.
                reply
                    if matches!(command, Command::Quit)
                        && reply.problems.iter().any(|it| it.kind == Kind::OtherVersion) =>
                {
                    break (connection, Reply::default());
                }
                reply => break (connection, reply),
            }
        };
        match command {
            Command::Events(view) if reply.problems.is_empty() => follow::events(connection, view)?,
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
        let (called, flag) = self
            .name
            .as_ref()
            .map(|_| (format!(" called `{name}`"), format!(" --name {name}")))
            .unwrap_or_default();
        let message = match Store::has_queue(&name.to_string()) {
            true => {
                format!("no player{called} is running; `segue resume{flag}` goes on with the saved queue")
            }
            false => format!("no player{called} is running; `segue add{flag} SOURCE` starts one"),
        };
        Failure::with_exit(Exit::NoPlayer, message)
    }

    fn find(&self, command: &Command) -> Outcome<Option<Connection>> {
        let (id, group, every_voice) = match command {
            Command::Fx(fx) => (fx.id(), fx.group(), false),
            Command::Wait { what: WaitFor::Fx, id } => (id.as_deref(), None, true),
            _ => (None, None, false),
        };
        let found = match (&self.name, command) {
            (Some(name), _) => return Connection::to(&self.folder, name),
            (None, Command::Add(_)) => return Connection::to(&self.folder, &Name::main()),
            (None, Command::Go { .. }) => self.one_that_waits()?,
            (None, _) if id.or(group).is_none() && !every_voice => None,
            (None, _) => self.owner_of(id, group),
        };
        found.map_or_else(|| Connection::to_latest(&self.folder), |player| Ok(Some(player)))
    }

    /// `go` is the one command that finds a script's player unasked, if only one can be meant.
    fn one_that_waits(&self) -> Outcome<Option<Connection>> {
        let waits = |player: &mut Connection| {
            let answer = player.ask_words(&["status"]).map(|reply| reply.answer);
            matches!(answer, Ok(Answer::Status(status)) if status.waiting_for.is_some())
        };
        let players =
            self.folder.players().into_iter().filter_map(|name| Connection::to(&self.folder, &name).ok()?);
        let mut waiting: Vec<_> =
            players.filter_map(|mut player| waits(&mut player).then_some(player)).collect();
        match waiting.len() {
            ..=1 => Ok(waiting.pop()),
            _ => Err(Failure::usage("several scripts are waiting; choose one with --name")),
        }
    }

    /// The player with a voice of that id or group, or failing that one that remembers the id.
    fn owner_of(&self, id: Option<&str>, group: Option<&str>) -> Option<Connection> {
        let mut players: Vec<_> = Connection::to_each(&self.folder).collect();
        if players.len() < 2 {
            return players.pop();
        }
        let has_voice =
            |player: &mut Connection| match player.ask_words(&["fx", "list"]).map(|reply| reply.answer) {
                Ok(Answer::Effects { voices, .. }) => voices.iter().any(|voice| {
                    id.is_none_or(|id| voice.id == id) && (group.is_none() || voice.group.as_deref() == group)
                }),
                _ => false,
            };
        let remembers = |player: &mut Connection| {
            id.is_some_and(|id| {
                player.ask_words(&["fx", "knows", "--", id]).is_ok_and(|reply| reply.problems.is_empty())
            })
        };
        let place =
            players.iter_mut().position(has_voice).or_else(|| players.iter_mut().position(remembers))?;
        Some(players.swap_remove(place))
    }
}
