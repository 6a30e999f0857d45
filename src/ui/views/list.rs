//! A list of rows that can be marked, and narrowed by their names.

use std::collections::HashSet;

use super::Marks;
use crate::base::collate::folded;
use crate::base::{Failure, Outcome};
use crate::ui::cursor::{Cursor, Step};
use crate::ui::keys::When;
use crate::ui::messages::{CommandLine, ListRow, Task};

/// A *place* counts all the rows, and a *row* only those that the search shows.
#[derive(Default)]
pub struct List {
    all: Vec<ListRow>,
    folded_names: Vec<String>,
    /// The place of each row.
    shown: Vec<usize>,
    /// By place.
    pub marks: Marks<usize>,
    pub search: String,
    pub cursor: Cursor,
}

impl List {
    /// The cursor and the marks stay on their rows, if those are still there.
    pub fn fill(&mut self, rows: Vec<ListRow>) {
        if rows == self.all {
            return;
        }
        let chosen = self.chosen().cloned();
        let marked = std::mem::take(&mut self.marks).or_chosen(None);
        let mut marked: HashSet<&ListRow> = marked.into_iter().map(|place| &self.all[place]).collect();
        for (place, row) in rows.iter().enumerate() {
            if !marked.is_empty() && marked.remove(row) {
                self.marks.toggle(place);
            }
        }
        self.folded_names = rows.iter().map(|row| folded(&row.name)).collect();
        self.all = rows;
        self.apply_search();
        self.choose(|row| Some(row) == chosen.as_ref());
    }

    /// A new search starts at its first match, and widening keeps the row that was found.
    pub fn narrow(&mut self, search: &str) {
        let chosen = self.chosen_place();
        self.search = search.into();
        self.apply_search();
        self.cursor.at = if search.is_empty() { chosen.unwrap_or(0) } else { 0 };
    }

    fn apply_search(&mut self) {
        let search = folded(&self.search);
        let matches = |name: &str| search.split_whitespace().all(|word| name.contains(word));
        self.shown = (0..self.all.len()).filter(|&place| matches(&self.folded_names[place])).collect();
    }

    /// Moves to the wanted row that is nearest to the cursor, if there is one.
    pub fn choose(&mut self, is_wanted: impl Fn(&ListRow) -> bool) {
        let wanted = (0..self.len()).filter(|&row| is_wanted(&self.all[self.shown[row]]));
        let nearest = wanted.min_by_key(|row| row.abs_diff(self.cursor.at));
        self.step(Step::To(nearest.unwrap_or(self.cursor.at)));
    }

    pub fn step(&mut self, step: Step) -> bool {
        self.cursor.step(step, self.shown.len())
    }

    pub fn len(&self) -> usize {
        self.shown.len()
    }

    /// Also those that the search hides.
    pub fn all(&self) -> &[ListRow] {
        &self.all
    }

    pub fn get(&self, row: usize) -> Option<&ListRow> {
        self.shown.get(row).map(|&place| &self.all[place])
    }

    pub fn chosen(&self) -> Option<&ListRow> {
        self.get(self.cursor.at)
    }

    pub fn chosen_place(&self) -> Option<usize> {
        self.shown.get(self.cursor.at).copied()
    }

    pub fn is_marked(&self, row: usize) -> bool {
        self.shown.get(row).is_some_and(|place| self.marks.contains(place))
    }

    /// Marks or unmarks the chosen row, and moves on so that a held key marks one after another.
    pub fn toggle_mark(&mut self) -> Outcome {
        let place = self.chosen_place().ok_or_else(|| Failure::new("there is no row to mark"))?;
        self.marks.toggle(place);
        self.step(Step::By(1));
        Ok(())
    }

    /// The marked rows, or else the chosen one.
    pub fn picked(&self) -> Vec<&ListRow> {
        self.marks.or_chosen(self.chosen_place()).into_iter().map(|place| &self.all[place]).collect()
    }

    /// Appending moves on, so that a held key queues one row after another.
    pub fn queue_picked(&mut self, when: When, tasks: &mut Vec<Task>) -> Outcome {
        let picked = self.picked();
        let Some(first) = picked.first() else { return Err(Failure::new("there is nothing here to play")) };
        let mut line = CommandLine::adding(when, picked.iter().map(|row| row.source.clone()).collect());
        line.words.extend(first.options.iter().map(Into::into));
        tasks.push(Task::Send(line));
        if when == When::Last && self.marks.is_empty() {
            self.step(Step::By(1));
        }
        self.marks.clear();
        Ok(())
    }
}
