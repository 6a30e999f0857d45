//! Lists what `--endless` draws from, and reads its artists.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use clap::ValueEnum;

use crate::base::collate::folded;
use crate::base::{Failure, Outcome, on_every_core};
use crate::command::Selection;
use crate::decode::Tag;
use crate::library::{self, Query, Reach, SortOptions, SortOrder, describe};
use crate::queue::{Batch, Pool, PoolSource};
use crate::source::Location;
use crate::track::{BookmarkKey, Entry, names_in};

impl Selection {
    /// Makes each listing of an endless `--sort random --limit N` choose the same matches. Call it before
    /// the first.
    pub fn fix_random_choice(&mut self) {
        if self.endless && self.sort.order == Some(SortOrder::Random) {
            self.seed.get_or_insert_with(|| fastrand::u64(..));
        }
    }

    /// What to give to the queue, now that `sources` or the query have been expanded to `entries`.
    pub fn batch(
        &self,
        entries: Vec<Arc<Entry>>,
        sources: &[OsString],
        folder: Option<&Path>,
    ) -> Outcome<Batch> {
        let batch =
            if self.endless { self.endless_batch(entries, sources, folder)? } else { Batch::Once(entries) };
        if self.settings.speed.is_some() {
            // A book's speed is stored at once, and the player's thread may not look its name up.
            for entry in batch.books().into_iter().filter(|entry| !entry.location.is_pipe()) {
                entry.set_bookmark_key(Some(Arc::new(BookmarkKey::of(entry))));
            }
        }
        Ok(batch)
    }

    fn endless_batch(
        &self,
        entries: Vec<Arc<Entry>>,
        sources: &[OsString],
        folder: Option<&Path>,
    ) -> Outcome<Batch> {
        let sources = self.or_playlist(sources)?;
        // The expansion has named those that are no source at all.
        let locations: Vec<_> =
            sources.iter().filter_map(|source| Location::parse(source, folder).ok()).collect();
        if let Some(pipe) = locations.iter().find(|location| location.is_pipe()) {
            return Err(
                Failure::usage("--endless cannot draw from a pipe, which plays only once").about(pipe)
            );
        }
        let source = PoolSource {
            locations,
            search: self.search.as_ref().map(|query| query.typed().into()),
            sort: self.sort.order.and_then(|order| Some(order.to_possible_value()?.get_name().into())),
            limit: self.sort.limit,
            seed: self.seed,
            options: self.options(folder)?,
        };
        note_artists(entries.iter());
        Ok(Batch::Endless(Pool::new(Arc::new(source), entries, None)))
    }
}

/// Draws are made on the player's thread, which reads no tags. So they are read first.
pub fn note_artists<'a>(entries: impl Iterator<Item = &'a Arc<Entry>>) {
    let unnoted: Vec<_> = entries.filter(|entry| entry.noted_artist().is_none()).collect();
    let index = library::for_many_files(unnoted.len());
    on_every_core(&unnoted, |entry| {
        let tags = describe(entry, index.as_deref(), Reach::Headers).tags;
        let first = tags.values(Tag::Artist).chain(tags.values(Tag::AlbumArtist)).flat_map(names_in).next();
        entry.note_artist(folded(first.unwrap_or_default()));
    });
}

/// The entries that a source has now. Its faults were named when it was added, and those of its tracks are
/// named in their turn.
pub fn list_again(source: &PoolSource) -> Vec<Arc<Entry>> {
    let search = source.search.as_deref().map(Query::new);
    let order = source.sort.as_deref().and_then(|name| SortOrder::from_str(name, false).ok());
    let sort = SortOptions { order, limit: source.limit };
    let selection = Selection { search, sort, seed: source.seed, ..Selection::default() };
    let sources: Vec<OsString> = source.locations.iter().map(|location| location.to_url().into()).collect();
    let expansion = selection.expand_with(source.options.clone(), &sources, None, &|_| ());
    expansion.unwrap_or_default().entries
}

/// The pool that is to take the place of `old`, if any. A source that has nothing is more likely away than
/// emptied, so its old tracks stay.
pub fn renewed_pool(source: Arc<PoolSource>, entries: Vec<Arc<Entry>>, old: Option<&Pool>) -> Option<Pool> {
    if old.is_some() && entries.is_empty() {
        return None;
    }
    note_artists(entries.iter().filter(|entry| !old.is_some_and(|old| old.has(entry))));
    let new = Pool::new(source, entries, old);
    if old.is_some_and(|old| old.has_same_tracks(&new)) { None } else { Some(new) }
}
