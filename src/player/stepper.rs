//! Drives a player frame by frame into a [`Sink`], and waits for its decoders.
//!
//! `-o` and scripts both go through it, which is why a script sounds the same on a device and in
//! a file.

use std::thread;
use std::time::{Duration, Instant};

use super::clock::Clock;
use super::prepare::{Caller, Prepared, prepare};
use super::state::{DeviceState, Player};
use super::waiting::Until;
use crate::audio::{Frame, Ramp, SILENCE, Time};
use crate::base::{Exit, Failure, Kind, Outcome};
use crate::command::{Command, Fade, Reply, Voices};
use crate::mixer::{Happening, Mixer, Order, Pace, Retakes};
use crate::output::{Relay, Sink};

const BLOCK: usize = 8192;
/// How far a dry run goes at once while nothing happens.
const STRIDE: usize = 1 << 27;
/// A decoder reports only after many frames, or at its end. One fed by a slow pipe may reach neither.
const GLANCE: Duration = Duration::from_millis(20);
/// How long a last ramp may wait for a stalled source.
const LAST_WORDS: Duration = Duration::from_millis(300);

pub struct Stepper<'a> {
    pub player: Player,
    mixer: Mixer,
    sink: &'a mut dyn Sink,
    /// On a device.
    retakes: Option<Retakes>,
    block: Vec<Frame>,
    last_written: Frame,
    /// What was mixed after a signal, held back until it is known to be a whole fade.
    tail: Vec<Frame>,
    /// The frame at which the output is cut.
    limit: Option<u64>,
}

impl<'a> Stepper<'a> {
    pub fn new(player: Player, mixer: Mixer, sink: &'a mut dyn Sink, duration: Option<Time>) -> Self {
        let limit = duration.map(|duration| duration.frames(player.rate()));
        let mut stepper = Self {
            player,
            mixer,
            retakes: sink.as_relay().map(|relay| Retakes::new(relay.reach())),
            sink,
            block: vec![SILENCE; BLOCK],
            last_written: SILENCE,
            tail: Vec::new(),
            limit,
        };
        stepper.player.set_device(DeviceState::Running);
        stepper.sync();
        stepper
    }

    pub fn now(&self) -> u64 {
        self.mixer.frame()
    }

    /// The frame that is leaving the speaker.
    pub fn audible(&mut self) -> u64 {
        self.now().saturating_sub(self.backlog())
    }

    fn backlog(&mut self) -> u64 {
        self.sink.as_relay().map_or(0, Relay::backlog)
    }

    /// Whether it was told to quit, or has reached its limit.
    pub fn must_end(&self) -> bool {
        self.player.quitting().is_some() || self.limit.is_some_and(|limit| self.now() >= limit)
    }

    /// Whether the last command has yet to take effect. Time stands still meanwhile.
    pub fn is_opening(&self) -> bool {
        self.player.music.is_opening()
    }

    /// Lets the player and the mixer answer each other until both are quiet.
    fn sync(&mut self) {
        let now = self.now();
        let clock = Clock { rate: self.player.rate(), now, mixed: now, heard: now, audible: self.audible() };
        loop {
            self.mixer.take_news();
            self.player.tick(clock);
            let all_sent = self.player.send_orders();
            self.mixer.apply_orders();
            if !self.mixer.take_news() && all_sent {
                return;
            }
        }
    }

    /// Mixes toward the frame `until`, or waits a little. It returns at every frame where anything
    /// happens.
    pub fn step(&mut self, until: Option<u64>) -> Outcome {
        let (now, player) = (self.now(), &self.player);
        let goal = [until, self.limit, player.next_timer(), player.effects.next_mark(now)]
            .into_iter()
            .flatten()
            .min();
        let most = if player.is_dry_run() { STRIDE } else { BLOCK };
        let wanted = goal.map_or(most, |goal| goal.saturating_sub(now).min(most as u64) as usize);
        let count = if self.is_opening() { 0 } else { wanted }.min(self.sink.room()?);
        let pace = Pace::Exact { more_coming: player.music.has_more_coming() };
        let made =
            if player.is_dry_run() { self.mixer.pass_over(count, pace) } else { self.mix(count, pace)? };
        if made == 0 && !self.mixer.take_news() {
            thread::park_timeout(GLANCE);
        }
        if let Some(relay) = self.sink.as_relay() {
            (0..relay.take_underruns())
                .for_each(|_| self.player.hear_mixer(self.mixer.frame(), &Happening::Underrun));
            self.player.set_device(if relay.is_lost() { DeviceState::Lost } else { DeviceState::Running });
            self.player.take_title().into_iter().for_each(|title| relay.set_title(title));
        }
        self.sync();
        self.serve();
        Ok(())
    }

    fn mix(&mut self, count: usize, pace: Pace) -> Outcome<usize> {
        let made = match &mut self.retakes {
            Some(retakes) => retakes.render(&mut self.mixer, &mut self.block[..count], pace),
            None => self.mixer.render(&mut self.block[..count], pace),
        };
        let frames = &self.block[..made];
        if self.is_signalled() {
            self.tail.extend(frames);
        } else {
            self.sink.write(frames)?;
            self.last_written = *frames.last().unwrap_or(&self.last_written);
        }
        Ok(made)
    }

    /// Carries out a command on this frame. Returns the reply, and what the command waits for.
    pub fn run(&mut self, command: Command, caller: Caller) -> (Reply, Option<Until>) {
        let mut problems = Vec::new();
        let applied = prepare(command, &self.player.shared, caller, &mut problems).and_then(|it| match it {
            Prepared::Answer(answer) => Ok((answer, None)),
            Prepared::Action(action) => self.player.apply(action),
        });
        self.sync();
        match applied {
            Ok((answer, until)) => (Reply::after(problems, Ok(answer)), until),
            Err(failure) => (Reply::after(problems, Err(failure)), None),
        }
    }

    /// Carries out what other threads have asked for.
    pub fn serve(&mut self) {
        if self.player.serve() {
            self.hasten_orders();
            self.sync();
        }
    }

    /// A listener's pause, mute or volume acts on what the device has been sent already.
    fn hasten_orders(&mut self) {
        let (Some(retakes), Some(relay)) = (&mut self.retakes, self.sink.as_relay()) else { return };
        let is_a_level = |order: &Order| {
            matches!(order, Order::Pause { .. } | Order::Volume { .. } | Order::Master { .. })
        };
        let orders = &self.player.out.orders;
        if !orders.is_empty() && orders.iter().all(is_a_level) && self.player.send_orders() {
            let (at, frames) = retakes.apply_orders_at(&mut self.mixer, relay.edge());
            relay.rewrite(at, &frames);
        }
    }

    /// Whether it has to come to an end by itself, as it keeps no time and has no limit.
    pub fn needs_an_end(&self) -> bool {
        self.limit.is_none() && !self.player.is_real_time()
    }

    pub fn is_interrupted(&self) -> bool {
        self.player.quitting().is_some()
    }

    /// Plays the queue to its end, and lets any effects ring out.
    pub fn play_queue(&mut self) -> Outcome {
        while !self.must_end()
            && (!self.player.is_over(&Until::Queue) || self.player.effects.is_ringing_out(self.now()))
        {
            if self.needs_an_end() && self.player.is_endless(&Until::Queue) {
                return Err(Self::endless());
            }
            self.step(None)?;
        }
        Ok(())
    }

    pub fn endless() -> Failure {
        Failure { kind: Kind::Endless, ..Failure::usage("this would play for ever; give -o a --duration") }
    }

    /// Ends without completing the sink.
    pub fn abandon(self) -> Exit {
        self.player.close()
    }

    /// Ends the output on this frame, or after a ramp if the player was told to quit.
    pub fn finish(mut self) -> Outcome<Exit> {
        if self.player.quitting().is_some() {
            match self.sink.as_relay() {
                Some(relay) => relay.cut_short(),
                None => self.ramp_out()?,
            }
        }
        self.player.apply(|Player { music, effects, out, .. }| {
            music.stop(Some(Time::ZERO));
            effects.stop(&Voices { fade: Fade { time: Some(Time::ZERO) }, ..Voices::default() }, out)
        })?;
        self.sync();
        self.mixer.finish_fades();
        self.sync();
        if self.is_signalled() { self.sink.interrupt() } else { self.sink.finish() }?;
        Ok(self.player.close())
    }

    fn ramp_out(&mut self) -> Outcome {
        let begun = Instant::now();
        while self.player.is_sounding()
            && self.limit.is_none_or(|limit| self.now() < limit)
            && begun.elapsed() < LAST_WORDS
        {
            self.step(None)?;
        }
        if self.is_signalled() { self.write_tail() } else { Ok(()) }
    }

    fn is_signalled(&self) -> bool {
        self.player.quitting().is_some_and(|exit| exit != Exit::Done)
    }

    /// A signal that comes at a join, or while a source stalls, finds too little sound to fade.
    /// The last frame is then faded instead, so that the output still ends without a click.
    fn write_tail(&mut self) -> Outcome {
        let written = self.now() - self.tail.len() as u64;
        let allowed = self.limit.map_or(u64::MAX, |limit| limit.saturating_sub(written));
        let length = self.player.out.clock.ramp(None, self.last_written != SILENCE).min(allowed);
        if self.tail.len() < length as usize {
            self.tail = vec![self.last_written; length as usize];
            Ramp::between(1.0, 0.0, length).apply(&mut self.tail);
        }
        self.sink.write(&self.tail)
    }
}
