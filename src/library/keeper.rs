//! This process's copy of the index, and the scans that renew the file.
//!
//! A scan holds a lock, and replaces the file by a rename. So readers take no lock and see either
//! index whole, and a scan that is killed leaves the last one.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use super::added::Ledger;
use super::arrivals;
use super::follow::follow;
use super::format::Sections;
use super::index::Index;
use super::journal::Moves;
use super::scan::Scan;
use super::walk::{OnProgress, ScanProgress, Walk, Watch};
use crate::base::files::{self, Stamp};
use crate::base::{Failure, Outcome, lock, system};
use crate::library::LibraryListing;
use crate::source::{Encoding, music_folders};

/// Fewer files than this are read as quickly as the index is, and then it takes no memory.
const MANY_FILES: usize = 100;

/// The index in memory, with the stamp that its file had when it was last read or written.
static HELD: Mutex<Option<(Option<Stamp>, Arc<Index>)>> = Mutex::new(None);

type EncodingSource = fn() -> Outcome<Option<Encoding>>;

static ENCODING_SOURCE: OnceLock<EncodingSource> = OnceLock::new();

/// Says how to find the code page that the user has chosen. Each scan asks anew, so that processes that
/// share the index do not read its files in different ways.
pub fn set_encoding_source(source: EncodingSource) {
    ENCODING_SOURCE.get_or_init(|| source);
}

/// Tells the players that the library has changed, whichever door the scan came from.
static ANNOUNCER: OnceLock<fn()> = OnceLock::new();

pub fn set_announcer(announce: fn()) {
    ANNOUNCER.get_or_init(|| announce);
}

/// If the choice cannot be read, that of the last scan holds.
fn chosen_encoding(old: &Index, listener: OnProgress) -> Option<Encoding> {
    let source = ENCODING_SOURCE.get()?;
    source().unwrap_or_else(|failure| {
        listener(ScanProgress::Problem(failure));
        old.tracks().next()?.encoding()
    })
}

pub enum Update<'a> {
    Add(&'a [PathBuf]),
    Remove(&'a [PathBuf]),
    /// The files below `distrusted` are read even if they seem unchanged.
    Scan {
        distrusted: Option<&'a Path>,
    },
    /// A scan that nobody has asked for.
    Watch(Watch<'a>),
    /// Only the folders that the index lacks.
    CatchUp,
}

fn cached(name: &str) -> PathBuf {
    files::cache_folder().unwrap_or("segue".into()).join(name)
}

fn file() -> PathBuf {
    cached("library.index")
}

fn stamp() -> Option<Stamp> {
    file().metadata().ok().as_ref().map(Stamp::of)
}

/// The latest index. It is read only if the file has changed.
fn latest() -> Outcome<Option<Arc<Index>>> {
    let mut held = lock(&HELD);
    let stamp = stamp();
    if stamp.is_some() && held.as_ref().is_none_or(|(known, _)| *known != stamp) {
        let read = File::open(file()).map_err(Failure::from).and_then(Sections::read);
        *held = Some((stamp, Arc::new(Index(read.map_err(|failure| failure.about(file().display()))?))));
    }
    Ok(held.as_ref().map(|(_, index)| index.clone()))
}

/// The latest index, if this process has had a use for it before.
pub fn held() -> Option<Arc<Index>> {
    let before = lock(&HELD).as_ref()?.1.clone();
    Some(latest().ok().flatten().unwrap_or(before))
}

/// The latest index, and whether it is of the user's folders. It never scans.
pub fn as_it_is() -> (Arc<Index>, bool) {
    let Ok(Some(index)) = latest() else { return (Arc::default(), false) };
    let is_whole = matches!(music_folders::load(), Ok(Some(folders)) if index.roots().eq(&folders));
    (index, is_whole)
}

pub fn last_changed() -> Option<SystemTime> {
    file().metadata().and_then(|file| file.modified()).ok()
}

/// The index, if there is one and it is worth reading for the tags of so many files.
pub fn for_many_files(count: usize) -> Option<Arc<Index>> {
    if count < MANY_FILES { held() } else { latest().ok().flatten() }
}

/// An index of the user's folders. It is made first if there is none, or none that can be used.
pub fn ready(listener: OnProgress) -> Outcome<Arc<Index>> {
    let folders = music_folders::load()?;
    let is_being_renewed =
        || File::open(cached("library.lock")).is_ok_and(|lock| lock.try_lock_shared().is_err());
    match (latest(), folders) {
        (Ok(Some(index)), Some(folders)) if index.roots().eq(&folders) || is_being_renewed() => Ok(index),
        _ => update(Update::CatchUp, listener),
    }
}

/// Unlike a search, it does not take the music folder for the library.
pub fn status(listener: OnProgress) -> Outcome<LibraryListing> {
    Ok(if music_folders::are_chosen()? { ready(listener)?.listing() } else { LibraryListing::default() })
}

/// Where the cache cannot be written there is no lock, and each process scans for itself.
fn wait_for_turn(listener: OnProgress) -> Option<File> {
    fs::create_dir_all(cached("")).ok()?;
    let lock = File::create(cached("library.lock")).ok()?;
    if lock.try_lock().is_err() {
        listener(ScanProgress::Waiting);
        lock.lock().ok()?;
    }
    Some(lock)
}

pub fn update(update: Update, listener: OnProgress) -> Outcome<Arc<Index>> {
    let _turn = wait_for_turn(listener);
    let listed = music_folders::load()?;
    let mut roots = listed.clone().unwrap_or_default();
    let mut added = Vec::new();
    match update {
        Update::Add(new) => {
            added = new.iter().map(|it| music_folders::add(&mut roots, it)).collect::<Outcome<_>>()?
        }
        Update::Remove(old) => old.iter().try_for_each(|folder| music_folders::remove(&mut roots, folder))?,
        _ if listed.is_some() => {}
        Update::Watch(_) => return Ok(Arc::default()),
        _ => {
            let music = music_folders::usual().unwrap_or_default();
            let folder = music_folders::add(&mut roots, &music).map_err(|failure| {
                Failure::new(format!(
                    "the library is empty ({failure}); fill it with `segue library add FOLDER`"
                ))
            })?;
            listener(ScanProgress::Note(format!(
                "scanning {}; `segue library` chooses other folders",
                folder.display()
            )));
        }
    }
    let old = latest().unwrap_or_else(|failure| {
        listener(ScanProgress::Note(format!("{failure}, so the index is being rebuilt")));
        None
    });
    let is_stored = old.is_some() && stamp().is_some();
    let old = old.unwrap_or_default();
    let report = |failure| listener(ScanProgress::Problem(failure));
    let mut ledger = Ledger::load().map_err(report).ok();
    let watch = if let Update::Watch(watch) = update { Some(watch) } else { None };
    let walk = Walk::new(&roots, &old, listener, watch);
    let is_new = |root: &Path| old.roots().all(|known| known != root) || added.iter().any(|it| it == root);
    let walks_all = matches!(update, Update::Scan { .. } | Update::Watch(_));
    let mounts = ledger.as_ref().map(|ledger| ledger.mounts.clone()).unwrap_or_default();
    let mut walked = walk.run(|root| walks_all || is_new(root), &mounts)?;
    if listed.as_ref() != Some(&roots) {
        music_folders::save(&roots)?;
    }
    let distrusted = if let Update::Scan { distrusted } = update { distrusted } else { None };
    let encoding = chosen_encoding(&old, listener);
    let scanned = Scan { walk, distrusted, is_stored, encoding }.run(&mut walked.found)?;
    let has_changed = scanned.is_some();
    let index = scanned.map_or(old, |new| store(new, listener));

    let changes = ledger.as_mut().map(|ledger| arrivals::note(ledger, &walked, &index)).unwrap_or_default();
    drop(walked);
    let mut moves = Moves::new(changes.moves);
    if !moves.is_empty() {
        follow(&mut moves, &roots, listener);
    }
    // It is saved last, so that after a kill the next scan finds the same moves again.
    if changes.has_changed_ledger
        && let Some(ledger) = ledger
    {
        ledger.save().unwrap_or_else(report);
    }
    if has_changed || !moves.is_empty() {
        if let Some(announce) = ANNOUNCER.get() {
            announce();
        }
        system::give_back_memory();
    }
    Ok(index)
}

fn store(mut new: Index, listener: OnProgress) -> Arc<Index> {
    if let Err(failure) = files::write_atomically(&file(), true, |out| new.0.write(out)) {
        listener(ScanProgress::Problem(failure));
    }
    let new = Arc::new(new);
    *lock(&HELD) = Some((stamp(), new.clone()));
    new
}
