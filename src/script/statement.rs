//! One line of a script.

use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;

use super::calendar::Times;
use crate::audio::{Plays, Time};
use crate::base::{Failure, Outcome, limits, text, words};
use crate::command::{self, Between, Command, Fx, KeyName, WaitFor};

/// The version of the script language. A script without a `version` line is version 1.
const VERSION: u32 = 1;
const OWN_VERBS: [&str; 5] = ["at", "clock", "every", "key", "version"];
/// What web pages and word processors put in place of a script's punctuation.
const LOOKALIKES: [(&str, &str); 3] = [
    ("\u{a0}\u{202f}\u{3000}", "a no-break or wide space where a plain one belongs"),
    ("‘’“”", "curly quotes, which do not quote"),
    ("–—−", "a typographic dash where `-` belongs"),
];

#[derive(Clone)]
pub enum Statement {
    Command(Command),
    Scheduled { when: When, id: Option<String>, inner: Box<Statement> },
    Include { file: PathBuf, plays: Plays },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    /// After the script's start.
    At(Time),
    Clock(Times),
    Every(Between<Time>),
    EveryTracks(u64),
    Key(KeyName),
}

impl Statement {
    /// `None` for a line with nothing to do.
    pub fn parse(line: &str) -> Outcome<Option<Self>> {
        if line.len() > limits::LINE_BYTES {
            return Err(limits::line_too_long());
        }
        match &words::split(line.as_bytes())?[..] {
            [] => Ok(None),
            [verb, number] if verb == "version" => match value::<u32>(number, "version")? {
                1..=VERSION => Ok(None),
                other => {
                    Err(Failure::usage(format!("this segue reads scripts of version {VERSION}, not {other}")))
                }
            },
            words => Self::from_words(words, 0).map(Some).map_err(|failure| with_lookalike(failure, words)),
        }
    }

    fn from_words(words: &[OsString], depth: usize) -> Outcome<Self> {
        let verb = words[0].to_string_lossy();
        if !OWN_VERBS.contains(&&*verb) {
            return Ok(match plain(words)? {
                Command::Include { file, plays } => {
                    Self::Include { file, plays: plays.unwrap_or(Plays::ONCE) }
                }
                command => Self::Command(command),
            });
        }
        let mut arguments = words[1..].to_vec();
        let id = take_id(&verb, &mut arguments)?;
        let (when, rest) = match (&*verb, &arguments[..]) {
            ("at", [time, rest @ ..]) => (When::At(offset(time)?), rest),
            ("clock", rest) => {
                let head: Vec<_> =
                    rest.iter().take(3).map(|word| word.to_string_lossy().into_owned()).collect();
                Times::parse(&head).map(|(times, count)| (When::Clock(times), &rest[count..]))?
            }
            ("key", [key, rest @ ..]) => (When::Key(value(key, "key")?), rest),
            ("key", []) => return Err(Failure::usage("`key` needs a key and a command")),
            ("every", [count, unit, rest @ ..]) if unit == "tracks" || unit == "track" => {
                (When::EveryTracks(value(count, "count of tracks")?), rest)
            }
            ("every", [time, rest @ ..]) => (When::Every(value(time, "time")?), rest),
            ("at" | "every", []) => {
                return Err(Failure::usage(format!("`{verb}` needs a time and a command")));
            }
            _ => {
                return Err(Failure::usage(format!("expected `version {VERSION}` on a line of its own")));
            }
        };
        if when == When::EveryTracks(0) || matches!(when, When::Every(period) if period.least.is_zero()) {
            return Err(Failure::usage("`every 0` would never let time pass"));
        }
        if rest.is_empty() {
            return Err(Failure::usage(format!("`{verb}` needs a command after that")));
        }
        let scheduled = if depth < 2 { Some(Self::from_words(rest, depth + 1)?) } else { None };
        match (when, scheduled) {
            (_, Some(Self::Command(Command::Wait { .. }))) => {
                Err(Failure::usage(format!("`{verb}` takes a command that takes no time, which `wait` may")))
            }
            // Each day would add another schedule.
            (When::Clock(times), Some(Self::Scheduled { .. })) if times.repeats() => {
                Err(Failure::usage("a `clock` with days cannot schedule a schedule"))
            }
            (When::At(_) | When::Clock(_), Some(scheduled))
            | (_, Some(scheduled @ (Self::Command(_) | Self::Include { .. }))) => {
                Ok(Self::Scheduled { when, id, inner: Box::new(scheduled) })
            }
            _ => Err(Failure::usage(format!("`{verb}` cannot schedule that schedule"))),
        }
    }

    /// Whether it sets or ends a cue.
    pub fn is_standing(&self) -> bool {
        matches!(self, Self::Scheduled { .. } | Self::Command(Command::Cancel { .. }))
    }

    /// Whether it can move the clock.
    pub fn may_wait(&self) -> bool {
        match self {
            Self::Command(Command::Wait { what: WaitFor::Time(time), .. }) => !time.most.is_zero(),
            Self::Command(Command::Wait { .. }) => true,
            Self::Command(Command::Add(add)) => add.then_wait,
            Self::Command(Command::Fx(Fx::Play(fire))) => fire.wait,
            _ => false,
        }
    }
}

/// Takes `--id ID` out of the words before the time.
fn take_id(verb: &str, arguments: &mut Vec<OsString>) -> Outcome<Option<String>> {
    let words_before_time = match verb {
        "at" | "every" => 0,
        // These are `--catch-up` and the days.
        "clock" => 2,
        _ => return Ok(None),
    };
    for at in 0..arguments.len().min(words_before_time + 1) {
        let word = arguments[at].to_string_lossy().into_owned();
        let id = if let Some(id) = word.strip_prefix("--id=") {
            id.to_owned()
        } else if word == "--id" && at + 1 < arguments.len() {
            arguments.remove(at + 1).to_string_lossy().into_owned()
        } else if word == "--id" {
            String::new()
        } else if word.contains(':') {
            break;
        } else {
            continue;
        };
        if id.is_empty() {
            return Err(Failure::usage(format!("`{verb} --id` needs a name")));
        }
        arguments.remove(at);
        return Ok(Some(id));
    }
    Ok(None)
}

/// Such characters are hard to see in the line, so a refusal names them.
fn with_lookalike(failure: Failure, words: &[OsString]) -> Failure {
    let has = |marks: &str| words.iter().any(|word| word.to_string_lossy().contains(|c| marks.contains(c)));
    match LOOKALIKES.iter().find(|(marks, _)| has(marks)) {
        Some((_, what)) => Failure::usage(format!("{failure}; the line has {what}")),
        None => failure,
    }
}

fn plain(words: &[OsString]) -> Outcome<Command> {
    let verb = words[0].to_string_lossy();
    let verbs = command::verbs();
    if verbs.iter().any(|known| *known == verb) {
        return command::parse(words.to_vec());
    }
    let hint = match (&*verb, text::closest(&verb, verbs.iter().map(String::as_str).chain(OWN_VERBS))) {
        ("segue", _) => "; leave out the `segue`".into(),
        ("--id", _) => "; `--id` goes before the time of `at`, `clock` or `every`".into(),
        (_, Some(near)) => format!("; did you mean `{near}`?"),
        (_, None) => String::new(),
    };
    Err(Failure::usage(format!("unknown command `{}`{hint}", verb.chars().take(40).collect::<String>())))
}

fn value<T: FromStr<Err: std::fmt::Display>>(word: &OsString, what: &str) -> Outcome<T> {
    word.to_string_lossy()
        .parse()
        .map_err(|why| Failure::usage(format!("`{}` is not a {what}: {why}", word.display())))
}

/// `at 1:30` could mean 90 seconds or half past one.
fn offset(word: &OsString) -> Outcome<Time> {
    let text = word.to_string_lossy();
    let units = match text.split(':').collect::<Vec<_>>()[..] {
        [_] => return value(word, "time"),
        [hours, minutes, seconds] => format!("{hours}h{minutes}m{seconds}s"),
        ref parts => format!("{}m{}s", parts[0], parts[1]),
    };
    Err(Failure::usage(format!(
        "`at {text}` is ambiguous: write `at {units}` for a time after the start, or `clock {text}` for a time of day"
    )))
}
