use proptest::prelude::*;

use super::schedule::next_time_of_day;
use super::statement::Statement;

/// The hours from a UTC instant until a clock in central Europe next shows a time.
fn hours_until(from: &str, hour: i8, minute: i8) -> f64 {
    let zone = jiff::tz::TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    let from: jiff::Timestamp = from.parse().unwrap();
    let due = next_time_of_day(&from.to_zoned_datetime(zone), jiff::civil::time(hour, minute, 0, 0)).unwrap();
    due.duration_since(from).as_secs_f64() / 3600.0
}

#[test]
fn a_time_of_day_survives_summer_time() {
    // Each starts at 22:00 on the local clock.
    assert_eq!(hours_until("2026-06-01T20:00Z", 7, 0), 9.0);
    assert_eq!(hours_until("2026-06-01T20:00Z", 22, 0), 24.0);
    assert_eq!(hours_until("2026-03-28T21:00Z", 7, 0), 8.0);
    assert_eq!(hours_until("2026-10-24T20:00Z", 7, 0), 10.0);
    assert_eq!(hours_until("2026-03-28T21:00Z", 2, 30), 4.5, "a time that is skipped");
    assert_eq!(hours_until("2026-10-24T20:00Z", 2, 30), 4.5, "a time that comes twice");
    assert_eq!(hours_until("2026-10-25T01:00Z", 2, 30), 0.5, "between the two");
}

const WORDS: [&str; 30] = [
    "at", "every", "clock", "include", "version", "tracks", "wait", "play", "add", "fx", "set", "seek",
    "volume", "stop", "--loop", "--fade", "--xyz", "--", "-", "0", "1", "-1", "1:30", "2s", "9e99",
    "forever", "'", "\\", "#", "$'\\xff'",
];

proptest! {
    #![proptest_config(crate::base::seeded(2000))]

    #[test]
    fn any_line_is_read_or_refused_with_a_cause(words in prop::collection::vec(prop::sample::select(&WORDS[..]), 0..7)) {
        if let Err(failure) = Statement::parse(&words.join(" ")) {
            prop_assert!(!failure.message.is_empty() && !failure.message.contains('\n'), "{:?}", failure.message);
        }
    }
}
