//! Finds the part in which a book goes on, also after its files have changed.

use std::collections::HashMap;

use super::moves::path_of;
use super::store::{BookmarkStore, Part};
use crate::base::collate::SortName;
use crate::track::{BookmarkKey, Entry, split_name};

impl BookmarkStore {
    /// The index of the part to go on with, if the book is under way. `after` is a part that is about to
    /// finish, which the store cannot know yet. It looks at the parts' files.
    pub fn part_to_resume<'a>(
        &self,
        parts: impl Iterator<Item = &'a Entry>,
        after: Option<&Entry>,
    ) -> Option<usize> {
        if self.bookmarks.is_empty() && self.books.is_empty() && after.is_none() {
            return None;
        }
        let keys: Vec<_> = parts.map(BookmarkKey::of).collect();
        let parts = Parts::new(&keys);
        let finishing = after.map(BookmarkKey::of).map(|key| Part {
            name: key.name,
            fingerprint: key.fingerprint,
            finished: true,
            time: None,
        });
        let left_in = finishing.as_ref().or_else(|| self.books.get(&keys.first()?.book)?.left_in.as_ref());
        let index = match left_in {
            Some(part) => parts.going_on_from(part).or_else(|| parts.successor_of_missing(part)),
            None => self.latest_among(&parts),
        };
        // A book that was heard to its end starts over.
        index.filter(|&index| index < keys.len())
    }

    /// For a book that was never heard under this name. Bookmarks of version 1 have no time, so of those
    /// the furthest counts.
    fn latest_among(&self, parts: &Parts) -> Option<usize> {
        let of_books = self.books.values().filter_map(|book| book.left_in.clone());
        let of_bookmarks = self.bookmarks.iter().map(|(name, bookmark)| Part {
            name: name.clone(),
            fingerprint: bookmark.fingerprint.clone(),
            finished: false,
            time: bookmark.time,
        });
        let timed = |part: Part| Some((part.time.unwrap_or(0.0), parts.going_on_from(&part)?));
        let found = of_books.chain(of_bookmarks).filter_map(timed);
        found.max_by(|one, other| one.0.total_cmp(&other.0).then(one.1.cmp(&other.1))).map(|(_, index)| index)
    }
}

/// The parts that a book has now.
struct Parts<'a> {
    keys: &'a [BookmarkKey],
    /// The first that has each name and each fingerprint.
    indexes: HashMap<&'a str, usize>,
}

impl<'a> Parts<'a> {
    fn new(keys: &'a [BookmarkKey]) -> Self {
        let mut indexes = HashMap::new();
        for (index, key) in keys.iter().enumerate() {
            for name in std::iter::once(&key.name).chain(&key.fingerprint) {
                indexes.entry(name.as_str()).or_insert(index);
            }
        }
        Self { keys, indexes }
    }

    /// That part, or the next if it was finished.
    fn going_on_from(&self, part: &Part) -> Option<usize> {
        let same = self.indexes.get(&*part.name).or_else(|| self.indexes.get(part.fingerprint.as_deref()?));
        if let Some(&index) = same {
            return Some(if part.finished { index + 1 } else { index });
        }
        // A file with a sheet in its tags is divided only in its turn. Its last track has an open end.
        let (file, stretch) = split_name(&part.name);
        let index = *self.indexes.get(file)?;
        let is_file_finished = part.finished && stretch.ends_with(',');
        Some(if is_file_finished { index + 1 } else { index })
    }

    /// Where a file that has been deleted would lie, if the parts are in the order of their names.
    fn successor_of_missing(&self, part: &Part) -> Option<usize> {
        let missing = SortName::new(path_of(&part.name).filter(|path| !path.exists())?.into_os_string());
        let is_later = |key: &BookmarkKey| {
            path_of(&key.name).is_some_and(|path| SortName::new(path.into_os_string()) > missing)
        };
        let index = self.keys.iter().position(is_later)?;
        if self.keys[index..].iter().all(is_later) { Some(index) } else { None }
    }
}
