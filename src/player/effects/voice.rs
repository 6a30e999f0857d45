//! The player's view of one voice.

use std::sync::Arc;

use fastrand::Rng;

use super::stream::{Outset, Streamed};
use crate::audio::{Plays, Time, seconds};
use crate::base::{Failure, Outcome};
use crate::command::{Shape, VoiceListing};
use crate::mixer::{Grouping, Order, Pitch, VoiceChange, VoiceId, VoiceLink, VoiceOrder};
use crate::player::outbox::Outbox;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Course {
    Playing,
    /// Its fade ends at this frame.
    Paused(u64),
    /// Stopped with a fade that is long enough to count as sounding.
    Fading,
    Cut,
    Ended(u64),
}

pub(super) struct Voice {
    pub link: Arc<VoiceLink>,
    pub id: String,
    pub sound: String,
    pub family: String,
    /// Of one play, in frames of the output.
    pub length: Option<u64>,
    pub stream: Option<Streamed>,
    pub grouping: Grouping,
    pub plays: Plays,
    pub course: Course,
    pub highest_pitch: f32,
    /// The voice that it is queued behind.
    pub after: Option<VoiceId>,
    pub started: bool,
}

impl Voice {
    /// Whether commands can still steer it.
    pub fn is_live(&self) -> bool {
        matches!(self.course, Course::Playing | Course::Paused(_))
    }

    pub fn is_endless(&self) -> bool {
        matches!(self.course, Course::Paused(_)) || self.is_live() && self.plays == Plays::Forever
    }

    pub fn steer(&mut self, order: VoiceOrder, fade: Option<Time>, out: &mut Outbox) {
        let fade = out.clock.ramp(fade, self.started);
        self.course = match (order, self.course) {
            (VoiceOrder::Stop, Course::Playing | Course::Fading) if fade > out.clock.ramp(None, true) => {
                Course::Fading
            }
            (VoiceOrder::Stop, _) => Course::Cut,
            (VoiceOrder::Pause, Course::Playing) => Course::Paused(out.clock.mixed + fade),
            (VoiceOrder::Resume, Course::Paused(_)) => Course::Playing,
            (_, course) => course,
        };
        out.orders.push_back(Order::Voice { voice: self.link.id, order, fade });
    }

    /// Whether it counts toward the limit of voices.
    pub fn holds_a_place(&self) -> bool {
        self.is_live() || self.course == Course::Fading
    }

    pub fn change(&mut self, shape: Shape, random: &mut Rng) -> VoiceChange {
        let pitch = shape.pitch.map(|pitch| pitch.draw(random));
        self.highest_pitch = self.highest_pitch.max(pitch.unwrap_or(0.0));
        self.stream.iter().for_each(|stream| stream.provide_for(self.highest_pitch));
        VoiceChange {
            gain: shape.volume.map(|volume| volume.draw(random).amplitude()),
            pan: shape.pan.map(|pan| pan.draw(random)),
            pitch: pitch.map(|ratio| Pitch::new(ratio, self.highest_pitch)),
            at: shape.xyz.map(|xyz| xyz.0),
        }
    }

    pub fn check_seek(&self, frame: u64, rate: u32) -> Outcome {
        match self.stream.as_ref().is_none_or(Streamed::can_seek) {
            true => within(frame, self.length, &self.sound, rate),
            false => Err(Failure::new("cannot seek in a pipe or a live stream").about(&self.sound)),
        }
    }

    /// A streamed voice needs a new decoder for that.
    pub fn seek(&mut self, frame: u64, fade: Option<Time>, out: &mut Outbox) -> Outcome {
        let Some(stream) = &mut self.stream else {
            self.steer(VoiceOrder::Seek(frame), fade, out);
            return Ok(());
        };
        let play = self.link.position_at(out.clock.mixed).checked_div(self.length.unwrap_or(0)).unwrap_or(0);
        let play = play.min(self.plays.count().map_or(u64::MAX, |plays| plays - 1));
        (*stream, self.link) =
            stream.again(Outset { voice: self.link.id, plays: self.plays, play, frame })?;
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
            state: match self.course {
                Course::Paused(_) => "paused",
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

pub(super) fn within(frame: u64, length: Option<u64>, name: &str, rate: u32) -> Outcome {
    match length.filter(|&length| frame >= length && frame > 0) {
        None => Ok(()),
        Some(length) => Err(Failure::new(format!(
            "{name}: that is past its end, which is at {:.3} s",
            seconds(length, rate)
        ))),
    }
}
