//! The player that is shown: following it, finding the next when it goes, and asking it things.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use crossbeam_channel::Sender;
use serde_json::Value;

use super::messages::News;
use crate::base::{Failure, Kind, Outcome, lock, spawn};
use crate::command::{Answer, Reply};
use crate::ipc::{Connection, Name, Request, SocketFolder};

/// How often it looks for a player while there is none.
const SEARCH_INTERVAL: Duration = Duration::from_millis(400);

/// The connection that brings the status.
#[derive(Default)]
struct Following {
    wants_lyrics: bool,
    socket: Option<UnixStream>,
}

#[derive(Clone)]
pub struct ShownPlayer {
    folder: SocketFolder,
    /// The player that the user named.
    wanted: Option<Name>,
    attached: Arc<Mutex<Option<Name>>>,
    following: Arc<Mutex<Following>>,
}

impl ShownPlayer {
    /// Starts a player if none runs.
    pub fn start(folder: SocketFolder, wanted: Option<Name>, news: Sender<News>) -> Outcome<Self> {
        let link = Self { folder, wanted, attached: Arc::default(), following: Arc::default() };
        let mut found = link.connect(true)?;
        let follower = link.clone();
        spawn("follow", move || {
            loop {
                if let Some(player) = found {
                    // After a failure it looks for a player again, as it does when one has gone.
                    let _ = follower.follow(player, &news);
                }
                thread::sleep(SEARCH_INTERVAL);
                found = follower.connect(false).unwrap_or(None);
            }
        })?;
        Ok(link)
    }

    fn connect(&self, may_start: bool) -> Outcome<Option<Connection>> {
        let name = lock(&self.attached).clone().or(self.wanted.clone());
        let running = match &name {
            Some(name) => Connection::to(&self.folder, name)?,
            None => Connection::to_latest(&self.folder)?,
        };
        let name = name.unwrap_or_else(Name::main);
        match running {
            None if may_start && self.folder.suspended(&name).is_some() => {
                Err(Failure::new(format!("the player `{name}` is suspended; `fg` lets it go on")))
            }
            None if may_start => Connection::to_new(&self.folder, &name).map(Some),
            running => Ok(running),
        }
    }

    /// If the player has gone, this starts another.
    pub fn command(&self, request: &Request) -> Reply {
        match self.connect(true) {
            Ok(Some(mut player)) => player.ask(request).unwrap_or_else(Reply::from),
            Ok(None) => Failure::new("no player is running").into(),
            Err(failure) => failure.into(),
        }
    }

    /// Returns nothing if no player answers, and starts none.
    pub fn question(&self, words: &[&str]) -> Option<Answer> {
        Some(self.reply(words)?.answer)
    }

    /// The answer to a question, with what went wrong on the way to it.
    pub fn reply(&self, words: &[&str]) -> Option<Reply> {
        let Ok(Some(mut player)) = self.connect(false) else { return None };
        player.ask_words(words).ok()
    }

    /// Whether each line of the lyrics is to bring a status. A change ends the connection that brings
    /// them, so that `follow` asks anew.
    pub fn want_lyrics(&self, wants_lyrics: bool) {
        let mut following = lock(&self.following);
        if following.wants_lyrics != wants_lyrics {
            following.wants_lyrics = wants_lyrics;
            if let Some(socket) = following.socket.take() {
                let _ = socket.shutdown(Shutdown::Both);
            }
        }
    }

    /// Returns once the player has gone.
    fn follow(&self, mut player: Connection, news: &Sender<News>) -> Outcome {
        *lock(&self.attached) = Some(player.name.clone());
        if let Some(mut events) = Connection::to(&self.folder, &player.name)?
            && events.ask_words(&["events"]).is_ok()
        {
            let news = news.clone();
            spawn("events", move || forward_events(events, &news))?;
        }
        let _ = news.send(News::Attached);
        let name = player.name.clone();
        loop {
            self.forward_statuses(player, news)?;
            let has_gone = lock(&self.following).socket.take().is_some();
            if has_gone {
                break;
            }
            let Ok(Some(again)) = Connection::to(&self.folder, &name) else { break };
            player = again;
        }
        *lock(&self.attached) = None;
        let _ = news.send(News::Detached);
        Ok(())
    }

    /// The player sends a status whenever a field of the format changes, which for the position is each second.
    fn forward_statuses(&self, mut player: Connection, news: &Sender<News>) -> Outcome {
        let format = {
            let mut following = lock(&self.following);
            following.socket = Some(player.socket()?);
            if following.wants_lyrics { "{position}{lyric}" } else { "{position}" }
        };
        let first = player.ask_words(&["status", "--follow", "--keep", "--format", format]);
        if let Err(failure) = &first
            && failure.kind == Kind::OtherVersion
        {
            let _ = news.send(News::Problem(failure.message.clone()));
        }
        let later = player.into_lines().filter_map(|line| Reply::from_json(&line).ok());
        for reply in first.into_iter().chain(later) {
            if let Answer::Status(status) = reply.answer {
                let _ = news.send(News::Status(status));
            }
        }
        Ok(())
    }
}

fn forward_events(events: Connection, news: &Sender<News>) {
    for line in events.into_lines() {
        if let Some(event) = news_of_event(&line)
            && news.send(event).is_err()
        {
            return;
        }
    }
}

fn news_of_event(line: &str) -> Option<News> {
    let event: Value = serde_json::from_str(line).ok()?;
    match event["event"].as_str()? {
        "error" => Some(News::Problem(event["error"].as_str()?.into())),
        name if name.starts_with("fx_") => Some(News::VoicesChanged),
        _ => None,
    }
}
