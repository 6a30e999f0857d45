//! A file that is written in real time. It cannot be made again, so nothing here removes or replaces one.
//!
//! It is written in place, and a file that already had its name is renamed. Its files are named by counting
//! frames, so a slow disk does not move the cut between two of them.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use rustix::fs::Access;

use super::{NowPlaying, Plugin};
use crate::audio::{Frame, Time};
use crate::base::{Exit, Failure, Outcome, unix_time};
use crate::output::file::{AudioWriter, Purpose, follow_links, is_stream, open_stream, set_aside};
use crate::output::{EncoderSettings, FileFormat, NameTemplate};

const RETRY_INTERVAL: Duration = Duration::from_secs(2);
/// After a failure the disk must take this much, or each try would leave a file with no sound in it.
const PROBE_BYTES: usize = 8 << 10;

pub(super) struct Recording {
    template: NameTemplate,
    encoding: EncoderSettings,
    clock: FrameClock,
    /// The open file, and the name that it was opened under.
    file: Option<(AudioWriter, PathBuf)>,
    has_failed: bool,
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The reader of a render may have had enough, but one that leaves a live output takes it off the air.
fn with_cause(failure: Failure) -> Failure {
    if failure.exit == Exit::Done { Failure::new("its reader has gone") } else { failure }
}

impl Recording {
    pub fn new(name: &Path, encoding: &EncoderSettings) -> Outcome<Self> {
        let recording = Self {
            template: NameTemplate::new(name),
            encoding: encoding.clone(),
            clock: FrameClock::now(encoding.rate),
            file: None,
            has_failed: false,
        };
        let first = recording.template.now();
        AudioWriter::check(&first, encoding)?;
        if !is_stream(&first) {
            let path = recording.locate(&first)?;
            // With the dot, a file that stands where the folder should is refused too.
            rustix::fs::access(folder_of(&path).join("."), Access::WRITE_OK).map_err(io::Error::from)?;
        }
        Ok(recording)
    }

    /// Where the file of this name lies. A name with a time in it has its folders made.
    fn locate(&self, name: &Path) -> io::Result<PathBuf> {
        if self.template.has_time() {
            fs::create_dir_all(folder_of(name))?;
        }
        Ok(follow_links(name))
    }

    fn start_file(&mut self, name: PathBuf) -> Outcome {
        let (file, path) = if is_stream(&name) {
            (open_stream(&name)?, name.clone())
        } else {
            let path = self.locate(&name)?;
            (self.create(&path)?, path)
        };
        let writer =
            AudioWriter::new(file, &path, FileFormat::of(&name), &self.encoding, Purpose::Recording)?;
        self.file = Some((writer, name));
        self.has_failed = false;
        Ok(())
    }

    fn create(&self, path: &Path) -> Outcome<File> {
        if self.has_failed {
            tempfile::tempfile_in(folder_of(path))?.write_all(&[0; PROBE_BYTES])?;
        }
        match fs::metadata(path) {
            // The try that failed has left it.
            Ok(earlier) if self.has_failed && earlier.len() == 0 => {
                return Ok(File::options().write(true).open(path)?);
            }
            Ok(_) => {
                set_aside(path).map_err(|error| Failure::io("cannot rename the earlier file", &error))?
            }
            Err(_) => {}
        }
        Ok(File::create_new(path)?)
    }

    fn write_to_file(&mut self, frames: &[Frame]) -> Outcome {
        let Some((writer, _)) = &mut self.file else { return Ok(()) };
        let written = writer.write(frames);
        if written.is_err() {
            self.file = None;
        }
        written.map_err(with_cause)
    }
}

impl Plugin for Recording {
    fn open(&mut self, _: &NowPlaying) -> Outcome {
        self.clock = FrameClock::now(self.encoding.rate);
        self.start_file(self.template.at(self.clock.local_time()))
    }

    fn write(&mut self, mut frames: &[Frame]) -> Outcome {
        if !self.template.has_time() {
            return self.write_to_file(frames);
        }
        while !frames.is_empty() {
            let name = self.template.at(self.clock.local_time());
            if self.file.as_ref().is_none_or(|(_, open)| *open != name) {
                self.close()?;
                self.start_file(name)?;
            }
            let (this_second, later) = frames.split_at(frames.len().min(self.clock.frames_to_next_second()));
            self.write_to_file(this_second)?;
            self.clock.advance(this_second.len(), FrameClock::now(self.encoding.rate));
            frames = later;
        }
        Ok(())
    }

    fn close(&mut self) -> Outcome {
        self.file.take().map_or(Ok(()), |(writer, _)| writer.finish()).map_err(with_cause)
    }

    /// Only a name with a time in it is meant to go on for ever, in as many files as that takes.
    fn retry_after(&mut self) -> Option<Duration> {
        self.has_failed = true;
        if self.template.has_time() { Some(RETRY_INTERVAL) } else { None }
    }
}

/// The time of the next frame. It counts frames, as those may have waited for a slow disk.
#[derive(Clone, Copy)]
struct FrameClock {
    /// Counted from the Unix epoch.
    frame: u64,
    rate: u64,
}

impl FrameClock {
    /// Frames wait for a minute at most. So if they seem later, the computer has slept or its clock was set.
    const MAX_SECONDS_LATE: u64 = 90;
    const MAX_SECONDS_EARLY: u64 = 10;
    /// It makes up for a sound card's drift by one frame in this many.
    const CORRECTION: u64 = 500;

    fn now(rate: u32) -> Self {
        let elapsed = unix_time();
        let within_second = Time::from(Duration::from_nanos(elapsed.subsec_nanos().into())).frames(rate);
        Self { frame: elapsed.as_secs() * u64::from(rate) + within_second, rate: rate.into() }
    }

    fn local_time(self) -> DateTime {
        let second = Timestamp::from_second((self.frame / self.rate) as i64).unwrap_or(Timestamp::MAX);
        TimeZone::system().to_datetime(second)
    }

    fn frames_to_next_second(self) -> usize {
        (self.rate - self.frame % self.rate) as usize
    }

    fn advance(&mut self, frames: usize, wall: Self) {
        let frames = frames as u64;
        let late = wall.frame.saturating_sub(self.frame);
        let early = self.frame.saturating_sub(wall.frame);
        if late > Self::MAX_SECONDS_LATE * self.rate || early > Self::MAX_SECONDS_EARLY * self.rate {
            self.frame = wall.frame;
        } else if late > self.rate {
            self.frame += frames + frames / Self::CORRECTION;
        } else if early > self.rate {
            self.frame += frames - frames / Self::CORRECTION;
        } else {
            self.frame += frames;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(frame: u64) -> FrameClock {
        FrameClock { frame, rate: 1000 }
    }

    #[test]
    fn the_clock_counts_frames_leans_toward_the_wall_and_jumps_after_a_sleep() {
        for (wall, next) in [(50_900, 50_500), (55_000, 50_501), (45_000, 50_499), (900_000, 900_000), (7, 7)]
        {
            let mut clock = at(50_000);
            clock.advance(500, at(wall));
            assert_eq!(clock.frame, next);
        }
    }
}
