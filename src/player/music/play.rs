//! One pass of a track or a jingle through the mixer, from opening its source to hearing its end.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Instant;

use super::Jingle;
use super::feeder::Feed;
use super::queue::Item;
use crate::audio::Time;
use crate::base::Failure;
use crate::command::{Listing, ReplayGain, TrackMention};
use crate::decode::Tags;
use crate::mixer::{PlayId, Track};
use crate::source::Location;

#[derive(Clone)]
pub(super) enum Subject {
    Item(Rc<Item>),
    Jingle(Rc<Jingle>),
}

impl PartialEq for Subject {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Item(one), Self::Item(other)) => Rc::ptr_eq(one, other),
            (Self::Jingle(one), Self::Jingle(other)) => Rc::ptr_eq(one, other),
            _ => false,
        }
    }
}

#[derive(Clone, PartialEq)]
pub(super) enum Phase {
    Opening,
    /// It has frames, and waits for the plays before it to open.
    Ready,
    /// It is in the mixer.
    Lined,
    /// It keeps its place, so that the failure is reported in its turn.
    Failed(Failure),
    Ended(u64),
}

/// From the output's `frame` on, the play moves or stands, `played` frames into it.
pub(super) struct Flow {
    pub frame: u64,
    pub played: u64,
    pub moving: bool,
}

pub(super) struct Play {
    pub id: PlayId,
    /// Shared by the plays that only a seek divides, which a listener takes for one.
    pub run: u64,
    pub subject: Subject,
    pub offset: Time,
    pub fade_in: u64,
    pub phase: Phase,
    pub track: Option<Box<Track>>,
    pub feed: Option<Feed>,
    pub opened: Instant,
    /// In frames of output. It is known once the end is near.
    pub length: Option<u64>,
    /// Whether all of it has been decoded.
    pub drained: bool,
    pub committed: bool,
    pub withdrawn: bool,
    /// Whether `track_started` was sent, and so a finish or a stop is owed.
    pub announced: bool,
    pub started_at: Option<u64>,
    pub flows: VecDeque<Flow>,
    /// What a stream says it is playing, and the titles that wait for their position.
    pub title: Option<Tags>,
    pub titles_to_come: VecDeque<(u64, Tags)>,
}

impl Play {
    pub fn new(id: PlayId, subject: Subject, offset: Time, feed: Feed) -> Self {
        Self {
            id,
            run: id.0,
            subject,
            offset,
            fade_in: 0,
            phase: Phase::Opening,
            track: None,
            feed: Some(feed),
            opened: Instant::now(),
            length: None,
            drained: false,
            committed: false,
            withdrawn: false,
            announced: false,
            started_at: None,
            flows: VecDeque::new(),
            title: None,
            titles_to_come: VecDeque::new(),
        }
    }

    pub fn item(&self) -> Option<&Rc<Item>> {
        match &self.subject {
            Subject::Item(item) => Some(item),
            Subject::Jingle(_) => None,
        }
    }

    /// Whether it has no more frames for the mixer.
    pub fn is_spent(&self) -> bool {
        matches!(self.phase, Phase::Failed(_) | Phase::Ended(_))
    }

    /// Whether it is time to open what follows. A file opens at once, so it waits until this play's
    /// decoder is freed; the ring then still holds a second and the crossfade.
    pub fn makes_way_for(&self, next: &Subject) -> bool {
        let is_remote =
            matches!(next, Subject::Item(item) if matches!(item.entry.location, Location::Url(_)));
        let is_current_jingle = self.committed && self.item().is_none();
        self.drained || self.is_spent() || is_current_jingle || is_remote && self.length.is_some()
    }

    pub fn is_heard_out(&self, heard: u64) -> bool {
        matches!(self.phase, Phase::Ended(frame) if frame <= heard)
    }

    pub fn gain(&self, mode: ReplayGain) -> f32 {
        let Some(entry) = self.item().map(|item| &item.entry) else { return 1.0 };
        let own = entry.options.track.gain.map_or(1.0, |gain| gain.amplitude());
        own * entry.details().map_or(1.0, |details| details.facts.tags.replay_gain(mode))
    }

    pub fn position(&self, at: u64, rate: u32) -> u64 {
        let flow = self.flows.iter().rfind(|flow| flow.frame <= at);
        let played = flow.map_or(0, |flow| flow.played + if flow.moving { at - flow.frame } else { 0 });
        self.offset.frames(rate) + played
    }

    pub fn end_at(&mut self, frame: u64) {
        if let Some(last) = self.flows.back().filter(|last| last.moving) {
            self.flows.push_back(Flow { frame, played: last.played + frame - last.frame, moving: false });
        }
        (self.phase, self.feed) = (Phase::Ended(frame), None);
    }

    /// Whether any of it is yet to be heard moving.
    pub fn is_moving(&self, heard: u64) -> bool {
        self.flows.back().is_some_and(|flow| flow.moving || flow.frame > heard)
    }

    /// The frames at which it starts, stops or ends.
    pub fn marks(&self) -> impl Iterator<Item = u64> {
        let end = if let Phase::Ended(frame) = self.phase { Some(frame) } else { None };
        self.flows.iter().map(|flow| flow.frame).chain(end)
    }

    pub fn listing(&self) -> Option<Listing> {
        let own = self.item()?.entry.listing();
        let Some(tags) = self.title.clone() else { return Some(own) };
        Some(Listing {
            artist: tags.any_artist().cloned(),
            title: tags.title,
            album: tags.album.or(own.album),
            ..own
        })
    }

    pub fn mention(&self) -> Option<TrackMention> {
        let Listing { path, title, artist, album, .. } = self.listing()?;
        Some(TrackMention { path, index: self.item()?.place() + 1, title, artist, album })
    }
}
