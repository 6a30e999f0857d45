//! What the music does by itself: it takes in news, and keeps the plan in step with the route.

use super::play::Stage;
use super::{Decoded, Music, MusicOutput};
use crate::audio::Time;
use crate::base::Failure;
use crate::command::{Event, Single, State};
use crate::mixer::{Happening, PlayId};
use crate::player::notices::Notice;
use crate::playlist::Expansion;

impl Music {
    pub fn hear_decoder(&mut self, play: PlayId, news: Decoded) {
        self.outputs.push(MusicOutput::StatusChanged);
        self.plan.hear_decoder(play, news);
        self.apply_asked_speed(play);
        for skip in self.plan.take_steps_back(play) {
            // Its command has been answered, and a step that is refused changes nothing.
            let _ = self.previous(skip);
        }
    }

    pub fn hear_mixer(&mut self, frame: u64, what: &Happening) {
        match what {
            Happening::LimitReached => self.stop(Some(Time::ZERO)),
            _ => self.plan.hear_mixer(frame, what),
        }
        self.announce(None);
    }

    /// Puts the entries of a playlist in the place of the item that turned out to be one.
    pub fn unfold(&mut self, play: PlayId, expansion: Expansion) {
        let Some(item) = self.plan.item_of(play).cloned() else { return };
        let (faults, mut remarks): (Vec<_>, Vec<_>) =
            expansion.problems.into_iter().partition(Failure::is_fault);
        for problem in faults {
            let path = Some(item.entry.location.address());
            self.tell(Notice::Event(Event::Error { error: problem.message, path }));
        }
        let room = match expansion.entries.len() {
            0 => Err(remarks.pop().unwrap_or(Failure::new("the playlist has nothing to play"))),
            count => self.queue.check_room(count - 1),
        };
        if let Err(failure) = room {
            return self.hear_decoder(play, Decoded::Failed(failure));
        }
        if self.kept_position.as_ref().is_some_and(|kept| kept.item.id == item.id) {
            self.recover();
        }
        self.pass_asked_speed_on(&item, expansion.entries.len());
        if let Some(first) = self.queue.unfold(&item, expansion.entries)
            && self.plan.redirect(play, first.clone(), &self.settings)
        {
            self.route.current = Some(first);
        }
        self.outputs.push(MusicOutput::StatusChanged);
    }

    /// Does whatever is due. Call it after each command, and each time that the clock is set.
    pub fn advance(&mut self) {
        self.obey_timers();
        self.follow_plan();
        if self.state != State::Stopped {
            self.look_ahead();
        }
        self.announce(None);
        self.spend_priority();
        let subjects = self.route.subjects(&self.queue, &self.settings, self.goes_on());
        self.plan.send_orders(subjects);
    }

    fn obey_timers(&mut self) {
        let clock = self.clock();
        self.stop_timer.follow(self.plan.track(), clock);
        self.pause_timer.follow(self.plan.track(), clock);
        if let Some(fade) = self.stop_timer.take_due(clock.now) {
            self.stop(fade.time);
        }
        if let Some(fade) = self.pause_timer.take_due(clock.now) {
            self.pause(fade.time);
            self.outputs.push(MusicOutput::StatusChanged);
        }
    }

    /// The look-ahead is held against the route before any of it is reached, so none that is stale can be.
    fn follow_plan(&mut self) {
        self.announce(None);
        let subjects = self.route.subjects(&self.queue, &self.settings, self.goes_on());
        self.plan.keep_to(subjects);
        self.plan.reach_what_is_due();
        self.announce(None);
        if self.plan.retire() {
            self.outputs.push(MusicOutput::StatusChanged);
        }
        self.top_up();
    }

    fn look_ahead(&mut self) {
        self.plan.line_up(&self.settings);
        if self.plan.track().is_some_and(|play| play.stage == Stage::InMixer) {
            self.recover();
        }
        let subjects = self.route.subjects(&self.queue, &self.settings, self.goes_on());
        self.plan.look_ahead(subjects, &self.settings);
        self.follow_plan();
        if self.plan.has_run_out()
            && self.route.subjects(&self.queue, &self.settings, self.goes_on()).next().is_none()
            && !self.wait_for_files()
            && !self.wait_for_pool()
        {
            self.run_out();
        }
        self.plan.line_up(&self.settings);
        let fade = self.stop_timer.last_fade().or(self.pause_timer.last_fade());
        self.plan.fade_last_track(fade, &self.settings);
    }

    /// The last play has been heard: the queue is over, or a timer was waiting for that.
    fn run_out(&mut self) {
        let current = self.route.current.as_ref();
        let next = current.and_then(|item| self.route.items_after(item, &self.queue, &self.settings).next());
        let next = next.cloned();
        let stops = self.stop_timer.take_after_track();
        let pauses = self.pause_timer.take_after_track() || self.settings.pauses_after_each_track();
        if self.settings.pauses_after_each_track() && self.settings.single == Single::Once {
            self.settings.single = Single::Off;
        }
        self.outputs.push(MusicOutput::StatusChanged);
        let Some(next) = next else {
            self.state = State::Stopped;
            self.route.current = self.kept_position.as_ref().map(|kept| kept.item.clone());
            return self.tell_at(self.clock().heard, Notice::Event(Event::QueueFinished));
        };
        self.route.reach(next.clone(), &mut self.queue, &self.settings);
        if pauses && !stops {
            // If the next track fails too, the failures still began where they did.
            let kept = self.kept_position.take();
            self.pause(None);
            self.change_to(next, Time::ZERO, None);
            self.kept_position = kept;
        } else {
            self.forget_kept_position();
            self.state = State::Stopped;
        }
    }

    fn spend_priority(&mut self) {
        let Some(play) = self.plan.track() else { return };
        if self.prioritised != Some(play.run.id)
            && let Some(item) = play.item()
        {
            self.prioritised = Some(play.run.id);
            self.queue.spend_priority(item);
        }
    }
}
