//! HTTP Live Streaming: the segments of a playlist, one after another. `decode` finds their sound.

mod choice;
mod decrypt;
mod fetch;
pub mod playlist;

pub use fetch::{HEAD_BYTES, Segment};

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use url::Url;

use super::link::{PageLink, PageSound};
use super::{Backoff, Input, Location, ReadContext, Retries, page};
use crate::base::{Failure, Kind, Outcome};
use fetch::{FetchedPlaylist, Fetcher};
use playlist::{MasterPlaylist, Media, Playlist};

/// A live stream is joined this many segments before its end, as the specification advises.
const LIVE_MARGIN: usize = 3;
/// A live stream cannot wait long for one segment.
const LIVE_RETRIES: Retries = Retries::Times(2);

pub enum FetchedSegment {
    Segment(Box<Segment>),
    /// A segment was passed over, for this reason.
    Lost(Failure),
    End,
}

/// A place in a stream. A copy is cheap, and goes on from the same place.
#[derive(Clone)]
pub struct Segments {
    /// The address of the playlist in use, and then those of its spares.
    playlists: VecDeque<Location>,
    list: Arc<FetchedPlaylist>,
    listed_at: Instant,
    /// The index in `list` of the segment that comes next.
    next: usize,
    /// Whether the playlist was still growing when it was first read.
    is_live: bool,
    /// What a web page gave, if the playlists came from one.
    sound: Option<Arc<PageSound>>,
    fetcher: Fetcher,
}

impl Segments {
    /// Opens the playlist in `input` at its start, or near its end if it is live.
    pub fn open(input: Input) -> Outcome<Self> {
        let fetcher = Fetcher::new(input.context().clone());
        let location =
            input.location().ok_or(Failure::new("an HLS playlist cannot be played from a pipe"))?;
        let (playlists, list) = match fetch::read_playlist(input)? {
            (Playlist::Media(media), base) => (VecDeque::from([location]), FetchedPlaylist { media, base }),
            (Playlist::Master(master), base) => first_that_answers(&master, &base, &fetcher)?,
        };
        Ok(Self {
            playlists,
            listed_at: Instant::now(),
            next: joining_point(&list.media),
            is_live: !list.media.has_ended,
            list: Arc::new(list),
            sound: fetcher.context.link().map(PageLink::sound),
            fetcher,
        })
    }

    pub fn context(&self) -> &Arc<ReadContext> {
        &self.fetcher.context
    }

    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// How long the whole of it plays, unless it is live.
    pub fn seconds(&self) -> Option<f64> {
        if self.is_live { None } else { Some(self.list.media.seconds) }
    }

    /// The place of the segment that holds this time by the listed durations, and when that starts.
    pub fn at(&self, seconds: f64) -> Option<(Self, f64)> {
        let rows = &self.list.media.segments;
        let next = rows.partition_point(|row| row.start <= seconds).checked_sub(1)?;
        Some((Self { next, ..self.clone() }, rows[next].start))
    }

    /// Whether timestamps run unbroken from the first segment to the one that comes next.
    pub fn is_continuous(&self) -> bool {
        self.list.media.first_discontinuity.is_none_or(|index| self.next < index)
    }

    /// Makes the segment that was fetched last the next one again.
    pub fn step_back(&mut self) {
        self.next = self.next.saturating_sub(1);
    }

    /// A live stream goes on past what it cannot fetch, until the context gives up.
    pub fn fetch(&mut self) -> Outcome<FetchedSegment> {
        let mut backoff =
            Backoff::new(if self.is_live { Some(LIVE_RETRIES) } else { self.context().retries() });
        let mut has_renewed = false;
        loop {
            self.wait_for_a_segment()?;
            let Some(row) = self.list.media.segments.get(self.next) else { return Ok(FetchedSegment::End) };
            let location = Location::follow(&self.list.base, &row.resource.uri)?;
            if row.is_gap {
                self.next += 1;
                return Ok(FetchedSegment::Lost(
                    Failure::new("the playlist marks it as a gap").about(location),
                ));
            }
            let failure = match self.fetcher.segment(&self.list, self.next) {
                Ok(segment) => {
                    self.next += 1;
                    return Ok(FetchedSegment::Segment(Box::new(segment)));
                }
                Err(failure) => failure,
            };
            if !has_renewed && self.renew_link(&failure) {
                has_renewed = true;
                continue;
            }
            let pause = if location.path().is_some() { None } else { backoff.after_failure() };
            match pause {
                Some(pause) => self.prepare_to_retry(pause),
                None if self.is_live => {
                    self.next += 1;
                    return Ok(FetchedSegment::Lost(failure));
                }
                None => return Err(failure),
            }
        }
    }

    fn prepare_to_retry(&mut self, pause: Duration) {
        // `--retry` says how long a recording is waited for, in place of the timeout.
        if !self.is_live && self.context().retries().is_some() {
            self.context().reset_timeout();
        }
        self.context().pause(pause);
        if self.playlists.len() > 1 {
            self.turn_to_a_spare();
            // If the spare is down too, the next attempt uses the list that is already known.
            let _ = self.reload();
        }
    }

    /// Reads a live playlist again until it has a new segment, or has ended.
    fn wait_for_a_segment(&mut self) -> Outcome {
        let mut backoff = Backoff::new(Some(Retries::Forever));
        self.context().check()?;
        while self.next >= self.list.media.segments.len() && !self.list.media.has_ended {
            let interval = Duration::from_secs_f64(self.list.media.target_seconds.clamp(1.0, 20.0) / 2.0);
            self.context().pause(interval.saturating_sub(self.listed_at.elapsed()));
            match self.reload() {
                Ok(()) => backoff.reset(),
                Err(failure) if self.renew_link(&failure) => {}
                Err(failure) => {
                    self.turn_to_a_spare();
                    self.context().pause(backoff.after_failure().ok_or(failure)?);
                }
            }
            self.context().check()?;
        }
        Ok(())
    }

    /// The addresses in a web page's playlists expire with its link. Returns whether there are new ones.
    fn renew_link(&mut self, failure: &Failure) -> bool {
        let context = self.context().clone();
        let (Kind::Refused(_), Some(link), Some(dead)) = (failure.kind, context.link(), &self.sound) else {
            return false;
        };
        let renewed = page::renew(link, dead, &context)
            .and_then(|()| Input::open(&link.sound().location(), &context))
            .and_then(Self::open);
        self.sound = Some(link.sound());
        let Ok(renewed) = renewed else { return false };
        self.playlists = renewed.playlists;
        self.fetcher.forget_header();
        self.reload().is_ok()
    }

    fn turn_to_a_spare(&mut self) {
        self.playlists.rotate_left(1);
        self.fetcher.forget_header();
    }

    /// Reads the playlist again, and finds the next segment in it by its number.
    fn reload(&mut self) -> Outcome {
        let list = self.fetcher.list(&self.playlists[0])?;
        self.listed_at = Instant::now();
        let old = &self.list.media;
        let new = &list.media;
        let wanted = old.first_number.saturating_add(self.next as u64);
        let end = new.first_number.saturating_add(new.segments.len() as u64);
        // A server that restarts begins its numbers again. A stale cache is only a little behind.
        let has_restarted = wanted > end.saturating_add(LIVE_MARGIN as u64);
        if !self.is_live {
            if new.segments.len() != old.segments.len() || !new.has_ended {
                return Err(Failure::new("the spare playlist lists other segments"));
            }
        } else if old.segments.is_empty() || (has_restarted && !new.segments.is_empty()) {
            self.next = joining_point(new);
        } else if wanted < end || new.has_ended {
            self.next = wanted.saturating_sub(new.first_number) as usize;
        } else {
            return Ok(());
        }
        self.list = Arc::new(list);
        Ok(())
    }
}

/// The index of the segment to start with.
fn joining_point(media: &Media) -> usize {
    if media.has_ended { 0 } else { media.segments.len().saturating_sub(LIVE_MARGIN) }
}

/// The best stream that can be read: its address followed by those of its spares, and its playlist.
fn first_that_answers(
    master: &MasterPlaylist,
    base: &Url,
    fetcher: &Fetcher,
) -> Outcome<(VecDeque<Location>, FetchedPlaylist)> {
    let candidates = choice::candidates(master);
    let mut first_failure = None;
    for (index, candidate) in candidates.iter().enumerate() {
        match Location::follow(base, candidate.uri).and_then(|location| fetcher.list(&location)) {
            Ok(list) => {
                let from_here = candidates[index..].iter().chain(&candidates[..index]);
                let equals = from_here.filter(|other| other.bandwidth == candidate.bandwidth);
                return Ok((equals.flat_map(|it| Location::follow(base, it.uri)).collect(), list));
            }
            Err(failure) => first_failure = first_failure.or(Some(failure)),
        }
    }
    Err(first_failure.unwrap_or(Failure::new("the HLS playlist names no stream")))
}
