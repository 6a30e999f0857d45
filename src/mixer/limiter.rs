//! Keeps the mix within full scale, and leaves it untouched when it is.

use crate::audio::Frame;

/// From any depth back to unity.
const RELEASE_SECONDS: f32 = 0.08;

pub(super) struct Limiter {
    gain: f32,
    step: f32,
    peak: f32,
}

impl Limiter {
    pub fn new(rate: u32) -> Self {
        Self { gain: 1.0, step: 1.0 / (RELEASE_SECONDS * rate as f32), peak: 0.0 }
    }

    pub fn take_peak(&mut self) -> f32 {
        std::mem::take(&mut self.peak)
    }

    pub fn apply(&mut self, frames: &mut [Frame]) {
        // Without its sign a float orders like its bits, with NaN on top; and integers vectorise.
        let bits =
            frames.as_flattened().iter().map(|sample| sample.abs().to_bits() as i32).max().unwrap_or(0);
        let peak = f32::from_bits(bits as u32);
        self.peak = self.peak.max(peak.min(1.0));
        if self.gain == 1.0 && peak <= 1.0 {
            return;
        }
        for frame in frames {
            let [left, right] = frame.map(|sample| if sample.is_finite() { sample } else { 0.0 });
            self.gain = (self.gain + self.step).min(1.0).min(1.0 / left.abs().max(right.abs()));
            *frame = [left, right].map(|sample| (sample * self.gain).clamp(-1.0, 1.0));
        }
    }
}
