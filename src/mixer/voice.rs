//! One playing effect: a place in a decoded sound, and how it is shaped.

use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use super::space::{Listener, Place, gain_and_pan};
use super::{Point, VoiceChange, VoiceId};
use crate::audio::{Filter, Frame, Planes, Plays, Ramp, Tap};

/// Positions count in `1 / ONE` of a frame, so that steps add up exactly.
const ONE: u64 = 1 << 32;
/// Frames of a pitched voice made at a time.
const CHUNK: usize = 128;
pub(super) const STAGE: usize = CHUNK * Filter::MOST_PITCH as usize + Filter::MOST_PITCH_TAPS + 2;

/// What a voice shares with the player.
pub struct VoiceLink {
    pub id: VoiceId,
    /// At the output's rate, and not empty.
    pub sound: Arc<Vec<Frame>>,
    /// At the output's `frame` it was at the sound's `position`, and moved at `speed`, the bits of an f32.
    frame: AtomicU64,
    position: AtomicU64,
    speed: AtomicU32,
}

impl VoiceLink {
    pub fn new(id: VoiceId, sound: Arc<Vec<Frame>>, start: u64) -> Arc<Self> {
        Arc::new(Self { id, sound, frame: 0.into(), position: start.into(), speed: 0.into() })
    }

    /// About where in the sound it is at a frame of the output.
    pub fn position_at(&self, frame: u64) -> u64 {
        let since = frame.saturating_sub(self.frame.load(Relaxed));
        let travel = since as f64 * f64::from(f32::from_bits(self.speed.load(Relaxed)));
        (self.position.load(Relaxed) + travel as u64) % self.sound.len() as u64
    }
}

/// A pitch with its filters, which the callback could not build.
#[derive(Clone, Copy)]
pub struct Pitch {
    ratio: f32,
    while_gliding: &'static Filter,
    at_rest: &'static Filter,
}

impl Pitch {
    /// `highest` is the most that the voice's pitch may be when it starts toward `ratio`.
    pub fn new(ratio: f32, highest: f32) -> Self {
        Self {
            ratio,
            while_gliding: Filter::for_pitch(ratio.max(highest)),
            at_rest: Filter::for_pitch(ratio),
        }
    }
}

pub struct VoiceStart {
    pub link: Arc<VoiceLink>,
    pub shape: VoiceChange,
    /// Whether its place is relative to the listener.
    pub relative: bool,
    pub plays: Plays,
    pub fade_in: u64,
    /// The gain at which it holds the music.
    pub duck: f32,
    /// The voice that has to end first.
    pub after: Option<VoiceId>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Course {
    Playing,
    Pausing,
    Stopping,
    /// The copy that fades out at the old position after a seek.
    Trailing,
}

#[derive(Clone)]
pub(super) struct Voice {
    pub link: Arc<VoiceLink>,
    pub course: Course,
    pub presence: Ramp,
    pub duck: f32,
    pub after: Option<VoiceId>,
    pub started: bool,
    /// Along all the plays laid end to end.
    position: u128,
    length: Option<u128>,
    gain: Ramp,
    pan: Ramp,
    ratio: Ramp,
    pitch: Option<Pitch>,
    place: Option<Place>,
    relative: bool,
}

impl Voice {
    pub fn new(start: VoiceStart) -> Self {
        let frames = start.link.sound.len() as u128;
        let mut voice = Self {
            position: u128::from(start.link.position.load(Relaxed)) * u128::from(ONE),
            link: start.link,
            course: Course::Playing,
            presence: Ramp::between(0.0, 1.0, start.fade_in),
            duck: start.duck,
            after: start.after,
            started: false,
            length: start.plays.count().map(|plays| u128::from(plays) * frames),
            gain: Ramp::steady(1.0),
            pan: Ramp::steady(0.0),
            ratio: Ramp::steady(1.0),
            pitch: None,
            place: None,
            relative: start.relative,
        };
        voice.change(start.shape, 0, [0.0; 3]);
        voice
    }

    /// A voice that had no place glides out from `listener_at`, where it sounded as it does now.
    pub fn change(&mut self, change: VoiceChange, fade: u64, listener_at: Point) {
        if let Some(gain) = change.gain {
            self.gain.glide(gain, fade);
        }
        if let Some(pan) = change.pan {
            self.pan.glide(pan, fade);
        }
        if let Some(pitch) = change.pitch {
            self.ratio.glide(pitch.ratio, fade);
            self.pitch = Some(pitch);
        }
        if let Some(point) = change.at {
            let origin = if self.relative { [0.0; 3] } else { listener_at };
            self.place.get_or_insert(Place::new(origin)).glide(point, fade);
        }
    }

    /// Moves within the play that is under way.
    pub fn seek(&mut self, frame: u64) {
        let play = self.link.sound.len() as u128 * u128::from(ONE);
        self.position = self.position / play * play + u128::from(frame) * u128::from(ONE);
    }

    pub fn publish(&self, frame: u64) {
        if self.course != Course::Trailing {
            let moves = self.after.is_none() && self.course != Course::Pausing;
            self.link.frame.store(frame, Relaxed);
            self.link.position.store(self.frame_in_sound() as u64, Relaxed);
            self.link.speed.store(if moves { self.ratio.value() } else { 0.0 }.to_bits(), Relaxed);
        }
    }

    pub fn is_sounding(&self) -> bool {
        self.after.is_none() && !self.presence.rests_at(0.0)
    }

    pub fn has_run_out(&self) -> bool {
        self.length.is_some_and(|length| self.position >= length * u128::from(ONE))
    }

    /// How many frames it can be sure to play with no change of state.
    pub fn span(&self) -> usize {
        let fastest = u128::from(step(self.ratio.value().max(self.ratio.target())));
        let left = self
            .length
            .map(|length| (length * u128::from(ONE)).saturating_sub(self.position).div_ceil(fastest));
        let left = left.and_then(|left| usize::try_from(left).ok()).unwrap_or(usize::MAX);
        [self.presence, self.ratio]
            .iter()
            .filter(|ramp| ramp.is_moving())
            .map(Ramp::remaining)
            .fold(left, usize::min)
    }

    /// Adds the voice to `out`.
    pub fn mix(&mut self, out: &mut [Frame], listener: &Listener, stage: &mut Planes) {
        let mut pitched = [[0.0; 2]; CHUNK];
        let mut done = 0;
        while done < out.len() {
            let rest = &mut out[done..];
            let count = match self.pitch {
                Some(pitch) if !self.ratio.rests_at(1.0) || !self.position.is_multiple_of(ONE.into()) => {
                    let count = rest.len().min(CHUNK);
                    self.read_pitched(pitch, &mut pitched[..count], stage);
                    self.add(&pitched[..count], rest, listener, done)
                }
                _ => {
                    let count = self.add(&self.link.sound[self.frame_in_sound()..], rest, listener, done);
                    self.position += count as u128 * u128::from(ONE);
                    count
                }
            };
            self.advance(count);
            done += count;
        }
    }

    pub fn advance(&mut self, frames: usize) {
        for ramp in [&mut self.presence, &mut self.gain, &mut self.pan, &mut self.ratio] {
            ramp.advance(frames);
        }
        self.place.iter_mut().for_each(|place| place.advance(frames));
    }

    fn frame_in_sound(&self) -> usize {
        (self.position / u128::from(ONE) % self.link.sound.len() as u128) as usize
    }

    fn read_pitched(&mut self, pitch: Pitch, out: &mut [Frame], stage: &mut Planes) {
        let filter = if self.ratio.is_moving() { pitch.while_gliding } else { pitch.at_rest };
        let fraction = (self.position % u128::from(ONE)) as u64;
        let mut steps = [step(self.ratio.target()); CHUNK];
        if self.ratio.is_moving() {
            steps = std::array::from_fn(|index| step(self.ratio.ahead(index)));
        }
        let travel: u64 = steps[..out.len()].iter().sum();
        let first = (self.position / u128::from(ONE)) as i128 + 1 - filter.taps() as i128 / 2;
        self.stage(first, ((fraction + travel) / ONE) as usize + filter.taps(), stage);

        let phases = filter.phases() as u64;
        let places = steps.iter().scan(fraction, |offset, step| {
            let phase = *offset % ONE * phases;
            let blend = (phase as u32 >> 8) as f32 / (1 << 24) as f32;
            let place = Tap { start: (*offset / ONE) as usize, phase: (phase / ONE) as usize, blend };
            *offset += step;
            Some(place)
        });
        filter.run(stage, places, out);
        self.position += u128::from(travel);
    }

    /// Lays out `count` frames from `first` on, across loop seams and with silence past the ends.
    fn stage(&self, first: i128, count: usize, stage: &mut Planes) {
        let sound = &self.link.sound;
        let mut done = (-first).clamp(0, count as i128) as usize;
        let end =
            self.length.map_or(count, |length| (length as i128 - first).clamp(0, count as i128) as usize);
        stage.silence(0..done);
        while done < end {
            let piece = &sound[((first + done as i128) % sound.len() as i128) as usize..];
            let piece = &piece[..piece.len().min(end - done)];
            stage.put(done, piece);
            done += piece.len();
        }
        stage.silence(done..count);
    }

    /// Adds as much of `source` as fits, `offset` frames into the listener's span.
    fn add(&self, source: &[Frame], out: &mut [Frame], listener: &Listener, offset: usize) -> usize {
        let moving = [self.presence, self.gain, self.pan].iter().any(Ramp::is_moving)
            || self.place.is_some_and(|place| place.is_moving() || listener.is_moving());
        let add = |sum: &mut Frame, frame: &Frame, gains: Frame| {
            *sum = [sum[0] + frame[0] * gains[0], sum[1] + frame[1] * gains[1]];
        };
        let pairs = out.iter_mut().zip(source);
        if moving {
            pairs
                .enumerate()
                .for_each(|(index, (sum, frame))| add(sum, frame, self.gains(index, listener, offset)));
        } else {
            let gains = self.gains(0, listener, offset);
            pairs.for_each(|(sum, frame)| add(sum, frame, gains));
        }
        source.len().min(out.len())
    }

    /// Panning turns the far side down and leaves the near side, so the middle changes nothing.
    fn gains(&self, ahead: usize, listener: &Listener, offset: usize) -> Frame {
        let (nearness, direction) = self.place.map_or((1.0, 0.0), |place| {
            let point = place.ahead(ahead);
            gain_and_pan(if self.relative { point } else { listener.sees(point, offset + ahead) })
        });
        let near = self.presence.ahead(ahead) * self.gain.ahead(ahead) * nearness;
        let pan = (self.pan.ahead(ahead) + direction).clamp(-1.0, 1.0);
        let far = if pan == 0.0 { near } else { near * ((1.0 - pan.abs()) * FRAC_PI_2).sin() };
        if pan < 0.0 { [near, far] } else { [far, near] }
    }
}

fn step(ratio: f32) -> u64 {
    (f64::from(ratio.min(Filter::MOST_PITCH)) * ONE as f64) as u64
}
