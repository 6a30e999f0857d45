//! Test signals, WAV files, and ways to compare sound.

use std::f64::consts::TAU;

pub type Frame = [f32; 2];
pub type Sound = Vec<Frame>;

pub const RATE: u32 = 44_100;

fn as_16_bits(sample: f64) -> f32 {
    ((sample * 32_768.0).round() / 32_768.0) as f32
}

/// Noise that never repeats, so a lost frame shows. It is dull enough for lossy codecs to follow.
pub fn noise(frames: usize, seed: u64) -> Sound {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut state = [[0.0; 2]; 2];
    let mut next = |side: usize| {
        let [first, second] = &mut state[side];
        *first += (random.f64() - 0.5 - *first) * 0.2;
        *second += (*first - *second) * 0.2;
        as_16_bits(*second)
    };
    (0..frames).map(|_| [next(0), next(1)]).collect()
}

/// A sine at half of full scale.
pub fn tone(hertz: f64, frames: usize, rate: u32) -> Sound {
    (0..frames)
        .map(|frame| [as_16_bits(0.5 * (TAU * hertz * frame as f64 / f64::from(rate)).sin()); 2])
        .collect()
}

pub fn steady(level: f32, frames: usize) -> Sound {
    vec![[level; 2]; frames]
}

pub fn scaled(sound: &[Frame], gain: f32) -> Sound {
    sound.iter().map(|frame| frame.map(|sample| sample * gain)).collect()
}

/// The left (0) or the right (1) channel alone.
pub fn on_side(side: usize, sound: &[Frame]) -> Sound {
    sound.iter().map(|frame| std::array::from_fn(|own| if own == side { frame[own] } else { 0.0 })).collect()
}

/// The sum of sounds, each from its own frame on.
pub fn mixed(frames: usize, sounds: &[(usize, &[Frame])]) -> Sound {
    let mut sum = steady(0.0, frames);
    for &(at, sound) in sounds {
        for (sum, frame) in sum[at..].iter_mut().zip(sound) {
            *sum = [sum[0] + frame[0], sum[1] + frame[1]];
        }
    }
    sum
}

pub fn pcm(samples: &[f32]) -> Vec<u8> {
    samples.iter().flat_map(|sample| ((sample * 32_768.0) as i16).to_le_bytes()).collect()
}

/// A 16-bit WAV file of interleaved samples.
pub fn wav(samples: &[f32], channels: u32, rate: u32) -> Vec<u8> {
    let data = pcm(samples);
    let fields = [16, 1 | channels << 16, rate, rate * 2 * channels, (2 * channels) | 16 << 16]
        .map(u32::to_le_bytes)
        .concat();
    let [riff, size] = [36, 0].map(|header| (header + data.len() as u32).to_le_bytes());
    [&b"RIFF"[..], &riff, b"WAVEfmt ", &fields, b"data", &size, &data].concat()
}

pub fn from_floats(bytes: &[u8]) -> Sound {
    let samples: Vec<_> = bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    samples.as_chunks().0.to_vec()
}

/// The frames and the rate of a stereo float WAV file, whose sizes must be right.
pub fn read_wav(bytes: &[u8]) -> (Sound, u32) {
    let find =
        |name: &[u8; 4]| bytes.windows(4).position(|window| window == name).expect("a chunk is missing") + 4;
    let number = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
    let data = &bytes[find(b"data") + 4..];
    assert_eq!([number(4), number(find(b"data"))].map(|size| size as usize), [bytes.len() - 8, data.len()]);
    (from_floats(data), number(find(b"fmt ") + 8))
}

pub fn rms(sound: &[Frame], side: usize) -> f32 {
    (sound.iter().map(|frame| f64::from(frame[side]).powi(2)).sum::<f64>() / sound.len() as f64).sqrt() as f32
}

pub fn peak(sound: &[Frame]) -> f32 {
    sound.as_flattened().iter().fold(0.0, |peak, sample| sample.abs().max(peak))
}

/// The largest jump between two samples: a click, in a low tone.
pub fn largest_step(sound: &[Frame]) -> f32 {
    sound.windows(2).fold(0.0, |largest, pair| (pair[1][0] - pair[0][0]).abs().max(largest))
}

/// What is left once the best-fitting sine of that frequency is taken out, in dB below it.
pub fn impurity(sound: &[Frame], hertz: f64, rate: u32) -> f64 {
    let waves = |frame: usize| (TAU * hertz * frame as f64 / f64::from(rate)).sin_cos();
    let sum = |term: &dyn Fn(f64, f64, f64) -> f64| -> f64 {
        sound.iter().enumerate().map(|(at, frame)| term(frame[0].into(), waves(at).0, waves(at).1)).sum()
    };
    // These are the sums of products of the sound (x), the sine (s) and the cosine (c).
    let ss = sum(&|_, s, _| s * s);
    let cc = sum(&|_, _, c| c * c);
    let sc = sum(&|_, s, c| s * c);
    let xs = sum(&|x, s, _| x * s);
    let xc = sum(&|x, _, c| x * c);
    let [a, b] = [xs * cc - xc * sc, xc * ss - xs * sc].map(|part| part / (ss * cc - sc * sc));
    10.0 * (sum(&|x, s, c| (x - a * s - b * c).powi(2)) / sum(&|x, _, _| x * x)).log10()
}

#[track_caller]
pub fn assert_within(got: &[Frame], want: &[Frame], tolerance: f32) {
    assert_eq!(got.len(), want.len(), "the number of frames");
    let differs = |at: &usize| {
        (0..2).any(|side| got[*at][side].is_nan() || (got[*at][side] - want[*at][side]).abs() > tolerance)
    };
    if let Some(at) = (0..got.len()).find(differs) {
        panic!("frame {at} is {:?}, not {:?}", got[at], want[at]);
    }
}

#[track_caller]
pub fn assert_same(got: &[Frame], want: &[Frame]) {
    assert_within(got, want, 0.0);
}

/// The same but for a lossy codec's noise. A shift by one frame of [`noise`] is about 0.16.
#[track_caller]
pub fn assert_alike(got: &[Frame], want: &[Frame]) {
    assert_eq!(got.len(), want.len(), "the number of frames");
    let error = |shift: usize| {
        let from = 1.min(want.len());
        rms(&mixed(want.len().saturating_sub(2), &[(0, &got[shift..]), (0, &scaled(&want[from..], -1.0))]), 0)
            / rms(want, 0)
    };
    let [early, on_time, late] = [0, 1, 2].map(error);
    assert!(
        on_time < 0.3 && on_time < early && on_time < late,
        "errors around the frame: {early} {on_time} {late}"
    );
}

/// A recording without the silence around it.
pub fn trimmed(heard: &[Frame]) -> &[Frame] {
    let sounds = |frame: &Frame| *frame != [0.0; 2];
    match (heard.iter().position(sounds), heard.iter().rposition(sounds)) {
        (Some(first), Some(last)) => &heard[first..=last],
        _ => &[],
    }
}

/// The frames that are not silent.
pub fn audible(sound: &[Frame]) -> Sound {
    sound.iter().copied().filter(|frame| *frame != [0.0; 2]).collect()
}

/// Where a few frames lie in a sound.
pub fn locate(piece: &[Frame], sound: &[Frame]) -> Option<usize> {
    sound.windows(piece.len()).position(|window| window == piece)
}
