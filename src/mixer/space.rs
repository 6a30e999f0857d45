//! Sound in space: +x is right, +y is up and -z is ahead.

use std::f32::consts::{PI, TAU};

use crate::audio::Ramp;

pub type Point = [f32; 3];

#[derive(Clone, Copy)]
pub(super) struct Coordinates([Ramp; 3]);

impl Coordinates {
    pub fn new(point: Point) -> Self {
        Self(point.map(Ramp::steady))
    }

    pub fn glide(&mut self, point: Point, frames: u64) {
        for (axis, target) in self.0.iter_mut().zip(point) {
            axis.glide(target, frames);
        }
    }

    pub fn ramps(&mut self) -> impl Iterator<Item = &mut Ramp> {
        self.0.iter_mut()
    }

    pub fn ahead(&self, frames: usize) -> Point {
        self.0.map(|axis| axis.ahead(frames))
    }

    /// The axes always glide together, so one of them tells.
    pub fn is_moving(&self) -> bool {
        self.0[0].is_moving()
    }

    pub fn advance(&mut self, frames: usize) {
        for axis in &mut self.0 {
            axis.advance(frames);
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Listener {
    place: Coordinates,
    /// The turn to the right from facing -z. Two speakers cannot tell up from down, so it is all
    /// of the facing that matters.
    yaw: Ramp,
}

impl Listener {
    pub fn new() -> Self {
        Self { place: Coordinates::new([0.0; 3]), yaw: Ramp::steady(0.0) }
    }

    pub fn glide(&mut self, at: Option<Point>, facing: Option<Point>, frames: u64) {
        if let Some(point) = at {
            self.place.glide(point, frames);
        }
        // Facing straight up or down says nothing about the yaw.
        if let Some([x, _, z]) = facing
            && (x != 0.0 || z != 0.0)
        {
            let from = self.yaw.value() % TAU;
            let shortest_turn = (x.atan2(-z) - from + PI).rem_euclid(TAU) - PI;
            self.yaw = Ramp::between(from, from + shortest_turn, frames);
        }
    }

    pub fn ramps(&mut self) -> impl Iterator<Item = &mut Ramp> {
        self.place.ramps().chain([&mut self.yaw])
    }

    pub fn at(&self) -> Point {
        self.place.ahead(0)
    }

    pub fn is_moving(&self) -> bool {
        self.place.is_moving() || self.yaw.is_moving()
    }

    pub fn advance(&mut self, frames: usize) {
        self.place.advance(frames);
        self.yaw.advance(frames);
    }

    /// A point of the world as the listener will find it, `ahead` frames from now.
    pub fn sees(&self, point: Point, ahead: usize) -> Point {
        let own = self.place.ahead(ahead);
        let [x, y, z] = [0, 1, 2].map(|axis| point[axis] - own[axis]);
        let (sin, cos) = self.yaw.ahead(ahead).sin_cos();
        [x * cos + z * sin, y, z * cos - x * sin]
    }
}

/// The gain and the pan of a source at a point relative to the listener. Within distance 1 the pan
/// shrinks toward the middle, so a source passes through the listener without a jump.
pub(super) fn gain_and_pan([x, y, z]: Point) -> (f32, f32) {
    let distance = (x * x + y * y + z * z).sqrt().max(1.0);
    (1.0 / distance, x / distance)
}
