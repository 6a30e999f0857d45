//! The commands that read the queue out.

use std::path::Path;
use std::sync::Arc;

use super::Preparation;
use crate::base::Outcome;
use crate::command::{Answer, QueueView};
use crate::lookup::{Known, Patience};
use crate::player::listing;
use crate::player::snapshot::Snapshot;
use crate::playlist;
use crate::queue::Item;
use crate::source::{ListFormat, Location, lowercase_extension};
use crate::track::Listing;

impl Preparation<'_> {
    fn patience(&self, waits_for_all: bool) -> Patience<'_> {
        match (self.caller.in_a_hurry, waits_for_all) {
            (true, _) => Patience::Glance,
            (_, true) => Patience::WhileTheyCome(self.caller.presence),
            _ => Patience::Second,
        }
    }

    pub(super) fn list_queue(&self, snapshot: &Snapshot, view: &QueueView) -> Answer {
        let (places, total) = listing::listed_places(snapshot, view);
        let items: Vec<&Item> = places.iter().filter_map(|&place| snapshot.queue.list.get(place)).collect();
        let entries = view.shows_tags().then(|| items.iter().map(|item| item.entry.clone()).collect());
        // A screen would rather draw at once, and ask again.
        let patience = if view.rows.is_some() && !view.all_tags {
            Patience::Glance
        } else {
            self.patience(view.all_tags)
        };
        let known = entries.map(|all| Known::gather(all, Some(self.shared.rate), patience));
        let listing = |(row, (item, place)): (usize, (&Item, usize))| Listing {
            id: Some(item.id),
            index: Some(place + 1),
            ..known.as_ref().map_or_else(|| item.entry.listing(), |known| known.listing(row))
        };
        let unread = known.as_ref().map_or(0, |known| known.unread());
        let index = snapshot.current.as_ref().map(|current| current.place + 1);
        Answer::Queue {
            index,
            queue: items.into_iter().zip(places).enumerate().map(listing).collect(),
            unread,
            total,
        }
    }

    pub(super) fn save(&self, file: &Path) -> Outcome<Answer> {
        let entries: Vec<Arc<_>> =
            self.shared.latest().queue.list.iter().map(|item| item.entry.clone()).collect();
        let known = Known::gather(entries, Some(self.shared.rate), self.patience(false));
        let path = Location::absolute(file, self.caller.folder)?;
        playlist::save(&path, &known.entries, |place| known.listing(place), self.shared.rate)?;
        Ok(match ListFormat::of_extension(&lowercase_extension(file)) {
            None | Some(ListFormat::M3u) => Answer::Done,
            Some(_) => Answer::Note {
                note: format!("warning: {} is an M3U8 playlist, whatever its name", file.display()),
            },
        })
    }
}
