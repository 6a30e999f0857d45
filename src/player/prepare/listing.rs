//! The commands that read out the queue, to a listing or to a playlist, and the lyrics.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::Preparation;
use crate::base::Outcome;
use crate::command::{Answer, PlaylistEdit, PlaylistsArgs, QueueListingOptions, QueueTime};
use crate::library::{self, StatsReader};
use crate::lookup::{self, Adder, KnownEntries, LYRICS_TIMEOUT, TagTimeout};
use crate::player::listing;
use crate::player::snapshot::Snapshot;
use crate::playlist::{self, stored};
use crate::queue::Item;
use crate::source::{Encoding, ListFormat, Location, lowercase_extension};
use crate::track::Listing;

const MAX_READ_FOR_TIME: usize = 1000;
/// The sound that a script has mixed ahead covers a wait of this length.
const HURRIED_LYRICS_TIMEOUT: Duration = Duration::from_millis(500);

impl<'a> Preparation<'a> {
    fn tag_timeout(&self, waits_for_all: bool) -> TagTimeout<'a> {
        if self.caller.in_a_hurry {
            TagTimeout::Brief
        } else if waits_for_all {
            TagTimeout::UntilStalled(self.caller.presence)
        } else {
            TagTimeout::Usual
        }
    }

    pub(super) fn list_queue(&self, snapshot: &Snapshot, view: &QueueListingOptions) -> Answer {
        let (places, total) = listing::listed_places(snapshot, view);
        let items: Vec<&Item> = places.iter().filter_map(|&place| snapshot.queue.list.get(place)).collect();
        let known = if view.shows_tags() { Some(self.gather_tags(&items, view)) } else { None };
        let mut queue = Vec::with_capacity(items.len());
        let reader = StatsReader::default();
        let shows_stats = view.shows_stats();
        for (row, item) in items.iter().enumerate() {
            let mut listing = match &known {
                Some(known) => known.listing(row),
                None => item.entry.listing(),
            };
            if shows_stats {
                reader.fill(&mut listing, &*item.entry);
            }
            listing.error = item.entry.failure();
            queue.push(Listing { id: Some(item.id), index: Some(places[row] + 1), ..listing.brief() });
        }
        let index = snapshot.current.as_ref().map(|current| current.place + 1);
        let unread = known.map_or(0, |known| known.unread());
        Answer::Queue { index, queue, unread, total }
    }

    /// The files of a short queue are read for their lengths. A longer one goes by what is known already.
    pub(super) fn add_up_time(&self, snapshot: &Snapshot, view: &QueueListingOptions) -> Answer {
        let (places, _) = listing::listed_places(snapshot, view);
        let entries =
            places.iter().filter_map(|&place| snapshot.queue.list.get(place)).map(|item| &item.entry);
        if places.len() <= MAX_READ_FOR_TIME {
            KnownEntries::gather(
                entries.clone().cloned().collect(),
                Some(self.shared.rate),
                self.tag_timeout(false),
            );
        }
        let index = library::for_many_files(places.len());
        let mut time = QueueTime::default();
        for entry in entries {
            match library::known_duration(entry, index.as_deref()) {
                Some(seconds) => time.seconds += seconds,
                None => time.unknown += 1,
            }
        }
        Answer::QueueTime(time)
    }

    fn gather_tags(&self, items: &[&Item], view: &QueueListingOptions) -> Arc<KnownEntries> {
        // A screen would rather draw at once, and ask again.
        let is_for_a_screen = view.rows.is_some() && !view.all_tags;
        let timeout = if is_for_a_screen { TagTimeout::Brief } else { self.tag_timeout(view.all_tags) };
        let entries = items.iter().map(|item| item.entry.clone()).collect();
        KnownEntries::gather(entries, Some(self.shared.rate), timeout)
    }

    fn whole_queue(&self) -> Arc<KnownEntries> {
        let entries = self.shared.latest().queue.list.iter().map(|item| item.entry.clone()).collect();
        KnownEntries::gather(entries, Some(self.shared.rate), self.tag_timeout(false))
    }

    pub(super) fn save_as_playlist(&self, name: &str) -> Outcome<Answer> {
        let known = self.whole_queue();
        stored::replace(name, &known.entries, known.blocks(self.shared.rate))?;
        Ok(Answer::Done)
    }

    pub(super) fn playlists(&mut self, command: &PlaylistsArgs) -> Outcome<Answer> {
        let places = match &command.edit {
            Some(PlaylistEdit::Add(add)) => &add.queued[..],
            _ => &[],
        };
        let adder = Adder {
            folder: self.caller.folder,
            queued: self.shared.latest().entries_or_current(places)?,
            rate: self.shared.rate,
            timeout: self.tag_timeout(false),
        };
        lookup::playlists(command, adder, self.problems)
    }

    pub(super) fn lyrics(&self, source: Option<OsString>, encoding: Option<Encoding>) -> Outcome<Answer> {
        let timeout = if self.caller.in_a_hurry { HURRIED_LYRICS_TIMEOUT } else { LYRICS_TIMEOUT };
        if let Some(source) = source {
            return lookup::lyrics(&source, self.caller.folder, encoding, timeout);
        }
        let snapshot = self.shared.settled();
        self.shared.lyrics.list(snapshot.current.as_ref(), snapshot.position(None), self.shared.rate, timeout)
    }

    pub(super) fn save(&self, file: &Path) -> Outcome<Answer> {
        let known = self.whole_queue();
        let path = Location::absolute(file, self.caller.folder)?;
        playlist::save(&path, &known.entries, |place| known.description(place), self.shared.rate)?;
        Ok(match ListFormat::of_extension(&lowercase_extension(file)) {
            None | Some(ListFormat::M3u) => Answer::Done,
            Some(_) => Answer::Note {
                note: format!("warning: {} is an M3U8 playlist, whatever its name", file.display()),
            },
        })
    }
}
