//! The player itself: it joins the music and the effects to the decoders, the mixer and the disk.

use std::sync::Arc;
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender};

use super::clock::Clock;
use super::decoders::{Decoders, News};
use super::effects::Effects;
use super::feed::{Pacing, Timing};
use super::music::{Hold, Music, Request, Settings, Start, TrackCounts};
use super::notices::{Notice, Subscription};
use super::outbox::Outbox;
use super::saved::{Bookmarker, Bookmarks, Keeper, Saver, Shelf, Store};
use super::snapshot::{Shared, Snapshot};
use super::waiting::{Situation, Until, Waiters};
use crate::audio::Time;
use crate::base::{Exit, Failure, Outcome, spawn, system};
use crate::command::{
    Add, Between, Event, PlayerListing, QueueOptions, ReplayGain, State, Status, Voices, WaitFor,
};
use crate::mixer::{Happening, Mixer, Order, Port, VoiceId};
use crate::queue::{self, ItemId};
use crate::track::Entry;
use crate::track::loudness::Measurement;

/// After this many jobs in a row, time moves on.
const JOBS_AT_ONCE: usize = 64;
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

    /// The wait ends at the command `go`.
    pub fn wait_for_go(&mut self, label: String) -> Until {
        self.apply(|player| player.waiting_for = Some(label));
        Until::Go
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

    fn situation(&self) -> Situation<'_> {
        let device_runs = self.device == DeviceState::Running;
        let (clock, waits_for_go) = (self.out.clock, self.waiting_for.is_some());
        Situation { clock, music: &self.music.transport, effects: &self.effects, device_runs, waits_for_go }
    }

    pub fn until(&self, what: WaitFor, id: Option<&str>) -> Until {
        self.situation().until(what, id)
    }

    pub fn is_over(&self, until: &Until) -> bool {
        self.situation().is_over(until)
    }

    pub fn is_endless(&self, until: &Until) -> bool {
        self.situation().is_endless(until)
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

    /// What the desktop's mixer should show, if that may have changed since the last call.
    pub(super) fn take_title(&mut self) -> Option<String> {
        let playing = || self.music.current().filter(|current| current.play.is_some());
        let title = || playing().map_or("Sound effects".into(), |current| current.track.listing().name());
        std::mem::take(&mut self.is_retitled).then(title)
    }

    /// The next frame of `now` at which it has work.
    pub(super) fn next_timer(&self) -> Option<u64> {
        [self.waiters.next_timer(), self.music.transport.next_timer(), self.keeper.due()]
            .into_iter()
            .flatten()
            .min()
    }

    /// The next frame at whose hearing it has work.
    pub(super) fn next_mark(&self) -> Option<u64> {
        let heard = self.out.clock.heard;
        let notice = self.out.notices.next_frame().filter(|&frame| frame > heard);
        [self.music.transport.next_mark(), self.effects.next_mark(heard), notice].into_iter().flatten().min()
    }

    /// Makes a change, and does all that follows from it. The snapshot then shows it.
    pub(super) fn apply<T>(&mut self, change: impl FnOnce(&mut Self) -> T) -> T {
        let version = self.music.queue.version();
        let outcome = change(self);
        if self.music.queue.version() != version {
            self.shelve_undo();
        }
        if let Some(start) = self.music.transport.start.take() {
            self.last_error.take_if(|_| start == Start::NewTrack);
            self.on_music.iter().for_each(|hook| hook());
        }
        if self.is_output_disabled && self.music.transport.state == State::Playing {
            self.music.transport.pause(None);
            self.report(Failure::new("an MPD client has disabled the output; `mpc enable 1` enables it"));
        }
        self.has_changed = true;
        self.settle();
        outcome
    }

    /// The first edit displaces the saved queue, and a large one would leave `undo` holding too much.
    fn shelve_undo(&mut self) {
        let queue = &mut self.music.queue;
        if let Some(saved) = self.saved_queue.take() {
            self.shelf = queue.shelve_last_step().map(|_| saved);
        } else if queue.is_last_step_heavy()
            && let Some(step) = queue.shelve_last_step()
        {
            let (index, position) =
                step.interrupted.map(|(item, at)| (step.contents.list.find(item.id, 0), at)).unzip();
            let position = position.map_or(0.0, |at| at.duration(self.shared.rate).as_secs_f64());
            let settings = Settings { index: index.flatten(), position, ..Settings::default() };
            self.shelf = Some(Shelf::write(step.contents, settings, self.shared.store.get()));
        }
    }

    /// Runs the jobs that have come in, and returns whether there were any. Once it is quitting they
    /// are left to fail.
    pub(super) fn serve(&mut self) -> bool {
        for served in 0..JOBS_AT_ONCE {
            match self.quitting.is_none().then(|| self.inbox.try_recv().ok()).flatten() {
                Some(job) => job(self),
                None => return served > 0,
            }
        }
        std::thread::current().unpark();
        true
    }

    /// Catches up with the clock, the decoders and the mixer.
    pub(super) fn tick(&mut self, clock: Clock) {
        self.out.clock = clock;
        self.music.set_clock(clock);
        self.hear_decoders();
        while let Ok(report) = self.port.reports.pop() {
            self.hear_mixer(report.frame, &report.what);
        }
        while let Some(failure) = self.keeper.take_failure() {
            self.report(failure);
        }
        while let Some((failure, is_fatal)) = self.effects.take_trouble() {
            if is_fatal { self.report(failure) } else { self.warn(failure.message) }
        }
        self.settle();
    }

    fn hear_decoders(&mut self) {
        while let Some((play, news)) = self.decoders.next_news() {
            match news {
                News::Decoded(news) => self.music.hear_decoder(play, news),
                News::Playlist(expansion) => self.music.unfold(play, expansion),
            }
        }
    }

    pub(super) fn hear_mixer(&mut self, frame: u64, what: &Happening) {
        match what {
            Happening::VoiceStarted(voice) => self.effects.voice_started(*voice, frame, &mut self.out),
            Happening::VoiceEnded { link, by_itself } => {
                self.effects.voice_ended(link.id, frame, *by_itself, &mut self.out)
            }
            Happening::Spent(_) => {}
            Happening::Underrun => {
                self.underruns += 1;
                self.tell(frame, Notice::Event(Event::Underrun));
            }
            _ => {
                // The last word of an ended track's decoder may have arrived only just before this.
                self.hear_decoders();
                self.music.hear_mixer(frame, what);
                self.pass_on_notices();
            }
        }
    }

    fn settle(&mut self) {
        self.music.advance();
        self.pass_on_notices();
        // Before the requests, as a track that opens may be the one that was just left.
        self.keeper.note_departures(&mut self.music, self.shared.rate);
        self.decoders.provide_for(self.music.crossfade, self.music.speed());
        self.music.take_requests().into_iter().for_each(|request| self.grant(request));
        self.measure_ahead();
        let Clock { mixed, heard, audible, .. } = self.out.clock;
        self.effects.retire(heard);
        self.publish();
        self.free_discarded();

        // When a stream is lost the output goes back, perhaps to before a notice's frame.
        let due = self.out.notices.take_due(if audible >= mixed { u64::MAX } else { audible });
        let has_changed = std::mem::take(&mut self.has_changed)
            | std::mem::take(&mut self.music.transport.has_changed)
            || !due.is_empty();
        due.into_iter().for_each(|notice| self.out.notices.send(notice));
        if has_changed {
            self.is_retitled = true;
            self.out.notices.ring_watchers();
        }
        self.keeper.write_if_due(&self.music, self.out.clock, has_changed);
        self.answer_waiters();
    }

    /// The next track has all of the current one's time to be measured in.
    fn measure_ahead(&mut self) {
        let is_wanted = self.music.replaygain() == ReplayGain::Auto
            && self.music.transport.is_audible()
            && !self.is_dry_run();
        if let Some(next) = is_wanted.then(|| self.music.following()).flatten()
            && self.measured_ahead.replace(next.id) != Some(next.id)
        {
            Measurement::start(&next.entry);
        }
    }

    fn grant(&mut self, request: Request) {
        match request {
            Request::Open { play, subject, outset } => self.decoders.open(play, subject, outset),
            Request::Close(play) => self.decoders.close(play),
            Request::UseUp(item) => item.entry.use_up(),
            Request::LineUp { play, treatment } => {
                if let Some(mut track) = self.decoders.take_track(play) {
                    track.configure(treatment);
                    self.out.orders.push_back(Order::Append(track));
                }
            }
            Request::Order(order) => self.out.orders.push_back(order),
        }
    }

    fn pass_on_notices(&mut self) {
        std::mem::take(&mut self.music.transport.notices)
            .into_iter()
            .for_each(|(frame, notice)| self.tell(frame, notice));
    }

    fn tell(&mut self, frame: u64, notice: Notice) {
        if let Notice::Event(Event::Error { error, .. }) = &notice {
            (self.has_failed, self.last_error) = (true, Some(error.clone()));
        }
        self.out.notices.send_at(frame, notice);
    }

    fn publish(&mut self) {
        let (music, clock, settings) = (&self.music, self.out.clock, self.music.settings());
        let (stop, pause) = (music.transport.stop_timer, music.transport.pause_timer);
        let left = |frame: u64| clock.seconds(frame.saturating_sub(clock.now));
        let status = Status {
            state: music.transport.state,
            queue_version: music.queue.version(),
            files_version: self.files_version,
            volume: settings.volume.percent(),
            muted: self.is_muted,
            shuffle: music.queue.shuffle().is_some(),
            shuffle_by: music.queue.shuffle(),
            repeat: settings.repeat,
            consume: settings.consume,
            crossfade: settings.crossfade,
            speed: settings.speed,
            replaygain: settings.replaygain,
            preamp: Some(settings.preamp.decibels()),
            eq: settings.eq.as_ref().map(|eq| eq.bands.clone()),
            stops_after_chapter: stop.is_after_chapter(),
            pauses_after_chapter: pause.is_after_chapter(),
            stops_in: stop.frame().map(left),
            stops_after_track: stop.is_after_track(),
            pauses_in: pause.frame().map(left),
            pauses_after_track: pause.is_after_track() || music.halts_after_each_track(),
            waiting_for: self.waiting_for.clone(),
            voices: self.effects.count_playing(),
            underruns: self.underruns,
            device_lost: self.device == DeviceState::Lost,
            last_error: self.last_error.clone(),
            name: self.name.clone(),
            pid: Some(std::process::id()),
            ..Status::default()
        };
        self.shelf.take_if(|_| !music.queue.has_shelved_step());
        self.shared.publish(Snapshot {
            queue: music.queue.contents().clone(),
            priorities: music.queue.priorities().clone(),
            single: music.single(),
            is_output_disabled: self.is_output_disabled,
            played: music.transport.counts.played,
            current: music.current(),
            following: music.following(),
            status,
            is_untouched: music.queue.version() == 0,
            has_saved_queue: self.saved_queue.is_some(),
            shelf: self.shelf.clone().filter(|_| music.queue.undoes_shelved_step()),
            clock,
            heard: self.shared.monitor.heard(),
            monitor: self.shared.monitor.clone(),
            taken: (!self.timing.is_exact()).then(Instant::now),
        });
    }

    /// Freeing a large queue would hold the player up, so a thread of its own does that.
    fn free_discarded(&mut self) {
        let discarded = self.music.queue.take_discarded();
        if discarded.iter().any(|contents| contents.list.len() >= queue::LARGE) {
            let _ = spawn("free", move || {
                drop(discarded);
                system::give_back_memory();
            });
        }
    }

    fn answer_waiters(&mut self) {
        let mut waiters = std::mem::take(&mut self.waiters);
        waiters.answer(|until| self.is_over(until).then_some(Ok(())));
        self.waiters = waiters;
    }

    /// Hands the mixer as many orders as fit, all in one go. Returns whether that was all.
    pub(super) fn send_orders(&mut self) -> bool {
        let count = self.out.orders.len().min(self.port.orders.slots());
        if let Ok(slots) = self.port.orders.write_chunk_uninit(count) {
            slots.fill_from_iter(self.out.orders.drain(..count));
        }
        self.out.orders.is_empty()
    }

    /// Whether the mixer has been handed orders that it has yet to apply.
    pub(super) fn has_orders_in_flight(&self) -> bool {
        self.port.orders.slots() < self.port.orders.buffer().capacity()
    }

    pub(super) fn device(&self) -> DeviceState {
        self.device
    }

    /// A device that is lost stays so until one runs.
    pub(super) fn set_device(&mut self, state: DeviceState) {
        let event = match (self.device, state) {
            (DeviceState::Lost, DeviceState::Closed) => return,
            (before, _) if before == state => return,
            (DeviceState::Lost, _) => Some(Event::DeviceBack),
            (_, DeviceState::Lost) => Some(Event::DeviceLost),
            _ => None,
        };
        self.device = state;
        if let Some(event) = event {
            self.publish();
            self.out.notices.send(Notice::Event(event));
            self.out.notices.ring_watchers();
        }
        self.answer_waiters();
    }

    /// The music holds its place, but effects that have not started are given up.
    pub(super) fn lose_device(&mut self, failure: &Failure) {
        let dropped = self.effects.drop_unstarted(&mut self.out);
        let is_affected = |until: &Until| match until {
            Until::Voices(voices) => voices.iter().any(|voice| dropped.contains(voice)),
            Until::DeviceRuns(voice) | Until::Read(voice) => dropped.contains(voice),
            _ => false,
        };
        self.waiters.answer(|until| is_affected(until).then(|| Err(failure.clone())));
        self.set_device(DeviceState::Lost);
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
