//! Text as people look for it and expect it in order.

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
    name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|run| {
        let digits = &run[run.iter().take_while(|&&byte| byte == b'0').count()..];
        if run[0].is_ascii_digit() { (b'0', digits.len(), digits) } else { (run[0], 0, &[][..]) }
    })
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
        pairs.into_iter().for_each(|(one, other)| assert_eq!(folded(one), folded(other)));
        assert_ne!(folded("が"), folded("か"));
    }
}
