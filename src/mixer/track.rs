//! One play of a track inside the mixer: its ring, its resampler and its gains.

use std::f32::consts::FRAC_PI_2;

use super::ring::Reader;
use super::{Happening, Pace, PlayId, Reporter};
use crate::audio::{Frame, Ramp, Resampler};

pub struct Track {
    pub id: PlayId,
    ring: Reader,
    rate: u32,
    resampler: Option<Resampler>,
    pub(super) gain: Ramp,
    /// From 0 (absent) to 1, heard through a sine so that opposite fades keep their power.
    pub(super) presence: Ramp,
    /// Whether a crossfade may overlap it.
    pub(super) overlaps: bool,
    /// Frames of output so far.
    pub(super) played: u64,
    pub(super) started: bool,
    pub(super) withdrawn: bool,
    moving: bool,
}

/// What a track can give, in frames of output.
#[derive(Clone, Copy)]
pub(super) struct Supply {
    pub ready: usize,
    /// Known once the ring has its end mark.
    pub left: Option<usize>,
}

impl Track {
    pub fn new(id: PlayId, ring: Reader, rate: u32, output_rate: u32) -> Box<Self> {
        Box::new(Self {
            id,
            ring,
            rate,
            resampler: (rate != output_rate).then(|| Resampler::new(rate, output_rate)),
            gain: Ramp::steady(1.0),
            presence: Ramp::steady(1.0),
            overlaps: true,
            played: 0,
            started: false,
            withdrawn: false,
            moving: false,
        })
    }

    pub fn configure(&mut self, gain: f32, fade_in: u64, overlaps: bool) {
        self.gain = Ramp::steady(gain);
        self.presence = Ramp::between(0.0, 1.0, fade_in);
        self.overlaps = overlaps;
    }

    fn output_within(&self, input: usize) -> usize {
        self.resampler.as_ref().map_or(input, |resampler| resampler.output_within(input))
    }

    pub(super) fn supply(&mut self) -> Supply {
        self.ring.refresh();
        let available = self.ring.available();
        if self.ring.ended() {
            let left = self.output_within(available);
            return Supply { ready: left, left: Some(left) };
        }
        // At least one frame is held back, so that the end is always found with the last frame.
        let held = self.resampler.as_ref().map_or(1, Resampler::reach);
        Supply { ready: self.output_within(available.saturating_sub(held)), left: None }
    }

    /// Like `supply`, for a track whose resampler will read on into `following`. At an exact pace,
    /// its last frames are not ready until it is known what they lead into.
    pub(super) fn supply_before(&mut self, following: &mut [Box<Track>], pace: Pace) -> Supply {
        let supply = self.supply();
        let (Some(resampler), Some(_)) = (&self.resampler, supply.left) else { return supply };
        let mut missing = resampler.reach();
        let mut undecided = pace == Pace::Exact { more_coming: true };
        for next in following {
            next.ring.refresh();
            missing = missing.saturating_sub(next.ring.available());
            if next.rate != self.rate || missing == 0 || !next.ring.ended() {
                undecided = pace != Pace::Live && next.rate == self.rate && missing > 0;
                break;
            }
        }
        let held = if undecided { resampler.reach() } else { 0 };
        Supply { ready: self.output_within(self.ring.available().saturating_sub(held)), ..supply }
    }

    pub(super) fn is_over(&self) -> bool {
        self.ring.ended() && self.output_within(self.ring.available()) == 0
    }

    /// Overwrites `out`, which is no longer than the supply that is ready.
    pub(super) fn play(&mut self, out: &mut [Frame], following: &mut [Box<Track>]) {
        let mut done = 0;
        while done < out.len() {
            match self.read(&mut out[done..], following) {
                0 => break,
                made => done += made,
            }
        }
        self.played += out.len() as u64;
        self.gain.apply(out);
        if !self.presence.rests_at(1.0) {
            for (index, frame) in out.iter_mut().enumerate() {
                let gain = (self.presence.ahead(index) * FRAC_PI_2).sin();
                *frame = frame.map(|sample| sample * gain);
            }
            self.presence.advance(out.len());
        }
    }

    fn read(&mut self, out: &mut [Frame], following: &mut [Box<Track>]) -> usize {
        let (ring, rate) = (&mut self.ring, self.rate);
        let (made, used) = match &mut self.resampler {
            None => {
                let mut copied = 0;
                ring.peek(out.len(), &mut |piece| {
                    out[copied..copied + piece.len()].copy_from_slice(piece);
                    copied += piece.len();
                });
                (copied, copied)
            }
            Some(resampler) => resampler.convert(out, ring.available(), |mut count, sink| {
                let same_rate = following.iter_mut().take_while(|next| next.rate == rate);
                for ring in std::iter::once(&mut *ring).chain(same_rate.map(|next| &mut next.ring)) {
                    count -= ring.peek(count, sink);
                    if count == 0 || !ring.ended() {
                        break;
                    }
                }
            }),
        };
        ring.consume(used);
        made
    }

    /// Lets `next` carry on with this track's resampler, which makes the two one signal.
    pub(super) fn hand_over(&mut self, next: &mut Track) {
        if self.rate == next.rate {
            // When the rate goes down, the last frames may lie between two frames of output.
            self.read(&mut [], &mut []);
            std::mem::swap(&mut self.resampler, &mut next.resampler);
        }
    }

    /// Tells the player when the position starts or stops moving. Returns whether it changed.
    pub(super) fn set_moving(&mut self, moving: bool, reporter: &mut Reporter) -> bool {
        let changed = std::mem::replace(&mut self.moving, moving) != moving;
        if changed {
            if !std::mem::replace(&mut self.started, true) {
                reporter.send(Happening::TrackStarted(self.id));
            }
            reporter.send_if_room(Happening::TrackFlow { track: self.id, played: self.played, moving });
        }
        changed
    }
}
