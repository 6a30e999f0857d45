//! The times of `clock`: days, a time of day, and when that next comes on the local clock.

use jiff::civil::{Date, time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::base::{Failure, Outcome};

const DAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// A bit for each day, from Monday up.
const DAILY: u8 = 0x7f;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Times {
    /// Without them it comes once.
    days: Option<u8>,
    /// Without it, every hour.
    hour: Option<i8>,
    minute: i8,
    second: i8,
    pub catches_up: bool,
}

impl Times {
    /// Reads `[--catch-up] [DAYS] HH:MM[:SS]`, and returns how many words that was.
    pub fn parse(words: &[String]) -> Outcome<(Self, usize)> {
        let catches_up = words.first().is_some_and(|word| word == "--catch-up");
        let flags = if catches_up { 1 } else { 0 };
        let (days, clock) = match &words[flags..] {
            [days, clock, ..] if days.starts_with(char::is_alphabetic) => (Some(parse_days(days)?), clock),
            [clock, ..] => (None, clock),
            [] => return Err(Failure::usage("`clock` needs a time and a command")),
        };
        if clock == "--catch-up" {
            return Err(Failure::usage("`--catch-up` goes first, as in `clock --catch-up daily 06:00`"));
        }
        let is_hourly = clock.starts_with("*:");
        let text = if is_hourly { clock.replacen('*', "0", 1) } else { clock.clone() };
        let parse = |format| jiff::civil::Time::strptime(format, &text);
        let refusal = || Failure::usage(format!("`{clock}` is not a time of day such as 07:30 or 19:30:15"));
        let time = parse("%H:%M").or_else(|_| parse("%H:%M:%S")).map_err(|_| refusal())?;
        if days.is_none() && (is_hourly || catches_up) {
            return Err(Failure::usage(format!("this needs days, as in `daily {clock}`")));
        }
        let hour = if is_hourly { None } else { Some(time.hour()) };
        let times = Self { days, hour, minute: time.minute(), second: time.second(), catches_up };
        Ok((times, if days.is_some() { flags + 2 } else { flags + 1 }))
    }

    pub fn repeats(self) -> bool {
        self.days.is_some()
    }

    /// A time that summer time skips comes an hour later. One that the clock shows twice counts once,
    /// unless it comes every hour, or only once anyway.
    fn on(self, day: Date, zone: &TimeZone) -> impl Iterator<Item = Timestamp> {
        let is_due = self.days.unwrap_or(DAILY) >> day.weekday().to_monday_zero_offset() & 1 == 1;
        let hours = match self.hour {
            _ if !is_due => 0..0,
            Some(hour) => hour..hour + 1,
            None => 0..24,
        };
        hours.flat_map(move |hour| {
            let local =
                || zone.to_ambiguous_timestamp(day.to_datetime(time(hour, self.minute, self.second, 0)));
            let again = if self.hour.is_none() || !self.repeats() { local().later().ok() } else { None };
            local().compatible().into_iter().chain(again)
        })
    }

    /// Those within a week and a day of an instant.
    fn around(self, instant: Timestamp, zone: &TimeZone) -> impl Iterator<Item = Timestamp> {
        let day = move |days: i64| instant.checked_add(SignedDuration::from_hours(24 * days)).ok();
        let first = day(-8).map(|first| zone.to_datetime(first).date());
        std::iter::successors(first, |day| day.tomorrow().ok())
            .take(17)
            .flat_map(move |day| self.on(day, zone))
    }

    pub fn next_after(self, instant: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        self.around(instant, zone).filter(|&time| time > instant).min()
    }

    pub fn last_by(self, instant: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        self.around(instant, zone).filter(|&time| time <= instant).max()
    }
}

fn parse_days(text: &str) -> Outcome<u8> {
    let day = |name: &str| DAYS.iter().position(|day| name.len() >= 3 && day.starts_with(name));
    let part = |part: &str| match part {
        "daily" => Some(DAILY),
        "weekdays" => Some(0x1f),
        "weekend" | "weekends" => Some(0x60),
        _ => {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let first = day(first)?;
            let last = day(last)?;
            Some((0..=(last + 7 - first) % 7).map(|later| 1 << ((first + later) % 7)).sum())
        }
    };
    let days = text.to_lowercase().split(',').try_fold(0, |days, it| Some(days | part(it)?));
    days.ok_or(Failure::usage(format!(
        "`{text}` is not a time of day, nor days such as daily, mon-fri or sat,sun"
    )))
}

/// What `--now` takes.
#[derive(Clone, Copy, Debug)]
pub struct LocalTime(pub Timestamp);

impl std::str::FromStr for LocalTime {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().replace('T', " ");
        let parse = |format| jiff::civil::DateTime::strptime(format, &text);
        let local = parse("%Y-%m-%d %H:%M:%S").or_else(|_| parse("%Y-%m-%d %H:%M")).ok();
        let instant =
            local.and_then(|local| TimeZone::system().to_ambiguous_timestamp(local).compatible().ok());
        instant.map(Self).ok_or("expected a local time such as '2027-01-04 11:59:30'")
    }
}

/// As in `Mon 06:00:00`.
pub fn day_and_time(instant: Timestamp) -> String {
    TimeZone::system().to_datetime(instant).strftime("%a %H:%M:%S").to_string()
}
