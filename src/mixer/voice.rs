//! One playing effect: a place in a sound, and how it is shaped.

use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use super::space::{Listener, Place, gain_and_pan};
use super::stream::{Intake, REACH, Stream};
use super::track::filling;
use super::{Pace, Point, VoiceChange, VoiceId};
use crate::audio::{Filter, Frame, Planes, Plays, Ramp, Tap};

/// Positions count in `1 / ONE` of a frame, so that steps add up exactly.
const ONE: u64 = 1 << 32;
/// Frames of a pitched voice made at a time.
const CHUNK: usize = 128;
pub(super) const STAGE: usize = CHUNK * Filter::MAX_PITCH as usize + Filter::MAX_PITCH_TAPS + 2;

/// At the output's rate.
pub enum Material {
    /// Not empty.
    Whole(Arc<Vec<Frame>>),
    Streamed(Stream),
}

/// What a voice shares with the player.
pub struct VoiceLink {
    pub id: VoiceId,
    material: Material,
    /// At the output's `frame` it was at `position` along its plays, and moved at `speed`, the bits of an f32.
    frame: AtomicU64,
    position: AtomicU64,
    speed: AtomicU32,
}

impl VoiceLink {
    pub fn new(id: VoiceId, material: Material, start: u64) -> Arc<Self> {
        Arc::new(Self { id, material, frame: 0.into(), position: start.into(), speed: 0.into() })
    }

    /// About where it is at a frame of the output, along all its plays laid end to end.
    pub fn position_at(&self, frame: u64) -> u64 {
        let since = frame.saturating_sub(self.frame.load(Relaxed));
        let travel = since as f64 * f64::from(f32::from_bits(self.speed.load(Relaxed)));
        self.position.load(Relaxed).saturating_add(travel as u64)
    }

    fn stream(&self) -> Option<&Stream> {
        if let Material::Streamed(stream) = &self.material { Some(stream) } else { None }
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

/// The bit of the music among those of the groups.
pub const MUSIC: u64 = 1;

/// Each group is one bit.
#[derive(Clone, Copy)]
pub struct Grouping {
    /// Its own, or 0.
    pub group: u64,
    /// The groups that it holds at the gain `duck`.
    pub ducks: u64,
    pub duck: f32,
}

#[derive(Clone)]
pub struct VoiceStart {
    pub link: Arc<VoiceLink>,
    pub shape: VoiceChange,
    /// Whether its place is relative to the listener.
    pub relative: bool,
    pub plays: Plays,
    pub fade_in: u64,
    pub grouping: Grouping,
    /// That of its group.
    pub group_gain: Ramp,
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
    pub grouping: Grouping,
    pub group_gain: Ramp,
    /// Where other voices hold it.
    pub ducked: Ramp,
    pub after: Option<VoiceId>,
    pub started: bool,
    /// Along all the plays laid end to end.
    position: u128,
    length: Option<u128>,
    intake: Option<Intake>,
    highest_pitch: f32,
    gain: Ramp,
    pan: Ramp,
    ratio: Ramp,
    pitch: Option<Pitch>,
    place: Option<Place>,
    relative: bool,
}

impl Voice {
    pub fn new(start: VoiceStart) -> Self {
        let (length, intake) = match &start.link.material {
            Material::Whole(sound) => {
                (start.plays.count().map(|plays| u128::from(plays) * sound.len() as u128), None)
            }
            Material::Streamed(stream) => (None, Some(Intake::new(stream))),
        };
        let mut voice = Self {
            position: u128::from(start.link.position.load(Relaxed)) * u128::from(ONE),
            link: start.link,
            course: Course::Playing,
            presence: Ramp::between(0.0, 1.0, start.fade_in),
            grouping: start.grouping,
            group_gain: start.group_gain,
            ducked: Ramp::steady(1.0),
            after: start.after,
            started: false,
            length,
            intake,
            highest_pitch: 1.0,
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
            (self.pitch, self.highest_pitch) = (Some(pitch), self.highest_pitch.max(pitch.ratio));
        }
        if let Some(point) = change.at {
            let origin = if self.relative { [0.0; 3] } else { listener_at };
            self.place.get_or_insert(Place::new(origin)).glide(point, fade);
        }
    }

    /// Moves within the play that is under way. A stream needs `relink` instead.
    pub fn seek(&mut self, frame: u64) {
        if let Material::Whole(sound) = &self.link.material {
            let play = sound.len() as u128 * u128::from(ONE);
            self.position = self.position / play * play + u128::from(frame) * u128::from(ONE);
        }
    }

    /// Goes on with another stream, from where that starts. Returns the link that it had.
    pub fn relink(&mut self, link: Arc<VoiceLink>) -> Arc<VoiceLink> {
        self.position = u128::from(link.position.load(Relaxed)) * u128::from(ONE);
        (self.length, self.intake) = (None, link.stream().map(Intake::new));
        std::mem::replace(&mut self.link, link)
    }

    /// The only way in which a stream's progress reaches the voice.
    pub fn look(&mut self) {
        if let (Some(stream), Some(intake)) = (self.link.stream(), &mut self.intake) {
            stream.look(intake);
            self.length = intake.has_ended.then_some(intake.end.into());
        }
    }

    /// Gives a stream's decoder the room behind the voice.
    pub fn consume(&self) {
        self.link.stream().into_iter().for_each(|stream| stream.consume(self.frame(), self.highest_pitch));
    }

    /// Whether its stream has run dry.
    pub fn is_stalled(&self) -> bool {
        self.intake.is_some_and(|intake| intake.flow.rests_at(0.0))
    }

    pub fn publish(&self, frame: u64) {
        if self.course != Course::Trailing {
            let moves = self.after.is_none() && self.course != Course::Pausing && !self.is_stalled();
            self.link.frame.store(frame, Relaxed);
            self.link.position.store(self.frame(), Relaxed);
            self.link.speed.store(if moves { self.ratio.value() } else { 0.0 }.to_bits(), Relaxed);
        }
    }

    pub fn is_sounding(&self) -> bool {
        self.after.is_none() && !self.presence.rests_at(0.0)
    }

    pub fn has_run_out(&self) -> bool {
        self.length.is_some_and(|length| self.position >= length * u128::from(ONE))
    }

    /// How many frames it can be sure to play with no change of state. `None` asks the caller to wait.
    pub fn prepare(&mut self, pace: Pace, declick: usize) -> Option<usize> {
        let fastest = u128::from(step(self.ratio.value().max(self.ratio.target())));
        let mut rationed = usize::MAX;
        if let (Some(stream), Some(intake)) = (self.link.stream(), &mut self.intake) {
            let end = intake.end.saturating_sub(if self.pitch.is_some() { REACH } else { 0 });
            let ready = (u128::from(end) * u128::from(ONE)).saturating_sub(self.position) / fastest;
            rationed = stream.ration(intake, ready as usize, declick, pace)?;
        }
        let left = self
            .length
            .map(|length| (length * u128::from(ONE)).saturating_sub(self.position).div_ceil(fastest));
        let left = left.and_then(|left| usize::try_from(left).ok()).unwrap_or(usize::MAX);
        let ramps = [self.presence, self.ratio].into_iter().filter(Ramp::is_moving);
        Some(ramps.map(|ramp| ramp.remaining()).fold(left.min(rationed), usize::min))
    }

    /// Adds the voice to `out`.
    pub fn mix(&mut self, out: &mut [Frame], listener: &Listener, stage: &mut Planes) {
        let mut pitched = [[0.0; 2]; CHUNK];
        let mut done = 0;
        while done < out.len() {
            let rest = &mut out[done..];
            let count = match (self.pitch, &self.link.material) {
                (Some(pitch), _)
                    if !self.ratio.rests_at(1.0) || !self.position.is_multiple_of(ONE.into()) =>
                {
                    let count = rest.len().min(CHUNK);
                    self.read_pitched(pitch, &mut pitched[..count], stage);
                    self.add(&pitched[..count], rest, listener, done)
                }
                (_, material) => {
                    let frames = match material {
                        Material::Whole(sound) => &sound[(self.frame() % sound.len() as u64) as usize..],
                        Material::Streamed(stream) => {
                            let chunk = &mut pitched[..rest.len().min(CHUNK)];
                            stream.peek(self.frame()..self.frame() + chunk.len() as u64, &mut filling(chunk));
                            chunk
                        }
                    };
                    let count = self.add(frames, rest, listener, done);
                    self.position += count as u128 * u128::from(ONE);
                    count
                }
            };
            self.advance(count);
            done += count;
        }
    }

    /// Moves on as `mix` would.
    pub fn pass_over(&mut self, frames: usize) {
        self.position += match self.ratio.is_moving() {
            true => (0..frames).map(|index| u128::from(step(self.ratio.ahead(index)))).sum(),
            false => frames as u128 * u128::from(step(self.ratio.target())),
        };
        self.advance(frames);
    }

    pub fn advance(&mut self, frames: usize) {
        let flow = self.intake.as_mut().map(|intake| &mut intake.flow);
        let ramps = [&mut self.presence, &mut self.gain, &mut self.pan, &mut self.ratio];
        let of_group = [&mut self.group_gain, &mut self.ducked];
        ramps.into_iter().chain(of_group).chain(flow).for_each(|ramp| ramp.advance(frames));
        self.place.iter_mut().for_each(|place| place.advance(frames));
    }

    fn frame(&self) -> u64 {
        (self.position / u128::from(ONE)) as u64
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
        let origin = self.link.stream().map_or(0, Stream::origin);
        let mut done = (i128::from(origin) - first).clamp(0, count as i128) as usize;
        let end =
            self.length.map_or(count, |length| (length as i128 - first).clamp(0, count as i128) as usize);
        stage.silence(0..done);
        let at = |place: usize| (first + place as i128) as u64;
        match &self.link.material {
            Material::Whole(sound) => {
                while done < end {
                    let piece = &sound[(at(done) % sound.len() as u64) as usize..];
                    let piece = &piece[..piece.len().min(end - done)];
                    stage.put(done, piece);
                    done += piece.len();
                }
            }
            Material::Streamed(stream) if done < end => stream.peek(at(done)..at(end), &mut |piece| {
                stage.put(done, piece);
                done += piece.len();
            }),
            Material::Streamed(_) => {}
        }
        stage.silence(done..count);
    }

    /// Adds as much of `source` as fits, `offset` frames into the listener's span.
    fn add(&self, source: &[Frame], out: &mut [Frame], listener: &Listener, offset: usize) -> usize {
        let moving =
            [self.presence, self.gain, self.pan, self.group_gain, self.ducked].iter().any(Ramp::is_moving)
                || self.intake.is_some_and(|intake| intake.flow.is_moving())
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
        let flow = self.intake.map_or(1.0, |intake| intake.flow.ahead(ahead));
        let imposed = self.group_gain.ahead(ahead) * self.ducked.ahead(ahead) * flow;
        let near = self.presence.ahead(ahead) * self.gain.ahead(ahead) * nearness * imposed;
        let pan = (self.pan.ahead(ahead) + direction).clamp(-1.0, 1.0);
        let far = if pan == 0.0 { near } else { near * ((1.0 - pan.abs()) * FRAC_PI_2).sin() };
        if pan < 0.0 { [near, far] } else { [far, near] }
    }
}

fn step(ratio: f32) -> u64 {
    (f64::from(ratio.min(Filter::MAX_PITCH)) * ONE as f64) as u64
}
