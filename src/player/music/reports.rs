//! What the decoder threads and the mixer say about plays.

use std::time::Duration;

use super::feeder::News;
use super::play::{Flow, Phase, Play};
use super::{Music, Tally};
use crate::base::Failure;
use crate::command::Event;
use crate::mixer::PlayId;
use crate::player::Notice;
use crate::player::context::Context;

/// How long after a file starts to open a question about it is worth holding up.
const OPENING_TIME: Duration = Duration::from_millis(200);

impl Music {
    pub fn read_news(&mut self, cx: &mut Context) {
        while let Ok((id, news)) = self.feeders.news.try_recv() {
            self.hear(id, news, cx);
        }
    }

    /// Gives a local track a moment to open, so that an answer has its tags and its length.
    pub fn await_opening(&mut self, cx: &mut Context) {
        let is_local = |play: &&Play| play.item().is_some_and(|item| item.entry.location.path().is_some());
        while let Some(play) =
            self.current_play().filter(|play| play.phase == Phase::Opening).filter(is_local)
            && let Ok((id, news)) = self.feeders.news.recv_deadline(play.opened + OPENING_TIME)
        {
            self.hear(id, news, cx);
        }
    }

    fn hear(&mut self, id: PlayId, news: News, cx: &mut Context) {
        cx.changed = true;
        let Some(play) =
            self.plan.iter_mut().chain(&mut self.leaving).find(|play| play.id == id && !play.withdrawn)
        else {
            return;
        };
        match news {
            News::Opened { track, length, is_pipe } => {
                (play.phase, play.track, play.length) = (Phase::Ready, Some(track), length);
                if let Some(item) = play.item() {
                    item.used_up.set(is_pipe);
                }
            }
            News::NearingEnd { length } => play.length = Some(length),
            News::Titled { at, tags } => play.titles_to_come.push_back((at, tags)),
            News::Drained => play.drained = true,
            News::Measured => {}
            News::Damaged(damage) => {
                if let Some(item) = play.item().filter(|item| !item.warned.replace(true)) {
                    cx.announce_at(cx.moment.mixed, Notice::Warning(item.entry.blame(damage).message));
                }
            }
            News::Failed(failure) if play.phase == Phase::Opening => play.phase = Phase::Failed(failure),
            News::Failed(failure) => Self::report_failure(play, failure, cx),
            News::Expanded(expansion) => self.unfold(id, expansion, cx),
        }
    }

    pub(super) fn report_failure(play: &Play, failure: Failure, cx: &mut Context) {
        match play.item().map(|item| &item.entry) {
            Some(entry) => cx.fail(entry.blame(failure), Some(entry.location.to_string())),
            None => cx.fail(failure, None),
        }
    }

    /// Sends the one finish or stop that a play is owed.
    pub(super) fn announce_end(
        play: &mut Play,
        by_itself: bool,
        frame: u64,
        tally: &mut Tally,
        cx: &mut Context,
    ) {
        if let Some(track) = std::mem::take(&mut play.announced).then(|| play.mention()).flatten() {
            tally.ended += 1;
            let event = if by_itself { Event::TrackFinished(track) } else { Event::TrackStopped(track) };
            cx.announce_at(frame, Notice::Event(event));
        }
    }

    pub fn track_started(&mut self, id: PlayId, frame: u64, cx: &mut Context) {
        let Some(play) = self.plan.iter_mut().chain(&mut self.leaving).find(|play| play.id == id) else {
            return;
        };
        play.started_at = Some(frame);
        if let Some(track) = play.mention().filter(|_| !play.withdrawn && !play.announced) {
            play.announced = true;
            self.tally.started += 1;
            cx.announce_at(frame, Notice::Event(Event::TrackStarted(track)));
        }
    }

    pub fn track_flowed(&mut self, id: PlayId, frame: u64, played: u64, moving: bool) {
        if let Some(play) = self.plan.iter_mut().chain(&mut self.leaving).find(|play| play.id == id) {
            play.flows.push_back(Flow { frame, played, moving });
        }
    }

    pub fn track_ended(&mut self, id: PlayId, frame: u64, by_itself: bool, cx: &mut Context) {
        // Its thread's last word may have arrived only just before this.
        self.read_news(cx);
        if let Some(play) = self.plan.iter_mut().chain(&mut self.leaving).find(|play| play.id == id) {
            play.end_at(frame);
            Self::announce_end(play, by_itself, frame, &mut self.tally, cx);
        }
    }
}
