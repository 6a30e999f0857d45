//! Has the queue follow files that have moved. What is playing goes on, as its file is open.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Music;
use crate::library::Moves;
use crate::library::bookmarks::moved_key;
use crate::queue::Item;
use crate::source::Location;
use crate::track::Options;

/// The options of the books that have moved. Parts that shared a book still do.
#[derive(Default)]
struct MovedBooks(HashMap<Arc<Location>, Vec<Arc<Options>>>);

impl MovedBooks {
    fn options(&mut self, old: &Arc<Options>, moves: &Moves) -> Option<Arc<Options>> {
        let book = old.book.as_ref()?;
        let path = moves.new_path(book.path()?)?;
        let made = self.0.entry(book.clone()).or_default();
        let book = made.last().map_or(Some(Arc::new(Location::File(path))), |last| last.book.clone());
        let new = Options { book, ..Options::clone(old) };
        if made.last().is_none_or(|last| **last != new) {
            made.push(Arc::new(new));
        }
        made.last().cloned()
    }
}

impl Music {
    /// It passes over those that it has followed already.
    pub fn follow_moves(&mut self, all: &[Moves]) {
        for moves in all {
            if moves.time > self.moves_followed {
                self.moves_followed = moves.time;
                self.follow(moves);
            }
        }
    }

    fn follow(&mut self, moves: &Moves) {
        // Entries are compared by their addresses, so all who shared the old one must share the new. The
        // old one is held too, so that its address is not used again meanwhile.
        let mut successors = HashMap::new();
        let mut books = MovedBooks::default();
        let mut moved = |item: &Item| {
            let old = &item.entry;
            let path = old.location.path().and_then(|path| moves.new_path(path));
            // A playlist that is renamed moves without its tracks.
            let options = books.options(&old.options, moves);
            if path.is_none() && options.is_none() {
                return None;
            }
            let make = || {
                let location = path.map_or_else(|| old.location.clone(), Location::File);
                let new = old.moved_to(location, options.unwrap_or_else(|| old.options.clone()));
                new.set_bookmark_key(old.bookmark_key().map(|key| Arc::new(moved_key(&key, moves))));
                (old.clone(), Arc::new(new))
            };
            let (_, new) = successors.entry(Arc::as_ptr(old)).or_insert_with(make);
            Some(Item { id: item.id, entry: new.clone() })
        };
        self.queue.revise_each(&mut moved);
        if let Some(rotation) = self.queue.rotation_mut() {
            rotation.follow_moves(|old| moves.new_path(old));
        }
        let kept = self.kept_position.as_mut().map(|position| &mut position.item);
        for item in self.route.current.iter_mut().chain(kept).chain(self.plan.opened_items()) {
            if let Some(new) = moved(item) {
                *item = new;
            }
        }
        // A track that was missed under its old name gets another try.
        if !self.route.unrepeatable.is_empty() {
            let new_entries: HashSet<_> = successors.values().map(|(_, new)| Arc::as_ptr(new)).collect();
            for item in
                self.queue.order().iter().filter(|item| new_entries.contains(&Arc::as_ptr(&item.entry)))
            {
                self.route.unrepeatable.remove(&item.id);
            }
        }
    }
}
