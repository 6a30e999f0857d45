//! Audio files, in the format that their names choose.

use std::path::Path;

use super::encoded::EncodedFile;
use super::wav::WavFile;
use super::{Bitrate, Format, SampleFormat, Sink};
use crate::audio::Frame;
use crate::base::Outcome;

/// How frames become bytes, as far as the user has said.
#[derive(Clone, Debug)]
pub struct Encoding {
    pub rate: u32,
    pub bitrate: Option<Bitrate>,
    pub sample_format: Option<SampleFormat>,
}

pub fn create_file(path: &Path, encoding: &Encoding) -> Outcome<Box<dyn Sink + Send>> {
    let samples = encoding.sample_format.unwrap_or_default();
    Ok(match Format::of(path) {
        Some(format) => {
            Box::new(EncodedFile::create(path, format, samples, encoding.rate, encoding.bitrate)?)
        }
        None => Box::new(WavFile::new(path, samples, encoding.rate)),
    })
}

/// The files of one render, which all get the same frames.
pub struct Files(pub Vec<Box<dyn Sink + Send>>);

impl Sink for Files {
    fn write(&mut self, frames: &[Frame]) -> Outcome {
        self.0.iter_mut().try_for_each(|file| file.write(frames))
    }

    fn finish(&mut self) -> Outcome {
        self.0.iter_mut().try_for_each(|file| file.finish())
    }

    fn interrupt(&mut self) -> Outcome {
        self.0.iter_mut().try_for_each(|file| file.interrupt())
    }

    fn discard(&mut self) {
        for file in &mut self.0 {
            file.discard();
        }
    }
}
