//! Sample-rate conversion with no delay and no block size.
//!
//! The resampler keeps only the past. It looks at the frames ahead without taking them, so the
//! input consumed always matches the output made, and what follows a track can be changed until
//! the last moment. Resamplers that work in fixed chunks cannot offer that.

use std::sync::{Arc, Mutex};

use super::cycle::Cycle;
use super::{Filter, Frame, Planes, SILENCE, Tap};
use crate::base::lock;

/// Between 44.1 and 48 kHz it is flat to 19.4 kHz, with images 96 dB down.
const TAPS: usize = 102;
const STOPBAND_DECIBELS: f64 = 96.0;
/// Ratios that need more phases than this blend between neighbours.
const MOST_PHASES: u64 = 640;
/// Frames of input converted at a time.
const STAGE: usize = 1024;

pub struct Resampler {
    design: Arc<Design>,
    /// Where the next output frame lies past the input consumed, in `1 / up` of a frame.
    offset: u64,
    /// The next output frame's place in the cycle, if there is one.
    turn: usize,
    /// The past, then the input being converted.
    stage: Planes,
}

/// What resamplers of one ratio share.
struct Design {
    /// Output frames for every `down` frames of input.
    up: u64,
    down: u64,
    reach: usize,
    /// Frames on either side of the reach that are read, but count for nothing.
    overhang: usize,
    method: Method,
}

enum Method {
    Exact(Cycle),
    Blended(Filter),
}

impl Resampler {
    pub fn new(from_rate: u32, to_rate: u32) -> Self {
        let common = gcd(from_rate.into(), to_rate.into());
        let design = Design::shared(u64::from(to_rate) / common, u64::from(from_rate) / common);
        let stage = Planes::new(STAGE + 4 * design.reach + 2 * design.overhang);
        Self { design, offset: 0, turn: 0, stage }
    }

    /// How many frames of input past an output frame it needs to see.
    pub fn reach(&self) -> usize {
        self.design.reach
    }

    /// How many frames of output lie within the next `input` frames.
    pub fn output_within(&self, input: usize) -> usize {
        (input as u64 * self.design.up).saturating_sub(self.offset).div_ceil(self.design.down) as usize
    }

    /// Makes frames at the start of `out`, and returns how many it made and how many of the input
    /// it is done with, at most `available`. `peek(count, sink)` shows it up to `count` frames of
    /// input, in pieces; silence stands in for the rest.
    pub fn convert(
        &mut self,
        out: &mut [Frame],
        available: usize,
        peek: impl FnOnce(usize, &mut dyn FnMut(&[Frame])),
    ) -> (usize, usize) {
        let Design { up, down, reach, overhang, .. } = *self.design;
        let made = out.len().min(self.output_within(STAGE).max(1));
        let end = self.offset + made as u64 * down;
        let (past, needed) = (overhang + reach, (end / up) as usize + reach + 1);
        let mut staged = past;
        peek(needed, &mut |piece| {
            self.stage.put(staged, piece);
            staged += piece.len();
        });
        self.stage.silence(staged..past + needed + overhang);
        self.filter(&mut out[..made]);

        let used = ((end / up) as usize).min(available);
        self.offset = end - used as u64 * up;
        self.stage.move_to_front(used..used + past);
        (made, used)
    }

    fn filter(&mut self, out: &mut [Frame]) {
        let Design { up, down, overhang, .. } = *self.design;
        let start = |offset| overhang + (offset / up) as usize + 1;
        match &self.design.method {
            Method::Exact(cycle) => self.turn = cycle.run(&self.stage, start(self.offset), self.turn, out),
            Method::Blended(filter) => {
                let places = (self.offset..).step_by(down as usize).map(|offset| {
                    let fine = offset % up * filter.phases() as u64;
                    let (phase, blend) = ((fine / up) as usize, (fine % up) as f32 / up as f32);
                    Tap { start: start(offset), phase, blend }
                });
                filter.run(&self.stage, places, out);
            }
        }
    }
}

impl Design {
    /// The tracks of an album share one, so the last one built is kept.
    fn shared(up: u64, down: u64) -> Arc<Self> {
        static LAST: Mutex<Option<Arc<Design>>> = Mutex::new(None);
        let mut last = lock(&LAST);
        last.take_if(|design| (design.up, design.down) != (up, down));
        last.get_or_insert_with(|| Arc::new(Self::new(up, down))).clone()
    }

    fn new(up: u64, down: u64) -> Self {
        let stretch = (down as f64 / up as f64).max(1.0);
        let phases = up.min((MOST_PHASES as f64 / stretch).ceil() as u64);
        let filter = Filter::new(TAPS, STOPBAND_DECIBELS, stretch, phases as usize);
        let reach = filter.taps() / 2;
        if phases < up {
            return Self { up, down, reach, overhang: 0, method: Method::Blended(filter) };
        }
        let cycle = Cycle::new(&filter, down as usize);
        Self { up, down, reach, overhang: cycle.overhang(), method: Method::Exact(cycle) }
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// A resampler for code that may allocate: frames are pushed in, and come out when they can.
pub struct Converter {
    resampler: Resampler,
    waiting: Vec<Frame>,
}

impl Converter {
    pub fn new(from_rate: u32, to_rate: u32) -> Self {
        Self { resampler: Resampler::new(from_rate, to_rate), waiting: Vec::new() }
    }

    pub fn push(&mut self, frames: &[Frame], out: &mut Vec<Frame>) {
        self.waiting.extend_from_slice(frames);
        self.drain(self.resampler.reach(), out);
    }

    pub fn finish(mut self, out: &mut Vec<Frame>) {
        self.drain(0, out);
    }

    fn drain(&mut self, keep: usize, out: &mut Vec<Frame>) {
        let mut done = out.len();
        out.resize(done + self.resampler.output_within(self.waiting.len().saturating_sub(keep)), SILENCE);
        let mut rest = &self.waiting[..];
        while done < out.len() {
            let peek = |count: usize, sink: &mut dyn FnMut(&[Frame])| sink(&rest[..count.min(rest.len())]);
            let (made, used) = self.resampler.convert(&mut out[done..], rest.len(), peek);
            done += made;
            rest = &rest[used..];
        }
        let used = self.waiting.len() - rest.len();
        self.waiting.drain(..used);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sine(hertz: f64, rate: u32, frames: usize) -> Vec<Frame> {
        let at = |index| (std::f64::consts::TAU * hertz * index as f64 / f64::from(rate)).sin() as f32;
        (0..frames).map(|index| [at(index); 2]).collect()
    }

    fn convert(input: &[Frame], from: u32, to: u32) -> Vec<Frame> {
        let (mut converter, mut out) = (Converter::new(from, to), Vec::new());
        input.chunks(777).for_each(|piece| converter.push(piece, &mut out));
        converter.finish(&mut out);
        out
    }

    #[test]
    fn a_tone_comes_out_in_phase_and_clean_to_90_decibels() {
        let cases = [
            (44_100, 48_000, 19_000.0),
            (48_000, 44_100, 19_000.0),
            (8000, 48_000, 3001.0),
            (44_101, 48_000, 15_000.0),
            (192_000, 8000, 3000.0),
        ];
        for (from, to, hertz) in cases {
            let out = convert(&sine(hertz, from, from as usize), from, to);
            assert_eq!(out.len(), to as usize);
            let ideal = sine(hertz, to, out.len());
            let error = (1000..out.len() - 1000).map(|i| (out[i][0] - ideal[i][0]).abs()).fold(0.0, f32::max);
            assert!(error < 3.1e-5, "{from} to {to}: off by {error}");
        }
    }

    #[test]
    fn what_the_new_rate_cannot_hold_is_removed() {
        let out = convert(&sine(22_300.0, 48_000, 9600), 48_000, 44_100);
        assert!(out[1000..7000].iter().all(|frame| frame[0].abs() < 3.1e-5));
    }
}
