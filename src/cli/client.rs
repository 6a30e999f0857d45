//! A command from the shell: finds its player, sends it, and prints the answer.

use std::ffi::OsString;
use std::io::{self, IsTerminal};

use super::players::Players;
use super::{follow, history, input, library, playlists, print, search};
use crate::base::{Exit, Failure, Kind, Outcome, text};
use crate::command::{Add, Answer, Command, Fx, Reply};
use crate::ipc::{Connection, Name, Request, SocketFolder, list_players};
use crate::lookup;
use crate::output::list_devices;
use crate::player::StateStore;
use crate::playlist::stored;

/// How many players in a row may turn out to be quitting.
const MAX_TRIES: usize = 3;

pub fn send(command: Command, words: Vec<OsString>, name: Option<Name>) -> Outcome<Exit> {
    command.check()?;
    let folder = std::env::current_dir().ok();
    let folder = folder.as_deref();
    let reply = match &command {
        Command::Info(info) => lookup::info(info, folder, &lookup::Asker::default())?,
        Command::Playlists(command) if !command.needs_a_player() => playlists::playlists(command.clone())?,
        Command::Chapters { source: Some(source), .. } => {
            lookup::chapters(source, folder, &lookup::Asker::default()).into()
        }
        Command::Lyrics { source: Some(source), encoding, .. } => {
            lookup::lyrics(source, folder, *encoding, lookup::LYRICS_TIMEOUT).into()
        }
        Command::Rating(rating) if !rating.sources().is_empty() => history::rating(rating),
        Command::Bookmarks(command) => lookup::bookmarks(command, folder).into(),
        Command::Devices(_) => Answer::Devices { devices: list_devices()? }.into(),
        Command::Players(_) => Answer::Players { players: list_players()? }.into(),
        _ => {
            let request = request(&command, words)?;
            let players = Players { folder: SocketFolder::open()?, name };
            match &command {
                Command::Status(view) if view.follow => return follow::status(&players, &request, view),
                Command::Events(view) if view.follow => return follow::events_of_all(&players, view),
                Command::Status(view) if view.idle.is_some() && players.to_follow()?.is_none() => {
                    Answer::Status(Box::default()).into()
                }
                Command::Add(add) => ask_to_add(&players, add, &command, &request)?,
                _ => {
                    let reply = ask(&players, &command, &request).unwrap_or_else(Reply::from);
                    if is_excused(&command, reply.exit()) { Reply::default() } else { reply }
                }
            }
        }
    };
    let exit = reply.exit();
    for problem in &reply.problems {
        text::complain(problem);
    }
    match print::to_stdout(|out| print::answer(out, &command, reply.answer)) {
        Err(failure) if failure.exit != Exit::Done => Err(failure),
        _ => Ok(exit),
    }
}

fn is_excused(command: &Command, exit: Exit) -> bool {
    matches!(command, Command::Fx(fx) if fx.is_optional()) && matches!(exit, Exit::NoPlayer | Exit::NoDevice)
}

fn request(command: &Command, words: Vec<OsString>) -> Outcome<Request> {
    let mut request = Request { words, ..Request::default() };
    match command {
        // Any first scan is shown here, and a query that finds nothing starts no player.
        Command::Add(add) if add.selection.search.is_some() => {
            let index = library::ready()?;
            if let Some(query) = &add.selection.search {
                lookup::matches(&index, query)?;
            }
        }
        // A wrong name or wrong usage should start no player.
        Command::Add(add) => {
            if let Some(name) = &add.selection.playlist {
                stored::existing(name)?;
                return Ok(request);
            }
            if add.selection.sources.is_empty() {
                request.sources = input::piped_list()?;
            }
            Add::check_sources(sources(add, &request))?;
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

fn sources<'a>(add: &'a Add, request: &'a Request) -> &'a [OsString] {
    if request.sources.is_empty() { &add.selection.sources } else { &request.sources }
}

/// A file that cannot be played now is still queued, as it may be whole when its turn comes.
fn ask_to_add(players: &Players, add: &Add, command: &Command, request: &Request) -> Outcome<Reply> {
    let sources = sources(add, request);
    let mut reply = ask(players, command, request)?;
    match reply.answer {
        Answer::Added { added: 0, .. } => {
            if let Some(hint) = search::suggest_a_search("add ", sources) {
                reply.problems.push(hint);
            }
        }
        Answer::Added { .. } => {
            for fault in lookup::plainly_unplayable(sources, add.selection.reading) {
                text::complain(format!("warning: {fault}"));
            }
        }
        _ => {}
    }
    Ok(reply)
}

fn starts_a_player(command: &Command, name: &Name) -> bool {
    match command {
        Command::Toggle(_) => StateStore::has_queue(&name.to_string()),
        Command::Add(_) | Command::Resume(_) | Command::Include { .. } => true,
        Command::Fx(fx) => matches!(fx, Fx::Play(_) | Fx::Load { .. }),
        _ => false,
    }
}

fn ask(players: &Players, command: &Command, request: &Request) -> Outcome<Reply> {
    let name = players.name.clone().unwrap_or_else(Name::main);
    let mut tries = 0;
    loop {
        let mut connection = match players.find(command)? {
            Some(connection) => connection,
            None if starts_a_player(command, &name) && players.folder.suspended(&name).is_none() => {
                Connection::to_new(&players.folder, &name)?
            }
            None => return Err(players.why_none()),
        };
        tries += 1;
        let mut reply = connection.ask(request).unwrap_or_else(Reply::from);
        // A player that was just quitting has carried out nothing, so the next one is asked.
        let was_quitting = reply.exit() == Exit::NoPlayer;
        if was_quitting && starts_a_player(command, &name) && !request.attach && tries < MAX_TRIES {
            wait_until_gone(connection);
            continue;
        }
        match command {
            Command::Events(view) if reply.problems.is_empty() => follow::events(connection, view)?,
            Command::Quit => {
                // Every version knows `quit`, which is the way out of a player of another.
                if reply.problems.iter().any(|problem| problem.kind == Kind::OtherVersion) {
                    reply = Reply::default();
                }
                wait_until_gone(connection);
            }
            _ => {}
        }
        return Ok(reply);
    }
}

/// The connection ends when the player's process does.
fn wait_until_gone(mut connection: Connection) {
    while let Ok(Some(_)) = connection.line() {}
}
