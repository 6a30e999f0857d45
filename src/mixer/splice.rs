//! Speed with the pitch kept, by splices (WSOLA).
//!
//! A track always plays at its own rate. Every few hundredths of a second its cursor jumps, to the place
//! near the due one where the sound is most alike, and the old place fades into the new. No jump
//! crosses the end of a track, so joins stay as they are. What is owed carries over to the next one.
//!
//! A jump over a beat would drop it, and a jump back would double it. So a jump stops short of a beat,
//! or waits until the beat has been heard, and the jumps after it make up the time.

use super::onset::{Peek, find_onsets};
use crate::audio::{Frame, SILENCE, Speed, Time, rescale};

const OVERLAP: Time = Time::millis(12);
/// The search goes this far to either side, so that it holds a period of the lowest voices.
const LEEWAY: Time = Time::millis(8);
/// Longer jumps drop or double whole consonants, and more splices make music rough.
const USUAL_JUMP_MILLIS: u64 = 20;
const MIN_HOP_MILLIS: u64 = 24;
const MAX_HOP_MILLIS: u64 = 80;
/// A track that could not keep up does not make up for more than this.
const MAX_DEBT: Time = Time::millis(300);
/// How far behind its cursor a splice may read.
const LOOK_BACK: Time = Time::millis(120);
/// What a ring keeps behind a cursor that jumps: more than `LOOK_BACK`, and the debt either way.
const SLACK: Time = Time::millis(800);

/// So much of a beat is heard before a jump ahead.
const ATTACK: Time = Time::millis(8);
/// So much of a beat is never heard twice.
const BODY: Time = Time::millis(24);
/// A jump that is cut shorter than this by a beat is not worth its splice.
const MIN_JUMP: Time = Time::millis(4);
/// A jump aims at most this much further than usual, as sounds that lie further apart are less alike.
const CATCH_UP: Time = Time::millis(4);
/// A jump ahead does go further where the track would stay later than this, in the listener's time.
const MAX_LEFT_OWING: Time = Time::millis(20);
/// Beats too dense to keep are given up once they would be this late, in the listener's time.
const MAX_LATE: Time = Time::millis(30);
/// They are also given up once a slowed track is this far ahead, in its own time.
const MAX_AHEAD: Time = Time::millis(45);

/// Above this rate, the search looks at every second frame, or third.
const SEARCH_RATE: u32 = 50_000;
const MAX_OVERLAP: usize = 12 * SEARCH_RATE as usize / 1000;
const MAX_WINDOW: usize = 29 * SEARCH_RATE as usize / 1000;
/// The first pass of the search takes sums of this many frames.
const COARSE: usize = 4;

/// How many more frames a ring has to hold behind a cursor that jumps, for the mixer to go back by `rewind`.
pub fn extra_past(speed: Speed, rewind: u64, rate: u32) -> u64 {
    speed.covers(rewind).saturating_sub(rewind) + SLACK.frames(rate)
}

/// Where a track stands between two splices.
#[derive(Clone, Copy)]
pub(super) struct Splicing {
    pub speed: Speed,
    output_rate: u32,
    /// How far the cursor is behind where it is due, in thousandths of a frame of the output.
    pub debt: i64,
    /// The frames of output until the next splice.
    pub rest: usize,
    /// The frames for which the old place is still heard, and where that lies from the cursor.
    pub fading: usize,
    pub trail: i64,
    /// The first frame of the ring that is sure to be there still.
    floor: u64,
}

/// Where a jump may land. All are in frames of the ring.
pub(super) struct JumpSearch {
    pub first: u64,
    pub last: u64,
    /// How many frames have to be alike.
    pub overlap: u64,
}

/// What to do when a splice is due.
pub(super) enum SpliceDecision {
    Jump(JumpSearch),
    /// A beat is in the way for so many frames of the ring.
    Wait(u64),
}

impl Splicing {
    pub fn new(speed: Speed, output_rate: u32, cursor: u64) -> Self {
        let mut splicing = Self { speed, output_rate, debt: 0, rest: 0, fading: 0, trail: 0, floor: cursor };
        splicing.rest = splicing.hop() / 2;
        splicing
    }

    pub fn change_speed(&mut self, speed: Speed) {
        self.speed = speed;
        self.rest = self.fading;
    }

    fn hop(&self) -> usize {
        let millis = 1000 * USUAL_JUMP_MILLIS / self.gain_per_frame().unsigned_abs().max(1);
        Time::millis(millis.clamp(MIN_HOP_MILLIS, MAX_HOP_MILLIS)).frames(self.output_rate) as usize
    }

    fn gain_per_frame(&self) -> i64 {
        self.speed.thousandths() as i64 - 1000
    }

    fn overlap(&self) -> usize {
        OVERLAP.frames(self.output_rate) as usize
    }

    pub fn is_due(&self) -> bool {
        self.rest == 0 && self.speed != Speed::NORMAL
    }

    /// How many frames of output can be made before something changes.
    pub fn span(&self) -> usize {
        match (self.fading, self.speed) {
            (0, Speed::NORMAL) => usize::MAX,
            (0, _) => self.rest,
            (fading, _) => fading,
        }
    }

    /// The frames of output that so many of the track will take. It falls by one with each that is made.
    pub fn takes(&self, frames: usize) -> usize {
        (1000 * frames as i64 - self.debt).max(0) as usize / self.speed.thousandths() as usize
    }

    /// It aims so that the middle of the next stretch is on time, as far as one jump may go.
    pub fn search(&self, cursor: u64, rate: u32) -> JumpSearch {
        let owed = self.ring_frames(self.debt + self.gain_per_frame() * self.hop() as i64 / 2, rate);
        let usual = self.ring_frames(self.gain_per_frame().abs() * self.hop() as i64, rate);
        let least = Time::millis(USUAL_JUMP_MILLIS).frames(rate) as i64;
        let most = usual.max(least) + CATCH_UP.frames(rate) as i64;
        let overdue = owed - self.speed.covers(MAX_LEFT_OWING.frames(rate)) as i64;
        let aim = cursor.saturating_add_signed(owed.clamp(-most, most).max(overdue));
        let first = aim.saturating_sub(LEEWAY.frames(rate)).max(self.floor);
        JumpSearch { first, last: first + 2 * LEEWAY.frames(rate), overlap: OVERLAP.frames(rate) }
    }

    /// Keeps the jump and its fade clear of beats. It reads no further ahead than the search would.
    pub fn plan(&self, search: JumpSearch, cursor: u64, rate: u32, peek: &mut impl Peek) -> SpliceDecision {
        if search.first.midpoint(search.last) >= cursor {
            self.plan_ahead(search, cursor, rate, peek)
        } else {
            self.plan_back(search, cursor, rate, peek)
        }
    }

    fn plan_ahead(&self, search: JumpSearch, cursor: u64, rate: u32, peek: &mut impl Peek) -> SpliceDecision {
        let due = cursor.saturating_add_signed(self.ring_frames(self.debt, rate));
        let too_late = due.saturating_sub(self.speed.covers(MAX_LATE.frames(rate)));
        let from = (cursor + 1).saturating_sub(ATTACK.frames(rate)).max(too_late);
        let mut first_beat = None;
        find_onsets(from..search.last + search.overlap, self.floor, rate, peek, |onset| {
            first_beat.get_or_insert(onset);
        });
        let Some(beat) = first_beat else { return SpliceDecision::Jump(search) };
        // In silence one place is as good as another, so the jump goes right up to the beat.
        let search = if beat.follows_silence { JumpSearch { first: search.last, ..search } } else { search };
        let first = beat.frame.saturating_sub(search.overlap + search.width());
        if first >= cursor + MIN_JUMP.frames(rate) {
            SpliceDecision::Jump(search.moved_to(first))
        } else {
            SpliceDecision::Wait(beat.frame + ATTACK.frames(rate) - cursor)
        }
    }

    fn plan_back(&self, search: JumpSearch, cursor: u64, rate: u32, peek: &mut impl Peek) -> SpliceDecision {
        if self.ring_frames(-self.debt, rate) > MAX_AHEAD.frames(rate) as i64 {
            return SpliceDecision::Jump(search);
        }
        let from = search.first.saturating_sub(BODY.frames(rate));
        let mut last_beat = None;
        find_onsets(from..cursor + search.overlap, self.floor, rate, peek, |onset| last_beat = Some(onset));
        let Some(beat) = last_beat else { return SpliceDecision::Jump(search) };
        let first = beat.frame + BODY.frames(rate);
        let clear = first + search.width() + MIN_JUMP.frames(rate);
        if cursor >= clear {
            SpliceDecision::Jump(search.moved_to(first))
        } else {
            SpliceDecision::Wait(clear - cursor)
        }
    }

    fn ring_frames(&self, debt: i64, rate: u32) -> i64 {
        debt / 1000 * i64::from(rate) / i64::from(self.output_rate)
    }

    /// Puts the splice off by so many frames of the ring.
    pub fn wait(&mut self, frames: u64, rate: u32) {
        self.rest = rescale(frames, rate, self.output_rate) as usize + 1;
    }

    /// Starts the next stretch, after a jump by so many frames of the ring.
    pub fn go_on(&mut self, cursor: u64, jump: i64, rate: u32) {
        let most = 1000 * MAX_DEBT.frames(self.output_rate) as i64;
        self.debt -= jump.signum() * rescale(1000 * jump.unsigned_abs(), rate, self.output_rate) as i64;
        self.debt = self.debt.clamp(-most, most);
        self.rest = self.hop();
        // Jumps are short, so a track that is still off its time after one makes up for it with more of them.
        if jump.signum() * self.debt > 0 {
            self.rest = (self.rest / 2).max(self.overlap());
        }
        self.fading = if jump == 0 { 0 } else { self.overlap() };
        self.trail = -jump;
        self.floor = self.floor.max(cursor.saturating_sub(LOOK_BACK.frames(rate)));
    }

    /// Fades from `old` into the frames of `out`.
    pub fn blend(&self, old: &[Frame], out: &mut [Frame]) {
        let length = self.overlap();
        for ((new, old), index) in out.iter_mut().zip(old).zip(length - self.fading..) {
            let way = (index as f32 + 0.5) / length as f32;
            let share = way * way * (3.0 - 2.0 * way);
            *new = [0, 1].map(|side| old[side] + (new[side] - old[side]) * share);
        }
    }

    pub fn advance(&mut self, frames: usize) {
        self.debt += self.gain_per_frame() * frames as i64;
        self.rest = self.rest.saturating_sub(frames);
        self.fading = self.fading.saturating_sub(frames);
    }
}

impl JumpSearch {
    fn width(&self) -> u64 {
        self.last - self.first
    }

    /// It keeps its width, so that it still holds a period of the sound.
    fn moved_to(self, first: u64) -> Self {
        Self { first, last: first + self.width(), ..self }
    }

    /// The place whose frames are most like those at the cursor.
    pub fn best(&self, cursor: u64, rate: u32, peek: &mut impl Peek) -> u64 {
        let stride = rate.div_ceil(SEARCH_RATE) as usize;
        let mut model = [SILENCE; MAX_OVERLAP];
        let mut window = [SILENCE; MAX_WINDOW];
        let mut gather = |frames, out: &mut [Frame]| {
            let mut seen = 0_usize;
            let mut count = 0;
            peek(frames, &mut |piece| {
                let wanted = piece.iter().skip(seen.next_multiple_of(stride) - seen).step_by(stride);
                for (slot, frame) in out[count..].iter_mut().zip(wanted) {
                    *slot = *frame;
                    count += 1;
                }
                seen += piece.len();
            });
            count
        };
        let overlap = gather(cursor..cursor + self.overlap, &mut model);
        let whole = gather(self.first..self.last + self.overlap, &mut window);
        let model = &model[..overlap];
        let window = &window[..whole];

        let mut rough_model = [SILENCE; MAX_OVERLAP / COARSE];
        let mut rough_window = [SILENCE; MAX_WINDOW / COARSE];
        let rough_model = sums(model, &mut rough_model);
        let rough_window = sums(window, &mut rough_window);
        let near = COARSE * likest(rough_model, rough_window, 0..usize::MAX);
        let found =
            self.first + (stride * likest(model, window, near.saturating_sub(COARSE)..near + COARSE)) as u64;
        found.min(self.last)
    }
}

fn sums<'a>(frames: &[Frame], out: &'a mut [Frame]) -> &'a [Frame] {
    let sum = |run: &[Frame; COARSE]| [0, 1].map(|side| run.iter().map(|frame| frame[side]).sum());
    let (runs, _) = frames.as_chunks();
    for (slot, run) in out.iter_mut().zip(runs) {
        *slot = sum(run);
    }
    &out[..runs.len().min(out.len())]
}

/// Of some places in the window, the one where it differs least from the model.
fn likest(model: &[Frame], window: &[Frame], places: std::ops::Range<usize>) -> usize {
    const LANES: usize = 16;
    let difference = |place: usize| {
        let [one, other] =
            [model, &window[place..]].map(|frames| frames.as_flattened().as_chunks::<LANES>().0);
        let mut sums = [0.0; LANES];
        for (one, other) in one.iter().zip(other) {
            for ((sum, one), other) in sums.iter_mut().zip(one).zip(other) {
                *sum += (one - other) * (one - other);
            }
        }
        (sums.iter().sum::<f32>(), place)
    };
    let places = places.start..places.end.min((window.len() + 1).saturating_sub(model.len()));
    places.map(difference).min_by(|one, other| one.0.total_cmp(&other.0)).map_or(0, |(_, place)| place)
}
