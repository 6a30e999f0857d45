//! Carries out one line, or one command of a cue.

use std::path::Path;
use std::sync::Arc;

use super::{Runner, SkipTarget, Wait};
use crate::base::{Exit, Failure, Kind, Outcome};
use crate::command::{Add, Command, State, WaitFor};
use crate::library::SortOrder;
use crate::player::{Caller, Until};
use crate::script::check::Venue;
use crate::script::endless::EndlessCheck;
use crate::script::lines::{Script, Spot};
use crate::script::rehearsal;
use crate::script::schedule::Cue;
use crate::script::statement::Statement;
use crate::source::Location;

/// What has made a command run.
#[derive(Clone, PartialEq)]
pub(super) enum CommandOrigin {
    Line,
    Key,
    /// An `at` or a `clock`.
    Appointment,
    /// An `every TIME`. The name is the same each time that this command of it runs.
    EveryTime {
        name: String,
    },
    EveryTracks,
}

impl Runner<'_> {
    pub(super) fn perform_line(&mut self, line: Cue) -> Outcome {
        self.endless = EndlessCheck::default();
        self.look_ahead_soon();
        let Some(line) = self.as_reloaded(line) else { return Ok(()) };
        // A line that is reached again would otherwise set its cue twice.
        if (self.passes.is_in_endless_loop() || self.has_gone_back)
            && self.schedule.has_set(&line, self.has_gone_back)
        {
            return Ok(());
        }
        if let Statement::Command(Command::Wait { what: WaitFor::Go, id }) = &line.statement {
            self.skipping_to.take_if(|target| match target {
                SkipTarget::Path(path) => *path == self.passes.path(),
                SkipTarget::Label(label) => id.as_ref() == Some(label),
            });
        }
        let is_skipping = self.skipping_to.is_some();
        if is_skipping && !rehearsal::applies(&line.statement) {
            return Ok(());
        }
        let Cue { statement, spot, text, id } = line;
        match statement {
            Statement::Command(Command::Wait { what: WaitFor::Time(times), .. }) => {
                self.show(&spot, &text);
                self.pin_clock();
                self.clock += self.stepper.player.draw(times).nanoframes(self.rate);
                self.wait = Some(Wait::Clock);
            }
            Statement::Command(Command::Wait { what: WaitFor::Go, id: label }) => {
                self.show(&spot, &text);
                self.reach_cue(label);
            }
            Statement::Command(mut command) => {
                self.changed_settings.note(&command, self.stepper.player.volume());
                if is_skipping {
                    rehearsal::remove_fade(&mut command);
                }
                match command {
                    Command::Add(add) if is_skipping => self.apply_settings_of(&add, &spot),
                    command => {
                        self.wait = self.perform(command, &spot, &text, CommandOrigin::Line)?.map(Wait::For)
                    }
                }
            }
            Statement::Scheduled { when, id: own_id, inner } => {
                self.set(when, Cue { statement: *inner, spot, text, id: own_id.or(id) })
            }
            Statement::Include { file, plays } => {
                if let Some(script) = self.included(&file, &spot) {
                    self.passes.include(script, plays, spot, self.stepper.now())?;
                }
            }
        }
        Ok(())
    }

    /// The file as it was when it was checked. One that had yet to arrive then is checked now.
    pub(super) fn included(&mut self, file: &Path, spot: &Spot) -> Option<Arc<Script>> {
        if let Some(script) = spot.script.included(file) {
            return Some(script);
        }
        let script = self.checker.fresh().check_late_include(file, spot);
        if let Err(errors) = &script {
            self.exit = self.exit.max(Exit::Failed);
            for error in errors {
                self.stepper.player.report(error.clone());
            }
        }
        script.ok()
    }

    /// Does what the flags of an `add` do beside queueing.
    pub(super) fn apply_settings_of(&mut self, add: &Add, spot: &Spot) {
        let mut change = add.selection.player_settings();
        let resolved = change.resolve(Some(&spot.script.folder), self.rate);
        if let Err(failure) =
            resolved.and_then(|()| self.stepper.player.configure(&change, add.selection.seed))
        {
            self.report(spot.blame(failure));
        }
    }

    /// Returns what a line would have to wait for.
    pub(super) fn perform(
        &mut self,
        mut command: Command,
        spot: &Spot,
        text: &str,
        origin: CommandOrigin,
    ) -> Outcome<Option<Until>> {
        if self.has_moved && self.is_about_what_never_started(&command) {
            return Ok(None);
        }
        self.show(spot, text);
        if command.is_for_a_script() {
            self.obey_own(command, spot, &origin)?;
            return Ok(None);
        }
        let is_dry = self.checker.venue == Venue::DryRun;
        match command {
            Command::Quit => {
                self.has_quit = true;
                return Ok(None);
            }
            _ if command.changes_files() && is_dry => return Ok(None),
            _ if command.changes_a_playlist() && self.checker.venue == Venue::File => return Ok(None),
            _ if command.changes_files() => self.checker.ahead.forget(),
            _ => {}
        }
        // Each pass of the line draws anew, and follows the script's `--seed`.
        if let Command::Add(add) = &mut command
            && add.selection.sort.order == Some(SortOrder::Random)
        {
            add.selection.seed.get_or_insert_with(|| self.stepper.player.draw_seed());
        }
        let folder = &spot.script.folder;
        let caller = Caller {
            folder: Some(folder),
            expansion: self.checker.ahead.expansion(&command, folder).and_then(Result::ok),
            only_between_tracks: origin == CommandOrigin::EveryTracks,
            repeating_line: if let CommandOrigin::EveryTime { name } = origin { Some(name) } else { None },
            in_a_hurry: self.is_real_time(),
            ..Caller::default()
        };
        let (reply, until) = self.stepper.run(command.clone(), caller);
        for problem in reply.problems {
            if self.is_fault_of_a_file(&problem, &command, folder) {
                self.exit = self.exit.max(Exit::Failed);
                self.stepper.player.report(problem.about(spot));
            } else {
                self.report(spot.blame(problem));
            }
        }
        if !is_dry {
            self.audience.answer(&command, reply.answer);
        }
        Ok(until)
    }

    /// Whether it steers an effect or music that is not there, as the line that starts it was passed over.
    fn is_about_what_never_started(&self, command: &Command) -> bool {
        let Command::Fx(fx) = command else { return self.lacks_music_for(command) };
        let is_given = |id| self.sheet.is_none() || self.checker.findings.effect_ids.contains(id);
        fx.id().is_some_and(|id| is_given(id) && !self.stepper.player.has_voice(id))
    }

    pub(super) fn lacks_music_for(&self, command: &Command) -> bool {
        match command {
            Command::Seek { .. } => self.stepper.player.status().state == State::Stopped,
            Command::Jump { .. }
            | Command::Next(_)
            | Command::Prev(_)
            | Command::Remove { .. }
            | Command::Move { .. } => self.stepper.player.status().queue_length == 0,
            _ => false,
        }
    }

    /// A file that has gone since the check is no mistake of the script's.
    fn is_fault_of_a_file(&self, problem: &Failure, command: &Command, folder: &Path) -> bool {
        if problem.exit == Exit::Usage || problem.kind == Kind::TooManyEntries {
            return false;
        }
        let Some((sounds, how)) = command.sounds() else { return matches!(command, Command::Add(_)) };
        // The player may have refused a sound that is whole, as at the limit of voices. A URL is too slow to try.
        sounds.iter().any(|sound| {
            Location::parse(sound, Some(folder))
                .is_ok_and(|location| location.path().is_none() || location.is_pipe())
                || self.checker.player.sounds().load(sound, Some(folder), how, false).is_err()
        })
    }
}
