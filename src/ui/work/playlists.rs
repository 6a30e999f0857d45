//! The rows of a stored playlist: reading them, and acting on those that the screen showed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::TaskContext;
use crate::base::text::clock;
use crate::base::{Failure, Outcome};
use crate::library::{self, StatsReader};
use crate::playlist::stored;
use crate::track::Entry;
use crate::ui::messages::{ListRow, News, PlaylistRows, RowsJob, SeenRow};

/// A feed is one row, and is not fetched.
pub fn rows(playlist: &Path) -> Outcome<Vec<ListRow>> {
    let document = stored::read(playlist)?;
    let index = library::held().unwrap_or_default();
    let stats = StatsReader::default();
    let entries = document.entries(0..usize::MAX, folder_of(playlist), |_| None);
    let mut rows = Vec::with_capacity(entries.len());
    for (entry, block) in entries.iter().zip(&document.blocks) {
        let listing = match index.track_of(entry) {
            Some(track) => track.listing_of(entry),
            None => entry.listing(),
        };
        let stars = "★".repeat(stats.of(&**entry).rating.unwrap_or(0).into());
        let length = listing.duration.map(clock).unwrap_or_default();
        rows.push(ListRow {
            name: listing.name(),
            detail: format!("{stars} {length:>5}").trim().into(),
            fingerprint: fingerprint(block),
            ..ListRow::default()
        });
    }
    Ok(rows)
}

pub fn entries(picked: &PlaylistRows) -> Outcome<Vec<Arc<Entry>>> {
    let document = stored::read(&picked.playlist)?;
    check(&picked.rows, &document.blocks)?;
    let folder = folder_of(&picked.playlist);
    let entries_of = |row: &SeenRow| document.entries(row.place..row.place + 1, folder, |_| None);
    Ok(picked.rows.iter().flat_map(entries_of).collect())
}

fn folder_of(playlist: &Path) -> &Path {
    playlist.parent().unwrap_or(playlist)
}

fn fingerprint(block: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    block.hash(&mut hasher);
    hasher.finish()
}

/// Fails unless each row is still where the screen showed it.
fn check(rows: &[SeenRow], blocks: &[String]) -> Outcome {
    let is_there = |row: &SeenRow| blocks.get(row.place).is_some_and(|it| fingerprint(it) == row.fingerprint);
    if rows.iter().all(is_there) {
        return Ok(());
    }
    Err(Failure::new("the playlist has been changed elsewhere, so nothing was done"))
}

impl TaskContext {
    pub(super) fn act_on_rows(&self, picked: PlaylistRows, job: RowsJob) -> Outcome {
        let PlaylistRows { playlist, rows, name } = picked;
        let playlist_name = playlist.file_stem().unwrap_or_default().to_string_lossy();
        let spans: Vec<Range<usize>> = rows.iter().map(|row| row.place..row.place + 1).collect();
        let take_out = |blocks: &mut Vec<String>| {
            check(&rows, blocks)?;
            stored::take_out(blocks, &spans, &playlist_name)
        };
        let read = || -> Outcome<_> {
            let document = stored::read(&playlist)?;
            check(&rows, &document.blocks)?;
            Ok(document)
        };
        match job {
            RowsJob::Send(line) => {
                read()?;
                self.send(line);
            }
            RowsJob::Remove => {
                stored::edit(&playlist, false, |blocks| take_out(blocks).map(drop))?;
                self.tell(News::Note(format!("Removed {name} from {playlist_name}")));
            }
            RowsJob::MoveTo(neighbour) => {
                stored::edit(&playlist, false, |blocks| -> Outcome {
                    check(&[neighbour], blocks)?;
                    let moved = take_out(blocks)?;
                    let to = neighbour.place.min(blocks.len());
                    blocks.splice(to..to, moved);
                    Ok(())
                })?;
            }
            RowsJob::CopyTo { playlist: other, note } => {
                let blocks = read()?.blocks;
                stored::append(&other, rows.iter().map(|row| blocks[row.place].clone()).collect())?;
                self.tell_of_files(note);
            }
        }
        Ok(())
    }

    /// The player passes it on to every screen, this one too.
    pub(super) fn tell_of_files(&self, note: String) {
        self.tell(News::Note(note));
        self.link.question(&["library", "changed"]);
    }
}
