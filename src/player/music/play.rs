//! One unbroken pass of a track or a jingle through the mixer, from opening its source to hearing
//! its end.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use crate::audio::{Speed, Time, rescale};
use crate::base::Failure;
use crate::command::{Settings, Skip};
use crate::mixer::{Join, PlayId};
use crate::player::heard::HeardItem;
use crate::player::jingle::Jingle;
use crate::player::joins::Outlining;
use crate::queue::Item;
use crate::source::Location;
use crate::track::{Chapters, Description, Details, Entry, Measured, Title, replay_gain};

#[derive(Clone)]
pub enum Subject {
    Item(Item),
    Jingle(Arc<Jingle>),
}

impl Subject {
    pub fn entry(&self) -> &Arc<Entry> {
        match self {
            Self::Item(item) => &item.entry,
            Self::Jingle(jingle) => &jingle.entry,
        }
    }
}

impl PartialEq for Subject {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Item(one), Self::Item(other)) => {
                one.id == other.id && Arc::ptr_eq(&one.entry, &other.entry)
            }
            (Self::Jingle(one), Self::Jingle(other)) => Arc::ptr_eq(one, other),
            _ => false,
        }
    }
}

/// Where a track or a jingle was left.
pub struct Departure {
    pub entry: Arc<Entry>,
    pub details: Arc<Details>,
    /// In frames of the output.
    pub position: u64,
    /// Whether it has come to its end, or was sought past that. One that broke off has not.
    pub has_ended: bool,
    /// Whether a seek has led to this play.
    pub is_sought: bool,
}

/// A moment of a run that the history has to know of.
pub struct Milestone {
    pub moment: Moment,
    pub run: PlayId,
    /// The frame of the output at which it is heard.
    pub frame: u64,
    /// The frames of the run that were heard before it.
    pub played: u64,
    pub subject: Subject,
    details: Option<Arc<Details>>,
    pub title: Option<Arc<Title>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Start,
    NewTitle,
    End { is_whole: bool },
}

impl Milestone {
    pub fn description(&self) -> Description {
        match &self.subject {
            Subject::Item(item) => {
                HeardItem { item: item.clone(), details: self.details.clone(), title: self.title.clone() }
                    .description()
            }
            Subject::Jingle(jingle) => jingle.entry.description(self.details.as_deref()),
        }
    }
}

/// A play goes through these in order, or from `Opening` to `Failed` and then to `Ended`.
#[derive(Clone, PartialEq)]
pub(super) enum Stage {
    Opening,
    /// It has frames, and waits for the plays before it to open, or for the mixer to take its rate.
    Ready,
    InMixer,
    /// It keeps its place, so that the failure is reported in its turn.
    Failed(Failure),
    /// At this frame of the output.
    Ended(u64),
}

/// What listeners take for one playing of a track: the plays that only seeks divide.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// That of its first play.
    pub id: PlayId,
    pub told: Told,
    /// Frames of its earlier plays.
    pub played: u64,
    /// Only its first play takes this, so that its level never jumps.
    pub measured: Option<Measured>,
    /// The speed of its book, if that has one.
    pub book_speed: Option<Speed>,
}

/// What listeners have been told of a run. A start is followed by exactly one end.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Told {
    Nothing,
    Start,
    All,
}

/// What the decoder has said of its source.
#[derive(Default)]
pub(super) struct SourceInfo {
    pub details: Option<Arc<Details>>,
    /// In frames of output. It is known once the end is near.
    pub length: Option<u64>,
    pub output_rate: Option<u32>,
    pub is_decoded: bool,
    pub is_pipe: bool,
    /// Whether a failure cut it short.
    pub has_failed: bool,
    /// Whether it has less sound than it should, as a file does while it is copied.
    pub is_cut_short: bool,
    /// How many chapters had begun when it was last looked at.
    pub chapter: usize,
    pub title: Option<Arc<Title>>,
    /// Each with the frame of the play from which it holds.
    pub titles_to_come: VecDeque<(u64, Arc<Title>)>,
}

/// From the output's `frame` on, the play moves at a speed or stands, `played` frames into it.
struct Flow {
    frame: u64,
    played: u64,
    speed: Option<Speed>,
}

/// How far a play has come at each frame of the output.
#[derive(Default)]
pub(super) struct Progress {
    pub started_at: Option<u64>,
    flows: VecDeque<Flow>,
}

impl Progress {
    pub fn note(&mut self, frame: u64, played: u64, speed: Option<Speed>) {
        self.flows.push_back(Flow { frame, played, speed });
    }

    pub fn end(&mut self, frame: u64) {
        if self.flows.back().is_some_and(|last| last.speed.is_some()) {
            self.note(frame, self.played(frame), None);
        }
    }

    fn flow_at(&self, frame: u64) -> Option<&Flow> {
        self.flows.iter().rfind(|flow| flow.frame <= frame)
    }

    pub fn played(&self, frame: u64) -> u64 {
        self.flow_at(frame)
            .map_or(0, |flow| flow.played + flow.speed.map_or(0, |speed| speed.covers(frame - flow.frame)))
    }

    /// `None` if it stands.
    pub fn speed_at(&self, frame: u64) -> Option<Speed> {
        self.flow_at(frame)?.speed
    }

    /// The frame at which it will have played so far, if it goes on as it does.
    pub fn reaches(&self, played: u64) -> Option<u64> {
        let flow = self.flows.back()?;
        Some(flow.frame + flow.speed?.takes(played.saturating_sub(flow.played)))
    }

    /// Whether any of it is yet to be heard moving.
    pub fn moves_after(&self, frame: u64) -> bool {
        self.flows.back().is_some_and(|flow| flow.speed.is_some() || flow.frame > frame)
    }

    /// Returns whether there was anything to forget.
    pub fn forget_before(&mut self, frame: u64) -> bool {
        let past = self.flows.iter().skip(1).take_while(|flow| flow.frame <= frame).count();
        self.flows.drain(..past);
        past > 0
    }
}

pub(super) struct Play {
    pub id: PlayId,
    pub subject: Subject,
    pub offset: Time,
    pub fade_in: u64,
    pub stage: Stage,
    pub run: Run,
    pub source: SourceInfo,
    pub progress: Progress,
    /// The frames of the output over which it crosses to the next track. Only an exact mixer tells this.
    pub crossfade: Option<Range<u64>>,
    /// How it follows the play before it, if that is fitted.
    pub join: Option<Join>,
    pub outlining: Outlining,
    /// What the mixer was last told by [`Order::AwaitNext`](crate::mixer::Order::AwaitNext).
    pub awaits_next_at: Option<u64>,
    pub is_sought_past_end: bool,
    /// Each `prev` that waits for it to open, as that will show where it starts.
    pub steps_back: Vec<Skip>,
}

impl Play {
    pub fn new(id: PlayId, subject: Subject, offset: Time, fade_in: u64) -> Self {
        Self {
            id,
            subject,
            offset,
            fade_in,
            stage: Stage::Opening,
            run: Run { id, told: Told::Nothing, played: 0, measured: None, book_speed: None },
            source: SourceInfo::default(),
            progress: Progress::default(),
            crossfade: None,
            join: None,
            outlining: Outlining::Unasked,
            awaits_next_at: None,
            is_sought_past_end: false,
            steps_back: Vec::new(),
        }
    }

    pub fn item(&self) -> Option<&Item> {
        if let Subject::Item(item) = &self.subject { Some(item) } else { None }
    }

    pub fn heard(&self) -> Option<HeardItem> {
        let item = self.item()?.clone();
        Some(HeardItem { item, details: self.source.details.clone(), title: self.source.title.clone() })
    }

    pub fn milestone(&self, moment: Moment, frame: u64) -> Milestone {
        Milestone {
            moment,
            run: self.run.id,
            frame,
            played: self.run.played + self.progress.played(frame),
            subject: self.subject.clone(),
            details: self.source.details.clone(),
            title: self.source.title.clone(),
        }
    }

    pub fn departure(&self, frame: u64, rate: u32, is_whole: bool) -> Option<Departure> {
        Some(Departure {
            entry: self.subject.entry().clone(),
            details: self.source.details.clone()?,
            position: self.position(frame, rate),
            has_ended: is_whole && !self.source.is_cut_short || self.is_sought_past_end,
            is_sought: self.run.id != self.id,
        })
    }

    pub fn is_endless(&self) -> bool {
        self.stage == Stage::InMixer && self.source.details.as_ref().is_some_and(|details| details.endless)
    }

    pub fn has_started(&self) -> bool {
        self.progress.started_at.is_some()
    }

    /// Whether any of its run has been mixed.
    pub fn is_under_way(&self, mixed: u64) -> bool {
        self.run.played + self.progress.played(mixed) > 0
    }

    /// Whether it has no more frames for the mixer.
    pub fn is_spent(&self) -> bool {
        matches!(self.stage, Stage::Failed(_) | Stage::Ended(_))
    }

    /// The rate that it is ready to play at, if the mixer's is another.
    pub fn awaited_rate(&self, output_rate: u32) -> Option<u32> {
        self.source.output_rate.filter(|&rate| self.stage == Stage::Ready && rate != output_rate)
    }

    pub fn is_heard_out(&self, heard: u64) -> bool {
        matches!(self.stage, Stage::Ended(frame) if frame <= heard)
    }

    /// Whether it is time to open what follows. A file opens at once, so it waits until this play's
    /// decoder is freed; the ring then still holds a second and the crossfade.
    pub fn makes_way_for(&self, next: &Subject) -> bool {
        let is_remote =
            matches!(next, Subject::Item(item) if matches!(item.entry.location, Location::Url(_)));
        self.source.is_decoded || self.is_spent() || is_remote && self.source.length.is_some()
    }

    pub fn gain(&self, settings: &Settings) -> f32 {
        let own = self.subject.entry().options.track.gain.map_or(1.0, |gain| gain.amplitude());
        let Some(details) = &self.source.details else { return own };
        own * replay_gain(&details.facts.tags, self.run.measured, settings.replaygain, settings.preamp)
    }

    /// Radio comes no faster or slower for being asked to, and a jingle is not music.
    pub fn own_speed(&self) -> Option<Speed> {
        let is_radio = self.source.details.as_ref().is_some_and(|details| details.facts.live);
        if is_radio || self.item().is_none() { Some(Speed::NORMAL) } else { self.run.book_speed }
    }

    pub fn speed(&self, settings: &Settings) -> Speed {
        self.own_speed().unwrap_or(settings.speed)
    }

    pub fn chapters(&self) -> Option<&Chapters> {
        self.source.details.as_ref().map(|details| &details.chapters)
    }

    /// The frame of the output at which it will be at a position, if it goes on as it does.
    pub fn reaches(&self, position: u64, rate: u32) -> Option<u64> {
        self.progress.reaches(position.saturating_sub(self.offset.frames(rate)))
    }

    /// In frames of the output, from the start of the track.
    pub fn position(&self, frame: u64, rate: u32) -> u64 {
        self.offset.frames(rate) + self.progress.played(frame)
    }

    /// Where a later play would take it up. A pipe or a stream can only start afresh.
    pub fn resumable_offset(&self, frame: u64, rate: u32) -> Time {
        let can_seek = self.source.details.as_ref().is_none_or(|details| details.can_seek);
        if can_seek { Time::Frames(self.position(frame, rate)) } else { Time::ZERO }
    }

    /// How many frames of output it will have played at its end, by the length of its source.
    pub fn expected_frames(&self, rate: u32) -> Option<u64> {
        let details = self.source.details.as_ref()?;
        Some(rescale(details.length?, details.facts.rate, rate).saturating_sub(self.offset.frames(rate)))
    }

    /// The frames at which it starts, stops or ends, and at which a new title or chapter begins.
    pub fn marks(&self, rate: u32) -> impl Iterator<Item = u64> {
        let end = if let Stage::Ended(frame) = self.stage { Some(frame) } else { None };
        let title = self.source.titles_to_come.front().and_then(|(at, _)| self.progress.reaches(*at));
        let chapter =
            self.chapters().and_then(|it| self.reaches(it.start(self.source.chapter)?.frames(rate), rate));
        self.progress.flows.iter().map(|flow| flow.frame).chain(end).chain(title).chain(chapter)
    }
}
