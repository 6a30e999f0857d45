//! Tags as segue stores them, in a saved queue or a saved playlist: pairs of a name and a value.
//!
//! The text tags and ReplayGain are stored. The rest is only ever read from the file itself.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Tag, Tags};

const REPLAYGAIN: &str = "replaygain_";

impl Tags {
    /// A tag with several values comes once for each.
    pub fn stored_pairs(&self) -> impl Iterator<Item = (&'static str, Cow<'_, str>)> {
        let texts = self.iter().map(|(tag, value)| (tag.field(), value.into()));
        let figures = [
            ("replaygain_track_gain", self.track_loudness.decibels),
            ("replaygain_track_peak", self.track_loudness.peak),
            ("replaygain_album_gain", self.album_loudness.decibels),
            ("replaygain_album_peak", self.album_loudness.peak),
        ];
        let known = figures.into_iter().filter_map(|(name, figure)| Some((name, figure?.to_string().into())));
        texts.chain(known)
    }

    /// Takes back one of [`Self::stored_pairs`]. A tag that only a later release knows is passed over.
    pub fn add_stored(&mut self, name: &str, value: &str) {
        if let Some(tag) = Tag::of_field(name) {
            self.add_values(tag, value);
        } else if name.starts_with(REPLAYGAIN) {
            self.add(name, value);
        }
    }
}

impl Serialize for Tags {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.stored_pairs())
    }
}

impl<'de> Deserialize<'de> for Tags {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut tags = Self::default();
        for (name, value) in Vec::<(String, String)>::deserialize(deserializer)? {
            tags.add_stored(&name, &value);
        }
        Ok(tags)
    }
}
