//! A background player starts with the state that it last had.
//!
//! Reading a long queue takes time that an effect should not wait for. So it is read on the thread of
//! whoever first needs the music, and everyone else who needs it waits for that.

use std::sync::Arc;

use super::saved::{Saved, StateStore};
use crate::audio::Time;
use crate::base::{Failure, limits, spawn};
use crate::command::{Settings, SettingsChange, Shuffle};
use crate::lookup;
use crate::queue::ShuffleBy;
use crate::track::Entry;

/// How a background player is to begin.
pub struct Restart {
    pub store: Option<StateStore>,
    /// Resolved changes that go on top of the saved settings, in this order.
    pub changes: Vec<SettingsChange>,
    /// Whether music that was playing goes on.
    pub autoplay: bool,
}

impl Restart {
    /// Does the slow part. What could not be read goes into `problems`.
    pub(super) fn load(&self, rate: u32, problems: &mut Vec<Failure>) -> Saved {
        let Some(store) = &self.store else { return Saved::default() };
        let mut saved = store.load(problems);
        fit_to_rate(&mut saved.playback.settings, rate, problems);
        self.note_albums(&saved);
        saved
    }

    /// A saved order by albums needs their tags only for later rounds and edits, so nobody waits for them.
    fn note_albums(&self, saved: &Saved) {
        let before = saved.playback.settings.shuffle;
        let after = self.changes.iter().rev().find_map(|change| change.shuffle).map_or(before, Shuffle::by);
        if after != Some(ShuffleBy::Album) {
            return;
        }
        let entries: Vec<Arc<Entry>> = saved.queue.items.iter().map(|item| item.entry.clone()).collect();
        if before == after {
            let _ = spawn("albums", move || lookup::note_albums(entries.iter()));
        } else {
            lookup::note_albums(entries.iter());
        }
    }
}

/// The settings may have been saved at another rate, and a file can hold any number.
fn fit_to_rate(settings: &mut Settings, rate: u32, problems: &mut Vec<Failure>) {
    let longest = Time::millis(limits::CROSSFADE_SECONDS * 1000);
    if settings.crossfade.frames(rate) > longest.frames(rate) {
        settings.crossfade = longest;
    }
    if let Some(equaliser) = &settings.eq
        && let Err(failure) = equaliser.design(rate)
    {
        problems.push(failure.about("the saved equaliser is left off"));
        settings.eq = None;
    }
}
