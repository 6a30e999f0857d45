//! What a playlist says about an entry.

use serde::{Deserialize, Serialize};

use super::Episode;
use crate::audio::Time;
use crate::decode::{Loudness, Tag, Tags};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredLabel")]
pub struct Label {
    #[serde(skip_serializing_if = "Tags::is_empty")]
    pub tags: Tags,
    /// In seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<f64>,
    /// The stretch of the file that is this track, as a CUE sheet has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<Box<SheetTrack>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub episode: Option<Box<Episode>>,
    /// Whether the sound's own tags go before these, as they do before a web page's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub only_fills_gaps: bool,
    /// Whether the playlist gives the entry a local fallback, which one from the network may not do.
    #[serde(skip)]
    pub has_local_fallback: bool,
}

/// Marks a track of a CUE sheet, which a sheet in the file's own tags does not divide again.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct SheetTrack {}

impl Label {
    pub fn of_sheet(mut tags: Tags) -> Self {
        // The disc's performer goes before an artist in the file's tags.
        if !tags.has(Tag::Artist)
            && let Some(performer) = tags.text(Tag::AlbumArtist)
        {
            tags.set(Tag::Artist, &performer);
        }
        Self { tags, sheet: Some(Box::default()), ..Self::default() }
    }

    /// The playlist's tags, with the file's where it gives none.
    pub fn before(&self, file: Tags) -> Tags {
        let mut own = self.tags.clone();
        if self.only_fills_gaps {
            return file.or(own);
        }
        if let Some(title) = self.tags.values(Tag::Title).next()
            && let Some(artist) = own.text(Tag::Artist).or_else(|| file.any_artist())
            && let Some(title) = without_artist(title, &artist)
        {
            own.set(Tag::Title, title);
        }
        own.or(file)
    }

    /// Whether the entry is one track of its file, and not the whole.
    pub fn is_part(&self) -> bool {
        self.from.is_some() || self.to.is_some() || self.sheet.is_some()
    }
}

/// An M3U's title is usually "Artist - Title", and the artist is not always spelt as in the tag.
fn without_artist<'a>(title: &'a str, artist: &str) -> Option<&'a str> {
    let plain = |name: &str| name.to_lowercase().trim_start_matches("the ").to_owned();
    // An artist's name may itself hold dashes.
    let own_dashes = artist.matches(" - ").count();
    let (at, dash) = title.match_indices(" - ").nth(own_dashes)?;
    if plain(&title[..at]) == plain(artist) { Some(&title[at + dash.len()..]) } else { None }
}

/// A label from any version of the saved state.
#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredLabel {
    tags: Tags,
    duration: Option<f64>,
    from: Option<Time>,
    to: Option<Time>,
    sheet: Option<StoredSheet>,
    episode: Option<Box<Episode>>,
    only_fills_gaps: bool,
    // Versions 1 to 3 have these in place of `tags`.
    title: Option<String>,
    artist: Option<String>,
    album: Option<String>,
}

/// Versions 2 and 3 keep the rest of a sheet's tags here. Later ones leave it empty.
#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredSheet {
    album_artist: Option<String>,
    number: Option<u32>,
    disc: Option<u32>,
    date: Option<String>,
    genre: Option<String>,
    track_loudness: Option<Loudness>,
    album_loudness: Option<Loudness>,
}

impl From<StoredLabel> for Label {
    fn from(stored: StoredLabel) -> Self {
        let marker = stored.sheet.as_ref().map(|_| Box::default());
        let sheet = stored.sheet.unwrap_or_default();
        let older = [
            (Tag::Title, stored.title),
            (Tag::Artist, stored.artist),
            (Tag::Album, stored.album),
            (Tag::AlbumArtist, sheet.album_artist),
            (Tag::Track, sheet.number.map(|number| number.to_string())),
            (Tag::Disc, sheet.disc.map(|disc| disc.to_string())),
            (Tag::Date, sheet.date),
            (Tag::Genre, sheet.genre),
        ];
        let mut tags = stored.tags;
        for (tag, value) in older {
            if let Some(value) = value {
                tags.set(tag, &value);
            }
        }
        if let Some(loudness) = sheet.track_loudness {
            tags.track_loudness = loudness;
        }
        if let Some(loudness) = sheet.album_loudness {
            tags.album_loudness = loudness;
        }
        Self {
            tags,
            duration: stored.duration,
            from: stored.from,
            to: stored.to,
            sheet: marker,
            episode: stored.episode,
            only_fills_gaps: stored.only_fills_gaps,
            has_local_fallback: false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_older_label_is_read_whole_and_stored_by_name() {
        let older = r#"{"title":"Three","artist":"Band","album":null,"duration":null,"from":{"nanos":5},"to":null,
            "sheet":{"album_artist":"All","number":3,"disc":null,"date":"1999","genre":null,
            "track_loudness":{"decibels":-6.5,"peak":0.9},"album_loudness":{"decibels":null,"peak":null}}}"#;
        let label: Label = serde_json::from_str(older).unwrap();
        let stored = serde_json::to_value(&label).unwrap();
        let tags = [
            ["title", "Three"],
            ["artist", "Band"],
            ["album_artist", "All"],
            ["number", "3"],
            ["date", "1999"],
            ["replaygain_track_gain", "-6.5"],
            ["replaygain_track_peak", "0.9"],
        ];
        assert_eq!(stored, serde_json::json!({ "tags": tags, "from": { "nanos": 5 }, "sheet": {} }));
        assert_eq!(serde_json::from_value::<Label>(stored).unwrap(), label);
    }

    #[test]
    fn a_label_is_small_enough_for_a_million_entries() {
        assert!(size_of::<Label>() <= 104, "{}", size_of::<Label>());
    }
}
