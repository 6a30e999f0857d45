//! Keeps the plan in step with the queue, and the mixer in step with the plan.

use super::feeder::Material;
use super::play::{Phase, Play, Subject};
use super::{Music, Sleep};
use crate::audio::Time;
use crate::command::{Event, State};
use crate::mixer::{MOST_LINED_UP, Order};
use crate::player::context::Context;

/// Look-ahead keeps this much, and two crossfades, open past the current track.
const LOOK_AHEAD: Time = Time::millis(2000);
/// Failed plays take room in the plan but not in the mixer.
const MOST_PLANNED: usize = 256;
/// How long a live player lets a slow source hold back the orders around it.
const HOLD: Time = Time::millis(50);

impl Music {
    /// Does whatever is due at this moment.
    pub fn advance(&mut self, cx: &mut Context) {
        if let Some(Sleep::At { frame, fade }) = self.sleep
            && frame <= cx.moment.now
        {
            self.stop(fade, cx);
        }
        if self.state != State::Stopped {
            self.commit(cx);
            self.look_ahead(cx);
            self.commit(cx);
            self.line_up();
        }
        self.retire(cx);
        self.release_orders(cx);
    }

    /// Whether the mixer should wait: what a command asked for is not ready to play.
    pub fn is_opening(&self) -> bool {
        self.held_until.is_some()
            || self.plan.iter().any(|play| play.committed && play.phase == Phase::Opening)
    }

    /// Whether the mixer's line-up is going to grow before its last track ends.
    pub fn has_more_coming(&self) -> bool {
        self.plan.back().is_some_and(|last| match last.phase {
            Phase::Opening | Phase::Ready => true,
            Phase::Lined => {
                !last.drained && self.upcoming_subjects().nth(self.uncommitted().count()).is_some()
            }
            Phase::Failed(_) | Phase::Ended(_) => false,
        })
    }

    fn uncommitted(&self) -> impl Iterator<Item = &Play> {
        self.plan.iter().filter(|play| !play.committed)
    }

    /// What is to play after the committed plays, perhaps without end.
    fn upcoming_subjects(&self) -> impl Iterator<Item = Subject> {
        let goes_on = !matches!(self.sleep, Some(Sleep::AfterTrack));
        let next = self.queue.current.as_ref().filter(|_| goes_on).and_then(|item| self.queue.after(item));
        let has_next = next.is_some();
        let jingles = self
            .jingles
            .iter()
            .take_while(move |jingle| goes_on && (has_next || !jingle.only_between_tracks));
        let items = std::iter::successors(next, |item| self.queue.after(item));
        jingles.cloned().map(Subject::Jingle).chain(items.map(Subject::Item))
    }

    /// Moves the queue on to the play that the mixer has reached, and reports failures on the way.
    /// A jingle brings the track after it along, which is the current one from then on.
    fn commit(&mut self, cx: &mut Context) {
        let last_started = self.plan.iter().rposition(|play| play.started_at.is_some());
        let mut is_due = true;
        for (place, play) in self.plan.iter_mut().enumerate() {
            if !(play.committed || is_due || Some(place) <= last_started) {
                break;
            }
            if !std::mem::replace(&mut play.committed, true) {
                match play.item() {
                    Some(item) => self.queue.current = Some(item.clone()),
                    None => drop(self.jingles.pop_front()),
                }
            }
            if let Some(item) =
                play.item().filter(|item| item.used_up.get() || matches!(play.phase, Phase::Failed(_)))
            {
                self.queue.drop_out(item);
            }
            if let Phase::Failed(failure) = play.phase.clone() {
                Self::report_failure(play, failure, cx);
                Self::announce_end(play, false, cx.moment.mixed, &mut self.tally, cx);
                play.end_at(cx.moment.heard);
            }
            is_due &= play.is_spent() || play.item().is_none();
        }
    }

    fn look_ahead(&mut self, cx: &mut Context) {
        let matching = self
            .uncommitted()
            .zip(self.upcoming_subjects())
            .take_while(|(play, subject)| play.subject == *subject)
            .count();
        let stale = self.plan.split_off(self.plan.len() - self.uncommitted().count() + matching);
        // The mixer may have started one of them since it last reported.
        let fade = cx.ramp(None, true);
        stale.into_iter().for_each(|play| self.withdraw(play, fade, cx));

        // A jingle does not count, as the track after it has to be open when it starts.
        let tracks = self.uncommitted().filter(|play| !play.is_spent() && play.item().is_some());
        let ahead: u64 = tracks.filter_map(|play| play.length).sum();
        let has_room = self.plan.len() < MOST_PLANNED
            && self.plan.iter().filter(|play| !play.is_spent()).count() < MOST_LINED_UP
            && ahead < LOOK_AHEAD.frames(cx.rate) + 2 * self.crossfade;
        let is_due =
            |next: &Subject| has_room && self.plan.back().is_none_or(|last| last.makes_way_for(next));
        let next = self.upcoming_subjects().nth(matching).filter(is_due);
        // Under repeat, one that has just failed is not tried again before its turn has come.
        let is_failing =
            |subject: &Subject| self.uncommitted().any(|play| play.is_spent() && play.subject == *subject);
        if let Some(subject) = next.filter(|subject| !is_failing(subject)) {
            let play = self.open(subject, Time::ZERO);
            self.plan.push_back(play);
        }
    }

    pub(super) fn open(&mut self, subject: Subject, offset: Time) -> Play {
        let material = match &subject {
            Subject::Item(item) if item.used_up.get() => Material::UsedUp,
            Subject::Item(item) => Material::Entry(item.entry.clone()),
            Subject::Jingle(jingle) => Material::Frames(jingle.sound.frames.clone()),
        };
        let (id, feed) = self.feeders.start(material, offset);
        Play::new(id, subject, offset, feed)
    }

    fn line_up(&mut self) {
        for play in self.plan.iter_mut().take_while(|play| play.phase != Phase::Opening) {
            if let Some(mut track) = play.track.take() {
                track.configure(play.gain(self.replaygain), play.fade_in, play.item().is_some());
                self.held.push(Order::Append(track));
                play.phase = Phase::Lined;
            }
        }
    }

    /// Takes a play out of the mixer. A fade that is under way is shortened if need be.
    pub(super) fn withdraw(&mut self, mut play: Play, fade: u64, cx: &mut Context) {
        Self::announce_end(&mut play, false, cx.moment.mixed, &mut self.tally, cx);
        play.withdrawn = true;
        if play.phase == Phase::Lined {
            self.held.push(Order::Withdraw { track: play.id, fade });
        }
        if matches!(play.phase, Phase::Lined | Phase::Ended(_)) {
            self.leaving.push(play);
        }
    }

    /// Lets go of what has been heard, and stops when nothing is left.
    fn retire(&mut self, cx: &mut Context) {
        let heard = cx.moment.heard;
        let latest = self.plan.iter().rposition(|play| play.started_at.is_some_and(|frame| frame <= heard));
        let past =
            self.plan.iter().take_while(|play| play.is_heard_out(heard)).count().max(latest.unwrap_or(0));
        self.leaving.extend(self.plan.drain(..past));
        self.leaving.retain(|play| !play.is_heard_out(heard));
        cx.changed |= past > 0;

        if let Some(play) = self.plan.front_mut() {
            while play.flows.get(1).is_some_and(|flow| flow.frame <= cx.moment.audible) {
                play.flows.pop_front();
                cx.changed = true;
            }
            let played = play.position(heard, cx.rate) - play.offset.frames(cx.rate);
            while let Some((_, tags)) =
                play.titles_to_come.pop_front_if(|(at, _)| play.announced && *at <= played)
            {
                if play
                    .title
                    .replace(tags.clone())
                    .is_none_or(|old| (old.title, old.artist) != (tags.title, tags.artist))
                    && let Some(track) = play.mention()
                {
                    cx.announce(Event::Metadata(track));
                }
            }
        } else if self.state != State::Stopped {
            self.state = State::Stopped;
            self.sleep.take_if(|sleep| matches!(sleep, Sleep::AfterTrack));
            self.queue.current = self.queue.current.take().and_then(|item| self.queue.after(&item));
            if self.queue.current.is_none() {
                cx.announce_at(heard, crate::player::Notice::Event(Event::QueueFinished));
            }
        }
    }

    pub(super) fn hold_orders(&mut self, cx: &Context) {
        self.held_until = Some(cx.moment.now + HOLD.frames(cx.rate));
    }

    /// Held orders go once enough is lined up for the mixer to start on without running dry.
    fn release_orders(&mut self, cx: &mut Context) {
        if let Some(deadline) = self.held_until {
            let timing = self.feeders.timing;
            let lined = self.plan.iter().filter(|play| play.phase == Phase::Lined);
            let frames = lined.fold(0u64, |sum, play| sum.saturating_add(play.length.unwrap_or(u64::MAX)));
            let growing = self.has_more_coming() || self.plan.iter().any(|play| play.phase == Phase::Opening);
            let waiting = growing && frames < timing.head_start().frames(cx.rate);
            if waiting && (timing.is_exact() || cx.moment.now < deadline) {
                return;
            }
            self.held_until = None;
        }
        cx.orders.extend(self.held.drain(..));
    }
}
