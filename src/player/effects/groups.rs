//! The groups of voices. The mixer knows each as one bit, and the music as the first.

use crate::audio::{Level, Ramp};
use crate::base::{Failure, Outcome};

const MAX_GROUPS: usize = u64::BITS as usize;

struct Group {
    name: String,
    volume: Level,
    /// Its gain from the output's frame `since` on, so that a new voice can join a fade.
    gain: Ramp,
    since: u64,
}

impl Group {
    fn named(name: &str) -> Self {
        Self { name: name.into(), volume: Level::FULL, gain: Ramp::steady(1.0), since: 0 }
    }

    fn gain_at(&self, frame: u64) -> Ramp {
        let mut gain = self.gain;
        gain.advance(frame.saturating_sub(self.since) as usize);
        gain
    }
}

#[derive(Default)]
pub(super) struct Groups(Vec<Group>);

impl Groups {
    /// The bit of a group, or 0 if there is none of that name.
    pub fn find(&self, name: &str) -> u64 {
        self.0.iter().position(|group| group.name == name).map_or(0, |place| 1 << place)
    }

    /// Makes the group if need be, in the place of one that is not `in_use` and has no volume of its own.
    pub fn bit(&mut self, name: &str, in_use: u64) -> Outcome<u64> {
        if self.0.is_empty() {
            self.0.push(Group::named("music"));
        }
        if self.find(name) == 0 {
            let is_free = |&place: &usize| in_use >> place & 1 == 0 && self.0[place].volume == Level::FULL;
            match (1..self.0.len()).find(is_free) {
                Some(place) => self.0[place] = Group::named(name),
                None if self.0.len() < MAX_GROUPS => self.0.push(Group::named(name)),
                None => {
                    return Err(Failure::new(format!("more than the limit of {MAX_GROUPS} groups in use")));
                }
            }
        }
        Ok(self.find(name))
    }

    fn get(&self, bit: u64) -> Option<&Group> {
        self.0.get(bit.trailing_zeros() as usize)
    }

    pub fn name(&self, bit: u64) -> Option<String> {
        self.get(bit).map(|group| group.name.clone())
    }

    pub fn volume(&self, bit: u64) -> Level {
        self.get(bit).map_or(Level::FULL, |group| group.volume)
    }

    pub fn gain_at(&self, bit: u64, frame: u64) -> Ramp {
        self.get(bit).map_or(Ramp::steady(1.0), |group| group.gain_at(frame))
    }

    pub fn set_volume(&mut self, bit: u64, volume: Level, fade: u64, frame: u64) {
        if let Some(group) = self.0.get_mut(bit.trailing_zeros() as usize) {
            group.gain = group.gain_at(frame);
            group.volume = volume;
            group.since = frame;
            group.gain.glide(volume.amplitude(), fade);
        }
    }
}
