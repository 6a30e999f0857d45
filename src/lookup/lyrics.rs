//! Reads lyrics on a thread of their own. A look at a file can hang, and a script asks on the thread that mixes.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use super::info::sole_entry;
use super::turns::FileTurn;
use crate::base::{Failure, Outcome, spawn};
use crate::command::Answer;
use crate::decode::{ReadOptions, survey};
use crate::output::DEFAULT_RATE;
use crate::source::{Encoding, ReadContext};
use crate::track::{Course, Entry, Lyrics, Options};

/// How long the command `lyrics` waits for a disk.
pub const LYRICS_TIMEOUT: Duration = Duration::from_secs(30);

/// Lyrics that are being read, or have been.
pub struct LyricsReading {
    outcome: Arc<OnceLock<Outcome<Lyrics>>>,
    /// Disconnects when the reading has ended.
    ended: Receiver<()>,
    begun: Instant,
    context: Arc<ReadContext>,
}

impl LyricsReading {
    pub fn start(entry: Arc<Entry>) -> Self {
        Self::start_with(entry, Lyrics::of)
    }

    fn start_with(entry: Arc<Entry>, read: fn(&Entry) -> Outcome<Lyrics>) -> Self {
        let (running, ended) = crossbeam_channel::bounded(0);
        let reading = Self { outcome: Arc::default(), ended, begun: Instant::now(), context: Arc::default() };
        let outcome = reading.outcome.clone();
        let context = reading.context.clone();
        let started = spawn("lyrics", move || {
            if let Some(_turn) = FileTurn::wait_for(&entry, &context) {
                let _ = outcome.set(read(&entry));
            }
            drop(running);
        });
        if let Err(failure) = started {
            let _ = reading.outcome.set(Err(failure));
        }
        reading
    }

    /// Waits until `timeout` has passed since the reading began, so a slow one delays only the first who ask.
    pub fn wait(&self, timeout: Duration) -> Option<&Outcome<Lyrics>> {
        let _ = self.ended.recv_deadline(self.begun + timeout);
        self.outcome.get()
    }

    /// The answer to `lyrics`. `position` is that of the play, if the track is playing.
    pub fn answer(&self, course: &Course, position: Option<f64>, timeout: Duration) -> Outcome<Answer> {
        let outcome =
            self.wait(timeout).ok_or(Failure::new("timed out: the lyrics could not be read in time"))?;
        let lyrics = outcome.as_ref().map_err(Failure::clone)?;
        let current = position.and_then(|position| lyrics.place(course, position).line);
        Ok(Answer::Lyrics { index: current.map(|(index, _)| index), lyrics: lyrics.listing(course) })
    }
}

impl Drop for LyricsReading {
    fn drop(&mut self) {
        self.context.abandon();
    }
}

/// The `lyrics` of a source, which needs no player.
pub fn lyrics(
    source: &OsString,
    folder: Option<&Path>,
    encoding: Option<Encoding>,
    timeout: Duration,
) -> Outcome<Answer> {
    let options =
        Options { reading: ReadOptions { encoding, ..ReadOptions::default() }, ..Options::default() };
    let entry = sole_entry(source, folder, options)?;
    let course = Course::of(&entry, None, DEFAULT_RATE);
    LyricsReading::start_with(entry, of_named_source).answer(&course, None, timeout)
}

/// What cannot have lyrics is a mistake when it is named, and is not just a song without them.
fn of_named_source(entry: &Entry) -> Outcome<Lyrics> {
    let Some(path) = entry.location.path() else {
        return Err(entry.blame(Failure::new("lyrics are read only from local files")));
    };
    if !path.metadata().map_err(|error| entry.blame(error.into()))?.is_file() {
        return Err(entry.blame(Failure::new("not a regular file; name one track")));
    }
    let lyrics = Lyrics::of(entry)?;
    if lyrics.is_empty() {
        survey(path, None).map_err(|failure| entry.blame(failure))?;
    }
    Ok(lyrics)
}
