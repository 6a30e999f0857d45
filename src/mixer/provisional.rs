//! A mixer whose frames and reports can be taken back until they are declared final.
//!
//! It saves the mixer's state before each block. To change the future it returns to the last state
//! before the cut, mixes up to the cut, and applies the orders there. Orders stay on a timeline until
//! they are final, so those that lay after the cut apply again on their own frames.

use super::checkpoints::{CHECKPOINTS, Checkpoint, Checkpoints, Counts};
use super::timeline::Timeline;
use super::{Mixer, Pace, Timebase};
use crate::audio::Frame;

/// A block ends this many frames after a report, because reports become final a block at a time.
const LINGER: usize = 32;

pub struct Provisional {
    mixer: Mixer,
    /// What lies before the first is final, and with none everything is.
    saved: Checkpoints,
    timeline: Timeline,
    /// The most frames that may be provisional: the rings keep no more.
    reach: u64,
    /// The frame of the latest orders, until the device is known to have got them in time.
    unconfirmed: Option<u64>,
    /// Not if they came in the middle of an equaliser's filters, which are no part of a checkpoint.
    can_postpone: bool,
}

impl Provisional {
    /// `reach` is the `rewind` of its tracks.
    pub fn new(mixer: Mixer, reach: u64) -> Self {
        let saved = Checkpoints::for_states_like(&mixer.state);
        Self { mixer, saved, timeline: Timeline::new(), reach, unconfirmed: None, can_postpone: false }
    }

    pub fn frame(&self) -> u64 {
        self.mixer.frame()
    }

    /// The earliest frame that it can go back to.
    pub fn first_provisional(&self) -> u64 {
        self.saved.all().front().map_or(self.frame(), Checkpoint::frame)
    }

    pub fn take_news(&mut self) -> bool {
        self.mixer.take_news()
    }

    /// Mixes into the start of `out`, and returns how many frames it made: all, at [`Pace::Live`].
    pub fn render(&mut self, out: &mut [Frame], pace: Pace) -> usize {
        let mut done = 0;
        while done < out.len() {
            match self.render_block(&mut out[done..], pace, LINGER, pace == Pace::Live) {
                0 => break,
                made => done += made,
            }
        }
        done
    }

    /// Like `render`, but it stops on the frame of the next report, and stays there until that has been
    /// delivered. For frames that are `needed`, it gives up the oldest checkpoints if it must.
    pub fn render_to_report(&mut self, out: &mut [Frame], pace: Pace, needed: bool) -> usize {
        let mut done = 0;
        while done < out.len() && !self.has_reports() {
            match self.render_block(&mut out[done..], pace, 0, needed) {
                0 => break,
                made => done += made,
            }
        }
        done
    }

    fn render_block(&mut self, out: &mut [Frame], pace: Pace, linger: usize, needed: bool) -> usize {
        self.apply_due_orders();
        // Half of the checkpoints are left for the blocks that reports and orders cut short.
        let longest = (2 * self.reach / CHECKPOINTS as u64).max(1);
        let until_order = self.timeline.next_frame().map_or(u64::MAX, |frame| frame - self.frame());
        let length = out.len().min(longest.min(until_order) as usize);
        while !self.has_room_for(length) {
            if !needed {
                return 0;
            }
            self.finalize(self.saved.all().get(1).map_or(u64::MAX, Checkpoint::frame));
        }
        self.mixer.look();
        self.save();
        self.mixer.mix(&mut out[..length], pace, linger)
    }

    fn has_room_for(&self, frames: usize) -> bool {
        !self.saved.is_full() && self.frame() + frames as u64 - self.first_provisional() <= self.reach
    }

    fn save(&mut self) {
        let counts = Counts { reports: self.mixer.reporter.count(), orders: self.timeline.applied };
        self.saved.save(&mut self.mixer.state, counts);
    }

    fn apply_due_orders(&mut self) {
        while let Some(order) = self.timeline.take_due(self.frame()) {
            self.mixer.apply(order);
        }
    }

    /// Takes back the frames from this one on, but for those that are final.
    pub fn rewind(&mut self, frame: u64) {
        let frame = frame.max(self.first_provisional());
        if frame < self.frame() {
            self.saved.forget_from(frame + 1);
            self.mix_again_up_to(frame);
        }
    }

    /// It starts from the latest checkpoint. A block ends at each order, so none lies on the way.
    fn mix_again_up_to(&mut self, frame: u64) {
        let Some(counts) = self.saved.restore(&mut self.mixer.state) else { return };
        self.mixer.reporter.take_back(counts.reports);
        self.timeline.applied = counts.orders;
        self.mixer.mix_again_up_to(frame);
    }

    /// Puts the orders that have arrived on the timeline. Returns whether any was for the music.
    fn take_orders(&mut self) -> bool {
        let mut is_for_music = false;
        self.mixer.reporter.frame = self.frame();
        while !self.timeline.is_full()
            && let Some(order) = self.mixer.next_order()
        {
            is_for_music |= !order.is_for_voices();
            self.timeline.add(self.frame(), order);
            self.apply_due_orders();
        }
        is_for_music
    }

    /// Applies the orders that have arrived, if any, at `frame` or as soon after it as it can. All before
    /// them is then final. Returns whether there were any; `confirm` is due once the device has them.
    pub fn apply_orders_at(&mut self, frame: u64) -> bool {
        if self.mixer.orders.is_empty() || !self.mixer.reporter.has_room() {
            return false;
        }
        self.confirm();
        self.rewind(frame);
        self.finalize(u64::MAX);
        self.save();
        self.can_postpone = self.mixer.sections.is_empty();
        self.take_orders();
        self.unconfirmed = Some(self.frame());
        true
    }

    /// For when the device had `taken` the frame of the latest orders before it got them. They apply at
    /// `edge` instead, so that a sound comes later and whole. Returns whether that could still be done.
    pub fn postpone_orders(&mut self, taken: u64, edge: u64) -> bool {
        let Some(cut) = self.unconfirmed else { return false };
        let is_before_them = self.saved.all().front().is_some_and(|first| first.frame() == cut);
        if !self.can_postpone || !is_before_them || taken - cut.min(taken) > self.reach / 2 {
            return false;
        }
        self.saved.forget_all_but_oldest();
        self.mixer.sections.clear();
        self.mix_again_up_to(taken.max(cut));
        self.timeline.postpone(edge.max(self.frame()));
        self.unconfirmed = Some(edge);
        true
    }

    /// The player has to know at once what its orders started, as its next ones depend on it.
    pub fn confirm(&mut self) {
        if let Some(cut) = self.unconfirmed.take() {
            self.finalize(cut + LINGER as u64);
        }
    }

    /// For a script, which acts ahead of the speaker: applies the orders that have arrived at `frame`.
    /// Those for effects stay provisional, so that a later order can still land before them.
    pub fn stamp_orders_at(&mut self, frame: u64) {
        if self.mixer.orders.is_empty() {
            return;
        }
        self.rewind(frame);
        if self.timeline.is_full() {
            self.finalize(u64::MAX);
        }
        if self.take_orders() {
            self.finalize(u64::MAX);
        }
    }

    pub fn has_reports(&self) -> bool {
        !self.mixer.reporter.held.is_empty()
    }

    /// Gives a script the reports before they are final. After a rewind, those of effects may come again.
    /// The music cannot take a report back, so all before one of its own is final.
    pub fn deliver_reports(&mut self) {
        if self.mixer.reporter.held.iter().all(|report| report.what.is_of_a_voice()) {
            self.mixer.reporter.release(u64::MAX, &mut self.mixer.tracks);
        } else {
            self.finalize(u64::MAX);
        }
    }

    /// Makes final the blocks that end by this frame, and releases their reports.
    pub fn finalize(&mut self, frame: u64) {
        let starts = self.saved.all().iter().map(Checkpoint::frame);
        let ends = starts.chain([self.frame()]).skip(1);
        self.saved.forget_oldest(ends.take_while(|&end| end <= frame).count());
        let Some(first) = self.saved.all().front() else {
            self.timeline.forget_first(self.timeline.applied);
            return self.mixer.finalize();
        };
        self.timeline.forget_first(first.counts.orders);
        for voice in self.saved.oldest_voices() {
            voice.publish(self.mixer.reporter.timebase.player_frame(first.frame()));
        }
        self.mixer.reporter.release(first.counts.reports, &mut self.mixer.tracks);
    }

    /// The frame at which `finalize` next has a report to release.
    pub fn next_report_at(&self) -> Option<u64> {
        let released = self.mixer.reporter.released;
        let after = self.saved.all().iter().find(|checkpoint| checkpoint.counts.reports > released);
        if self.has_reports() { Some(after.map_or(self.frame(), Checkpoint::frame)) } else { None }
    }

    /// For when no stream runs: takes back what it can, applies the orders, and skips to the end of every fade.
    pub fn finish_fades(&mut self) {
        self.come_to_rest();
        self.mixer.finish_fades();
    }

    /// For when no stream runs and it holds no track: mixes at another rate from here on. Effects and fades
    /// go on where they were. `reach` is in the player's frames.
    pub fn change_rate(&mut self, rate: u32, reach: u64) -> Timebase {
        self.come_to_rest();
        let timebase = self.mixer.change_rate(rate);
        // Rounding must not take it further back than an effect's ring goes.
        self.reach = timebase.output_length(reach) - 1;
        timebase
    }

    fn come_to_rest(&mut self) {
        self.rewind(0);
        self.timeline.hasten(self.frame());
        self.apply_due_orders();
        self.finalize(u64::MAX);
        self.unconfirmed = None;
    }
}
