//! How many columns of a terminal a text needs, and cutting a text to fit.
//!
//! Some terminals add up the widths of code points, as tmux and xterm do. Others measure each grapheme as
//! a whole, as kitty and foot do. A grapheme is given the larger of the two widths, so it fits in either.
//! The text must be [printable](super::text::printable).

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// These vowel signs and marks have no width for `unicode-width`, but take a column by `wcwidth`.
const SPACING_MARKS: [char; 28] = [
    '\u{605}', '\u{70f}', '\u{8e2}', '\u{9be}', '\u{9d7}', '\u{b3e}', '\u{b57}', '\u{bbe}', '\u{bd7}',
    '\u{cc0}', '\u{cc2}', '\u{cc7}', '\u{cc8}', '\u{cca}', '\u{ccb}', '\u{cd5}', '\u{cd6}', '\u{d3e}',
    '\u{d4e}', '\u{d57}', '\u{dcf}', '\u{ddf}', '\u{1b35}', '\u{1b3b}', '\u{1b3d}', '\u{1b43}', '\u{1b44}',
    '\u{a9c0}',
];

fn of_code_point(code_point: char) -> usize {
    if SPACING_MARKS.contains(&code_point) { 1 } else { code_point.width().unwrap_or(0) }
}

pub fn of_grapheme(grapheme: &str) -> usize {
    if grapheme.is_ascii() {
        return grapheme.len();
    }
    let sum: usize = grapheme.chars().map(of_code_point).sum();
    sum.max(grapheme.width())
}

pub fn of(text: &str) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    text.graphemes(true).map(of_grapheme).sum()
}

/// Returns the text, or as much of its start as fits before an ellipsis.
pub fn keep_start(text: &str, columns: usize) -> Cow<'_, str> {
    if of(text) <= columns {
        return text.into();
    }
    let Some(room) = columns.checked_sub(1) else { return "".into() };
    let end = bytes_that_fit(text.graphemes(true), room);
    format!("{}…", text[..end].trim_end()).into()
}

/// Returns the text, or as much of its end as fits after an ellipsis.
pub fn keep_end(text: &str, columns: usize) -> Cow<'_, str> {
    if of(text) <= columns {
        return text.into();
    }
    let Some(room) = columns.checked_sub(1) else { return "".into() };
    let start = text.len() - bytes_that_fit(text.graphemes(true).rev(), room);
    format!("…{}", &text[start..]).into()
}

fn bytes_that_fit<'a>(graphemes: impl Iterator<Item = &'a str>, columns: usize) -> usize {
    let mut used = 0;
    let mut bytes = 0;
    for grapheme in graphemes {
        used += of_grapheme(grapheme);
        if used > columns {
            break;
        }
        bytes += grapheme.len();
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_gets_the_room_that_the_widest_terminal_takes() {
        for (text, columns) in [
            ("e\u{301}", 1),
            ("音楽", 4),
            ("لا", 2),
            ("किया", 4),
            ("বাংলা", 5),
            ("❤\u{fe0f}", 2),
            ("👩\u{200d}🎤", 4),
        ] {
            assert_eq!(of(text), columns, "{text}");
        }
    }

    #[test]
    fn a_cut_splits_no_grapheme() {
        assert_eq!(keep_start("🇮🇳🇯🇵🇧🇷", 4), "🇮🇳…");
        assert_eq!(keep_end("किया", 3), "…या");
        assert_eq!(keep_start("音楽", 2), "…");
        assert_eq!(keep_start("音楽", 0), "");
    }
}
