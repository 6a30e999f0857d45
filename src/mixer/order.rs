//! What the player can ask of the mixer. All frames here are counted at the player's rate.

use std::sync::Arc;

use super::{MixerTrack, Pitch, Point, Section, Timebase, VoiceLink, VoiceStart};
use crate::audio::Speed;

/// One unbroken pass of a track or a jingle through the mixer. A seek starts a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlayId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub struct VoiceId(pub u64);

/// A track on its way to the mixer, which takes it out before it applies the order.
pub struct Delivery {
    pub(super) id: PlayId,
    pub(super) track: Option<Box<MixerTrack>>,
}

impl From<Box<MixerTrack>> for Delivery {
    fn from(track: Box<MixerTrack>) -> Self {
        Self { id: track.start.id, track: Some(track) }
    }
}

/// A copy only names the track, which is all that the mixer needs to apply the order again.
impl Clone for Delivery {
    fn clone(&self) -> Self {
        Self { id: self.id, track: None }
    }
}

#[derive(Clone)]
pub enum Order {
    /// Plays the track after those already lined up.
    Append(Delivery),
    /// Drops a track from the line-up, or fades it out if it has started.
    Withdraw {
        track: PlayId,
        fade: u64,
    },
    TrackGain {
        track: PlayId,
        gain: f32,
        fade: u64,
    },
    /// Fades a track over the frames before it has played `end`, both in its own time. A `fade` of 0 takes that back.
    FadeToEnd {
        track: PlayId,
        end: u64,
        fade: u64,
    },
    Pause {
        paused: bool,
        fade: u64,
    },
    /// The tracks that are sounding end with the fade of the pause, and the pause is over for the others.
    HandOverPause,
    Volume {
        gain: f32,
        fade: u64,
    },
    Crossfade(u64),
    /// At an exact pace, a track stops once it has played so far if its successor is still being opened.
    AwaitNext {
        track: PlayId,
        played: Option<u64>,
    },
    /// That of the tracks that have none of their own.
    Speed(Speed),
    TrackSpeed {
        track: PlayId,
        speed: Speed,
    },
    /// One filter of the next `Equalise`. They come one by one, so that an order stays small.
    Section(Section),
    Equalise {
        gain: f64,
        fade: u64,
    },
    /// Cuts the music after this many more frames of it.
    Limit(u64),
    /// The gain of music and effects together.
    Master {
        gain: f32,
        fade: u64,
    },
    StartVoice(VoiceStart),
    Voice {
        voice: VoiceId,
        order: VoiceOrder,
        fade: u64,
    },
    /// Stops every voice, also those whose end a script has been told of ahead of time.
    StopVoices {
        fade: u64,
    },
    /// The seek of a streamed voice: it goes on with this stream.
    Relink {
        link: Arc<VoiceLink>,
        fade: u64,
    },
    EffectsVolume {
        gain: f32,
        fade: u64,
    },
    Listener {
        at: Option<Point>,
        facing: Option<Point>,
        fade: u64,
    },
}

/// What an order acts on.
#[derive(PartialEq)]
enum OrderTarget {
    Music,
    Voice(VoiceId),
    AllVoices,
}

impl Order {
    /// The same order with its lengths in the output's frames. A place in a sound stays as it is.
    pub(super) fn in_output_frames(mut self, timebase: Timebase) -> Self {
        let convert = |frames: &mut u64| *frames = timebase.output_length(*frames);
        match &mut self {
            Self::Withdraw { fade, .. }
            | Self::TrackGain { fade, .. }
            | Self::Pause { fade, .. }
            | Self::Volume { fade, .. }
            | Self::Equalise { fade, .. }
            | Self::Master { fade, .. }
            | Self::Voice { fade, .. }
            | Self::StopVoices { fade }
            | Self::Relink { fade, .. }
            | Self::EffectsVolume { fade, .. }
            | Self::Listener { fade, .. } => convert(fade),
            Self::FadeToEnd { end, fade, .. } => {
                convert(end);
                convert(fade);
            }
            Self::Crossfade(frames) | Self::Limit(frames) => convert(frames),
            Self::AwaitNext { played, .. } => {
                if let Some(played) = played {
                    convert(played);
                }
            }
            Self::StartVoice(start) => {
                convert(&mut start.fade_in);
                start.group_gain = timebase.output_ramp(start.group_gain);
            }
            Self::Append(_)
            | Self::HandOverPause
            | Self::Speed(_)
            | Self::TrackSpeed { .. }
            | Self::Section(_) => {}
        }
        self
    }

    fn target(&self) -> OrderTarget {
        match self {
            Self::StartVoice(VoiceStart { link, .. }) | Self::Relink { link, .. } => {
                OrderTarget::Voice(link.id)
            }
            Self::Voice { voice, .. } => OrderTarget::Voice(*voice),
            Self::StopVoices { .. } | Self::EffectsVolume { .. } | Self::Listener { .. } => {
                OrderTarget::AllVoices
            }
            _ => OrderTarget::Music,
        }
    }

    pub(super) fn is_for_voices(&self) -> bool {
        self.target() != OrderTarget::Music
    }

    /// Whether it matters that this is applied after an order that was given before it.
    pub(super) fn must_follow(&self, earlier: &Self) -> bool {
        let awaited = if let Self::StartVoice(start) = self { start.after } else { None };
        self.target() == earlier.target() || awaited.map(OrderTarget::Voice) == Some(earlier.target())
    }
}

#[derive(Clone, Copy)]
pub enum VoiceOrder {
    Change(VoiceChange),
    GroupGain(f32),
    Pause,
    Resume,
    /// To this frame of the sound.
    Seek(u64),
    Stop,
}

#[derive(Clone, Copy, Default)]
pub struct VoiceChange {
    pub gain: Option<f32>,
    pub pan: Option<f32>,
    pub pitch: Option<Pitch>,
    pub at: Option<Point>,
}
