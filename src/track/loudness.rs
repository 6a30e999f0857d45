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

use super::edges::{Edges, STEP_MILLIS};
use super::{Cut, Entry, FrameSource, Measured, Opened};
use crate::audio::{Frame, peak};
use crate::base::files::Stamp;
use crate::base::{Failure, Outcome, files, lock, spawn};
use crate::decode::ReplayGain;
use crate::source::ReadContext;

const VERSION: u64 = 2;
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
struct LoudnessSlot {
    file: PathBuf,
    name: String,
    stamp: [i64; 5],
}

impl LoudnessSlot {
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

struct Meter {
    r128: EbuR128,
    peak: f32,
    frames: u64,
    step_frames: u64,
    /// The loudness of each whole step so far.
    steps: Vec<f32>,
}

impl Meter {
    fn new(rate: u32) -> Outcome<Self> {
        let r128 = EbuR128::new(2, rate, Mode::I).map_err(Failure::new)?;
        let step_frames = (u64::from(rate) * u64::from(STEP_MILLIS) / 1000).max(1);
        Ok(Self { r128, peak: 0.0, frames: 0, step_frames, steps: Vec::new() })
    }

    fn add(&mut self, mut frames: &[Frame]) -> Outcome {
        self.peak = self.peak.max(peak(frames));
        while !frames.is_empty() {
            let missing = (self.step_frames - self.frames % self.step_frames) as usize;
            let (piece, rest) = frames.split_at(missing.min(frames.len()));
            self.r128.add_frames_f32(piece.as_flattened()).map_err(Failure::new)?;
            self.frames += piece.len() as u64;
            if piece.len() == missing {
                self.steps.push(self.r128.loudness_window(STEP_MILLIS).map_err(Failure::new)? as f32);
            }
            frames = rest;
        }
        Ok(())
    }

    fn finish(self) -> Measured {
        // Silence, or less than 400 ms, has no loudness.
        let lufs = self.r128.loudness_global().ok().filter(|lufs| lufs.is_finite());
        Measured {
            lufs: lufs.map(|lufs| (lufs * 100.0).round() / 100.0),
            peak: self.peak.min(f32::MAX).into(),
            edges: lufs.and_then(|lufs| Edges::find(self.steps, self.step_frames, lufs, self.frames)),
        }
    }
}

/// Measures the whole track, without the trims, fades and loops of a command. The entry keeps the result.
pub fn measure(entry: &Entry, source: Box<impl FrameSource>, context: &ReadContext) -> Outcome {
    let stamp = source.facts().stamp;
    let slot = if stamp.is_some() { LoudnessSlot::of(entry) } else { None };
    if source.facts().live {
        return Err(Failure::new("a live stream has no loudness to measure"));
    }
    if let Some(known) = slot.as_ref().and_then(LoudnessSlot::recall) {
        entry.note_loudness(stamp, known);
        return Ok(());
    }
    let rate = source.facts().rate;
    let mut meter = Meter::new(rate)?;
    let mut cut = Cut::new(source, &entry.untrimmed(), rate)?;
    cut.begin(0)?;
    while let frames @ [_, ..] = cut.next()? {
        if context.is_abandoned() {
            return Err(Failure::new("the measurement was given up"));
        }
        meter.add(frames)?;
    }
    let measured = meter.finish();
    entry.note_loudness(stamp, measured);
    if let Some(slot) = slot {
        slot.keep(measured);
    }
    Ok(())
}

static UNDER_WAY: Mutex<VecDeque<Measurement>> = Mutex::new(VecDeque::new());

/// Who still has a use for a measurement.
#[derive(Default)]
struct LoudnessInterest {
    waiters: usize,
    has_left_queue: bool,
}

/// A measurement on a thread of its own. It goes on while anyone waits for it, or its track is queued.
#[derive(Clone)]
pub struct Measurement {
    entry: Arc<Entry>,
    /// Whether it passes over a track that has ReplayGain tags.
    trusts_tags: bool,
    begun: Instant,
    context: Arc<ReadContext>,
    interest: Arc<Mutex<LoudnessInterest>>,
    /// Disconnects at its end.
    ended: Receiver<()>,
}

impl Measurement {
    /// Starts one ahead of the track's turn. ReplayGain tags make it needless, unless it is for the joins.
    pub fn start(entry: &Arc<Entry>, is_for_joins: bool) {
        Self::share_or_start(entry, !is_for_joins);
    }

    /// Gives up the measurement of a track that has left the queue, as soon as nobody waits for it.
    pub fn release(entry: &Arc<Entry>) {
        if let Some(known) = lock(&UNDER_WAY).iter().find(|other| Arc::ptr_eq(&other.entry, entry)) {
            known.change_interest(|interest| interest.has_left_queue = true);
        }
    }

    fn change_interest(&self, change: impl FnOnce(&mut LoudnessInterest)) {
        let mut interest = lock(&self.interest);
        change(&mut interest);
        if interest.has_left_queue && interest.waiters == 0 {
            self.context.abandon();
        }
    }

    /// Measures the file as it is in `stamp`, if that has not been done. It gives up once the measurement
    /// has run for `timeout`, or the `caller` is abandoned.
    pub fn wait_for(
        entry: &Arc<Entry>,
        stamp: Option<Stamp>,
        timeout: Option<Duration>,
        caller: &ReadContext,
    ) -> Option<Measured> {
        while entry.loudness(stamp).is_none() && !caller.is_abandoned() {
            let measurement = Self::share_or_start(entry, false);
            measurement.change_interest(|interest| interest.waiters += 1);
            measurement.wait(timeout, caller);
            // Newer measurements can displace this one. With no timeout it is then started again.
            let was_displaced = measurement.context.is_abandoned() && timeout.is_none();
            let was_passed_over = measurement.trusts_tags && measurement.ends_within(Duration::ZERO);
            measurement.change_interest(|interest| interest.waiters -= 1);
            if !was_displaced && !was_passed_over {
                break;
            }
        }
        entry.loudness(stamp)
    }

    /// Gives the one that is under way, if there is one. A pipe and radio are passed over.
    fn share_or_start(entry: &Arc<Entry>, trusts_tags: bool) -> Self {
        let mut all = lock(&UNDER_WAY);
        all.retain(|other| !other.context.is_abandoned() && !other.ends_within(Duration::ZERO));
        if let Some(known) = all.iter().find(|other| Arc::ptr_eq(&other.entry, entry)) {
            return known.clone();
        }
        let (is_running, ended) = crossbeam_channel::bounded(0);
        let new = Self {
            entry: entry.clone(),
            trusts_tags,
            begun: Instant::now(),
            context: Arc::default(),
            interest: Arc::default(),
            ended,
        };
        let Self { entry, context, .. } = new.clone();
        let _ = spawn("loudness", move || {
            // A fault is reported when the entry's turn comes.
            if !entry.location.is_pipe()
                && let Ok(Opened::Audio(decoder)) = entry.untrimmed().open(&context)
                && decoder.can_seek()
                && !(trusts_tags && decoder.facts.tags.replay_gain(ReplayGain::Auto).is_known())
                && entry.loudness(decoder.facts.stamp).is_none()
            {
                let _ = measure(&entry, decoder, &context);
            }
            drop(is_running);
        });
        all.push_back(new.clone());
        if all.len() > MAX_AT_ONCE
            && let Some(oldest) = all.pop_front()
        {
            oldest.context.abandon();
        }
        new
    }

    fn ends_within(&self, time: Duration) -> bool {
        self.ended.recv_timeout(time) == Err(RecvTimeoutError::Disconnected)
    }

    fn wait(&self, timeout: Option<Duration>, caller: &ReadContext) {
        while timeout.is_none_or(|timeout| self.begun.elapsed() < timeout)
            && !caller.is_abandoned()
            && !self.ends_within(POLL_INTERVAL)
        {}
    }
}
