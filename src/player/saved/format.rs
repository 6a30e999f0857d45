//! The two files of a player's saved state, as JSON.
//!
//! The queue can be large and the position changes often, so they are apart. The queue's file has a
//! position and settings of its own, and the other file counts only if it names that queue's generation.
//! A kill between two writes therefore never pairs a queue with another's position.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use super::older::OlderSettings;
use crate::base::limits;
use crate::player::music::Playback;
use crate::queue::{Contents, Item, ItemId, Priorities, Rotation, SavedQueue};
use crate::source::Location;
use crate::track::{Entry, Label, Options};

pub const VERSION: u64 = 4;
/// The generation of a position that was saved with no queue.
const NO_QUEUE: u64 = 0;
/// Past this, a restart numbers the entries afresh. An edit needs a bit for each id between its items.
const MAX_ID: ItemId = 100_000_000;

/// A saved state, whichever version it was read from.
#[derive(Default)]
pub struct Saved {
    pub queue: SavedQueue,
    pub playback: Playback,
    pub generation: u64,
}

#[derive(Serialize, Deserialize)]
pub struct QueueFile<Rows> {
    pub version: u64,
    generation: u64,
    playback: Option<Playback>,
    #[serde(skip_serializing)]
    settings: Option<OlderSettings>,
    order: Option<Vec<usize>>,
    /// Only a queue under `--endless` has these two.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rotation: Option<Arc<Rotation>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    draws: Vec<ItemId>,
    options: Vec<Arc<Options>>,
    pub entries: Rows,
}

#[derive(Serialize, Deserialize)]
pub struct SavedItem<'a> {
    location: Cow<'a, Location>,
    /// An index into the file's `options`.
    options: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    label: Option<Box<Label>>,
    /// Versions 1 to 3 lack the rest.
    #[serde(default)]
    id: ItemId,
    #[serde(default, skip_serializing_if = "is_zero")]
    priority: u8,
}

fn is_zero(priority: &u8) -> bool {
    *priority == 0
}

#[derive(Serialize, Deserialize)]
pub struct PositionFile {
    pub version: u64,
    generation: u64,
    playback: Option<Playback>,
    #[serde(skip_serializing)]
    settings: Option<OlderSettings>,
    /// The length of the queue, for a client that asks whether there is one. Version 1 lacks it.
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

pub fn new_generation() -> u64 {
    fastrand::u64(NO_QUEUE + 1..1 << 53)
}

pub fn write_queue(
    out: &mut dyn Write,
    queue: &Contents,
    priorities: &Priorities,
    playback: Playback,
    generation: u64,
) -> io::Result<()> {
    let mut options = Vec::new();
    let mut indexes = HashMap::new();
    for shared in queue.list.iter().map(|item| &item.entry.options) {
        indexes.entry(Arc::as_ptr(shared)).or_insert_with(|| {
            options.push(shared.clone());
            options.len() as u32 - 1
        });
    }
    let entries = Lazy(queue.list.iter().map(|item| SavedItem {
        location: Cow::Borrowed(&item.entry.location),
        options: indexes[&Arc::as_ptr(&item.entry.options)],
        label: item.entry.label.clone(),
        id: item.id,
        priority: priorities.get(&item.id).copied().unwrap_or(0),
    }));
    let order = if queue.shuffled.is_some() { Some(queue.places_by_turn()) } else { None };
    let playback = Some(playback);
    let file = QueueFile {
        version: VERSION,
        generation,
        playback,
        settings: None,
        order,
        rotation: queue.rotation.clone(),
        draws: queue.draws.clone(),
        options,
        entries,
    };
    Ok(serde_json::to_writer(out, &file)?)
}

fn playback_of(new: Option<Playback>, older: Option<OlderSettings>, is_shuffled: bool) -> Option<Playback> {
    new.or_else(|| Some(older?.upgrade(is_shuffled)))
}

impl PositionFile {
    pub fn new(playback: Playback, generation: u64, entries: usize) -> Self {
        Self {
            version: VERSION,
            generation,
            playback: Some(playback),
            settings: None,
            entries: Some(entries),
        }
    }

    /// With no queue, the settings are still worth having.
    pub fn into_saved(self) -> Saved {
        let playback = playback_of(self.playback, self.settings, false).unwrap_or_default();
        Saved { playback, queue: SavedQueue::default(), generation: NO_QUEUE }
    }

    pub fn belongs_to<Rows>(&self, queue: &QueueFile<Rows>) -> bool {
        self.generation == queue.generation
    }
}

impl QueueFile<Vec<SavedItem<'_>>> {
    /// `position` belongs to it. On failure, this gives what is wrong with the file.
    pub fn into_saved(mut self, position: Option<PositionFile>) -> Result<Saved, &'static str> {
        if self.entries.len() > limits::QUEUE_ENTRIES {
            return Err("it has more entries than the limit");
        }
        let of_draws = self.rotation.as_ref().map(|rotation| &rotation.source().options);
        if !self.options.iter().map(Arc::as_ref).chain(of_draws).all(Options::are_within_limits) {
            return Err("an option is out of range");
        }
        let is_shuffled = self.order.is_some();
        let mut playback = position
            .and_then(|position| playback_of(position.playback, position.settings, is_shuffled))
            .or_else(|| playback_of(self.playback, self.settings, is_shuffled))
            .ok_or("it has no settings")?;
        if playback.last_id > MAX_ID || !has_usable_ids(&self.entries) {
            playback.last_id = 0;
            self.draws.clear();
            for (id, row) in (1..).zip(&mut self.entries) {
                row.id = id;
            }
        }
        let mut items = Vec::with_capacity(self.entries.len());
        let mut priorities = Priorities::new();
        for SavedItem { location, options, label, id, priority } in self.entries {
            let options = self.options.get(options as usize).ok_or("an entry has no options")?;
            let entry = Entry::new(location.into_owned(), label, None, options.clone());
            items.push(Item { id, entry: Arc::new(entry) });
            if priority > 0 {
                priorities.insert(id, priority);
            }
        }
        let queue =
            SavedQueue { items, order: self.order, priorities, rotation: self.rotation, draws: self.draws };
        Ok(Saved { queue, playback, generation: self.generation })
    }
}

fn has_usable_ids(rows: &[SavedItem]) -> bool {
    let mut ids: Vec<ItemId> = rows.iter().map(|row| row.id).collect();
    ids.sort_unstable();
    ids.dedup();
    ids.len() == rows.len() && ids.iter().all(|id| (1..=MAX_ID).contains(id))
}
