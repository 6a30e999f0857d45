//! What a file says about its sound, in terms that every format shares.

use std::str::FromStr;
use std::time::Duration;

use crate::decode::Tag;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum TagName {
    Known(Tag),
    /// It is in capitals.
    Other(String),
}

impl TagName {
    /// Its name as a Vorbis comment. The other formats use that too, where they have no code for it.
    pub fn spelt(&self) -> String {
        match self {
            Self::Known(Tag::Track) => "TRACKNUMBER".into(),
            Self::Known(Tag::Disc) => "DISCNUMBER".into(),
            Self::Known(Tag::Movement) => "MOVEMENTNAME".into(),
            Self::Known(tag) => tag.name().to_ascii_uppercase(),
            Self::Other(name) => name.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct TagValue {
    pub(super) name: TagName,
    pub(super) text: String,
}

impl From<(Tag, String)> for TagValue {
    fn from((tag, text): (Tag, String)) -> Self {
        Self { name: TagName::Known(tag), text }
    }
}

impl FromStr for TagValue {
    type Err = &'static str;

    fn from_str(assignment: &str) -> Result<Self, Self::Err> {
        let (name, text) = assignment.split_once('=').ok_or("expected NAME=VALUE, as in title=Tides")?;
        let name = name.trim();
        if name.is_empty() || !name.bytes().all(|byte| (b' '..=b'}').contains(&byte)) {
            return Err("expected a name in ASCII before the =, as in title=Tides");
        }
        let known = Tag::of_field(&name.to_ascii_lowercase()).or_else(|| Tag::in_files(name));
        if known.is_some_and(Tag::is_number) && !text.is_empty() && number_and_total(text).is_none() {
            return Err("expected a number, such as 3 or 3/12");
        }
        let name = known.map_or_else(|| TagName::Other(name.to_ascii_uppercase()), TagName::Known);
        Ok(Self { name, text: text.into() })
    }
}

/// Reads "3/12". A total that is not given is 0.
pub(super) fn number_and_total(text: &str) -> Option<[u16; 2]> {
    let (number, total) = text.split_once('/').unwrap_or((text, "0"));
    Some([number.parse().ok()?, total.parse().ok()?])
}

#[derive(Clone, Debug)]
pub struct Chapter {
    pub title: Option<String>,
    pub start: Duration,
    pub end: Duration,
}

#[derive(Clone, Debug, Default)]
pub struct Metadata {
    /// A tag may have several values.
    pub tags: Vec<TagValue>,
    /// The bytes of a picture.
    pub cover: Option<Vec<u8>>,
    pub chapters: Vec<Chapter>,
}

impl Metadata {
    /// These tags replace those of the same names. One with no text only removes them.
    pub(super) fn with_tags(mut self, given: &[TagValue]) -> Self {
        self.tags.retain(|tag| given.iter().all(|other| other.name != tag.name));
        self.tags.extend(given.iter().filter(|tag| !tag.text.is_empty()).cloned());
        self
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tags.is_empty() && self.cover.is_none() && self.chapters.is_empty()
    }

    /// Each name once, with all of its values.
    pub(super) fn tags_by_name(&self) -> Vec<(&TagName, Vec<&str>)> {
        let mut groups: Vec<(&TagName, Vec<&str>)> = Vec::new();
        for tag in &self.tags {
            match groups.iter_mut().find(|(name, _)| **name == tag.name) {
                Some((_, values)) => values.push(&tag.text),
                None => groups.push((&tag.name, vec![&tag.text])),
            }
        }
        groups
    }
}
