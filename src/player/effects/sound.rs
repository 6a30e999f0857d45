//! A sound that is ready to play, and the ways of getting it ready.

use super::catalogue::SoundAddress;
use super::supply::Supply;
use crate::audio::Time;
use crate::decode::{Decoder, ReadOptions};
use crate::source::Location;
use crate::track::{Clip, TrackOptions};

pub struct Sound {
    pub name: String,
    /// What was asked for. For a pick from a folder it is the folder, so that they count as one sound.
    pub family: String,
    /// A built-in sound has its name for a path.
    pub location: Location,
    pub frames: Frames,
    /// Damage that was skipped, if it was decoded just now.
    pub warning: Option<String>,
}

impl Sound {
    pub(super) fn new(address: &SoundAddress, frames: Frames) -> Self {
        let name = address.to_string();
        let location = match address {
            SoundAddress::BuiltIn(_) => Location::File(name.clone().into()),
            SoundAddress::At(location) => location.clone(),
        };
        Self { family: name.clone(), name, location, frames, warning: None }
    }
}

pub enum Frames {
    /// It is never empty. Each voice holds its frames, so their reference count is its use count.
    Whole(Clip),
    ToStream {
        supply: Supply,
        /// Without one, the voice's thread opens the sound.
        decoder: Option<Box<Decoder>>,
    },
}

/// How a command wants its sound.
#[derive(Clone, Copy, Debug)]
pub struct Loading {
    pub reading: ReadOptions,
    pub form: SoundForm,
    /// Where a voice will start, so that those frames can be at hand.
    pub start: Time,
    /// The options with which a voice is played as a track would be.
    pub cut: Option<TrackOptions>,
    /// Whether the thread that asks also has to mix.
    pub in_a_hurry: bool,
}

impl Loading {
    pub fn new(reading: ReadOptions, form: SoundForm) -> Self {
        Self { reading, form, start: Time::ZERO, cut: None, in_a_hurry: false }
    }

    /// The form in which it is kept if it is decoded whole.
    pub(super) fn form_in_memory(self) -> SoundForm {
        if self.form == SoundForm::OwnRate || self.cut.is_some() {
            SoundForm::OwnRate
        } else {
            SoundForm::Whole
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SoundForm {
    /// Decoded whole, at the output's rate.
    Whole,
    /// Decoded whole at its own rate, so that it can be cut and then resampled, as a track is.
    OwnRate,
    /// From memory if it is short or is there already, and otherwise streamed.
    StreamedIfLong,
    Streamed,
}
