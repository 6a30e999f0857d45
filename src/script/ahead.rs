//! Prepares slow lines on other threads, so that they do not interrupt a script that plays in real time.
//!
//! A quick `add` is still read when its line is reached. A slow one takes the list that was read last,
//! which is read again every minute while the line is about to come.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use crate::base::{Outcome, spawn};
use crate::command::{Add, Command, Selection};
use crate::lookup::{note_albums, note_artists};
use crate::player::Remote;
use crate::playlist::Expansion;
use crate::source::Location;

/// A script runs about ten times this far ahead of the sound.
const SLOW: Duration = Duration::from_millis(15);
pub(super) const FRESH: Duration = Duration::from_secs(60);
/// Each may be a long list.
const MAX_KEPT: usize = 8;

/// Only what took long to read is kept.
type SlowExpansion = Option<Outcome<Expansion>>;

struct ReadAhead {
    wanted: Instant,
    done: Option<(Instant, SlowExpansion)>,
    running: Option<Receiver<SlowExpansion>>,
}

impl ReadAhead {
    fn collect(&mut self, timeout: Duration) {
        if let Some(found) = self.running.as_ref().map(|running| running.recv_timeout(timeout))
            && !found.as_ref().is_err_and(|why| why.is_timeout())
        {
            self.done = Some((Instant::now(), found.ok().flatten()));
            self.running = None;
        }
    }
}

pub(super) struct Ahead {
    player: Remote,
    /// By the folder, and by what is read.
    jobs: HashMap<(PathBuf, String), ReadAhead>,
}

fn key(command: &Command, folder: &Path) -> Option<(PathBuf, String)> {
    let what = match command {
        Command::Add(add) => {
            let Selection { sources, search, playlist, sort, seed, endless, track, reading, stream, .. } =
                &add.selection;
            format!("{:?}", (sources, search, playlist, sort, seed, endless, track, reading, stream))
        }
        _ => format!("{:?}", command.sounds()?),
    };
    Some((folder.into(), what))
}

/// The sounds stay in the player's cache. A fault shows again when the line is run.
fn prepare(command: &Command, folder: &Path, player: &Remote) -> SlowExpansion {
    if let Command::Add(add) = command {
        let (expansion, was_slow) = read(add, folder, player);
        return if was_slow { Some(expansion) } else { None };
    }
    let (sounds, how) = command.sounds()?;
    let is_pipe = |sound: &OsString| Location::parse(sound, Some(folder)).is_ok_and(|it| it.is_pipe());
    for sound in sounds.iter().filter(|sound| !is_pipe(sound)) {
        let _ = player.sounds().load(sound, Some(folder), how, false);
    }
    None
}

/// Returns also whether that was slow.
fn read(add: &Add, folder: &Path, player: &Remote) -> (Outcome<Expansion>, bool) {
    let begun = Instant::now();
    let expansion = add.expand(&add.selection.sources, Some(folder));
    if add.selection.endless {
        note_artists(expansion.iter().flat_map(|it| &it.entries));
    } else if player.latest().shuffles_albums(add.selection.settings.shuffle) {
        note_albums(expansion.iter().flat_map(|it| &it.entries));
    }
    (expansion, begun.elapsed() > SLOW)
}

impl Ahead {
    pub fn new(player: Remote) -> Self {
        Self { player, jobs: HashMap::new() }
    }

    /// Starts on a command that is to come, unless that was done lately. Returns whether it can now be run
    /// with no delay, for which it waits at most as long as `timeout`.
    pub fn want(&mut self, command: &Command, folder: &Path, timeout: Duration) -> bool {
        let Some(key) = key(command, folder) else { return true };
        if !self.jobs.contains_key(&key) {
            self.jobs.retain(|_, job| job.wanted.elapsed() < 2 * FRESH);
        }
        let job =
            self.jobs.entry(key).or_insert(ReadAhead { wanted: Instant::now(), done: None, running: None });
        if job.running.is_none() && job.done.as_ref().is_none_or(|(at, _)| at.elapsed() > FRESH) {
            let command = command.clone();
            let folder = folder.to_owned();
            let player = self.player.clone();
            let (sender, found) = crossbeam_channel::bounded(1);
            let _ = spawn("ahead", move || {
                let _ = sender.send(prepare(&command, &folder, &player));
                player.wake();
            });
            job.running = Some(found);
        }
        job.wanted = Instant::now();
        job.collect(timeout);
        job.running.is_none()
    }

    /// What a slow `add` queues. If it has never been read to its end, this waits for that.
    pub fn expansion(&mut self, command: &Command, folder: &Path) -> SlowExpansion {
        let job = self.jobs.get_mut(&key(command, folder)?)?;
        job.collect(if job.done.is_none() && matches!(command, Command::Add(_)) {
            Duration::MAX
        } else {
            Duration::ZERO
        });
        let (read_at, found) = job.done.as_ref()?;
        if job.running.is_some() || read_at.elapsed() < 2 * FRESH { found.clone() } else { None }
    }

    /// Reads an `add` on this thread, and keeps what was slow for when its line comes.
    pub fn read_now(&mut self, add: &Add, folder: &Path) -> Outcome<Expansion> {
        let command = Command::Add(Box::new(add.clone()));
        if let Some(known) = self.expansion(&command, folder) {
            return known;
        }
        let (expansion, was_slow) = read(add, folder, &self.player);
        if was_slow && self.jobs.len() < MAX_KEPT {
            let job = ReadAhead {
                wanted: Instant::now(),
                done: Some((Instant::now(), Some(expansion.clone()))),
                running: None,
            };
            if let Some(key) = key(&command, folder) {
                self.jobs.insert(key, job);
            }
        }
        expansion
    }

    /// For when a line has written a file that others may read.
    pub fn forget(&mut self) {
        self.jobs.clear();
    }
}
