//! Chapters, as a file states them: in any order, and in parts.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::audio::Time;
use crate::base::limits;
use crate::base::xml::Document;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChapterMark {
    /// In seconds.
    pub start: Option<f64>,
    pub end: Option<f64>,
    pub title: Option<String>,
}

/// The marks, by whatever tells them apart in the file. One more than the limit is kept, which shows
/// that the file is past it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChapterMarks(Option<Arc<BTreeMap<String, ChapterMark>>>);

impl ChapterMarks {
    /// Reads `<Markers><Marker><Name>Two</Name><Time>75:30.500</Time></Marker>…</Markers>`.
    pub(super) fn from_overdrive(text: &str) -> Self {
        let mut marks = Self::default();
        let Ok(document) = Document::parse(text) else { return marks };
        for marker in document.root().children() {
            if let Some(start) = marker.text_of("Time").as_deref().and_then(seconds_in) {
                marks.push(start, None, marker.text_of("Name"));
            }
        }
        marks
    }

    pub fn iter(&self) -> impl Iterator<Item = &ChapterMark> {
        self.0.iter().flat_map(|marks| marks.values())
    }

    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |marks| marks.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self(self.0.or(other.0))
    }

    fn entry(&mut self, key: String) -> Option<&mut ChapterMark> {
        if self.len() > limits::CHAPTERS {
            return None;
        }
        Some(Arc::make_mut(self.0.get_or_insert_default()).entry(key).or_default())
    }

    pub fn push(&mut self, start: f64, end: Option<f64>, title: Option<String>) {
        let title =
            title.map(|title| title.trim_matches(['\0', ' ']).to_owned()).filter(|title| !title.is_empty());
        if let Some(mark) = self.entry(format!("{:05}", self.len())) {
            *mark = ChapterMark { start: Some(start), end, title };
        }
    }

    /// Takes a comment such as `CHAPTER001=00:01:30.5` or `CHAPTER001NAME=Two`, by what follows `CHAPTER`.
    pub(super) fn add_comment(&mut self, key: &str, value: &str) -> Option<()> {
        let number = key.strip_suffix("NAME").unwrap_or(key);
        number.parse::<u64>().ok()?;
        if number == key {
            let start = seconds_in(value)?;
            self.entry(number.into())?.start = Some(start);
        } else {
            self.entry(number.into())?.title = Some(value.into());
        }
        Some(())
    }
}

fn seconds_in(time: &str) -> Option<f64> {
    Some(time.replace(',', ".").parse::<Time>().ok()?.duration(1).as_secs_f64())
}
