//! Turns what the decoders and the mixer report into the plays' stages, and into announcements.

use std::collections::VecDeque;

use super::Plan;
use crate::decode::Tag;
use crate::mixer::{Happening, PlayId};
use crate::player::clock::Clock;
use crate::player::music::messages::{Announcement, Decoded, Opening, Request};
use crate::player::music::play::{Play, Stage, Subject, Told};

impl Plan {
    pub fn hear_decoder(&mut self, id: PlayId, news: Decoded) {
        let declick = self.clock.ramp(None, true);
        let Some(play) = self.find(id).filter(|play| play.run.told != Told::All) else { return };
        let (item, source) = (play.item().cloned(), &mut play.source);
        match news {
            Decoded::Opened(Opening { details, length, is_pipe, resumed_at, measured }) => {
                play.run.measured = play.run.measured.or(measured);
                if let Some(offset) = resumed_at {
                    (play.offset, play.fade_in) = (offset, play.fade_in.max(declick));
                }
                (play.stage, source.details, source.length, source.is_pipe) =
                    (Stage::Ready, details, length, is_pipe);
            }
            Decoded::NearingEnd { length } => source.length = Some(length),
            Decoded::Finished => source.is_decoded = true,
            Decoded::Titled { at, tags } => source.titles_to_come.push_back((at, tags)),
            Decoded::Measured(details) => source.details = Some(details),
            Decoded::Event(event) => self.announcements.push_back(Announcement::Event(event)),
            Decoded::Damaged(damage) => {
                self.announcements.extend(item.map(|item| Announcement::Damaged(item, damage)))
            }
            Decoded::Failed(failure) if play.stage == Stage::Opening => play.stage = Stage::Failed(failure),
            Decoded::Failed(failure) => {
                source.has_failed = true;
                self.announcements.push_back(Announcement::Failed(item, failure));
            }
        }
    }

    pub fn hear_mixer(&mut self, frame: u64, what: &Happening) {
        match *what {
            Happening::TrackStarted(id) => {
                while self.upcoming.iter().any(|play| play.id == id) {
                    self.reach_next();
                }
                let Some(play) = self.find(id) else { return };
                play.progress.started_at = Some(frame);
                if let (Some(track), Told::Nothing) = (play.heard(), play.run.told) {
                    play.run.told = Told::Start;
                    self.announcements.push_back(Announcement::Started { frame, track });
                } else if let Subject::Jingle(jingle) = play.subject.clone() {
                    self.announcements.push_back(Announcement::JingleStarted(jingle.name.clone()));
                }
            }
            Happening::TrackFlow { track, played, speed } => {
                self.find(track).into_iter().for_each(|play| play.progress.note(frame, played, speed));
            }
            Happening::TrackEnded { track, by_itself } => {
                let mut plays = self.current.iter_mut().chain(&mut self.upcoming).chain(&mut self.leaving);
                let Some(play) = plays.find(|play| play.id == track) else { return };
                play.progress.end(frame);
                play.stage = Stage::Ended(frame);
                tell_end(
                    play,
                    frame,
                    self.clock.rate,
                    by_itself && !play.source.has_failed,
                    &mut self.announcements,
                );
                self.requests.push(Request::Close(track));
            }
            _ => {}
        }
    }

    fn reach_next(&mut self) {
        if let Some(play) = self.upcoming.pop_front() {
            self.announcements.push_back(Announcement::Reached(play.subject.clone()));
            self.current.push_back(play);
            self.settle_reached();
        }
    }

    /// Reports the failures whose turn has come, and uses up the pipes.
    fn settle_reached(&mut self) {
        for play in &mut self.current {
            let item = play.item().cloned();
            if let Stage::Failed(failure) = play.stage.clone() {
                self.announcements.extend(item.clone().map(Announcement::Unrepeatable));
                self.announcements.push_back(Announcement::Failed(item, failure));
                tell_end(play, self.clock.mixed, self.clock.rate, false, &mut self.announcements);
                play.stage = Stage::Ended(self.clock.heard);
                self.requests.push(Request::Close(play.id));
            } else if let Some(item) = item.filter(|_| std::mem::take(&mut play.source.is_pipe)) {
                self.announcements.push_back(Announcement::Unrepeatable(item.clone()));
                self.requests.push(Request::UseUp(item));
            }
        }
    }

    /// Moves on to the look-ahead once no track is left before it. A jingle brings the track after
    /// it along, which is the current one from then on.
    pub fn reach_what_is_due(&mut self) {
        self.settle_reached();
        while !self.upcoming.is_empty()
            && self.current.iter().all(|play| play.is_spent() || play.item().is_none())
        {
            self.reach_next();
        }
    }

    /// Lets go of what has been heard. Returns whether the status may differ for that.
    pub fn retire(&mut self) -> bool {
        let Clock { heard, audible, rate, .. } = self.clock;
        let latest =
            self.current.iter().rposition(|play| play.progress.started_at.is_some_and(|at| at <= heard));
        let past =
            self.current.iter().take_while(|play| play.is_heard_out(heard)).count().max(latest.unwrap_or(0));
        self.leaving.extend(self.current.drain(..past));
        self.leaving.retain(|play| !play.is_heard_out(heard));

        let Some(play) = self.current.front_mut() else { return past > 0 };
        let played = play.progress.played(heard);
        while let Some((_, tags)) =
            play.source.titles_to_come.pop_front_if(|(at, _)| play.run.told == Told::Start && *at <= played)
        {
            let is_new = play.source.title.as_ref().is_none_or(|old| {
                [Tag::Title, Tag::Artist].iter().any(|&tag| old.text(tag) != tags.text(tag))
            });
            play.source.title = Some(tags);
            self.announcements.extend(play.heard().filter(|_| is_new).map(Announcement::Retitled));
        }
        let chapter = play.chapters().map_or(0, |it| it.begun(play.position(heard, rate), rate));
        let is_new_chapter = std::mem::replace(&mut play.source.chapter, chapter) != chapter;
        play.progress.forget_before(audible) || past > 0 || is_new_chapter
    }
}

/// Announces the one end that a run is owed if its start was announced.
pub(super) fn tell_end(
    play: &mut Play,
    frame: u64,
    rate: u32,
    is_whole: bool,
    announcements: &mut VecDeque<Announcement>,
) {
    if let (Told::Start, Some(track)) = (std::mem::replace(&mut play.run.told, Told::All), play.heard()) {
        let played = play.run.played + play.progress.played(frame);
        announcements.push_back(Announcement::Ended {
            frame,
            track,
            played,
            position: play.position(frame, rate),
            is_whole,
        });
    }
}
