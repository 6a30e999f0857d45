//! Where one track stands in the mixer: a small value that can be copied, and gone back to.

use std::f32::consts::FRAC_PI_2;

use super::splice::Splicing;
use super::{Happening, Pace, PlayId, Reporter, Timebase};
use crate::audio::{Frame, Phase, Ramp, Speed};

/// A crossfade that is fitted to its two tracks. The later one comes in at its full level.
#[derive(Clone, Copy)]
pub struct Join {
    pub after: PlayId,
    /// How far `after` has played, in its own time, when the later track starts.
    pub start: u64,
    /// Likewise when `after` begins to fade, and when it is over.
    pub fade: u64,
    pub end: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Playhead {
    pub id: PlayId,
    pub rate: u32,
    pub phase: Option<Phase>,
    /// The next frame of the ring.
    pub cursor: u64,
    /// What the last look at the ring found. They are kept so that mixing again gives the same.
    pub written: u64,
    pub ended: bool,
    /// Whether its resampling carries on from the track before.
    pub joined: bool,
    pub gain: Ramp,
    /// From 0 (absent) to 1, heard through a sine so that opposite fades keep their power.
    pub presence: Ramp,
    /// The fade of a pause that it has taken over from the music.
    pub gate: Ramp,
    /// Goes to 0 when the ring runs dry, and back once `refill` frames are ready.
    flow: Ramp,
    refill: usize,
    /// The counts of `played` between which it fades out for good.
    last_fade: Option<(u64, u64)>,
    /// Whether a crossfade may overlap it.
    pub overlaps: bool,
    /// How it follows the track before it, if that is fitted.
    pub join: Option<Join>,
    /// The count of `played` from which the next track might have to start.
    pub awaits_next_at: Option<u64>,
    /// The count of `played` at which it is over, once the next has started at a fitted join.
    cut_at: Option<u64>,
    /// Without one it follows the music's speed.
    pub own_speed: Option<Speed>,
    /// It has this once its speed has been other than 1.
    pub splicing: Option<Splicing>,
    /// How far it has come in its own time, in thousandths of a frame of the output.
    travelled: u64,
    pub started: bool,
    pub withdrawn: bool,
    pub has_reported_crossfade: bool,
    moving: bool,
}

/// What a track can give, in frames of output.
#[derive(Clone, Copy)]
pub(super) struct TrackSupply {
    pub ready: usize,
    /// Known once the ring has its end mark.
    pub left: Option<usize>,
}

impl Playhead {
    pub fn new(id: PlayId, rate: u32, phase: Option<Phase>, refill: usize) -> Self {
        Self {
            id,
            rate,
            phase,
            cursor: 0,
            written: 0,
            ended: false,
            joined: false,
            gain: Ramp::steady(1.0),
            presence: Ramp::steady(1.0),
            gate: Ramp::steady(1.0),
            flow: Ramp::steady(1.0),
            refill,
            last_fade: None,
            overlaps: true,
            join: None,
            awaits_next_at: None,
            cut_at: None,
            own_speed: None,
            splicing: None,
            travelled: 0,
            started: false,
            withdrawn: false,
            has_reported_crossfade: false,
            moving: false,
        }
    }

    /// For one that has yet to start, whose treatment is in the player's frames.
    pub fn in_output_frames(self, timebase: Timebase) -> Self {
        let join = self.join.map(|join| {
            let [start, fade, end] = [join.start, join.fade, join.end].map(|at| timebase.output_length(at));
            Join { start, fade, end, ..join }
        });
        Self { presence: timebase.output_ramp(self.presence), join, ..self }
    }

    fn speed(&self) -> Speed {
        self.splicing.map_or(Speed::NORMAL, |splicing| splicing.speed)
    }

    /// Takes up its own speed, or with none the music's.
    pub fn renew_speed(&mut self, music_speed: Speed, output_rate: u32, reporter: &mut Reporter) {
        let speed = self.own_speed.unwrap_or(music_speed);
        if speed != self.speed() {
            match &mut self.splicing {
                Some(splicing) if self.started => splicing.change_speed(speed),
                // How early a track was lined up is chance, so the speeds before its start leave no trace.
                _ if speed == Speed::NORMAL => self.splicing = None,
                _ => self.splicing = Some(Splicing::new(speed, output_rate, self.cursor)),
            }
            if self.moving {
                self.report_flow(reporter);
            }
        }
    }

    fn played(&self) -> u64 {
        self.travelled / 1000
    }

    /// The frames of output that it would have taken to come this far at the present speed.
    pub fn elapsed(&self) -> usize {
        (self.travelled / self.speed().thousandths()) as usize
    }

    /// The frames of output that a part of its supply will last, with its splices.
    pub fn lasts(&self, frames: usize) -> usize {
        self.splicing.map_or(frames, |splicing| splicing.takes(frames))
    }

    /// The frames until a track that fades out is silent.
    pub fn fade_left(&self) -> usize {
        let closing = [self.presence, self.gate].into_iter().filter(|ramp| ramp.target() == 0.0);
        let cut = self.cut_at.map(|played| self.frames_until(played));
        closing.map(|ramp| ramp.remaining()).chain(cut).min().unwrap_or(usize::MAX)
    }

    /// The frames of output until it has played so far.
    pub fn frames_until(&self, played: u64) -> usize {
        let left = played.saturating_mul(1000).saturating_sub(self.travelled);
        usize::try_from(left.div_ceil(self.speed().thousandths())).unwrap_or(usize::MAX)
    }

    /// Fades out under the next track. After a seek or a late edit, the join's places may lie behind it.
    pub fn die_away(&mut self, join: Join, declick: u64) {
        let fade = join.fade.max(self.played());
        let end = join.end.max(fade + declick);
        self.fade_to_end(end, end - fade, declick);
        self.cut_at = Some(end);
    }

    pub fn is_cut_off(&self) -> bool {
        self.cut_at.is_some_and(|played| self.played() >= played)
    }

    /// In frames of the ring.
    pub fn available(&self) -> usize {
        (self.written - self.cursor) as usize
    }

    fn output_within(&self, input: usize) -> usize {
        self.phase.map_or(input, |phase| phase.output_within(input))
    }

    pub fn supply(&self) -> TrackSupply {
        if self.ended {
            let left = self.output_within(self.available());
            return TrackSupply { ready: left, left: Some(left) };
        }
        // At least one frame is held back, so that the end is always found with the last frame.
        let held = self.phase.map_or(1, |phase| phase.reach);
        TrackSupply { ready: self.output_within(self.available().saturating_sub(held)), left: None }
    }

    /// Like `supply`, for a track whose resampler or splices will go on into `following`. At an exact pace,
    /// its last frames are not ready until it is known what they lead into.
    pub fn supply_before(&self, following: &[Self], pace: Pace) -> TrackSupply {
        let supply = self.supply();
        let reach = self.phase.map(|phase| phase.reach).or(self.splicing.map(|_| 1));
        let (Some(reach), Some(_)) = (reach, supply.left) else { return supply };
        let mut missing = reach;
        let mut undecided = pace == Pace::Exact { more_coming: true };
        for next in following {
            missing = missing.saturating_sub(next.available());
            if next.rate != self.rate || missing == 0 || !next.ended {
                undecided = pace.is_exact() && next.rate == self.rate && missing > 0;
                break;
            }
        }
        let held = if undecided { reach } else { 0 };
        TrackSupply { ready: self.output_within(self.available().saturating_sub(held)), ..supply }
    }

    /// How much of its supply it may play. In real time it keeps `declick` frames back, and when the
    /// ring runs dry it fades out over those, waits for its refill, and fades in.
    pub fn ration(
        &mut self,
        supply: TrackSupply,
        pace: Pace,
        declick: usize,
        reporter: &mut Reporter,
    ) -> usize {
        if self.flow.target() == 0.0 {
            if self.flow.is_moving() {
                return self.flow.remaining().min(supply.ready);
            }
            if !self.ended && supply.ready <= self.refill.max(declick) {
                return 0;
            }
            self.flow.glide(1.0, declick as u64);
        }
        if self.ended {
            return supply.ready;
        }
        // The frames of a fade are kept back for as long as more may come.
        if supply.ready > declick || pace != Pace::Live || !self.started {
            return supply.ready.saturating_sub(declick);
        }
        self.flow.glide(0.0, supply.ready as u64);
        reporter.send(Happening::Underrun);
        supply.ready
    }

    pub fn is_over(&self) -> bool {
        self.ended && self.output_within(self.available()) == 0
    }

    pub fn fade_to_end(&mut self, end: u64, fade: u64, declick: u64) {
        let level = self.level_at(self.played());
        if level < 1.0 && self.flow.target() == 1.0 {
            self.flow = Ramp::between(level * self.flow.value(), 1.0, declick);
        }
        self.last_fade =
            Some((end.saturating_sub(fade).max(self.played()), end)).filter(|(start, end)| start < end);
    }

    fn level_at(&self, played: u64) -> f32 {
        self.last_fade
            .map_or(1.0, |(start, end)| (end.saturating_sub(played) as f32 / (end - start) as f32).min(1.0))
    }

    /// Gives the frames that were just read their level.
    pub fn shape(&mut self, out: &mut [Frame]) {
        let step = self.speed().thousandths();
        if self.last_fade.is_some() {
            for (travelled, frame) in (self.travelled..).step_by(step as usize).zip(&mut *out) {
                *frame = frame.map(|sample| sample * self.level_at(travelled / 1000));
            }
        }
        self.travelled += step * out.len() as u64;
        self.gain.apply(out);
        self.flow.apply(out);
        self.gate.apply(out);
        if !self.presence.rests_at(1.0) {
            for (index, frame) in out.iter_mut().enumerate() {
                let gain = (self.presence.ahead(index) * FRAC_PI_2).sin();
                *frame = frame.map(|sample| sample * gain);
            }
            self.presence.advance(out.len());
        }
    }

    /// Lets its fades run on over frames that its decoder did not deliver in time.
    pub fn miss(&mut self, frames: usize) {
        self.presence.advance(frames);
        self.gate.advance(frames);
        self.travelled += self.speed().thousandths() * frames as u64;
    }

    /// Moves on as reading and shaping would.
    pub fn pass_over(&mut self, frames: usize) {
        let available = self.available();
        self.cursor += self.phase.as_mut().map_or(frames, |phase| phase.pass_over(frames, available)) as u64;
        self.travelled += self.speed().thousandths() * frames as u64;
        if let Some(splicing) = &mut self.splicing {
            splicing.advance(frames);
        }
        for ramp in [&mut self.gain, &mut self.flow, &mut self.gate, &mut self.presence] {
            ramp.advance(frames);
        }
    }

    /// Tells the player when the position starts or stops moving.
    pub fn set_moving(&mut self, moving: bool, reporter: &mut Reporter) {
        if std::mem::replace(&mut self.moving, moving) != moving {
            if !std::mem::replace(&mut self.started, true) {
                reporter.send(Happening::TrackStarted(self.id));
            }
            self.report_flow(reporter);
        }
    }

    fn report_flow(&self, reporter: &mut Reporter) {
        let speed = if self.moving { Some(self.speed()) } else { None };
        let played = reporter.timebase.player_length(self.played());
        reporter.send(Happening::TrackFlow { track: self.id, played, speed });
    }
}
