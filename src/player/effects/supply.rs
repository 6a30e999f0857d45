//! All that a streamed voice needs to start, and to start again elsewhere.

use std::sync::Arc;

use super::reader::{SoundReader, length_of};
use super::recipe::Recipe;
use crate::audio::{Frame, Plays, Time};
use crate::base::{Failure, Outcome};
use crate::decode::Decoder;
use crate::track::{Clip, Cut, TrackOptions};

/// A sound in memory needs a head only for as long as its thread takes to start.
const HEAD_FROM_MEMORY: Time = Time::millis(500);

#[derive(Clone)]
pub struct Supply {
    /// A pipe has none.
    pub(super) recipe: Option<Recipe>,
    pub(super) cut: Option<TrackOptions>,
    /// The length of one play, in frames of the output. A cut is one play, with all of its loops.
    pub(super) length: Option<u64>,
    pub(super) head: Option<Arc<Head>>,
    /// Whether it counts toward the limit of streamed effects. A sound that would fit in memory does not.
    pub(super) is_limited: bool,
}

impl Supply {
    /// For a decoder that goes on to the voice's thread. A cut that does not fit it is refused now.
    pub(super) fn of_decoder(
        decoder: Box<Decoder>,
        recipe: Option<Recipe>,
        cut: Option<TrackOptions>,
        rate: u32,
    ) -> Outcome<(Self, Box<Decoder>)> {
        let trial = Cut::with_options(decoder, cut.unwrap_or_default(), None, rate)?;
        let supply = Self { recipe, cut, length: length_of(&trial, rate), head: None, is_limited: true };
        Ok((supply, trial.source))
    }

    /// For a cut of a sound that is in memory at its own rate.
    pub(super) fn of_clip(clip: Clip, cut: TrackOptions, rate: u32) -> Outcome<Self> {
        let reader = SoundReader::new(Box::new(clip.clone()), Some(cut), rate)?;
        let length = reader.length();
        let head = Some(Arc::new(Head::read(reader, 0, HEAD_FROM_MEMORY.frames(rate))?));
        Ok(Self { recipe: Some(Recipe::Memory(clip)), cut: Some(cut), length, head, is_limited: false })
    }

    pub(super) fn is_endless(&self) -> bool {
        self.cut.is_some_and(|cut| cut.plays == Some(Plays::Forever))
    }

    /// All of its frames, if its head holds them. Such a voice needs no thread.
    pub(super) fn whole(&self) -> Option<Arc<Vec<Frame>>> {
        let head = self.head.as_ref()?;
        let is_whole = head.first == 0 && self.length == Some(head.frames.len() as u64);
        if is_whole { Some(head.frames.clone()) } else { None }
    }
}

/// The frames that a voice starts with. They play while its thread opens the sound.
pub(super) struct Head {
    /// The place of the first within the play.
    pub first: u64,
    pub frames: Arc<Vec<Frame>>,
}

impl Head {
    pub fn read(mut reader: SoundReader, first: u64, count: u64) -> Outcome<Self> {
        let count = count as usize;
        let mut frames = Vec::with_capacity(count);
        reader.begin(first)?;
        while frames.len() < count
            && let Some(block) = reader.next()?
        {
            frames.extend(&block[..block.len().min(count - frames.len())]);
        }
        if frames.is_empty() && first == 0 {
            return Err(Failure::no_audio());
        }
        frames.shrink_to_fit();
        Ok(Self { first, frames: Arc::new(frames) })
    }
}
