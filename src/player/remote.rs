//! The handle by which other threads reach the player.

use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::execute::Door;
use super::waiting::Waiter;
use super::{Caller, Notice, Player, Sounds, Until, execute};
use crate::base::{Exit, Failure, Outcome};
use crate::command::{Command, Reply, Status};
use crate::output::Monitor;

pub(super) type Job = Box<dyn FnOnce(&mut Player) + Send>;

#[derive(Clone)]
pub struct Remote {
    pub rate: u32,
    pub sounds: Arc<Sounds>,
    jobs: Sender<Job>,
    player: Thread,
    pub monitor: Arc<Monitor>,
}

impl Remote {
    /// How often a caller that waits looks whether its client is still there. It is long because a
    /// paused player is to wake less than once a second.
    pub const PATIENCE: Duration = Duration::from_secs(10);

    pub(super) fn new(rate: u32) -> (Self, Receiver<Job>) {
        let (jobs, inbox) = crossbeam_channel::unbounded();
        (
            Self {
                rate,
                sounds: Arc::new(Sounds::new(rate)),
                jobs,
                player: thread::current(),
                monitor: Arc::new(Monitor::new(rate)),
            },
            inbox,
        )
    }

    /// Has the player do something, and does not wait for it.
    pub fn post(&self, job: impl FnOnce(&mut Player) + Send + 'static) {
        let _ = self.jobs.send(Box::new(job));
        self.player.unpark();
    }

    /// Carries out a command, with any wait that is part of it, which ends early if `has_left`.
    pub fn run(&self, command: Command, caller: Caller, has_left: impl Fn() -> bool) -> Reply {
        let (mut reply, until) = execute(&mut &*self, command, caller);
        reply.problems.extend(until.and_then(|until| self.wait(until, has_left).err()));
        reply
    }

    /// Carries out a command that has no paths and no wait.
    pub fn command(&self, command: Command) -> Outcome {
        self.run(command, Caller::default(), || false).problems.pop().map_or(Ok(()), Err)
    }

    fn wait(&self, until: Until, has_left: impl Fn() -> bool) -> Outcome {
        let (sender, outcome) = crossbeam_channel::bounded(1);
        let interest = Arc::new(());
        let waiter = Waiter { until, sender, interest: Arc::downgrade(&interest) };
        self.post(|player| player.waiters.push(waiter));
        loop {
            match outcome.recv_timeout(Self::PATIENCE) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) if !has_left() => {}
                // A player that has gone has stopped everything that could be waited for.
                Err(_) => return Ok(()),
            }
        }
    }

    pub fn status(&self) -> Outcome<Status> {
        { self }.ask(Player::status)
    }

    /// The seconds of output so far.
    pub fn elapsed(&self) -> Outcome<f64> {
        { self }.ask(|player| crate::audio::seconds(player.cx.moment.now, player.cx.rate))
    }

    /// Reads the tags of the track that comes next, so that the status can name it.
    pub fn examine_upcoming(&self) {
        if let Ok(Some(entry)) = { self }.ask(|player| player.music.upcoming())
            && entry.details().is_none()
        {
            entry.examine_if_local(self.rate);
        }
    }

    /// The notices from now until the player has gone, or until the receiver is far behind.
    pub fn subscribe(&self) -> Receiver<Notice> {
        let (sender, notices) = crossbeam_channel::unbounded();
        self.post(|player| player.cx.subscribe(sender, false));
        notices
    }

    /// Safe in the audio callback.
    pub(super) fn wake(&self) {
        self.player.unpark();
    }
}

impl Player {
    /// Every notice from now on, however slowly they are read.
    pub fn subscribe(&mut self) -> Receiver<Notice> {
        let (sender, notices) = crossbeam_channel::unbounded();
        self.cx.subscribe(sender, true);
        notices
    }
}

impl Door for &Remote {
    fn remote(&self) -> &Remote {
        self
    }

    fn ask<T: Send + 'static>(&mut self, job: impl FnOnce(&mut Player) -> T + Send + 'static) -> Outcome<T> {
        let (sender, answer) = crossbeam_channel::bounded(1);
        self.post(move |player| drop(sender.send(job(player))));
        answer.recv().map_err(|_| Failure::with_exit(Exit::NoPlayer, "the player has quit"))
    }
}
