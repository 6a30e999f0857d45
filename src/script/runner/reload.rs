//! `reload`: another thread reads and checks the script, and then the runner changes over between two frames.

use std::collections::{BTreeSet, HashMap};

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, TryRecvError};

use super::Runner;
use crate::base::{Failure, spawn};
use crate::command::{Answer, Command, Reply, WaitFor};
use crate::script::check::Checker;
use crate::script::lines::Script;
use crate::script::outline::LinePath;
use crate::script::revision::{LineKey, LineTally, Reached, Revision, StandingLines};
use crate::script::schedule::Cue;
use crate::script::sheet::CueSheet;
use crate::script::statement::{Statement, When};

/// A script that has been read again, and has no mistakes.
struct NewText {
    checker: Checker,
    sheet: CueSheet,
    lines: StandingLines,
    old_lines: StandingLines,
}

/// One reading runs at a time. A request that comes meanwhile gets the next, as the file may have changed again.
#[derive(Default)]
pub(super) struct Reloads {
    reading: Option<PendingReload>,
    /// Those who wait for the next reading, if one has been asked for.
    next: Option<Vec<Sender<Reply>>>,
}

struct PendingReload {
    outcome: Receiver<Result<NewText, Vec<Failure>>>,
    /// A reload that the script itself asked for has none.
    callers: Vec<Sender<Reply>>,
}

/// The lines under way are from before a reload.
pub(super) struct OldText {
    /// The cue of the new text at which they end.
    pub next_cue: usize,
    /// The standing lines of the new text.
    lines: StandingLines,
}

fn read_again(old: &Arc<Script>, mut checker: Checker) -> Result<NewText, Vec<Failure>> {
    let name = &old.name;
    if name.exists() && !name.is_file() {
        return Err(vec![from_a_pipe()]);
    }
    let sheet = checker.check(Script::read(name).map_err(|failure| vec![failure])?)?;
    let lines = StandingLines::of(&sheet.script).map_err(|failure| vec![failure])?;
    let old_lines = StandingLines::of(old).map_err(|failure| vec![failure])?;
    Ok(NewText { checker, sheet, lines, old_lines })
}

fn from_a_pipe() -> Failure {
    Failure::usage("the script came through a pipe, so it cannot be read again")
}

/// The path of a cue. Past the last, it sorts after every line.
fn path_of(sheet: &CueSheet, cue: usize) -> LinePath {
    if cue < sheet.len() { sheet[cue].path() } else { vec![usize::MAX] }
}

/// The cue of the new text that takes the place of the next, with a note if that is another.
fn carry_over(cue: usize, old: &CueSheet, new: &CueSheet) -> (usize, Option<String>) {
    if cue == old.len() {
        // Cues that were written after the last are yet to come.
        return (old.last_counterpart_before(cue, new).map_or(0, |last| last + 1), None);
    }
    if let Some(same) = old.counterpart(cue, new) {
        return (same, None);
    }
    let nearest = old.last_counterpart_before(cue, new).unwrap_or(0);
    let note = if nearest < new.len() {
        format!("{} is gone, so the standby is at {}", old.name(cue), new.name(nearest))
    } else {
        format!("{} is gone, and no cue is left", old.name(cue))
    };
    (nearest, Some(note))
}

impl Runner<'_> {
    pub(super) fn start_reload(&mut self, caller: Option<Sender<Reply>>) {
        self.reloads.next.get_or_insert_default().extend(caller);
        self.start_next_reading();
    }

    fn start_next_reading(&mut self) {
        if self.reloads.reading.is_some() {
            return;
        }
        let Some(callers) = self.reloads.next.take() else { return };
        let Some(sheet) = &self.sheet else { return self.refuse_reload(callers, vec![from_a_pipe()]) };
        let script = sheet.script.clone();
        let checker = self.checker.fresh();
        let player = self.checker.player.clone();
        let (sender, outcome) = crossbeam_channel::bounded(1);
        let started = spawn("reload", move || {
            let _ = sender.send(read_again(&script, checker));
            player.wake();
        });
        match started {
            Ok(_) => self.reloads.reading = Some(PendingReload { outcome, callers }),
            Err(failure) => self.refuse_reload(callers, vec![failure]),
        }
    }

    /// Returns whether a reading has come to its end.
    pub(super) fn finish_reload(&mut self) -> bool {
        let is_real_time = self.is_real_time();
        let Some(reading) = &mut self.reloads.reading else { return false };
        // A render waits for the new text, so that it takes effect on the same frame each time.
        let received = if is_real_time {
            reading.outcome.try_recv()
        } else {
            reading.outcome.recv().map_err(TryRecvError::from)
        };
        let outcome = match received {
            Ok(outcome) => outcome,
            Err(TryRecvError::Empty) => return false,
            Err(TryRecvError::Disconnected) => Err(vec![Failure::new("the script could not be checked")]),
        };
        let callers = std::mem::take(&mut reading.callers);
        self.reloads.reading = None;
        match outcome {
            Ok(new) => {
                let notes = self.change_over(new);
                self.confirm_reload(callers, notes);
            }
            Err(mistakes) => self.refuse_reload(callers, mistakes),
        }
        self.start_next_reading();
        true
    }

    fn refuse_reload(&mut self, callers: Vec<Sender<Reply>>, mistakes: Vec<Failure>) {
        if callers.is_empty() {
            for mistake in &mistakes {
                self.stepper.player.warn(format!("not reloaded: {mistake}"));
            }
        }
        for caller in callers {
            let _ = caller.send(Reply { answer: Answer::Done, problems: mistakes.clone() });
        }
    }

    fn confirm_reload(&mut self, callers: Vec<Sender<Reply>>, notes: Vec<String>) {
        if callers.is_empty() {
            for note in &notes {
                self.stepper.player.warn(note.trim_start_matches("warning: ").into());
            }
        }
        for caller in callers {
            let answer =
                if notes.is_empty() { Answer::Done } else { Answer::Note { note: notes.join("; ") } };
            let _ = caller.send(answer.into());
        }
    }

    /// Returns what the operator should know.
    fn change_over(&mut self, new: NewText) -> Vec<String> {
        let NewText { mut checker, sheet, lines, old_lines } = new;
        let (Some(old_cue), Some(old_sheet)) = (self.next_cue(), &self.sheet) else { return Vec::new() };
        let (next_cue, note) = carry_over(old_cue, old_sheet, &sheet);
        let reached = self.reached();
        let revision = Revision::between(
            &old_lines.in_force(&reached, &path_of(old_sheet, old_cue)),
            &lines.in_force(&reached, &path_of(&sheet, next_cue)),
        );
        let warnings = checker.take_warnings().into_iter().map(|warning| format!("warning: {warning}"));
        let notes = note.into_iter().chain(warnings).collect();
        self.checker = checker;
        self.sheet = Some(sheet);
        self.has_gone_back = true;
        self.has_missed_settings = true;
        self.revise_schedule(revision, &lines);
        if self.wait.is_none() || self.is_standing_by() {
            self.stand_by_at(next_cue);
        } else {
            self.old_text = Some(OldText { next_cue, lines });
            self.show_cues();
        }
        self.look_ahead_soon();
        notes
    }

    fn reached(&self) -> Reached {
        let mut to_come = LineTally::default();
        if !self.is_standing_by() {
            for cursor in self.passes.standing_lines_before_cue() {
                to_come.add(LineKey::new(&cursor.spot(), &cursor.last_line()));
            }
        }
        let files: BTreeSet<_> = self.schedule.pending().map(|cue| &cue.spot.script.name).collect();
        Reached { to_come, files: files.into_iter().cloned().collect() }
    }

    fn revise_schedule(&mut self, revision: Revision, lines: &StandingLines) {
        // Of lines that read the same, each keeps one cue.
        let mut copies_kept = HashMap::<LineKey, usize>::new();
        self.schedule.revise(|cue| {
            let line = LineKey::of(cue);
            if revision.ended.contains(&line) {
                return None;
            }
            let spots = lines.spots(&line);
            let copies = copies_kept.entry(line).or_default();
            *copies += 1;
            spots.get(*copies - 1).cloned()
        });
        for line in revision.added {
            self.set_without_catching_up(line);
        }
        self.last_standing = None;
    }

    fn set_without_catching_up(&mut self, line: Cue) {
        let Cue { statement: Statement::Scheduled { when, id: own_id, inner }, spot, text, id } = line else {
            return;
        };
        let cue = Cue { statement: *inner, spot, text, id: own_id.or(id) };
        match when {
            // Its time has passed, but what it would have set stands.
            When::At(time) if time.frames(self.rate) <= self.furthest_frame => {
                self.set_without_catching_up(cue)
            }
            When::Clock(times) => {
                let present = self.wall_clock().time_at(self.furthest_frame);
                self.schedule.clock(times, present, false, cue);
            }
            _ => self.set(when, cue),
        }
    }

    /// What is left to do of a line that may be from before a reload.
    pub(super) fn as_reloaded(&mut self, line: Cue) -> Option<Cue> {
        let Some(old_text) = &self.old_text else { return Some(line) };
        if matches!(line.statement, Statement::Command(Command::Wait { what: WaitFor::Go, .. })) {
            self.leave_old_text();
            return None;
        }
        if !line.statement.is_standing() {
            return Some(line);
        }
        let spot = old_text.lines.spots(&LineKey::of(&line)).first()?.clone();
        Some(Cue { spot, ..line })
    }

    /// Goes on in the new text. Returns false if it was there already.
    pub(super) fn leave_old_text(&mut self) -> bool {
        let Some(old_text) = self.old_text.take() else { return false };
        self.stand_by_at(old_text.next_cue);
        true
    }
}
