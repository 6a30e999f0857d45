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

mod settings;
mod silence;
mod threads;

mod filler;

pub(super) use filler::DecoderNews;

use std::sync::{Arc, Mutex};

use super::decoder_thread::{Pacing, Timing};
use super::music::{BookStart, PlayStart, Subject};
use super::saved::Bookmarks;
use crate::audio::{Speed, Time};
use crate::base::{Outcome, lock};
use crate::command::Settings;
use crate::mixer::{MixerTrack, PlayId, extra_past};
use crate::output::Rates;
use crate::source::{Location, ReadContext};
use crate::track::{Details, Entry, Standby};
use filler::PlayerLink;
use play::PlayDecoder;
use settings::{SharedSettings, StationSettings};
use station::{Station, Tuned};
use threads::DecoderThreads;

pub(super) struct Decoders {
    threads: DecoderThreads,
    pub bookmarks: Arc<Bookmarks>,
    station_settings: SharedSettings,
    /// From the first change of speed on, the mixer keeps more of the past.
    has_spliced: bool,
}

impl Decoders {
    /// The player's thread is unparked whenever there is news.
    pub fn new(pacing: Pacing) -> Self {
        Self {
            threads: DecoderThreads::new(pacing),
            bookmarks: Arc::default(),
            station_settings: Arc::new(Mutex::default()),
            has_spliced: false,
        }
    }

    /// Passes the settings on to the stations. The rings grow to hold the crossfade, and to last as long
    /// at the highest of the speeds as they do at 1.
    pub fn follow(&mut self, settings: &Settings, speeds: impl Iterator<Item = Speed>) {
        let Pacing { rate, timing, .. } = *self.threads.pacing();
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
        self.threads.set_reserve(fastest.covers(crossfade + second) - second + past);
    }

    /// The plays that open from now on are made for the nearest of these rates, or else for the player's.
    pub fn play_at(&mut self, rates: Option<Rates>) {
        self.threads.set_output_rates(rates);
    }

    /// `seed` decides the order of a shuffled fallback.
    pub fn open(
        &mut self,
        id: PlayId,
        subject: Subject,
        play_start: PlayStart,
        book: Option<BookStart>,
        seed: u64,
    ) {
        let context = Arc::new(ReadContext::with_titles_in(subject.entry().options.reading.encoding));
        let bookmarks = self.bookmarks.clone();
        let settings = self.station_settings.clone();
        self.threads.start(id, context, move |link| {
            let entry = subject.entry();
            let is_jingle = matches!(subject, Subject::Jingle(_));
            let play = PlayDecoder { link, entry, is_jingle, play_start, bookmarks: &bookmarks };
            if let Subject::Jingle(jingle) = &subject {
                return play.fill_from(Box::new(jingle.clip.clone()));
            }
            if book.is_some_and(|book| play.gives_way_to_part(&book)) || play.pretend_from_memory() {
                return Ok(());
            }
            match standby_of(entry, link) {
                Some(standby) => fill_from_station(play, standby, settings, seed),
                None => play.open_and_fill(),
            }
        });
    }

    pub fn outline(&self, id: PlayId, entry: Arc<Entry>, details: Arc<Details>) {
        self.threads.outline(id, entry, details);
    }

    pub fn close(&mut self, id: PlayId) {
        self.threads.close(id);
    }

    pub fn take_track(&mut self, id: PlayId) -> Option<Box<MixerTrack>> {
        self.threads.take_track(id)
    }

    pub fn next_news(&mut self) -> Option<(PlayId, DecoderNews)> {
        self.threads.next_news()
    }
}

/// `--retry` and `--fallback` mean nothing for a file, and a dry run does not try again.
fn standby_of<'a>(entry: &'a Entry, link: &PlayerLink) -> Option<&'a Standby> {
    let standby = entry.options.standby.as_deref()?;
    let is_url = matches!(entry.location, Location::Url(_));
    let is_dry = link.pacing.timing == Timing::Dry;
    if is_url && (!is_dry || station::fills_gaps(standby)) { Some(standby) } else { None }
}

fn fill_from_station(play: PlayDecoder, standby: &Standby, settings: SharedSettings, seed: u64) -> Outcome {
    match Station::tune(play.link, play.entry, standby, settings, seed)? {
        Tuned::Station(station) => {
            // A station plays what is on the air now, wherever it was left.
            let play_start = PlayStart { offset: Time::ZERO, ..play.play_start };
            PlayDecoder { play_start, ..play }.fill_from(station)
        }
        Tuned::NoStream(opened) => play.fill_from_opened(opened),
        Tuned::Abandoned => Ok(()),
    }
}
