//! Reading tags and lengths for those who ask about sources instead of playing them.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::base::Outcome;
use crate::command::{Answer, ReadOptions, Reply};
use crate::playlist::{expand, expand_opened};
use crate::track::{Entry, Opened, Options};

/// A long queue is listed with what can be read in this time. What was read is kept.
const READING_TIME: Duration = Duration::from_secs(1);

pub(super) fn examine_for_a_moment(entries: &[Arc<Entry>], rate: u32) {
    let begun = Instant::now();
    let unknown = entries.iter().filter(|entry| entry.details().is_none());
    unknown.take_while(|_| begun.elapsed() < READING_TIME).for_each(|entry| entry.examine_if_local(rate));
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
