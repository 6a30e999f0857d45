//! How often each track was played, and when last.
//!
//! The sums are cached in a file, with the length of the history that they cover. So a reader only
//! adds the lines that have come since.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::HISTORY;
use super::log::HEADER_BYTES;
use super::play::PlaySummary;
use crate::audio::Time;
use crate::base::{Failure, Outcome, files, lock};
use crate::source::Location;

/// It holds the version. A cache with any other mark is made again.
const MARK: &[u8] = b"segue plays 1\n";
/// The cache is written again once it lacks this much of the history.
const MAX_UNCACHED_BYTES: u64 = 64 << 10;
/// This much of the end of the covered lines goes into their fingerprint.
const TAIL_BYTES: u64 = 1024;

static HELD: Mutex<Option<Arc<Tallies>>> = Mutex::new(None);

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub plays: u32,
    /// In Unix seconds.
    pub last_played: u32,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.plays = self.plays.saturating_add(other.plays);
        self.last_played = self.last_played.max(other.last_played);
    }
}

#[derive(Clone, Default)]
pub struct Tallies {
    /// How many bytes of the history have been summed.
    covered: u64,
    /// How many of those the cache had when this process last read or wrote it.
    cached: u64,
    fingerprint: u64,
    /// They are sorted by [`key`].
    rows: Vec<(u64, Tally)>,
}

/// What a source's plays are summed under: a file's path, or else its address.
pub fn name_of(source: &Location) -> OsString {
    source.path().map_or_else(|| source.address().into(), OsString::from)
}

fn key(name: &OsStr, part: Option<Time>) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(name.as_bytes());
    if let Some(start) = part {
        hasher.write(format!("\0{start}").as_bytes());
    }
    hasher.finish()
}

/// Changes when the history's first bytes are no longer those that were summed. It uses the hasher of
/// the keys, so a build with another hasher makes the cache again.
fn fingerprint(history: &File, covered: u64) -> io::Result<u64> {
    let mut hasher = DefaultHasher::new();
    hasher.write_u64(history.metadata()?.ino());
    for (start, end) in [(0, covered.min(HEADER_BYTES as u64)), (covered.saturating_sub(TAIL_BYTES), covered)]
    {
        let mut bytes = vec![0; (end - start) as usize];
        history.read_exact_at(&mut bytes, start)?;
        hasher.write(&bytes);
    }
    Ok(hasher.finish())
}

fn cache_file() -> Option<PathBuf> {
    Some(files::cache_folder()?.join("plays.index"))
}

/// Erases the cache, which also tells what was played.
pub(super) fn forget() -> Outcome {
    *lock(&HELD) = None;
    let Some(path) = cache_file() else { return Ok(()) };
    match fs::remove_file(&path) {
        Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Err(Failure::io(path.display(), &error))
        }
        _ => Ok(()),
    }
}

impl Tallies {
    /// The sums of the whole history as it is now.
    pub fn current() -> Outcome<Arc<Self>> {
        let Some(history) = HISTORY.open()? else { return Ok(Arc::default()) };
        let mut held = lock(&HELD);
        let is_valid = |tallies: &Arc<Self>| {
            fingerprint(&history, tallies.covered).is_ok_and(|found| found == tallies.fingerprint)
        };
        let known =
            held.take().filter(is_valid).or_else(|| Self::read_cache().map(Arc::new).filter(is_valid));
        let mut tallies = known.unwrap_or_default();
        if history.metadata().is_ok_and(|file| file.len() > tallies.covered) {
            Arc::make_mut(&mut tallies).catch_up(&history).map_err(|error| HISTORY.failure(&error))?;
        }
        *held = Some(tallies.clone());
        Ok(tallies)
    }

    /// `None` if it has never been played.
    pub fn of(&self, name: &OsStr, part: Option<Time>) -> Option<Tally> {
        let place = self.rows.binary_search_by_key(&key(name, part), |&(key, _)| key).ok()?;
        Some(self.rows[place].1)
    }

    fn catch_up(&mut self, history: &File) -> io::Result<()> {
        let mut reader = BufReader::new(history);
        reader.seek(SeekFrom::Start(self.covered))?;
        let mut sums = HashMap::<u64, Tally>::new();
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line)? > 0 {
            match PlaySummary::parse(&line) {
                Some(play) if play.counts => {
                    let once = Tally { plays: 1, last_played: play.time as u32 };
                    sums.entry(key(&name_of(&play.source), play.part)).or_default().add(once);
                }
                // A player may be writing the rest of it.
                None if !line.ends_with(b"\n") => break,
                _ => {}
            }
            self.covered += line.len() as u64;
            line.clear();
        }
        self.merge(sums);
        self.fingerprint = fingerprint(history, self.covered)?;
        if self.covered - self.cached > MAX_UNCACHED_BYTES {
            self.cached = self.covered;
            self.write_cache();
        }
        Ok(())
    }

    fn merge(&mut self, sums: HashMap<u64, Tally>) {
        let mut new_rows = Vec::new();
        for (key, sum) in sums {
            match self.rows.binary_search_by_key(&key, |&(key, _)| key) {
                Ok(place) => self.rows[place].1.add(sum),
                Err(_) => new_rows.push((key, sum)),
            }
        }
        self.rows.extend(new_rows);
        // This sort is quick on rows that are mostly in order.
        self.rows.sort_by_key(|&(key, _)| key);
    }

    /// The mark and a checksum are followed by pairs of numbers: `covered` and `fingerprint`, then the rows.
    fn read_cache() -> Option<Self> {
        let bytes = fs::read(cache_file()?).ok()?;
        let (checksum, body) = bytes.strip_prefix(MARK)?.split_first_chunk()?;
        if crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
            return None;
        }
        let mut pairs =
            body.as_chunks::<8>().0.as_chunks::<2>().0.iter().map(|it| it.map(u64::from_le_bytes));
        let [covered, fingerprint] = pairs.next()?;
        let rows =
            pairs.map(|[key, sum]| (key, Tally { plays: (sum >> 32) as u32, last_played: sum as u32 }));
        Some(Self { covered, cached: covered, fingerprint, rows: rows.collect() })
    }

    /// Where it cannot be written, each process sums for itself.
    fn write_cache(&self) {
        let Some(path) = cache_file() else { return };
        let rows = self
            .rows
            .iter()
            .map(|(key, sum)| [*key, u64::from(sum.plays) << 32 | u64::from(sum.last_played)]);
        let pairs = std::iter::once([self.covered, self.fingerprint]).chain(rows);
        let body: Vec<u8> = pairs.flatten().flat_map(u64::to_le_bytes).collect();
        let _ = path.parent().map(fs::create_dir_all);
        let _ = files::write_atomically(&path, true, |out| {
            out.write_all(MARK)?;
            out.write_all(&crc32fast::hash(&body).to_le_bytes())?;
            out.write_all(&body)
        });
    }
}
