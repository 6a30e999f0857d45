//! The player: a state machine on one thread, between the commands and the mixer.
//!
//! [`execute`] does a command's slow part on the caller's thread and hands the player only the quick
//! rest. The player waits in just two places: up to 200 ms for a file's tags under `status` or `seek`,
//! and for the last save when it quits. A driver moves it through time: [`play_live`] by a sound
//! device's clock, [`Stepper`] frame by frame.

mod context;
mod effects;
mod execute;
mod inquiry;
mod live;
mod music;
mod obey;
mod remote;
mod saved;
mod stepper;
mod waiting;

pub use context::Notice;
pub use effects::Sounds;
pub use execute::{Caller, execute};
pub use inquiry::{info, plainly_unplayable};
pub use live::{Tenure, play_live};
pub use music::{Tally, Timing};
pub use remote::Remote;
pub use saved::Store;
pub use stepper::Stepper;
pub use waiting::Until;

use crossbeam_channel::Receiver;

use crate::audio::Time;
use crate::base::files::Identity;
use crate::base::{Exit, Failure};
use crate::command::{Event, State, Status};
use crate::mixer::{Happening, Mixer, Port, VoiceId};
use context::{Context, Moment};
use effects::Effects;
use music::Music;
use remote::Job;
use saved::Saver;
use waiting::Waiter;

/// After this many jobs in a row the driver gets its turn.
const JOBS_AT_ONCE: usize = 64;

pub struct Setup {
    pub name: String,
    pub rate: u32,
    pub voices: usize,
    pub timing: Timing,
}

#[derive(Clone, Copy, PartialEq)]
enum DeviceState {
    Closed,
    Running,
    Lost,
}

pub struct Player {
    name: String,
    timing: Timing,
    cx: Context,
    port: Port,
    music: Music,
    effects: Effects,
    remote: Remote,
    inbox: Receiver<Job>,
    waiters: Vec<Waiter>,
    saver: Option<Saver>,
    on_music: Option<Box<dyn Fn()>>,
    device: DeviceState,
    muted: bool,
    underruns: u64,
    /// Set when a sound is loaded, so that the device is open when it is fired.
    expects_effects: bool,
    /// Set when the title may have changed.
    retitled: bool,
    quitting: Option<Exit>,
}

impl Player {
    /// Call this on the thread that will drive it.
    pub fn new(setup: Setup) -> (Self, Mixer) {
        let (mixer, port) = Mixer::new(setup.rate, setup.voices);
        let (remote, inbox) = Remote::new(setup.rate);
        let player = Self {
            cx: Context::new(setup.rate),
            port,
            music: Music::new(setup.rate, setup.timing),
            effects: Effects::new(setup.voices, &setup.name),
            name: setup.name,
            timing: setup.timing,
            remote,
            inbox,
            waiters: Vec::new(),
            saver: None,
            on_music: None,
            device: DeviceState::Closed,
            muted: false,
            underruns: 0,
            expects_effects: false,
            retitled: true,
            quitting: None,
        };
        (player, mixer)
    }

    pub fn remote(&self) -> &Remote {
        &self.remote
    }

    /// Keeps the queue and the position in `store`, and lets `resume` bring them back.
    pub fn save_to(&mut self, store: Store) {
        self.saver = Some(Saver::new(store, self.remote.clone()));
    }

    /// `hook` runs when a command starts music, before that command is answered.
    pub fn when_music_starts(&mut self, hook: impl Fn() + 'static) {
        self.on_music = Some(Box::new(hook));
    }

    pub fn seed(&mut self, seed: u64) {
        self.music.queue.random.seed(seed);
        self.remote.sounds.seed(seed);
    }

    /// Makes the render fail if a playlist that is opened on the way names this file.
    pub fn spare(&mut self, replaced_file: Option<Identity>) {
        self.cx.replaced_file = replaced_file;
    }

    /// Stops the music once this much of it has played.
    pub fn limit_music_to(&mut self, time: Time) {
        match time.frames(self.cx.rate) {
            0 => self.music.stop(None, &mut self.cx),
            frames => self.music.limit_to(frames),
        }
    }

    /// Tells those who listen, and makes the exit code 1.
    pub fn report(&mut self, failure: Failure) {
        self.cx.fail(failure, None);
    }

    /// Tells the person at the terminal, and changes no exit code.
    pub fn warn(&mut self, warning: String) {
        self.cx.announce_at(self.cx.moment.mixed, Notice::Warning(warning));
    }

    /// Ramps everything out. The driver returns once that has been heard.
    pub fn quit(&mut self, exit: Exit) {
        if self.quitting.is_none() {
            self.quitting = Some(exit);
            if let Some(saver) = self.saver.take() {
                saver.finish(&self.music, &self.cx);
            }
            self.music.stop(None, &mut self.cx);
            let _ = self.effects.stop(None, None, &mut self.cx);
        }
    }

    pub fn status(&mut self) -> Status {
        self.music.await_opening(&mut self.cx);
        let mut status = Status {
            muted: self.muted,
            voices: self.effects.count_playing(),
            underruns: self.underruns,
            device_lost: self.device == DeviceState::Lost,
            last_error: self.cx.last_error.clone(),
            name: self.name.clone(),
            pid: Some(std::process::id()),
            ..Status::default()
        };
        self.music.describe(&mut status, &self.cx);
        status
    }

    pub fn tally(&self) -> Tally {
        self.music.tally
    }

    pub fn last_voice(&self) -> VoiceId {
        self.effects.last
    }

    pub fn sounding_voices(&self) -> impl Iterator<Item = VoiceId> {
        self.effects.sounding(self.cx.moment.heard)
    }

    pub fn is_playing_music(&self) -> bool {
        self.music.state == State::Playing || self.music.is_sounding(&self.cx)
    }

    fn is_sounding(&self) -> bool {
        self.music.is_sounding(&self.cx) || self.sounding_voices().next().is_some()
    }

    /// What the desktop's mixer should show, if that may have changed since the last call.
    fn take_title(&mut self) -> Option<String> {
        std::mem::take(&mut self.retitled).then(|| self.music.title().unwrap_or("Sound effects".into()))
    }

    /// Catches up with the mixer, the decoders and the clock.
    fn tick(&mut self, moment: Moment) {
        self.cx.moment = moment;
        self.music.read_news(&mut self.cx);
        while let Ok(report) = self.port.reports.pop() {
            self.take_report(report.frame, report.what);
        }
        self.music.advance(&mut self.cx);
        self.effects.retire(moment.heard);
        // When a stream is lost the output goes back, perhaps to before a notice's frame.
        let changed = self.cx.release(if moment.audible >= moment.mixed { u64::MAX } else { moment.audible });
        self.retitled |= changed;
        if let Some(saver) = &mut self.saver {
            if changed {
                saver.note_change(&self.cx);
            }
            saver.save_if_due(&self.music, &self.cx);
        }
        self.answer_waiters();
    }

    fn take_report(&mut self, frame: u64, what: Happening) {
        let cx = &mut self.cx;
        match what {
            Happening::TrackStarted(track) => self.music.track_started(track, frame, cx),
            Happening::TrackFlow { track, played, moving } => {
                self.music.track_flowed(track, frame, played, moving)
            }
            Happening::TrackEnded { track, by_itself } => self.music.track_ended(track, frame, by_itself, cx),
            Happening::AllowanceSpent => self.music.stop(Some(Time::ZERO), cx),
            Happening::VoiceStarted(voice) => self.effects.voice_started(voice, frame, cx),
            Happening::VoiceEnded { link, by_itself } => {
                self.effects.voice_ended(link.id, frame, by_itself, cx)
            }
            Happening::Spent(_) => {}
            Happening::Underrun => {
                self.underruns += 1;
                cx.announce_at(frame, Notice::Event(Event::Underrun));
            }
        }
    }

    /// Runs the jobs that have come in. Once it is quitting they are left to fail.
    fn serve(&mut self) {
        for _ in 0..JOBS_AT_ONCE {
            let Some(job) = self.quitting.is_none().then(|| self.inbox.try_recv().ok()).flatten() else {
                return;
            };
            job(self);
            self.tick(self.cx.moment);
        }
        std::thread::current().unpark();
    }

    /// Hands the mixer as many orders as fit, all in one go. Returns whether that was all.
    fn send_orders(&mut self) -> bool {
        let count = self.cx.orders.len().min(self.port.orders.slots());
        if let Ok(slots) = self.port.orders.write_chunk_uninit(count) {
            slots.fill_from_iter(self.cx.orders.drain(..count));
        }
        self.cx.orders.is_empty()
    }

    fn set_device(&mut self, state: DeviceState) {
        match (self.device, state) {
            (DeviceState::Lost, DeviceState::Closed | DeviceState::Lost) => return,
            (DeviceState::Lost, DeviceState::Running) => self.cx.broadcast(&Notice::Event(Event::DeviceBack)),
            (_, DeviceState::Lost) => self.cx.broadcast(&Notice::Event(Event::DeviceLost)),
            _ => {}
        }
        self.device = state;
        self.answer_waiters();
    }

    /// Sends what is still owed, and gives the exit code.
    fn close(mut self) -> Exit {
        self.cx.release(u64::MAX);
        self.waiters.drain(..).for_each(|waiter| waiter.answer(Ok(())));
        self.quitting.unwrap_or(if self.cx.failures > 0 { Exit::Failed } else { Exit::Done })
    }
}
