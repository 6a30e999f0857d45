//! `--endless`: when the queue is topped up and trimmed, and when its source is listed again.

use super::play::Play;
use super::{Music, MusicOutput};
use crate::command::{Add, Repeat, State};
use crate::queue::{Item, Pool, Rotation};

/// The queue has this many draws to come. It is a fixed count, so that a script's commands find the same
/// queue on a device and in a render.
pub(super) const DRAWS_AHEAD: usize = 3;

impl Music {
    pub(super) fn new_rotation(&mut self, pool: Pool, add: &Add) -> Rotation {
        let mut rotation = Rotation::new(pool, self.queue.draw_seed());
        // One seed gives one order, whatever was playing.
        if add.selection.seed.is_none()
            && let Some(item) = self.playing_item()
        {
            rotation.follow(&item.entry);
        }
        rotation
    }

    /// The answer to [`MusicOutput::ListPool`].
    pub fn renew_pool(&mut self, pool: Pool) {
        if let Some(rotation) = self.queue.rotation_mut() {
            rotation.renew(pool);
        }
    }

    /// Whether the source has yet to be listed after a restart.
    pub(super) fn awaits_pool(&self) -> bool {
        self.queue.rotation().is_some_and(|rotation| rotation.pool().is_none())
    }

    /// A render keeps its first listing, so that it does not depend on how fast it runs.
    pub(super) fn look_for_new_files(&mut self) {
        if self.queue.is_endless() && self.outage.is_real_time {
            self.outputs.push(MusicOutput::ListPool);
        }
    }

    /// What is added goes before this.
    pub(super) fn next_draw(&self) -> Option<Item> {
        if !self.queue.is_endless() {
            return None;
        }
        self.queue.draws_after(self.route.current.as_ref()?).next().cloned()
    }

    pub(super) fn top_up(&mut self) {
        if !self.queue.is_endless() {
            return;
        }
        if self.awaits_pool() {
            self.outputs.push(MusicOutput::ListPool);
        }
        let Some(current) = self.route.current.clone() else { return };
        let version = self.queue.version();
        let wanted = DRAWS_AHEAD.max(self.plan.subjects_needed());
        let draws = self.queue.draws_after(&current).rev();
        let present = draws.filter(|item| !self.route.unrepeatable.contains(&item.id)).take(wanted).count();
        for _ in present..wanted {
            self.queue.draw();
        }
        self.trim(&current);
        if self.queue.version() != version {
            self.outputs.push(MusicOutput::StatusChanged);
        }
    }

    /// A long row of failures must not push out the track that is still heard, or the place to go on from.
    fn trim(&mut self, current: &Item) {
        let heard = self.plan.track().and_then(Play::item).map(|item| item.id);
        let kept = self.kept_position.as_ref().map(|kept| kept.item.id);
        if self.queue.trim(current, &[heard, kept]) {
            let order = self.queue.order();
            self.route.unrepeatable.retain(|&id| order.find(id, 0).is_some());
            self.warned_of.retain(|&id| order.find(id, 0).is_some());
        }
    }

    /// Whether this is a draw of a track whose failure has been told.
    pub(super) fn is_failed_draw(&self, item: &Item) -> bool {
        self.queue.is_draw(item) && self.queue.rotation().is_some_and(|it| it.has_failed(&item.entry))
    }

    /// The rotation, if some of its tracks are left out for having failed.
    pub(super) fn rotation_with_failures(&mut self) -> Option<&mut Rotation> {
        if self.queue.rotation()?.has_failures() { self.queue.rotation_mut() } else { None }
    }

    pub(super) fn retry_failed_draws(&mut self) {
        if let Some(rotation) = self.rotation_with_failures() {
            rotation.forget_failures();
        }
    }

    /// For when nothing is left to play or to try again. Returns whether the music waits for a listing
    /// instead of stopping.
    pub(super) fn wait_for_pool(&mut self) -> bool {
        if !self.queue.is_endless() || !self.goes_on() || self.settings.repeat == Repeat::One {
            return false;
        }
        let is_away = self.outage.may_wait() && self.kept_position.is_none();
        if is_away && self.state == State::Playing {
            self.retry_failed_draws();
            self.look_for_new_files();
        }
        is_away || self.awaits_pool()
    }
}
