//! Writes FLAC.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use flac_codec::encode::{FlacSampleWriter, Options};

use super::samples::Quantiser;
use super::{EncoderSettings, Metadata};
use crate::base::{Failure, Outcome, lock};

pub(super) struct FlacWriter {
    encoder: FlacSampleWriter<SharedSpool>,
    spool: SharedSpool,
    quantiser: Quantiser,
}

fn in_words(error: flac_codec::Error) -> Failure {
    match error {
        flac_codec::Error::Io(error) => error.into(),
        other => Failure::new(other),
    }
}

impl FlacWriter {
    pub fn new(file: File, encoding: &EncoderSettings, metadata: &Metadata) -> Outcome<Self> {
        let quantiser = Quantiser::new(encoding.sample_format.unwrap_or_default());
        let mut options = Options::default();
        for tag in &metadata.tags {
            options = options.tag(&tag.name.spelt(), &tag.text);
        }
        let spool = SharedSpool(Arc::new(Mutex::new(Spool { file: Some(file), pending: Vec::new() })));
        let channels = encoding.channels();
        let encoder =
            FlacSampleWriter::new(spool.clone(), options, encoding.rate, quantiser.bits, channels, None);
        Ok(Self { encoder: encoder.map_err(in_words)?, spool, quantiser })
    }

    pub fn write(&mut self, samples: &[f32]) -> Outcome {
        let numbers = Vec::from_iter(samples.iter().map(|&sample| self.quantiser.round(sample)));
        self.encoder.write(&numbers).map_err(in_words)?;
        Ok(self.spool.pass_on()?)
    }

    pub fn finish(self) -> Outcome {
        self.encoder.finalize().map_err(in_words)?;
        Ok(self.spool.pass_on()?)
    }
}

/// Holds the encoder's bytes until they are whole blocks, so that the file never ends within one.
struct Spool {
    /// It is given up after a failure, or the encoder would state a length that the file does not have.
    file: Option<File>,
    pending: Vec<u8>,
}

/// The encoder does not lend out what it writes to.
#[derive(Clone)]
struct SharedSpool(Arc<Mutex<Spool>>);

impl SharedSpool {
    fn pass_on(&self) -> io::Result<()> {
        let mut spool = lock(&self.0);
        let Some(mut file) = spool.file.take() else { return Ok(()) };
        let whole = file.stream_position()?;
        if let Err(error) = file.write_all(&spool.pending) {
            // The header is written last, over the first, and must not take the sound with it.
            if whole > 0 {
                let _ = file.set_len(whole);
            }
            return Err(error);
        }
        spool.pending.clear();
        spool.file = Some(file);
        Ok(())
    }
}

impl Write for SharedSpool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(&self.0).pending.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for SharedSpool {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.pass_on()?;
        lock(&self.0).file.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.seek(place)
    }
}
