//! The one way to find out what is known of an entry.

use std::sync::Arc;

use super::index::Index;
use crate::decode::{Survey, survey};
use crate::source::ReadContext;
use crate::track::{Description, Entry};

/// How far a look-up may go to the disk. Each step allows those before it.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    /// It touches no file, and trusts the index as it was at the last scan.
    Memory,
    /// It takes the index's word only on a file that has not changed.
    Metadata,
    /// It reads the file's headers, which is quick. The length is that of the whole file.
    Headers,
    /// It opens the file as a play would, and the entry keeps the result. `rate` gives meaning to
    /// cuts in frames.
    Audio { rate: u32, context: &'a Arc<ReadContext> },
}

/// What is known of an entry, from the entry itself, or else the index, or else its file.
pub fn describe(entry: &Entry, index: Option<&Index>, reach: Reach) -> Description {
    Finding::of(entry, index, reach).describe(entry, index)
}

/// Only the length, from memory alone. It is quick enough to ask of each entry of a long queue.
pub fn known_duration(entry: &Entry, index: Option<&Index>) -> Option<f64> {
    let stated = || entry.label.as_ref()?.duration;
    if let Some(details) = entry.details() {
        return details.duration();
    }
    if !entry.options.track.plays_whole_file_once() {
        return None;
    }
    index.and_then(|index| index.track_of(entry)?.duration()).or_else(stated)
}

/// Where the facts about an entry were found. It is the slow half of [`describe`], and is small
/// enough to keep for each entry of a long queue.
#[derive(Clone, Default)]
pub enum Finding {
    #[default]
    Entry,
    /// The number of its track.
    Index(u32),
    Headers(Box<Description>),
}

impl Finding {
    pub fn of(entry: &Entry, index: Option<&Index>, reach: Reach) -> Self {
        let Some(path) = entry.location.path() else { return Self::Entry };
        let is_unread = entry.details().is_none();
        if is_unread && let Some(index) = index {
            let track = match reach {
                Reach::Memory => index.track_of(entry),
                _ => index.fresh_track_of(entry),
            };
            if let Some(track) = track {
                return Self::Index(track.number);
            }
        }
        match reach {
            Reach::Headers if is_unread && path.is_file() => {
                survey(path, entry.options.reading.encoding).map_or(Self::Entry, Self::from)
            }
            Reach::Audio { rate, context } => {
                entry.examine_if_local(rate, context);
                Self::Entry
            }
            _ => Self::Entry,
        }
    }

    /// It reads nothing. The entry and the index are those that it was found with.
    pub fn describe(self, entry: &Entry, index: Option<&Index>) -> Description {
        let of_file = match (self, index) {
            (Self::Index(number), Some(index)) => index.track(number).description(),
            (Self::Headers(description), _) => *description,
            _ => return entry.description(entry.details().as_deref()),
        };
        Description { tags: entry.labelled(of_file.tags), ..of_file }
    }
}

impl From<Survey> for Finding {
    fn from(survey: Survey) -> Self {
        Self::Headers(Box::new(survey.into()))
    }
}
