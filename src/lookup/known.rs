//! The tags of entries that have not been played.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, TryRecvError};

use crate::base::{lock, on_every_core, spawn};
use crate::library::{self, Index, Query};
use crate::source::Watch;
use crate::track::{Entry, Listing};

const GLANCE: Duration = Duration::from_millis(30);

/// A file that takes this long is on a disk that has stopped answering.
const STALL: Duration = Duration::from_secs(5);

/// How long to wait for the tags of a queue.
pub enum Patience<'a> {
    Glance,
    Second,
    /// Or until this disconnects.
    WhileTheyCome(Option<&'a Receiver<()>>),
}

/// Entries, with what the library knows of those that have not been read.
pub struct Known {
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

pub fn is_unread(entry: &Entry) -> bool {
    entry.location.path().is_some() && entry.details().is_none()
}

/// Shuffling by album happens on the player's thread, which reads no tags. So they are read first.
pub fn note_albums<'a>(entries: impl Iterator<Item = &'a Arc<Entry>>) {
    let unnoted: Vec<_> = entries.filter(|entry| entry.noted_album().is_none()).collect();
    let index = library::for_many_files(unnoted.len());
    on_every_core(&unnoted, |entry| entry.note_album(&library::tags_of(entry, index.as_deref())));
}

/// Tells whether an entry of a queue of `length` matches.
pub fn matcher(query: &Query, length: usize) -> impl Fn(&Entry) -> bool {
    let index = library::for_many_files(length);
    let mut is_found = vec![false; index.as_ref().map_or(0, |index| index.len() as usize)];
    index.iter().flat_map(|index| index.search(query)).for_each(|it| is_found[it.number as usize] = true);
    move |entry| {
        // Looking at each file would be too slow for a queue that narrows as one types.
        let index = index.as_deref();
        if let Some(track) = index.filter(|_| entry.label.is_none()).and_then(|it| it.track_of(entry)) {
            return is_found[track.number as usize];
        }
        let whole = PathBuf::from(entry.location.to_string());
        let below_root =
            index.iter().flat_map(|index| index.roots()).find_map(|root| whole.strip_prefix(root).ok());
        // Elsewhere, the folders of the artist and the album count, and not `home` or `Music`.
        let near = whole.ancestors().nth(3).and_then(|above| whole.strip_prefix(above).ok());
        let path = below_root.or(near).unwrap_or(&whole).to_string_lossy();
        query.admits(library::tags_of(entry, index).iter(), &path)
    }
}
