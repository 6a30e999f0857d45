//! Audio files, in the format that their names choose.
//!
//! A [`AudioWriter`] turns frames into the bytes of one file. A render and a recording differ in what they
//! do around it: a render can be made again, so it appears only once it is whole, and a recording
//! cannot, so it is under its name from the start.

mod render;

mod writer;

mod flac;
mod wav;

mod tags;

mod ffmpeg;

mod format;
mod metadata;
mod names;
mod samples;

pub use format::{Bitrate, FileFormat};
pub use metadata::{Chapter, Metadata, TagValue};
pub use names::NameTemplate;
pub(super) use names::{follow_links, is_stream, open_stream, set_aside};
pub use render::RenderedFiles;
pub use samples::SampleFormat;
pub(super) use writer::AudioWriter;

/// How frames become bytes, as far as the user has said.
#[derive(Clone, Debug)]
pub struct EncoderSettings {
    pub rate: u32,
    pub bitrate: Option<Bitrate>,
    pub sample_format: Option<SampleFormat>,
    /// Whether a file has one channel, the mean of the two.
    pub is_mono: bool,
    pub tags: Vec<TagValue>,
}

impl EncoderSettings {
    fn channels(&self) -> u8 {
        if self.is_mono { 1 } else { 2 }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// It is tagged once it is complete, as only then are its chapters known.
    Render,
    /// It holds nothing back, and can be played wherever it breaks off.
    Recording,
}
