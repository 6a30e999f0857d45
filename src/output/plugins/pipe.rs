//! Bare `s16le` stereo into a FIFO, whose readers may come and go.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{NowPlaying, Plugin};
use crate::audio::{Frame, quantise};
use crate::base::{Failure, Outcome, system};

/// A pipe takes a write of no more than this whole or not at all, so a reader never gets half a frame.
const ATOMIC_BYTES: usize = 512;
/// After this long, a reader that takes nothing loses sound, so that it is up to date when it goes on.
const READER_TIMEOUT: Timespec = Timespec { tv_sec: 0, tv_nsec: 500_000_000 };
const LOOK_FOR_READER: Duration = Duration::from_millis(50);

pub(super) struct PipeOutput {
    path: PathBuf,
    file: Option<File>,
    is_reader_stalled: bool,
}

fn no_reader() -> Failure {
    Failure::new("nothing is reading it")
}

/// A FIFO opens for writing only while it has a reader, so this is its own for a moment.
fn open_without_a_reader(path: &Path) -> io::Result<File> {
    let _reader = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    File::options().write(true).custom_flags(libc::O_NONBLOCK).open(path)
}

impl PipeOutput {
    pub fn new(path: &Path) -> Outcome<Self> {
        let pipe = Self { path: path.into(), file: None, is_reader_stalled: false };
        pipe.make_fifo()?;
        Ok(pipe)
    }

    /// A reader such as Snapcast may remove its FIFO when it ends.
    fn make_fifo(&self) -> Outcome {
        match fs::metadata(&self.path) {
            Ok(found) if found.file_type().is_fifo() => Ok(()),
            Ok(_) => Err(Failure::usage("it is not a FIFO; to write a file, leave out `pipe:`")),
            Err(_) => Ok(system::make_fifo(&self.path)?),
        }
    }
}

impl Plugin for PipeOutput {
    /// It keeps its end open while it has no reader, as Snapcast leaves at once if it finds no writer.
    fn open(&mut self, _: &NowPlaying) -> Outcome {
        self.make_fifo()?;
        let file = match self.file.take() {
            Some(file) if file.metadata()?.ino() == fs::metadata(&self.path)?.ino() => file,
            _ => open_without_a_reader(&self.path)?,
        };
        let mut state = [PollFd::new(&file, PollFlags::OUT)];
        let _ = poll(&mut state, Some(&Timespec::default()));
        let has_reader = !state[0].revents().contains(PollFlags::ERR);
        self.file = Some(file);
        if has_reader { Ok(()) } else { Err(no_reader()) }
    }

    fn write(&mut self, frames: &[Frame]) -> Outcome {
        let Some(file) = &mut self.file else { return Ok(()) };
        let samples = frames.as_flattened().iter();
        let bytes = Vec::from_iter(samples.flat_map(|&sample| (quantise(sample, 16) as i16).to_le_bytes()));
        for chunk in bytes.chunks(ATOMIC_BYTES) {
            let mut written = file.write(chunk);
            if written.is_err() && !self.is_reader_stalled {
                let _ = poll(&mut [PollFd::new(file, PollFlags::OUT)], Some(&READER_TIMEOUT));
                written = file.write(chunk);
            }
            self.is_reader_stalled = written.is_err();
            match written {
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) if error.kind() == ErrorKind::BrokenPipe => return Err(no_reader()),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// This also drops what the last reader left unread.
    fn close(&mut self) -> Outcome {
        self.file = None;
        self.is_reader_stalled = false;
        Ok(())
    }

    fn retry_after(&mut self) -> Option<Duration> {
        Some(LOOK_FOR_READER)
    }
}
