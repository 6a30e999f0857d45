//! The file of bookmarks. One that cannot be read is never written over.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

use crate::audio::Speed;
use crate::base::{Outcome, files};
use crate::source::Location;
use crate::track::{BookmarkKey, split_name};

const FILE_NAME: &str = "bookmarks.json";
const VERSION: u64 = 2;

/// Both maps go by lasting names.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BookmarkStore {
    version: u64,
    #[serde(deserialize_with = "bookmarks_of_any_version")]
    pub(super) bookmarks: BTreeMap<String, Bookmark>,
    #[serde(default)]
    pub(super) books: BTreeMap<String, Book>,
}

/// Where one track was left. One from version 1 has only its position.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    /// In seconds. Neither this nor the duration heeds `--start` or `--end`.
    pub position: f64,
    pub duration: Option<f64>,
    pub title: Option<String>,
    /// In Unix seconds.
    pub time: Option<f64>,
    pub book: Option<String>,
    /// Where an episode was, as its name does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Only a local file has these two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// The size of a file that has shrunk since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub former_size: Option<u64>,
}

impl Bookmark {
    pub fn largest_size(&self) -> Option<u64> {
        self.size.max(self.former_size)
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Book {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_in: Option<Part>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speed: Option<Speed>,
}

/// The part of a book that was heard last.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Part {
    pub name: String,
    pub fingerprint: Option<String>,
    pub finished: bool,
    pub time: Option<f64>,
}

/// The file or the URL in a lasting name.
pub fn location_of(name: &str) -> Option<Location> {
    Location::from_url(split_name(name).0)?.ok()
}

fn bookmarks_of_any_version<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, Bookmark>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a bookmark with a position")]
    enum Stored {
        Position(f64),
        Whole(Bookmark),
    }
    let upgrade = |(name, stored)| match stored {
        Stored::Position(position) => (name, Bookmark { position, ..Bookmark::default() }),
        Stored::Whole(bookmark) => (name, bookmark),
    };
    Ok(BTreeMap::<String, Stored>::deserialize(deserializer)?.into_iter().map(upgrade).collect())
}

impl BookmarkStore {
    pub fn load() -> Outcome<Self> {
        files::read_data(FILE_NAME, VERSION)
    }

    /// Reads the file, and writes it back if `change` has changed anything.
    pub fn edit<T>(change: impl FnOnce(&mut Self) -> T) -> Outcome<T> {
        files::edit_data(FILE_NAME, VERSION, |store: &mut Self| {
            let before = store.clone();
            let outcome = change(store);
            store.books.retain(|_, book| *book != Book::default());
            if *store != before {
                store.version = VERSION;
            }
            outcome
        })
    }

    /// The name that a track's bookmark is kept under. It is another if the file was renamed since.
    pub(super) fn stored_name(&self, key: &BookmarkKey) -> Option<&String> {
        let is_same_file = |(_, bookmark): &(&String, &Bookmark)| {
            key.fingerprint.is_some() && bookmark.fingerprint == key.fingerprint
        };
        let found =
            self.bookmarks.get_key_value(&key.name).or_else(|| self.bookmarks.iter().find(is_same_file));
        found.map(|(name, _)| name)
    }

    pub fn bookmarks(&self) -> impl Iterator<Item = (&String, &Bookmark)> {
        self.bookmarks.iter()
    }

    pub fn bookmark(&self, key: &BookmarkKey) -> Option<&Bookmark> {
        self.bookmarks.get(self.stored_name(key)?)
    }

    /// `book` is a lasting name.
    pub fn speed(&self, book: &str) -> Option<Speed> {
        self.books.get(book)?.speed
    }
}
