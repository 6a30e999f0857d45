//! The fixed pool of voices, and the ducking that they ask of the music.

use super::space::Listener;
use super::voice::{Course, Voice};
use super::{Happening, Reporter, VoiceId, VoiceOrder, VoiceStart};
use crate::audio::{Frame, Planes, Ramp, SILENCE, Time};

const DUCK_DOWN: Time = Time::millis(30);
const DUCK_BACK: Time = Time::millis(300);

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

    /// Lets go of the sounds, which the reports of their ends must be the last to hold.
    pub fn clear(&mut self) {
        self.pool.clear();
    }

    /// Tells the player where the voices are at this frame of the output.
    pub fn publish(&self, frame: u64) {
        self.pool.iter().for_each(|voice| voice.publish(frame));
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
        let has_room = self.pool.len() < self.capacity();
        let voice = &mut self.pool[place];
        let audible = voice.started && voice.is_sounding();
        let fade_out = if audible { fade } else { 0 };
        match (order, voice.course) {
            (VoiceOrder::Change(change), _) => voice.change(change, fade, self.listener.at()),
            (VoiceOrder::Stop, Course::Stopping) if fade >= voice.presence.remaining() as u64 => {}
            (VoiceOrder::Stop, _) => set_course(voice, Course::Stopping, fade_out),
            (VoiceOrder::Pause, Course::Playing) => set_course(voice, Course::Pausing, fade_out),
            (VoiceOrder::Resume, Course::Pausing) => set_course(voice, Course::Playing, fade),
            (VoiceOrder::Seek(frame), course) => {
                let mut trail = voice.clone();
                voice.seek(frame);
                if audible && has_room && course == Course::Playing {
                    voice.presence = Ramp::between(0.0, 1.0, fade.max(voice.presence.remaining() as u64));
                    set_course(&mut trail, Course::Trailing, fade);
                    self.pool.push(trail);
                }
            }
            _ => {}
        }
    }

    /// Starts whatever is due, and returns how many frames can be mixed before something else is.
    pub fn prepare(&mut self, reporter: &mut Reporter) -> usize {
        let (mut span, mut deepest) = (usize::MAX, 1f32);
        for voice in self.pool.iter_mut().filter(|voice| voice.is_sounding()) {
            if !std::mem::replace(&mut voice.started, true) {
                reporter.send(Happening::VoiceStarted(voice.link.id));
            }
            span = span.min(voice.span());
            deepest = deepest.min(voice.duck);
        }
        if deepest != self.duck.target() {
            let time = if deepest < self.duck.value() { DUCK_DOWN } else { DUCK_BACK };
            self.duck.glide(deepest, time.frames(self.rate));
        }
        span
    }

    /// Ducks the music in `out` and adds the voices to it.
    pub fn mix(&mut self, out: &mut [Frame], scratch: &mut [Frame], stage: &mut Planes) {
        self.duck.apply(out);
        if self.pool.is_empty() {
            self.volume.advance(out.len());
        } else {
            scratch.fill(SILENCE);
            for voice in &mut self.pool {
                match voice.is_sounding() {
                    true => voice.mix(scratch, &self.listener, stage),
                    false if voice.after.is_none() => voice.advance(out.len()),
                    false => {}
                }
            }
            self.volume.apply(scratch);
            for (sum, sample) in out.as_flattened_mut().iter_mut().zip(scratch.as_flattened()) {
                *sum += sample;
            }
        }
        self.listener.advance(out.len());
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

fn set_course(voice: &mut Voice, course: Course, fade: u64) {
    voice.course = course;
    voice.presence.glide(if course == Course::Playing { 1.0 } else { 0.0 }, fade);
}
