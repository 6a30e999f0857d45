//! The protocol's syntax: words in, pairs out, and its refusals.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::str::FromStr;
use std::time::SystemTime;

use crate::audio::Time;
use crate::base::{Exit, Failure, Kind};
use crate::decode::Tag;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    Argument = 2,
    Password = 3,
    Permission = 4,
    Unknown = 5,
    Missing = 50,
    TooMany = 51,
    System = 52,
    NotPlaying = 55,
    Exists = 56,
}

#[derive(Debug)]
pub enum Stop {
    Ack(Code, String),
    /// The connection ends with no further word.
    Close,
}

pub type Answered<T = ()> = Result<T, Stop>;

impl Code {
    pub fn ack(self, message: impl Display) -> Stop {
        Stop::Ack(self, message.to_string())
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        let code = match failure.kind {
            Kind::NoSuchItem => Code::Missing,
            Kind::OutOfRange => Code::Argument,
            Kind::NameTaken => Code::Exists,
            Kind::NotPlaying => Code::NotPlaying,
            Kind::TooManyEntries => Code::TooMany,
            _ if failure.exit == Exit::Usage => Code::Argument,
            _ => Code::System,
        };
        code.ack(failure)
    }
}

/// Only the client's socket gives these.
impl From<io::Error> for Stop {
    fn from(_: io::Error) -> Self {
        Self::Close
    }
}

/// The text between quotes, with its backslashes taken out, and what follows it.
pub fn unquoted(text: &str) -> Option<(String, &str)> {
    let mut letters = text.chars();
    let mut inside = String::new();
    let quote = letters.next().filter(|quote| "\"'".contains(*quote))?;
    loop {
        match letters.next()? {
            '\\' => inside.push(letters.next()?),
            letter if letter == quote => return Some((inside, letters.as_str())),
            letter => inside.push(letter),
        }
    }
}

pub fn words(line: &str) -> Answered<Vec<String>> {
    const SPACE: [char; 2] = [' ', '\t'];
    let mut words = Vec::new();
    let mut rest = line.trim_end_matches(['\r', ' ', '\t']);
    while !rest.is_empty() {
        let (word, after) = match rest.split_at(rest.find(SPACE).unwrap_or(rest.len())) {
            _ if rest.starts_with('"') => unquoted(rest).ok_or(Code::Unknown.ack("a quote is not closed"))?,
            (bare, _) if bare.contains(['"', '\'']) => {
                return Err(Code::Unknown.ack("a quote needs quotes around it"));
            }
            (bare, after) => (bare.into(), after),
        };
        if !after.is_empty() && !after.starts_with(SPACE) {
            return Err(Code::Unknown.ack("expected a space after the closing quote"));
        }
        words.push(word);
        rest = after.trim_start_matches(SPACE);
    }
    Ok(words)
}

pub fn expected(what: &str, word: &str) -> Stop {
    Code::Argument.ack(format_args!("expected {what}, not \"{}\"", &word[..word.floor_char_boundary(80)]))
}

pub fn number<T: FromStr>(word: &str) -> Answered<T> {
    word.parse().map_err(|_| expected("a whole number in range", word))
}

pub fn place(word: &str) -> Answered<usize> {
    number::<u32>(word).map(|place| place as usize)
}

pub fn switch(word: &str) -> Answered<bool> {
    ["0", "1"]
        .iter()
        .position(|it| *it == word)
        .map(|place| place == 1)
        .ok_or_else(|| expected("0 or 1", word))
}

pub fn seconds(word: &str) -> Answered<Time> {
    let seconds = word.parse().ok().filter(|seconds| (0.0..1e9).contains(seconds));
    seconds.map(Time::from_seconds).ok_or_else(|| expected("seconds", word))
}

pub fn tag(word: &str) -> Answered<Tag> {
    Tag::named(word).ok_or_else(|| expected("the name of a tag", word))
}

/// `N`, `START:END` or `START:`. Old clients send -1 for all.
pub fn range(word: &str) -> Answered<Range<usize>> {
    let range = match word.split_once(':') {
        None if word == "-1" => 0..usize::MAX,
        None => place(word).map(|place| place..place + 1)?,
        Some((start, "")) => place(start)?..usize::MAX,
        Some((start, end)) => place(start)?..place(end)?,
    };
    if range.start <= range.end { Ok(range) } else { Err(expected("a range that runs upward", word)) }
}

pub fn unix_seconds(time: SystemTime) -> u32 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_secs().min(u32::MAX.into()) as u32)
}

/// The way to a client.
pub struct Out(pub BufWriter<Box<dyn Write + Send>>);

impl Out {
    /// Whatever the value holds, it stays one line.
    pub fn pair(&mut self, key: &str, value: impl Display) -> Answered {
        self.0.write_all(key.as_bytes())?;
        self.0.write_all(b": ")?;
        self.line(value)
    }

    pub fn line(&mut self, text: impl Display) -> Answered {
        fmt::write(self, format_args!("{text}")).map_err(|_| Stop::Close)?;
        Ok(self.0.write_all(b"\n")?)
    }

    pub fn modified(&mut self, unix_seconds: u32) -> Answered {
        self.time("Last-Modified", unix_seconds)
    }

    pub fn time(&mut self, key: &str, unix_seconds: u32) -> Answered {
        self.pair(key, jiff::Timestamp::from_second(unix_seconds.into()).unwrap_or_default())
    }

    pub fn binary(&mut self, bytes: &[u8]) -> Answered {
        self.pair("binary", bytes.len())?;
        self.0.write_all(bytes)?;
        self.line("")
    }
}

impl fmt::Write for Out {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // The C1 controls are 0xc2 and a second byte.
        let is_plain = text.bytes().all(|byte| byte >= b' ' && byte != 0x7f && byte != 0xc2);
        let written = if is_plain {
            self.0.write_all(text.as_bytes())
        } else {
            self.0.write_all(text.replace(char::is_control, " ").as_bytes())
        };
        written.map_err(|_| fmt::Error)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn quoted(word: &str) -> String {
        format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\""))
    }

    proptest! {
        #![proptest_config(crate::base::seeded(400))]

        #[test]
        fn any_words_survive_their_quotes(all in prop::collection::vec(r#"[a"'\\ é\t]{0,6}"#, 0..4)) {
            let line = all.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" \t");
            prop_assert_eq!(words(&line).unwrap(), all);
        }

        #[test]
        fn a_mutated_line_means_the_same_when_quoted_again_or_is_refused(line in r#"a[a"'\\ é]{0,12}"#) {
            if let Ok(all) = words(&line) {
                prop_assert_eq!(words(&all.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")).unwrap(), all);
            }
        }
    }
}
