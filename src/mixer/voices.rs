//! The fixed pool of voices, and the ducking that they ask of the music and of each other.

use std::sync::Arc;

use super::space::Listener;
use super::voice::{Voice, VoicePhase};
use super::{Happening, MUSIC, Pace, Reporter, Timebase, VoiceId, VoiceLink, VoiceOrder, VoiceStart};
use crate::audio::{DECLICK, Frame, Planes, Ramp, SILENCE, Time};

const DUCK_DOWN: Time = Time::millis(30);
const DUCK_BACK: Time = Time::millis(300);

#[derive(Clone)]
pub(super) struct Voices {
    /// The voices are summed in the order in which they started.
    pool: Vec<Voice>,
    /// The gain at which the voices hold the music.
    duck: Ramp,
    rate: u32,
    pub volume: Ramp,
    pub listener: Listener,
}

impl Voices {
    /// The player keeps at most `count` playing; the rest of the pool is for those ramping out.
    pub fn new(rate: u32, count: usize) -> Self {
        Self {
            pool: Vec::with_capacity(2 * count + 8),
            duck: Ramp::steady(1.0),
            rate,
            volume: Ramp::steady(1.0),
            listener: Listener::new(),
        }
    }

    /// Becomes a copy of `other` without touching the heap.
    pub fn copy_from(&mut self, other: &Self) {
        let mut pool = std::mem::take(&mut self.pool);
        pool.clone_from(&other.pool);
        *self = Self { pool, ..*other };
    }

    /// The sounds stay at the player's rate, and are resampled as they play.
    pub fn change_rate(&mut self, timebase: Timebase) {
        let of_voices = self.pool.iter_mut().flat_map(Voice::ramps);
        for ramp in of_voices.chain(self.listener.ramps()).chain([&mut self.duck, &mut self.volume]) {
            ramp.rescale(self.rate, timebase.output_rate);
        }
        for voice in &mut self.pool {
            voice.rate_ratio = timebase.ratio();
        }
        self.rate = timebase.output_rate;
    }

    pub fn lists(&mut self) -> [&mut Vec<Voice>; 1] {
        [&mut self.pool]
    }

    /// Tells the player where the voices are at this frame of its own count.
    pub fn publish(&self, frame: u64) {
        for voice in &self.pool {
            voice.publish(frame);
        }
    }

    pub fn look(&mut self) {
        for voice in &mut self.pool {
            voice.look();
        }
    }

    pub fn consume(&self) {
        for voice in &self.pool {
            voice.consume();
        }
    }

    pub fn capacity(&self) -> usize {
        self.pool.capacity()
    }

    pub fn start(&mut self, start: VoiceStart, reporter: &mut Reporter) {
        if self.pool.len() == self.capacity() {
            let is_leaving =
                |voice: &Voice| matches!(voice.state, VoicePhase::Stopping | VoicePhase::Trailing);
            let victim = self.pool.iter().position(is_leaving).unwrap_or(0);
            self.remove(victim, reporter);
        }
        let mut voice = Voice::new(start, reporter.timebase.ratio());
        if let Some(earlier) = voice.after
            && self.find(earlier).is_none()
        {
            voice.after = None;
        }
        self.pool.push(voice);
    }

    fn find(&self, id: VoiceId) -> Option<usize> {
        self.pool.iter().position(|voice| voice.link.id == id && voice.state != VoicePhase::Trailing)
    }

    pub fn apply(&mut self, id: VoiceId, order: VoiceOrder, fade: u64) {
        let Some(index) = self.find(id) else { return };
        let voice = &mut self.pool[index];
        let is_audible = voice.started && voice.is_sounding();
        let fade_out = if is_audible { fade } else { 0 };
        match (order, voice.state) {
            (VoiceOrder::Change(change), _) => voice.change(change, fade, self.listener.at()),
            // A second stop can only shorten the fade.
            (VoiceOrder::Stop, VoicePhase::Stopping) if fade >= voice.presence.remaining() as u64 => {}
            (VoiceOrder::Stop, _) => voice.set_state(VoicePhase::Stopping, fade_out),
            (VoiceOrder::Pause, VoicePhase::Playing) => voice.set_state(VoicePhase::Pausing, fade_out),
            (VoiceOrder::Resume, VoicePhase::Pausing) => voice.set_state(VoicePhase::Playing, fade),
            (VoiceOrder::GroupGain(gain), _) => voice.group_gain.glide(gain, fade),
            (VoiceOrder::Seek(frame), _) => {
                self.leave_trail(index, fade);
                self.pool[index].seek(frame);
            }
            _ => {}
        }
    }

    pub fn stop_all(&mut self, fade: u64) {
        for index in 0..self.pool.len() {
            self.apply(self.pool[index].link.id, VoiceOrder::Stop, fade);
        }
    }

    /// Has a voice go on with another stream.
    pub fn relink(&mut self, link: Arc<VoiceLink>, fade: u64, reporter: &mut Reporter) {
        let spent = match self.find(link.id) {
            Some(index) => {
                self.leave_trail(index, fade);
                self.pool[index].relink(link)
            }
            None => link,
        };
        reporter.send(Happening::Spent(spent));
    }

    /// Smooths the jump that a voice is about to make. A copy fades out where it was, and the voice fades in.
    fn leave_trail(&mut self, index: usize, fade: u64) {
        let has_room = self.pool.len() < self.capacity();
        let voice = &mut self.pool[index];
        if has_room && voice.started && voice.is_sounding() && voice.state == VoicePhase::Playing {
            let mut trail = voice.clone();
            voice.presence = Ramp::between(0.0, 1.0, fade.max(voice.presence.remaining() as u64));
            trail.set_state(VoicePhase::Trailing, fade);
            self.pool.push(trail);
        }
    }

    /// Starts whatever is due, and returns how many frames can be mixed before something else is.
    /// `None` asks the caller to wait for a decoder.
    pub fn prepare(&mut self, pace: Pace, reporter: &mut Reporter) -> Option<usize> {
        let declick = DECLICK.frames(self.rate) as usize;
        let mut span = usize::MAX;
        for voice in &mut self.pool {
            if voice.is_sounding() {
                span = span.min(voice.prepare(pace, declick)?);
            }
        }

        let music_gain = self.ducked_gain(MUSIC, None);
        duck_to(&mut self.duck, music_gain, self.rate);
        let ducked_groups = self.ducked_groups();
        for index in 0..self.pool.len() {
            let id = self.pool[index].link.id;
            let group = self.pool[index].grouping.group;
            let gain = if group & ducked_groups == 0 { 1.0 } else { self.ducked_gain(group, Some(id)) };
            let voice = &mut self.pool[index];
            if voice.started {
                duck_to(&mut voice.ducked, gain, self.rate);
                continue;
            }
            // Nobody has heard it yet, so it needs no ramp.
            voice.ducked = Ramp::steady(gain);
            if voice.is_heard() {
                voice.started = true;
                reporter.send(Happening::VoiceStarted(id));
            }
        }
        Some(span)
    }

    /// The groups that any voice would duck, whether or not it is heard.
    fn ducked_groups(&self) -> u64 {
        let mut groups = 0;
        for voice in &self.pool {
            if voice.grouping.duck < 1.0 {
                groups |= voice.grouping.ducks;
            }
        }
        groups
    }

    /// The lowest gain at which a voice holds this group. A voice is spared its own ducking.
    fn ducked_gain(&self, group: u64, spared: Option<VoiceId>) -> f32 {
        let mut gain = 1.0_f32;
        for voice in &self.pool {
            if voice.grouping.ducks & group != 0 && Some(voice.link.id) != spared && voice.is_heard() {
                gain = gain.min(voice.grouping.duck);
            }
        }
        gain
    }

    /// Ducks the music in `out` and adds the voices to it.
    pub fn mix(&mut self, out: &mut [Frame], scratch: &mut [Frame], stage: &mut Planes) {
        self.duck.apply(out);
        if self.pool.is_empty() {
            self.volume.advance(out.len());
        } else {
            scratch.fill(SILENCE);
            move_on(&mut self.pool, out.len(), |voice| voice.mix(scratch, &self.listener, stage));
            self.volume.apply(scratch);
            for (sum, sample) in out.as_flattened_mut().iter_mut().zip(scratch.as_flattened()) {
                *sum += sample;
            }
        }
        self.listener.advance(out.len());
    }

    /// Moves past the span that was prepared.
    pub fn pass_over(&mut self, frames: usize) {
        move_on(&mut self.pool, frames, |voice| voice.pass_over(frames));
        self.duck.advance(frames);
        self.volume.advance(frames);
        self.listener.advance(frames);
    }

    /// Hands back the voices that are over.
    pub fn retire(&mut self, reporter: &mut Reporter) {
        while let Some(index) = self.pool.iter().position(Voice::is_over) {
            self.remove(index, reporter);
        }
    }

    fn remove(&mut self, index: usize, reporter: &mut Reporter) {
        let voice = self.pool.remove(index);
        if voice.state == VoicePhase::Trailing {
            reporter.send(Happening::Spent(voice.link));
            return;
        }
        for waiting in &mut self.pool {
            if waiting.after == Some(voice.link.id) {
                waiting.after = voice.after;
            }
        }
        let by_itself = voice.has_run_out() && voice.state != VoicePhase::Stopping;
        reporter.send(Happening::VoiceEnded { link: voice.link, by_itself });
    }

    pub fn finish_fades(&mut self) {
        self.volume.finish();
        self.duck.finish();
        self.listener.advance(usize::MAX);
        for voice in &mut self.pool {
            if voice.state != VoicePhase::Playing {
                voice.presence.finish();
            }
        }
    }
}

/// Plays the voices that sound. Of those that are paused or stalled, only the ramps go on.
fn move_on(pool: &mut [Voice], frames: usize, mut play: impl FnMut(&mut Voice)) {
    for voice in pool {
        if voice.is_sounding() && !voice.is_stalled() {
            play(voice);
        } else if voice.after.is_none() && (voice.started || !voice.is_sounding()) {
            voice.advance(frames);
        }
    }
}

fn duck_to(duck: &mut Ramp, gain: f32, rate: u32) {
    if gain != duck.target() {
        let time = if gain < duck.value() { DUCK_DOWN } else { DUCK_BACK };
        duck.glide(gain, time.frames(rate));
    }
}
