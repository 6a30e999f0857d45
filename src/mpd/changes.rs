//! What has changed between two snapshots, in the terms of `idle` and of `plchanges`. It is found by
//! comparing them, so it holds whichever door made the change.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use super::idle::{MIXER, OPTIONS, OUTPUT, PLAYER, PLAYLIST, Subsystems};
use crate::player::Snapshot;
use crate::queue::{Item, ItemId};

/// Of the current item: its id, whether it has opened, and which title it has announced.
type CurrentTitle = (ItemId, bool, Option<usize>);

/// Changes when a stream says more of itself. A file's tags are known before it plays.
fn news_of_stream(snapshot: &Snapshot) -> Option<CurrentTitle> {
    let heard = &snapshot.current.as_ref()?.track;
    let title = heard.title.as_ref().map(|title| Arc::as_ptr(title).addr());
    if heard.item.entry.location.path().is_some() && title.is_none() {
        return None;
    }
    Some((heard.item.id, heard.details.is_some(), title))
}

/// For each subsystem, a hash of all that it covers.
#[derive(Default)]
pub struct Signs {
    hasher: RandomState,
    last: [u64; 5],
}

impl Signs {
    pub fn changed_in(&mut self, snapshot: &Snapshot) -> Subsystems {
        let status = snapshot.bare_status();
        let hasher = &self.hasher;
        let stream = news_of_stream(snapshot);
        let current =
            snapshot.current.as_ref().map(|current| (current.track.item.id, current.play.map(|play| play.0)));
        let modes = [status.repeat as u8, snapshot.settings.single as u8, status.replaygain as u8];
        let now = [
            (PLAYLIST, hasher.hash_one((snapshot.bare_status().queue_version, stream))),
            (
                PLAYER,
                hasher.hash_one((
                    status.state as u8,
                    current,
                    stream,
                    &status.last_error,
                    status.device_lost,
                )),
            ),
            (MIXER, hasher.hash_one((status.volume.to_bits(), status.muted))),
            (OUTPUT, hasher.hash_one((snapshot.enabled_outputs, &snapshot.device))),
            (
                OPTIONS,
                hasher.hash_one((
                    modes,
                    status.shuffle,
                    status.consume,
                    status.crossfade.to_bits(),
                    status.crossfade_auto,
                )),
            ),
        ];
        let changed = now.iter().zip(self.last).filter(|((_, sign), last)| sign != last);
        let changed = changed.fold(0, |all, ((subsystem, _), _)| all | subsystem);
        self.last = now.map(|(_, sign)| sign);
        changed
    }
}

/// For each place of the queue, the version at which it last changed.
#[derive(Clone, Default)]
pub struct Versions {
    pub latest: u32,
    /// With a sign of what is there.
    places: Vec<(u32, u64)>,
    /// What it was last held against.
    seen: Option<(u64, Option<CurrentTitle>)>,
}

impl Versions {
    /// For when the tags of any song may be new.
    pub fn forget(&mut self) {
        self.places = Vec::new();
        self.seen = None;
    }

    pub fn is_behind(&self, snapshot: &Snapshot) -> bool {
        self.seen != Some((snapshot.bare_status().queue_version, news_of_stream(snapshot)))
    }

    pub fn catch_up(&mut self, snapshot: &Snapshot) {
        let list = &snapshot.queue.list;
        let stream = news_of_stream(snapshot);
        let next = self.latest + 1;
        let sign = |item: &Item| {
            let priority = snapshot.priorities.get(&item.id).copied().unwrap_or(0);
            let news = stream
                .filter(|(id, ..)| *id == item.id)
                .map_or(0, |(_, is_open, title)| title.unwrap_or(is_open.into()));
            let parts = [item.id, Arc::as_ptr(&item.entry).addr() as u64, priority.into(), news as u64];
            parts
                .into_iter()
                .fold(0, |sign: u64, part| (sign.rotate_left(23) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15))
        };
        let mut has_changed = self.seen.is_none() || list.len() != self.places.len();
        self.places.resize(list.len(), (next, 0));
        self.places.shrink_to(2 * list.len());
        for (known, sign) in
            self.places.iter_mut().zip(list.iter().map(sign)).filter(|(known, sign)| known.1 != *sign)
        {
            *known = (next, sign);
            has_changed = true;
        }
        if has_changed {
            self.latest = next;
        }
        self.seen = Some((snapshot.bare_status().queue_version, stream));
    }

    /// A version from the future is from an earlier player, so all is new to that client.
    pub fn has_changed_since(&self, version: u32, place: usize) -> bool {
        version > self.latest || self.places.get(place).is_none_or(|&(changed, _)| changed > version)
    }
}
