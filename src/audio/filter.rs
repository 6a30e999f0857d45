//! Kaiser-windowed sinc filters that read a signal between its frames: the core of both
//! resampling and pitch.

use std::f64::consts::PI;
use std::sync::OnceLock;

use super::Frame;

/// Taps are summed in groups of this many, two vector registers' worth.
pub(super) const LANES: usize = 16;
/// The eighths of an octave from a pitch of 1 to the highest, with both ends.
const PITCH_STEPS: usize = 33;

/// One row of taps for each phase, that is, each fraction of a frame.
pub struct SincFilter {
    taps: usize,
    phases: usize,
    rows: Vec<Lanes>,
}

/// Aligned, because a load across two cache lines takes twice as long.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes(pub [f32; LANES]);

/// Input with the channels apart, which is how the taps want to meet it.
pub struct Planes {
    left: Vec<f32>,
    right: Vec<f32>,
}

/// Where one frame of output is read.
#[derive(Clone, Copy)]
pub struct Tap {
    /// The first frame of input under the filter.
    pub start: usize,
    pub phase: usize,
    /// How far toward the next phase, from 0 to 1.
    pub blend: f32,
}

impl Planes {
    pub fn new(frames: usize) -> Self {
        Self { left: vec![0.0; frames], right: vec![0.0; frames] }
    }

    pub(super) fn channels(&self) -> [&[f32]; 2] {
        [&self.left, &self.right]
    }

    pub fn put(&mut self, at: usize, frames: &[Frame]) {
        for ((left, right), frame) in self.left[at..].iter_mut().zip(&mut self.right[at..]).zip(frames) {
            [*left, *right] = *frame;
        }
    }

    pub fn silence(&mut self, range: std::ops::Range<usize>) {
        self.left[range.clone()].fill(0.0);
        self.right[range].fill(0.0);
    }
}

impl SincFilter {
    pub const MAX_PITCH: f32 = 16.0;
    const PITCH_TAPS: usize = 32;
    pub const MAX_PITCH_TAPS: usize = Self::PITCH_TAPS * Self::MAX_PITCH as usize;

    /// A filter that is down by `decibels` at the Nyquist frequency divided by `stretch`.
    pub fn new(base_taps: usize, decibels: f64, stretch: f64, phases: usize) -> Self {
        let taps = ((base_taps as f64 * stretch).ceil() as usize).next_multiple_of(LANES);
        // Kaiser's estimates for the window's shape and the width of the transition band.
        let beta = 0.1102 * (decibels - 8.7);
        let cutoff = 0.5 / stretch - (decibels - 7.95) / (14.36 * taps as f64) / 2.0;
        let half = (taps / 2) as f64;
        let mut rows = Vec::with_capacity(taps / LANES * (phases + 1));
        let mut row = vec![0.0; taps];
        for phase in 0..=phases {
            for (tap, weight) in row.iter_mut().enumerate() {
                let distance = tap as f64 - (half - 1.0) - phase as f64 / phases as f64;
                let angle = 2.0 * PI * cutoff * distance;
                let sinc = if angle == 0.0 { 1.0 } else { angle.sin() / angle };
                *weight = sinc * bessel(beta * (1.0 - (distance / half).powi(2)).max(0.0).sqrt());
            }
            let sum: f64 = row.iter().sum();
            rows.extend(
                row.as_chunks().0.iter().map(|group| Lanes(group.map(|weight| (weight / sum) as f32))),
            );
        }
        Self { taps, phases, rows }
    }

    /// The filter for playing at up to `pitch` times the speed. It is built on first use, in steps
    /// of an eighth of an octave, so the audio callback may ask only after `build_for_every_pitch`.
    pub fn for_pitch(pitch: f32) -> &'static Self {
        Self::for_step((pitch.clamp(1.0, Self::MAX_PITCH).log2() * 8.0).ceil() as usize)
    }

    pub fn build_for_every_pitch() {
        for step in 0..PITCH_STEPS {
            Self::for_step(step);
        }
    }

    fn for_step(step: usize) -> &'static Self {
        static FILTERS: [OnceLock<SincFilter>; PITCH_STEPS] = [const { OnceLock::new() }; PITCH_STEPS];
        let stretch = 2f64.powf(step as f64 / 8.0);
        FILTERS[step]
            .get_or_init(|| Self::new(Self::PITCH_TAPS, 78.0, stretch, (128.0 / stretch).ceil() as usize))
    }

    pub fn taps(&self) -> usize {
        self.taps
    }

    pub fn phases(&self) -> usize {
        self.phases
    }

    pub(super) fn row(&self, phase: usize) -> impl Iterator<Item = f32> {
        let count = self.taps / LANES;
        self.rows[phase * count..][..count].iter().flat_map(|group| group.0)
    }

    /// Fills `out` with one frame for each of `places`.
    #[allow(unsafe_code)]
    pub fn run(&self, input: &Planes, places: impl Iterator<Item = Tap>, out: &mut [Frame]) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            // SAFETY: the processor has both features.
            return unsafe { self.run_avx2(input, places, out) };
        }
        self.run_portable(input, places, out);
    }

    /// The taps of this phase and the next, and the left and right input under them.
    #[inline(always)]
    fn operands<'a>(&'a self, input: &'a Planes, place: Tap) -> impl Iterator<Item = [&'a [f32; LANES]; 4]> {
        let groups = |samples: &'a [f32], start: usize| samples[start..][..self.taps].as_chunks::<LANES>().0;
        let count = self.taps / LANES;
        let (row, next) = self.rows[place.phase * count..][..2 * count].split_at(count);
        let rows = row.iter().zip(next);
        let planes = groups(&input.left, place.start).iter().zip(groups(&input.right, place.start));
        rows.zip(planes).map(|((row, next), (left, right))| [&row.0, &next.0, left, right])
    }

    fn run_portable(&self, input: &Planes, places: impl Iterator<Item = Tap>, out: &mut [Frame]) {
        for (frame, place) in out.iter_mut().zip(places) {
            let mut sums = [[0.0; LANES]; 2];
            for [row, next, left, right] in self.operands(input, place) {
                for lane in 0..LANES {
                    let weight = row[lane] + (next[lane] - row[lane]) * place.blend;
                    sums[0][lane] += weight * left[lane];
                    sums[1][lane] += weight * right[lane];
                }
            }
            *frame = sums.map(|lanes| lanes.iter().sum());
        }
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma")]
    fn run_avx2(&self, input: &Planes, places: impl Iterator<Item = Tap>, out: &mut [Frame]) {
        use std::arch::x86_64::*;
        let load = |group: &[f32; LANES], half: usize| {
            let v = &group[half * 8..];
            _mm256_setr_ps(v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7])
        };
        for (frame, place) in out.iter_mut().zip(places) {
            let blend = _mm256_set1_ps(place.blend);
            let mut lefts = [_mm256_setzero_ps(); 2];
            let mut rights = [_mm256_setzero_ps(); 2];
            for [row, next, left, right] in self.operands(input, place) {
                for half in 0..2 {
                    let row = load(row, half);
                    let weights = _mm256_fmadd_ps(_mm256_sub_ps(load(next, half), row), blend, row);
                    lefts[half] = _mm256_fmadd_ps(weights, load(left, half), lefts[half]);
                    rights[half] = _mm256_fmadd_ps(weights, load(right, half), rights[half]);
                }
            }
            let pairs =
                _mm256_hadd_ps(_mm256_add_ps(lefts[0], lefts[1]), _mm256_add_ps(rights[0], rights[1]));
            let pairs = _mm_add_ps(_mm256_castps256_ps128(pairs), _mm256_extractf128_ps::<1>(pairs));
            let both = _mm_hadd_ps(pairs, pairs);
            *frame = [_mm_cvtss_f32(both), _mm_cvtss_f32(_mm_movehdup_ps(both))];
        }
    }
}

/// The modified Bessel function I0, by its power series.
fn bessel(x: f64) -> f64 {
    let mut sum = 1.0;
    let mut term = 1.0;
    let mut k = 1.0;
    while term > sum * 1e-9 {
        term *= x * x / (4.0 * k * k);
        sum += term;
        k += 1.0;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vector_path_agrees_with_the_portable_one() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut input = Planes::new(400);
        input.put(0, &Vec::from_iter((0..400).map(|_| [random.f32() - 0.5, random.f32() - 0.5])));
        let filter = SincFilter::for_pitch(1.5);
        let places = (0..200).map(|start| Tap { start, phase: start % filter.phases(), blend: 0.3 });
        let (mut fast, mut plain) = ([[0.0; 2]; 200], [[9.0; 2]; 200]);
        filter.run(&input, places.clone(), &mut fast);
        filter.run_portable(&input, places, &mut plain);
        assert!(fast.as_flattened().iter().zip(plain.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-6));
    }
}
