//! Starting, pausing, stopping, skipping and seeking.

use std::rc::Rc;

use super::play::{Play, Subject};
use super::queue::Item;
use super::{Music, Sleep};
use crate::audio::{Level, Time};
use crate::base::{Failure, Outcome};
use crate::command::{After, Event, Place, SeekTo, State};
use crate::mixer::Order;
use crate::player::Notice;
use crate::player::context::Context;

impl Music {
    fn ramp(&self, fade: Option<Time>, cx: &Context) -> u64 {
        cx.ramp(fade, self.is_audible())
    }

    pub fn set_volume(&mut self, volume: Level, fade: Option<Time>, cx: &Context) {
        self.volume = volume;
        self.held.push(Order::Volume { gain: volume.amplitude(), fade: self.ramp(fade, cx) });
    }

    /// Stops the music once this much more of it has played.
    pub fn limit_to(&mut self, frames: u64) {
        self.held.push(Order::Allowance(frames));
    }

    pub fn pause(&mut self, fade: Option<Time>, cx: &mut Context) {
        if self.state == State::Playing {
            self.state = State::Paused;
            self.held.push(Order::Pause { paused: true, fade: self.ramp(fade, cx) });
            cx.announce(Event::Paused);
        }
    }

    /// Returns false if there is nothing to play.
    pub fn resume(&mut self, fade: Option<Time>, cx: &mut Context) -> bool {
        match (self.state, self.queue.current.clone().or_else(|| self.queue.first())) {
            (State::Stopped, None) => return false,
            (State::Stopped, item) => self.play(item, Time::ZERO, fade, cx),
            _ => self.set_playing(self.ramp(fade, cx), cx),
        }
        true
    }

    fn set_playing(&mut self, fade: u64, cx: &mut Context) {
        self.set_going = true;
        let before = std::mem::replace(&mut self.state, State::Playing);
        if before != State::Playing {
            self.held.push(Order::Pause { paused: false, fade });
        }
        if before == State::Paused {
            cx.announce(Event::Resumed);
        }
    }

    pub fn stop(&mut self, fade: Option<Time>, cx: &mut Context) {
        self.queue.current = self.current_item();
        self.withdraw_all(self.ramp(fade, cx), cx);
        (self.state, self.sleep, cx.changed) = (State::Stopped, None, true);
    }

    pub fn stop_after(&mut self, after: After, fade: Option<Time>, cx: &Context) {
        self.sleep = match after {
            After::Time(time) => Some(Sleep::At { frame: cx.moment.now + time.frames(cx.rate), fade }),
            After::Track => Some(Sleep::AfterTrack),
            After::Off => None,
        };
    }

    fn withdraw_all(&mut self, fade: u64, cx: &mut Context) {
        for play in std::mem::take(&mut self.leaving).into_iter().chain(std::mem::take(&mut self.plan)) {
            self.withdraw(play, fade, cx);
        }
    }

    /// Plays an item whatever the state was. With none, it stops.
    pub(super) fn play(
        &mut self,
        item: Option<Rc<Item>>,
        offset: Time,
        fade: Option<Time>,
        cx: &mut Context,
    ) {
        let goes_on = item.is_some();
        // A pause may still be fading, and then the level must not jump back.
        let unpause = if self.is_moving(cx.moment.mixed) { cx.ramp(fade, true) } else { 0 };
        self.change_to(item, offset, fade, cx);
        if goes_on {
            cx.last_error = None;
            self.set_playing(unpause, cx);
        }
    }

    /// Moves to an item, and stays playing, paused or stopped.
    pub(super) fn skip_to(&mut self, item: Option<Rc<Item>>, fade: Option<Time>, cx: &mut Context) {
        match self.state {
            State::Stopped => self.queue.current = item,
            _ => self.change_to(item, Time::ZERO, fade, cx),
        }
    }

    fn change_to(&mut self, item: Option<Rc<Item>>, offset: Time, fade: Option<Time>, cx: &mut Context) {
        let Some(item) = item else {
            self.stop(fade, cx);
            self.queue.current = None;
            return;
        };
        let mut fade_in = cx.ramp(fade, self.is_audible() || !offset.is_zero());
        self.withdraw_all(self.ramp(fade, cx), cx);
        self.queue.begin_round();
        let jingles = std::mem::take(&mut self.jingles);
        for jingle in jingles {
            self.commit_to(Subject::Jingle(jingle), Time::ZERO, std::mem::take(&mut fade_in), cx);
        }
        self.commit_to(Subject::Item(item), offset, fade_in, cx);
    }

    pub(super) fn commit_to(&mut self, subject: Subject, offset: Time, fade_in: u64, cx: &Context) {
        let mut play = self.open(subject, offset);
        (play.committed, play.fade_in) = (true, fade_in);
        self.queue.current = play.item().cloned().or(self.queue.current.take());
        self.plan.push_back(play);
        self.hold_orders(cx);
    }

    /// During a jingle it is the jingle that is skipped, not the track that has yet to be heard.
    pub fn next(&mut self, fade: Option<Time>, cx: &mut Context) {
        let in_jingle = self.plan.front().is_some_and(|play| play.item().is_none());
        match self.current_play().filter(|_| in_jingle).and_then(Play::item) {
            Some(item) => self.skip_to(Some(item.clone()), fade, cx),
            None => self.leave_track(fade, cx),
        }
    }

    fn leave_track(&mut self, fade: Option<Time>, cx: &mut Context) {
        if let Some(item) = self.current_item().or_else(|| self.queue.first()) {
            self.skip_to(self.queue.next(&item), fade, cx);
        }
    }

    pub fn previous(&mut self, fade: Option<Time>, cx: &mut Context) {
        if let Some(item) = self.current_item().or_else(|| self.queue.first()) {
            self.skip_to(self.queue.previous(&item), fade, cx);
        }
    }

    pub fn jump(&mut self, place: Place, fade: Option<Time>, cx: &mut Context) -> Outcome {
        self.play(Some(self.queue.at(place)?), Time::ZERO, fade, cx);
        Ok(())
    }

    /// A seek past the end is a skip.
    pub fn seek(&mut self, to: SeekTo, fade: Option<Time>, cx: &mut Context) -> Outcome {
        self.await_opening(cx);
        let current = self.current_play().and_then(|play| Some((play.id, play.item()?.clone())));
        let (id, item) = current.ok_or(Failure::new("nothing is playing"))?;
        let details = item.entry.details();
        if details.as_ref().is_some_and(|details| !details.can_seek) {
            return Err(item.entry.blame(Failure::new("cannot seek in a pipe or a live stream")));
        }
        let position = self.position(cx.moment.heard, cx.rate);
        let duration = details.as_ref().and_then(|details| details.duration());
        let target = match to {
            SeekTo::At(time) => time,
            SeekTo::Forward(step) => Time::Frames(position + step.frames(cx.rate)),
            SeekTo::Back(step) => Time::Frames(position.saturating_sub(step.frames(cx.rate))),
            SeekTo::Percent(percent) => {
                let unknown = || item.entry.blame(Failure::new("its length is not known; seek to a time"));
                Time::from_seconds(duration.ok_or_else(unknown)? * percent / 100.0)
            }
        };
        let passed = |length| {
            details.as_ref().is_some_and(|it| target.source_frames(it.facts.rate, cx.rate) >= length)
        };
        if details.as_ref().and_then(|details| details.length).is_some_and(passed) {
            self.leave_track(fade, cx);
            return Ok(());
        }

        // The new play takes over the old one's run, so nobody is told that the track stopped.
        let old = self.plan.iter_mut().find(|play| play.id == id);
        let inherited = old.map(|old| (old.run, std::mem::take(&mut old.announced)));
        let fade_in = cx.ramp(fade, self.is_audible() || !target.is_zero());
        self.withdraw_all(self.ramp(fade, cx), cx);
        self.commit_to(Subject::Item(item), target, fade_in, cx);
        if let (Some(new), Some(inherited)) = (self.plan.back_mut(), inherited) {
            (new.run, new.announced) = inherited;
        }
        cx.broadcast(&Notice::Seeked);
        Ok(())
    }
}
