//! What a script's runner asks of the player, and shows through it.

use crossbeam_channel::Receiver;

use super::Player;
use crate::audio::Level;
use crate::command::{CueListing, Event};
use crate::player::notices::Notice;
use crate::player::operator::OperatorRequest;

impl Player {
    /// Makes it a script's player. From now on the commands for a script come out here.
    pub fn operator_requests(&self) -> Receiver<OperatorRequest> {
        let (sender, requests) = crossbeam_channel::unbounded();
        self.shared.runner.get_or_init(|| sender);
        requests
    }

    /// `waiting_for` is the label of the cue that stands by, which is empty if that has none.
    pub fn show_cues(&mut self, cues: Vec<CueListing>, waiting_for: Option<String>) {
        self.apply(|player| {
            player.cues = cues.into();
            player.waiting_for = waiting_for;
        });
    }

    pub fn announce_go(&mut self, label: Option<String>) {
        self.tell(self.out.clock.mixed, Notice::Event(Event::Go { label }));
    }

    pub fn volume(&self) -> Level {
        self.music.settings().volume
    }

    /// Whether an effect with this id is playing, paused or queued.
    pub fn has_voice(&self, id: &str) -> bool {
        !self.effects.unfinished(Some(id)).is_empty()
    }
}
