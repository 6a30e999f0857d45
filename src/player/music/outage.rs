//! Music that is away, as on a disk that is not mounted.
//!
//! The position at which tracks began to fail is kept until one of them opens. If none does, the music
//! stops there, or under `repeat all` or `--endless` waits there and tries again.

use super::Music;
use super::play::Subject;
use crate::audio::Time;
use crate::command::{Repeat, State};
use crate::queue::Position;

/// It is short enough that a station has under 2 s of dead air once its disk is back.
const RETRY_INTERVAL: Time = Time::millis(1000);
/// Each retry tries this many items and not the whole queue, which may be long.
const ITEMS_A_RETRY: usize = 16;

#[derive(Default)]
pub(super) struct Outage {
    pub is_real_time: bool,
    /// A queue that never played is more likely wrong than away.
    pub has_played: bool,
    /// Whether the failures have run on into another round than that of the kept position.
    pub has_left_round: bool,
    retry: Option<Retry>,
}

#[derive(Clone, Copy)]
struct Retry {
    /// The frame of `now` at which it begins.
    due: u64,
    /// How many came before it, and how many items it has tried.
    number: usize,
    tried: usize,
}

impl Retry {
    /// How many turns after the kept position its next item lies. The first half of its items are the
    /// nearest. The others move on with each retry, so that in the end every item has a try.
    fn distance(self) -> usize {
        const HALF: usize = ITEMS_A_RETRY / 2;
        if self.tried < HALF { self.tried } else { self.tried + self.number * HALF }
    }
}

impl Outage {
    pub fn new(is_real_time: bool) -> Self {
        Self { is_real_time, ..Self::default() }
    }

    pub fn may_wait(&self) -> bool {
        self.is_real_time && self.has_played
    }

    pub fn is_retrying(&self) -> bool {
        self.retry.is_some()
    }
}

impl Music {
    pub(super) fn note_failure_at(&mut self, position: Position) {
        if self.queue.contains(&position.item) {
            self.kept_position.get_or_insert(position);
        }
    }

    pub(super) fn forget_kept_position(&mut self) {
        self.kept_position = None;
        self.outage.has_left_round = false;
        self.outage.retry = None;
    }

    /// Ends the failures, for a track has opened. After an outage, all the others get another try.
    pub(super) fn recover(&mut self) {
        if self.outage.is_retrying() {
            self.route.unrepeatable.clear();
            self.retry_failed_draws();
        }
        self.forget_kept_position();
    }

    /// For when nothing is left to play. Returns whether the music waits for its files instead of stopping.
    pub(super) fn wait_for_files(&mut self) -> bool {
        if std::mem::take(&mut self.outage.has_left_round) {
            self.queue.go_back_a_round();
        }
        let has_no_end = self.settings.repeat == Repeat::All || self.queue.is_endless();
        let waits = self.outage.may_wait() && has_no_end && self.goes_on();
        let kept = match &self.kept_position {
            Some(kept) if waits => kept.clone(),
            _ => {
                self.outage.retry = None;
                return false;
            }
        };
        self.route.current = Some(kept.item.clone());
        let now = self.clock().now;
        let later = now + self.clock().frames(RETRY_INTERVAL);
        let mut retry = self.outage.retry.unwrap_or(Retry { due: later, number: 0, tried: 0 });
        if retry.tried >= ITEMS_A_RETRY.min(self.queue.len()) {
            retry = Retry { due: later, number: retry.number + 1, tried: 0 };
        }
        if retry.due <= now && self.state == State::Playing {
            self.try_again(&kept, retry.distance());
            retry.tried += 1;
            self.look_for_new_files();
        }
        self.outage.retry = Some(retry);
        true
    }

    fn try_again(&mut self, kept: &Position, distance: usize) {
        let Some(turn) = self.queue.turn_of(&kept.item) else { return };
        // An endless queue does not come round to what has finished.
        let first = if self.queue.is_endless() { turn } else { 0 };
        let tried = first + (turn - first + distance) % (self.queue.len() - first);
        let Some(item) = self.queue.order().get(tried).cloned() else { return };
        let offset = if item.id == kept.item.id { kept.offset } else { Time::ZERO };
        let fade_in = self.clock().ramp(None, !offset.is_zero());
        self.route.current = Some(item.clone());
        self.plan.start(Subject::Item(item), offset, fade_in, &self.settings);
    }

    pub(super) fn next_retry(&self) -> Option<u64> {
        let retry = self.outage.retry?;
        if self.state == State::Playing && self.plan.has_run_out() { Some(retry.due) } else { None }
    }
}
