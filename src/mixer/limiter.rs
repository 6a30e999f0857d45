//! Keeps the mix within full scale, and leaves it untouched when it is.

use crate::audio::{Frame, peak};

/// The gain takes at most this long to come back to 1.
const RELEASE_SECONDS: f32 = 0.08;

#[derive(Clone, Copy)]
pub(super) struct Limiter {
    gain: f32,
    step: f32,
}

impl Limiter {
    pub fn new(rate: u32) -> Self {
        Self { gain: 1.0, step: 1.0 / (RELEASE_SECONDS * rate as f32) }
    }

    pub fn apply(&mut self, frames: &mut [Frame]) {
        if self.gain == 1.0 && peak(frames) <= 1.0 {
            return;
        }
        for frame in frames {
            let [left, right] = frame.map(|sample| if sample.is_finite() { sample } else { 0.0 });
            let released = (self.gain + self.step).min(1.0);
            let headroom = 1.0 / left.abs().max(right.abs());
            self.gain = released.min(headroom);
            *frame = [left, right].map(|sample| (sample * self.gain).clamp(-1.0, 1.0));
        }
    }
}
