//! How a sound is opened, for the first time or again.

use std::sync::{Arc, Mutex};

use super::catalogue::SoundAddress;
use crate::base::{Failure, Outcome, lock};
use crate::decode::{Decoder, ReadOptions};
use crate::source::{Input, Location, ReadContext};
use crate::track::{Clip, FrameSource, Opened};

pub(super) type BoxedFrameSource = Box<dyn FrameSource + Send>;

#[derive(Clone)]
pub(super) enum Recipe {
    Address { address: SoundAddress, reading: ReadOptions },
    File(Arc<HeldFile>),
    Memory(Clip),
}

impl Recipe {
    pub fn open(&self, context: &Arc<ReadContext>) -> Outcome<BoxedFrameSource> {
        Ok(match self {
            Self::Address { address, reading } => open_address(address, *reading, context)?,
            Self::File(file) => open_input(file.input()?, &file.location.extension(), file.reading)?,
            Self::Memory(clip) => Box::new(clip.clone()),
        })
    }
}

/// A local file that stays open once it has been opened, so that its voice outlives its name.
pub(super) struct HeldFile {
    location: Location,
    reading: ReadOptions,
    input: Mutex<Option<Input>>,
}

impl HeldFile {
    pub fn new(location: Location, reading: ReadOptions) -> Self {
        Self { location, reading, input: Mutex::default() }
    }

    /// The file from its first byte.
    pub fn input(&self) -> Outcome<Input> {
        let mut held = lock(&self.input);
        if held.is_none() {
            *held = Some(Input::open(&self.location, &Arc::default())?);
        }
        held.as_ref().and_then(Input::second_reader).ok_or(Failure::new("it is no longer a plain file"))
    }
}

pub(super) fn open_address(
    address: &SoundAddress,
    reading: ReadOptions,
    context: &Arc<ReadContext>,
) -> Outcome<Box<Decoder>> {
    match address {
        SoundAddress::BuiltIn(place) => {
            open_input(Input::from_bytes(SoundAddress::built_in_bytes(*place)), "", ReadOptions::default())
        }
        SoundAddress::At(location) => {
            open_input(Input::open(location, context)?, &location.extension(), reading)
        }
    }
}

pub(super) fn open_input(input: Input, extension: &str, reading: ReadOptions) -> Outcome<Box<Decoder>> {
    match Opened::from_input(input, extension, reading)? {
        Opened::Audio(decoder) => Ok(decoder),
        Opened::List(..) => Err(Failure::new("a playlist is not a sound; play it with `segue add`")),
    }
}
