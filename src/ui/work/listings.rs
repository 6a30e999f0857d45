//! The rows of the plain lists, as they are read from the disk.

use std::path::Path;
use std::sync::Arc;

use crate::audio::Time;
use crate::base::Outcome;
use crate::base::text::clock;
use crate::output::DEFAULT_RATE;
use crate::playlist::{self, stored};
use crate::track::{Entry, Options};
use crate::ui::messages::ListRow;
use crate::{library, player};

pub fn playlists() -> Vec<ListRow> {
    stored::list()
        .into_iter()
        .map(|it| ListRow { name: it.name, source: it.path.into(), ..ListRow::default() })
        .collect()
}

pub fn entries(playlist: &Path) -> Outcome<Vec<ListRow>> {
    let document = stored::Document::read(playlist).map_err(|failure| failure.about(playlist.display()))?;
    let index = library::held().unwrap_or_default();
    let item = |entry: Arc<Entry>| {
        let listing =
            index.track_of(&entry).map_or_else(|| entry.listing(), |track| track.listing_of(&entry));
        ListRow {
            name: listing.name(),
            detail: listing.duration.map(clock).unwrap_or_default(),
            source: entry.location.to_url().into(),
            options: flags_of(&entry),
            is_folder: false,
        }
    };
    let folder = playlist.parent().unwrap_or(playlist);
    Ok(document.entries(0..usize::MAX, folder, |_| None).into_iter().map(item).collect())
}

pub fn sounds() -> Vec<ListRow> {
    player::sound_names().into_iter().map(|name| ListRow { name, ..ListRow::default() }).collect()
}

/// The flags with which `add` gives the same entry. Its own cut lies within the one that the playlist makes.
fn flags_of(entry: &Entry) -> Vec<String> {
    let mut options = Options::clone(&entry.options);
    if entry.label.as_ref().is_some_and(|label| label.from.is_some() || label.to.is_some()) {
        let [start, end] = entry.stretch(DEFAULT_RATE);
        options.track.start = start.map(Time::from);
        options.track.end = end.map(Time::from);
    }
    playlist::saved_options(&options).map(|option| format!("--{option}")).collect()
}
