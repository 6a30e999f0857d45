//! The states that `undo` goes back to. They share their chunks with the queue and with each other.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Contents, Item};
use crate::audio::Time;

const MOST_STEPS: usize = 20;

/// The queue before an edit.
#[derive(Clone)]
pub struct Step {
    pub contents: Arc<Contents>,
    /// The track that the edit cut short, and where.
    pub interrupted: Option<(Item, Time)>,
}

#[derive(Default)]
pub(super) struct History {
    /// Oldest first.
    steps: VecDeque<Step>,
    /// Whether there is one more before those, which the queue's owner keeps on disk.
    pub has_shelved_step: bool,
    /// States that are no longer needed. Freeing a large one takes long, so that is left to the owner.
    pub discarded: Vec<Arc<Contents>>,
}

impl History {
    pub fn push(&mut self, step: Step) {
        if self.steps.len() + usize::from(self.has_shelved_step) == MOST_STEPS
            && !std::mem::take(&mut self.has_shelved_step)
        {
            self.discarded.extend(self.steps.pop_front().map(|oldest| oldest.contents));
        }
        self.steps.push_back(step);
    }

    pub fn pop(&mut self) -> Option<Step> {
        self.steps.pop_back()
    }

    pub fn last(&self) -> Option<&Step> {
        self.steps.back()
    }

    pub fn clear(&mut self) {
        self.discarded.extend(self.steps.drain(..).map(|step| step.contents));
        self.has_shelved_step = false;
    }

    pub fn states(&mut self) -> impl Iterator<Item = &mut Arc<Contents>> {
        self.steps.iter_mut().map(|step| &mut step.contents)
    }
}
