//! A command that no shell has read: one that a key is bound to, or that is typed after `:`.

use std::ffi::OsString;
use std::path::Path;

use crate::base::{Failure, Outcome, files, words};
use crate::command::{self, Command, Fx};

pub struct TypedCommand {
    pub words: Vec<OsString>,
    pub command: Command,
}

impl TypedCommand {
    /// `~` is the home folder.
    pub fn parse(line: &str) -> Outcome<Self> {
        let at_home = |word: OsString| files::under_home(Path::new(&word)).map_or(word, OsString::from);
        let words: Vec<_> = split(line)?.into_iter().map(at_home).collect();
        match command::parse(words.clone())? {
            Command::Events(_) => Err(Failure::usage("`events` is for the shell")),
            Command::Status(view) if view.follow => Err(Failure::usage("`--follow` is for the shell")),
            command => Ok(Self { words, command }),
        }
    }

    /// Whether it needs a thread of its own, so that later keys do not wait for it.
    pub fn takes_long(&self) -> bool {
        match &self.command {
            Command::Add(add) => add.then_wait,
            Command::Fx(Fx::Play(fire)) => fire.wait,
            Command::Wait { .. } | Command::Include { .. } | Command::Library(_) | Command::Info { .. } => {
                true
            }
            _ => false,
        }
    }
}

/// The words of a line, which may start with `segue` as in a shell.
pub(super) fn split(line: &str) -> Outcome<Vec<OsString>> {
    let mut words = words::split(line.as_bytes())?;
    if words.first().is_some_and(|word| word == "segue") {
        words.remove(0);
    }
    Ok(words)
}
