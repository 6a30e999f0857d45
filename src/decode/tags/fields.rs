//! The tags of one track.

use std::num::NonZeroU32;
use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use super::playback::PlaybackTags;
use super::{Side, Tag};

const SEPARATOR: &str = "; ";
/// One tag keeps no more values than this.
const MAX_VALUES: usize = 64;
/// A longer comment is cut, as each entry of a queue keeps its own. The library cuts it here too.
const MAX_COMMENT_BYTES: usize = 4096;

/// The text tags, and through `Deref` those of [`PlaybackTags`].
#[derive(Clone, Debug, Default)]
pub struct Tags {
    /// A tag may have several values.
    values: Vec<(Tag, Box<str>)>,
    /// This is made when it is first written to, as a queue may hold a million tags that are only a title.
    playback: Option<Box<PlaybackTags>>,
}

impl Deref for Tags {
    type Target = PlaybackTags;

    fn deref(&self) -> &PlaybackTags {
        static EMPTY: LazyLock<PlaybackTags> = LazyLock::new(PlaybackTags::default);
        self.playback.as_deref().unwrap_or(&EMPTY)
    }
}

impl DerefMut for Tags {
    fn deref_mut(&mut self) -> &mut PlaybackTags {
        self.playback.get_or_insert_default()
    }
}

impl PartialEq for Tags {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values && **self == **other
    }
}

impl FromIterator<(Tag, String)> for Tags {
    fn from_iter<Values: IntoIterator<Item = (Tag, String)>>(values: Values) -> Self {
        let values = values.into_iter().map(|(tag, value)| (tag, value.into())).collect();
        Self { values, playback: None }
    }
}

impl Tags {
    pub fn titled(title: String) -> Self {
        Self::from_iter([(Tag::Title, title)])
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Tag, &str)> + Clone {
        self.values.iter().map(|(tag, value)| (*tag, &**value))
    }

    pub fn values(&self, tag: Tag) -> impl Iterator<Item = &str> {
        self.iter().filter(move |&(other, _)| other == tag).map(|(_, value)| value)
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.values(tag).next().is_some()
    }

    /// All of a tag's values as one text.
    pub fn text(&self, tag: Tag) -> Option<String> {
        self.values(tag).map(String::from).reduce(|text, value| text + SEPARATOR + &value)
    }

    pub fn number(&self, tag: Tag) -> Option<u32> {
        self.values(tag).next()?.parse().ok()
    }

    pub fn any_artist(&self) -> Option<String> {
        self.text(Tag::Artist).or_else(|| self.text(Tag::AlbumArtist))
    }

    /// These, with `other` where they say nothing.
    pub fn or(mut self, mut other: Self) -> Self {
        other.values.retain(|&(tag, _)| !self.has(tag));
        self.values.reserve_exact(other.values.len());
        self.values.append(&mut other.values);
        let playback = match (self.playback, other.playback) {
            (Some(own), Some(other)) => Some(Box::new(own.or(*other))),
            (own, other) => own.or(other),
        };
        Self { values: self.values, playback }
    }

    /// The text tags alone, less those that are `unwanted`.
    pub fn text_without(mut self, unwanted: &[Tag]) -> Self {
        self.values.retain(|(tag, _)| !unwanted.contains(tag));
        self.values.shrink_to_fit();
        Self { values: self.values, playback: None }
    }

    /// Takes one tag by any of the names that files give it. An unknown name is passed over.
    pub fn add(&mut self, name: &str, text: &str) {
        let name = normalised(name);
        if let Some(tag) = tag_in_files(&name) {
            self.add_values(tag, text);
        } else if let Some(first) = values_in(text).next() {
            self.read(&name, first);
        }
    }

    /// Replaces a tag's values. An empty text only removes them.
    pub fn set(&mut self, tag: Tag, text: &str) {
        self.values.retain(|&(other, _)| other != tag);
        self.add_values(tag, text);
    }

    pub(super) fn add_values(&mut self, tag: Tag, text: &str) {
        if tag == Tag::Compilation {
            // Some taggers write a 0 into every other track.
            let is_yes = |value: &str| ["1", "true", "yes"].iter().any(|yes| value.eq_ignore_ascii_case(yes));
            if values_in(text).any(is_yes) {
                self.push(tag, "1");
            }
            return;
        }
        if tag != Tag::Date && !tag.is_number() {
            for value in values_in(text) {
                self.push(tag, value);
            }
            return;
        }
        // A track has one date, one number and one disc.
        if self.has(tag) {
            return;
        }
        let Some(first) = values_in(text).next() else { return };
        if tag == Tag::Date {
            self.push(tag, first);
        } else if let Some(number) = leading_number(first) {
            self.push(tag, &number.to_string());
        } else if let Some(side) = Side::parse(first) {
            self.push(tag, &side.to_string());
        }
    }

    fn push(&mut self, tag: Tag, mut value: &str) {
        if tag == Tag::Comment {
            value = &value[..value.floor_char_boundary(MAX_COMMENT_BYTES)];
        }
        if self.values(tag).count() < MAX_VALUES && self.values(tag).all(|known| known != value) {
            self.values.reserve_exact(1);
            self.values.push((tag, value.into()));
        }
    }
}

impl Tag {
    /// Finds a tag by any of the names that files give it.
    pub fn in_files(name: &str) -> Option<Self> {
        tag_in_files(&normalised(name))
    }
}

fn normalised(name: &str) -> String {
    name.to_ascii_uppercase().replace(['_', ' '], "")
}

/// The tag that files mean by a name, which is in capitals with no `_` or space.
fn tag_in_files(name: &str) -> Option<Tag> {
    // WMA's names look like `WM/Year` and `MusicBrainz/Album Id`.
    let name = name.strip_prefix("WM/").unwrap_or(name).replace('/', "");
    match &*name {
        "YEAR" | "DATERECORDED" | "DATERELEASED" => Some(Tag::Date),
        "ORIGINALRELEASEYEAR" | "ORIGINALRELEASETIME" => Some(Tag::OriginalDate),
        "TRACKNUMBER" | "PARTNUMBER" => Some(Tag::Track),
        "DISCNUMBER" | "DISKNUMBER" | "DISK" => Some(Tag::Disc),
        "MOVEMENTNAME" => Some(Tag::Movement),
        "CONTENTGROUPDESCRIPTION" => Some(Tag::Grouping),
        "ARTISTSORTORDER" => Some(Tag::ArtistSort),
        "ALBUMSORTORDER" => Some(Tag::AlbumSort),
        "ALBUMARTISTSORTORDER" => Some(Tag::AlbumArtistSort),
        "COMPOSERSORTORDER" => Some(Tag::ComposerSort),
        // ffmpeg writes `TCMP` as the name of a free-form frame.
        "ISCOMPILATION" | "ITUNESCOMPILATION" | "TCMP" => Some(Tag::Compilation),
        "DESCRIPTION" => Some(Tag::Comment),
        // Only a radio station has a name.
        "NAME" => None,
        other => Tag::named(other),
    }
}

/// NULs pad a value, or divide several.
fn values_in(text: &str) -> impl Iterator<Item = &str> {
    text.split('\0').map(str::trim).filter(|value| !value.is_empty())
}

/// Reads the 3 of "03/12".
fn leading_number(text: &str) -> Option<NonZeroU32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
