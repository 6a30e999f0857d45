//! The plan: the play that is being heard, and enough of those after it for an exact join.
//!
//! It is a plain value. Commands, [`Decoded`] news and the mixer's reports go in; [`Request`]s and
//! announcements come out. It has no thread, clock or file, and knows of the queue only what it is
//! shown. A play moves through three lists:
//!
//! | | |
//! |---|---|
//! | `upcoming` | Look-ahead. It is held against the queue after every change, and withdrawn from the first difference on. That is why an edit just before a join still gives an exact join. |
//! | `current` | The mixer has reached it, or a command asked for it. |
//! | `leaving` | Withdrawn or overlapped, until its last frame has been heard. |

mod news;

use std::collections::VecDeque;

use super::messages::{Announcement, Outset, Request};
use super::play::{Play, Run, Stage, Subject, Told};
use crate::audio::{Level, Speed, Time};
use crate::decode::ReplayGain;
use crate::mixer::{MOST_LINED_UP, Order, PlayId, Treatment};
use crate::player::clock::Clock;
use crate::queue::Item;
use news::tell_end;

/// Look-ahead keeps this much, and two crossfades, open past the current track.
const LOOK_AHEAD: Time = Time::millis(2000);
/// Failed plays take room in the plan but not in the mixer.
const MOST_PLANNED: usize = 256;

/// How a command's orders wait for its new track, so that the mixer gets both halves of a skip at once.
#[derive(Clone, Copy, Default)]
pub struct Hold {
    /// They go when this many frames are lined up.
    pub head_start: u64,
    /// Or after this many frames of the clock.
    pub longest: Option<u64>,
}

#[derive(Default)]
pub(super) struct Plan {
    pub clock: Clock,
    pub requests: Vec<Request>,
    pub announcements: VecDeque<Announcement>,
    upcoming: VecDeque<Play>,
    current: VecDeque<Play>,
    leaving: Vec<Play>,
    last_id: u64,
    crossfade: u64,
    pub speed: Speed,
    pub replaygain: ReplayGain,
    pub preamp: Level,
    /// The play that fades toward its end, that end, and the length of the fade.
    last_fade: Option<(PlayId, u64, u64)>,
    hold: Hold,
    /// For the mixer, until `send_orders`.
    orders: Vec<Request>,
    /// The frame of `now` since which they have been held.
    held_since: Option<u64>,
}

impl Plan {
    pub fn new(rate: u32, hold: Hold) -> Self {
        Self { clock: Clock::new(rate), hold, ..Self::default() }
    }

    /// Those that have not been withdrawn, in their order.
    fn planned(&self) -> impl DoubleEndedIterator<Item = &Play> {
        self.current.iter().chain(&self.upcoming)
    }

    fn plays(&self) -> impl Iterator<Item = &Play> {
        self.leaving.iter().chain(self.planned())
    }

    fn find(&mut self, id: PlayId) -> Option<&mut Play> {
        self.current.iter_mut().chain(&mut self.upcoming).chain(&mut self.leaving).find(|play| play.id == id)
    }

    /// The play that commands and `status` mean. During a jingle it is the track that follows.
    pub fn track(&self) -> Option<&Play> {
        self.current.iter().find(|play| play.item().is_some() && (play.has_started() || !play.is_spent()))
    }

    pub fn is_in_jingle(&self) -> bool {
        self.current.front().is_some_and(|play| play.item().is_none())
    }

    /// The current track's run, which goes on across seeks and through the fade of a stop.
    pub fn run(&self) -> Option<PlayId> {
        let fading = || self.leaving.iter().rfind(|play| play.item().is_some() && play.has_started());
        self.track().or_else(fading).map(|play| play.run.id)
    }

    pub fn has_run(&self, run: PlayId) -> bool {
        self.plays().any(|play| play.run.id == run)
    }

    /// Those that have been reached, of one run or of any.
    pub fn reached(&self, run: Option<PlayId>) -> impl Iterator<Item = &Play> {
        self.current.iter().filter(move |play| run.is_none_or(|run| play.run.id == run))
    }

    pub fn has_run_out(&self) -> bool {
        self.planned().next().is_none()
    }

    pub fn is_heard_out(&self) -> bool {
        self.plays().next().is_none()
    }

    /// Whether a change now could click.
    pub fn is_audible(&self) -> bool {
        self.plays().any(|play| play.has_started() && play.stage == Stage::InMixer)
    }

    pub fn moves_after(&self, frame: u64) -> bool {
        self.plays().any(|play| play.progress.moves_after(frame))
    }

    pub fn has_frames_in_mixer(&self) -> bool {
        self.held_since.is_none() && self.planned().any(|play| play.stage == Stage::InMixer)
    }

    /// Whether what a command asked for is not ready to play.
    pub fn is_opening(&self) -> bool {
        self.held_since.is_some() || self.current.iter().any(|play| play.stage == Stage::Opening)
    }

    /// Whether the mixer's line-up is going to grow before its last track ends.
    pub fn has_more_coming(&self, mut subjects: impl Iterator<Item = Subject>) -> bool {
        self.planned().next_back().is_some_and(|last| match last.stage {
            Stage::Opening | Stage::Ready => true,
            Stage::InMixer => !last.source.is_decoded && subjects.nth(self.upcoming.len()).is_some(),
            Stage::Failed(_) | Stage::Ended(_) => false,
        })
    }

    /// The frame of `now` at which held orders go regardless.
    pub fn deadline(&self) -> Option<u64> {
        Some(self.held_since? + self.hold.longest?)
    }

    /// The next frame whose hearing changes something.
    pub fn next_mark(&self) -> Option<u64> {
        self.plays()
            .flat_map(|play| play.marks(self.clock.rate))
            .filter(|&frame| frame > self.clock.heard)
            .min()
    }

    pub fn order(&mut self, order: Order) {
        self.orders.push(Request::Order(order));
    }

    pub fn set_crossfade(&mut self, frames: u64) {
        self.crossfade = frames;
        self.order(Order::Crossfade(frames));
    }

    pub fn set_speed(&mut self, speed: Speed) {
        if std::mem::replace(&mut self.speed, speed) != speed {
            self.order(Order::Speed(speed));
        }
    }

    pub fn set_replaygain(&mut self, mode: ReplayGain, preamp: Level) {
        // The look-ahead was opened without a measurement.
        if mode == ReplayGain::Auto && self.replaygain != mode {
            self.keep_to(std::iter::empty());
        }
        (self.replaygain, self.preamp) = (mode, preamp);
        let (fade, planned) = (self.clock.ramp(None, true), self.current.iter().chain(&self.upcoming));
        let gain = |play: &Play| {
            Request::Order(Order::TrackGain { track: play.id, gain: play.gain(mode, preamp), fade })
        };
        self.orders.extend(planned.filter(|play| play.stage == Stage::InMixer).map(gain));
    }

    /// Has the last track that was reached fade over its last frames, or with `None` no longer.
    pub fn fade_last_track(&mut self, frames: Option<u64>) {
        let last = self.current.back().filter(|play| play.stage == Stage::InMixer);
        let wanted = frames.zip(last).and_then(|(fade, play)| {
            Some((play.id, play.expected_frames(self.clock.rate)?, self.speed.covers(fade)))
        });
        let before = std::mem::replace(&mut self.last_fade, wanted);
        if before != wanted {
            let undone = before.filter(|(track, ..)| self.current.iter().any(|play| play.id == *track));
            let changes = undone.map(|(track, end, _)| (track, end, 0)).into_iter().chain(wanted);
            changes.for_each(|(track, end, fade)| self.order(Order::FadeToEnd { track, end, fade }));
        }
    }

    fn open(&mut self, subject: Subject, offset: Time, fade_in: u64, is_seek: bool) -> Play {
        self.last_id += 1;
        // The bookmark of a file that is yet to finish would lead back to its last seconds.
        let is_again = |play: &Play| match (&play.subject, &subject) {
            (Subject::Item(one), Subject::Item(other)) => {
                one.entry.location == other.entry.location && one.entry.label == other.entry.label
            }
            _ => false,
        };
        let may_resume = !is_seek && offset.is_zero() && !self.planned().any(is_again);
        let outset = Outset { offset, may_resume, measures: !is_seek && self.replaygain == ReplayGain::Auto };
        let play = PlayId(self.last_id);
        self.requests.push(Request::Open { play, subject: subject.clone(), outset });
        Play::new(play, subject, offset, fade_in)
    }

    /// Makes what has just been started begin at its beginning.
    pub fn forgo_bookmark(&mut self) {
        for request in &mut self.requests {
            if let Request::Open { outset, .. } = request {
                outset.may_resume = false;
            }
        }
    }

    /// Plays something after what has been reached. There must be no look-ahead.
    pub fn start(&mut self, subject: Subject, offset: Time, fade_in: u64) {
        let play = self.open(subject, offset, fade_in, false);
        self.begin(play);
    }

    fn begin(&mut self, play: Play) {
        self.current.push_back(play);
        // Further commands do not put the deadline off, or a burst of them would hold everything.
        self.held_since.get_or_insert(self.clock.now);
    }

    /// Plays the current track from elsewhere. Nobody is told that it stopped.
    pub fn seek(&mut self, offset: Time, fade_out: u64, fade_in: u64) {
        let mixed = self.clock.mixed;
        let Some(old) = self.track().map(|play| play.id).and_then(|id| self.find(id)) else { return };
        let (subject, details) = (old.subject.clone(), old.source.details.clone());
        let run = match std::mem::replace(&mut old.run.told, Told::All) {
            // Its end is reported and not yet heard, so this is a new playing.
            Told::All => Run { told: Told::Nothing, played: 0, ..old.run },
            told => Run { told, played: old.run.played + old.progress.played(mixed), ..old.run },
        };
        self.withdraw_all(fade_out);
        let mut new = self.open(subject, offset, fade_in, true);
        (new.run, new.source.details) = (run, details);
        self.begin(new);
    }

    pub fn withdraw_all(&mut self, fade: u64) {
        let (current, upcoming) = (std::mem::take(&mut self.current), std::mem::take(&mut self.upcoming));
        for play in std::mem::take(&mut self.leaving).into_iter().chain(current).chain(upcoming) {
            self.withdraw(play, fade);
        }
    }

    /// Withdraws what has been reached of items that have left the queue.
    pub fn withdraw_items(&mut self, is_gone: impl Fn(&Item) -> bool) {
        let is_gone = |play: &Play| play.item().is_some_and(&is_gone);
        let (gone, kept): (VecDeque<_>, _) = std::mem::take(&mut self.current).into_iter().partition(is_gone);
        self.current = kept;
        let fading: Vec<_> = self.leaving.extract_if(.., |play| is_gone(play)).collect();
        fading.into_iter().chain(gone).for_each(|play| self.withdraw(play, self.clock.ramp(None, true)));
    }

    /// Lets the plays of an item sound out, but no longer count as the current track.
    pub fn disown(&mut self, item: &Item) {
        while let Some(place) =
            self.current.iter().position(|play| play.item().is_some_and(|it| it.id == item.id))
        {
            self.leaving.extend(self.current.remove(place));
        }
    }

    /// Takes a play out of the mixer. A fade that is under way is shortened if need be.
    fn withdraw(&mut self, mut play: Play, fade: u64) {
        tell_end(&mut play, self.clock.mixed, self.clock.rate, false, &mut self.announcements);
        let is_its_line_up =
            |order: &Request| matches!(order, Request::LineUp { play: id, .. } if *id == play.id);
        let was_held =
            self.orders.iter().position(is_its_line_up).map(|place| self.orders.remove(place)).is_some();
        match play.stage {
            Stage::InMixer if !was_held => self.order(Order::Withdraw { track: play.id, fade }),
            Stage::Ended(_) => {}
            _ => return self.requests.push(Request::Close(play.id)),
        }
        self.leaving.push(play);
    }

    /// The item of a play that is opening, unless the play has been withdrawn.
    pub fn item_of(&self, id: PlayId) -> Option<&Item> {
        self.planned().find(|play| play.id == id)?.item()
    }

    /// For a play that turned out to be of a playlist: plays that list's first item in its stead.
    /// Returns whether it had been reached. Otherwise it is left to the look-ahead.
    pub fn redirect(&mut self, id: PlayId, first: Item) -> bool {
        let Some(list) = self.current.pop_back_if(|play| play.id == id) else { return false };
        self.requests.push(Request::Close(id));
        self.start(Subject::Item(first), Time::ZERO, list.fade_in);
        true
    }

    /// Withdraws the look-ahead from where it differs from `subjects`, which are to follow what has
    /// been reached.
    pub fn keep_to(&mut self, subjects: impl Iterator<Item = Subject>) {
        let same =
            self.upcoming.iter().zip(subjects).take_while(|(play, subject)| play.subject == *subject).count();
        // The mixer may have started one of them since it last reported.
        self.upcoming
            .split_off(same)
            .into_iter()
            .for_each(|play| self.withdraw(play, self.clock.ramp(None, true)));
    }

    /// Opens the first of `subjects` that the look-ahead lacks, if it is time for that.
    pub fn look_ahead(&mut self, mut subjects: impl Iterator<Item = Subject>) {
        // A jingle does not count, as the track after it has to be open when it starts.
        let tracks = self.upcoming.iter().filter(|play| !play.is_spent() && play.item().is_some());
        let ahead: u64 = tracks.filter_map(|play| play.source.length).sum();
        let has_room = self.planned().count() < MOST_PLANNED
            && self.planned().filter(|play| !play.is_spent()).count() < MOST_LINED_UP
            && self.speed.takes(ahead) < self.clock.frames(LOOK_AHEAD) + 2 * self.crossfade;
        let after_jingle =
            self.upcoming.is_empty() && self.current.back().is_some_and(|play| play.item().is_none());
        let is_due = |next: &Subject| {
            after_jingle || self.planned().next_back().is_none_or(|last| last.makes_way_for(next))
        };
        // Under repeat, a pipe or a failure is not tried again before its first turn has come.
        let is_doubtful = |next: &Subject| {
            self.upcoming.iter().any(|play| (play.is_spent() || play.source.is_pipe) && play.subject == *next)
        };
        let next = has_room.then(|| subjects.nth(self.upcoming.len())).flatten();
        if let Some(subject) = next.filter(|next| is_due(next) && !is_doubtful(next)) {
            let play = self.open(subject, Time::ZERO, 0, false);
            self.upcoming.push_back(play);
        }
    }

    /// Gives the mixer the plays that are ready, in their order.
    pub fn line_up(&mut self) {
        let opened =
            self.current.iter_mut().chain(&mut self.upcoming).take_while(|play| play.stage != Stage::Opening);
        for play in opened.filter(|play| play.stage == Stage::Ready) {
            let (gain, overlaps) = (play.gain(self.replaygain, self.preamp), play.item().is_some());
            let treatment =
                Treatment { gain, fade_in: play.fade_in, overlaps, follows_speed: play.follows_speed() };
            self.orders.push(Request::LineUp { play: play.id, treatment });
            play.stage = Stage::InMixer;
        }
    }

    /// Passes the mixer's orders on, unless it would start on too little and run dry.
    pub fn send_orders(&mut self, subjects: impl Iterator<Item = Subject>) {
        if self.held_since.is_some() {
            let lined_up = self.planned().filter(|play| play.stage == Stage::InMixer);
            let frames =
                lined_up.fold(0u64, |sum, play| sum.saturating_add(play.source.length.unwrap_or(u64::MAX)));
            let is_growing =
                self.has_more_coming(subjects) || self.planned().any(|play| play.stage == Stage::Opening);
            if is_growing
                && frames < self.hold.head_start
                && self.deadline().is_none_or(|at| self.clock.now < at)
            {
                return;
            }
            self.held_since = None;
        }
        self.requests.append(&mut self.orders);
    }
}
