//! The shell's quoting, with nothing expanded: lines to words, and words back to lines.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use crate::base::{Failure, Outcome};

/// The words of a line, up to any `#` comment.
pub fn split(line: &[u8]) -> Outcome<Vec<OsString>> {
    let mut words = Vec::new();
    let mut rest = line.trim_ascii_start();
    while rest.first().is_some_and(|&first| first != b'#') {
        let mut word = Vec::new();
        while rest.first().is_some_and(|byte| !byte.is_ascii_whitespace()) {
            rest = match rest {
                [b'\'', inside @ ..] => single_quoted(inside, &mut word)?,
                [b'"', inside @ ..] => double_quoted(inside, &mut word)?,
                [b'$', b'\'', inside @ ..] => dollar_quoted(inside, &mut word)?,
                [b'\\'] => return Err(Failure::usage("the line ends in a backslash")),
                [b'\\', byte, after @ ..] | [byte, after @ ..] => {
                    word.push(*byte);
                    after
                }
                [] => rest,
            };
        }
        words.push(OsString::from_vec(word));
        rest = rest.trim_ascii_start();
    }
    Ok(words)
}

fn unclosed(quote: &str) -> Failure {
    Failure::usage(format!("a {quote} quote is not closed"))
}

fn single_quoted<'a>(inside: &'a [u8], word: &mut Vec<u8>) -> Outcome<&'a [u8]> {
    let end = inside.iter().position(|&byte| byte == b'\'').ok_or_else(|| unclosed("'"))?;
    word.extend(&inside[..end]);
    Ok(&inside[end + 1..])
}

fn double_quoted<'a>(mut inside: &'a [u8], word: &mut Vec<u8>) -> Outcome<&'a [u8]> {
    loop {
        match inside {
            [] => return Err(unclosed("\"")),
            [b'"', after @ ..] => return Ok(after),
            [b'\\', byte @ (b'"' | b'\\' | b'$' | b'`'), after @ ..] | [byte, after @ ..] => {
                word.push(*byte);
                inside = after;
            }
        }
    }
}

fn dollar_quoted<'a>(mut inside: &'a [u8], word: &mut Vec<u8>) -> Outcome<&'a [u8]> {
    loop {
        inside = match inside {
            [] => return Err(unclosed("$'")),
            [b'\'', after @ ..] => return Ok(after),
            [b'\\', escaped @ ..] => escape(escaped, word),
            [byte, after @ ..] => {
                word.push(*byte);
                after
            }
        };
    }
}

/// Reads what follows a backslash inside `$'…'`.
fn escape<'a>(escaped: &'a [u8], word: &mut Vec<u8>) -> &'a [u8] {
    const LETTERS: &[u8] = b"abeEfnrtv\\'\"?";
    const MEANINGS: &[u8] = b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\'\"?";
    let (skip, radix, most) = match escaped.first() {
        Some(b'x') => (1, 16, 2),
        Some(b'u') => (1, 16, 4),
        Some(b'U') => (1, 16, 8),
        _ => (0, 8, 3),
    };
    let digits = escaped[skip..].iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    let (count, number) = digits.fold((0, 0), |(count, number), digit| (count + 1, number * radix + digit));
    if count == 0 {
        let Some(letter) = LETTERS.iter().position(|letter| Some(letter) == escaped.first()) else {
            word.push(b'\\');
            return escaped;
        };
        word.push(MEANINGS[letter]);
        return &escaped[1..];
    }
    if matches!(escaped.first(), Some(b'u' | b'U')) {
        let character = char::from_u32(number).unwrap_or(char::REPLACEMENT_CHARACTER);
        word.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
    } else {
        word.push(number as u8);
    }
    &escaped[skip + count..]
}

/// A word as [`split`] reads it back, with no control character in it.
pub fn quote(word: &OsStr) -> String {
    let plain = |character: char| character.is_alphanumeric() || "-_./:%+=,@".contains(character);
    if let Some(text) = word.to_str().filter(|text| !text.is_empty() && text.chars().all(plain)) {
        return text.into();
    }
    let mut quoted = String::from("$'");
    let escape = |quoted: &mut String, bytes: &[u8]| {
        for byte in bytes {
            let _ = write!(quoted, "\\x{byte:02x}");
        }
    };
    for chunk in word.as_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_control() || "'\\".contains(character) {
                escape(&mut quoted, character.encode_utf8(&mut [0; 4]).as_bytes());
            } else {
                quoted.push(character);
            }
        }
        escape(&mut quoted, chunk.invalid());
    }
    quoted + "'"
}

pub fn join(words: &[OsString]) -> String {
    words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn quotes_are_the_shells() {
        let words = split(br#" add 'a b'"c \" \d" e\ f $'\n\xff\101\u00e9\'' '' g#h $HOME # note"#).unwrap();
        let words: Vec<_> = words.iter().map(|word| word.as_bytes()).collect();
        let expected: [&[u8]; 7] =
            [b"add", br#"a bc " \d"#, b"e f", b"\n\xffA\xc3\xa9'", b"", b"g#h", b"$HOME"];
        assert_eq!(words, expected);
        assert!(split(b"add it's").is_err());
    }

    proptest! {
        #![proptest_config(crate::base::seeded(256))]

        #[test]
        fn any_words_survive_a_line(words in vec(vec(any::<u8>(), 0..12), 0..5)) {
            let words: Vec<_> = words.into_iter().map(OsString::from_vec).collect();
            let line = join(&words);
            prop_assert!(!line.contains(char::is_control));
            prop_assert_eq!(split(line.as_bytes()).unwrap(), words);
        }

        #[test]
        fn a_line_that_splits_means_the_same_when_quoted_again(line in r#"[a'"\\$xuU0-9f# ]{0,24}"#) {
            if let Ok(words) = split(line.as_bytes()) {
                prop_assert_eq!(split(join(&words).as_bytes()).unwrap(), words);
            }
        }
    }
}
