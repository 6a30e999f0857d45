//! CUE sheets: tracks as stretches of one or more files.
//!
//! A track runs from its INDEX 01 to the next track's, and a file's first track starts with the
//! file. So every frame belongs to exactly one track.

use std::collections::HashSet;

use super::ParsedRows;
use crate::audio::Time;
use crate::base::text::{numbered_lines, strip_prefix_any_case};
use crate::base::{Outcome, files};
use crate::decode::{Tag, Tags};
use crate::source::Input;
use crate::track::Label;

/// The last field of a time counts a disc's sectors, unless the sheet shows that it counts finer parts.
const SECTORS_A_SECOND: u64 = 75;
const NANOS_A_SECOND: u64 = 1_000_000_000;

/// A remark is free text, unless it starts with one of these.
const REMARKS_WITH_TAGS: [&str; 5] = ["REPLAYGAIN_", "DATE", "GENRE", "DISCNUMBER", "COMMENT"];

/// A FILE line.
#[derive(Clone, Copy)]
struct FileLine<'a> {
    name: &'a str,
    line: usize,
}

/// Where a track's INDEX 01 lies.
#[derive(Clone, Copy)]
struct TrackStart<'a> {
    file: FileLine<'a>,
    nanos: u64,
}

/// A track whose lines are being read.
struct PendingTrack<'a> {
    tags: Tags,
    line: usize,
    is_audio: bool,
    start: Option<TrackStart<'a>>,
}

#[derive(Default)]
struct Sheet<'a> {
    /// What the last field of a time counts, as so many to a second.
    parts_a_second: u64,
    /// What the lines before the first track say.
    disc: Tags,
    file: Option<FileLine<'a>>,
    track: Option<PendingTrack<'a>>,
    /// The start of the last of the rows.
    previous: Option<TrackStart<'a>>,
    rows: ParsedRows,
}

pub(super) fn parse(text: &str) -> Outcome<ParsedRows> {
    let mut sheet = Sheet { parts_a_second: parts_a_second(text), ..Sheet::default() };
    for (line, content) in numbered_lines(text) {
        let (keyword, rest) = first_word(content.trim());
        sheet.read_line(&keyword.to_ascii_uppercase(), rest, line)?;
    }
    sheet.close_track()?;
    Ok(sheet.rows)
}

/// Programs for audiobooks write hundredths or thousandths of a second in the place of sectors. Only
/// a count that no disc has tells them apart, and it then holds for the whole sheet.
fn parts_a_second(text: &str) -> u64 {
    let mut finest = SECTORS_A_SECOND;
    for (_, content) in numbered_lines(text) {
        let (keyword, rest) = first_word(content.trim());
        if !keyword.eq_ignore_ascii_case("INDEX") {
            continue;
        }
        let parts = match rest.split_whitespace().nth(1).and_then(time_fields) {
            Some([_, _, 75..100]) => 100,
            Some([_, _, 100..1000]) => 1000,
            _ => SECTORS_A_SECOND,
        };
        finest = finest.max(parts);
    }
    finest
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim())
}

impl<'a> Sheet<'a> {
    fn read_line(&mut self, keyword: &str, rest: &'a str, line: usize) -> Outcome {
        match (keyword, &mut self.track) {
            ("FILE", _) => {
                let name = file_name(rest);
                // Some programs repeat the line before each track.
                if self.file.is_none_or(|file| file.name != name) {
                    self.file = Some(FileLine { name, line });
                }
            }
            ("TITLE", None) => self.disc.add("album", unquoted(rest)),
            ("TITLE", Some(track)) => track.tags.add("title", unquoted(rest)),
            ("PERFORMER", None) => self.disc.add("album artist", unquoted(rest)),
            ("PERFORMER", Some(track)) => track.tags.add("artist", unquoted(rest)),
            ("REM", None) => read_remark(rest, &mut self.disc),
            ("REM", Some(track)) => read_remark(rest, &mut track.tags),
            ("TRACK", _) => self.open_track(rest, line)?,
            ("INDEX", _) => self.read_index(rest, line)?,
            _ => {}
        }
        Ok(())
    }

    fn open_track(&mut self, rest: &str, line: usize) -> Outcome {
        let mut tags = Tags::default();
        tags.add("track", rest);
        // Where a pregap lies in the file before, some programs name the track again after the next FILE.
        if let Some(open) = &self.track
            && open.is_audio
            && open.start.is_none()
            && open.tags.number(Tag::Track) == tags.number(Tag::Track)
        {
            return Ok(());
        }
        self.close_track()?;
        let is_audio = rest.split_whitespace().nth(1).is_none_or(|kind| kind.eq_ignore_ascii_case("audio"));
        self.track = Some(PendingTrack { tags, line, is_audio, start: None });
        Ok(())
    }

    fn read_index(&mut self, rest: &str, line: usize) -> Outcome {
        let Some(track) = &mut self.track else { return Ok(()) };
        let mut words = rest.split_whitespace();
        if words.next().and_then(|number| number.parse().ok()) != Some(1) {
            return Ok(());
        }
        let nanos = words.next().and_then(|time| nanos_of(time, self.parts_a_second));
        let cause = match (self.file, nanos) {
            (Some(file), Some(nanos)) => {
                track.start = Some(TrackStart { file, nanos });
                return Ok(());
            }
            (Some(_), None) => "expected a time as MM:SS:FF",
            (None, _) => "no FILE comes before this track",
        };
        track.is_audio = false;
        self.rows.fault(line, cause)
    }

    fn close_track(&mut self) -> Outcome {
        let Some(PendingTrack { tags, line, start, is_audio: true }) = self.track.take() else {
            return Ok(());
        };
        let Some(start) = start else { return self.rows.fault(line, "the track has no INDEX 01") };
        let mut label = Label::of_sheet(tags.or(self.disc.clone()));
        if let Some(previous) = self.previous
            && previous.file.line == start.file.line
        {
            if start.nanos <= previous.nanos {
                return self.rows.fault(line, "the track does not start after the one before it");
            }
            label.from = Some(Time::Nanos(start.nanos));
            if let Some(row) = self.rows.rows.last_mut() {
                row.label.get_or_insert_default().to = label.from;
            }
        }
        self.previous = Some(start);
        self.rows.push(start.file.name, label, start.file.line)
    }
}

fn read_remark(remark: &str, tags: &mut Tags) {
    let (name, value) = first_word(remark);
    if REMARKS_WITH_TAGS.iter().any(|known| strip_prefix_any_case(name, known).is_some()) {
        tags.add(name, unquoted(value));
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

/// The minutes, the seconds and the parts of a second in `MM:SS:FF`.
fn time_fields(time: &str) -> Option<[u64; 3]> {
    let fields = time.split(':').map(|field| field.parse::<u16>().ok().map(u64::from));
    fields.collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn nanos_of(time: &str, parts_a_second: u64) -> Option<u64> {
    let [minutes, seconds, parts] = time_fields(time)?;
    if seconds >= 60 || parts >= parts_a_second {
        return None;
    }
    let fraction = (parts * NANOS_A_SECOND + parts_a_second / 2) / parts_a_second;
    Some((minutes * 60 + seconds) * NANOS_A_SECOND + fraction)
}
