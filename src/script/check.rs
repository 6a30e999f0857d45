//! Finds a script's errors before any sound. It also decodes the effects, so no cue waits for one.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ahead::Ahead;
use super::lines::{LineCursor, LineMarks, MarkKind, Script, Spot};
use super::passes::timeless_loop;
use super::sheet::CueSheet;
use super::statement::{Statement, When};
use crate::audio::Plays;
use crate::base::{Exit, Failure, Kind, Outcome, limits, text};
use crate::command::{Add, Command, Fx, KeyName, PlaylistEdit, PlaylistsArgs, Set, SettingsChange, WaitFor};
use crate::player::Remote;
use crate::playlist::{Expansion, stored};
use crate::source::Location;

/// After this many errors the file is probably not a script.
const MAX_ERRORS: usize = 100;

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
    /// Whether a line may end a `clock` with days.
    pub has_quit_or_cancel: bool,
    pub has_repeating_clock: bool,
    /// Whether a file of such a `clock` was let pass, though it is not there.
    pub awaits_files: bool,
    pub effect_ids: HashSet<String>,
    pub schedule_ids: HashSet<String>,
    awaited_ids: Vec<(String, Spot)>,
    cancelled_ids: Vec<(String, Spot)>,
    labels: HashMap<String, Spot>,
    has_waited: bool,
    /// The keys that are bound before the first wait.
    first_keys: HashMap<KeyName, Spot>,
}

/// A script that has been checked.
#[derive(Clone)]
struct CheckedScript {
    script: Arc<Script>,
    extent: Extent,
    may_lack_files: bool,
}

/// What leads to the line that is being checked.
#[derive(Clone, Copy, Default)]
struct LineContext {
    is_scheduled: bool,
    /// In real time, the files of a `clock` with days may arrive while the script runs.
    may_lack_files: bool,
}

pub struct Checker {
    pub(super) venue: Venue,
    pub(super) ahead: Ahead,
    pub(super) findings: Findings,
    pub(super) player: Remote,
    /// Whether `--now` has given a render a time of day.
    has_time_of_day: bool,
    /// Each file is checked once, however often it is included.
    checked: HashMap<PathBuf, CheckedScript>,
    open: Vec<PathBuf>,
    context: LineContext,
    /// Playlists that an earlier line writes.
    saved: HashSet<PathBuf>,
    errors: Vec<Failure>,
    warnings: Vec<String>,
}

impl Checker {
    pub fn new(player: Remote, venue: Venue, has_time_of_day: bool) -> Self {
        Self {
            venue,
            ahead: Ahead::new(player.clone()),
            findings: Findings::default(),
            player,
            has_time_of_day,
            checked: HashMap::new(),
            open: Vec::new(),
            context: LineContext::default(),
            saved: HashSet::new(),
            errors: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// One for the same run that has seen nothing yet.
    pub(super) fn fresh(&self) -> Self {
        Self::new(self.player.clone(), self.venue, self.has_time_of_day)
    }

    /// Gives the script's cues, or every error in it and in those that it includes.
    pub fn check(&mut self, script: Arc<Script>) -> Result<CueSheet, Vec<Failure>> {
        self.walk(&script, script.name.canonicalize().unwrap_or_default());
        // A scene may name what another has started, and a line with a mistake may have started it.
        if self.errors.is_empty() && self.venue != Venue::Scene {
            let Findings { awaited_ids, effect_ids, cancelled_ids, schedule_ids, .. } = &mut self.findings;
            self.errors.extend(unknown_ids(awaited_ids, effect_ids, "no line starts an effect with"));
            self.errors.extend(unknown_ids(cancelled_ids, schedule_ids, "no `at`, `clock` or `every` has"));
        }
        if !self.errors.is_empty() {
            return Err(std::mem::take(&mut self.errors));
        }
        CueSheet::of(script).map_err(|failure| vec![failure])
    }

    /// The errors of one statement that came through a pipe.
    pub(super) fn check_piped(&mut self, statement: &Statement, spot: &Spot) -> Vec<Failure> {
        if let Err(failure) = self.statement(statement, spot) {
            self.errors.push(spot.blame(failure));
        }
        // A pipe may go on for ever, so nothing is collected from its lines.
        let Findings { has_quit_or_cancel, has_repeating_clock, awaits_files, .. } = self.findings;
        self.findings =
            Findings { has_quit_or_cancel, has_repeating_clock, awaits_files, ..Findings::default() };
        std::mem::take(&mut self.errors)
    }

    /// Reads and checks a file that a `clock` includes, and that was missing at the start.
    pub(super) fn check_late_include(
        mut self,
        file: &Path,
        spot: &Spot,
    ) -> Result<Arc<Script>, Vec<Failure>> {
        let name = spot.script.neighbour(file);
        let script = Script::read(&name).map_err(|failure| vec![failure.about(spot)])?;
        if self.walk(&script, name.canonicalize().unwrap_or_default()).extent.may_wait {
            self.errors.push(spot.blame(waits_in_a_cue(file)));
        }
        if self.errors.is_empty() { Ok(script) } else { Err(self.errors) }
    }

    pub(super) fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    fn warn(&mut self, spot: &Spot, warning: String) {
        if self.warnings.len() < MAX_ERRORS {
            self.warnings.push(format!("{spot}: {warning}"));
        }
    }

    /// Notes a file that cannot be read, which is an error unless it may yet arrive.
    fn lack(&mut self, failure: Failure, spot: &Spot) {
        if failure.kind == Kind::Subscription {
            self.warn(spot, failure.message);
        } else if self.context.may_lack_files && failure.exit != Exit::Usage {
            self.findings.awaits_files = true;
            self.warn(spot, failure.message);
        } else {
            self.errors.push(spot.blame(failure));
        }
    }

    fn walk(&mut self, script: &Arc<Script>, key: PathBuf) -> CheckedScript {
        let mut extent = Extent::default();
        let mut marks = LineMarks::default();
        let mut cursor = LineCursor::new(script.clone());
        self.open.push(key.clone());
        while let Some((spot, line)) = cursor.next() {
            match self.line(&line, &spot) {
                Ok(None) => {}
                Ok(Some((statement, of_line))) => {
                    extent.may_wait |= of_line.may_wait;
                    extent.may_quit |= of_line.may_quit;
                    extent.height = extent.height.max(of_line.height);
                    if let Some(kind) = mark_kind(statement, script) {
                        marks.push(kind, &cursor);
                    }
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
        script.set_marks(marks);
        let verdict =
            CheckedScript { script: script.clone(), extent, may_lack_files: self.context.may_lack_files };
        self.checked.insert(key, verdict.clone());
        verdict
    }

    fn line(&mut self, line: &str, spot: &Spot) -> Outcome<Option<(Statement, Extent)>> {
        let Some(statement) = Statement::parse(line)? else { return Ok(None) };
        let extent = self.statement(&statement, spot)?;
        self.findings.has_waited |= extent.may_wait;
        Ok(Some((statement, extent)))
    }

    fn statement(&mut self, statement: &Statement, spot: &Spot) -> Outcome<Extent> {
        match statement {
            Statement::Scheduled { .. } | Statement::Command(Command::Wait { what: WaitFor::Go, .. })
                if self.venue == Venue::Scene =>
            {
                Err(Failure::new("`at`, `clock`, `every`, `key` and `wait go` need `segue run`"))
            }
            Statement::Command(command) => {
                self.command(command, spot)?;
                let may_quit = matches!(command, Command::Quit);
                self.findings.has_quit_or_cancel |= may_quit;
                Ok(Extent { may_wait: statement.may_wait(), may_quit, height: 0 })
            }
            Statement::Scheduled { when, id, inner } => {
                if let Some(id) = id {
                    self.findings.schedule_ids.insert(id.clone());
                }
                self.scheduled(*when, inner, spot)
            }
            Statement::Include { file, plays } => {
                let Some(included) = self.include(file, spot)? else { return Ok(Extent::default()) };
                if *plays == Plays::Forever && !included.may_wait && !included.may_quit {
                    return Err(timeless_loop());
                }
                Ok(Extent { height: included.height + 1, ..included })
            }
        }
    }

    fn scheduled(&mut self, when: When, inner: &Statement, spot: &Spot) -> Outcome<Extent> {
        let outer = self.context;
        let mut may_lack_files = outer.may_lack_files;
        match when {
            When::Clock(_) if self.venue == Venue::File && !self.has_time_of_day => {
                return Err(Failure::new(
                    "`clock` needs a time of day, which -o does not have; use `at`, or give --now",
                ));
            }
            When::Clock(times) if times.repeats() => {
                self.findings.has_repeating_clock = true;
                may_lack_files |= self.venue == Venue::RealTime;
            }
            When::Every(period) if period.least.frames(self.player.rate()) == 0 => {
                return Err(Failure::new("the period is shorter than a frame"));
            }
            When::Key(key) if !outer.is_scheduled && !self.findings.has_waited => {
                if let Some(earlier) = self.findings.first_keys.insert(key, spot.clone()) {
                    self.warn(
                        spot,
                        format!("the key `{key}` is bound at {earlier} too, and only this line counts"),
                    );
                }
            }
            _ => {}
        }
        self.context = LineContext { is_scheduled: true, may_lack_files };
        let extent = self.statement(inner, spot);
        self.context = outer;
        let extent = extent?;
        if let Statement::Include { file, plays } = inner
            && (extent.may_wait || *plays == Plays::Forever)
        {
            return Err(waits_in_a_cue(file));
        }
        Ok(Extent { height: extent.height, ..Extent::default() })
    }

    /// Gives `None` for a file that is missing.
    fn include(&mut self, file: &Path, spot: &Spot) -> Outcome<Option<Extent>> {
        let name = spot.script.neighbour(file);
        let key = match name.canonicalize() {
            Ok(key) => key,
            Err(error) if self.context.may_lack_files => {
                self.lack(Failure::io(name.display(), &error), spot);
                return Ok(None);
            }
            Err(error) => return Err(Failure::io(name.display(), &error)),
        };
        if self.open.contains(&key) {
            return Err(Failure::new(format!("a cycle: {} includes itself", name.display())));
        }
        let known = self.checked.get(&key).cloned();
        if self.open.len() + known.as_ref().map_or(0, |verdict| verdict.extent.height) > limits::NESTING {
            return Err(limits::too_deep().about(name.display()));
        }
        let verdict = match known {
            Some(known) if known.may_lack_files && !self.context.may_lack_files => {
                self.walk(&known.script, key)
            }
            Some(known) => known,
            None => self.walk(&Script::read(&name)?, key),
        };
        spot.script.note_included(file, verdict.script);
        Ok(Some(verdict.extent))
    }

    fn command(&mut self, command: &Command, spot: &Spot) -> Outcome {
        let folder = Some(spot.script.folder.as_path());
        if let Some((sounds, how)) = command.sounds() {
            // A raw sound is pinned, so that a later line can fire it without saying `--raw` again.
            let pin = matches!(command, Command::Fx(Fx::Load { reading, .. }) if reading.raw.is_some());
            let loaded =
                sounds.iter().try_for_each(|sound| self.player.sounds().load(sound, folder, how, pin));
            if let Err(failure) = loaded {
                self.lack(failure, spot);
            }
        }
        match command {
            Command::Fx(Fx::Play(fire)) => self.findings.effect_ids.extend(fire.id.clone()),
            Command::Add(add) => self.add(add, spot)?,
            Command::Wait { what: WaitFor::Go, id: Some(label) } => self.label(label, spot),
            Command::Wait { id: Some(id), .. } => self.findings.awaited_ids.push((id.clone(), spot.clone())),
            Command::Cancel { id } => {
                self.findings.has_quit_or_cancel = true;
                self.findings.cancelled_ids.push((id.clone(), spot.clone()));
            }
            Command::Set(Set::Settings(change)) => self.settings(change, spot)?,
            Command::Save { file: Some(file), .. } => self.saved.extend([Location::absolute(file, folder)?]),
            Command::Save { playlist: Some(name), .. } => self.saved.extend([stored::path_of(name)?]),
            Command::Playlists(PlaylistsArgs { edit: Some(edit), .. }) => self.playlist_edit(edit, spot)?,
            _ => {}
        }
        Ok(())
    }

    fn label(&mut self, label: &str, spot: &Spot) {
        if let Some(earlier) = self.findings.labels.insert(label.into(), spot.clone()) {
            self.warn(spot, format!("the `wait go` at {earlier} has the label `{label}` too"));
        }
    }

    fn settings(&self, change: &SettingsChange, spot: &Spot) -> Outcome {
        change.clone().resolve(Some(&spot.script.folder), self.player.rate())
    }

    fn add(&mut self, add: &Add, spot: &Spot) -> Outcome {
        self.settings(&add.selection.settings, spot)?;
        let folder = spot.script.folder.as_path();
        if let Some(name) = &add.selection.playlist
            && self.saved.contains(&stored::path_of(name)?)
        {
            return Ok(());
        }
        let sources: Vec<_> =
            add.selection.sources.iter().filter(|source| !self.is_to_come(source, folder)).cloned().collect();
        if sources.is_empty() && !add.selection.sources.is_empty() {
            return Ok(());
        }
        let expansion = if self.venue == Venue::RealTime && sources.len() == add.selection.sources.len() {
            self.ahead.read_now(add, folder)
        } else {
            add.expand(&sources, Some(folder))
        };
        self.note_faults(expansion, spot);
        Ok(())
    }

    fn playlist_edit(&mut self, edit: &PlaylistEdit, spot: &Spot) -> Outcome {
        let folder = spot.script.folder.as_path();
        let path = stored::path_of(edit.name())?;
        if let PlaylistEdit::Add(add) = edit {
            if !add.takes_from_the_queue()
                && !add.sources.iter().any(|source| self.is_to_come(source, folder))
            {
                self.note_faults(add.expand(Some(folder)), spot);
            }
            self.saved.insert(path);
        } else if !self.saved.contains(&path)
            && let Err(failure) = stored::existing(edit.name())
        {
            self.lack(failure, spot);
        }
        if let PlaylistEdit::Rename { new, .. } = edit {
            self.saved.insert(stored::path_of(new)?);
        }
        Ok(())
    }

    /// Whether an earlier line writes that source.
    fn is_to_come(&self, source: &OsString, folder: &Path) -> bool {
        Location::absolute(source.as_ref(), Some(folder)).is_ok_and(|path| self.saved.contains(&path))
    }

    fn note_faults(&mut self, expansion: Outcome<Expansion>, spot: &Spot) {
        let problems = expansion.map_or_else(|failure| vec![failure], |expansion| expansion.problems);
        for problem in problems.into_iter().filter(Failure::is_fault) {
            self.lack(problem, spot);
        }
    }
}

fn waits_in_a_cue(file: &Path) -> Failure {
    Failure::new("a cue takes no time, so it can include only a file that does not wait")
        .about(file.display())
}

fn mark_kind(statement: Statement, script: &Script) -> Option<MarkKind> {
    match statement {
        Statement::Command(Command::Wait { what: WaitFor::Go, id }) => Some(MarkKind::Cue { label: id }),
        Statement::Include { file, plays } => {
            Some(MarkKind::Include { script: script.included(&file)?, plays })
        }
        _ if statement.is_standing() => Some(MarkKind::Standing),
        _ => None,
    }
}

/// An error for each id that a line names and none gives. It empties `named`.
fn unknown_ids(named: &mut Vec<(String, Spot)>, given: &HashSet<String>, cause: &str) -> Vec<Failure> {
    let error = |(id, spot): (String, Spot)| {
        let near = text::closest(&id, given.iter().map(String::as_str));
        let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        spot.blame(Failure::new(format!("{cause} the id `{id}`{hint}")))
    };
    named.drain(..).filter(|(id, _)| !given.contains(id)).take(MAX_ERRORS).map(error).collect()
}
