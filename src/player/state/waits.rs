//! What ends a wait: the music, the effects and the device.

use super::{DeviceState, Player};
use crate::base::Failure;
use crate::command::{Event, WaitFor};
use crate::player::notices::Notice;
use crate::player::waiting::{Situation, Until};

impl Player {
    fn situation(&self) -> Situation<'_> {
        Situation {
            clock: self.out.clock,
            music: &self.music,
            effects: &self.effects,
            device_runs: self.device == DeviceState::Running,
        }
    }

    pub fn until(&self, what: WaitFor, id: Option<&str>) -> Until {
        self.situation().until(what, id)
    }

    pub fn is_over(&self, until: &Until) -> bool {
        self.situation().is_over(until)
    }

    pub fn is_endless(&self, until: &Until) -> bool {
        self.situation().is_endless(until)
    }

    pub(super) fn answer_waiters(&mut self) {
        let mut waiters = std::mem::take(&mut self.waiters);
        waiters.answer(|until| if self.is_over(until) { Some(Ok(())) } else { None });
        self.waiters = waiters;
    }

    pub(in crate::player) fn device(&self) -> DeviceState {
        self.device
    }

    /// A device that is lost stays so until one runs.
    pub(in crate::player) fn set_device(&mut self, state: DeviceState) {
        let event = match (self.device, state) {
            (DeviceState::Lost, DeviceState::Closed) => return,
            (before, _) if before == state => return,
            (DeviceState::Lost, _) => Some(Event::DeviceBack),
            (_, DeviceState::Lost) => Some(Event::DeviceLost),
            _ => None,
        };
        self.device = state;
        if let Some(event) = event {
            self.publish();
            self.out.notices.send(Notice::Event(event));
            self.out.notices.ring_watchers();
        }
        self.answer_waiters();
    }

    /// The music holds its place, but effects that have not started are given up.
    pub(in crate::player) fn lose_device(&mut self, failure: &Failure) {
        let dropped = self.effects.drop_unstarted(&mut self.out);
        let is_affected = |until: &Until| match until {
            Until::Voices(voices) => voices.iter().any(|voice| dropped.contains(voice)),
            Until::DeviceRuns(voice) | Until::Read(voice) => dropped.contains(voice),
            _ => false,
        };
        self.waiters.answer(|until| if is_affected(until) { Some(Err(failure.clone())) } else { None });
        self.set_device(DeviceState::Lost);
    }
}
