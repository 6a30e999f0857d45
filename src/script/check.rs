//! Finds a script's errors before any sound. It also decodes the effects, so no cue waits for one.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::lines::{Cursor, Script, Spot};
use super::statement::{Statement, When};
use crate::audio::Plays;
use crate::base::{Failure, Outcome, limits};
use crate::command::{Add, Command, Fx, ReadOptions, Setting};
use crate::player::Remote;
use crate::source::Location;

/// After this many errors the file is probably not a script.
const MOST_ERRORS: usize = 100;

/// Where a script plays.
#[derive(Clone, Copy, PartialEq)]
pub enum Venue {
    Device,
    File,
    DryRun,
}

/// What the line that includes a statement or a script has to know of it.
#[derive(Clone, Copy, Default)]
struct Extent {
    may_take_time: bool,
    /// How deep its own includes go.
    height: usize,
}

/// A script that has been checked.
#[derive(Clone)]
struct Verdict {
    script: Rc<Script>,
    extent: Extent,
}

pub struct Checker {
    pub(super) venue: Venue,
    player: Remote,
    /// Each file is checked once, however often it is included.
    checked: HashMap<PathBuf, Verdict>,
    open: Vec<PathBuf>,
    /// Playlists that an earlier line writes.
    saved: HashSet<PathBuf>,
    errors: Vec<Failure>,
}

impl Checker {
    pub fn new(player: Remote, venue: Venue) -> Self {
        let (checked, open, saved, errors) = Default::default();
        Self { venue, player, checked, open, saved, errors }
    }

    /// Every error in the script and in those that it includes.
    pub fn check(&mut self, script: &Rc<Script>) -> Vec<Failure> {
        self.walk(script, script.name.canonicalize().unwrap_or_default());
        std::mem::take(&mut self.errors)
    }

    /// The errors of one statement that came through a pipe.
    pub(super) fn check_one(&mut self, statement: &Statement, spot: &Spot) -> Vec<Failure> {
        if let Err(failure) = self.statement(statement, spot) {
            self.errors.push(spot.blame(failure));
        }
        std::mem::take(&mut self.errors)
    }

    /// A script that has passed the check, as it was then.
    pub(super) fn included(&mut self, file: &Path, spot: &Spot) -> Outcome<Rc<Script>> {
        self.include(file, spot).map(|verdict| verdict.script)
    }

    fn walk(&mut self, script: &Rc<Script>, key: PathBuf) -> Verdict {
        let mut extent = Extent::default();
        self.open.push(key.clone());
        for (spot, line) in Cursor::new(script.clone()) {
            match Statement::parse(&line)
                .and_then(|parsed| parsed.map(|it| self.statement(&it, &spot)).transpose())
            {
                Ok(None) => {}
                Ok(Some(Extent { may_take_time, height })) => {
                    extent.may_take_time |= may_take_time;
                    extent.height = extent.height.max(height);
                }
                Err(failure) => {
                    // What the line was meant to do is unknown, so no second error is drawn from it.
                    extent.may_take_time = true;
                    self.errors.push(spot.blame(failure));
                }
            }
            if self.errors.len() >= MOST_ERRORS {
                self.errors.push(spot.blame(Failure::new("too many errors; the rest was not checked")));
                break;
            }
        }
        self.open.pop();
        let verdict = Verdict { script: script.clone(), extent };
        self.checked.insert(key, verdict.clone());
        verdict
    }

    fn statement(&mut self, statement: &Statement, spot: &Spot) -> Outcome<Extent> {
        match statement {
            Statement::Command(command) => self.command(command, spot)?,
            Statement::Scheduled(When::Clock(_), _) if self.venue == Venue::File => {
                return Err(Failure::new(
                    "`clock` needs a real time of day, which -o does not have; use `at`",
                ));
            }
            Statement::Scheduled(When::Every(period), _) if period.frames(self.player.rate()) == 0 => {
                return Err(Failure::new("the period is shorter than a frame"));
            }
            Statement::Scheduled(_, inner) => _ = self.statement(inner, spot)?,
            Statement::Include { file, plays } => {
                let included = self.include(file, spot)?.extent;
                if *plays == Plays::Forever && !included.may_take_time {
                    return Err(timeless_loop());
                }
                return Ok(Extent { height: included.height + 1, ..included });
            }
        }
        Ok(Extent { may_take_time: statement.may_take_time(), height: 0 })
    }

    fn include(&mut self, file: &Path, spot: &Spot) -> Outcome<Verdict> {
        let name = spot.script.neighbour(file);
        let key = name.canonicalize().map_err(|error| Failure::io(name.display(), &error))?;
        if self.open.contains(&key) {
            return Err(Failure::new(format!("a cycle: {} includes itself", name.display())));
        }
        let known = self.checked.get(&key).cloned();
        if self.open.len() + known.as_ref().map_or(0, |verdict| verdict.extent.height) > limits::NESTING {
            return Err(limits::too_deep().about(name.display()));
        }
        known.map_or_else(|| Ok(self.walk(&Script::read(&name)?, key)), Ok)
    }

    fn command(&mut self, command: &Command, spot: &Spot) -> Outcome {
        let folder = Some(spot.script.folder.as_path());
        match command {
            Command::Add(add) => self.add(add, spot),
            Command::Insert { sound, reading } => self.sound(sound, folder, *reading, false),
            Command::Fx(Fx::Play(fire)) => self.sound(&fire.sound, folder, fire.reading, false),
            Command::Fx(Fx::Load { sounds, reading }) => sounds.iter().try_for_each(|sound| {
                // Pinned, so that a later line can fire a raw sound without saying `--raw` again.
                self.sound(sound, folder, *reading, reading.raw.is_some())
            }),
            Command::Set(Setting::Crossfade { length }) => length.frames(self.player.rate()).map(drop),
            Command::Set(Setting::Eq { source }) => source.clone().resolve(folder, self.player.rate()),
            Command::Save { file } => Location::absolute(file, folder).map(|path| self.saved.extend([path])),
            _ => Ok(()),
        }
    }

    fn add(&mut self, add: &Add, spot: &Spot) -> Outcome {
        let folder = spot.script.folder.as_path();
        add.selection.queue.clone().resolve(Some(folder), self.player.rate())?;
        let to_come = |source: &OsString| {
            Location::absolute(source.as_ref(), Some(folder)).is_ok_and(|path| self.saved.contains(&path))
        };
        let sources: Vec<_> =
            add.selection.sources.iter().filter(|source| !to_come(source)).cloned().collect();
        if sources.is_empty() && !add.selection.sources.is_empty() {
            return Ok(());
        }
        let expansion = add.expand(&sources, Some(folder))?;
        self.errors.extend(expansion.problems.into_iter().map(|problem| spot.blame(problem)));
        Ok(())
    }

    fn sound(&mut self, word: &OsString, folder: Option<&Path>, reading: ReadOptions, pin: bool) -> Outcome {
        self.player.sounds().load(word, folder, reading, pin)
    }
}

pub(super) fn timeless_loop() -> Failure {
    Failure::new("an endless loop that takes no time; put a `wait` or a `play` in it")
}
