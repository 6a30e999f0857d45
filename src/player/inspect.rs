//! Reading tags and lengths for those who ask about sources instead of playing them.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, TryRecvError};

use super::snapshot::Snapshot;
use crate::base::{Failure, Outcome, lock, spawn};
use crate::command::{Answer, Listing, ReadOptions, Reply, Sorting, Status};
use crate::library::{self, Index};
use crate::playlist::{expand, expand_opened};
use crate::source::{Content, Input, Watch, lowercase_extension, sniff};
use crate::track::{Entry, Opened, Options};

const GLANCE: Duration = Duration::from_millis(30);
/// A file that takes this long is on a disk that has stopped answering.
const STALL: Duration = Duration::from_secs(5);
/// Past this many, the faults of one command are not listed.
pub(super) const MOST_FAULTS: usize = 1000;

/// How long to wait for the tags of a queue.
pub(super) enum Patience<'a> {
    Glance,
    Second,
    /// Or until this disconnects.
    WhileTheyCome(Option<&'a Receiver<()>>),
}

/// Entries, with what the library knows of those that have not been read.
pub(super) struct Known {
    pub entries: Vec<Arc<Entry>>,
    index: Option<Arc<Index>>,
    /// For each entry that has been seen to, its track in the index.
    tracks: Mutex<Vec<Option<u32>>>,
}

impl Known {
    /// Finds the tags of local files in the library, or with a `rate` also in the files, and the entries
    /// then keep those. A thread of its own does it, as a look at a file can hang.
    pub fn gather(entries: Vec<Arc<Entry>>, rate: Option<u32>, patience: Patience) -> Arc<Self> {
        let index = library::for_many_files(entries.iter().filter(|entry| is_unread(entry)).count());
        let (known, watch) =
            (Arc::new(Self { entries, index, tracks: Mutex::default() }), Arc::<Watch>::default());
        let (shared, its_watch, (running, ended)) =
            (known.clone(), watch.clone(), crossbeam_channel::bounded::<()>(0));
        let _ = spawn("tags", move || {
            for entry in shared.entries.iter().take_while(|_| !its_watch.is_abandoned()) {
                let index = shared.index.as_deref().filter(|_| is_unread(entry));
                let track = index.and_then(|index| index.fresh_track_of(entry));
                if let (None, Some(rate)) = (track, rate) {
                    entry.examine_if_local(rate, &its_watch);
                }
                lock(&shared.tracks).push(track.map(|track| track.number));
            }
            drop(running);
        });
        let runs_after = |time| ended.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
        match patience {
            Patience::Glance => _ = runs_after(GLANCE),
            Patience::Second => _ = runs_after(Duration::from_secs(1)),
            Patience::WhileTheyCome(caller) => {
                let (mut seen, is_there) =
                    (0, || caller.is_none_or(|it| it.try_recv() == Err(TryRecvError::Empty)));
                while runs_after(STALL) && is_there() && std::mem::replace(&mut seen, known.seen()) < seen {}
            }
        }
        watch.abandon();
        known
    }

    fn seen(&self) -> usize {
        lock(&self.tracks).len()
    }

    /// How many files there was no time for.
    pub fn unread(&self) -> usize {
        self.entries[self.seen()..].iter().filter(|entry| is_unread(entry)).count()
    }

    pub fn listing(&self, place: usize) -> Listing {
        let (entry, number) = (&self.entries[place], lock(&self.tracks).get(place).copied().flatten());
        match self.index.as_ref().zip(number) {
            Some((index, number)) => index.track(number).listing_of(entry),
            None => entry.listing(),
        }
    }
}

fn is_unread(entry: &Entry) -> bool {
    entry.location.path().is_some() && entry.details().is_none()
}

/// The status, with the library's word on tracks that have not been opened, if the library is in use.
pub(super) fn status(snapshot: &Snapshot) -> Status {
    let mut status = snapshot.status();
    let items = [snapshot.current.as_ref().map(|current| &current.track.item), snapshot.following.as_ref()];
    for (listing, item) in [&mut status.track, &mut status.next].into_iter().zip(items) {
        if let Some(item) = item.filter(|item| is_unread(&item.entry) && library::held().is_some()) {
            let known = Known::gather(vec![item.entry.clone()], None, Patience::Glance);
            *listing = Some(Listing { id: Some(item.id), ..known.listing(0) });
        }
    }
    status.duration = status.track.as_ref().and_then(|track| track.duration);
    status
}

/// Only with `read_headers` does it look past the first bytes of what begins like audio.
fn check_file(path: &Path, reading: ReadOptions, read_headers: bool) -> Outcome {
    let mut input = Input::of_file(path)?;
    let extension = lowercase_extension(path);
    match sniff(&mut input, &extension)? {
        Content::List(_) | Content::Hls => Ok(()),
        Content::Audio if !read_headers => Ok(()),
        Content::Audio | Content::Unknown => Opened::from_input(input, &extension, reading).map(drop),
    }
}

/// The faults of those sources that are files and plainly cannot be played. `add` opens nothing, so
/// this is how a shell hears of them. It looks for a moment only, as `add` is to return at once.
pub fn plainly_unplayable(sources: &[OsString], reading: ReadOptions) -> Vec<Failure> {
    let begun = Instant::now();
    let paths =
        sources.iter().map(Path::new).take_while(|_| reading.raw.is_none() && begun.elapsed() < GLANCE);
    let files = paths.filter(|path| path.is_file());
    files.filter_map(|path| Some(check_file(path, reading, false).err()?.about(path.display()))).collect()
}

/// `None` as soon as one entry may play. A pipe or a URL is taken on trust.
pub(super) fn faults_of_all(entries: &[Arc<Entry>]) -> Option<Vec<Failure>> {
    entries.iter().try_fold(Vec::new(), |mut faults, entry| {
        let file =
            entry.location.path().filter(|path| path.is_file() && entry.options.reading.raw.is_none())?;
        let fault = entry.blame(check_file(file, entry.options.reading, true).err()?);
        faults.extend(Some(fault).filter(|_| faults.len() < MOST_FAULTS));
        Some(faults)
    })
}

/// The `info` command, which needs no player.
pub fn info(sources: &[OsString], folder: Option<&Path>, sort: Sorting, reading: ReadOptions) -> Reply {
    let (mut pending, mut problems) =
        match expand(sources, folder, sort, Options { reading, ..Options::default() }) {
            Ok(expansion) => (expansion.entries, expansion.problems),
            Err(failure) => return failure.into(),
        };
    let mut tracks = Vec::new();
    pending.reverse();
    while let Some(entry) = pending.pop() {
        let mut examine = || -> Outcome {
            match entry.open(&Arc::default())? {
                Opened::Audio(decoder) => entry.examine(decoder, None).map(|()| tracks.push(entry.listing())),
                Opened::List(input, format) => {
                    let inner = expand_opened(&entry, *input, format)?
                        .fitting_beside(tracks.len() + pending.len())?;
                    pending.extend(inner.entries.into_iter().rev());
                    problems.extend(inner.problems);
                    Ok(())
                }
            }
        };
        if let Err(failure) = examine() {
            problems.push(entry.blame(failure));
        }
    }
    Reply { answer: Answer::Info { tracks }, problems }
}
