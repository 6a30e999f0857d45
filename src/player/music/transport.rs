//! Moves the music along the queue: playing, pausing, stopping, skipping and seeking.
//!
//! It keeps the plan in step with the route, and turns the plan's announcements into events. Like
//! the plan it is a plain value.

use std::collections::HashSet;

use super::messages::Announcement;
use super::plan::{Hold, Plan};
use super::play::{Play, Stage, Subject, Told};
use super::route::Route;
use super::timer::Timer;
use crate::audio::Time;
use crate::base::{Failure, Kind, Outcome};
use crate::command::{After, Event, SeekTo, Single, State, TrackEnd};
use crate::mixer::{Order, PlayId};
use crate::player::clock::Clock;
use crate::player::heard::Heard;
use crate::player::notices::Notice;
use crate::queue::{Item, ItemId, Queue};
use crate::track::Chapters;

/// How many tracks have started and ended, counted as they are mixed.
#[derive(Clone, Copy, Default)]
pub struct TrackCounts {
    pub started: u64,
    pub ended: u64,
    /// The frames that were heard of those that have ended.
    pub played: u64,
}

/// Where a track was left, in frames of the output. One that has finished has no place.
pub type Departure = (Heard, Option<u64>);

/// How a command set the music going.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Resumed,
    NewTrack,
}

#[derive(Default)]
pub struct Transport {
    pub state: State,
    pub counts: TrackCounts,
    pub stop_timer: Timer,
    pub pause_timer: Timer,
    /// These five are for the player to take.
    pub last_jingle: Option<String>,
    pub departures: Vec<Departure>,
    pub notices: Vec<(u64, Notice)>,
    pub start: Option<Start>,
    pub has_changed: bool,
    pub(super) plan: Plan,
    pub(super) route: Route,
    /// Played under `consume`. Each leaves the queue once the route has moved on from it.
    played: Vec<Item>,
    warned_of: HashSet<ItemId>,
    /// The last run that has spent its item's priority.
    prioritised: Option<PlayId>,
}

pub(super) fn not_playing() -> Failure {
    Failure::of_kind(Kind::NotPlaying, "nothing is playing")
}

impl Transport {
    pub(super) fn new(rate: u32, hold: Hold) -> Self {
        Self { plan: Plan::new(rate, hold), ..Self::default() }
    }

    pub(super) fn clock(&self) -> Clock {
        self.plan.clock
    }

    pub(super) fn current_item(&self) -> Option<Item> {
        self.plan.track().and_then(Play::item).or(self.route.current.as_ref()).cloned()
    }

    /// The frames of the current track that come before a frame of the output.
    pub(super) fn position(&self, frame: u64) -> u64 {
        self.plan.track().map_or(0, |play| play.position(frame, self.clock().rate))
    }

    /// Where to take the current track up again. A pipe or a stream can only start afresh.
    pub(super) fn place_in_track(&self) -> Time {
        let details = self.plan.track().and_then(|play| play.source.details.as_ref());
        Time::Frames(if details.is_none_or(|it| it.can_seek) { self.position(self.clock().heard) } else { 0 })
    }

    fn ends_with_track(&self) -> bool {
        self.stop_timer.ends_with_track()
            || self.pause_timer.ends_with_track()
            || self.route.halts_after_each_track()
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

    pub fn needs_device(&self) -> bool {
        self.state == State::Playing && self.plan.has_frames_in_mixer()
    }

    pub fn is_sounding(&self) -> bool {
        self.needs_device() || self.plan.moves_after(self.clock().heard)
    }

    /// Whether the mixer's line-up is going to grow before its last track ends.
    pub(super) fn has_more_coming(&self, queue: &Queue) -> bool {
        self.plan.has_more_coming(self.route.subjects(queue, !self.ends_with_track()))
    }

    /// Whether the run, or without one the queue, would never end if left alone.
    pub fn is_endless(&self, run: Option<PlayId>) -> bool {
        let is_endless = |play: &Play| {
            play.stage == Stage::InMixer && play.source.details.as_ref().is_some_and(|it| it.endless)
        };
        let repeats = run.is_none() && !self.ends_with_track() && self.is_audible() && self.route.repeats();
        match self.state {
            _ if self.stop_timer.frame().is_some() => false,
            State::Stopped => false,
            State::Paused => self.plan.reached(run).next().is_some(),
            State::Playing => {
                self.pause_timer.frame().is_none() && (repeats || self.plan.reached(run).any(is_endless))
            }
        }
    }

    /// The next frame of `now` at which `advance` has work.
    pub fn next_timer(&self) -> Option<u64> {
        [self.stop_timer.due(), self.pause_timer.due(), self.plan.deadline()].into_iter().flatten().min()
    }

    /// The next frame whose hearing changes something.
    pub fn next_mark(&self) -> Option<u64> {
        self.plan.next_mark()
    }

    pub(super) fn ramp(&self, fade: Option<Time>) -> u64 {
        self.clock().ramp(fade, self.is_audible())
    }

    /// For what a command did, which is heard after all that is mixed already.
    pub(super) fn tell(&mut self, notice: Notice) {
        self.notices.push((self.clock().mixed, notice));
    }

    pub fn pause(&mut self, fade: Option<Time>) {
        if self.state == State::Playing {
            self.state = State::Paused;
            self.plan.order(Order::Pause { paused: true, fade: self.ramp(fade) });
            self.tell(Notice::Event(Event::Paused));
        }
    }

    /// Returns false if there is nothing to play.
    pub(super) fn resume(&mut self, fade: Option<Time>, queue: &Queue) -> bool {
        match (self.state, self.route.current.as_ref().or(queue.order().get(0))) {
            (State::Stopped, None) => return false,
            (State::Stopped, Some(item)) => self.play(item.clone(), Time::ZERO, fade),
            _ => self.set_playing(self.ramp(fade), Start::Resumed),
        }
        true
    }

    fn set_playing(&mut self, fade: u64, start: Start) {
        self.start = Some(start);
        let before = std::mem::replace(&mut self.state, State::Playing);
        if before != State::Playing {
            self.plan.order(Order::Pause { paused: false, fade });
        }
        if before == State::Paused {
            self.tell(Notice::Event(Event::Resumed));
        }
    }

    pub fn stop(&mut self, fade: Option<Time>) {
        self.route.current = self.current_item();
        self.plan.withdraw_all(self.ramp(fade));
        (self.state, self.stop_timer, self.pause_timer) = (State::Stopped, Timer::Off, Timer::Off);
        self.has_changed = true;
    }

    /// A fade before the end of a track needs to know where that is.
    pub fn timer(&self, after: After, fade: Option<Time>) -> Outcome<Timer> {
        let timer = Timer::new(after, fade, self.clock());
        let is_unbounded = |play: &&Play| play.source.details.as_ref().is_some_and(|it| it.length.is_none());
        match self.plan.track().filter(is_unbounded).and_then(Play::item) {
            Some(item) if timer.last_fade().is_some_and(|fade| !fade.is_zero()) => Err(item
                .entry
                .blame(Failure::new("its length is not known, so it cannot fade toward its end"))),
            _ => Ok(timer),
        }
    }

    /// Plays an item whatever the state was.
    pub(super) fn play(&mut self, item: Item, offset: Time, fade: Option<Time>) {
        // A pause may still be fading, and then the level must not jump back.
        let unpause =
            if self.plan.moves_after(self.clock().mixed) { self.clock().ramp(fade, true) } else { 0 };
        self.change_to(item, offset, fade);
        self.set_playing(unpause, Start::NewTrack);
    }

    /// Moves to an item, and stays playing, paused or stopped. With none, it stops.
    pub(super) fn skip_to(&mut self, item: Option<Item>, offset: Time, fade: Option<Time>) {
        match (self.state, item) {
            (State::Stopped, item) => self.route.current = item,
            (_, Some(item)) => self.change_to(item, offset, fade),
            (_, None) => {
                self.stop(fade);
                self.route.current = None;
            }
        }
    }

    /// Like `skip_to`, but a place within a track is kept by pausing there, as a stop has none.
    pub(super) fn go_back_to(&mut self, item: Item, offset: Time) {
        if self.state == State::Stopped && !offset.is_zero() {
            self.state = State::Paused;
            self.plan.order(Order::Pause { paused: true, fade: self.ramp(None) });
        }
        self.skip_to(Some(item), offset, None);
    }

    fn change_to(&mut self, item: Item, offset: Time, fade: Option<Time>) {
        let mut fade_in = self.clock().ramp(fade, self.is_audible() || !offset.is_zero());
        self.plan.withdraw_all(self.ramp(fade));
        self.route.unrepeatable = HashSet::new();
        for jingle in std::mem::take(&mut self.route.jingles) {
            self.plan.start(Subject::Jingle(jingle), Time::ZERO, std::mem::take(&mut fade_in));
        }
        self.route.current = Some(item.clone());
        self.plan.start(Subject::Item(item), offset, fade_in);
    }

    /// During a jingle it is the jingle that is skipped, not the track that has yet to be heard.
    pub(super) fn next(&mut self, fade: Option<Time>, queue: &Queue) {
        match self.plan.track().filter(|_| self.plan.is_in_jingle()).and_then(Play::item) {
            Some(item) => self.skip_to(Some(item.clone()), Time::ZERO, fade),
            None => self.leave_track(fade, queue),
        }
    }

    fn leave_track(&mut self, fade: Option<Time>, queue: &Queue) {
        if let Some(item) = self.current_item().or_else(|| queue.order().get(0).cloned()) {
            self.skip_to(self.route.next(&item, queue), Time::ZERO, fade);
            self.played.extend(Some(item).filter(|_| self.route.consume));
        }
    }

    pub(super) fn previous(&mut self, fade: Option<Time>, queue: &Queue) {
        if let Some(item) = self.current_item().or_else(|| queue.order().get(0).cloned()) {
            let previous = self.route.previous(&item, queue);
            let is_same =
                self.state != State::Stopped && previous.as_ref().is_some_and(|it| it.id == item.id);
            self.skip_to(previous, Time::ZERO, fade);
            if is_same {
                self.plan.forgo_bookmark();
            }
        }
    }

    /// Past the last chapter, or in a track with none, it goes by tracks.
    pub(super) fn skip_chapter(&mut self, is_forward: bool, fade: Option<Time>, queue: &Queue) -> Outcome {
        let (chapters, clock) = (self.chapters().unwrap_or_default(), self.clock());
        let begun = chapters.begun(self.position(clock.heard), clock.rate);
        let start = chapters.check()?.start(if is_forward { begun } else { begun.saturating_sub(2) });
        match start.map(|start| if is_forward || begun > 1 { start } else { Time::ZERO }) {
            Some(start) => return self.seek(SeekTo::At(start), fade, queue),
            None if is_forward => self.next(fade, queue),
            None => self.previous(fade, queue),
        }
        Ok(())
    }

    pub(super) fn chapters(&self) -> Outcome<Chapters> {
        Ok(self.plan.track().ok_or(not_playing())?.chapters().cloned().unwrap_or_default())
    }

    /// The current track and its position, once it is open and until its end has been told.
    pub fn place(&self) -> Option<Departure> {
        let is_under_way = |play: &&Play| play.stage == Stage::InMixer && play.run.told != Told::All;
        Some((self.plan.track().filter(is_under_way)?.heard()?, Some(self.position(self.clock().heard))))
    }

    /// A seek past the end is a skip.
    pub(super) fn seek(&mut self, to: SeekTo, fade: Option<Time>, queue: &Queue) -> Outcome {
        let Heard { item, details, .. } = self.plan.track().and_then(Play::heard).ok_or(not_playing())?;
        let (details, clock) = (details.or_else(|| item.entry.details()), self.clock());
        if details.as_ref().is_some_and(|details| !details.can_seek) {
            return Err(item.entry.blame(Failure::new("cannot seek in a pipe or a live stream")));
        }
        let position = self.position(clock.heard);
        let target = match to {
            SeekTo::At(time) => time,
            SeekTo::Forward(step) => Time::Frames(position + clock.frames(step)),
            SeekTo::Back(step) => Time::Frames(position.saturating_sub(clock.frames(step))),
            SeekTo::Percent(percent) => {
                let unknown = || item.entry.blame(Failure::new("its length is not known; seek to a time"));
                Time::from_seconds(
                    details.as_ref().and_then(|it| it.duration()).ok_or_else(unknown)? * percent / 100.0,
                )
            }
        };
        if details.is_some_and(|it| {
            it.length.is_some_and(|length| target.source_frames(it.facts.rate, clock.rate) >= length)
        }) {
            self.leave_track(fade, queue);
        } else {
            self.plan.seek(target, self.ramp(fade), clock.ramp(fade, self.is_audible() || !target.is_zero()));
            self.played.retain(|played| played.id != item.id);
            self.route.current = Some(item);
        }
        Ok(())
    }

    /// Does whatever is due at this moment. `former` has the places of items that just left the queue.
    pub(super) fn advance(&mut self, queue: &mut Queue, former: &dyn Fn(&Item) -> Option<usize>) {
        let now = self.clock().now;
        for timer in [&mut self.stop_timer, &mut self.pause_timer] {
            timer.follow(self.plan.track(), self.plan.clock);
        }
        if let Some(fade) = self.stop_timer.take_due(now) {
            self.stop(fade);
        }
        if let Some(fade) = self.pause_timer.take_due(now) {
            self.pause(fade);
            self.has_changed = true;
        }
        self.follow_plan(queue, former);
        self.has_changed |= self.plan.retire();
        if self.state != State::Stopped {
            self.plan.look_ahead(self.route.subjects(queue, !self.ends_with_track()));
            self.follow_plan(queue, former);
            self.has_changed |= self.plan.retire();
            if self.plan.has_run_out() && self.route.subjects(queue, !self.ends_with_track()).next().is_none()
            {
                self.run_out(queue);
            }
            self.plan.line_up();
            let fade = self.stop_timer.last_fade().or(self.pause_timer.last_fade());
            self.plan.fade_last_track(fade.map(|fade| self.clock().frames(fade)));
        }
        self.announce(queue, former);
        if let Some((run, item)) = self.plan.track().and_then(|play| Some((play.run.id, play.item()?)))
            && self.prioritised.replace(run) != Some(run)
        {
            queue.spend_priority(item);
        }
        self.plan.send_orders(self.route.subjects(queue, !self.ends_with_track()));
    }

    /// The look-ahead is held against the queue before any of it is reached, so none that is stale can be.
    fn follow_plan(&mut self, queue: &mut Queue, former: &dyn Fn(&Item) -> Option<usize>) {
        self.announce(queue, former);
        self.plan.keep_to(self.route.subjects(queue, !self.ends_with_track()));
        self.plan.reach_what_is_due();
        self.announce(queue, former);
    }

    /// The last play has been heard: the queue is over, or a timer was waiting for that.
    fn run_out(&mut self, queue: &Queue) {
        let next =
            self.route.current.take().and_then(|item| self.route.items_after(&item, queue).next().cloned());
        let (stops, halts) = (self.stop_timer.take_after_track(), self.route.halts_after_each_track());
        let pauses = self.pause_timer.take_after_track() || halts;
        if halts && self.route.single == Single::Once {
            self.route.single = Single::Off;
        }
        self.has_changed = true;
        match next {
            Some(next) if pauses && !stops => {
                self.pause(None);
                self.change_to(next, Time::ZERO, None);
            }
            Some(next) => (self.state, self.route.current) = (State::Stopped, Some(next)),
            None => {
                self.state = State::Stopped;
                self.notices.push((self.clock().heard, Notice::Event(Event::QueueFinished)));
            }
        }
    }

    pub(super) fn announce(&mut self, queue: &mut Queue, former: &dyn Fn(&Item) -> Option<usize>) {
        while let Some(announcement) = self.plan.announcements.pop_front() {
            let mention = |track: &Heard| {
                track.mention(queue.place_of(&track.item).or_else(|| former(&track.item)).unwrap_or(0))
            };
            match announcement {
                Announcement::Reached(Subject::Item(item)) => {
                    self.route.current = Some(item);
                    self.consume(queue);
                }
                Announcement::Reached(Subject::Jingle(_)) => drop(self.route.jingles.pop_front()),
                Announcement::Unrepeatable(item) => drop(self.route.unrepeatable.insert(item.id)),
                Announcement::Started { frame, track } => {
                    self.counts.started += 1;
                    self.notices.push((frame, Notice::Event(Event::TrackStarted(mention(&track)))));
                }
                Announcement::Ended { frame, track, played, position, is_whole } => {
                    self.departures.push((track.clone(), (!is_whole).then_some(position)));
                    self.counts.ended += 1;
                    self.counts.played += played;
                    let (duration, played) = (track.duration(), self.clock().seconds(played));
                    let end = TrackEnd { track: mention(&track), duration, played };
                    self.notices.push((
                        frame,
                        Notice::Event(if is_whole {
                            Event::TrackFinished(end)
                        } else {
                            Event::TrackStopped(end)
                        }),
                    ));
                    self.played.extend(Some(track.item).filter(|_| is_whole && self.route.consume));
                }
                Announcement::JingleStarted(name) => self.last_jingle = Some(name),
                Announcement::Event(event) => self.tell(Notice::Event(event)),
                Announcement::Retitled(track) => self.tell(Notice::Event(Event::Metadata(mention(&track)))),
                Announcement::Damaged(item, damage) if self.warned_of.insert(item.id) => {
                    self.tell(Notice::Warning(item.entry.blame(damage).message));
                }
                Announcement::Damaged(..) => {}
                Announcement::Failed(item, failure) => {
                    let path = item.as_ref().map(|item| item.entry.location.to_string());
                    let error = item.iter().fold(failure, |failure, item| item.entry.blame(failure)).message;
                    self.tell(Notice::Event(Event::Error { error, path }));
                }
            }
            self.has_changed = true;
        }
        self.consume(queue);
    }

    fn consume(&mut self, queue: &mut Queue) {
        let current = self.route.current.as_ref().map(|item| item.id);
        for item in self.played.extract_if(.., |item| Some(item.id) != current) {
            self.plan.disown(&item);
            queue.consume(&item);
            self.has_changed = true;
        }
    }

    /// For when the queue is emptied.
    pub(super) fn forget_items(&mut self) {
        (self.route.current, self.route.unrepeatable, self.warned_of) = Default::default();
        self.played.clear();
    }
}
