//! A sleep timer. There is one to stop and one to pause.

use crate::audio::Time;
use crate::command::After;
use crate::player::clock::Clock;

#[derive(Clone, Copy, Default)]
pub enum Timer {
    #[default]
    Off,
    /// At this frame of `now`.
    At {
        frame: u64,
        fade: Option<Time>,
    },
    AfterTrack {
        fade: Option<Time>,
    },
}

impl Timer {
    pub fn new(after: After, fade: Option<Time>, clock: Clock) -> Self {
        match after {
            After::Time(time) => Self::At { frame: clock.now + clock.frames(time), fade },
            After::Track => Self::AfterTrack { fade },
            After::Off => Self::Off,
        }
    }

    pub fn frame(self) -> Option<u64> {
        if let Self::At { frame, .. } = self { Some(frame) } else { None }
    }

    pub fn is_after_track(self) -> bool {
        matches!(self, Self::AfterTrack { .. })
    }

    /// The fade before the end of the track.
    pub fn last_fade(self) -> Option<Time> {
        if let Self::AfterTrack { fade } = self { fade } else { None }
    }

    /// If its time has come, it is off from now on, and this gives its fade.
    pub fn take_due(&mut self, now: u64) -> Option<Option<Time>> {
        let Self::At { frame, fade } = *self else { return None };
        (frame <= now).then(|| (*self = Self::Off, fade).1)
    }

    /// For when the track is over. Returns whether it was waiting for that.
    pub fn take_after_track(&mut self) -> bool {
        self.is_after_track().then(|| *self = Self::Off).is_some()
    }
}
