//! A sound that is ready to play, and the ways of getting it ready.

use std::sync::Arc;

use super::catalogue::Address;
use crate::base::{Failure, Outcome};
use crate::decode::{Decoder, ReadOptions};
use crate::source::{Input, Location, Watch};
use crate::track::{Clip, Opened};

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
    pub(super) fn new(address: &Address, frames: Frames) -> Self {
        let name = address.to_string();
        let location = match address {
            Address::BuiltIn(_) => Location::File(name.clone().into()),
            Address::At(location) => location.clone(),
        };
        Self { family: name.clone(), name, location, frames, warning: None }
    }
}

pub enum Frames {
    /// It is never empty. Each voice holds its frames, so their reference count is its use count.
    Whole(Clip),
    /// The recipe opens it again. A pipe has none.
    ToStream(Box<Decoder>, Option<Recipe>),
}

/// How a command wants its sound.
#[derive(Clone, Copy, Debug)]
pub struct Loading {
    pub reading: ReadOptions,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Decoded whole, at the output's rate.
    Whole,
    /// Like `Whole`, but streamed if it is past the limit for a sound in memory.
    StreamedIfLong,
    Streamed,
    /// Decoded whole at its own rate, so that it is cut and resampled as a track is.
    Jingle,
}

/// How to open a sound.
#[derive(Clone)]
pub struct Recipe {
    pub(super) address: Address,
    pub(super) reading: ReadOptions,
}

impl Recipe {
    pub(super) fn open(&self, watch: &Arc<Watch>) -> Outcome<Box<Decoder>> {
        match &self.address {
            Address::BuiltIn(place) => {
                open_input(Input::from_bytes(Address::built_in_bytes(*place)), "", ReadOptions::default())
            }
            Address::At(location) => {
                open_input(Input::open(location, watch)?, &location.extension(), self.reading)
            }
        }
    }
}

pub(super) fn open_input(input: Input, extension: &str, reading: ReadOptions) -> Outcome<Box<Decoder>> {
    match Opened::from_input(input, extension, reading)? {
        Opened::Audio(decoder) => Ok(decoder),
        Opened::List(..) => Err(Failure::new("a playlist is not a sound; play it with `segue add`")),
    }
}
