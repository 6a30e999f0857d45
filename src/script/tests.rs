use jiff::Timestamp;
use proptest::prelude::*;

use super::calendar::Times;
use super::lines::{Script, Spot};
use super::schedule::{Appointment, Cue, Schedule, WallClock};
use super::statement::Statement;

fn times(text: &str) -> Times {
    Times::parse(&Vec::from_iter(text.split(' ').map(String::from))).unwrap().0
}

/// The hours from a UTC instant until each of the next three times in central Europe.
fn hours_until(from: &str, text: &str) -> Vec<f64> {
    let zone = jiff::tz::TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    let from: Timestamp = from.parse().unwrap();
    let all = std::iter::successors(Some(from), |&last| times(text).next_after(last, &zone));
    all.skip(1).take(3).map(|due| due.duration_since(from).as_secs_f64() / 3600.0).collect()
}

#[test]
fn days_come_round_and_summer_time_neither_drops_a_cue_nor_doubles_it() {
    // Each starts at 22:00 on a Saturday of the local clock.
    assert_eq!(hours_until("2026-06-06T20:00Z", "Fri-Sun 22:00"), [24.0, 144.0, 168.0]);
    assert_eq!(hours_until("2026-06-06T20:00Z", "tues,thursday 22:00"), [72.0, 120.0, 240.0]);
    assert_eq!(hours_until("2026-06-06T20:00Z", "sat,mon *:30"), [0.5, 1.5, 26.5]);
    assert_eq!(hours_until("2026-03-28T21:00Z", "daily 02:30"), [4.5, 27.5, 51.5]);
    assert_eq!(hours_until("2026-10-24T20:00Z", "daily 02:30"), [4.5, 29.5, 53.5]);
    assert_eq!(hours_until("2026-03-29T00:00Z", "daily *:30"), [0.5, 1.5, 2.5]);
    assert_eq!(hours_until("2026-10-25T00:00Z", "daily *:30"), [0.5, 1.5, 2.5]);
}

#[test]
fn a_clock_that_is_set_back_fires_nothing_twice_and_one_that_jumps_on_reports_and_catches_up() {
    let at = |text: &str| {
        jiff::tz::TimeZone::system().to_timestamp(format!("2027-01-{text}").parse().unwrap()).unwrap()
    };
    let (mut schedule, script) = (Schedule::default(), Script::piped().unwrap());
    for (line, when) in (1..).zip(["--catch-up daily 06:00", "daily 07:00", "--catch-up daily 08:00"]) {
        let spot = Spot { script: script.clone(), line };
        let cue =
            Cue { statement: Statement::parse("next").unwrap().unwrap(), spot, text: when.into(), id: None };
        schedule.clock(times(when), at("04T05:00"), times(when).catches_up, cue);
    }
    let mut happens_at = |time| {
        let wall = WallClock { time: at(time), frame: 0, rate: 1000 };
        let describe = |appointment| match appointment {
            Appointment::Due(cue) => format!("{} ", cue.spot.line),
            Appointment::Missed(cue, _) => format!("missed {} ", cue.spot.line),
        };
        let all: String = std::iter::from_fn(|| schedule.take_appointment(0, wall)).map(describe).collect();
        let owed = schedule.take_lines_to_catch_up();
        owed.iter().fold(all, |all, line| format!("{all}caught {} ", line.cue.spot.line))
    };
    assert_eq!(happens_at("04T05:00"), "caught 1 caught 3 ");
    assert_eq!(happens_at("04T06:00:30"), "1 ");
    assert_eq!([happens_at("04T05:59"), happens_at("04T06:00")], ["", ""]);
    assert_eq!(happens_at("07T06:30"), "missed 2 missed 3 missed 1 caught 3 caught 1 ");
    assert_eq!(happens_at("07T07:00"), "2 ");
}

#[test]
fn a_time_of_day_survives_summer_time() {
    // Each starts at 22:00 on the local clock.
    assert_eq!(hours_until("2026-06-01T20:00Z", "7:00")[0], 9.0);
    assert_eq!(hours_until("2026-06-01T20:00Z", "22:00")[0], 24.0);
    assert_eq!(hours_until("2026-03-28T21:00Z", "7:00")[0], 8.0);
    assert_eq!(hours_until("2026-10-24T20:00Z", "7:00")[0], 10.0);
    assert_eq!(hours_until("2026-03-28T21:00Z", "2:30")[0], 4.5, "a time that is skipped");
    assert_eq!(hours_until("2026-10-24T20:00Z", "2:30")[0], 4.5, "a time that comes twice");
    assert_eq!(hours_until("2026-10-25T01:00Z", "2:30")[0], 0.5, "between the two");
}

const WORDS: [&str; 41] = [
    "--id",
    "--id=",
    "cancel",
    "f5",
    "key",
    "go",
    "daily",
    "--catch-up",
    "*:30",
    "1..2",
    "mon-",
    "at",
    "every",
    "clock",
    "include",
    "version",
    "tracks",
    "wait",
    "play",
    "add",
    "fx",
    "set",
    "seek",
    "volume",
    "stop",
    "--loop",
    "--fade",
    "--xyz",
    "--",
    "-",
    "0",
    "1",
    "-1",
    "1:30",
    "2s",
    "9e99",
    "forever",
    "'",
    "\\",
    "#",
    "$'\\xff'",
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
