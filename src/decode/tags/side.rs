//! The numbers of a record, such as `A1` and `B2`.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Side {
    /// A capital of ASCII.
    pub letter: u8,
    pub number: Option<u32>,
}

impl Side {
    /// Reads `B2`, `b02`, `B-2`, `B2/9`, or a bare `B`.
    pub fn parse(text: &str) -> Option<Self> {
        let letter = text.bytes().next().filter(u8::is_ascii_alphabetic)?.to_ascii_uppercase();
        let rest = text[1..].trim_start_matches([' ', '-', '.']);
        if rest.is_empty() {
            return Some(Self { letter, number: None });
        }
        let number = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        Some(Self { letter, number: Some(number) })
    }
}

impl fmt::Display for Side {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let letter = char::from(self.letter);
        match self.number {
            Some(number) => write!(formatter, "{letter}{number}"),
            None => write!(formatter, "{letter}"),
        }
    }
}
