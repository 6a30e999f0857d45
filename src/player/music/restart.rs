//! What the music is after a restart.

use serde::{Deserialize, Serialize};

use super::Music;
use crate::audio::Time;
use crate::base::Outcome;
use crate::command::{Settings, State};
use crate::queue::{ItemId, Position, SavedQueue};

/// All that is saved beside the queue.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Playback {
    pub settings: Settings,
    /// The current track's index in the queue, and the seconds into it.
    pub index: Option<usize>,
    pub position: f64,
    pub playing: bool,
    /// With this, later shuffles still follow `--seed`.
    pub seed: Option<u64>,
    /// With this, the id of an entry that was removed is not given to another.
    pub last_id: ItemId,
    /// Whether the current track is the last of a queue that `add --replace --after track` has replaced.
    #[serde(default)]
    pub is_outgoing: bool,
    /// The time of the last moves of files that the queue has followed.
    #[serde(default)]
    pub moves_followed: u64,
}

impl Playback {
    pub(super) fn position_in(&self, queue: &SavedQueue) -> Option<Position> {
        let item = queue.items.get(self.index?)?.clone();
        Some(Position { item, offset: Time::from_seconds(self.position) })
    }
}

impl Music {
    pub fn playback(&self) -> Playback {
        let position = self.position();
        let clock = self.clock();
        Playback {
            settings: self.settings.clone(),
            is_outgoing: position.as_ref().is_some_and(|position| self.queue.is_outgoing(&position.item)),
            index: position.as_ref().and_then(|position| self.queue.index_of(&position.item)),
            position: position.map_or(0.0, |position| clock.seconds(clock.frames(position.offset))),
            playing: self.state == State::Playing,
            seed: Some(self.queue.seed()),
            last_id: self.queue.last_id(),
            moves_followed: self.moves_followed,
        }
    }

    /// Makes new music what it was, but stopped. The settings must suit the output's rate.
    pub fn restore(&mut self, queue: SavedQueue, playback: &Playback) -> Outcome {
        self.change_settings(&playback.settings.clone().into())?;
        if let Some(seed) = playback.seed {
            self.queue.set_seed(seed);
        }
        self.moves_followed = playback.moves_followed;
        self.kept_position = playback.position_in(&queue);
        self.route.current = self.kept_position.as_ref().map(|position| position.item.clone());
        self.queue.restore(queue, playback.last_id, self.route.current.as_ref());
        if playback.is_outgoing
            && let Some(item) = &self.route.current
        {
            self.queue.set_outgoing(item);
        }
        Ok(())
    }

    /// Goes on as if there had been no restart, so it also waits for a disk that is not mounted yet.
    pub fn autoplay(&mut self) {
        self.outage.has_played = true;
        self.resume(None);
    }
}
