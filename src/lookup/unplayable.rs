//! A quick look at files before they are queued, for those that plainly cannot be played.

use std::ffi::OsString;
use std::fs::Metadata;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::base::{Failure, Outcome};
use crate::decode::ReadOptions;
use crate::playlist::{Expansion, MAX_PROBLEMS};
use crate::source::{Content, Input, lowercase_extension, sniff};
use crate::track::{Entry, Opened};

/// How long a shell's `add` spends on reading the start of its files.
const CHECK_TIMEOUT: Duration = Duration::from_millis(30);
/// Once this many of a search's files have been found, the rest wait for their turn. A search of a whole
/// library would otherwise wait for a look at every file on a slow disk.
const MAX_CONFIRMED: usize = 1000;

/// How far to read a file that begins like audio.
#[derive(PartialEq)]
enum CheckDepth {
    FirstBytes,
    Headers,
}

fn check_file(path: &Path, reading: ReadOptions, depth: CheckDepth) -> Outcome {
    let mut input = Input::of_file(path)?;
    let extension = lowercase_extension(path);
    match sniff(&mut input, &extension)? {
        Content::List(_) | Content::Hls => Ok(()),
        Content::Audio if depth == CheckDepth::FirstBytes => Ok(()),
        Content::Audio | Content::Unknown => Opened::from_input(input, &extension, reading).map(drop),
    }
}

/// The faults of those sources that are files and plainly cannot be played. `add` opens nothing, so
/// this is how a shell hears of them. It looks for a moment only, as `add` is to return at once.
pub fn plainly_unplayable(sources: &[OsString], reading: ReadOptions) -> Vec<Failure> {
    let mut faults = Vec::new();
    if reading.raw.is_some() {
        return faults;
    }
    let begun = Instant::now();
    for path in sources.iter().map(Path::new) {
        if begun.elapsed() >= CHECK_TIMEOUT {
            break;
        }
        if path.is_file()
            && let Err(fault) = check_file(path, reading, CheckDepth::FirstBytes)
        {
            faults.push(fault.about(path.display()));
        }
    }
    faults
}

/// Returns `None` as soon as one entry may play.
pub fn faults_of_all(entries: &[Arc<Entry>]) -> Option<Vec<Failure>> {
    let mut faults = Vec::new();
    for entry in entries {
        let fault = check_entry(entry).err()?;
        if faults.len() < MAX_PROBLEMS {
            faults.push(entry.blame(fault));
        }
    }
    Some(faults)
}

/// A pipe or a URL is taken on trust, and so is the content of a raw file.
fn check_entry(entry: &Entry) -> Outcome {
    let Some(path) = entry.location.path() else { return Ok(()) };
    if check_present(path)?.is_file() && entry.options.reading.raw.is_none() {
        check_file(path, entry.options.reading, CheckDepth::Headers)?;
    }
    Ok(())
}

fn check_present(path: &Path) -> Outcome<Metadata> {
    let file = path.metadata()?;
    if file.is_dir() { Err(Failure::new("it is a folder now, not a file")) } else { Ok(file) }
}

/// Takes the entries whose files are gone out of a search's matches, and names each such file once.
pub(super) fn without_missing(mut entries: Vec<Arc<Entry>>) -> Expansion {
    let mut problems = Vec::new();
    let mut confirmed = 0;
    let mut unlisted = 0;
    entries.retain(|entry| {
        if confirmed == MAX_CONFIRMED {
            return true;
        }
        let Some(Err(fault)) = entry.location.path().map(check_present) else {
            confirmed += 1;
            return true;
        };
        let fault = entry.blame(fault);
        if problems.len() == MAX_PROBLEMS {
            unlisted += 1;
        } else if problems.last() != Some(&fault) {
            problems.push(fault);
        }
        false
    });
    if unlisted > 0 {
        problems.push(Failure::new(format!("{unlisted} more entries cannot be played")));
    }
    if !problems.is_empty() {
        problems.push(Failure::new("if files have moved, `segue library scan` finds them again"));
    }
    Expansion { entries, problems }
}
