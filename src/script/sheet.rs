//! The cue sheet: a script's `wait go` lines in the order of play.

use std::collections::HashSet;
use std::ops::Index;
use std::sync::Arc;

use super::lines::Script;
use super::outline::{LinePlace, Wanted, places};
use crate::base::{Failure, Outcome, text};
use crate::command::CueListing;

const MAX_LABELS_IN_AN_ERROR: usize = 12;

pub struct CueSheet {
    pub(super) script: Arc<Script>,
    cues: Vec<LinePlace>,
}

impl Index<usize> for CueSheet {
    type Output = LinePlace;

    fn index(&self, index: usize) -> &LinePlace {
        &self.cues[index]
    }
}

impl CueSheet {
    /// `script` has passed the check.
    pub(super) fn of(script: Arc<Script>) -> Outcome<Self> {
        Ok(Self { cues: places(&script, Wanted::Cues)?, script })
    }

    pub(super) fn len(&self) -> usize {
        self.cues.len()
    }

    /// The index of the first cue at or after a line, or the length if there is none.
    pub(super) fn first_from(&self, path: &[usize]) -> usize {
        self.cues.partition_point(|cue| cue.path().as_slice() < path)
    }

    /// The cue with this label, or with the only label that starts so. Of cues that share a label, it is the
    /// first from the index `from` on.
    pub fn find(&self, start: &str, from: usize) -> Outcome<usize> {
        let label = self.complete(start)?;
        let mut going_round = (from..self.len()).chain(0..from);
        Ok(going_round.find(|&index| self.cues[index].label.as_deref() == Some(label)).unwrap_or(from))
    }

    fn complete(&self, start: &str) -> Outcome<&str> {
        let mut seen = HashSet::new();
        let labels: Vec<&str> = self
            .cues
            .iter()
            .filter_map(|cue| cue.label.as_deref())
            .filter(|label| seen.insert(*label))
            .collect();
        if let Some(label) = seen.get(start) {
            return Ok(label);
        }
        let candidates: Vec<&str> = labels.iter().copied().filter(|label| label.starts_with(start)).collect();
        // `Q1` means `Q1 door`, though there is a `Q10 rain` too.
        let by_whole_word: Vec<&str> =
            candidates.iter().copied().filter(|label| label[start.len()..].starts_with([' ', ':'])).collect();
        if let ([label], _) | (_, [label]) = (&candidates[..], &by_whole_word[..]) {
            return Ok(label);
        }
        if !candidates.is_empty() {
            return Err(Failure::usage(format!("`{start}` could be any of {}", quoted(&candidates))));
        }
        let mut message = format!("no `wait go` has the label `{start}`");
        if !labels.is_empty() {
            message += &format!(", only {}", quoted(&labels));
        }
        if let Some(near) = text::closest(start, labels) {
            message += &format!("; did you mean `{near}`?");
        }
        Err(Failure::usage(message))
    }

    /// The cue of a later version of the script that has the label of this one. Cues that share a label, or
    /// have none, are paired in their order.
    pub(super) fn counterpart(&self, index: usize, later: &Self) -> Option<usize> {
        let label = &self.cues[index].label;
        let namesakes_before = self.cues[..index].iter().filter(|cue| cue.label == *label).count();
        (0..later.len()).filter(|&other| later[other].label == *label).nth(namesakes_before)
    }

    /// The counterpart of the last cue before the index `end` that has one.
    pub(super) fn last_counterpart_before(&self, end: usize, later: &Self) -> Option<usize> {
        let labels: HashSet<_> = later.cues.iter().map(|cue| &cue.label).collect();
        let mut with_a_label_left = (0..end).rev().filter(|&index| labels.contains(&self.cues[index].label));
        with_a_label_left.find_map(|index| self.counterpart(index, later))
    }

    /// What a message calls a cue.
    pub(super) fn name(&self, index: usize) -> String {
        match &self.cues[index].label {
            Some(label) => format!("`{label}`"),
            None => format!("the cue at {}", self.cues[index].spot),
        }
    }

    pub(super) fn listing(&self, standby: Option<usize>) -> Vec<CueListing> {
        let list = |(index, cue): (usize, &LinePlace)| CueListing {
            label: cue.label.clone(),
            file: cue.spot.script.name.display().to_string(),
            line: cue.spot.line,
            standby: standby == Some(index),
        };
        self.cues.iter().enumerate().map(list).collect()
    }
}

fn quoted(labels: &[&str]) -> String {
    let shown: Vec<_> =
        labels.iter().take(MAX_LABELS_IN_AN_ERROR).map(|label| format!("`{label}`")).collect();
    match labels.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
