//! The chapters of one play of an entry, in order and in the play's own time.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::audio::{Plays, Time, seconds};
use crate::base::{Failure, Outcome, limits, text};
use crate::decode::Tags;

#[derive(Debug)]
struct Chapter {
    title: Option<String>,
    /// In seconds. Only the last may lack an end.
    start: f64,
    end: Option<f64>,
}

/// Positions are frames of the output, as are the places that a seek to a chapter gives.
#[derive(Clone, Debug, Default)]
pub struct Chapters {
    list: Arc<[Chapter]>,
    is_past_limit: bool,
    /// Of a track that loops, the seconds of one turn and how many follow the first. The places of its
    /// chapters count on through the turns.
    turn: f64,
    more_turns: usize,
}

impl Chapters {
    /// Those that lie within a stretch of the file, in seconds. Its end may be infinite.
    pub(super) fn within(tags: &Tags, stretch: Range<f64>) -> Self {
        let stated = tags.chapter_marks();
        if stated.len() > limits::CHAPTERS {
            return Self { is_past_limit: true, ..Self::default() };
        }
        let mut marks = Vec::from_iter(stated.iter().filter_map(|mark| Some((mark.start?, mark))));
        marks.sort_by(|one, other| one.0.total_cmp(&other.0));
        let mut list = Vec::new();
        for (place, &(start, mark)) in marks.iter().enumerate() {
            let next = marks.get(place + 1).map_or(f64::INFINITY, |&(next, _)| next);
            let end = mark.end.filter(|&end| end > start).unwrap_or(next).min(next);
            let start = start.max(stretch.start) - stretch.start;
            let end = end.min(stretch.end) - stretch.start;
            if start < end {
                let end = if end.is_finite() { Some(end) } else { None };
                list.push(Chapter { title: mark.title.clone(), start, end });
            }
        }
        Self { list: list.into(), ..Self::default() }
    }

    pub(super) fn looped(self, turn: f64, plays: Plays) -> Self {
        let turns = plays.count().unwrap_or(u64::MAX).min(u32::MAX.into());
        Self { turn, more_turns: turns as usize - 1, ..self }
    }

    pub fn check(&self) -> Outcome<&Self> {
        if self.is_past_limit {
            Err(Failure::new("more than the limit of 10,000 chapters"))
        } else {
            Ok(self)
        }
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn start(&self, place: usize) -> Option<Time> {
        let turns = place.checked_div(self.len()).filter(|&turns| turns <= self.more_turns)?;
        Some(Time::from_seconds(self.list[place % self.len()].start + turns as f64 * self.turn))
    }

    /// How many have begun by a position. A chapter lasts until the next begins.
    pub fn begun(&self, position: u64, rate: u32) -> usize {
        let turns = ((seconds(position, rate) / self.turn) as usize).min(self.more_turns);
        let has_begun = |place| self.start(place).is_some_and(|start| start.frames(rate) <= position);
        let later = turns as f64 * self.turn;
        let near = turns * self.len()
            + self.list.partition_point(|chapter| {
                Time::from_seconds(chapter.start + later).frames(rate) <= position
            });
        // Rounding may put the first of the next turn on this very frame.
        if has_begun(near) { near + 1 } else { near }
    }

    /// Where the first chapter after a position starts.
    pub fn next_start(&self, position: u64, rate: u32) -> Option<u64> {
        Some(self.start(self.begun(position, rate))?.frames(rate))
    }

    pub fn current(&self, position: u64, rate: u32) -> Option<CurrentChapter> {
        let place = self.begun(position, rate).checked_sub(1)? % self.len();
        Some(CurrentChapter { index: place + 1, title: self.list[place].title.clone() })
    }

    pub fn listing(&self) -> Vec<ChapterListing> {
        let listing = |chapter: &Chapter| ChapterListing {
            title: chapter.title.clone(),
            start: chapter.start,
            end: chapter.end,
        };
        self.list.iter().map(listing).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CurrentChapter {
    /// From 1.
    pub index: usize,
    pub title: Option<String>,
}

impl CurrentChapter {
    /// Safe to print.
    pub fn name(&self) -> String {
        let title = self.title.as_ref().map(|title| format!(": {}", text::printable(title)));
        format!("chapter {}{}", self.index, title.unwrap_or_default())
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ChapterListing {
    pub title: Option<String>,
    /// In seconds.
    pub start: f64,
    pub end: Option<f64>,
}
