//! The states that `undo` goes back to. They share their chunks with the queue and with each other.
//!
//! An edit that drops or reorders 100,000 entries shares little, so the steps before it are given up. If it
//! drops most of such a queue, the player keeps its step on disk.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Contents, Edit, Item, ItemId, ItemList, LARGE, Position, Queue};
use crate::base::{Failure, Outcome};

const MAX_STEPS: usize = 20;

/// The queue before an edit.
#[derive(Clone)]
pub struct UndoStep {
    pub contents: Arc<Contents>,
    /// Where the edit cut the music short.
    pub interrupted: Option<Position>,
    outgoing: Option<ItemId>,
    edit: Edit,
}

#[derive(Default)]
pub(super) struct UndoHistory {
    /// The oldest comes first.
    steps: VecDeque<UndoStep>,
    /// Whether there is one more before those, which the queue's owner keeps on disk.
    has_step_on_disk: bool,
    /// States that are no longer needed. Freeing a large one takes long, so that is left to the owner.
    pub discarded: Vec<Arc<Contents>>,
}

impl UndoHistory {
    fn push(&mut self, step: UndoStep) {
        self.steps.push_back(step);
        if self.steps.len() == MAX_STEPS {
            self.has_step_on_disk = false;
        } else if self.steps.len() > MAX_STEPS
            && let Some(oldest) = self.steps.pop_front()
        {
            self.discarded.push(oldest.contents);
        }
    }

    pub fn clear(&mut self) {
        self.discarded.extend(self.steps.drain(..).map(|step| step.contents));
        self.has_step_on_disk = false;
    }

    pub fn states(&mut self) -> impl Iterator<Item = &mut Arc<Contents>> {
        self.steps.iter_mut().map(|step| &mut step.contents)
    }
}

impl Queue {
    pub(super) fn begin_edit(&mut self, edit: Edit, interrupted: Option<Position>) {
        let dropped_or_moved = match edit {
            Edit::Add(_) => 0,
            Edit::Remove(count) | Edit::Move(count) => count,
            Edit::Replace | Edit::Clear | Edit::Shuffle => self.len(),
        };
        if dropped_or_moved >= LARGE {
            self.history.clear();
        }
        self.history.push(UndoStep {
            contents: self.contents.clone(),
            interrupted,
            outgoing: self.outgoing,
            edit,
        });
        self.version += 1;
    }

    /// The edit that `undo` would take back, unless that is kept on disk.
    pub fn last_edit(&self) -> Option<Edit> {
        self.history.steps.back().map(|step| step.edit)
    }

    /// Takes back the last edit that is in memory, and returns where it had interrupted the music.
    pub fn undo(&mut self, current: Option<&Item>) -> Outcome<Option<Position>> {
        let step = self.history.steps.pop_back().ok_or(Failure::new("there is nothing to undo"))?;
        self.replace(step.contents);
        self.outgoing = step.outgoing;
        self.set_shuffle(self.shuffle, current);
        Ok(step.interrupted.filter(|position| self.contains(&position.item)))
    }

    /// Like `revise`, for each item that `revised` gives another entry.
    pub fn revise_each(&mut self, mut revised: impl FnMut(&Item) -> Option<Item>) {
        for position in self.history.steps.iter_mut().filter_map(|step| step.interrupted.as_mut()) {
            if let Some(item) = revised(&position.item) {
                position.item = item;
            }
        }
        let mut contents = Contents::clone(&self.contents);
        let states = self.history.states().map(Arc::make_mut).chain([&mut contents]);
        if ItemList::revise_each(states.flat_map(Contents::lists_mut).collect(), revised) {
            self.replace(Arc::new(contents));
        }
    }

    pub fn has_step_on_disk(&self) -> bool {
        self.history.has_step_on_disk
    }

    /// Whether the next `undo` is of the step that the owner keeps on disk.
    pub fn undoes_step_on_disk(&self) -> bool {
        self.history.has_step_on_disk && self.history.steps.is_empty()
    }

    /// Hands over the last step if it alone holds a large queue in memory, for the owner to keep on
    /// disk. The steps before it are forgotten.
    pub fn take_heavy_step(&mut self) -> Option<UndoStep> {
        let before = &self.history.steps.back()?.contents.list;
        if before.len() < LARGE {
            return None;
        }
        let is_gone = |index| before.get(index).is_some_and(|item| self.index_of(item).is_none());
        let is_mostly_gone = self.len() < before.len() / 2 || is_gone(0) && is_gone(before.len() / 2);
        if !is_mostly_gone {
            return None;
        }
        let step = self.history.steps.pop_back();
        self.history.clear();
        self.history.has_step_on_disk = true;
        step
    }

    /// States that are no longer needed, for the owner to free where it has time.
    pub fn take_discarded(&mut self) -> Vec<Arc<Contents>> {
        std::mem::take(&mut self.history.discarded)
    }
}
