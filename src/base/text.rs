//! Text from outside (tags, file names, playlists) on its way in and out.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use serde::Serialize;

use super::urls;

/// Characters that a terminal would obey instead of show.
fn is_command(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text on one line, with control characters spelt out, so that it is safe to print.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_command(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// One line of JSON. It also escapes the control characters that JSON allows but terminals obey.
pub fn json(value: &impl Serialize) -> String {
    let plain = serde_json::to_string(value).unwrap_or_else(|_| "null".into());
    if !plain.contains(is_command) {
        return plain;
    }
    let mut line = String::new();
    for character in plain.chars() {
        if is_command(character) {
            let _ = write!(line, "\\u{:04x}", u32::from(character));
        } else {
            line.push(character);
        }
    }
    line
}

/// Writes a message to standard error. Nothing can be done if that is closed.
pub fn complain(message: impl Display) {
    let _ = io::stderr().write_all(complaint(message).as_bytes());
}

pub fn complaint(message: impl Display) -> String {
    format!("segue: {}\n", printable(&urls::redact_all(&message.to_string())))
}

/// The lines of a text, numbered from 1, whether they end in LF, CRLF or CR.
pub fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = text;
    (1..).zip(std::iter::from_fn(move || {
        let (line, after) = split_line(rest)?;
        rest = after;
        Some(line)
    }))
}

/// The first line and what follows its end.
pub fn split_line(text: &str) -> Option<(&str, &str)> {
    if text.is_empty() {
        return None;
    }
    let (line, rest) = text.split_at(text.find(['\r', '\n']).unwrap_or(text.len()));
    let rest = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
    Some((line, rest))
}

/// The rest of `text` after `prefix`, in any letter case.
pub fn strip_prefix_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    if head.eq_ignore_ascii_case(prefix) { Some(rest) } else { None }
}

/// Compares every byte, so that the time it takes does not tell where the first difference is.
pub fn equal_in_constant_time(one: &str, other: &str) -> bool {
    let mut difference = 0;
    for (left, right) in one.bytes().zip(other.bytes()) {
        difference |= left ^ right;
    }
    (difference == 0) & (one.len() == other.len())
}

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let tolerance = (word.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// As in "1 track" and "2 tracks".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn local_time(unix_seconds: f64) -> jiff::civil::DateTime {
    let time = jiff::Timestamp::from_second(unix_seconds as i64).unwrap_or_default();
    jiff::tz::TimeZone::system().to_datetime(time)
}

/// Seconds as `3:07` or `1:02:03`.
pub fn clock(seconds: f64) -> String {
    let whole = seconds as u64;
    match whole / 3600 {
        0 => format!("{}:{:02}", whole / 60, whole % 60),
        hours => format!("{hours}:{:02}:{:02}", whole / 60 % 60, whole % 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_stay_text() {
        assert_eq!(printable("a\x1b]0;x\x07\n音"), "a\\u{1b}]0;x\\u{7}\\n音");
        assert_eq!(json(&"\u{9b}2J\x1b"), r#""\u009b2J\u001b""#);
    }

    #[test]
    fn every_line_end_counts_once() {
        let lines: Vec<_> = numbered_lines("a\r\nb\rc\n\nd").collect();
        assert_eq!(lines, [(1, "a"), (2, "b"), (3, "c"), (4, ""), (5, "d")]);
    }

    #[test]
    fn only_a_near_miss_is_suggested() {
        assert_eq!(closest("volum", ["volume", "move"]), Some("volume"));
        assert_eq!(closest("banana", ["volume", "move"]), None);
    }
}
