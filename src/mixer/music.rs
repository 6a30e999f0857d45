//! The music: a line-up of tracks played end to end, and those that are fading out beside it.

use super::equaliser::EqualiserStage;
use super::playhead::{Join, Playhead, TrackSupply};
use super::track::MixerTracks;
use super::{Happening, Pace, PlayId, Reporter};
use crate::audio::{DECLICK, Frame, Ramp, SILENCE, Speed, rescale};

/// The track that plays, 64 short ones and a long one after them.
pub const MAX_LINED_UP: usize = 66;
const MAX_FADING: usize = 16;
pub(super) const MAX_TRACKS: usize = MAX_LINED_UP + MAX_FADING;
const UNBOUNDED: usize = usize::MAX;

#[derive(Clone)]
pub(super) struct MusicMix {
    /// The first is the lead: the one that plays.
    lineup: Vec<Playhead>,
    fading: Vec<Playhead>,
    /// Closes for a pause. Once it is shut, the tracks stand still.
    gate: Ramp,
    /// Whether the lead plays in the span that was prepared.
    lead_plays: bool,
    /// Set by a skip or a seek while the gate closes: the new lead waits for it to open again.
    lead_waits: bool,
    declick: usize,
    rate: u32,
    speed: Speed,
    pub equaliser: EqualiserStage,
    pub volume: Ramp,
    pub crossfade: u64,
    pub limit: Option<u64>,
}

/// What the lead does next.
#[derive(Clone, Copy)]
enum LeadStep {
    Play(usize),
    /// Nothing, until it is known what follows it.
    AwaitNext,
    /// The next track starts, and the two sound together for so many frames.
    CrossfadeOver {
        frames: usize,
        join: Option<Join>,
    },
}

impl MusicMix {
    pub fn new(rate: u32) -> Self {
        Self {
            lineup: Vec::with_capacity(MAX_LINED_UP),
            fading: Vec::with_capacity(MAX_FADING),
            gate: Ramp::steady(1.0),
            lead_plays: false,
            lead_waits: false,
            declick: DECLICK.frames(rate) as usize,
            rate,
            speed: Speed::NORMAL,
            equaliser: EqualiserStage::new(),
            volume: Ramp::steady(1.0),
            crossfade: 0,
            limit: None,
        }
    }

    /// Becomes a copy of `other` without touching the heap.
    pub fn copy_from(&mut self, other: &Self) {
        let Self {
            lineup,
            fading,
            equaliser,
            gate,
            lead_plays,
            lead_waits,
            speed,
            volume,
            crossfade,
            limit,
            declick: _,
            rate: _,
        } = other;
        self.lineup.clone_from(lineup);
        self.fading.clone_from(fading);
        self.equaliser.copy_from(equaliser);
        self.gate = *gate;
        self.lead_plays = *lead_plays;
        self.lead_waits = *lead_waits;
        self.speed = *speed;
        self.volume = *volume;
        self.crossfade = *crossfade;
        self.limit = *limit;
    }

    /// It must hold no track, as those are resampled for one rate.
    pub fn change_rate(&mut self, rate: u32) {
        let before = std::mem::replace(&mut self.rate, rate);
        self.declick = DECLICK.frames(rate) as usize;
        self.gate.rescale(before, rate);
        self.volume.rescale(before, rate);
        self.crossfade = rescale(self.crossfade, before, rate);
        // A limit that came to 0 here would never be reported.
        self.limit = self.limit.map(|frames| rescale(frames, before, rate).max(frames.min(1)));
        self.equaliser.finish_fade();
    }

    pub fn lists(&mut self) -> [&mut Vec<Playhead>; 2] {
        [&mut self.lineup, &mut self.fading]
    }

    pub fn playheads(&mut self) -> impl Iterator<Item = &mut Playhead> {
        self.lineup.iter_mut().chain(&mut self.fading)
    }

    pub fn append(&mut self, mut track: Playhead, reporter: &mut Reporter) {
        if self.lineup.len() < MAX_LINED_UP {
            track.renew_speed(self.speed, self.rate, reporter);
            self.lineup.push(track);
        } else {
            reporter.send(Happening::TrackEnded { track: track.id, by_itself: false });
        }
    }

    pub fn withdraw(&mut self, id: PlayId, fade: u64, reporter: &mut Reporter) {
        if let Some(place) = self.lineup.iter().position(|track| track.id == id) {
            let track = self.lineup.remove(place);
            self.lead_waits |= place == 0 && self.gate.target() == 0.0;
            if !track.started {
                return reporter.send(Happening::TrackEnded { track: track.id, by_itself: false });
            }
            self.let_fade(track, reporter);
        }
        if let Some(track) = self.fading.iter_mut().find(|track| track.id == id) {
            // A fade that is under way is only ever shortened.
            if track.presence.target() > 0.0 || fade < track.presence.remaining() as u64 {
                track.presence.glide(0.0, fade);
            }
            track.withdrawn = true;
        }
    }

    fn let_fade(&mut self, track: Playhead, reporter: &mut Reporter) {
        if self.fading.len() == MAX_FADING {
            reporter.send(Happening::TrackEnded { track: self.fading.remove(0).id, by_itself: false });
        }
        self.fading.push(track);
    }

    pub fn set_gain(&mut self, id: PlayId, gain: f32, fade: u64) {
        if let Some(track) = self.lineup.iter_mut().find(|track| track.id == id) {
            track.gain.glide(gain, if track.started { fade } else { 0 });
        }
    }

    pub fn fade_to_end(&mut self, id: PlayId, end: u64, fade: u64) {
        if let Some(track) = self.lineup.iter_mut().find(|track| track.id == id) {
            track.fade_to_end(end, fade, self.declick as u64);
        }
    }

    pub fn await_next(&mut self, id: PlayId, played: Option<u64>) {
        if let Some(track) = self.lineup.iter_mut().find(|track| track.id == id) {
            track.awaits_next_at = played;
        }
    }

    pub fn set_speed(&mut self, speed: Speed, reporter: &mut Reporter) {
        let rate = self.rate;
        self.speed = speed;
        for track in self.playheads() {
            track.renew_speed(speed, rate, reporter);
        }
    }

    pub fn set_own_speed(&mut self, id: PlayId, speed: Speed, reporter: &mut Reporter) {
        if let Some(track) = self.playheads().find(|track| track.id == id) {
            track.own_speed = Some(speed);
        }
        self.set_speed(self.speed, reporter);
    }

    pub fn set_paused(&mut self, paused: bool, fade: u64) {
        self.gate.glide(if paused { 0.0 } else { 1.0 }, fade);
        self.lead_waits &= paused;
    }

    pub fn hand_over_pause(&mut self) {
        let gate = std::mem::replace(&mut self.gate, Ramp::steady(1.0));
        for track in self.playheads().filter(|track| track.started) {
            let level = gate.value() * track.gate.value();
            let frames = if track.gate.is_moving() { track.gate.remaining() } else { usize::MAX };
            track.gate = Ramp::between(level, 0.0, gate.remaining().min(frames) as u64);
        }
        self.lead_waits = false;
    }

    fn stands_still(&self) -> bool {
        self.gate.rests_at(0.0) || self.limit == Some(0)
    }

    /// Starts whatever is due, and returns how many frames can be mixed before something else is.
    /// `None` asks the caller to wait for a decoder.
    pub fn prepare(
        &mut self,
        pace: Pace,
        tracks: &mut MixerTracks,
        reporter: &mut Reporter,
    ) -> Option<usize> {
        self.lead_plays = false;
        if self.stands_still() {
            if let Some(lead) = self.lineup.first_mut() {
                lead.set_moving(false, reporter);
            }
            return Some(UNBOUNDED);
        }
        let mut span = if self.lead_waits { UNBOUNDED } else { self.prepare_lead(pace, tracks, reporter)? };
        span = span.min(self.equaliser.prepare());
        for track in &mut self.fading {
            // In real time, nothing waits for a track that fades out.
            span = span.min(tracks.splice(track, if pace.is_exact() { pace } else { Pace::Live })?);
            match track.supply().ready {
                0 if pace.is_exact() && !track.is_over() => return None,
                0 => span = span.min(track.fade_left()),
                ready => span = span.min(track.fade_left()).min(ready),
            }
        }
        if self.gate.is_moving() {
            span = span.min(self.gate.remaining());
        }
        Some(self.limit.map_or(span, |frames| frames.min(span as u64) as usize))
    }

    fn prepare_lead(
        &mut self,
        pace: Pace,
        tracks: &mut MixerTracks,
        reporter: &mut Reporter,
    ) -> Option<usize> {
        while let Some((lead, following)) = self.lineup.split_first_mut() {
            let unspliced = tracks.splice(lead, pace)?;
            let supply = lead.supply_before(following, pace);
            if supply.left == Some(0) {
                lead.set_moving(true, reporter);
                self.end_lead(tracks, reporter);
                continue;
            }
            let supply = TrackSupply { ready: lead.ration(supply, pace, self.declick, reporter), ..supply };
            let next = following.first();
            let step = fitted_step(lead, supply, next, self.declick, pace)
                .unwrap_or_else(|| next_step(lead, supply, next, self.crossfade as usize, pace));
            match step {
                LeadStep::AwaitNext => {
                    // The player opens the next track only once this one has started.
                    lead.set_moving(true, reporter);
                    return None;
                }
                LeadStep::Play(0) if pace != Pace::Live => return None,
                LeadStep::Play(0) => {
                    lead.set_moving(false, reporter);
                    return Some(UNBOUNDED);
                }
                LeadStep::Play(frames) => {
                    lead.set_moving(true, reporter);
                    self.lead_plays = true;
                    return Some(frames.min(unspliced));
                }
                LeadStep::CrossfadeOver { frames, join } => {
                    lead.set_moving(true, reporter);
                    if pace.is_exact() && !lead.has_reported_crossfade {
                        lead.has_reported_crossfade = true;
                        let frames = reporter.timebase.player_length(frames as u64);
                        reporter.send(Happening::CrossfadeDue { track: lead.id, frames });
                        return None;
                    }
                    if let Some(join) = join {
                        lead.die_away(join, self.declick as u64);
                    } else {
                        lead.presence.glide(0.0, frames as u64);
                        following[0].presence = Ramp::between(0.0, 1.0, frames as u64);
                    }
                    let outgoing = self.lineup.remove(0);
                    self.let_fade(outgoing, reporter);
                }
            }
        }
        match pace {
            Pace::Exact { more_coming: true } => None,
            _ => Some(UNBOUNDED),
        }
    }

    fn end_lead(&mut self, tracks: &mut MixerTracks, reporter: &mut Reporter) {
        let track = self.lineup.remove(0);
        if let Some(next) = self.lineup.first_mut() {
            tracks.join(track, next);
        }
        reporter.send(Happening::TrackEnded { track: track.id, by_itself: true });
    }

    /// Overwrites `out` with the span that was prepared.
    pub fn mix(&mut self, tracks: &mut MixerTracks, out: &mut [Frame], scratch: &mut [Frame]) {
        match self.lineup.split_first_mut() {
            Some((lead, following)) if self.lead_plays => {
                tracks.read(lead, following, out);
                lead.shape(out);
            }
            _ => out.fill(SILENCE),
        }
        if !self.stands_still() {
            for track in &mut self.fading {
                if track.supply().ready < out.len() {
                    track.miss(out.len());
                    continue;
                }
                tracks.read(track, &[], scratch);
                track.shape(scratch);
                for (sum, sample) in out.as_flattened_mut().iter_mut().zip(scratch.as_flattened()) {
                    *sum += sample;
                }
            }
            self.equaliser.apply(out, scratch);
        }
        self.gate.apply(out);
        self.volume.apply(out);
        self.count_toward_limit(out.len());
    }

    /// Moves past the span that was prepared.
    pub fn pass_over(&mut self, frames: usize) {
        if self.lead_plays
            && let Some(lead) = self.lineup.first_mut()
        {
            lead.pass_over(frames);
        }
        if !self.stands_still() {
            for track in &mut self.fading {
                track.pass_over(frames);
            }
        }
        self.equaliser.finish_fade();
        self.gate.advance(frames);
        self.volume.advance(frames);
        self.count_toward_limit(frames);
    }

    fn count_toward_limit(&mut self, frames: usize) {
        if self.lead_plays
            && let Some(limit) = &mut self.limit
        {
            *limit -= frames as u64;
        }
    }

    /// Hands back the tracks that are over.
    pub fn retire(&mut self, tracks: &mut MixerTracks, reporter: &mut Reporter) {
        let still = self.stands_still();
        let over = |track: &mut Playhead| {
            track.is_over()
                || track.is_cut_off()
                || track.presence.rests_at(0.0)
                || track.gate.rests_at(0.0)
                || still && track.withdrawn
        };
        for track in self.fading.extract_if(.., over) {
            let by_itself = !track.withdrawn;
            reporter.send(Happening::TrackEnded { track: track.id, by_itself });
        }
        if std::mem::take(&mut self.lead_plays) {
            if self.lineup.first().is_some_and(|lead| lead.is_over()) {
                self.end_lead(tracks, reporter);
            }
            if self.limit == Some(0) {
                reporter.send(Happening::LimitReached);
            }
        }
    }

    pub fn finish_fades(&mut self) {
        self.gate.finish();
        self.volume.finish();
        for track in self.fading.iter_mut().filter(|track| track.withdrawn) {
            track.presence.finish();
        }
    }
}

/// Like `next_step`, for a lead whose join with the next track is fitted, or may yet be.
fn fitted_step(
    lead: &Playhead,
    supply: TrackSupply,
    next: Option<&Playhead>,
    declick: usize,
    pace: Pace,
) -> Option<LeadStep> {
    let Some(next) = next else {
        if pace != (Pace::Exact { more_coming: true }) {
            return None;
        }
        return Some(match lead.frames_until(lead.awaits_next_at?) {
            0 => LeadStep::AwaitNext,
            frames => LeadStep::Play(frames.min(supply.ready)),
        });
    };
    let join = next.join.filter(|join| join.after == lead.id)?;
    Some(match lead.frames_until(join.start).max(lead.presence.remaining()) {
        0 => LeadStep::CrossfadeOver { frames: lead.frames_until(join.end).max(declick), join: Some(join) },
        frames => LeadStep::Play(frames.min(supply.ready)),
    })
}

/// How far the lead can play before a crossfade has to be considered again.
///
/// A crossfade is timed from the end mark. A track shorter than the fade gives half its length to
/// each join, and a track's fade in finishes before its fade out starts.
fn next_step(
    lead: &Playhead,
    supply: TrackSupply,
    next: Option<&Playhead>,
    crossfade: usize,
    pace: Pace,
) -> LeadStep {
    let freely = LeadStep::Play(supply.ready);
    if crossfade == 0 || !lead.overlaps {
        return freely;
    }
    // Until the facts are in, an exact pace stays out of the frames that might be overlapped.
    let clear = lead.lasts(supply.ready).saturating_sub(crossfade).min(supply.ready);
    let undecided = if pace.is_exact() { LeadStep::Play(clear) } else { freely };
    let Some(left) = supply.left.map(|left| lead.lasts(left)) else { return undecided };
    let next = match next {
        Some(next) if next.overlaps => {
            let TrackSupply { ready, left } = next.supply();
            TrackSupply { ready: next.lasts(ready), left: left.map(|left| next.lasts(left)) }
        }
        None if pace == (Pace::Exact { more_coming: true }) => return undecided,
        _ => return freely,
    };
    let needed = if pace.is_exact() { crossfade } else { 1 };
    if next.left.is_none() && next.ready < needed {
        return undecided;
    }
    let share = |length: usize| if length >= crossfade { crossfade } else { length / 2 };
    let overlap = share(lead.elapsed() + left).min(next.left.map_or(crossfade, share));
    match left.saturating_sub(overlap).max(lead.presence.remaining()) {
        0 => LeadStep::CrossfadeOver { frames: left, join: None },
        frames => LeadStep::Play(frames.min(supply.ready)),
    }
}
