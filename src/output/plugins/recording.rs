//! A file that is written in real time. It cannot be made again, so nothing here removes or replaces one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{NowPlaying, Plugin};
use crate::audio::Frame;
use crate::base::{Exit, Failure, Outcome};
use crate::output::{Encoding, Sink, create_file};

pub(super) struct Recording {
    path: PathBuf,
    encoding: Encoding,
    file: Option<Box<dyn Sink + Send>>,
}

impl Recording {
    pub fn new(path: &Path, encoding: &Encoding) -> Outcome<Self> {
        Ok(Self { path: path.into(), encoding: encoding.clone(), file: None })
    }
}

/// The reader of a render may have had enough, but one that leaves a live output takes it off the air.
fn with_cause(failure: Failure) -> Failure {
    if failure.exit == Exit::Done { Failure::new("its reader has gone") } else { failure }
}

impl Plugin for Recording {
    fn open(&mut self, _: &NowPlaying) -> Outcome {
        self.file = Some(create_file(&self.path, &self.encoding)?);
        Ok(())
    }

    fn write(&mut self, frames: &[Frame]) -> Outcome {
        let Some(file) = &mut self.file else { return Ok(()) };
        file.write(frames).and_then(|()| file.pass_on()).map_err(with_cause)
    }

    fn close(&mut self) -> Outcome {
        self.file.take().map_or(Ok(()), |mut file| file.finish()).map_err(with_cause)
    }

    fn retry_after(&mut self) -> Option<Duration> {
        None
    }
}
