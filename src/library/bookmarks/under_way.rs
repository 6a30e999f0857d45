//! Tells which files and folders are under way, for those who play them without asking for `--resume`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::store::{Bookmark, BookmarkStore, location_of};
use crate::base::Outcome;
use crate::source::Location;
use crate::track::{AlbumPlace, BookmarkKey, Entry, Label, Options};

/// The store, by real paths and URLs.
#[derive(Default)]
pub struct UnderWay {
    store: BookmarkStore,
    /// The parts of a book have to share one `Arc`, and this holds it.
    books: HashSet<Arc<Location>>,
    /// The book of each file that has a bookmark, or in which a book was left.
    book_by_file: HashMap<Location, Arc<Location>>,
    /// The name of the latest bookmark in each file and each book.
    latest: HashMap<Location, String>,
    /// Only a file of one of these sizes can be one that was renamed.
    sizes: HashSet<u64>,
    real_folders: HashMap<PathBuf, PathBuf>,
}

impl UnderWay {
    pub fn load() -> Outcome<Self> {
        let store = BookmarkStore::load()?;
        let mut this = Self::default();
        for (name, book) in &store.books {
            // A book of one file has no part, and is only listed for its speed.
            this.note_part(book.left_in.as_ref().map_or(name, |part| &part.name), name);
        }
        let mut bookmarks: Vec<_> = store.bookmarks().collect();
        bookmarks
            .sort_by(|(_, one), (_, other)| one.time.unwrap_or(0.0).total_cmp(&other.time.unwrap_or(0.0)));
        for (name, bookmark) in bookmarks {
            let book = bookmark.book.as_ref().unwrap_or(name);
            this.note_part(name, book);
            if let Some(size) = bookmark.size {
                this.sizes.insert(size);
            }
            for location in [name, book].into_iter().filter_map(|name| location_of(name)) {
                this.latest.insert(location, name.clone());
            }
        }
        this.store = store;
        Ok(this)
    }

    /// Both are lasting names.
    fn note_part(&mut self, part: &str, book: &str) {
        let Some((file, book)) = location_of(part).zip(location_of(book)) else { return };
        let book = self.books.get(&book).cloned().unwrap_or_else(|| Arc::new(book));
        self.books.insert(Arc::clone(&book));
        self.book_by_file.insert(file, book);
    }

    pub fn bookmark_of(&self, entry: &Entry) -> Option<&Bookmark> {
        if self.books.is_empty() { None } else { self.store.bookmark(&BookmarkKey::of(entry)) }
    }

    /// The latest bookmark in a file, or in a folder or a list that is a book.
    pub fn bookmark_in(&mut self, path: &Path) -> Option<&Bookmark> {
        if self.books.is_empty() {
            return None;
        }
        let location = Location::File(path.into());
        let real = self.real(&location);
        let name = match self.latest.get(&real) {
            Some(name) => name,
            None => self.former_name(&Entry::new(location, None, None, Arc::default()))?,
        };
        self.store.bookmarks.get(name)
    }

    /// Whether a file, a folder or a list has been heard as a book.
    pub fn is_book(&mut self, path: &Path) -> bool {
        if self.books.is_empty() {
            return false;
        }
        let real = self.real(&Location::File(path.into()));
        self.books.contains(&real)
    }

    /// Gives `--resume` and their book to the entries that have a bookmark or are parts of a book.
    pub fn resume(&mut self, entries: &mut [Arc<Entry>]) {
        if self.books.is_empty() {
            return;
        }
        let own_books: Vec<_> = entries.iter().map(|entry| self.book_of_file(entry)).collect();
        let present: HashSet<_> = own_books.iter().flatten().cloned().collect();
        for (entry, own_book) in entries.iter_mut().zip(own_books) {
            if entry.options.track.resume {
                continue;
            }
            if let Some(book) = own_book.or_else(|| self.book_around(entry, &present)) {
                let is_part = entry.label.as_deref().is_some_and(Label::is_part);
                let is_whole_book = !is_part && *book == self.real(&entry.location);
                *entry = resuming(entry, if is_whole_book { None } else { Some(book) });
            }
        }
    }

    fn book_of_file(&mut self, entry: &Entry) -> Option<Arc<Location>> {
        let real = self.real(&entry.location);
        if let Some(book) = self.book_by_file.get(&real) {
            return Some(Arc::clone(book));
        }
        self.book_by_file.get(&location_of(self.former_name(entry)?)?).cloned()
    }

    /// The name of the bookmark of a file that was renamed, or is reached through a link.
    fn former_name(&self, entry: &Entry) -> Option<&String> {
        let size = entry.location.path()?.metadata().ok()?.len();
        if self.sizes.contains(&size) { self.store.stored_name(&BookmarkKey::of(entry)) } else { None }
    }

    /// The list or the folder that holds an entry and is a book. A folder further up counts only if it is
    /// among those that are `present`, or one `--resume` of all the user's music would make a book of each album.
    fn book_around(&mut self, entry: &Entry, present: &HashSet<Arc<Location>>) -> Option<Arc<Location>> {
        for list in entry.enclosing_playlists() {
            let real = self.real(list);
            if let Some(book) = self.books.get(&real) {
                return Some(Arc::clone(book));
            }
        }
        let real = self.real(&entry.location);
        let folder = real.path()?.parent()?;
        let near = if AlbumPlace::disc_of(folder).is_some() { 2 } else { 1 };
        folder.ancestors().enumerate().find_map(|(level, above)| {
            let books = if level < near { &self.books } else { present };
            books.get(&Location::File(above.into())).cloned()
        })
    }

    /// Follows the links in a file's folder, once for each folder.
    fn real(&mut self, location: &Location) -> Location {
        let Some(path) = location.path() else { return location.normalised() };
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { return location.clone() };
        let real_folder = self
            .real_folders
            .entry(folder.into())
            .or_insert_with(|| folder.canonicalize().unwrap_or_else(|_| folder.into()));
        Location::File(real_folder.join(name))
    }
}

fn resuming(entry: &Entry, book: Option<Arc<Location>>) -> Arc<Entry> {
    let mut options = Options { book, ..Options::clone(&entry.options) };
    options.track.resume = true;
    Arc::new(Entry::new(entry.location.clone(), entry.label.clone(), entry.origin.clone(), Arc::new(options)))
}
