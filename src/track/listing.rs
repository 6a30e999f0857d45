//! A track as JSON shows it.

use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::decode::{Tag, Tags};

/// A track, as far as it is known.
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
    /// In LUFS, and with full scale at 1. Only of a track that has been measured.
    pub loudness: Option<f64>,
    pub peak: Option<f64>,
    #[serde(flatten)]
    pub more: MoreTags,
    /// Only of a track in the queue.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
    /// Its place, from 1. Only in a listing of the queue.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
}

impl Listing {
    /// "Artist - Title", safe to print.
    pub fn name(&self) -> String {
        track_name(&self.path, self.artist.as_deref(), self.title.as_deref())
    }

    pub fn title_or_file_name(&self) -> &str {
        self.title.as_deref().unwrap_or(file_name(&self.path))
    }
}

/// The tags that do not name a track.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MoreTags {
    pub number: Option<u32>,
    pub disc: Option<u32>,
    pub date: Option<String>,
    pub genre: Option<String>,
    pub album_artist: Option<String>,
}

impl MoreTags {
    pub fn year(&self) -> Option<String> {
        Some(year_of(self.date.as_ref()?)?.to_string())
    }
}

pub fn track_name(path: &str, artist: Option<&str>, title: Option<&str>) -> String {
    let title = title.unwrap_or(file_name(path));
    text::printable(&artist.map_or(title.into(), |artist| format!("{artist} - {title}")))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(path)
}

impl Tags {
    /// What they say of a track.
    pub fn listing(&self) -> Listing {
        Listing {
            title: self.text(Tag::Title),
            artist: self.any_artist(),
            album: self.text(Tag::Album),
            more: MoreTags {
                number: self.number(Tag::Track),
                disc: self.number(Tag::Disc),
                date: self.text(Tag::Date),
                genre: self.text(Tag::Genre),
                album_artist: self.text(Tag::AlbumArtist),
            },
            ..Listing::default()
        }
    }
}

/// The first four digits in a row, wherever a tagger put them.
pub fn year_of(date: &str) -> Option<u32> {
    date.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.get(..4)?.parse().ok())
}
