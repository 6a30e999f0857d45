//! The decoder threads. Each opens one source, keeps its ring full, and is never waited for.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread::{self, Thread};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};

use super::music::{Decoded, Hold, Opening, Outset, Subject};
use super::saved::Bookmarks;
use crate::audio::{Frame, SILENCE, Speed, Time, rescale};
use crate::base::{Failure, Outcome, spawn};
use crate::command::ReplayGain;
use crate::decode::Tags;
use crate::mixer::{Buffering, PlayId, Track, extra_past, ring};
use crate::playlist::{Expansion, expand_opened};
use crate::source::Watch;
use crate::track::loudness::Measurement;
use crate::track::{Cut, Details, Entry, Measured, Opened};

/// A next track on the network is opened this long before a track's last frame is decoded.
const NEAR_THE_END: Time = Time::millis(10_000);
/// Radio arrives no faster than it plays, so what it starts with is all the slack it will have.
const RADIO_HEAD_START: Time = Time::millis(1000);
/// A mixer that waits is woken after this many frames, so that a render seldom fills the ring and
/// stops its decoder.
const STRIDE: u64 = 16_384;
/// How long a live player lets a slow source hold back the orders around it.
const LONGEST_HOLD: Time = Time::millis(50);
/// How long it lets a track wait for its loudness.
const LONGEST_MEASUREMENT: Duration = Duration::from_secs(1);
static QUIET: [Frame; 4096] = [SILENCE; 4096];

#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    /// The mixer does not wait, so a track is handed over with this much decoded. `rewind` is how
    /// many frames the mixer may go back.
    Live { head_start: Time, rewind: u64 },
    /// The mixer waits for its decoders.
    Exact { rewind: u64 },
    /// Like `Exact`, but silence stands in for every track whose length is known.
    Dry,
}

impl Timing {
    fn is_exact(self) -> bool {
        !matches!(self, Self::Live { .. })
    }

    pub(super) fn hold(self, rate: u32) -> Hold {
        Hold {
            head_start: self.head_start().frames(rate),
            longest: (!self.is_exact()).then(|| LONGEST_HOLD.frames(rate)),
        }
    }

    fn head_start(self) -> Time {
        if let Self::Live { head_start, .. } = self { head_start } else { Time::Frames(1) }
    }

    fn rewind(self) -> u64 {
        if let Self::Live { rewind, .. } | Self::Exact { rewind } = self { rewind } else { 0 }
    }
}

pub(super) enum News {
    Decoded(Decoded),
    /// The source was a playlist.
    Playlist(Expansion),
}

/// A ring comes with the news that its play has opened.
type Message = (PlayId, News, Option<Box<Track>>);

/// Dropping it ends the thread at its next read or write.
struct Feed {
    watch: Arc<Watch>,
    thread: Option<Thread>,
    /// From when it has opened until it goes to the mixer.
    track: Option<Box<Track>>,
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.watch.abandon();
        self.thread.iter().for_each(Thread::unpark);
    }
}

/// What a decoder thread knows of the player.
#[derive(Clone)]
struct PlayerLink {
    id: PlayId,
    news: Sender<Message>,
    player: Thread,
    rate: u32,
    timing: Timing,
    /// The frames of output that each ring holds on top of its 2 s and its past.
    reserve: Arc<AtomicU64>,
    bookmarks: Arc<Bookmarks>,
}

impl PlayerLink {
    fn send(&self, news: Decoded) {
        self.send_with(News::Decoded(news), None);
    }

    fn send_with(&self, news: News, track: Option<Box<Track>>) {
        let _ = self.news.send((self.id, news, track));
        self.player.unpark();
    }
}

pub(super) struct Decoders {
    feeds: HashMap<PlayId, Feed>,
    news: Receiver<Message>,
    link: PlayerLink,
    /// From the first change of speed on, the mixer keeps more of the past.
    has_spliced: bool,
}

impl Decoders {
    /// The calling thread is unparked whenever there is news.
    pub fn new(rate: u32, timing: Timing) -> Self {
        let (sender, news) = crossbeam_channel::unbounded();
        let (player, reserve, bookmarks) = (thread::current(), Arc::default(), Arc::default());
        let link = PlayerLink { id: PlayId(0), news: sender, player, rate, timing, reserve, bookmarks };
        Self { feeds: HashMap::new(), news, link, has_spliced: false }
    }

    pub fn look_up(&mut self, bookmarks: Arc<Bookmarks>) {
        self.link.bookmarks = bookmarks;
    }

    pub fn is_dry(&self) -> bool {
        self.link.timing == Timing::Dry
    }

    /// The rings grow to hold the crossfade, and to last as long at this speed as they do at 1.
    pub fn provide_for(&mut self, crossfade: u64, speed: Speed) {
        let (rate, speed_or_normal) = (self.link.rate, speed.max(Speed::NORMAL));
        self.has_spliced |= speed != Speed::NORMAL;
        let past = if self.has_spliced { extra_past(speed, self.link.timing.rewind(), rate) } else { 0 };
        let frames = speed_or_normal.covers(crossfade + u64::from(rate)) - u64::from(rate) + past;
        if self.link.reserve.swap(frames, SeqCst) != frames {
            self.feeds.values().flat_map(|feed| &feed.thread).for_each(Thread::unpark);
        }
    }

    pub fn open(&mut self, id: PlayId, subject: Subject, outset: Outset) {
        let encoding =
            if let Subject::Item(item) = &subject { item.entry.options.reading.encoding } else { None };
        let (link, watch) =
            (PlayerLink { id, ..self.link.clone() }, Arc::new(Watch::with_titles_in(encoding)));
        let feeder = Feeder { link: link.clone(), watch: watch.clone() };
        let thread = spawn("decode", move || feeder.run(subject, outset));
        let thread = thread.map_err(|failure| link.send(Decoded::Failed(failure))).ok();
        self.feeds
            .insert(id, Feed { watch, thread: thread.map(|thread| thread.thread().clone()), track: None });
    }

    pub fn close(&mut self, id: PlayId) {
        self.feeds.remove(&id);
    }

    pub fn take_track(&mut self, id: PlayId) -> Option<Box<Track>> {
        self.feeds.get_mut(&id)?.track.take()
    }

    /// What a play that is closed still says is passed over.
    pub fn next_news(&mut self) -> Option<(PlayId, News)> {
        self.news.try_iter().find_map(|(id, news, track)| {
            let feed = self.feeds.get_mut(&id)?;
            feed.track = track.or(feed.track.take());
            Some((id, news))
        })
    }
}

struct Feeder {
    link: PlayerLink,
    watch: Arc<Watch>,
}

impl Feeder {
    fn run(&self, subject: Subject, outset: Outset) {
        match subject {
            Subject::Item(item) => self
                .feed(&item.entry, outset)
                .unwrap_or_else(|failure| self.link.send(Decoded::Failed(failure))),
            Subject::Jingle(jingle) => {
                let frames = &jingle.frames;
                let mut filler = Filler::new(self, self.link.rate, self.link.timing.head_start());
                filler.expect(Some(frames.len() as u64));
                filler.write(frames);
                filler.finish();
            }
        }
    }

    fn feed(&self, entry: &Arc<Entry>, Outset { offset, may_resume, measures }: Outset) -> Outcome {
        let link = &self.link;
        let mut cut = match entry.open_for(offset, &self.watch)? {
            Opened::Audio(decoder) => Cut::new(decoder, entry, link.rate)?,
            Opened::List(input, format) => {
                link.send_with(News::Playlist(expand_opened(entry, *input, format)?), None);
                return Ok(());
            }
        };
        if link.timing.is_exact() {
            cut.measure();
        }
        let details = entry.remember(cut.details());
        let rate = details.facts.rate;
        let bookmark = may_resume.then(|| link.bookmarks.find(entry, &details, link.rate)).transpose();
        let resumed_at =
            bookmark.map_err(|failure| link.send(Decoded::Damaged(failure))).ok().flatten().flatten();
        let (offset, measured) =
            (resumed_at.unwrap_or(offset), measures.then(|| self.loudness(entry, &details)).flatten());
        cut.begin(offset.source_frames(rate, link.rate))?;

        let head_start = if details.facts.live && !link.timing.is_exact() {
            RADIO_HEAD_START
        } else {
            link.timing.head_start()
        };
        let mut filler = Filler::new(self, rate, head_start);
        let is_pipe = entry.location.is_pipe();
        filler.opening =
            Opening { details: Some(details.clone()), length: None, is_pipe, resumed_at, measured };
        let outcome = match cut.remaining().filter(|_| link.timing == Timing::Dry) {
            Some(frames) => {
                filler.write_silence(frames);
                Ok(())
            }
            None => self.decode(&mut cut, &mut filler, details.facts.estimated.then_some(entry)),
        };
        if filler.ring.written() == 0 && (offset.is_zero() || outcome.is_err()) {
            let damage = cut.decoder.take_damage().map(|damage| format!(": {damage}")).unwrap_or_default();
            return outcome.and(Err(Failure::new(format!("it holds no audio{damage}"))));
        }
        filler.hand_over();
        // Both are sent before the end mark is set, so the player has them when the track ends.
        self.report_damage(&mut cut);
        outcome.unwrap_or_else(|failure| link.send(Decoded::Failed(failure)));
        drop(cut);
        filler.finish();
        Ok(())
    }

    /// `None` if its tags say, or it cannot be known in time.
    fn loudness(&self, entry: &Arc<Entry>, Details { facts, can_seek, .. }: &Details) -> Option<Measured> {
        let timing = self.link.timing;
        if !can_seek
            || facts.live
            || timing == Timing::Dry
            || facts.tags.replay_gain(ReplayGain::Auto).is_known()
        {
            return None;
        }
        let most = (!timing.is_exact()).then_some(LONGEST_MEASUREMENT);
        while entry.loudness(facts.stamp).is_none()
            && Measurement::start(entry).wait(most, &self.watch)
            && most.is_none()
        {}
        entry.loudness(facts.stamp)
    }

    fn decode(&self, cut: &mut Cut, filler: &mut Filler, mut unmeasured: Option<&Arc<Entry>>) -> Outcome {
        while !self.watch.is_abandoned() {
            filler.expect(cut.remaining());
            let at = filler.output_frames(filler.ring.written());
            match cut.next()? {
                [] => break,
                frames => filler.write(frames),
            }
            let announced = self.watch.take_title().map(Tags::titled);
            if let Some(tags) = announced.or_else(|| cut.decoder.take_new_tags()) {
                self.link.send(Decoded::Titled { at, tags: Arc::new(tags) });
            }
            self.report_damage(cut);
            // Reading through a long file could starve the ring, so another thread does it.
            if let Some(entry) =
                unmeasured.take_if(|_| filler.track.is_none() && !self.link.timing.is_exact())
            {
                let (entry, link, watch) = (entry.clone(), self.link.clone(), self.watch.clone());
                let stamp = cut.decoder.facts.stamp;
                let _ = spawn("measure", move || {
                    entry.examine_if_local(link.rate, &watch);
                    // The file that is playing may have been replaced since it was opened.
                    let measured = entry.details().filter(|details| details.facts.stamp == stamp);
                    measured.into_iter().for_each(|details| link.send(Decoded::Measured(details)));
                });
            }
        }
        Ok(())
    }

    fn report_damage(&self, cut: &mut Cut) {
        if let Some(damage) = cut.decoder.take_damage() {
            self.link.send(Decoded::Damaged(Failure::new(damage)));
        }
    }
}

/// The writing end of a ring, and what the player has been told of it.
struct Filler<'a> {
    feeder: &'a Feeder,
    ring: ring::Writer,
    rate: u32,
    /// Until it is handed to the player.
    track: Option<Box<Track>>,
    head_start: u64,
    opening: Opening,
    length: Option<u64>,
}

impl<'a> Filler<'a> {
    fn new(feeder: &'a Feeder, rate: u32, head_start: Time) -> Self {
        let link = &feeder.link;
        let (reserve, refill) = (link.reserve.load(SeqCst), head_start.frames(link.rate));
        let buffering = Buffering { reserve, rewind: link.timing.rewind(), refill };
        let (ring, track) = Track::new(link.id, rate, link.rate, buffering);
        let head_start = head_start.source_frames(rate, link.rate);
        Self { feeder, ring, rate, track: Some(track), head_start, opening: Opening::default(), length: None }
    }

    fn output_frames(&self, frames: u64) -> u64 {
        rescale(frames, self.rate, self.feeder.link.rate)
    }

    /// Notes how many frames are still to be written.
    fn expect(&mut self, remaining: Option<u64>) {
        if let Some(frames) =
            remaining.filter(|&frames| self.length.is_none() && frames <= NEAR_THE_END.frames(self.rate))
        {
            let length = self.output_frames(self.ring.written() + frames);
            self.length = Some(length);
            if self.track.is_none() {
                self.feeder.link.send(Decoded::NearingEnd { length });
            }
        }
    }

    fn write(&mut self, mut frames: &[Frame]) {
        let Feeder { link, watch } = self.feeder;
        while !watch.is_abandoned() {
            let reserve = link.reserve.load(SeqCst);
            self.ring.set_reserve(rescale(reserve, link.rate, self.rate) as usize);
            let stride = self.ring.written() / STRIDE;
            frames = self.ring.write(frames);
            if matches!(link.timing, Timing::Exact { .. }) && self.ring.written() / STRIDE > stride {
                link.player.unpark();
            }
            if self.ring.written() >= self.head_start || !frames.is_empty() {
                self.hand_over();
            }
            if frames.is_empty() {
                return;
            }
            if link.timing.is_exact() {
                link.player.unpark();
            }
            self.ring.sleep(|| watch.is_abandoned() || link.reserve.load(SeqCst) != reserve);
        }
    }

    fn write_silence(&mut self, mut frames: u64) {
        while frames > 0 && !self.feeder.watch.is_abandoned() {
            let count = frames.min(QUIET.len() as u64);
            self.expect(Some(frames));
            self.write(&QUIET[..count as usize]);
            frames -= count;
        }
    }

    fn hand_over(&mut self) {
        if let Some(track) = self.track.take() {
            let opened =
                Decoded::Opened(Opening { length: self.length, ..std::mem::take(&mut self.opening) });
            self.feeder.link.send_with(News::Decoded(opened), Some(track));
        }
    }

    fn finish(mut self) {
        self.expect(Some(0));
        self.hand_over();
        self.feeder.link.send(Decoded::Finished);
        drop(self.ring);
        self.feeder.link.player.unpark();
    }
}
