//! The rows of the files view, as they are read from the disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::text::clock;
use crate::base::{Failure, Outcome};
use crate::decode::Tag;
use crate::library::bookmarks::{Bookmark, UnderWay};
use crate::library::part_path;
use crate::playlist::{self, Child, Images};
use crate::source::{ListFormat, Location, lowercase_extension};
use crate::track::{Entry, Label};
use crate::ui::messages::ListRow;

/// Its folders and whatever in it can be played, in the order in which they play. A file that a CUE sheet
/// divides has a row for each of its tracks.
pub fn rows(folder: &Path) -> Outcome<Vec<ListRow>> {
    let children = playlist::children(folder).map_err(|error| Failure::io(folder.display(), &error))?;
    let sheets: Vec<PathBuf> =
        children.iter().map(Child::path).filter(|path| playlist::is_sheet(path) && path.is_file()).collect();
    let images = Images::read(&sheets, None);
    // If the bookmarks cannot be read, the player says so when something is played.
    let mut under_way = UnderWay::load().unwrap_or_default();
    let mut rows = Vec::new();
    for child in &children {
        let Some(mut row) = playable(child) else { continue };
        let path = child.path();
        // An image that was left as a whole stays one, or its place would be out of reach.
        if let Some(parts) = images.parts.get(&path)
            && under_way.bookmark_of(&entry(&path, None)).is_none()
        {
            for (number, part) in (1..).zip(parts) {
                rows.push(part_row(&path, number, &part.label, &under_way));
            }
            continue;
        }
        if let Some(bookmark) = under_way.bookmark_in(&path) {
            row.detail = place_of(bookmark);
        } else if under_way.is_book(&path) {
            row.detail = "book".into();
        }
        rows.push(row);
    }
    Ok(rows)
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
    Some(ListRow { name, detail, source: path.into(), is_folder: file.is_dir(), ..ListRow::default() })
}

fn part_row(image: &Path, number: usize, label: &Label, under_way: &UnderWay) -> ListRow {
    let title = label.tags.text(Tag::Title).unwrap_or_else(|| "Untitled".into());
    ListRow {
        name: format!("{number:02} {title} · {}", image.file_name().unwrap_or_default().display()),
        detail: under_way.bookmark_of(&entry(image, Some(label))).map(place_of).unwrap_or_default(),
        source: part_path(image.into(), number).into(),
        ..ListRow::default()
    }
}

fn entry(file: &Path, label: Option<&Label>) -> Entry {
    Entry::new(Location::File(file.into()), label.cloned().map(Box::new), None, Arc::default())
}

fn place_of(bookmark: &Bookmark) -> String {
    format!("bookmark at {}", clock(bookmark.position))
}
