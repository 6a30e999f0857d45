//! The fixed pool of voices, and the ducking that they ask of the music and of each other.

use std::sync::Arc;

use super::space::Listener;
use super::voice::{Course, MUSIC, Voice};
use super::{Happening, Pace, Reporter, VoiceId, VoiceLink, VoiceOrder, VoiceStart};
use crate::audio::{DECLICK, Frame, Planes, Ramp, SILENCE, Time};

const DUCK_DOWN: Time = Time::millis(30);
const DUCK_BACK: Time = Time::millis(300);

#[derive(Clone)]
pub(super) struct Voices {
    /// In the order they started, which is the order they are summed in.
    pool: Vec<Voice>,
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

    pub fn lists(&mut self) -> [&mut Vec<Voice>; 1] {
        [&mut self.pool]
    }

    /// Tells the player where the voices are at this frame of the output.
    pub fn publish(&self, frame: u64) {
        self.pool.iter().for_each(|voice| voice.publish(frame));
    }

    pub fn look(&mut self) {
        self.pool.iter_mut().for_each(Voice::look);
    }

    pub fn consume(&self) {
        self.pool.iter().for_each(Voice::consume);
    }

    pub fn capacity(&self) -> usize {
        self.pool.capacity()
    }

    pub fn start(&mut self, start: VoiceStart, reporter: &mut Reporter) {
        if self.pool.len() == self.capacity() {
            let leaving = |voice: &Voice| matches!(voice.course, Course::Stopping | Course::Trailing);
            self.remove(self.pool.iter().position(leaving).unwrap_or(0), reporter);
        }
        let mut voice = Voice::new(start);
        voice.after = voice.after.filter(|&earlier| self.find(earlier).is_some());
        self.pool.push(voice);
    }

    fn find(&self, id: VoiceId) -> Option<usize> {
        self.pool.iter().position(|voice| voice.link.id == id && voice.course != Course::Trailing)
    }

    pub fn apply(&mut self, id: VoiceId, order: VoiceOrder, fade: u64) {
        let Some(place) = self.find(id) else { return };
        let voice = &mut self.pool[place];
        let audible = voice.started && voice.is_sounding();
        let fade_out = if audible { fade } else { 0 };
        match (order, voice.course) {
            (VoiceOrder::Change(change), _) => voice.change(change, fade, self.listener.at()),
            (VoiceOrder::Stop, Course::Stopping) if fade >= voice.presence.remaining() as u64 => {}
            (VoiceOrder::Stop, _) => set_course(voice, Course::Stopping, fade_out),
            (VoiceOrder::Pause, Course::Playing) => set_course(voice, Course::Pausing, fade_out),
            (VoiceOrder::Resume, Course::Pausing) => set_course(voice, Course::Playing, fade),
            (VoiceOrder::GroupGain(gain), _) => voice.group_gain.glide(gain, fade),
            (VoiceOrder::Seek(frame), _) => {
                self.leave_trail(place, fade);
                self.pool[place].seek(frame);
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
            Some(place) => {
                self.leave_trail(place, fade);
                self.pool[place].relink(link)
            }
            None => link,
        };
        reporter.send(Happening::Spent(spent));
    }

    /// For a voice that is about to jump: a copy fades out where it was, and the voice itself fades in.
    fn leave_trail(&mut self, place: usize, fade: u64) {
        let has_room = self.pool.len() < self.capacity();
        let voice = &mut self.pool[place];
        if has_room && voice.started && voice.is_sounding() && voice.course == Course::Playing {
            let mut trail = voice.clone();
            voice.presence = Ramp::between(0.0, 1.0, fade.max(voice.presence.remaining() as u64));
            set_course(&mut trail, Course::Trailing, fade);
            self.pool.push(trail);
        }
    }

    /// Starts whatever is due, and returns how many frames can be mixed before something else is.
    /// `None` asks the caller to wait for a decoder.
    pub fn prepare(&mut self, pace: Pace, reporter: &mut Reporter) -> Option<usize> {
        let (mut span, declick) = (usize::MAX, DECLICK.frames(self.rate) as usize);
        for voice in self.pool.iter_mut().filter(|voice| voice.is_sounding()) {
            span = span.min(voice.prepare(pace, declick)?);
        }
        let is_heard = |voice: &Voice| voice.is_sounding() && (voice.started || !voice.is_stalled());
        let depth = |pool: &[Voice], group: u64, spared: Option<VoiceId>| {
            let ducks_it =
                |voice: &&Voice| voice.grouping.ducks & group != 0 && Some(voice.link.id) != spared;
            pool.iter()
                .filter(ducks_it)
                .filter(|it| is_heard(it))
                .map(|it| it.grouping.duck)
                .fold(1.0, f32::min)
        };
        let ducked =
            self.pool.iter().filter(|it| it.grouping.duck < 1.0).fold(0, |all, it| all | it.grouping.ducks);
        hold_at(&mut self.duck, depth(&self.pool, MUSIC, None), Some(self.rate));
        for place in 0..self.pool.len() {
            let (group, id) = (self.pool[place].grouping.group, self.pool[place].link.id);
            let depth = if group & ducked == 0 { 1.0 } else { depth(&self.pool, group, Some(id)) };
            let voice = &mut self.pool[place];
            hold_at(&mut voice.ducked, depth, voice.started.then_some(self.rate));
            if is_heard(voice) && !std::mem::replace(&mut voice.started, true) {
                reporter.send(Happening::VoiceStarted(id));
            }
        }
        Some(span)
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
        let over = |voice: &Voice| {
            voice.has_run_out() || voice.course != Course::Pausing && voice.presence.rests_at(0.0)
        };
        while let Some(place) = self.pool.iter().position(over) {
            self.remove(place, reporter);
        }
    }

    fn remove(&mut self, place: usize, reporter: &mut Reporter) {
        let voice = self.pool.remove(place);
        if voice.course == Course::Trailing {
            return reporter.send(Happening::Spent(voice.link));
        }
        for waiting in self.pool.iter_mut().filter(|waiting| waiting.after == Some(voice.link.id)) {
            waiting.after = voice.after;
        }
        let by_itself = voice.has_run_out() && voice.course != Course::Stopping;
        reporter.send(Happening::VoiceEnded { link: voice.link, by_itself });
    }

    pub fn finish_fades(&mut self) {
        self.volume.finish();
        self.duck.finish();
        self.listener.advance(usize::MAX);
        self.pool
            .iter_mut()
            .filter(|voice| voice.course != Course::Playing)
            .for_each(|voice| voice.presence.finish());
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

/// Without a `rate` it goes there at once.
fn hold_at(duck: &mut Ramp, depth: f32, rate: Option<u32>) {
    if depth != duck.target() {
        let time = if depth < duck.value() { DUCK_DOWN } else { DUCK_BACK };
        duck.glide(depth, rate.map_or(0, |rate| time.frames(rate)));
    }
}

fn set_course(voice: &mut Voice, course: Course, fade: u64) {
    voice.course = course;
    voice.presence.glide(if course == Course::Playing { 1.0 } else { 0.0 }, fade);
}
