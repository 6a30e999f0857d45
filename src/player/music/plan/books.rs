//! The plan's part in books: the speed of each play, and the steps back that wait for one to open.

use super::Plan;
use crate::audio::Speed;
use crate::command::{Settings, Skip};
use crate::mixer::{Order, PlayId};
use crate::player::music::messages::PlanRequest;
use crate::player::music::play::{Play, Stage};
use crate::track::Entry;

impl Plan {
    pub fn speeds(&self, settings: &Settings) -> impl Iterator<Item = Speed> {
        self.plays().map(|play| play.speed(settings))
    }

    /// Gives a speed to every play of an entry's book.
    pub fn set_book_speed(&mut self, entry: &Entry, speed: Speed) {
        for play in self.leaving.iter_mut().chain(&mut self.current).chain(&mut self.upcoming) {
            let other = play.item().map(|item| &item.entry);
            if !other.is_some_and(|other| other.follows_its_book() && other.is_of_same_book(entry)) {
                continue;
            }
            play.run.book_speed = Some(speed);
            if play.stage == Stage::InMixer
                && let Some(speed) = play.own_speed()
            {
                self.orders.push(PlanRequest::Order(Order::TrackSpeed { track: play.id, speed }));
            }
        }
    }

    /// The play, if it has opened and has yet to go to the mixer.
    pub fn ready(&self, id: PlayId) -> Option<&Play> {
        self.planned().find(|play| play.id == id && play.stage == Stage::Ready)
    }

    pub fn put_off_step_back(&mut self, id: PlayId, skip: Skip) {
        if let Some(play) = self.find(id) {
            play.steps_back.push(skip);
        }
    }

    /// Those that waited for a play, once it has opened or failed.
    pub fn take_steps_back(&mut self, id: PlayId) -> Vec<Skip> {
        match self.find(id) {
            Some(play) if play.stage != Stage::Opening => std::mem::take(&mut play.steps_back),
            _ => Vec::new(),
        }
    }
}
