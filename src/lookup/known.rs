//! What is known of many entries at once, most of which have not been played.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::{Receiver, never, select};

use super::turns::FileTurn;
use crate::base::{lock, on_every_core, spawn};
use crate::library::{self, Finding, Index, Query, Reach, StatsReader, describe};
use crate::source::ReadContext;
use crate::track::{Description, Entry, Listing};

const BRIEF_TIMEOUT: Duration = Duration::from_millis(30);
const USUAL_TIMEOUT: Duration = Duration::from_secs(1);
/// A file that takes this long is on a disk that has stopped answering.
const STALL_TIMEOUT: Duration = Duration::from_secs(5);

/// How long to wait for the tags of a queue.
pub enum TagTimeout<'a> {
    Brief,
    Usual,
    /// As long as tags keep coming, and this channel of the caller's stays connected.
    UntilStalled(Option<&'a Receiver<()>>),
}

/// Entries, with what could be found out about them in time.
pub struct KnownEntries {
    pub entries: Vec<Arc<Entry>>,
    index: Option<Arc<Index>>,
    /// There is one for each entry that has been looked up so far.
    findings: Mutex<Vec<Finding>>,
}

impl KnownEntries {
    /// Looks the entries up in the library, and with a `rate` also in their files. A thread of its own
    /// does it, as a look at a file can hang.
    pub fn gather(entries: Vec<Arc<Entry>>, rate: Option<u32>, timeout: TagTimeout) -> Arc<Self> {
        let index = library::for_many_files(entries.iter().filter(|entry| is_unread(entry)).count());
        let known = Arc::new(Self { entries, index, findings: Mutex::default() });
        let context = Arc::<ReadContext>::default();
        let (running, ended) = crossbeam_channel::bounded::<()>(0);
        let _ = spawn("tags", {
            let known = known.clone();
            let context = context.clone();
            move || {
                known.look_up(rate, &context);
                drop(running);
            }
        });
        match timeout {
            TagTimeout::Brief => _ = ended.recv_timeout(BRIEF_TIMEOUT),
            TagTimeout::Usual => _ = ended.recv_timeout(USUAL_TIMEOUT),
            TagTimeout::UntilStalled(caller) => known.wait_until_stalled(&ended, caller),
        }
        context.abandon();
        known
    }

    fn look_up(&self, rate: Option<u32>, context: &Arc<ReadContext>) {
        let reach = rate.map_or(Reach::Metadata, |rate| Reach::Audio { rate, context });
        for entry in &self.entries {
            let Some(_turn) = FileTurn::wait_for(entry, context) else { break };
            let finding = Finding::of(entry, self.index.as_deref(), reach);
            lock(&self.findings).push(finding);
        }
    }

    fn wait_until_stalled(&self, ended: &Receiver<()>, caller: Option<&Receiver<()>>) {
        let mut earlier = 0;
        let caller = caller.cloned().unwrap_or_else(never);
        loop {
            select! {
                recv(ended) -> _ => return,
                recv(caller) -> _ => return,
                default(STALL_TIMEOUT) => {}
            }
            let now = self.looked_up();
            if now == earlier {
                break;
            }
            earlier = now;
        }
    }

    fn looked_up(&self) -> usize {
        lock(&self.findings).len()
    }

    /// How many files there was no time for.
    pub fn unread(&self) -> usize {
        self.entries[self.looked_up()..].iter().filter(|entry| is_unread(entry)).count()
    }

    pub fn description(&self, place: usize) -> Description {
        let finding = lock(&self.findings).get(place).cloned().unwrap_or_default();
        finding.describe(&self.entries[place], self.index.as_deref())
    }

    pub fn listing(&self, place: usize) -> Listing {
        Listing::new(self.entries[place].location.address(), self.description(place))
    }
}

pub fn is_unread(entry: &Entry) -> bool {
    entry.location.path().is_some() && entry.details().is_none()
}

/// Shuffling by album happens on the player's thread, which reads no tags. So they are read first.
pub fn note_albums<'a>(entries: impl Iterator<Item = &'a Arc<Entry>>) {
    let unnoted: Vec<_> = entries.filter(|entry| entry.noted_album().is_none()).collect();
    let index = library::for_many_files(unnoted.len());
    on_every_core(&unnoted, |entry| {
        entry.note_album(&describe(entry, index.as_deref(), Reach::Headers).tags);
    });
}

/// Tells whether an entry of a queue of `length` matches.
pub fn matcher(query: &Query, length: usize) -> impl Fn(&Entry) -> bool {
    let index = library::for_many_files(length);
    let mut is_found = Vec::new();
    if let Some(index) = &index {
        is_found.resize(index.len() as usize, false);
        for track in library::search(index, query).unwrap_or_default() {
            is_found[track.number as usize] = true;
        }
    }
    let reader = StatsReader::default();
    move |entry| {
        let index = index.as_deref();
        // Looking at each file would be too slow for a queue that narrows as one types.
        if entry.label.is_none()
            && let Some(track) = index.and_then(|index| index.track_of(entry))
        {
            return is_found[track.number as usize];
        }
        query.conditions.iter().all(|condition| condition.admits(reader.of(entry)))
            && query.admits(describe(entry, index, Reach::Headers).tags.iter(), &searched_path(entry, index))
    }
}

/// The part of an entry's path that a query is held against.
fn searched_path(entry: &Entry, index: Option<&Index>) -> String {
    let whole = PathBuf::from(entry.location.address());
    let below_root =
        index.iter().flat_map(|index| index.roots()).find_map(|root| whole.strip_prefix(root).ok());
    // Outside the library, the folders of the artist and the album count, and not `home` or `Music`.
    let near = whole.ancestors().nth(3).and_then(|above| whole.strip_prefix(above).ok());
    below_root.or(near).unwrap_or(&whole).to_string_lossy().into()
}
