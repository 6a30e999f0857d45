//! Turns what the decoders and the mixer report into the plays' stages, and into announcements.

use std::collections::VecDeque;

use super::Plan;
use crate::decode::Tag;
use crate::mixer::{Happening, PlayId};
use crate::player::clock::Clock;
use crate::player::joins::Outlining;
use crate::player::music::messages::{Announcement, Decoded, Opening, PlanRequest};
use crate::player::music::play::{Moment, Play, Stage, Subject, Told};
use crate::queue::Position;

impl Plan {
    pub fn hear_decoder(&mut self, id: PlayId, news: Decoded) {
        let declick = self.clock.ramp(None, true);
        let Some(play) = self.find(id).filter(|play| play.run.told != Told::All) else { return };
        let subject = play.subject.clone();
        let source = &mut play.source;
        match news {
            Decoded::Opened(Opening {
                details,
                length,
                is_pipe,
                moved_to,
                book_speed,
                measured,
                fitted,
                output_rate,
            }) => {
                play.run.measured = play.run.measured.or(measured);
                // A speed that was set while it opened is newer than the one that its decoder found.
                play.run.book_speed = play.run.book_speed.or(book_speed);
                if let Some(offset) = moved_to {
                    play.offset = offset;
                    play.fade_in = play.fade_in.max(declick);
                }
                play.join = fitted.join;
                if fitted.outline.is_some() {
                    play.outlining = Outlining::Known(fitted.outline);
                }
                play.stage = Stage::Ready;
                source.details = details;
                source.length = length;
                source.is_pipe = is_pipe;
                source.output_rate = output_rate;
            }
            Decoded::NearingEnd { length } => source.length = Some(length),
            Decoded::Finished => source.is_decoded = true,
            Decoded::CutShort => source.is_cut_short = true,
            Decoded::Titled { at, title } => source.titles_to_come.push_back((at, title)),
            Decoded::Measured(details) => source.details = Some(details),
            Decoded::Outlined(outline) => play.outlining = Outlining::Known(outline),
            Decoded::Event(event) => self.announcements.push_back(Announcement::Event(event)),
            Decoded::Damaged(damage) => {
                if let Subject::Item(item) = subject {
                    self.announcements.push_back(Announcement::Damaged(item, damage));
                }
            }
            Decoded::Failed(failure) if play.stage == Stage::Opening => play.stage = Stage::Failed(failure),
            Decoded::Failed(failure) => {
                source.has_failed = true;
                self.announcements.push_back(Announcement::Failed(subject, failure));
            }
        }
    }

    pub fn hear_mixer(&mut self, frame: u64, what: &Happening) {
        match *what {
            Happening::TrackStarted(id) => self.note_start(id, frame),
            Happening::TrackFlow { track, played, speed } => {
                if let Some(play) = self.find(track) {
                    play.progress.note(frame, played, speed);
                }
            }
            Happening::CrossfadeDue { track, frames } => {
                if let Some(play) = self.find(track) {
                    play.crossfade = Some(frame..frame + frames);
                }
            }
            Happening::TrackEnded { track, by_itself } => self.note_end(track, frame, by_itself),
            _ => {}
        }
    }

    fn note_start(&mut self, id: PlayId, frame: u64) {
        while self.upcoming.iter().any(|play| play.id == id) {
            self.reach_next();
        }
        let Some(play) = self.find(id) else { return };
        play.progress.started_at = Some(frame);
        if play.run.told != Told::Nothing {
            return;
        }
        play.run.told = Told::Start;
        let announcement = match &play.subject {
            Subject::Item(_) => play.heard().map(|track| Announcement::Started { frame, track }),
            Subject::Jingle(jingle) => Some(Announcement::JingleStarted {
                frame,
                jingle: jingle.mention(play.source.details.as_deref()),
            }),
        };
        let milestone = play.milestone(Moment::Start, frame);
        if let Some(announcement) = announcement {
            self.announcements.push_back(announcement);
        }
        self.announcements.push_back(Announcement::Passed(milestone));
    }

    fn note_end(&mut self, id: PlayId, frame: u64, by_itself: bool) {
        let rate = self.clock.rate;
        let is_last = self.current.back().is_some_and(|play| play.id == id);
        let mut plays = self.current.iter_mut().chain(&mut self.upcoming).chain(&mut self.leaving);
        let Some(play) = plays.find(|play| play.id == id) else { return };
        play.progress.end(frame);
        play.stage = Stage::Ended(frame);
        tell_end(play, frame, rate, by_itself && !play.source.has_failed, &mut self.announcements);
        // A pipe cannot be taken up again, so it has no position to keep.
        let can_reopen = play.source.details.as_ref().is_some_and(|it| it.can_seek || it.facts.live);
        if play.source.has_failed
            && is_last
            && can_reopen
            && let Some(item) = play.item().cloned()
        {
            let offset = play.resumable_offset(frame, rate);
            self.announcements.push_back(Announcement::BrokeOff(Position { item, offset }));
        }
        self.requests.push(PlanRequest::Close(id));
    }

    /// Has the current track count as heard to its end, even if it has yet to start.
    pub fn note_seek_past_end(&mut self) {
        let Clock { mixed, rate, .. } = self.clock;
        let Some(play) = self.track().map(|play| play.id).and_then(|id| self.find(id)) else { return };
        play.is_sought_past_end = true;
        let departure = play.departure(mixed, rate, false);
        if let Some(departure) = departure {
            self.announcements.push_back(Announcement::Left(departure));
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
            if let Stage::Failed(failure) = play.stage.clone() {
                let is_fault = failure.is_fault();
                self.announcements.push_back(Announcement::Failed(play.subject.clone(), failure));
                if let Some(item) = play.item().cloned() {
                    self.announcements.push_back(Announcement::Unrepeatable(item.clone()));
                    if is_fault {
                        self.announcements
                            .push_back(Announcement::BrokeOff(Position { item, offset: play.offset }));
                    }
                }
                tell_end(play, self.clock.mixed, self.clock.rate, false, &mut self.announcements);
                play.stage = Stage::Ended(self.clock.heard);
                self.requests.push(PlanRequest::Close(play.id));
            } else if play.source.is_pipe
                && let Some(item) = play.item().cloned()
            {
                play.source.is_pipe = false;
                self.announcements.push_back(Announcement::Unrepeatable(item.clone()));
                self.requests.push(PlanRequest::UseUp(item));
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
        while let Some((_, title)) =
            play.source.titles_to_come.pop_front_if(|(at, _)| play.run.told == Told::Start && *at <= played)
        {
            let is_new = play.source.title.as_ref().is_none_or(|old| {
                // A stream repeats its title, but a fallback tells of each file once.
                let differs = |tag| old.tags.text(tag) != title.tags.text(tag);
                old.file.is_some() || title.file.is_some() || differs(Tag::Title) || differs(Tag::Artist)
            });
            play.source.title = Some(title);
            if is_new {
                if let Some(track) = play.heard() {
                    self.announcements.push_back(Announcement::Retitled(track));
                }
                self.announcements.push_back(Announcement::Passed(play.milestone(Moment::NewTitle, heard)));
            }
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
    let told = std::mem::replace(&mut play.run.told, Told::All);
    // A seek during a pause moves the place even of a run that has not started.
    let has_moved = told == Told::Nothing && play.run.id != play.id;
    if (told == Told::Start || has_moved)
        && let Some(departure) = play.departure(frame, rate, is_whole)
    {
        announcements.push_back(Announcement::Left(departure));
    }
    if told != Told::Start {
        return;
    }
    let milestone = play.milestone(Moment::End { is_whole }, frame);
    let played = milestone.played;
    announcements.push_back(Announcement::Passed(milestone));
    if let Subject::Jingle(jingle) = &play.subject {
        let jingle = jingle.mention(play.source.details.as_deref());
        announcements.push_back(Announcement::JingleEnded { frame, jingle, played, is_whole });
    } else if let Some(track) = play.heard() {
        announcements.push_back(Announcement::Ended { frame, track, played, is_whole });
    }
}
