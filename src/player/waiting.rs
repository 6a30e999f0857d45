//! What a caller can wait for.

use std::sync::Weak;

use crossbeam_channel::Sender;

use super::{DeviceState, Player};
use crate::base::{Failure, Outcome};
use crate::command::{State, WaitFor};
use crate::mixer::VoiceId;

pub enum Until {
    /// Of the clock that timers use.
    Frame(u64),
    /// A track's run, if one was playing.
    Run(Option<u64>),
    Queue,
    Voices(Vec<VoiceId>),
    /// So that an effect with no device to sound on is an error.
    DeviceRuns(VoiceId),
}

pub(super) struct Waiter {
    pub until: Until,
    pub sender: Sender<Outcome>,
    /// Dies when the caller gives up.
    pub interest: Weak<()>,
}

impl Waiter {
    pub fn answer(self, outcome: Outcome) {
        let _ = self.sender.send(outcome);
    }
}

impl Player {
    pub fn until(&self, what: WaitFor, id: Option<&str>) -> Until {
        match what {
            WaitFor::Time(time) => Until::Frame(self.cx.moment.now + time.frames(self.cx.rate)),
            WaitFor::Track => Until::Run(self.music.current_run()),
            WaitFor::Queue => Until::Queue,
            WaitFor::Fx => Until::Voices(self.effects.unfinished(id)),
        }
    }

    pub fn is_over(&self, until: &Until) -> bool {
        match until {
            Until::Frame(frame) => self.cx.moment.now >= *frame,
            Until::Run(run) => !run.is_some_and(|run| self.music.has_run(run)),
            Until::Queue => self.music.is_over(),
            Until::Voices(voices) => voices.iter().all(|&voice| self.effects.is_over(voice)),
            Until::DeviceRuns(_) => {
                self.timing.is_exact() || self.device == DeviceState::Running || !self.effects.needs_device()
            }
        }
    }

    /// Whether only a further command could end the wait.
    pub fn is_endless(&self, until: &Until) -> bool {
        match until {
            Until::Run(Some(run)) => self.music.is_endless(Some(*run)),
            Until::Queue => self.music.is_endless(None),
            Until::Voices(voices) => self.effects.is_any_endless(voices),
            Until::Frame(_) | Until::Run(None) | Until::DeviceRuns(_) => false,
        }
    }

    /// Unlike a wait, this does not count what is paused.
    pub fn would_play_for_ever(&self) -> bool {
        self.music.state == State::Playing && self.music.is_endless(None)
    }

    pub fn has_endless_voice(&self) -> bool {
        self.effects.has_endless_loop()
    }

    pub(super) fn answer_waiters(&mut self) {
        let mut waiters = std::mem::take(&mut self.waiters);
        let done = waiters
            .extract_if(.., |waiter| waiter.interest.strong_count() == 0 || self.is_over(&waiter.until));
        done.for_each(|waiter| waiter.answer(Ok(())));
        self.waiters = waiters;
    }

    /// The music holds its place, but effects that have not started are given up.
    pub(super) fn lose_device(&mut self, failure: &Failure) {
        let dropped = self.effects.drop_unstarted(&mut self.cx);
        let affected = |waiter: &mut Waiter| match &waiter.until {
            Until::Voices(voices) => voices.iter().any(|voice| dropped.contains(voice)),
            Until::DeviceRuns(voice) => dropped.contains(voice),
            _ => false,
        };
        self.waiters.extract_if(.., affected).for_each(|waiter| waiter.answer(Err(failure.clone())));
        self.set_device(DeviceState::Lost);
    }

    /// The next frame of `now` at which the player has work.
    pub(super) fn next_timer(&self) -> Option<u64> {
        let waits = self
            .waiters
            .iter()
            .filter_map(|waiter| if let Until::Frame(frame) = waiter.until { Some(frame) } else { None });
        waits.chain(self.music.next_timer()).chain(self.saver.as_ref().and_then(|saver| saver.due)).min()
    }

    /// The next frame at whose hearing the player has work.
    pub(super) fn next_mark(&self) -> Option<u64> {
        let heard = self.cx.moment.heard;
        let notice = self.cx.next_notice_at().filter(|&frame| frame > heard);
        [self.music.next_mark(heard), self.effects.next_mark(heard), notice].into_iter().flatten().min()
    }
}
