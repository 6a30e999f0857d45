//! The states that the mixer can go back to, kept without touching the heap.
//!
//! There has to be room for every state to hold every track, band and voice, and that room is seldom
//! used. So the lists of all the states lie end to end, and memory is touched only as far as they go.

use std::collections::VecDeque;

use super::MixState;
use super::equaliser::Pair;
use super::music::MAX_TRACKS;
use super::playhead::Playhead;
use super::voice::Voice;
use crate::base::limits;

pub(super) const CHECKPOINTS: usize = 64;

pub(super) struct Checkpoint {
    /// The lists of this state are empty, because their items lie in `Lists`.
    bare: MixState,
    pub counts: Counts,
}

/// How many reports and orders came before a state.
#[derive(Clone, Copy)]
pub(super) struct Counts {
    pub reports: u64,
    pub orders: usize,
}

impl Checkpoint {
    pub fn frame(&self) -> u64 {
        self.bare.frame
    }
}

pub(super) struct Checkpoints {
    /// The oldest comes first.
    saved: VecDeque<Checkpoint>,
    playheads: Lists<Playhead, 2>,
    filters: Lists<Pair, 3>,
    voices: Lists<Voice, 1>,
}

impl Checkpoints {
    pub fn for_states_like(state: &MixState) -> Self {
        Self {
            saved: VecDeque::with_capacity(CHECKPOINTS),
            playheads: Lists::new(MAX_TRACKS),
            filters: Lists::new(3 * limits::BANDS),
            voices: Lists::new(state.voices.capacity()),
        }
    }

    /// The oldest comes first.
    pub fn all(&self) -> &VecDeque<Checkpoint> {
        &self.saved
    }

    pub fn is_full(&self) -> bool {
        self.saved.len() == CHECKPOINTS
    }

    /// Saves a state in place of any at the same frame, unless orders came between. `state` is left as it was.
    pub fn save(&mut self, state: &mut MixState, counts: Counts) {
        self.forget_latest_while(|last| last.frame() == state.frame && last.counts.orders == counts.orders);
        if !self.is_full() {
            self.playheads.take(state.music.lists());
            self.filters.take(state.music.equaliser.lists());
            self.voices.take(state.voices.lists());
            // An empty list is cloned with no allocation.
            self.saved.push_back(Checkpoint { bare: state.clone(), counts });
            self.fill_lists(state);
        }
    }

    /// Makes `state` the latest that was saved.
    pub fn restore(&self, state: &mut MixState) -> Option<Counts> {
        let last = self.saved.back()?;
        state.copy_from(&last.bare);
        self.fill_lists(state);
        Some(last.counts)
    }

    fn fill_lists(&self, state: &mut MixState) {
        self.playheads.copy_last_to(state.music.lists());
        self.filters.copy_last_to(state.music.equaliser.lists());
        self.voices.copy_last_to(state.voices.lists());
    }

    pub fn oldest_voices(&self) -> &[Voice] {
        &self.voices.items[..self.voices.length_of(1)]
    }

    /// Forgets those at this frame and after it.
    pub fn forget_from(&mut self, frame: u64) {
        self.forget_latest_while(|last| last.frame() >= frame);
    }

    pub fn forget_all_but_oldest(&mut self) {
        while self.saved.len() > 1 {
            self.forget_latest();
        }
    }

    fn forget_latest_while(&mut self, is_due: impl Fn(&Checkpoint) -> bool) {
        while self.saved.back().is_some_and(&is_due) {
            self.forget_latest();
        }
    }

    fn forget_latest(&mut self) {
        self.saved.pop_back();
        self.playheads.forget_last();
        self.filters.forget_last();
        self.voices.forget_last();
    }

    /// This lets go of their sounds, which the reports of their ends must be the last to hold.
    pub fn forget_oldest(&mut self, count: usize) {
        self.saved.drain(..count);
        self.playheads.forget_oldest(count);
        self.filters.forget_oldest(count);
        self.voices.forget_oldest(count);
    }
}

/// The items of `N` lists of each state, laid end to end.
struct Lists<T, const N: usize> {
    items: Vec<T>,
    lengths: VecDeque<[usize; N]>,
}

impl<T: Clone, const N: usize> Lists<T, N> {
    /// The lists of one state hold at most `max_items` together.
    fn new(max_items: usize) -> Self {
        Self {
            items: Vec::with_capacity(CHECKPOINTS * max_items),
            lengths: VecDeque::with_capacity(CHECKPOINTS),
        }
    }

    /// Moves the items out of a state's lists.
    fn take(&mut self, lists: [&mut Vec<T>; N]) {
        self.lengths.push_back(lists.each_ref().map(|list| list.len()));
        for list in lists {
            self.items.append(list);
        }
    }

    /// How many items the oldest states have.
    fn length_of(&self, states: usize) -> usize {
        self.lengths.iter().take(states).flatten().sum()
    }

    fn start_of_last(&self) -> usize {
        let length_of_last = self.lengths.back().map_or(0, |lengths| lengths.iter().sum());
        self.items.len() - length_of_last
    }

    fn copy_last_to(&self, lists: [&mut Vec<T>; N]) {
        let Some(lengths) = self.lengths.back() else { return };
        let mut start = self.start_of_last();
        for (list, &length) in lists.into_iter().zip(lengths) {
            list.extend_from_slice(&self.items[start..start + length]);
            start += length;
        }
    }

    fn forget_last(&mut self) {
        self.items.truncate(self.start_of_last());
        self.lengths.pop_back();
    }

    fn forget_oldest(&mut self, count: usize) {
        self.items.drain(..self.length_of(count));
        self.lengths.drain(..count);
    }
}
