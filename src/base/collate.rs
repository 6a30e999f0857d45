//! Text as people look for it and expect it in order.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ffi::OsStr;

use unicode_normalization::UnicodeNormalization;

/// Without letter case, accents or the differences between Unicode's forms.
pub fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut plain = String::with_capacity(text.len());
    for letter in text.nfkd().flat_map(char::to_lowercase) {
        // Unicode does not take these apart, but people type them so.
        plain.push_str(match letter {
            '\u{300}'..='\u{36f}' | '\u{1ab0}'..='\u{1aff}' | '\u{1dc0}'..='\u{1dff}' => "",
            'ß' => "ss",
            'æ' => "ae",
            'œ' => "oe",
            'þ' => "th",
            'ø' => "o",
            'ł' => "l",
            'đ' | 'ð' => "d",
            'ħ' => "h",
            'ŧ' => "t",
            'ı' => "i",
            'ς' => "σ",
            '‘' | '’' | 'ʼ' => "'",
            '“' | '”' => "\"",
            '‐' | '–' | '—' => "-",
            _ => {
                plain.push(letter);
                continue;
            }
        });
    }
    plain
}

/// Runs of digits compare as numbers, whatever zeros they are padded with.
pub fn natural_key(name: &str) -> impl Iterator<Item = (u8, usize, &[u8])> {
    runs(name.as_bytes())
}

fn runs(name: &[u8]) -> impl Iterator<Item = (u8, usize, &[u8])> {
    name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|run| {
        let digits = &run[run.iter().take_while(|&&byte| byte == b'0').count()..];
        if run[0].is_ascii_digit() { (b'0', digits.len(), digits) } else { (run[0], 0, &[][..]) }
    })
}

/// A name in a folder, which sorts in natural order where case and accents do not count.
#[derive(Debug, PartialEq, Eq)]
pub struct SortName<'a> {
    folded: Cow<'a, [u8]>,
    /// It decides between names that are otherwise equal.
    name: Cow<'a, OsStr>,
}

impl<'a> SortName<'a> {
    pub fn new(name: impl Into<Cow<'a, OsStr>>) -> Self {
        let name = name.into();
        Self { folded: folded(&name.to_string_lossy()).into_bytes().into(), name }
    }

    /// For a name whose [`folded`] form is known already.
    pub fn with_folded(name: &'a OsStr, folded: &'a [u8]) -> Self {
        Self { folded: folded.into(), name: name.into() }
    }
}

impl Ord for SortName<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        // Neighbours often share a long start. It is skipped, except for a number that it ends in.
        let shared =
            self.folded.iter().zip(other.folded.iter()).take_while(|(one, other)| one == other).count();
        let digits = self.folded[..shared].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let start = shared - digits;
        runs(&self.folded[start..]).cmp(runs(&other.folded[start..])).then_with(|| self.name.cmp(&other.name))
    }
}

impl PartialOrd for SortName<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_one_types_meets_what_is_tagged() {
        let pairs = [
            ("BJÖRK", "bjo\u{308}rk"),
            ("Straße", "STRASSE"),
            ("Łódź Ø", "lodz o"),
            ("İstanbul", "istanbul"),
            ("ΟΔΥΣΣΕΎΣ", "οδυσσευς"),
            ("Don’t ＡＢＣ", "don't abc"),
        ];
        for (one, other) in pairs {
            assert_eq!(folded(one), folded(other));
        }
        assert_ne!(folded("が"), folded("か"));
    }

    #[test]
    fn names_sort_by_their_numbers_whatever_their_case_and_accents() {
        let names =
            ["02", "2", "10", "19b", "100", "109", "a", "a 9", "A 10", "ete", "Été", "été", "Fin", "Zoo"];
        let key = |place: usize| SortName::new(OsStr::new(names[place]));
        for one in 0..names.len() {
            for other in 0..names.len() {
                assert_eq!(key(one).cmp(&key(other)), one.cmp(&other), "{} and {}", names[one], names[other]);
            }
        }
    }
}
