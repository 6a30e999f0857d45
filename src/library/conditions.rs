//! The words of a query that ask for a track's stats, such as `rating:4-` and `played:7d`.

use std::ops::RangeInclusive;

use crate::audio::Time;
use crate::base::unix_time;
use crate::track::Stats;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stat {
    Rating,
    Plays,
    Added,
    Played,
}

impl Stat {
    pub(super) fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "rating" => Some(Self::Rating),
            "plays" => Some(Self::Plays),
            "added" => Some(Self::Added),
            "played" => Some(Self::Played),
            _ => None,
        }
    }

    fn is_time(self) -> bool {
        matches!(self, Self::Added | Self::Played)
    }

    fn of(self, stats: Stats) -> Option<u32> {
        match self {
            Self::Rating => stats.rating.map(u32::from),
            Self::Plays => stats.plays,
            Self::Added => stats.added,
            Self::Played => stats.last_played,
        }
    }

    /// What its word takes, for a message.
    pub(super) fn expects(self) -> &'static str {
        if self.is_time() { "a time, such as 12h or 30d" } else { "a number or a span, such as 4, 4- or 1-3" }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub(super) stat: Stat,
    /// The values that pass. For a time, these are the seconds since then.
    range: RangeInclusive<u32>,
    is_negated: bool,
}

impl Condition {
    /// `None` unless `word` is a stat's name, a colon and a value that suits it.
    pub(super) fn parse(word: &str, is_negated: bool) -> Option<Self> {
        let (name, value) = word.split_once(':')?;
        let stat = Stat::named(name)?;
        let range = if stat.is_time() { 0..=seconds(value)? } else { span(value)? };
        Some(Self { stat, range, is_negated })
    }

    /// Tells whether a value of its stat passes now. An unknown number is 0, and an unknown time is never.
    pub(super) fn test(&self) -> impl Fn(Option<u32>) -> bool {
        let now = unix_time().as_secs() as u32;
        move |value| {
            let is_within = if self.stat.is_time() {
                value.is_some_and(|time| self.range.contains(&now.saturating_sub(time)))
            } else {
                self.range.contains(&value.unwrap_or(0))
            };
            is_within != self.is_negated
        }
    }

    pub fn admits(&self, stats: Stats) -> bool {
        self.test()(self.stat.of(stats))
    }
}

fn seconds(text: &str) -> Option<u32> {
    match text.parse().ok()? {
        Time::Nanos(nanos) => u32::try_from(nanos / 1_000_000_000).ok(),
        Time::Frames(_) => None,
    }
}

/// Reads `4`, `4-`, `-2` and `1-3`.
fn span(text: &str) -> Option<RangeInclusive<u32>> {
    let (from, to) = text.split_once('-').unwrap_or((text, text));
    if from.is_empty() && to.is_empty() {
        return None;
    }
    let end = |text: &str, open_end: u32| if text.is_empty() { Some(open_end) } else { text.parse().ok() };
    let from = end(from, 0)?;
    let to = end(to, u32::MAX)?;
    Some(from.min(to)..=from.max(to))
}
