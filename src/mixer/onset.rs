//! Finds where beats and consonants begin, so that a splice can keep clear of them.

use std::ops::Range;

use crate::audio::{Frame, SILENCE, Time};

/// Energy is summed over blocks of this length. They lie on a fixed grid, so every look finds the same.
const BLOCK: Time = Time::millis(2);
/// A block is compared with so many before it. They hold a period of a bass, whose pulses are no beats.
const MEMORY: usize = 14;
/// An onset has this many times the energy of each of those.
const RISE: f32 = 3.0;
/// With this many times, what came before it is as good as silence.
const RISE_FROM_SILENCE: f32 = 30.0;
/// A mean square below this, which is 70 dB down, is not worth keeping.
const QUIET: f32 = 1e-7;

/// Shows a sink the frames of a ring that have these numbers, in pieces.
pub(super) trait Peek: FnMut(Range<u64>, &mut dyn FnMut(&[Frame])) {}

impl<T: FnMut(Range<u64>, &mut dyn FnMut(&[Frame]))> Peek for T {}

#[derive(Clone, Copy)]
pub(super) struct Onset {
    pub frame: u64,
    pub follows_silence: bool,
}

/// The energy of a block. A drum shows in the whole, and a hi-hat or an "s" over a chord in the treble.
#[derive(Clone, Copy, Default)]
struct Energy {
    whole: f32,
    treble: f32,
}

impl Energy {
    /// The steps from frame to frame stand for the treble.
    fn add(&mut self, mut previous: Frame, frames: &[Frame]) {
        let square = |[left, right]: Frame| left * left + right * right;
        for &frame in frames {
            self.whole += square(frame);
            self.treble += square([frame[0] - previous[0], frame[1] - previous[1]]);
            previous = frame;
        }
    }

    fn rises_above(self, earlier: &[Self], rise: f32, quiet: f32) -> bool {
        let rises = |band: fn(Self) -> f32| {
            band(self) > quiet && earlier.iter().all(|&block| band(self) > rise * band(block))
        };
        rises(|block| block.whole) || rises(|block| block.treble)
    }
}

/// Tells `found` of each onset among `frames`, in order. What lies before `floor` counts as silence.
pub(super) fn find_onsets(
    frames: Range<u64>,
    floor: u64,
    rate: u32,
    peek: &mut impl Peek,
    mut found: impl FnMut(Onset),
) {
    let length = BLOCK.frames(rate).max(1);
    // The first block has a false step out of silence, so it lies before all that are compared.
    let first_block = (frames.start / length).saturating_sub(MEMORY as u64 + 2);
    let mut position = (first_block * length).max(floor);
    let mut earlier = [Energy::default(); MEMORY + 1];
    let mut block = Energy::default();
    let mut previous = SILENCE;
    peek(position..frames.end, &mut |mut piece| {
        while !piece.is_empty() {
            let start = position / length * length;
            let (part, rest) = piece.split_at(piece.len().min((start + length - position) as usize));
            block.add(previous, part);
            previous = part[part.len() - 1];
            position += part.len() as u64;
            piece = rest;
            if position == start + length {
                // An attack may straddle two blocks, so the one just before is left out.
                let before = &earlier[..MEMORY];
                if start >= frames.start && block.rises_above(before, RISE, QUIET * length as f32) {
                    let follows_silence = before.iter().all(|it| block.whole > RISE_FROM_SILENCE * it.whole);
                    found(Onset { frame: start, follows_silence });
                }
                earlier.rotate_left(1);
                earlier[MEMORY] = std::mem::take(&mut block);
            }
        }
    });
}
