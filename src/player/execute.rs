//! Carries out a command: what is slow on the caller's thread, and the rest through a [`Door`].

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::inquiry::{self, examine_for_a_moment};
use super::music::Jingle;
use super::{Player, Remote, Until};
use crate::base::{Failure, Outcome};
use crate::command::{Add, Answer, Command, Fade, Fx, Reply, WaitFor};
use crate::output::list_devices;
use crate::playlist::{self, Expansion};
use crate::source::{Input, ListFormat, Location, lowercase_extension};
use crate::track::{Entry, Options};

/// A way to the player, from its own thread or another.
pub trait Door {
    fn remote(&self) -> &Remote;

    fn ask<T: Send + 'static>(&mut self, job: impl FnOnce(&mut Player) -> T + Send + 'static) -> Outcome<T>;

    /// For a job that changes something and may fail.
    fn change<T: Send + 'static>(
        &mut self,
        job: impl FnOnce(&mut Player) -> Outcome<T> + Send + 'static,
    ) -> Outcome<T> {
        self.ask(|player| player.changing(job))?
    }
}

#[derive(Default)]
pub struct Caller<'a> {
    /// Where relative paths start. Without it they are refused.
    pub folder: Option<&'a Path>,
    /// What `-` stands for.
    pub piped: Option<Input>,
    /// Keeps an `insert` from playing after the last track.
    pub only_between_tracks: bool,
    /// Set by a script on a device, whose thread also has to mix.
    pub in_a_hurry: bool,
}

/// Returns the reply, and what must be over before it is given.
pub fn execute(door: &mut impl Door, command: Command, caller: Caller) -> (Reply, Option<Until>) {
    let mut execution = Execution { door, caller, problems: Vec::new(), until: None };
    let mut reply = Reply::from(execution.run(command));
    reply.problems.splice(..0, execution.problems);
    (reply, execution.until)
}

struct Execution<'a, D> {
    door: &'a mut D,
    caller: Caller<'a>,
    problems: Vec<Failure>,
    until: Option<Until>,
}

impl<D: Door> Execution<'_, D> {
    fn run(&mut self, command: Command) -> Outcome<Answer> {
        let (folder, sounds) = (self.caller.folder, self.door.remote().sounds.clone());
        match command {
            Command::Add(add) => return self.add(add),
            Command::Insert { sound, reading } => {
                let sound = sounds.pick(&sound, folder, reading, self.caller.piped.take())?;
                let jingle = Jingle { sound, only_between_tracks: self.caller.only_between_tracks };
                self.door.change(|player| player.music.insert(jingle))?;
            }
            Command::Resume(fade) | Command::Toggle(fade) if self.restore(fade)? => {}
            Command::Queue(_) => {
                let (index, entries) =
                    self.door.ask(|player| (player.music.index(), player.music.queue.entries()))?;
                examine_for_a_moment(&entries, self.door.remote().rate, self.caller.in_a_hurry);
                let queue = entries.iter().map(|entry| entry.listing()).collect();
                return Ok(Answer::Queue { index: index.map(|index| index + 1), queue });
            }
            Command::Save { file } => {
                let entries = self.door.ask(|player| player.music.queue.entries())?;
                examine_for_a_moment(&entries, self.door.remote().rate, self.caller.in_a_hurry);
                playlist::save(&Location::absolute(&file, folder)?, &entries, self.door.remote().rate)?;
                if ListFormat::of_extension(&lowercase_extension(&file))
                    .is_some_and(|it| it != ListFormat::M3u)
                {
                    let note = format!("warning: {} is an M3U8 playlist, whatever its name", file.display());
                    return Ok(Answer::Note { note });
                }
            }
            Command::Fx(Fx::Play(fire)) => {
                let mut sound = sounds.pick(&fire.sound, folder, fire.reading, self.caller.piped.take())?;
                let (id, warning);
                warning = sound.warning.take();
                (id, self.until) = self.door.change(move |player| player.fire(&fire, sound))?;
                return Ok(Answer::Fired { id, warning });
            }
            Command::Fx(Fx::Load { sounds: words, reading }) => {
                self.each(&words, |word| sounds.load(word, folder, reading, true).map(drop));
                self.door.ask(|player| player.expects_effects = true)?;
            }
            Command::Fx(Fx::Unload { sounds: words }) => {
                self.each(&words, |word| sounds.unload(word, folder))
            }
            Command::Status { .. } => {
                return self.door.ask(|player| Answer::Status(Box::new(player.status())));
            }
            // The caller subscribes by itself.
            Command::Events => {}
            Command::Wait { what, id } => {
                self.until = Some(self.door.ask(move |player| player.until(what, id.as_deref()))?)
            }
            Command::Info { sources, reading, .. } => {
                let reply = inquiry::info(without_standard_input(&sources)?, folder, reading);
                self.problems = reply.problems;
                return Ok(reply.answer);
            }
            Command::Devices(_) => return Ok(Answer::Devices { devices: list_devices()? }),
            other => return self.door.change(|player| player.obey(other)),
        }
        Ok(Answer::Done)
    }

    fn each(&mut self, words: &[OsString], act: impl Fn(&OsString) -> Outcome) {
        self.problems.extend(words.iter().filter_map(|word| act(word).err()));
    }

    fn add(&mut self, mut add: Box<Add>) -> Outcome<Answer> {
        let sources = std::mem::take(&mut add.selection.sources);
        let Expansion { entries, problems } = add.expand(&sources, self.caller.folder)?;
        self.problems = problems;
        let added = entries.len();
        if added > 0 {
            self.until = self.door.change(move |player| {
                player.add(&add, entries)?;
                Ok(add.then_wait.then(|| player.until(WaitFor::Queue, None)))
            })?;
        }
        Ok(Answer::Added { added })
    }

    /// Brings back the saved queue if this one is untouched. Returns whether it did.
    fn restore(&mut self, fade: Fade) -> Outcome<bool> {
        let untouched = |player: &Player| player.music.queue.revision == 0;
        let store = self.door.ask(move |player| {
            player.saver.as_ref().filter(|_| untouched(player)).map(|it| it.store.clone())
        })?;
        let Some(saved) = store.map(|store| store.load(&mut self.problems)).transpose()?.flatten() else {
            return Ok(false);
        };
        let entries: Vec<Arc<Entry>> = saved.entries;
        self.door.change(move |player| match untouched(player) && !entries.is_empty() {
            true => player
                .music
                .restore(entries, saved.order.as_deref(), saved.settings, fade.time, &mut player.cx)
                .map(|()| true),
            false => Ok(false),
        })
    }
}

impl Add {
    /// The entries for sources that are added with these options.
    pub fn expand(&self, sources: &[OsString], folder: Option<&Path>) -> Outcome<Expansion> {
        Self::check_sources(sources)?;
        playlist::expand(
            sources,
            folder,
            Options { track: self.selection.track, reading: self.selection.reading },
        )
    }

    pub fn check_sources(sources: &[OsString]) -> Outcome {
        match without_standard_input(sources)? {
            [] => Err(Failure::usage("`add` needs a SOURCE, or a list of them on standard input")),
            _ => Ok(()),
        }
    }
}

fn without_standard_input(sources: &[OsString]) -> Outcome<&[OsString]> {
    match sources.iter().any(|source| source == "-") {
        true => Err(Failure::usage("audio on standard input plays only in the foreground, with `segue -`")),
        false => Ok(sources),
    }
}
