//! PLS: `File1=`, `Title1=` and `Length1=`, in any order.

use std::collections::BTreeMap;

use super::{ParsedRows, stated_seconds};
use crate::base::text::numbered_lines;
use crate::base::{Outcome, limits};
use crate::decode::Tag;
use crate::track::Label;

#[derive(Default)]
struct Numbered<'a> {
    /// More than one if a number was used twice, with the line of each.
    files: Vec<(usize, &'a str)>,
    label: Label,
}

pub(super) fn parse(text: &str) -> Outcome<ParsedRows> {
    let mut rows = ParsedRows::default();
    let mut entries = BTreeMap::<u64, Numbered>::new();
    let mut files = 0;
    for (line, content) in numbered_lines(text) {
        let content = content.trim();
        if content.is_empty() || content.starts_with(['[', ';', '#']) {
            continue;
        }
        let Some((key, value)) = content.split_once('=') else {
            rows.fault(line, "expected a line such as File1=song.ogg")?;
            continue;
        };
        let key = key.trim().to_ascii_lowercase();
        let (name, number) = key.split_at(key.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        match (name.trim(), number.parse()) {
            ("file", Ok(number)) if !value.trim().is_empty() => {
                entries.entry(number).or_default().files.push((line, value.trim()));
                files += 1;
            }
            ("file", _) => rows.fault(line, "expected a number and a name, as in File1=song.ogg")?,
            ("title", Ok(number)) => entries.entry(number).or_default().label.tags.set(Tag::Title, value),
            ("length", Ok(number)) => {
                entries.entry(number).or_default().label.duration = stated_seconds(value)
            }
            _ => {}
        }
        if entries.len().max(files) > limits::QUEUE_ENTRIES {
            return Err(limits::too_many_entries());
        }
    }
    for mut entry in entries.into_values() {
        for (line, target) in entry.files {
            rows.push(target, std::mem::take(&mut entry.label), line)?;
        }
    }
    Ok(rows)
}
