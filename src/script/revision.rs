//! What a `reload` changes in the schedule.
//!
//! It compares the *standing lines* of two versions of a script: `at`, `clock`, `every`, `key` and `cancel`.
//! A line is known by its file and its text, so one that has only moved goes on as it was.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::lines::{LineCursor, MarkKind, Script, Spot};
use super::outline::{LinePath, Wanted, places};
use super::schedule::Cue;
use super::statement::{Statement, When};
use crate::base::Outcome;
use crate::command::{Command, KeyName};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct LineKey {
    file: PathBuf,
    text: String,
}

impl LineKey {
    pub fn new(spot: &Spot, text: &str) -> Self {
        Self { file: spot.script.name.clone(), text: text.trim().into() }
    }

    pub fn of(cue: &Cue) -> Self {
        Self::new(&cue.spot, &cue.text)
    }
}

/// Lines, each as often as it was counted.
#[derive(Clone, Default)]
pub(super) struct LineTally(HashMap<LineKey, usize>);

impl LineTally {
    pub fn add(&mut self, line: LineKey) {
        *self.0.entry(line).or_default() += 1;
    }

    /// Returns whether there was one to take.
    fn take(&mut self, line: &LineKey) -> bool {
        match self.0.get_mut(line) {
            Some(count @ 1..) => *count -= 1,
            _ => return false,
        }
        true
    }
}

/// The standing lines of one version. Finding them parses each, so it is not for the thread that mixes.
pub(super) struct StandingLines {
    /// Those that the script's own lines reach, in the order of play.
    in_order: Vec<(LinePath, Cue)>,
    /// Those of each file that only a cue includes.
    of_cue_files: HashMap<PathBuf, Vec<Cue>>,
    spots: HashMap<LineKey, Vec<Spot>>,
}

impl StandingLines {
    pub fn of(script: &Arc<Script>) -> Outcome<Self> {
        let mut in_order = Vec::new();
        for place in places(script, Wanted::StandingLines)? {
            let text = place.levels.last().map(|level| level.cursor.last_line()).unwrap_or_default();
            let path = place.path();
            if let Some(cue) = Cue::parse(place.spot, text)? {
                in_order.push((path, cue));
            }
        }
        let own_files: HashSet<&Path> = in_order.iter().map(|(_, cue)| &*cue.spot.script.name).collect();
        let mut of_cue_files = HashMap::<_, Vec<_>>::new();
        let mut spots = HashMap::<_, Vec<_>>::new();
        for file in script.with_all_included() {
            for mark in file.marks().list.iter().filter(|mark| matches!(mark.kind, MarkKind::Standing)) {
                let cursor = LineCursor::after(file.clone(), mark);
                let spot = cursor.spot();
                let text = cursor.last_line();
                spots.entry(LineKey::new(&spot, &text)).or_default().push(spot.clone());
                if !own_files.contains(&*file.name) {
                    of_cue_files.entry(file.name.clone()).or_default().extend(Cue::parse(spot, text)?);
                }
            }
        }
        Ok(Self { in_order, of_cue_files, spots })
    }

    /// Each place where this version has that line.
    pub fn spots(&self, line: &LineKey) -> &[Spot] {
        self.spots.get(line).map_or(&[], Vec::as_slice)
    }

    /// The lines that have been reached, and that no later one of them has replaced or cancelled.
    pub fn in_force(&self, reached: &Reached, end: &[usize]) -> Vec<&Cue> {
        let own = self.in_order.iter().filter(|(path, _)| path.as_slice() < end).map(|(_, cue)| cue);
        let of_cues = reached.files.iter().filter_map(|file| self.of_cue_files.get(file)).flatten();
        let mut to_come = reached.to_come.clone();
        let mut taken = HashSet::new();
        let mut lines = Vec::new();
        for line in own.chain(of_cues).rev() {
            if to_come.take(&LineKey::of(line)) {
                continue;
            }
            let is_last_in_its_slot = CueSlot::of(line).is_none_or(|slot| taken.insert(slot));
            if is_last_in_its_slot && matches!(line.statement, Statement::Scheduled { .. }) {
                lines.push(line);
            }
        }
        lines.reverse();
        lines
    }
}

/// Which standing lines count as reached, beside those above the next cue.
pub(super) struct Reached {
    /// The lines under way have yet to come to these.
    pub to_come: LineTally,
    /// The files that have set something which is still pending.
    pub files: Vec<PathBuf>,
}

/// What a later line can take over from an earlier one.
#[derive(PartialEq, Eq, Hash)]
enum CueSlot<'a> {
    Key(KeyName),
    Id(&'a str),
}

impl<'a> CueSlot<'a> {
    fn of(line: &'a Cue) -> Option<Self> {
        match &line.statement {
            Statement::Scheduled { when: When::Key(key), .. } => Some(Self::Key(*key)),
            Statement::Scheduled { id: Some(id), .. } | Statement::Command(Command::Cancel { id }) => {
                Some(Self::Id(id))
            }
            _ => None,
        }
    }
}

pub(super) struct Revision {
    pub added: Vec<Cue>,
    /// The lines that were in force, and of which no copy is any more.
    pub ended: HashSet<LineKey>,
}

impl Revision {
    pub fn between(old: &[&Cue], new: &[&Cue]) -> Self {
        let mut unmatched = LineTally::default();
        let mut ended = HashSet::new();
        for line in old {
            unmatched.add(LineKey::of(line));
            ended.insert(LineKey::of(line));
        }
        let mut added = Vec::new();
        for &line in new {
            let key = LineKey::of(line);
            ended.remove(&key);
            if !unmatched.take(&key) {
                added.push(line.clone());
            }
        }
        Self { added, ended }
    }
}
