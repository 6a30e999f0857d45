//! One playing effect: a place in a sound, and how it is shaped.

use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

use super::link::{Grouping, Material, Pitch, VoiceLink, VoiceStart};
use super::space::{Coordinates, Listener, gain_and_pan};
use super::stream::{EffectStream, REACH, StreamProgress};
use super::track::filling;
use super::{Pace, Point, VoiceChange, VoiceId};
use crate::audio::{Frame, Planes, Ramp, SILENCE, SincFilter, Tap};

/// Positions count in `1 / ONE` of a frame, so that steps add up exactly.
const ONE: u64 = 1 << 32;
/// A pitched or streamed voice makes this many frames at a time.
const CHUNK: usize = 128;
/// The filter reads this many frames for one chunk at the highest pitch.
pub(super) const STAGE: usize = CHUNK * SincFilter::MAX_PITCH as usize + SincFilter::MAX_PITCH_TAPS + 2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum VoicePhase {
    Playing,
    Pausing,
    Stopping,
    /// The copy that fades out at the old position after a seek.
    Trailing,
}

#[derive(Clone)]
pub(super) struct Voice {
    pub link: Arc<VoiceLink>,
    pub state: VoicePhase,
    /// This fades it in and out as it starts, pauses, resumes and stops.
    pub presence: Ramp,
    pub grouping: Grouping,
    pub group_gain: Ramp,
    /// The gain at which other voices hold it.
    pub ducked: Ramp,
    pub after: Option<VoiceId>,
    pub started: bool,
    /// This counts in `1 / ONE` of a frame, along all the plays laid end to end.
    position: u128,
    /// The frames of all its plays. An endless loop has none, and a stream has none until it ends.
    length: Option<u128>,
    progress: Option<StreamProgress>,
    highest_pitch: f32,
    /// How many frames of its sound pass in one of the output, at a pitch of 1.
    pub rate_ratio: f64,
    gain: Ramp,
    pan: Ramp,
    ratio: Ramp,
    pitch: Option<Pitch>,
    place: Option<Coordinates>,
    relative: bool,
}

impl Voice {
    pub fn new(start: VoiceStart, rate_ratio: f64) -> Self {
        let length = match &start.link.material {
            Material::Whole(sound) => {
                start.plays.count().map(|plays| u128::from(plays) * sound.len() as u128)
            }
            Material::Streamed(_) => None,
        };
        let progress = start.link.stream().map(StreamProgress::new);
        let mut voice = Self {
            position: to_position(start.link.position()),
            link: start.link,
            state: VoicePhase::Playing,
            presence: Ramp::between(0.0, 1.0, start.fade_in),
            grouping: start.grouping,
            group_gain: start.group_gain,
            ducked: Ramp::steady(1.0),
            after: start.after,
            started: false,
            length,
            progress,
            highest_pitch: 1.0,
            rate_ratio,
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
            self.highest_pitch = self.highest_pitch.max(pitch.ratio);
        }
        if let Some(point) = change.at {
            let origin = if self.relative { [0.0; 3] } else { listener_at };
            self.place.get_or_insert(Coordinates::new(origin)).glide(point, fade);
        }
    }

    /// Enters a state, and fades in or out to match it.
    pub fn set_state(&mut self, state: VoicePhase, fade: u64) {
        self.state = state;
        let presence = if state == VoicePhase::Playing { 1.0 } else { 0.0 };
        self.presence.glide(presence, fade);
    }

    /// Moves within the play that is under way. A stream needs `relink` instead.
    pub fn seek(&mut self, frame: u64) {
        if let Material::Whole(sound) = &self.link.material {
            let play_length = to_position(sound.len() as u64);
            let play_start = self.position / play_length * play_length;
            self.position = play_start + to_position(frame);
        }
    }

    /// Goes on with another stream, from where that starts. Returns the link that it had.
    pub fn relink(&mut self, link: Arc<VoiceLink>) -> Arc<VoiceLink> {
        self.position = to_position(link.position());
        self.length = None;
        self.progress = link.stream().map(StreamProgress::new);
        std::mem::replace(&mut self.link, link)
    }

    /// Notes how far its stream has come. That progress reaches the voice in no other way.
    pub fn look(&mut self) {
        if let Some(stream) = self.link.stream()
            && let Some(progress) = &mut self.progress
        {
            stream.look(progress);
            self.length = if progress.has_ended { Some(progress.end.into()) } else { None };
        }
    }

    /// Gives a stream's decoder the room behind the voice.
    pub fn consume(&self) {
        if let Some(stream) = self.link.stream() {
            stream.consume(self.frame(), self.highest_pitch);
        }
    }

    /// Whether its stream has run dry.
    pub fn is_stalled(&self) -> bool {
        self.progress.is_some_and(|progress| progress.flow.rests_at(0.0))
    }

    /// Tells the player where the voice is at this frame of its own count.
    pub fn publish(&self, frame: u64) {
        if self.state == VoicePhase::Trailing {
            return;
        }
        let is_moving = self.after.is_none() && self.state != VoicePhase::Pausing && !self.is_stalled();
        let speed = if is_moving { self.ratio.value() } else { 0.0 };
        self.link.publish(frame, self.frame(), speed);
    }

    pub fn is_sounding(&self) -> bool {
        self.after.is_none() && !self.presence.rests_at(0.0)
    }

    /// A stream that has yet to give its first frames is not heard, and so ducks nothing.
    pub fn is_heard(&self) -> bool {
        self.is_sounding() && (self.started || !self.is_stalled())
    }

    /// Whether it has played to its end or has faded out for good.
    pub fn is_over(&self) -> bool {
        self.has_run_out() || (self.state != VoicePhase::Pausing && self.presence.rests_at(0.0))
    }

    pub fn has_run_out(&self) -> bool {
        self.length.is_some_and(|length| self.position >= to_position(length))
    }

    /// Returns how many frames it can be sure to play with no change of state. `None` asks the caller to wait.
    pub fn prepare(&mut self, pace: Pace, declick: usize) -> Option<usize> {
        let fastest_step = u128::from(self.step(self.ratio.value().max(self.ratio.target())));
        let mut span = usize::MAX;
        if let Some(stream) = self.link.stream()
            && let Some(progress) = &mut self.progress
        {
            let lookahead = if self.pitch.is_some() || self.rate_ratio != 1.0 { REACH } else { 0 };
            let end = to_position(progress.end.saturating_sub(lookahead));
            let ready = end.saturating_sub(self.position) / fastest_step;
            span = stream.prepare(progress, ready as usize, declick, pace)?;
        }
        if let Some(length) = self.length {
            let left = to_position(length).saturating_sub(self.position).div_ceil(fastest_step);
            span = span.min(usize::try_from(left).unwrap_or(usize::MAX));
        }
        for ramp in [self.presence, self.ratio] {
            if ramp.is_moving() {
                span = span.min(ramp.remaining());
            }
        }
        Some(span)
    }

    /// Adds the voice to `out`.
    pub fn mix(&mut self, out: &mut [Frame], listener: &Listener, stage: &mut Planes) {
        let mut buffer = [SILENCE; CHUNK];
        // The stage holds the frames of one chunk at the highest pitch, and no more.
        let longest = CHUNK / self.rate_ratio.ceil() as usize;
        let mut done = 0;
        while done < out.len() {
            let rest = &mut out[done..];
            let chunk = &mut buffer[..rest.len().min(longest)];
            let count;
            if let Some(filter) = self.filter() {
                self.read_pitched(filter, chunk, stage);
                count = self.add(chunk, rest, listener, done);
            } else {
                count = self.add(self.peek(chunk), rest, listener, done);
                self.position += to_position(count as u64);
            }
            self.advance(count);
            done += count;
        }
    }

    /// The filter that it is read through, if it needs resampling.
    fn filter(&self) -> Option<&'static SincFilter> {
        let is_gliding = self.ratio.is_moving();
        if self.rate_ratio != 1.0 {
            let pitch = if is_gliding { self.highest_pitch } else { self.ratio.target() };
            return Some(SincFilter::for_pitch(pitch * self.rate_ratio as f32));
        }
        let pitch = self.pitch?;
        // A pitch that has come back to 1 may have left the voice between two frames.
        if self.ratio.rests_at(1.0) && self.position.is_multiple_of(ONE.into()) {
            return None;
        }
        Some(if is_gliding { pitch.while_gliding } else { pitch.at_rest })
    }

    /// How far the position moves for each frame of the output.
    fn step(&self, pitch: f32) -> u64 {
        (f64::from(pitch.min(SincFilter::MAX_PITCH)) * self.rate_ratio * ONE as f64) as u64
    }

    pub fn ramps(&mut self) -> impl Iterator<Item = &mut Ramp> {
        let Self { presence, gain, pan, ratio, group_gain, ducked, progress, place, .. } = self;
        let flow = progress.as_mut().map(|progress| &mut progress.flow);
        let axes = place.iter_mut().flat_map(Coordinates::ramps);
        [presence, gain, pan, ratio, group_gain, ducked].into_iter().chain(flow).chain(axes)
    }

    /// The next frames as they are: the rest of a play in memory, or as much of a stream as fills `buffer`.
    fn peek<'a>(&'a self, buffer: &'a mut [Frame]) -> &'a [Frame] {
        let first = self.frame();
        match &self.link.material {
            Material::Whole(sound) => rest_of_play(sound, first),
            Material::Streamed(stream) => {
                stream.peek(first..first + buffer.len() as u64, &mut filling(buffer));
                buffer
            }
        }
    }

    /// Moves on as `mix` would.
    pub fn pass_over(&mut self, frames: usize) {
        if self.ratio.is_moving() {
            for index in 0..frames {
                self.position += u128::from(self.step(self.ratio.ahead(index)));
            }
        } else {
            self.position += frames as u128 * u128::from(self.step(self.ratio.target()));
        }
        self.advance(frames);
    }

    /// Moves its ramps on, but not its position.
    pub fn advance(&mut self, frames: usize) {
        self.presence.advance(frames);
        self.gain.advance(frames);
        self.pan.advance(frames);
        self.ratio.advance(frames);
        self.group_gain.advance(frames);
        self.ducked.advance(frames);
        if let Some(progress) = &mut self.progress {
            progress.flow.advance(frames);
        }
        if let Some(place) = &mut self.place {
            place.advance(frames);
        }
    }

    fn frame(&self) -> u64 {
        (self.position / u128::from(ONE)) as u64
    }

    /// Fills `out` with resampled frames, and moves the position past them.
    fn read_pitched(&mut self, filter: &SincFilter, out: &mut [Frame], stage: &mut Planes) {
        let steps: [u64; CHUNK] = if self.ratio.is_moving() {
            std::array::from_fn(|index| self.step(self.ratio.ahead(index)))
        } else {
            [self.step(self.ratio.target()); CHUNK]
        };
        let travel: u64 = steps[..out.len()].iter().sum();
        let fraction = (self.position % u128::from(ONE)) as u64;
        let first = (self.position / u128::from(ONE)) as i128 + 1 - filter.taps() as i128 / 2;
        let count = ((fraction + travel) / ONE) as usize + filter.taps();
        self.fill_stage(first, count, stage);

        let phases = filter.phases() as u64;
        let mut offset = fraction;
        let taps = steps.iter().map(move |step| {
            let tap = tap_at(offset, phases);
            offset += step;
            tap
        });
        filter.run(stage, taps, out);
        self.position += u128::from(travel);
    }

    /// Lays out `count` frames from `first` on, across loop seams and with silence past the ends.
    fn fill_stage(&self, first: i128, count: usize, stage: &mut Planes) {
        let index_of = |frame: i128| (frame - first).clamp(0, count as i128) as usize;
        let frame_at = |index: usize| (first + index as i128) as u64;
        let origin = self.link.stream().map_or(0, EffectStream::origin);
        let end = self.length.map_or(count, |length| index_of(length as i128));
        let mut done = index_of(origin.into());
        stage.silence(0..done);
        match &self.link.material {
            Material::Whole(sound) => {
                while done < end {
                    let piece = rest_of_play(sound, frame_at(done));
                    let piece = &piece[..piece.len().min(end - done)];
                    stage.put(done, piece);
                    done += piece.len();
                }
            }
            Material::Streamed(stream) => {
                if done < end {
                    stream.peek(frame_at(done)..frame_at(end), &mut |piece| {
                        stage.put(done, piece);
                        done += piece.len();
                    });
                }
            }
        }
        stage.silence(done..count);
    }

    /// Adds as much of `source` as fits, `offset` frames into the listener's span, and returns how much.
    fn add(&self, source: &[Frame], out: &mut [Frame], listener: &Listener, offset: usize) -> usize {
        let pairs = out.iter_mut().zip(source);
        if self.is_gain_moving(listener) {
            for (index, (sum, frame)) in pairs.enumerate() {
                add_scaled(sum, *frame, self.gains(index, listener, offset));
            }
        } else {
            let gains = self.gains(0, listener, offset);
            for (sum, frame) in pairs {
                add_scaled(sum, *frame, gains);
            }
        }
        source.len().min(out.len())
    }

    fn is_gain_moving(&self, listener: &Listener) -> bool {
        [self.presence, self.gain, self.pan, self.group_gain, self.ducked].iter().any(Ramp::is_moving)
            || self.progress.is_some_and(|progress| progress.flow.is_moving())
            || self.place.is_some_and(|place| place.is_moving() || listener.is_moving())
    }

    /// The gain of each side, `ahead` frames from now. Panning turns the far side down and leaves the
    /// near side, so the middle changes nothing.
    fn gains(&self, ahead: usize, listener: &Listener, offset: usize) -> Frame {
        let (nearness, direction) = match &self.place {
            Some(place) if self.relative => gain_and_pan(place.ahead(ahead)),
            Some(place) => gain_and_pan(listener.sees(place.ahead(ahead), offset + ahead)),
            None => (1.0, 0.0),
        };
        let flow = self.progress.map_or(1.0, |progress| progress.flow.ahead(ahead));
        let imposed = self.group_gain.ahead(ahead) * self.ducked.ahead(ahead) * flow;
        let near = self.presence.ahead(ahead) * self.gain.ahead(ahead) * nearness * imposed;
        let pan = (self.pan.ahead(ahead) + direction).clamp(-1.0, 1.0);
        let far = if pan == 0.0 { near } else { near * ((1.0 - pan.abs()) * FRAC_PI_2).sin() };
        if pan < 0.0 { [near, far] } else { [far, near] }
    }
}

fn to_position(frames: impl Into<u128>) -> u128 {
    frames.into() * u128::from(ONE)
}

/// Where a filter with so many phases reads, for a position that counts from the start of the stage.
fn tap_at(position: u64, phases: u64) -> Tap {
    let phase = position % ONE * phases;
    // An `f32` holds only the upper 24 bits of the fraction between two phases.
    let blend = (phase as u32 >> 8) as f32 / (1 << 24) as f32;
    Tap { start: (position / ONE) as usize, phase: (phase / ONE) as usize, blend }
}

/// The frames from `frame`, which counts along all the plays, to the end of its play.
fn rest_of_play(sound: &[Frame], frame: u64) -> &[Frame] {
    &sound[(frame % sound.len() as u64) as usize..]
}

fn add_scaled(sum: &mut Frame, frame: Frame, gains: Frame) {
    *sum = [sum[0] + frame[0] * gains[0], sum[1] + frame[1] * gains[1]];
}
