//! A track of the queue as it is being heard.

use std::sync::Arc;

use crate::command::TrackMention;
use crate::decode::Tag;
use crate::queue::Item;
use crate::track::{Description, Details, Listing, Title};

/// An item, with what its play has found out about it.
#[derive(Clone)]
pub struct HeardItem {
    pub item: Item,
    pub details: Option<Arc<Details>>,
    /// What a stream says it is playing.
    pub title: Option<Arc<Title>>,
}

impl HeardItem {
    pub fn description(&self) -> Description {
        let details = self.details.clone().or_else(|| self.item.entry.details());
        let mut description = self.item.entry.description(details.as_deref());
        if let Some(playing) = self.title.as_deref() {
            // A new song keeps the station's name and genre, but not the names of the song before it.
            let station = description.tags.text_without(&[Tag::Title, Tag::Artist, Tag::AlbumArtist]);
            description.tags = playing.tags.clone().or(station);
        }
        description
    }

    fn listing_without_id(&self) -> Listing {
        Listing::new(self.item.entry.location.address(), self.description())
    }

    pub fn listing(&self) -> Listing {
        Listing { id: Some(self.item.id), ..self.listing_without_id() }
    }

    /// The track for an event. `place` counts from 0.
    pub fn mention(&self, place: usize) -> TrackMention {
        TrackMention {
            listing: Box::new(self.listing_without_id()),
            index: place + 1,
            id: self.item.id,
            track_id: Some(Box::new(self.item.entry.as_ref().into())),
        }
    }

    /// "Artist - Title", safe to print.
    pub fn name(&self) -> String {
        self.listing().name()
    }
}
