//! A sleep timer. There is one to stop and one to pause.

use super::play::Play;
use crate::audio::Time;
use crate::command::{After, Fade};
use crate::mixer::PlayId;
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
    /// With no chapter to come, it is like `AfterTrack`.
    AfterChapter {
        fade: Option<Time>,
        /// The play that it watches, and the position at which that one's next chapter starts.
        goal: Option<(PlayId, u64)>,
        /// The frame of `now` at which its fade has to begin.
        due: Option<u64>,
    },
}

impl Timer {
    pub fn new(after: After, fade: Option<Time>, clock: Clock) -> Self {
        match after {
            After::Time(time) => Self::At { frame: clock.now + clock.frames(time), fade },
            After::Track => Self::AfterTrack { fade },
            After::Chapter => Self::AfterChapter { fade, goal: None, due: None },
            After::Off => Self::Off,
        }
    }

    pub fn frame(self) -> Option<u64> {
        if let Self::At { frame, .. } = self { Some(frame) } else { None }
    }

    pub fn is_after_track(self) -> bool {
        matches!(self, Self::AfterTrack { .. })
    }

    pub fn is_after_chapter(self) -> bool {
        matches!(self, Self::AfterChapter { .. })
    }

    /// Whether the next track must not follow.
    pub fn ends_with_track(self) -> bool {
        self.is_after_track() || self.is_after_chapter()
    }

    /// The fade before the end of the track.
    pub fn last_fade(self) -> Option<Time> {
        if let Self::AfterTrack { fade } | Self::AfterChapter { fade, goal: None, .. } = self {
            fade
        } else {
            None
        }
    }

    /// The frame of `now` at which it acts.
    pub fn due(self) -> Option<u64> {
        if let Self::AfterChapter { due, .. } = self { due } else { self.frame() }
    }

    /// Aims at the end of the current track's chapter, so that its fade ends there.
    pub(super) fn follow(&mut self, track: Option<&Play>, clock: Clock) {
        let Self::AfterChapter { fade, goal, due } = self else { return };
        let Some(play) = track else {
            *goal = None;
            *due = None;
            return;
        };
        if goal.is_none_or(|(id, _)| id != play.id) {
            let position = play.position(clock.heard, clock.rate);
            let next = play.chapters().and_then(|chapters| chapters.next_start(position, clock.rate));
            *goal = next.map(|start| (play.id, start));
        }
        let end = goal.and_then(|(_, start)| play.reaches(start, clock.rate));
        *due = end.map(|end| clock.now + end.saturating_sub(clock.mixed + clock.ramp(*fade, true)));
    }

    /// If its time has come, it is off from now on, and this gives its fade.
    pub fn take_due(&mut self, now: u64) -> Option<Fade> {
        let (Self::At { fade, .. } | Self::AfterChapter { fade, .. }) = *self else { return None };
        if self.due()? > now {
            return None;
        }
        *self = Self::Off;
        Some(Fade { time: fade })
    }

    /// For when the track is over. Returns whether it was waiting for that.
    pub fn take_after_track(&mut self) -> bool {
        let was_waiting = self.ends_with_track();
        if was_waiting {
            *self = Self::Off;
        }
        was_waiting
    }
}
