//! The memory of the tracks in the mixer: their rings and resamplers. Where each one stands is a
//! [`Playhead`], so reading changes nothing here that going back would have to undo.
#![expect(clippy::vec_box, reason = "a track comes and goes in its box, so the callback never frees one")]

use super::playhead::{Join, Playhead};
use super::ring::{Reader, Writer, ring};
use super::splice::{SpliceDecision, extra_past};
use super::{Pace, PlayId, SPAN};
use crate::audio::{DECLICK, Frame, Phase, Ramp, Resampler, SILENCE, Speed, rescale};

/// How a track's ring is used, in frames of the output.
#[derive(Clone, Copy, Default)]
pub struct Buffering {
    /// Held on top of the ring's 2 s.
    pub reserve: u64,
    /// How far the mixer may go back.
    pub rewind: u64,
    /// After an underrun, the track waits for this much.
    pub refill: u64,
}

/// How the mixer is to play a track.
#[derive(Clone, Copy)]
pub struct Treatment {
    pub gain: f32,
    pub fade_in: u64,
    /// Whether a crossfade may overlap it.
    pub overlaps: bool,
    /// Without one it follows the music's speed.
    pub own_speed: Option<Speed>,
    /// How it follows the track before it, if that is fitted.
    pub join: Option<Join>,
}

pub struct MixerTrack {
    pub(super) start: Playhead,
    ring: Reader,
    /// How far the mixer may go back, in frames of the ring.
    rewind: u64,
    resampler: Option<Resampler>,
    /// The resampler's past at the first frame, when it carries on from the track before.
    lead_in: Vec<Frame>,
}

impl MixerTrack {
    /// Call this on the thread that will write.
    pub fn new(id: PlayId, rate: u32, output_rate: u32, buffering: Buffering) -> (Writer, Box<Self>) {
        let resampler = if rate != output_rate { Some(Resampler::new(rate, output_rate)) } else { None };
        let past = resampler.as_ref().map_or(0, Resampler::past);
        let own_frames = |frames| rescale(frames, output_rate, rate) as usize;
        // A resampled stretch can consume one frame more than its share, and the share is rounded.
        let rewind = own_frames(buffering.rewind) + if past > 0 { 2 } else { 0 };
        let (writer, ring) = ring(rate, past + rewind, own_frames(buffering.reserve), std::thread::current());
        let phase = resampler.as_ref().map(Resampler::first_phase);
        let start = Playhead::new(id, rate, phase, buffering.refill as usize);
        (
            writer,
            Box::new(Self { start, ring, rewind: rewind as u64, resampler, lead_in: vec![SILENCE; past] }),
        )
    }

    pub fn configure(&mut self, Treatment { gain, fade_in, overlaps, own_speed, join }: Treatment) {
        self.start.gain = Ramp::steady(gain);
        self.start.presence = Ramp::between(0.0, 1.0, fade_in);
        self.start.overlaps = overlaps;
        self.start.join = join;
        self.start.own_speed = own_speed;
    }

    /// Shows `sink` the frames that the resampler has to see again.
    fn peek_past(&mut self, head: &Playhead, sink: &mut dyn FnMut(&[Frame])) {
        let own = head.cursor.min(self.lead_in.len() as u64);
        match &self.lead_in[own as usize..] {
            before if head.joined => sink(before),
            before => {
                for _ in before {
                    sink(&[SILENCE]);
                }
            }
        }
        self.ring.peek(head.cursor - own..head.cursor, sink);
    }
}

/// A track stays here until the report of its end is final.
pub(super) struct MixerTracks(Vec<Box<MixerTrack>>);

impl MixerTracks {
    pub fn with_capacity(count: usize) -> Self {
        Self(Vec::with_capacity(count))
    }

    pub fn put(&mut self, track: Box<MixerTrack>) {
        self.0.push(track);
    }

    pub fn has_room(&self) -> bool {
        self.0.len() < self.0.capacity()
    }

    pub fn start_of(&mut self, id: PlayId) -> Option<Playhead> {
        Some(self.get(id)?.start)
    }

    pub fn take(&mut self, id: PlayId) -> Option<Box<MixerTrack>> {
        Some(self.0.remove(self.0.iter().position(|track| track.start.id == id)?))
    }

    fn get(&mut self, id: PlayId) -> Option<&mut MixerTrack> {
        self.0.iter_mut().map(Box::as_mut).find(|track| track.start.id == id)
    }

    /// Tells the playhead how far its decoder has come.
    pub fn look(&mut self, head: &mut Playhead) {
        if let Some(track) = self.get(head.id) {
            (head.written, head.ended) = track.ring.look();
        }
    }

    /// Gives the decoder the room behind the playhead.
    pub fn consume(&mut self, head: &Playhead) {
        if let Some(track) = self.get(head.id) {
            let kept =
                head.splicing.map_or(0, |splicing| extra_past(splicing.speed, track.rewind, head.rate));
            track.ring.consume_up_to(head.cursor.saturating_sub(kept));
        }
    }

    /// Makes a splice if one is due, and returns how many frames can be read before the next thing is.
    /// `None` asks the caller to wait for the decoder.
    pub fn splice(&mut self, head: &mut Playhead, pace: Pace) -> Option<usize> {
        let Some(splicing) = &mut head.splicing else { return Some(usize::MAX) };
        if splicing.is_due() {
            let mut search = splicing.search(head.cursor, head.rate);
            // Neither place may come near the end within the overlap. The resampler reads past both.
            let reach = head.phase.map_or(0, |phase| phase.reach as u64);
            let needed = search.overlap + reach + DECLICK.frames(head.rate);
            let last = head.written.saturating_sub(needed);
            let is_short = search.last.max(head.cursor) > last;
            if is_short && !head.ended && pace != Pace::Live {
                return None;
            }
            if is_short && head.ended && search.last > last {
                let room = search.last - search.first;
                (search.first, search.last) =
                    (last.saturating_sub(room).max(head.cursor.min(search.first)), last);
            }
            let fits = head.cursor <= last && search.first <= search.last && search.last <= last;
            let mut target = head.cursor;
            if fits && let Some(track) = self.get(head.id) {
                if track.ring.is_pretence() {
                    target = search.first.midpoint(search.last);
                } else {
                    let peek = &mut |frames, sink: &mut dyn FnMut(&[Frame])| track.ring.peek(frames, sink);
                    match splicing.plan(search, head.cursor, head.rate, peek) {
                        SpliceDecision::Jump(search) => target = search.best(head.cursor, head.rate, peek),
                        SpliceDecision::Wait(frames) => {
                            splicing.wait(frames, head.rate);
                            return Some(splicing.span());
                        }
                    }
                }
            }
            splicing.go_on(head.cursor, target as i64 - head.cursor as i64, head.rate);
            head.cursor = target;
        }
        Some(splicing.span())
    }

    /// Fills `out`, which is no longer than the playhead's supply, and moves its cursor on.
    pub fn read(&mut self, head: &mut Playhead, following: &[Playhead], out: &mut [Frame]) {
        let before = *head;
        self.read_on(head, following, out);
        if let Some(splicing) = &mut head.splicing {
            if splicing.fading > 0 {
                let mut trail = before;
                trail.cursor = trail.cursor.saturating_add_signed(splicing.trail);
                let old = &mut [SILENCE; SPAN][..out.len()];
                self.read_on(&mut trail, &[], old);
                splicing.blend(old, out);
            }
            splicing.advance(out.len());
        }
    }

    fn read_on(&mut self, head: &mut Playhead, following: &[Playhead], out: &mut [Frame]) {
        let Some(track) = self.get(head.id) else { return out.fill(SILENCE) };
        let (Some(mut resampler), Some(mut phase)) = (track.resampler.take(), head.phase) else {
            let frames = head.cursor..head.cursor + out.len() as u64;
            head.cursor = frames.end;
            return track.ring.peek(frames, &mut filling(out));
        };
        let mut done = 0;
        while done < out.len() {
            done += self.resample(&mut resampler, &mut phase, head, following, &mut out[done..]);
        }
        head.phase = Some(phase);
        if let Some(track) = self.get(head.id) {
            track.resampler = Some(resampler);
        }
    }

    /// The filter reads on into the tracks that follow, which makes them one signal.
    fn resample(
        &mut self,
        resampler: &mut Resampler,
        phase: &mut Phase,
        head: &mut Playhead,
        following: &[Playhead],
        out: &mut [Frame],
    ) -> usize {
        let (made, used) = resampler.convert(phase, out, head.available(), |mut count, sink| {
            if let Some(track) = self.get(head.id) {
                track.peek_past(head, sink);
            }
            for next in std::iter::once(&*head).chain(following).take_while(|next| next.rate == head.rate) {
                let frames = next.cursor..next.cursor + count.min(next.available()) as u64;
                count = count.saturating_sub(next.available());
                if let Some(track) = self.get(next.id) {
                    track.ring.peek(frames, sink);
                }
                if count == 0 || !next.ended {
                    break;
                }
            }
        });
        head.cursor += used as u64;
        made
    }

    /// Lets `next` carry on with the splices and the resampling of a track that has ended.
    pub fn join(&mut self, mut ended: Playhead, next: &mut Playhead) {
        if let (Some(ended), Some(next)) = (ended.splicing, &mut next.splicing) {
            next.debt = ended.debt;
            next.rest = ended.rest;
        }
        if ended.rate != next.rate {
            return;
        }
        let Some(mut phase) = ended.phase else { return };
        // When the rate goes down, the last frames may lie between two frames of output.
        ended.cursor += phase.consume(ended.available()) as u64;
        next.phase = Some(phase);
        next.joined = true;
        let Some(mut lead_in) = self.get(next.id).map(|track| std::mem::take(&mut track.lead_in)) else {
            return;
        };
        if let Some(track) = self.get(ended.id) {
            track.peek_past(&ended, &mut filling(&mut lead_in));
        }
        if let Some(track) = self.get(next.id) {
            track.lead_in = lead_in;
        }
    }
}

/// A sink that lays its pieces end to end in `out`.
pub(super) fn filling(out: &mut [Frame]) -> impl FnMut(&[Frame]) {
    let mut done = 0;
    move |piece| {
        out[done..done + piece.len()].copy_from_slice(piece);
        done += piece.len();
    }
}
