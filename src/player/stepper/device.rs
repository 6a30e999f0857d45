//! Mixes for a sound device, so that a script's lines are exact and an operator is heard at once.
//!
//! ```text
//!  audible   edge          horizon                       mixed
//! ────┼────────┼──────────────┼────────────────────────────┼──▶
//!       an operator's   lines run, and reports    provisional sound, up to
//!       orders land     are heard of, once they   the next line or report
//!       here            are within this
//! ```
//!
//! A script has to hear of a report before the speaker gets there, which a sound card's callback cannot
//! tell it. So the mixer runs on the player's thread, and the callback copies its frames from a tape.
//!
//! Lines run 150 ms ahead of the edge. An operator's order lands at the edge, and the stamped orders after
//! it apply again. After a GO, the lines' clock starts from that frame. The music cannot take a report
//! back, so a command waits only where the script has itself changed the music within its lead.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::{StepperOutput, clock_at, exact_pace};
use crate::audio::{Frame, SILENCE, Time};
use crate::base::Outcome;
use crate::mixer::{Happening, Mixer, Pace, Provisional};
use crate::output::{Device, Intake, Monitor, Relay};
use crate::player::state::{DeviceState, Player};

const BLOCK: usize = 4096;
/// After an operator's order, it mixes this many times as far ahead as that order is old. So a burst of
/// orders is cheap.
const GROWTH: u64 = 8;
/// How often it looks at a decoder that it is waiting for, which may have too few frames to say so.
const STALL_INTERVAL: Duration = Duration::from_millis(2);
const LONGEST_SLEEP: Duration = Duration::from_millis(500);

pub(super) struct ToDevice {
    mixer: Provisional,
    relay: Relay,
    block: Vec<Frame>,
    now: u64,
    /// Whether `now` is a frame where something was due. Otherwise it moves with the edge, and orders are
    /// held until all that they wait for has opened, so that none of their sound is late.
    is_pinned: bool,
    is_pressed: bool,
    /// The frame at which the mixer last went back.
    rewound_at: u64,
    /// The frames of the reports that have yet to be heard. The status changes at each.
    unheard_reports: VecDeque<u64>,
}

impl ToDevice {
    pub fn new(mixer: Mixer, device: Device, monitor: Arc<Monitor>, intake: Option<Intake>) -> Self {
        Self {
            mixer: Provisional::new(mixer, device.reach()),
            relay: Relay::new(device, monitor, intake),
            block: vec![SILENCE; BLOCK],
            now: 0,
            is_pinned: true,
            is_pressed: false,
            rewound_at: 0,
            unheard_reports: VecDeque::new(),
        }
    }

    fn tend_device(&mut self, player: &mut Player) -> Outcome {
        if let Some(device) = player.pending.new_device.take() {
            self.relay.move_at(self.now, device);
        }
        self.relay.tend()?;
        for _ in 0..self.relay.take_underruns() {
            player.hear_mixer(self.now, &Happening::Underrun);
        }
        player.set_device(if self.relay.is_lost() { DeviceState::Lost } else { DeviceState::Running });
        if let Some(title) = player.take_title() {
            self.relay.set_title(title);
        }
        Ok(())
    }

    /// The nearest to a frame that an order can land on.
    fn within_reach(&self, frame: u64) -> u64 {
        frame.clamp(self.mixer.first_provisional(), self.mixer.frame())
    }

    /// Mixes up to `end` or the next report. Returns false if a decoder held it up.
    fn mix(&mut self, end: u64, horizon: u64, pace: Pace) -> bool {
        while self.mixer.frame() < end && !self.mixer.has_reports() {
            let first = self.mixer.frame();
            let block = &mut self.block[..BLOCK.min((end - first) as usize)];
            let made = self.mixer.render_to_report(block, pace, first < horizon);
            if made == 0 {
                return self.mixer.has_reports();
            }
            self.relay.write(first, &block[..made]);
        }
        true
    }

    /// Time stands still for a local file, which is quick. It goes on without the network once the tape is
    /// about to run out, and that track comes late instead.
    fn mix_ahead(&mut self, player: &mut Player, edge: u64, goal: u64) -> bool {
        let lead = self.relay.lead();
        let is_opening = player.music.is_opening();
        if !player.out.orders.is_empty() && (!is_opening || self.is_pressed) {
            self.pin(player);
        }
        let ahead = (GROWTH * edge.saturating_sub(self.rewound_at)).clamp(lead, self.relay.longest_lead());
        if !is_opening && self.mix(goal.min(edge + ahead), edge + lead, exact_pace(player)) {
            self.is_pressed = false;
            return true;
        }
        let was_pressed = self.is_pressed;
        self.is_pressed = player.music.waits_for_network() && (was_pressed || self.relay.is_running_low());
        was_pressed && self.is_pressed && self.mix(goal.min(edge + lead), edge + lead, Pace::Live)
    }

    /// The next frame at which the script has to act, if the mixer has come that far.
    fn next_stop(&self, goal: u64) -> Option<u64> {
        if self.now < goal && goal <= self.mixer.frame() {
            Some(goal)
        } else if self.mixer.has_reports() {
            Some(self.mixer.frame())
        } else {
            None
        }
    }

    /// How long nothing is due, unless the thread is woken.
    fn time_to_sleep(&mut self, player: &Player, edge: u64, stop: Option<u64>) -> Duration {
        let audible = self.audible();
        while self.unheard_reports.pop_front_if(|frame| *frame <= audible).is_some() {}
        let marks = [self.unheard_reports.front().copied(), player.out.notices.next_frame()];
        let until_heard = marks.into_iter().flatten().map(|frame| frame.saturating_sub(audible));
        let timers = [player.next_timer(), player.music.next_mark(), self.relay.next_move()];
        let until_timer = timers.into_iter().flatten().map(|frame| frame.saturating_sub(edge));
        let until_more = match stop {
            Some(stop) => stop.saturating_sub(edge + self.relay.lead()),
            None => self.refill_after(self.mixer.frame().saturating_sub(edge)),
        };
        let frames = until_heard.chain(until_timer).fold(until_more, u64::min);
        Time::Frames(frames).duration(player.rate()).clamp(STALL_INTERVAL, LONGEST_SLEEP)
    }

    /// A long tape is refilled when half of it is left, and a short one soon, as it is the only slack.
    fn refill_after(&self, on_tape: u64) -> u64 {
        let lead = self.relay.lead();
        (on_tape.saturating_sub(lead) * 2 / 3).max(lead / 8)
    }
}

impl StepperOutput for ToDevice {
    fn now(&self) -> u64 {
        self.now
    }

    fn audible(&mut self) -> u64 {
        self.relay.audible()
    }

    fn is_pressed(&self) -> bool {
        self.is_pressed
    }

    fn sync(&mut self, player: &mut Player) {
        let clock = clock_at(player, self.now, self.relay.audible());
        if !self.is_pinned {
            return player.tick(clock);
        }
        loop {
            if self.mixer.frame() == self.now && self.mixer.has_reports() {
                self.mixer.deliver_reports();
                self.unheard_reports.push_back(self.now);
            }
            player.tick(clock);
            if player.out.orders.is_empty() && !player.has_orders_in_flight() {
                return;
            }
            if self.now < self.mixer.frame() {
                self.rewound_at = self.now;
            }
            let waiting = player.out.orders.len();
            player.send_orders();
            self.mixer.stamp_orders_at(self.now);
            // The mixer takes no more until some of those that it has are behind it.
            if player.has_orders_in_flight()
                && player.out.orders.len() == waiting
                && !self.mixer.has_reports()
            {
                return;
            }
        }
    }

    fn pin(&mut self, player: &mut Player) {
        if !self.is_pinned {
            let edge = self.relay.fresh_edge();
            self.now = self.within_reach(edge.max(self.now));
            self.is_pinned = true;
            self.sync(player);
        }
    }

    fn advance(&mut self, player: &mut Player, goal: Option<u64>) -> Outcome {
        let goal = goal.unwrap_or(u64::MAX);
        let edge = self.relay.edge();
        let was_pressed = self.is_pressed;
        let has_mixed = self.mix_ahead(player, edge, goal);
        self.tend_device(player)?;
        // The lines that were waiting for the network go on from the same frame.
        if self.is_pressed && !was_pressed {
            return Ok(());
        }
        let stands_still = player.music.is_opening() && !self.is_pressed;
        let stop = if stands_still { None } else { self.next_stop(goal) };
        if let Some(stop) = stop.filter(|&stop| stop <= edge + self.relay.lead()) {
            self.now = stop;
            self.is_pinned = true;
            self.sync(player);
            return Ok(());
        }
        self.mixer.finalize(edge.min(self.now));
        let is_short = self.mixer.frame() < edge + self.relay.lead();
        let timeout = if stands_still || !has_mixed && is_short {
            STALL_INTERVAL
        } else {
            self.time_to_sleep(player, edge, stop)
        };
        thread::park_timeout(timeout);
        if !stands_still {
            let edge = self.relay.edge();
            self.now = self.within_reach(edge.min(goal));
            self.is_pinned = false;
        }
        self.sync(player);
        Ok(())
    }

    fn ramp_out(&mut self, _: &mut Player, _: Option<u64>) -> Outcome {
        self.relay.cut_short();
        Ok(())
    }

    fn finish(&mut self, player: &mut Player) -> Outcome {
        let end = self.now;
        self.is_pinned = true;
        self.sync(player);
        self.mixer.finalize(u64::MAX);
        self.mixer.finish_fades();
        self.sync(player);
        self.relay.finish(end)
    }
}
