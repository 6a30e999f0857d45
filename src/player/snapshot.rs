//! What other threads may know of the player without asking it.

use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;

use super::clock::Clock;
use super::effects::Sounds;
use super::heard::HeardItem;
use super::lyrics::CurrentLyrics;
use super::music::Current;
use super::operator::OperatorRequest;
use super::restart::Restart;
use super::saved::UndoFile;
use crate::audio::{Time, rescale};
use crate::base::{Failure, Outcome, lock};
use crate::command::{CueListing, PlayerListing, Settings, Shuffle, Status};
use crate::library::Watcher;
use crate::mixer::PlayId;
use crate::output::{DeviceRequest, Monitor};
use crate::queue::{Contents, Item, Places, Priorities, ShuffleBy};
use crate::track::{Chapters, CurrentChapter, Entry};

/// How long after a file starts to open a question about it is worth holding up.
const OPENING_TIME: Duration = Duration::from_millis(200);

/// The player at one moment. It is cheap to make: the queue is shared, and no text is put together
/// until it is asked for.
#[derive(Clone)]
pub struct Snapshot {
    pub queue: Arc<Contents>,
    pub priorities: Arc<Priorities>,
    pub current: Option<Current>,
    pub following: Option<Item>,
    pub settings: Settings,
    /// It has a bit for each output.
    pub enabled_outputs: u32,
    pub device: Option<String>,
    /// A script's `wait go` lines, in the order of play. Other players have none.
    pub cues: Arc<[CueListing]>,
    /// The frames that were heard of the tracks that have ended.
    pub(super) played: u64,
    /// All but what is said of the tracks.
    pub(super) status: Status,
    pub(super) moves_followed: u64,
    /// What the next `undo` has to read from disk.
    pub(super) undo_file: Option<UndoFile>,
    pub(super) clock: Clock,
    /// The speaker's frame when it was taken, by which the position is carried on to the present.
    pub(super) heard: u64,
    pub(super) monitor: Arc<Monitor>,
    /// When it was taken, if the player's timers go by the wall's clock.
    pub(super) taken: Option<Instant>,
}

impl Snapshot {
    pub(super) fn empty(monitor: Arc<Monitor>) -> Self {
        Self {
            queue: Arc::default(),
            priorities: Arc::default(),
            current: None,
            following: None,
            settings: Settings::default(),
            enabled_outputs: 0,
            device: None,
            cues: Arc::default(),
            played: 0,
            status: Status::default(),
            moves_followed: 0,
            undo_file: None,
            clock: Clock::default(),
            heard: 0,
            monitor,
            taken: None,
        }
    }

    pub fn status(&self) -> Status {
        let track = self.current.as_ref().map(|current| current.track.listing());
        let duration = track.as_ref().and_then(|track| track.duration);
        let position = self.position(duration);
        let count_down =
            |left: f64| (left - self.taken.map_or(0.0, |at| at.elapsed().as_secs_f64())).max(0.0);
        Status {
            position,
            chapter: self.chapter(position),
            duration,
            track,
            next: self.following.clone().map(|item| HeardItem { item, details: None, title: None }.listing()),
            index: self.current.as_ref().map(|current| current.place + 1),
            queue_length: self.queue.list.len(),
            stops_in: self.status.stops_in.map(count_down),
            pauses_in: self.status.pauses_in.map(count_down),
            ..self.status.clone()
        }
    }

    /// The entries at those places of the queue. With no place given, it is the current one, if any.
    pub(super) fn entries_or_current(&self, places: &[Places]) -> Outcome<Vec<Arc<Entry>>> {
        let items = if places.is_empty() {
            self.current.iter().map(|current| &current.track.item).collect()
        } else {
            self.queue.select(places, 0)?
        };
        Ok(items.into_iter().map(|item| item.entry.clone()).collect())
    }

    pub(super) fn chapters(&self) -> Option<&Chapters> {
        Some(&self.current.as_ref()?.track.details.as_ref()?.chapters)
    }

    pub(super) fn chapter(&self, position: f64) -> Option<CurrentChapter> {
        self.chapters()?.current(self.clock.frames(Time::from_seconds(position)), self.clock.rate)
    }

    /// In seconds, as it is now. The player will say so when the track has ended, so it is not carried
    /// past `duration`.
    pub fn position(&self, duration: Option<f64>) -> f64 {
        self.current.as_ref().map_or(0.0, |current| {
            let output_rate = self.status.output_rate.unwrap_or(self.clock.rate);
            let passed =
                rescale(self.monitor.heard().saturating_sub(self.heard), output_rate, self.clock.rate);
            let since = current.speed.map_or(0, |speed| speed.covers(passed));
            let [then, now] = [0, since].map(|frames| self.clock.seconds(current.position + frames));
            now.min(duration.unwrap_or(now)).max(then)
        })
    }

    /// All of the status but what it says of the tracks and the position. It costs nothing.
    pub fn bare_status(&self) -> &Status {
        &self.status
    }

    /// Once a command that may ask for a way of shuffling has been applied.
    pub fn shuffles_albums(&self, asked: Option<Shuffle>) -> bool {
        asked.map_or(self.settings.shuffle, Shuffle::by) == Some(ShuffleBy::Album)
    }

    /// The seconds of music that this player has played.
    pub fn played(&self) -> f64 {
        let of_current =
            self.current.as_ref().map_or(0, |current| current.position.saturating_sub(current.offset));
        self.clock.seconds(self.played + of_current)
    }

    /// The seconds of output so far.
    pub fn elapsed(&self) -> f64 {
        self.clock.seconds(self.clock.now)
    }

    /// Changes whenever the position jumps. With it comes whether it jumped to the start of a track.
    pub fn play(&self) -> Option<(PlayId, bool)> {
        self.current.as_ref().and_then(|current| Some((current.play?, current.offset == 0)))
    }

    pub fn can_seek(&self) -> bool {
        let playing = self.current.as_ref().filter(|current| current.play.is_some());
        let details = playing.and_then(|current| current.track.details.as_ref());
        details.is_some_and(|details| details.can_seek && details.length.is_some())
    }

    /// Whether `resume` has anything to play.
    pub fn can_play(&self) -> bool {
        self.queue.list.len() > 0
    }

    fn opening_file(&self) -> Option<PlayId> {
        self.current
            .as_ref()
            .filter(|it| it.is_opening && it.track.item.entry.location.path().is_some())?
            .play
    }
}

struct Published {
    snapshot: Arc<Snapshot>,
    /// When the current file began to open.
    opening_since: Instant,
}

/// What a player shares with the threads that prepare its commands.
pub(super) struct Shared {
    pub rate: u32,
    pub sounds: Arc<Sounds>,
    pub monitor: Arc<Monitor>,
    /// How its first device was asked for, if it has one.
    pub device_request: OnceLock<DeviceRequest>,
    /// It is here until someone needs the music, and is locked while it is carried out.
    pub restart: Mutex<Option<Restart>>,
    pub restart_problems: Mutex<Vec<Failure>>,
    pub list_players: fn() -> Outcome<Vec<PlayerListing>>,
    /// Each `Visit` holds a reference.
    pub visits: Arc<()>,
    /// Only a background player has one, unless the user has turned that off.
    pub watcher: OnceLock<Arc<Watcher>>,
    /// The way to the runner, if the player has a script.
    pub runner: OnceLock<Sender<OperatorRequest>>,
    pub lyrics: CurrentLyrics,
    latest: Mutex<Published>,
    has_opened: Condvar,
}

impl Shared {
    pub fn new(rate: u32, list_players: fn() -> Outcome<Vec<PlayerListing>>) -> Self {
        let monitor = Arc::new(Monitor::new(rate));
        let snapshot = Arc::new(Snapshot::empty(monitor.clone()));
        Self {
            rate,
            sounds: Arc::new(Sounds::new(rate)),
            monitor,
            device_request: OnceLock::new(),
            restart: Mutex::default(),
            restart_problems: Mutex::default(),
            list_players,
            visits: Arc::default(),
            watcher: OnceLock::new(),
            runner: OnceLock::new(),
            lyrics: CurrentLyrics::default(),
            latest: Mutex::new(Published { snapshot, opening_since: Instant::now() }),
            has_opened: Condvar::new(),
        }
    }

    pub fn publish(&self, snapshot: Snapshot) {
        let mut latest = lock(&self.latest);
        if latest.snapshot.opening_file() != snapshot.opening_file() {
            latest.opening_since = Instant::now();
            self.has_opened.notify_all();
        }
        latest.snapshot = Arc::new(snapshot);
    }

    pub fn latest(&self) -> Arc<Snapshot> {
        lock(&self.latest).snapshot.clone()
    }

    /// Gives a local track a moment to open, so that the snapshot has its tags and its length.
    pub fn settled(&self) -> Arc<Snapshot> {
        let latest = lock(&self.latest);
        let timeout = OPENING_TIME.saturating_sub(latest.opening_since.elapsed());
        let is_opening = |latest: &mut Published| latest.snapshot.opening_file().is_some();
        let (latest, _) = self
            .has_opened
            .wait_timeout_while(latest, timeout, is_opening)
            .unwrap_or_else(PoisonError::into_inner);
        latest.snapshot.clone()
    }
}
