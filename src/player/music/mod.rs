//! The music: the queue, and the plays that bring it to the mixer.
//!
//! The *plan* is the play being heard and those that follow it, each fed by a decoder thread. A
//! play is *committed* once the mixer has reached it. The rest is look-ahead: after any change it
//! is compared with what the queue now says, and withdrawn from the first difference on. That is
//! why an edit just before a join still gives an exact join.

mod editing;
mod feeder;
mod planning;
mod play;
mod queue;
mod reports;
mod transport;

pub use editing::Settings;
pub use feeder::Timing;

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use super::context::Context;
use super::effects::Sound;
use crate::audio::{Level, Time, seconds};
use crate::command::{ReplayGain, State, Status};
use crate::mixer::Order;
use crate::track::Entry;
use feeder::Feeders;
use play::{Phase, Play};
use queue::{Item, Queue};

/// A sound for the next join.
pub struct Jingle {
    pub sound: Sound,
    /// Whether it waits for a track to follow it.
    pub only_between_tracks: bool,
}

enum Sleep {
    At { frame: u64, fade: Option<Time> },
    AfterTrack,
}

/// How many tracks have started and ended, counted as they are mixed.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub started: u64,
    pub ended: u64,
}

pub(super) struct Music {
    pub queue: Queue,
    pub state: State,
    pub volume: Level,
    pub tally: Tally,
    /// Set when a command starts or resumes the music.
    pub set_going: bool,
    crossfade: u64,
    replaygain: ReplayGain,
    plan: VecDeque<Play>,
    /// Plays that are no longer the current one, until their last frame has been heard.
    leaving: Vec<Play>,
    jingles: VecDeque<Rc<Jingle>>,
    sleep: Option<Sleep>,
    feeders: Feeders,
    /// Orders wait here while a new track opens, so that the mixer gets both halves of a skip at once.
    held: Vec<Order>,
    /// The frame of `now` at which they go regardless.
    held_until: Option<u64>,
}

impl Music {
    pub fn new(rate: u32, timing: Timing) -> Self {
        Self {
            queue: Queue::default(),
            state: State::Stopped,
            volume: Level::FULL,
            tally: Tally::default(),
            set_going: false,
            crossfade: 0,
            replaygain: ReplayGain::Off,
            plan: VecDeque::new(),
            leaving: Vec::new(),
            jingles: VecDeque::new(),
            sleep: None,
            feeders: Feeders::new(rate, timing),
            held: Vec::new(),
            held_until: None,
        }
    }

    fn plays(&self) -> impl Iterator<Item = &Play> {
        self.leaving.iter().chain(&self.plan)
    }

    /// The play that commands and `status` mean. During a jingle it is the track that follows.
    fn current_play(&self) -> Option<&Play> {
        let mut playable = self.plan.iter().filter(|play| play.started_at.is_some() || !play.is_spent());
        playable.find(|play| play.item().is_some_and(|item| !item.is_removed()))
    }

    fn current_item(&self) -> Option<Rc<Item>> {
        self.current_play().and_then(Play::item).or(self.queue.current.as_ref()).cloned()
    }

    /// The place in the queue, from 0.
    pub fn index(&self) -> Option<usize> {
        self.current_item().map(|item| item.place())
    }

    /// The frames of the current track that come before the output's frame `at`.
    pub fn position(&self, at: u64, rate: u32) -> u64 {
        self.current_play().map_or(0, |play| play.position(at, rate))
    }

    pub fn upcoming(&self) -> Option<Arc<Entry>> {
        self.queue.after(&*self.current_item()?).map(|item| item.entry.clone())
    }

    pub fn title(&self) -> Option<String> {
        self.current_play().and_then(Play::listing).map(|track| track.name())
    }

    pub fn describe(&self, status: &mut Status, cx: &Context) {
        let track = self
            .current_play()
            .and_then(Play::listing)
            .or_else(|| Some(self.current_item()?.entry.listing()));
        status.state = self.state;
        status.duration = track.as_ref().and_then(|track| track.duration);
        status.position = seconds(self.position(cx.moment.audible, cx.rate), cx.rate);
        status.track = track;
        status.next = self.upcoming().map(|entry| entry.listing());
        status.index = self.index().map(|index| index + 1);
        status.queue_length = self.queue.len();
        status.volume = self.volume.percent();
        status.shuffle = self.queue.is_shuffled();
        status.repeat = self.queue.repeat;
        status.crossfade = seconds(self.crossfade, cx.rate);
        status.replaygain = self.replaygain;
        match self.sleep {
            Some(Sleep::At { frame, .. }) => {
                status.stops_in = Some(seconds(frame.saturating_sub(cx.moment.now), cx.rate))
            }
            Some(Sleep::AfterTrack) => status.stops_after_track = true,
            None => {}
        }
    }

    /// Names the current track's run, which goes on across seeks and through the fade of a stop.
    pub fn current_run(&self) -> Option<u64> {
        let fading = || self.leaving.iter().rfind(|play| play.item().is_some() && play.started_at.is_some());
        self.current_play().or_else(fading).map(|play| play.run)
    }

    pub fn has_run(&self, run: u64) -> bool {
        self.plays().any(|play| play.run == run)
    }

    /// Whether it has stopped and the last of it has been heard.
    pub fn is_over(&self) -> bool {
        self.state == State::Stopped && self.leaving.is_empty()
    }

    /// Whether a change now could click.
    pub fn is_audible(&self) -> bool {
        self.plays().any(|play| play.started_at.is_some() && play.phase == Phase::Lined)
    }

    pub fn needs_device(&self) -> bool {
        self.state == State::Playing
            && self.held_until.is_none()
            && self.plan.iter().any(|play| play.phase == Phase::Lined)
    }

    pub fn is_sounding(&self, cx: &Context) -> bool {
        self.needs_device() || self.is_moving(cx.moment.heard)
    }

    /// Whether any track goes on past this frame of the output.
    fn is_moving(&self, frame: u64) -> bool {
        self.plays().any(|play| play.is_moving(frame))
    }

    /// Whether the run, or without one the queue, would play for ever if left alone.
    pub fn is_endless(&self, run: Option<u64>) -> bool {
        let committed =
            self.plan.iter().filter(|play| play.committed && run.is_none_or(|run| play.run == run));
        let endless =
            |play: &Play| play.item().and_then(|item| item.entry.details()).is_some_and(|it| it.endless);
        let repeats = run.is_none() && self.sleep.is_none() && self.is_audible() && self.queue.repeats();
        match (&self.sleep, self.state) {
            (Some(Sleep::At { .. }), _) | (_, State::Stopped) => false,
            (_, State::Paused) => committed.count() > 0,
            (_, State::Playing) => {
                repeats || committed.filter(|play| play.phase == Phase::Lined).any(endless)
            }
        }
    }

    /// The next frame of `now` at which `advance` has work.
    pub fn next_timer(&self) -> Option<u64> {
        let sleep = if let Some(Sleep::At { frame, .. }) = self.sleep { Some(frame) } else { None };
        sleep.into_iter().chain(self.held_until.filter(|_| !self.feeders.timing.is_exact())).min()
    }

    /// The next frame whose hearing changes something.
    pub fn next_mark(&self, heard: u64) -> Option<u64> {
        self.plays().flat_map(Play::marks).filter(|&frame| frame > heard).min()
    }
}
