//! A list of items that can be narrowed by their names.

use crate::base::collate::folded;
use crate::ui::cursor::{Cursor, Step};
use crate::ui::keys::When;
use crate::ui::messages::{Item, Order, Task};

#[derive(Default)]
pub struct List {
    /// Each with its name folded.
    items: Vec<(Item, String)>,
    shown: Vec<usize>,
    pub search: String,
    pub cursor: Cursor,
}

impl List {
    /// The cursor stays on its item, if that is still there.
    pub fn fill(&mut self, items: Vec<Item>) {
        let chosen = self.chosen().cloned();
        self.items = items.into_iter().map(|item| (folded(&item.name), item)).map(|(a, b)| (b, a)).collect();
        self.sift(chosen);
    }

    /// A new search starts at its first match, and widening keeps the item that was found.
    pub fn narrow(&mut self, search: &str) {
        let chosen = self.chosen().filter(|_| search.is_empty()).cloned();
        (self.search, self.cursor.at) = (search.into(), 0);
        self.sift(chosen);
    }

    fn sift(&mut self, chosen: Option<Item>) {
        let search = folded(&self.search);
        let matches = |&at: &usize| search.split_whitespace().all(|word| self.items[at].1.contains(word));
        self.shown = (0..self.items.len()).filter(matches).collect();
        self.choose(|item| Some(item) == chosen.as_ref());
    }

    pub fn choose(&mut self, is_wanted: impl Fn(&Item) -> bool) {
        let found = self.shown.iter().position(|&at| is_wanted(&self.items[at].0));
        self.step(Step::To(found.unwrap_or(self.cursor.at)));
    }

    pub fn step(&mut self, step: Step) -> bool {
        self.cursor.step(step, self.shown.len())
    }

    pub fn len(&self) -> usize {
        self.shown.len()
    }

    pub fn get(&self, row: usize) -> Option<&Item> {
        self.shown.get(row).map(|&at| &self.items[at].0)
    }

    pub fn chosen(&self) -> Option<&Item> {
        self.get(self.cursor.at)
    }

    /// Appending moves on, so that a held key queues one row after another.
    pub fn queue_chosen(&mut self, when: When, tasks: &mut Vec<Task>) {
        let Some(item) = self.chosen() else { return };
        let mut order = Order::adding(when, vec![item.source.clone()]);
        order.words.extend(item.options.iter().map(Into::into));
        tasks.push(Task::Send(order));
        self.step(Step::By((when == When::Last).into()));
    }
}
