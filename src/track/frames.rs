//! A source of frames: a decoder, a sound in memory or a station. A [`Cut`](super::Cut) plays any of them.

use std::sync::Arc;
use std::time::Duration;

use super::loudness::Measurement;
use super::{Entry, Listing, Measured};
use crate::audio::{Frame, Level};
use crate::base::Outcome;
use crate::decode::{Decoder, Facts, ReplayGain, Tags};
use crate::source::ReadContext;

/// What a source says that it is playing.
#[derive(Clone)]
pub struct Title {
    pub tags: Tags,
    /// The file that a station's fallback is playing. It is `None` for the source's own sound.
    pub file: Option<Box<Listing>>,
}

impl From<Tags> for Title {
    fn from(tags: Tags) -> Self {
        Self { tags, file: None }
    }
}

pub trait FrameSource {
    fn facts(&self) -> &Facts;

    /// The next frames, never an empty slice, and the place of the first. `None` is the end.
    fn next(&mut self) -> Outcome<Option<(u64, &[Frame])>>;

    /// Makes the next frames start at `frame`. Every source can go forward.
    fn seek(&mut self, frame: u64) -> Outcome;

    /// Whether it can also go back.
    fn can_seek(&self) -> bool;

    /// Whether it goes on whatever happens, as a station that fills its gaps does.
    fn never_ends(&self) -> bool {
        false
    }

    /// Replaces an estimated length with the exact one, if that can be found.
    fn measure_length(&mut self) {}

    /// The loudness of all of it, if that can be measured within the timeout. `entry` is what it plays.
    fn loudness(
        &self,
        _entry: &Arc<Entry>,
        _timeout: Option<Duration>,
        _context: &ReadContext,
    ) -> Option<Measured> {
        None
    }

    /// A title that has begun since the last call.
    fn take_new_title(&mut self) -> Option<Title> {
        None
    }

    /// What was wrong with the stretch read since the last call.
    fn take_damage(&mut self) -> Option<String> {
        None
    }
}

/// The amplitude that ReplayGain gives a source with these tags. Only `auto` uses a measurement.
pub fn replay_gain(tags: &Tags, measured: Option<Measured>, mode: ReplayGain, preamp: Level) -> f32 {
    let loudness = match measured {
        Some(measured) if mode == ReplayGain::Auto => measured.replay_gain(),
        _ => tags.replay_gain(mode),
    };
    loudness.amplitude(preamp.amplitude())
}

impl FrameSource for Decoder {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn next(&mut self) -> Outcome<Option<(u64, &[Frame])>> {
        Decoder::next(self)
    }

    fn seek(&mut self, frame: u64) -> Outcome {
        Decoder::seek(self, frame)
    }

    fn can_seek(&self) -> bool {
        Decoder::can_seek(self)
    }

    fn measure_length(&mut self) {
        self.measure();
    }

    fn loudness(
        &self,
        entry: &Arc<Entry>,
        timeout: Option<Duration>,
        context: &ReadContext,
    ) -> Option<Measured> {
        if !self.can_seek() {
            return None;
        }
        Measurement::wait_for(entry, self.facts.stamp, timeout, context)
    }

    fn take_new_title(&mut self) -> Option<Title> {
        self.take_new_tags().map(Title::from)
    }

    fn take_damage(&mut self) -> Option<String> {
        Decoder::take_damage(self)
    }
}
