//! The keys that a script's `key` lines can bind.

use std::fmt::{self, Display};
use std::str::FromStr;

const FUNCTION_KEYS: u8 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum KeyName {
    /// It is never a space or a control character.
    Character(char),
    Space,
    Enter,
    PageUp,
    PageDown,
    /// From 1 to 12.
    Function(u8),
}

impl KeyName {
    /// The key that types this character, if a script can bind it.
    pub fn of_character(character: char) -> Option<Self> {
        match character {
            ' ' => Some(Self::Space),
            '\r' | '\n' => Some(Self::Enter),
            _ if character.is_control() => None,
            _ => Some(Self::Character(character)),
        }
    }
}

impl FromStr for KeyName {
    type Err = &'static str;

    /// The case of a character counts, and that of a name does not.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected one character, or space, enter, pageup, pagedown or f1 to f12";
        if let Ok(character) = text.parse() {
            return Self::of_character(character).ok_or(EXPECTED);
        }
        let function_keys = (1..=FUNCTION_KEYS).map(Self::Function);
        let mut named =
            [Self::Space, Self::Enter, Self::PageUp, Self::PageDown].into_iter().chain(function_keys);
        named.find(|key| key.to_string().eq_ignore_ascii_case(text)).ok_or(EXPECTED)
    }
}

impl Display for KeyName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Character(character) => write!(formatter, "{character}"),
            Self::Space => formatter.write_str("space"),
            Self::Enter => formatter.write_str("enter"),
            Self::PageUp => formatter.write_str("pageup"),
            Self::PageDown => formatter.write_str("pagedown"),
            Self::Function(number) => write!(formatter, "f{number}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_one_character_or_a_name() {
        for text in ["f", "É", "space", "enter", "pageup", "pagedown", "f1", "f12"] {
            assert_eq!(text.parse::<KeyName>().unwrap().to_string(), text);
        }
        assert_eq!(" ".parse(), Ok(KeyName::Space));
        assert_eq!("F5".parse(), Ok(KeyName::Function(5)));
        for text in ["", "ab", "f0", "f13", "f01", "\t", "esc"] {
            assert!(text.parse::<KeyName>().is_err(), "{text}");
        }
    }
}
