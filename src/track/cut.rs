//! The frames of one play of an entry: trimmed, looped and faded.
//!
//! A play runs from `start` to the end of the loop, through the loop for each further play, and on
//! to `end`. Without loop tags the loop is all of it. Positions count along that path.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Chapters, Details, Entry, FrameSource, Label, Loop, TrackOptions};
use crate::audio::{Frame, Plays, Time, seconds};
use crate::base::{Failure, Outcome, limits};
use crate::decode::{Decoder, Facts};

/// A loop up to this long is kept in memory, so a short one costs no seek for each turn.
const MAX_KEPT_FRAMES: usize = 1 << 18;
/// Turns of a kept loop are given out together until a block is this long.
const BLOCK_FRAMES: usize = 4096;
/// Stands for an end that is found only by reaching it.
const OPEN_END: u64 = u64::MAX;

pub struct Cut<Source: ?Sized = Decoder> {
    pub source: Box<Source>,
    start: u64,
    end: u64,
    loop_start: u64,
    loop_end: u64,
    plays: Plays,
    fade_in: u64,
    fade_out: u64,
    /// How often it has gone back to the start of the loop.
    turns: u64,
    /// The next frame of the source.
    cursor: u64,
    /// How far along the path the cursor is.
    played: u64,
    /// The frames from `loop_start` on, while they are few or cannot be read again.
    kept: Vec<Frame>,
    /// Frames that were read past the end of the loop, and are due after its last turn.
    overshoot: Vec<Frame>,
    /// The last frames so far of a play whose end is not known, held back to be faded.
    held: VecDeque<Frame>,
    block: Vec<Frame>,
}

impl<Source: FrameSource + ?Sized> Cut<Source> {
    pub fn new(source: Box<Source>, entry: &Entry, output_rate: u32) -> Outcome<Self> {
        Self::with_options(source, entry.options.track, entry.label.as_deref(), output_rate)
    }

    /// The options count within the label's stretch of the source.
    pub fn with_options(
        source: Box<Source>,
        options: TrackOptions,
        label: Option<&Label>,
        output_rate: u32,
    ) -> Outcome<Self> {
        let rate = source.facts().rate;
        let frames = |time: Option<Time>| time.map(|time| time.source_frames(rate, output_rate));
        let from = frames(label.and_then(|label| label.from)).unwrap_or(0);
        let to = frames(label.and_then(|label| label.to)).unwrap_or(OPEN_END);
        let start = from + frames(options.start).unwrap_or(0);
        let end = frames(options.end).map_or(OPEN_END, |end| from + end).min(to);
        if end <= start {
            return Err(Failure::new("nothing is left between its start and its end"));
        }
        let plays = options.plays.unwrap_or(Plays::ONCE);
        let mut looped = start..end;
        if plays != Plays::ONCE {
            check_loop(&*source, &looped)?;
            looped = tagged_loop(source.facts(), &looped).unwrap_or(looped);
        }
        let mut cut = Self {
            source,
            start,
            end,
            loop_start: looped.start,
            loop_end: looped.end,
            plays,
            fade_in: frames(options.fade_in).unwrap_or(0),
            fade_out: frames(options.fade_out).unwrap_or(0),
            turns: 0,
            cursor: start,
            played: 0,
            kept: Vec::new(),
            overshoot: Vec::new(),
            held: VecDeque::new(),
            block: Vec::new(),
        };
        if cut.fade_out > 0 {
            cut.measure();
        }
        if let Some(length) = cut.facts().length
            && !cut.facts().estimated
            && start > 0
            && start >= length
        {
            let end = seconds(length, rate);
            return Err(Failure::new(format!("the start is past its end, which is at {end:.3} s")));
        }
        Ok(cut)
    }

    /// Whether it leaves out the beginning of its source.
    pub fn starts_late(&self) -> bool {
        self.start > 0
    }

    fn facts(&self) -> &Facts {
        self.source.facts()
    }

    /// Makes the length exact, which may mean reading through the file.
    pub fn measure(&mut self) {
        self.source.measure_length();
    }

    pub fn details(&self) -> Details {
        let facts = self.facts().clone();
        let start = seconds(self.start, facts.rate);
        let end = self.within_source(self.end).map_or(f64::INFINITY, |end| seconds(end, facts.rate));
        let mut chapters = Chapters::within(&facts.tags, start..end);
        let is_looped_whole = self.loop_start == self.start && self.loop_end == self.end;
        if is_looped_whole && end.is_finite() {
            chapters = chapters.looped(end - start, self.plays);
        }
        Details {
            length: self.length(),
            can_seek: self.source.can_seek(),
            endless: self.is_endless(),
            chapters,
            looped: self.looped().map(Box::new),
            facts,
        }
    }

    fn looped(&self) -> Option<Loop> {
        let end = self.within_source(self.loop_end)?;
        if self.plays == Plays::ONCE || end <= self.loop_start {
            return None;
        }
        let rate = self.facts().rate;
        let more_turns = self.plays.count().map_or(f64::INFINITY, |plays| (plays - 1) as f64);
        Some(Loop { stretch: seconds(self.loop_start, rate)..seconds(end, rate), more_turns })
    }

    fn is_endless(&self) -> bool {
        self.plays == Plays::Forever || self.facts().live && self.end == OPEN_END
    }

    /// The frame, or the source's end if that comes first. `None` if both are open.
    fn within_source(&self, frame: u64) -> Option<u64> {
        let frame = frame.min(self.facts().length.unwrap_or(OPEN_END));
        if frame != OPEN_END { Some(frame) } else { None }
    }

    /// In frames of the source. It shrinks if the source ends sooner than it said.
    pub fn length(&self) -> Option<u64> {
        let turn = self.within_source(self.loop_end)?.saturating_sub(self.loop_start);
        let once = self.within_source(self.end)?.saturating_sub(self.start);
        Some(once.saturating_add(turn.saturating_mul(self.plays.count()? - 1)))
    }

    /// The length, unless it rests on an estimate.
    fn exact_length(&self) -> Option<u64> {
        if self.facts().estimated && self.facts().length.is_some() { None } else { self.length() }
    }

    /// The frames that remain, if that is known.
    pub fn remaining(&self) -> Option<u64> {
        Some(self.length()?.saturating_sub(self.played))
    }

    /// Starts the play this many frames along its path. Call it once, before `next`.
    pub fn begin(&mut self, offset: u64) -> Outcome {
        if offset > 0 && self.plays != Plays::ONCE {
            self.measure();
        }
        self.played = offset;
        self.cursor = self.start.saturating_add(offset);
        if let Some(loop_end) = self.within_source(self.loop_end)
            && self.cursor >= loop_end
            && loop_end > self.loop_start
        {
            let turn = loop_end - self.loop_start;
            let max_turns = self.plays.count().map_or(u64::MAX, |plays| plays - 1);
            self.turns = ((self.cursor - self.loop_start) / turn).min(max_turns);
            self.cursor -= self.turns * turn;
        }
        self.source.seek(self.cursor)
    }

    /// The next frames, or none at the end.
    pub fn next(&mut self) -> Outcome<&[Frame]> {
        let length = self.exact_length();
        let holds_back = self.fade_out > 0 && length.is_none() && !self.is_endless();
        loop {
            self.block.clear();
            self.fill()?;
            let has_ended = self.block.is_empty();
            let first = self.played;
            self.played += self.block.len() as u64;
            if first < self.fade_in {
                scale(&mut self.block, |index| (first + index) as f32 / self.fade_in as f32);
            }
            if let Some(length) = length
                && self.fade_out > 0
                && self.played + self.fade_out > length
            {
                scale(&mut self.block, |index| {
                    length.saturating_sub(first + index + 1) as f32 / self.fade_out as f32
                });
            }
            if holds_back {
                self.hold_back(has_ended);
            }
            if has_ended || !self.block.is_empty() {
                return Ok(&self.block);
            }
        }
    }

    /// The frames held stay in memory, so this fade has the limit of a crossfade.
    fn hold_back(&mut self, has_ended: bool) {
        let fade = self.fade_out.min(limits::CROSSFADE_SECONDS * u64::from(self.facts().rate));
        self.held.extend(self.block.drain(..));
        let due = if has_ended { self.held.len() } else { self.held.len().saturating_sub(fade as usize) };
        self.block.extend(self.held.drain(..due));
        if has_ended {
            scale(&mut self.block, |index| (due as u64 - index - 1) as f32 / fade as f32);
        }
    }

    fn will_turn(&self) -> bool {
        self.plays.count().is_none_or(|plays| self.turns + 1 < plays)
    }

    /// Puts the next stretch of the path into `block`, and leaves it empty at the end.
    fn fill(&mut self) -> Outcome {
        while self.block.is_empty() {
            let goal = if self.will_turn() { self.loop_end } else { self.end };
            if self.cursor < goal {
                self.read_toward(goal)?;
            } else if !self.will_turn() || self.loop_end <= self.loop_start {
                break;
            } else if self.kept.len() as u64 == self.loop_end - self.loop_start {
                // The source stays where it is, at the start of what follows the loop.
                while self.will_turn() && self.block.len() < BLOCK_FRAMES {
                    self.turns += 1;
                    self.block.extend(&self.kept);
                }
            } else {
                self.turns += 1;
                self.cursor = self.loop_start;
                self.kept.clear();
                self.overshoot.clear();
                self.source.seek(self.loop_start)?;
            }
        }
        Ok(())
    }

    fn read_toward(&mut self, goal: u64) -> Outcome {
        let earlier = std::mem::take(&mut self.overshoot);
        let next = if earlier.is_empty() { self.source.next()? } else { Some((self.cursor, &earlier[..])) };
        let Some((at, frames)) = next else {
            self.end = self.end.min(self.cursor);
            self.loop_end = self.loop_end.min(self.cursor);
            return Ok(());
        };
        let (due, beyond) = frames.split_at(goal.saturating_sub(at).min(frames.len() as u64) as usize);
        self.block.extend(due);
        self.overshoot.extend(beyond);
        self.cursor = (at + due.len() as u64).min(goal);
        let kept_end = self.loop_start + self.kept.len() as u64;
        if self.keeps_loop() && at <= kept_end {
            self.kept.extend(self.block.iter().skip((kept_end - at) as usize));
        }
        Ok(())
    }

    fn keeps_loop(&self) -> bool {
        let must_keep_all = || self.loop_end != OPEN_END && !self.source.can_seek();
        self.will_turn() && (self.kept.len() < MAX_KEPT_FRAMES || must_keep_all())
    }
}

/// A source that cannot go back is looped from memory, so its stretch has the limit of a sound in memory.
fn check_loop(source: &(impl FrameSource + ?Sized), stretch: &Range<u64>) -> Outcome {
    let fits_in_memory =
        stretch.end - stretch.start <= limits::EFFECT_SECONDS * u64::from(source.facts().rate);
    let never_turns = stretch.end == OPEN_END && source.never_ends();
    if source.can_seek() || fits_in_memory || never_turns {
        return Ok(());
    }
    let minutes = limits::EFFECT_SECONDS / 60;
    Err(Failure::new(format!(
        "a pipe or a stream cannot be looped, unless --end cuts it to {minutes} minutes or less"
    )))
}

/// The part of the stretch that the loop tags name, if there is one.
fn tagged_loop(facts: &Facts, stretch: &Range<u64>) -> Option<Range<u64>> {
    let (first, last) = facts.tags.loop_points()?;
    let looped = first.max(stretch.start)..last.unwrap_or(OPEN_END).min(stretch.end);
    let starts_in_source = facts.length.is_none_or(|length| looped.start < length);
    if !looped.is_empty() && starts_in_source { Some(looped) } else { None }
}

/// Applies a gain for each frame's index, up to 1.
fn scale(frames: &mut [Frame], gain: impl Fn(u64) -> f32) {
    for (index, frame) in (0..).zip(frames) {
        let gain = gain(index).min(1.0);
        *frame = frame.map(|sample| sample * gain);
    }
}
