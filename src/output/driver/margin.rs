//! Finds the edge: the first frame that a write is sure to reach before the sink takes it.
//!
//! A sink takes frames in bursts, so what it has taken is a staircase in time. The edge runs along
//! the line over the tops of the stairs, a margin further on. A command is therefore heard after
//! the same delay whenever it comes, and sooner on a sink that takes less than it said it would.

use std::collections::VecDeque;

use crate::audio::Time;

const LEAST_MARGIN: Time = Time::millis(3);
const MAX_MARGIN: Time = Time::millis(60);
/// The line goes through the highest of this many looks at the sink.
const LOOKS: usize = 16;
/// With fewer, a whole burst is allowed for.
const ENOUGH_LOOKS: usize = 4;

pub(super) struct Margin {
    /// How far the sink was ahead of the clock at each look.
    leads: VecDeque<i64>,
    frames: u64,
    least: u64,
    most: u64,
}

impl Margin {
    /// A user who asks for a long latency wants safety, so the margin grows with it.
    pub fn new(rate: u32, latency: u64) -> Self {
        let most = MAX_MARGIN.frames(rate);
        let least = (latency / 8).clamp(LEAST_MARGIN.frames(rate), most);
        Self { leads: VecDeque::with_capacity(LOOKS), frames: least, least, most }
    }

    /// When the clock stood at `now`, the sink had `taken` so many, in bursts of at most `burst`.
    pub fn edge(&mut self, now: u64, taken: u64, burst: u64) -> u64 {
        if self.leads.len() == LOOKS {
            self.leads.pop_front();
        }
        let lead = taken as i64 - now as i64;
        self.leads.push_back(lead);
        let about_to_take = match self.leads.iter().max() {
            Some(highest) if self.leads.len() >= ENOUGH_LOOKS => highest.abs_diff(lead).min(burst),
            _ => burst,
        };
        taken + about_to_take + self.frames
    }

    /// A sink that holds far more than its bursts explain, as Bluetooth does, may take more at once
    /// than it said. This much more is allowed for, which is little beside its own delay.
    pub fn hidden_burst(&self, unheard: u64, burst: u64) -> u64 {
        self.most.min(unheard.saturating_sub(2 * burst) / 2)
    }

    /// How far past what the sink has only just taken a write is sure to be in time.
    pub fn after_a_miss(&self) -> u64 {
        self.frames
    }

    /// Just after a write from the frame `cut`, the sink had `taken` so many. The margin widens at
    /// once if that was late, and narrows slowly if not.
    pub fn learn(&mut self, cut: u64, taken: u64) {
        self.frames = match taken.saturating_sub(cut) {
            0 => self.frames - (self.frames - self.least).div_ceil(16),
            late => self.most.min(self.frames + late),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// At 1 kHz the margin is 3 frames.
    const RATE: u32 = 1000;

    #[test]
    fn the_edge_clears_the_next_burst_and_no_more_than_it_must() {
        for burst in [1, 5, 24] {
            let (mut margin, taken) = (Margin::new(RATE, 24), |now: u64| (now / burst + 1) * burst);
            for (look, now) in (0..200).map(|look| (look, look * 487)) {
                let edge = margin.edge(now, taken(now), 24);
                assert!(edge >= taken(now + 1), "look {look} with bursts of {burst}");
                assert!(look < ENOUGH_LOOKS as u64 || edge <= now + burst + 3);
            }
        }
    }

    #[test]
    fn a_late_write_widens_the_margin_for_a_while() {
        let mut margin = Margin::new(RATE, 24);
        margin.learn(100, 110);
        assert_eq!(margin.edge(0, 0, 0), 13);
        (0..10).for_each(|_| margin.learn(100, 100));
        assert_eq!(margin.edge(0, 0, 0), 3);
    }
}
