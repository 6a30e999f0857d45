//! What is known of a track. `library::describe` finds it out.

use super::{Details, Measured};
use crate::audio::seconds;
use crate::decode::{Survey, Tags};
use crate::source::Location;

#[derive(Clone, Debug, Default)]
pub struct Description {
    pub tags: Tags,
    /// The seconds that one play lasts.
    pub duration: Option<f64>,
    pub format: Option<AudioFormat>,
    pub measured: Option<Measured>,
    /// The picture that its feed or its web page names.
    pub cover: Option<Location>,
}

/// The audio of a source, whichever part of it is played.
#[derive(Clone, Debug)]
pub struct AudioFormat {
    pub codec: String,
    pub rate: u32,
    pub channels: usize,
    /// In frames.
    pub length: Option<u64>,
    /// Whether it is radio, which never ends.
    pub is_live: bool,
}

impl AudioFormat {
    /// In seconds.
    pub fn duration(&self) -> Option<f64> {
        Some(seconds(self.length?, self.rate.max(1)))
    }
}

impl From<Survey> for Description {
    fn from(Survey { codec, rate, channels, length, tags }: Survey) -> Self {
        let format = AudioFormat { codec, rate, channels, length, is_live: false };
        Self { tags, duration: format.duration(), format: Some(format), ..Self::default() }
    }
}

impl From<&Details> for Description {
    fn from(details: &Details) -> Self {
        let facts = &details.facts;
        let format = AudioFormat {
            codec: facts.codec.clone(),
            rate: facts.rate,
            channels: facts.channels,
            length: facts.length,
            is_live: facts.live,
        };
        Self {
            tags: facts.tags.clone(),
            duration: details.duration(),
            format: Some(format),
            ..Self::default()
        }
    }
}
