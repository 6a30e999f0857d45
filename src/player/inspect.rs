//! Reading tags and lengths for those who ask about sources instead of playing them.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, TryRecvError};

use super::snapshot::Snapshot;
use crate::base::{Failure, Outcome, lock, spawn};
use crate::command::{Answer, Listing, ReadOptions, Reply, Sorting, Status};
use crate::decode::Decoder;
use crate::library::{self, Index};
use crate::playlist::{Expansion, expand, expand_opened};
use crate::source::{Content, Input, Location, Watch, lowercase_extension, sniff};
use crate::track::{Cut, Entry, Opened, Options, loudness};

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
pub fn status(snapshot: &Snapshot) -> Status {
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

/// Opens each track of the sources in turn, and returns what went wrong.
fn each_track(
    sources: &[OsString],
    folder: Option<&Path>,
    (sort, reading): (Sorting, ReadOptions),
    mut visit: impl FnMut(&Entry, Box<Decoder>) -> Outcome,
) -> Outcome<Vec<Failure>> {
    let Expansion { entries: mut pending, mut problems } =
        expand(sources, folder, sort, Options { reading, ..Options::default() })?;
    let mut count = 0;
    pending.reverse();
    while let Some(entry) = pending.pop() {
        let mut examine = || match entry.open(&Arc::default())? {
            Opened::Audio(decoder) => visit(&entry, decoder).map(|()| count += 1),
            Opened::List(input, format) => {
                let inner = expand_opened(&entry, *input, format)?.fitting_beside(count + pending.len())?;
                pending.extend(inner.entries.into_iter().rev());
                problems.extend(inner.problems);
                Ok(())
            }
        };
        if let Err(failure) = examine() {
            problems.push(entry.blame(failure));
        }
    }
    Ok(problems)
}

/// The `info` command, which needs no player.
pub fn info(
    sources: &[OsString],
    folder: Option<&Path>,
    how: (Sorting, ReadOptions),
    measures: bool,
) -> Reply {
    let mut tracks = Vec::new();
    let problems = each_track(sources, folder, how, |entry, mut decoder| {
        decoder.measure();
        let rate = decoder.facts.rate;
        let cut = Cut::new(decoder, entry, rate)?;
        entry.remember(cut.details());
        let measured = measures.then(|| loudness::measure(entry, cut.decoder, &Watch::default()));
        tracks.push(entry.listing());
        measured.unwrap_or(Ok(()))
    });
    problems.map_or_else(Reply::from, |problems| Reply { answer: Answer::Info { tracks }, problems })
}

/// The `chapters` of a source, which needs no player.
pub fn chapters(source: &OsString, folder: Option<&Path>) -> Outcome<Answer> {
    let entry = Entry::new(Location::parse(source, folder)?, None, None, Arc::default()).untrimmed();
    let read = || {
        let Opened::Audio(decoder) = entry.open(&Arc::default())? else {
            return Err(Failure::new("a playlist has no chapters; name one of its tracks"));
        };
        entry.examine(decoder, None)?;
        Ok(entry.details().map(|it| it.chapters.clone()).unwrap_or_default().check()?.listing())
    };
    read().map(|chapters| Answer::Chapters { index: None, chapters }).map_err(|failure| entry.blame(failure))
}

pub(super) fn current_chapters(snapshot: &Snapshot) -> Outcome<Answer> {
    let current = snapshot.current.as_ref().filter(|current| current.play.is_some());
    let entry = &current.ok_or(Failure::new("nothing is playing; name a SOURCE"))?.track.item.entry;
    let chapters = snapshot.chapters().cloned().unwrap_or_default();
    let chapters = chapters.check().map_err(|failure| entry.blame(failure))?.listing();
    Ok(Answer::Chapters { index: snapshot.status().chapter.map(|chapter| chapter.index), chapters })
}
