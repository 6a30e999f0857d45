//! Finds a script's errors before any sound. It also decodes the effects, so no cue waits for one.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::ahead::Ahead;
use super::lines::{Cursor, Script, Spot};
use super::statement::{Statement, When};
use crate::audio::Plays;
use crate::base::{Failure, Outcome, limits, text};
use crate::command::{Add, Command, Fx, Set, WaitFor};
use crate::player::Remote;
use crate::source::Location;

/// After this many errors the file is probably not a script.
const MAX_ERRORS: usize = 100;
const MAX_LINES_AHEAD: usize = 64;

/// The commands so far, and how many more lines may be read.
type Gathering<'a> = (&'a mut Vec<(Command, PathBuf)>, &'a mut usize);

/// Where a script plays.
#[derive(Clone, Copy, PartialEq)]
pub enum Venue {
    /// On a device, or with `--live`.
    RealTime,
    File,
    DryRun,
    /// Its lines are given to a player that is running already.
    Scene,
}

/// What the line that includes a statement or a script has to know of it.
#[derive(Clone, Copy, Default)]
struct Extent {
    may_wait: bool,
    may_quit: bool,
    /// How deep its own includes go.
    height: usize,
}

/// What has been seen anywhere in a script.
#[derive(Default)]
pub(super) struct Findings {
    pub has_quit: bool,
    pub has_repeating_clock: bool,
    labels: HashSet<String>,
    started_ids: HashSet<String>,
    awaited_ids: Vec<(String, Spot)>,
}

/// A script that has been checked.
#[derive(Clone)]
struct Verdict {
    script: Rc<Script>,
    extent: Extent,
}

pub struct Checker {
    pub(super) venue: Venue,
    pub(super) ahead: Ahead,
    pub(super) findings: Findings,
    /// Whether `--now` has given a render a time of day.
    has_time_of_day: bool,
    player: Remote,
    /// Each file is checked once, however often it is included.
    checked: HashMap<PathBuf, Verdict>,
    open: Vec<PathBuf>,
    /// Playlists that an earlier line writes.
    saved: HashSet<PathBuf>,
    errors: Vec<Failure>,
}

impl Checker {
    pub fn new(player: Remote, venue: Venue, has_time_of_day: bool) -> Self {
        let (checked, open, saved, errors, findings) = Default::default();
        let ahead = Ahead::new(player.clone());
        Self { venue, ahead, findings, has_time_of_day, player, checked, open, saved, errors }
    }

    /// Every error in the script and in those that it includes. `label` is what `--from` names.
    pub fn check(&mut self, script: &Rc<Script>, label: Option<&str>) -> Vec<Failure> {
        self.walk(script, script.name.canonicalize().unwrap_or_default());
        let Findings { labels, started_ids, awaited_ids, .. } = &mut self.findings;
        let hint = |word: &str, known: &HashSet<String>| {
            let near = text::closest(word, known.iter().map(String::as_str));
            near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
        };
        // A scene may wait for what another has started, and a line with a mistake may have started it.
        if self.errors.is_empty() && self.venue != Venue::Scene {
            for (id, spot) in
                awaited_ids.drain(..).filter(|(id, _)| !started_ids.contains(id)).take(MAX_ERRORS)
            {
                let cause = format!("no line starts an effect with the id `{id}`{}", hint(&id, started_ids));
                self.errors.push(spot.blame(Failure::new(cause)));
            }
            self.errors.extend(label.filter(|&label| !labels.contains(label)).map(|label| {
                let cause = format!("no `wait go` has the label `{label}`{}", hint(label, labels));
                Failure::usage(cause).about(script.name.display())
            }));
        }
        std::mem::take(&mut self.errors)
    }

    /// The errors of one statement that came through a pipe.
    pub(super) fn check_one(&mut self, statement: &Statement, spot: &Spot) -> Vec<Failure> {
        if let Err(failure) = self.statement(statement, spot) {
            self.errors.push(spot.blame(failure));
        }
        // What a pipe has yet to say is not known.
        (self.findings.started_ids, self.findings.awaited_ids, self.findings.labels) = Default::default();
        std::mem::take(&mut self.errors)
    }

    /// A script that has passed the check, as it was then.
    pub(super) fn included(&mut self, file: &Path, spot: &Spot) -> Outcome<Rc<Script>> {
        self.include(file, spot).map(|verdict| verdict.script)
    }

    /// The first few commands that a statement stands for, each with its folder. It checks nothing.
    pub(super) fn commands_in(&self, statement: &Statement, script: &Rc<Script>) -> Vec<(Command, PathBuf)> {
        let (mut commands, mut lines_left) = (Vec::new(), MAX_LINES_AHEAD);
        self.gather(statement, script, 0, (&mut commands, &mut lines_left));
        commands
    }

    /// The same for the lines after a cursor.
    pub(super) fn commands_after(&self, cursor: Cursor) -> Vec<(Command, PathBuf)> {
        let (mut commands, mut lines_left) = (Vec::new(), MAX_LINES_AHEAD);
        self.gather_lines(cursor, 0, (&mut commands, &mut lines_left));
        commands
    }

    fn gather(&self, statement: &Statement, script: &Rc<Script>, depth: usize, (commands, left): Gathering) {
        match statement {
            Statement::Command(command) => commands.push((command.clone(), script.folder.clone())),
            Statement::Include { file, .. } if depth < limits::NESTING => {
                let name = script.neighbour(file);
                let known =
                    name.canonicalize().ok().and_then(|key| Some(self.checked.get(&key)?.script.clone()));
                if let Some(inner) = known.or_else(|| name.is_file().then(|| Script::read(&name).ok())?) {
                    self.gather_lines(Cursor::new(inner), depth + 1, (commands, left));
                }
            }
            _ => {}
        }
    }

    fn gather_lines(&self, mut cursor: Cursor, depth: usize, (commands, left): Gathering) {
        while let Some((spot, line)) = cursor.next().filter(|_| *left > 0) {
            *left -= 1;
            if let Ok(Some(statement)) = Statement::parse(&line) {
                self.gather(&statement, &spot.script, depth, (commands, left));
            }
        }
    }

    fn walk(&mut self, script: &Rc<Script>, key: PathBuf) -> Verdict {
        let mut extent = Extent::default();
        self.open.push(key.clone());
        for (spot, line) in Cursor::new(script.clone()) {
            match Statement::parse(&line)
                .and_then(|parsed| parsed.map(|it| self.statement(&it, &spot)).transpose())
            {
                Ok(None) => {}
                Ok(Some(Extent { may_wait, may_quit, height })) => {
                    (extent.may_wait, extent.may_quit) =
                        (extent.may_wait | may_wait, extent.may_quit | may_quit);
                    extent.height = extent.height.max(height);
                }
                Err(failure) => {
                    // What the line was meant to do is unknown, so no second error is drawn from it.
                    extent.may_quit = true;
                    self.errors.push(spot.blame(failure));
                }
            }
            if self.errors.len() >= MAX_ERRORS {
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
            Statement::Scheduled(..) | Statement::Command(Command::Wait { what: WaitFor::Go, .. })
                if self.venue == Venue::Scene =>
            {
                return Err(Failure::new("`at`, `clock`, `every`, `key` and `wait go` need `segue run`"));
            }
            Statement::Command(command) => self.command(command, spot)?,
            Statement::Scheduled(When::Clock(_), _) if self.venue == Venue::File && !self.has_time_of_day => {
                return Err(Failure::new(
                    "`clock` needs a time of day, which -o does not have; use `at`, or give --now",
                ));
            }
            Statement::Scheduled(When::Every(period), _) if period.least.frames(self.player.rate()) == 0 => {
                return Err(Failure::new("the period is shorter than a frame"));
            }
            Statement::Scheduled(when, inner) => {
                self.findings.has_repeating_clock |= matches!(when, When::Clock(times) if times.repeats());
                let extent = self.statement(inner, spot)?;
                if let Statement::Include { file, plays } = &**inner
                    && (extent.may_wait || *plays == Plays::Forever)
                {
                    let cause = "a cue takes no time, so it can include only a file that does not wait";
                    return Err(Failure::new(cause).about(file.display()));
                }
                return Ok(Extent { height: extent.height, ..Extent::default() });
            }
            Statement::Include { file, plays } => {
                let included = self.include(file, spot)?.extent;
                if *plays == Plays::Forever && !included.may_wait && !included.may_quit {
                    return Err(timeless_loop());
                }
                return Ok(Extent { height: included.height + 1, ..included });
            }
        }
        let may_quit = matches!(statement, Statement::Command(Command::Quit));
        self.findings.has_quit |= may_quit;
        Ok(Extent { may_wait: statement.may_wait(), may_quit, height: 0 })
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
        if let Command::Fx(Fx::Play(fire)) = command {
            self.findings.started_ids.extend(fire.id.clone());
        }
        if let Some((sounds, how)) = command.sounds() {
            // Pinned, so that a later line can fire a raw sound without saying `--raw` again.
            let pin = matches!(command, Command::Fx(Fx::Load { reading, .. }) if reading.raw.is_some());
            return sounds.iter().try_for_each(|sound| self.player.sounds().load(sound, folder, how, pin));
        }
        match command {
            Command::Add(add) => self.add(add, spot),
            Command::Wait { what, id: Some(id) } => {
                match what {
                    WaitFor::Go => drop(self.findings.labels.insert(id.clone())),
                    _ => self.findings.awaited_ids.push((id.clone(), spot.clone())),
                }
                Ok(())
            }
            Command::Set(Set(change)) => change.clone().resolve(folder, self.player.rate()),
            Command::Save { file } => Location::absolute(file, folder).map(|path| self.saved.extend([path])),
            _ => Ok(()),
        }
    }

    fn add(&mut self, add: &Add, spot: &Spot) -> Outcome {
        let folder = spot.script.folder.as_path();
        add.selection.settings.clone().resolve(Some(folder), self.player.rate())?;
        let to_come = |source: &OsString| {
            Location::absolute(source.as_ref(), Some(folder)).is_ok_and(|path| self.saved.contains(&path))
        };
        let sources: Vec<_> =
            add.selection.sources.iter().filter(|source| !to_come(source)).cloned().collect();
        if sources.is_empty() && !add.selection.sources.is_empty() {
            return Ok(());
        }
        let expansion = match self.venue == Venue::RealTime && sources.len() == add.selection.sources.len() {
            true => self.ahead.read_now(add, folder)?,
            false => add.expand(&sources, Some(folder))?,
        };
        self.errors.extend(expansion.problems.into_iter().map(|problem| spot.blame(problem)));
        Ok(())
    }
}

pub(super) fn timeless_loop() -> Failure {
    Failure::new("an endless loop that takes no time; put a `wait` or a `play` in it")
}
