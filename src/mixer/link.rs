//! What the player builds for a voice, and what the two share while it plays.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use super::stream::EffectStream;
use super::{VoiceChange, VoiceId};
use crate::audio::{Frame, Plays, Ramp, SincFilter};

/// The frames of a voice, at the player's rate.
pub enum Material {
    /// It is never empty.
    Whole(Arc<Vec<Frame>>),
    Streamed(EffectStream),
}

/// What a voice shares with the player.
pub struct VoiceLink {
    pub id: VoiceId,
    pub(super) material: Material,
    /// The player's frame at which the position and the speed were published.
    frame: AtomicU64,
    /// This counts along all the plays laid end to end.
    position: AtomicU64,
    /// This holds the bits of an `f32`.
    speed: AtomicU32,
}

impl VoiceLink {
    pub fn new(id: VoiceId, material: Material, start: u64) -> Arc<Self> {
        Arc::new(Self { id, material, frame: 0.into(), position: start.into(), speed: 0.into() })
    }

    /// Estimates where the voice is at one of the player's frames, along all its plays laid end to end.
    pub fn position_at(&self, frame: u64) -> u64 {
        let elapsed = frame.saturating_sub(self.frame.load(Relaxed));
        let speed = f32::from_bits(self.speed.load(Relaxed));
        let travel = elapsed as f64 * f64::from(speed);
        self.position().saturating_add(travel as u64)
    }

    /// The position that was last published, or else the one to start at.
    pub(super) fn position(&self) -> u64 {
        self.position.load(Relaxed)
    }

    pub(super) fn publish(&self, frame: u64, position: u64, speed: f32) {
        self.frame.store(frame, Relaxed);
        self.position.store(position, Relaxed);
        self.speed.store(speed.to_bits(), Relaxed);
    }

    pub(super) fn stream(&self) -> Option<&EffectStream> {
        match &self.material {
            Material::Whole(_) => None,
            Material::Streamed(stream) => Some(stream),
        }
    }
}

/// A pitch with its filters, which the callback could not build.
#[derive(Clone, Copy)]
pub struct Pitch {
    pub(super) ratio: f32,
    pub(super) while_gliding: &'static SincFilter,
    pub(super) at_rest: &'static SincFilter,
}

impl Pitch {
    /// `highest` is the most that the voice's pitch may be when it starts toward `ratio`.
    pub fn new(ratio: f32, highest: f32) -> Self {
        Self {
            ratio,
            while_gliding: SincFilter::for_pitch(ratio.max(highest)),
            at_rest: SincFilter::for_pitch(ratio),
        }
    }
}

/// The bit of the music among those of the groups.
pub const MUSIC: u64 = 1;

/// The groups that a voice belongs to and ducks. Each group is one bit.
#[derive(Clone, Copy)]
pub struct Grouping {
    /// This is 0 for a voice with no group.
    pub group: u64,
    /// The groups that the voice holds at the gain `duck`.
    pub ducks: u64,
    pub duck: f32,
}

#[derive(Clone)]
pub struct VoiceStart {
    pub link: Arc<VoiceLink>,
    pub shape: VoiceChange,
    /// Whether its place is relative to the listener.
    pub relative: bool,
    pub plays: Plays,
    pub fade_in: u64,
    pub grouping: Grouping,
    pub group_gain: Ramp,
    /// The voice that has to end first.
    pub after: Option<VoiceId>,
}
