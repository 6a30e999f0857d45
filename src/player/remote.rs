//! The handle by which other threads reach the player.

use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, never, select};

use super::effects::Sounds;
use super::notices::{Notice, Subscription};
use super::operator::OperatorRequest;
use super::prepare::{Caller, Prepared, PreparedAction, prepare};
use super::snapshot::{Shared, Snapshot};
use super::state::{Job, Player};
use super::waiting::Waiter;
use crate::base::{Exit, Failure, Kind, Outcome, lock, system};
use crate::command::{Answer, Command, Reply, Status, StatusView};
use crate::library::{Interest, Moves, Watcher};
use crate::output::Monitor;

#[derive(Clone)]
pub struct Remote {
    shared: Arc<Shared>,
    jobs: Sender<Job>,
    player: Thread,
}

/// While one lasts, the player counts as being used, and a background player watches the library.
pub struct Visit {
    mark: Option<Arc<()>>,
    _interest: Option<Interest>,
    player: Thread,
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.mark.take();
        self.player.unpark();
    }
}

fn has_quit() -> Failure {
    Failure::with_exit(Exit::NoPlayer, "the player has quit")
}

impl Remote {
    /// Call this on the player's thread.
    pub fn of(player: &Player) -> Self {
        Self { shared: player.shared.clone(), jobs: player.jobs.clone(), player: thread::current() }
    }

    pub fn rate(&self) -> u32 {
        self.shared.rate
    }

    pub fn sounds(&self) -> &Sounds {
        &self.shared.sounds
    }

    pub fn monitor(&self) -> &Arc<Monitor> {
        &self.shared.monitor
    }

    /// It shows every command that has been answered. It may wait a moment for a file's tags.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.restore();
        self.shared.settled()
    }

    /// Like `snapshot`, but it waits for no tags.
    pub fn latest(&self) -> Arc<Snapshot> {
        self.restore();
        self.shared.latest()
    }

    /// Returns once the player has the state that it last had. Every way to the music leads through here.
    pub fn restore(&self) {
        let mut pending = lock(&self.shared.restart);
        let Some(restart) = pending.take() else { return };
        let mut problems = Vec::new();
        let saved = restart.load(self.shared.rate, &mut problems);
        lock(&self.shared.restart_problems).clone_from(&problems);
        let moves = Moves::since(saved.playback.moves_followed, &mut problems);
        let _ = self.call(move |player| {
            if let Err(failure) = player.restore(restart, saved, &moves) {
                problems.push(failure);
            }
            for problem in problems {
                player.report(problem);
            }
        });
        system::give_back_memory();
    }

    pub fn visit(&self) -> Visit {
        let visit = Visit {
            mark: Some(self.shared.visits.clone()),
            _interest: self.shared.watcher.get().map(Watcher::interest),
            player: self.player.clone(),
        };
        self.player.unpark();
        visit
    }

    pub fn status(&self) -> Status {
        super::listing::status(&self.snapshot())
    }

    /// The status as a program asks for it, and the time until its lyric changes, if the view shows that.
    pub fn full_status(&self, snapshot: &Snapshot, view: &StatusView) -> (Status, Option<Duration>) {
        super::listing::full_status(&self.shared, snapshot, view)
    }

    /// Carries out a command, with any wait that is part of it.
    pub fn run(&self, command: Command, caller: Caller) -> Reply {
        if command.is_for_a_script()
            && let Some(runner) = self.shared.runner.get()
        {
            return self.ask_runner(runner, command);
        }
        if !command.is_about_effects() {
            self.restore();
        }
        let presence = caller.presence.cloned().unwrap_or_else(never);
        let mut problems = Vec::new();
        let answer = match prepare(command, &self.shared, caller, &mut problems) {
            Ok(Prepared::Answer(answer)) => Ok(answer),
            Ok(Prepared::Action(action)) => self.apply(action, &presence, &mut problems),
            Err(failure) => Err(failure),
        };
        // Up to a million entries were made and dropped.
        if answer.as_ref().is_err_and(|failure| failure.kind == Kind::TooManyEntries) {
            system::give_back_memory();
        }
        Reply::after(problems, answer)
    }

    fn ask_runner(&self, runner: &Sender<OperatorRequest>, command: Command) -> Reply {
        let (sender, reply) = crossbeam_channel::bounded(1);
        let _ = runner.send(OperatorRequest { command, reply: sender });
        self.wake();
        reply.recv().unwrap_or_else(|_| has_quit().into())
    }

    /// Carries out a command that has no paths.
    pub fn command(&self, command: Command) -> Outcome {
        self.run(command, Caller::default()).problems.pop().map_or(Ok(()), Err)
    }

    fn apply(
        &self,
        action: PreparedAction,
        presence: &Receiver<()>,
        problems: &mut Vec<Failure>,
    ) -> Outcome<Answer> {
        let (sender, waited) = crossbeam_channel::bounded(1);
        let caller = Arc::new(());
        let interest = Arc::downgrade(&caller);
        let answer = self.call(move |player| {
            let (answer, until) = action(player)?;
            if let Some(until) = until {
                player.waiters.push(Waiter { until, sender, interest });
            }
            Outcome::Ok(answer)
        })??;
        // With no wait, or once the player has gone, nothing more is sent.
        select! {
            recv(waited) -> outcome => if let Ok(Err(failure)) = outcome { problems.push(failure) },
            recv(presence) -> _ => {}
        }
        Ok(answer)
    }

    /// Ramps everything out, and does not wait for that.
    pub fn quit(&self, exit: Exit) {
        self.post(move |player| player.apply(|player| player.quit(exit)));
    }

    /// The notices until the player has gone. Whatever is asked of the player after this is among them.
    pub fn subscribe(&self, subscription: Subscription) -> Receiver<(f64, Notice)> {
        let (sender, notices) = crossbeam_channel::unbounded();
        self.post(move |player| player.out.notices.subscribe(sender, subscription));
        notices
    }

    /// Rings now, and whenever the snapshot may have changed since it was last heard, until the
    /// player has gone.
    pub fn watch(&self) -> Receiver<()> {
        let (bell, rings) = crossbeam_channel::bounded(1);
        self.post(|player| player.out.notices.watch(bell));
        rings
    }

    /// Reads the tags of the track that comes next, so that the status can name it.
    pub fn examine_upcoming(&self) {
        if let Some(item) = &self.shared.latest().following {
            item.entry.examine_if_local(self.shared.rate, &Arc::default());
        }
    }

    /// Makes a change on the player's thread, and returns once the snapshot shows it.
    fn call<T: Send + 'static>(&self, change: impl FnOnce(&mut Player) -> T + Send + 'static) -> Outcome<T> {
        let (sender, outcome) = crossbeam_channel::bounded(1);
        self.post(move |player| {
            let _ = sender.send(player.apply(change));
        });
        outcome.recv().map_err(|_| has_quit())
    }

    /// Has the player's thread look at what it was given outside a command, such as a key.
    pub fn wake(&self) {
        self.player.unpark();
    }

    fn post(&self, job: impl FnOnce(&mut Player) + Send + 'static) {
        let _ = self.jobs.send(Box::new(job));
        self.player.unpark();
    }
}
