//! Sets of ids, which let a search or a removal pass over most of a long list.
//!
//! Each chunk of the list has a summary of its ids, with a Bloom filter if they are scattered. So this
//! works on a shuffled list too.

use super::{Item, ItemId};

/// Up to this many ids are each held against a chunk's summary, which is quicker than a look at its items.
const FEW: usize = 32;
/// With 512 ids in so many words, a Bloom filter errs for about one id in a hundred.
const FILTER_WORDS: usize = 128;

/// Tells of most ids that they are not among some items.
#[derive(Clone)]
pub(super) struct IdSummary {
    /// No id lies outside these. Where ids rise along a list, that is enough.
    least: ItemId,
    most: ItemId,
    /// A Bloom filter, for ids that are scattered as those of a shuffled list are.
    filter: Option<Box<[u64; FILTER_WORDS]>>,
}

/// The word of a filter that stands for an id, and three of its bits.
fn filter_bits(id: ItemId) -> (usize, u64) {
    let hash = id.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bit = |shift: u32| 1_u64 << ((hash >> shift) % 64);
    ((hash >> 57) as usize % FILTER_WORDS, bit(51) | bit(45) | bit(39))
}

impl IdSummary {
    /// It is `None` for no items.
    pub fn of(items: &[Item]) -> Option<Self> {
        let least = items.iter().map(|item| item.id).min()?;
        let most = items.iter().map(|item| item.id).max()?;
        let mut summary = Self { least, most, filter: None };
        if most - least > 2 * items.len() as u64 {
            summary.filter = Some(Box::new([0; FILTER_WORDS]));
            for item in items {
                summary.add(item.id);
            }
        }
        Some(summary)
    }

    pub fn add(&mut self, id: ItemId) {
        self.least = self.least.min(id);
        self.most = self.most.max(id);
        if let Some(filter) = &mut self.filter {
            let (word, bits) = filter_bits(id);
            filter[word] |= bits;
        }
    }

    pub fn may_hold(&self, id: ItemId) -> bool {
        if id < self.least || id > self.most {
            return false;
        }
        let (word, bits) = filter_bits(id);
        self.filter.as_ref().is_none_or(|filter| filter[word] & bits == bits)
    }
}

/// A bit for each id from the least to the greatest. Hashing a million would take too long.
pub(super) struct IdSet {
    least: ItemId,
    bits: Vec<u64>,
    /// The ids themselves, if they are few.
    few: Option<Vec<ItemId>>,
}

impl IdSet {
    pub fn of<'a>(items: impl Iterator<Item = &'a Item> + Clone) -> Self {
        let ids = items.map(|item| item.id);
        let least = ids.clone().min().unwrap_or(0);
        let most = ids.clone().max().unwrap_or(0);
        let few = if ids.clone().nth(FEW).is_none() { Some(ids.clone().collect()) } else { None };
        let mut bits = vec![0; ((most - least) / 64 + 1) as usize];
        for id in ids {
            bits[((id - least) / 64) as usize] |= 1 << ((id - least) % 64);
        }
        Self { least, bits, few }
    }

    pub fn contains(&self, id: ItemId) -> bool {
        let is_set =
            |bit: u64| self.bits.get((bit / 64) as usize).is_some_and(|word| word >> (bit % 64) & 1 == 1);
        id.checked_sub(self.least).is_some_and(is_set)
    }

    pub fn may_meet(&self, summary: &IdSummary) -> bool {
        match &self.few {
            Some(ids) => ids.iter().any(|&id| summary.may_hold(id)),
            None => summary.most >= self.least && summary.least < self.least + 64 * self.bits.len() as u64,
        }
    }
}
