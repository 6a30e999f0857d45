//! The plan: the play that is being heard, and enough of those after it for an exact join.
//!
//! It is a plain value. Commands, [`Decoded`] news and the mixer's reports go in; [`PlanRequest`]s and
//! announcements come out. It has no thread, clock or file, and knows of the queue only what it is
//! shown. A play moves through three lists:
//!
//! | | |
//! |---|---|
//! | `upcoming` | Look-ahead. It is held against the queue after every change, and withdrawn from the first difference on. That is why an edit just before a join still gives an exact join. |
//! | `current` | The mixer has reached it, or a command asked for it. |
//! | `leaving` | Withdrawn or overlapped, until its last frame has been heard. |

mod books;
mod joins;
mod news;

use std::collections::VecDeque;
use std::sync::Arc;

use super::messages::{Announcement, PlanRequest, PlayStart};
use super::play::{Play, Run, Stage, Subject, Told};
use crate::audio::Time;
use crate::command::Settings;
use crate::decode::ReplayGain;
use crate::mixer::{MAX_LINED_UP, Order, PlayId, Treatment};
use crate::player::clock::Clock;
use crate::queue::Item;
use crate::source::Location;
use crate::track::Details;
use news::tell_end;

/// Look-ahead keeps this much, and two crossfades, open past the current track.
const LOOK_AHEAD: Time = Time::millis(2000);
/// Failed plays take room in the plan but not in the mixer.
const MAX_PLANNED: usize = 256;

/// How a command's orders wait for its new track, so that the mixer gets both halves of a skip at once.
#[derive(Clone, Copy, Default)]
pub struct Hold {
    /// They go when this many frames are lined up.
    pub head_start: u64,
    /// Or after this many frames of the clock.
    pub longest: Option<u64>,
    /// Whether the mixer waits for its decoders. A join then also waits for its tracks to be measured.
    pub is_exact: bool,
}

/// A fade toward the end of a play, in frames of its own time.
#[derive(Clone, Copy, PartialEq)]
struct LastFade {
    track: PlayId,
    end: u64,
    length: u64,
}

/// What a seek carries over from one play to the next.
pub(super) struct Continuation {
    subject: Subject,
    details: Option<Arc<Details>>,
    run: Run,
}

#[derive(Default)]
pub(super) struct Plan {
    pub clock: Clock,
    /// The mixer's rate. It differs from the clock's only under `--rate source`.
    pub output_rate: u32,
    pub requests: Vec<PlanRequest>,
    pub announcements: VecDeque<Announcement>,
    upcoming: VecDeque<Play>,
    current: VecDeque<Play>,
    leaving: Vec<Play>,
    last_id: u64,
    last_fade: Option<LastFade>,
    hold: Hold,
    /// For the mixer, until `send_orders`.
    orders: Vec<PlanRequest>,
    /// The frame of `now` since which they have been held.
    held_since: Option<u64>,
}

impl Plan {
    pub fn new(rate: u32, hold: Hold) -> Self {
        Self { clock: Clock::new(rate), output_rate: rate, hold, ..Self::default() }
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

    pub fn has_unfinished_url(&self) -> bool {
        self.planned().any(|play| {
            matches!(play.subject.entry().location, Location::Url(_))
                && !play.source.is_decoded
                && !play.is_spent()
        })
    }

    /// Whether the mixer's line-up is going to grow before its last track ends.
    pub fn has_more_coming(&self, mut subjects: impl Iterator<Item = Subject>) -> bool {
        self.planned().next_back().is_some_and(|last| match last.stage {
            Stage::Opening | Stage::Ready => true,
            Stage::InMixer => {
                let is_next_to_open = !last.source.is_decoded || self.awaits_outline(last);
                is_next_to_open && subjects.nth(self.upcoming.len()).is_some()
            }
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
            .flat_map(|play| play.marks(self.clock.rate).chain(play.nears_join_at(self.clock.rate)))
            .filter(|&frame| frame > self.clock.heard)
            .min()
    }

    pub fn order(&mut self, order: Order) {
        self.orders.push(PlanRequest::Order(order));
    }

    /// How many tracks have come to the crossfade at their end, and have yet to end.
    pub fn count_crossfading(&self) -> u64 {
        self.plays().filter(|play| play.crossfade.is_some() && play.run.told == Told::Start).count() as u64
    }

    /// The length of a crossfade that is to begin on this very frame.
    pub fn crossfade_due(&self) -> Option<Time> {
        let frames = self.current.back()?.crossfade.as_ref()?;
        if frames.start == self.clock.mixed { Some(Time::Frames(frames.end - frames.start)) } else { None }
    }

    pub fn renew_gains(&mut self, settings: &Settings) {
        let fade = self.clock.ramp(None, true);
        for play in self.current.iter().chain(&self.upcoming).filter(|play| play.stage == Stage::InMixer) {
            self.orders.push(PlanRequest::Order(Order::TrackGain {
                track: play.id,
                gain: play.gain(settings),
                fade,
            }));
        }
    }

    /// Has the last track that was reached fade for so long before its end, or with `None` no longer.
    pub fn fade_last_track(&mut self, fade: Option<Time>, settings: &Settings) {
        let last = self.current.back().filter(|play| play.stage == Stage::InMixer);
        let wanted = fade.zip(last).and_then(|(fade, play)| {
            let length = play.speed(settings).covers(self.clock.frames(fade));
            Some(LastFade { track: play.id, end: play.expected_frames(self.clock.rate)?, length })
        });
        if self.last_fade == wanted {
            return;
        }
        if let Some(LastFade { track, end, .. }) = self.last_fade
            && self.current.iter().any(|play| play.id == track)
        {
            self.order(Order::FadeToEnd { track, end, fade: 0 });
        }
        if let Some(LastFade { track, end, length }) = wanted {
            self.order(Order::FadeToEnd { track, end, fade: length });
        }
        self.last_fade = wanted;
    }

    fn open(&mut self, subject: Subject, play_start: PlayStart, fade_in: u64) -> Play {
        self.last_id += 1;
        let play = PlayId(self.last_id);
        self.requests.push(PlanRequest::Open { play, subject: subject.clone(), play_start });
        Play::new(play, subject, play_start.offset, fade_in)
    }

    /// For the first play of a run.
    fn play_start(&self, subject: &Subject, offset: Time, settings: &Settings) -> PlayStart {
        // The bookmark of a file that is yet to finish would lead back to its last seconds.
        let entry = subject.entry();
        let is_again = self.planned().any(|play| {
            let other = play.subject.entry();
            other.location == entry.location && other.label == entry.label
        });
        let measures = settings.replaygain == ReplayGain::Auto;
        PlayStart { offset, may_resume: offset.is_zero() && !is_again, measures, fit: None }
    }

    /// Plays something after what has been reached. There must be no look-ahead.
    pub fn start(&mut self, subject: Subject, offset: Time, fade_in: u64, settings: &Settings) {
        let play_start = self.play_start(&subject, offset, settings);
        let play = self.open(subject, play_start, fade_in);
        self.begin(play);
    }

    fn begin(&mut self, play: Play) {
        self.current.push_back(play);
        // Further commands do not put the deadline off, or a burst of them would hold everything.
        self.held_since.get_or_insert(self.clock.now);
    }

    /// Takes the run from the current track's play, so that nobody is told when that is withdrawn.
    pub fn take_run(&mut self) -> Option<Continuation> {
        let mixed = self.clock.mixed;
        let play = self.find(self.track()?.id)?;
        let run = match play.run.told {
            // Its end is reported and not yet heard, so this is a new playing.
            Told::All => Run { told: Told::Nothing, played: 0, ..play.run },
            _ => Run { played: play.run.played + play.progress.played(mixed), ..play.run },
        };
        play.run.told = Told::All;
        Some(Continuation { subject: play.subject.clone(), details: play.source.details.clone(), run })
    }

    /// Plays the rest of a run from elsewhere in its track.
    pub fn continue_run(&mut self, from: Continuation, offset: Time, fade_in: u64) {
        let mut play = self.open(
            from.subject,
            PlayStart { offset, may_resume: false, measures: false, fit: None },
            fade_in,
        );
        play.run = from.run;
        play.source.details = from.details;
        self.begin(play);
    }

    /// Withdraws everything, and shortens the fade-outs that are under way if need be.
    pub fn withdraw_all(&mut self, fade: u64) {
        for play in std::mem::take(&mut self.leaving) {
            self.withdraw(play, fade);
        }
        self.withdraw_planned(fade);
    }

    /// Withdraws what has been reached and the look-ahead, and lets the fade-outs run.
    pub fn withdraw_planned(&mut self, fade: u64) {
        self.withdraw_overlapped(fade);
        let current = std::mem::take(&mut self.current);
        for play in current.into_iter().chain(std::mem::take(&mut self.upcoming)) {
            self.withdraw(play, fade);
        }
    }

    /// Withdraws everything, to end with the fade of the pause that is under way.
    pub fn let_pause_fade_out(&mut self) {
        self.order(Order::HandOverPause);
        self.withdraw_all(u64::MAX);
    }

    /// Withdraws what has been reached of items that have left the queue. One that is fading out
    /// sounds on, but listeners are told that it has ended.
    pub fn withdraw_items(&mut self, is_gone: impl Fn(&Item) -> bool) {
        for play in self.leaving.iter_mut().filter(|play| play.item().is_some_and(&is_gone)) {
            tell_end(play, self.clock.mixed, self.clock.rate, false, &mut self.announcements);
        }
        for play in std::mem::take(&mut self.current) {
            if play.item().is_some_and(&is_gone) {
                self.withdraw(play, self.clock.ramp(None, true));
            } else {
                self.current.push_back(play);
            }
        }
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
        let held = self.orders.len();
        self.orders.retain(|order| !matches!(order, PlanRequest::LineUp { play: id, .. } if *id == play.id));
        let was_held = self.orders.len() < held;
        match play.stage {
            Stage::InMixer if !was_held => self.order(Order::Withdraw { track: play.id, fade }),
            Stage::Ended(_) => {}
            _ => return self.requests.push(PlanRequest::Close(play.id)),
        }
        self.leaving.push(play);
    }

    /// The items of the plays, but for look-ahead that has no open file. That is opened afresh if its
    /// item has changed in the queue.
    pub fn opened_items(&mut self) -> impl Iterator<Item = &mut Item> {
        let ahead = self.upcoming.iter_mut().filter(|play| play.source.details.is_some());
        let plays = self.leaving.iter_mut().chain(&mut self.current).chain(ahead);
        plays.filter_map(|play| match &mut play.subject {
            Subject::Item(item) => Some(item),
            Subject::Jingle(_) => None,
        })
    }

    /// The item of a play that is opening, unless the play has been withdrawn.
    pub fn item_of(&self, id: PlayId) -> Option<&Item> {
        self.planned().find(|play| play.id == id)?.item()
    }

    /// The items that are planned before a play, if that is a run's first and has no offset.
    pub fn items_before_fresh(&self, id: PlayId) -> Option<impl Iterator<Item = &Item>> {
        self.planned().find(|play| play.id == id && play.run.id == id && play.offset.is_zero())?;
        Some(self.planned().take_while(move |play| play.id != id).filter_map(Play::item))
    }

    /// The look-ahead then goes on afresh from before that play.
    pub fn withdraw_look_ahead_from(&mut self, id: PlayId) {
        let before = self.upcoming.iter().take_while(|play| play.id != id).map(|play| play.subject.clone());
        self.keep_to(Vec::from_iter(before).into_iter());
    }

    /// For a play that turned out to be of a playlist: plays that list's first item in its stead.
    /// Returns whether it had been reached. Otherwise it is left to the look-ahead.
    pub fn redirect(&mut self, id: PlayId, first: Item, settings: &Settings) -> bool {
        let Some(list) = self.current.pop_back_if(|play| play.id == id) else { return false };
        self.requests.push(PlanRequest::Close(id));
        self.start(Subject::Item(first), Time::ZERO, list.fade_in, settings);
        if let Some(first) = self.current.back_mut() {
            first.steps_back = list.steps_back;
        }
        true
    }

    /// Withdraws the look-ahead from where it differs from `subjects`, which are to follow what has
    /// been reached.
    pub fn keep_to(&mut self, subjects: impl Iterator<Item = Subject>) {
        let same =
            self.upcoming.iter().zip(subjects).take_while(|(play, subject)| play.subject == *subject).count();
        // The mixer may have started one of them since it last reported.
        for play in self.upcoming.split_off(same) {
            self.withdraw(play, self.clock.ramp(None, true));
        }
    }

    /// Opens the first of `subjects` that the look-ahead lacks, if it is time for that.
    pub fn look_ahead(&mut self, mut subjects: impl Iterator<Item = Subject>, settings: &Settings) {
        if !self.has_room(settings) {
            return;
        }
        let Some(next) = subjects.nth(self.upcoming.len()) else { return };
        // The track after a jingle has to be open when the jingle starts.
        let follows_jingle =
            self.upcoming.is_empty() && self.current.back().is_some_and(|play| play.item().is_none());
        let is_due = follows_jingle || self.is_time_for(&next);
        // Under repeat, a pipe or a failure is not tried again before its first turn has come.
        let is_doubtful =
            self.upcoming.iter().any(|play| (play.is_spent() || play.source.is_pipe) && play.subject == next);
        if is_due && !is_doubtful {
            let play_start =
                PlayStart { fit: self.fit(settings), ..self.play_start(&next, Time::ZERO, settings) };
            let play = self.open(next, play_start, 0);
            self.upcoming.push_back(play);
        }
    }

    /// How many subjects have to follow what has been reached, so that the look-ahead can grow. A mixer that
    /// waits for its tracks needs only the next.
    pub fn subjects_needed(&self) -> usize {
        const MAX_FAILURES_AHEAD: usize = 8;
        if self.hold.is_exact {
            return 1;
        }
        // A failure is known to the route only in its turn. Until then, files that are away must not
        // fill the queue.
        let failures = self.upcoming.iter().rev().take_while(|play| play.is_spent()).count();
        if failures < MAX_FAILURES_AHEAD { self.upcoming.len() + 1 } else { self.upcoming.len() }
    }

    /// Whether the look-ahead is too short, and may grow. Jingles do not count toward its length.
    fn has_room(&self, settings: &Settings) -> bool {
        let tracks = self.upcoming.iter().filter(|play| !play.is_spent() && play.item().is_some());
        let ahead: u64 =
            tracks.filter_map(|play| Some(play.speed(settings).takes(play.source.length?))).sum();
        self.planned().count() < MAX_PLANNED
            && self.planned().filter(|play| !play.is_spent()).count() < MAX_LINED_UP
            && ahead < self.clock.frames(LOOK_AHEAD) + 2 * self.clock.frames(settings.crossfade)
    }

    /// The rate that the next play needs the mixer to change to, once all before it has been heard.
    pub fn awaited_rate(&self) -> Option<u32> {
        let rate = self.planned().find(|play| !play.is_spent())?.awaited_rate(self.output_rate)?;
        let is_unheard = |play: &Play| match play.stage {
            Stage::InMixer => true,
            Stage::Ended(frame) => frame > self.clock.heard,
            _ => false,
        };
        if self.plays().any(is_unheard) { None } else { Some(rate) }
    }

    /// Gives the mixer the plays that are ready, in their order.
    pub fn line_up(&mut self, settings: &Settings) {
        let rate = self.output_rate;
        let can_play = |play: &&mut Play| play.stage != Stage::Opening && play.awaited_rate(rate).is_none();
        let opened = self.current.iter_mut().chain(&mut self.upcoming).take_while(can_play);
        for play in opened.filter(|play| play.stage == Stage::Ready) {
            let treatment = Treatment {
                gain: play.gain(settings),
                fade_in: play.fade_in,
                overlaps: play.item().is_some(),
                own_speed: play.own_speed(),
                join: play.join,
            };
            self.orders.push(PlanRequest::LineUp { play: play.id, treatment });
            play.stage = Stage::InMixer;
        }
        self.prepare_joins(settings);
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
