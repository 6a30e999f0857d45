//! What `--crossfade auto` knows of an entry, and how it fits two of them together.

use super::edges::{Edges, MAX_TAIL_SECONDS};
use super::{Details, Entry, Measured};
use crate::audio::{Plays, Time, rescale};

/// A track that fades in starts at most this long before the last one begins to die away.
const MAX_RISE: Time = Time::millis(8000);

/// An entry's edges after its trims, fades and loops. All are frames of the output, from its start.
#[derive(Clone, Copy)]
pub struct Outline {
    /// Only silence comes before this.
    pub start: u64,
    /// How long it takes from there to come near its level.
    rise: u64,
    /// For how long from there the track before it may still sound.
    room: u64,
    /// One that loops for ever has none.
    pub outro: Option<Outro>,
}

#[derive(Clone, Copy)]
pub struct Outro {
    /// No track starts over it before this.
    pub earliest_join: u64,
    /// From here on it dies away.
    pub dying: u64,
    end: u64,
    length: u64,
}

/// Where in a track the next one starts, and where the track fades out under it.
pub struct Overlap {
    pub start: u64,
    pub fade: u64,
    pub end: u64,
}

/// No join comes before this frame of a track, so so much of it can play while it is being measured.
pub fn safe_from_joins(length: u64) -> u64 {
    length / 20
}

impl Outline {
    /// There is none if it is silent or too short to have a loudness, or if its trims leave only its edges.
    pub fn of(entry: &Entry, details: &Details, measured: Measured, rate: u32) -> Option<Self> {
        let Edges { start, risen, dying, end, length } = measured.edges?;
        let options = entry.options.track;
        let source_rate = details.facts.rate;
        let first = options.start.map_or(0, |time| time.source_frames(source_rate, rate));
        let last = options.end.map_or(length, |time| time.source_frames(source_rate, rate).min(length));
        if first >= dying.min(last) || last <= start {
            return None;
        }
        let in_cut = |frame: u64| rescale(frame.clamp(first, last) - first, source_rate, rate);
        let start = in_cut(start);
        let rise = in_cut(risen).saturating_sub(start).min(MAX_RISE.frames(rate));
        let length = if options.plays.is_none_or(|plays| plays == Plays::ONCE) {
            in_cut(last)
        } else if let Some(length) = details.length
            && !details.facts.estimated
        {
            rescale(length, source_rate, rate)
        } else {
            return Some(Self { start, rise, room: u64::MAX, outro: None });
        };

        // The ending is that of the last turn of a loop.
        let in_last_turn = |frame: u64| length.saturating_sub(in_cut(last) - in_cut(frame));
        // A straight fade is 8 dB down when it has two fifths to go.
        let faded = length.saturating_sub(options.fade_out.map_or(0, |fade| fade.frames(rate) / 5 * 2));
        let end = in_last_turn(end);
        // Each of its two joins gets at most half of a short track.
        let earliest = start.midpoint(end).max(safe_from_joins(length));
        let dying = in_last_turn(dying).min(faded).max(earliest);
        let earliest_join = dying.saturating_sub(MAX_RISE.frames(rate)).max(earliest);
        let outro = Outro { earliest_join, dying, end: end.max(dying), length };
        Some(Self { start, rise, room: earliest.saturating_sub(start), outro: Some(outro) })
    }
}

impl Outro {
    /// The next track comes near its level as this one begins to die away. `None` is a gapless join.
    pub fn under(self, next: &Outline, rate: u32) -> Option<Overlap> {
        let start = self.dying.saturating_sub(next.rise.min(next.room)).max(self.earliest_join);
        let end = self.end.min(self.dying + MAX_TAIL_SECONDS * u64::from(rate));
        let end = end.min(start.saturating_add(next.room));
        if start < self.length { Some(Overlap { start, fade: self.dying, end }) } else { None }
    }

    /// Nothing overlaps a jingle, so before one only the silence goes.
    pub fn before_jingle(self) -> Option<Overlap> {
        if self.end < self.length {
            Some(Overlap { start: self.end, fade: self.end, end: self.end })
        } else {
            None
        }
    }
}
