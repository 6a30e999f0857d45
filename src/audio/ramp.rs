//! A value that moves in a straight line over a number of frames.

/// Each frame's value comes from a frame count, never from a running sum, so it is the same
/// however the frames are split into blocks.
#[derive(Clone, Copy, Debug)]
pub struct Ramp {
    from: f32,
    to: f32,
    done: u64,
    length: u64,
}

impl Ramp {
    pub const fn steady(value: f32) -> Self {
        Self { from: value, to: value, done: 0, length: 0 }
    }

    pub const fn between(from: f32, to: f32, frames: u64) -> Self {
        Self { from, to, done: 0, length: frames }
    }

    /// Heads for `target` from wherever the ramp is now.
    pub fn glide(&mut self, target: f32, frames: u64) {
        *self = Self::between(self.value(), target, frames);
    }

    /// Keeps the time that it has left, when its frames pass at another rate.
    pub fn rescale(&mut self, from_rate: u32, to_rate: u32) {
        if from_rate != to_rate {
            self.glide(self.to, super::rescale(self.length - self.done, from_rate, to_rate));
        }
    }

    pub fn value(&self) -> f32 {
        self.ahead(0)
    }

    pub fn ahead(&self, frames: usize) -> f32 {
        match self.done + frames as u64 {
            done if done >= self.length => self.to,
            done => self.from + (self.to - self.from) * (done as f32 / self.length as f32),
        }
    }

    pub fn target(&self) -> f32 {
        self.to
    }

    pub fn remaining(&self) -> usize {
        usize::try_from(self.length - self.done).unwrap_or(usize::MAX)
    }

    pub fn is_moving(&self) -> bool {
        self.done < self.length
    }

    pub fn rests_at(&self, value: f32) -> bool {
        !self.is_moving() && self.to == value
    }

    pub fn advance(&mut self, frames: usize) {
        self.done = self.done.saturating_add(frames as u64).min(self.length);
    }

    pub fn finish(&mut self) {
        self.done = self.length;
    }

    /// Scales `frames` by the ramp, and moves it on past them.
    pub fn apply(&mut self, frames: &mut [super::Frame]) {
        if self.is_moving() {
            for (index, frame) in frames.iter_mut().enumerate() {
                *frame = frame.map(|sample| sample * self.ahead(index));
            }
        } else if self.to != 1.0 {
            for sample in frames.as_flattened_mut() {
                *sample *= self.to;
            }
        }
        self.advance(frames.len());
    }
}
