//! What the clients of one player share.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, Once};
use std::time::{Duration, Instant, SystemTime};

use super::catalogue::MpdCatalogue;
use super::changes::{Signs, Versions};
use super::idle::{DATABASE, Mailbox, PLAYLIST, STICKER, STORED_PLAYLIST, Subsystems, UPDATE};
use crate::base::files::Stamp;
use crate::base::{Outcome, lock, spawn, text};
use crate::command::{Command, LibraryCommand};
use crate::library::{self, ScanProgress, Stickers, Update};
use crate::player::{Remote, Snapshot};
use crate::playlist::stored_folder;

/// How long the first client to need the library waits for its first scan. Clients give up after 5 s.
const FIRST_SCAN_TIMEOUT: Duration = Duration::from_secs(3);

/// The player and the files, as they were when they were last looked at.
#[derive(Default)]
struct Seen {
    signs: Signs,
    versions: Arc<Versions>,
    scanned_at: Option<SystemTime>,
    playlists: Option<Stamp>,
    stickers: Option<Stamp>,
}

/// An update of the library.
pub enum LibraryJob {
    CatchUp,
    /// The files below the path are read even if they seem unchanged.
    Scan(Option<PathBuf>),
}

impl LibraryJob {
    /// One job that does the work of both.
    fn merged_with(self, later: Self) -> Self {
        match (self, later) {
            (Self::Scan(Some(_)), Self::Scan(Some(_))) => Self::Scan(Some("/".into())),
            (Self::Scan(distrusted), Self::CatchUp | Self::Scan(None)) => Self::Scan(distrusted),
            (_, later) => later,
        }
    }

    fn run(&self) -> Outcome {
        let update = match self {
            Self::CatchUp => Update::CatchUp,
            Self::Scan(distrusted) => Update::Scan { distrusted: distrusted.as_deref() },
        };
        let log = |progress| match progress {
            ScanProgress::Problem(problem) => text::complain(problem),
            ScanProgress::Note(note) => text::complain(note),
            _ => {}
        };
        library::update(update, &log)?;
        Ok(())
    }
}

#[derive(Default)]
struct Jobs {
    last_id: u32,
    /// The id of the job that is running.
    running: Option<u32>,
    /// The jobs that are asked for while one runs are merged into this one.
    waiting: Option<LibraryJob>,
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
        Self {
            player,
            password,
            begun: Instant::now(),
            stickers: Stickers::default(),
            clients: Mutex::default(),
            seen: Mutex::default(),
            is_watching: AtomicBool::new(false),
            first_use: Once::new(),
            jobs: Mutex::default(),
            job_has_ended: Condvar::new(),
        }
    }

    pub fn clients(&self) -> Vec<Arc<Mailbox>> {
        lock(&self.clients).clone()
    }

    /// Adds a client. Earlier changes are raised first, so that it is not told of them.
    pub fn enter(&self, client: Arc<Mailbox>) {
        self.look_at_player(&mut lock(&self.seen));
        self.look_at_files();
        lock(&self.clients).push(client);
    }

    pub fn leave(&self, client: &Arc<Mailbox>) {
        lock(&self.clients).retain(|other| !Arc::ptr_eq(other, client));
    }

    pub fn raise(&self, subsystems: Subsystems) {
        if subsystems == 0 {
            return;
        }
        for client in lock(&self.clients).iter() {
            client.raise(subsystems);
        }
    }

    /// Clients see the player only through this, so every change from what one has seen is raised.
    fn look_at_player(&self, seen: &mut Seen) -> Arc<Snapshot> {
        let snapshot = self.player.latest();
        self.raise(seen.signs.changed_in(&snapshot));
        snapshot
    }

    /// The player as it is now. This may wait a moment for a track to open.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        // The wait comes before the lock, so that it holds up no other client.
        self.player.snapshot();
        self.look_at_player(&mut lock(&self.seen))
    }

    /// The same, with the version at which each place of the queue last changed.
    pub fn snapshot_with_versions(&self) -> (Arc<Snapshot>, Arc<Versions>) {
        self.player.snapshot();
        let mut seen = lock(&self.seen);
        let snapshot = self.look_at_player(&mut seen);
        if seen.versions.is_behind(&snapshot) {
            Arc::make_mut(&mut seen.versions).catch_up(&snapshot);
        }
        (snapshot, seen.versions.clone())
    }

    /// Raises the changes to the library, the stored playlists and the stickers, which any process may make.
    pub fn look_at_files(&self) {
        let folder = stored_folder().ok().and_then(|folder| folder.metadata().ok());
        let playlists = folder.as_ref().map(Stamp::of);
        let scanned_at = library::last_changed();
        let mut seen = lock(&self.seen);
        if seen.playlists != playlists {
            seen.playlists = playlists;
            self.raise(STORED_PLAYLIST);
        }
        let stickers = Stickers::stamp();
        if seen.stickers != stickers {
            seen.stickers = stickers;
            self.raise(STICKER);
        }
        if seen.scanned_at != scanned_at {
            seen.scanned_at = scanned_at;
            self.library_has_changed(&mut seen);
        }
    }

    /// Raises all that has changed, in the player and in the files.
    pub fn look_for_changes(&self) {
        self.snapshot();
        self.look_at_files();
    }

    fn library_has_changed(&self, seen: &mut Seen) {
        if self.player.latest().queue.list.len() == 0 {
            self.raise(DATABASE);
        } else {
            // Any song in the queue may have new tags.
            Arc::make_mut(&mut seen.versions).forget();
            self.raise(DATABASE | PLAYLIST);
        }
    }

    /// Has a thread follow the player for as long as there are clients.
    pub fn keep_watching(self: &Arc<Self>) -> Outcome {
        if self.is_watching.swap(true, SeqCst) {
            return Ok(());
        }
        let hub = self.clone();
        if let Err(failure) = spawn("mpd-watch", move || hub.watch()) {
            self.is_watching.store(false, SeqCst);
            return Err(failure);
        }
        Ok(())
    }

    fn watch(&self) {
        for () in self.player.watch() {
            self.look_for_changes();
            // The flag is cleared under the lock, so the next client to enter starts a new thread.
            let clients = lock(&self.clients);
            if clients.is_empty() {
                self.is_watching.store(false, SeqCst);
                return;
            }
        }
    }

    /// The library. Its first use starts a scan if there has been none.
    pub fn catalogue(self: &Arc<Self>) -> MpdCatalogue {
        self.first_use.call_once(|| {
            let (_, has_been_scanned) = library::as_it_is();
            if !has_been_scanned && self.start(LibraryJob::CatchUp).is_ok() {
                self.wait_for_first_scan();
            }
        });
        MpdCatalogue::new(library::held().unwrap_or_else(|| library::as_it_is().0))
    }

    fn wait_for_first_scan(&self) {
        let is_running = |jobs: &mut Jobs| jobs.running.is_some();
        drop(self.job_has_ended.wait_timeout_while(lock(&self.jobs), FIRST_SCAN_TIMEOUT, is_running));
    }

    pub fn running_job(&self) -> Option<u32> {
        lock(&self.jobs).running
    }

    /// Starts a job, or has it follow the one that is running. Returns its id.
    pub fn start(self: &Arc<Self>, job: LibraryJob) -> Outcome<u32> {
        let mut jobs = lock(&self.jobs);
        jobs.waiting = match jobs.waiting.take() {
            Some(earlier) => Some(earlier.merged_with(job)),
            None => Some(job),
        };
        jobs.last_id += 1;
        if jobs.running.is_none() {
            let hub = self.clone();
            spawn("update", move || hub.run_jobs())?;
            jobs.running = Some(jobs.last_id);
            self.raise(UPDATE);
        }
        Ok(jobs.last_id)
    }

    /// Takes the job that waits, and marks it as the one that is running.
    fn next_job(&self) -> Option<LibraryJob> {
        let mut jobs = lock(&self.jobs);
        let job = jobs.waiting.take();
        jobs.running = if job.is_some() { Some(jobs.last_id) } else { None };
        job
    }

    fn run_jobs(&self) {
        let mut next = self.next_job();
        while let Some(job) = next {
            let outcome = job.run();
            if let Err(failure) = &outcome {
                text::complain(failure);
            }
            self.look_at_files();
            // A client that is woken must not find the finished job in `status`.
            next = self.next_job();
            self.raise(UPDATE);
            if outcome.is_ok() {
                self.tell_other_doors();
            }
        }
        self.job_has_ended.notify_all();
    }

    /// Tells the player's other clients that the library or a stored playlist has changed.
    pub fn tell_other_doors(&self) {
        let _ = self.player.command(Command::Library(LibraryCommand::Changed));
    }
}
