//! The rows that `v` has marked for the next key.

use std::collections::BTreeSet;

/// A key names its row in a way that holds while the list is narrowed or read again.
pub struct Marks<Key> {
    keys: BTreeSet<Key>,
}

impl<Key> Default for Marks<Key> {
    fn default() -> Self {
        Self { keys: BTreeSet::new() }
    }
}

impl<Key: Ord + Clone> Marks<Key> {
    pub fn toggle(&mut self, key: Key) {
        if !self.keys.remove(&key) {
            self.keys.insert(key);
        }
    }

    pub fn contains(&self, key: &Key) -> bool {
        self.keys.contains(key)
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn clear(&mut self) {
        self.keys.clear();
    }

    /// What a key acts on: the marked rows in the order of their keys, or else the chosen one.
    pub fn or_chosen(&self, chosen: Option<Key>) -> Vec<Key> {
        if self.is_empty() { Vec::from_iter(chosen) } else { self.keys.iter().cloned().collect() }
    }
}
