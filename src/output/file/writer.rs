//! From frames to the bytes of one file, in any format.

use std::borrow::Cow;
use std::fs::File;
use std::path::Path;

use super::ffmpeg::Ffmpeg;
use super::flac::FlacWriter;
use super::wav::WavWriter;
use super::{Bitrate, Encoding, Format, Metadata, Purpose, is_stream, tags};
use crate::audio::Frame;
use crate::base::overwrite::BeingWritten;
use crate::base::{Failure, Outcome};
use crate::output::encoders::opus::{OpusOptions, OpusWriter};

enum Encoder {
    Wav(WavWriter),
    Flac(Box<FlacWriter>),
    Opus(Box<OpusWriter<File>>),
    Ffmpeg(Ffmpeg),
}

/// After a failure it is to be dropped. What it wrote until then stays as it is.
pub struct Writer {
    encoder: Encoder,
    is_mono: bool,
    _being_written: BeingWritten,
}

impl Writer {
    /// Refuses a file that could not be written at any time.
    pub fn check(name: &Path, encoding: &Encoding) -> Outcome {
        let format = Format::of(name);
        if name != "-" && name.is_dir() {
            return Err(Failure::new("it is a directory"));
        }
        if format != Format::Wav && is_stream(name) {
            return Err(Failure::new("not a regular file"));
        }
        match format {
            Format::Wav | Format::Flac | Format::Opus => Ok(()),
            Format::Vorbis | Format::Mp3 | Format::Mp4 => Ffmpeg::try_encoder(format, encoding),
        }
    }

    /// `file` is open at `path`, and empty.
    pub(in crate::output) fn new(
        file: File,
        path: &Path,
        format: Format,
        encoding: &Encoding,
        purpose: Purpose,
    ) -> Outcome<Self> {
        let being_written = BeingWritten::new(&file.metadata()?);
        let metadata = match purpose {
            Purpose::Render => Metadata::default(),
            Purpose::Recording => Metadata::default().with_tags(&encoding.tags),
        };
        let encoder = match format {
            Format::Wav => Encoder::Wav(WavWriter::new(file, encoding, purpose)?),
            Format::Flac => Encoder::Flac(Box::new(FlacWriter::new(file, encoding, &metadata)?)),
            Format::Opus => {
                let options = OpusOptions {
                    rate: encoding.rate,
                    is_mono: encoding.is_mono,
                    bitrate: encoding.bitrate.map(Bitrate::bits),
                    comments: tags::comments(&metadata),
                    is_stream: false,
                };
                Encoder::Opus(Box::new(OpusWriter::new(file, options)?))
            }
            Format::Vorbis | Format::Mp3 | Format::Mp4 => {
                Encoder::Ffmpeg(Ffmpeg::encoder(path, format, encoding, &metadata, purpose)?)
            }
        };
        Ok(Self { encoder, is_mono: encoding.is_mono, _being_written: being_written })
    }

    pub fn write(&mut self, frames: &[Frame]) -> Outcome {
        let is_mono = self.is_mono;
        match &mut self.encoder {
            Encoder::Wav(wav) => wav.write(&samples(frames, is_mono)),
            Encoder::Flac(flac) => flac.write(&samples(frames, is_mono)),
            Encoder::Opus(opus) => opus.write(frames),
            Encoder::Ffmpeg(ffmpeg) => ffmpeg.write(&samples(frames, is_mono)),
        }
    }

    pub fn finish(self) -> Outcome {
        match self.encoder {
            Encoder::Wav(wav) => wav.finish(),
            Encoder::Flac(flac) => flac.finish(),
            Encoder::Opus(opus) => opus.finish().map(drop),
            Encoder::Ffmpeg(mut ffmpeg) => ffmpeg.finish(),
        }
    }
}

fn samples(frames: &[Frame], is_mono: bool) -> Cow<'_, [f32]> {
    if is_mono {
        frames.iter().map(|[left, right]| (left + right) / 2.0).collect()
    } else {
        Cow::Borrowed(frames.as_flattened())
    }
}
