//! Where a track's lyrics come from: an LRC file beside it, or else its tags.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::{LyricLine, Lyrics};
use crate::base::{Outcome, files, limits};
use crate::decode::{TaggedLyrics, embedded_lyrics, survey};
use crate::source::Encoding;
use crate::track::Entry;

impl Lyrics {
    /// Reads the disk, and never the network. What is not a file, such as a stream, has none.
    pub fn of(entry: &Entry) -> Outcome<Self> {
        let Some(track) = entry.location.path().filter(|path| path.is_file()) else {
            return Ok(Self::default());
        };
        let encoding = entry.options.reading.encoding;
        if let Some(file) = file_beside(track) {
            let lyrics = read_file(&file, encoding).map_err(|failure| failure.about(file.display()))?;
            if !lyrics.is_empty() {
                return Ok(lyrics);
            }
        }
        read_tags(track, encoding).map_err(|failure| entry.blame(failure))
    }
}

/// `NAME.lrc`, in any letter case.
fn file_beside(track: &Path) -> Option<PathBuf> {
    let usual = track.with_extension("lrc");
    if usual.is_file() {
        return Some(usual);
    }
    let wanted = usual.file_name()?.to_string_lossy().to_lowercase();
    let children = fs::read_dir(track.parent()?).ok()?.flatten();
    let namesakes = children.filter(|child| child.file_name().to_string_lossy().to_lowercase() == wanted);
    // Of `a.LRC` and `A.lrc`, the track `a.flac` takes the first.
    let has_other_stem = |path: &PathBuf| path.file_stem() != track.file_stem();
    namesakes.map(|child| child.path()).filter(|path| path.is_file()).min_by_key(has_other_stem)
}

fn read_file(path: &Path, encoding: Option<Encoding>) -> Outcome<Lyrics> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    let bytes = files::read_at_most(file, Some(size), limits::LYRICS_BYTES)?;
    // The code page may have been named for the tags or a playlist, so it is only for what is not Unicode.
    let (text, fault) = match Encoding::checked_text(None, &bytes) {
        (_, Some(_)) => Encoding::checked_text(encoding, &bytes),
        unicode => unicode,
    };
    match fault {
        Some(fault) => Err(fault),
        None => Lyrics::parse(&text),
    }
}

/// The first lyrics that have times, or else the first that have none.
fn read_tags(track: &Path, encoding: Option<Encoding>) -> Outcome<Lyrics> {
    let mut plain = Lyrics::default();
    for tagged in embedded_lyrics(track, encoding)? {
        let lyrics = match tagged {
            TaggedLyrics::Text(text) => Lyrics::parse(&text)?,
            TaggedLyrics::Synchronised { lines, counts_mpeg_frames } => {
                let per_second = if counts_mpeg_frames { mpeg_frames_per_second(track)? } else { 1e3 };
                of_synchronised(&lines, per_second)?
            }
        };
        if lyrics.is_timed() {
            return Ok(lyrics);
        }
        if plain.is_empty() {
            plain = lyrics;
        }
    }
    Ok(plain)
}

fn mpeg_frames_per_second(track: &Path) -> Outcome<f64> {
    let rate = survey(track, None)?.rate;
    // The low rates are those of MPEG-2, whose frames are half as long.
    Ok(f64::from(rate) / if rate < 32_000 { 576.0 } else { 1152.0 })
}

fn of_synchronised(lines: &[(u32, String)], per_second: f64) -> Outcome<Lyrics> {
    // Some taggers put LRC into the frame, and its times are then the true ones.
    let as_lrc = Lyrics::parse(&Vec::from_iter(lines.iter().map(|(_, text)| text.as_str())).join("\n"))?;
    if as_lrc.is_timed() {
        return Ok(as_lrc);
    }
    let line = |(time, text): &(u32, String)| LyricLine {
        time: Some(f64::from(*time) / per_second),
        text: Vec::from_iter(text.split_ascii_whitespace()).join(" "),
    };
    Ok(Lyrics::new(lines.iter().map(line).collect()))
}
