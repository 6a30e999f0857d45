//! Reading tags and lengths for those who ask about sources instead of playing them.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, TryRecvError};

use super::snapshot::Snapshot;
use crate::base::{Failure, Outcome, spawn};
use crate::command::{Answer, ReadOptions, Repeat, Reply, Sorting};
use crate::playlist::{expand, expand_opened};
use crate::source::{Content, Input, Watch, lowercase_extension, sniff};
use crate::track::{Entry, Opened, Options};

const GLANCE: Duration = Duration::from_millis(30);
/// A file that takes this long is on a disk that has stopped answering.
const STALL: Duration = Duration::from_secs(5);
/// Past this many, the faults of an `add --replace` are not listed.
const MOST_FAULTS: usize = 1000;

/// How long to wait for the tags of a queue.
pub(super) enum Patience<'a> {
    Glance,
    Second,
    /// Or until this disconnects.
    WhileTheyCome(Option<&'a Receiver<()>>),
}

/// Reads the tags of local files, which the entries then keep. Returns how many it did not get to.
/// A thread of its own does it, as a read can hang.
pub(super) fn read_tags(entries: Vec<Arc<Entry>>, rate: u32, patience: Patience) -> usize {
    let (watch, read, (running, ended)) =
        (Arc::<Watch>::default(), Arc::new(AtomicUsize::new(0)), crossbeam_channel::bounded::<()>(0));
    let (entries, its_watch, its_count) = (Arc::new(entries), watch.clone(), read.clone());
    let its_entries = entries.clone();
    let _ = spawn("tags", move || {
        for entry in its_entries.iter().take_while(|_| !its_watch.is_abandoned()) {
            entry.examine_if_local(rate, &its_watch);
            its_count.fetch_add(1, SeqCst);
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
            while runs_after(STALL) && is_there() && std::mem::replace(&mut seen, read.load(SeqCst)) < seen {}
        }
    }
    let rest = &entries[read.load(SeqCst)..];
    watch.abandon();
    rest.iter().filter(|entry| entry.location.path().is_some() && entry.details().is_none()).count()
}

/// The places of the tracks that are yet to play, once each, in the order of play.
pub(super) fn upcoming_places(snapshot: &Snapshot) -> Vec<usize> {
    let mut places = snapshot.queue.places_by_turn();
    let Some(current) = &snapshot.current else { return places };
    let mut upcoming = places.split_off(current.turn + usize::from(current.play.is_some()));
    if snapshot.status.repeat == Repeat::All {
        upcoming.extend(&places[..current.turn]);
    }
    upcoming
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
