//! A track's loudness by EBU R128, as it is heard: in stereo, whatever the file has.
//!
//! What was measured of a local file is kept in the cache. That is many small files, so that one more
//! track never means rewriting a large one.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use ebur128::{EbuR128, Mode};
use serde::{Deserialize, Serialize};

use super::{Cut, Entry, FrameSource, Measured, Opened};
use crate::audio::peak;
use crate::base::{Failure, Outcome, files, lock, spawn};
use crate::decode::ReplayGain;
use crate::source::Watch;

const VERSION: u64 = 1;
/// The current track, the next, and one that was left are measured at once. Any older one is given up.
const MAX_AT_ONCE: usize = 3;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Default, Serialize, Deserialize)]
struct CacheFile {
    version: u64,
    /// By the file and the stretch of it, with the file's size and times.
    tracks: BTreeMap<String, ([i64; 5], Measured)>,
}

/// Where a track's measurement is kept.
struct Slot {
    file: PathBuf,
    name: String,
    stamp: [i64; 5],
}

impl Slot {
    fn of(entry: &Entry) -> Option<Self> {
        if entry.options.reading.raw.is_some() {
            return None;
        }
        let stamp = files::lasting_stamp(&entry.location.path()?.metadata().ok()?);
        let name = entry.lasting_name();
        let bucket = crc32fast::hash(name.as_bytes()) % 256;
        let file = files::cache_folder()?.join(format!("loudness/{bucket:02x}.json"));
        Some(Self { file, name, stamp })
    }

    /// One that is damaged or of another version counts as empty.
    fn cached(&self) -> CacheFile {
        let read = File::open(&self.file)
            .ok()
            .and_then(|file| files::read_versioned::<CacheFile>(file, VERSION).ok());
        read.filter(|cached| cached.version == VERSION)
            .unwrap_or(CacheFile { version: VERSION, ..CacheFile::default() })
    }

    fn recall(&self) -> Option<Measured> {
        let (stamp, measured) = self.cached().tracks.remove(&self.name)?;
        if stamp == self.stamp { Some(measured) } else { None }
    }

    /// Where the cache cannot be written, the track is measured again next time.
    fn keep(self, measured: Measured) {
        let _turn = self.file.parent().and_then(files::take_turn);
        let mut cached = self.cached();
        cached.tracks.insert(self.name, (self.stamp, measured));
        let _ = files::write_atomically(&self.file, true, |out| Ok(serde_json::to_writer(out, &cached)?));
    }
}

/// Measures the whole track, without the trims, fades and loops of a command. The entry keeps the result.
pub fn measure(entry: &Entry, source: Box<impl FrameSource>, watch: &Watch) -> Outcome {
    let stamp = source.facts().stamp;
    let slot = if stamp.is_some() { Slot::of(entry) } else { None };
    if source.facts().live {
        return Err(Failure::new("a live stream has no loudness to measure"));
    }
    if let Some(known) = slot.as_ref().and_then(Slot::recall) {
        entry.note_loudness(stamp, known);
        return Ok(());
    }
    let rate = source.facts().rate;
    let mut meter = EbuR128::new(2, rate, Mode::I).map_err(Failure::new)?;
    let mut highest = 0_f32;
    let mut cut = Cut::new(source, &entry.untrimmed(), rate)?;
    cut.begin(0)?;
    while let frames @ [_, ..] = cut.next()? {
        if watch.is_abandoned() {
            return Err(Failure::new("the measurement was given up"));
        }
        highest = highest.max(peak(frames));
        meter.add_frames_f32(frames.as_flattened()).map_err(Failure::new)?;
    }
    // Silence, or less than 400 ms, has no loudness.
    let lufs = meter
        .loudness_global()
        .ok()
        .filter(|lufs| lufs.is_finite())
        .map(|lufs| (lufs * 100.0).round() / 100.0);
    let measured = Measured { lufs, peak: highest.min(f32::MAX).into() };
    entry.note_loudness(stamp, measured);
    if let Some(slot) = slot {
        slot.keep(measured);
    }
    Ok(())
}

/// A measurement on a thread of its own, which goes on whether or not anyone waits for it.
#[derive(Clone)]
pub struct Measurement {
    entry: Arc<Entry>,
    begun: Instant,
    watch: Arc<Watch>,
    /// Disconnects at its end.
    ended: Receiver<()>,
}

impl Measurement {
    /// Starts one, or gives the one that is under way. A pipe, radio and a track with ReplayGain tags
    /// are passed over.
    pub fn start(entry: &Arc<Entry>) -> Self {
        static UNDER_WAY: Mutex<VecDeque<Measurement>> = Mutex::new(VecDeque::new());
        let mut all = lock(&UNDER_WAY);
        all.retain(|other| !other.ends_within(Duration::ZERO));
        if let Some(known) = all.iter().find(|other| Arc::ptr_eq(&other.entry, entry)) {
            return known.clone();
        }
        let (is_running, ended) = crossbeam_channel::bounded(0);
        let new = Self { entry: entry.clone(), begun: Instant::now(), watch: Arc::default(), ended };
        let Self { entry, watch, .. } = new.clone();
        let _ = spawn("loudness", move || {
            // A fault is reported when the entry's turn comes.
            if !entry.location.is_pipe()
                && let Ok(Opened::Audio(decoder)) = entry.untrimmed().open(&watch)
                && decoder.can_seek()
                && !decoder.facts.tags.replay_gain(ReplayGain::Auto).is_known()
                && entry.loudness(decoder.facts.stamp).is_none()
            {
                let _ = measure(&entry, decoder, &watch);
            }
            drop(is_running);
        });
        all.push_back(new.clone());
        if all.len() > MAX_AT_ONCE
            && let Some(oldest) = all.pop_front()
        {
            oldest.watch.abandon();
        }
        new
    }

    fn ends_within(&self, time: Duration) -> bool {
        self.ended.recv_timeout(time) == Err(RecvTimeoutError::Disconnected)
    }

    /// Waits until it has ended, or has run for `timeout`, or the `caller` is abandoned. Returns whether
    /// it was given up for newer ones.
    pub fn wait(&self, timeout: Option<Duration>, caller: &Watch) -> bool {
        while timeout.is_none_or(|timeout| self.begun.elapsed() < timeout)
            && !caller.is_abandoned()
            && !self.ends_within(POLL_INTERVAL)
        {}
        self.watch.is_abandoned() && !caller.is_abandoned()
    }
}
