//! A mixer whose frames and reports can be taken back until they are declared final.
//!
//! It saves the mixer's state before each block. To change the future it returns to the last state
//! before the cut, mixes up to the cut, and applies the orders there.

use super::checkpoints::{CHECKPOINTS, Checkpoint, Checkpoints};
use super::{Mixer, Pace};
use crate::audio::Frame;

/// A block ends this many frames after a report, because reports become final a block at a time.
const LINGER: usize = 32;

pub struct Provisional {
    mixer: Mixer,
    /// What lies before the first is final, and with none everything is.
    saved: Checkpoints,
    /// The most frames that may be provisional: the rings keep no more.
    reach: u64,
    /// Set until the first block after an order is mixed.
    has_new_orders: bool,
}

impl Provisional {
    /// `reach` is the `rewind` of its tracks.
    pub fn new(mixer: Mixer, reach: u64) -> Self {
        Self { saved: Checkpoints::for_states_like(&mixer.state), mixer, reach, has_new_orders: false }
    }

    pub fn frame(&self) -> u64 {
        self.mixer.frame()
    }

    pub fn take_news(&mut self) -> bool {
        self.mixer.take_news()
    }

    /// Mixes into the start of `out`, and returns how many frames it made: all, at [`Pace::Live`].
    pub fn render(&mut self, out: &mut [Frame], pace: Pace) -> usize {
        // Half of the checkpoints are left for the blocks that reports cut short.
        let block = (2 * self.reach as usize / CHECKPOINTS).max(1);
        let mut done = 0;
        while done < out.len() {
            let end = out.len().min(done + block);
            while !self.has_room_for(end - done) {
                if pace != Pace::Live {
                    return done;
                }
                self.finalize(self.saved.all().get(1).map_or(u64::MAX, Checkpoint::frame));
            }
            self.mixer.look();
            self.saved.save(&mut self.mixer.state, self.mixer.reporter.count());
            let made = self.mixer.mix(&mut out[done..end], pace, LINGER);
            if made == 0 {
                break;
            }
            done += made;
            // The player has to know at once what its orders started, as its next ones depend on it.
            if std::mem::take(&mut self.has_new_orders) && made <= LINGER {
                self.finalize(u64::MAX);
            }
        }
        done
    }

    fn has_room_for(&self, frames: usize) -> bool {
        let within_reach = |first: &Checkpoint| self.frame() + frames as u64 - first.frame() <= self.reach;
        !self.saved.is_full() && self.saved.all().front().is_none_or(within_reach)
    }

    /// Takes back the frames from this one on, but for those that are final.
    pub fn rewind(&mut self, frame: u64) {
        let frame = frame.max(self.saved.all().front().map_or(u64::MAX, Checkpoint::frame));
        if frame >= self.frame() {
            return;
        }
        self.saved.forget_from(frame + 1);
        if let Some(reports) = self.saved.restore(&mut self.mixer.state) {
            self.mixer.reporter.take_back(reports);
            self.mixer.mix_again_up_to(frame);
        }
    }

    /// Applies the orders that have arrived, if any, at `frame` or as soon after it as it can.
    /// Returns whether there were any.
    pub fn apply_orders_at(&mut self, frame: u64) -> bool {
        if self.mixer.orders.is_empty() || !self.mixer.reporter.has_room() {
            return false;
        }
        self.rewind(frame);
        self.finalize(u64::MAX);
        self.mixer.apply_orders();
        self.has_new_orders = true;
        true
    }

    /// Makes final the blocks that end by this frame, and releases their reports.
    pub fn finalize(&mut self, frame: u64) {
        let starts = self.saved.all().iter().map(Checkpoint::frame);
        let ends = starts.chain([self.frame()]).skip(1);
        self.saved.forget_oldest(ends.take_while(|&end| end <= frame).count());
        match self.saved.all().front() {
            Some(first) => {
                self.saved.oldest_voices().iter().for_each(|voice| voice.publish(first.frame()));
                self.mixer.reporter.release(first.reports, &mut self.mixer.tracks);
            }
            None => self.mixer.finalize(),
        }
    }

    /// The frame at which `finalize` next has a report to release.
    pub fn next_report_at(&self) -> Option<u64> {
        let reporter = &self.mixer.reporter;
        let after = self.saved.all().iter().find(|checkpoint| checkpoint.reports > reporter.released);
        (!reporter.held.is_empty()).then(|| after.map_or(self.frame(), Checkpoint::frame))
    }

    /// For when no stream runs: takes back what it can, applies the orders, and skips to the end of every fade.
    pub fn finish_fades(&mut self) {
        self.rewind(0);
        self.finalize(u64::MAX);
        self.mixer.finish_fades();
    }
}
