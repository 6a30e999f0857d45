//! The commands that move the music along the queue: playing, pausing, stopping, skipping and seeking.

use super::play::{Play, Subject};
use super::{Music, MusicOutput, Timer, route};
use crate::audio::Time;
use crate::base::{Failure, Kind, Outcome, text};
use crate::command::{After, Event, SeekTo, Skip, State};
use crate::mixer::Order;
use crate::player::heard::HeardItem;
use crate::player::notices::Notice;
use crate::queue::{Item, Place};
use crate::track::{Chapters, Details};

fn not_playing() -> Failure {
    Failure::of_kind(Kind::NotPlaying, "nothing is playing")
}

impl Music {
    pub fn pause(&mut self, fade: Option<Time>) {
        if self.state == State::Playing {
            self.state = State::Paused;
            self.pause_fades_until = self.clock().mixed + self.clock().ramp(fade, false);
            self.plan.order(Order::Pause { paused: true, fade: self.ramp(fade) });
            self.tell(Notice::Event(Event::Paused));
        }
    }

    /// Returns false if there is nothing to play.
    pub fn resume(&mut self, fade: Option<Time>) -> bool {
        if self.state != State::Stopped {
            self.outputs.push(MusicOutput::MusicStarted { is_new_track: false });
            self.set_playing(self.ramp(fade));
        } else if let Some(position) = self.position() {
            self.play(position.item, position.offset, fade);
        } else if let Some(first) = self.queue.order().get(0) {
            self.play(first.clone(), Time::ZERO, fade);
        } else {
            return false;
        }
        true
    }

    fn set_playing(&mut self, fade: u64) {
        if self.state != State::Playing {
            self.plan.order(Order::Pause { paused: false, fade });
        }
        if self.state == State::Paused {
            self.tell(Notice::Event(Event::Resumed));
        }
        self.state = State::Playing;
        self.pause_fades_until = 0;
    }

    /// It shortens any fade-out that would take longer. Music that is stopped already keeps its position.
    pub fn stop(&mut self, fade: Option<Time>) {
        if self.state != State::Stopped {
            self.route.current = self.position().map(|position| position.item);
            self.forget_kept_position();
        }
        self.plan.withdraw_all(self.ramp(fade));
        self.state = State::Stopped;
        self.stop_timer = Timer::Off;
        self.pause_timer = Timer::Off;
        self.outputs.push(MusicOutput::StatusChanged);
    }

    /// Stops the music once this much more of it has played.
    pub fn limit_to(&mut self, time: Time) {
        match self.clock().frames(time) {
            0 => self.stop(None),
            frames => self.plan.order(Order::Limit(frames)),
        }
    }

    /// A fade before the end of a track needs to know where that is.
    pub fn timer(&self, after: After, fade: Option<Time>) -> Outcome<Timer> {
        let timer = Timer::new(after, fade, self.clock());
        if timer.last_fade().is_some_and(|fade| !fade.is_zero())
            && let Some(play) = self.plan.track()
            && play.source.details.as_ref().is_some_and(|details| details.length.is_none())
        {
            let cause = Failure::new("its length is not known, so it cannot fade toward its end");
            return Err(play.subject.entry().blame(cause));
        }
        Ok(timer)
    }

    /// Plays an item whatever the state was.
    pub(super) fn play(&mut self, item: Item, offset: Time, fade: Option<Time>) {
        let clock = self.clock();
        let is_moving = self.plan.moves_after(clock.mixed);
        // A pause may still be fading, and then the level must not jump back.
        let unpause = if is_moving { clock.ramp(fade, true) } else { 0 };
        if self.state == State::Paused && is_moving && clock.mixed < self.pause_fades_until {
            self.plan.let_pause_fade_out();
            self.set_playing(0);
        }
        self.retry_failed_draws();
        self.change_to(item, offset, fade);
        self.outputs.push(MusicOutput::MusicStarted { is_new_track: true });
        self.set_playing(unpause);
    }

    /// Moves to an item, and stays playing, paused or stopped. With none, it stops.
    pub(super) fn skip_to(&mut self, item: Option<Item>, offset: Time, fade: Option<Time>) {
        self.forget_kept_position();
        match (self.state, item) {
            (State::Stopped, item) => self.route.current = item,
            (_, Some(item)) => self.change_to(item, offset, fade),
            (_, None) => {
                self.stop(fade);
                self.route.current = None;
            }
        }
    }

    pub(super) fn change_to(&mut self, item: Item, offset: Time, fade: Option<Time>) {
        let mut fade_in = self.clock().ramp(fade, self.is_audible() || !offset.is_zero());
        self.make_way(self.ramp(fade));
        self.forget_kept_position();
        self.route.unrepeatable.clear();
        for jingle in std::mem::take(&mut self.route.jingles) {
            self.plan.start(Subject::Jingle(jingle), Time::ZERO, fade_in, &self.settings);
            fade_in = 0;
        }
        self.route.go_to(item.clone());
        self.plan.start(Subject::Item(item), offset, fade_in, &self.settings);
    }

    /// A fade-out that is under way runs to its end, unless a pause has frozen it.
    fn make_way(&mut self, fade: u64) {
        if self.state == State::Paused {
            self.plan.withdraw_all(fade);
        } else {
            self.plan.withdraw_planned(fade);
        }
    }

    pub fn jump(&mut self, place: Place, fade: Option<Time>) -> Outcome {
        let item = self.queue.at(place)?.clone();
        self.play(item.clone(), Time::ZERO, fade);
        self.route.chosen = Some(item.id);
        Ok(())
    }

    /// Unlike `jump`, this gives the item the next turn of a shuffled queue.
    pub fn select(&mut self, place: Place, offset: Time, plays: bool) -> Outcome {
        let item = self.queue.at(place)?.clone();
        self.queue.bring_forward(&item, self.playing_item().as_ref());
        if plays || self.state == State::Stopped {
            self.play(item.clone(), offset, None);
        } else {
            self.skip_to(Some(item.clone()), offset, None);
        }
        self.route.chosen = Some(item.id);
        Ok(())
    }

    pub fn deselect(&mut self) {
        self.skip_to(None, Time::ZERO, None);
    }

    /// The current item, unless the music is stopped.
    pub(super) fn playing_item(&self) -> Option<Item> {
        if self.state == State::Stopped { None } else { self.current_item() }
    }

    /// Past the last chapter, or in a track with none, `--chapter` goes by tracks.
    pub fn next(&mut self, skip: Skip) -> Outcome {
        let fade = skip.fade.time;
        if skip.chapter {
            let (chapters, begun) = self.chapters_begun()?;
            if let Some(start) = chapters.start(begun) {
                return self.seek(SeekTo::At(start), fade);
            }
        }
        match self.plan.track().and_then(Play::item) {
            // It is the jingle that is skipped, not the track that has yet to be heard.
            Some(item) if self.plan.is_in_jingle() => self.skip_to(Some(item.clone()), Time::ZERO, fade),
            _ => self.leave_track(fade),
        }
        Ok(())
    }

    pub(super) fn current_or_first(&self) -> Option<Item> {
        self.current_item().or_else(|| self.queue.order().get(0).cloned())
    }

    fn leave_track(&mut self, fade: Option<Time>) {
        let Some(item) = self.current_or_first() else { return };
        let next = route::step_forward(&item, &mut self.queue, &self.settings);
        // Stopping would end music that has no end.
        if next.is_none() && self.queue.is_endless() {
            return;
        }
        self.skip_to(next, Time::ZERO, fade);
        if self.settings.consume {
            self.consumed.push(item);
        }
    }

    /// The chapters of the current track, if it has any, and how many of them have begun.
    pub(super) fn chapters_begun(&self) -> Outcome<(Chapters, usize)> {
        let chapters = self.plan.track().and_then(Play::chapters).cloned().unwrap_or_default();
        let begun = chapters.check()?.begun(self.frames_played(self.clock().heard), self.clock().rate);
        Ok((chapters, begun))
    }

    /// `index` counts from 0.
    pub fn jump_to_chapter(&mut self, index: usize, fade: Option<Time>) -> Outcome {
        self.plan.track().ok_or_else(not_playing)?;
        let (chapters, _) = self.chapters_begun()?;
        match chapters.start(index) {
            Some(start) if index < chapters.len() => self.seek(SeekTo::At(start), fade)?,
            _ => {
                let count = text::counted(chapters.len(), "chapter");
                return Err(Failure::new(format!("the track has {count}")));
            }
        }
        self.resume(fade);
        Ok(())
    }

    /// A seek past the end is a skip.
    pub fn seek(&mut self, to: SeekTo, fade: Option<Time>) -> Outcome {
        let HeardItem { item, details, .. } =
            self.plan.track().and_then(Play::heard).ok_or_else(not_playing)?;
        let details = details.or_else(|| item.entry.details());
        let target = self.seek_target(to, details.as_deref()).map_err(|failure| item.entry.blame(failure))?;
        let clock = self.clock();
        if let Some(details) = details
            && details.length.is_some_and(|end| target.source_frames(details.facts.rate, clock.rate) >= end)
        {
            self.plan.note_seek_past_end();
            self.leave_track(fade);
            return Ok(());
        }
        let fade_in = clock.ramp(fade, self.is_audible() || !target.is_zero());
        let fade_out = self.ramp(fade);
        if let Some(run) = self.plan.take_run() {
            self.make_way(fade_out);
            self.plan.continue_run(run, target, fade_in);
        }
        self.consumed.retain(|consumed| consumed.id != item.id);
        self.route.current = Some(item);
        Ok(())
    }

    fn seek_target(&self, to: SeekTo, details: Option<&Details>) -> Outcome<Time> {
        if details.is_some_and(|details| !details.can_seek) {
            return Err(Failure::new("cannot seek in a pipe or a live stream"));
        }
        let clock = self.clock();
        let position = self.frames_played(clock.heard);
        Ok(match to {
            SeekTo::At(time) => time,
            SeekTo::Forward(step) => Time::Frames(position + clock.frames(step)),
            SeekTo::Back(step) => Time::Frames(position.saturating_sub(clock.frames(step))),
            SeekTo::Percent(percent) => {
                let duration = details.and_then(Details::duration);
                let duration = duration.ok_or(Failure::new("its length is not known; seek to a time"))?;
                Time::from_seconds(duration * percent / 100.0)
            }
        })
    }
}
