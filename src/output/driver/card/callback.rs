//! cpal's audio callback. Nothing in [`Callback::fill`] may allocate, free, wait, log or panic.

use std::time::Duration;

use cpal::{FromSample, SizedSample};

use crate::audio::{Converter, Frame, SILENCE, Time, rescale};
use crate::base::system;
use crate::output::handle::StreamHandle;

const BLOCK: usize = 1024;
/// Integer formats have no +1, and some wrap it.
const BELOW_FULL_SCALE: f32 = 1.0 - f32::EPSILON;

pub(super) struct Callback {
    handle: StreamHandle,
    rate: u32,
    channels: usize,
    /// For a card that came back with another rate than the player began with.
    converter: Option<Converter>,
    block: Vec<Frame>,
}

impl Callback {
    pub fn new(handle: StreamHandle, rate: u32, channels: u16) -> Self {
        let converter = if rate == handle.rate() { None } else { Some(Converter::new(handle.rate(), rate)) };
        Self { handle, rate, channels: channels.max(1).into(), converter, block: vec![SILENCE; BLOCK] }
    }

    /// `latency` is how long the first frame of `out` will take to be heard, or 0 if unknown.
    pub fn fill<T: SizedSample + FromSample<f32>>(&mut self, out: &mut [T], latency: Duration) {
        out.fill(T::EQUILIBRIUM);
        let handle = &self.handle;
        handle.with_source(|source| {
            let first = source.frame();
            let is_new = handle.progress() == 0;
            if is_new {
                system::ask_for_real_time();
            }
            handle.set_period(rescale((out.len() / self.channels) as u64, self.rate, handle.rate()));
            source.finalize(first);
            source.revise(first, first);
            for piece in out.chunks_mut(BLOCK * self.channels) {
                let block = &mut self.block[..piece.len() / self.channels];
                let mut render = |block: &mut [Frame]| _ = handle.render(source, block, true);
                match &mut self.converter {
                    Some(converter) => converter.pull(block, render),
                    None => render(block),
                }
                spread(block, piece, self.channels);
            }
            source.confirm();
            // Without a latency to trust, frames are taken to follow those before them.
            let heard = first as i64 - Time::from(latency).frames(handle.rate()) as i64;
            if is_new || !latency.is_zero() || heard < handle.heard_by_the_clock() {
                handle.set_clock(heard, u32::MAX.into());
            }
            handle.set_limit(source.frame());
            handle.note_progress();
        });
    }
}

/// Stereo goes to the first two channels, or as its mean to a single one.
fn spread<T: SizedSample + FromSample<f32>>(frames: &[Frame], out: &mut [T], channels: usize) {
    let convert = |sample: f32| {
        T::from_sample(if T::FORMAT.is_float() { sample } else { sample.clamp(-1.0, BELOW_FULL_SCALE) })
    };
    for (slots, &[left, right]) in out.chunks_exact_mut(channels).zip(frames) {
        match slots {
            [first, second, ..] => {
                *first = convert(left);
                *second = convert(right);
            }
            [only] => *only = convert((left + right) / 2.0),
            [] => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use cpal::I24;

    use super::*;
    use crate::base::lock;
    use crate::output::tape::{Tape, TapeTap};
    use crate::output::{Monitor, Render};

    #[test]
    fn any_sample_format_and_channel_count_is_filled() {
        let frames = [[1.0, -1.0], [0.5, 0.25]];
        let mut mono = [0u8; 2];
        spread(&frames, &mut mono, 1);
        assert_eq!(mono, [128, 176]);
        let mut quad = [0i16; 8];
        spread(&frames, &mut quad, 4);
        assert_eq!(quad, [32767, -32768, 0, 0, 16384, 8192, 0, 0]);
        let mut deep = [I24::new_unchecked(0); 2];
        spread(&frames, &mut deep, 2);
        assert_eq!(deep.map(I24::inner), [(1 << 23) - 1, -(1 << 23)]);
    }

    #[test]
    fn the_callback_plays_silence_rather_than_wait_for_the_source() {
        let tape = Arc::new(Tape::new(8000, 4000));
        tape.write(0, &[[0.5; 2]; 4000]);
        let source = Arc::new(Mutex::new(TapeTap::new(tape)));
        let handle = StreamHandle::new(source.clone(), Arc::new(Monitor::new(8000)), 0, false).unwrap();
        let (mut callback, mut out) = (Callback::new(handle, 8000, 2), [1f32; 6000]);
        let held = lock(&source);
        callback.fill(&mut out, Duration::ZERO);
        assert_eq!((out, held.frame()), ([0.0; 6000], 0));
        drop(held);
        callback.fill(&mut out, Duration::ZERO);
        assert_eq!((out, lock(&source).frame()), ([0.5; 6000], 3000));
    }
}
