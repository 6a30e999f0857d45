//! Mixes into a file or a pipe, where each frame is final once it is made.

use std::thread;
use std::time::{Duration, Instant};

use super::{StepperOutput, clock_at, exact_pace};
use crate::audio::{Frame, Ramp, SILENCE};
use crate::base::{Exit, Outcome};
use crate::mixer::{Mixer, Pace};
use crate::output::Sink;
use crate::player::state::Player;

const BLOCK: usize = 8192;
/// How far a dry run goes at once while nothing happens.
const STRIDE: usize = 1 << 27;
/// A decoder reports only after many frames, or at its end. One fed by a slow pipe may reach neither.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// How long a last ramp may wait for a stalled source.
const RAMP_TIMEOUT: Duration = Duration::from_millis(300);
/// How long a live output waits for the network. Its reader has more than this in hand.
const NETWORK_TIMEOUT: Duration = Duration::from_millis(900);

pub(super) struct ToFile<'a> {
    mixer: Mixer,
    sink: &'a mut dyn Sink,
    block: Vec<Frame>,
    last_written: Frame,
    /// What was mixed after a signal, held back until it is known to be a whole fade.
    tail: Vec<Frame>,
    /// Since when the network has kept a live output from being exact.
    stalled_since: Option<Instant>,
    /// It is set only after a step, so that the lines that were waiting go on from the same frame.
    is_pressed: bool,
}

fn is_signalled(player: &Player) -> bool {
    player.quitting().is_some_and(|exit| exit != Exit::Done)
}

impl<'a> ToFile<'a> {
    pub fn new(mixer: Mixer, sink: &'a mut dyn Sink) -> Self {
        Self {
            mixer,
            sink,
            block: vec![SILENCE; BLOCK],
            last_written: SILENCE,
            tail: Vec::new(),
            stalled_since: None,
            is_pressed: false,
        }
    }

    /// Returns how many frames it made.
    fn mix(&mut self, player: &Player, count: usize) -> Outcome<usize> {
        let is_opening = player.music.is_opening();
        let block = &mut self.block[..count];
        let mut made = if is_opening { 0 } else { self.mixer.render_to_report(block, exact_pace(player)) };
        let is_stalled = made == 0 && !self.mixer.has_news();
        if made > 0 || !player.is_real_time() || !player.music.waits_for_network() {
            self.stalled_since = None;
        } else if is_stalled && count > 0 {
            self.stalled_since.get_or_insert_with(Instant::now);
        }
        if is_stalled && self.is_pressed && self.stalled_since.is_some() {
            made = self.mixer.render_to_report(&mut self.block[..count], Pace::Live);
        }
        self.is_pressed = self.stalled_since.is_some_and(|since| since.elapsed() > NETWORK_TIMEOUT);
        let frames = &self.block[..made];
        if is_signalled(player) {
            self.tail.extend(frames);
        } else {
            self.sink.write(frames)?;
            self.last_written = *frames.last().unwrap_or(&self.last_written);
        }
        Ok(made)
    }

    /// A signal that comes at a join, or while a source stalls, finds too little sound to fade.
    /// The last frame is then faded instead, so that the output still ends without a click.
    fn write_tail(&mut self, player: &Player, limit: Option<u64>) -> Outcome {
        let written = self.now() - self.tail.len() as u64;
        let allowed = limit.map_or(u64::MAX, |limit| limit.saturating_sub(written));
        let length = player.out.clock.ramp(None, self.last_written != SILENCE).min(allowed);
        if self.tail.len() < length as usize {
            self.tail = vec![self.last_written; length as usize];
            Ramp::between(1.0, 0.0, length).apply(&mut self.tail);
        }
        self.sink.write(&self.tail)
    }
}

impl StepperOutput for ToFile<'_> {
    fn now(&self) -> u64 {
        self.mixer.frame()
    }

    fn audible(&mut self) -> u64 {
        self.now()
    }

    fn is_pressed(&self) -> bool {
        self.is_pressed
    }

    fn sync(&mut self, player: &mut Player) {
        let clock = clock_at(player, self.now(), self.now());
        loop {
            self.mixer.take_news();
            player.tick(clock);
            let all_sent = player.send_orders();
            self.mixer.apply_orders();
            if !self.mixer.take_news() && all_sent {
                return;
            }
        }
    }

    fn advance(&mut self, player: &mut Player, goal: Option<u64>) -> Outcome {
        let goal = goal.into_iter().chain(player.next_timer()).min();
        let most = if player.is_dry_run() { STRIDE } else { BLOCK };
        let wanted = goal.map_or(most, |goal| goal.saturating_sub(self.now()).min(most as u64) as usize);
        let count = wanted.min(self.sink.room());
        let made = if !player.is_dry_run() {
            self.mix(player, count)?
        } else if player.music.is_opening() {
            0
        } else {
            self.mixer.pass_over(count, exact_pace(player))
        };
        if made == 0 && !self.mixer.take_news() {
            thread::park_timeout(POLL_INTERVAL.max(self.sink.time_until_room()));
        }
        self.sync(player);
        Ok(())
    }

    fn ramp_out(&mut self, player: &mut Player, limit: Option<u64>) -> Outcome {
        let begun = Instant::now();
        while player.is_sounding()
            && limit.is_none_or(|limit| self.now() < limit)
            && begun.elapsed() < RAMP_TIMEOUT
        {
            let goal = limit.into_iter().chain(player.effects.next_mark(self.now())).min();
            self.advance(player, goal)?;
        }
        if is_signalled(player) { self.write_tail(player, limit) } else { Ok(()) }
    }

    fn finish(&mut self, player: &mut Player) -> Outcome {
        self.sync(player);
        self.mixer.finish_fades();
        self.sync(player);
        if is_signalled(player) {
            return self.sink.interrupt();
        }
        if let Some(metadata) = player.take_metadata(self.now()) {
            self.sink.describe(metadata);
        }
        self.sink.finish()
    }
}
