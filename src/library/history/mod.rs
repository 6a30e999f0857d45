//! The history: what every real-time player has played. It is the user's data, in one file that the
//! players append to.
//!
//! Each file imports only from those below it in this list.

mod newest;
mod tally;

mod log;

mod play;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

pub use log::Log;
pub use play::{PlayRecord, part_start};
pub(super) use tally::{Tallies, name_of};

use super::roots::Roots;
use crate::base::{Outcome, lock, spawn};
use crate::source::Location;

const HISTORY: Log = Log("history.jsonl");

/// While the file cannot be written, no more plays than this wait for it.
const MAX_UNWRITTEN: usize = 1000;
const RESOLVE_TIMEOUT: Duration = Duration::from_secs(2);

/// This process's plays that are not in the file yet.
static UNWRITTEN: Mutex<Vec<PlayRecord>> = Mutex::new(Vec::new());

/// Notes a play for the next [`flush`]. It touches no file.
pub fn post(play: PlayRecord) {
    let mut unwritten = lock(&UNWRITTEN);
    if unwritten.len() < MAX_UNWRITTEN {
        unwritten.push(play);
    }
}

/// Returns once all that was posted is in the file. What cannot be written waits for the next call.
pub fn flush() -> Outcome {
    static WRITING: Mutex<()> = Mutex::new(());
    let _writing = lock(&WRITING);
    let mut plays = lock(&UNWRITTEN).clone();
    if plays.is_empty() {
        return Ok(());
    }
    resolve_paths(&mut plays);
    HISTORY.append(&plays)?;
    lock(&UNWRITTEN).drain(..plays.len());
    Ok(())
}

/// Gives each play the path by which the library knows its file. That takes a look at the file's disk, so
/// another thread does it. If the disk has stalled, the plays keep the paths that they were played by.
fn resolve_paths(plays: &mut [PlayRecord]) {
    let paths: Vec<PathBuf> = plays.iter().filter_map(|play| play.source.path()).map(PathBuf::from).collect();
    let (sender, resolved) = crossbeam_channel::unbounded();
    let _ = spawn("resolve", move || {
        let roots = Roots::load();
        let _ = paths.iter().try_for_each(|path| sender.send(roots.resolve(path)));
    });
    for play in plays.iter_mut().filter(|play| play.source.path().is_some()) {
        let Ok(path) = resolved.recv_timeout(RESOLVE_TIMEOUT) else { return };
        play.source = Location::File(path);
    }
}

/// The plays that started last, the newest first.
pub fn newest(limit: Option<usize>) -> Outcome<impl Iterator<Item = PlayRecord>> {
    // The player reports a failure to write.
    let _ = flush();
    let plays = match HISTORY.open()? {
        Some(file) => Some(newest::read(file, limit).map_err(|error| HISTORY.failure(&error))?),
        None => None,
    };
    Ok(plays.into_iter().flatten())
}

pub fn clear() -> Outcome {
    let _ = flush();
    HISTORY.rewrite(|_| None)?;
    tally::forget()
}

/// Gives the plays of files that have moved their new paths. Each move is from the first to the second.
pub fn follow_moves(moves: &[(PathBuf, PathBuf)]) -> Outcome {
    if moves.is_empty() {
        return Ok(());
    }
    let _ = flush();
    let new_paths: HashMap<&Path, &PathBuf> = moves.iter().map(|(from, to)| (from.as_path(), to)).collect();
    HISTORY.rewrite(|line| {
        let new_path =
            play::PlaySummary::parse(&line).and_then(|it| new_paths.get(it.source.path()?).copied());
        if let Some(new_path) = new_path
            && let Some(play) = PlayRecord::parse(&line)
        {
            return Some(PlayRecord { source: Location::File(new_path.clone()), ..play }.to_line());
        }
        Some(line)
    })
}
