//! CUE sheets: tracks as stretches of one or more files.
//!
//! A track runs from its INDEX 01 to the next track's, and a file's first track starts with the
//! file. So every frame belongs to exactly one track.

use std::collections::HashSet;

use super::Rows;
use crate::audio::Time;
use crate::base::text::{numbered_lines, strip_prefix_any_case};
use crate::base::{Outcome, files};
use crate::decode::Tags;
use crate::source::Input;
use crate::track::Label;

const SECTORS_A_SECOND: u64 = 75;

/// A track whose lines are being read.
struct Open<'a> {
    tags: Tags,
    line: usize,
    is_audio: bool,
    /// The file that its INDEX 01 lies in, with the line that named it, and its place in sectors.
    start: Option<((usize, &'a str), u64)>,
}

#[derive(Default)]
struct Sheet {
    /// What the lines before the first track say.
    disc: Tags,
    rows: Rows,
    /// The line of the last track's FILE, and that track's start.
    previous: Option<(usize, u64)>,
}

pub(super) fn parse(text: &str) -> Outcome<Rows> {
    let mut sheet = Sheet::default();
    let (mut file, mut track) = (None::<(usize, &str)>, None::<Open>);
    for (line, content) in numbered_lines(text) {
        let (keyword, rest) = content.trim().split_once(char::is_whitespace).unwrap_or((content.trim(), ""));
        let rest = rest.trim();
        match (keyword.to_ascii_uppercase().as_str(), &mut track) {
            // Some programs repeat the line before each track.
            ("FILE", _) => {
                file = file.filter(|(_, name)| *name == file_name(rest)).or(Some((line, file_name(rest))))
            }
            ("TITLE", None) => sheet.disc.add("album", unquoted(rest)),
            ("TITLE", Some(track)) => track.tags.add("title", unquoted(rest)),
            ("PERFORMER", None) => sheet.disc.add("album artist", unquoted(rest)),
            ("PERFORMER", Some(track)) => track.tags.add("artist", unquoted(rest)),
            ("REM", track) => {
                let (name, value) = rest.split_once(char::is_whitespace).unwrap_or_default();
                // A remark is free text, unless it starts with one of these.
                let is_tag = |known: &&str| strip_prefix_any_case(name, known).is_some();
                if ["REPLAYGAIN_", "DATE", "GENRE", "DISCNUMBER"].iter().any(is_tag) {
                    track
                        .as_mut()
                        .map_or(&mut sheet.disc, |track| &mut track.tags)
                        .add(name, unquoted(value.trim()));
                }
            }
            ("TRACK", _) => {
                let mut tags = Tags::default();
                tags.add("track", rest);
                let is_audio =
                    rest.split_whitespace().nth(1).is_none_or(|kind| kind.eq_ignore_ascii_case("audio"));
                sheet.close(track.replace(Open { tags, line, is_audio, start: None }))?;
            }
            ("INDEX", Some(open))
                if rest.split_whitespace().next().and_then(|number| number.parse().ok()) == Some(1) =>
            {
                open.start = file.zip(rest.split_whitespace().nth(1).and_then(sectors));
                if open.start.is_none() {
                    open.is_audio = false;
                    sheet.rows.fault(
                        line,
                        if file.is_some() {
                            "expected a time as MM:SS:FF"
                        } else {
                            "no FILE comes before this track"
                        },
                    )?;
                }
            }
            _ => {}
        }
    }
    sheet.close(track)?;
    Ok(sheet.rows)
}

impl Sheet {
    fn close(&mut self, track: Option<Open>) -> Outcome {
        let Some(Open { tags, line, start, .. }) = track.filter(|track| track.is_audio) else {
            return Ok(());
        };
        let Some(((file_line, name), start)) = start else {
            return self.rows.fault(line, "the track has no INDEX 01");
        };
        let mut label = Label::of_sheet(tags.or(self.disc.clone()));
        if let Some((_, earlier)) = self.previous.filter(|&(earlier_file, _)| earlier_file == file_line) {
            if start <= earlier {
                return self.rows.fault(line, "the track does not start after the one before it");
            }
            label.from = Some(Time::Nanos((start * 1_000_000_000 + SECTORS_A_SECOND / 2) / SECTORS_A_SECOND));
            if let Some(row) = self.rows.rows.last_mut() {
                row.label.get_or_insert_default().to = label.from;
            }
        }
        self.previous = Some((file_line, start));
        self.rows.push(name, label, file_line)
    }
}

/// Whether a sheet has more tracks than files, which shows even if its text cannot be read.
pub(super) fn is_of_an_image(sheet: &std::path::Path) -> bool {
    let bytes = Input::of_file(sheet).and_then(|input| files::read_limited(input, None));
    let bytes = bytes.unwrap_or_default().to_ascii_uppercase();
    let lines = |keyword: &[u8]| {
        let all = bytes.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
        all.filter(|line| line.starts_with(keyword)).collect::<HashSet<_>>().len()
    };
    lines(b"TRACK") > lines(b"FILE").max(1)
}

fn unquoted(text: &str) -> &str {
    let inside = text.strip_prefix('"').map(|rest| rest.rsplit_once('"').map_or(rest, |(inside, _)| inside));
    inside.unwrap_or(text)
}

/// `"a b.wav" WAVE`, or without the quotes, or without the type.
fn file_name(rest: &str) -> &str {
    match rest.rsplit_once(char::is_whitespace) {
        Some((name, kind)) if !rest.starts_with('"') && !kind.contains('.') => name.trim(),
        _ => unquoted(rest),
    }
}

fn sectors(time: &str) -> Option<u64> {
    let parts =
        time.split(':').map(|part| part.parse::<u16>().ok().map(u64::from)).collect::<Option<Vec<_>>>()?;
    match parts[..] {
        [minutes, seconds @ ..60, sectors @ ..SECTORS_A_SECOND] => {
            Some((minutes * 60 + seconds) * SECTORS_A_SECOND + sectors)
        }
        _ => None,
    }
}
