//! `status --follow` and `events`, which print for as long as there is something to hear.

use std::io::{ErrorKind, Write};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::players::Players;
use super::print;
use crate::base::{Exit, Kind, Outcome, spawn, unix_time};
use crate::command::{Answer, EventsView, Reply, Status, StatusView};
use crate::ipc::{Connection, Name, Request};

/// How often a follower looks for players that have come.
const SEARCH_INTERVAL: Duration = Duration::from_millis(400);

fn say(line: &str) -> Outcome {
    print::to_stdout(|out| writeln!(out, "{line}"))
}

/// Follows the named player, or else whichever a plain `status` would reach.
pub fn status(players: &Players, request: &Request, view: &StatusView) -> Outcome<Exit> {
    let mut last: Option<String> = None;
    let mut show = |status: &Status| {
        let line = print::status_line(status, view);
        if last.as_ref() == Some(&line) {
            return Ok(());
        }
        say(last.insert(line).as_str())
    };
    let stays_with = |followed: &Name| {
        players.folder.suspended(followed).is_none()
            && (players.name.is_some() || !Connection::is_overtaken(&players.folder, followed))
    };
    loop {
        let Some((mut reply, mut player)) = first_answer(players, request)? else {
            show(&Status::default())?;
            thread::sleep(SEARCH_INTERVAL);
            continue;
        };
        player.set_timeout(SEARCH_INTERVAL)?;
        loop {
            if let Answer::Status(status) = std::mem::take(&mut reply.answer) {
                show(&status)?;
            }
            match player.line() {
                Ok(Some(line)) => reply = Reply::from_json(&line)?,
                Err(error) if error.kind() == ErrorKind::WouldBlock && stays_with(&player.name) => {}
                _ => break,
            }
        }
    }
}

/// Asks the player that is to be followed. It gives `None` if there is none, or if that has just quit.
fn first_answer(players: &Players, request: &Request) -> Outcome<Option<(Reply, Connection)>> {
    let Some(mut player) = players.to_follow()? else { return Ok(None) };
    match player.ask(request) {
        Ok(reply) => Ok(Some((reply, player))),
        Err(failure) if failure.kind == Kind::OtherVersion => Err(failure),
        Err(_) => Ok(None),
    }
}

/// The events of a player that has been asked for them, until it quits. One that drops this reader
/// says why.
fn events_of(player: Connection) -> impl Iterator<Item = Outcome<Value>> {
    player.into_lines().filter_map(|line| match serde_json::from_str::<Value>(&line) {
        Ok(event) if event.get("event").is_some() => Some(Ok(event)),
        _ => match Reply::from_json(&line) {
            Ok(mut reply) => reply.problems.pop().map(Err),
            Err(failure) => Some(Err(failure)),
        },
    })
}

pub fn events(player: Connection, view: &EventsView) -> Outcome {
    for event in events_of(player) {
        say(&view.line(event?))?;
    }
    Ok(())
}

/// Follows the named player, or else all. A new one is found a moment after it has started, so it is
/// asked for what has happened since this began.
pub fn events_of_all(players: &Players, view: &EventsView) -> Outcome<Exit> {
    let since = unix_time().as_secs_f64().to_string();
    let (sender, events) = crossbeam_channel::bounded(64);
    let mut followed: Vec<(Name, JoinHandle<()>)> = Vec::new();
    loop {
        followed.retain(|(_, thread)| !thread.is_finished());
        for name in players.folder.players() {
            let is_wanted = players.name.as_ref().is_none_or(|wanted| *wanted == name);
            if !is_wanted || followed.iter().any(|(known, _)| *known == name) {
                continue;
            }
            let Some(mut connection) = Connection::to(&players.folder, &name)? else { continue };
            let sender = sender.clone();
            let since = since.clone();
            let forward = move || {
                if connection.ask_words(&["events", "--since", &since]).is_ok() {
                    for event in events_of(connection) {
                        if sender.send(event).is_err() {
                            break;
                        }
                    }
                }
            };
            followed.push((name, spawn("follow", forward)?));
        }
        let deadline = Instant::now() + SEARCH_INTERVAL;
        while let Ok(event) = events.recv_deadline(deadline) {
            let event = event?;
            if view.admits(&event) {
                say(&view.line(event))?;
            }
        }
    }
}
