//! The frames of one play of an entry: trimmed, looped and faded.
//!
//! A play runs from `start` to the end of the loop, through the loop for each further play, and on
//! to `end`. Without loop tags the loop is all of it. Positions count along that path.

use std::collections::VecDeque;

use super::{Chapters, Details, Entry};
use crate::audio::{Frame, Plays, Time, seconds};
use crate::base::{Failure, Outcome, limits};
use crate::decode::Decoder;

/// A loop up to this long is kept in memory, so a short one costs no seek for each turn.
const MOST_KEPT_FRAMES: usize = 1 << 18;
/// Turns of a kept loop are given out together until a block is this long.
const BLOCK_FRAMES: usize = 4096;
/// Stands for an end that is found only by reaching it.
const OPEN_END: u64 = u64::MAX;

pub struct Cut {
    pub decoder: Box<Decoder>,
    start: u64,
    end: u64,
    loop_start: u64,
    loop_end: u64,
    plays: Plays,
    fade_in: u64,
    fade_out: u64,
    /// How often it has gone back to the start of the loop.
    turns: u64,
    /// The next frame of the source, and how far along the path that is.
    cursor: u64,
    played: u64,
    /// The frames from `loop_start` on, while they are few.
    kept: Vec<Frame>,
    /// Decoded past the end of the loop, and due after its last turn.
    overshoot: Vec<Frame>,
    /// The last frames so far of a play whose end is not known, held back to be faded.
    held: VecDeque<Frame>,
    block: Vec<Frame>,
}

impl Cut {
    pub fn new(decoder: Box<Decoder>, entry: &Entry, output_rate: u32) -> Outcome<Self> {
        let (rate, options) = (decoder.facts.rate, entry.options.track);
        let frames = |time: Option<Time>| time.map(|time| time.source_frames(rate, output_rate));
        let (from, to) =
            entry.label.as_ref().map_or((None, None), |label| (frames(label.from), frames(label.to)));
        let start = from.unwrap_or(0) + frames(options.start).unwrap_or(0);
        let end =
            frames(options.end).map_or(OPEN_END, |end| from.unwrap_or(0) + end).min(to.unwrap_or(OPEN_END));
        if end <= start {
            return Err(Failure::new("nothing is left between its start and its end"));
        }
        let plays = options.plays.unwrap_or(Plays::ONCE);
        if plays != Plays::ONCE && !decoder.can_seek() {
            return Err(Failure::new("a pipe or a stream cannot be looped"));
        }
        let tagged = decoder.facts.tags.loop_points().filter(|_| plays != Plays::ONCE);
        let tagged = tagged.map(|(first, last)| (first.max(start), last.unwrap_or(OPEN_END).min(end)));
        let within = |&(first, last): &(u64, u64)| {
            first < last && decoder.facts.length.is_none_or(|length| first < length)
        };
        let (loop_start, loop_end) = tagged.filter(within).unwrap_or((start, end));
        let mut cut = Self {
            decoder,
            start,
            end,
            loop_start,
            loop_end,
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
        match cut.decoder.facts.length.filter(|_| !cut.decoder.facts.estimated) {
            Some(length) if start >= length && start > 0 => Err(Failure::new(format!(
                "the start is past its end, which is at {:.3} s",
                seconds(length, rate)
            ))),
            _ => Ok(cut),
        }
    }

    /// Makes the length exact, which may mean reading through the file.
    pub fn measure(&mut self) {
        self.decoder.measure();
    }

    pub fn details(&self) -> Details {
        let facts = self.decoder.facts.clone();
        let end = self.within_source(self.end).map_or(f64::INFINITY, |end| seconds(end, facts.rate));
        let chapters = Chapters::within(&facts.tags, seconds(self.start, facts.rate)..end);
        let is_looped_whole = (self.loop_start, self.loop_end) == (self.start, self.end);
        let chapters = match is_looped_whole && end.is_finite() {
            true => chapters.looped(end - seconds(self.start, facts.rate), self.plays),
            false => chapters,
        };
        Details {
            length: self.length(),
            can_seek: self.decoder.can_seek(),
            endless: self.is_endless(),
            chapters,
            facts,
        }
    }

    fn is_endless(&self) -> bool {
        self.plays == Plays::Forever || self.decoder.facts.live && self.end == OPEN_END
    }

    fn within_source(&self, frame: u64) -> Option<u64> {
        Some(self.decoder.facts.length.map_or(frame, |length| frame.min(length)))
            .filter(|&frame| frame != OPEN_END)
    }

    fn length(&self) -> Option<u64> {
        let turn = self.within_source(self.loop_end)?.saturating_sub(self.loop_start);
        let once = self.within_source(self.end)?.saturating_sub(self.start);
        Some(once.saturating_add(turn.saturating_mul(self.plays.count()? - 1)))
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
        (self.played, self.cursor) = (offset, self.start.saturating_add(offset));
        if let Some(loop_end) =
            self.within_source(self.loop_end).filter(|&end| self.cursor >= end && end > self.loop_start)
        {
            let turn = loop_end - self.loop_start;
            self.turns = ((self.cursor - self.loop_start) / turn)
                .min(self.plays.count().map_or(u64::MAX, |plays| plays - 1));
            self.cursor -= self.turns * turn;
        }
        self.decoder.seek(self.cursor)
    }

    /// The next frames, or none at the end.
    pub fn next(&mut self) -> Outcome<&[Frame]> {
        let exact_length =
            self.length().filter(|_| !self.decoder.facts.estimated || self.decoder.facts.length.is_none());
        let holds_back = self.fade_out > 0 && exact_length.is_none() && !self.is_endless();
        loop {
            self.block.clear();
            self.fill()?;
            let (first, ended) = (self.played, self.block.is_empty());
            self.played += self.block.len() as u64;
            if first < self.fade_in {
                scale(&mut self.block, |index| (first + index) as f32 / self.fade_in as f32);
            }
            if let Some(length) =
                exact_length.filter(|&length| self.fade_out > 0 && self.played + self.fade_out > length)
            {
                scale(&mut self.block, |index| {
                    length.saturating_sub(first + index + 1) as f32 / self.fade_out as f32
                });
            }
            if holds_back {
                self.hold_back(ended);
            }
            if ended || !self.block.is_empty() {
                return Ok(&self.block);
            }
        }
    }

    /// The frames held stay in memory, so this fade has the limit of a crossfade.
    fn hold_back(&mut self, ended: bool) {
        let fade = self.fade_out.min(limits::CROSSFADE_SECONDS * u64::from(self.decoder.facts.rate));
        self.held.extend(self.block.drain(..));
        let due = if ended { self.held.len() } else { self.held.len().saturating_sub(fade as usize) };
        self.block.extend(self.held.drain(..due));
        if ended {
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
                // The decoder stays where it is, at the start of what follows the loop.
                while self.will_turn() && self.block.len() < BLOCK_FRAMES {
                    self.turns += 1;
                    self.block.extend(&self.kept);
                }
            } else {
                self.turns += 1;
                self.cursor = self.loop_start;
                self.kept.clear();
                self.overshoot.clear();
                self.decoder.seek(self.loop_start)?;
            }
        }
        Ok(())
    }

    fn read_toward(&mut self, goal: u64) -> Outcome {
        let earlier = std::mem::take(&mut self.overshoot);
        let next = match earlier.is_empty() {
            true => self.decoder.next()?.map(|(at, frames)| (at, &*frames)),
            false => Some((self.cursor, &earlier[..])),
        };
        let Some((at, frames)) = next else {
            (self.end, self.loop_end) = (self.end.min(self.cursor), self.loop_end.min(self.cursor));
            return Ok(());
        };
        let (due, beyond) = frames.split_at(goal.saturating_sub(at).min(frames.len() as u64) as usize);
        self.block.extend(due);
        self.overshoot.extend(beyond);
        self.cursor = (at + due.len() as u64).min(goal);
        let joins_kept = (self.loop_start + self.kept.len() as u64).checked_sub(at);
        if let Some(skip) = joins_kept.filter(|_| self.will_turn() && self.kept.len() < MOST_KEPT_FRAMES) {
            self.kept.extend(self.block.iter().skip(skip as usize));
        }
        Ok(())
    }
}

/// Applies a gain for each frame's index, up to 1.
fn scale(frames: &mut [Frame], gain: impl Fn(u64) -> f32) {
    for (index, frame) in (0..).zip(frames) {
        let gain = gain(index).min(1.0);
        *frame = frame.map(|sample| sample * gain);
    }
}
