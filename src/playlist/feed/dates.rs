//! Dates and lengths as feeds spell them.
//!
//! RSS asks for RFC 822 and Atom for RFC 3339. Real feeds mix the two, spell out months, give the wrong
//! weekday and leave out the zone, each of which the parsers of those formats refuse.

use jiff::civil::Date;

use crate::base::text::strip_prefix_any_case;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// In hours. Any other name is taken for UTC, which is near enough to order episodes by.
const ZONES: [(&str, i64); 10] = [
    ("EDT", -4),
    ("EST", -5),
    ("CDT", -5),
    ("CST", -6),
    ("MDT", -6),
    ("MST", -7),
    ("PDT", -7),
    ("PST", -8),
    ("CET", 1),
    ("CEST", 2),
];
const HOUR: i64 = 3600;
/// No length or start of a chapter is taken to be longer.
const MAX_SECONDS: f64 = 1e9;

#[derive(Clone, Copy)]
pub(super) struct PublicationDate {
    /// In the publisher's own zone.
    pub day: Date,
    pub unix_seconds: i64,
}

impl PublicationDate {
    pub fn parse(text: &str) -> Option<Self> {
        let clock_start = match text.split_once(':') {
            Some((before, _)) => before.trim_end_matches(|c: char| c.is_ascii_digit()).len(),
            None => text.len(),
        };
        let (day, rest) = text.split_at(clock_start);
        let clock_end = rest.find(|c: char| !c.is_ascii_digit() && !":.".contains(c));
        let (clock, zone) = rest.split_at(clock_end.unwrap_or(rest.len()));
        let day = day_in(day)?;
        let midnight = day.duration_since(Date::constant(1970, 1, 1)).as_secs();
        Some(Self { day, unix_seconds: midnight + time_of_day(clock, zone) - offset_in(zone) })
    }
}

fn numbers_in(text: &str) -> impl Iterator<Item = i16> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
}

fn words_in(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic())
}

/// A date such as 01/02/2026 could be either of two days, and so is none.
fn day_in(text: &str) -> Option<Date> {
    let month_of = |word| MONTHS.iter().position(|month| strip_prefix_any_case(word, month).is_some());
    // The weekday comes first, and in some languages it starts like a month.
    let month = words_in(text).rev().find_map(month_of).map(|place| place as i16 + 1);
    let numbers = Vec::from_iter(numbers_in(text).take(3));
    let (year, month, day) = match (month, &numbers[..]) {
        (None, &[year, month, day]) | (Some(month), &[year, day, ..]) if year >= 1000 => (year, month, day),
        (Some(month), &[day, year @ 0..70, ..]) => (2000 + year, month, day),
        (Some(month), &[day, year @ 70..100, ..]) => (1900 + year, month, day),
        (Some(month), &[day, year, ..]) => (year, month, day),
        _ => return None,
    };
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

/// In seconds. `after` may say AM or PM.
fn time_of_day(clock: &str, after: &str) -> i64 {
    let seconds: i64 =
        numbers_in(clock).zip([HOUR, 60, 1]).map(|(count, unit)| i64::from(count) * unit).sum();
    let says = |half: &str| words_in(after).any(|word| word.eq_ignore_ascii_case(half));
    if says("pm") {
        seconds % (12 * HOUR) + 12 * HOUR
    } else if says("am") {
        seconds % (12 * HOUR)
    } else {
        seconds
    }
}

/// In seconds east of UTC.
fn offset_in(zone: &str) -> i64 {
    let Some(sign) = zone.find(['+', '-']) else {
        let named = ZONES.iter().find(|(name, _)| words_in(zone).any(|word| word.eq_ignore_ascii_case(name)));
        return named.map_or(0, |(_, hours)| hours * HOUR);
    };
    let mut numbers = numbers_in(&zone[sign..]).map(i64::from);
    let first = numbers.next().unwrap_or(0);
    let (hours, minutes) =
        if first < 24 { (first, numbers.next().unwrap_or(0)) } else { (first / 100, first % 100) };
    let seconds = hours * HOUR + minutes * 60;
    if zone[sign..].starts_with('-') { -seconds } else { seconds }
}

/// Reads `3723`, `62:03` or `1:02:03.5`. Unlike in a command's TIME, any part may be 60 or more.
pub(super) fn seconds_in(text: &str) -> Option<f64> {
    let add = |sum: f64, part: &str| Some(sum * 60.0 + part.trim().parse::<f64>().ok()?);
    text.split(':').try_fold(0.0, add).filter(|seconds| (0.0..MAX_SECONDS).contains(seconds))
}
