//! A list of rows that can be marked, and narrowed by their names.

use std::collections::HashSet;

use super::Marks;
use crate::base::collate::folded;
use crate::base::{Failure, Outcome};
use crate::ui::cursor::{Cursor, Step};
use crate::ui::keys::QueueAt;
use crate::ui::messages::{CommandLine, ListRow, Picked, Task};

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

    /// The places of the marked rows, or else of the chosen one.
    pub fn picked_places(&self) -> Vec<usize> {
        self.marks.or_chosen(self.chosen_place())
    }

    pub fn picked(&self) -> Vec<&ListRow> {
        self.picked_places().into_iter().map(|place| &self.all[place]).collect()
    }

    pub fn picked_sources(&self) -> Option<Picked> {
        let sources: Vec<_> = self.picked().iter().map(|row| row.source.clone()).collect();
        if sources.is_empty() { None } else { Some(Picked::Sources(sources)) }
    }

    pub fn queue_picked(&mut self, when: QueueAt, tasks: &mut Vec<Task>) -> Outcome {
        let Some(Picked::Sources(sources)) = self.picked_sources() else {
            return Err(Failure::new("there is nothing here to play"));
        };
        tasks.push(Task::Send(CommandLine::adding(when, sources)));
        self.finish_queueing(when);
        Ok(())
    }

    /// Appending moves on, so that a held key queues one row after another.
    pub fn finish_queueing(&mut self, when: QueueAt) {
        if when == QueueAt::Last && self.marks.is_empty() {
            self.step(Step::By(1));
        }
        self.marks.clear();
    }

    pub fn remove_picked(&mut self) {
        let places = self.picked_places();
        let is_removed = |place: &&usize| places.binary_search(place).is_ok();
        self.cursor.at -= self.shown.iter().take(self.cursor.at).filter(is_removed).count();
        take_out(&mut self.all, &places);
        take_out(&mut self.folded_names, &places);
        self.marks.clear();
        self.apply_search();
        self.cursor.keep_within(self.shown.len());
    }

    /// The place that the first picked row gets by a step up or down.
    pub fn shift_target(&self, by: isize) -> Outcome<usize> {
        let row_of = |place: usize| self.shown.binary_search(&place).ok();
        let rows: Option<Vec<usize>> = self.picked_places().into_iter().map(row_of).collect();
        let rows = rows.ok_or_else(|| Failure::new("the search hides a marked row"))?;
        Ok(self.shown[shift_target(&rows, by, self.len(), !self.search.is_empty())?])
    }

    /// The marks and the cursor go along with their rows.
    pub fn move_picked(&mut self, to: usize) {
        let places = self.picked_places();
        let chosen = self.chosen_place();
        let mut old_places: Vec<usize> = (0..self.all.len()).collect();
        move_together(&mut old_places, &places, to);
        move_together(&mut self.all, &places, to);
        move_together(&mut self.folded_names, &places, to);
        let old_marks = std::mem::take(&mut self.marks);
        for (place, old_place) in old_places.iter().enumerate() {
            if old_marks.contains(old_place) {
                self.marks.toggle(place);
            }
        }
        self.apply_search();
        self.cursor.at = self.shown.iter().position(|&place| Some(old_places[place]) == chosen).unwrap_or(0);
    }
}

/// The row whose place the first of the `picked` rows takes, by a step up or down in a list of `len`.
pub fn shift_target(picked: &[usize], by: isize, len: usize, is_narrowed: bool) -> Outcome<usize> {
    if is_narrowed && picked.len() > 1 {
        return Err(Failure::new("a narrowed list moves one row at a time"));
    }
    match picked.first().and_then(|first| first.checked_add_signed(by)) {
        Some(to) if to + picked.len() <= len => Ok(to),
        _ if by < 0 => Err(Failure::new("there is no row above")),
        _ => Err(Failure::new("there is no row below")),
    }
}

/// Moves items as the command `move` does: together, with the first of them at `to`.
pub fn move_together<T>(items: &mut Vec<T>, places: &[usize], to: usize) {
    let moved = take_out(items, places);
    let to = to.min(items.len());
    items.splice(to..to, moved);
}

/// The places are in order.
fn take_out<T>(items: &mut Vec<T>, places: &[usize]) -> Vec<T> {
    let mut all_places = 0..;
    items
        .extract_if(.., |_| all_places.next().is_some_and(|place| places.binary_search(&place).is_ok()))
        .collect()
}
