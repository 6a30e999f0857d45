//! Whose a speed is. The player has one, and a book may have its own.
//!
//! A book's speed is kept with the bookmarks, where the decoder of each of its tracks finds it. So the
//! music holds it only in the plays that are open.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Music, MusicOutput};
use crate::audio::Speed;
use crate::base::Outcome;
use crate::command::SettingsChange;
use crate::mixer::PlayId;
use crate::queue::{Batch, Item, ItemId};
use crate::track::Entry;

/// The speed that was last asked for some items. Only opening them shows which books they all are.
pub(super) struct AskedSpeed {
    speed: Speed,
    /// They include those that a playlist among them has turned into.
    items: Vec<RangeInclusive<ItemId>>,
}

impl AskedSpeed {
    fn is_for(&self, item: &Item) -> bool {
        self.items.iter().any(|ids| ids.contains(&item.id))
    }
}

impl Music {
    /// The speed of the current track, unless none is open. Radio shows the one that it was asked for.
    pub fn track_speed(&self) -> Option<Speed> {
        Some(self.plan.track()?.run.book_speed.unwrap_or(self.settings.speed))
    }

    /// Every speed that the mixer has, or is about to be given.
    pub fn speeds(&self) -> impl Iterator<Item = Speed> {
        self.plan.speeds(&self.settings).chain([self.settings.speed])
    }

    /// The command `set`. Unlike `change_settings`, it gives a speed to the book that is playing or paused.
    pub fn set(&mut self, mut change: SettingsChange) -> Outcome {
        let Some(speed) = change.speed else { return self.change_settings(&change) };
        let book = self.playing_item().filter(|item| item.entry.follows_its_book());
        if book.is_some() {
            change.speed = None;
        }
        self.change_settings(&change)?;
        // A track that is still opening has no key to store it under, and may turn out to be a playlist.
        self.asked_speed = book.as_ref().map(|item| AskedSpeed { speed, items: vec![item.id..=item.id] });
        if let Some(item) = book {
            self.set_book_speed(item.entry, speed);
        }
        Ok(())
    }

    fn set_book_speed(&mut self, entry: Arc<Entry>, speed: Speed) {
        self.plan.set_book_speed(&entry, speed);
        self.outputs.push(MusicOutput::BookSpeed(entry, speed));
    }

    /// For the `--speed` of an `add` whose batch is about to be queued.
    pub(super) fn ask_speed(&mut self, speed: Speed, batch: &Batch) {
        for entry in batch.books() {
            self.set_book_speed(entry.clone(), speed);
        }
        let count = if let Batch::Once(entries) = batch { entries.len() } else { 1 };
        let last_id = self.queue.last_id();
        self.asked_speed = Some(AskedSpeed { speed, items: vec![last_id + 1..=last_id + count as ItemId] });
    }

    /// For a playlist that is about to turn into so many items.
    pub(super) fn pass_asked_speed_on(&mut self, list: &Item, count: usize) {
        let last_id = self.queue.last_id();
        if let Some(asked) = self.asked_speed.as_mut().filter(|asked| asked.is_for(list)) {
            asked.items.push(last_id + 1..=last_id + count as ItemId);
        }
    }

    /// For a play that may have just opened. What was asked beats the speed that its book had before.
    pub(super) fn apply_asked_speed(&mut self, id: PlayId) {
        if let Some(asked) = &self.asked_speed
            && let Some(play) = self.plan.ready(id)
            && let Some(item) = play.item().filter(|item| asked.is_for(item))
            && (play.run.book_speed.is_some() || item.entry.options.track.resume)
        {
            self.set_book_speed(item.entry.clone(), asked.speed);
        }
    }
}
