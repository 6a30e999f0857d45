//! Reading tags and lengths for those who ask about sources instead of playing them.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::base::{Failure, Outcome};
use crate::command::{Answer, ReadOptions, Reply};
use crate::playlist::{expand, expand_opened};
use crate::source::{Content, Input, Location, lowercase_extension, sniff};
use crate::track::{Entry, Opened, Options};

/// A long queue is listed with what can be read in this time. What was read is kept.
const READING_TIME: Duration = Duration::from_secs(1);
/// For those who cannot wait so long.
const GLANCE: Duration = Duration::from_millis(30);

pub(super) fn examine_for_a_moment(entries: &[Arc<Entry>], rate: u32, in_a_hurry: bool) {
    let (begun, time) = (Instant::now(), if in_a_hurry { GLANCE } else { READING_TIME });
    let unknown = entries.iter().filter(|entry| entry.details().is_none());
    unknown.take_while(|_| begun.elapsed() < time).for_each(|entry| entry.examine_if_local(rate));
}

/// The faults of those sources that are files and plainly cannot be played. `add` opens nothing, so
/// this is how a shell hears of them. It looks for a moment only, as `add` is to return at once.
/// Only with `read_headers` does it look past the first bytes of what begins like audio.
pub fn plainly_unplayable(sources: &[OsString], reading: ReadOptions, read_headers: bool) -> Vec<Failure> {
    let check = |path: &Path| {
        let mut input = Input::open(&Location::File(path.into()), &Arc::default())?;
        let extension = lowercase_extension(path);
        match sniff(&mut input, &extension)? {
            Content::List(_) => Ok(()),
            Content::Audio if !read_headers => Ok(()),
            Content::Audio | Content::Unknown => Opened::from_input(input, &extension, reading).map(drop),
        }
    };
    let begun = Instant::now();
    let paths =
        sources.iter().map(Path::new).take_while(|_| reading.raw.is_none() && begun.elapsed() < GLANCE);
    let files = paths.filter(|path| path.is_file());
    files.filter_map(|path| Some(check(path).err()?.about(path.display()))).collect()
}

/// The `info` command, which needs no player.
pub fn info(sources: &[OsString], folder: Option<&Path>, reading: ReadOptions) -> Reply {
    let (mut pending, mut problems) = match expand(sources, folder, Options { reading, ..Options::default() })
    {
        Ok(expansion) => (expansion.entries, expansion.problems),
        Err(failure) => return failure.into(),
    };
    let mut tracks = Vec::new();
    pending.reverse();
    while let Some(entry) = pending.pop() {
        let mut examine = || -> Outcome {
            match entry.open(&Arc::default())? {
                Opened::Audio(decoder) => entry.examine(decoder, None).map(|()| tracks.push(entry.listing())),
                Opened::List(input, format) => {
                    let inner = expand_opened(&entry, *input, format)?
                        .fitting_beside(tracks.len() + pending.len())?;
                    pending.extend(inner.entries.into_iter().rev());
                    problems.extend(inner.problems);
                    Ok(())
                }
            }
        };
        if let Err(failure) = examine() {
            problems.push(entry.blame(failure));
        }
    }
    Reply { answer: Answer::Info { tracks }, problems }
}
