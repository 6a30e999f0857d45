//! The music's decoder threads. Each opens one source, keeps its ring full, and is never waited for.
//!
//! A track, a jingle and a station differ only in their source of frames. `play.rs` feeds a ring from
//! any of them.
//!
//! Each file imports only from those below it in this list.

mod station;

mod fallback;
mod tuner;

mod play;
mod rounds;

mod feeds;
mod settings;
mod silence;

mod filler;

pub(super) use filler::News;

use std::sync::{Arc, Mutex};

use super::feed::{Pacing, Timing};
use super::music::{BookStart, Outset, Subject};
use super::saved::Bookmarks;
use crate::audio::{Speed, Time};
use crate::base::{Outcome, lock};
use crate::command::Settings;
use crate::mixer::{PlayId, Track, extra_past};
use crate::output::Rates;
use crate::source::{Location, ReadContext};
use crate::track::{Details, Entry, Standby};
use feeds::Feeds;
use filler::PlayerLink;
use play::Play;
use settings::{SharedSettings, StationSettings};
use station::{Station, Tuned};

pub(super) struct Decoders {
    feeds: Feeds,
    pub bookmarks: Arc<Bookmarks>,
    station_settings: SharedSettings,
    /// From the first change of speed on, the mixer keeps more of the past.
    has_spliced: bool,
}

impl Decoders {
    /// The player's thread is unparked whenever there is news.
    pub fn new(pacing: Pacing) -> Self {
        Self {
            feeds: Feeds::new(pacing),
            bookmarks: Arc::default(),
            station_settings: Arc::new(Mutex::default()),
            has_spliced: false,
        }
    }

    /// Passes the settings on to the stations. The rings grow to hold the crossfade, and to last as long
    /// at the highest of the speeds as they do at 1.
    pub fn follow(&mut self, settings: &Settings, speeds: impl Iterator<Item = Speed>) {
        let Pacing { rate, timing, .. } = *self.feeds.pacing();
        let crossfade = settings.crossfade.frames(rate);
        *lock(&self.station_settings) = StationSettings {
            crossfade,
            crossfade_auto: settings.crossfade_auto,
            replaygain: settings.replaygain,
            preamp: settings.preamp,
            shuffle: settings.shuffle,
        };

        let mut fastest = Speed::NORMAL;
        for speed in speeds {
            self.has_spliced |= speed != Speed::NORMAL;
            fastest = fastest.max(speed);
        }
        let past = if self.has_spliced { extra_past(fastest, timing.rewind(), rate) } else { 0 };
        let second = u64::from(rate);
        self.feeds.set_reserve(fastest.covers(crossfade + second) - second + past);
    }

    /// The plays that open from now on are made for the nearest of these rates, or else for the player's.
    pub fn play_at(&mut self, rates: Option<Rates>) {
        self.feeds.set_output_rates(rates);
    }

    /// `seed` decides the order of a shuffled fallback.
    pub fn open(&mut self, id: PlayId, subject: Subject, outset: Outset, book: Option<BookStart>, seed: u64) {
        let context = Arc::new(ReadContext::with_titles_in(subject.entry().options.reading.encoding));
        let bookmarks = self.bookmarks.clone();
        let settings = self.station_settings.clone();
        self.feeds.start(id, context, move |link| {
            let entry = subject.entry();
            let is_jingle = matches!(subject, Subject::Jingle(_));
            let play = Play { link, entry, is_jingle, outset, bookmarks: &bookmarks };
            if let Subject::Jingle(jingle) = &subject {
                return play.feed(Box::new(jingle.clip.clone()));
            }
            if book.is_some_and(|book| play.gives_way_to_part(&book)) || play.pretend_from_memory() {
                return Ok(());
            }
            match standby_of(entry, link) {
                Some(standby) => feed_station(play, standby, settings, seed),
                None => play.open_and_feed(),
            }
        });
    }

    pub fn outline(&self, id: PlayId, entry: Arc<Entry>, details: Arc<Details>) {
        self.feeds.outline(id, entry, details);
    }

    pub fn close(&mut self, id: PlayId) {
        self.feeds.close(id);
    }

    pub fn take_track(&mut self, id: PlayId) -> Option<Box<Track>> {
        self.feeds.take_track(id)
    }

    pub fn next_news(&mut self) -> Option<(PlayId, News)> {
        self.feeds.next_news()
    }
}

/// `--retry` and `--fallback` mean nothing for a file, and a dry run does not try again.
fn standby_of<'a>(entry: &'a Entry, link: &PlayerLink) -> Option<&'a Standby> {
    let standby = entry.options.standby.as_deref()?;
    let is_url = matches!(entry.location, Location::Url(_));
    let is_dry = link.pacing.timing == Timing::Dry;
    if is_url && (!is_dry || station::fills_gaps(standby)) { Some(standby) } else { None }
}

fn feed_station(play: Play, standby: &Standby, settings: SharedSettings, seed: u64) -> Outcome {
    match Station::tune(play.link, play.entry, standby, settings, seed)? {
        Tuned::Station(station) => {
            // A station plays what is on the air now, wherever it was left.
            let outset = Outset { offset: Time::ZERO, ..play.outset };
            Play { outset, ..play }.feed(station)
        }
        Tuned::NoStream(opened) => play.feed_opened(opened),
        Tuned::Abandoned => Ok(()),
    }
}
