//! The writing end of a play's ring, and what the player is told of it.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use crossbeam_channel::Sender;

use crate::audio::{Frame, Time, rescale};
use crate::mixer::{Buffering, PlayId, Track, ring};
use crate::player::feed::Pacing;
use crate::player::music::{Decoded, Opening};
use crate::playlist::Expansion;
use crate::source::Watch;

/// A next track on the network is opened this long before a track's last frame is decoded.
const NEAR_THE_END: Time = Time::millis(10_000);
/// Radio arrives no faster than it plays, so what it starts with is all the slack it will have.
const RADIO_HEAD_START: Time = Time::millis(1000);

pub enum News {
    Decoded(Decoded),
    /// The source was a playlist.
    Playlist(Expansion),
}

/// A ring comes with the news that its play has opened.
pub(super) type Message = (PlayId, News, Option<Box<Track>>);

/// What a play's thread knows of the player.
#[derive(Clone)]
pub(super) struct PlayerLink {
    pub id: PlayId,
    pub news: Sender<Message>,
    pub pacing: Pacing,
    pub watch: Arc<Watch>,
}

impl PlayerLink {
    pub fn send(&self, news: Decoded) {
        self.send_with(News::Decoded(news), None);
    }

    pub fn send_with(&self, news: News, track: Option<Box<Track>>) {
        let _ = self.news.send((self.id, news, track));
        self.pacing.player.unpark();
    }
}

/// What the player has yet to be handed.
struct Unopened<'a>(&'a PlayerLink, Option<(Box<Track>, Opening)>);

impl Unopened<'_> {
    fn hand_over(&mut self) {
        if let Some((track, opening)) = self.1.take() {
            self.0.send_with(News::Decoded(Decoded::Opened(opening)), Some(track));
        }
    }
}

pub(super) struct Filler<'a> {
    link: &'a PlayerLink,
    ring: ring::Writer,
    rate: u32,
    unopened: Unopened<'a>,
    head_start: u64,
    knows_length: bool,
}

impl<'a> Filler<'a> {
    pub fn new(link: &'a PlayerLink, rate: u32, opening: Opening) -> Self {
        let Pacing { rate: output_rate, timing, .. } = link.pacing;
        let is_radio = opening.details.as_ref().is_some_and(|details| details.facts.live);
        let head_start = if is_radio && !timing.is_exact() { RADIO_HEAD_START } else { timing.head_start() };
        let (reserve, refill) = (link.pacing.reserve.load(SeqCst), head_start.frames(output_rate));
        let (ring, track) =
            Track::new(link.id, rate, output_rate, Buffering { reserve, rewind: timing.rewind(), refill });
        let (unopened, head_start) =
            (Unopened(link, Some((track, opening))), head_start.source_frames(rate, output_rate));
        Self { link, ring, rate, unopened, head_start, knows_length: false }
    }

    pub fn written(&self) -> u64 {
        self.ring.written()
    }

    pub fn is_handed_over(&self) -> bool {
        self.unopened.1.is_none()
    }

    pub fn output_frames(&self, frames: u64) -> u64 {
        rescale(frames, self.rate, self.link.pacing.rate)
    }

    /// Notes how many frames are still to be written.
    pub fn expect(&mut self, remaining: Option<u64>) {
        remaining
            .filter(|&frames| frames <= NEAR_THE_END.frames(self.rate))
            .into_iter()
            .for_each(|it| self.end_after(it));
    }

    fn end_after(&mut self, frames: u64) {
        let length = self.output_frames(self.written() + frames);
        match (std::mem::replace(&mut self.knows_length, true), &mut self.unopened.1) {
            (true, _) => {}
            (_, Some((_, opening))) => opening.length = Some(length),
            (_, None) => self.link.send(Decoded::NearingEnd { length }),
        }
    }

    pub fn write(&mut self, frames: &[Frame]) {
        self.link.pacing.write(&mut self.ring, (frames, self.rate), &self.link.watch, |written, is_full| {
            if written >= self.head_start || is_full {
                self.unopened.hand_over();
            }
        });
    }

    /// Takes the place of writing in a dry run. `None` is endless.
    pub fn pretend(&mut self, frames: Option<u64>) {
        frames.into_iter().for_each(|frames| self.end_after(frames));
        self.link.pacing.pretend(&mut self.ring, frames, &self.link.watch, || {
            if frames != Some(0) {
                self.unopened.hand_over();
            }
        });
    }

    pub fn hand_over(&mut self) {
        self.unopened.hand_over();
    }

    pub fn finish(mut self) {
        self.expect(Some(0));
        self.hand_over();
        self.link.send(Decoded::Finished);
        drop(self.ring);
        self.link.pacing.player.unpark();
    }
}
