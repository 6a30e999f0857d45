//! A track of the queue as it is being heard.

use std::sync::Arc;

use crate::command::TrackMention;
use crate::decode::Tags;
use crate::queue::Item;
use crate::track::{Details, Listing};

/// An item, with what its play has found out about it.
#[derive(Clone)]
pub struct Heard {
    pub item: Item,
    pub details: Option<Arc<Details>>,
    /// What a stream says it is playing.
    pub title: Option<Arc<Tags>>,
}

impl Heard {
    pub fn listing(&self) -> Listing {
        let details = self.details.clone().or_else(|| self.item.entry.details());
        let own = Listing { id: Some(self.item.id), ..self.item.entry.listing_with(details.as_deref()) };
        let Some(Listing { title, artist, album, .. }) = self.title.as_deref().map(Tags::listing) else {
            return own;
        };
        Listing { title, artist, album: album.or(own.album), ..own }
    }

    /// For an event. `place` counts from 0.
    pub fn mention(&self, place: usize) -> TrackMention {
        let Listing { path, title, artist, album, more, .. } = self.listing();
        TrackMention { path, index: place + 1, title, artist, album, id: self.item.id, more: Box::new(more) }
    }

    /// In seconds.
    pub fn duration(&self) -> Option<f64> {
        self.listing().duration
    }

    /// "Artist - Title", safe to print.
    pub fn name(&self) -> String {
        self.listing().name()
    }
}
