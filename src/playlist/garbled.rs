//! CUE sheets in a code page that is not known. Their keywords and times are ASCII, so they lose only
//! some letters of their names.

use std::collections::HashMap;
use std::path::Path;

use super::children::children;
use super::{ParsedRows, Row, cue};
use crate::base::text::numbered_lines;
use crate::base::{Failure, Outcome};
use crate::source::{AUDIO_EXTENSIONS, Encoding, lowercase_extension};

/// Reads what it can of a sheet, and reports why that is not all at the first line that suffers.
pub(super) fn parse(bytes: &[u8], encoding: Option<Encoding>, why: &Failure) -> Outcome<ParsedRows> {
    let text = Encoding::text(encoding, bytes);
    let mut rows = cue::parse(&text)?;
    let first = numbered_lines(&text).find(|(_, line)| line.contains(char::REPLACEMENT_CHARACTER));
    let line = first.map_or(1, |(number, _)| number);
    rows.fault(line, format!("{why}, or for the library with the config key `encoding`"))?;
    Ok(rows)
}

/// Replaces each name that has lost letters with that of the audio file beside the sheet that fits it.
/// For a sheet of one file that is its namesake, and else the only file with the same ASCII letters.
pub(super) fn restore_names(rows: &mut [Row], sheet: &Path) {
    let is_garbled = |row: &Row| row.target.contains(char::REPLACEMENT_CHARACTER);
    if !rows.iter().any(is_garbled) {
        return;
    }
    let mut by_letters = HashMap::<String, Vec<String>>::new();
    let mut namesake = None;
    for child in children(sheet.parent().unwrap_or(sheet)).unwrap_or_default() {
        let Some(name) = child.name.to_str() else { continue };
        let file = Path::new(name);
        if !AUDIO_EXTENSIONS.contains(&&*lowercase_extension(file)) {
            continue;
        }
        by_letters.entry(ascii_of_stem(name)).or_default().push(name.into());
        // The sheet of `disc.flac` is `disc.cue` or `disc.flac.cue`.
        if [file.file_stem(), file.file_name()].contains(&sheet.file_stem()) {
            namesake = Some(name.to_owned());
        }
    }
    let is_of_one_file = rows.windows(2).all(|pair| pair[0].target == pair[1].target);
    for row in rows.iter_mut().filter(|row| is_garbled(row)) {
        if is_of_one_file && let Some(name) = &namesake {
            row.target.clone_from(name);
        } else if let Some([only]) = by_letters.get(&ascii_of_stem(&row.target)).map(Vec::as_slice) {
            row.target.clone_from(only);
        }
    }
}

/// What is left of a file's name in any code page. The extension is left out, as a sheet often has another.
fn ascii_of_stem(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem.chars().filter(char::is_ascii).collect::<String>().to_ascii_lowercase()
}
