//! The music: the queue, the settings, and what is playing. Every command about them is a method here.
//!
//! All of it is a plain value with no thread, clock or file, so `tests.rs` can run it against a model.
//! Commands and news go in, and one list of [`MusicOutput`]s comes out.

// The methods of `Music`, by their job.
mod advance;
mod edits;
mod endless;
mod events;
mod moves;
mod outage;
mod parts;
mod previous;
mod restart;
mod settings;
mod speed;
mod transport;

// Its parts. Each imports only from those below it in this list.
mod plan;
mod route;

mod messages;
mod timer;

mod play;

#[cfg(test)]
mod tests;

pub use messages::{BookStart, Decoded, MusicOutput, Opening, PlanRequest, PlayStart};
pub use plan::Hold;
pub use play::{Departure, Milestone, Moment, Subject};
pub use restart::Playback;
pub use timer::Timer;

use std::collections::HashSet;

use super::clock::Clock;
use super::heard::HeardItem;
use super::notices::Notice;
use crate::audio::{Speed, Time};
use crate::command::{Settings, State};
use crate::mixer::PlayId;
use crate::queue::{Item, ItemId, Position, Queue};
use outage::Outage;
use plan::Plan;
use play::{Play, Stage, Told};
use route::Route;
use speed::AskedSpeed;

/// The track that commands and `status` mean.
#[derive(Clone)]
pub struct Current {
    pub track: HeardItem,
    /// Its index in the list, and its turn in the order of play.
    pub place: usize,
    pub turn: usize,
    /// It is `None` while the music is stopped. A seek or a repeat starts a new one.
    pub play: Option<PlayId>,
    /// Where that play began and where it is, in frames of the output.
    pub offset: u64,
    pub position: u64,
    /// It is `None` while the track stands still.
    pub speed: Option<Speed>,
    pub is_opening: bool,
    /// Whether it keeps a bookmark, or may prove to once it has been read.
    pub may_keep_bookmark: bool,
}

/// How many tracks have started and ended, counted as they are mixed.
#[derive(Clone, Copy, Default)]
pub struct TrackCounts {
    pub started: u64,
    /// Those that have ended, and those that have come to the crossfade at their end.
    pub at_join: u64,
    pub ended: u64,
    /// The frames that were heard of those that have ended.
    pub played: u64,
}

#[derive(Default)]
pub struct Music {
    pub queue: Queue,
    pub stop_timer: Timer,
    pub pause_timer: Timer,
    /// The time of the last moves of files that the queue has followed.
    pub moves_followed: u64,
    /// A track of this length keeps a bookmark without `--resume`.
    pub remember: Option<Time>,
    settings: Settings,
    asked_speed: Option<AskedSpeed>,
    state: State,
    route: Route,
    plan: Plan,
    /// Where to go on while no track is open: the place before a restart, or where tracks began to fail.
    kept_position: Option<Position>,
    outage: Outage,
    /// The frame of the output at which the fade of a pause ends, if one was asked for.
    pause_fades_until: u64,
    counts: TrackCounts,
    /// Played under `consume`. Each leaves the queue once the route has moved on from it.
    consumed: Vec<Item>,
    /// The items whose damage has been told of.
    warned_of: HashSet<ItemId>,
    /// The last run that has spent its item's priority.
    prioritised: Option<PlayId>,
    outputs: Vec<MusicOutput>,
}

impl Music {
    /// Only music in real time waits for files that are away.
    pub fn new(rate: u32, hold: Hold, is_real_time: bool) -> Self {
        Self { plan: Plan::new(rate, hold), outage: Outage::new(is_real_time), ..Self::default() }
    }

    fn clock(&self) -> Clock {
        self.plan.clock
    }

    pub fn set_clock(&mut self, clock: Clock) {
        self.plan.clock = clock;
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn state(&self) -> State {
        self.state
    }

    pub fn counts(&self) -> TrackCounts {
        TrackCounts { at_join: self.counts.ended + self.plan.count_crossfading(), ..self.counts }
    }

    /// Requests come last, so that a track's bookmark is noted before that track can be opened again.
    pub fn take_outputs(&mut self) -> Vec<MusicOutput> {
        self.outputs.extend(self.plan.requests.drain(..).map(MusicOutput::Request));
        std::mem::take(&mut self.outputs)
    }

    /// For what a command did, which is heard after all that is mixed already.
    fn tell(&mut self, notice: Notice) {
        self.tell_at(self.clock().mixed, notice);
    }

    fn tell_at(&mut self, frame: u64, notice: Notice) {
        self.outputs.push(MusicOutput::Notice { frame, notice });
    }

    fn current_item(&self) -> Option<Item> {
        self.plan.track().and_then(Play::item).or(self.route.current.as_ref()).cloned()
    }

    /// The frames of the current track that come before a frame of the output.
    fn frames_played(&self, frame: u64) -> u64 {
        match (self.plan.track(), &self.kept_position) {
            (Some(play), _) => play.position(frame, self.clock().rate),
            (None, Some(kept)) => self.clock().frames(kept.offset),
            (None, None) => 0,
        }
    }

    /// Where to take the music up again. A pipe or a stream can only start afresh.
    fn position(&self) -> Option<Position> {
        if self.kept_position.is_some() {
            return self.kept_position.clone();
        }
        let offset = match self.plan.track() {
            Some(play) => play.resumable_offset(self.clock().heard, self.clock().rate),
            None => Time::ZERO,
        };
        Some(Position { item: self.current_item()?, offset })
    }

    pub fn current(&self) -> Option<Current> {
        let item = self.current_item()?;
        let play = self.plan.track();
        let clock = self.clock();
        Some(Current {
            place: self.queue.index_of(&item)?,
            turn: self.queue.turn_of(&item)?,
            may_keep_bookmark: self.may_keep_bookmark(&item.entry),
            track: play.and_then(Play::heard).unwrap_or(HeardItem { item, details: None, title: None }),
            play: play.map(|play| play.id),
            offset: play.map_or(0, |play| clock.frames(play.offset)),
            position: self.frames_played(clock.audible),
            speed: play.and_then(|play| play.progress.speed_at(clock.audible)),
            is_opening: play.is_some_and(|play| play.stage == Stage::Opening),
        })
    }

    /// What plays when the current track ends by itself.
    pub fn following(&self) -> Option<Item> {
        self.route.items_after(&self.current_item()?, &self.queue, &self.settings).next().cloned()
    }

    /// Where the current track would be left now. It is known once that is open, and until its end is told.
    pub fn departure(&self) -> Option<Departure> {
        let play =
            self.plan.track().filter(|play| play.stage == Stage::InMixer && play.run.told != Told::All)?;
        play.departure(self.clock().heard, self.clock().rate, false)
    }

    /// Whether the next track is to follow the current one.
    fn goes_on(&self) -> bool {
        !self.stop_timer.ends_with_track()
            && !self.pause_timer.ends_with_track()
            && !self.settings.pauses_after_each_track()
    }

    /// The current track's run, which goes on across seeks and through the fade of a stop.
    pub fn run(&self) -> Option<PlayId> {
        self.plan.run()
    }

    pub fn has_run(&self, run: PlayId) -> bool {
        self.plan.has_run(run)
    }

    /// Whether it has stopped and the last of it has been heard.
    pub fn is_over(&self) -> bool {
        self.state == State::Stopped && self.plan.is_heard_out()
    }

    /// Whether a change now could click.
    pub fn is_audible(&self) -> bool {
        self.plan.is_audible()
    }

    pub fn is_opening(&self) -> bool {
        self.plan.is_opening()
    }

    /// Whether a wait for a decoder may be a wait for the network.
    pub fn waits_for_network(&self) -> bool {
        self.plan.has_unfinished_url()
    }

    pub fn needs_device(&self) -> bool {
        self.state == State::Playing && self.plan.has_frames_in_mixer()
    }

    pub fn output_rate(&self) -> u32 {
        self.plan.output_rate
    }

    /// The rate that the mixer has to take before the music can go on.
    pub fn awaited_rate(&self) -> Option<u32> {
        self.plan.awaited_rate()
    }

    pub fn is_sounding(&self) -> bool {
        self.needs_device() || self.plan.moves_after(self.clock().heard)
    }

    /// Whether the mixer's line-up is going to grow before its last track ends.
    pub fn has_more_coming(&self) -> bool {
        self.plan.has_more_coming(self.route.subjects(&self.queue, &self.settings, self.goes_on()))
    }

    /// Whether the run, or without one the queue, would never end if left alone.
    pub fn is_endless(&self, run: Option<PlayId>) -> bool {
        if self.stop_timer.frame().is_some() {
            return false;
        }
        match self.state {
            State::Stopped => false,
            State::Paused => self.plan.reached(run).next().is_some(),
            State::Playing if self.pause_timer.frame().is_some() => false,
            State::Playing => {
                let has_no_end = self.route.repeats(&self.settings) || self.queue.is_endless();
                let repeats = self.goes_on() && self.is_audible() && has_no_end;
                let has_endless_jingle =
                    self.plan.reached(None).any(|play| play.item().is_none() && play.is_endless());
                run.is_none() && repeats || has_endless_jingle || self.plan.reached(run).any(Play::is_endless)
            }
        }
    }

    /// The next frame of `now` at which `advance` has work.
    pub fn next_timer(&self) -> Option<u64> {
        let timers = [self.stop_timer.due(), self.pause_timer.due(), self.plan.deadline(), self.next_retry()];
        timers.into_iter().flatten().min()
    }

    /// The next frame whose hearing changes something.
    pub fn next_mark(&self) -> Option<u64> {
        self.plan.next_mark()
    }

    /// The frames that a change of the music takes.
    fn ramp(&self, fade: Option<Time>) -> u64 {
        self.clock().ramp(fade, self.is_audible())
    }
}
