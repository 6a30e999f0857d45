//! The player itself: it joins the music and the effects to the decoders, the mixer and the disk.

mod publish;
mod turn;
mod waits;

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};

use super::clock::Clock;
use super::decoders::Decoders;
use super::effects::Effects;
use super::feed::{Pacing, Timing};
use super::music::{Hold, Music, TrackCounts};
use super::notices::{Notice, Subscription};
use super::outbox::Outbox;
use super::saved::{Bookmarker, Bookmarks, Keeper, Saver, Shelf, Store};
use super::snapshot::Shared;
use super::waiting::{Until, Waiters};
use crate::audio::Time;
use crate::base::{Exit, Failure, Outcome};
use crate::command::{Add, Between, Event, PlayerListing, QueueOptions, State, Status, Voices};
use crate::mixer::{Mixer, Order, Port, VoiceId};
use crate::queue::ItemId;
use crate::track::Entry;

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

pub struct Player {
    pub(super) music: Music,
    pub(super) effects: Effects,
    pub(super) out: Outbox,
    pub(super) waiters: Waiters,
    pub(super) shared: Arc<Shared>,
    pub(super) jobs: Sender<Job>,
    /// The step of `undo` that is on disk.
    pub(super) shelf: Option<Shelf>,
    pub(super) is_muted: bool,
    /// Then effects are silent, and the music stays paused.
    pub(super) is_output_disabled: bool,
    /// Set when a sound is loaded, so that the device is open when it is fired.
    pub(super) expects_effects: bool,
    pub(super) files_version: u64,
    /// The label of the `wait go` that a script stands at.
    pub(super) waiting_for: Option<String>,
    name: String,
    inbox: Receiver<Job>,
    port: Port,
    decoders: Decoders,
    keeper: Keeper,
    /// The last item whose loudness was asked for before its turn.
    measured_ahead: Option<ItemId>,
    /// The saved queue, until it is resumed or displaced.
    saved_queue: Option<Shelf>,
    on_music: Option<Box<dyn Fn()>>,
    device: DeviceState,
    timing: Timing,
    underruns: u64,
    has_failed: bool,
    /// Since a command last started a track.
    pub(super) last_error: Option<String>,
    /// Whether the status may differ since the watchers were last told, and since `take_title`.
    has_changed: bool,
    is_retitled: bool,
    quitting: Option<Exit>,
}

impl Player {
    /// Call this on the thread that will run it.
    pub fn new(Setup { name, rate, voices, timing, list_players }: Setup) -> (Self, Mixer) {
        let ((mixer, port), (jobs, inbox)) = (Mixer::new(rate, voices), crossbeam_channel::unbounded());
        let longest = (!timing.is_exact()).then(|| LONGEST_HOLD.frames(rate));
        let mut player = Self {
            music: Music::new(rate, Hold { head_start: timing.head_start().frames(rate), longest }),
            effects: Effects::new(voices, &name, Pacing::new(rate, timing)),
            out: Outbox { clock: Clock::new(rate), ..Outbox::default() },
            waiters: Waiters::default(),
            shared: Arc::new(Shared::new(rate, list_players)),
            jobs,
            shelf: None,
            is_muted: false,
            is_output_disabled: false,
            expects_effects: false,
            files_version: 0,
            waiting_for: None,
            name,
            inbox,
            port,
            decoders: Decoders::new(Pacing::new(rate, timing)),
            keeper: Keeper::default(),
            measured_ahead: None,
            saved_queue: None,
            on_music: None,
            device: DeviceState::Closed,
            timing,
            underruns: 0,
            has_failed: false,
            last_error: None,
            has_changed: false,
            is_retitled: true,
            quitting: None,
        };
        player.publish();
        (player, mixer)
    }

    /// Keeps the queue and the position in `store`, and lets `resume` bring them back. The player
    /// starts with `defaults`, and at the volume that it last had unless they give one.
    pub fn keep_state_in(&mut self, store: Option<Store>, defaults: QueueOptions) -> Outcome {
        let summary = store.as_ref().and_then(Store::summary);
        self.music.configure(QueueOptions {
            volume: defaults.volume.or(summary.map(|it| it.volume)),
            ..defaults
        })?;
        if let Some(store) = store {
            self.saved_queue =
                summary.filter(|it| it.entries > 0).and_then(|_| Shelf::of_saved_queue(&store));
            self.keeper.saver =
                Some(Saver::new(self.shared.store.get_or_init(|| store).clone(), self.music.settings()));
        }
        self.publish();
        Ok(())
    }

    /// Without this it starts from bookmarks, but moves none. A file as long as `remember` has one unasked.
    pub fn keep_bookmarks(&mut self, remember: Option<Time>) {
        let bookmarks = Bookmarks::new(remember);
        self.decoders.bookmarks = bookmarks.clone();
        self.keeper.bookmarker = Some(Bookmarker::new(bookmarks));
    }

    /// `hook` runs when a command starts music, before that command is answered.
    pub fn when_music_starts(&mut self, hook: impl Fn() + 'static) {
        self.on_music = Some(Box::new(hook));
    }

    pub fn seed(&mut self, seed: u64) {
        self.music.queue.random.seed(seed);
        self.shared.sounds.seed(seed);
        self.effects.random.seed(!seed);
    }

    /// One of a range of times, which follows the seed.
    pub fn draw(&mut self, times: Between<Time>) -> Time {
        times.draw(&mut self.effects.random, self.shared.rate)
    }

    /// The name of a jingle that has started since the last call.
    pub fn take_jingle(&mut self) -> Option<String> {
        self.music.transport.last_jingle.take()
    }

    pub fn configure(&mut self, options: QueueOptions) -> Outcome {
        self.apply(|player| player.music.configure(options))
    }

    /// Every notice from now on, however slowly they are read.
    pub fn subscribe(&mut self) -> Receiver<(f64, Notice)> {
        let (sender, notices) = crossbeam_channel::unbounded();
        self.out.notices.subscribe(sender, Subscription { is_essential: true, since: None });
        notices
    }

    pub fn add(&mut self, add: &Add, entries: Vec<Arc<Entry>>) -> Outcome {
        self.apply(|player| player.music.add(add, entries))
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
            self.keeper.save_last(&self.music);
            // A track that was moved in while paused has no end to tell of.
            let place = self.music.transport.place();
            self.music.transport.departures.extend(place);
            self.music.transport.stop(None);
            let _ = self.effects.stop(&Voices::default(), &mut self.out);
        }
    }

    /// A disabled output stays silent either way.
    pub(super) fn mute(&mut self, is_muted: bool, fade: Option<Time>) {
        self.is_muted = is_muted;
        let fade = self.out.clock.ramp(fade, self.music.transport.is_audible() || self.effects.is_audible());
        let gain = if is_muted || self.is_output_disabled { 0.0 } else { 1.0 };
        self.out.orders.push_back(Order::Master { gain, fade });
    }

    pub fn rate(&self) -> u32 {
        self.shared.rate
    }

    pub fn status(&self) -> Status {
        self.shared.latest().status()
    }

    pub fn track_counts(&self) -> TrackCounts {
        self.music.transport.counts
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
        self.music.transport.state == State::Playing || self.music.transport.is_sounding()
    }

    /// Unlike a wait, this does not count what is paused.
    pub fn would_play_for_ever(&self) -> bool {
        self.music.transport.state == State::Playing && self.music.transport.is_endless(None)
    }

    pub(super) fn is_sounding(&self) -> bool {
        self.music.transport.is_sounding() || self.sounding_voices().next().is_some()
    }

    pub(super) fn needs_device(&self) -> bool {
        self.music.transport.needs_device() || self.effects.needs_device()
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
        if self.has_failed { Exit::Failed } else { Exit::Done }
    }

    /// Waits for the last save, sends what is still owed, and gives the exit code.
    pub(super) fn close(mut self) -> Exit {
        let saved = std::mem::take(&mut self.keeper).finish();
        saved.clone().unwrap_or_else(|failure| self.report(failure));
        self.out.notices.take_due(u64::MAX).into_iter().for_each(|notice| self.out.notices.send(notice));
        self.waiters.answer(|until| Some(if matches!(until, Until::Exit) { saved.clone() } else { Ok(()) }));
        self.quitting.unwrap_or(self.verdict()).max(if saved.is_ok() { Exit::Done } else { Exit::Failed })
    }
}
