//! The writing end of a play's ring, and what the player is told of it.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use crossbeam_channel::Sender;

use crate::audio::{Frame, Time, rescale};
use crate::mixer::{Buffering, MixerTrack, PlayId, ring};
use crate::player::decoder_thread::Pacing;
use crate::player::music::{Decoded, Opening};
use crate::playlist::Expansion;
use crate::queue::Item;
use crate::source::ReadContext;

/// A next track on the network is opened this long before a track's last frame is decoded.
const NEAR_THE_END: Time = Time::millis(10_000);
/// Radio arrives no faster than it plays, so what it starts with is all the slack it will have.
const RADIO_HEAD_START: Time = Time::millis(1000);

pub enum DecoderNews {
    Decoded(Decoded),
    /// The source was a playlist.
    Playlist(Expansion),
    /// The source begins a book, which was left in this part.
    LeftIn(Item),
}

pub(super) struct DecoderMessage {
    pub id: PlayId,
    pub news: DecoderNews,
    /// A ring comes with the news that its play has opened.
    pub track: Option<Box<MixerTrack>>,
}

/// What a play's thread knows of the player.
#[derive(Clone)]
pub(super) struct PlayerLink {
    pub id: PlayId,
    pub news: Sender<DecoderMessage>,
    pub pacing: Pacing,
    pub context: Arc<ReadContext>,
}

impl PlayerLink {
    pub fn send(&self, news: Decoded) {
        self.send_with(DecoderNews::Decoded(news), None);
    }

    pub fn send_with(&self, news: DecoderNews, track: Option<Box<MixerTrack>>) {
        let _ = self.news.send(DecoderMessage { id: self.id, news, track });
        self.pacing.player.unpark();
    }
}

/// What the player is handed once the play has enough frames to start on.
struct Handover {
    track: Box<MixerTrack>,
    opening: Opening,
}

impl Handover {
    /// Does nothing if it has been sent already.
    fn send(pending: &mut Option<Self>, link: &PlayerLink) {
        if let Some(Self { track, opening }) = pending.take() {
            link.send_with(DecoderNews::Decoded(Decoded::Opened(opening)), Some(track));
        }
    }
}

pub(super) struct Filler<'a> {
    link: &'a PlayerLink,
    ring: ring::Writer,
    rate: u32,
    handover: Option<Handover>,
    /// The play is handed over once this many frames are written.
    head_start: u64,
    knows_length: bool,
}

impl<'a> Filler<'a> {
    pub fn new(link: &'a PlayerLink, rate: u32, mut opening: Opening) -> Self {
        let Pacing { rate: player_rate, timing, .. } = link.pacing;
        let followed = link.pacing.output_rates.as_ref().and_then(|rates| rates.for_track(rate));
        let output_rate = followed.unwrap_or(player_rate);
        opening.output_rate = Some(output_rate);
        let output_length = |frames| rescale(frames, player_rate, output_rate);
        let is_radio = opening.details.as_ref().is_some_and(|details| details.facts.live);
        let head_start = if is_radio && !timing.is_exact() { RADIO_HEAD_START } else { timing.head_start() };
        let buffering = Buffering {
            reserve: output_length(link.pacing.reserve.load(SeqCst)),
            rewind: output_length(timing.rewind()),
            refill: output_length(head_start.frames(player_rate)),
        };
        let (ring, track) = MixerTrack::new(link.id, rate, output_rate, buffering);
        Self {
            link,
            ring,
            rate,
            handover: Some(Handover { track, opening }),
            head_start: head_start.source_frames(rate, player_rate),
            knows_length: false,
        }
    }

    pub fn written(&self) -> u64 {
        self.ring.written()
    }

    pub fn is_handed_over(&self) -> bool {
        self.handover.is_none()
    }

    pub fn output_frames(&self, frames: u64) -> u64 {
        rescale(frames, self.rate, self.link.pacing.rate)
    }

    /// Notes how many frames are still to be written.
    pub fn expect(&mut self, remaining: u64) {
        if remaining <= NEAR_THE_END.frames(self.rate) {
            self.end_after(remaining);
        }
    }

    fn end_after(&mut self, frames: u64) {
        if self.knows_length {
            return;
        }
        self.knows_length = true;
        let length = self.output_frames(self.written() + frames);
        match &mut self.handover {
            Some(handover) => handover.opening.length = Some(length),
            None => self.link.send(Decoded::NearingEnd { length }),
        }
    }

    pub fn write(&mut self, frames: &[Frame]) {
        self.link.pacing.write(&mut self.ring, frames, self.rate, &self.link.context, |written, is_full| {
            if written >= self.head_start || is_full {
                Handover::send(&mut self.handover, self.link);
            }
        });
    }

    /// Takes the place of writing in a dry run. `None` is endless.
    pub fn pretend(&mut self, frames: Option<u64>) {
        if let Some(frames) = frames {
            self.end_after(frames);
        }
        self.link.pacing.pretend(&mut self.ring, frames, &self.link.context, || {
            if frames != Some(0) {
                Handover::send(&mut self.handover, self.link);
            }
        });
    }

    pub fn hand_over(&mut self) {
        Handover::send(&mut self.handover, self.link);
    }

    pub fn finish(mut self) {
        self.end_after(0);
        self.hand_over();
        self.link.send(Decoded::Finished);
        drop(self.ring);
        self.link.pacing.player.unpark();
    }
}
