//! The names of keys, as a script's `key` lines and the config file's `[keys]` write them.

use std::fmt::{self, Display};
use std::str::FromStr;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

const FUNCTION_KEYS: u8 = 12;
const EXPECTED: &str = "expected one character, or space, enter, tab, esc, backspace, delete, insert, home, end, \
    pageup, pagedown, up, down, left, right or f1 to f12, perhaps after ctrl-, alt- or shift-";
const NOT_SENT: &str = "terminals do not send this key";
const RESERVED: &str = "Ctrl-C always interrupts and Ctrl-Z always suspends";

/// A key shows under the first of its names.
const NAMES: [(&str, BaseKey); 22] = [
    ("space", BaseKey::Character(' ')),
    ("enter", BaseKey::Enter),
    ("return", BaseKey::Enter),
    ("tab", BaseKey::Tab),
    ("esc", BaseKey::Escape),
    ("escape", BaseKey::Escape),
    ("backspace", BaseKey::Backspace),
    ("delete", BaseKey::Delete),
    ("del", BaseKey::Delete),
    ("insert", BaseKey::Insert),
    ("ins", BaseKey::Insert),
    ("home", BaseKey::Home),
    ("end", BaseKey::End),
    ("pageup", BaseKey::PageUp),
    ("pgup", BaseKey::PageUp),
    ("pagedown", BaseKey::PageDown),
    ("pgdn", BaseKey::PageDown),
    ("pgdown", BaseKey::PageDown),
    ("up", BaseKey::Up),
    ("down", BaseKey::Down),
    ("left", BaseKey::Left),
    ("right", BaseKey::Right),
];

/// A key without its modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum BaseKey {
    /// It is never a control character.
    Character(char),
    Enter,
    Tab,
    Escape,
    Backspace,
    Delete,
    Insert,
    Home,
    End,
    PageUp,
    PageDown,
    Up,
    Down,
    Left,
    Right,
    Function(u8),
}

/// Spellings that a terminal sends alike, such as `ctrl-i` and `tab`, give equal values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KeyName {
    ctrl: bool,
    alt: bool,
    /// A character has its case instead.
    shift: bool,
    base: BaseKey,
}

impl KeyName {
    const fn plain(base: BaseKey) -> Self {
        Self { ctrl: false, alt: false, shift: false, base }
    }

    pub fn of_event(event: KeyEvent) -> Option<Self> {
        let base = match event.code {
            KeyCode::Char(character) if !character.is_control() => BaseKey::Character(character),
            KeyCode::Enter => BaseKey::Enter,
            KeyCode::Tab | KeyCode::BackTab => BaseKey::Tab,
            KeyCode::Esc => BaseKey::Escape,
            KeyCode::Backspace => BaseKey::Backspace,
            KeyCode::Delete => BaseKey::Delete,
            KeyCode::Insert => BaseKey::Insert,
            KeyCode::Home => BaseKey::Home,
            KeyCode::End => BaseKey::End,
            KeyCode::PageUp => BaseKey::PageUp,
            KeyCode::PageDown => BaseKey::PageDown,
            KeyCode::Up => BaseKey::Up,
            KeyCode::Down => BaseKey::Down,
            KeyCode::Left => BaseKey::Left,
            KeyCode::Right => BaseKey::Right,
            KeyCode::F(number) => BaseKey::Function(number),
            _ => return None,
        };
        let has_shift = event.modifiers.contains(KeyModifiers::SHIFT) || event.code == KeyCode::BackTab;
        Some(Self {
            ctrl: event.modifiers.contains(KeyModifiers::CONTROL),
            alt: event.modifiers.contains(KeyModifiers::ALT),
            shift: has_shift && !matches!(base, BaseKey::Character(_)),
            base,
        })
    }

    /// The character that the key types.
    pub fn character(self) -> Option<char> {
        match self.base {
            BaseKey::Character(character) if !self.ctrl && !self.alt => Some(character),
            _ => None,
        }
    }

    /// The key that this one stands for while it has no meaning of its own. Ctrl with a letter is
    /// another key altogether.
    pub fn without_modifiers(self) -> Self {
        let ctrl = self.ctrl && matches!(self.base, BaseKey::Character(_));
        Self { ctrl, ..Self::plain(self.base) }
    }

    pub fn to_lowercase(self) -> Self {
        match self.base {
            BaseKey::Character(letter) => {
                Self { base: BaseKey::Character(letter.to_ascii_lowercase()), ..self }
            }
            _ => self,
        }
    }

    /// A shorter form of the name, for hints.
    pub fn symbol(self) -> String {
        let base = match self.base {
            BaseKey::Up => "↑",
            BaseKey::Down => "↓",
            BaseKey::Left => "←",
            BaseKey::Right => "→",
            BaseKey::PageUp => "pgup",
            BaseKey::PageDown => "pgdn",
            _ => return self.to_string(),
        };
        self.prefix() + base
    }

    fn prefix(self) -> String {
        let modifiers = [(self.ctrl, "ctrl-"), (self.alt, "alt-"), (self.shift, "shift-")];
        modifiers.into_iter().filter(|(is_held, _)| *is_held).map(|(_, name)| name).collect()
    }

    /// The key as a terminal reports it.
    fn as_sent(mut self) -> Result<Self, &'static str> {
        match self.base {
            BaseKey::Character(character) if self.ctrl && !self.shift => {
                let base = match character.to_ascii_lowercase() {
                    'c' | 'z' => return Err(RESERVED),
                    'i' => BaseKey::Tab,
                    'm' => BaseKey::Enter,
                    '[' => BaseKey::Escape,
                    letter @ ('a'..='z' | ' ') => BaseKey::Character(letter),
                    _ => return Err(NOT_SENT),
                };
                self.ctrl = matches!(base, BaseKey::Character(_));
                self.base = base;
            }
            BaseKey::Character(letter) if self.shift && !self.ctrl && letter.is_alphabetic() => {
                self.shift = false;
                self.base = BaseKey::Character(letter.to_uppercase().next().unwrap_or(letter));
            }
            BaseKey::Character(_) | BaseKey::Enter | BaseKey::Escape | BaseKey::Backspace
                if self.ctrl || self.shift =>
            {
                return Err(NOT_SENT);
            }
            BaseKey::Tab if self.ctrl => return Err(NOT_SENT),
            _ => {}
        }
        Ok(self)
    }
}

impl FromStr for BaseKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Ok(character) = text.parse::<char>() {
            return match character {
                '\r' | '\n' => Ok(Self::Enter),
                _ if character.is_control() => Err(EXPECTED),
                _ => Ok(Self::Character(character)),
            };
        }
        let name = text.to_ascii_lowercase();
        if let Some(number) = (1..=FUNCTION_KEYS).find(|number| name == format!("f{number}")) {
            return Ok(Self::Function(number));
        }
        NAMES.iter().find(|(known, _)| *known == name).map(|(_, base)| *base).ok_or(EXPECTED)
    }
}

impl FromStr for KeyName {
    type Err = &'static str;

    /// The case of a character counts, and that of a name does not.
    fn from_str(mut text: &str) -> Result<Self, Self::Err> {
        let mut key = Self::plain(BaseKey::Enter);
        while let Some((modifier, rest)) = text.split_once(['-', '+'])
            && !modifier.is_empty()
        {
            match modifier.to_ascii_lowercase().as_str() {
                "ctrl" | "control" => key.ctrl = true,
                "alt" | "meta" => key.alt = true,
                "shift" => key.shift = true,
                _ => return Err(EXPECTED),
            }
            text = rest;
        }
        key.base = text.parse()?;
        key.as_sent()
    }
}

impl Display for KeyName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.prefix())?;
        match (NAMES.iter().find(|(_, base)| *base == self.base), self.base) {
            (Some((name, _)), _) => formatter.write_str(name),
            (None, BaseKey::Function(number)) => write!(formatter, "f{number}"),
            (None, BaseKey::Character(character)) => write!(formatter, "{character}"),
            (None, other) => write!(formatter, "{other:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelt(text: &str) -> Result<String, &'static str> {
        text.parse::<KeyName>().map(|key| key.to_string())
    }

    #[test]
    fn a_key_is_one_character_or_a_name() {
        for text in ["f", "É", "-", "+", "space", "esc", "f12", "ctrl-n", "alt--", "ctrl-alt-up", "shift-tab"]
        {
            assert_eq!(spelt(text).as_deref(), Ok(text));
        }
        for text in
            ["", "ab", "f0", "f13", "f01", "\t", "ctrl-", "ctrl-c", "ctrl-1", "shift-enter", "super-a"]
        {
            assert!(spelt(text).is_err(), "{text}");
        }
    }

    #[test]
    fn spellings_of_one_key_are_equal() {
        for (text, usual) in
            [(" ", "space"), ("F5", "f5"), ("Ctrl+N", "ctrl-n"), ("shift-a", "A"), ("ctrl-i", "tab")]
        {
            assert_eq!(spelt(text).as_deref(), Ok(usual));
        }
    }
}
