//! From floats to the whole numbers of a WAV or FLAC file.

use clap::ValueEnum;

use crate::audio::quantise;

const FULL_SCALE_16: f32 = 32_768.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum SampleFormat {
    #[default]
    F32,
    S24,
    S16,
}

impl SampleFormat {
    pub(super) fn bytes(self) -> u16 {
        match self {
            Self::F32 => 4,
            Self::S24 => 3,
            Self::S16 => 2,
        }
    }
}

/// Rounds samples to 24 bits, or to 16 with triangular dither.
pub(super) struct Quantiser {
    pub bits: u32,
    /// Its seed is fixed, so that one command line always gives one file.
    noise: fastrand::Rng,
}

impl Quantiser {
    pub fn new(format: SampleFormat) -> Self {
        let bits = if format == SampleFormat::S16 { 16 } else { 24 };
        Self { bits, noise: fastrand::Rng::with_seed(0) }
    }

    /// A sample that fits has no error to spread. So silence and a CD's samples come out as they went in.
    pub fn round(&mut self, sample: f32) -> i32 {
        if self.bits > 16 || (sample * FULL_SCALE_16).fract() == 0.0 {
            return quantise(sample, self.bits);
        }
        let dither = (self.noise.f32() - self.noise.f32()) / FULL_SCALE_16;
        quantise(sample + dither, self.bits)
    }
}
