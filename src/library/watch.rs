//! Keeps the library in step with the disk: any event, a pause, a scan.
//!
//! Its thread runs only while the library has folders and somebody has an interest in it.
//!
//! A scan starts a second after the last event, or five seconds after the first. The walk adds each
//! folder's watch before it lists that folder, so no change falls between the two.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::inotify::Inotify;
use super::keeper::{Update, update};
use super::walk::ScanProgress;
use crate::base::{Failure, Outcome, files, lock, spawn, system, text};
use crate::source::music_folders;

/// A scan waits until the folders have been quiet for this long, but no longer than the next.
const QUIET: Duration = Duration::from_secs(1);
const LONGEST_DELAY: Duration = Duration::from_secs(5);
/// The watches outlast the last interest, so that a client which connects every second causes no scans.
const LINGER: Duration = Duration::from_secs(60);
/// Each problem is told once, and no more than this many are.
const MAX_PROBLEMS: usize = 1000;

#[derive(Default)]
pub struct Watcher {
    state: Mutex<WatchState>,
    told: Mutex<HashSet<String>>,
}

#[derive(Default)]
struct WatchState {
    interests: usize,
    /// Whether one has begun since the thread last looked. It may have ended already.
    has_new_interest: bool,
    /// A byte on this wakes the thread. It is there while that runs.
    bell: Option<UnixStream>,
}

/// The library is watched for as long as one of these lasts.
pub struct Interest(Arc<Watcher>);

impl Drop for Interest {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.interests -= 1;
        if state.interests == 0 {
            state.ring();
        }
    }
}

impl WatchState {
    fn ring(&self) {
        if let Some(mut bell) = self.bell.as_ref() {
            let _ = bell.write(&[0]);
        }
    }
}

/// A list that cannot be read is reported by whatever uses the library.
fn roots() -> Vec<PathBuf> {
    music_folders::load().ok().flatten().unwrap_or_default()
}

impl Watcher {
    pub fn interest(self: &Arc<Self>) -> Interest {
        let mut state = lock(&self.state);
        state.interests += 1;
        if state.interests == 1 {
            state.has_new_interest = true;
            drop(state);
            self.look_at_folders();
        }
        Interest(self.clone())
    }

    /// For when the list of music folders may have changed.
    pub fn look_at_folders(self: &Arc<Self>) {
        let mut state = lock(&self.state);
        state.ring();
        if state.bell.is_none() && state.interests > 0 && !roots().is_empty() {
            match self.start() {
                Ok(bell) => state.bell = Some(bell),
                Err(failure) => self.tell(failure.about("cannot watch the library").message),
            }
        }
    }

    fn start(self: &Arc<Self>) -> Outcome<UnixStream> {
        let inotify = Inotify::new()?;
        let (bell, rings) = UnixStream::pair()?;
        bell.set_nonblocking(true)?;
        rings.set_nonblocking(true)?;
        let watcher = self.clone();
        spawn("watch", move || watcher.run(&inotify, &rings))?;
        Ok(bell)
    }

    fn run(&self, inotify: &Inotify, mut rings: &UnixStream) {
        let mut watched_roots = Vec::new();
        // The times of the first and the last event that no scan has seen to.
        let mut events: Option<(Instant, Instant)> = None;
        let mut unwanted_since = None;
        loop {
            let _ = io::copy(&mut rings, &mut io::sink());
            let mut state = lock(&self.state);
            let is_wanted = std::mem::take(&mut state.has_new_interest) || state.interests > 0;
            if is_wanted {
                unwanted_since = None;
            }
            if state.interests == 0 {
                unwanted_since.get_or_insert_with(Instant::now);
            }
            let end = unwanted_since.map(|since| since + LINGER);
            let roots = roots();
            if roots.is_empty() || end.is_some_and(|end| end <= Instant::now()) {
                state.bell = None;
                return;
            }
            drop(state);

            let due = events.map(|(first, last)| (last + QUIET).min(first + LONGEST_DELAY));
            if is_wanted && (roots != watched_roots || due.is_some_and(|due| due <= Instant::now())) {
                watched_roots = roots;
                events = None;
                self.scan(inotify);
                continue;
            }
            let timeout = end.or(due).map(|time| time.saturating_duration_since(Instant::now()));
            if inotify.wait(rings, timeout) {
                let now = Instant::now();
                events = Some((events.map_or(now, |(first, _)| first), now));
            }
        }
    }

    fn scan(&self, inotify: &Inotify) {
        let cache = files::cache_folder();
        // Each scan writes to the cache, which would call for the next.
        let watch = |folder: &Path| {
            if cache.as_deref() != Some(folder) {
                inotify.add(folder);
            }
        };
        let listener = |progress| match progress {
            ScanProgress::Problem(Failure { message, .. }) | ScanProgress::Note(message) => {
                self.tell(message)
            }
            _ => {}
        };
        inotify.replace(|| {
            if let Err(failure) = update(Update::Watch(&watch), &listener) {
                self.tell(failure.message);
            }
        });
        if inotify.has_hit_limit() {
            let advice = "raise fs.inotify.max_user_watches, or run `segue library scan` after a change";
            self.tell(format!("the library has too many folders to watch them all; {advice}"));
        }
        system::give_back_memory();
    }

    fn tell(&self, message: String) {
        let mut told = lock(&self.told);
        if told.len() < MAX_PROBLEMS && told.insert(message.clone()) {
            text::complain(message);
        }
    }
}
