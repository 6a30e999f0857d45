//! Sample-rate conversion with no delay and no block size.
//!
//! The resampler keeps no frames. It looks at the input around a [`Phase`] without taking it, so
//! what follows a track can be changed until the last moment, and a copy of the phase is all that
//! it takes to go back. Resamplers that work in fixed chunks cannot offer that.

use std::sync::{Arc, Mutex};

use super::cycle::Cycle;
use super::{Frame, Planes, SILENCE, SincFilter, Tap};
use crate::base::lock;

/// Between 44.1 and 48 kHz it is flat to 19.4 kHz, with images 96 dB down.
const TAPS: usize = 102;
const STOPBAND_DECIBELS: f64 = 96.0;
/// Ratios that need more phases than this blend between neighbours.
const MAX_PHASES: u64 = 640;
/// Frames of input converted at a time.
const STAGE: usize = 1024;

pub struct Resampler {
    design: Arc<Design>,
    /// The input under the filter.
    stage: Planes,
}

/// Where a conversion stands between two frames of its input.
#[derive(Clone, Copy)]
pub struct Phase {
    /// Output frames for every `down` frames of input.
    up: u64,
    down: u64,
    /// How many frames of input past an output frame it needs to see.
    pub reach: usize,
    /// Where the next output frame lies past the input consumed, in `1 / up` of a frame.
    offset: u64,
    /// The next output frame's place in the cycle, if there is one.
    turn: usize,
}

impl Phase {
    /// How many frames of output lie within the next `input` frames.
    pub fn output_within(&self, input: usize) -> usize {
        (input as u64 * self.up).saturating_sub(self.offset).div_ceil(self.down) as usize
    }

    /// Moves past frames of output that are not made, and returns how much input that consumes.
    pub fn pass_over(&mut self, frames: usize, available: usize) -> usize {
        self.offset += frames as u64 * self.down;
        self.consume(available)
    }

    /// Consumes the input before the next output frame, at most `available`, and says how much.
    pub fn consume(&mut self, available: usize) -> usize {
        let used = ((self.offset / self.up) as usize).min(available);
        self.offset -= used as u64 * self.up;
        used
    }
}

/// What resamplers of one ratio share.
struct Design {
    up: u64,
    down: u64,
    reach: usize,
    /// Frames on either side of the reach that are read, but count for nothing.
    overhang: usize,
    method: Method,
}

enum Method {
    Exact(Cycle),
    Blended(SincFilter),
}

impl Resampler {
    pub fn new(from_rate: u32, to_rate: u32) -> Self {
        let common = gcd(from_rate.into(), to_rate.into());
        let design = Design::shared(u64::from(to_rate) / common, u64::from(from_rate) / common);
        let stage = Planes::new(STAGE + 4 * design.reach + 2 * design.overhang);
        Self { design, stage }
    }

    pub fn first_phase(&self) -> Phase {
        let Design { up, down, reach, .. } = *self.design;
        Phase { up, down, reach, offset: 0, turn: 0 }
    }

    /// How many of the frames that it has consumed it needs to see again.
    pub fn past(&self) -> usize {
        self.design.overhang + self.design.reach
    }

    /// Makes frames at the start of `out`, and returns how many it made and how many of the input
    /// it is done with, at most `available`. `peek(count, sink)` shows it its past and then up to
    /// `count` frames of input, in pieces; silence stands in for the rest.
    pub fn convert(
        &mut self,
        phase: &mut Phase,
        out: &mut [Frame],
        available: usize,
        peek: impl FnOnce(usize, &mut dyn FnMut(&[Frame])),
    ) -> (usize, usize) {
        let Design { up, down, reach, overhang, .. } = *self.design;
        let made = out.len().min(phase.output_within(STAGE).max(1));
        let end = phase.offset + made as u64 * down;
        let needed = (end / up) as usize + reach + 1;
        let mut staged = 0;
        peek(needed, &mut |piece| {
            self.stage.put(staged, piece);
            staged += piece.len();
        });
        self.stage.silence(staged..self.past() + needed + overhang);
        self.filter(phase, &mut out[..made]);
        phase.offset = end;
        (made, phase.consume(available))
    }

    fn filter(&self, phase: &mut Phase, out: &mut [Frame]) {
        let Design { up, down, overhang, .. } = *self.design;
        let start = |offset| overhang + (offset / up) as usize + 1;
        match &self.design.method {
            Method::Exact(cycle) => phase.turn = cycle.run(&self.stage, start(phase.offset), phase.turn, out),
            Method::Blended(filter) => {
                let places = (phase.offset..).step_by(down as usize).map(|offset| {
                    let fine = offset % up * filter.phases() as u64;
                    let phase = (fine / up) as usize;
                    let blend = (fine % up) as f32 / up as f32;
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
        let phases = up.min((MAX_PHASES as f64 / stretch).ceil() as u64);
        let filter = SincFilter::new(TAPS, STOPBAND_DECIBELS, stretch, phases as usize);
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

/// Passes frames through as they are if the two rates are one.
pub struct Conversion(Option<Converter>);

impl Conversion {
    pub fn new(from_rate: u32, to_rate: u32) -> Self {
        Self(if from_rate != to_rate { Some(Converter::new(from_rate, to_rate)) } else { None })
    }

    pub fn push(&mut self, frames: &[Frame], out: &mut Vec<Frame>) {
        match &mut self.0 {
            Some(converter) => converter.push(frames, out),
            None => out.extend_from_slice(frames),
        }
    }

    pub fn finish(self, out: &mut Vec<Frame>) {
        if let Some(converter) = self.0 {
            converter.finish(out);
        }
    }
}

/// A resampler that keeps its own input.
pub struct Converter {
    resampler: Resampler,
    phase: Phase,
    /// The resampler's past, and then the frames that it has yet to consume.
    waiting: Vec<Frame>,
}

impl Converter {
    pub fn new(from_rate: u32, to_rate: u32) -> Self {
        let resampler = Resampler::new(from_rate, to_rate);
        let mut waiting = Vec::with_capacity(2 * (STAGE + resampler.past() + resampler.design.reach));
        waiting.resize(resampler.past(), SILENCE);
        Self { phase: resampler.first_phase(), resampler, waiting }
    }

    /// Appends to `out` what can be made once `frames` are in.
    pub fn push(&mut self, frames: &[Frame], out: &mut Vec<Frame>) {
        self.waiting.extend_from_slice(frames);
        self.drain(self.phase.reach, out);
    }

    pub fn finish(mut self, out: &mut Vec<Frame>) {
        self.drain(0, out);
    }

    /// Fills `out` from the frames that `source` fills in when it is asked. This does not allocate.
    pub fn pull(&mut self, mut out: &mut [Frame], mut source: impl FnMut(&mut [Frame])) {
        while !out.is_empty() {
            let count = self.ready(self.phase.reach).min(out.len());
            if count == 0 {
                let known = self.waiting.len();
                self.waiting.resize(known + STAGE / 4, SILENCE);
                source(&mut self.waiting[known..]);
            }
            let (made, rest) = out.split_at_mut(count);
            self.convert(made);
            out = rest;
        }
    }

    fn ready(&self, keep: usize) -> usize {
        self.phase.output_within(self.waiting.len().saturating_sub(self.resampler.past() + keep))
    }

    fn drain(&mut self, keep: usize, out: &mut Vec<Frame>) {
        let done = out.len();
        out.resize(done + self.ready(keep), SILENCE);
        self.convert(&mut out[done..]);
    }

    fn convert(&mut self, out: &mut [Frame]) {
        let past = self.resampler.past();
        let mut rest = &self.waiting[..];
        let mut done = 0;
        while done < out.len() {
            let peek =
                |count: usize, sink: &mut dyn FnMut(&[Frame])| sink(&rest[..rest.len().min(past + count)]);
            let (made, used) =
                self.resampler.convert(&mut self.phase, &mut out[done..], rest.len() - past, peek);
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
    fn pulling_gives_what_pushing_does_without_the_heap() {
        for (from, to) in [(44_100, 48_000), (192_000, 8000), (8000, 44_101)] {
            let input = sine(1000.0, from, 30_000);
            let pushed = convert(&input, from, to);
            let (mut converter, mut pulled) = (Converter::new(from, to), vec![SILENCE; pushed.len() / 2]);
            let mut rest = input.iter();
            let mut source = |block: &mut [Frame]| block.fill_with(|| *rest.next().unwrap());
            assert_no_alloc::assert_no_alloc(|| {
                pulled.chunks_mut(333).for_each(|out| converter.pull(out, &mut source))
            });
            assert_eq!(pulled, pushed[..pulled.len()]);
        }
    }

    #[test]
    fn what_the_new_rate_cannot_hold_is_removed() {
        let out = convert(&sine(22_300.0, 48_000, 9600), 48_000, 44_100);
        assert!(out[1000..7000].iter().all(|frame| frame[0].abs() < 3.1e-5));
    }
}
