//! A list of items whose copies share all that they have in common, so that a copy is cheap and an
//! edit copies only the chunks that it touches.

use std::collections::HashMap;
use std::sync::Arc;

use super::ids::{IdSet, IdSummary};
use super::{Item, ItemId};

const CHUNK: usize = if cfg!(test) { 4 } else { 512 };

#[derive(Clone)]
struct Chunk {
    items: Vec<Item>,
    summary: IdSummary,
    /// How many ids the summary still has of items that were replaced.
    stale_ids: usize,
}

impl Chunk {
    fn new(items: Vec<Item>) -> Option<Arc<Self>> {
        Some(Arc::new(Self { summary: IdSummary::of(&items)?, items, stale_ids: 0 }))
    }

    fn replace(&mut self, place: usize, item: Item) -> Item {
        self.summary.add(item.id);
        let old = std::mem::replace(&mut self.items[place], item);
        self.stale_ids += 1;
        if self.stale_ids > CHUNK / 4
            && let Some(summary) = IdSummary::of(&self.items)
        {
            self.summary = summary;
            self.stale_ids = 0;
        }
        old
    }
}

#[derive(Clone, Default)]
pub struct ItemList {
    chunks: Vec<Arc<Chunk>>,
    /// The place after each chunk.
    ends: Vec<usize>,
}

impl From<Vec<Item>> for ItemList {
    fn from(items: Vec<Item>) -> Self {
        let mut list = Self::default();
        list.insert(0, items.into_iter());
        list
    }
}

impl ItemList {
    pub fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    fn start_of(&self, chunk: usize) -> usize {
        chunk.checked_sub(1).map_or(0, |before| self.ends[before])
    }

    /// The chunk that holds a place, and the place within it. The end belongs to the last chunk.
    fn locate(&self, place: usize) -> (usize, usize) {
        let chunk = self.ends.partition_point(|&end| end <= place).min(self.chunks.len().saturating_sub(1));
        (chunk, place - self.start_of(chunk))
    }

    pub fn get(&self, place: usize) -> Option<&Item> {
        let (chunk, within) = self.locate(place);
        self.chunks.get(chunk)?.items.get(within)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Item> + Clone {
        self.iter_from(0)
    }

    pub fn iter_from(&self, place: usize) -> impl Iterator<Item = &Item> + Clone {
        let (chunk, within) = self.locate(place);
        self.chunks[chunk..].iter().flat_map(|chunk| &chunk.items).skip(within)
    }

    /// The place of an item. It looks outward from `near`.
    pub fn find(&self, id: ItemId, near: usize) -> Option<usize> {
        let first = self.locate(near).0;
        let count = self.chunks.len();
        let outward = (0..count).map(|step| if step % 2 == 1 { step / 2 + 1 } else { count - step / 2 });
        outward.map(|offset| (first + offset) % count).find_map(|number| {
            let chunk = Some(&self.chunks[number]).filter(|chunk| chunk.summary.may_hold(id))?;
            Some(self.start_of(number) + chunk.items.iter().position(|item| item.id == id)?)
        })
    }

    pub(super) fn insert(&mut self, place: usize, new: impl ExactSizeIterator<Item = Item>) {
        let (chunk, within) = self.locate(place);
        let old = self.chunks.get(chunk).cloned();
        let (before, after) = old.as_ref().map_or(&[][..], |old| &old.items).split_at(within);
        let total = before.len() + new.len() + after.len();
        let size = total.div_ceil(total.div_ceil(CHUNK).max(1));
        let mut items = before.iter().cloned().chain(new).chain(after.iter().cloned());
        let pieces = std::iter::from_fn(|| Chunk::new(items.by_ref().take(size).collect()));
        let replaced = if old.is_some() { chunk..chunk + 1 } else { chunk..chunk };
        self.chunks.splice(replaced, pieces);
        self.recount();
    }

    pub(super) fn remove(&mut self, ids: &IdSet) {
        self.chunks.retain_mut(|chunk| {
            if !ids.may_meet(&chunk.summary) || !chunk.items.iter().any(|item| ids.contains(item.id)) {
                return true;
            }
            let rest =
                Chunk::new(chunk.items.iter().filter(|item| !ids.contains(item.id)).cloned().collect());
            rest.map(|rest| *chunk = rest).is_some()
        });
        self.recount();
    }

    pub(super) fn swap(&mut self, one: usize, other: usize) {
        let (one_chunk, one) = self.locate(one);
        let (other_chunk, other) = self.locate(other);
        let first = self.chunks[one_chunk].items[one].clone();
        let second = Arc::make_mut(&mut self.chunks[other_chunk]).replace(other, first);
        Arc::make_mut(&mut self.chunks[one_chunk]).replace(one, second);
    }

    pub(super) fn revise(&mut self, item: &Item) {
        if let Some((chunk, within)) = self.find(item.id, 0).map(|place| self.locate(place)) {
            Arc::make_mut(&mut self.chunks[chunk]).replace(within, item.clone());
        }
    }

    /// Gives each item the entry of what `revised` makes of it. Lists that shared a chunk still do.
    /// Returns whether any has changed.
    pub(super) fn revise_each(lists: Vec<&mut Self>, mut revised: impl FnMut(&Item) -> Option<Item>) -> bool {
        let mut sharers = HashMap::<_, Vec<_>>::new();
        for chunk in lists.into_iter().flat_map(|list| &mut list.chunks) {
            sharers.entry(Arc::as_ptr(chunk)).or_default().push(chunk);
        }
        let mut has_changed = false;
        for chunks in sharers.into_values() {
            let mut new = Arc::clone(chunks[0]);
            for place in 0..new.items.len() {
                if let Some(item) = revised(&new.items[place]) {
                    Arc::make_mut(&mut new).items[place].entry = item.entry;
                    has_changed = true;
                }
            }
            for chunk in chunks {
                *chunk = new.clone();
            }
        }
        has_changed
    }

    fn recount(&mut self) {
        let ends = self.chunks.iter().scan(0, |end, chunk| {
            *end += chunk.items.len();
            Some(*end)
        });
        self.ends = ends.collect();
    }
}
