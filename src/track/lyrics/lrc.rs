//! LRC: lines of text, each after the times at which it is sung, as in `[01:02.50]Some words`.

use super::LyricLine;
use crate::base::text::numbered_lines;
use crate::base::{Outcome, limits};

/// The keys of rows such as `[ar:Ann]`. Other words in brackets, such as `[Verse 1: Ann]`, are text.
const HEADER_KEYS: [&str; 13] =
    ["al", "ar", "au", "by", "id", "la", "length", "lr", "offset", "re", "ti", "tool", "ve"];
/// With more lines than this that have no time for each that has one, the text is taken as plain.
const MAX_PLAIN_PER_TIMED: usize = 4;

/// Gives the lines that have times, in the order of the text. Of a plain text it gives all, with none.
pub(super) fn parse(text: &str) -> Outcome<Vec<LyricLine>> {
    let mut all = Vec::new();
    let mut timed = Vec::new();
    let mut offset_millis = 0;
    let mut untimed_count = 0;
    let mut timed_bytes = 0;
    for (_, line) in numbered_lines(text) {
        let LrcLine { times, offset, has_header, words } = LrcLine::parse(line);
        offset_millis = offset.unwrap_or(offset_millis);
        if times.is_empty() && has_header {
            continue;
        }
        if times.is_empty() && !words.is_empty() {
            untimed_count += 1;
        }
        // A line counts once for each of its times, or a small file could fill the memory.
        timed_bytes += times.len() as u64 * words.len() as u64;
        if timed_bytes > limits::LYRICS_BYTES {
            return Err(limits::lyrics_too_large());
        }
        timed.extend(times.into_iter().map(|millis| (millis, words.clone())));
        // One empty line divides two verses, and more add nothing.
        if !words.is_empty() || all.last().is_some_and(|last: &String| !last.is_empty()) {
            all.push(words);
        }
    }
    if timed.is_empty() || untimed_count > MAX_PLAIN_PER_TIMED * timed.len() {
        all.pop_if(|last| last.is_empty());
        return Ok(all.into_iter().map(|text| LyricLine { time: None, text }).collect());
    }
    // A positive offset shows the lines sooner.
    let seconds = |millis: i64| (millis - i64::from(offset_millis)).max(0) as f64 / 1e3;
    Ok(timed.into_iter().map(|(millis, text)| LyricLine { time: Some(seconds(millis)), text }).collect())
}

#[derive(Default)]
struct LrcLine {
    /// In milliseconds.
    times: Vec<i64>,
    offset: Option<i32>,
    has_header: bool,
    words: String,
}

impl LrcLine {
    fn parse(line: &str) -> Self {
        // Files that were joined have a byte order mark within, and a tag may be padded with NULs.
        let mut rest = line.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\0'));
        let mut row = Self::default();
        while let Some((inside, after)) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            if let Some(millis) = stamp(inside) {
                row.times.push(millis);
            } else if let Some((key, value)) = inside.split_once(':')
                && HEADER_KEYS.iter().any(|known| key.trim().eq_ignore_ascii_case(known))
            {
                row.has_header = true;
                if key.trim().eq_ignore_ascii_case("offset") {
                    row.offset = value.trim().parse().ok();
                }
            } else {
                break;
            }
            rest = after.trim_start();
        }
        row.words = without_word_times(rest);
        row
    }
}

/// Reads `mm:ss`, `mm:ss.xx` or `h:mm:ss.xx` as milliseconds. The fraction may also follow a comma or a colon.
fn stamp(text: &str) -> Option<i64> {
    let text = text.trim();
    let (clock, fraction) = match text.split_once(['.', ',']) {
        Some(parts) => parts,
        None if text.matches(':').count() > 1 => text.rsplit_once(':')?,
        None => (text, "0"),
    };
    let is_number =
        |digits: &str| (1..=9).contains(&digits.len()) && digits.bytes().all(|b| b.is_ascii_digit());
    if !(1..=2).contains(&clock.matches(':').count())
        || !clock.split(':').all(is_number)
        || !is_number(fraction)
    {
        return None;
    }
    let mut seconds = 0;
    for part in clock.split(':') {
        seconds = 60 * seconds + part.parse::<i64>().ok()?;
    }
    let millis: i64 = format!("{fraction:0<3}")[..3].parse().ok()?;
    Some(1000 * seconds + millis)
}

/// Drops the marks that time single words, such as `<01:02.50>`, and leaves one space between words.
fn without_word_times(line: &str) -> String {
    let mut words = String::new();
    for piece in line.split_inclusive(['>', ']']) {
        let before_mark = piece
            .strip_suffix(['>', ']'])
            .and_then(|piece| piece.rsplit_once(['<', '[']))
            .filter(|(_, inside)| stamp(inside).is_some());
        words.push_str(before_mark.map_or(piece, |(before, _)| before));
    }
    Vec::from_iter(words.split_ascii_whitespace()).join(" ")
}
