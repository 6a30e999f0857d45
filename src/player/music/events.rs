//! Turns the plan's announcements into steps along the route, and into events for listeners.

use super::messages::Announcement;
use super::play::Subject;
use super::{Music, MusicOutput};
use crate::base::Failure;
use crate::command::{Event, TrackEnd, TrackMention};
use crate::player::heard::HeardItem;
use crate::player::notices::Notice;
use crate::queue::{Contents, Item};

impl Music {
    /// After an edit, `before` has the places of the items that have just left the queue.
    pub(super) fn announce(&mut self, before: Option<&Contents>) {
        while let Some(announcement) = self.plan.announcements.pop_front() {
            self.act_on(announcement, before);
            self.outputs.push(MusicOutput::StatusChanged);
        }
        self.consume();
    }

    fn act_on(&mut self, announcement: Announcement, before: Option<&Contents>) {
        match announcement {
            Announcement::Reached(Subject::Item(item)) => {
                if self.route.reach(item, &mut self.queue, &self.settings) {
                    self.outage.has_left_round = self.kept_position.is_some();
                }
                self.consume();
                // The draws then come before any later failure, however the news was delayed.
                self.top_up();
            }
            Announcement::Reached(Subject::Jingle(_)) => {
                self.route.jingles.pop_front();
            }
            Announcement::Unrepeatable(item) => {
                self.route.unrepeatable.insert(item.id);
                if let Some(rotation) = self.queue.rotation_mut() {
                    rotation.note_failure(&item.entry);
                }
            }
            Announcement::BrokeOff(position) => self.note_failure_at(position),
            Announcement::Started { frame, track } => {
                self.counts.started += 1;
                track.item.entry.set_failure(None);
                self.outage.has_played = true;
                self.recover();
                if let Some(rotation) = self.rotation_with_failures() {
                    rotation.note_start();
                }
                self.look_for_new_files();
                self.tell_at(frame, Notice::Event(Event::TrackStarted(self.mention(&track, before))));
                self.outputs.push(MusicOutput::TrackStarted { frame, track });
            }
            Announcement::Ended { frame, track, played, is_whole } => {
                self.counts.ended += 1;
                self.counts.played += played;
                let end =
                    TrackEnd { track: self.mention(&track, before), played: self.clock().seconds(played) };
                let event = if is_whole { Event::TrackFinished(end) } else { Event::TrackStopped(end) };
                self.tell_at(frame, Notice::Event(event));
                if is_whole && self.settings.consume {
                    self.consumed.push(track.item);
                }
            }
            Announcement::Left(departure) => self.outputs.push(MusicOutput::Left(departure)),
            Announcement::Passed(milestone) => self.outputs.push(MusicOutput::Passed(milestone)),
            Announcement::JingleStarted { frame, jingle } => {
                self.outputs.push(MusicOutput::JingleStarted(jingle.sound.clone()));
                self.tell_at(frame, Notice::Event(Event::JingleStarted(jingle)));
            }
            Announcement::JingleEnded { frame, jingle, played, is_whole } => {
                let end = TrackEnd { track: jingle, played: self.clock().seconds(played) };
                let event = if is_whole { Event::JingleFinished(end) } else { Event::JingleStopped(end) };
                self.tell_at(frame, Notice::Event(event));
            }
            Announcement::Event(event) => self.tell(Notice::Event(event)),
            Announcement::Retitled(track) => {
                let mut mention = self.mention(&track, before);
                if let Some(file) = track.title.and_then(|title| title.file.clone()) {
                    mention.listing = file;
                    mention.track_id = None;
                }
                self.tell(Notice::Event(Event::Metadata(mention)));
            }
            Announcement::Damaged(item, damage) => {
                if self.warned_of.insert(item.id) {
                    self.tell(Notice::Warning(item.entry.blame(damage).message));
                }
            }
            // A feed with nothing new leaves the queue, as it would have for its episodes.
            Announcement::Failed(Subject::Item(item), remark) if !remark.is_fault() => {
                self.outputs.push(MusicOutput::Remark(remark.message));
                self.consumed.push(item);
            }
            Announcement::Failed(subject, failure) => self.tell_failure(&subject, failure),
        }
    }

    fn mention(&self, track: &HeardItem, before: Option<&Contents>) -> TrackMention {
        let index = self.queue.index_of(&track.item).or_else(|| before?.list.find(track.item.id, 0));
        track.mention(index.unwrap_or(0))
    }

    fn tell_failure(&mut self, subject: &Subject, failure: Failure) {
        subject.entry().set_failure(Some(&failure));
        // Each retry of music that is away would fill the log with the same failures.
        let is_retried =
            |item: &Item| self.outage.is_retrying() && self.route.unrepeatable.contains(&item.id);
        if let Subject::Item(item) = subject
            && (is_retried(item) || self.is_failed_draw(item))
        {
            return;
        }
        let entry = subject.entry();
        let event =
            Event::Error { error: entry.blame(failure).message, path: Some(entry.location.address()) };
        self.tell(Notice::Event(event));
    }

    /// Takes out of the queue what was to leave it once the music had moved on.
    fn consume(&mut self) {
        if let Some(item) = self.queue.drop_outgoing(self.route.current.as_ref()) {
            self.plan.disown(&item);
            self.outputs.push(MusicOutput::StatusChanged);
        }
        let current = self.route.current.as_ref().map(|item| item.id);
        for item in self.consumed.extract_if(.., |item| Some(item.id) != current) {
            self.plan.disown(&item);
            self.queue.consume(&item);
            self.outputs.push(MusicOutput::StatusChanged);
        }
    }
}
