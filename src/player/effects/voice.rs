//! The player's view of one voice.

use std::sync::Arc;

use fastrand::Rng;

use super::stream::Streamed;
use crate::audio::{Plays, Time, seconds};
use crate::base::{Failure, Outcome};
use crate::command::{VoiceListing, VoiceShape};
use crate::mixer::{Grouping, Order, Pitch, VoiceChange, VoiceId, VoiceLink, VoiceOrder};
use crate::player::outbox::Outbox;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum VoiceState {
    Playing,
    /// Its fade ends at this frame.
    Paused(u64),
    /// It was stopped with a fade that is long enough to count as sounding.
    Fading,
    Cut,
    Ended(u64),
}

pub(super) struct Voice {
    pub link: Arc<VoiceLink>,
    pub id: String,
    pub sound: String,
    pub family: String,
    /// The length of one play, in frames of the output.
    pub length: Option<u64>,
    pub stream: Option<Streamed>,
    pub grouping: Grouping,
    pub plays: Plays,
    pub state: VoiceState,
    pub highest_pitch: f32,
    /// The voice that it is queued behind.
    pub after: Option<VoiceId>,
    pub started: bool,
}

impl Voice {
    /// Whether commands can still steer it.
    pub fn is_live(&self) -> bool {
        matches!(self.state, VoiceState::Playing | VoiceState::Paused(_))
    }

    pub fn is_endless(&self) -> bool {
        matches!(self.state, VoiceState::Paused(_)) || self.is_live() && self.plays == Plays::Forever
    }

    pub fn steer(&mut self, order: VoiceOrder, fade: Option<Time>, out: &mut Outbox) {
        let fade = out.clock.ramp(fade, self.started);
        self.state = match (order, self.state) {
            (VoiceOrder::Stop, VoiceState::Playing | VoiceState::Fading)
                if fade > out.clock.ramp(None, true) =>
            {
                VoiceState::Fading
            }
            (VoiceOrder::Stop, _) => VoiceState::Cut,
            (VoiceOrder::Pause, VoiceState::Playing) => VoiceState::Paused(out.clock.mixed + fade),
            (VoiceOrder::Resume, VoiceState::Paused(_)) => VoiceState::Playing,
            (_, state) => state,
        };
        out.orders.push_back(Order::Voice { voice: self.link.id, order, fade });
    }

    /// Whether it counts toward the limit of streamed effects.
    pub fn holds_a_stream(&self) -> bool {
        self.holds_a_place() && self.stream.as_ref().is_some_and(|stream| stream.supply.is_limited)
    }

    /// Whether it counts toward the limit of voices.
    pub fn holds_a_place(&self) -> bool {
        self.is_live() || self.state == VoiceState::Fading
    }

    pub fn change(&mut self, shape: VoiceShape, random: &mut Rng) -> VoiceChange {
        let pitch = shape.pitch.map(|pitch| pitch.draw(random));
        self.highest_pitch = self.highest_pitch.max(pitch.unwrap_or(0.0));
        if let Some(stream) = &self.stream {
            stream.provide_for(self.highest_pitch);
        }
        VoiceChange {
            gain: shape.volume.map(|volume| volume.draw(random).amplitude()),
            pan: shape.pan.map(|pan| pan.draw(random)),
            pitch: pitch.map(|ratio| Pitch::new(ratio, self.highest_pitch)),
            at: shape.xyz.map(|xyz| xyz.0),
        }
    }

    pub fn check_seek(&self, frame: u64, rate: u32) -> Outcome {
        if self.stream.as_ref().is_some_and(|stream| !stream.can_seek()) {
            return Err(Failure::new("cannot seek in a pipe or a live stream").about(&self.sound));
        }
        check_within(frame, self.length, &self.sound, rate)
    }

    /// A streamed voice needs a new decoder for that.
    pub fn seek(&mut self, frame: u64, fade: Option<Time>, out: &mut Outbox) -> Outcome {
        let Some(stream) = &mut self.stream else {
            self.steer(VoiceOrder::Seek(frame), fade, out);
            return Ok(());
        };
        let (moved, link) = stream.again(self.link.id, self.link.position_at(out.clock.mixed), frame)?;
        *stream = moved;
        self.link = link;
        stream.provide_for(self.highest_pitch);
        out.orders
            .push_back(Order::Relink { link: self.link.clone(), fade: out.clock.ramp(fade, self.started) });
        Ok(())
    }

    pub fn listing(&self, group: Option<String>, heard: u64, rate: u32) -> VoiceListing {
        let position = self.link.position_at(heard);
        VoiceListing {
            id: self.id.clone(),
            sound: self.sound.clone(),
            state: match self.state {
                VoiceState::Paused(_) => "paused",
                _ if self.after.is_some() => "queued",
                _ => "playing",
            }
            .into(),
            position: seconds(
                self.length.and_then(|length| position.checked_rem(length)).unwrap_or(position),
                rate,
            ),
            duration: self.length.map(|length| seconds(length, rate)),
            group,
        }
    }
}

pub(super) fn check_within(frame: u64, length: Option<u64>, name: &str, rate: u32) -> Outcome {
    if let Some(length) = length
        && frame > 0
        && frame >= length
    {
        let end = seconds(length, rate);
        return Err(Failure::new(format!("{name}: that is past its end, which is at {end:.3} s")));
    }
    Ok(())
}
