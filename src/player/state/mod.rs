//! The player itself: it joins the music and the effects to the decoders, the mixer and the disk.

mod device;
mod outputs;
mod publish;
mod script;
mod turn;
mod waits;

use std::collections::VecDeque;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};

use super::clock::Clock;
use super::decoder_thread::{Pacing, Timing};
use super::decoders::Decoders;
use super::effects::Effects;
use super::history::{Account, Recorder};
use super::lister::Lister;
use super::music::{Hold, Music, TrackCounts};
use super::notices::{Notice, Subscription};
use super::outbox::Outbox;
use super::restart::Restart;
use super::saved::{Bookmarker, Bookmarks, Keeper, Saved, Saver, UndoFile};
use super::snapshot::Shared;
use super::tracklist::Tracklist;
use super::waiting::{Until, Waiters};
use crate::audio::Time;
use crate::base::{Exit, Failure, Outcome, lock};
use crate::command::{
    Add, Between, CueListing, Event, Fade, PlayerListing, SettingsChange, State, Status, Switch,
    VoiceSelection,
};
use crate::library::{Moves, Watcher};
use crate::lookup;
use crate::mixer::{Mixer, Order, Port, VoiceId};
use crate::output::{Device, Outputs};
use crate::queue::{Batch, Item, ItemId};

/// How long a live player lets a slow source hold back the orders around it.
const LONGEST_HOLD: Time = Time::millis(50);

/// Work for the player's thread. It must be quick.
pub(super) type Job = Box<dyn FnOnce(&mut Player) + Send>;

pub struct Setup {
    pub name: String,
    pub rate: u32,
    pub voices: usize,
    pub timing: Timing,
    /// The `players` command, which only the layers above can carry out.
    pub list_players: fn() -> Outcome<Vec<PlayerListing>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DeviceState {
    Closed,
    Running,
    Lost,
}

/// What silences music and effects together. Neither is saved.
#[derive(Default)]
struct MasterSwitches {
    is_muted: bool,
    /// Whether every output is disabled. Then the music also stays paused.
    is_disabled: bool,
}

/// What has gone wrong.
#[derive(Default)]
struct Health {
    underruns: u64,
    has_failed: bool,
    /// It is cleared when a command starts a track.
    last_error: Option<String>,
}

pub struct Player {
    name: String,
    timing: Timing,
    pub(super) music: Music,
    pub(super) effects: Effects,
    master: MasterSwitches,
    health: Health,
    device: DeviceState,
    quitting: Option<Exit>,

    // The ways in and out.
    pub(super) shared: Arc<Shared>,
    pub(super) jobs: Sender<Job>,
    inbox: Receiver<Job>,
    pub(super) out: Outbox,
    pub(super) waiters: Waiters,
    port: Port,
    outputs: Outputs,
    /// Only a render whose file has tags keeps one.
    tracklist: Option<Tracklist>,
    decoders: Decoders,
    lister: Lister,
    keeper: Keeper,
    recorder: Option<Recorder>,
    on_music: Option<Box<dyn Fn()>>,

    /// The label of the `wait go` that a script stands at.
    waiting_for: Option<String>,
    cues: Arc<[CueListing]>,
    pub(super) files_version: u64,
    /// The version of the queue as the player started with it.
    first_queue_version: u64,
    /// The last item whose loudness was asked for before its turn.
    measured_ahead: Option<ItemId>,
    /// The latest items that may be being measured.
    measured: VecDeque<Item>,
    pub(super) pending: Pending,
}

/// What has happened since the part that it concerns last looked.
#[derive(Default)]
pub(super) struct Pending {
    /// A sound was loaded, so the device should be open when that is fired.
    pub expects_effects: bool,
    /// Where `set device` has asked the sound to go.
    pub new_device: Option<Device>,
    /// The status may differ, for the watchers and for the desktop's mixer.
    status_changed: bool,
    title_changed: bool,
    jingle_started: Option<String>,
}

impl Player {
    /// Call this on the thread that will run it.
    pub fn new(setup: Setup) -> (Self, Mixer) {
        let Setup { name, rate, voices, timing, list_players } = setup;
        let (mixer, port) = Mixer::new(rate, voices);
        let (jobs, inbox) = crossbeam_channel::unbounded();
        let hold = Hold {
            head_start: timing.head_start().frames(rate),
            longest: if timing.is_real_time() { Some(LONGEST_HOLD.frames(rate)) } else { None },
            is_exact: timing.is_exact(),
        };
        let mut player = Self {
            music: Music::new(rate, hold, timing.is_real_time()),
            effects: Effects::new(voices, &name, Pacing::new(rate, timing)),
            name,
            timing,
            master: MasterSwitches::default(),
            health: Health::default(),
            device: DeviceState::Closed,
            quitting: None,
            shared: Arc::new(Shared::new(rate, list_players)),
            jobs,
            inbox,
            out: Outbox { clock: Clock::new(rate), ..Outbox::default() },
            waiters: Waiters::default(),
            port,
            outputs: Outputs::default(),
            tracklist: None,
            decoders: Decoders::new(Pacing::new(rate, timing)),
            lister: Lister::default(),
            keeper: Keeper::default(),
            recorder: None,
            on_music: None,
            waiting_for: None,
            cues: Arc::default(),
            files_version: 0,
            first_queue_version: 0,
            measured_ahead: None,
            measured: VecDeque::new(),
            pending: Pending { title_changed: true, ..Pending::default() },
        };
        player.music.moves_followed = Moves::now();
        player.publish();
        (player, mixer)
    }

    /// Makes it a player that has the state that it last had, and saves it from then on.
    pub fn start_from(&mut self, restart: Restart) {
        *lock(&self.shared.restart) = Some(restart);
    }

    pub(super) fn restore(&mut self, restart: Restart, saved: Saved, moves: &[Moves]) -> Outcome {
        let was_playing = saved.playback.playing;
        self.music.restore(saved.queue, &saved.playback)?;
        self.keeper.saver =
            restart.store.map(|store| Saver::new(store, saved.generation, &self.music, was_playing));
        self.music.follow_moves(moves);
        for change in &restart.changes {
            self.music.change_settings(change)?;
        }
        self.first_queue_version = self.music.queue.version();
        if restart.autoplay && was_playing {
            self.music.autoplay();
        }
        Ok(())
    }

    /// A queue that was only restored does not count, as it will be there after the next start too.
    pub(super) fn has_music_in_use(&self) -> bool {
        let is_edited = self.music.queue.version() != self.first_queue_version;
        self.music.state() != State::Stopped || is_edited && self.music.queue.len() > 0
    }

    pub(super) fn next_undo_file(&self) -> Option<UndoFile> {
        self.keeper.next_undo_file(&self.music.queue)
    }

    /// Without this it starts from bookmarks, but moves none. A file as long as `remember` has one unasked.
    pub fn keep_bookmarks(&mut self, remember: Option<Time>) {
        self.music.remember = remember;
        let bookmarks = Bookmarks::new(remember);
        self.decoders.bookmarks = bookmarks.clone();
        self.keeper.bookmarker = Some(Bookmarker::new(bookmarks));
    }

    /// Has the library watched during each visit, and returns what does that.
    pub fn watch_library(&self) -> &Arc<Watcher> {
        self.shared.watcher.get_or_init(Arc::default)
    }

    /// Has what it plays kept in the history, or sent to a ListenBrainz account, or both.
    pub fn record_plays(&mut self, keeps_history: bool, account: Option<Account>) -> Outcome {
        if keeps_history || account.is_some() {
            self.recorder = Some(Recorder::new(self.name.clone(), keeps_history, account)?);
        }
        Ok(())
    }

    /// `hook` runs when a command starts music, before that command is answered.
    pub fn when_music_starts(&mut self, hook: impl Fn() + 'static) {
        self.on_music = Some(Box::new(hook));
    }

    pub fn seed(&mut self, seed: u64) {
        self.music.queue.set_seed(seed);
        self.shared.sounds.seed(seed);
        self.effects.random.seed(!seed);
    }

    /// One of a range of times, which follows the seed.
    pub fn draw(&mut self, times: Between<Time>) -> Time {
        times.draw(&mut self.effects.random, self.shared.rate)
    }

    /// A seed for one command, which follows the player's own.
    pub fn draw_seed(&mut self) -> u64 {
        self.effects.random.u64(..)
    }

    /// The name of a jingle that has started since the last call.
    pub fn take_jingle(&mut self) -> Option<String> {
        self.pending.jingle_started.take()
    }

    /// For what the flags of an `add` do beside queueing. The change has been resolved.
    pub fn configure(&mut self, change: &SettingsChange, seed: Option<u64>) -> Outcome {
        self.apply(|player| {
            if let Some(seed) = seed {
                player.music.queue.set_seed(seed);
            }
            player.music.change_settings(change)
        })
    }

    /// Every notice from now on, however slowly they are read.
    pub fn subscribe(&mut self) -> Receiver<(f64, Notice)> {
        let (sender, notices) = crossbeam_channel::unbounded();
        self.out.notices.subscribe(sender, Subscription { is_essential: true, since: None });
        notices
    }

    /// For a player that is not running yet, as this may read files.
    pub fn add(&mut self, add: &Add, batch: Batch) -> Outcome {
        if let Batch::Once(entries) = &batch
            && self.shared.latest().shuffles_albums(add.selection.settings.shuffle)
        {
            lookup::note_albums(entries.iter());
        }
        self.apply(|player| player.music.add(add, batch))
    }

    /// Stops the music once this much of it has played.
    pub fn limit_music_to(&mut self, time: Time) {
        self.apply(|player| player.music.limit_to(time));
    }

    /// Tells those who listen, and makes the exit code 1.
    pub fn report(&mut self, failure: Failure) {
        self.tell(self.out.clock.mixed, Notice::Event(Event::Error { error: failure.message, path: None }));
    }

    /// Tells the person at the terminal, and changes no exit code.
    pub fn warn(&mut self, warning: String) {
        self.tell(self.out.clock.mixed, Notice::Warning(warning));
    }

    /// Ramps everything out. The player ends once that has been heard.
    pub fn quit(&mut self, exit: Exit) {
        if self.quitting.is_none() {
            self.quitting = Some(exit);
            self.keeper.save_last(&self.music, self.shared.rate, exit == Exit::Done);
            self.music.stop(None);
            let _ = self.effects.stop(&VoiceSelection::default(), &mut self.out);
        }
    }

    /// Stops the music and every effect.
    pub(super) fn stop_all(&mut self, fade: Fade) -> Outcome {
        self.music.stop(fade.time);
        self.effects.stop(&VoiceSelection { fade, ..VoiceSelection::default() }, &mut self.out)
    }

    /// Without a `switch` it toggles.
    pub(super) fn mute(&mut self, switch: Option<Switch>, fade: Option<Time>) {
        self.master.is_muted = switch.map_or(!self.master.is_muted, Switch::is_on);
        self.set_master_gain(fade);
    }

    pub(super) fn clear_error(&mut self) {
        self.health.last_error = None;
    }

    fn set_master_gain(&mut self, fade: Option<Time>) {
        let fade = self.out.clock.ramp(fade, self.music.is_audible() || self.effects.is_audible());
        let gain = if self.master.is_muted || self.master.is_disabled { 0.0 } else { 1.0 };
        self.out.orders.push_back(Order::Master { gain, fade });
    }

    pub fn rate(&self) -> u32 {
        self.shared.rate
    }

    pub fn status(&self) -> Status {
        self.shared.latest().status()
    }

    pub fn track_counts(&self) -> TrackCounts {
        self.music.counts()
    }

    pub fn last_voice(&self) -> VoiceId {
        self.effects.last
    }

    pub fn sounding_voices(&self) -> impl Iterator<Item = VoiceId> {
        self.effects.sounding(self.out.clock.heard)
    }

    pub fn has_endless_voice(&self) -> bool {
        self.effects.has_endless_loop()
    }

    pub fn is_playing_music(&self) -> bool {
        self.music.state() == State::Playing || self.music.is_sounding()
    }

    /// Unlike a wait, this does not count what is paused.
    pub fn would_play_for_ever(&self) -> bool {
        self.music.state() == State::Playing && self.music.is_endless(None)
    }

    pub fn is_sounding(&self) -> bool {
        self.music.is_sounding() || self.sounding_voices().next().is_some()
    }

    pub(super) fn needs_device(&self) -> bool {
        self.music.needs_device() || self.effects.needs_device()
    }

    pub(super) fn is_dry_run(&self) -> bool {
        self.timing == Timing::Dry
    }

    pub(super) fn is_real_time(&self) -> bool {
        self.timing.is_real_time()
    }

    pub(super) fn quitting(&self) -> Option<Exit> {
        self.quitting
    }

    /// The exit code if it ended now, by itself.
    pub(super) fn verdict(&self) -> Exit {
        if self.health.has_failed { Exit::Failed } else { Exit::Done }
    }

    /// Waits for the last save, sends what is still owed, and gives the exit code.
    pub(super) fn close(mut self) -> Exit {
        let saved = std::mem::take(&mut self.keeper).finish();
        if let Err(failure) = &saved {
            self.report(failure.clone());
        }
        let is_written = self.finish_outputs();
        for warning in self.recorder.take().map(Recorder::finish).unwrap_or_default() {
            self.hear_recorder(warning);
        }
        for notice in self.out.notices.take_due(u64::MAX) {
            self.out.notices.send(notice);
        }
        self.waiters.answer(|until| Some(if matches!(until, Until::Exit) { saved.clone() } else { Ok(()) }));
        let least = if saved.is_ok() && is_written { Exit::Done } else { Exit::Failed };
        self.quitting.unwrap_or(self.verdict()).max(least)
    }
}
