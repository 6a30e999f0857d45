//! A track as JSON shows it.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::Description;
use super::stats::ListedStats;
use crate::base::{text, urls};
use crate::decode::{Tag, Tags};

/// These have fields of their own in a [`Listing`], but for `Name`, which only MPD's clients are sent.
const NOT_AMONG_OTHER_TAGS: [Tag; 4] = [Tag::Title, Tag::Artist, Tag::Album, Tag::Name];
/// Even a brief listing has these, as `null` if need be.
const ALWAYS_LISTED: [Tag; 5] = [Tag::AlbumArtist, Tag::Track, Tag::Disc, Tag::Date, Tag::Genre];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub path: String,
    pub title: Option<String>,
    pub artist: Option<String>,
    pub album: Option<String>,
    pub duration: Option<f64>,
    pub codec: Option<String>,
    pub rate: Option<u32>,
    pub channels: Option<usize>,
    /// In LUFS. Only a track that has been measured has this and a peak.
    pub loudness: Option<f64>,
    /// Full scale is 1.
    pub peak: Option<f64>,
    /// The URL of its picture. Only an episode and a web page have this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cover: Option<String>,
    #[serde(flatten)]
    pub stats: ListedStats,
    #[serde(flatten)]
    pub other: OtherTags,
    /// Only a track in the queue has an id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
    /// Its place from 1, in a listing of the queue or of a stored playlist.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
    /// Why it failed in its last turn, in a listing of the queue.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Listing {
    pub fn new(path: String, description: Description) -> Self {
        let Description { tags, duration, format, measured, cover } = description;
        Self {
            path,
            title: tags.text(Tag::Title),
            artist: tags.any_artist(),
            album: tags.text(Tag::Album),
            duration,
            rate: format.as_ref().map(|format| format.rate),
            channels: format.as_ref().map(|format| format.channels),
            codec: format.map(|format| format.codec),
            loudness: measured.and_then(|measured| measured.lufs),
            peak: measured.map(|measured| measured.peak),
            cover: cover.map(|cover| cover.address()),
            stats: ListedStats::default(),
            other: OtherTags { tags: tags.text_without(&NOT_AMONG_OTHER_TAGS), is_brief: false },
            id: None,
            index: None,
            error: None,
        }
    }

    /// Leaves the rarer tags out of its JSON where they are unknown. In a long list that is to be
    /// parsed again, their `null`s would take more time and memory than all else.
    pub fn brief(mut self) -> Self {
        self.other.is_brief = true;
        self.stats.is_brief = true;
        self
    }

    /// Has every field in its JSON.
    pub fn complete(mut self) -> Self {
        self.other.is_brief = false;
        self.stats.is_brief = false;
        self
    }

    /// "Artist - Title", safe to print.
    pub fn name(&self) -> String {
        let title = self.title_or_file_name();
        match &self.artist {
            Some(artist) => text::printable(&format!("{artist} - {title}")),
            None => text::printable(title),
        }
    }

    pub fn title_or_file_name(&self) -> &str {
        self.title.as_deref().unwrap_or(file_name(&self.path))
    }
}

/// The tags that do not name a track. In JSON each is a field of the track.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OtherTags {
    pub tags: Tags,
    is_brief: bool,
}

impl Serialize for OtherTags {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        for tag in Tag::all().filter(|tag| !NOT_AMONG_OTHER_TAGS.contains(tag)) {
            if self.is_brief && !self.tags.has(tag) && !ALWAYS_LISTED.contains(&tag) {
                continue;
            }
            if tag.is_number() {
                fields.serialize_entry(tag.field(), &self.tags.number(tag))?;
            } else {
                fields.serialize_entry(tag.field(), &self.tags.text(tag))?;
            }
        }
        fields.end()
    }
}

impl<'de> Deserialize<'de> for OtherTags {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(OtherTagsVisitor)
    }
}

struct OtherTagsVisitor;

impl<'de> Visitor<'de> for OtherTagsVisitor {
    type Value = OtherTags;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("the fields of a track")
    }

    fn visit_map<Fields: MapAccess<'de>>(self, mut fields: Fields) -> Result<OtherTags, Fields::Error> {
        let mut tags = Tags::default();
        while let Some((field, value)) = fields.next_entry::<String, Value>()? {
            match value {
                Value::String(text) => tags.add_stored(&field, &text),
                Value::Number(number) => tags.add_stored(&field, &number.to_string()),
                _ => {}
            }
        }
        Ok(OtherTags { tags, is_brief: false })
    }
}

/// The last part of a path, or of a URL without its login and query.
pub fn file_name(path: &str) -> &str {
    let path = urls::host_and_path(path);
    path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(path)
}

/// The first four digits in a row, wherever a tagger put them.
pub fn year_of(date: &str) -> Option<u32> {
    date.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.get(..4)?.parse().ok())
}

impl Tags {
    pub fn year(&self) -> Option<u32> {
        year_of(self.values(Tag::Date).next()?)
    }
}
