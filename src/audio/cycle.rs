//! A filter laid out for one exact ratio of rates, at which its phases come round in a cycle.
//!
//! Each frame of input is read once for a whole batch of output, one frame to a vector lane. That
//! needs no unaligned loads and no sum across lanes, which are what [`SincFilter::run`] spends its time on.

use std::ops::Range;

use super::Frame;
use super::filter::{LANES, Lanes, Planes, SincFilter};

pub(super) struct Cycle {
    batches: Vec<FrameBatch>,
    /// In frames of output.
    length: usize,
}

/// Up to [`LANES`] frames of output in a row.
struct FrameBatch {
    /// The weight of each frame of input in each lane. It is 0 outside that lane's filter.
    weights: Vec<Lanes>,
    /// Where each lane's filter starts past the first, and last where the next batch does.
    starts: Vec<usize>,
}

impl Cycle {
    /// The filter has one phase for each of the frames of output that `down` frames of input make.
    pub fn new(filter: &SincFilter, down: usize) -> Self {
        let up = filter.phases();
        // A very short cycle is repeated to fill the lanes.
        let length = up * (LANES / up).max(1);
        let batches = (0..length).step_by(LANES).map(|first| first..length.min(first + LANES));
        Self { batches: batches.map(|turns| FrameBatch::new(filter, down, turns)).collect(), length }
    }

    /// How far before the first filter and past the last one `run` may read.
    pub fn overhang(&self) -> usize {
        self.batches.iter().map(|batch| batch.starts[batch.starts.len() - 1] + 1).max().unwrap_or(0)
    }

    /// Fills `out`. Its first frame is number `turn` of the cycle, and that frame's filter begins at
    /// `start`. Returns the turn that follows. A frame is the same however the output is divided.
    pub fn run(&self, input: &Planes, mut start: usize, mut turn: usize, mut out: &mut [Frame]) -> usize {
        while !out.is_empty() {
            let batch = &self.batches[turn / LANES];
            let lane = turn % LANES;
            let count = out.len().min(batch.starts.len() - 1 - lane);
            let first = start - batch.starts[lane];
            let [left, right] = batch.sums(input, first);
            let (made, rest) = out.split_at_mut(count);
            for ((frame, &left), &right) in made.iter_mut().zip(&left[lane..]).zip(&right[lane..]) {
                *frame = [left, right];
            }
            start = first + batch.starts[lane + count];
            turn += count;
            out = rest;
            if turn == self.length {
                turn = 0;
            }
        }
        turn
    }
}

impl FrameBatch {
    fn new(filter: &SincFilter, down: usize, turns: Range<usize>) -> Self {
        let up = filter.phases();
        let start = |turn| turn * down / up - turns.start * down / up;
        let rows = (start(turns.end - 1) + filter.taps()).next_multiple_of(2);
        let mut weights = vec![Lanes([0.0; LANES]); rows];
        for (lane, turn) in turns.clone().enumerate() {
            for (row, weight) in weights[start(turn)..].iter_mut().zip(filter.row(turn * down % up)) {
                row.0[lane] = weight;
            }
        }
        Self { weights, starts: (turns.start..=turns.end).map(start).collect() }
    }

    #[allow(unsafe_code)]
    fn sums(&self, input: &Planes, first: usize) -> [[f32; LANES]; 2] {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            // SAFETY: the processor has both features.
            return unsafe { self.sums_avx2(input, first) };
        }
        self.sums_by(input, first, |weight, sample, sum| weight * sample + sum)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma")]
    fn sums_avx2(&self, input: &Planes, first: usize) -> [[f32; LANES]; 2] {
        self.sums_by(input, first, f32::mul_add)
    }

    /// Odd and even rows are summed apart, so that no addition waits for the one before it.
    #[inline(always)]
    fn sums_by(
        &self,
        input: &Planes,
        first: usize,
        multiply_add: impl Fn(f32, f32, f32) -> f32,
    ) -> [[f32; LANES]; 2] {
        let [left, right] =
            input.channels().map(|plane| plane[first..][..self.weights.len()].as_chunks::<2>().0);
        let mut lefts = [[0.0; LANES]; 2];
        let mut rights = [[0.0; LANES]; 2];
        for ((rows, left), right) in self.weights.as_chunks::<2>().0.iter().zip(left).zip(right) {
            for row in 0..2 {
                for lane in 0..LANES {
                    lefts[row][lane] = multiply_add(rows[row].0[lane], left[row], lefts[row][lane]);
                    rights[row][lane] = multiply_add(rows[row].0[lane], right[row], rights[row][lane]);
                }
            }
        }
        [lefts, rights].map(|[even, odd]| std::array::from_fn(|lane| even[lane] + odd[lane]))
    }
}

#[cfg(test)]
mod tests {
    use super::super::Tap;
    use super::*;

    #[test]
    fn it_agrees_with_the_filter_however_the_output_is_divided() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut input = Planes::new(20_000);
        input.put(0, &Vec::from_iter((0..20_000).map(|_| [random.f32() - 0.5, random.f32() - 0.5])));
        for (up, down) in [(147, 160), (160, 147), (1, 2), (2, 1), (3, 1), (17, 5), (1, 24), (147, 640)] {
            let filter = SincFilter::new(102, 96.0, (down as f64 / up as f64).max(1.0), up);
            let cycle = Cycle::new(&filter, down);
            let place =
                |at| Tap { start: cycle.overhang() + at * down / up, phase: at * down % up, blend: 0.0 };
            let [mut plain, mut whole, mut divided] = [[[9.0; 2]; 500]; 3];
            filter.run(&input, (0..).map(place), &mut plain);
            cycle.run(&input, place(0).start, 0, &mut whole);
            let (mut done, mut turn) = (0, 0);
            while done < divided.len() {
                let end = divided.len().min(done + random.usize(0..40));
                turn = cycle.run(&input, place(done).start, turn, &mut divided[done..end]);
                done = end;
            }
            assert_eq!(divided, whole, "{up} for {down}");
            let mut pairs = whole.as_flattened().iter().zip(plain.as_flattened());
            assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-6), "{up} for {down}");
        }
    }
}
