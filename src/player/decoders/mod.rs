//! The music's decoder threads. Each opens one source, keeps its ring full, and is never waited for.
//!
//! Each file imports only from those below it in this list.

mod track;

mod station;

mod fallback;
mod tuner;

mod filler;

pub(super) use filler::News;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use crossbeam_channel::{Receiver, Sender};

use super::feed::{Feed, Pacing};
use super::music::{Decoded, Outset, Subject};
use super::saved::Bookmarks;
use crate::audio::Speed;
use crate::command::Settings;
use crate::mixer::{PlayId, Track, extra_past};
use crate::source::Watch;
use filler::{Message, PlayerLink};

pub(super) struct Decoders {
    /// Each with its ring, from when it has opened until it goes to the mixer.
    feeds: HashMap<PlayId, (Option<Feed>, Option<Box<Track>>)>,
    news: (Sender<Message>, Receiver<Message>),
    pacing: Pacing,
    pub bookmarks: Arc<Bookmarks>,
    /// From the first change of speed on, the mixer keeps more of the past.
    has_spliced: bool,
}

impl Decoders {
    /// The player's thread is unparked whenever there is news.
    pub fn new(pacing: Pacing) -> Self {
        let news = crossbeam_channel::unbounded();
        Self { feeds: HashMap::new(), news, pacing, bookmarks: Arc::default(), has_spliced: false }
    }

    /// The rings grow to hold the crossfade, and to last as long at this speed as they do at 1.
    pub fn follow(&mut self, settings: &Settings) {
        let Pacing { rate, timing, reserve, .. } = &self.pacing;
        let crossfade = settings.crossfade.frames(*rate);
        let speed = settings.speed;
        self.has_spliced |= speed != Speed::NORMAL;
        let past = if self.has_spliced { extra_past(speed, timing.rewind(), *rate) } else { 0 };
        let frames = speed.max(Speed::NORMAL).covers(crossfade + u64::from(*rate)) - u64::from(*rate) + past;
        if reserve.swap(frames, SeqCst) != frames {
            self.feeds.values().flat_map(|(feed, _)| feed).for_each(|feed| feed.thread.unpark());
        }
    }

    pub fn open(&mut self, id: PlayId, subject: Subject, outset: Outset, _seed: u64) {
        let encoding =
            if let Subject::Item(item) = &subject { item.entry.options.reading.encoding } else { None };
        let watch = Arc::new(Watch::with_titles_in(encoding));
        let link =
            PlayerLink { id, news: self.news.0.clone(), pacing: self.pacing.clone(), watch: watch.clone() };
        let (its_link, bookmarks) = (link.clone(), self.bookmarks.clone());
        let feed = Feed::start(watch, move || match subject {
            Subject::Jingle(jingle) => track::feed_jingle(&its_link, &jingle),
            Subject::Item(item) => track::feed(&its_link, &item.entry, outset, &bookmarks)
                .unwrap_or_else(|failure| its_link.send(Decoded::Failed(failure))),
        });
        self.feeds.insert(id, (feed.map_err(|failure| link.send(Decoded::Failed(failure))).ok(), None));
    }

    pub fn close(&mut self, id: PlayId) {
        self.feeds.remove(&id);
    }

    pub fn take_track(&mut self, id: PlayId) -> Option<Box<Track>> {
        self.feeds.get_mut(&id)?.1.take()
    }

    /// What a play that is closed still says is passed over.
    pub fn next_news(&mut self) -> Option<(PlayId, News)> {
        self.news.1.try_iter().find_map(|(id, news, track)| {
            let (_, held) = self.feeds.get_mut(&id)?;
            *held = track.or(held.take());
            Some((id, news))
        })
    }
}
