//! What the clients of one player share.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, Once};
use std::time::{Duration, Instant, SystemTime};

use super::catalogue::Catalogue;
use super::changes::{Signs, Versions};
use super::idle::{DATABASE, Mailbox, PLAYLIST, STORED_PLAYLIST, Subsystems, UPDATE};
use super::stickers::Stickers;
use crate::base::files::Stamp;
use crate::base::{Outcome, lock, spawn, text};
use crate::command::{Command, Library};
use crate::library::{self, Progress, Update};
use crate::player::{Remote, Snapshot};
use crate::playlist::stored_folder;

/// How long the first client to need the library waits for its first scan. Clients give up after 5 s.
const FIRST_SCAN: Duration = Duration::from_secs(3);

/// The player and the files, as they were when they were last looked at.
#[derive(Default)]
struct Seen {
    signs: Signs,
    versions: Arc<Versions>,
    scanned_at: Option<SystemTime>,
    playlists: Option<Stamp>,
}

pub enum Job {
    CatchUp,
    /// The files below the path are read even if they seem unchanged.
    Scan(Option<PathBuf>),
}

#[derive(Default)]
struct Jobs {
    last_id: u32,
    running: Option<u32>,
    /// All that are asked for meanwhile become one.
    waiting: Option<Job>,
}

pub struct Hub {
    pub player: Remote,
    pub password: Option<String>,
    pub begun: Instant,
    pub stickers: Stickers,
    clients: Mutex<Vec<Arc<Mailbox>>>,
    seen: Mutex<Seen>,
    is_watching: AtomicBool,
    first_use: Once,
    jobs: Mutex<Jobs>,
    job_has_ended: Condvar,
}

impl Hub {
    pub fn new(player: Remote, password: Option<String>) -> Self {
        let (stickers, clients, seen, is_watching, jobs, job_has_ended) = Default::default();
        let (begun, first_use) = (Instant::now(), Once::new());
        Self { player, password, begun, stickers, clients, seen, is_watching, first_use, jobs, job_has_ended }
    }

    pub fn clients(&self) -> Vec<Arc<Mailbox>> {
        lock(&self.clients).clone()
    }

    /// What happened before this is no news to it.
    pub fn enter(&self, client: Arc<Mailbox>) {
        self.look_at_player(|_, _| ());
        self.look_at_files();
        lock(&self.clients).push(client);
    }

    pub fn leave(&self, client: &Arc<Mailbox>) {
        lock(&self.clients).retain(|other| !Arc::ptr_eq(other, client));
    }

    pub fn raise(&self, subsystems: Subsystems) {
        if subsystems != 0 {
            lock(&self.clients).iter().for_each(|client| client.raise(subsystems));
        }
    }

    /// Clients see the player only through this, so no change from what one has seen goes unraised.
    fn look_at_player<T>(&self, then: impl FnOnce(&mut Seen, Arc<Snapshot>) -> T) -> T {
        let mut seen = lock(&self.seen);
        let snapshot = self.player.latest();
        self.raise(seen.signs.changed_in(&snapshot));
        then(&mut seen, snapshot)
    }

    /// It may wait a moment for a track to open.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.player.snapshot();
        self.look_at_player(|_, snapshot| snapshot)
    }

    pub fn snapshot_with_versions(&self) -> (Arc<Snapshot>, Arc<Versions>) {
        self.player.snapshot();
        self.look_at_player(|seen, snapshot| {
            if seen.versions.is_behind(&snapshot) {
                Arc::make_mut(&mut seen.versions).catch_up(&snapshot);
            }
            (snapshot, seen.versions.clone())
        })
    }

    /// For what other processes do to the library and the stored playlists.
    pub fn look_at_files(&self) {
        let playlists =
            stored_folder().ok().and_then(|folder| folder.metadata().ok()).as_ref().map(Stamp::of);
        let (scanned_at, mut seen) = (library::last_changed(), lock(&self.seen));
        if std::mem::replace(&mut seen.playlists, playlists) != playlists {
            self.raise(STORED_PLAYLIST);
        }
        if std::mem::replace(&mut seen.scanned_at, scanned_at) != scanned_at {
            self.library_has_changed(&mut seen);
        }
    }

    fn library_has_changed(&self, seen: &mut Seen) {
        let has_songs = self.player.latest().queue.list.len() > 0;
        if has_songs {
            Arc::make_mut(&mut seen.versions).forget();
        }
        self.raise(DATABASE | if has_songs { PLAYLIST } else { 0 });
    }

    /// Has a thread follow the player for as long as there are clients.
    pub fn keep_watching(self: &Arc<Self>) -> Outcome {
        if self.is_watching.swap(true, SeqCst) {
            return Ok(());
        }
        let hub = self.clone();
        let watch = move || {
            for () in hub.player.watch() {
                hub.snapshot();
                hub.look_at_files();
                let clients = lock(&hub.clients);
                if clients.is_empty() {
                    return hub.is_watching.store(false, SeqCst);
                }
            }
        };
        spawn("mpd-watch", watch).map(drop).inspect_err(|_| self.is_watching.store(false, SeqCst))
    }

    /// The library. Its first use has it scanned if it never was.
    pub fn catalogue(self: &Arc<Self>) -> Catalogue {
        self.first_use.call_once(|| {
            if !library::as_it_is().1 && self.start(Job::CatchUp).is_ok() {
                drop(
                    self.job_has_ended
                        .wait_timeout_while(lock(&self.jobs), FIRST_SCAN, |jobs| jobs.running.is_some()),
                );
            }
        });
        Catalogue::new(library::held().unwrap_or_else(|| library::as_it_is().0))
    }

    pub fn running_job(&self) -> Option<u32> {
        lock(&self.jobs).running
    }

    /// Returns the job's id.
    pub fn start(self: &Arc<Self>, job: Job) -> Outcome<u32> {
        let mut jobs = lock(&self.jobs);
        jobs.waiting = Some(match (jobs.waiting.take(), job) {
            (Some(Job::Scan(Some(_))), Job::Scan(Some(_))) => Job::Scan(Some("/".into())),
            (Some(Job::Scan(distrusted)), Job::CatchUp | Job::Scan(None)) => Job::Scan(distrusted),
            (_, job) => job,
        });
        jobs.last_id += 1;
        if jobs.running.is_none() {
            let hub = self.clone();
            spawn("update", move || hub.work())?;
            jobs.running = Some(jobs.last_id);
            self.raise(UPDATE);
        }
        Ok(jobs.last_id)
    }

    fn work(&self) {
        let next = || {
            let mut jobs = lock(&self.jobs);
            let job = jobs.waiting.take();
            jobs.running = job.as_ref().map(|_| jobs.last_id);
            job
        };
        let mut job = next();
        while let Some(due) = job {
            let update = match &due {
                Job::CatchUp => Update::CatchUp,
                Job::Scan(distrusted) => Update::Scan { distrusted: distrusted.as_deref() },
            };
            let log = |progress| match progress {
                Progress::Problem(problem) => text::complain(problem),
                Progress::Note(note) => text::complain(note),
                _ => {}
            };
            let scanned = library::update(update, &log).map_err(text::complain);
            self.look_at_files();
            job = next();
            self.raise(UPDATE);
            scanned.iter().for_each(|_| self.tell_other_doors());
        }
        self.job_has_ended.notify_all();
    }

    /// That the library or a stored playlist has changed.
    pub fn tell_other_doors(&self) {
        let _ = self.player.command(Command::Library(Library::Changed));
    }
}
