//! Any number of channels down to two.

use std::f32::consts::FRAC_1_SQRT_2 as HALF_POWER;

use crate::audio::Frame;

/// Each speaker's share of left and right, in the order of a WAV channel mask's bits.
const SPEAKERS: [Frame; 18] = {
    let front_left = [1.0, 0.0];
    let front_right = [0.0, 1.0];
    let centre = [HALF_POWER; 2];
    let bass = [0.0; 2];
    let left = [HALF_POWER, 0.0];
    let right = [0.0, HALF_POWER];
    let both = [0.5, 0.5];
    [
        front_left,
        front_right,
        centre,
        bass,
        left,
        right,
        front_left,
        front_right,
        both,
        left,
        right,
        both,
        left,
        both,
        right,
        left,
        both,
        right,
    ]
};
/// The masks that FLAC and WAV imply for 3 to 8 channels.
const USUAL_MASKS: [u64; 6] = [0x7, 0x33, 0x37, 0x3f, 0x70f, 0x63f];
/// The speakers of 3 to 8 channels in Vorbis and Opus.
const VORBIS_ORDERS: [&[usize]; 6] = [
    &[0, 2, 1],
    &[0, 1, 4, 5],
    &[0, 2, 1, 4, 5],
    &[0, 2, 1, 4, 5, 3],
    &[0, 2, 1, 9, 10, 8, 3],
    &[0, 2, 1, 9, 10, 4, 5, 3],
];

pub(super) struct Downmix {
    shares: Vec<Frame>,
}

impl Downmix {
    /// For channels in the order of `mask`, or in the usual order if it does not fit them.
    pub fn by_mask(channels: usize, mask: u64) -> Self {
        let fits = mask.count_ones() as usize == channels && mask < 1 << SPEAKERS.len();
        let mask = if fits { Some(mask) } else { USUAL_MASKS.get(channels.wrapping_sub(3)).copied() };
        match mask {
            Some(mask) => Self::of((0..SPEAKERS.len()).filter(|bit| mask >> bit & 1 == 1)),
            None => Self::of((0..channels).map(|channel| channel % 2)),
        }
    }

    pub fn in_vorbis_order(channels: usize) -> Self {
        match VORBIS_ORDERS.get(channels.wrapping_sub(3)) {
            Some(order) => Self::of(order.iter().copied()),
            None => Self::by_mask(channels, 0),
        }
    }

    /// Scaled so that full scale on every channel does not clip.
    fn of(speakers: impl Iterator<Item = usize>) -> Self {
        let shares: Vec<_> = speakers.map(|speaker| SPEAKERS[speaker]).collect();
        let sum = |side: usize| shares.iter().map(|share| share[side]).sum::<f32>();
        let most = sum(0).max(sum(1)).max(1.0);
        Self { shares: shares.iter().map(|share| share.map(|side| side / most)).collect() }
    }

    pub fn channels(&self) -> usize {
        self.shares.len()
    }

    pub fn interleaved(&self, samples: &[f32], out: &mut Vec<Frame>) {
        match self.channels() {
            1 => out.extend(samples.iter().map(|&sample| [sample; 2])),
            2 => out.extend_from_slice(samples.as_chunks().0),
            channels => {
                out.extend(samples.chunks_exact(channels).map(|frame| self.mix(frame.iter().copied())))
            }
        }
    }

    pub fn planar(&self, planes: &[&[f32]], out: &mut Vec<Frame>) {
        match planes {
            [] => {}
            [mono] => out.extend(mono.iter().map(|&sample| [sample; 2])),
            [left, right] => out.extend(left.iter().zip(*right).map(|(&left, &right)| [left, right])),
            [first, ..] => {
                out.extend((0..first.len()).map(|at| self.mix(planes.iter().map(|plane| plane[at]))))
            }
        }
    }

    fn mix(&self, samples: impl Iterator<Item = f32>) -> Frame {
        let mut mixed = [0.0; 2];
        for (sample, share) in samples.zip(&self.shares) {
            mixed[0] += sample * share[0];
            mixed[1] += sample * share[1];
        }
        mixed
    }
}
