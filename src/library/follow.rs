//! Has the user's data follow the files that have moved.

use std::path::PathBuf;
use std::sync::Arc;

use super::journal::Moves;
use super::spelling::{readings, spelt};
use super::stickers::Stickers;
use super::walk::{OnProgress, ScanProgress};
use super::{bookmarks, history};
use crate::base::{Failure, Outcome};
use crate::playlist::{relocate_stored, stored};

/// What cannot follow is reported, and holds up none of the rest.
pub(super) fn follow(moves: &mut Moves, roots: &[PathBuf], listener: OnProgress) {
    let mut outcomes = vec![
        bookmarks::add_moved_books(moves),
        moves.record(),
        bookmarks::follow_moves(moves),
        follow_in_stickers(moves),
        history::follow_moves(&Vec::from_iter(moves.pairs())),
    ];
    outcomes.extend(relocate_stored(roots, |path| moves.new_path(path)));
    for failure in outcomes.into_iter().filter_map(Result::err) {
        listener(ScanProgress::Problem(failure.about("cannot follow the files that have moved")));
    }
}

/// A stored playlist may be a book, so its place and its speed follow it, also in the queues that hold it.
/// What cannot follow goes into `problems`.
pub fn rename_playlist(old_name: &str, new_name: &str, problems: &mut Vec<Failure>) -> Outcome {
    let mut moves = Moves::new(vec![stored::rename(old_name, new_name)?]);
    for outcome in [moves.record(), bookmarks::follow_moves(&moves)] {
        if let Err(failure) = outcome {
            problems.push(failure.about("the playlist was renamed, but its bookmark cannot follow"));
        }
    }
    Ok(())
}

fn follow_in_stickers(moves: &Moves) -> Outcome {
    let new_key =
        |key: &str| Some(spelt(&readings(key).find_map(|path| moves.new_path(&path))?).into_owned());
    let stickers = Stickers::default();
    // With an empty index, the songs keep the names that they are stored under.
    let index = Arc::default();
    if stickers.read(&index)?.keys().all(|key| new_key(key).is_none()) {
        return Ok(());
    }
    stickers.change(&index, |songs| {
        let moved: Vec<_> = songs.extract_if(.., |key, _| new_key(key).is_some()).collect();
        for (old_key, values) in moved {
            songs.entry(new_key(&old_key).unwrap_or(old_key)).or_default().extend(values);
        }
    })
}
