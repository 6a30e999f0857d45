//! The rows of the plain lists, as they are read from the disk.

use std::path::Path;
use std::sync::Arc;

use crate::audio::Time;
use crate::base::text::clock;
use crate::base::{Failure, Outcome};
use crate::library::bookmarks::UnderWay;
use crate::output::DEFAULT_RATE;
use crate::playlist::{self, Child, stored};
use crate::source::{ListFormat, lowercase_extension};
use crate::track::{Entry, Options};
use crate::ui::messages::ListRow;
use crate::{library, player};

/// Its folders and whatever in it can be played, in the order in which they play.
pub fn folder(folder: &Path) -> Outcome<Vec<ListRow>> {
    let children = playlist::children(folder).map_err(|error| Failure::io(folder.display(), &error))?;
    // The player names a store that cannot be read, when something is played.
    let mut under_way = UnderWay::load().unwrap_or_default();
    let mut rows: Vec<_> = children.iter().filter_map(playable).collect();
    for row in &mut rows {
        if let Some(place) = place_in(row.source.as_ref(), &mut under_way) {
            row.detail = place;
        }
    }
    Ok(rows)
}

/// Says where a file or a book was left.
fn place_in(path: &Path, under_way: &mut UnderWay) -> Option<String> {
    if let Some(bookmark) = under_way.bookmark_in(path) {
        return Some(format!("bookmark at {}", clock(bookmark.position)));
    }
    if under_way.is_book(path) { Some("book".into()) } else { None }
}

fn playable(child: &Child) -> Option<ListRow> {
    let path = child.path();
    let file = child.metadata().ok()?;
    let detail = if file.is_dir() {
        String::new()
    } else if !file.is_file() {
        return None;
    } else if ListFormat::of_extension(&lowercase_extension(&path)).is_some() {
        "playlist".into()
    } else if playlist::is_audio(&path) {
        format!("{:.1} MB", file.len() as f64 / 1e6)
    } else {
        return None;
    };
    let name = child.name.to_string_lossy().into_owned();
    Some(ListRow { name, detail, source: path.into(), is_folder: file.is_dir(), options: vec![] })
}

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
