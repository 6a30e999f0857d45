//! What an operator does to a running script: GO, the moves of the standby, keys, and the panic stop.

use std::time::Duration;

use super::cues::Occasion;
use super::perform::CommandOrigin;
use super::{Runner, SkipTarget, Wait};
use crate::base::{Failure, Outcome};
use crate::command::{Answer, Command, CueListing, Reply, Set, WaitFor};
use crate::player::{Caller, OperatorRequest};
use crate::script::check::Venue;
use crate::script::lines::Spot;
use crate::script::passes::Passes;
use crate::script::pipe::{PipeArrival, SAME_BREATH};
use crate::script::schedule::Cue;
use crate::script::sheet::CueSheet;
use crate::script::statement::Statement;

/// The panic stop is not heard until the lines have been dropped, and a pipe may never run dry.
const MAX_PIPED_LINES_DROPPED: usize = 1000;

fn is_panic(command: &Command) -> bool {
    matches!(command, Command::Stop { all: true, .. })
}

impl Runner<'_> {
    /// Carries out one request or key. Returns whether there was any.
    pub(super) fn obey_operator(&mut self) -> Outcome<bool> {
        self.requests.extend(self.incoming.try_iter());
        if let Some(request) = self.requests.pop_front() {
            self.answer(request)?;
        } else if let Some(cue) = self.take_pressed() {
            self.fire(cue, Occasion::Key)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// A request waits until the lines that are due have run, unless it or one behind it is a panic stop.
    pub(super) fn obey_if_urgent(&mut self) -> Outcome<bool> {
        self.requests.extend(self.incoming.try_iter());
        if !self.requests.iter().any(|request| is_panic(&request.command)) {
            return Ok(false);
        }
        self.obey_operator()
    }

    fn answer(&mut self, request: OperatorRequest) -> Outcome {
        if matches!(request.command, Command::Reload) {
            self.start_reload(Some(request.reply));
        } else {
            let reply = self.obey(request.command)?;
            let _ = request.reply.send(reply);
        }
        Ok(())
    }

    fn take_pressed(&mut self) -> Option<Cue> {
        let mut timeout = Duration::ZERO;
        while let Some(key) = self.audience.take_key() {
            let Some(cue) = self.schedule.keys().get(&key).cloned() else { continue };
            // It does not queue behind a key whose sound is still being read.
            if matches!(&cue.statement, Statement::Command(command) if is_panic(command)) {
                return Some(cue);
            }
            self.pressed.push_back(cue);
            timeout = SAME_BREATH;
        }
        let first = self.pressed.pop_front()?;
        if self.is_prepared(&first, timeout) {
            return Some(first);
        }
        self.pressed.push_front(first);
        None
    }

    /// Carries out an operator's command that the script itself gives.
    pub(super) fn obey_own(&mut self, command: Command, spot: &Spot, origin: &CommandOrigin) -> Outcome {
        let is_line = *origin == CommandOrigin::Line;
        let reply = match command {
            // A script that wrote the lines after it does not mean to drop them.
            Command::Stop { .. } if is_line => self.stepper.run(command, Caller::default()).0,
            Command::Go { label: Some(_), .. }
            | Command::Go { back: true, .. }
            | Command::Go { skip: true, .. }
                if is_line =>
            {
                Failure::new("a line cannot move the standby; put it after `key`, `at`, `clock` or `every`")
                    .into()
            }
            // In a render no `wait go` waits.
            Command::Go { .. } if !self.is_real_time() => return Ok(()),
            Command::Reload if self.checker.venue == Venue::DryRun => return Ok(()),
            Command::Reload => {
                self.start_reload(None);
                return Ok(());
            }
            command => self.obey(command)?,
        };
        for problem in reply.problems {
            if *origin == CommandOrigin::Key {
                self.stepper.player.warn(problem.message);
            } else {
                self.report(spot.blame(problem));
            }
        }
        Ok(())
    }

    /// An error ends the script. A refusal is in the reply.
    fn obey(&mut self, command: Command) -> Outcome<Reply> {
        let outcome = match command {
            Command::Go { label: Some(label), .. } => return self.go_to(&label),
            Command::Go { back: true, .. } => self.go_back(),
            Command::Go { skip: true, .. } => self.skip(),
            Command::Go { .. } => self.go(),
            Command::Cancel { id } => return Ok(self.cancel(&id).into()),
            stop => {
                let (reply, _) = self.stepper.run(stop, Caller::default());
                self.pressed.clear();
                self.drop_lines();
                return Ok(reply);
            }
        };
        Ok(outcome.map(|()| Answer::Done).into())
    }

    fn cancel(&mut self, id: &str) -> Outcome<Answer> {
        if self.schedule.cancel(id) {
            Ok(Answer::Done)
        } else if self.schedule.has_had(id) || self.checker.findings.schedule_ids.contains(id) {
            Ok(Answer::Note { note: format!("nothing with the id `{id}` is pending") })
        } else {
            Err(Failure::new(format!("no `at`, `clock` or `every` has the id `{id}`")))
        }
    }

    fn go(&mut self) -> Outcome {
        let Some(Wait::Go { label }) = self.wait.take_if(|wait| matches!(wait, Wait::Go { .. })) else {
            let mut message = "no cue is waiting for go".to_owned();
            if let Some(sheet) = &self.sheet
                && self.upcoming_cue() < sheet.len()
            {
                message +=
                    &format!("; the lines before {} are still under way", sheet.name(self.upcoming_cue()));
            }
            return Err(Failure::new(message));
        };
        self.show_cues();
        self.stepper.player.announce_go(label);
        Ok(())
    }

    fn go_to(&mut self, label: &str) -> Outcome<Reply> {
        if self.sheet.is_none()
            && matches!(&self.wait, Some(Wait::Go { label: Some(own) }) if own.starts_with(label))
        {
            return Ok(self.go().map(|()| Answer::Done).into());
        }
        let found = self.sheet().and_then(|sheet| Ok((sheet, sheet.find(label, self.upcoming_cue())?)));
        let (sheet, cue) = match found {
            Ok(found) => found,
            Err(failure) => return Ok(failure.into()),
        };
        if self.standby() != Some(cue) || self.has_missed_settings {
            let target = SkipTarget::Path(sheet[cue].path());
            self.passes = Passes::of(sheet.script.clone());
            self.go_through_lines_to(target)?;
        }
        Ok(self.go().map(|()| Answer::Done).into())
    }

    /// Applies the settings of the lines up to a cue, as `--from` does.
    fn go_through_lines_to(&mut self, target: SkipTarget) -> Outcome {
        // All of it lands on one frame, so that no level between the reset and the last line is heard.
        self.stepper.pinned_now();
        for reset in std::mem::take(&mut self.changed_settings).into_resets() {
            match reset {
                // Unlike `set`, this leaves a book that is playing its own speed.
                Command::Set(Set::Settings(change)) => self.stepper.player.configure(&change, None)?,
                other => drop(self.stepper.run(other, Caller::default())),
            }
        }
        self.wait = None;
        self.old_text = None;
        self.has_moved = true;
        self.has_gone_back = true;
        self.has_missed_settings = false;
        self.skipping_to = Some(target);
        while self.skipping_to.is_some() && self.read_on()? {}
        Ok(())
    }

    fn go_back(&mut self) -> Outcome {
        self.sheet()?;
        let cue =
            self.upcoming_cue().checked_sub(1).ok_or(Failure::new("there is no cue before this one"))?;
        self.has_gone_back = true;
        self.move_standby_to(cue);
        Ok(())
    }

    fn skip(&mut self) -> Outcome {
        let cue = self.standby().map_or(self.upcoming_cue(), |standby| standby + 1);
        if cue >= self.sheet()?.len() {
            return Err(Failure::new("there is no cue after this one"));
        }
        self.move_standby_to(cue);
        Ok(())
    }

    fn drop_lines(&mut self) {
        if self.is_standing_by() {
            return;
        }
        match self.next_cue() {
            Some(cue) => self.move_standby_to(cue),
            None => self.drop_piped_lines(),
        }
    }

    /// Drops those that have arrived, as later ones are new commands.
    fn drop_piped_lines(&mut self) {
        self.wait = None;
        self.has_moved = true;
        let is_cue = |line: &Cue| {
            matches!(line.statement, Statement::Command(Command::Wait { what: WaitFor::Go, .. }))
        };
        if let Some(label) = self.passes.skip_to_cue() {
            return self.reach_cue(label);
        }
        let Some(pipe) = &mut self.pipe else { return };
        for _ in 0..MAX_PIPED_LINES_DROPPED {
            match pipe.next(true) {
                PipeArrival::Line(Ok(Some(line))) if is_cue(&line) => return pipe.hold(line),
                PipeArrival::Line(_) => {}
                PipeArrival::NothingYet | PipeArrival::End => return,
            }
        }
    }

    fn move_standby_to(&mut self, cue: usize) {
        self.has_moved = true;
        self.has_missed_settings = true;
        self.stand_by_at(cue);
    }

    /// Drops the lines under way. Past the last cue, no lines are left.
    pub(super) fn stand_by_at(&mut self, cue: usize) {
        self.wait = None;
        self.old_text = None;
        self.skipping_to = None;
        self.look_ahead_soon();
        match &self.sheet {
            Some(sheet) if cue < sheet.len() => {
                self.passes.seek(&sheet[cue], self.stepper.now());
                self.reach_cue(sheet[cue].label.clone());
            }
            _ => {
                self.passes = Passes::default();
                self.show_cues();
            }
        }
    }

    /// Only in real time does a `wait go` wait.
    pub(super) fn reach_cue(&mut self, label: Option<String>) {
        if self.is_real_time() {
            self.wait = Some(Wait::Go { label });
            self.show_cues();
        } else {
            self.stepper.player.announce_go(label);
        }
    }

    pub(super) fn show_cues(&mut self) {
        let label = if let Some(Wait::Go { label }) = &self.wait { Some(label) } else { None };
        let cues = match (&self.sheet, label) {
            (Some(sheet), _) => sheet.listing(self.standby()),
            // Of a pipe's cues, only the one that stands by is known.
            (None, Some(label)) => {
                let line = self.pipe.as_ref().map_or(0, |pipe| pipe.line());
                vec![CueListing { label: label.clone(), file: "-".into(), line, standby: true }]
            }
            (None, None) => Vec::new(),
        };
        self.stepper.player.show_cues(cues, label.map(|label| label.clone().unwrap_or_default()));
    }

    fn sheet(&self) -> Outcome<&CueSheet> {
        self.sheet.as_ref().ok_or(Failure::new("a script from a pipe can go only to the cue that stands by"))
    }

    pub(super) fn is_standing_by(&self) -> bool {
        matches!(self.wait, Some(Wait::Go { .. }))
    }

    fn standby(&self) -> Option<usize> {
        if self.is_standing_by() { Some(self.upcoming_cue()) } else { None }
    }

    /// The standby, or else the first cue on the sheet below the line under way.
    fn upcoming_cue(&self) -> usize {
        match (&self.old_text, &self.sheet) {
            (Some(old_text), _) => old_text.next_cue,
            (None, Some(sheet)) => sheet.first_from(&self.passes.path()),
            (None, None) => 0,
        }
    }

    /// The standby, or else the cue that the lines under way lead to. A pipe has none.
    pub(super) fn next_cue(&self) -> Option<usize> {
        match &self.old_text {
            Some(old_text) => Some(old_text.next_cue),
            None => Some(self.passes.next_cue(self.sheet.as_ref()?)),
        }
    }
}
