//! The two files of a player's saved state, as JSON.
//!
//! The queue can be large and the position changes often, so they are apart. The queue's file has a
//! position of its own, and the other file counts only if it names that queue's generation. A kill
//! between two writes therefore never pairs a queue with another's position.
//!
//! Version 2 added `consume` to the settings, and `entries` to the position's file. Version 3 added
//! `shuffle_by`, `single`, `speed`, `preamp` and `eq` to the settings.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::player::music::{Settings, Stored};
use crate::queue::{Contents, ItemId};
use crate::source::Location;
use crate::track::{Entry, Label, Options};

pub const VERSION: u64 = 3;

#[derive(Serialize, Deserialize)]
pub struct QueueFile<Rows> {
    pub version: u64,
    pub generation: u64,
    pub settings: Settings,
    order: Option<Vec<usize>>,
    options: Vec<Arc<Options>>,
    pub entries: Rows,
}

#[derive(Serialize, Deserialize)]
pub struct Row<'a> {
    location: Cow<'a, Location>,
    /// A place in the file's `options`.
    options: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    label: Option<Box<Label>>,
    /// Only in a file that the same player will read back.
    #[serde(default, skip_serializing_if = "is_zero")]
    id: ItemId,
}

fn is_zero(id: &ItemId) -> bool {
    *id == 0
}

/// A row that was read and let go, so that a long queue can be checked in no memory.
pub struct CheckedRow;

impl<'de> Deserialize<'de> for CheckedRow {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Row::deserialize(deserializer).map(|_| Self)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PositionFile {
    pub version: u64,
    pub generation: u64,
    pub settings: Settings,
    /// The length of the queue, which saves a player that starts from reading it.
    #[serde(default)]
    pub entries: Option<usize>,
}

#[derive(Deserialize)]
pub struct AnyVersion {
    pub version: u64,
}

/// Rows that are made as they are written.
struct Lazy<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Lazy<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// Returns the generation that it was given.
pub fn write_queue(
    out: &mut dyn Write,
    queue: &Contents,
    settings: Settings,
    with_ids: bool,
) -> io::Result<u64> {
    let (mut options, mut places) = (Vec::new(), HashMap::new());
    for shared in queue.list.iter().map(|item| &item.entry.options) {
        places.entry(Arc::as_ptr(shared)).or_insert_with(|| {
            options.push(shared.clone());
            options.len() as u32 - 1
        });
    }
    let entries = Lazy(queue.list.iter().map(|item| Row {
        location: Cow::Borrowed(&item.entry.location),
        options: places[&Arc::as_ptr(&item.entry.options)],
        label: item.entry.label.clone(),
        id: if with_ids { item.id } else { 0 },
    }));
    let (generation, order) =
        (fastrand::u64(1..1 << 53), queue.shuffled.as_ref().map(|_| queue.places_by_turn()));
    serde_json::to_writer(
        out,
        &QueueFile { version: VERSION, generation, settings, order, options, entries },
    )?;
    Ok(generation)
}

impl QueueFile<Vec<Row<'_>>> {
    /// On failure, what is wrong with it.
    pub fn into_stored(self, position: Option<PositionFile>) -> Result<Stored, &'static str> {
        if !self.options.iter().all(|options| options.are_within_limits()) {
            return Err("an option is out of range");
        }
        let settings =
            position.filter(|it| it.generation == self.generation).map_or(self.settings, |it| it.settings);
        let ids = self.entries.iter().map(|row| Some(row.id).filter(|id| !is_zero(id))).collect();
        let entry = |row: Row| {
            let options = self.options.get(row.options as usize).ok_or("an entry has no options")?.clone();
            Ok::<_, &str>(Arc::new(Entry::new(row.location.into_owned(), row.label, None, options)))
        };
        let entries = self.entries.into_iter().map(entry).collect::<Result<_, _>>()?;
        Ok(Stored { entries, ids, order: self.order, settings })
    }
}
