//! What plays while a stream is away: a source on repeat.
//!
//! Its files go through decoder threads and a mixer of its own. So their gain, resampling, joins and
//! crossfades are those that the same files get from the queue.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::filler::{DecoderNews, PlayerLink};
use super::play::PlayDecoder;
use super::rounds::FallbackRounds;
use super::settings::StationSettings;
use super::threads::DecoderThreads;
use crate::audio::{DECLICK, Frame, SILENCE, Time};
use crate::base::Failure;
use crate::decode::{ReplayGain, Tags};
use crate::mixer::{Happening, MAX_LINED_UP, Mixer, Order, Pace, PlayId, Port, Treatment};
use crate::player::decoder_thread::{Pacing, Timing};
use crate::player::joins::{Fit, Outlining, Predecessor};
use crate::player::music::{Decoded, Opening, PlayStart};
use crate::player::saved::Bookmarks;
use crate::playlist::Expansion;
use crate::queue::Item;
use crate::source::Retries;
use crate::track::loudness::Measurement;
use crate::track::{Description, Details, Listing, Title};

/// After a round that gave nothing, the next is tried this much later.
const REST: Time = Time::millis(4000);
/// A decoder does not announce every frame that it writes, so a mixer that waits looks this often.
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// The files are mixed this far down and then brought back up, so that only the player's limiter acts on
/// them, after the volume. A power of two changes no sample.
const HEADROOM: f32 = 65_536.0;

/// One pass of a file through the fallback's mixer.
struct FilePlay {
    id: PlayId,
    item: Item,
    /// `None` until it has opened.
    opening: Option<Opening>,
    is_decoded: bool,
    outlining: Outlining,
    /// The mixer's frame at which it started.
    started_at: Option<u64>,
    /// What the mixer was last told by [`Order::AwaitNext`].
    awaits_next_at: Option<u64>,
}

impl FilePlay {
    fn details(&self) -> Option<&Arc<Details>> {
        self.opening.as_ref()?.details.as_ref()
    }

    fn own_tags(&self) -> Option<&Tags> {
        Some(&self.details()?.facts.tags)
    }

    /// The position at which it began.
    fn offset(&self, rate: u32) -> u64 {
        self.opening.as_ref().and_then(|opening| opening.moved_to).map_or(0, |offset| offset.frames(rate))
    }

    /// Whether it is time to open the next file. Only an exact player waits for a measurement.
    fn makes_way(&self, frame: u64, is_exact: bool) -> bool {
        if self.outlining.is_pending() {
            return self.is_decoded && !is_exact;
        }
        let earliest_join = self.started_at.zip(self.awaits_next_at).map(|(start, played)| start + played);
        self.is_decoded || earliest_join.is_some_and(|join| join <= frame)
    }

    /// What the next file needs to fit its start to this one. It is opened at the last moment, so a live
    /// player has no time to wait for its measurement.
    fn fit(&self, rate: u32) -> Option<Fit> {
        let outro = self.outlining.outro()?;
        let album = self.item.entry.album_of(self.details()?);
        let after = Predecessor { play: self.id, offset: self.offset(rate), outro, album };
        Some(Fit { after: Some(after), timeout: Duration::ZERO })
    }

    fn gain(&self, settings: &StationSettings) -> f32 {
        let own = self.item.entry.options.track.gain.map_or(1.0, |gain| gain.amplitude());
        let measured = self.opening.as_ref().and_then(|opening| opening.measured);
        own * self.own_tags().map_or(1.0, |tags| settings.replay_gain(tags, measured))
    }

    /// The file's name stands in for a missing title.
    fn tags_to_show(&self) -> Tags {
        let entry = &self.item.entry;
        let name = Tags::titled(entry.listing().title_or_file_name().into());
        entry.labelled(self.own_tags().cloned().unwrap_or_default()).or(name)
    }

    fn title(&self, tags: Tags) -> Title {
        let entry = &self.item.entry;
        let details = self.details().map(Arc::as_ref);
        let description = Description { tags: tags.clone(), ..entry.description(details) };
        Title { tags, file: Some(Box::new(Listing::new(entry.location.address(), description))) }
    }
}

pub(super) struct Fallback {
    /// The link of the station's play, which is told of failures.
    link: PlayerLink,
    rounds: FallbackRounds,
    settings: StationSettings,
    threads: DecoderThreads,
    mixer: Mixer,
    port: Port,
    /// Orders that the mixer's queue has yet to take.
    orders: VecDeque<Order>,
    /// The plays that have not ended, in their order. Only the last can still be opening.
    plays: Vec<FilePlay>,
    last_id: u64,
    /// Whether a round has begun since the last rest.
    is_in_round: bool,
    /// The mixer's frame before which no new round begins.
    rests_until: u64,
    /// Set from a round that gave nothing until a file opens, so that no failure is told twice.
    is_failing: bool,
    /// What it is playing.
    title: Option<Title>,
    has_new_title: bool,
}

impl Fallback {
    /// Call this on the station's thread.
    pub fn new(link: &PlayerLink, rounds: FallbackRounds) -> Self {
        let rate = link.pacing.rate;
        // This mixer never goes back, and a live player waits no longer for a file than in the queue.
        let timing = if link.pacing.timing.is_exact() {
            Timing::Offline
        } else {
            Timing::Live { head_start: Time::Frames(1), rewind: 0 }
        };
        let (mixer, port) = Mixer::new(rate, 0);
        Self {
            link: link.clone(),
            rounds,
            settings: StationSettings::default(),
            threads: DecoderThreads::new(Pacing::new(rate, timing)),
            mixer,
            port,
            orders: VecDeque::from([Order::Volume { gain: HEADROOM.recip(), fade: 0 }]),
            plays: Vec::new(),
            last_id: 0,
            is_in_round: false,
            rests_until: 0,
            is_failing: false,
            title: None,
            has_new_title: false,
        }
    }

    /// Makes it go on from where it was. If it was failing, it tries again at once.
    pub fn take_over(&mut self) {
        self.rests_until = 0;
        self.is_failing = false;
        self.has_new_title = true;
    }

    pub fn has_begun(&self) -> bool {
        self.mixer.frame() > 0
    }

    pub fn take_new_title(&mut self) -> Option<Title> {
        if std::mem::take(&mut self.has_new_title) { self.title.clone() } else { None }
    }

    pub fn follow(&mut self, settings: StationSettings) {
        if settings == self.settings {
            return;
        }
        self.settings = settings;
        self.threads.set_reserve(settings.crossfade);
        self.orders.push_back(Order::Crossfade(settings.crossfade));
        let fade = DECLICK.frames(self.link.pacing.rate);
        for play in &self.plays {
            self.orders.push_back(Order::TrackGain { track: play.id, gain: play.gain(&settings), fade });
        }
    }

    /// The next `count` frames, or as many as its decoders deliver within the timeout.
    pub fn next(&mut self, count: usize, timeout: Duration) -> Vec<Frame> {
        let deadline = Instant::now() + timeout;
        let mut frames = vec![SILENCE; count];
        let mut made = 0;
        while made < count && Instant::now() < deadline && !self.link.context.is_abandoned() {
            made += self.mix(&mut frames[made..]);
        }
        frames.truncate(made);
        for sample in frames.as_flattened_mut() {
            *sample *= HEADROOM;
        }
        frames
    }

    /// Mixes into the start of `out`, and returns how many frames it made. If the mixer is stuck, it opens
    /// the next file or waits a little.
    fn mix(&mut self, out: &mut [Frame]) -> usize {
        while let Some((id, news)) = self.threads.next_news() {
            self.hear_decoder(id, news);
        }
        self.prepare_joins();
        while !self.port.orders.is_full()
            && let Some(order) = self.orders.pop_front()
        {
            let _ = self.port.orders.push(order);
        }
        let may_open = self.mixer.frame() >= self.rests_until && self.plays.len() < MAX_LINED_UP;
        let is_opening = self.plays.last().is_some_and(|play| play.opening.is_none());
        let made = self.mixer.render_to_report(out, Pace::Exact { more_coming: may_open || is_opening });
        while let Ok(report) = self.port.reports.pop() {
            self.hear_mixer(&report.what);
        }
        let has_reported = self.mixer.take_news();
        if made == 0 && !has_reported {
            // A file is opened only when it is needed, so that a new order of play applies to it.
            let is_exact = self.link.pacing.timing.is_exact();
            if may_open && self.plays.last().is_none_or(|play| play.makes_way(self.mixer.frame(), is_exact)) {
                self.open_next();
            } else {
                thread::park_timeout(POLL_INTERVAL);
            }
        }
        made
    }

    /// Has the open files measured, and tells the mixer how far each can play with no successor.
    fn prepare_joins(&mut self) {
        let Pacing { rate, timing, .. } = self.link.pacing;
        for play in &mut self.plays {
            let Some(details) = play.details().cloned() else { continue };
            if !self.settings.crossfade_auto {
                play.outlining = Outlining::Unasked;
            } else if play.outlining.begin(&details) {
                self.threads.outline(play.id, play.item.entry.clone(), details.clone());
            }
            let plays_on = play.outlining.is_pending() && !timing.is_exact();
            let position = if plays_on { None } else { play.outlining.safe_until(&details, rate) };
            let played = position.map(|position| position.saturating_sub(play.offset(rate)));
            if play.awaits_next_at != played {
                play.awaits_next_at = played;
                self.orders.push_back(Order::AwaitNext { track: play.id, played });
            }
        }
    }

    fn open_next(&mut self) {
        if let Some(item) = self.rounds.next(self.settings.shuffle) {
            self.open(item);
        } else if self.is_in_round && !self.rounds.has_played_this_round() {
            self.is_in_round = false;
            self.is_failing = true;
            self.rests_until = self.mixer.frame() + REST.frames(self.link.pacing.rate);
        } else {
            self.is_in_round = true;
            if let Some(problem) = self.rounds.begin(self.settings.shuffle) {
                self.report(problem);
            }
        }
    }

    fn open(&mut self, item: Item) {
        self.last_id += 1;
        let id = PlayId(self.last_id);
        let measures = self.settings.replaygain == ReplayGain::Auto;
        let fit = self.plays.last().and_then(|last| last.fit(self.link.pacing.rate));
        let play_start = PlayStart { offset: Time::ZERO, may_resume: false, measures, fit };
        let entry = item.entry.clone();
        self.threads.start(id, self.link.context.for_one_attempt(Retries::Times(0)), move |link| {
            PlayDecoder {
                link,
                entry: &entry,
                is_jingle: false,
                play_start,
                bookmarks: &Bookmarks::default(),
            }
            .open_and_fill()
        });
        self.plays.push(FilePlay {
            id,
            item,
            opening: None,
            is_decoded: false,
            outlining: Outlining::Unasked,
            started_at: None,
            awaits_next_at: None,
        });
    }

    fn close(&mut self, id: PlayId) {
        self.threads.close(id);
        self.plays.retain(|play| play.id != id);
    }

    fn hear_decoder(&mut self, id: PlayId, news: DecoderNews) {
        let Some(play) = self.plays.iter_mut().find(|play| play.id == id) else { return };
        let item = play.item.clone();
        match news {
            DecoderNews::Decoded(Decoded::Opened(opening)) => {
                let Opening { fitted, moved_to, .. } = opening;
                play.opening = Some(opening);
                if fitted.outline.is_some() {
                    play.outlining = Outlining::Known(fitted.outline);
                }
                let treatment = Treatment {
                    gain: play.gain(&self.settings),
                    fade_in: if moved_to.is_some() { DECLICK.frames(self.link.pacing.rate) } else { 0 },
                    overlaps: true,
                    own_speed: None,
                    join: fitted.join,
                };
                self.line_up(id, treatment);
                self.rounds.note_played(&item);
                self.is_failing = false;
            }
            DecoderNews::Decoded(Decoded::Outlined(outline)) => play.outlining = Outlining::Known(outline),
            DecoderNews::Decoded(Decoded::Finished) => play.is_decoded = true,
            DecoderNews::Decoded(Decoded::Failed(failure)) => {
                if play.opening.is_none() {
                    self.close(id);
                }
                self.report(item.entry.blame(failure));
            }
            DecoderNews::Decoded(Decoded::Damaged(damage)) => self.report(item.entry.blame(damage)),
            DecoderNews::Decoded(Decoded::Titled { title, .. }) => {
                // A fallback that is itself a stream may repeat its title.
                let title = play.title(title.tags.clone());
                if self.title.as_ref().is_none_or(|shown| shown.file != title.file) {
                    self.show(title);
                }
            }
            DecoderNews::Decoded(_) | DecoderNews::LeftIn(_) => {}
            DecoderNews::Playlist(expansion) => {
                self.close(id);
                self.unfold(&item, expansion);
            }
        }
    }

    fn line_up(&mut self, id: PlayId, treatment: Treatment) {
        if let Some(mut track) = self.threads.take_track(id) {
            track.configure(treatment);
            self.orders.push_back(Order::Append(track.into()));
        }
    }

    fn unfold(&mut self, item: &Item, mut expansion: Expansion) {
        if let Some(problem) = expansion.problems.pop() {
            self.report(problem);
        }
        if let Err(failure) = self.rounds.unfold(item, expansion.entries) {
            self.report(item.entry.blame(failure));
        }
    }

    fn hear_mixer(&mut self, what: &Happening) {
        match *what {
            Happening::TrackStarted(id) => {
                if let Some(play) = self.plays.iter_mut().find(|play| play.id == id) {
                    play.started_at = Some(self.mixer.frame());
                    let title = play.title(play.tags_to_show());
                    self.show(title);
                }
                self.measure_ahead();
            }
            Happening::TrackEnded { track, .. } => self.close(track),
            _ => {}
        }
    }

    /// The next file has all of the current one's time to be measured in.
    fn measure_ahead(&self) {
        if (self.settings.crossfade_auto || self.settings.replaygain == ReplayGain::Auto)
            && let Some(next) = self.rounds.peek()
        {
            Measurement::start(&next.entry, self.settings.crossfade_auto);
        }
    }

    fn show(&mut self, title: Title) {
        self.title = Some(title);
        self.has_new_title = true;
    }

    fn report(&self, failure: Failure) {
        if !self.is_failing {
            self.link.send(Decoded::Damaged(failure.about("the fallback")));
        }
    }
}
