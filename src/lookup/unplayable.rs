//! A quick look at files before they are queued, for those that plainly cannot be played.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::base::{Failure, Outcome};
use crate::decode::ReadOptions;
use crate::source::{Content, Input, lowercase_extension, sniff};
use crate::track::{Entry, Opened};

const GLANCE: Duration = Duration::from_millis(30);
/// Past this many, the faults of one command are not listed.
pub const MOST_FAULTS: usize = 1000;

/// Only with `read_headers` does it look past the first bytes of what begins like audio.
fn check_file(path: &Path, reading: ReadOptions, read_headers: bool) -> Outcome {
    let mut input = Input::of_file(path)?;
    let extension = lowercase_extension(path);
    match sniff(&mut input, &extension)? {
        Content::List(_) | Content::Hls => Ok(()),
        Content::Audio if !read_headers => Ok(()),
        Content::Audio | Content::Unknown => Opened::from_input(input, &extension, reading).map(drop),
    }
}

/// The faults of those sources that are files and plainly cannot be played. `add` opens nothing, so
/// this is how a shell hears of them. It looks for a moment only, as `add` is to return at once.
pub fn plainly_unplayable(sources: &[OsString], reading: ReadOptions) -> Vec<Failure> {
    let begun = Instant::now();
    let paths =
        sources.iter().map(Path::new).take_while(|_| reading.raw.is_none() && begun.elapsed() < GLANCE);
    let files = paths.filter(|path| path.is_file());
    files.filter_map(|path| Some(check_file(path, reading, false).err()?.about(path.display()))).collect()
}

/// `None` as soon as one entry may play. A pipe or a URL is taken on trust.
pub fn faults_of_all(entries: &[Arc<Entry>]) -> Option<Vec<Failure>> {
    entries.iter().try_fold(Vec::new(), |mut faults, entry| {
        let file =
            entry.location.path().filter(|path| path.is_file() && entry.options.reading.raw.is_none())?;
        let fault = entry.blame(check_file(file, entry.options.reading, true).err()?);
        faults.extend(Some(fault).filter(|_| faults.len() < MOST_FAULTS));
        Some(faults)
    })
}
