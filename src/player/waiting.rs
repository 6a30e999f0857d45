//! What a caller can wait for.

use std::sync::Weak;

use crossbeam_channel::Sender;

use super::clock::Clock;
use super::effects::Effects;
use super::music::Music;
use crate::base::Outcome;
use crate::command::WaitFor;
use crate::mixer::{PlayId, VoiceId};

pub enum Until {
    /// Of the clock that timers use.
    Frame(u64),
    /// A track's run, if one was playing.
    Run(Option<PlayId>),
    Queue,
    Voices(Vec<VoiceId>),
    /// Until a streamed voice has all of its pipe, which would end with the command.
    Read(VoiceId),
    /// So that an effect with no device to sound on is an error.
    DeviceRuns(VoiceId),
    /// So that a last save that fails is an error.
    Exit,
}

/// All that decides whether a wait is over.
pub(super) struct Situation<'a> {
    pub clock: Clock,
    pub music: &'a Music,
    pub effects: &'a Effects,
    pub device_runs: bool,
}

impl Situation<'_> {
    /// A range of times has been drawn from.
    pub fn until(&self, what: WaitFor, id: Option<&str>) -> Until {
        match what {
            WaitFor::Time(time) => Until::Frame(self.clock.now + self.clock.frames(time.least)),
            // A script's runner holds its lines for a GO by itself.
            WaitFor::Go => Until::Frame(self.clock.now),
            WaitFor::Track => Until::Run(self.music.run()),
            WaitFor::Queue => Until::Queue,
            WaitFor::Fx => Until::Voices(self.effects.unfinished(id)),
        }
    }

    pub fn is_over(&self, until: &Until) -> bool {
        match until {
            Until::Frame(frame) => self.clock.now >= *frame,
            Until::Run(run) => !run.is_some_and(|run| self.music.has_run(run)),
            Until::Queue => self.music.is_over(),
            Until::Voices(voices) => voices.iter().all(|&voice| self.effects.is_over(voice)),
            Until::DeviceRuns(_) => self.device_runs || !self.effects.needs_device(),
            Until::Read(voice) => self.effects.is_read(*voice) && self.is_over(&Until::DeviceRuns(*voice)),
            Until::Exit => false,
        }
    }

    /// Whether only a further command could end the wait.
    pub fn is_endless(&self, until: &Until) -> bool {
        match until {
            Until::Run(Some(run)) => self.music.is_endless(Some(*run)),
            Until::Queue => self.music.is_endless(None),
            Until::Voices(voices) => self.effects.is_any_endless(voices),
            _ => false,
        }
    }
}

pub(super) struct Waiter {
    pub until: Until,
    pub sender: Sender<Outcome>,
    /// Dies when the caller gives up.
    pub interest: Weak<()>,
}

#[derive(Default)]
pub(super) struct Waiters(Vec<Waiter>);

impl Waiters {
    pub fn push(&mut self, waiter: Waiter) {
        self.0.push(waiter);
    }

    /// Answers those for whom `outcome` has one, and forgets those who have left.
    pub fn answer(&mut self, outcome: impl Fn(&Until) -> Option<Outcome>) {
        self.0.retain(|waiter| {
            if waiter.interest.strong_count() == 0 {
                return false;
            }
            let Some(outcome) = outcome(&waiter.until) else { return true };
            let _ = waiter.sender.send(outcome);
            false
        });
    }

    /// The next frame of `now` that one of them waits for.
    pub fn next_timer(&self) -> Option<u64> {
        self.0
            .iter()
            .filter_map(|waiter| if let Until::Frame(frame) = waiter.until { Some(frame) } else { None })
            .min()
    }
}
