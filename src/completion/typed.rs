//! A line that stops in the middle of a word, and the quoting of what is added to it.

use std::ffi::OsString;

use crate::base::words;

/// No line holds this, so it shows where the last word ends even if that is empty.
const END: char = '\0';

pub struct Typed {
    pub earlier: Vec<OsString>,
    /// It is without its quotes, and is empty after a space.
    pub last: String,
    pub open_quote: Option<char>,
}

impl Typed {
    /// A line that ends in a comment has nothing to complete.
    pub fn of(line: &str) -> Option<Self> {
        for open_quote in [None, Some('\''), Some('"')] {
            let mut closed = format!("{line}{END}");
            if let Some(quote) = open_quote {
                closed.push(quote);
            }
            if let Ok(mut earlier) = words::split(closed.as_bytes()) {
                let last = earlier.pop()?.to_str()?.strip_suffix(END)?.to_owned();
                return Some(Self { earlier, last, open_quote });
            }
        }
        None
    }
}

/// The byte at which the last word starts, with any quote that opens it.
pub fn start_of_last_word(line: &str) -> usize {
    let is_between_words =
        |at: &usize| Typed::of(&line[..*at]).is_some_and(|it| it.last.is_empty() && it.open_quote.is_none());
    line.rmatch_indices(' ').map(|(space, _)| space + 1).find(is_between_words).unwrap_or(0)
}

/// The text as it has to be typed to stay text, within a quote or outside any.
pub fn escaped(text: &str, open_quote: Option<char>) -> String {
    let mut typed = String::new();
    for (place, character) in text.chars().enumerate() {
        let is_plain = !character.is_ascii()
            || character.is_ascii_alphanumeric()
            || "-_./:%+=,@".contains(character)
            || (place == 0 && text.starts_with("~/"));
        match (open_quote, character) {
            (Some('\''), '\'') => typed.push_str(r"'\''"),
            // Within double quotes, no backslash keeps bash from taking it for its history.
            (Some('"'), '!') => typed.push_str(r#""\!""#),
            (Some('"'), '"' | '\\' | '$' | '`') => typed.extend(['\\', character]),
            (None, _) if !is_plain => typed.extend(['\\', character]),
            _ => typed.push(character),
        }
    }
    typed
}
