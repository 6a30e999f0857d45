//! Which player a command from the shell is for, and why there is none.

use crate::base::{Exit, Failure, Outcome};
use crate::command::{Answer, Command, WaitFor};
use crate::ipc::{Connection, Name, SocketFolder};
use crate::player::StateStore;

pub struct Players {
    pub folder: SocketFolder,
    /// The player that the user named.
    pub name: Option<Name>,
}

impl Players {
    pub fn find(&self, command: &Command) -> Outcome<Option<Connection>> {
        if let Some(name) = &self.name {
            return Connection::to(&self.folder, name);
        }
        let meant = match command {
            Command::Add(_) => return Connection::to(&self.folder, &Name::main()),
            Command::Status(_) | Command::Queue(_) | Command::Events(_) => return self.latest_or_script(),
            Command::Go { .. } => self.script_for_go()?,
            Command::Cues(_) | Command::Reload | Command::Cancel { .. } => self.script()?,
            Command::Fx(fx) if fx.id().is_some() || fx.group().is_some() => {
                self.owner_of(fx.id(), fx.group())
            }
            Command::Wait { what: WaitFor::Fx, id } => self.owner_of(id.as_deref(), None),
            _ => None,
        };
        if meant.is_some() { Ok(meant) } else { Connection::to_latest(&self.folder) }
    }

    /// The player that `status --follow` shows. It cannot ask which script is meant, so of several it takes none.
    pub fn to_follow(&self) -> Outcome<Option<Connection>> {
        if let Some(name) = &self.name {
            return Connection::to(&self.folder, name);
        }
        if let Some(player) = Connection::to_latest(&self.folder)? {
            return Ok(Some(player));
        }
        Ok(only_one(Connection::to_scripts(&self.folder)?).unwrap_or(None))
    }

    fn latest_or_script(&self) -> Outcome<Option<Connection>> {
        match Connection::to_latest(&self.folder)? {
            Some(player) => Ok(Some(player)),
            None => self.script(),
        }
    }

    fn script(&self) -> Outcome<Option<Connection>> {
        only_one(Connection::to_scripts(&self.folder)?)
    }

    /// Of several scripts, `go` takes the only one that waits for it.
    fn script_for_go(&self) -> Outcome<Option<Connection>> {
        let mut scripts = Connection::to_scripts(&self.folder)?;
        if scripts.len() > 1 {
            let waiting: Vec<_> =
                (0..scripts.len()).filter(|&place| waits_for_go(&mut scripts[place])).collect();
            if let [place] = waiting[..] {
                return Ok(Some(scripts.swap_remove(place)));
            }
        }
        only_one(scripts)
    }

    /// The player with a voice of that id or group, or failing that one that remembers the id.
    fn owner_of(&self, id: Option<&str>, group: Option<&str>) -> Option<Connection> {
        let mut players: Vec<_> = Connection::to_each(&self.folder).collect();
        if players.len() < 2 {
            return players.pop();
        }
        let place = match players.iter_mut().position(|player| has_voice(player, id, group)) {
            Some(place) => place,
            None => {
                let id = id?;
                players.iter_mut().position(|player| remembers(player, id))?
            }
        };
        Some(players.swap_remove(place))
    }

    /// Explains why `find` found no player.
    pub fn why_none(&self) -> Failure {
        let name = self.name.clone().unwrap_or_else(Name::main);
        let mut candidates = vec![name.clone()];
        if self.name.is_none() {
            candidates.extend(self.folder.by_latest_music());
            candidates.extend(self.folder.scripts());
        }
        for candidate in candidates {
            if let Some(pid) = self.folder.suspended(&candidate) {
                return Failure::new(format!(
                    "the player `{candidate}` is suspended; `fg` or `kill -CONT {pid}` lets it go on"
                ));
            }
        }
        let mut called = String::new();
        let mut flag = String::new();
        if self.name.is_some() {
            called = format!(" called `{name}`");
            flag = format!(" --name {name}");
        } else if let Ok(scripts) = Connection::to_scripts(&self.folder)
            && !scripts.is_empty()
        {
            let message =
                format!("a script takes this command only by name; give it {}", name_flags(&scripts));
            return Failure::with_exit(Exit::NoPlayer, message);
        }
        let way_out = if StateStore::has_queue(&name.to_string()) {
            format!("`segue resume{flag}` goes on with the saved queue")
        } else {
            format!("`segue add{flag} SOURCE` starts one")
        };
        Failure::with_exit(Exit::NoPlayer, format!("no player{called} is running; {way_out}"))
    }
}

fn only_one(mut scripts: Vec<Connection>) -> Outcome<Option<Connection>> {
    if scripts.len() > 1 {
        let names = name_flags(&scripts);
        return Err(Failure::usage(format!("several scripts are running; choose one with {names}")));
    }
    Ok(scripts.pop())
}

fn name_flags(players: &[Connection]) -> String {
    let flags: Vec<_> = players.iter().map(|player| format!("`--name {}`", player.name)).collect();
    flags.join(" or ")
}

fn waits_for_go(player: &mut Connection) -> bool {
    let answer = player.ask_words(&["status"]).map(|reply| reply.answer);
    matches!(answer, Ok(Answer::Status(status)) if status.waiting_for.is_some())
}

fn has_voice(player: &mut Connection, id: Option<&str>, group: Option<&str>) -> bool {
    let Ok(Answer::Effects { voices, .. }) = player.ask_words(&["fx", "list"]).map(|reply| reply.answer)
    else {
        return false;
    };
    voices.iter().any(|voice| {
        id.is_none_or(|id| voice.id == id) && (group.is_none() || voice.group.as_deref() == group)
    })
}

fn remembers(player: &mut Connection, id: &str) -> bool {
    player.ask_words(&["fx", "knows", "--", id]).is_ok_and(|reply| reply.problems.is_empty())
}
