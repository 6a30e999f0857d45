//! Linux's word that something has changed in a set of folders. Waiting for it costs nothing.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::ignore;
use crate::base::lock;
use crate::playlist::is_hidden;

/// A write counts once its file is closed, so a long recording does not cause scan after scan.
const EVENTS: WatchFlags = WatchFlags::CREATE
    .union(WatchFlags::CLOSE_WRITE)
    .union(WatchFlags::ATTRIB)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MOVE_SELF)
    .union(WatchFlags::DELETE_SELF)
    .union(WatchFlags::ONLYDIR);

#[derive(Default)]
struct Watches {
    folders: Vec<PathBuf>,
    /// The descriptors of those folders.
    own: HashSet<i32>,
    /// For each folder that is missing, that of the nearest one above it.
    above: HashSet<i32>,
    has_hit_limit: bool,
}

pub(super) struct Inotify {
    events: OwnedFd,
    /// It has urgent data whenever a disk is mounted, of which inotify says nothing.
    mounts: Option<File>,
    watches: Mutex<Watches>,
}

impl Inotify {
    pub fn new() -> io::Result<Self> {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        Ok(Self { events, mounts: File::open("/proc/self/mounts").ok(), watches: Mutex::default() })
    }

    /// From then on, only the folders that `name_folders` gives to [`Self::add`] are watched. Returns
    /// whether they are others than before.
    pub fn replace(&self, name_folders: impl FnOnce()) -> bool {
        let old = std::mem::take(&mut *lock(&self.watches));
        name_folders();
        let new = lock(&self.watches);
        for stale in old.own.union(&old.above).filter(|it| !new.own.contains(it) && !new.above.contains(it)) {
            let _ = inotify::remove_watch(&self.events, *stale);
        }
        new.own != old.own
    }

    pub fn add(&self, folder: &Path) {
        let watch = |folder: &Path| inotify::add_watch(&self.events, folder, EVENTS);
        let outcome = watch(folder);
        let mut watches = lock(&self.watches);
        watches.folders.push(folder.into());
        match outcome {
            Ok(descriptor) => {
                watches.own.insert(descriptor);
            }
            Err(Errno::NOSPC) => watches.has_hit_limit = true,
            Err(_) => watches.above.extend(folder.ancestors().find_map(|above| watch(above).ok())),
        }
    }

    pub fn has_hit_limit(&self) -> bool {
        lock(&self.watches).has_hit_limit
    }

    /// Sleeps until an event, the timeout, or something to read from `bell`. Returns whether one of the
    /// folders has changed.
    pub fn wait(&self, bell: impl AsFd, timeout: Option<Duration>) -> bool {
        let mut sources = vec![PollFd::new(&bell, PollFlags::IN), PollFd::new(&self.events, PollFlags::IN)];
        sources.extend(self.mounts.iter().map(|mounts| PollFd::new(mounts, PollFlags::PRI)));
        let _ = poll(&mut sources, timeout.and_then(|it| Timespec::try_from(it).ok()).as_ref());
        let mut may_have_come = sources.get(2).is_some_and(|mounts| !mounts.revents().is_empty());
        let mut has_changed = false;
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(&self.events, &mut buffer);
        while let Ok(event) = reader.next() {
            let watches = lock(&self.watches);
            may_have_come |= watches.above.contains(&event.wd());
            has_changed |= event.events().contains(ReadFlags::QUEUE_OVERFLOW)
                || watches.own.contains(&event.wd()) && matters(&event);
        }
        if may_have_come {
            // A folder that has come, or has a disk mounted on it, gets a new descriptor.
            let folders = lock(&self.watches).folders.clone();
            has_changed |= self.replace(|| {
                for folder in folders.iter() {
                    self.add(folder);
                }
            });
        }
        has_changed
    }
}

fn matters(event: &inotify::Event) -> bool {
    let Some(name) = event.file_name().and_then(|name| name.to_str().ok()) else { return true };
    name == ignore::FILE_NAME || !is_hidden(name.as_ref())
}
